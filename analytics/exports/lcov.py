"""Writes LCOV's tracefile, for genhtml, Codecov, Bazel and editors. Counts are 0 or 1: a run has no others."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from protocov.analytics.exports.line_reports import FunctionHit, Line, LineReport
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.text import printable


def report_lcov(reports: Iterable[LineReport]) -> Iterator[str]:
    return ("\n".join(_record(report)) + "\n" for report in reports)


def _record(report: LineReport) -> Iterator[str]:
    report = report._replace(lines=list(map(_consistent_line, report.lines)))
    yield from ("TN:", f"SF:{printable(report.path)}")
    if functions := _consistent_functions(report):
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


def _consistent_line(line: Line) -> Line:
    """Marks a line as missed if it raised before it took any of its branches. lcov 2 refuses it as a hit."""
    return line._replace(is_covered=False) if line.branches.total and not line.branches.covered else line


def _consistent_functions(report: LineReport) -> list[FunctionHit]:
    """Places the functions so that lcov 2 accepts them.

    It wants each to start on a listed line, and to be hit exactly if a line is hit between there and the next one's
    start. A nested function that never ran breaks that rule, since the lines of the outer one follow it. It moves to
    the start of a function that ran, where lcov asks only that one of the two did. An end line in the record would be
    more exact, but lcov 1 takes that for the name.
    """
    numbers = [line.number for line in report.lines]
    listed = (each for each in report.functions if each.line <= numbers[-1])
    by_start = grouped(listed, lambda each: bisect_left(numbers, each.line))
    placed: list[FunctionHit] = []
    moving: list[FunctionHit] = []
    end, host = len(numbers), 0
    for start in sorted(by_start, reverse=True):
        is_hit = any(line.is_covered for line in report.lines[start:end])
        if is_hit and not any(each.ran for each in by_start[start]):
            moving += by_start[start]
            continue
        placed += [FunctionHit(each.name, numbers[start], each.ran and is_hit) for each in [*by_start[start], *moving]]
        moving, end, host = [], start, numbers[start] if is_hit else host
    placed += [each._replace(line=host) for each in moving if host]
    return sorted(placed, key=lambda each: each.line)


def _branches(line: Line) -> Iterator[str]:
    """Yields a line's branches, with `-` for those of a line that never ran."""
    for index in range(line.branches.total):
        taken = "1" if index < line.branches.covered else "0" if line.is_covered else "-"
        yield f"BRDA:{line.number},0,{index},{taken}"


def _name(name: str) -> str:
    """Respells what lcov would misread.

    A comma would end the name. lcov 2.3 would count the lines of a Java lambda for the function before it.
    """
    return printable(name).replace(",", " ").replace(".lambda$", ".lambda.")
