"""`protocov run`"""

from __future__ import annotations

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from protocov.analytics.errors import InputError
from protocov.cli.isolation import chosen_policy
from protocov.cli.recording import exit_status, record, run_options, say_what_is_next
from protocov.cli.shared import print_lines, progress, save_run, say

if TYPE_CHECKING:
    from protocov.analytics.model.run import Run
    from protocov.collectors.audit.auditor import Auditor

_INTERRUPTED = 130


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("--audit", "audits", is_flag=True, help="Then round-trip the converters, as `audit` does.")
@click.option("--mutate", "mutates", is_flag=True, help="Then find the unasserted lines, as `mutate` does.")
@run_options
def command(
    audits: bool,
    mutates: bool,
    since: str | None,
    shard: str | None,
    jobs: int,
    servers: tuple[str, ...],
    writable: tuple[str, ...],
    no_isolation: bool,
    output: Path | None,
    sources: tuple[Path, ...],
    schemas: tuple[str, ...],
    roots: tuple[Path, ...],
    label: str | None,
    words: tuple[str, ...],
) -> None:
    """Run your tests unchanged, and record a run.

    Measures the builder modules below the working folder, and the stock _pb2 and proto-plus messages that the command
    loads. Exits with the command's status, or with 2 if it succeeded and nothing was measured. `check` judges what it
    found.
    """
    from protocov.analytics.store.atomic import check_writable
    from protocov.analytics.store.project import new_run_path
    from protocov.collectors.recording.session import Session

    if not mutates and (since is not None or shard is not None):
        raise InputError("--since and --shard choose the lines to mutate. Add --mutate, or leave them out.")
    if not (audits or mutates) and (servers or writable):
        raise InputError("Only mutants and audits are isolated. Add --mutate or --audit, or allow nothing.")
    check_writable(output or new_run_path())  # before the tests, which may take an hour
    if audits or mutates:
        from protocov.collectors.isolation.sandbox import check_available

        check_available(policy := chosen_policy(servers, writable, no_isolation))
    with closing(Session.configured(sources, schemas, roots)) as session:
        auditor = mutation = None
        if audits:
            from protocov.collectors.audit.auditor import Auditor

            auditor = Auditor(session, policy, (), None, has_tests=True)
        if mutates:
            from protocov.collectors.mutation.mutation import Mutation

            mutation = Mutation(session, policy, since, shard, jobs, say)
        began = time.monotonic()
        run = record(session, list(words), label)
        seconds = time.monotonic() - began
        say("")
        was_whole = not run.info.interrupted
        audit_lines = _audit(auditor, run) if auditor and was_whole else []
        if mutation:
            mutation.try_sites(run, list(words), seconds)
    is_empty = run.is_empty()
    save_run(run, output)
    if not is_empty:
        print_lines(audit_lines)
        if mutation:
            from protocov.collectors.mutation.listing import unasserted_lines

            print_lines(unasserted_lines(run))
        sys.stdout.flush()
        say_what_is_next(output)
    sys.exit(_INTERRUPTED if was_whole and run.info.interrupted else exit_status(run))


def _audit(auditor: Auditor, run: Run) -> list[str]:
    """Adds the audit to the run, and returns its summary. An audit that cannot start does not cost the tests' run."""
    from protocov.analytics.exports import loss_lists

    try:
        with progress("Round-tripping converters"):
            results = auditor.examine(only_lists=False, writes_tests=False)
    except InputError as error:
        run.info.refusals.append(str(error))
        return []
    auditor.add_results(run, results)
    if not results.verdicts and not results.interrupted:
        return ["", "The audit found no pair of converters."]
    return ["", *loss_lists.audit_lines(results.verdicts, shows_all=False)]
