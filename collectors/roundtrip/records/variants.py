"""Chooses the records to send.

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
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.roundtrip.records import snapshots
from protocov.collectors.roundtrip.records.annotations import allows_none, arms_of, container_of, is_fixed_tuple
from protocov.collectors.roundtrip.records.snapshots import Items, Parent, RecordTypes, Snapshot, class_of, parts
from protocov.collectors.roundtrip.records.types import Attribute, RecordType, members_of
from protocov.collectors.roundtrip.values.samples import JSON_OBJECTS
from protocov.collectors.roundtrip.values.tree import FieldNode

INVENTED_TEXT = "text-1"
_INVENTED: dict[Any, Any] = {
    **dict.fromkeys((str, Any, object), INVENTED_TEXT),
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
WITH_A_ZERO = (int, float, str, bytes, decimal.Decimal, datetime.timedelta)

# Awkward values, which a field can hold but `from_proto` never makes. They depend on the field's type: microseconds
# are fair for text, but not for a count of seconds.
_ZONES = [datetime.timezone(datetime.timedelta(hours=hours)) for hours in (2, -9.5)]
_MOMENTS = [
    datetime.datetime(2024, 2, 29, 23, 59, 58, 123_456),
    datetime.datetime(1969, 7, 20, 0, 17, 40, 1),
    datetime.datetime(9999, 12, 30, 23, 59, 59, 999_999),
]
_SPANS = [datetime.timedelta(days=400, microseconds=1), datetime.timedelta(seconds=-1.5)]
_UUIDS = [uuid.UUID(int=1), uuid.UUID(int=2**128 - 1)]
_DECIMALS = [decimal.Decimal(each) for each in ("19.99", "-0.000000125", "12345678901234567890.123456789")]
_TEXT, _DOUBLE = FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_DOUBLE
_AWKWARD: dict[Any, dict[type, list[Any]]] = {
    _TEXT: {
        datetime.date: [each.date() for each in _MOMENTS],
        datetime.timedelta: _SPANS,
        decimal.Decimal: _DECIMALS,
        float: [0.1 + 0.2, -1.25e-9, 1e300],
        int: [-1, 2**53 + 1],
        uuid.UUID: _UUIDS,
    },
    FieldDescriptor.TYPE_BYTES: {int: [1], uuid.UUID: _UUIDS},  # with leading zeros
    _DOUBLE: {datetime.timedelta: _SPANS, decimal.Decimal: _DECIMALS[:1]},
    FieldDescriptor.TYPE_FLOAT: {float: [0.1]},
}
# Joined into one string, the second list falls apart at the wrong places.
_TEXT_LISTS = [["one", "two"], ["one, two;three|four", "five=six: seven"]]
Supplied = Mapping[Any, list[Any]]
FieldOf = Callable[[str, Attribute], FieldNode | None]


class Observations:
    """What `from_proto` put into each attribute of each record class, and because of which field."""

    def __init__(self) -> None:
        self.roots: list[RecordType] = []  # of what `from_proto` itself returned
        self.smallest: dict[RecordType, Snapshot] = {}
        self.varied: dict[Attribute, Snapshot] = {}  # the first record in which the attribute had another value
        self.field_of: dict[Attribute, FieldNode] = {}
        self.values: dict[Attribute, dict[type, Any]] = {}  # one for each arm of a union
        self.made_of: dict[str, set[RecordType]] = {}  # by a message's full name
        self.volatile: set[Attribute] = set()  # a default such as `datetime.now` varies with no field behind it
        self._contexts: dict[tuple[Attribute, type], Snapshot] = {}  # the record that each of `values` is from
        self._choices: set[tuple[Attribute | None, Any]] = set()  # every enum member and flag that was made

    def add(self, record: Any) -> None:
        if isinstance(record, Snapshot) and record.type not in self.roots:
            self.roots.append(record.type)
        for snapshot in snapshots.snapshots_in(record):
            first = self.smallest.setdefault(snapshot.type, snapshot)
            for name, value in snapshot.values.items():
                if value is None:
                    continue
                attribute, cls = snapshot.type.attributes[name], class_of(value)
                is_open = attribute not in self.varied and attribute not in self.volatile
                if is_open and any(snapshots.changes(first.values.get(name), value)):
                    self.varied[attribute] = snapshot
                if isinstance(value, enum.Enum | bool):
                    self._choices.add((attribute, value))
                seen = self.values.setdefault(attribute, {})
                if cls not in seen or (snapshots.is_empty(seen[cls]) and not snapshots.is_empty(value)):
                    seen[cls], self._contexts[attribute, cls] = value, snapshot

    def add_effect(self, field: FieldNode, before: Any, after: Any, again: Any) -> None:
        """Learns where a field goes, from snapshots of a record without it, with it, and with it once more."""
        for attribute, _ in snapshots.changes(after, again):
            if attribute:
                self.volatile.add(attribute)
                self.varied.pop(attribute, None)
                self.field_of.pop(attribute, None)
        self.add(after)
        for attribute, value in snapshots.changes(before, after):
            if value is None or attribute in self.volatile:
                continue
            made = {each.type for each in parts(value) if isinstance(each, Snapshot)}
            if field.is_message:
                self.made_of.setdefault(field.child.descriptor.full_name, set()).update(made)
            if attribute:
                if attribute not in self.varied:
                    holders = (each for each in snapshots.snapshots_in(after) if each.type is attribute.owner)
                    self.varied[attribute] = next(each for each in holders if each.values.get(attribute.name) is value)
                # Setting a sub-message also sets what is inside it, which it does not carry itself.
                if made or not field.is_message or field.is_repeated:
                    self.field_of.setdefault(attribute, field)
                    self.made_of.setdefault(field.parent.descriptor.full_name, set()).add(attribute.owner)

    def attributes_of(self, field: FieldNode) -> list[Attribute]:
        return [attribute for attribute, each in self.field_of.items() if each is field]

    def places_for(self, field: FieldNode) -> list[Attribute]:
        """Returns the attributes that the field fills, and its namesakes that are not another field's only place."""
        found, records = self.attributes_of(field), self.made_of.get(field.parent.descriptor.full_name, set())
        for record in (records := records.union(() if field.parent.holder else self.roots)):
            for attribute in (each for each in record.attributes.values() if field.is_named(each.name)):
                other = self.field_of.get(attribute, field)
                has_its_own = any(other.is_named(each.name) for each in self.attributes_of(other))
                is_free = other.declared == field.declared or (has_its_own and not field.is_named(other.name))
                if is_free and not (attribute.is_merely_inherited or (attribute.is_undeclared and len(records) > 1)):
                    found.append(attribute)
        return found

    def was_made(self, attribute: Attribute | None, value: Any) -> bool:
        """Tells if `from_proto` has returned this very value, so that the search of messages has tried it already."""
        if isinstance(value, enum.Enum | bool):
            return (attribute, value) in self._choices
        known = self.values.get(attribute, {}).get(class_of(value)) if attribute else None
        # Not by `==`, for which the same instant in another zone is the same.
        return known is not None and repr(known) == repr(value)

    def context(self, attribute: Attribute, value: Any) -> Snapshot | None:
        """Returns a record in which the attribute is in use, and which so has its tag and no rival arm of a oneof."""
        is_union = attribute in self.varied and len(self.values.get(attribute, ())) > 1
        return (self._contexts.get((attribute, class_of(value))) if is_union else None) or self.varied.get(attribute)


class Variant(NamedTuple):
    """A record, or a part of one, with one attribute varied."""

    whole: Any
    path: str
    attribute: Attribute | None = None  # None for a smallest record
    value: Any = None  # of the attribute, or of its one element
    origin: str = ""  # "listed" by the annotation, "awkward", an awkward "whole", "zero", or "" if ordinary


class Variants:
    def __init__(self, types: RecordTypes, seen: Observations, supplied: Supplied, field_of: FieldOf = lambda *_: None):
        # An attribute for which `field_of` gives a field also gets its zero, and the awkward values that fit.
        self.paths: dict[Attribute, str] = {}  # of each attribute that was reached
        self._types, self._seen, self._supplied, self._field_of = types, seen, supplied, field_of
        self._invented: dict[tuple[RecordType, tuple[RecordType, ...]], Snapshot] = {}
        self._opened: set[RecordType] = set()

    def of(self, record: RecordType, path: str = "") -> Iterator[Variant]:
        """Yields the smallest record, and then one for each value of each attribute at any depth."""
        seen, base = self._seen, self.smallest(record)
        yield Variant(base, path)
        if record in self._opened:
            return
        self._opened.add(record)
        for name, attribute in record.attributes.items():
            # A parameter that cannot be read back is no attribute.
            if (record in seen.smallest and name not in base.values) or isinstance(base.values.get(name), Parent):
                continue
            here = self.paths[attribute] = f"{path}.{name}".lstrip(".")
            observed = list(seen.values.get(attribute, {}).values()) if attribute in seen.varied else []
            variants = list(self._values(attribute.hint, here, observed, True))
            if observed and (field := self._field_of(here, attribute)):
                allowed = [each for each in observed if not any(type(one) in self._supplied for one in parts(each))]
                variants += self._unmade(attribute, here, [] if here in self._supplied else allowed, field)
            for each in variants:
                others = base if each.whole is None else seen.context(attribute, each.whole) or base
                whole = Snapshot(record, {**others.values, name: each.whole})
                yield Variant(whole, each.path, each.attribute or attribute, each.value, each.origin)

    def smallest(self, record: RecordType, within: tuple[RecordType, ...] = ()) -> Snapshot:
        if known := self._seen.smallest.get(record) or self._invented.get((record, within)):
            return known
        required = [each for each in record.attributes.values() if each.is_required and record not in within]
        values = {each.name: self._first(each.hint, (*within, record)) for each in required}
        text = f"{INVENTED_TEXT}{len(self._invented)}"  # two records with one id would be taken for one
        values = {name: text if each is INVENTED_TEXT else each for name, each in values.items()}
        return self._invented.setdefault((record, within), Snapshot(record, values))

    def _unmade(self, attribute: Attribute, path: str, observed: list[Any], field: FieldNode) -> Iterator[Variant]:
        """Yields the values that no ordinary message becomes: awkward ones, zeros, and an unannotated None."""
        held_as, holder = _held_as(field), field.parent.holder
        if attribute.hint is Any and attribute.defaults_to_none:
            yield Variant(None, path, origin="zero")
        for known in (float(each) if type(each) is int and attribute.hint is float else each for each in observed):
            if not isinstance(known, Items):
                # The value for a 32-bit field shows only that field's rounding.
                origin = "" if held_as == FieldDescriptor.TYPE_FLOAT else "awkward"
                yield from (Variant(each, path, None, each, origin) for each in _awkward(known, held_as))
                if type(known) in WITH_A_ZERO or (attribute.hint is Any and known is True):
                    yield Variant(type(known)(), path, None, type(known)(), "zero")
                continue
            containers = [each for each in arms_of(attribute.hint) if container_of(each)]
            if (field.is_repeated or held_as == _TEXT) and containers and not any(map(is_fixed_tuple, containers)):
                yield Variant(Items(known.cls, []), path, None, Items(known.cls, []), "zero")
            # A collection that seems to come from a field of a list's entries may be made of whole entries.
            if not known.items or (holder and holder.is_repeated):
                continue
            *key, first = known.items[0] if (is_dict := known.cls is dict) else known.items[:1]
            for each in _awkward(first, held_as):
                yield Variant(_holding(known.cls, key, each), path, None, each, "awkward")
            if field.is_repeated or any(map(is_fixed_tuple, containers)):
                continue
            is_untyped = all(typing.get_args(each)[-1:] in ((), (Any,), (object,)) for each in containers)
            wholes: Any = JSON_OBJECTS if is_dict and is_untyped and held_as in (_TEXT, "Struct") else []
            if containers and held_as == _TEXT and all(type(each) is str for each in known.items):
                wholes = _TEXT_LISTS
            yield from (Variant(self._types.snapshot(known.cls(each)), path, origin="whole") for each in wholes)

    def _first(self, hint: Any, within: tuple[RecordType, ...]) -> Any:
        if allows_none(hint):
            return None
        arm = arms_of(hint)[0]
        if arm not in self._supplied and (record := self._types.of(arm)):
            return self.smallest(record, within)
        if (container := container_of(arm)) and not is_fixed_tuple(arm):
            return Items(container, [])
        return next((each.whole for each in self._values(arm, "", [], False)), None)

    def _values(self, hint: Any, path: str, observed: list[Any], deep: bool) -> Iterator[Variant]:
        arms = arms_of(hint)
        for arm in list(map(class_of, observed)) if arms == [Any] and observed else arms:
            origin = typing.get_origin(arm) or arm
            given = [each for each in self._supplied.get(path, ()) if type(each) is origin]
            if given := given or self._supplied.get(origin, []):
                yield from (Variant(each, path, None, each) for each in map(self._types.snapshot, given))
            elif arm is type(None):
                yield Variant(None, path, origin="listed")
            elif records := self._record_types(origin, observed):
                for record in records:
                    inner = self.of(record, path) if deep else [Variant(self.smallest(record), path)]
                    yield from (each if each.attribute else each._replace(value=each.whole) for each in inner)
            elif container := container_of(arm):
                yield from self._collections(container, arm, path, observed, deep)
            else:
                yield from self._scalars(arm, path, observed)

    def _record_types(self, cls: Any, observed: list[Any]) -> list[RecordType]:
        """Returns the subclasses of `cls` that the converter makes or, if it makes none, that class."""
        made = [each.type for each in observed if isinstance(each, Snapshot) and cls in each.type.cls.__mro__]
        record = self._types.of(cls)
        return made or ([record] if record and not any(type(each) is cls for each in observed) else [])

    def _scalars(self, arm: Any, path: str, observed: list[Any]) -> Iterator[Variant]:
        known = [each for each in observed if not isinstance(each, Snapshot | Items)]
        listed = [True, False] if arm is bool else members_of(arm)
        if path in self._supplied and known:  # only what follows from the supplied values is accepted
            values = known
        elif observed:
            values = listed or [each for each in known if type(each) is arm] or known
        else:
            values = listed or ([_INVENTED[arm]] if arm in _INVENTED else [])
        return (Variant(each, path, None, each, "listed" if values is listed else "") for each in values)

    def _collections(self, container: type, hint: Any, path: str, observed: list[Any], deep: bool) -> Iterator[Variant]:
        arguments = [each for each in typing.get_args(hint) if each is not Ellipsis] or [Any, Any]
        # A union may have both a list and a dict among its arms.
        filled = (each for each in observed if isinstance(each, Items) and each.items)
        wholes = [each for each in filled if (each.cls is dict) == (container is dict)]
        yield from (Variant(each, path, None, each) for each in wholes)
        if is_fixed_tuple(hint):
            invented = Items(tuple, [self._first(each, ()) for each in arguments])
            yield from [] if wholes else [Variant(invented, path, None, invented)]
            return
        items, keys = [each.items[0] for each in wholes], []
        if container is dict:
            keys = [each.whole for each in self._values(arguments[0], path, [key for key, _ in items], False)]
            items = [item for _, item in items]
        for each in self._values(arguments[-1 if container is dict else 0], path, items, deep):
            if each.whole is not None and (keys or container is not dict):
                yield each._replace(whole=_holding(container, keys, each.whole))


def _holding(cls: type, keys: list[Any], item: Any) -> Items:
    return Items(cls, [Items(tuple, [keys[0], item]) if keys else item])


def _held_as(field: FieldNode) -> Any:
    """Returns the scalar type of a field or of its wrapper, or else the name of its well-known type."""
    kind = field.element.message_type
    return kind.fields[0].type if field.is_wrapper else kind.name if field.is_well_known else field.element.type


def _awkward(known: Any, held_as: Any) -> list[Any]:
    if isinstance(known, datetime.datetime):
        exact = _MOMENTS if held_as == _TEXT else _MOMENTS[:1] if held_as == _DOUBLE else []
        # In another zone it is the same instant, so whatever precision the field has will do.
        moved = [known.astimezone(zone) for zone in _ZONES if known.tzinfo and 1 < known.year < 9999]
        return [*(each.replace(tzinfo=known.tzinfo) for each in exact), *moved]
    if held_as == _TEXT and isinstance(known, datetime.time):
        return [each.time().replace(tzinfo=known.tzinfo) for each in _MOMENTS]
    if held_as == _TEXT and isinstance(known, pathlib.PurePath):
        return [known / "Zoë's folder" / "archive.tar.gz"]
    if held_as in ("Timestamp", "Duration") and type(known) in (int, float):  # in whatever unit it counts
        return [known + (1 if type(known) is int else 0.5)]
    return _AWKWARD.get(held_as, {}).get(type(known), [])
