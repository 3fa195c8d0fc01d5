"""Records the run of `pytest --protocov`."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any

import pytest

from protocov.collectors.probe import startup


def attach(config: pytest.Config, options: argparse.Namespace) -> None:
    """Under `protocov run`, the probe is there already and `--protocov` has nothing to add."""
    if startup.probe is None:
        config.pluginmanager.register(_Recorder(config, options))


class _Recorder:
    """Imports what it needs when it needs it, because under `protocov run` it is never made."""

    def __init__(self, config: pytest.Config, options: argparse.Namespace) -> None:
        from protocov.analytics.errors import InputError
        from protocov.analytics.store.project import new_run_path
        from protocov.codegen.errors import SchemaError
        from protocov.collectors.recording.session import Session

        self._errors = (InputError, SchemaError)
        self._output = Path(options.protocov_output or new_run_path()).absolute()
        self._command = ["pytest", *config.invocation_params.args]
        self._summary: list[str] = []
        try:
            self._session = Session.configured(list(map(Path, options.protocov_source)), options.protocov_schema, [])
        except self._errors as error:
            raise pytest.UsageError(f"protocov: {error}") from error
        config.add_cleanup(self._session.close)
        os.environ.update(self._session.environment())
        startup.start()
        if startup.probe:
            startup.probe.name_pytests_tests(config.pluginmanager)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Saves the run last, so that xdist's workers have ended."""
        from protocov.analytics.exports.summary import saved_lines
        from protocov.analytics.gate.opening import apply_settings, record_exclusions
        from protocov.analytics.gate.settings import load_settings
        from protocov.analytics.store.writer import write_run

        if startup.probe:
            startup.probe.save()
        status = session.exitstatus
        try:
            run = self._session.finish(self._command, int(status), status == pytest.ExitCode.INTERRUPTED)
            settings = load_settings()
            record_exclusions(run, settings)
            write_run(run, self._output)
            apply_settings(run, settings)
            problems = run.info.refusals
            self._summary = [*saved_lines(run, self._output), *(f"warning: {note}" for note in run.info.notes)]
        except self._errors as error:
            problems = [str(error)]
        self._summary += [f"error: {problem}" for problem in problems]
        if problems and not status:
            session.exitstatus = 2

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("protocov")
        for line in self._summary:
            terminalreporter.write_line(line)
