"""Values of protobuf's well-known types: an ordinary one, and those that a careless conversion damages."""

from __future__ import annotations

from typing import Any

from google.protobuf import json_format, message_factory, wrappers_pb2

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


def ordinary(descriptor: Any, number: int) -> Any:
    """None for a type that has nothing but its fields to go by."""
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
        case _:
            return None
    return message


def edges(descriptor: Any, is_element: bool) -> list[Any]:
    """`is_element` is for a list or a map, where a null cannot be taken for an unset field."""
    cls: Any = message_factory.GetMessageClass(descriptor)
    match descriptor.name:
        case "Timestamp":
            times = [(-_DAY, 500_000_000), (4_102_444_800, 1_000), (0, 0), (_LATEST, _MOST_NANOS), (_EARLIEST, 1_000)]
            return [cls(seconds=seconds, nanos=nanos) for seconds, nanos in times]
        case "Duration":
            spans = [(-1, -500_000_000), (400 * _DAY, 1_000), (0, 0), (0, -1_000)]
            spans += [(_LONGEST, _MOST_NANOS), (-_LONGEST, -_MOST_NANOS)]
            return [cls(seconds=seconds, nanos=nanos) for seconds, nanos in spans]
        case "Struct":
            return [_parsed(cls, each) for each in JSON_OBJECTS]
        case "ListValue":
            return [_parsed(cls, list(each.values())) for each in JSON_OBJECTS]
        case "Value":  # an empty one is invalid
            held = [-1.5, True, "", False, 0, *JSON_OBJECTS[1:3], [], {}, [None, "0150"]]
            return [_parsed(cls, each) for each in ([*held, None] if is_element else held)]
        case "FieldMask":
            return [cls(), cls(paths=["zone", "outer.inner.deep_field", "alpha"])]
        case "Any":  # no bytes at all, and bytes that are not UTF-8
            packed = [cls(), cls()]
            packed[0].Pack(wrappers_pb2.StringValue())
            packed[1].Pack(wrappers_pb2.StringValue(value="Zoë " * 40))
            return packed
    return []


def _parsed(cls: Any, json: Any) -> Any:
    return json_format.ParseDict(json, cls())
