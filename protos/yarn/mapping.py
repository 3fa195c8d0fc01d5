"""The one mapping between records and protos. A record's annotations are its declaration.

The attribute `x` goes through the generated accessors of the field `x`:

| Annotation | Field |
|---|---|
| a scalar, an enum or a record | singular; unset when the attribute has its default, which is mostly None |
| `tuple[T, ...]`, `frozenset[T]` | repeated |
| `dict[K, V]` | repeated messages, each with a key and a value as its first two fields |

A record converts the attributes marked `by_hand` itself, in `write_rest` and `read_rest`.
"""

from __future__ import annotations

import copy
import dataclasses
import re
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from typing import Any, TypeVar, dataclass_transform, get_args, get_origin, get_type_hints

from gen import yarn_protos_builders, yarn_service_protos_builders

T = TypeVar("T")

PROTOS: dict[type, Any] = {}
_ENUM_VALUES: dict[type, dict[Enum, int]] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(proto: Any) -> Callable[[type[T]], type[T]]:
    def register(cls: type[T]) -> type[T]:
        PROTOS[cls] = proto
        return dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    return register


def by_hand(default: Any) -> Any:
    return dataclasses.field(default_factory=partial(copy.copy, default), metadata={"by_hand": True})


def maps_enum(proto: Any, prefix: str = "") -> Callable[[Any], Any]:
    def register(cls: Any) -> Any:
        _ENUM_VALUES[cls] = {member: proto[prefix + member.name] for member in cls}
        return cls

    return register


def to_proto(value: Any) -> Any:
    if hasattr(value, "get_proto"):
        return value.get_proto()
    builder = PROTOS[type(value)].new_builder()
    for link in links_of(type(value)):
        link.write(builder, getattr(value, link.name))
    if hasattr(value, "write_rest"):
        value.write_rest(builder)
    return builder.build()


def from_proto(cls: Any, proto: Any) -> Any:
    if hasattr(cls, "get_proto"):
        return cls(proto)
    values = {link.name: link.read(proto) for link in links_of(cls)}
    return cls(**values, **(cls.read_rest(proto) if hasattr(cls, "read_rest") else {}))


@cache
def links_of(cls: Any) -> list[Link]:
    hints = get_type_hints(cls)
    fields = {_snake_case(each.name): each for each in PROTOS[cls].get_descriptor().fields}
    return [
        Link(fields[each.name], hints[each.name], None if each.default is dataclasses.MISSING else each.default)
        for each in dataclasses.fields(cls)
        if "by_hand" not in each.metadata
    ]


class Link:
    """Carries one attribute to its field and back."""

    def __init__(self, field: Any, hint: Any, default: object = None) -> None:
        self.field = field
        self.name = _snake_case(field.name)
        self.default = default
        self.collection = get_origin(hint) if get_origin(hint) in (tuple, frozenset, dict) else None
        self.entry: list[Link] = []
        element = get_args(hint)[0] if get_args(hint) else hint
        self._out: Callable[[Any], Any] | None = None
        self._in: Callable[[Any], Any] | None = None
        if self.collection is dict:
            self.entry = list(map(Link, field.message_type.fields, get_args(hint)))
            self._out, self._in = self._write_entry, self._read_entry
        elif element in _ENUM_VALUES:
            numbers = _ENUM_VALUES[element]
            self._out, self._in = (numbers.__getitem__, {number: each for each, number in numbers.items()}.__getitem__)
        elif element in PROTOS:
            self._out, self._in = to_proto, partial(from_proto, element)

    def write(self, builder: Any, value: Any) -> None:
        if not self.collection:
            if value is not None and value != self.default:
                getattr(builder, f"set_{self.name}")(self._out(value) if self._out else value)
        elif value:
            # A set is sorted so that equal records give equal bytes.
            items = value.items() if self.entry else sorted(value, key=repr) if self.collection is frozenset else value
            getattr(builder, f"add_all_{self.name}")(map(self._out, items) if self._out else items)

    def read(self, proto: Any) -> Any:
        if self.collection:
            items = getattr(proto, f"get_{self.name}_list")()
            return self.collection(map(self._in, items) if self._in else items)
        if not getattr(proto, f"has_{self.name}")():
            return self.default
        value = getattr(proto, f"get_{self.name}")()
        return self._in(value) if self._in else value

    def _write_entry(self, pair: tuple[Any, Any]) -> Any:
        name = self.field.message_type.name
        builder = (
            getattr(yarn_protos_builders, name, None) or getattr(yarn_service_protos_builders, name)
        ).new_builder()
        for link, value in zip(self.entry, pair, strict=True):
            link.write(builder, value)
        return builder.build()

    def _read_entry(self, entry: Any) -> tuple[Any, Any]:
        key, value = self.entry
        return key.read(entry), value.read(entry)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])", "_", name).lower()
