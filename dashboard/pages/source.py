"""Shows a source file with its coverage and its sites. A long file is in parts, each starting at a method."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics import text
from protocov.analytics.exports.columns import code_columns
from protocov.analytics.findings.finding import Finding
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Method
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.items import Site
from protocov.analytics.model.lines import LineStatus, line_statuses, method_lines
from protocov.analytics.model.sources import leading_counter
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Number, Text
from protocov.dashboard.listing import Remark, listing
from protocov.dashboard.page import NotFound, Page, PageRequest
from protocov.dashboard.pages.gaps import gap_link
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters

_PART_LINES = 500
_FIELDS_NAMED = 4
# A narrowed report keeps this many lines around what it measured, and folds a longer stretch between.
_CONTEXT_LINES = 20
_WARNINGS = (("lost", "loss", ""), ("field", "field", " left out"), ("misuse", "misuse", ""))  # by a gap's kind


class _ListedFile(NamedTuple):
    key: str
    sites: list[Site]

    def lacking(self, fact: str) -> int:
        return sum(site.fact(fact) is False for site in self.sites)

    def only_default(self) -> int:
        """A site that did not run has not held the default."""
        return sum(site.fact("populated") is False and site.fact("ran") is not False for site in self.sites)


def source(request: PageRequest) -> Page:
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


def _index(request: PageRequest) -> Page:
    """Lists the files, those with the weakest sites first unless the run has measured code to order them by."""
    view, rows = request.view, []
    files = [_ListedFile(key, view.sites_by_path.get(key, [])) for key in view.source_texts]
    files.sort(key=lambda each: (-each.lacking("asserted"), -each.lacking("ran") - each.only_default(), each.key))
    for file in files:
        code = view.files.by_key.get(file.key)
        rows.append(Row(file, letters(file.key), Numbers(code.counts) if code else Numbers()))
    plain: list[Text[_ListedFile] | Number[_ListedFile]] = [
        Text(
            "name",
            "File",
            lambda each: each.key,
            lambda each: request.link("source", each.key),
            tag=partial(_warning, view),
        )
    ]
    sources = dict.fromkeys(each.source for each in view.files.all if each.text)
    number = partial(Number[_ListedFile], is_minor=bool(sources))
    if view.sites_by_path:
        plain.append(number("sites", "Sites", lambda each: len(each.sites)))
        if any(each.lacking("ran") for each in files):
            plain.append(number("unreached", "Not reached", lambda each: each.lacking("ran")))
        if view.totals["asserted"].total:
            plain.append(number("unasserted", "Not asserted", lambda each: each.lacking("asserted")))
        if view.totals["field_populated"].total:
            plain.append(number("default", "Only the default", _ListedFile.only_default))
    columns = code_columns(sources, with_classes=True) if sources else []
    return Page("Source", Grid(request, rows, plain, columns).html(), filter="files")


def _gaps_by_place(view: RunView) -> dict[str, dict[int, list[Finding]]]:
    """Returns, by path and line, the gaps that no site there stands for: losses, omissions and misuses."""
    gaps = (gap for gap in view.gaps if gap.sites and not gap.is_folded and gap.heading.kind != "site")
    by_path = grouped(gaps, lambda gap: gap.sites[0].path)
    return {path: dict(grouped(there, lambda gap: gap.sites[0].line)) for path, there in by_path.items()}


def _warning(view: RunView, file: _ListedFile) -> str:
    gaps = [gap for there in view.kept(_gaps_by_place).get(file.key, {}).values() for gap in there]
    by_kind = grouped(gaps, lambda gap: gap.heading.kind)
    counted = ((kind, noun, ending) for kind, noun, ending in _WARNINGS if kind in by_kind)
    return ", ".join(text.plural(len(by_kind[kind]), noun) + ending for kind, noun, ending in counted)


class SourceParts:
    def __init__(self, request: PageRequest, is_highlighted: bool = True) -> None:
        view = request.view
        self.request = request
        self.file = view.files.by_key.get(request.name)
        self.path = self.file.path if self.file else request.name
        self.is_highlighted = is_highlighted
        self.lines = view.lines_of(view.source_texts[request.name])
        self.sites = dict(grouped(view.sites_by_path.get(request.name, []), lambda site: site.line))
        self.gaps = view.kept(_gaps_by_place).get(request.name, {})
        excluded = (each for each in view.excluded if isinstance(each, Site) and each.path == request.name)
        self.excluded = dict(grouped(excluded, lambda site: site.line))
        classes = self.file.classes if self.file else []
        self.methods = sorted((method for each in classes for method in each.methods), key=lambda each: each.line)
        self._method_lines = [each.line for each in self.methods]
        # Between methods no string or comment is open, so a part can be highlighted alone.
        self.starts = [1]
        for line in self._method_lines[1:]:
            if max(self.starts[-1], self._method_lines[0]) + _PART_LINES < line <= len(self.lines):
                self.starts.append(line - 1)

    def page(self, part: int) -> Page:
        request = self.request
        first = self.starts[part]
        last = self.starts[part + 1] - 1 if part + 1 < len(self.starts) else len(self.lines)
        methods = self._methods_in(first, last)
        statuses = line_statuses(self.file, methods) if self.file else {}
        marked = {*statuses, *self.sites, *self.gaps, *self.excluded}.intersection(range(first, last + 1))
        remarks = {number: self._remark(number, statuses.get(number)) for number in marked}
        # The line of a function that is all on one line runs when the function is defined.
        for method in (each for each in methods if each.never_ran and each.counts["line"].covered):
            ran = (number for number, status in method_lines(method).items() if status.covered)
            remarks |= dict.fromkeys(ran, Remark("missed", Markup("{} is defined, but never run").format(method.name)))
        language = self.path if self.is_highlighted else ""
        main = request.render(
            "source",
            stretches=[
                (start, end, listing(self.lines[start - 1 : end], start, remarks, language))
                for start, end in self._stretches(first, last, marked, methods)
            ],
            first_marked=0 if request.narrowed_to else min(marked, default=0),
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

    def _stretches(self, first: int, last: int, marked: set[int], methods: list[Method]) -> list[tuple[int, int]]:
        """Returns the first and last line of each stretch to show. A narrowed report leaves out the other classes."""
        if not (self.request.narrowed_to and marked):
            return [(first, last)]
        stretches: list[tuple[int, int]] = []
        # A report's table of lines is of the whole file, and does not say where a method ends.
        spans = [range(each.line, each.line + _CONTEXT_LINES + each.counts["line"].total) for each in methods]
        own = marked.intersection({*self.sites, *self.gaps}.union(*spans))
        for line in sorted(own or marked):
            start, end = max(first, line - _CONTEXT_LINES), min(last, line + _CONTEXT_LINES)
            is_near = stretches and start <= stretches[-1][1] + _CONTEXT_LINES
            stretches.append((stretches.pop()[0] if is_near else start, end))
        return stretches

    def _methods_in(self, first: int, last: int) -> list[Method]:
        # In hand-written code a nested function may start a part, in the middle of the function around it.
        is_generated = self.methods and self.methods[0].owner.generated
        earliest = bisect.bisect_left(self._method_lines, first) if is_generated else 0
        return self.methods[earliest : bisect.bisect_right(self._method_lines, last)]

    def _link_to(self, part: int) -> str:
        is_part = 0 <= part < len(self.starts)
        return self.request.link("source", self.request.name, f"L{self.starts[part]}") if is_part else ""

    def _crumbs(self) -> list[tuple[str, str]]:
        """Returns the way up to the class whose method was asked for, if one was."""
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
        sites, others = self.sites.get(number, []), list(self._other_notes(number, status))
        if status and not (status.covered or sites or others):
            return Remark("missed")
        states = [status.state if status else "", *(self.request.mark(site).state for site in sites)]
        state = marks.worst([*states, *(each.state for each in others)])
        tests = self.request.tests_note(tests_of_line(status, sites), file=self.request.name, line=number)
        notes = (self._sites_note(sites) if sites else "", self._shortfall(status) if status else "", tests)
        lines = (*(each.html for each in others), " · ".join(filter(None, notes)))
        return Remark(state, "<br>".join(filter(None, lines)))

    def _other_notes(self, number: int, status: LineStatus | None) -> Iterator[Remark]:
        for gap in self.gaps.get(number, ()):
            note = Markup('<a href="{}">{}</a>: {}').format(gap_link(self.request, gap), gap.name, gap.problem)
            # A line with a mark of its own is no worse for the field that is not on it.
            is_marked = status or number in self.sites
            is_a_bug = gap.kind.is_proof or gap.heading.kind == "misuse"
            yield Remark("missed" if is_a_bug else "" if is_marked else "partly", note)
        for site in self.excluded.get(number, ()):
            mark = marks.of_exclusion(self.request.view.excluded[site])
            yield Remark(mark.state, Markup("{} {}").format(site.name, mark.words))

    def _sites_note(self, sites: list[Site]) -> str:
        """Names a line's sites, the weakest first. A `setattr` may be the site of hundreds of fields."""
        groups = grouped(sites, lambda site: (self.request.mark(site), site.operation))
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
