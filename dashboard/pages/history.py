"""Trends over the runs in a folder, and any two of them side by side."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.exports.diff_lists import closing_lines, diff_tables
from protocov.analytics.gate.diff import Diff, diff_runs
from protocov.analytics.gate.opening import require_something_to_show
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.dashboard import figures
from protocov.dashboard.captions import run_title
from protocov.dashboard.library import Entry, Summary
from protocov.dashboard.page import NotFound, Page, Request, Served

# Each has to be opened once for its totals.
_NEWEST = 60
_COUNTERS = ("line", "branch", "method", *(counter.name for counter in MAIN_COUNTERS.values()))
_CHANGES_SHOWN = 300


class _Line(NamedTuple):
    entry: Entry
    summary: Summary
    compare_link: str


def named_run(entries: list[Entry], key: str) -> Entry:
    """By its key or, as someone may type it, by its file's name."""
    for entry in reversed(entries):
        if key == entry.key or (entry.error and key.rpartition(".")[0] == entry.path.stem):
            return entry
    for entry in reversed(entries):
        if key == entry.path.stem:
            return entry
    raise NotFound(f"The run {key} is not here any more: its file was deleted, or replaced by another run.")


def history(request: Request) -> Page:
    served = request.served
    assert served
    lines = [
        _Line(entry, summary, _compare_link(request, served, entry))
        for entry in served.entries[-_NEWEST:]
        if (summary := served.library.summary(entry))
    ]
    names = dict.fromkeys((*_COUNTERS, *(line.summary.headline for line in lines)))
    counters = [name for name in names if any(line.summary.totals[name].total for line in lines)]
    moments = [
        figures.Moment(entry.info.recorded[5:19].replace("T", "<br>"), run_title(entry.info), summary.totals)
        for entry, summary, _ in lines
        if entry.sources == served.entry.sources
    ]
    main = request.render(
        "history",
        lines=lines[::-1],
        damaged=[each for each in served.entries if each.error],
        counters=counters,
        older=sum(1 for each in served.entries if not each.error) - len(lines),
    )
    return Page("History", main, figure=figures.trends(moments, counters))


def compare(request: Request) -> Page:
    served = request.served
    assert served
    base, diff, problem = None, None, ""
    try:
        base = _base(request, served)
        diff = _diff(served, base)
    except (NotFound, InputError) as error:
        problem = str(error)
    main = request.render(
        "compare",
        entries=[each for each in reversed(served.entries) if not each.error],
        base=base,
        problem=problem,
        is_backwards=base in served.newer,
        tables=list(diff_tables(diff)) if diff else [],
        limit=_CHANGES_SHOWN,
        closing=list(closing_lines(diff)) if diff else [],
    )
    address = request.again(base=base.key) if base else request.again()
    return Page("Compare", main, [("History", request.link("history"))], address=address)


def _compare_link(request: Request, served: Served, entry: Entry) -> str:
    """With the run that is shown, the older of the two first."""
    if entry is served.entry or not _share_a_source(entry, served.entry):
        return ""
    before, after = sorted((entry, served.entry), key=served.entries.index)
    return request.link("compare", run=after.key, base=before.key)


def _base(request: Request, served: Served) -> Entry:
    if "base" in request.query:
        return named_run(served.entries, request.query["base"])
    if previous := served.library.previous(served.entry, served.entries):
        return previous
    for entry in reversed(served.entries[: served.entries.index(served.entry)]):
        if _share_a_source(entry, served.entry) and served.library.summary(entry):
            return entry
    raise NotFound("No earlier run measured what this one did. Choose two runs above, or record another.")


def _diff(served: Served, base: Entry) -> Diff:
    """Refuses what `protocov diff` refuses."""
    before, after = served.library.view(base).run, served.library.view(served.entry).run
    require_something_to_show(before)
    require_something_to_show(after)
    return diff_runs(before, after)


def _share_a_source(one: Entry, other: Entry) -> bool:
    return not set(one.sources).isdisjoint(other.sources)
