"""`protocov check`"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.cli.shared import PATH, config_option, print_lines, progress, run_argument, say, warn_of_idle_exclusions

if TYPE_CHECKING:
    from protocov.analytics.gate.settings import Settings
    from protocov.analytics.gate.verdict import GateVerdict
    from protocov.analytics.model.run import Run


@click.command("check")
@run_argument
@click.option("--fail-under", metavar="PERCENT", help="A minimum on lines, or on fields when the run has no lines.")
@click.option("--min", "minimums", multiple=True, metavar="COUNTER=PERCENT", help="A minimum on any counter.")
@click.option(
    "--baseline", type=PATH, metavar="FILE", help="Fail on what is untested and was not in this baseline or run."
)
@click.option("--update-baseline", type=PATH, metavar="FILE", help="Write what is untested today.")
@click.option("--strict-new-methods", is_flag=True, help="Require every generated method of a new field, not just one.")
@click.option("--allow-failed-tests", is_flag=True, help="Judge the run even if its command failed.")
@click.option("--warn-only", is_flag=True, help="Report violations, but exit with 0.")
@config_option
def command(
    run: Path | None,
    fail_under: str | None,
    minimums: tuple[str, ...],
    baseline: Path | None,
    update_baseline: Path | None,
    strict_new_methods: bool,
    allow_failed_tests: bool,
    warn_only: bool,
    config: Path | None,
) -> None:
    """Hold a run to limits and a baseline, for CI.

    Exits with 1 if a rule is broken or a round trip lost data.
    """
    from protocov.analytics.exports.wording import age
    from protocov.analytics.gate import verdict as gate
    from protocov.analytics.gate.opening import open_run
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.store.project import run_or_newest
    from protocov.analytics.text import printable

    settings = _with_limits(load_settings(config), fail_under, minimums)
    settings = settings._replace(
        baseline=baseline or (None if update_baseline else settings.baseline),
        strict_new_methods=strict_new_methods or settings.strict_new_methods,
        allow_failed_tests=allow_failed_tests or settings.allow_failed_tests,
        warn_only=warn_only or settings.warn_only,
    )
    with progress("Checking"):
        opened = open_run(run_or_newest(run), settings)
        verdict = gate.judge(opened, settings, accepts_audit=bool(update_baseline))
        advice = [gate.update_baseline(opened, settings, update_baseline)] if update_baseline else verdict.advice
    say(printable(f"Judging {opened.path} ({opened.info.title[:80]}), recorded {age(opened.info.created)}."))
    warn_of_idle_exclusions(opened)
    prefix = "WARN" if settings.warn_only else "FAIL"
    lines = [f"{prefix} {each.text}" for each in verdict.violations]
    lines += [f"Excluded {each.what}: {each.reason}" for each in opened.excluded]
    lines += [f"Note: {note}" for note in opened.info.notes]
    if verdict.checked or verdict.violations or not update_baseline:
        lines.append(verdict.headline)
    if settings.warn_only and verdict.violations:
        lines.append("Exiting with 0, because of warn-only.")
    print_lines(map(printable, [*lines, *advice]))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(opened, verdict, settings)
    sys.exit(1 if verdict.violations and not settings.warn_only else 0)


def _with_limits(settings: Settings, fail_under: str | None, minimums: tuple[str, ...]) -> Settings:
    from protocov.analytics.errors import InputError
    from protocov.analytics.gate.limits import parse_ratio
    from protocov.analytics.gate.settings import counter_name

    given = dict(settings.minimums)
    for each in minimums:
        counter, equals, limit = each.partition("=")
        if not equals:
            raise InputError(f"--min {each}: write it as COUNTER=PERCENT, such as field=80.")
        given[counter_name(counter)] = parse_ratio(limit, f"--min {counter}", as_percent=True)
    overall = settings.fail_under if fail_under is None else parse_ratio(fail_under, "--fail-under", as_percent=True)
    return settings._replace(fail_under=overall, minimums=given)


def _tell_github(run: Run, verdict: GateVerdict, settings: Settings) -> None:
    from protocov.analytics.exports import github
    from protocov.analytics.store.project import project_root

    root, workspace = project_root(Path()), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    below = root.relative_to(workspace).as_posix() if root.is_relative_to(workspace) else ""
    print_lines(github.annotation_commands(verdict, "warning" if settings.warn_only else "error", below))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.step_summary(run, verdict))
