"""What was gained, lost, added and removed between two runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.measure.changes import Change
from protocov.analytics.measure.names import named_methods
from protocov.analytics.measure.rollups import code_counters, totals
from protocov.analytics.measure.schema_changes import schema_changes
from protocov.analytics.model.code import Method
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import ITEM_COUNTERS, counter_title
from protocov.analytics.model.run import Run


class Diff(NamedTuple):
    counters: dict[str, tuple[Counter | None, Counter | None]]
    changes: list[Change]


def diff_runs(base: Run, run: Run) -> Diff:
    _require_comparable(base, run)
    before, after = totals(base), totals(run)
    names = (*code_counters([*base.sources(), *run.sources()]), *ITEM_COUNTERS)
    counters = {name: (before.get(name), after.get(name)) for name in names if name in before or name in after}
    finders = (_round_trips, schema_changes, _method_changes)
    return Diff(counters, [change for find in finders for change in find(base, run)])


def _require_comparable(base: Run, run: Run) -> None:
    old, new = ({source.name: source.title for source in each.sources()} for each in (base, run))
    if old and new and not old.keys() & new.keys():
        raise InputError(
            f"{base.path} measured {' and '.join(old.values())}, and {run.path} measured {' and '.join(new.values())}, "
            "so they have nothing to compare. Choose two runs of one source."
        )


def _method_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = (
        {(owner.source.name, name): method for owner, named in named_methods(each) for name, method in named}
        for each in (base, run)
    )
    for change, ours, theirs in (("added", new, old), ("removed", old, new)):
        # A new field's accessors would bury the field itself, so they are not listed one by one.
        subjects = {(source, method.owner.message, method.part) for (source, _), method in theirs.items()}
        for (source, name), method in ours.items():
            message = method.owner.message
            if (source, name) not in theirs and (not message or (source, message, method.part) in subjects):
                yield Change(change, "method", source, name, "", method.ran)
    for (source, name), now in new.items():
        was = old.get((source, name))
        if was and was.counts != now.counts and (moved := _movement(was, now)):
            change, detail = moved
            yield Change(change, "method", source, name, detail, now.ran)


def _movement(was: Method, now: Method) -> tuple[str, str] | None:
    if was.ran != now.ran:
        return ("gained", "now run") if now.ran else ("lost", "no longer run")
    for name in ("line", "branch", now.owner.source.code_counters[0]):
        before, after = was.counts[name], now.counts[name]
        # Code that only grew or shrank has neither gained nor lost: both sides must have moved.
        gained = after.covered > before.covered and after.missed < before.missed
        lost = after.covered < before.covered and after.missed > before.missed
        if gained or lost:
            figures = f"{before.covered} of {before.total}, now {after.covered} of {after.total}"
            return "gained" if gained else "lost", f"{counter_title(name).lower()} {figures}"
    return None


def _round_trips(base: Run, run: Run) -> Iterator[Change]:
    old, new = (
        {(verdict.message, verdict.record, finding.field): finding for verdict, finding in each.losses()}
        for each in (base, run)
    )
    tried = {(verdict.message, verdict.record) for verdict in run.verdicts if verdict.status != "skipped"}
    for message, record, field in sorted(new.keys() - old.keys()):
        kind = new[message, record, field].kind
        yield Change("lost", "roundtrip", "", f"{message}.{field}", f"does not survive: {kind}", True)
    for message, record, field in sorted(old.keys() - new.keys()):
        if (message, record) in tried:
            yield Change("gained", "roundtrip", "", f"{message}.{field}", "now survives", True)
