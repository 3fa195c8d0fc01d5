"""Records as plain data, from which a fresh record can be built any number of times."""

from __future__ import annotations

import enum
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from protocov.collectors.roundtrip.plain import shorten, show_value
from protocov.collectors.roundtrip.record_shapes import Shape, is_protobuf_container, shape_of

Owner = tuple[Shape, str]  # an attribute of a record class

_DEEPEST = 40
_LARGEST_FLOAT32 = 3.4e38


@dataclass
class Draft:
    shape: Shape = field(repr=False)
    values: dict[str, Any]


@dataclass
class Collection:
    """A list, tuple or set, whose items may be drafts and so cannot be hashed. A dict's items are pairs."""

    cls: type
    items: list[Any]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Collection) or len(self.items) != len(other.items):
            return False
        return self.items == other.items if self.is_ordered else all(item in other.items for item in self.items)

    @property
    def is_ordered(self) -> bool:
        return self.cls in (list, tuple)


class Drafting:
    """Knows the shape of each record class: the root's may come from a factory that the user named."""

    def __init__(self, root: Shape | None) -> None:
        self.root = root

    def shape(self, cls: Any) -> Shape | None:
        root = self.root
        if root and root.make is not root.cls and isinstance(cls, type) and issubclass(cls, root.cls):
            return root
        return shape_of(cls)

    def snapshot(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        """`within` has the ids of the objects around `value`: a link back to one of them is left out."""
        if value is None or type(value) in (str, int, bool, float, bytes) or len(within) > _DEEPEST:
            return value
        if id(value) in within:
            return None
        inside = (*within, id(value))
        if shape := self.shape(type(value)):
            values = {}
            for name, attribute in shape.attributes.items():
                try:
                    read = attribute.read(value)
                except Exception:  # not readable, as an InitVar is not
                    continue
                values[name] = self.snapshot(read, inside)
            # With nothing to read, only the class's own `==` can tell two apart.
            is_opaque = not values and within and not is_dataclass(value) and "__eq__" in vars(type(value))
            return value if is_opaque else Draft(shape, values)
        if isinstance(value, Mapping):
            pairs = [(self.snapshot(key, inside), self.snapshot(item, inside)) for key, item in value.items()]
            return Collection(dict, pairs)
        if isinstance(value, Sequence) and is_protobuf_container(type(value)):
            value = list(value)
        if isinstance(value, list | tuple | set | frozenset):
            cls = next(each for each in (list, tuple, set, frozenset) if isinstance(value, each))
            items = value if cls in (list, tuple) else sorted(value, key=repr)
            return Collection(cls, [self.snapshot(item, inside) for item in items])
        return value


def build(value: Any) -> Any:
    if isinstance(value, Draft):
        return value.shape.build({name: build(each) for name, each in value.values.items()})
    if isinstance(value, Collection):
        return value.cls(tuple(map(build, item)) if value.cls is dict else build(item) for item in value.items)
    return value


def class_of(value: Any) -> type:
    """Of what `build` would make of it."""
    if isinstance(value, Draft):
        return value.shape.cls
    return value.cls if isinstance(value, Collection) else type(value)


def is_empty(value: Any) -> bool:
    if isinstance(value, Draft):
        return all(map(is_empty, value.values.values()))
    if isinstance(value, Collection):
        return not value.items
    return value is None or (isinstance(value, str | bytes | int | float) and not value)


def holds_only_empties(value: Any) -> bool:
    """It is empty, or a dict whose values all are."""
    if isinstance(value, Collection) and value.cls is dict:
        return all(is_empty(item) for _, item in value.items)
    return is_empty(value)


def losses(sent: Any, received: Any, path: str = "", owner: Any = None) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each as its path, its (shape, attribute), and the two values.

    None and empty count as the same here. Where the field can tell them apart, the proto side has checked that.
    """
    if sent is None or (is_empty(sent) and is_empty(received)):
        return
    if isinstance(sent, Draft) and isinstance(received, Draft) and sent.shape is received.shape:
        for name, value in sent.values.items():
            if name in received.values:
                yield from losses(value, received.values[name], f"{path}.{name}".lstrip("."), (sent.shape, name))
    elif isinstance(sent, Collection) and isinstance(received, Collection) and len(sent.items) == len(received.items):
        if Collection(set, sent.items) != received:
            for ours, theirs in _counterparts(sent, received):
                yield from losses(ours, theirs, path, owner)
    elif not _same(sent, received):
        yield path, owner, sent, received


def changes(before: Any, after: Any, owner: Owner | None = None) -> Iterator[tuple[Owner | None, Any]]:
    """The innermost attributes that differ at all, each with its value in `after`."""
    if isinstance(before, Draft) and isinstance(after, Draft) and before.shape is after.shape:
        for name, value in after.values.items():
            yield from changes(before.values.get(name), value, (after.shape, name))
    elif isinstance(before, Collection) and isinstance(after, Collection) and len(before.items) == len(after.items):
        for ours, theirs in _counterparts(before, after):
            for inner, value in changes(ours, theirs, owner):
                yield inner, after if inner is owner else value
    elif isinstance(before, Draft | Collection) or isinstance(after, Draft | Collection) or not _same(before, after):
        yield owner, after


def _counterparts(ours: Collection, theirs: Collection) -> list[tuple[Any, Any]]:
    """Of two collections of one length. Dicts are matched by key, since a map keeps no order."""
    if not ours.cls is theirs.cls is dict:
        return list(zip(ours.items, theirs.items, strict=True))
    entries = (sorted(each.items, key=lambda entry: repr(entry[0])) for each in (ours, theirs))
    return [pair for one, other in zip(*entries, strict=True) for pair in zip(one, other, strict=True)]


def parts(value: Any) -> Iterator[Any]:
    """The value itself or, for a collection, all that it holds at any depth. A draft is not opened."""
    if not isinstance(value, Collection):
        yield value
        return
    for item in value.items:
        for part in item if value.cls is dict else (item,):
            yield from parts(part)


def drafts_in(value: Any) -> Iterator[Draft]:
    """At any depth, outer ones first."""
    for part in parts(value):
        if isinstance(part, Draft):
            yield part
            for each in part.values.values():
                yield from drafts_in(each)


def is_float32_rounding(sent: Any, received: Any) -> bool:
    fit = all(type(each) is float and abs(each) < _LARGEST_FLOAT32 for each in (sent, received))
    return fit and struct.pack("f", sent) == struct.pack("f", received)


def show(value: Any) -> str:
    if isinstance(value, Draft):
        given = (f"{name}={show(each)}" for name, each in value.values.items() if not is_empty(each))
        return shorten(f"{value.shape.cls.__name__}({', '.join(given)})", 400)
    if isinstance(value, Collection) and value.cls is dict:
        return shorten("{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items) + "}")
    if isinstance(value, Collection):
        return shorten("[" + ", ".join(map(show, value.items)) + "]")
    return f"{type(value).__name__}.{value.name}" if isinstance(value, enum.Enum) else show_value(value)


def _same(sent: Any, received: Any) -> bool:
    if isinstance(sent, enum.Enum) and not isinstance(received, enum.Enum):
        sent = sent.value  # pydantic's use_enum_values
    try:
        equal = sent == received
    except ValueError:  # arrays of different shapes
        return False
    # An array answers element by element.
    return bool(equal.all() if hasattr(equal, "all") else equal) or (sent != sent and received != received) is True
