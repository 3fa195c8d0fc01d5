"""Questions about a type annotation."""

from __future__ import annotations

import collections.abc
import enum
import types
import typing
from typing import Any

from protocov.collectors.roundtrip.drafts import Drafting
from protocov.collectors.roundtrip.record_shapes import Shape


def arms_of(hint: Any) -> list[Any]:
    """The arms of a union, through aliases and NewTypes."""
    inner = getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None)
    if typing.get_origin(hint) in (typing.Annotated, typing.Final):
        inner = typing.get_args(hint)[0]
    if inner is not None:
        return arms_of(inner)
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return [option for each in typing.get_args(hint) for option in arms_of(each)]
    return [Any if isinstance(hint, typing.TypeVar | typing.ForwardRef | str) else hint]


def is_optional(hint: Any) -> bool:
    return type(None) in arms_of(hint) or hint is Any


def container_of(hint: Any) -> type | None:
    origin = typing.get_origin(hint) or hint
    if not isinstance(origin, type) or issubclass(origin, str | bytes | bytearray | enum.Enum):
        return None
    kinds: list[tuple[Any, type]] = [
        *((collections.abc.Mapping, dict), (frozenset, frozenset), (collections.abc.Set, set)),
        *((tuple, tuple), (list, list)),
    ]
    abstract = list if origin.__module__ == "collections.abc" and issubclass(origin, collections.abc.Iterable) else None
    return next((made for kind, made in kinds if issubclass(origin, kind)), abstract)


def is_fixed_tuple(hint: Any) -> bool:
    return typing.get_origin(hint) is tuple and Ellipsis not in typing.get_args(hint)


def nested_shapes(drafting: Drafting, hint: Any) -> list[Shape] | None:
    """The record classes that an attribute may hold. None if its annotation does not say."""
    shapes = []
    for option in arms_of(hint):
        if option is Any:
            return None
        if shape := drafting.shape(typing.get_origin(option) or option):
            shapes.append(shape)
        for argument in typing.get_args(option) if container_of(option) else ():
            shapes += nested_shapes(drafting, argument) or []
    return shapes
