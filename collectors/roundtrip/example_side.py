"""The search from valid messages. An exception is a rejection, and a value is lost only if it survives nowhere."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.roundtrip.guesses import Guesses
from protocov.collectors.roundtrip.message_lists import MessageLists
from protocov.collectors.roundtrip.plain import Plain, elements
from protocov.collectors.roundtrip.repairs import repaired
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Node, Slot
from protocov.collectors.roundtrip.variations import Fate, Variations

_MOST_SPOTS, _FEW_SPOTS = 24, 2
_ENOUGH_FORMATTED = 3
_MOST_REPAIRS = 600


class ExampleSide:
    def __init__(self, variations: Variations, guesses: Guesses) -> None:
        self.variations = variations
        self.guesses = guesses
        self.sampler = guesses.sampler
        self._spots: dict[Node, list[Spot]] = {}
        self._particular: set[Slot] = set()  # these do not keep an ordinary value
        self._survivors: dict[Slot, list[Any]] = {}  # distinct ordinary values that came back

    def search(self, examples: list[Plain]) -> None:
        tree = self.sampler.tree
        self._spots[tree.root] = [Spot(tree.root, each) for each in examples]
        for node in (each for each in tree.nodes if self._spots.get(each)):
            slots = [slot for slot in node.slots.values() if not (slot.ignored or slot.barred)]
            for slot in sorted(slots, key=lambda slot: slot.is_message):
                if slot.is_message and not self.sampler.supplied(slot):
                    self._open(slot)
                else:
                    self._vary(slot)
        lists = MessageLists(self.variations, self._survivors, self._particular)
        for node, spots in self._spots.items():
            if spots and node.above and (node.above.is_list or node.above.is_map):
                lists.vary(node.above, spots, self._spots[node.above.node])

    def _vary(self, slot: Slot) -> None:
        sampler, variations = self.sampler, self.variations
        spots = sorted(self._spots[slot.node], key=lambda spot: slot.name not in spot.plain)
        ordinary = self._anywhere(spots, slot, sampler.single(slot))
        if ordinary and not ordinary.differences:
            self._survivors[slot] = [sampler.single(slot, shift) for shift in range(3)]
            home, others = ordinary, self._edges(slot)
        elif found := self._without_ordinary(spots[0], slot, ordinary):
            home, others = found
        else:
            return
        variations.settle(slot, home)
        # Each value of a tag needs its own payload.
        find = self._anywhere if slot.is_single_enum else variations.beside
        variations.observe(slot, home, self._survivors[slot])
        for spot in (each for each in spots if slot.name in each.plain):
            variations.settle(slot, find([spot, home.spot, *spots], slot, spot.plain[slot.name]))
        for value in [*others, *self._unset(slot)]:
            fate = find([home.spot, *spots], slot, value)
            variations.settle(slot, fate)
            if fate and slot.is_single_enum:
                variations.learn_values(fate)

    def _without_ordinary(self, spot: Spot, slot: Slot, ordinary: Fate | None) -> tuple[Fate, list[Any]] | None:
        """For a field whose ordinary value is rejected or lost: its best fate, and which values are left to try."""
        self._particular.add(slot)
        fates = self._other_values(spot, slot)
        survived = [each for each in fates if not each.differences]
        self._survivors[slot] = values = [each.spot.plain[slot.name] for each in survived]
        if ordinary and not self._is_vocabulary(slot, ordinary, survived):
            self.variations.settle(slot, ordinary)
        if not survived:
            lost = ordinary or next(iter(fates), None)
            return lost and (lost, self._edges(slot) if slot.is_single_enum else [])
        if not _is_text(slot):
            return survived[0], self._edges(slot)
        # Text that must have a format gets no edges, since it is rightly put into its standard form.
        several = self.sampler.holding(slot, [each for value in values for each in elements(slot, value)])
        return survived[0], [several]

    def _anywhere(self, spots: list[Spot], slot: Slot, value: Any) -> Fate | None:
        """A payload that survives under its own tag is not lost, even if no example has that tag."""
        return self.variations.beside(chain(spots, self.guesses.neighbours(spots[0], slot)), slot, value)

    def _other_values(self, spot: Spot, slot: Slot) -> list[Fate]:
        """The fates of those that are accepted, until enough have survived."""
        fates: dict[str, Fate] = {}
        own = [(each, each.plain[slot.name]) for each in self._spots[slot.node] if slot.name in each.plain]
        guessed = [] if self.sampler.supplied(slot) else [*self.guesses.known(slot), *self.guesses.others(spot, slot)]
        for beside, value in [*own, *((spot, each) for each in guessed)]:
            fate = self.variations.send(beside.having(slot, value), slot)
            if fate and fate.differences and (respelled := fate.differences[0].received) is not None:
                again = self.variations.send(beside.having(slot, respelled), slot)
                fate = again if again and not again.differences else fate
            if fate and fate.spot.plain[slot.name] != slot.zero:
                fates.setdefault(repr(fate.spot.plain[slot.name]), fate)
            if sum(not each.differences for each in fates.values()) == _ENOUGH_FORMATTED:
                break
        return list(fates.values())

    def _is_vocabulary(self, slot: Slot, ordinary: Fate, accepted: list[Fate]) -> bool:
        """The field takes only certain words, and any other counts as the default: a rejection without an exception."""
        if not _is_text(slot) or len(accepted) < 2:
            return False
        other = self.variations.send(ordinary.spot.having(slot, self.sampler.single(slot, 10)), slot)
        words = self.guesses.vocabulary(ordinary.spot, slot)
        is_default = other is not None and other.trial.received == ordinary.trial.received
        return is_default and any(elements(slot, each.spot.plain[slot.name])[0] in words for each in accepted)

    def _edges(self, slot: Slot) -> list[Any]:
        """In a large tree, a type gets them at its first place only."""
        several = [self.sampler.several(slot)] if slot.is_list or slot.is_map else []
        return [*several, *self.sampler.edges(slot)] if self.sampler.tree.is_thorough_at(slot.node) else several

    def _unset(self, slot: Slot) -> list[None]:
        return [] if self.sampler.is_pinned(slot) else [None]

    def _open(self, slot: Slot) -> None:
        """Finds valid sub-messages to vary: those of the examples, or else a guessed one."""
        variations, spots = self.variations, self._spots[slot.node]
        children = [child for spot in spots for child in spot.children(slot)]
        kept: list[Spot] = []
        home = lost = None
        most = _MOST_SPOTS if self.sampler.tree.is_thorough_at(slot.child) else _FEW_SPOTS
        for child in _most_varied(children)[:most]:
            for candidate in (child.lean(), child.alone(), child):
                fate = variations.send(candidate.outer(), slot)
                if fate and not fate.differences:
                    kept.append(candidate)
                    home = home or fate
                    break
                lost = lost or fate
        for fate in () if home else self._guessed(slot):
            if not fate.differences:
                home, kept = fate, list(fate.spot.children(slot))
                break
            lost = lost or fate
        if (best := home or lost) is None:
            return
        variations.settle(slot, best)
        variations.observe(slot, best)
        if home:
            self.guesses.learn(slot.node, {slot.name: home.spot.plain[slot.name]})
            self._spots[slot.child] = kept
            empty = [] if slot.is_list or slot.is_map else [self.sampler.base(slot.child)]
            for value in [*empty, *self._unset(slot)]:
                variations.settle(slot, variations.beside([home.spot, *spots], slot, value))

    def _guessed(self, slot: Slot) -> Iterator[Fate]:
        guesses, spots = self.guesses, self._spots[slot.node]
        first = guesses.value(slot, 1)
        if fate := self._anywhere(spots, slot, first):
            yield fate
        candidates = (self.sampler.holding(slot, [each]) for each in guesses.messages(slot.child))
        for value in chain(guesses.known(slot), candidates):
            if other := self.variations.beside(spots[:2], slot, value):
                fate = fate or other
                yield other
        if fate is None and slot.child in self.sampler.tree.first_of_type:
            plain = repaired(guesses, next(spots[0].having(slot, first).children(slot)), _MOST_REPAIRS)
            if plain is not None and (fate := self._anywhere(spots, slot, self.sampler.holding(slot, [plain]))):
                yield fate


def _most_varied(spots: list[Spot]) -> list[Spot]:
    """Without repeats, and with those first that show something new."""
    novel: list[Spot] = []
    rest: list[Spot] = []
    features: set[Any] = set()
    for spot in spots:
        if not spot.features() <= features:
            features |= spot.features()
            novel.append(spot)
        elif len(rest) < _MOST_SPOTS and all(spot.plain != each.plain for each in (*novel, *rest)):
            rest.append(spot)
    return [*novel, *rest]


def _is_text(slot: Slot) -> bool:
    return bool(slot.element.cpp_type == FieldDescriptor.CPPTYPE_STRING)
