"""`protocov check`"""

from __future__ import annotations

import dataclasses
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.cli.shared import PATH, config_option, open_run, print_lines, progress, run_argument

if TYPE_CHECKING:
    from protocov.analytics.gate import Verdict
    from protocov.analytics.settings import Settings
    from protocov.analytics.tables import Tables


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
    config: Path | None,
    **switches: bool,
) -> None:
    """Hold a run to limits and a baseline, for CI.

    Exits with 1 if a rule is broken or a round trip lost data.
    """
    from protocov.analytics.baseline import write_baseline
    from protocov.analytics.gate import command_violations, judge
    from protocov.analytics.settings import load_settings
    from protocov.analytics.text import printable

    settings = _with_limits(load_settings(config), fail_under, minimums)
    settings = dataclasses.replace(
        settings,
        baseline=baseline or (None if update_baseline else settings.baseline),
        **{name: True for name, given in switches.items() if given},  # type: ignore[arg-type]
    )
    with progress("Checking"):
        tables = open_run(run, settings)
        verdict = judge(tables, settings)
        advice = verdict.advice
        if update_baseline and command_violations(tables, settings):
            advice = [f"{update_baseline} was not written, because the run is incomplete."]
        elif update_baseline:
            advice = [write_baseline(tables, update_baseline)]
    prefix = "WARN" if settings.warn_only else "FAIL"
    lines = [f"{prefix} {each.text}" for each in verdict.violations]
    lines += [f"Excluded {each.what}: {each.reason}" for each in tables.excluded]
    lines += [f"Note: {note}" for note in tables.info.notes]
    headline = [] if update_baseline and not (verdict.checked or verdict.violations) else [verdict.headline]
    warned = ["Exiting with 0, because of warn-only."] * (settings.warn_only and bool(verdict.violations))
    print_lines(map(printable, [*lines, *headline, *warned, *advice]))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(tables, verdict, settings)
    sys.exit(1 if verdict.violations and not settings.warn_only else 0)


def _with_limits(settings: Settings, fail_under: str | None, minimums: tuple[str, ...]) -> Settings:
    from protocov.analytics.counter import COUNTERS
    from protocov.analytics.errors import InputError
    from protocov.analytics.limits import parse_ratio
    from protocov.analytics.settings import choice

    given = dict(settings.minimums)
    for each in minimums:
        counter, equals, limit = each.partition("=")
        if not equals:
            raise InputError(f"--min {each}: write it as COUNTER=PERCENT, such as field=80.")
        given[choice(counter, COUNTERS, "--min", "counter")] = parse_ratio(limit, f"--min {counter}", as_percent=True)
    overall = settings.fail_under if fail_under is None else parse_ratio(fail_under, "--fail-under", as_percent=True)
    return dataclasses.replace(settings, fail_under=overall, minimums=given)


def _tell_github(run: Tables, verdict: Verdict, settings: Settings) -> None:
    from protocov.analytics import github
    from protocov.analytics.project import project_root

    root, workspace = project_root(Path()), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    below = root.relative_to(workspace).as_posix() if root.is_relative_to(workspace) else ""
    print_lines(github.annotation_commands(verdict, "warning" if settings.warn_only else "error", below))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.step_summary(run, verdict))
