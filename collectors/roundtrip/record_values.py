"""Chooses the records to start from.

An annotation says less than the converter knows: a `str` may have to be an enum's name, a `datetime` may have to be
aware. So values come from records that `from_proto` made, and are invented only for what it never fills.
"""

from __future__ import annotations

import datetime
import decimal
import enum
import ipaddress
import pathlib
import typing
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from protocov.collectors.roundtrip.awkward import awkward_collections, awkward_values
from protocov.collectors.roundtrip.drafts import Collection, Draft, Owner, class_of, parts
from protocov.collectors.roundtrip.hints import arms_of, container_of, is_fixed_tuple
from protocov.collectors.roundtrip.observations import Observations
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.tree import Slot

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


class RecordValues:
    def __init__(
        self,
        seen: Observations,
        supplied: Mapping[Any, list[Any]],
        carrier_of: Callable[[str, Owner], Slot | None] | None = None,
    ) -> None:
        """With `carrier_of`, an attribute also gets the awkward values that its field can hold."""
        self.carrier_of = carrier_of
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
            observed = list(self.seen.types.get(owner, {}).values()) if owner in self.seen.varied else []
            values = list(self._values(attribute.hint, here, observed, True))
            if not values:
                self.unknown.add(owner)
            if observed and self.carrier_of and (carrier := self.carrier_of(here, owner)):
                values += [(each, here, None) for each in self._awkward(attribute.hint, here, observed, carrier)]
            for value, inner_path, inner_owner in values:
                others = base if value is None else self.seen.context(owner, value) or base
                yield Draft(shape, {**others.values, name: value}), inner_path, inner_owner or owner

    def base(self, shape: Shape, within: tuple[Shape, ...] = ()) -> Draft:
        if shape in self.seen.smallest:
            return self.seen.smallest[shape]
        required = [each for each in shape.attributes.values() if each.required and shape not in within]
        return Draft(shape, {each.name: self._first(each.hint, (*within, shape)) for each in required})

    def _awkward(self, hint: Any, path: str, observed: list[Any], carrier: Slot) -> Iterator[Any]:
        for known in observed:
            if path in self.supplied or any(type(each) in self.supplied for each in parts(known)):
                continue
            if not isinstance(known, Collection):
                yield from awkward_values(known, carrier)
            elif known.items and not _is_in_entry(carrier):
                is_mapping, first = known.cls is dict, known.items[0]
                for value in awkward_values(first[1] if is_mapping else first, carrier):
                    yield Collection(known.cls, [(first[0], value) if is_mapping else value])
                containers = [each for each in arms_of(hint) if container_of(each)]
                if not any(map(is_fixed_tuple, containers)) and (containers or is_mapping):
                    is_untyped = all(typing.get_args(each)[-1:] in ((), (Any,), (object,)) for each in containers)
                    for whole in awkward_collections(known.items, is_mapping, is_untyped, carrier):
                        yield self.seen.drafting.snapshot(known.cls(whole))

    def _first(self, hint: Any, within: tuple[Shape, ...]) -> Any:
        options = arms_of(hint)
        if type(None) in options:
            return None
        if options[0] not in self.supplied and (shape := self.seen.drafting.shape(options[0])):
            return self.base(shape, within)
        container = container_of(options[0])
        if container and not is_fixed_tuple(options[0]):
            return Collection(container, [])
        return next((value for value, _, _ in self._values(options[0], "", [], False)), None)

    def _values(self, hint: Any, path: str, observed: list[Any], deep: bool) -> Iterator[tuple[Any, str, Owner | None]]:
        options = arms_of(hint)
        if options == [Any] and observed:
            options = list(map(class_of, observed))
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
            elif container := container_of(option):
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
        # A union may have both a list and a dict among its arms.
        filled = (each for each in observed if isinstance(each, Collection) and each.items)
        whole = [each for each in filled if (each.cls is dict) == (container is dict)]
        yield from ((each, path, None) for each in whole)
        if is_fixed_tuple(hint):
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


def _is_in_entry(slot: Slot) -> bool:
    """A collection that seems to be carried by such a field may be made of all the entries, each with more fields."""
    above = slot.node.above
    return above is not None and (above.is_list or above.is_map)
