"""`protocov mutate`"""

from __future__ import annotations

import signal
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.cli.run import exit_status, open_session, record, run_options, say_what_is_next
from protocov.cli.shared import print_lines, save_run, say

if TYPE_CHECKING:
    from protocov.analytics.model.run import Run
    from protocov.collectors.mutation.campaign import Campaign
    from protocov.collectors.mutation.selection import Selection

_INTERRUPTED = 130


@click.command("mutate", context_settings={"allow_interspersed_args": False})
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    metavar="N",
    help="Sites to try at once, if your tests share no ports or files.",
)
@click.option("--since", metavar="REF", help="Try only the lines changed since this branch left REF.")
@click.option("--shard", metavar="I/N", help="Try only part I of N, such as 1/4. `combine` joins the parts.")
@run_options
def command(
    jobs: int,
    since: str | None,
    shard: str | None,
    output: Path | None,
    sources: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    label: str | None,
    words: tuple[str, ...],
) -> None:
    """Find the lines that could lose a field unnoticed.

    Records a run as `run` does. Then, for each line of your code that writes or reads a field, it drops that write
    or lets that read give the default, and sees whether a test fails. No file is edited.

    Warning: never mutate tests that reach real services. A mutant can drop `dry_run=True` from a request.
    """
    from protocov.collectors.mutation.orders import CLEAN, Orders, write_orders
    from protocov.collectors.mutation.selection import Selection

    with closing(open_session(output, sources, schemas, roots)) as session:
        selection = Selection(since, shard, session.scope.root)
        write_orders(str(session.folder), Orders(CLEAN))
        began = time.monotonic()
        run = record(session, list(words), label)
        seconds = time.monotonic() - began
        say("")
        from protocov.collectors.mutation.campaign import Campaign
        from protocov.collectors.mutation.suite import Suite

        campaign = Campaign(list(words), session.scope, Suite(session.folder, seconds), jobs, say)
    _try_sites(run, campaign, selection)
    is_empty = run.is_empty()
    save_run(run, output)
    if not is_empty:
        from protocov.collectors.mutation.listing import unasserted_lines

        print_lines(unasserted_lines(run))
        sys.stdout.flush()
        say_what_is_next(output)
    sys.exit(_INTERRUPTED if campaign.stop.is_set() else exit_status(run))


def _try_sites(run: Run, campaign: Campaign, selection: Selection) -> None:
    from protocov.collectors.mutation.campaign import expect_verdicts, sites_of

    expect_verdicts(run)
    sites = sites_of(run)
    if run.info.exit_code or run.info.interrupted:
        run.info.notes.append("The command did not pass without a mutant, so no site was tried. Make it pass first.")
    elif not sites and not run.is_empty():
        run.info.notes.append("No line of the project's own code, outside its tests, wrote or read a field.")
    elif sites:
        chosen = [site for site in sites if selection.holds(site)]
        if len(chosen) < len(sites):
            say(f"{selection.options} leaves {len(chosen):,} of {len(sites):,} sites.")
        stopping = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        previous = [signal.signal(number, lambda *_: campaign.stop.set()) for number in stopping]
        campaign.try_sites(chosen)
        for number, handler in zip(stopping, previous, strict=True):
            signal.signal(number, handler)
        run.info.interrupted = campaign.stop.is_set()
    campaign.write_into(run)
