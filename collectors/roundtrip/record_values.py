"""Chooses the records to start from.

An annotation says less than the converter knows: a `str` may have to be an enum's name, a `datetime` may have to be
aware. So values come from records that `from_proto` made, and are invented only for what it never fills.
"""

from __future__ import annotations

import collections.abc
import datetime
import decimal
import enum
import ipaddress
import pathlib
import types
import typing
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from protocov.collectors.roundtrip.drafts import Collection, Draft, Drafting, is_empty, losses
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.tree import Slot

Owner = tuple[Shape, str]

_INVENTED: dict[Any, Any] = {
    str: "text-1",
    Any: "text-1",
    object: "text-1",
    bytes: b"bytes-1",
    bytearray: bytearray(b"bytes-1"),
    int: 7,
    float: 2.5,
    decimal.Decimal: decimal.Decimal(12),
    datetime.datetime: datetime.datetime(2024, 5, 6, 7, 8, 9, tzinfo=datetime.UTC),
    datetime.date: datetime.date(2024, 5, 6),
    datetime.time: datetime.time(7, 8, 9),
    datetime.timedelta: datetime.timedelta(seconds=90),
    uuid.UUID: uuid.UUID(int=0x7F3C),
    pathlib.Path: pathlib.Path("folder/file"),
    pathlib.PurePosixPath: pathlib.PurePosixPath("folder/file"),
    ipaddress.IPv4Address: ipaddress.IPv4Address("192.0.2.7"),
}


class Observations:
    """What `from_proto` put into each attribute of each record class."""

    def __init__(self, drafting: Drafting) -> None:
        self.drafting = drafting
        self.smallest: dict[Shape, Draft] = {}
        self.varied: dict[Owner, Draft] = {}  # the first record in which the attribute had another value
        self.carrier: dict[Owner, Slot] = {}  # the field that was set for that
        self.types: dict[Owner, dict[type, Any]] = {}  # a value for each arm of a union
        self._volatile: set[Owner] = set()

    def observe(self, record: Any, cause: Slot | None, convert_again: Callable[[], Any]) -> None:
        known, snapshot = len(self.varied), self.drafting.snapshot(record)
        self._add(snapshot, cause)
        if len(self.varied) > known:
            # A default such as `datetime.now` varies by itself, with no field behind it.
            for _, owner, _, _ in losses(snapshot, self.drafting.snapshot(convert_again())):
                self._volatile.add(owner)
                self.varied.pop(owner, None)
                self.carrier.pop(owner, None)

    def _add(self, value: Any, cause: Slot | None) -> None:
        if isinstance(value, Collection):
            for item in value.items:
                for part in item if value.cls is dict else (item,):
                    self._add(part, cause)
        elif isinstance(value, Draft):
            first = self.smallest.setdefault(value.shape, value)
            for name, each in value.values.items():
                if each is None:
                    continue
                owner = (value.shape, name)
                is_open = owner not in self.carrier and owner not in self._volatile
                if is_open and (each != first.values.get(name)) is not False:
                    self.varied.setdefault(owner, value)
                    # Setting a sub-message also sets what is inside it, which it does not carry itself.
                    if cause and (not cause.is_message or _holds_records(each)):
                        self.carrier[owner] = cause
                seen, kind = (
                    self.types.setdefault(owner, {}),
                    each.shape.cls if isinstance(each, Draft) else type(each),
                )
                if kind not in seen or (is_empty(seen[kind]) and not is_empty(each)):
                    seen[kind] = each
                self._add(each, cause)


class RecordValues:
    def __init__(self, seen: Observations, supplied: Mapping[Any, list[Any]]) -> None:
        self.seen = seen
        self.supplied = supplied
        self.reached: dict[Owner, str] = {}  # each attribute's first path
        self.unknown: set[Owner] = set()  # no value could be found for these
        self._opened: set[Shape] = set()

    def variants(self, shape: Shape, path: str = "") -> Iterator[tuple[Draft, str, Owner | None]]:
        """The smallest record, then one for each value of each attribute, with that attribute's path and owner."""
        base = self.base(shape)
        yield base, path, None
        if shape in self._opened:
            return
        self._opened.add(shape)
        for name, attribute in shape.attributes.items():
            owner, here = (shape, name), f"{path}.{name}".lstrip(".")
            if shape in self.seen.smallest and name not in base.values:
                continue  # a parameter that cannot be read back is no attribute
            self.reached[owner] = here
            # A record in which the attribute is in use has what goes with it, and no rival arm of a oneof.
            context = self.seen.varied.get(owner, base)
            observed = list(self.seen.types.get(owner, {}).values()) if owner in self.seen.varied else []
            values = list(self._values(attribute.hint, here, observed, True))
            if not values:
                self.unknown.add(owner)
            for value, inner_path, inner_owner in values:
                others = base if value is None else context
                yield Draft(shape, {**others.values, name: value}), inner_path, inner_owner or owner

    def base(self, shape: Shape, within: tuple[Shape, ...] = ()) -> Draft:
        if shape in self.seen.smallest:
            return self.seen.smallest[shape]
        required = [each for each in shape.attributes.values() if each.required and shape not in within]
        return Draft(shape, {each.name: self._first(each.hint, (*within, shape)) for each in required})

    def _first(self, hint: Any, within: tuple[Shape, ...]) -> Any:
        options = _options(hint)
        if type(None) in options:
            return None
        if options[0] not in self.supplied and (shape := self.seen.drafting.shape(options[0])):
            return self.base(shape, within)
        container = _container(options[0])
        if container and not _is_fixed_tuple(options[0]):
            return Collection(container, [])
        return next((value for value, _, _ in self._values(options[0], "", [], False)), None)

    def _values(self, hint: Any, path: str, observed: list[Any], deep: bool) -> Iterator[tuple[Any, str, Owner | None]]:
        options = _options(hint)
        if options == [Any] and observed:
            options = [
                each.shape.cls if isinstance(each, Draft) else getattr(each, "cls", type(each)) for each in observed
            ]
        for option in options:
            origin = typing.get_origin(option) or option
            by_path = [each for each in self.supplied.get(path, ()) if type(each) is origin]
            if given := by_path or self.supplied.get(origin):
                yield from ((self.seen.drafting.snapshot(each), path, None) for each in given)
            elif option is type(None):
                yield None, path, None
            elif shapes := self._shapes(origin, observed):
                for shape in shapes:
                    yield from self.variants(shape, path) if deep else [(self.base(shape), path, None)]
            elif container := _container(option):
                yield from self._collections(container, option, path, observed, deep)
            else:
                yield from ((each, path, None) for each in self._leaves(option, path, observed))

    def _shapes(self, cls: Any, observed: list[Any]) -> list[Shape]:
        """For a base class, the subclasses that the converter makes."""
        drafts = [
            each
            for each in observed
            if isinstance(each, Draft) and isinstance(cls, type) and cls in each.shape.cls.__mro__
        ]
        shape = self.seen.drafting.shape(cls)
        is_leaf = any(type(each) is cls for each in observed)
        return [each.shape for each in drafts] or ([shape] if shape and not is_leaf else [])

    def _leaves(self, option: Any, path: str, observed: list[Any]) -> list[Any]:
        known = [each for each in observed if not isinstance(each, Draft | Collection)]
        if path in self.supplied and known:  # only what follows from the supplied values is accepted
            return known
        if typing.get_origin(option) is typing.Literal:
            return list(typing.get_args(option))
        if isinstance(option, type) and issubclass(option, enum.Enum):
            return list(option)
        if option is bool:
            return [True, False]
        if observed:
            return [each for each in known if type(each) is option] or known
        return [_INVENTED[option]] if option in _INVENTED else []

    def _collections(
        self, container: type, hint: Any, path: str, observed: list[Any], deep: bool
    ) -> Iterator[tuple[Any, str, Owner | None]]:
        arguments = [each for each in typing.get_args(hint) if each is not Ellipsis] or [Any, Any]
        whole = [each for each in observed if isinstance(each, Collection) and each.items]
        yield from ((each, path, None) for each in whole)
        if _is_fixed_tuple(hint):
            if not whole:
                yield Collection(tuple, [self._first(each, ()) for each in arguments]), path, None
            return
        items = [item for each in whole for item in each.items[:1]]
        keys = []
        if container is dict:
            keys = [key for key, _, _ in self._values(arguments[0], path, [key for key, _ in items], False)]
            items = [item for _, item in items]
        element = arguments[-1] if container is dict else arguments[0]
        for value, inner_path, owner in self._values(element, path, items, deep):
            if value is not None and (keys or container is not dict):
                yield Collection(container, [(keys[0], value) if keys else value]), inner_path, owner


def _holds_records(value: Any) -> bool:
    if isinstance(value, Collection):
        return any(_holds_records(item[1] if value.cls is dict else item) for item in value.items)
    return isinstance(value, Draft)


def _options(hint: Any) -> list[Any]:
    """The arms of a union, through aliases and NewTypes."""
    inner = getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None)
    if typing.get_origin(hint) in (typing.Annotated, typing.Final):
        inner = typing.get_args(hint)[0]
    if inner is not None:
        return _options(inner)
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return [option for each in typing.get_args(hint) for option in _options(each)]
    return [Any if isinstance(hint, typing.TypeVar | typing.ForwardRef | str) else hint]


def is_optional(hint: Any) -> bool:
    return type(None) in _options(hint) or hint is Any


def _container(hint: Any) -> type | None:
    origin = typing.get_origin(hint) or hint
    if not isinstance(origin, type) or issubclass(origin, str | bytes | bytearray | enum.Enum):
        return None
    kinds: list[tuple[Any, type]] = [
        *((collections.abc.Mapping, dict), (frozenset, frozenset), (collections.abc.Set, set)),
        *((tuple, tuple), (list, list)),
    ]
    abstract = list if origin.__module__ == "collections.abc" and issubclass(origin, collections.abc.Iterable) else None
    return next((made for kind, made in kinds if issubclass(origin, kind)), abstract)


def _is_fixed_tuple(hint: Any) -> bool:
    return typing.get_origin(hint) is tuple and Ellipsis not in typing.get_args(hint)


def nested_shapes(drafting: Drafting, hint: Any) -> list[Shape] | None:
    """The record classes that an attribute may hold. None if its annotation does not say."""
    shapes = []
    for option in _options(hint):
        if option is Any:
            return None
        if shape := drafting.shape(typing.get_origin(option) or option):
            shapes.append(shape)
        for argument in typing.get_args(option) if _container(option) else ():
            shapes += nested_shapes(drafting, argument) or []
    return shapes
