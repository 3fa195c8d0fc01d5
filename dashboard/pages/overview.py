"""What is at risk and what to test next, on one screen."""

from __future__ import annotations

from protocov.analytics.counter import Counter
from protocov.analytics.errors import InputError
from protocov.analytics.exports.diff_lists import change_in_points
from protocov.analytics.exports.gap_lists import first_call
from protocov.analytics.exports.summary import notes, verdict_counts
from protocov.analytics.gaps import Gap
from protocov.analytics.tables import Row, rows
from protocov.dashboard import figures
from protocov.dashboard.grid import counter_of
from protocov.dashboard.page import Figure, Page, Request
from protocov.dashboard.pages.gaps import gap_link
from protocov.dashboard.view import NO_PACKAGE

_CARDS = ("field", "field_written", "field_read", "enum_value", "instruction", "line", "branch", "method")
_TOP_GAPS, _TOP_GAPS_OF_A_KIND = 7, 3
# More tiles than this cannot be told apart, and slow the page.
_TILES = 500


def overview(request: Request) -> Page:
    view, library = request.view, request.library
    previous = library.previous(request.entry) if library and request.entry else None
    before = library.totals(previous) if library and previous else {}
    cards = [
        (name, view.totals[name], change_in_points(before.get(name), view.totals[name]))
        for name in _CARDS
        if view.totals.get(name, Counter()).total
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
        findings=list(rows(view.run.findings)),
    )
    gaps = [(gap, gap_link(request, gap), first_call(gap)) for gap in _top_gaps(view.gaps)]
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
    view = request.view
    if not view.classes:
        return _tiles(request, list(view.messages.values()), "field", "messages", "class_name")
    has_lines = view.totals["line"].total > 0
    return _tiles(request, list(view.classes.values()), "line" if has_lines else "instruction", "code", "name")


def _tiles(request: Request, found: list[Row], counter: str, section: str, label: str) -> Figure | None:
    ordered = sorted(found, key=lambda each: -counter_of(each, counter).total)
    groups: dict[str, list[figures.Item]] = {}
    rest: dict[str, list[Row]] = {}
    for at, each in enumerate(ordered):
        package = each["package"] or NO_PACKAGE
        items = groups.setdefault(package, [])
        if at < _TILES:
            items.append(figures.Item(each[label], request.link(section, each["key"]), [counter_of(each, counter)]))
        else:
            rest.setdefault(package, []).append(each)
    for package, smaller in rest.items():
        counters = [counter_of(each, counter) for each in smaller]
        whole = Counter(sum(each.missed for each in counters), sum(each.covered for each in counters))
        groups[package].append(
            figures.Item(f"{len(smaller):,} smaller", request.link(section, smaller[0].get("package_key", "")), [whole])
        )
    return figures.treemap(groups, counter)
