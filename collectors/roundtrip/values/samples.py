"""Chooses the values to send in a field: an ordinary one, the edges that careless code damages, or the user's own."""

from __future__ import annotations

import enum
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from google.protobuf import json_format, message_factory, wrappers_pb2
from google.protobuf.descriptor import FieldDescriptor

from protocov.codegen.descriptors import is_required
from protocov.collectors.message_classes import can_pass_on, storage_class, storage_of
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.values.messages import Plain, WellKnown, to_plain, with_field
from protocov.collectors.roundtrip.values.tree import MOST_OCCURRENCES_ON_A_PATH, FieldNode, MessageNode, SchemaTree

# The simplest of each kind of trouble comes first, so that it is the one reported.
PAST_DOUBLE = 2**53 + 1
# A converter that takes a number for a time refuses the limits, and accepts these.
_SECONDS_AND_MILLISECONDS = (1_700_000_123, 1_700_000_123_456)
_LARGEST_FLOAT = (2 - 2**-23) * 2.0**127
_NEAR_ONE = (1 + 2**-23, 1 + 2**-40)  # rounding to a few digits changes both, and a 32-bit float only the second
_EDGES: dict[int, tuple[Any, ...]] = {
    FieldDescriptor.CPPTYPE_INT32: (0, -1, 2**31 - 1, -(2**31)),
    FieldDescriptor.CPPTYPE_UINT32: (0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_INT64: (0, -1, PAST_DOUBLE, 2**63 - 1, -(2**63), *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_UINT64: (0, PAST_DOUBLE, 2**64 - 1, *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_FLOAT: (-1.5, 0.0078125, 0.0, 1 + 2**-23, _LARGEST_FLOAT, math.inf, 2.0**-149),
    FieldDescriptor.CPPTYPE_DOUBLE: (-1.5, *_NEAR_ONE, 0.0, 0.1 + 0.2, -sys.float_info.max, math.inf, math.nan, 5e-324),
    FieldDescriptor.CPPTYPE_BOOL: (False,),
}
_FOREIGN = "Zoë 東京 🚚 \ufb01e\u0301"  # normalizing would change its ligature and its combining accent
_SEPARATORS = "a,b;c|d=\"e\"\t'f'\\<&>%20\r\n"
_LONG = "long " * 60 + "end"
_TEXT_EDGES = (" Mixed Case ", _FOREIGN, _SEPARATORS, "0150", _LONG, "")
JOINABLE_TEXTS = (_FOREIGN, _LONG, _SEPARATORS)  # if they survive as one text, each is taken to survive alone
_BYTES_EDGES = (b"\x00\xff\xfe\x80 \r\n\x00", bytes(range(256)), b"", "Zoë 東京".encode())

JSON_OBJECTS: tuple[dict[str, Any], ...] = (
    {"text": "Zoë", "yes": True, "no": False, "nothing": None, "list": [-1.5, "x"], "object": {"a": 0.0}},
    {"list": [], "object": {}, "text": ""},
    {"rows": [[], [1, [2]], {}, {"cells": [{"a": None}]}, None, True, 0], "deep": {"deeper": {"list": []}}},
    {"camelCase": "0150", "snake_case": "true", "a.b": 2**53, "": 0.1 + 0.2, "Zoë 東京": 1e300},
    {},
)
_PACKED = {"@type": f"type.googleapis.com/{wrappers_pb2.StringValue.DESCRIPTOR.full_name}"}
# As JSON. Times end at the microsecond, as Python's do, and a day inside years 1 to 9999, to fit any time zone.
_LIMITS_OF_TIME = ("9999-12-30T23:59:59.999999Z", "0001-01-02T00:00:00.000001Z")
_WELL_KNOWN_EDGES: dict[str, Sequence[Any]] = {
    "Timestamp": ["1969-12-31T00:00:00.5Z", "2100-01-01T00:00:00.000001Z", "1970-01-01T00:00:00Z", *_LIMITS_OF_TIME],
    "Duration": ["-1.5s", "34560000.000001s", "0s", "-0.000001s", "315575999999.999999s", "-315575999999.999999s"],
    "Struct": JSON_OBJECTS,
    "ListValue": [list(each.values()) for each in JSON_OBJECTS],
    "Value": [-1.5, True, "", False, 0, *JSON_OBJECTS[1:3], [], {}, [None, "0150"]],  # an empty one is invalid
    "FieldMask": ["", "zone,outer.inner.deepField,alpha"],
    "Any": [_PACKED | {"value": ""}, _PACKED | {"value": "Zoë " * 40}],  # no bytes, and bytes that are not UTF-8
}
ELEMENT_ORDER = (1, 0, 2)  # neither ascending nor descending, so that sorting shows
_NUMBERS_PER_FIELD = 5  # each field has these to itself, so that a value in the wrong field shows
_MOST_SHRUNK_ELEMENTS = 20  # trying to do without each is quadratic, and a longer list was sent for its length


def ordinary(field: Any, number: int) -> Any:
    """Returns an unremarkable value for a field's descriptor. Each number gives another, while there are enough."""
    if field.enum_type:
        numbers = [value for value in edges(field) if value] or [0]
        return numbers[number % len(numbers)]
    if field.message_type:
        return _ordinary_well_known(field.message_type, number)
    if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        text = f"{field.name.lower()}-{number + 1}"
        return text.encode() if field.type == FieldDescriptor.TYPE_BYTES else text
    if field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        return True
    if field.cpp_type in (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE):
        return number + 1.5
    return number + 2


def edges(field: Any, is_element: bool = False) -> list[Any]:
    """Returns the edges for a field's descriptor. Only an element of a list or a map gets a null `Value`."""
    if field.enum_type:
        return list(dict.fromkeys(value.number for value in field.enum_type.values))
    if (kind := field.message_type) and kind.file.name.endswith("/wrappers.proto"):
        return [_made(kind, value=each) for each in edges(kind.fields[0])]
    if kind:
        null = [None] if is_element and kind.name == "Value" else []
        return [_parsed(kind, each) for each in (*_WELL_KNOWN_EDGES.get(kind.name, ()), *null)]
    text = _BYTES_EDGES if field.type == FieldDescriptor.TYPE_BYTES else _TEXT_EDGES
    found = list(_EDGES.get(field.cpp_type, text))
    # Set to its default, a field is still set.
    default = field.default_value if field.has_default_value else found[0]
    return found if default in found or default != default else [*found, default]


@cache
def _ordinary_well_known(descriptor: Any, number: int) -> WellKnown:
    as_json = {
        "Timestamp": datetime.fromtimestamp(1_700_000_000.123456 + 3601 * number, UTC).isoformat(),
        "Duration": f"{90 + number}.654321s",
        "FieldMask": f"path{number},nested.fieldName",
        "Struct": {"name": f"struct-{number}", "size": number + 0.5},
        "ListValue": [f"item-{number}", number + 0.5],
        "Value": f"value-{number}",
        "Any": _PACKED | {"value": f"packed-{number}"},
    }
    if descriptor.name in as_json:
        return _parsed(descriptor, as_json[descriptor.name])
    # A wrapper's value, and a name where the rarer types have one.
    fields = (each for each in descriptor.fields if each.name in ("value", "name", "file_name") or is_required(each))
    return _made(descriptor, **{each.name: ordinary(each, number) for each in fields if not each.message_type})


def _made(descriptor: Any, **values: Any) -> WellKnown:
    return WellKnown(message_factory.GetMessageClass(descriptor)(**values))


def _parsed(descriptor: Any, as_json: Any) -> WellKnown:
    return WellKnown(json_format.ParseDict(as_json, message_factory.GetMessageClass(descriptor)()))


class Sampler:
    def __init__(self, tree: SchemaTree, message: Any) -> None:
        self.tree, self._message = tree, message
        self.learned: dict[str, list[Any]] = {}  # by a field's path, what the values supplied for the record become
        self._supplied: dict[FieldNode, list[Any]] = {}

    def supplied(self, field: FieldNode) -> list[Any]:
        """Returns the only values that the user allows in the field, or none if any will do."""
        values = self.tree.options.values
        if values and field not in self._supplied:
            self._supplied[field] = _supplied_for(field, values) or self.learned.get(field.short_path, [])
        return self._supplied.get(field, [])

    def check_supplied_values_fit(self) -> None:
        for field in self.tree.fields():
            key = next((key for key in field.keys if key in self.tree.options.values), None)
            if key and not self.supplied(field):
                raise SetupError(f"values[{key!r}]: none of these can be stored in {field.declared}. Check their type.")

    def is_always_set(self, field: FieldNode) -> bool:
        """Tells whether it is required, or has supplied values and no presence: unset would then be another value."""
        return field.is_required or (not (field.has_presence or field.is_repeated) and bool(self.supplied(field)))

    def may_be_unset(self, field: FieldNode) -> bool:
        return not any(map(self.is_always_set, (field, *field.rivals)))

    def least(self, node: MessageNode, shift: int = 0) -> Plain:
        """Returns the least that a message can hold."""
        plain: Plain = {}
        if node.occurrence <= MOST_OCCURRENCES_ON_A_PATH + 1:  # required fields may form a cycle
            for field in filter(self.is_always_set, node.fields.values()):
                plain = with_field(plain, field, self.single(field, shift))
        return plain

    def single(self, field: FieldNode, shift: int = 0) -> Any:
        """Returns the field's smallest ordinary value. Each `shift` gives another."""
        if supplied := self.supplied(field):
            return supplied[(field.serial + shift) % len(supplied)]
        element = self.least(field.child, shift) if field.is_message else self.element(field, shift)
        return self.holding(field, [element], shift)

    def several(self, field: FieldNode) -> Any:
        """Returns an ordinary list or map of three scalars, or of the supplied elements."""
        if supplied := self.supplied(field):
            if any(len(each) != 1 for each in supplied):
                return self.single(field)
            return self._joined(field, [supplied[at % len(supplied)] for at in ELEMENT_ORDER[: len(supplied)]])
        elements = [self.element(field, at) for at in ELEMENT_ORDER]
        if field.is_list and elements[0] is True:
            elements[0] = False
        return self.holding(field, elements)

    def edges(self, field: FieldNode) -> list[Any]:
        """Returns whole values of a field of scalars, or the supplied ones."""
        found = list(self.supplied(field))
        if field.is_repeated and any(len(each) != 1 for each in found):
            return found
        if not found:
            elements = self.element_edges(field)
            found = [self.holding(field, each) for each in ([elements] if field.is_list else zip(elements))]
        return [*found, self.container_edge(field, self.several(field))] if field.is_repeated else found

    def container_edge(self, field: FieldNode, several: Any) -> Any:
        """Returns a list like `several` with a repeat in it, or such a map with each edge as a key."""
        if field.is_list:
            return self._joined(field, [several[:2], several[:1]])
        keys = self.tree.options.values.get(type(ordinary(field.key, 0))) or edges(field.key)
        return dict.fromkeys([*several, *keys], next(iter(several.values())))

    def element_edges(self, field: FieldNode) -> list[Any]:
        found = edges(field.element, field.is_repeated)
        return [each for each in found if not field.is_well_known or can_pass_on(self._message, each.message())]

    def element(self, field: FieldNode, shift: int) -> Any:
        return ordinary(field.element, field.serial * (1 if field.element.enum_type else _NUMBERS_PER_FIELD) + shift)

    def holding(self, field: FieldNode, elements: Any, shift: int = 0) -> Any:
        """Returns a whole value of the field, made of these elements."""
        if field.is_map:
            keys = [ordinary(field.key, field.serial + shift + at) for at in range(len(elements))]
            if keys[1:] and keys[0] is True:
                keys[1] = False
            return dict(reversed(list(zip(keys, elements, strict=True))))
        return self._joined(field, [elements]) if field.is_list else elements[0]

    def _joined(self, field: FieldNode, parts: list[Any]) -> Any:
        """Joins lists or maps into one, without the repeats that `unique` rules out."""
        if field.is_map:
            return {key: item for part in parts for key, item in part.items()}
        inner = field.child.fields.values() if field.is_message and self.tree.has_options else ()
        keys = [each.name for each in inner if each.is_unique and not each.is_list]
        kept: list[Any] = []
        for item in (item for part in parts for item in part):
            repeats_key = any(item.get(key) == other.get(key) for key in keys for other in kept)
            if not repeats_key and not (field.is_unique and item in kept):
                kept.append(item)
        return kept

    def shrink(self, node: MessageNode, plain: Plain, holds: Callable[[Plain], bool]) -> Plain:
        """Returns the least of a message for which `holds` is still true. It is one greedy pass, outer fields first."""
        for name in list(plain):
            field = node.fields[name]
            smaller = with_field(plain, field, self.single(field) if self.is_always_set(field) else None)
            is_enough = smaller != plain and (name in smaller or self.may_be_unset(field)) and holds(smaller)
            plain = smaller if is_enough else {**plain, name: self._shrink_field(field, plain, holds)}
        return plain

    def _shrink_field(self, field: FieldNode, parent: Plain, holds: Callable[[Plain], bool]) -> Any:
        value = parent[field.name]
        entries: dict[Any, Any] = dict(value) if field.is_map else dict(enumerate(value if field.is_list else [value]))
        if len(entries) > _MOST_SHRUNK_ELEMENTS:
            return value

        def whole(entries: dict[Any, Any]) -> Any:
            return entries if field.is_map else list(entries.values()) if field.is_list else entries[0]

        def holds_with(key: Any, inner: Plain) -> bool:
            return holds({**parent, field.name: whole({**entries, key: inner})})

        for key in reversed(list(entries)):
            others = {each: item for each, item in entries.items() if each != key}
            if others and holds({**parent, field.name: whole(others)}):
                del entries[key]
        for key in entries if field.is_message and not self.supplied(field) else ():
            entries[key] = self.shrink(field.child, entries[key], partial(holds_with, key))
        return whole(entries)


def one_arm_each(fields: Iterable[FieldNode], arm: int = 0) -> list[FieldNode]:
    """Returns the fields that can be set together: all that are in no oneof, and that arm of each oneof."""
    usable = [field for field in fields if not field.is_ruled_out]
    arms = {oneof: [each for each in usable if each.oneof == oneof] for oneof in {each.oneof for each in usable}}
    return [each for each in usable if not each.oneof or each is arms[each.oneof][arm % len(arms[each.oneof])]]


def most_arms(node: MessageNode) -> int:
    oneofs = [field.oneof for field in node.fields.values() if field.oneof]
    return max(map(oneofs.count, oneofs), default=1)


def _supplied_for(field: FieldNode, values: Mapping[Any, list[Any]]) -> list[Any]:
    given = next((values[key] for key in field.keys if key in values), None)
    if given is None:
        given = next((each for key, each in values.items() if not isinstance(key, str) and _is_of(field, key)), [])
    fitting = []
    for index, value in enumerate(given):
        with suppress(TypeError, ValueError, AttributeError):  # it is meant for the record's attribute of that name
            fitting.append(_as_plain(field, value, index))
    return fitting


def _is_of(field: FieldNode, cls: Any) -> bool:
    if kind := field.element.message_type or field.element.enum_type:
        descriptor = getattr(storage_class(cls) or cls, "DESCRIPTOR", None)
        name = descriptor.full_name if descriptor else getattr(cls, "__full_name__", getattr(cls, "_name", ""))
        return bool(name == kind.full_name)
    return cls is type(ordinary(field.element, 0))


def _as_plain(field: FieldNode, value: Any, index: int) -> Any:
    """Converts a whole value or one element. protobuf's constructor checks it, and reads names, dicts and times."""
    whole: Any
    if field.is_map:
        entries = value if isinstance(value, Mapping) else {ordinary(field.key, index): value}
        whole = {key: _stock_element(field, item) for key, item in entries.items()}
    elif field.is_list:
        whole = [_stock_element(field, item) for item in (value if isinstance(value, list | tuple) else [value])]
    elif (whole := _stock_element(field, value)) is None:
        raise TypeError
    message = message_factory.GetMessageClass(field.parent.descriptor)(**{field.name: whole})
    return to_plain(message, field.parent).get(field.name, field.zero)


def _stock_element(field: FieldNode, value: Any) -> Any:
    kind = field.element.message_type
    if kind and (message := storage_of(value)) is not None and message.DESCRIPTOR.full_name == kind.full_name:
        return message_factory.GetMessageClass(kind).FromString(message.SerializePartialToString())
    if field.element.type == FieldDescriptor.TYPE_STRING and not isinstance(value, str):
        raise TypeError
    return int(value) if isinstance(value, enum.IntEnum) else value
