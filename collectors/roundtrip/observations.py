"""Learns from the records that `from_proto` makes which values, and which field, each attribute has."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from protocov.collectors.roundtrip.drafts import Draft, Drafting, Owner, changes, drafts_in, is_empty, losses, parts
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.tree import Slot


class Observations:
    """What `from_proto` put into each attribute of each record class."""

    def __init__(self, drafting: Drafting) -> None:
        self.drafting = drafting
        self.roots: list[Shape] = []  # what `from_proto` itself returned
        self.smallest: dict[Shape, Draft] = {}
        self.varied: dict[Owner, Draft] = {}  # the first record in which the attribute had another value
        self.carrier: dict[Owner, Slot] = {}  # the field that was set for that
        self.types: dict[Owner, dict[type, Any]] = {}  # a value for each arm of a union
        self.held: dict[str, set[Shape]] = {}  # by a message's full name, the records that were made of it
        self._beside: dict[tuple[Owner, type], Draft] = {}  # the record that each value of `types` is from
        self._made: set[tuple[Owner | None, Any]] = set()
        self.volatile: set[Owner] = set()  # a default such as `datetime.now` varies with no field behind it

    def observe(self, record: Any, cause: Slot | None, convert_again: Callable[[], Any]) -> None:
        """For a record made of the smallest message that has the field `cause`."""
        known, snapshot = len(self.varied), self.drafting.snapshot(record)
        self.add_root(snapshot, cause)
        if len(self.varied) > known:
            for _, owner, _, _ in losses(snapshot, self.drafting.snapshot(convert_again())):
                self._add_volatile(owner)

    def observe_change(self, before: Any, after: Any, again: Any, cause: Slot) -> None:
        """For snapshots of any record without the field `cause`, with it, and with it once more."""
        for owner, _ in changes(after, again):
            self._add_volatile(owner)
        changed = [
            (owner, value)
            for owner, value in changes(before, after)
            if owner not in self.volatile and value is not None
        ]
        self.add_root(before)
        self.add_root(after)
        for owner, value in changed:
            if owner:
                holder = next(
                    each for each in drafts_in(after) if each.shape is owner[0] and each.values.get(owner[1]) is value
                )
                self.varied.setdefault(owner, holder)
            shapes = {each.shape for each in parts(value) if isinstance(each, Draft)}
            if cause.is_message:
                self.held.setdefault(cause.child.descriptor.full_name, set()).update(shapes)
            if owner and (shapes or not cause.is_message or cause.is_list or cause.is_map):
                self.carrier.setdefault(owner, cause)
            if owner:
                self.held.setdefault(cause.node.descriptor.full_name, set()).add(owner[0])

    def add_root(self, snapshot: Any, cause: Slot | None = None) -> None:
        if isinstance(snapshot, Draft) and snapshot.shape not in self.roots:
            self.roots.append(snapshot.shape)
        self._add(snapshot, cause)

    def was_made(self, owner: Owner | None, value: Any) -> bool:
        """Whether `from_proto` has returned this very value, whose fate the message's side has then seen."""
        if isinstance(value, enum.Enum | bool):
            return (owner, value) in self._made
        known = self.types.get(owner, {}).get(_class_of(value)) if owner else None
        # Not by `==`, for which the same instant in another zone is the same.
        return known is not None and repr(known) == repr(value)

    def context(self, owner: Owner, value: Any) -> Draft | None:
        """A record in which the attribute is in use has what goes with it: its tag, and no rival arm of a oneof."""
        is_union = owner in self.varied and len(self.types.get(owner, ())) > 1
        return (self._beside.get((owner, _class_of(value))) if is_union else None) or self.varied.get(owner)

    def _add_volatile(self, owner: Owner | None) -> None:
        if owner:
            self.volatile.add(owner)
            self.varied.pop(owner, None)
            self.carrier.pop(owner, None)

    def _add(self, value: Any, cause: Slot | None) -> None:
        for draft in (each for each in parts(value) if isinstance(each, Draft)):
            first = self.smallest.setdefault(draft.shape, draft)
            for name, each in draft.values.items():
                if each is None:
                    continue
                owner = (draft.shape, name)
                is_open = owner not in self.carrier and owner not in self.volatile
                if is_open and any(changes(first.values.get(name), each)):
                    self.varied.setdefault(owner, draft)
                    # Setting a sub-message also sets what is inside it, which it does not carry itself.
                    if cause and (not cause.is_message or any(isinstance(part, Draft) for part in parts(each))):
                        self.carrier[owner] = cause
                if isinstance(each, enum.Enum | bool):
                    self._made.add((owner, each))
                seen = self.types.setdefault(owner, {})
                kind = _class_of(each)
                if kind not in seen or (is_empty(seen[kind]) and not is_empty(each)):
                    seen[kind] = each
                    self._beside[owner, kind] = draft
                self._add(each, cause)


def _class_of(value: Any) -> type:
    return value.shape.cls if isinstance(value, Draft) else type(value)
