"""Compares what was sent with what came back, and names the kind of each difference."""

from __future__ import annotations

import datetime
import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.values.messages import Plain, WellKnown, elements
from protocov.collectors.roundtrip.values.tree import FieldNode, MessageNode, words

ORDER_KINDS = ("reordered", "deduplicated")
NEARLY_ZERO = 1e-30  # a float below this that comes back as zero was rounded, not dropped
# Fields whose zero says what unset says, by the type that a record holds: an empty identifier identifies nothing,
# nothing was created in 1970, nothing is 0 wide, and a delay of no time is no delay.
_NEVER_ZERO = {
    str | bytes: re.compile(r"(ur[li]|\b(u?u?id|key|token|e?tag|json|path|hash|version|type|format|units?))$"),
    str | bytes | int: re.compile(r"timestamp|(creat|updat|modif).* (time|at)\b"),
    int: re.compile(r"\b(width|height|dimensions?|dpi|(http|response) status)$"),
    datetime.timedelta: re.compile(r"jitter|phase|offset|delay|window|backoff|interval|period"),
}
_LONGEST_ODD_TEXT = 100  # a longer one that does not come back shows a limit
_NEARLY_NOW_SECONDS = 15 * 3600  # local time that is passed off as UTC is still the clock


class Mismatch(NamedTuple):
    field: FieldNode
    kind: str
    sent: Any  # None for unset
    received: Any


def mismatches(node: MessageNode, sent: Plain, received: Plain) -> list[Mismatch]:
    found: list[Mismatch] = []
    for name, field in node.fields.items() if sent != received else ():
        ours, theirs = sent.get(name), received.get(name)
        ours, theirs = (ours, theirs) if field.has_presence else (ours or None, theirs or None)
        if ours == theirs:
            continue
        if ours is None or theirs is None:
            found.append(Mismatch(field, _kind(field, ours, theirs), ours, theirs))
        elif not field.is_repeated:
            found += _elements(field, [ours], [theirs])
        else:  # an element that differs is shown within the whole
            inner = _list(field, ours, theirs) if field.is_list else _map(field, ours, theirs)
            found += [each._replace(sent=ours, received=theirs) if each.field is field else each for each in inner]
    return found


def is_damage(mismatch: Mismatch) -> bool:
    """Tells a value that was damaged from one that gave way to a default, a computed value, a fuller form or nothing.

    Damage leaves a trace of the value, or hits one that is always meant: zero, an amount, foreign or long text.
    """
    field, kind, sent, received = mismatch
    if kind not in ("dropped", "changed") or field.element.enum_type or field.element.message_type:
        return True
    both = sent, received or field.zero
    ours, theirs = ([*one, *elements(field, one)] if field.is_repeated else [one] for one in both)
    ours = ours if not field.is_map or field.is_text or any(sent.values()) else []  # a zero, whatever its key
    if not (lost := next((each for each in ours if each not in theirs), None)):
        return True
    gained: Any = next((each for each in theirs if each not in ours and type(each) is type(lost)), type(lost)())
    if isinstance(lost, str | bytes):
        one, other = lost.lower(), gained.lower()
        if len(lost) > _LONGEST_ODD_TEXT or not lost.isascii():
            return True
        return bool(other) and lost not in gained and (other in one or SequenceMatcher(None, one, other).ratio() > 0.5)
    is_cut_down = gained < lost and (isinstance(lost, int) or lost > 2**31) and (lost, gained) != (math.inf, 0)
    is_unsigned = -(2**64) < lost < 0 and (not gained or (isinstance(lost, int) and (lost - gained) % 256 == 0))
    return bool(abs(lost - gained) < 1 or is_cut_down or is_unsigned)


def tells_zero_from_unset(field: FieldNode, zero: Any) -> bool:
    """Tells whether the schema means the field's zero, which a record holds as `zero`, to differ from unset."""
    if any(isinstance(zero, cls) and names.search(" ".join(words(field.name))) for cls, names in _NEVER_ZERO.items()):
        return False
    if isinstance(zero, str | bytes):  # in proto2 and in a oneof all text has presence, and few mean anything by it
        return field.is_wrapper or (field.is_text and bool(field.descriptor.containing_oneof) and not field.oneof)
    is_the_default = field.descriptor.has_default_value and not field.descriptor.default_value
    return field.is_text or (field.has_presence and not is_the_default)  # as "0" is not ""


def is_now(value: Any) -> bool:
    """Tells if a field's value is about the present time: as a Timestamp, as text, or as a count of any usual unit."""
    if isinstance(value, WellKnown):
        value = getattr(value.message(), "seconds", None)
    elif isinstance(value, str):
        with suppress(ValueError, OverflowError):
            return abs(datetime.datetime.fromisoformat(value).date() - datetime.date.today()).days <= 1
    seconds = [value / 1000**power for power in range(4)] if type(value) in (int, float) else []
    return any(abs(each - time.time()) < _NEARLY_NOW_SECONDS for each in seconds)


def _list(field: FieldNode, sent: list[Any], received: list[Any]) -> Iterator[Mismatch]:
    if len(sent) != len(received):
        distinct = [item for at, item in enumerate(sent) if item not in sent[:at]]
        shorter = "deduplicated" if len(distinct) == len(received) else "truncated"
        longer = "duplicated" if not field.is_text or all(each in received for each in sent) else "changed"
        yield Mismatch(field, longer if len(received) > len(sent) else shorter, sent, received)
        return
    in_place = _elements(field, sent, received)
    is_troubled = any(each.kind not in each.field.ignored_kinds for each in in_place)
    if len(sent) > 1 and (is_troubled or field.is_unordered):
        matched = _elements(field, sent, _closest_order(field, sent, received))
        # Another order must explain the differences, not trade them for new ones.
        is_same_trouble = {each.field for each in matched} <= {each.field for each in in_place}
        is_explained = field.is_unordered or (is_same_trouble and len(matched) < len(in_place))
        if is_explained and _size(matched) < _size(in_place):
            if not field.is_unordered:
                yield Mismatch(field, "reordered", sent, received)
            in_place = matched
    yield from in_place


def _closest_order(field: FieldNode, sent: list[Any], received: list[Any]) -> list[Any]:
    """Returns `received` in the order that is most like `sent`. Equal elements pair up first."""
    left = list(received)
    paired = [left.pop(left.index(item)) if item in left else None for item in sent]
    for at, item in enumerate(sent):
        if paired[at] is None:
            distances = [_size(_elements(field, [item], [other])) for other in left]
            paired[at] = left.pop(distances.index(min(distances)))
    return paired


def _size(found: list[Mismatch]) -> int:
    """Weighs mismatches, so that a whole sub-message that differs counts for more than one scalar."""
    return sum(1 + str((each.sent, each.received)).count(":") for each in found)


def _map(field: FieldNode, sent: dict[Any, Any], received: dict[Any, Any]) -> list[Mismatch]:
    if sent.keys() != received.keys():
        return [Mismatch(field, "truncated" if received.keys() < sent.keys() else "changed", sent, received)]
    return _elements(field, list(sent.values()), [received[key] for key in sent])


def _elements(field: FieldNode, sent: list[Any], received: list[Any]) -> list[Mismatch]:
    found: list[Mismatch] = []
    for ours, theirs in zip(sent, received, strict=True):
        if field.is_message:
            found += mismatches(field.child, ours, theirs)
        elif ours != theirs and not (ours != ours and theirs != theirs):
            found.append(Mismatch(field, _kind(field, ours, theirs), ours, theirs))
    return found


def _kind(field: FieldNode, sent: Any, received: Any) -> str:
    if sent is None:
        return "unset_to_zero" if _is_zero(field, received) else "appeared"
    if received is None and _is_zero(field, sent):
        return "zero_to_unset"
    if type(sent) in (int, float) and sent < 0 and received in (-sent, sent + 2**32, sent + 2**64) and received >= 0:
        return "sign_lost"
    if type(sent) in (int, float) and math.isclose(sent, received or 0, rel_tol=1e-6, abs_tol=NEARLY_ZERO):
        return "precision_lost"
    return "dropped" if received is None else "changed"


def _is_zero(field: FieldNode, value: Any) -> bool:
    if isinstance(value, WellKnown):
        return not value.wire
    return not value or (not field.is_message and field.has_presence and value == field.descriptor.default_value)
