"""Guesses at values that a converter accepts, for where no example shows one."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.roundtrip import texts, values
from protocov.collectors.roundtrip.calls import calls_made
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.plain import Plain, elements
from protocov.collectors.roundtrip.samples import with_field
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Node, Slot
from protocov.collectors.roundtrip.trials import Trials

_NAMED_AS_TAG = re.compile(r"type|kind|tag|mode|format|case|variant", re.IGNORECASE)
_INTEGERS = (FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT32)
_LATE_VERSION = 1000  # a field may count only from some version on
_MOST_KNOWN, _MOST_REPAIRS, _DEEPEST_FILL = 4, 1500, 3


class Guesses:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.sampler = trials.sampler
        self._known: dict[str, list[Any]] = {}  # by a field's full name, elements that valid messages had in it
        self._vocabularies: dict[str, list[Any]] = {}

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

    def filled(self, node: Node, depth: int = 0, arm: int = 0) -> Plain:
        """Every field, with sub-messages `depth` deep. Lists of messages stay empty, which is nearly always valid."""
        plain = self.sampler.base(node)
        for slot in self.sampler.chosen_slots(node, arm):
            if not slot.is_message or (depth and not (slot.is_list or slot.is_map)):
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
        if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
            as_bytes = field.type == FieldDescriptor.TYPE_BYTES
            words = [] if as_bytes else self.vocabulary(spot, slot)
            found = [*texts.formatted(slot.name, as_bytes), *words]
        else:
            found = (
                values.edges(field) if field.enum_type or field.message_type else [type(field.default_value or 0)(1)]
            )
        return [self.sampler.holding(slot, [each]) for each in found]

    def vocabulary(self, spot: Spot, slot: Slot) -> list[str]:
        if slot.declared not in self._vocabularies:
            with calls_made() as calls:
                error = self._error(spot.having(slot, self.sampler.single(slot)))
            self._vocabularies[slot.declared] = texts.known_words(calls, error)
        return self._vocabularies[slot.declared]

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

    def repaired(self, spot: Spot) -> Plain | None:
        """Changes one field at a time, keeping each change that takes the converter further before it raises."""
        reach, left = self._reach(spot), _MOST_REPAIRS
        while reach is not None:
            for candidate in self._one_change(spot, spot):
                left -= 1
                further = self._reach(candidate)
                if further is None or further > reach:
                    spot, reach = candidate, further
                    break
                if not left:
                    return None
            else:
                return None
        return spot.plain

    def _tags(self, spot: Spot, slot: Slot) -> list[Any]:
        if slot.is_single_enum or self.sampler.supplied(slot):
            return self.sampler.edges(slot)
        if slot.field.type == FieldDescriptor.TYPE_STRING and not slot.is_list and _NAMED_AS_TAG.search(slot.name):
            return [*self.known(slot), *self.vocabulary(spot, slot)]
        if slot.field.cpp_type in _INTEGERS and "version" in slot.name.lower() and not slot.is_list:
            return [_LATE_VERSION]
        return [None] if slot.name in spot.plain and not self.sampler.is_pinned(slot) else []

    def _one_change(self, top: Spot, spot: Spot) -> Iterator[Spot]:
        """`top`, changed at or below `spot`."""
        for slot in (each for each in spot.node.slots.values() if not self.sampler.supplied(each)):
            is_set = slot.name in spot.plain
            options = [None] if is_set and not self.sampler.is_pinned(slot) else []
            if not slot.is_message:
                self._vocabularies.pop(slot.declared, None)  # the converter may since have got further
                options = [*self.others(spot, slot), *options] if is_set else []
            if not is_set and not slot.barred:
                options.append(self.value(slot, 1))
            for value in options:
                changed = spot.having(slot, value)
                while changed.node is not top.node:
                    changed = changed.outer()
                yield changed
            for child in spot.children(slot) if slot.is_message else ():
                yield from self._one_change(top, child)

    def _reach(self, spot: Spot) -> tuple[int, ...] | None:
        """None if the converter accepts it. A validator that names every fault does better with fewer lines."""
        with calls_made() as calls:
            error = self._error(spot)
        if error is None:
            return None
        lines = [line for _, line in traceback.walk_tb(error.__traceback__)]
        return calls.count, -str(error).count("\n"), *lines

    def _error(self, spot: Spot) -> Exception | None:
        converter = self.trials.converter
        try:
            converter.plain_of(converter.record_of(spot.whole()))
        except SetupError:
            raise
        except Exception as error:
            return error
        return None
