"""Makes a message valid one field at a time, keeping each change that takes the converter further before it raises."""

from __future__ import annotations

from collections.abc import Iterator

from protocov.collectors.roundtrip import blame
from protocov.collectors.roundtrip.calls import calls_made
from protocov.collectors.roundtrip.guesses import Guesses
from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Slot


def repaired(guesses: Guesses, spot: Spot, tries: int) -> Plain | None:
    trials = guesses.trials
    error = trials.error_of(spot.whole())
    while error is not None:
        if isinstance(error, NotImplementedError):
            return None
        guesses.forget_clues()  # the converter now gets to other code
        calls, stop = _calls_made(guesses, spot), _stop(error)
        for candidate in _changes(guesses, spot, error):
            tries -= 1
            if tries < 0:
                return None
            other = trials.error_of(candidate.whole())
            # Counting calls is slow, so it is only done when the converter stops somewhere else.
            if other is None or (
                _stop(other) != stop and (_calls_made(guesses, candidate), _stop(other)) > (calls, stop)
            ):
                spot, error = candidate, other
                break
        else:
            return None
    return spot.plain


def _changes(guesses: Guesses, top: Spot, error: Exception) -> Iterator[Spot]:
    """First those of the field that the error points to."""
    suspect = blame.blame(error, list(leaves(top.node, top.plain)))
    for spot, slot in sorted(_places(top), key=lambda place: suspect is None or place[1] is not suspect[0]):
        if guesses.sampler.supplied(slot) or slot.barred:
            continue
        if slot.name not in spot.plain:
            values = [guesses.value(slot, 1)]
        else:
            values = [] if slot.is_message else guesses.others(spot, slot)
            values += [] if guesses.sampler.is_pinned(slot) else [None]
        for value in values:
            changed = spot.having(slot, value)
            while changed.node is not top.node:
                changed = changed.outer()
            yield changed


def _places(spot: Spot) -> Iterator[tuple[Spot, Slot]]:
    for slot in spot.node.slots.values():
        yield spot, slot
        for child in spot.children(slot) if slot.is_message else ():
            yield from _places(child)


def _calls_made(guesses: Guesses, spot: Spot) -> int:
    sample = spot.whole()
    with calls_made() as calls:
        guesses.trials.error_of(sample)
    return sum(call.calls for call in calls.own())


def _stop(error: Exception) -> list[int]:
    """Greater for an error that names fewer faults, as a validator's does, and then for a later instruction."""
    stop, trace = [-str(error).count("\n")], error.__traceback__
    while trace:
        stop.append(trace.tb_lasti)
        trace = trace.tb_next
    return stop
