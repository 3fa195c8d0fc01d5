"""The coverage of each line of one source file."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from protocov.analytics.model.code import Method, SourceFile
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.packed import Packed, pack


class CountedLine(NamedTuple):
    """A row of a file's `line_table`."""

    number: int
    missed: int
    covered: int
    missed_branches: int
    covered_branches: int


@dataclass(slots=True)
class LineStatus:
    missed: int  # instructions, or the line's one statement
    covered: int
    missed_branches: int = 0
    covered_branches: int = 0
    not_taken: list[int] = field(default_factory=list)  # the lines never jumped to, 0 for leaving the method
    tests: Tests = NO_TESTS

    @property
    def state(self) -> str:
        if not self.covered:
            return "missed"
        return "partly" if self.missed or self.missed_branches else "covered"


def pack_lines(lines: Iterable[tuple[int, ...]]) -> Packed:
    return pack(" ".join(map(str, itertools.chain.from_iterable(lines))))


def counted_lines(file: SourceFile) -> Iterator[CountedLine]:
    numbers, width = list(map(int, file.line_table.text().split())), len(CountedLine._fields)
    return (CountedLine(*numbers[at : at + width]) for at in range(0, len(numbers), width))


def line_statuses(file: SourceFile, methods: Iterable[Method] | None = None) -> dict[int, LineStatus]:
    """Returns how far each line of a file ran. Giving `methods` saves time where only their lines are wanted."""
    lines = {
        each.number: LineStatus(each.missed, each.covered, each.missed_branches, each.covered_branches)
        for each in counted_lines(file)
    }
    if methods is None:
        methods = (method for each in file.classes for method in each.methods)
    for method in methods:
        lines |= method_lines(method)
    return lines


def method_lines(method: Method) -> dict[int, LineStatus]:
    start, hits = method.line, method.hits
    lines = {}
    for index, offset in enumerate(hits.flow.statements):
        ran = hits.statements >> index & 1
        lines[start + offset] = LineStatus(1 - ran, ran)
    for index, (offset, target) in enumerate(hits.flow.branches):
        status = lines.setdefault(start + offset, LineStatus(0, 0))
        if hits.branches >> index & 1:
            status.covered_branches += 1
        else:
            status.missed_branches += 1
            status.not_taken.append(0 if target is None else start + target)
    for offset, tests in hits.tests:
        lines.setdefault(start + offset, LineStatus(0, 0)).tests = tests
    return lines
