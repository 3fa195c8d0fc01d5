"""LCOV's tracefile, which genhtml, Codecov, Bazel and editors read. Counts are 0 or 1: a run has no others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from protocov.analytics.exports.line_reports import Line, LineReport
from protocov.analytics.text import printable


def report_lcov(reports: Iterable[LineReport]) -> Iterator[str]:
    return ("\n".join(_record(report)) + "\n" for report in reports)


def _record(report: LineReport) -> Iterator[str]:
    yield from ("TN:", f"SF:{printable(report.path)}")
    if functions := report.functions:
        yield from (f"FN:{each.line},{_name(each.name)}" for each in functions)
        yield from (f"FNDA:{each.ran:d},{_name(each.name)}" for each in functions)
        yield from (f"FNF:{len(functions)}", f"FNH:{sum(each.ran for each in functions)}")
    if (branches := report.branch_counter).total:
        for line in report.lines:
            yield from _branches(line)
        yield from (f"BRF:{branches.total}", f"BRH:{branches.covered}")
    yield from (f"DA:{line.number},{line.is_covered:d}" for line in report.lines)
    lines = report.line_counter
    yield from (f"LF:{lines.total}", f"LH:{lines.covered}", "end_of_record")


def _branches(line: Line) -> Iterator[str]:
    """The format has `-` for a branch of a line that never ran."""
    for index in range(line.branches.total):
        taken = "1" if index < line.branches.covered else "0" if line.is_covered else "-"
        yield f"BRDA:{line.number},0,{index},{taken}"


def _name(name: str) -> str:
    """A comma would end the name, and the format cannot quote one."""
    return printable(name).replace(",", " ")
