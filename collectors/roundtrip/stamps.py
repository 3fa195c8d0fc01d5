"""Recognizes a field that the converter sets from a clock or at random, whatever it was sent."""

from __future__ import annotations

import datetime
import time
from contextlib import suppress
from typing import Any

from protocov.collectors.roundtrip.converter import Converter
from protocov.collectors.roundtrip.plain import Plain, WellKnown
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.tree import Node, Slot

# Local time passed off as UTC is still the clock.
_NEAR_SECONDS = 15 * 3600
_UNITS_PER_SECOND = (1, 10**3, 10**6, 10**9)


def is_stamped(converter: Converter, slot: Slot, record: Any, twin: Any) -> bool:
    """Whether the field differs between the messages of two records that should give the same."""
    root = slot.holders[0].node if slot.holders else slot.node
    first, second = (_values(root, converter.plain_of(each), slot) for each in (record, twin))
    # A coarse clock gives the same twice.
    return repr(first) != repr(second) or any(map(_is_now, first))


def _values(root: Node, plain: Plain, slot: Slot) -> list[Any]:
    return [value for each, value in leaves(root, plain) if each is slot]


def _is_now(value: Any) -> bool:
    if isinstance(value, WellKnown):
        value = getattr(value.cls.FromString(value.wire), "seconds", None)
    elif isinstance(value, str):
        with suppress(ValueError, OverflowError):
            text, value = value, None
            moment = datetime.datetime.fromisoformat(text)
            is_today = abs(moment.date() - datetime.date.today()).days <= 1
            value = time.time() if is_today else None
    if type(value) not in (int, float):
        return False
    return any(abs(value / units - time.time()) < _NEAR_SECONDS for units in _UNITS_PER_SECOND)
