"""`protocov gaps`"""

import sys
from pathlib import Path

import click

from protocov.cli.shared import (
    config_option,
    format_option,
    open_measured_run,
    print_lines,
    progress,
    root_in_repository,
    run_argument,
)

_ON_A_TERMINAL = 10


@click.command("gaps")
@run_argument
@format_option("table", "json", "markdown", "sarif")
@click.option("--message", "messages", multiple=True, metavar="PATTERN", help="Only these messages. * and ? match.")
@click.option(
    "--operation", "operations", multiple=True, metavar="NAME", help="Only this operation: set, get, add, ..."
)
@click.option(
    "--limit", type=click.IntRange(0), help=f"Gaps of each kind; 0 for all [default: {_ON_A_TERMINAL} on a terminal]."
)
@click.option("--all", "unfold", is_flag=True, help="Also the gaps that are folded away as unlikely to be bugs.")
@config_option
def command(
    run: Path | None,
    format_: str,
    messages: tuple[str, ...],
    operations: tuple[str, ...],
    limit: int | None,
    unfold: bool,
    config: Path | None,
) -> None:
    """List what is untested, most important first."""
    from protocov.analytics.exports.gap_lists import GapLists
    from protocov.analytics.findings.index import RunIndex
    from protocov.analytics.findings.listing import about_messages, find_all
    from protocov.analytics.gate.settings import choice, load_settings
    from protocov.analytics.model.facts import OPERATIONS

    verbs = [choice(each, OPERATIONS, "--operation", "operation") for each in operations]
    if limit is None:
        limit = _ON_A_TERMINAL if format_ == "table" and sys.stdout.isatty() else 0
    with progress("Finding gaps"):
        opened = open_measured_run(run, load_settings(config))
        found = find_all(RunIndex(opened, verbs))
        lists = GapLists(opened, about_messages(found, opened, messages) if messages else found, limit, unfold)
    if format_ == "sarif":
        from protocov.analytics.exports.sarif import findings_sarif

        print_lines(findings_sarif(opened, lists.shown(), root_in_repository()))
    else:
        print_lines({"table": lists.as_text, "json": lists.as_json, "markdown": lists.as_markdown}[format_]())
