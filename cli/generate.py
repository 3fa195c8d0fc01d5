"""`protocov generate`"""

from pathlib import Path

import click

from protocov.cli.shared import PATH, progress, roots_option, say


@click.command("generate")
@click.argument("schemas", metavar="SCHEMA...", nargs=-1, required=True)
@click.option("--out", type=PATH, metavar="DIR", required=True, help="The package to write, such as gen.")
@roots_option
def command(schemas: tuple[str, ...], out: Path, roots: tuple[Path, ...]) -> None:
    """Write message and Builder classes.

    A SCHEMA is a .proto file, a folder of them, a serialized FileDescriptorSet, or the dotted name of a _pb2 module
    or of a package of them.
    """
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.text import plural
    from protocov.codegen.output import generate
    from protocov.codegen.schema import load_schema

    with progress("Generating"):
        schema = load_schema(schemas, roots or load_settings().import_roots)
        generate(schema, out)
    messages = sum(1 for file in schema.named_files() for _ in file.all_messages())
    say(f"Generated {plural(messages, 'message')} from {plural(len(schema.named), 'file')} in {out}")
