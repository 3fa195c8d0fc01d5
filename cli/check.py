"""`protocov check`"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.analytics.model.scope import COMMANDS
from protocov.cli.shared import (
    PATH,
    config_option,
    format_option,
    print_lines,
    progress,
    root_in_repository,
    run_argument,
    say,
    warn_of_idle_exclusions,
)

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
@click.option(
    "--only",
    type=click.Choice(list(COMMANDS), case_sensitive=False),
    multiple=True,
    help="Judge just what this kind of evidence can show, in a pipeline of several steps.",
)
@format_option("table", "json", "markdown", "sarif")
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
    only: tuple[str, ...],
    format_: str,
    strict_new_methods: bool,
    allow_failed_tests: bool,
    warn_only: bool,
    config: Path | None,
) -> None:
    """Hold a run to limits and a baseline, for CI.

    Exits with 1 if a finding is not in the baseline, a limit is broken or a round trip lost data. Exits with 2 if the
    run lacks the evidence for something that is judged. The Markdown is a pull request's comment.
    """
    from protocov.analytics.exports.wording import age
    from protocov.analytics.gate.opening import open_run
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.gate.verdict import Gate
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
        gate = Gate(opened, settings, only)
        verdict = gate.judge(accepts_all=bool(update_baseline), as_current=run is None)
        if update_baseline and not verdict.refusals:
            verdict.caveats = [gate.update_baseline(update_baseline)]
    say(printable(f"Judging {opened.path} ({opened.info.title[:80]}), recorded {age(opened.info.created)}."))
    warn_of_idle_exclusions(opened)
    if update_baseline and format_ == "table" and not (verdict.checked or verdict.violations or verdict.refusals):
        print_lines(map(printable, verdict.caveats))
    else:
        print_lines(_lines(opened, verdict, format_, settings.warn_only))
    sys.stdout.flush()
    for refusal in verdict.refusals:
        say(printable(f"error: {refusal}"))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(opened, verdict, format_, settings.warn_only)
    sys.exit(2 if verdict.refusals else 1 if verdict.violations and not settings.warn_only else 0)


def _lines(run: Run, verdict: GateVerdict, format_: str, warns_only: bool) -> Iterator[str]:
    from protocov.analytics.exports.verdict_lists import verdict_json, verdict_markdown, verdict_text

    if format_ == "sarif":
        from protocov.analytics.exports.sarif import verdict_sarif

        return verdict_sarif(run, verdict, root_in_repository())
    return {"table": verdict_text, "json": verdict_json, "markdown": verdict_markdown}[format_](
        run, verdict, warns_only
    )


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


def _tell_github(run: Run, verdict: GateVerdict, format_: str, warns_only: bool) -> None:
    from protocov.analytics.exports.github import annotation_commands

    # The runner reads both streams, and standard output may be a document.
    for line in annotation_commands(verdict, "warning" if warns_only else "error", root_in_repository()):
        click.echo(line, err=format_ != "table")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in _lines(run, verdict, "markdown", warns_only))
