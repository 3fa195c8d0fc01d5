"""Sortable, paged tables. Sorting and paging are plain links, so a URL restores them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from typing import Generic, NamedTuple, TypeVar

from markupsafe import Markup

from protocov.analytics.exports.columns import Column
from protocov.analytics.model.counter import NO_COUNTS, Counter, Counts
from protocov.dashboard.page import Request

_Row = TypeVar("_Row")
# A table is shown whole if it is short, and otherwise in pages that draw quickly.
_WHOLE_UP_TO, _PAGE_ROWS = 500, 100
_BAR_PIXELS = 72


@dataclass(frozen=True)
class Text(Generic[_Row]):
    key: str
    title: str
    value: Callable[[_Row], str]
    link: Callable[[_Row], str] | None = None


@dataclass(frozen=True)
class Number(Generic[_Row]):
    key: str
    title: str
    value: Callable[[_Row], int]


@dataclass(frozen=True)
class Counters(Generic[_Row]):
    """The columns that show a row's counters."""

    columns: Sequence[Column]
    of: Callable[[_Row], Counts]
    total: Counts | None = None


@dataclass(frozen=True)
class Grid(Generic[_Row]):
    html: Markup
    rows: list[_Row]  # all, in the table's order
    shown: list[_Row]


class _Header(NamedTuple):
    title: str
    kind: str
    link: str
    order: str


def grid(
    request: Request,
    rows: list[_Row],
    plain: Sequence[Text[_Row] | Number[_Row]],
    counters: Counters[_Row] | None = None,
) -> Grid[_Row]:
    """Most missed first, by the first counter, unless the URL says otherwise."""
    counters = counters or Counters((), lambda row: NO_COUNTS)
    columns = tuple(counters.columns)
    every: list[Text[_Row] | Number[_Row] | Column] = [*plain, *columns]
    wanted = request.query.get("sort", "")
    chosen = next((each for each in every if each.key == wanted.lstrip("-")), None)
    descending = wanted.startswith("-") if chosen else True
    chosen = chosen or next(iter(columns), None)
    if chosen:
        rows = _sorted(rows, chosen, counters.of, descending)

    size = len(rows) if request.is_static or len(rows) <= _WHOLE_UP_TO else _PAGE_ROWS
    pages = max(1, -(-len(rows) // max(size, 1)))
    page = min(max(request.number("page", 1), 1), pages)
    shown = rows[(page - 1) * size : page * size]
    values = [_values(counters.of(row), columns) for row in shown]
    largest = tuple(max(counter.total for counter in column) for column in zip(*set(values), strict=True))
    body = "".join(
        [
            f"<tr>{''.join([_plain_cell(each, row) for each in plain])}{_cells(columns, own, largest)}"
            for row, own in zip(shown, values, strict=True)
        ]
    )
    footer = "" if counters.total is None else _cells(columns, _values(counters.total, columns), None)
    html = request.render(
        "grid",
        headers=[_header(request, each, descending if each is chosen else None) for each in every],
        body=Markup(body),
        footer=Markup(footer),
        names=len(plain),
        count=len(rows),
        page=page,
        pages=pages,
    )
    return Grid(html, rows, shown)


def _header(request: Request, column: Text[_Row] | Number[_Row] | Column, descending: bool | None) -> _Header:
    """`descending` is None unless the table is sorted by this column."""
    kind = column.shows if isinstance(column, Column) else "number" if isinstance(column, Number) else "name"
    next_descending = kind not in ("name", "ratio") if descending is None else not descending
    link = "" if request.is_static else request.again(sort=f"-{column.key}" if next_descending else column.key)
    return _Header(column.title, kind, link, {True: "descending", False: "ascending", None: ""}[descending])


def _values(counts: Counts, columns: tuple[Column, ...]) -> tuple[Counter, ...]:
    return tuple([counts[column.counter] for column in columns])


def _sorted(
    rows: list[_Row], column: Text[_Row] | Number[_Row] | Column, counts_of: Callable[[_Row], Counts], descending: bool
) -> list[_Row]:
    if isinstance(column, Text):
        return sorted(rows, key=lambda row: column.value(row).lower(), reverse=descending)
    if isinstance(column, Number):
        return sorted(rows, key=column.value, reverse=descending)

    @cache
    def rank(counter: Counter) -> float:
        if column.shows == "ratio":
            return counter.covered / counter.total if counter.total else 2  # n/a after 100%
        # JaCoCo breaks a tie by size.
        return counter.total if column.shows == "total" else counter.missed * 2**40 + counter.covered

    name = column.counter
    return sorted(rows, key=lambda row: rank(counts_of(row)[name]), reverse=descending)


def _plain_cell(column: Text[_Row] | Number[_Row], row: _Row) -> str:
    if isinstance(column, Number):
        return f"<td>{column.value(row):,}"
    text, link = escape(column.value(row)), column.link(row) if column.link else ""
    return f'<td class=name><a href="{escape(link)}">{text}</a>' if link else f"<td class=name>{text}"


@lru_cache(maxsize=8192)
def _cells(columns: tuple[Column, ...], values: tuple[Counter, ...], largest: tuple[int, ...] | None) -> str:
    """Bars are scaled to the largest row, as JaCoCo's are. The totals row has none."""
    cells = []
    for at, (column, counter) in enumerate(zip(columns, values, strict=True)):
        text = column.text(counter)
        if column.shows != "bar":
            cells.append(f"<td class=none>{text}" if text in ("n/a", "0") else f"<td>{text}")
            continue
        bars = "".join(
            f'<i class={side} style="width:{max(1, number * _BAR_PIXELS // largest[at])}px"></i>'
            for side, number in counter.as_json().items()
            if number and largest
        )
        cells.append(f"<td class=bar><span>{bars}</span><small>{text if counter.total else ''}</small>")
    return "".join(cells)
