"""The gate: whether a run passes, and why not."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.gate.baseline import Comparison, baseline_of
from protocov.analytics.gate.baseline_file import Baseline, baseline_to_replace, read_baseline, write_baseline
from protocov.analytics.gate.debts import is_accepted_loss, untried_sites
from protocov.analytics.gate.opening import open_run
from protocov.analytics.gate.rules import check_rule
from protocov.analytics.gate.settings import Rule, Settings
from protocov.analytics.gate.violations import Urgency, Violation
from protocov.analytics.measure import rollups
from protocov.analytics.measure.losses import Loss, loss_groups
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.items import NOWHERE, Place
from protocov.analytics.model.run import Run
from protocov.analytics.store.attempts import require_not_superseded
from protocov.analytics.store.header import SQLITE_MAGIC
from protocov.analytics.text import plural


class GateVerdict(NamedTuple):
    violations: list[Violation]
    checked: list[str]
    slack: int = 0  # how many items the baseline accepts without need
    untried_sites: int = 0  # that the baseline would have judged

    @property
    def headline(self) -> str:
        if self.violations:
            return f"Gate failed: {plural(len(self.violations), 'violation')}."
        return f"Gate passed: {', '.join(self.checked)}." if self.checked else "Gate passed, but it has no limits yet."

    @property
    def advice(self) -> list[str]:
        if not self.checked and not self.violations:
            return ["Set limits with --fail-under, --min or --baseline, or with rules in the settings."]
        lines = []
        if self.untried_sites:
            lines.append(
                f"The baseline did not judge {plural(self.untried_sites, 'site')} that `protocov mutate` has not tried "
                "in this run."
            )
        # After a failure it would be advice to accept that, as when a deleted test takes its module along.
        if self.slack and not self.violations:
            lines.append(
                f"The baseline could be tightened: {plural(self.slack, 'item')} in it no longer untested. "
                "Rewrite it with --update-baseline."
            )
        return lines


def judge(run: Run, settings: Settings, accepts_audit: bool = False) -> GateVerdict:
    """Raises InputError if the run or the settings leave nothing to judge.

    `accepts_audit` is for writing a baseline, which accepts all that `audit` found.
    """
    require_not_superseded(run.path)
    _require_measured(run)
    accepted = _accepted(settings.baseline, settings) if settings.baseline else Baseline()
    unaccepted = [
        group[0]
        for group in loss_groups(run)
        if not any(is_accepted_loss(*loss, accepted) or (accepts_audit and loss.verdict.audited) for loss in group)
    ]
    violations, checked, slack = [*_command_violations(run, settings), *_lost_data(run, unaccepted)], [], 0
    if run.verdicts:
        checked.append(plural(len(run.verdicts), "round trip"))
    totals = rollups.totals(run)
    if rules := _rules(run, totals, settings):
        violations += [violation for rule in rules for violation in check_rule(run, totals, rule)]
        checked.append(plural(len(rules), "limit"))
    if settings.baseline:
        comparison = Comparison(run, accepted, settings.strict_new_methods)
        violations += comparison.violations
        slack = comparison.slack
        checked.append("the baseline")
    return GateVerdict(violations, checked, slack, untried_sites(run, accepted))


def update_baseline(run: Run, settings: Settings, path: Path) -> str:
    """Returns what was done, as a sentence."""
    if _command_violations(run, settings):
        return f"{path} was not written, because the run is incomplete."
    baseline = baseline_of(run, baseline_to_replace(path))
    write_baseline(baseline, path)
    return f"Wrote {path}, which accepts {baseline.summary()}."


def _require_measured(run: Run) -> None:
    if run.info.refusals:
        raise InputError(f"{run.path} cannot be judged. {run.info.refusals[0]}")
    if rollups.measured_nothing(run):
        cause = "The exclusions leave nothing of" if run.excluded else "Nothing was measured in"
        raise InputError(f"{cause} {run.path}, and an empty gate never passes.")


def _command_violations(run: Run, settings: Settings) -> list[Violation]:
    info = run.info
    if settings.allow_failed_tests or not (info.exit_code or info.interrupted):
        return []
    ending = "was interrupted" if info.interrupted else f"failed with exit status {info.exit_code}"
    return [Violation(f"the test command {ending}; fix that, or set allow_failed_tests", Urgency.BROKEN)]


def _lost_data(run: Run, losses: list[Loss]) -> Iterator[Violation]:
    places = {field.qualified: field.place for field in run.fields()}
    for verdict, finding in losses:
        place = Place(finding.path, finding.line) if finding.path else places.get(finding.declared, NOWHERE)
        subject = verdict.message + (f" through {verdict.record}" if verdict.record else "")
        loss = f"{finding.field} {finding.kind}; sent {finding.sent}, received {finding.received}"
        yield Violation(f"round trip of {subject}: {loss}", Urgency.BROKEN, place)


def _rules(run: Run, totals: Counts, settings: Settings) -> list[Rule]:
    rules = [Rule(f"the minimum on {name}", name, minimum=limit) for name, limit in settings.minimums.items()]
    if settings.fail_under is not None:
        rules.insert(0, Rule("fail_under", rollups.headline_counter(run, totals), minimum=settings.fail_under))
    return rules + list(settings.rules)


def _accepted(path: Path, settings: Settings) -> Baseline:
    """From a baseline file, or from an earlier run."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC:
                return baseline_of(open_run(path, settings))
    return read_baseline(path)
