"""`protocov mutate`"""

from typing import Any

import click

from protocov.cli import run
from protocov.cli.recording import run_options


@click.command("mutate", context_settings={"allow_interspersed_args": False})
@run_options
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Find the lines that could lose a field unnoticed.

    Records a run as `run` does. Then, for each line of your code that writes or reads a field, it drops that write
    or lets that read give the default, and sees whether a test fails. No file is edited.

    Each trial is isolated: its writes are thrown away, and it reaches only the servers that it starts itself.
    """
    context.invoke(run.command, mutates=True, **options)
