"""Learns from the records that `from_proto` makes which values, and which field, each attribute has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from protocov.collectors.roundtrip.drafts import Collection, Draft, Drafting, is_empty, losses
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.tree import Slot

Owner = tuple[Shape, str]


class Observations:
    """What `from_proto` put into each attribute of each record class."""

    def __init__(self, drafting: Drafting) -> None:
        self.drafting = drafting
        self.smallest: dict[Shape, Draft] = {}
        self.varied: dict[Owner, Draft] = {}  # the first record in which the attribute had another value
        self.carrier: dict[Owner, Slot] = {}  # the field that was set for that
        self.types: dict[Owner, dict[type, Any]] = {}  # a value for each arm of a union
        self._volatile: set[Owner] = set()

    def observe(self, record: Any, cause: Slot | None, convert_again: Callable[[], Any]) -> None:
        known, snapshot = len(self.varied), self.drafting.snapshot(record)
        self._add(snapshot, cause)
        if len(self.varied) > known:
            # A default such as `datetime.now` varies by itself, with no field behind it.
            for _, owner, _, _ in losses(snapshot, self.drafting.snapshot(convert_again())):
                self._volatile.add(owner)
                self.varied.pop(owner, None)
                self.carrier.pop(owner, None)

    def _add(self, value: Any, cause: Slot | None) -> None:
        if isinstance(value, Collection):
            for item in value.items:
                for part in item if value.cls is dict else (item,):
                    self._add(part, cause)
        elif isinstance(value, Draft):
            first = self.smallest.setdefault(value.shape, value)
            for name, each in value.values.items():
                if each is None:
                    continue
                owner = (value.shape, name)
                is_open = owner not in self.carrier and owner not in self._volatile
                if is_open and (each != first.values.get(name)) is not False:
                    self.varied.setdefault(owner, value)
                    # Setting a sub-message also sets what is inside it, which it does not carry itself.
                    if cause and (not cause.is_message or _holds_records(each)):
                        self.carrier[owner] = cause
                seen, kind = (
                    self.types.setdefault(owner, {}),
                    each.shape.cls if isinstance(each, Draft) else type(each),
                )
                if kind not in seen or (is_empty(seen[kind]) and not is_empty(each)):
                    seen[kind] = each
                self._add(each, cause)


def _holds_records(value: Any) -> bool:
    if isinstance(value, Collection):
        return any(_holds_records(item[1] if value.cls is dict else item) for item in value.items)
    return isinstance(value, Draft)
