"""What is at risk and what to test next, on one screen."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.exports.diff_lists import change_in_points
from protocov.analytics.exports.wording import notes, verdict_counts
from protocov.analytics.measure.gaps import Gap
from protocov.analytics.measure.rollups import grouped, headline_counter
from protocov.analytics.model.counter import NO_COUNTS, Counter, add_counters
from protocov.analytics.model.facts import ITEM_COUNTERS
from protocov.dashboard import figures
from protocov.dashboard.page import Figure, Page, Request
from protocov.dashboard.pages.gaps import gap_link
from protocov.dashboard.view import NO_PACKAGE

_WITHOUT_CARDS = ("complexity", "class")
_TOP_GAPS, _TOP_GAPS_OF_A_KIND = 7, 3
# More tiles than this cannot be told apart, and slow the page.
_TILES = 500


class _Tile(NamedTuple):
    package: str
    package_link: str
    label: str
    link: str
    counter: Counter


def overview(request: Request) -> Page:
    view, library = request.view, request.library
    previous = library.previous(request.entry) if library and request.entry else None
    before = library.totals(previous) if library and previous else NO_COUNTS
    cards = [
        (name, view.totals[name], change_in_points(before.get(name), view.totals[name]))
        for name in sorted(view.totals, key=lambda name: name not in ITEM_COUNTERS)
        if view.totals[name].total and name not in _WITHOUT_CARDS
    ]
    verdict = view.verdict
    top = request.render(
        "overview",
        cards=cards,
        previous=previous,
        verdict=None if isinstance(verdict, InputError) else verdict,
        gate_error=str(verdict) if isinstance(verdict, InputError) else "",
        notes=notes(view.run),
        trips=verdict_counts(view.run),
        findings=list(view.run.losses()),
    )
    gaps = [(gap, gap_link(request, gap), view.snippets.first(gap)) for gap in _top_gaps(view.gaps)]
    return Page("Overview", request.render("top_gaps", gaps=gaps), top=top, figure=_treemap(request), layout="halves")


def _top_gaps(gaps: list[Gap]) -> list[Gap]:
    """A few of each kind. Lost data has its own place above."""
    chosen: list[Gap] = []
    for gap in gaps:
        if gap.kind != "lost" and sum(each.kind == gap.kind for each in chosen) < _TOP_GAPS_OF_A_KIND:
            chosen.append(gap)
        if len(chosen) == _TOP_GAPS:
            break
    return chosen


def _treemap(request: Request) -> Figure | None:
    view, tiles = request.view, []
    counter = headline_counter(view.run, view.totals) if view.classes.all else "field"
    for owner in view.classes.all:
        package_link = request.link("code", view.packages.key_of[view.package_of[owner.file]])
        tiles.append(
            _Tile(owner.file.package, package_link, owner.name, request.class_link(owner), owner.counts[counter])
        )
    for key, each in () if tiles else view.messages.by_key.items():
        message, link = each.message, request.link("messages", key)
        tiles.append(
            _Tile(message.schema.package, request.link("messages"), message.class_name, link, each.counts[counter])
        )
    tiles.sort(key=lambda tile: -tile.counter.total)
    groups: dict[str, list[figures.Item]] = {}
    for tile in tiles[:_TILES]:
        groups.setdefault(tile.package or NO_PACKAGE, []).append(figures.Item(tile.label, tile.link, [tile.counter]))
    for package, smaller in grouped(tiles[_TILES:], lambda tile: tile.package or NO_PACKAGE).items():
        whole = add_counters(tile.counter for tile in smaller)
        groups.setdefault(package, []).append(
            figures.Item(f"{len(smaller):,} smaller", smaller[0].package_link, [whole])
        )
    return figures.treemap(groups, counter)
