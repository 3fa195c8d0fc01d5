"""`protocov combine`"""

import sys
from pathlib import Path

import click

from protocov.cli.shared import PATH, label_option, output_option, progress, save_run


@click.command("combine")
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@output_option
@label_option
def command(runs: tuple[Path, ...], output: Path | None, label: str | None) -> None:
    """Merge shards, or runs of different sources."""
    from protocov.analytics.store.merge import merge_runs
    from protocov.analytics.store.reader import read_run

    distinct = {path.resolve(): path for path in runs}.values()
    with progress("Combining"):
        run = merge_runs(((str(path), read_run(path)) for path in distinct), label)
    save_run(run, output)
    sys.exit(2 if run.info.refusals else 0)
