"""`protocov diff`"""

from pathlib import Path

import click

from protocov.cli.shared import (
    PATH,
    config_option,
    format_option,
    open_measured_run,
    print_lines,
    progress,
    run_argument,
)


@click.command("diff")
@click.argument("base", type=PATH)
@run_argument
@format_option("table", "json", "markdown")
@config_option
def command(base: Path, run: Path | None, format_: str, config: Path | None) -> None:
    """Show what was gained, lost, added and removed since the run BASE."""
    from protocov.analytics.exports.diff_lists import diff_json, diff_markdown, diff_text
    from protocov.analytics.gate.diff import diff_runs
    from protocov.analytics.gate.settings import load_settings

    settings = load_settings(config)
    with progress("Comparing"):
        before, after = open_measured_run(base, settings), open_measured_run(run, settings)
        diff = diff_runs(before, after)
    print_lines({"table": diff_text, "json": diff_json, "markdown": diff_markdown}[format_](diff))
