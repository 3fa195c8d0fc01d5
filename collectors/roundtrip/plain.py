"""Messages as plain dicts, lists and scalars, which are easy to compare and to shrink.

Going through protobuf's reflection also keeps the engine off the generated accessors, whose coverage is the user's.
"""

from __future__ import annotations

import datetime
import json
import reprlib
from dataclasses import dataclass, field
from typing import Any

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from protocov.collectors.roundtrip.tree import Node, Slot

Plain = dict[str, Any]
UNSET = "unset"
_LONGEST_TEXT = 100

_repr = reprlib.Repr()
_repr.maxstring = _repr.maxother = 60
_repr.maxlong = 30


@dataclass(frozen=True)
class WellKnown:
    """A well-known type is one value, valid or not as a whole."""

    wire: bytes
    cls: Any = field(compare=False)

    @classmethod
    def of(cls, message: Any) -> WellKnown:
        return cls(message.SerializePartialToString(deterministic=True), type(message))

    def __repr__(self) -> str:
        message = self.cls.FromString(self.wire)
        try:
            if message.DESCRIPTOR.file.name == "google/protobuf/struct.proto":
                return json.dumps(json_format.MessageToDict(message), ensure_ascii=False, sort_keys=True)
            return "{" + text_format.MessageToString(message, as_one_line=True, as_utf8=True) + "}"
        except (DecodeError, ValueError):  # the converter damaged an Any's bytes, or put a NaN into a Struct
            return repr(self.wire)


def elements(slot: Slot, value: Any) -> list[Any]:
    """Those of a list or a map, or else the value itself."""
    return list(value.values()) if slot.is_map else value if slot.is_list else [value]


def fill(message: Any, node: Node, plain: Plain) -> Any:
    slots = node.slots
    for name, value in plain.items():
        slot = slots[name]
        if slot.is_message or slot.is_well_known:
            target = getattr(message, name)
            if slot.is_map:
                for key, item in value.items():
                    _fill_element(target[key], slot, item)
            elif slot.is_list:
                for item in value:
                    _fill_element(target.add(), slot, item)
            else:
                _fill_element(target, slot, value)
        elif slot.is_map:
            getattr(message, name).update(value)
        elif slot.is_list:
            getattr(message, name).extend(value)
        else:
            setattr(message, name, value)
    return message


def _fill_element(target: Any, slot: Slot, value: Any) -> None:
    target.SetInParent()
    if slot.is_well_known:
        target.MergeFromString(value.wire)
    else:
        fill(target, slot.child, value)


def to_plain(message: Any, node: Node) -> Plain:
    plain, slots = {}, node.slots
    for descriptor, value in message.ListFields():
        if descriptor.is_extension or descriptor.name not in slots:
            continue
        slot = slots[descriptor.name]
        if slot.is_map:
            value = {key: _plain_element(value[key], slot) for key in sorted(value)}
        elif slot.is_list:
            value = [_plain_element(item, slot) for item in value[:]]
        elif slot.is_message or slot.is_well_known:
            value = _plain_element(value, slot)
        plain[slot.name] = value
    return plain


def _plain_element(value: Any, slot: Slot) -> Any:
    if slot.is_message:
        return to_plain(value, slot.child)
    return WellKnown.of(value) if slot.is_well_known else value


def show_message(node: Node, plain: Plain) -> str:
    return "{" + ", ".join(f"{name}: {_show(node.slots[name], value)}" for name, value in plain.items()) + "}"


def show_field(slot: Slot, value: Any) -> str:
    return shorten(_show(slot, value))


def show_value(value: object) -> str:
    if isinstance(value, str) and len(value) > _repr.maxstring:  # what differs may be in the part that is cut
        return f"{_repr.repr(value)} ({len(value)} characters)"
    return str(value) if isinstance(value, datetime.datetime) else _repr.repr(value)


def shorten(text: str, limit: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _show(slot: Slot, value: Any) -> str:
    if value is None:
        return UNSET
    if slot.is_map:
        return "{" + ", ".join(f"{show_value(key)}: {_show_element(slot, item)}" for key, item in value.items()) + "}"
    if slot.is_list:
        return "[" + ", ".join(_show_element(slot, item) for item in value) + "]"
    return _show_element(slot, value)


def _show_element(slot: Slot, value: Any) -> str:
    if slot.is_message:
        return show_message(slot.child, value)
    enum = slot.element.enum_type
    if enum and value in enum.values_by_number:
        return str(enum.values_by_number[value].name)
    return repr(value) if slot.is_well_known else show_value(value)
