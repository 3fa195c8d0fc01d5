"""A source file with its coverage. A long file is shown in parts, each starting at a method."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from functools import cache
from html import escape

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from protocov.analytics.exports.columns import code_columns
from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.counter import add_counts
from protocov.analytics.model.flow import Tests
from protocov.analytics.model.lines import LineStatus, line_statuses
from protocov.analytics.text import listing, plural
from protocov.dashboard import figures
from protocov.dashboard.grid import Counters, Text, grid
from protocov.dashboard.page import NotFound, Page, Request

_PART_LINES = 500
NO_SOURCE = "Import the report again with --source DIR, naming the folder that holds the Java files."


def source(request: Request) -> Page:
    keyed = request.view.files
    files = [each for each in keyed.all if each.text]
    if not request.name:
        if not files:
            raise NotFound(f"This run holds no source text. {NO_SOURCE if keyed.all else 'Its messages have none.'}")
        name: Text[SourceFile] = Text(
            "name", "File", lambda row: row.path, lambda row: request.link("source", keyed.key_of[row])
        )
        columns = code_columns(dict.fromkeys(each.source for each in files), with_classes=True)
        counters: Counters[SourceFile] = Counters(
            columns, lambda row: row.counts, add_counts(each.counts for each in files)
        )
        return Page("Source", grid(request, files, [name], counters).html)
    file = keyed.by_key.get(request.name)
    if file is None or not file.text:
        raise NotFound(f"This run holds no source file called {request.name}.")
    parts = SourceParts(request, file)
    return parts.page(bisect.bisect_right(parts.starts, max(1, request.number("line", 1))) - 1)


class SourceParts:
    def __init__(self, request: Request, file: SourceFile, highlighted: bool = True) -> None:
        self.request = request
        self.file = file
        self.highlighted = highlighted
        self.lines = request.view.lines_of(file.text)
        self.key = request.view.files.key_of[file]
        self.methods = sorted((method for each in file.classes for method in each.methods), key=lambda each: each.line)
        self._method_lines = [each.line for each in self.methods]
        # Between methods no string or comment is open, so a part can be highlighted alone.
        self.starts = [1]
        for line in self._method_lines:
            if self.starts[-1] + _PART_LINES < line <= len(self.lines):
                self.starts.append(line - 1)
        self._tests = cache(self._tests_note)

    def page(self, part: int) -> Page:
        request, view = self.request, self.request.view
        first = self.starts[part]
        last = self.starts[part + 1] - 1 if part + 1 < len(self.starts) else len(self.lines)
        # A nested function may start a part, in the middle of the function around it.
        earliest = (
            0
            if not self.methods or not self.methods[0].owner.generated
            else bisect.bisect_left(self._method_lines, first)
        )
        statuses = line_statuses(self.file, self.methods[earliest : bisect.bisect_right(self._method_lines, last)])
        crumbs = [("Source", request.link("source"))]
        if (at := bisect.bisect_right(self._method_lines, request.number("line"))) and request.number("line"):
            owner = self.methods[at - 1].owner
            package = view.package_of[owner.file]
            crumbs = [
                ("Code", request.link("code")),
                (package.title, request.link("code", view.packages.key_of[package])),
                (owner.name, request.class_link(owner)),
            ]
        neighbours = [
            request.link("source", self.key, f"L{self.starts[at]}") if 0 <= at < len(self.starts) else ""
            for at in (part - 1, part + 1)
        ]
        body = Markup("".join(self._rows(first, last, statuses)))
        main = request.render("source", body=body, first=first, last=last, count=len(self.lines), neighbours=neighbours)
        inside = self.methods[
            bisect.bisect_left(self._method_lines, first) : bisect.bisect_right(self._method_lines, last)
        ]
        counters = [each.counter for each in code_columns([self.file.source], False) if each.shows == "bar"]
        items = [
            figures.Item(each.display, request.method_link(each), [each.counts[name] for name in counters])
            for each in inside
        ]
        return Page(self.file.path, main, crumbs, figure=figures.coverage_bars(items, counters), layout="beside")

    def _rows(self, first: int, last: int, statuses: dict[int, LineStatus]) -> Iterator[str]:
        for number, code in enumerate(self._html(self.lines[first - 1 : last]), first):
            status = statuses.get(number)
            if status is None:
                yield f"<tr id=L{number}><th>{number}<td>{code}<td>"
            elif not status.covered:
                yield f"<tr id=L{number} class=missed><th>{number}<td>{code}<td>"
            else:
                yield f"<tr id=L{number} class={status.state}><th>{number}<td>{code}<td>{self._note(number, status)}"

    def _html(self, lines: list[str]) -> list[str]:
        text = "\n".join(lines)
        if not self.highlighted:
            return escape(text, quote=False).split("\n")
        lexer = (find_lexer_class_for_filename(self.file.path) or TextLexer)(stripnl=False)
        return pygments.highlight(f"{text}\n", lexer, HtmlFormatter(nowrap=True)).split("\n")[: len(lines)]

    def _note(self, number: int, status: LineStatus) -> str:
        notes = []
        if status.not_taken:
            notes.append(
                "never "
                + " or ".join(f"went to line {each}" if each else "returned from here" for each in status.not_taken)
            )
        elif status.missed_branches:
            notes.append(
                f"{status.missed_branches} of {status.missed_branches + status.covered_branches} branches missed"
            )
        elif status.missed:
            notes.append(f"{status.missed} of {status.missed + status.covered} instructions missed")
        if status.tests:
            count, names = self._tests(status.tests)
            link = (
                ""
                if self.request.is_static
                else f' href="{escape(self.request.link("tests", file=self.key, line=number))}"'
            )
            notes.append(f'<a{link} title="{names}">{count}</a>')
        return " · ".join(notes)

    def _tests_note(self, tests: Tests) -> tuple[str, str]:
        names = sorted(tests)
        return plural(len(names), "test"), escape(listing(names, 3))
