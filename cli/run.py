"""`protocov run`"""

import sys
from contextlib import closing
from pathlib import Path

import click

from protocov.cli.shared import PATH, label_option, output_option, progress, roots_option, save_run, say


@click.command("run", context_settings={"allow_interspersed_args": False})
@output_option
@click.option(
    "--source", "sources", type=PATH, multiple=True, metavar="PATH", help="Hand-written Python to measure too."
)
@click.option("--schema", "schemas", multiple=True, metavar="SCHEMA", help="The messages that count, loaded or not.")
@roots_option
@label_option
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    output: Path | None,
    sources: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    label: str | None,
    words: tuple[str, ...],
) -> None:
    """Run any command unchanged and record a run.

    Measures the builder modules below the working folder, and the stock _pb2 messages that the command loads.
    Exits with the command's status, or with 2 if it succeeded and nothing was measured.
    """
    from protocov.analytics.store.atomic import check_writable
    from protocov.analytics.store.project import new_run_path
    from protocov.collectors.recording.command import run_command
    from protocov.collectors.recording.session import Session

    # Before the tests, which may take an hour.
    check_writable(output or new_run_path())
    with closing(Session.configured(sources, schemas, roots)) as session:
        status, interrupted = run_command(list(words), session.environment(), meanwhile=session.prepare)
        with progress("Collecting"):
            run = session.finish(list(words), status, interrupted, label)
    say("")
    is_empty = run.is_empty()
    save_run(run, output)
    if not is_empty:
        named = f" {output}" if output else ""
        say(f"Next: `protocov gaps{named}` for what to test, or `protocov serve{named}` to browse.")
    sys.exit(status or (2 if run.info.refusals else 0))
