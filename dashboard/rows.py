"""Filters, orders and sums a table's rows, quickly enough to follow typing at 100,000 of them."""

from __future__ import annotations

import collections
import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from protocov.analytics.model.counter import Counter, Counts, add_counts

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Numbers:
    """Holds what a row counts. Rows that count alike may share one, and are then summed and ranked once."""

    counts: Counts = field(default_factory=Counts)
    has_gaps: bool = False
    bars: Counts = field(default_factory=Counts)  # the row's share of the page's chart
    common: dict[str, Counts] = field(default_factory=dict)  # parts of `counts` that other rows have too, by name


class Row(NamedTuple, Generic[_T]):
    thing: _T
    searched: str  # see words.letters
    numbers: Numbers = Numbers()
    folded_name: str = ""  # in lower case, for a table so long that working it out would hold up a sort


class Rows(Generic[_T]):
    """Holds the rows that a filter leaves."""

    def __init__(self, rows: list[Row[_T]], words: Iterable[str], only_with_gaps: bool) -> None:
        self.found = [row for row in rows if row.numbers.has_gaps] if only_with_gaps else rows
        for word in words:
            self.found = [row for row in self.found if word in row.searched]
        self.are_all = len(self.found) == len(rows)

    @cached_property
    def repeats(self) -> dict[Numbers, int]:
        return collections.Counter(map(attrgetter("numbers"), self.found))

    def first(self, count: int, key: Callable[[Row[_T]], Any], descending: bool) -> list[Row[_T]]:
        """Returns the first `count` rows, in sorted order."""
        return (heapq.nlargest if descending else heapq.nsmallest)(count, self.found, key=key)

    def total(self) -> Counts:
        common = {name: counts for numbers in self.repeats for name, counts in numbers.common.items()}
        summed = add_counts(_times(numbers.counts, times) for numbers, times in self.repeats.items())
        return Counts(summed | add_counts(common.values()))

    def bars(self) -> Counts:
        return add_counts(_times(numbers.bars, times) for numbers, times in self.repeats.items())


def _times(counts: Counts, times: int) -> Counts:
    if times == 1:
        return counts
    return Counts({name: Counter(each.missed * times, each.covered * times) for name, each in counts.items()})
