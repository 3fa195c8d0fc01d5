"""Starts measuring in a process that has a session in its environment."""

from __future__ import annotations

import marshal
import os
from typing import TYPE_CHECKING, Any

from protocov.codegen.marks import RUNTIME_MODULE
from protocov.collectors.probe import imports, journal, links, pb2_tracer, project_files, rpcs
from protocov.collectors.probe.exits import Exits
from protocov.collectors.probe.unmocked import read_bytes
from protocov.collectors.probe.wrapping import Function, replace

if TYPE_CHECKING:
    from protocov.collectors.probe.line_tracer import LineTracer

probe: Probe | None = None


def start() -> None:
    """Does nothing the second time, or when the session has ended."""
    global probe
    folder = os.environ.get(journal.SESSION_VARIABLE, "")
    settings = os.path.join(folder, journal.SETTINGS_FILE)
    if probe is None and folder and os.path.exists(settings):
        probe = Probe(folder, **marshal.loads(read_bytes(settings)))


class Probe:
    def __init__(self, folder: str, root: str, sources: list[str], has_code: bool) -> None:
        self.named_by_pytest = False
        self._sources = sources
        self._lines: LineTracer | None = None
        project_files.begin(root, folder)
        # A process that a test starts works for that test.
        journal.test = os.environ.get(journal.TEST_VARIABLE, "")
        journal.begin(folder)
        if has_code:
            self._trace_lines()
        self._exits = Exits(self._save)
        if hasattr(os, "fork"):
            os.register_at_fork(after_in_child=self._forked)
        imports.watch(
            {
                **pb2_tracer.WATCHED,
                f".{RUNTIME_MODULE}": self._observe_builders,
                "unittest.case": lambda module: replace(module.TestCase, "run", self._naming_test),
                "_pytest.config": self._hook_pytest,
                **rpcs.IMPORT_HOOKS,
            }
        )
        pb2_tracer.adopt_loaded_modules()

    def switch_test(self, name: str) -> None:
        with self._exits:
            links.confirm_all()
            journal.switch_test(name)
            os.environ[journal.TEST_VARIABLE] = name
            if self._lines:
                self._lines.switch_test(name)

    def save(self) -> None:
        self._exits.save()

    def _save(self) -> None:
        if not os.path.isdir(journal.folder):
            return
        links.confirm_all()
        journal.switch_test(journal.test)
        journal.flush()
        if self._lines:
            self._lines.save()
        journal.record_last("saved")

    def _trace_lines(self) -> None:
        # Imported here so that a project with only `_pb2` classes does not pay for coverage.py.
        from protocov.collectors.probe.line_tracer import LineTracer

        self._lines = LineTracer(self._sources)
        journal.record("tracing")

    def _forked(self) -> None:
        journal.begin(journal.folder)
        if self._lines:
            journal.record("tracing")

    def _observe_builders(self, runtime: Any) -> None:
        pb2_tracer.adopt_builders(runtime)
        if self._lines is None:  # the command generated them itself
            self._trace_lines()

    def _hook_pytest(self, config: Any) -> None:
        """Joins each pytest session from inside, since no entry point names us to a project that lacks us."""

        def with_plugin(original: Function) -> Function:
            def init(manager: Any, *args: Any, **kwargs: Any) -> None:
                from protocov.collectors.probe.pytest_names import name_tests

                original(manager, *args, **kwargs)
                name_tests(manager, self)

            return init

        replace(config.PytestPluginManager, "__init__", with_plugin)

    def _naming_test(self, original: Function) -> Function:
        def run(case: Any, *args: Any, **kwargs: Any) -> Any:
            if self.named_by_pytest:
                return original(case, *args, **kwargs)
            outer = journal.test
            self.switch_test(case.id())
            try:
                return original(case, *args, **kwargs)
            finally:
                self.switch_test(outer)

        return run
