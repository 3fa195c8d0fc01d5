"""The one counter that every level sums, and how it is shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

CODE_COUNTERS = ("instruction", "branch", "line", "complexity", "method", "class")
FIELD_COUNTERS = ("field", "field_written", "field_read")
SCHEMA_COUNTERS = (*FIELD_COUNTERS, "enum_value")
COUNTERS = ("instruction", "line", "branch", "complexity", "method", "class", *SCHEMA_COUNTERS)
TITLES = {
    "instruction": "Instructions",
    "line": "Lines",
    "branch": "Branches",
    "complexity": "Complexity",
    "method": "Methods",
    "class": "Classes",
    "field": "Fields",
    "field_written": "Fields written",
    "field_read": "Fields read",
    "enum_value": "Enum values",
}

# Missed and covered for each of CODE_COUNTERS in turn: a flat tuple, because a run holds a million.
Counts = tuple[int, ...]
NO_COUNTS: Counts = (0,) * (2 * len(CODE_COUNTERS))
SLOT = {name: 2 * index for index, name in enumerate(CODE_COUNTERS)}


@dataclass(frozen=True, slots=True)
class Counter:
    missed: int = 0
    covered: int = 0

    @classmethod
    def of(cls, row: Mapping[str, Any], name: str) -> Counter:
        return cls(int(row[f"{name}_missed"]), int(row[f"{name}_covered"]))

    @property
    def total(self) -> int:
        return self.missed + self.covered

    def percent(self, places: int = 0) -> str:
        """Floored, so that only a full counter shows 100%; "n/a" when there is nothing to count."""
        return floored_percent(Fraction(self.covered, self.total), places) if self.total else "n/a"

    def as_json(self) -> dict[str, int]:
        return {"missed": self.missed, "covered": self.covered}


def floored_percent(ratio: Fraction, places: int) -> str:
    whole, part = divmod(ratio.numerator * 100 * 10**places // ratio.denominator, 10**places)
    return f"{whole}.{part:0{places}}%" if places else f"{whole}%"


def columns_of(counters: Iterable[str]) -> list[str]:
    return [f"{name}_{side}" for name in counters for side in ("missed", "covered")]


def add_counts(parts: Iterable[Counts]) -> Counts:
    return tuple(map(sum, zip(NO_COUNTS, *parts, strict=True)))


def with_class_counter(counts: Counts) -> Counts:
    """A class is covered once one of its methods is, and is not counted if it has none."""
    missed, covered = counts[SLOT["method"]], counts[SLOT["method"] + 1]
    return (*counts[: SLOT["class"]], int(missed > 0 and not covered), int(covered > 0))


CODE_COLUMNS = columns_of(CODE_COUNTERS)
