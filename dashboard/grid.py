"""Renders tables that filter, sort and page. Each of those is in the URL, so a link restores them.

The static report has no server to ask. Its rows carry what assets/static.js needs to filter, sort and sum alike.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from markupsafe import Markup

from protocov.analytics.exports.columns import Column
from protocov.analytics.model.counter import Counter, Counts
from protocov.dashboard.page import PageRequest
from protocov.dashboard.rows import Numbers, Row, Rows

_T = TypeVar("_T")
# A table is shown whole if it is short, and otherwise in pages that draw quickly.
_WHOLE_UP_TO, _PAGE_ROWS = 500, 50
_BAR_PIXELS = 72


@dataclass(frozen=True)
class Text(Generic[_T]):
    key: str
    title: str
    value: Callable[[_T], str]
    link: Callable[[_T], str] | None = None
    is_minor: bool = False  # left out on a narrow screen
    sorts_by_folded_name: bool = False
    html: Callable[[_T], Markup] | None = None  # for a cell that is more than its value
    tag: Callable[[_T], str] | None = None  # a warning to put after the value


@dataclass(frozen=True)
class Number(Generic[_T]):
    key: str
    title: str
    value: Callable[[_T], int]
    is_minor: bool = False


class _Header(NamedTuple):
    title: str
    shows: str  # as a Column's, or "name" or "number"
    counter: str
    is_minor: bool
    key: str
    link: str
    order: str


class Grid(Generic[_T]):
    def __init__(
        self,
        request: PageRequest,
        rows: list[Row[_T]],
        plain: Sequence[Text[_T] | Number[_T]],
        columns: Sequence[Column] = (),
        whole: Counts | None = None,
    ) -> None:
        """Filters the rows. `whole` is the total of all of them, where that is not their sum."""
        self._request, self._plain, self._columns = request, plain, tuple(columns)
        self._every: list[Text[_T] | Number[_T] | Column] = [*plain, *columns]
        self.rows = Rows(rows, request.words, only_with_gaps=bool(request.query.get("untested")))
        self._whole = whole if self.rows.are_all else None
        # The most missed come first, by the first counter, unless the URL says otherwise.
        wanted = request.query.get("sort", "")
        chosen = next((each for each in self._every if each.key == wanted.lstrip("-")), None)
        self._descending = wanted.startswith("-") if chosen else True
        self._sorted_by = chosen or next(iter(columns), None)

    def ordered(self, count: int | None = None) -> list[Row[_T]]:
        """Returns the first `count` of the rows that the filters leave, or all of them."""
        column, rows = self._sorted_by, self.rows
        count = len(rows.found) if count is None else count
        if column is None:
            return rows.found[:count]
        if isinstance(column, Text) and column.sorts_by_folded_name:
            return rows.first(count, attrgetter("folded_name"), self._descending)
        if isinstance(column, Text):
            return rows.first(count, lambda row: column.value(row.thing).lower(), self._descending)
        if isinstance(column, Number):
            return rows.first(count, lambda row: column.value(row.thing), self._descending)
        ranks = {numbers: _rank(numbers.counts[column.counter], column.shows) for numbers in rows.repeats}
        return rows.first(count, lambda row: ranks[row.numbers], self._descending)

    def html(self) -> Markup:
        request, columns, count = self._request, self._columns, len(self.rows.found)
        size = count if request.is_static or count <= _WHOLE_UP_TO else _PAGE_ROWS
        pages = max(1, -(-count // max(size, 1)))
        page = min(max(request.number("page", 1), 1), pages)
        shown = self.ordered(page * size)[(page - 1) * size :]
        values = [self._values(row.numbers.counts) for row in shown]
        largest = tuple(max(counter.total for counter in column) for column in zip(*set(values), strict=True))
        body = [
            f"{self._opening(row)}{''.join([_plain_cell(each, row.thing) for each in self._plain])}"
            + _cells(columns, own, largest)
            for row, own in zip(shown, values, strict=True)
        ]
        return request.render(
            "grid",
            headers=[self._header(each) for each in self._every],
            body=Markup("".join(body)),
            footer=Markup(_cells(columns, self._values(self._whole or self.rows.total()), None) if columns else ""),
            count=count,
            page=page,
            pages=pages,
        )

    def _values(self, counts: Counts) -> tuple[Counter, ...]:
        return tuple([counts[column.counter] for column in self._columns])

    def _opening(self, row: Row[_T]) -> str:
        return f'<tr data-name="{escape(row.searched)}"{_data(row.numbers)}>' if self._request.is_static else "<tr>"

    def _header(self, column: Text[_T] | Number[_T] | Column) -> _Header:
        if isinstance(column, Column):
            shows, counter, is_minor = column.shows, column.counter, _is_minor(column, self._columns)
        else:
            shows, counter, is_minor = "number" if isinstance(column, Number) else "name", "", column.is_minor
        order, next_descending = "", shows not in ("name", "ratio")
        if column is self._sorted_by:
            order, next_descending = "descending" if self._descending else "ascending", not self._descending
        key = f"-{column.key}" if next_descending else column.key
        return _Header(column.title, shows, counter, is_minor, column.key, self._request.again(sort=key), order)


def _rank(counter: Counter, shows: str) -> float:
    if shows == "ratio":
        return counter.covered / counter.total if counter.total else 2  # n/a after 100%
    # JaCoCo breaks a tie by size.
    return counter.total if shows == "total" else counter.missed * 2**40 + counter.covered


def _is_minor(column: Column, columns: tuple[Column, ...]) -> bool:
    """Tells whether a narrow screen drops the column. It has room for the leading counter's bar and ratio."""
    return column not in columns[:2]


@lru_cache(maxsize=8192)
def _data(numbers: Numbers) -> str:
    parts = {"counts": numbers.counts, "bars": numbers.bars, "common": numbers.common}
    gaps = " data-gaps" if numbers.has_gaps else ""
    return f'{gaps} data-numbers="{escape(json.dumps(parts, separators=(",", ":")))}"'


def _plain_cell(column: Text[_T] | Number[_T], thing: _T) -> str:
    minor = " minor" if column.is_minor else ""
    if isinstance(column, Number):
        number = column.value(thing)
        return f'<td class="{"number" if number else "none"}{minor}">{number:,}'
    if column.html:
        return f'<td class="name{minor}">{column.html(thing)}'
    text, link = escape(column.value(thing)), column.link(thing) if column.link else ""
    tag = f' <small class="alarm">{escape(words)}</small>' if column.tag and (words := column.tag(thing)) else ""
    return f'<td class="name{minor}">' + (f'<a href="{escape(link)}">{text}</a>' if link else text) + tag


@lru_cache(maxsize=8192)
def _cells(columns: tuple[Column, ...], values: tuple[Counter, ...], largest: tuple[int, ...] | None) -> str:
    """Returns a row's counters as cells. Bars are scaled to the largest row, as JaCoCo's are. Totals have none."""
    cells = []
    for at, (column, counter) in enumerate(zip(columns, values, strict=True)):
        text, minor = column.text(counter), " minor" if _is_minor(column, columns) else ""
        if column.shows != "bar":
            cells.append(f'<td class="{"none" if text in ("n/a", "0") else "number"}{minor}">{text}')
            continue
        bars = "".join(
            f'<i class={side} style="width:{max(1, number * _BAR_PIXELS // largest[at])}px"></i>'
            for side, number in counter.as_json().items()
            if number and largest
        )
        cells.append(f'<td class="bar{minor}"><span>{bars}</span><small>{text if counter.total else ""}</small>')
    return "".join(cells)
