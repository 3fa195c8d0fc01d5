"""Runs the project's coverage.py as a tracer alone, and gives way to any other use of it.

Its public ways fall short. `include` and `switch_context` would examine files and write its database during tests,
through whatever they have mocked, and could not credit an installed copy to the checkout. So we choose the files, and
its arcs go to the journal. The private names are the same from 7.0 on, and are tried before they are trusted.
"""

from __future__ import annotations

import sys
import threading
from _thread import get_ident
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from importlib.util import decode_source, find_spec
from types import CodeType, FrameType
from typing import Any

import coverage
from coverage.disposition import disposition_init
from coverage.exceptions import ConfigError

from protocov.collectors.probe import journal, pausing
from protocov.collectors.probe.libraries.greenlets import follow_switches
from protocov.collectors.probe.project_files import loaded_file
from protocov.collectors.probe.unmocked import os, read_bytes
from protocov.collectors.probe.wrapping import Function, replace, require

_REMOVED = "the line tracer was removed, as by a debugger or a RecursionError"
_TRIAL_FILE = "<protocov's trial>"
_TRIAL = "for each in (1, 2):\n    pass"
_MONITOR_NAMES = ("myid", "local_events", "code_infos", "multiline_maps", "get_multiline_map")


class LineTracer:
    def __init__(self, measured_as: Callable[[str], str | None], displaced: Callable[[], None]) -> None:
        self._measured_as = measured_as
        self._displaced = displaced
        self._trials_passed = 0
        self._monitor: _Monitor | None = None
        if coverage.Coverage.current():
            displaced()
            return
        self._start()
        self._thread, self._trace_function = get_ident(), sys.gettrace()
        replace(coverage.Coverage, "start", self._noticing_others)
        trial = compile(_TRIAL, _TRIAL_FILE, "exec")
        for _ in range(2):  # as two tests
            exec(trial, {})
            self.flush()
        if self._trials_passed != 2:
            raise RuntimeError(f"version {coverage.__version__} recorded no lines")
        if threading.active_count() > 1 and not self._monitor:
            journal.record("threads")

    def flush(self) -> None:
        self._flush_data()
        if self._monitor:
            self._monitor.listen_again()
        elif not (sys.gettrace() or pausing.is_paused()) and get_ident() == self._thread and self._coverage.current():
            journal.report_failure(f"the last lines of {journal.test or 'a process'}", RuntimeError(_REMOVED))
            sys.settrace(self._trace_function)

    def forget(self, path: str) -> None:
        """Drops the arcs of this file that have not been flushed."""
        self._coverage._collector.data.get(path, set()).clear()

    def _start(self) -> None:
        can_monitor = _can_monitor()
        tracer: Any = coverage.Coverage(data_file=None, branch=True, config_file=False, concurrency=["thread"])
        with suppress(ConfigError):  # an older one has no other core
            tracer.set_option("run:core", "sysmon" if can_monitor else "ctrace")
        tracer.set_option("run:disable_warnings", ["trace-changed"])
        tracer.get_data().add_arcs = self._add_arcs
        tracer._should_trace = self._should_trace
        tracer._file_mapper = str
        self._coverage = tracer
        tracer.start()
        self._flush_data = pausing.untraced(tracer._collector.flush_data)
        if can_monitor:
            self._monitor = _Monitor(tracer._collector.tracers[0])
            return
        if hasattr(sys.gettrace(), "concur_id_func"):  # the tracer in C
            pausing.tracer_type = type(sys.gettrace())
        if find_spec("greenlet"):
            follow_switches(_keep_stacks_by)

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
        self._trials_passed += (1, 2) in by_file.pop(_TRIAL_FILE, ())
        if by_file:
            journal.record("arcs", journal.test, by_file)

    def _noticing_others(self, original: Function) -> Function:
        def start(other: coverage.Coverage) -> Any:
            self._displaced()
            return original(other)

        return start


class _Monitor:
    """coverage.py's `sysmon` core switches each event off once it has happened, so it cannot tell tests apart.

    This switches them on again in the functions that a test ran. `sys.monitoring.restart_events` would do so in all
    code, pytest's too, for every test.
    """

    def __init__(self, core: Any) -> None:
        self._monitoring: Any = vars(sys)["monitoring"]
        self._tool, self._events = core.myid, core.local_events()
        self._ran: dict[int, CodeType] = {}  # by id, because hashing code is slow
        self._code_infos = core.code_infos
        self._multiline_maps = core.multiline_maps
        core.get_multiline_map = self._multiline_map
        for name in ("LINE", "PY_RETURN", "BRANCH_LEFT", "BRANCH_RIGHT"):
            self._listen_in(getattr(self._monitoring.events, name))

    def listen_again(self) -> None:
        if not self._monitoring.get_tool(self._tool):  # coverage.py has stopped, as it does at exit
            return
        for code in [self._ran.pop(key) for key in list(self._ran)]:
            self._code_infos[id(code)].last_line = None
            # In one call into C, so that no other thread runs the code between the two steps.
            list(map(self._monitoring.set_local_events, (self._tool,) * 2, (code, code), (0, self._events)))

    def _listen_in(self, event: int) -> None:
        def callback(code: CodeType, *details: Any) -> Any:
            self._ran[id(code)] = code
            return original(code, *details)

        original = self._monitoring.register_callback(self._tool, event, callback)

    def _multiline_map(self, filename: str) -> Any:
        """coverage.py would read the file in the middle of a test, through a mocked `open`."""
        if filename not in self._multiline_maps:
            self._multiline_maps[filename] = {}
            with suppress(Exception):  # it has no file, or that is not Python
                text = decode_source(read_bytes(loaded_file(filename)))
                self._multiline_maps[filename] = vars(sys.modules["coverage.sysmon"])["multiline_map_from_text"](text)
        return self._multiline_maps[filename]


def _can_monitor() -> bool:
    """Before Python 3.14, `sys.monitoring` cannot tell branches apart. The tracer in C is slower, and as right."""
    if sys.version_info < (3, 14) or coverage.version_info < (7, 17):
        return False
    core: Any = sys.modules.get("coverage.sysmon")
    try:
        return bool(
            require(core, "multiline_map_from_text")
            and all(hasattr(core.SysMonitor(), each) for each in _MONITOR_NAMES)
        )
    except (AttributeError, TypeError):
        return False


def _keep_stacks_by(tracer: Any, current: Callable[[], object] | None) -> None:
    """Has the tracer keep a call stack for each result of `current`, or with None go back to its first."""
    if pausing.tracer_type:
        tracer.concur_id_func = current
    else:
        journal.report_failure("the lines of greenlets", RuntimeError("coverage.py lacks its C extension"))


def _file_now(compiled_as: str, frame: FrameType) -> str:
    """Code that pytest has cached still names the folder that it was compiled in."""
    file = frame.f_globals.get("__file__")
    return file if isinstance(file, str) and os.path.basename(file) == os.path.basename(compiled_as) else compiled_as
