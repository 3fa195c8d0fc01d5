"""`protocov import`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.cli.shared import PATH, label_option, output_option, progress, roots_option, save_run

if TYPE_CHECKING:
    from protocov.collectors.importers.request import ImportRequest

classes_option = click.option(
    "--classes", type=PATH, multiple=True, metavar="PATH", help="A folder of class files, or a jar."
)
schema_option = click.option(
    "--schema", "schemas", multiple=True, metavar="SCHEMA", help="The schema, for code that holds no descriptor."
)


@click.command("import")
@click.argument("reports", metavar="[REPORT]...", type=PATH, nargs=-1)
@classes_option
@schema_option
@roots_option
@click.option("--source", "sources", type=PATH, multiple=True, metavar="DIR", help="Java or Kotlin sources.")
@label_option
@output_option
def command(
    reports: tuple[Path, ...],
    classes: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    sources: tuple[Path, ...],
    label: str | None,
    output: Path | None,
) -> None:
    """Record a run from JaCoCo reports or Go cover profiles.

    With no argument, it finds the reports, classes and sources of the Maven, Gradle or Go project that it stands in.
    """
    from protocov.collectors.importers.languages import import_run

    with progress("Importing"):
        request = request_of(["import", *map(str, reports)], classes, schemas, roots, label)
        run = import_run(request._replace(reports=reports, sources=sources))
    save_run(run, output)


def request_of(
    words: list[str], classes: tuple[Path, ...], schemas: tuple[str, ...], roots: tuple[Path, ...], label: str | None
) -> ImportRequest:
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.store.project import project_root
    from protocov.codegen.schema import load_schema
    from protocov.collectors.importers.request import ImportRequest
    from protocov.collectors.recording.provenance import run_info

    settings, root = load_settings(), project_root(Path())
    schemas = schemas or settings.schema
    schema = load_schema(schemas, roots or settings.import_roots) if schemas else None
    command = ["protocov", *words, *(word for each in classes for word in ("--classes", str(each)))]
    return ImportRequest(run_info(command, root, label), root, classes=classes, schema=schema)
