"""The `protocov` command. A command's module imports what it needs only when it runs, so `--help` is quick."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from protocov.analytics.errors import InputError
from protocov.cli import (
    audit,
    check,
    combine,
    demo,
    diff,
    gaps,
    generate,
    import_,
    mutate,
    proxy,
    report,
    roundtrip,
    run,
    serve,
)
from protocov.codegen.errors import SchemaError

_JOBS = {
    "Start here": (run, gaps, check),
    "Look deeper": (audit, mutate, roundtrip),
    "Measure Java, Go, or any gRPC server": (import_, proxy),
    "See and share runs": (serve, report, diff, combine),
    "Set up": (demo, generate),
}
_CLOSED_PIPE, _INTERRUPTED = 141, 130


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, modules in _JOBS.items():
            with formatter.section(job):
                commands = [module.command for module in modules]
                formatter.write_dl([(f"{each.name:<{width}}", each.get_short_help_str(80)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _drop_output()
            sys.exit(_CLOSED_PIPE)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except (InputError, SchemaError) as error:
            problem = str(error)
        except OSError as error:
            where = error.filename or "Cannot write"
            problem = f"{where}: {error.strerror or error}. Check the path, its permissions and the free space."
            _drop_output()
        except MemoryError:
            problem = "Out of memory. Use a machine with more, or a smaller input."
        click.echo(f"error: {problem}", err=True)
        sys.exit(2)


@click.group(
    cls=_Commands,
    commands=[module.command for modules in _JOBS.values() for module in modules],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="protocov")
def cli() -> None:
    """Shows what tests really exercise in generated protobuf code.

    \b
    In your project:
      protocov run -- pytest                      record what the tests exercise
      protocov gaps                               see what to test next
      protocov check --update-baseline base.txt   accept that; in CI, pass --baseline base.txt
    """


def main() -> None:
    # A large run makes a million small objects that live to the end. Scanning them, now or on the way out, is waste.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    cli(prog_name="protocov")


def _drop_output() -> None:
    """Keeps Python from failing again when it flushes on the way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
