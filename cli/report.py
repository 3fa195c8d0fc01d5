"""`protocov report`"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.cli.shared import PATH, config_option, format_option, open_measured_run, progress, run_argument, say

if TYPE_CHECKING:
    from protocov.analytics.gate.settings import Settings
    from protocov.analytics.model.run import Run

_FORMATS = ["table", "json", "csv", "markdown", "html", "jacoco", "lcov", "cobertura", "parquet", "badge"]


@click.command("report")
@run_argument
@click.option("--class", "pattern", metavar="PATTERN", help="Only these classes, method by method. * and ? match.")
@format_option(*_FORMATS)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write here; for parquet, a folder of many runs.")
@config_option
def command(run: Path | None, pattern: str | None, format_: str, output: Path | None, config: Path | None) -> None:
    """Show or export a run (by default the newest)."""
    from protocov.analytics.errors import InputError
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.measure.selection import keep_only_classes
    from protocov.analytics.store.atomic import write_text

    if output is None and format_ == "parquet":
        raise InputError("Parquet is a folder of files. Name it with -o DIR.")
    settings = load_settings(config)
    with progress("Reporting"):
        opened = open_measured_run(run, settings)
        if output and output.exists() and output.samefile(opened.path):
            raise InputError(f"-o {output} is the run itself. Name another file for the report.")
        if pattern:
            keep_only_classes(opened, pattern)
        if format_ == "csv" and not opened.files:
            say("warning: the CSV has a row for each method, and this run has none. Its fields are in --format json.")
        if output and format_ == "parquet":
            from protocov.analytics.exports.frames import write_parquet

            write_parquet(opened, output)
        elif output:
            write_text(output, _render(opened, format_, pattern or "", settings))
    if output:
        say(f"Wrote {output}")
    else:
        sys.stdout.writelines(_render(opened, format_, pattern or "", settings))


def _render(run: Run, format_: str, pattern: str, settings: Settings) -> Iterable[str]:
    if format_ == "html":
        from protocov.dashboard.static_report import report_html

        return report_html(run, settings, narrowed_to=pattern)
    if format_ in ("table", "markdown"):
        from protocov.analytics.exports.summary import report_markdown, report_text

        lines = report_text(run, detailed=bool(pattern)) if format_ == "table" else report_markdown(run)
        return (f"{line}\n" for line in lines)
    if format_ in ("lcov", "cobertura"):
        return _render_lines(run, format_)
    from protocov.analytics.exports import badge, csv_report, jacoco_xml, json_report

    writers = {
        "json": json_report.report_json,
        "csv": csv_report.report_csv,
        "jacoco": jacoco_xml.report_jacoco,
        "badge": badge.report_badge,
    }
    return writers[format_](run)


def _render_lines(run: Run, format_: str) -> Iterable[str]:
    from protocov.analytics.exports.cobertura import report_cobertura
    from protocov.analytics.exports.lcov import report_lcov
    from protocov.analytics.exports.line_reports import line_reports, missing_schemas
    from protocov.analytics.store.project import project_root

    root = project_root(Path())
    reports = line_reports(run, root)
    if missing := missing_schemas(run):
        say(f"warning: {missing}")
    return report_lcov(reports) if format_ == "lcov" else report_cobertura(reports, run.info, root)
