"""How two runs differ: their findings, compared by key, and their schemas and code."""

from __future__ import annotations

import collections
from collections.abc import Container, Iterator
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.findings.finding import Entry, Finding, Kind
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.listing import all_kinds, evidence_in, find_all
from protocov.analytics.gate.baseline import Baseline, Subtraction, unknown_entries
from protocov.analytics.gate.schema_changes import SchemaChange, code_changes, schema_changes
from protocov.analytics.measure.rollups import code_counters, totals
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import ITEM_COUNTERS
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import DESELECTED, UNRECORDED
from protocov.analytics.text import listing, plural

_NAMED = 2
# What it means that a finding is in only the later run, or only the earlier, by how its thing stands in the other.
_OPENED = {"unknown": "measured", "absent": "added", "tested": "lost"}
_CLOSED = {"absent": "removed", "tested": "gained"}


class Diff(NamedTuple):
    base: Run
    run: Run
    counters: dict[str, tuple[Counter | None, Counter | None]]
    changes: list[SchemaChange]


class _Side:
    def __init__(self, run: Run, other: Run, known: Container[str] = ()) -> None:
        self.index = RunIndex(run, known=known)
        self.findings = find_all(self.index)
        kinds = all_kinds()
        self.measured = {
            key for key in evidence_in(run) if not (run.scope.inferred and kinds[key[0]].is_judged_if_known)
        }
        self.unknown = {entry.line for entry in unknown_entries(self.index)}
        lacks, others_lack = (set(each.scope.omitted(DESELECTED, UNRECORDED)) for each in (run, other))
        has_failed, other_has_failed = (bool(each.info.exit_code or each.info.interrupted) for each in (run, other))
        # If so, what only this side lacks may be due to the tests that it did not run.
        self.ran_less = bool(lacks - others_lack) or has_failed > other_has_failed

    def not_in(self, other: _Side) -> Iterator[tuple[Finding, Entry, str]]:
        """Yields its entries that the other lacks, and how the thing stands there: "unknown", "absent" or "tested"."""
        baseline = Baseline({entry.line for finding in other.findings for entry in finding.entries})
        subtraction = Subtraction(baseline, self.index, self.findings)
        for finding, entries in subtraction.remainder(lambda entry: entry.line not in baseline.lines):
            for entry in entries:
                yield finding, entry, other.standing_of(entry)

    def standing_of(self, entry: Entry) -> str:
        is_present = entry.about in self.index.present
        is_measured = (entry.kind.word, entry.source) in self.measured or (entry.kind.is_judged_if_known and is_present)
        is_left_out = not is_present and not self.index.unmeasured.isdisjoint((entry.about, entry.home))
        if not is_measured or is_left_out or entry.line in self.unknown:
            return "unknown"
        return "tested" if is_present else "absent"


def diff_runs(base: Run, run: Run) -> Diff:
    _require_comparable(base, run)
    before, after = totals(base), totals(run)
    names = (*code_counters([*base.sources(), *run.sources()]), *ITEM_COUNTERS)
    counters = {name: (before.get(name), after.get(name)) for name in names if name in before or name in after}
    old = _Side(base, run)
    new = _Side(run, base, {name for _, name in old.index.subjects()})
    declared = [*schema_changes(old.index, new.index), *code_changes(old.index, new.index)]
    changes = _with_findings([_allowing_for_tests(each, old, new) for each in declared], old, new)
    return Diff(base, run, counters, [*changes, *_exclusion_changes(base, run)])


def _require_comparable(base: Run, run: Run) -> None:
    old, new = ({source.name: source.title for source in each.sources()} for each in (base, run))
    if old and new and not old.keys() & new.keys():
        raise InputError(
            f"{base.path} measured {' and '.join(old.values())}, and {run.path} measured {' and '.join(new.values())}, "
            "so they have nothing to compare. Choose two runs of one source."
        )


def _allowing_for_tests(change: SchemaChange, old: _Side, new: _Side) -> SchemaChange:
    # A site is known only by a test that reaches it.
    if new.ran_less and (change.change == "lost" or (change.change, change.kind) == ("removed", "site")):
        return change._replace(change="unmeasured", tested=None)
    return change._replace(change="measured") if change.change == "gained" and old.ran_less else change


def _with_findings(declared: list[SchemaChange], old: _Side, new: _Side) -> list[SchemaChange]:
    """Adds a row for each thing whose findings opened or closed, unless the schema or the code gave it one."""
    changes = list(declared)
    row_of = {(each.source, each.name): at for at, each in enumerate(declared)}
    listed = {(each.change, each.source, each.name) for each in declared}
    unknown: dict[Kind, list[Entry]] = collections.defaultdict(list)
    for side, other in ((new, old), (old, new)):
        for finding, entry, standing in side.not_in(other):
            at = row_of.get((entry.source, entry.about))
            if side is old and standing == "unknown":
                unknown[entry.kind] += [entry] if at is None else []
            elif standing == "absent" and at is not None:
                changes[at] = _with_finding(changes[at], finding) if side is new else changes[at]
            elif standing != "absent" or (entry.kind.movable and not entry.comes_with) or entry.kind.is_judged_if_known:
                change = _finding_change(finding, entry, (_OPENED if side is new else _CLOSED)[standing], side is new)
                change = change if entry.kind.is_proof else _allowing_for_tests(change, old, new)
                own, whole = ((change.change, entry.source, name) for name in (_identity(entry), entry.home))
                # A field has one row however many entries, and an unloaded message stands for its fields.
                if listed.isdisjoint([own, whole] if entry.kind.is_judged_if_known else [own]):
                    changes.append(change)
                    listed.add(own)
    for kind, entries in unknown.items():
        if entries:
            names = listing([entry.name for entry in entries], _NAMED)
            changes.append(
                SchemaChange("unmeasured", kind.thing, entries[0].source, plural(len(entries), kind.noun), names, None)
            )
    return changes


def _identity(entry: Entry) -> str:
    """Sites and losses that share a name each get a row."""
    return entry.name if entry.kind.movable else entry.about


def _with_finding(change: SchemaChange, finding: Finding) -> SchemaChange:
    is_news = change.tested and finding.sites and not change.key
    detail = f"{change.detail}; {finding.problem}" if is_news else change.detail
    return change._replace(key=change.key or finding.key, detail=detail)


def _finding_change(finding: Finding, entry: Entry, change: str, is_open: bool) -> SchemaChange:
    is_own = not finding.items and entry.about == finding.entries[0].about
    problem = finding.problem if is_own else entry.kind.noun
    if entry.kind.is_judged_if_known and change == "lost":
        problem = f"no longer loaded, though {finding.name} is still in the project"
    where = f", in {finding.function} at {finding.where}" if is_own and finding.function else ""
    detail = f"{problem}{where}" if is_open else f"was: {problem}"
    name = finding.name if is_own else entry.about
    return SchemaChange(change, entry.kind.thing, entry.source, name, detail, not is_open, key=finding.key)


def _exclusion_changes(base: Run, run: Run) -> Iterator[SchemaChange]:
    """Lists changed exclusions, which nothing else would show, since today's apply to both runs."""
    if base.scope.inferred:
        return
    before, matches = base.scope.exclusions, {each.what: len(each.names) for each in base.excluded}
    recorded = before if run.scope.inferred else run.scope.exclusions
    after = recorded | {each.what: each.reason for each in run.excluded}
    for what in sorted(before.keys() | after.keys()):
        if what not in before:
            hidden = f"; it hides {plural(matches[what], 'name')} in both runs" if matches.get(what) else ""
            yield SchemaChange("excluded", "exclusion", "", what, f"new: {after[what]}{hidden}", None)
        elif what not in after:
            yield SchemaChange("included", "exclusion", "", what, f"dropped: {before[what]}", None)
        elif before[what] != after[what]:
            yield SchemaChange("excluded", "exclusion", "", what, f"has a new reason: {after[what]}", None)
