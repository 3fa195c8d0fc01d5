"""Gaps for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator

from protocov.analytics.exports.json_report import excluded_json
from protocov.analytics.exports.summary import exclusion_tables
from protocov.analytics.exports.wording import notes
from protocov.analytics.measure.gap_ranking import KINDS
from protocov.analytics.measure.gaps import Gap, LostData
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.problems import items, problem
from protocov.analytics.suggest.snippets import Snippets
from protocov.analytics.text import TextTable, listing, printable

NO_GAPS = "No gaps: everything that was measured is tested."
_WIDTH = 110
_INDENT = " " * 6
_MARKDOWN_ROWS = 15
_ITEMS_WHEN_LIMITED = 5


class GapLists:
    """`limit` is how many gaps of each kind to show, or 0 for all."""

    def __init__(self, run: Run, gaps: list[Gap], limit: int) -> None:
        self._run = run
        self._by_kind = grouped(gaps, lambda gap: gap.kind)
        self._limit = limit
        self._snippets = Snippets(run)
        self._names_sources = len(run.sources()) > 1

    def as_text(self) -> Iterator[str]:
        for kind, group in self._by_kind.items():
            yield f"{KINDS[kind]} ({len(group):,})"
            for gap in group[: self._limit or None]:
                yield from map(printable, self._lines(gap))
            if self._limit and len(group) > self._limit:
                yield f"  and {len(group) - self._limit:,} more; see them with --limit 0, or narrow with --message"
            yield ""
        if not self._by_kind:
            yield NO_GAPS
        for table in exclusion_tables(self._run):
            yield from table.as_text()
        yield from (f"Note: {printable(note)}" for note in notes(self._run))

    def as_markdown(self) -> Iterator[str]:
        yield from ("### What to test next", "")
        if not self._by_kind:
            yield from (NO_GAPS, "")
        limit = self._limit or _MARKDOWN_ROWS
        for kind, group in self._by_kind.items():
            lines = [self._row(gap, with_call=at < limit) for at, gap in enumerate(group)]
            yield from TextTable(KINDS[kind], ("What", "Gap", "Where", "Try"), lines).as_markdown(limit)
        for table in exclusion_tables(self._run):
            yield from table.as_markdown(limit)

    def as_json(self) -> Iterator[str]:
        gaps = [self._json(gap) for group in self._by_kind.values() for gap in group[: self._limit or None]]
        yield json.dumps({"format": 1, "gaps": gaps, "excluded": excluded_json(self._run)}, indent=2)

    def _lines(self, gap: Gap) -> Iterator[str]:
        yield f"  {self._subject(gap)}: {problem(gap)}  {gap.place}".rstrip()
        # An unused message stays one line.
        if gap.kind != "message" and (names := items(gap)):
            yield from _wrapped(listing(names, _ITEMS_WHEN_LIMITED if self._limit else len(names)))
        if isinstance(gap, LostData):
            yield f"{_INDENT}input: {gap.finding.example}"
        elif call := self._snippets.first(gap):
            yield f"{_INDENT}try: {call}"

    def _row(self, gap: Gap, with_call: bool) -> tuple[str, ...]:
        names = items(gap) if gap.kind != "message" else []
        text = f"{problem(gap)}: {listing(names, 4)}" if names else problem(gap)
        call = gap.finding.example if isinstance(gap, LostData) else self._snippets.first(gap) if with_call else ""
        return self._subject(gap), text, str(gap.place), call

    def _json(self, gap: Gap) -> dict[str, object]:
        return {
            "kind": gap.kind,
            "source": gap.source.name if gap.source else None,
            "name": gap.subject,
            "message": gap.message_name or None,
            "problem": problem(gap),
            "items": items(gap),
            "file": gap.place.path or None,
            "line": gap.place.line or None,
            "call": self._snippets.whole(gap) or None,
        }

    def _subject(self, gap: Gap) -> str:
        return f"{gap.subject} ({gap.source.title})" if self._names_sources and gap.source else gap.subject


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT, break_long_words=False)
