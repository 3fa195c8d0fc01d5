"""A source describes itself, in the run. Views ask it what it can know, and never compare its name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from protocov.analytics.model.facts import MAIN_COUNTERS, ItemCounter


class Source(NamedTuple):
    name: str  # one word in lower case, as the JSON report and baselines spell it
    title: str
    language: str
    code_counters: tuple[str, ...] = ()  # the first leads its tables; none if it has no code to measure
    facts: frozenset[str] = frozenset()
    merges_exactly: bool = True  # it knows which statements ran, not only how many
    infers: bool = False  # its generated code calls its own accessors, and has helpers for each field
    recorded_by: frozenset[str] = frozenset({"import"})  # the kinds of evidence that it can come from
    mutation_facts: frozenset[str] = frozenset()  # those that it can know only under `mutate`

    @property
    def sees_only_wire(self) -> bool:
        return self.facts.isdisjoint(MAIN_COUNTERS["field"].facts)

    @property
    def is_only_read(self) -> bool:
        """Tells whether its sites come from reading the code alone, and never from tracing it."""
        return "indexed" in self.facts and "populated" not in self.facts | self.mutation_facts

    def kinds_for(self, facts: tuple[str, ...]) -> frozenset[str]:
        """Returns the kinds of evidence that any of these facts can come from."""
        return frozenset({"mutate"}) if facts and self.mutation_facts.issuperset(facts) else self.recorded_by

    def evidence(self, counter: ItemCounter) -> tuple[str, ...]:
        """Returns the facts by which this source decides the counter, or none if it cannot."""
        return _known(self.facts, counter.facts) or _known(self.facts, counter.stand_ins)


@cache
def _known(known: frozenset[str], wanted: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(fact for fact in wanted if fact in known)


def shared_code_counters(sources: Iterable[Source]) -> list[str]:
    """Returns the counters that all these sources have, so that one table can hold them. The first one leads."""
    first, *others = [source.code_counters for source in sources if source.code_counters] or [()]
    return [name for name in first if all(name in counters for counters in others)]


def leading_counter(sources: Iterable[Source]) -> str:
    """Names the counter that leads a table: instructions for Java, but lines if Python is in it too."""
    return next(iter(shared_code_counters(sources)), "line")
