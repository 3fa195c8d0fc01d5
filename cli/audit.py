"""`protocov audit`"""

import sys
from contextlib import closing
from pathlib import Path

import click

from protocov.cli.import_ import classes_option, schema_option
from protocov.cli.isolation import chosen_policy, isolation_options
from protocov.cli.recording import record
from protocov.cli.shared import PATH, output_option, print_lines, progress, save_run, say

_NO_PAIR = "No pair of converters was found: a function that turns a record into a message, and one that turns it back."
_WITH_TESTS = "Name any in the setting audit.pairs. `protocov run` and `gaps` need no pair to find a forgotten field."
_WITHOUT_TESTS = (
    "The tests can show them: protocov audit -- pytest. Without tests, the audit goes by annotations and names, in the "
    "working folder or a --package, and imports with the Python that --python names."
)


@click.command("audit", context_settings={"allow_interspersed_args": False})
@click.option("--package", "packages", multiple=True, metavar="NAME", help="A package or module to search.")
@click.option("--python", metavar="PATH", help="The project's Python [default: the command's, or else this one].")
@click.option("--list", "only_lists", is_flag=True, help="Show the pairs without calling them.")
@click.option("--all", "shows_all", is_flag=True, help="List the notes and the undecided fields too.")
@click.option("--write-tests", "test_file", type=PATH, metavar="FILE", help="Write a RoundTrip test for each pair.")
@classes_option
@schema_option
@isolation_options
@output_option
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
def command(
    packages: tuple[str, ...],
    python: str | None,
    only_lists: bool,
    shows_all: bool,
    test_file: Path | None,
    classes: tuple[Path, ...],
    schemas: tuple[str, ...],
    servers: tuple[str, ...],
    writable: tuple[str, ...],
    no_isolation: bool,
    output: Path | None,
    words: tuple[str, ...],
) -> None:
    """Find the project's converters, and the fields that they lose.

    Finds pairs by their annotations and names, and by watching COMMAND if there is one. It then calls them with
    invented input. Imports and calls are isolated: their writes are thrown away, and they reach none of your servers.

    Exits with 1 if data is lost, and with 2 if no pair could be tried.

    In a Maven, Gradle or Go project, or with --classes, it reads the code and runs none of it. The fields that
    converters leave out are no proven losses, so it then exits with 0.
    """
    from protocov.analytics.errors import InputError
    from protocov.analytics.exports import loss_lists
    from protocov.analytics.model.run import Run
    from protocov.analytics.model.scope import Scope
    from protocov.analytics.store.atomic import check_writable
    from protocov.analytics.store.project import new_run_path
    from protocov.analytics.text import plural
    from protocov.collectors.audit.auditor import Auditor, check_test_file, write_test_file
    from protocov.collectors.isolation.sandbox import check_available
    from protocov.collectors.recording.provenance import run_info
    from protocov.collectors.recording.session import Session

    is_python = bool(packages or python or only_lists or test_file or words)
    if is_python and classes:
        raise InputError("--classes reads compiled code, and the other options are for Python. Leave some out.")
    if not is_python:
        from protocov.cli.read_audit import audit_by_reading

        audit_by_reading(classes, schemas, shows_all, output)
    if schemas:
        raise InputError("--schema is for compiled code. Python's converters bring their own classes, so leave it out.")
    if only_lists and (test_file or output):
        raise InputError("--list calls nothing, so it has no tests to write and no run to save. Leave one of them out.")
    if test_file:
        check_test_file(test_file)
    if not only_lists:
        check_writable(output or new_run_path())
    policy = chosen_policy(servers, writable, no_isolation)
    if words:
        check_available(policy)
    with closing(Session.configured((), (), ()) if words else Session(Path())) as session:
        auditor = Auditor(session, policy, packages, python, has_tests=bool(words))
        named = [word for package in packages for word in ("--package", package)]
        if words:
            run = record(session, list(words))
        else:
            run = Run(run_info(["protocov", "audit", *named], session.setup.root), Scope())
        if run.info.interrupted:
            if not only_lists:
                save_run(run, output)
            sys.exit(130)
        with progress("Looking for converters" if only_lists else "Round-tripping converters"):
            results = auditor.examine(only_lists, writes_tests=bool(test_file))
    auditor.add_results(run, results, only_lists)
    if results.interrupted:
        if not only_lists:
            save_run(run, output)
        say("Interrupted before every pair was tried.")
        sys.exit(130)
    if only_lists or not results.verdicts:
        for note in run.info.notes:
            say(f"warning: {note}")
    if not results.verdicts:
        none_found = f"{_NO_PAIR} {_WITH_TESTS if words else _WITHOUT_TESTS}"
        raise InputError("The setting audit.skip leaves no pair to audit." if results.left_out else none_found)
    if only_lists:
        print_lines(loss_lists.pair_lines(results.verdicts))
        return
    print_lines(loss_lists.audit_lines(results.verdicts, shows_all, len(results.left_out)))
    sys.stdout.flush()
    has_losses = any(verdict.losses for verdict in run.verdicts)
    save_run(run, output)
    if test_file and results.tests:
        write_test_file(test_file, results)
        say(f"Wrote {plural(len(results.tests), 'test')} to {test_file}")
    if all(verdict.status == "skipped" for verdict in results.verdicts):
        raise InputError("Every pair was skipped, so nothing was audited. The list above says why.")
    if has_losses:
        check = f"protocov check {output}" if output else "protocov check"
        say(f"To accept these, and fail only on a new one: {check} --update-baseline FILE")
    elif run.info.exit_code:
        say(f"The command failed with exit status {run.info.exit_code}.")
    sys.exit(1 if has_losses else run.info.exit_code)
