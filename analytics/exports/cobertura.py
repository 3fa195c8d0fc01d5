"""Writes Cobertura's XML, for GitLab, Jenkins, Azure and diff-cover. A file is a class, and its folder a package."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from html import escape
from pathlib import Path

from protocov.analytics.exports.line_reports import Line, LineReport
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.counter import Counter, add_counters
from protocov.analytics.model.run import RunInfo
from protocov.analytics.text import printable


def report_cobertura(reports: list[LineReport], info: RunInfo, root: Path) -> Iterator[str]:
    """Yields the XML.

    Readers join `root` to each file's path, and so find a project in a subfolder of its repository.
    """
    lines, branches = _counters(reports)
    time = int(datetime.fromisoformat(info.created).timestamp() * 1000)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield (
        f'<coverage version="protocov" timestamp="{time}" lines-valid="{lines.total}" lines-covered="{lines.covered}" '
        f'branches-valid="{branches.total}" branches-covered="{branches.covered}" {_rates(reports)}>\n'
    )
    yield f"<sources><source>{_escaped(root.as_posix())}</source></sources>\n<packages>\n"
    for folder, members in grouped(reports, lambda report: report.path.rpartition("/")[0]).items():
        yield f'<package name="{_escaped(folder.replace("/", ".") or ".")}" {_rates(members)}><classes>\n'
        for report in members:
            name, path = _escaped(report.path.rpartition("/")[2]), _escaped(report.path)
            yield f'<class name="{name}" filename="{path}" {_rates([report])}><methods/><lines>\n'
            yield "".join(map(_line, report.lines))
            yield "</lines></class>\n"
        yield "</classes></package>\n"
    yield "</packages>\n</coverage>\n"


def _line(line: Line) -> str:
    branches = line.branches
    conditions = ""
    if branches.total:
        conditions = f' branch="true" condition-coverage="{branches.percent()} ({branches.covered}/{branches.total})"'
    return f'<line number="{line.number}" hits="{line.is_covered:d}"{conditions}/>\n'


def _counters(reports: list[LineReport]) -> tuple[Counter, Counter]:
    """Returns the sums of lines and of branches."""
    return add_counters(each.line_counter for each in reports), add_counters(each.branch_counter for each in reports)


def _rates(reports: list[LineReport]) -> str:
    lines, branches = _counters(reports)
    return f'line-rate="{_rate(lines)}" branch-rate="{_rate(branches)}" complexity="0"'


def _rate(counter: Counter) -> str:
    """Returns the floored ratio. The format has no n/a, and Cobertura itself writes 1 where nothing can be missed."""
    return f"{counter.covered * 10_000 // counter.total / 10_000:g}" if counter.total else "1"


def _escaped(text: str) -> str:
    return escape(printable(text))
