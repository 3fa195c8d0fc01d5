"""A Python method's statements and branches, and the counters that follow from which of them ran.

The text form is `1 2 3|1>2 1>3`: offsets from the `def` line, with `x` for leaving the method. An optional third
part counts the branches that coverage.py excuses (`# pragma: no branch`). Hits are bit masks over the two lists.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from protocov.analytics.counter import Counts

Branch = tuple[int, int | None]


class Flow(NamedTuple):
    statements: tuple[int, ...]
    branches: tuple[Branch, ...]
    excused: int = 0

    def text(self) -> str:
        branches = " ".join(f"{start}>{'x' if end is None else end}" for start, end in self.branches)
        return f"{' '.join(map(str, self.statements))}|{branches}" + (f"|{self.excused}" if self.excused else "")


@cache
def parse_flow(text: str) -> Flow:
    statements, branches, excused, *_ = f"{text}||".split("|")
    pairs = (branch.split(">") for branch in branches.split())
    return Flow(
        tuple(map(int, statements.split())),
        tuple((int(start), None if end == "x" else int(end)) for start, end in pairs),
        int(excused or 0),
    )


def mask(hits: Iterable[bool]) -> int:
    return sum(1 << index for index, hit in enumerate(hits) if hit)


@cache
def flow_counts(text: str, lines_hit: int, branches_hit: int, entered: bool) -> Counts:
    statements, branches, excused = parse_flow(text)
    taken = collections.Counter(start for index, (start, _) in enumerate(branches) if branches_hit >> index & 1)
    is_method = int(bool(statements))
    ran = int(entered and is_method)
    complexity = is_method + len(branches) - len({start for start, _ in branches}) + excused // 2
    complexity_covered = ran + sum(count - 1 for count in taken.values()) + excused // 2
    return (
        *(0, 0),
        *(len(branches) - taken.total(), taken.total() + excused),
        *(len(statements) - lines_hit.bit_count(), lines_hit.bit_count()),
        *(complexity - complexity_covered, complexity_covered),
        *(is_method - ran, ran),
        *(0, 0),
    )
