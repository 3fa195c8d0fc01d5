"""Compares what was sent with what came back, and names the kind of each difference."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.findings import PRESENCE_KINDS
from protocov.collectors.roundtrip.plain import Plain, WellKnown
from protocov.collectors.roundtrip.tree import Node, Slot

_NEARLY_ZERO = 1e-30


class Difference(NamedTuple):
    slot: Slot
    kind: str
    sent: Any  # None for unset
    received: Any


def differences(node: Node, sent: Plain, received: Plain) -> list[Difference]:
    return [] if sent == received else list(_message(node, sent, received))


def crossed(found: list[Difference]) -> Iterator[tuple[Difference, Difference]]:
    """Each field whose value arrived in another field, with that one, if the reverse is true too."""
    moved = [each for each in found if each.kind not in PRESENCE_KINDS]
    for source in (each for each in moved if each.sent is not None):
        for target in moved:
            traded = source.sent == target.received and source.received == target.sent
            if traded and source.slot is not target.slot and _type_of(source.slot) == _type_of(target.slot):
                yield source, target


def _type_of(slot: Slot) -> tuple[int, Any]:
    return slot.element.type, slot.element.message_type


def _message(node: Node, sent: Plain, received: Plain) -> Iterator[Difference]:
    for name, slot in node.slots.items():
        ours, theirs = sent.get(name), received.get(name)
        if not slot.has_presence:
            ours, theirs = ours or None, theirs or None
        if ours == theirs or (ours != ours and theirs != theirs):
            continue
        if theirs is None:
            yield Difference(slot, _missing_kind(slot, ours), ours, None)
        elif ours is None:
            yield Difference(slot, "unset_to_zero" if _is_zero(slot, theirs) else "appeared", None, theirs)
        elif slot.is_list:
            yield from _list(slot, ours, theirs)
        elif slot.is_map:
            yield from _map(slot, ours, theirs)
        elif slot.is_message:
            yield from _message(slot.child, ours, theirs)
        else:
            yield Difference(slot, _scalar_kind(ours, theirs), ours, theirs)


def _list(slot: Slot, sent: list[Any], received: list[Any]) -> Iterator[Difference]:
    if len(sent) != len(received):
        distinct = [item for at, item in enumerate(sent) if item not in sent[:at]]
        shorter = "deduplicated" if len(distinct) == len(received) else "truncated"
        yield Difference(slot, "duplicated" if len(received) > len(sent) else shorter, sent, received)
        return
    in_place = _elements(slot, sent, received)
    is_troubled = any(each.kind not in each.slot.ignored_kinds for each in in_place)
    if len(sent) > 1 and (is_troubled or slot.unordered):
        matched = _elements(slot, sent, _closest_order(slot, sent, received))
        # Another order must explain the differences, not trade them for new ones.
        is_same_trouble = {each.slot for each in matched} <= {each.slot for each in in_place}
        if _size(matched) < _size(in_place) and (slot.unordered or (is_same_trouble and len(matched) < len(in_place))):
            if not slot.unordered:
                yield Difference(slot, "reordered", sent, received)
            in_place = matched
    for each in in_place:
        yield each._replace(sent=sent, received=received) if each.slot is slot else each


def _closest_order(slot: Slot, sent: list[Any], received: list[Any]) -> list[Any]:
    """Equal elements pair up first. Each of the rest takes the nearest that is left."""
    left = list(received)
    paired = [left.pop(left.index(item)) if item in left else None for item in sent]
    for at, item in enumerate(sent):
        if paired[at] is None:
            distances = [_size(_elements(slot, [item], [other])) for other in left]
            paired[at] = left.pop(distances.index(min(distances)))
    return paired


def _size(found: list[Difference]) -> int:
    """A whole sub-message that differs weighs more than one scalar."""
    return sum(1 + str((each.sent, each.received)).count(":") for each in found)


def _map(slot: Slot, sent: dict[Any, Any], received: dict[Any, Any]) -> Iterator[Difference]:
    if sent.keys() != received.keys():
        yield Difference(slot, "truncated" if received.keys() < sent.keys() else "changed", sent, received)
        return
    for each in _elements(slot, list(sent.values()), [received[key] for key in sent]):
        yield each._replace(sent=sent, received=received) if each.slot is slot else each


def _elements(slot: Slot, sent: list[Any], received: list[Any]) -> list[Difference]:
    found: list[Difference] = []
    for ours, theirs in zip(sent, received, strict=True):
        if slot.is_message:
            found.extend(_message(slot.child, ours, theirs))
        elif ours != theirs and not (ours != ours and theirs != theirs):
            found.append(Difference(slot, _scalar_kind(ours, theirs), ours, theirs))
    return found


def _missing_kind(slot: Slot, sent: Any) -> str:
    if _is_zero(slot, sent):
        return "zero_to_unset"
    return "precision_lost" if isinstance(sent, float) and abs(sent) < _NEARLY_ZERO else "dropped"


def _is_zero(slot: Slot, value: Any) -> bool:
    if isinstance(value, WellKnown):
        return not value.wire
    return not value or (not slot.is_message and slot.has_presence and value == slot.field.default_value)


def _scalar_kind(sent: Any, received: Any) -> str:
    if isinstance(sent, int | float) and not isinstance(sent, bool):
        if sent < 0 <= received and received in (-sent, sent + 2**32, sent + 2**64):
            return "sign_lost"
        if math.isclose(sent, received, rel_tol=1e-6, abs_tol=_NEARLY_ZERO):
            return "precision_lost"
    return "changed"
