"""The verdict on a run: its command, its round trips, the rules and the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from protocov.analytics import baseline, rollups
from protocov.analytics.errors import InputError
from protocov.analytics.rules import Violation, check_rule
from protocov.analytics.selection import apply_exclusions
from protocov.analytics.settings import Rule, Settings
from protocov.analytics.tables import Tables, load_tables, rows
from protocov.analytics.text import plural


@dataclass(frozen=True)
class Verdict:
    violations: list[Violation]
    checked: list[str]
    advice: list[str]

    @property
    def headline(self) -> str:
        if self.violations:
            return f"Gate failed: {plural(len(self.violations), 'violation')}."
        return f"Gate passed: {', '.join(self.checked)}." if self.checked else "Gate passed, but it has no limits yet."


def require_measured(run: Tables) -> None:
    if run.info.refusals:
        raise InputError(f"{run.path} cannot be judged. {run.info.refusals[0]}")
    if rollups.measured_nothing(run):
        cause = "The exclusions leave nothing of" if run.excluded else "Nothing was measured in"
        raise InputError(f"{cause} {run.path}, and an empty gate never passes.")


def judge(run: Tables, settings: Settings) -> Verdict:
    require_measured(run)
    violations, checked, advice = command_violations(run, settings), [], []
    places = {each["qualified"]: (each["proto_path"], each["line"]) for each in rows(run.fields)}
    for each in rows(run.findings):
        subject = each["message"] + (f" through {each['record']}" if each["record"] else "")
        text = (
            f"round trip of {subject}: {each['field']} {each['kind']}; sent {each['sent']}, received {each['received']}"
        )
        violations.append(Violation(text, *places.get(each["declared"], ("", 0))))
    if len(run.verdicts):
        checked.append(plural(len(run.verdicts), "round trip"))
    if rules := _rules(run, settings):
        violations += [violation for rule in rules for violation in check_rule(run, rule)]
        checked.append(plural(len(rules), "limit"))
    if settings.baseline:
        accepted = _accepted(settings.baseline, settings)
        newly_untested, slack = baseline.compare(run, accepted, settings.strict_new_methods)
        violations += newly_untested
        checked.append("the baseline")
        if slack:
            advice.append(
                f"The baseline could be tightened: {plural(slack, 'item')} in it no longer untested. "
                "Rewrite it with --update-baseline."
            )
    if not checked and not violations:
        advice.append("Set limits with --fail-under, --min or --baseline, or with rules in the settings.")
    return Verdict(violations, checked, advice)


def command_violations(run: Tables, settings: Settings) -> list[Violation]:
    info = run.info
    if settings.allow_failed_tests or not (info.exit_code or info.interrupted):
        return []
    ending = "was interrupted" if info.interrupted else f"failed with exit status {info.exit_code}"
    return [Violation(f"the test command {ending}; fix that, or pass --allow-failed-tests")]


def _rules(run: Tables, settings: Settings) -> list[Rule]:
    rules = [Rule(f"the minimum on {name}", name, minimum=limit) for name, limit in settings.minimums.items()]
    if settings.fail_under is not None:
        rules.insert(0, Rule("--fail-under", rollups.headline_counter(run), minimum=settings.fail_under))
    return rules + list(settings.rules)


def _accepted(path: Path, settings: Settings) -> set[baseline.Entry]:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(6) == b"SQLite":
                return baseline.entries_of(apply_exclusions(load_tables(path), settings))
    return baseline.read_baseline(path)
