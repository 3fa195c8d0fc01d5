"""Turns the user's `values` into plain values for the fields that they fit."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.message_classes import storage_class, storage_of
from protocov.collectors.roundtrip.plain import to_plain
from protocov.collectors.roundtrip.tree import Slot
from protocov.collectors.roundtrip.values import ordinary


def supplied_for(slot: Slot, values: Mapping[Any, list[Any]]) -> list[Any]:
    """Whole values of the field. One given for a list or a map may be the whole, or one element of it."""
    given = next((values[key] for key in slot.keys if key in values), None)
    if given is None:
        given = next((each for key, each in values.items() if not isinstance(key, str) and _is_of(slot, key)), [])
    fitting = []
    for index, value in enumerate(given):
        try:
            fitting.append(_as_plain(slot, value, index))
        except (TypeError, ValueError, AttributeError):
            continue  # meant for the record's attribute of the same name
    return fitting


def _is_of(slot: Slot, key: Any) -> bool:
    element = slot.element
    if kind := element.message_type or element.enum_type:
        descriptor = getattr(storage_class(key) or key, "DESCRIPTOR", None)
        name = descriptor.full_name if descriptor else getattr(key, "__full_name__", getattr(key, "_name", ""))
        return bool(name == kind.full_name)
    return key is type(ordinary(element, 0))


def _as_plain(slot: Slot, value: Any, index: int) -> Any:
    """protobuf's constructor does the checking, and reads enum names, dicts and datetimes."""
    whole: Any
    if slot.is_map:
        entries = value if isinstance(value, Mapping) else {ordinary(slot.key, index): value}
        whole = {key: _element(slot, item) for key, item in entries.items()}
    elif slot.is_list:
        whole = [_element(slot, item) for item in (value if isinstance(value, list | tuple) else [value])]
    else:
        whole = _element(slot, value)
    if whole is None:
        raise TypeError
    message = message_factory.GetMessageClass(slot.node.descriptor)(**{slot.name: whole})
    empty = {} if slot.is_map else [] if slot.is_list else slot.field.default_value
    return to_plain(message, slot.node).get(slot.name, empty)


def _element(slot: Slot, value: Any) -> Any:
    kind = slot.element.message_type
    if kind and (message := storage_of(value)) is not None and message.DESCRIPTOR.full_name == kind.full_name:
        return message_factory.GetMessageClass(kind).FromString(message.SerializePartialToString())
    if slot.element.type == FieldDescriptor.TYPE_STRING and not isinstance(value, str):
        raise TypeError
    return int(value) if isinstance(value, enum.IntEnum) else value
