"""Records as plain data, from which a fresh record can be built any number of times."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

from protocov.collectors.roundtrip.plain import shorten, show_value
from protocov.collectors.roundtrip.record_shapes import Shape, shape_of

_DEEPEST = 40


@dataclass
class Draft:
    shape: Shape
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

    def __init__(self, root: Shape) -> None:
        self.root = root

    def shape(self, cls: Any) -> Shape | None:
        if isinstance(cls, type) and issubclass(cls, self.root.cls) and self.root.make is not self.root.cls:
            return self.root
        return shape_of(cls)

    def snapshot(self, value: Any, depth: int = 0) -> Any:
        if value is None or type(value) in (str, int, bool, float, bytes) or depth > _DEEPEST:
            return value
        if shape := self.shape(type(value)):
            values = {}
            for name, attribute in shape.attributes.items():
                try:
                    read = attribute.read(value)
                except Exception:  # not readable, as an InitVar is not
                    continue
                values[name] = self.snapshot(read, depth + 1)
            # With nothing to read, only the class's own `==` can tell two apart.
            is_opaque = not values and depth and not is_dataclass(value) and "__eq__" in vars(type(value))
            return value if is_opaque else Draft(shape, values)
        if isinstance(value, Mapping):
            pairs = [(self.snapshot(key, depth + 1), self.snapshot(item, depth + 1)) for key, item in value.items()]
            return Collection(dict, pairs)
        if isinstance(value, list | tuple | set | frozenset):
            cls = next(each for each in (list, tuple, set, frozenset) if isinstance(value, each))
            items = value if cls in (list, tuple) else sorted(value, key=repr)
            return Collection(cls, [self.snapshot(item, depth + 1) for item in items])
        return value


def build(value: Any) -> Any:
    if isinstance(value, Draft):
        return value.shape.build({name: build(each) for name, each in value.values.items()})
    if isinstance(value, Collection):
        return value.cls(tuple(map(build, item)) if value.cls is dict else build(item) for item in value.items)
    return value


def is_empty(value: Any) -> bool:
    if isinstance(value, Draft):
        return all(map(is_empty, value.values.values()))
    if isinstance(value, Collection):
        return not value.items
    return value is None or (isinstance(value, str | bytes | int | float) and not value)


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
            for ours, theirs in zip(sent.items, received.items, strict=True):
                for pair in zip(ours, theirs, strict=True) if sent.cls is received.cls is dict else [(ours, theirs)]:
                    yield from losses(*pair, path, owner)
    elif not _same(sent, received):
        yield path, owner, sent, received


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
    equal = sent == received
    # An array answers element by element.
    return bool(equal.all() if hasattr(equal, "all") else equal) or (sent != sent and received != received) is True
