"""Tells whether an attribute's type has room for what was lost. If it has none, no converter could have kept it."""

from __future__ import annotations

import datetime
import enum
import re
from typing import Any

from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.plain import elements
from protocov.collectors.roundtrip.tree import Slot, letters

KINDS_OF_ORDER = ("reordered", "deduplicated")
_COUNTS_NANOSECONDS = re.compile(r"nano|(^|_)ns$", re.IGNORECASE)


def has_room(entry: Entry, slot: Slot, classes: list[Any]) -> bool:
    kind, classes = entry.finding.kind, [each for each in classes if isinstance(each, type)]
    if kind in KINDS_OF_ORDER:
        return any(issubclass(each, list | tuple) for each in classes) and not any(
            each in (dict, set, frozenset) for each in classes
        )
    if kind == "truncated" and slot.is_list and slot.is_message and dict in classes and list not in classes:
        return len(entry.received) < 2 and len(entry.sent) > 2  # else entries with one key were merged
    enums = [each for each in classes if issubclass(each, enum.Enum)]
    if slot.element.enum_type and enums and kind == "dropped":
        values = slot.element.enum_type.values_by_number
        sent = [letters(values[number].name) for number in elements(slot, entry.sent) if number in values]
        return any(name.endswith(letters(member)) for name in sent for each in enums for member in each.__members__)
    if slot.is_well_known and slot.element.message_type.name in ("Timestamp", "Duration") and kind != "dropped":
        # A count of milliseconds or a date has no room for the rest. The record's side checks what they do hold.
        return not any(each in (int, float, datetime.date) for each in classes)
    if type(entry.sent) in (int, float) and not slot.element.enum_type and classes:
        return _has_room_for_number(entry, slot, classes)
    return True


def _has_room_for_number(entry: Entry, slot: Slot, classes: list[type]) -> bool:
    if set(classes) == {bool}:
        return bool(entry.sent == 1)
    if set(classes) <= {datetime.datetime, datetime.timedelta}:  # these end at the microsecond
        microsecond = 1000 if _COUNTS_NANOSECONDS.search(slot.name) else 1e-6
        return not abs(entry.sent - (entry.received or 0)) < microsecond
    return True
