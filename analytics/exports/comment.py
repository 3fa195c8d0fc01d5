"""Joins sections of Markdown into a text that is short enough for a comment on GitHub."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from protocov.analytics.text import TextTable, listing, markdown, plural, printable

# GitHub refuses more than 65,536 characters. Bytes are never fewer than characters, however those are counted. The
# rest is for the sentence about what was left out, and for a line that whoever posts the comment adds.
_MOST_BYTES = 63_000
# The few essential sections must leave most of the comment to the others.
_MOST_ESSENTIAL_BYTES = 5_000
_MOST_BULLETS = 50
_LONGEST_BULLET = 1_000


class Section(NamedTuple):
    title: str
    render: Callable[[int], Iterable[str]]  # takes a number of rows, and says itself how many more there are
    rows: int
    is_essential: bool = False  # it gets its space before the others


def paragraphs(*lines: str) -> Section:
    """Returns a section of a few lines that are Markdown already."""
    return Section("notes", lambda rows: (each for line in lines[:rows] for each in (line, "")), len(lines), True)


def table(content: TextTable, rows: int | None = None, is_essential: bool = False) -> Section:
    shown = min(len(content.rows), rows or len(content.rows))
    return Section(content.title or "totals", content.as_markdown, shown, is_essential)


def bullets(title: str, texts: Sequence[str], command: str, is_essential: bool = True) -> Section:
    def render(rows: int) -> Iterator[str]:
        yield from (f"- {_with_code(text)}" for text in texts[:rows])
        if len(texts) > rows:
            yield f"- and {len(texts) - rows:,} more, which `{command}` lists"
        yield ""

    return Section(title, render, min(len(texts), _MOST_BULLETS), is_essential)


def comment(sections: Iterable[Section], command: str) -> Iterator[str]:
    """Yields the sections with as many rows as fit, and then names those that only `command` can show."""
    filled = [each for each in sections if each.rows]
    texts: dict[int, str] = {}
    free = _MOST_BYTES
    for at, section in sorted(enumerate(filled), key=lambda each: not each[1].is_essential):
        if text := _fitting(section, min(free, _MOST_ESSENTIAL_BYTES) if section.is_essential else free):
            texts[at] = text
            free -= _size(text)
        elif not section.is_essential:  # a later and less important section must not take its place
            break
    for at in sorted(texts):
        yield from texts[at].split("\n")
    if left_out := [markdown(each.title, 60) for at, each in enumerate(filled) if at not in texts]:
        what = f"{plural(len(left_out), 'more section')} ({listing(left_out, 3)})"
        yield f"Left out, to fit GitHub's limit on a comment: {what}. `{command}` prints everything."


def _fitting(section: Section, free: int) -> str:
    def text(rows: int) -> str:
        return "\n".join(section.render(rows))

    if _size(whole := text(section.rows)) <= free:
        return whole
    rows = bisect_right(range(1, section.rows), free, key=lambda rows: _size(text(rows)))
    return text(rows) if rows else ""


def _size(text: str) -> int:
    return len(text.encode(errors="replace")) + 1


def _with_code(text: str) -> str:
    """Escapes a sentence, except between backticks: our own sentences put commands there, and code is text too."""
    text = printable(text)[:_LONGEST_BULLET]
    parts = text.split("`") if text.count("`") % 2 == 0 and "``" not in text else [text]
    return "".join(f"`{part}`" if at % 2 else markdown(part, _LONGEST_BULLET) for at, part in enumerate(parts))
