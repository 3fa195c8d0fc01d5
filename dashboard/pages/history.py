"""Trends over the runs in a folder, and any two of them side by side."""

from __future__ import annotations

from protocov.analytics.exports.diff_lists import NO_CHANGES, diff_tables
from protocov.analytics.measure.diff import diff_runs
from protocov.dashboard import figures
from protocov.dashboard.page import NotFound, Page, Request

# Each has to be opened once for its totals.
_NEWEST = 60
_COUNTERS = ("line", "branch", "method", "field", "enum_value")
_CHANGES_SHOWN = 300


def history(request: Request) -> Page:
    assert request.library
    entries = request.library.entries()
    readable = [each for each in entries if each.info][-_NEWEST:]
    totals = {each.key: request.library.totals(each) for each in readable}
    sources = {each.key: ", ".join(each.sources) for each in readable}
    points = [
        (each.info.created[5:19].replace("T", " "), each.title, sources[each.key], totals[each.key])
        for each in readable
        if each.info
    ]
    main = request.render(
        "history",
        entries=readable[::-1],
        damaged=[each for each in entries if each.error],
        totals=totals,
        sources=sources,
        counters=[name for name in _COUNTERS if any(name in each for each in totals.values())],
        older=sum(1 for each in entries if each.info) - len(readable),
    )
    return Page("History", main, figure=figures.trends(points))


def compare(request: Request) -> Page:
    assert request.library and request.entry
    entries = [each for each in request.library.entries() if each.info]
    others = [each for each in entries if each.key != request.entry.key]
    if not others:
        raise NotFound("There is only one run here. Record another with `protocov run`, and it will appear by itself.")
    chosen = next((each for each in entries if each.key == request.query.get("base")), None)
    base = chosen or request.library.previous(request.entry) or others[-1]
    diff = diff_runs(request.library.view(base).run, request.view.run)
    main = request.render(
        "compare",
        entries=entries[::-1],
        base=base,
        tables=list(diff_tables(diff)),
        limit=_CHANGES_SHOWN,
        nothing="" if diff.changes else NO_CHANGES,
    )
    return Page("Compare", main, [("History", request.link("history"))])
