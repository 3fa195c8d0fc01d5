"""The one counter that every level sums, and how it is shown."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple


class Counter(NamedTuple):
    missed: int = 0
    covered: int = 0

    @property
    def total(self) -> int:
        return self.missed + self.covered

    def plus(self, other: Counter) -> Counter:
        return Counter(self.missed + other.missed, self.covered + other.covered)

    def percent(self, places: int = 0) -> str:
        """Returns the percentage, floored so that only a full counter shows 100%, or "n/a" for an empty one."""
        return floored_percent(Fraction(self.covered, self.total), places) if self.total else "n/a"

    def as_json(self) -> dict[str, int]:
        return {"missed": self.missed, "covered": self.covered}


NOTHING = Counter()


class Counts(dict[str, Counter]):
    """Counters by name; an absent one is empty. Many methods share one of these, so none is changed once made."""

    __slots__ = ()

    def __missing__(self, name: str) -> Counter:
        return NOTHING

    def counts_anything(self) -> bool:
        return any(counter.total for counter in self.values())

    def replacing(self, name: str, counter: Counter) -> Counts:
        return Counts({**self, name: counter})


NO_COUNTS = Counts()


def floored_percent(ratio: Fraction, places: int) -> str:
    whole, part = divmod(ratio.numerator * 100 * 10**places // ratio.denominator, 10**places)
    return f"{whole}.{part:0{places}}%" if places else f"{whole}%"


def add_counters(counters: Iterable[Counter]) -> Counter:
    return Counter(*map(sum, zip(*counters, strict=True)))


def add_counts(parts: Iterable[Counts]) -> Counts:
    """Adds up counters. Shared ones are multiplied, since a million methods have only a few distinct ones."""
    listed = list(parts)
    by_id = dict(zip(map(id, listed), listed, strict=True))
    missed: dict[str, int] = {}
    covered: dict[str, int] = {}
    for identity, times in collections.Counter(map(id, listed)).items():
        for name, counter in by_id[identity].items():
            missed[name] = missed.get(name, 0) + counter.missed * times
            covered[name] = covered.get(name, 0) + counter.covered * times
    return Counts({name: Counter(missed[name], covered[name]) for name in missed})


def class_counts(methods: Iterable[Counts]) -> Counts:
    """Counts a class as covered once one of its methods is, and not at all if it has none."""
    counts = add_counts(methods)
    if not counts["method"].total:
        return counts
    return counts.replacing("class", Counter(covered=1) if counts["method"].covered else Counter(missed=1))
