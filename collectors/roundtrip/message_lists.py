"""Varies a list or a map of valid messages as a whole: several distinct elements out of order, and then a repeat."""

from __future__ import annotations

from typing import Any

from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Slot
from protocov.collectors.roundtrip.variations import Variations

_ELEMENT_ORDER = (1, 0, 2)


class MessageLists:
    def __init__(self, variations: Variations, survivors: dict[Slot, list[Any]], particular: set[Slot]) -> None:
        """`survivors` has values that each field keeps. The fields in `particular` do not keep an ordinary one."""
        self._variations = variations
        self._sampler = variations.trials.sampler
        self._survivors = survivors
        self._particular = particular

    def vary(self, slot: Slot, inner: list[Spot], outer: list[Spot]) -> None:
        """`inner` are valid elements of the field, and `outer` valid messages that have the field."""
        variations, places = self._variations, [inner[0].outer(), *outer]
        distinct, troubled = self._distinct_elements(slot, inner)
        if len(distinct) > 1 and (fate := variations.beside(places, slot, self._sampler.holding(slot, distinct))):
            variations.settle(slot, fate)
            # What survives in an element alone must also survive among others.
            for each in fate.trial.differences:
                if slot in each.slot.holders and each.slot not in troubled | self._particular:
                    variations.report(fate, each)
        wholes = [each.plain[slot.name] for each in outer if len(each.plain.get(slot.name, ())) > 1]
        if distinct and slot.is_list:
            wholes.append(self._sampler.holding(slot, [*distinct[:2], distinct[0]]))
        for value in wholes:
            variations.settle(slot, variations.beside(places, slot, value))

    def _distinct_elements(self, slot: Slot, inner: list[Spot]) -> tuple[list[Plain], set[Slot]]:
        """Each survives alone. With them, the fields that differ even then."""
        distinct: list[Plain] = []
        troubled: set[Slot] = set()
        for candidate in self._with_other_keys(inner[0]) or inner:
            fate = self._variations.send(candidate.alone().outer(), slot)
            if fate and not fate.differences and candidate.plain not in distinct:
                distinct.append(candidate.plain)
                troubled.update(each.slot for each in fate.trial.differences)
            if len(distinct) == len(_ELEMENT_ORDER):
                break
        return distinct, troubled

    def _with_other_keys(self, spot: Spot) -> list[Spot]:
        """Elements that differ in every field that could be their key."""
        usable = (slot for slot in spot.node.slots.values() if not slot.oneof or slot.name in spot.plain)
        keys = {slot: values for slot in usable if len(values := self._survivors.get(slot, [])) > 1}
        found = []
        for shift in _ELEMENT_ORDER if keys else ():
            varied = spot
            for slot, values in keys.items():
                varied = varied.having(slot, values[shift % len(values)])
            found.append(varied)
        return found
