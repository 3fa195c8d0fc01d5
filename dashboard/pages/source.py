"""A source file with its coverage and its sites. A long file is shown in parts, each starting at a method."""

from __future__ import annotations

import bisect
from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics import text
from protocov.analytics.exports.columns import code_columns
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Method
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.items import Site
from protocov.analytics.model.lines import LineStatus, line_statuses
from protocov.analytics.model.sources import leading_counter
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Number, Text
from protocov.dashboard.listing import Remark, listing
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.words import letters

_PART_LINES = 500
_FIELDS_NAMED = 4


class _File(NamedTuple):
    key: str
    sites: list[Site]

    def lacking(self, fact: str) -> int:
        return sum(site.fact(fact) is False for site in self.sites)


def source(request: Request) -> Page:
    texts = request.view.source_texts
    if not texts:
        advice = " Import the report again with `protocov import --source DIR`." if request.view.files.all else ""
        raise NotFound(f"This run holds no source text.{advice}")
    if not request.name:
        return _index(request)
    if request.name not in texts:
        raise NotFound(f"This run holds no source file called {request.name}.")
    parts = SourceParts(request)
    return parts.page(bisect.bisect_right(parts.starts, max(1, request.line or request.number("line"))) - 1)


def tests_of_line(status: LineStatus | None, sites: list[Site]) -> Tests:
    ran = status.tests if status else NO_TESTS
    return ran.union(*(site.tests() for site in sites)) if sites else ran


def _index(request: Request) -> Page:
    """The files with the weakest sites come first, unless the run has measured code to order them by."""
    view, rows = request.view, []
    files = [_File(key, view.sites_by_path.get(key, [])) for key in view.source_texts]
    for file in sorted(files, key=lambda each: (-each.lacking("asserted"), -each.lacking("populated"), each.key)):
        code = view.files.by_key.get(file.key)
        rows.append(Row(file, letters(file.key), Numbers(code.counts) if code else Numbers()))
    plain: list[Text[_File] | Number[_File]] = [
        Text("name", "File", lambda each: each.key, lambda each: request.link("source", each.key))
    ]
    if view.sites_by_path:
        plain.append(Number("sites", "Sites", lambda each: len(each.sites)))
        if view.totals["asserted"].total:
            plain.append(Number("unasserted", "Not asserted", lambda each: each.lacking("asserted")))
        if view.totals["field_populated"].total:
            plain.append(Number("default", "Only the default", lambda each: each.lacking("populated")))
    sources = dict.fromkeys(each.source for each in view.files.all if each.text)
    columns = code_columns(sources, with_classes=True) if sources else []
    top = request.render("filters", noun="files", untested="")
    return Page("Source", Grid(request, rows, plain, columns).html(), top=top)


class SourceParts:
    def __init__(self, request: Request, is_highlighted: bool = True) -> None:
        view = request.view
        self.request = request
        self.file = view.files.by_key.get(request.name)
        self.path = self.file.path if self.file else request.name
        self.is_highlighted = is_highlighted
        self.lines = view.lines_of(view.source_texts[request.name])
        self.sites = dict(grouped(view.sites_by_path.get(request.name, []), lambda site: site.line))
        classes = self.file.classes if self.file else []
        self.methods = sorted((method for each in classes for method in each.methods), key=lambda each: each.line)
        self._method_lines = [each.line for each in self.methods]
        # Between methods no string or comment is open, so a part can be highlighted alone.
        self.starts = [1]
        for line in self._method_lines:
            if self.starts[-1] + _PART_LINES < line <= len(self.lines):
                self.starts.append(line - 1)

    def page(self, part: int) -> Page:
        request = self.request
        first = self.starts[part]
        last = self.starts[part + 1] - 1 if part + 1 < len(self.starts) else len(self.lines)
        statuses = line_statuses(self.file, self._methods_in(first, last)) if self.file else {}
        marked = (number for number in range(first, last + 1) if number in statuses or number in self.sites)
        remarks = {number: self._remark(number, statuses.get(number)) for number in marked}
        main = request.render(
            "source",
            body=listing(self.lines[first - 1 : last], first, remarks, self.path if self.is_highlighted else ""),
            first=first,
            last=last,
            count=len(self.lines),
            earlier=self._link_to(part - 1),
            later=self._link_to(part + 1),
            has_code=bool(self.file),
            has_sites=bool(self.sites),
            can_be_mutated=any(site.source.mutation_facts for sites in self.sites.values() for site in sites),
            is_mutated=any(site.fact("asserted") is not None for sites in self.sites.values() for site in sites),
        )
        return Page(self.path, main, self._crumbs())

    def _methods_in(self, first: int, last: int) -> list[Method]:
        # In hand-written code a nested function may start a part, in the middle of the function around it.
        is_generated = self.methods and self.methods[0].owner.generated
        earliest = bisect.bisect_left(self._method_lines, first) if is_generated else 0
        return self.methods[earliest : bisect.bisect_right(self._method_lines, last)]

    def _link_to(self, part: int) -> str:
        is_part = 0 <= part < len(self.starts)
        return self.request.link("source", self.request.name, f"L{self.starts[part]}") if is_part else ""

    def _crumbs(self) -> list[tuple[str, str]]:
        """Up to the class whose method was asked for, if one was."""
        request, view = self.request, self.request.view
        at = bisect.bisect_right(self._method_lines, request.line)
        if not at or not request.line or request.line in self.sites:
            return [("Source", request.link("source"))]
        owner = self.methods[at - 1].owner
        package = view.package_of[owner.file]
        return [
            ("Code", request.link("code")),
            (package.title, request.link("code", view.packages.key_of[package])),
            (owner.name, request.class_link(owner)),
        ]

    def _remark(self, number: int, status: LineStatus | None) -> Remark:
        if status and not status.covered and number not in self.sites:
            return Remark("missed")
        sites = self.sites.get(number, [])
        state = marks.worst([*([status.state] if status else []), *(marks.of_item(site).state for site in sites)])
        tests = self.request.tests_note(tests_of_line(status, sites), file=self.request.name, line=number)
        notes = (self._sites_note(sites) if sites else "", self._shortfall(status) if status else "", tests)
        return Remark(state, " · ".join(filter(None, notes)))

    def _sites_note(self, sites: list[Site]) -> str:
        """The weakest first. A generic line, such as a `setattr`, may be the site of hundreds of fields."""
        groups = grouped(sites, lambda site: (marks.of_item(site), site.operation))
        notes = []
        for mark, operation in sorted(groups, key=lambda key: list(marks.SIGNS).index(key[0].state)):
            fields = (self.request.view.field_of[site] for site in groups[mark, operation])
            links = [
                Markup('<a href="{}">{}.{}</a>').format(
                    self.request.item_link(each), each.owner.split(".")[-1], each.name
                )
                for each in fields
            ]
            weakness = "" if mark.state == "covered" else f": {mark.words}"
            notes.append(f"{operation}s {text.listing(links, _FIELDS_NAMED)}{weakness}")
        return "<br>".join(notes)

    def _shortfall(self, status: LineStatus) -> str:
        if status.not_taken:
            ways = (f"to line {each}" if each else "out of the function" for each in status.not_taken)
            return "never went " + ", nor ".join(ways)
        if status.missed_branches:
            return f"{status.missed_branches} of {status.missed_branches + status.covered_branches} branches missed"
        if status.missed and self.file:
            noun = leading_counter([self.file.source])
            return f"{status.missed} of {status.missed + status.covered} {noun}s missed"
        return ""
