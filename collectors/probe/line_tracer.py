"""Runs coverage.py on builder modules and --source files, and gives way to any other coverage.py."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import threading
from typing import Any

import coverage

from protocov.collectors.probe import journal
from protocov.collectors.probe.wrapping import Function, replace

_BUILDERS = "_builders.py"


class LineTracer(coverage.CoveragePlugin):
    """As a plugin it hears of each file just as that file starts to run."""

    def __init__(self, sources: list[str]) -> None:
        self._sources = tuple(sources)
        self._gave_way = coverage.Coverage.current() is not None
        self._coverage: coverage.Coverage | None = None
        if not self._gave_way:
            self._guarded(self._start)
        replace(coverage.Coverage, "start", self._noticing_others)

    def file_tracer(self, filename: str) -> None:
        if self._is_measured(filename) and os.path.isfile(filename):
            with open(filename, "rb") as file:
                journal.record("loaded", filename, hashlib.file_digest(file, "sha256").hexdigest())

    def switch_test(self, name: str) -> None:
        if self._coverage:
            self._guarded(self._coverage.switch_context, name)

    def save(self) -> None:
        if self._coverage:
            self._guarded(self._coverage.save)
        if self._gave_way:
            modules = [vars(module) for module in list(sys.modules.values()) if type(module) is type(sys)]
            files = {os.path.realpath(each["__file__"]) for each in modules if isinstance(each.get("__file__"), str)}
            journal.record("displaced", sorted(filter(self._is_measured, files)))

    def _start(self) -> None:
        # `?` stands in for the characters that coverage.py's patterns give a meaning.
        patterns = [re.sub(r"[*\[\]$]", "?", each) + ("*" if each.endswith(os.sep) else "") for each in self._sources]
        self._coverage = tracer = coverage.Coverage(
            data_file=os.path.join(journal.folder, journal.ARCS_PREFIX),
            data_suffix=True,
            branch=True,
            config_file=False,
            include=[f"*{_BUILDERS}", *patterns],
            plugins=[lambda registry: registry.add_file_tracer(self)],
        )
        # From Python 3.14 the default core cannot tell tests apart.
        tracer.set_option("run:core", "ctrace")
        tracer.set_option("run:disable_warnings", ["no-data-collected", "trace-changed", "dynamic-conflict"])
        tracer.start()
        tracer.switch_context(journal.test)
        if threading.active_count() > 1:
            journal.record("threads")

    def _noticing_others(self, original: Function) -> Function:
        def start(other: coverage.Coverage) -> Any:
            self._gave_way = True
            return original(other)

        return start

    def _is_measured(self, filename: str) -> bool:
        return filename.endswith(_BUILDERS) or filename.startswith(self._sources)

    def _guarded(self, action: Function, *args: str) -> None:
        try:
            action(*args)
        except Exception:  # a full disk must fail the run, not the user's test
            journal.report_loss()
