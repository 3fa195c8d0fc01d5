"""Renders a source file or a schema as rows with a gutter."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from html import escape
from typing import NamedTuple

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

# More would hold the page up for a second.
_MOST_LINES_HIGHLIGHTED = 5_000


class Remark(NamedTuple):
    state: str  # for the gutter: a key of marks.SIGNS, or "" for none
    html: str = ""


def listing(lines: list[str], first: int, remarks: Mapping[int, Remark], highlighted_as: str) -> Markup:
    """Returns the lines as a table's rows. `highlighted_as` is a file's name, or "" for no syntax colours."""
    rows = []
    for number, code in enumerate(_html(lines, highlighted_as), first):
        state, note = remarks.get(number) or ("", "")
        marked = f" class={state}" if state else ""
        rows.append(f"<tr id=L{number}{marked}><th>{number}<td>{code}<td>{note}")
    return Markup("".join(rows))


def _html(lines: list[str], file_name: str) -> list[str]:
    text = "\n".join(lines)
    if not file_name or len(lines) > _MOST_LINES_HIGHLIGHTED:
        return escape(text, quote=False).split("\n")
    lexer = _lexer(file_name.rpartition(".")[2])
    return pygments.highlight(f"{text}\n", lexer, HtmlFormatter(nowrap=True)).split("\n")[: len(lines)]


@cache
def _lexer(extension: str) -> Lexer:
    lexer: Lexer = (find_lexer_class_for_filename(f"file.{extension}") or TextLexer)(stripnl=False)
    return lexer
