"""Draws a badge with the run's headline figure."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from protocov.analytics.measure import rollups
from protocov.analytics.model.facts import counter_title
from protocov.analytics.model.run import Run

_COLOURS = ((90, "#1a7f37"), (75, "#5c7d0f"), (50, "#9a6700"), (0, "#cf222e"))
_CHARACTER_WIDTH, _PADDING = 7, 12


def report_badge(run: Run) -> Iterator[str]:
    totals = rollups.totals(run)
    name = rollups.headline_counter(run, totals)
    counter = totals[name]
    label, value = escape(f"proto {counter_title(name).lower()}"), counter.percent()
    colour = (
        next(each for floor, each in _COLOURS if counter.covered * 100 >= floor * counter.total)
        if counter.total
        else "#6e7781"
    )
    left, right = (len(text) * _CHARACTER_WIDTH + _PADDING for text in (label, f"{value} "))
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" '
        f'role="img" aria-label="{label}: {value}">\n'
        f"<title>{label}: {value}</title>\n"
        f'<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>\n'
        f'<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#555"/>\n'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">\n'
        f'<text x="{left / 2}" y="14">{label}</text><text x="{left + right / 2}" y="14">{value}</text>\n'
        "</g>\n</svg>\n"
    )
