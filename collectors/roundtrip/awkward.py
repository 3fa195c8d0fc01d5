"""Values of a record's attribute that its field can hold, but that a careless conversion damages.

`from_proto` never makes these, so only a search from the record's side meets them. Each depends on the field that
carries the attribute: microseconds are fair for a Timestamp or for text, but not for a count of seconds.
"""

from __future__ import annotations

import datetime
import decimal
import pathlib
import uuid
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.roundtrip.tree import Slot
from protocov.collectors.roundtrip.well_known import JSON_OBJECTS

_SCALARS = {
    FieldDescriptor.TYPE_STRING: "text",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_DOUBLE: "double",
    FieldDescriptor.TYPE_FLOAT: "float",
}
_ZONES = [datetime.timezone(datetime.timedelta(hours=hours)) for hours in (2, -9.5)]
_MOMENTS = [
    datetime.datetime(2024, 2, 29, 23, 59, 58, 123_456),
    datetime.datetime(1969, 7, 20, 0, 17, 40, 1),
    datetime.datetime(9999, 12, 30, 23, 59, 59, 999_999),
]
_SPANS = [datetime.timedelta(days=400, microseconds=1), datetime.timedelta(seconds=-1.5)]
_AS_TEXT: dict[type, list[Any]] = {
    datetime.date: [each.date() for each in _MOMENTS],
    datetime.timedelta: _SPANS,
    decimal.Decimal: [decimal.Decimal(each) for each in ("19.99", "-0.000000125", "12345678901234567890.123456789")],
    float: [0.1 + 0.2, -1.25e-9, 1e300],
    int: [-1, 2**53 + 1],
    uuid.UUID: [uuid.UUID(int=1), uuid.UUID(int=2**128 - 1)],
}
_AS_BYTES: dict[type, list[Any]] = {int: [1], uuid.UUID: _AS_TEXT[uuid.UUID]}  # with leading zeros
_AS_DOUBLE: dict[type, list[Any]] = {datetime.timedelta: _SPANS, decimal.Decimal: [decimal.Decimal("19.99")]}
# Joined into one string, the second list falls apart at the wrong places.
_TEXT_LISTS = [["one", "two"], ["one, two;three|four", "five=six: seven"]]


def awkward_values(known: Any, carrier: Slot) -> list[Any]:
    """Others of the type of `known`, which `from_proto` made of `carrier`."""
    held = _held_as(carrier)
    if isinstance(known, datetime.datetime):
        exact = [each.replace(tzinfo=known.tzinfo) for each in _MOMENTS] if held == "text" else []
        if held == "double":
            exact = [_MOMENTS[0].replace(tzinfo=known.tzinfo)]
        # The same instant, so whatever precision the field has will do.
        return [*exact, *(known.astimezone(zone) for zone in _ZONES if known.tzinfo)]
    if held == "text" and isinstance(known, datetime.time):
        return [each.time().replace(tzinfo=known.tzinfo) for each in _MOMENTS]
    if held == "text" and isinstance(known, pathlib.PurePath):
        return [known / "Zoë's folder" / "archive.tar.gz"]
    if held == "time" and type(known) is int:  # in whatever unit it counts
        return [known + 1]
    if held == "float" and type(known) is float:
        return [0.1]
    return {"text": _AS_TEXT, "bytes": _AS_BYTES, "double": _AS_DOUBLE}.get(held, {}).get(type(known), [])


def awkward_collections(items: list[Any], is_mapping: bool, is_untyped: bool, carrier: Slot) -> list[Any]:
    """For a collection that one single field carries. `items` are values of its elements."""
    held = _held_as(carrier)
    if carrier.is_list or carrier.is_map:
        return []
    if is_mapping:
        return list(JSON_OBJECTS) if is_untyped and held in ("text", "struct") else []
    return _TEXT_LISTS if held == "text" and all(type(each) is str for each in items) else []


def _held_as(slot: Slot) -> str:
    field = slot.element
    if slot.is_well_known and field.message_type.file.name.endswith("/wrappers.proto"):
        field = field.message_type.fields[0]
    elif slot.is_well_known:
        return {"Timestamp": "time", "Duration": "time", "Struct": "struct"}.get(field.message_type.name, "")
    return _SCALARS.get(field.type, "")
