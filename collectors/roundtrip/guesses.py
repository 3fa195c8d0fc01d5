"""Guesses at values that a converter accepts, for where no example shows one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.roundtrip import texts, values
from protocov.collectors.roundtrip.calls import calls_made
from protocov.collectors.roundtrip.clues import Clues, clues_in
from protocov.collectors.roundtrip.plain import Plain, elements
from protocov.collectors.roundtrip.samples import with_field
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Node, Slot
from protocov.collectors.roundtrip.trials import Trials

_NAMED_AS_TAG = re.compile(r"type|kind|tag|mode|format|case|variant", re.IGNORECASE)
_INTEGERS = (FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT32)
_LATE_VERSION = 1000  # a field may count only from some version on
_MOST_KNOWN, _DEEPEST_FILL = 4, 3


class Guesses:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.sampler = trials.sampler
        self._known: dict[str, list[Any]] = {}  # by a field's full name, elements that valid messages had in it
        self._clues: dict[str, Clues] = {}

    def learn(self, node: Node, valid: Plain) -> None:
        for slot, value in leaves(node, valid):
            known = self._known.setdefault(slot.declared, [])
            for element in elements(slot, value):
                if len(known) < _MOST_KNOWN and element not in known:
                    known.append(element)

    def known(self, slot: Slot) -> list[Any]:
        return [self.sampler.holding(slot, [each]) for each in self._known.get(slot.declared, ())]

    def value(self, slot: Slot, depth: int = 0) -> Any:
        """The one most likely to be accepted."""
        if known := self.sampler.supplied(slot) or self.known(slot):
            return known[0]
        if slot.is_message:
            return self.sampler.holding(slot, [self.filled(slot.child, depth)])
        return self.sampler.single(slot)

    def filled(self, node: Node, depth: int = 0) -> Plain:
        """Every field, with sub-messages `depth` deep. A list of messages stays empty, unless it is all there is."""
        plain, slots = self.sampler.base(node), self.sampler.chosen_slots(node, 0)
        for slot in slots:
            is_wanted = len(slots) == 1 or not (slot.is_list or slot.is_map)
            if not slot.is_message or (depth > 0 and is_wanted):
                plain = with_field(plain, slot, self.value(slot, depth - 1))
        return plain

    def messages(self, node: Node) -> Iterator[Plain]:
        """The likeliest first."""
        base = self.sampler.base(node)
        yield self.filled(node)
        yield base
        yield self.filled(node, _DEEPEST_FILL)
        for slot in (each for each in node.slots.values() if not each.barred):
            for value in self.sampler.edges(slot) if slot.is_single_enum else [self.value(slot, _DEEPEST_FILL)]:
                yield with_field(base, slot, value)
                yield with_field(self.filled(node, 1), slot, value)

    def others(self, spot: Spot, slot: Slot) -> list[Any]:
        """Whole values for a scalar field that refuses an ordinary one."""
        field = slot.element
        found: list[Any]
        if field.enum_type or field.message_type:
            found = self.sampler.element_edges(slot)
        elif field.type == FieldDescriptor.TYPE_BYTES:
            sized = texts.of_lengths(self._clues_to(spot, slot).limits)
            found = [*texts.formatted(slot.name, as_bytes=True), *(each.encode() for each in sized)]
        elif field.type == FieldDescriptor.TYPE_STRING:
            clues = self._clues_to(spot, slot)
            found = [*texts.formatted(slot.name, as_bytes=False), *clues.words, *texts.of_lengths(clues.limits)]
        else:
            near_limits = (limit + step for limit in self._clues_to(spot, slot).limits for step in (0, 1, -1))
            number = type(values.ordinary(field, 0))
            found = list(dict.fromkeys(map(number, (1, *near_limits))))
        return [self.sampler.holding(slot, [each]) for each in found]

    def vocabulary(self, spot: Spot, slot: Slot) -> list[str]:
        return self._clues_to(spot, slot).words

    def forget_clues(self) -> None:
        self._clues.clear()

    def _clues_to(self, spot: Spot, slot: Slot) -> Clues:
        if slot.declared not in self._clues:
            probe = spot.having(slot, self.sampler.single(slot)).whole()
            with calls_made() as calls:
                error = self.trials.error_of(probe)
            self._clues[slot.declared] = clues_in(calls, error)
        return self._clues[slot.declared]

    def neighbours(self, spot: Spot, slot: Slot) -> Iterator[Spot]:
        """The same spot with what `slot` may depend on: each value of a tag, then each other field, then all."""
        siblings = [each for each in spot.node.slots.values() if each is not slot and not each.barred]
        siblings = [each for each in siblings if not (each.oneof and each.oneof == slot.oneof)]
        for sibling in siblings:
            yield from (spot.having(sibling, value) for value in self._tags(spot, sibling))
        least = replace(spot, plain=self.sampler.base(spot.node))
        for sibling in siblings:
            if sibling.name not in spot.plain:
                yield spot.having(sibling, self.value(sibling, 1))
            if spot.plain.keys() - {sibling.name, slot.name}:
                yield least.having(sibling, self.value(sibling, 1))
        yield replace(spot, plain=self.filled(spot.node, 1))

    def _tags(self, spot: Spot, slot: Slot) -> list[Any]:
        if slot.is_single_enum or self.sampler.supplied(slot):
            return self.sampler.edges(slot)
        if slot.field.type == FieldDescriptor.TYPE_STRING and not slot.is_list and _NAMED_AS_TAG.search(slot.name):
            return [*self.known(slot), *self.vocabulary(spot, slot)]
        if slot.field.cpp_type in _INTEGERS and "version" in slot.name.lower() and not slot.is_list:
            return [_LATE_VERSION]
        return [None] if slot.name in spot.plain and not self.sampler.is_pinned(slot) else []
