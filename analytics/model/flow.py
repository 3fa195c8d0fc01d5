"""A method's statements and branches, which of them ran, and the counters that follow."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from protocov.analytics.model.counter import Counter, Counts

Tests = frozenset[str]
NO_TESTS: Tests = frozenset()
Branch = tuple[int, int | None]


class Flow(NamedTuple):
    """Lines are offsets from the method's first. A branch that leaves the method has no target."""

    statements: tuple[int, ...] = ()
    branches: tuple[Branch, ...] = ()
    excused: int = 0  # branches that count as taken, such as those under `# pragma: no branch`

    def text(self) -> str:
        """Writes it as `1 2 3|1>2 1>3`, with `x` for leaving the method, and a third part for excused branches."""
        branches = " ".join(f"{start}>{'x' if end is None else end}" for start, end in self.branches)
        return f"{' '.join(map(str, self.statements))}|{branches}" + (f"|{self.excused}" if self.excused else "")


NO_FLOW = Flow()


@dataclass(frozen=True, slots=True, eq=False)
class Hits:
    """How far a method ran. Methods that ran alike share one. A source that only counts gives `counts` alone."""

    counts: Counts
    flow: Flow = NO_FLOW
    statements: int = 0  # a bit for each of the flow's statements
    branches: int = 0  # and for each of its branches
    tests: tuple[tuple[int, Tests], ...] = ()  # by a statement's offset

    def all_tests(self) -> Tests:
        return NO_TESTS.union(*{tests for _, tests in self.tests})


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


def flow_hits(flow: Flow, statements: int, branches: int, entered: bool, tests: tuple[tuple[int, Tests], ...]) -> Hits:
    return Hits(_flow_counts(flow, statements, branches, entered), flow, statements, branches, tests)


@cache
def _flow_counts(flow: Flow, statements: int, branches: int, entered: bool) -> Counts:
    taken = collections.Counter(start for index, (start, _) in enumerate(flow.branches) if branches >> index & 1)
    methods = 1 if flow.statements else 0
    methods_run = methods if entered else 0
    decisions = len({start for start, _ in flow.branches})
    paths = methods + len(flow.branches) - decisions + flow.excused // 2
    paths_run = methods_run + sum(count - 1 for count in taken.values()) + flow.excused // 2
    return Counts(
        line=Counter(len(flow.statements) - statements.bit_count(), statements.bit_count()),
        branch=Counter(len(flow.branches) - taken.total(), taken.total() + flow.excused),
        complexity=Counter(paths - paths_run, paths_run),
        method=Counter(methods - methods_run, methods_run),
    )
