"""`protocov roundtrip`"""

import sys
from pathlib import Path

import click

from protocov.cli.shared import output_option, print_lines, progress, roots_option, save_run


@click.command("roundtrip")
@click.argument("schemas", metavar="SCHEMA...", nargs=-1, required=True)
@roots_option
@output_option
def command(schemas: tuple[str, ...], roots: tuple[Path, ...], output: Path | None) -> None:
    """Round-trip every message of a schema, with no records or tests.

    Sets and reads every field through its generated accessors, and records a run. Exits with 1 if data is lost.
    """
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.text import TextTable, plural
    from protocov.codegen.schema import load_schema
    from protocov.collectors.recording.schema_trips import round_trip_schema

    with progress("Round-tripping every message"):
        schema = load_schema(schemas, roots or load_settings().import_roots)
        run = round_trip_schema(schema, ["protocov", "roundtrip", *schemas])
    save_run(run, output)
    if run.info.exit_code or run.info.refusals:
        sys.exit(130 if run.info.interrupted else 2)
    lost = [(verdict.message, each.field, each.kind, each.sent, each.received) for verdict, each in run.losses()]
    if lost:
        print_lines(TextTable("Lost in a round trip", ("Message", "Field", "Kind", "Sent", "Received"), lost).as_text())
        sys.exit(1)
    print_lines([f"Round trip passed for {plural(len(run.verdicts), 'message')}."])
