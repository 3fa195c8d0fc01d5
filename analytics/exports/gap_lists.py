"""Writes gaps for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator

from protocov.analytics.exports import comment
from protocov.analytics.exports.json_report import excluded_json
from protocov.analytics.exports.summary import exclusion_sections, exclusion_tables
from protocov.analytics.exports.wording import notes
from protocov.analytics.findings.finding import Finding
from protocov.analytics.findings.listing import by_function
from protocov.analytics.findings.snippets import Snippets
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.text import TextTable, listing, plural, printable

NO_GAPS = "No gaps: everything that was measured is tested."
_WIDTH = 110
_MARKDOWN_ROWS = 15
_ITEMS_WHEN_LIMITED = 5


class GapLists:
    """Lists gaps by kind. `limit` is how many of each kind to show, or 0 for all."""

    def __init__(self, run: Run, gaps: list[Finding], limit: int, unfold: bool) -> None:
        self._run = run
        self._by_heading = grouped((gap for gap in gaps if unfold or not gap.is_folded), lambda gap: gap.heading)
        self._folded = 0 if unfold else sum(gap.is_folded for gap in gaps)
        self._limit = limit
        self._snippets = Snippets(run)
        self._names_sources = len(run.sources()) > 1

    def shown(self) -> list[Finding]:
        return [gap for group in self._by_heading.values() for gap in group[: self._limit or None]]

    def as_text(self) -> Iterator[str]:
        for heading, group in self._by_heading.items():
            yield f"{heading.title} ({len(group):,})"
            advised: set[str] = set()
            for together in by_function(group[: self._limit or None]):
                lines = self._in_function(together, advised) if together[0].function else self._alone(together[0])
                yield from map(printable, lines)
            if self._limit and len(group) > self._limit:
                yield f"  and {len(group) - self._limit:,} more; see them with --limit 0, or narrow with --message"
            yield ""
        yield from self._closing_lines()
        for table in exclusion_tables(self._run):
            yield from table.as_text()
        yield from (f"Note: {printable(note)}" for note in notes(self._run))

    def as_markdown(self) -> Iterator[str]:
        limit = self._limit or _MARKDOWN_ROWS
        sections = [comment.paragraphs("### What to test next")]
        for heading, group in self._by_heading.items():
            ordered = [gap for together in by_function(group) for gap in together]
            lines = [self._row(gap, with_call=at < limit) for at, gap in enumerate(ordered)]
            sections.append(comment.table(TextTable(heading.title, ("What", "Gap", "Where", "Try"), lines), limit))
        sections += [comment.paragraphs(*self._closing_lines()), *exclusion_sections(self._run, limit)]
        return comment.comment(sections, "protocov gaps --limit 0")

    def as_json(self) -> Iterator[str]:
        gaps = [finding_json(gap) | {"call": self._snippets.whole(gap) or None} for gap in self.shown()]
        document = {"format": 1, "gaps": gaps, "folded": self._folded, "excluded": excluded_json(self._run)}
        yield json.dumps(document, indent=2)

    def _closing_lines(self) -> Iterator[str]:
        if self._folded:
            count = plural(self._folded, "more gap" if self._by_heading else "gap")
            yield f"Folded away, as unlikely to be bugs: {count}. See them with --all."
        elif not self._by_heading:
            yield "No gaps are known, but the tests were not fully measured." if self._run.info.refusals else NO_GAPS

    def _in_function(self, gaps: list[Finding], advised: set[str]) -> Iterator[str]:
        """Yields each line of code once, and then what is wrong there.

        A sentence of advice is given once in a section.
        """
        yield f"  In {gaps[0].function}:"
        for sentence, sharing in grouped(gaps, lambda gap: gap.advice).items():
            for place, here in sorted(grouped(sharing, lambda gap: gap.sites[0]).items()):
                code = textwrap.shorten(self._snippets.code_at(place), _WIDTH, placeholder=" ...")
                yield f"    {place}  {code}".rstrip()
                for text, alike in grouped(here, self._described).items():
                    yield from _wrapped(f"{', '.join(map(self._subject, alike))}: {text}", depth=8)
            if sentence not in advised:
                advised.add(sentence)
                yield f"        {sentence}"

    def _alone(self, gap: Finding) -> Iterator[str]:
        text = self._described(gap) if gap.heading.items == "inline" else gap.problem
        yield f"  {self._subject(gap)}: {text}  {gap.where}".rstrip()
        if gap.heading.items == "below" and (names := gap.items):
            yield from _wrapped(listing(names, _ITEMS_WHEN_LIMITED if self._limit else len(names)), depth=6)
        if gap.example:
            yield f"      input: {gap.example}"
        elif gap.heading.items != "inline" and (call := self._snippets.first(gap)):
            yield f"      try: {call}"

    def _row(self, gap: Finding, with_call: bool) -> tuple[str, ...]:
        call = gap.example or gap.advice
        if with_call and not call:
            call = self._snippets.first(gap)
        where = f"{gap.where} in {gap.function}" if gap.function else str(gap.where)
        return self._subject(gap), self._described(gap), where, call

    def _described(self, gap: Finding) -> str:
        names = [name.removeprefix(f"{gap.name}.") for name in gap.items] if gap.heading.items != "nowhere" else []
        return f"{gap.problem}: {listing(names, _ITEMS_WHEN_LIMITED)}" if names else gap.problem

    def _subject(self, gap: Finding) -> str:
        return f"{gap.name} ({gap.source.title})" if self._names_sources and gap.source else gap.name


def finding_json(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.heading.kind,
        "key": finding.key,
        "source": finding.source.name if finding.source else None,
        "name": finding.name,
        "message": finding.message_name or None,
        "problem": finding.problem,
        "advice": finding.advice or None,
        "items": finding.items,
        "file": finding.place.path or None,
        "line": finding.place.line or None,
        "function": finding.function or None,
        "counterpart": finding.counterpart or None,
        "sites": [{"file": each.path, "line": each.line} for each in finding.sites],
        "folded": finding.is_folded,
    }


def _wrapped(text: str, depth: int) -> list[str]:
    indent = " " * depth
    return [indent + line for line in _line_pattern(_WIDTH - depth).findall(printable(text))]


def _line_pattern(width: int) -> re.Pattern[str]:
    """Matches as many words as fit, or one that is too long. textwrap would take a fifth of a large run's time."""
    return re.compile(rf"(\S.{{0,{width - 1}}}|\S+)(?: +|$)")
