"""Gaps for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator

from protocov.analytics.exports.json_report import excluded_json
from protocov.analytics.exports.summary import exclusion_tables
from protocov.analytics.exports.wording import notes
from protocov.analytics.measure.gap_ranking import KINDS, by_function
from protocov.analytics.measure.gaps import Gap, LostData
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.problems import advice, items, problem
from protocov.analytics.suggest.snippets import Snippets
from protocov.analytics.text import TextTable, listing, plural, printable

NO_GAPS = "No gaps: everything that was measured is tested."
_WIDTH = 110
_MARKDOWN_ROWS = 15
_ITEMS_WHEN_LIMITED = 5
# Scripts know a field's and a message's gap by these, wherever it is ranked.
_JSON_KINDS = {"skipped": "field", "unsent": "field", "package": "message"}


class GapLists:
    """`limit` is how many gaps of each kind to show, or 0 for all."""

    def __init__(self, run: Run, gaps: list[Gap], limit: int, unfold: bool) -> None:
        self._run = run
        self._by_kind = grouped((gap for gap in gaps if unfold or not gap.is_folded), lambda gap: gap.kind)
        self._folded = 0 if unfold else sum(gap.is_folded for gap in gaps)
        self._limit = limit
        self._snippets = Snippets(run)
        self._names_sources = len(run.sources()) > 1

    def as_text(self) -> Iterator[str]:
        for kind, group in self._by_kind.items():
            yield f"{KINDS[kind]} ({len(group):,})"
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
        yield from ("### What to test next", "")
        limit = self._limit or _MARKDOWN_ROWS
        for kind, group in self._by_kind.items():
            ordered = [gap for together in by_function(group) for gap in together]
            lines = [self._row(gap, with_call=at < limit) for at, gap in enumerate(ordered)]
            yield from TextTable(KINDS[kind], ("What", "Gap", "Where", "Try"), lines).as_markdown(limit)
        yield from (each for line in self._closing_lines() for each in (line, ""))
        for table in exclusion_tables(self._run):
            yield from table.as_markdown(limit)

    def as_json(self) -> Iterator[str]:
        gaps = [self._json(gap) for group in self._by_kind.values() for gap in group[: self._limit or None]]
        document = {"format": 1, "gaps": gaps, "folded": self._folded, "excluded": excluded_json(self._run)}
        yield json.dumps(document, indent=2)

    def _closing_lines(self) -> Iterator[str]:
        if self._folded:
            count = plural(self._folded, "more gap" if self._by_kind else "gap")
            yield f"Folded away, as unlikely to be bugs: {count}. See them with --all."
        elif not self._by_kind:
            yield NO_GAPS

    def _in_function(self, gaps: list[Gap], advised: set[str]) -> Iterator[str]:
        """Each line of code once, then what is wrong there. A sentence of advice is given once in a section."""
        yield f"  In {gaps[0].function}:"
        for sentence, sharing in grouped(gaps, advice).items():
            for place, here in sorted(grouped(sharing, lambda gap: gap.sites[0]).items()):
                yield f"    {place}  {textwrap.shorten(self._snippets.code_at(place), _WIDTH, placeholder=' ...')}"
                for text, alike in grouped(here, self._described).items():
                    yield from _wrapped(f"{', '.join(map(self._subject, alike))}: {text}", depth=8)
            if sentence not in advised:
                advised.add(sentence)
                yield f"        {sentence}"

    def _alone(self, gap: Gap) -> Iterator[str]:
        text = self._described(gap) if gap.kind == "package" else problem(gap)
        yield f"  {self._subject(gap)}: {text}  {self._where(gap)}".rstrip()
        # Unused messages stay one line.
        if gap.kind not in ("message", "package") and (names := items(gap)):
            yield from _wrapped(listing(names, _ITEMS_WHEN_LIMITED if self._limit else len(names)), depth=6)
        if isinstance(gap, LostData):
            yield f"      input: {gap.finding.example}"
        elif gap.kind != "package" and (call := self._snippets.first(gap)):
            yield f"      try: {call}"

    def _row(self, gap: Gap, with_call: bool) -> tuple[str, ...]:
        call = gap.finding.example if isinstance(gap, LostData) else advice(gap)
        if with_call and not call:
            call = self._snippets.first(gap)
        where = f"{self._where(gap)} in {gap.function}" if gap.function else self._where(gap)
        return self._subject(gap), self._described(gap), where, call

    def _json(self, gap: Gap) -> dict[str, object]:
        return {
            "kind": _JSON_KINDS.get(gap.kind, gap.kind),
            "source": gap.source.name if gap.source else None,
            "name": gap.subject,
            "message": gap.message_name or None,
            "problem": problem(gap),
            "advice": advice(gap) or None,
            "items": items(gap),
            "file": gap.place.path or None,
            "line": gap.place.line or None,
            "function": gap.function or None,
            "sites": [{"file": each.path, "line": each.line} for each in gap.sites],
            "folded": gap.is_folded,
            "call": self._snippets.whole(gap) or None,
        }

    def _described(self, gap: Gap) -> str:
        names = [name.removeprefix(f"{gap.subject}.") for name in items(gap)] if gap.kind != "message" else []
        return f"{problem(gap)}: {listing(names, _ITEMS_WHEN_LIMITED)}" if names else problem(gap)

    def _subject(self, gap: Gap) -> str:
        return f"{gap.subject} ({gap.source.title})" if self._names_sources and gap.source else gap.subject

    def _where(self, gap: Gap) -> str:
        return str(gap.sites[0] if gap.sites else gap.place)


def _wrapped(text: str, depth: int) -> list[str]:
    indent = " " * depth
    return [indent + line for line in _line_pattern(_WIDTH - depth).findall(printable(text))]


def _line_pattern(width: int) -> re.Pattern[str]:
    """As many words as fit, or one that is too long. textwrap would take a fifth of all the time of a large run."""
    return re.compile(rf"(\S.{{0,{width - 1}}}|\S+)(?: +|$)")
