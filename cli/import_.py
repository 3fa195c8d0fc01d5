"""`protocov import`"""

from pathlib import Path

import click

from protocov.cli.shared import PATH, label_option, output_option, progress, roots_option, save_run


@click.command("import")
@click.argument("reports", metavar="REPORT.xml...", type=PATH, nargs=-1, required=True)
@click.option(
    "--schema", "schemas", multiple=True, metavar="SCHEMA", help="The schema that the Java was generated from."
)
@roots_option
@click.option(
    "--source", "sources", type=PATH, multiple=True, metavar="DIR", help="Java sources, to show in the dashboard."
)
@label_option
@output_option
def command(
    reports: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    sources: tuple[Path, ...],
    label: str | None,
    output: Path | None,
) -> None:
    """Record a run from JaCoCo XML reports.

    Without --schema, messages and fields are inferred from the accessors' names.
    """
    from protocov.analytics.gate.settings import load_settings
    from protocov.codegen.schema import load_schema
    from protocov.collectors.importers.jacoco.importer import import_reports

    settings = load_settings()
    schemas = schemas or settings.schema
    with progress("Importing"):
        schema = load_schema(schemas, roots or settings.import_roots) if schemas else None
        run = import_reports(reports, schema, sources, ["protocov", "import", *map(str, reports)], label)
    save_run(run, output)
