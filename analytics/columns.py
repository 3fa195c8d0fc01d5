"""JaCoCo's table, column by column, for every view that shows it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from protocov.analytics.counter import TITLES, Counter
from protocov.analytics.tables import Row


class Column(NamedTuple):
    title: str
    counter: str
    shows: str  # "bar", "ratio", "missed" or "total"

    @property
    def key(self) -> str:
        return f"{self.counter}-{self.shows}"

    def text(self, row: Row) -> str:
        return self.text_of(Counter.of(row, self.counter))

    def text_of(self, counter: Counter) -> str:
        if self.shows == "ratio":
            return counter.percent()
        if self.shows == "bar":
            return f"{counter.missed:,} of {counter.total:,}"
        return f"{counter.missed if self.shows == 'missed' else counter.total:,}"


def bar_columns(counter: str, title: str = "") -> list[Column]:
    return [Column(title or f"Missed {TITLES[counter].lower()}", counter, "bar"), Column("Cov.", counter, "ratio")]


def code_columns(leading: str, with_classes: bool) -> list[Column]:
    """`leading` is "instruction" for Java and "line" for Python."""
    columns = bar_columns(leading) + bar_columns("branch")
    for counter in ("complexity", "line", "method", "class")[: 3 + with_classes]:
        title = "Cxty" if counter == "complexity" else TITLES[counter]
        columns += [Column("Missed", counter, "missed"), Column(title, counter, "total")]
    return columns


def field_columns(with_enums: bool) -> list[Column]:
    columns = bar_columns("field", "Untouched fields")
    columns += [Column("Written", "field_written", "ratio"), Column("Read", "field_read", "ratio")]
    return columns + [Column("Enum values", "enum_value", "ratio")] * with_enums


def cells(columns: Sequence[Column], row: Row) -> list[str]:
    return [column.text(row) for column in columns]
