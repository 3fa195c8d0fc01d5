"""Options and output that several commands have in common."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from protocov.analytics.gate.settings import Settings
    from protocov.analytics.model.run import Run

PATH = click.Path(path_type=Path)
_Command = TypeVar("_Command", bound=Callable[..., None])
_ATTEMPT = "protocov.attempt"


def _begin_attempt(context: click.Context, _: click.Parameter, output: Path | None) -> Path | None:
    """Marks the output as pending, so that no command can fail and leave `check` to pass on an older run."""
    from protocov.analytics.store.attempts import RunAttempt

    attempt = context.meta[_ATTEMPT] = RunAttempt(output)

    def withdraw_unless_failed() -> None:
        ending = sys.exception()
        if ending is None or (isinstance(ending, SystemExit) and not ending.code):
            attempt.withdraw()

    context.call_on_close(withdraw_unless_failed)
    return output


run_argument = click.argument("run", type=PATH, required=False)
roots_option = click.option(
    "-I",
    "--proto-path",
    "roots",
    type=PATH,
    multiple=True,
    metavar="ROOT",
    help="A folder that imports are relative to.",
)
output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="RUN",
    callback=_begin_attempt,
    help="Where to save the run [default: .protocov/].",
)
label_option = click.option("--label", metavar="TEXT", help="A name for the run in reports.")
config_option = click.option("--config", type=PATH, metavar="FILE", help="Settings to use instead of the project's.")


def format_option(*formats: str) -> Callable[[_Command], _Command]:
    return click.option("--format", "format_", type=click.Choice(formats, case_sensitive=False), default=formats[0])


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """Shows a spinner on a terminal, and nothing in a pipe."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        display.add_task(doing, total=None)
        yield


def say(text: str) -> None:
    """Progress and warnings: standard output is for results."""
    click.echo(text, err=True)


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def open_measured_run(given: Path | None, settings: Settings) -> Run:
    from protocov.analytics.gate.opening import open_run, require_something_to_show
    from protocov.analytics.store.project import run_or_newest

    run = open_run(run_or_newest(given), settings)
    require_something_to_show(run)
    warn_of_idle_exclusions(run)
    return run


def root_in_repository() -> str:
    """Returns the path from the repository's root to the project's, since GitHub names files from the former."""
    from protocov.analytics.store.project import project_root

    root = project_root(Path())
    workspace = [Path(os.environ["GITHUB_WORKSPACE"]).resolve()] if os.environ.get("GITHUB_WORKSPACE") else []
    tops = (*(each for each in (root, *root.parents) if (each / ".git").exists()), *workspace)
    return next((root.relative_to(top).as_posix() for top in tops if root.is_relative_to(top)), "")


def warn_of_idle_exclusions(run: Run) -> None:
    from protocov.analytics.text import printable

    for each in run.excluded:
        if not each.names and each.what != "deprecated":
            problem = f"the exclusion of {each.what} matches nothing in {run.path}"
            say(
                printable(
                    f"warning: {problem}. Correct or remove it; a pattern covers the whole name, so try a leading *."
                )
            )


def save_run(run: Run, output: Path | None) -> None:
    """Afterwards `run` is as every view will show it, with the settings' exclusions taken out."""
    from protocov.analytics.exports.summary import saved_lines
    from protocov.analytics.gate.opening import apply_settings, record_exclusions
    from protocov.analytics.gate.settings import load_settings
    from protocov.analytics.store.project import new_run_path
    from protocov.analytics.store.writer import write_run

    path, settings = output or new_run_path(), load_settings()
    record_exclusions(run, settings)
    with progress("Saving the run"):
        write_run(run, path)
    click.get_current_context().meta[_ATTEMPT].saved()
    for note in run.info.notes:
        say(f"warning: {note}")
    if not run.is_empty():
        apply_settings(run, settings)
        say("\n".join(saved_lines(run, path)))
    for refusal in run.info.refusals:
        say(f"error: {refusal}")
