"""Sends one message through the converter and back. Every search goes through here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.compare import Difference, crossed, differences
from protocov.collectors.roundtrip.converter import Converter
from protocov.collectors.roundtrip.findings import Finding, SetupError
from protocov.collectors.roundtrip.ledger import Entry, Ledger
from protocov.collectors.roundtrip.plain import Plain, shorten, show_field, show_message
from protocov.collectors.roundtrip.samples import Sampler
from protocov.collectors.roundtrip.shrink import replaced, shrink


class Trial(NamedTuple):
    record: Any
    received: Plain
    differences: list[Difference]


class Trials:
    def __init__(self, sampler: Sampler, converter: Converter, ledger: Ledger) -> None:
        self.sampler = sampler
        self.root = sampler.tree.root
        self.converter = converter
        self.ledger = ledger

    def send(self, sample: Plain, twice: bool = True) -> Trial | Exception:
        """`twice` serializes the record again, since one that caches its message may add its lists to it again."""
        try:
            record = self.converter.record_of(sample)
            received = self.converter.plain_of(record)
            found = self._with_swaps(sample, differences(self.root, sample, received))
            if twice:
                found += differences(self.root, received, self.converter.plain_of(record))
        except SetupError:
            raise
        except Exception as error:
            return error
        return Trial(record, received, found)

    def error_of(self, sample: Plain) -> Exception | None:
        """What the converter raises, without the cost of comparing."""
        try:
            self.converter.plain_of(self.converter.record_of(sample))
        except SetupError:
            raise
        except Exception as error:
            return error
        return None

    def report(
        self, sample: Plain, difference: Difference, is_fair: Callable[[Plain, Trial], bool] | None = None
    ) -> None:
        """Enters the difference with the smallest sample that shows it, of those that `is_fair` allows."""
        if not self.ledger.wants(difference.slot, difference.kind):
            return

        def same_in(candidate: Plain) -> Difference | None:
            trial = self.send(candidate)
            if isinstance(trial, Exception) or (is_fair and not is_fair(candidate, trial)):
                return None
            alike = (each for each in trial.differences if (each.slot, each.kind) == (difference.slot, difference.kind))
            return next(alike, None)

        smallest = shrink(self.sampler, self.root, sample, lambda candidate: same_in(candidate) is not None)
        slot, kind, sent, received = same_in(smallest) or difference
        finding = Finding(slot.path, kind, show_field(slot, sent), show_field(slot, received), self.show(smallest))
        self.ledger.add(Entry(finding, slot, smallest, sent=sent, received=received))

    def show(self, sample: Plain) -> str:
        return shorten(f"{self.root.descriptor.name} {show_message(self.root, sample)}", 400)

    def _with_swaps(self, sample: Plain, found: list[Difference]) -> list[Difference]:
        swapped = set()
        for source, target in crossed(found):
            if not self._arrives_anyway(replaced(self.root, sample, source.slot, None), target):
                swapped |= {source.slot, target.slot}
        return [each._replace(kind="swapped") if each.slot in swapped else each for each in found]

    def _arrives_anyway(self, without_source: Plain, target: Difference) -> bool:
        """Two flags can cross by chance: one is dropped, and the other is always set."""
        try:
            received = self.converter.plain_of(self.converter.record_of(without_source))
        except Exception:  # the converter needs the source
            return False
        return target in differences(self.root, without_source, received)
