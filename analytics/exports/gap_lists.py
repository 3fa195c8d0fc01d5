"""Gaps for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import itertools
import json
import textwrap
from collections.abc import Iterator

from protocov.analytics.exports.summary import exclusion_tables, notes
from protocov.analytics.gaps import KINDS, Gap
from protocov.analytics.tables import Tables
from protocov.analytics.text import TextTable, listing, place, printable
from protocov.analytics.wording import SOURCES

NO_GAPS = "No gaps: everything that was measured is tested."
_WIDTH = 110
_MARKDOWN_ROWS = 15
_ITEMS_WHEN_LIMITED = 5


def first_call(gap: Gap) -> str:
    """One statement of the snippet, on one line and without its imports."""
    statements = gap.call().rpartition("\n\n")[2].replace(":\n    ", ": ").splitlines()
    return statements[-1] if gap.kind == "lost" else statements[0] if statements else ""


def gaps_text(run: Tables, gaps: list[Gap], limit: int) -> Iterator[str]:
    for kind, group in _by_kind(gaps):
        yield f"{KINDS[kind]} ({len(group):,})"
        for gap in group[: limit or None]:
            yield printable(f"  {_subject(run, gap)}: {gap.problem}  {place(gap.path, gap.line)}".rstrip())
            # An unused message stays one line.
            if gap.kind != "message":
                items = printable(listing(gap.items, _ITEMS_WHEN_LIMITED if limit else len(gap.items)))
                yield from textwrap.wrap(
                    items, _WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6, break_long_words=False
                )
            if call := first_call(gap):
                yield printable(f"      {'input:' + call[1:] if kind == 'lost' else f'try: {call}'}")
        if limit and len(group) > limit:
            yield f"  and {len(group) - limit:,} more; see them with --limit 0, or narrow with --message"
        yield ""
    if not gaps:
        yield NO_GAPS
    for table in exclusion_tables(run):
        yield from table.as_text()
    yield from (f"Note: {printable(note)}" for note in notes(run))


def gaps_markdown(run: Tables, gaps: list[Gap], limit: int) -> Iterator[str]:
    yield from ("### What to test next", "", *([] if gaps else [NO_GAPS, ""]))
    limit = limit or _MARKDOWN_ROWS
    for kind, group in _by_kind(gaps):
        lines = [
            (
                _subject(run, gap),
                gap.problem + (f": {listing(gap.items, 4)}" if gap.items and kind != "message" else ""),
                place(gap.path, gap.line),
                first_call(gap) if at < limit else "",
            )
            for at, gap in enumerate(group)
        ]
        yield from TextTable(KINDS[kind], ("What", "Gap", "Where", "Try"), lines).as_markdown(limit)
    for table in exclusion_tables(run):
        yield from table.as_markdown(limit)


def gaps_json(run: Tables, gaps: list[Gap], limit: int) -> Iterator[str]:
    items = [
        {
            "kind": gap.kind,
            "source": gap.source or None,
            "name": gap.subject,
            "message": gap.message or None,
            "problem": gap.problem,
            "items": gap.items,
            "file": gap.path or None,
            "line": gap.line or None,
            "call": gap.call() or None,
        }
        for _, group in _by_kind(gaps)
        for gap in group[: limit or None]
    ]
    yield json.dumps({"format": 1, "gaps": items, "excluded": run.excluded_json()}, indent=2)


def _by_kind(gaps: list[Gap]) -> Iterator[tuple[str, list[Gap]]]:
    return ((kind, list(group)) for kind, group in itertools.groupby(gaps, key=lambda gap: gap.kind))


def _subject(run: Tables, gap: Gap) -> str:
    return f"{gap.subject} ({SOURCES[gap.source]})" if len(run.sources) > 1 and gap.source else gap.subject
