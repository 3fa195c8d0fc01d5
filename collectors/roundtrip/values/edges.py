"""The values of each type of field: an ordinary one, and the edges that a careless conversion damages."""

from __future__ import annotations

import math
import sys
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

_SECONDS_IN_2023 = 1_700_000_000
_DAY = 86_400
# A day inside years 1 to 9999, so that a correct converter may move them to any time zone.
_EARLIEST, _LATEST = -62_135_596_800 + _DAY, 253_402_300_799 - _DAY
_LONGEST = 315_576_000_000 - 1
# Python's own types end at the microsecond.
_MOST_NANOS = 999_999_000

JSON_OBJECTS: tuple[dict[str, Any], ...] = (
    {"text": "Zoë", "yes": True, "no": False, "nothing": None, "list": [-1.5, "x"], "object": {"a": 0.0}},
    {"list": [], "object": {}, "text": ""},
    {"rows": [[], [1, [2]], {}, {"cells": [{"a": None}]}, None, True, 0], "deep": {"deeper": {"list": []}}},
    {"camelCase": "0150", "snake_case": "true", "a.b": 2**53, "": 0.1 + 0.2, "Zoë 東京": 1e300},
    {},
)


def ordinary(field: Any, number: int) -> Any:
    """Returns an unremarkable value for a field's descriptor. Each number gives another, while there are enough."""
    if field.enum_type:
        numbers = [value for value in edges(field) if value] or [0]
        return numbers[number % len(numbers)]
    if field.message_type:
        return WellKnown(_ordinary_well_known(field.message_type, number))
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
    if field.message_type:
        return list(map(WellKnown, _well_known_edges(field.message_type, is_element)))
    text = _BYTES_EDGES if field.type == FieldDescriptor.TYPE_BYTES else _TEXT_EDGES
    found = list(_EDGES.get(field.cpp_type, text))
    # Set to its default, a field is still set.
    default = field.default_value if field.has_default_value else found[0]
    return found if default in found or default != default else [*found, default]


def _ordinary_well_known(descriptor: Any, number: int) -> Any:
    message: Any = message_factory.GetMessageClass(descriptor)()
    match descriptor.name:
        case "Timestamp":
            message.seconds, message.nanos = _SECONDS_IN_2023 + 3601 * number, 123_456_000
        case "Duration":
            message.seconds, message.nanos = 90 + number, 654_321_000
        case "FieldMask":
            message.paths.extend([f"path{number}", "nested.field_name"])
        case "Struct":
            message.update({"name": f"struct-{number}", "size": number + 0.5})
        case "ListValue":
            message.extend([f"item-{number}", number + 0.5])
        case "Value":
            message.string_value = f"value-{number}"
        case "Any":
            message.Pack(wrappers_pb2.StringValue(value=f"packed-{number}"))
        case _:  # a wrapper's value, and a name where the rarer types have one
            for field in descriptor.fields:
                if not field.message_type and (field.name in ("value", "name", "file_name") or is_required(field)):
                    setattr(message, field.name, ordinary(field, number))
    return message


def _well_known_edges(descriptor: Any, is_element: bool) -> list[Any]:
    cls: Any = message_factory.GetMessageClass(descriptor)
    parse: Any = json_format.ParseDict  # it takes any JSON value, though its annotation says dict
    if descriptor.file.name.endswith("/wrappers.proto"):
        return [cls(value=each) for each in edges(descriptor.fields[0])]
    match descriptor.name:
        case "Timestamp":
            times = [(-_DAY, 500_000_000), (4_102_444_800, 1_000), (0, 0), (_LATEST, _MOST_NANOS), (_EARLIEST, 1_000)]
            return [cls(seconds=seconds, nanos=nanos) for seconds, nanos in times]
        case "Duration":
            spans = [(-1, -500_000_000), (400 * _DAY, 1_000), (0, 0), (0, -1_000)]
            spans += [(_LONGEST, _MOST_NANOS), (-_LONGEST, -_MOST_NANOS)]
            return [cls(seconds=seconds, nanos=nanos) for seconds, nanos in spans]
        case "Struct":
            return [parse(each, cls()) for each in JSON_OBJECTS]
        case "ListValue":
            return [parse(list(each.values()), cls()) for each in JSON_OBJECTS]
        case "Value":  # an empty one is invalid
            held = [-1.5, True, "", False, 0, *JSON_OBJECTS[1:3], [], {}, [None, "0150"]]
            return [parse(each, cls()) for each in ([*held, None] if is_element else held)]
        case "FieldMask":
            return [cls(), cls(paths=["zone", "outer.inner.deep_field", "alpha"])]
        case "Any":  # no bytes at all, and bytes that are not UTF-8
            packed = [cls(), cls()]
            packed[0].Pack(wrappers_pb2.StringValue())
            packed[1].Pack(wrappers_pb2.StringValue(value="Zoë " * 40))
            return packed
    return []
