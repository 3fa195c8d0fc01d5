"""Varies one field of a valid message, and tells what became of that field alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.compare import Difference
from protocov.collectors.roundtrip.observations import Observations
from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.stamps import is_stamped
from protocov.collectors.roundtrip.tree import Slot
from protocov.collectors.roundtrip.trials import Trial, Trials


class Fate(NamedTuple):
    """Of a value that the converter accepted."""

    spot: Spot  # with the value in it
    trial: Trial
    differences: list[Difference]  # of the varied field


class Variations:
    def __init__(self, trials: Trials, seen: Observations | None) -> None:
        self.trials = trials
        self.ledger = trials.ledger
        self.seen = seen

    def beside(self, spots: Iterable[Spot], slot: Slot, value: Any) -> Fate | None:
        """Where the value survives or, if nowhere, where it was first lost. None if it was always rejected."""
        lost = None
        for spot in spots:
            fate = self.send(spot.having(slot, value), slot)
            if fate and not fate.differences:
                return fate
            lost = lost or fate
        return lost

    def send(self, spot: Spot, slot: Slot) -> Fate | None:
        self.ledger.samples += 1
        trial = self.trials.send(spot.whole(), twice=slot.is_list or slot.is_map)
        if isinstance(trial, Exception):
            return None
        own = []
        for difference in trial.differences:
            # No tag explains a repeat, so it counts wherever it shows.
            if difference.kind == "duplicated" and not _is_derived(difference):
                self.report(Fate(spot, trial, []), difference)
            if difference.slot is slot:
                own.append(difference)
            elif difference.slot in slot.holders and difference.kind not in ("zero_to_unset", "reordered"):
                return None  # what holds the field is gone, which is a rejection without an exception
        return Fate(spot, trial, own)

    def settle(self, slot: Slot, fate: Fate | None) -> None:
        """Enters the best that a value achieved."""
        if fate is None:
            return
        if slot.name in fate.spot.plain and fate.spot.plain[slot.name] != slot.zero:
            self.ledger.tried.add(slot)
            if not fate.differences:
                self.ledger.carried.add(slot)
        for difference in fate.differences:
            if self._is_stamp(fate, difference):
                self.ledger.stamped.add(slot.declared)
            elif difference.kind != "duplicated":
                self.report(fate, difference)

    def report(self, fate: Fate, difference: Difference) -> None:
        sample, root = fate.spot.whole(), self.trials.root
        troubled = {each.slot for each in fate.trial.differences}

        def tags(plain: Plain) -> list[Any]:
            return [value for each, value in leaves(root, plain) if each.is_single_enum and each.node is fate.spot.node]

        def has_content(plain: Plain) -> bool:
            return any(difference.slot in each.holders for each, _ in leaves(root, plain))

        def is_fair(smaller: Plain, trial: Trial) -> bool:
            """A payload without its tag, or a message with nothing in it, could be lost for another reason."""
            is_as_clean = all(each.slot in troubled or each.sent is None for each in trial.differences)
            return is_as_clean and tags(smaller) == tags(sample) and has_content(smaller) == has_content(sample)

        self.trials.report(sample, difference, is_fair)

    def observe(self, slot: Slot, fate: Fate, others: Iterable[Any] = ()) -> None:
        """Learns which attribute the field goes to, by leaving it out or, if it is needed, sending `others`."""
        if self.seen is None:
            return
        snapshot, record_of = self.seen.drafting.snapshot, self.trials.converter.record_of
        after = snapshot(fate.trial.record)
        for other in (None, *(each for each in others if each != fate.spot.plain.get(slot.name))):
            try:
                before = snapshot(record_of(fate.spot.having(slot, other).whole()))
            except Exception:  # a rejection
                continue
            self.seen.observe_change(before, after, snapshot(record_of(fate.spot.whole())), slot)
            return
        self.seen.add_root(after)

    def learn_values(self, fate: Fate) -> None:
        if self.seen:
            self.seen.add_root(self.seen.drafting.snapshot(fate.trial.record))

    def _is_stamp(self, fate: Fate, difference: Difference) -> bool:
        if difference.received is None:
            return False
        converter, record = self.trials.converter, fate.trial.record
        # An id that `from_proto` makes up is fine for a message without one, but must not replace one that was sent.
        twin = converter.record_of(fate.spot.whole()) if difference.sent is None else record
        return is_stamped(converter, difference.slot, record, twin)


def _is_derived(longer: Difference) -> bool:
    """The list has no repeat: the converter added entries of its own, from other fields."""
    return all(longer.received.count(each) <= max(1, longer.sent.count(each)) for each in longer.received)
