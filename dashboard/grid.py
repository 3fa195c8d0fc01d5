"""Sortable, paged tables. Sorting and paging are plain links, so a URL restores them."""

from __future__ import annotations

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from typing import Any, NamedTuple

from markupsafe import Markup

from protocov.analytics.columns import Column
from protocov.analytics.counter import CODE_COLUMNS, SLOT, Counter, Counts, add_counts
from protocov.analytics.tables import Row
from protocov.dashboard.page import Request

# A table is shown whole if it is short, and otherwise in pages that draw quickly.
_WHOLE_UP_TO, _PAGE_ROWS = 500, 100
_BAR_PIXELS = 72


class Text(NamedTuple):
    """A column of names, or of plain numbers."""

    key: str
    title: str
    value: Callable[[Row], Any]
    link: Callable[[Row], str] | None = None
    numeric: bool = False


@dataclass(frozen=True)
class Grid:
    html: Markup
    shown: list[Row]


def summed(found: Sequence[Row]) -> Row:
    """The sum of rows that have `counts`."""
    repeats = collections.Counter([each["counts"] for each in found])
    counts = add_counts(tuple(number * times for number in each) for each, times in repeats.items())
    return dict(zip(CODE_COLUMNS, counts, strict=True)) | {"counts": counts}


def grid(
    request: Request, found: list[Row], names: Sequence[Text], columns: Sequence[Column] = (), total: Row | None = None
) -> Grid:
    """Most missed first, by the first of `columns`, unless the URL says otherwise."""
    every: list[Text | Column] = [*names, *columns]
    default = columns[0] if columns else None
    wanted = request.query.get("sort", "")
    chosen = next((each for each in every if each.key == wanted.lstrip("-")), None)
    descending = wanted.startswith("-") if chosen else True
    chosen = chosen or default
    if chosen:
        found = sorted(found, key=_sort_key(chosen), reverse=descending)

    size = len(found) if request.is_static or len(found) <= _WHOLE_UP_TO else _PAGE_ROWS
    pages = max(1, -(-len(found) // max(size, 1)))
    page = min(max(request.number("page", 1), 1), pages)
    shown = found[(page - 1) * size : page * size]
    counters = tuple(dict.fromkeys(each.counter for each in columns))
    values = [_values(row, counters) for row in shown]
    largest = tuple(
        max((each[at] + each[at + 1] for each in values), default=0) for at in range(0, 2 * len(counters), 2)
    )
    spec = tuple(columns)
    body = "".join(
        [
            f"<tr>{''.join([_name_cell(each, row) for each in names])}{_cells(spec, counters, own, largest)}"
            for row, own in zip(shown, values, strict=True)
        ]
    )
    headers = []
    for each in every:
        starts_descending = each.numeric if isinstance(each, Text) else each.shows != "ratio"
        next_descending = not descending if each is chosen else starts_descending
        headers.append(
            {
                "title": each.title,
                "link": "" if request.is_static else request.again(sort="-" * next_descending + each.key),
                "sorted": ("descending" if descending else "ascending") if each is chosen else "",
                "kind": ("number" if each.numeric else "name") if isinstance(each, Text) else each.shows,
            }
        )
    footer = Markup(_cells(spec, counters, _values(total, counters), None)) if total else ""
    html = request.render(
        "grid",
        headers=headers,
        body=Markup(body),
        footer=footer,
        names=len(names),
        count=len(found),
        page=page,
        pages=pages,
    )
    return Grid(html, shown)


def counter_of(row: Row, name: str) -> Counter:
    return Counter(*_values(row, (name,)))


def _values(row: Row, counters: tuple[str, ...]) -> Counts:
    if counters and counters[0] in SLOT:
        return _picked(row["counts"], counters)
    return tuple(row[f"{name}_{side}"] for name in counters for side in ("missed", "covered"))


@lru_cache(maxsize=4096)
def _picked(counts: Counts, counters: tuple[str, ...]) -> Counts:
    return tuple(number for name in counters for number in counts[SLOT[name] : SLOT[name] + 2])


def _sort_key(column: Text | Column) -> Callable[[Row], Any]:
    if isinstance(column, Text):
        return column.value if column.numeric else lambda row: column.value(row).lower()

    @cache
    def key(values: Counts) -> float:
        missed, covered = values
        if column.shows == "ratio":
            return covered / (missed + covered) if missed + covered else 2  # n/a after 100%
        # JaCoCo breaks a tie by size.
        return missed + covered if column.shows == "total" else missed * 2**40 + covered

    if column.counter in SLOT:
        slot = SLOT[column.counter]
        return lambda row: key(row["counts"][slot : slot + 2])
    return lambda row: key(_values(row, (column.counter,)))


def _name_cell(column: Text, row: Row) -> str:
    value = column.value(row)
    if column.numeric:
        return f"<td>{value:,}"
    link = column.link(row) if column.link else ""
    return f'<td class=name><a href="{escape(link)}">{escape(value)}</a>' if link else f"<td class=name>{escape(value)}"


@lru_cache(maxsize=8192)
def _cells(columns: tuple[Column, ...], counters: tuple[str, ...], values: Counts, largest: Counts | None) -> str:
    """Bars are scaled to the largest row, as JaCoCo's are. The totals row has none."""
    cells = []
    for column in columns:
        at = counters.index(column.counter)
        counter = Counter(*values[2 * at : 2 * at + 2])
        text = column.text_of(counter)
        if column.shows != "bar":
            cells.append(f"<td class=none>{text}" if text in ("n/a", "0") else f"<td>{text}")
            continue
        parts = (("missed", counter.missed), ("covered", counter.covered)) if largest else ()
        bars = "".join(
            f'<i class={side} style="width:{max(1, number * _BAR_PIXELS // largest[at])}px"></i>'
            for side, number in parts
            if number and largest
        )
        cells.append(f"<td class=bar><span>{bars}</span><small>{text if counter.total else ''}</small>")
    return "".join(cells)
