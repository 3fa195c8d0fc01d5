"""Decides which files have their lines measured, and says which of them ran while nothing could trace them."""

from __future__ import annotations

import sys
from hashlib import sha256
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from protocov.codegen.marks import MAP_SUFFIX, MODULE_ENDING, RUNTIME_FILE, accessors_called
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import checkout_file, is_test_path, loaded_file, project_path
from protocov.collectors.probe.unmocked import os, read_bytes

if TYPE_CHECKING:
    from protocov.collectors.probe.libraries.coverage_py import LineTracer

DISPLACED = (
    "another coverage.py ran inside the command and paused ours. "
    "Run it again without: pass --no-cov to pytest, or drop `coverage run`."
)
_OLDEST_COVERAGE = (7, 0)


class Lines:
    def __init__(self, sources: list[str]) -> None:
        self._sources = tuple(map(os.path.normcase, sources))
        self._loaded: set[str] = set()
        self._importing: dict[str, str] = {}  # the digests of files that have not run before
        self._tracer: LineTracer | None = None
        self._obstacle = ""
        try:
            self._start()
        except Exception as error:  # whatever an unknown coverage.py does, the program must go on
            self._give_up(f"coverage.py failed in {sys.executable} ({type(error).__name__}: {error}). Upgrade both.")

    def flush(self) -> None:
        """Writes the arcs taken since the last time, as the current test's."""
        if self._tracer and not self._obstacle:
            self._tracer.flush()

    def builders_imported(self, module: Any) -> None:
        """Importing unedited builders runs no method, only a `def` for each. Those arcs are half of a large run."""
        filename = getattr(module, "__file__", None) or ""
        path = checkout_file(filename)
        if self._tracer and path and path in self._importing and not self._obstacle:
            line_map = loaded_file(filename).removesuffix(".py") + MAP_SUFFIX
            digest = self._importing.pop(path)
            if os.path.isfile(line_map) and digest.encode() in read_bytes(line_map):
                self._tracer.forget(path)

    def forked(self) -> None:
        if not self._obstacle:
            journal.record("tracing", sorted(self._loaded))

    def _start(self) -> None:
        try:
            import coverage
        except ImportError:
            self._give_up(f"{sys.executable} has no coverage.py. Install it there: pip install coverage")
            return
        if coverage.version_info < _OLDEST_COVERAGE:
            self._give_up(f"{sys.executable} has coverage.py {coverage.__version__}. Install 7.0 or later there.")
            return
        from protocov.collectors.probe.libraries.coverage_py import LineTracer

        self._tracer = LineTracer(self._measured_as, lambda: self._give_up(DISPLACED))

    def _measured_as(self, filename: str) -> str | None:
        """Returns the checkout's file that gets the credit for this one's lines, just as the file starts to run."""
        path = checkout_file(filename)
        if path is None:
            return None
        if not (path.endswith(MODULE_ENDING) or os.path.normcase(path).startswith(self._sources)):
            return path if _may_have_sites(filename) else None
        if self._obstacle:
            journal.record("untraced", self._obstacle, [path])
        elif os.path.isfile(loaded := loaded_file(filename)):
            digest = sha256(read_bytes(loaded)).hexdigest()
            if path not in self._loaded:
                self._importing[path] = digest
            journal.record("loaded", path, digest)
            journal.record("tracing", [path])
        self._loaded.add(path)
        return path

    def _give_up(self, obstacle: str) -> None:
        if not self._obstacle:
            self._obstacle = obstacle
            journal.record("untraced", obstacle, sorted(self._loaded))
            sys.addaudithook(self._on_audit_event)
            frame: FrameType | None = sys._getframe()
            while frame:  # those that have begun to run already
                self._measured_as(frame.f_code.co_filename)
                frame = frame.f_back

    def _on_audit_event(self, event: str, args: tuple[Any, ...]) -> None:
        """Python raises "exec" for each module and script that it runs."""
        if event == "exec" and isinstance(args[0], CodeType):
            journal.attempt("some lines", self._measured_as, args[0].co_filename)


def _may_have_sites(filename: str) -> bool:
    """Tells whether the file calls accessors. Its lines show which ran, at far less cost than hooks would."""
    path, loaded = project_path(filename), loaded_file(filename)
    is_application = path and not (is_test_path(path) or path.endswith(RUNTIME_FILE))
    return bool(is_application and os.path.isfile(loaded) and accessors_called(read_bytes(loaded)))
