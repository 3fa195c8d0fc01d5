"""Defines JaCoCo's table, column by column, for every view that shows it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.facts import ITEM_COUNTERS, counter_title
from protocov.analytics.model.sources import Source, shared_code_counters

# What JaCoCo shows as two numbers, in its order.
_NUMBERED = {"complexity": "Cxty", "line": "Lines", "method": "Methods", "class": "Classes"}


class Column(NamedTuple):
    title: str
    counter: str
    shows: str  # "bar", "ratio", "missed" or "total"

    @property
    def key(self) -> str:
        return f"{self.counter}-{self.shows}"

    def text(self, counter: Counter) -> str:
        if self.shows == "ratio":
            return counter.percent()
        if self.shows == "bar":
            return f"{counter.missed:,} of {counter.total:,}"
        return f"{counter.missed if self.shows == 'missed' else counter.total:,}"


def bar_columns(counter: str, title: str = "") -> list[Column]:
    return [
        Column(title or f"Missed {counter_title(counter).lower()}", counter, "bar"),
        Column("Cov.", counter, "ratio"),
    ]


def code_columns(sources: Iterable[Source], with_classes: bool) -> list[Column]:
    """Returns bars for the leading counter and for any that JaCoCo shows no numbers of, and then its numbers."""
    leading, *others = shared_code_counters(sources) or ["line"]
    columns = bar_columns(leading)
    for counter in others:
        if counter not in _NUMBERED:
            columns += bar_columns(counter)
    for counter, title in _NUMBERED.items():
        if counter in (leading, *others) and (with_classes or counter != "class"):
            columns += [Column("Missed", counter, "missed"), Column(title, counter, "total")]
    return columns


def message_columns(sources: Sequence[Source]) -> list[Column]:
    """Returns a column for each item counter that any of these sources can know."""
    columns = bar_columns("field", "Untouched fields")
    for name, counter in ITEM_COUNTERS.items():
        if name != "field" and counter.kind != "rpc" and any(source.evidence(counter) for source in sources):
            columns.append(Column(counter.title.removeprefix("Fields ").capitalize(), name, "ratio"))
    return columns


def cells(columns: Sequence[Column], counts: Counts) -> list[str]:
    return [column.text(counts[column.counter]) for column in columns]
