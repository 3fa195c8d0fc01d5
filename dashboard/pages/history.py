"""Shows trends over the runs in a folder, and any two of them side by side."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.exports.diff_lists import change_in_points, closing_lines, diff_tables
from protocov.analytics.exports.summary import exclusion_tables
from protocov.analytics.gate.diff import Diff, diff_runs
from protocov.analytics.gate.opening import require_something_to_show
from protocov.analytics.model.counter import NO_COUNTS, Counts
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.dashboard import figures
from protocov.dashboard.library import RUNS_COMPARED, ListedRun, Summary
from protocov.dashboard.page import CHARTS, Control, Figure, NotFound, Page, PageRequest, Served

_COUNTERS = ("line", "branch", "method", *(counter.name for counter in MAIN_COUNTERS.values()))
_CHANGES_SHOWN = 300


class _HistoryRow(NamedTuple):
    entry: ListedRun
    summary: Summary
    previous: ListedRun | None
    before: Counts

    def change(self, counter: str) -> str:
        return change_in_points(self.before.get(counter), self.summary.totals.get(counter))


def named_run(entries: list[ListedRun], key: str) -> ListedRun:
    """Returns the run with this key or, as someone may type it, with this file's name."""
    for entry in reversed(entries):
        if key == entry.key or (entry.error and key.rpartition(".")[0] == entry.path.stem):
            return entry
    for entry in reversed(entries):
        if key == entry.path.stem:
            return entry
    raise NotFound(f"The run {key} is not here any more: its file was deleted, or replaced by another run.")


def run_menu(key: str, label: str, entries: list[ListedRun], default: str) -> Control:
    runs = {each.key: f"{each.title[:60]} · {each.time} · {each.path.name}" for each in entries[::-1] if not each.error}
    return Control(key, label, {"": default, **runs})


def earlier_totals(served: Served, entry: ListedRun) -> tuple[ListedRun | None, Counts]:
    """Returns the run to compare this one with, and its totals. A partial run gets none, so it shows no change."""
    library = served.library
    own, previous = library.summary(entry), library.previous(entry, served.entries)
    earlier = library.summary(previous) if previous and own and not own.why_partial else None
    return previous, earlier.totals if earlier else NO_COUNTS


def history(request: PageRequest) -> Page:
    served = request.served
    assert served
    lines = [
        _HistoryRow(entry, summary, *earlier_totals(served, entry))
        for entry in served.entries[-RUNS_COMPARED:]
        if (summary := served.library.summary(entry))
    ]
    names = dict.fromkeys((*_COUNTERS, *(line.summary.headline for line in lines)))
    counters = [name for name in names if any(line.summary.totals[name].total for line in lines)]
    main = request.render(
        "history",
        lines=lines[::-1],
        damaged=[each for each in served.entries if each.error],
        counters=counters,
        older=sum(1 for each in served.entries if not each.error) - len(lines),
    )
    return Page("History", main, figures=[_trend(request, each, counters) for each in _series(served, lines)])


def _series(served: Served, lines: list[_HistoryRow]) -> list[list[_HistoryRow]]:
    """Returns the runs of each trend: first that of the run which is shown, and then the most recent."""
    trends: list[list[_HistoryRow]] = []
    for line in sorted(lines, key=lambda each: bool(each.summary.why_partial)):
        wholes = ((trend, each) for trend in trends for each in trend if not each.summary.why_partial)
        if own := next((trend for trend, whole in wholes if line.summary.belongs_with(whole.summary)), None):
            own.append(line)
        elif not line.summary.why_partial and line.summary.totals.counts_anything():
            trends.append([line])
    trends = [sorted(each, key=lambda line: line.entry.order) for each in trends]
    trends.sort(key=lambda each: (any(line.entry is served.entry for line in each), each[-1].entry.order), reverse=True)
    return [each for at, each in enumerate(trends) if not at or len(each) > 1][:CHARTS]


def _trend(request: PageRequest, series: list[_HistoryRow], counters: list[str]) -> Figure:
    moments = [
        figures.Moment(entry.time, entry.title, request.link("overview", run=entry.key), own.totals, own.why_partial)
        for entry, own, *_ in series
    ]
    last = next(each for each in reversed(series) if not each.summary.why_partial)
    return figures.trends(f"{last.summary.made_by} · runs like {last.entry.title[:60]}", moments, counters)


def compare(request: PageRequest) -> Page:
    """Shows two runs' differences. The later has its own parameter, so that the tab keeps the run it shows."""
    served = request.served
    assert served
    query, entries = request.query, served.entries
    base, later, diff, problem = None, served.entry, None, ""
    try:
        later = named_run(entries, query["to"]) if "to" in query else later
        base = named_run(entries, query["base"]) if "base" in query else served.library.previous(later, entries)
        if base is None:
            raise NotFound("No earlier run measured what this one did. Choose two runs above, or record another.")
        diff = _diff(served, base, later)
    except (NotFound, InputError) as error:
        problem = str(error)
    summaries = [summary for each in (base, later) if each and (summary := served.library.summary(each))]
    main = request.render(
        "compare",
        base=base,
        later=later,
        problem=problem,
        is_backwards=base and entries.index(base) > entries.index(later),
        is_unlike=diff and not any(a.belongs_with(b) for a, b in (summaries, summaries[::-1])),
        tables=[*diff_tables(diff), *exclusion_tables(diff.run)] if diff else [],
        limit=_CHANGES_SHOWN,
        closing=list(closing_lines(diff)) if diff else [],
    )
    controls = [
        run_menu("base", "Before", entries, "The last whole run like it"),
        run_menu("to", "After", entries, "The run that is shown"),
    ]
    return Page("Compare", main, [("History", request.link("history"))], controls=controls)


def _diff(served: Served, base: ListedRun, later: ListedRun) -> Diff:
    """Compares two runs. Raises InputError for a pair that `protocov diff` refuses."""
    before, after = served.library.view(base).run, served.library.view(later).run
    require_something_to_show(before)
    require_something_to_show(after)
    return diff_runs(before, after)
