"""Tables and sentences for a terminal and for Markdown. Users' text stays text in both."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKUP = re.compile(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])")
_NUMERIC = re.compile(r"[-+]?[\d,.]*%?|n/a|[\d,]+ of [\d,]+|[-+][\d.]+ pt")


@dataclass(frozen=True)
class TextTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_text(self) -> Iterator[str]:
        if not self.rows:
            return
        cells = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        aligns = [str.rjust if numeric else str.ljust for numeric in self._numeric()]
        lines = ["  ".join(a(c, w) for a, c, w in zip(aligns, row, widths, strict=True)).rstrip() for row in cells]
        if self.title:
            yield printable(self.title)
        yield from (lines[0], "  ".join("-" * width for width in widths), *lines[1:], "")

    def as_markdown(self, limit: int) -> Iterator[str]:
        if not self.rows:
            return
        if self.title:
            yield from (f"#### {markdown(self.title)}", "")
        yield _markdown_row(self.header)
        yield "|" + "|".join(" ---: " if numeric else " --- " for numeric in self._numeric()) + "|"
        yield from map(_markdown_row, self.rows[:limit])
        if len(self.rows) > limit:
            yield from ("", f"and {len(self.rows) - limit:,} more")
        yield ""

    def _numeric(self) -> list[bool]:
        return [
            all(_NUMERIC.fullmatch(row[at]) for row in self.rows) and any(row[at] != "n/a" for row in self.rows)
            for at in range(len(self.header))
        ]


def printable(text: str) -> str:
    """Escapes control characters, so that a name cannot start a line that a CI service takes for a command."""
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def markdown(text: str, longest: int = 300) -> str:
    escaped = _MARKUP.sub(lambda match: "\\" + match[0], printable(text)[:longest])
    # The zero-width space keeps `@name` from notifying anybody.
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&#8203;")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural_of(noun)}"


def plural_of(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "ch")) else "s")


def listing(names: Sequence[str], limit: int) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(markdown, cells)) + " |"
