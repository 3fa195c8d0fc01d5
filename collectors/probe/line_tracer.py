"""Runs the project's coverage.py as a tracer alone, and gives way to any other use of it.

Left to itself it would examine files and write its database during tests, through whatever they have mocked. So we
choose the files, which also credits an installed copy to the checkout, and its arcs go to the journal. That takes
a few private names, which are the same from coverage.py 7.0 on, and are tried before they are trusted.
"""

from __future__ import annotations

import sys
import threading
from _thread import get_ident
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from importlib.util import find_spec
from types import FrameType
from typing import Any

import coverage
from coverage.disposition import disposition_init
from coverage.exceptions import ConfigError

from protocov.collectors.probe import journal
from protocov.collectors.probe.greenlets import follow_switches
from protocov.collectors.probe.lines import DISPLACED
from protocov.collectors.probe.unmocked import os
from protocov.collectors.probe.wrapping import Function, replace

_REMOVED = "the line tracer was removed, as by a debugger or a RecursionError"
_TRIAL_FILE = "<protocov's trial>"


class LineTracer:
    def __init__(self, measured_as: Callable[[str], str | None], give_up: Callable[[str], None]) -> None:
        self._measured_as = measured_as
        self._give_up = give_up
        self._passed_trial = False
        if coverage.Coverage.current():
            give_up(DISPLACED)
            return
        self._start()
        self._thread, self._trace_function = get_ident(), sys.gettrace()
        replace(coverage.Coverage, "start", self._noticing_others)
        exec(compile("pass", _TRIAL_FILE, "exec"), {})
        self.flush()
        if not self._passed_trial:
            raise RuntimeError(f"version {coverage.__version__} recorded no lines")
        if threading.active_count() > 1:
            journal.record("threads")

    def flush(self) -> None:
        self._coverage._collector.flush_data()
        if sys.gettrace() is None and get_ident() == self._thread and coverage.Coverage.current():
            journal.report_failure(f"the last lines of {journal.test or 'a process'}", RuntimeError(_REMOVED))
            sys.settrace(self._trace_function)

    def forget(self, path: str) -> None:
        """Drops the arcs of this file that have not been flushed."""
        self._coverage._collector.data.get(path, set()).clear()

    def _start(self) -> None:
        concurrency = ["thread", "greenlet"] if find_spec("greenlet") else ["thread"]
        tracer: Any = coverage.Coverage(data_file=None, branch=True, config_file=False, concurrency=concurrency)
        with suppress(ConfigError):  # an older one has no other core
            tracer.set_option("run:core", "ctrace")  # from Python 3.14, the default one cannot tell tests apart
        tracer.set_option("run:disable_warnings", ["trace-changed"])
        tracer.get_data().add_arcs = self._add_arcs
        tracer._should_trace = self._should_trace
        tracer._file_mapper = str
        self._coverage = tracer
        tracer.start()
        if "greenlet" in concurrency:
            follow_switches()

    def _should_trace(self, filename: str, frame: FrameType) -> Any:
        disposition = disposition_init(self._coverage._inorout.disp_class, filename)
        try:
            path = filename if filename == _TRIAL_FILE else self._measured_as(_file_now(filename, frame))
        except Exception as error:
            journal.report_failure(f"the lines of {filename}", error)
            path = None
        disposition.trace, disposition.source_filename = path is not None, path
        return disposition

    def _add_arcs(self, arcs: Mapping[str, Collection[tuple[int, int]]]) -> None:
        by_file = {path: list(taken) for path, taken in arcs.items() if taken}
        self._passed_trial |= (-1, 1) in by_file.pop(_TRIAL_FILE, ())
        if by_file:
            journal.record("arcs", journal.test, by_file)

    def _noticing_others(self, original: Function) -> Function:
        def start(other: coverage.Coverage) -> Any:
            self._give_up(DISPLACED)
            return original(other)

        return start


def _file_now(compiled_as: str, frame: FrameType) -> str:
    """Code that pytest has cached still names the folder that it was compiled in."""
    file = frame.f_globals.get("__file__")
    return file if isinstance(file, str) and os.path.basename(file) == os.path.basename(compiled_as) else compiled_as
