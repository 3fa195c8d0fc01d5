"""The gate: whether a run passes, and why not. It passes only on evidence."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.findings.finding import Entry, Finding
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.listing import all_kinds, evidence_in, find_all
from protocov.analytics.gate.baseline import KNOWN, Baseline, Subtraction, baseline_of, unknown_entries
from protocov.analytics.gate.baseline_file import baseline_to_replace, read_baseline, write_baseline
from protocov.analytics.gate.evidence import lacks_for_baseline, lacks_of_reading, unjudged_kinds
from protocov.analytics.gate.opening import open_run, why_outdated
from protocov.analytics.gate.rules import Limits
from protocov.analytics.gate.settings import Settings
from protocov.analytics.gate.violation import Violation, failed_command, unaccepted
from protocov.analytics.measure import rollups
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import COMMANDS, in_order
from protocov.analytics.store.attempts import why_superseded
from protocov.analytics.store.header import SQLITE_MAGIC
from protocov.analytics.text import listing, plural


@dataclass
class GateVerdict:
    violations: list[Violation] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # why the run cannot be judged
    checked: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # what was not judged, and what to do next
    why_idle: str = "it has no limits yet"  # if nothing was checked

    @property
    def status(self) -> str:
        return "refused" if self.refusals else "failed" if self.violations else "passed"

    @property
    def headline(self) -> str:
        if self.refusals:
            return "The gate cannot judge this run."
        if self.violations:
            return f"Gate failed: {plural(len(self.violations), 'violation')}."
        return f"Gate passed: {', '.join(self.checked)}." if self.checked else f"Gate passed, but {self.why_idle}."


class Gate:
    """The limits and the baseline that a run is held to. With `only`, just what those kinds of evidence can show."""

    def __init__(self, run: Run, settings: Settings, only: Sequence[str] = ()) -> None:
        self._run, self._settings, self._only = run, settings, set(only)
        self._kinds = self._only or run.scope.kinds
        self._evidence = {key: kinds for key, kinds in evidence_in(run).items() if kinds & self._kinds}
        self._has_failed = bool(run.info.exit_code or run.info.interrupted) and not settings.allow_failed_tests

    def judge(self, accepts_all: bool = False, as_current: bool = False) -> GateVerdict:
        """Raises InputError if the settings are wrong. `accepts_all` is for a run that becomes the baseline.

        `as_current` is for a run that nobody named, which must not pass for a project that has changed since.
        """
        if refusal := self._why_unfit():
            return GateVerdict(refusals=[refusal])
        run, verdict = self._run, GateVerdict()
        verdict.violations += [failed_command(run.info)] if self._has_failed else []
        tried = [
            each for each in run.verdicts if each.status != "skipped" and ("audit" in self._kinds or not each.audited)
        ]
        verdict.checked += [f"no new loss in {plural(len(tried), 'round trip')}"] if tried else []
        limits = Limits(run, self._settings, self._only)
        verdict.checked += [plural(limits.count, "limit")] if limits.count else []
        lacks = [*self._judge_findings(verdict, accepts_all), *limits.lacks]
        if not (self._settings.baseline or accepts_all or limits.lacks):  # a baseline may accept what cannot be read
            lacks += lacks_of_reading(run, self._kinds)
        verdict.violations += limits.violations
        verdict.violations.sort(key=lambda each: each.rank)
        if not (verdict.violations or tried or run.sources()):
            lacks.append("every pair was skipped, and an empty gate never passes.")
        if not self._has_failed:  # or that is why the evidence is missing
            verdict.refusals = [f"{run.path} cannot be judged: {lack}" for lack in lacks]
        if limits.skipped:
            verdict.caveats.append(f"Not judged, because of --only: {listing(limits.skipped, 3)}.")
        if limits.skipped or self._settings.baseline:
            verdict.why_idle = "--only left nothing to judge"
        elif not (verdict.checked or verdict.violations or accepts_all):
            verdict.caveats.append("Set limits with --fail-under, --min or --baseline, or with rules in the settings.")
        if as_current and verdict.status == "passed" and (outdated := why_outdated(run)):
            return GateVerdict(refusals=[outdated])
        return verdict

    def update_baseline(self, path: Path) -> str:
        """Returns what was done, as a sentence."""
        if self._has_failed:
            return f"{path} was not written, because the run is incomplete."
        index = RunIndex(self._run)
        baseline = baseline_of(index, find_all(index), baseline_to_replace(path), self._only)
        write_baseline(baseline, path)
        counts = collections.Counter(line.partition(" ")[0] for line in baseline.lines)
        accepted = [plural(counts[word], kind.noun) for word, kind in all_kinds().items() if counts[word]]
        return f"Wrote {path}, which accepts {', '.join(accepted) or 'nothing: all is tested'}."

    def _why_unfit(self) -> str:
        run = self._run
        if superseded := why_superseded(run.path):
            return superseded
        if run.info.refusals:
            return f"{run.path} cannot be judged. {run.info.refusals[0]}"
        if rollups.measured_nothing(run):
            cause = "The exclusions leave nothing of" if run.excluded else "Nothing was measured in"
            return f"{cause} {run.path}, and an empty gate never passes."
        for kind in in_order(self._only - run.scope.kinds):
            held = ", ".join(in_order(run.scope.kinds))
            return f"--only {kind}: {run.path} holds only {held}. Record one with `{COMMANDS[kind]}`."
        return ""

    def _judge_findings(self, verdict: GateVerdict, accepts_all: bool) -> Iterator[str]:
        """Adds to the verdict, and yields the evidence that the run lacks."""
        path = self._settings.baseline
        if not (path or any(self._run.losses())):
            return
        baseline = self._baseline(path) if path else Baseline()
        index = RunIndex(self._run, known=baseline.names(KNOWN))
        subtraction = Subtraction(baseline, index, find_all(index), self._settings.strict_new_methods)
        judges = baseline.judges()

        def is_judged(entry: Entry) -> bool:
            kind = entry.kind
            if entry.is_minor or (self._only and (kind.word, entry.source) not in self._evidence):
                return False
            if kind.is_proof:
                return not (accepts_all and kind.can_be_accepted) and not baseline.predates(kind, entry.source)
            is_known = kind.is_judged_if_known and subtraction.knows(PROJECT, entry.about)
            return (judges(kind.word, entry.source) or is_known) and not subtraction.comes_with_something_new(entry)

        verdict.violations += _violations(list(subtraction.remainder(is_judged)), has_baseline=bool(path))
        if not path:
            return
        asked = {key: kinds for key, kinds in baseline.judged.items() if not self._only or kinds & self._only}
        unknown = [each for each in unknown_entries(index) if not subtraction.accepts(each)]
        # An old baseline lists its untried sites, but none of its untraced RPCs.
        needed = [each for each in unknown if is_judged(each) and not (baseline.is_old and each.kind.word != "site")]
        yield from lacks_for_baseline(index, baseline, asked, needed)
        only = f" on {' and '.join(in_order(self._only))} only" if self._only else ""
        verdict.checked += [f"the baseline{only}"] if asked else []
        verdict.caveats += self._caveats(path, baseline, subtraction, verdict, unknown)

    def _caveats(
        self, path: Path, baseline: Baseline, subtraction: Subtraction, verdict: GateVerdict, unknown: list[Entry]
    ) -> Iterator[str]:
        rewrite = f"`protocov check --update-baseline {path}`"
        if unchanged := sum(each.is_minor and (each.kind.word, each.source) in baseline.judged for each in unknown):
            yield f"Not judged, since --since found them unchanged: {plural(unchanged, 'site')}."
        if nouns := unjudged_kinds(self._run, baseline, self._kinds):
            how = "Use a newer run as the baseline." if _is_run(path) else f"Add them with {rewrite}."
            yield f"The baseline does not judge {listing(nouns, len(nouns))}. {how}"
        # After a failure it would be advice to accept that, as when a deleted test takes its module along.
        unneeded = subtraction.unneeded(self._evidence)
        if unneeded and not (verdict.violations or self._run.scope.omitted("shard", "deselected") or _is_run(path)):
            yield f"The baseline could be tightened: it accepts {plural(unneeded, 'item')} without need. Run {rewrite}."

    def _baseline(self, path: Path) -> Baseline:
        if not _is_run(path):
            return read_baseline(path)
        earlier = RunIndex(open_run(path, self._settings))
        if rollups.measured_nothing(earlier.run):
            raise InputError(f"Nothing was measured in {path}, so it cannot be the baseline. Name another run.")
        return baseline_of(earlier, find_all(earlier))


def _violations(remainder: list[tuple[Finding, list[Entry]]], has_baseline: bool) -> list[Violation]:
    # A finding that is folded because a loss says the same does not count a second time.
    proven = {finding.name for finding, _ in remainder if finding.kind.is_proof}
    return [
        unaccepted(finding, entries, has_baseline)
        for finding, entries in remainder
        if not (finding.is_folded and finding.name in proven)
    ]


def _is_run(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
