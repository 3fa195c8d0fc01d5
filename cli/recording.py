"""The options and steps that `run`, `mutate` and `audit` share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from protocov.cli.isolation import isolation_options
from protocov.cli.shared import PATH, label_option, output_option, progress, roots_option, say

if TYPE_CHECKING:
    from protocov.analytics.model.run import Run
    from protocov.collectors.recording.session import Session

_RUN_OPTIONS = (
    click.option("--since", metavar="REF", help="Mutate only what changed since this branch left REF."),
    click.option("--shard", metavar="I/N", help="Mutate only part I of N, such as 1/4. `combine` joins the parts."),
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 256),
        default=1,
        show_default=True,
        metavar="N",
        help="Sites to mutate at once, if your tests listen on no fixed port.",
    ),
    isolation_options,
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
    for option in reversed(_RUN_OPTIONS):
        function = option(function)
    return function


def record(session: Session, words: list[str], label: str | None = None) -> Run:
    from protocov.collectors.recording.command import run_command
    from protocov.collectors.recording.interrupts import outliving_the_terminal

    click.get_current_context().with_resource(outliving_the_terminal())
    status, interrupted = run_command(words, session.environment(), meanwhile=session.prepare)
    with progress("Collecting"):
        return session.finish(words, status, interrupted, label)


def say_what_is_next(output: Path | None) -> None:
    named = f" {output}" if output else ""
    say(f"Next: `protocov gaps{named}` for what to test, or `protocov serve{named}` to browse.")


def exit_status(run: Run) -> int:
    return run.info.exit_code or (2 if run.info.refusals else 0)
