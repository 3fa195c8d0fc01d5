"""Records as plain data, which can be compared, and from which a fresh record can be built any number of times."""

from __future__ import annotations

import enum
import struct
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any, NamedTuple

from protocov.collectors.message_classes import kind_of
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.records.annotations import arms_of, container_of, hints_of
from protocov.collectors.roundtrip.records.types import Attribute, RecordType, is_protobuf_container, record_type
from protocov.collectors.roundtrip.values.messages import shorten, show_value

_DEEPEST = 40  # a property may make a new object each time, and so nest without end
_LARGEST_FLOAT32 = 3.4e38
_SCALARS = frozenset((type(None), str, int, bool, float, bytes))


@dataclass
class Snapshot:
    type: RecordType = field(repr=False)
    values: dict[str, Any]


@dataclass
class Items:
    """The content of a list, tuple, set or dict. A set's and a dict's are sorted, and a dict's are `Items` of two."""

    cls: type = field(compare=False)
    items: list[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)


@dataclass
class Parent:
    """An object that the reader is given beside the message, and that the record refers to. No message carries it."""

    value: Any = field(compare=False, repr=False)


@dataclass
class Array:
    """An array or a table, whose own `==` answers element by element."""

    value: Any

    def content(self) -> Any:
        array = self.value.__array__()  # a tensor of one text gives that text
        return array.ravel().tolist() if hasattr(array, "ravel") else [array]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and repr(self.content()) == repr(other.content())  # NaN is NaN


class Change(NamedTuple):
    path: str
    attribute: Attribute | None  # None for the record as a whole
    sent: Any
    received: Any


class RecordTypes:
    """Knows the type of each record class, and takes snapshots."""

    def __init__(self, record: Any = None, parents: Collection[type] = (), is_extended: bool = False) -> None:
        """`record` is the class that the user named, or a factory whose annotation says what it returns."""
        is_factory = callable(record) and not isinstance(record, type)
        self.root = record_type(hints_of(record).get("return"), record) if is_factory else record_type(record)
        self._is_extended = is_extended
        self._parents = {cls.__name__ for cls in parents}  # by name, since each mock has a class of its own
        if self.root is None and record is not None:
            raise SetupError(
                f"record={record!r} cannot be built. Pass a dataclass, an attrs or pydantic class, a class with an "
                "annotated constructor or setters, or a factory with a return annotation. Or leave record out."
            )

    def of(self, cls: Any) -> RecordType | None:
        root = self.root
        if root and root.make is not root.cls and isinstance(cls, type) and issubclass(cls, root.cls):
            return root
        return record_type(cls)

    def has_attribute(self, hint: Any, path: str) -> bool:
        """Tells if a type has an attribute at a dotted path. Below one without an annotation, any name could be."""
        name, _, rest = path.partition(".")
        for arm in arms_of(hint):
            record, held = self.of(typing.get_origin(arm) or arm), typing.get_args(arm) if container_of(arm) else ()
            attribute = record.attributes.get(name) if record else None
            if attribute and (not rest or self.has_attribute(attribute.hint, rest)):
                return True
            if arm is Any or any(self.has_attribute(each, path) for each in held if each is not Any):
                return True
        return False

    def snapshot(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        """Takes a snapshot. `within` has the ids of the objects around the value: a link back to one is left out."""
        cls = type(value)
        if cls in _SCALARS or isinstance(cls, enum.EnumType) or len(within) > _DEEPEST:
            return value
        if id(value) in within:
            return None
        if within and cls.__name__ in self._parents:
            return Parent(value)
        inside, described = (*within, id(value)), self.of(cls)
        if self._is_extended and not (within or (described and described.attributes) or kind_of(cls)):
            value = {key: each for key, each in getattr(value, "__dict__", {}).items() if key[0] != "_"} or value
        if described and type(value) is cls:
            values = {}
            for name, attribute in described.attributes.items():
                if attribute.is_undeclared and not self._is_extended:
                    continue
                try:
                    if type(read := attribute.read(value)) in _SCALARS:
                        values[name] = read
                        continue
                    # A getter may hand out a new generator each time. A stored one must not be used up.
                    read = list(read) if isinstance(read, Iterator) and read is not attribute.read(value) else read
                except Exception:  # not readable, as an InitVar is not
                    continue
                values[name] = self.snapshot(read, inside)
            # With nothing to read, only the class's own `==` can tell two apart.
            is_opaque = not values and within and not is_dataclass(value) and "__eq__" in vars(cls)
            return value if is_opaque else Snapshot(described, values)
        if isinstance(value, Mapping):
            entries = (Items(tuple, [self.snapshot(each, inside) for each in entry]) for entry in value.items())
            return Items(dict, sorted(entries, key=lambda entry: repr(entry.items[0])))
        value = list(value) if isinstance(value, Sequence) and is_protobuf_container(cls) else value
        if kind := next((each for each in (list, tuple, set, frozenset) if isinstance(value, each)), None):
            items = [self.snapshot(item, inside) for item in value]
            return Items(kind, items if kind in (list, tuple) else sorted(items, key=repr))
        return Array(value) if hasattr(cls, "__array__") and hasattr(cls, "__len__") else value


def build(value: Any) -> Any:
    if isinstance(value, Snapshot):
        return value.type.build({name: each if each is None else build(each) for name, each in value.values.items()})
    if isinstance(value, Items):
        return value.cls(map(build, value))
    return value.value if isinstance(value, Parent | Array) else value


def class_of(value: Any) -> type:
    """Returns the class of what `build` would make of the value."""
    if isinstance(value, Snapshot):
        return value.type.cls
    return value.cls if isinstance(value, Items) else type(build(value))


def is_empty(value: Any) -> bool:
    if isinstance(value, Snapshot):
        return all(map(is_empty, value.values.values()))
    if isinstance(value, Items):
        return not value.items
    return value is None or (isinstance(value, str | bytes | int | float) and not value)


def losses(sent: Any, received: Any, path: str = "", attribute: Attribute | None = None) -> Iterator[Change]:
    """Yields each value that did not come back. None, and an empty value for another empty one, are no loss here."""
    if sent is None or (is_empty(sent) and is_empty(received)):
        return
    if isinstance(sent, Snapshot) and isinstance(received, Snapshot) and sent.type is received.type:
        for name, value in sent.values.items():
            if value is not None and name in received.values:
                inner = f"{path}.{name}".lstrip(".")
                yield from losses(value, received.values[name], inner, sent.type.attributes[name])
    elif isinstance(sent, Items) and isinstance(received, Items) and len(sent.items) == len(received.items):
        if sent != received and not all(each in received.items for each in sent):  # another order is no loss here
            for ours, theirs in zip(sent, received, strict=True):
                yield from losses(ours, theirs, path, attribute)
    elif not _same(sent, received):
        yield Change(path, attribute, sent, received)


def changes(before: Any, after: Any, attribute: Attribute | None = None) -> Iterator[tuple[Attribute | None, Any]]:
    """Yields the innermost attributes that differ at all, each with its value in `after`."""
    if isinstance(before, Snapshot) and isinstance(after, Snapshot) and before.type is after.type:
        for name, value in after.values.items():
            if (old := before.values.get(name)) is not value:
                yield from changes(old, value, after.type.attributes[name])
    elif isinstance(before, Items) and isinstance(after, Items) and len(before.items) == len(after.items):
        for ours, theirs in zip(before, after, strict=True):
            for inner, value in changes(ours, theirs, attribute):
                yield inner, after if inner is attribute else value
    elif isinstance(before, Snapshot | Items) or isinstance(after, Snapshot | Items) or not _same(before, after):
        yield attribute, after


def parts(value: Any) -> Iterator[Any]:
    """Yields the value itself or, for a collection, all that it holds at any depth. A snapshot is not opened."""
    return (part for item in value for part in parts(item)) if isinstance(value, Items) else iter([value])


def snapshots_in(value: Any) -> Iterator[Snapshot]:
    """Yields the snapshots at any depth, outer ones first."""
    for part in parts(value):
        if isinstance(part, Snapshot):
            yield part
            for each in part.values.values():
                if isinstance(each, Snapshot | Items):
                    yield from snapshots_in(each)


def with_attribute(value: Any, attribute: Attribute, new: Any) -> Any:
    """Returns a copy in which each record that has the attribute holds `new` in it."""
    if isinstance(value, Snapshot):
        values = {name: with_attribute(each, attribute, new) for name, each in value.values.items()}
        return Snapshot(value.type, values | {attribute.name: new} if value.type is attribute.owner else values)
    if isinstance(value, Items):
        return Items(value.cls, [with_attribute(item, attribute, new) for item in value])
    return value


def is_float32_rounding(sent: Any, received: Any) -> bool:
    fit = all(type(each) is float and abs(each) < _LARGEST_FLOAT32 for each in (sent, received))
    return fit and struct.pack("f", sent) == struct.pack("f", received)


def show(value: Any) -> str:
    if isinstance(value, Snapshot):
        given = (f"{name}={show(each)}" for name, each in value.values.items() if not is_empty(each))
        return shorten(f"{value.type.cls.__name__}({', '.join(given)})", 400)
    if isinstance(value, Items) and value.cls is dict:
        return shorten("{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items) + "}")
    if isinstance(value, Items):
        return shorten("[" + ", ".join(map(show, value.items)) + "]")
    return f"{type(value).__name__}.{value.name}" if isinstance(value, enum.Enum) else show_value(build(value))


def _same(sent: Any, received: Any) -> bool:
    if isinstance(sent, enum.Enum) and not isinstance(received, enum.Enum):
        sent = sent.value  # pydantic's use_enum_values
    try:
        return bool(sent == received or (sent != sent and received != received))
    except Exception:  # `==` may build a formula
        return repr(sent) == repr(received)
