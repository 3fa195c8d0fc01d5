"""The coverage of each line of one source file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from protocov.analytics.flow import parse_flow
from protocov.analytics.run_format import parse_line_tests, unpack
from protocov.analytics.tables import Row


@dataclass(slots=True)
class LineStatus:
    missed: int  # instructions; for Python the line's one statement
    covered: int
    missed_branches: int = 0
    covered_branches: int = 0
    not_taken: list[int] = field(default_factory=list)  # Python: the lines never jumped to, 0 for leaving
    tests: int = 0

    @property
    def state(self) -> str:
        return "missed" if not self.covered else "partly" if self.missed or self.missed_branches else "covered"


def line_statuses(file: Row, methods: Iterable[Row]) -> dict[int, LineStatus]:
    if file["source"] == "jacoco":
        numbers = list(map(int, unpack(file["lines"]).split()))
        return {
            numbers[at]: LineStatus(numbers[at + 1], numbers[at + 2], numbers[at + 3], numbers[at + 4])
            for at in range(0, len(numbers), 5)
        }
    lines: dict[int, LineStatus] = {}
    for method in methods:
        lines |= method_lines(method)
    return lines


def method_lines(method: Row) -> dict[int, LineStatus]:
    """For a Python method."""
    start, (statements, branches, _) = method["line"], parse_flow(method["flow"])
    lines_hit, branches_hit = int(method["lines_hit"] or "0", 16), int(method["branches_hit"] or "0", 16)
    lines = {}
    for index, offset in enumerate(statements):
        ran = lines_hit >> index & 1
        lines[start + offset] = LineStatus(1 - ran, ran)
    for index, (offset, target) in enumerate(branches):
        status = lines.setdefault(start + offset, LineStatus(0, 0))
        if branches_hit >> index & 1:
            status.covered_branches += 1
        else:
            status.missed_branches += 1
            status.not_taken.append(0 if target is None else start + target)
    for offset, test_set in parse_line_tests(method["line_tests"]):
        lines[start + offset].tests = test_set
    return lines
