"""`protocov run`"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from protocov.cli.shared import PATH, label_option, output_option, progress, roots_option, save_run, say

if TYPE_CHECKING:
    from protocov.analytics.model.run import Run
    from protocov.collectors.recording.session import Session

_OPTIONS = (
    output_option,
    click.option(
        "--source", "sources", type=PATH, multiple=True, metavar="PATH", help="Hand-written Python to measure too."
    ),
    click.option(
        "--schema", "schemas", multiple=True, metavar="SCHEMA", help="The messages that count, loaded or not."
    ),
    roots_option,
    label_option,
    click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED),
)


def run_options(function: Callable[..., None]) -> Any:
    """`mutate` takes them too."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@click.command("run", context_settings={"allow_interspersed_args": False})
@run_options
def command(
    output: Path | None,
    sources: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    label: str | None,
    words: tuple[str, ...],
) -> None:
    """Run any command unchanged and record a run.

    Measures the builder modules below the working folder, and the stock _pb2 and proto-plus messages that the command
    loads. Exits with the command's status, or with 2 if it succeeded and nothing was measured.
    """
    with closing(open_session(output, sources, schemas, roots)) as session:
        run = record(session, list(words), label)
    say("")
    is_empty = run.is_empty()
    save_run(run, output)
    if not is_empty:
        say_what_is_next(output)
    sys.exit(exit_status(run))


def open_session(
    output: Path | None, sources: tuple[Path, ...], schemas: tuple[str, ...], roots: tuple[Path, ...]
) -> Session:
    from protocov.analytics.store.atomic import check_writable
    from protocov.analytics.store.project import new_run_path
    from protocov.collectors.recording.session import Session

    # Before the tests, which may take an hour.
    check_writable(output or new_run_path())
    return Session.configured(sources, schemas, roots)


def record(session: Session, words: list[str], label: str | None) -> Run:
    from protocov.collectors.recording.command import run_command

    status, interrupted = run_command(words, session.environment(), meanwhile=session.prepare)
    with progress("Collecting"):
        return session.finish(words, status, interrupted, label)


def say_what_is_next(output: Path | None) -> None:
    named = f" {output}" if output else ""
    say(f"Next: `protocov gaps{named}` for what to test, or `protocov serve{named}` to browse.")


def exit_status(run: Run) -> int:
    return run.info.exit_code or (2 if run.info.refusals else 0)
