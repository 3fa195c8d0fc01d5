"""The values of each type of field: an ordinary one, and the edges that a careless conversion damages."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from google.protobuf import json_format, message_factory, wrappers_pb2
from google.protobuf.descriptor import FieldDescriptor

from protocov.codegen.descriptors import is_required
from protocov.collectors.roundtrip.values.messages import WellKnown

# The simplest of each kind of trouble comes first, so that it is the one reported.
_PAST_DOUBLE = 2**53 + 1
# A converter that takes a number for a time refuses the limits, and accepts these.
_SECONDS_AND_MILLISECONDS = (1_700_000_123, 1_700_000_123_456)
_LARGEST_FLOAT = (2 - 2**-23) * 2.0**127
_NEAR_ONE = (1 + 2**-23, 1 + 2**-40)  # rounding to a few digits changes both, and a 32-bit float only the second
_EDGES: dict[int, tuple[Any, ...]] = {
    FieldDescriptor.CPPTYPE_INT32: (0, -1, 2**31 - 1, -(2**31)),
    FieldDescriptor.CPPTYPE_UINT32: (0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_INT64: (0, -1, _PAST_DOUBLE, 2**63 - 1, -(2**63), *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_UINT64: (0, _PAST_DOUBLE, 2**64 - 1, *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_FLOAT: (-1.5, 0.0078125, 0.0, 1 + 2**-23, _LARGEST_FLOAT, math.inf, 2.0**-149),
    FieldDescriptor.CPPTYPE_DOUBLE: (-1.5, *_NEAR_ONE, 0.0, 0.1 + 0.2, -sys.float_info.max, math.inf, math.nan, 5e-324),
    FieldDescriptor.CPPTYPE_BOOL: (False,),
}
# Mixed case, outer spaces, a ligature and a combining accent that normalizing would change, and separators.
_TEXT_EDGES = (
    " Mixed Case ",
    "Zoë 東京 🚚 \ufb01e\u0301",
    "a,b;c|d=\"e\"\t'f'\\<&>%20\r\n",
    "0150",
    "long " * 60 + "end",
    "",
)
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
