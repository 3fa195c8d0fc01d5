"""Shows what to fix first, beside how the run stands."""

from __future__ import annotations

import collections

from markupsafe import Markup

from protocov.analytics.errors import InputError
from protocov.analytics.exports.diff_lists import change_in_points
from protocov.analytics.findings.finding import Finding, Heading
from protocov.analytics.gate.verdict import Gate, GateVerdict
from protocov.analytics.measure.rollups import headline_counter
from protocov.analytics.model.counter import NO_COUNTS
from protocov.analytics.model.facts import counter_title
from protocov.dashboard import figures
from protocov.dashboard.page import Figure, Page, PageRequest
from protocov.dashboard.pages.gaps import no_gaps, shown
from protocov.dashboard.pages.history import earlier_totals

_WITHOUT_CARDS = ("complexity", "class")
# The first three of these that the run has are shown large.
_LEADING, _LARGE_CARDS = ("field", "line", "asserted", "rpc", "branch", "field_populated", "enum_value"), 3
_TOP_GAPS, _TOP_GAPS_OF_A_KIND = 10, 4
# More tiles, or smaller ones, have no room for their names.
_TILES, _SMALLEST_TILE_TO_LARGEST = 12, 1 / 12


def overview(request: PageRequest) -> Page:
    view, served = request.view, request.served
    previous, before = earlier_totals(served, served.entry) if served else (None, NO_COUNTS)
    cards = {
        name: (name, counter, change_in_points(before.get(name), counter))
        for name, counter in view.totals.items()
        if counter.total and name not in _WITHOUT_CARDS
    }
    leading = [name for name in _LEADING if name in cards][:_LARGE_CARDS]
    side = request.render(
        "cards",
        leading=[cards[name] for name in leading],
        others=[card for name, card in cards.items() if name not in leading],
    )
    unfolded = [gap for gap in view.gaps if not gap.is_folded]
    main = request.render(
        "top_gaps",
        gaps=[shown(request, gap, view.snippets.first(gap)) for gap in _top_gaps(unfolded)],
        count=len(unfolded),
        no_gaps=no_gaps(view),
    )
    top = request.render("overview", previous=previous if before else None, gate=_gate(request))
    return Page("Overview", main, top=top, figures=_treemap(request), side=side)


def _gate(request: PageRequest) -> Markup:
    """Returns `check`'s verdict, judged afresh, since it rests on files that change. A narrowed report has none."""
    if request.narrowed_to:
        return Markup()
    served = request.served
    try:
        if served and served.follows and served.newer:  # `check` does not pass over a damaged run
            raise InputError(served.newer[-1].error)
        is_current = bool(served and served.library.is_the_projects_own and not served.newer)
        verdict = Gate(request.view.run, request.settings).judge(as_current=is_current)
    except (InputError, OSError) as error:
        verdict = GateVerdict(refusals=[str(error)])
    return request.render("gate", verdict=verdict)


def _top_gaps(gaps: list[Finding]) -> list[Finding]:
    """Returns a few of each kind, the most important kinds first."""
    counts: collections.Counter[Heading] = collections.Counter()
    chosen = []
    for gap in gaps:
        counts[gap.heading] += 1
        if counts[gap.heading] <= _TOP_GAPS_OF_A_KIND:
            chosen.append(gap)
    return chosen[:_TOP_GAPS]


def _treemap(request: PageRequest) -> list[Figure]:
    view = request.view
    if view.classes.all:
        counter, nouns = headline_counter(view.run, view.totals), "Classes"
        parts = [figures.Part(each.name, request.class_link(each), each.counts[counter]) for each in view.classes.all]
    else:
        counter, nouns = "field", "Messages"
        parts = [
            figures.Part(each.message.class_name, request.link("messages", key), each.counts[counter])
            for key, each in view.messages.by_key.items()
        ]
    parts = sorted((part for part in parts if part.counter.missed), key=lambda part: -part.counter.missed)[:_TILES]
    parts = [part for part in parts if part.counter.missed >= parts[0].counter.missed * _SMALLEST_TILE_TO_LARGEST]
    counted = counter_title(counter).lower()
    tiles = [
        figures.Part(name, link, its, its.missed, (name, f"{its.missed:,} of {its.total:,} {counted} missed"))
        for name, link, its, *_ in parts
    ]
    title = f"{nouns} that miss the most {counted}"
    return [figures.treemap(title, tiles, min(380, 90 + 32 * len(tiles)))] if len(tiles) > 1 else []
