"""Starts measuring in a process that has a session in its environment."""

from __future__ import annotations

import marshal
import sys
from typing import TYPE_CHECKING, Any

from protocov.codegen.marks import MODULE_SUFFIX, RUNTIME_MODULE
from protocov.collectors.mutation import ORDERS_FILE
from protocov.collectors.probe import children, imports, journal, links, pb2_tracer, project_files, rpcs, runtimes
from protocov.collectors.probe.exits import Exits
from protocov.collectors.probe.unmocked import os, read_bytes
from protocov.collectors.probe.wrapping import Function, replace

if TYPE_CHECKING:
    from protocov.collectors.probe.lines import Lines

# In a session's folder, this asks for the calls of converters to be watched. It names installed packages that count.
WATCH_FILE = "watch"

probe: Probe | None = None


def start() -> None:
    """Does nothing the second time, or when the session has ended."""
    global probe
    folder = os.environ.get(journal.SESSION_VARIABLE, "")
    settings = os.path.join(folder, journal.SETTINGS_FILE)
    if probe is None and folder and os.path.exists(settings):
        probe = Probe(folder, **marshal.loads(read_bytes(settings)))
        if os.path.exists(os.path.join(folder, WATCH_FILE)):
            from protocov.collectors.audit import watcher

            watcher.start(folder)


class Probe:
    def __init__(self, folder: str, root: str, sources: list[str], has_code: bool) -> None:
        self.named_by_pytest = False
        self._sources = sources
        self._lines: Lines | None = None
        project_files.begin(root, folder)
        # A process that a test starts works for that test.
        journal.test = os.environ.get(journal.TEST_VARIABLE, "")
        journal.begin(folder)
        journal.record("python", sys.executable or "")
        children.hide_added_variables()
        self._exits = Exits(self._save)
        self._mutating = None
        if os.path.exists(os.path.join(folder, ORDERS_FILE)):
            from protocov.collectors.mutation.inside import Mutating

            self._mutating = Mutating()
        self._records = not (self._mutating and self._mutating.is_trial)
        if has_code:
            self._trace_lines()
        if hasattr(os, "fork"):
            os.register_at_fork(after_in_child=self._forked)
        imports.watch(
            {
                "google.protobuf": self._protobuf_loaded,
                **pb2_tracer.WATCHED,
                f".{RUNTIME_MODULE}": self._observe_builders,
                MODULE_SUFFIX: self._builders_imported,
                "unittest.case": lambda module: replace(module.TestCase, "run", self._naming_test),
                "_pytest.config": self._hook_pytest,
                "subprocess": lambda module: children.follow(module, folder, lambda: journal.test),
                **runtimes.IMPORT_HOOKS,
                **rpcs.IMPORT_HOOKS,
            }
        )
        pb2_tracer.adopt_loaded_modules()

    def switch_test(self, name: str) -> None:
        with self._exits:
            self._end_test(name)
            if journal.TEST_VARIABLE in os.environ:
                journal.attempt("which test started a process", os.environ.__setitem__, journal.TEST_VARIABLE, name)

    def save(self) -> None:
        self._exits.save()

    def _end_test(self, next_test: str) -> None:
        journal.attempt("some field reads", links.confirm_all)
        if self._lines:
            journal.attempt("some lines", self._lines.flush)
        journal.attempt("the names of some tests", journal.switch_test, next_test)

    def _save(self) -> None:
        if not os.path.isdir(journal.folder):
            return
        self._end_test(journal.test)
        journal.flush()
        journal.attempt("the messages of other runtimes", runtimes.record_other_messages)
        # It tells by what name a module that was never loaded would be imported.
        journal.record("import path", [project_files.loaded_file(each) for each in sys.path if isinstance(each, str)])
        journal.record_last("saved")

    def _trace_lines(self) -> None:
        if not self._records:
            return
        # Imported here so that a project with only `_pb2` classes does not pay for coverage.py.
        from protocov.collectors.probe.lines import Lines

        self._lines = Lines(self._sources)
        self._exits.save_on_sigterm()

    def _protobuf_loaded(self, protobuf: Any) -> None:
        if runtimes.is_supported("protobuf", getattr(protobuf, "__version__", "")) and self._records:
            self._exits.save_on_sigterm()

    def _forked(self) -> None:
        if journal.folder and self._records:
            journal.begin(journal.folder)
        if self._lines:
            self._lines.forked()

    def _observe_builders(self, runtime: Any) -> None:
        pb2_tracer.adopt_builders(runtime)
        if self._lines is None:  # the command generated them itself
            self._trace_lines()

    def _builders_imported(self, module: Any) -> None:
        if self._lines:
            self._lines.builders_imported(module)

    def _hook_pytest(self, config: Any) -> None:
        """Joins each pytest session from inside, since no entry point names us to a project that lacks us."""

        def with_plugin(original: Function) -> Function:
            def init(manager: Any, *args: Any, **kwargs: Any) -> None:
                original(manager, *args, **kwargs)
                journal.attempt("the names of tests", self._name_pytests_tests, manager)

            return init

        replace(config.PytestPluginManager, "__init__", with_plugin)

    def _name_pytests_tests(self, manager: Any) -> None:
        if runtimes.is_supported("pytest", sys.modules["_pytest"].__version__):
            from protocov.collectors.probe.pytest_names import name_tests

            name_tests(manager, self)
            if self._mutating:
                self._mutating.join_pytest(manager)

    def _naming_test(self, original: Function) -> Function:
        def run(case: Any, *args: Any, **kwargs: Any) -> Any:
            if self.named_by_pytest:
                return original(case, *args, **kwargs)
            outer, name = journal.test, _name_of(case)
            if self._mutating and name in self._mutating.left_out:
                return None
            switch(name)
            try:
                return original(case, *args, **kwargs)
            finally:
                switch(outer)

        def switch(name: str) -> None:
            self.switch_test(name)
            if self._mutating:
                self._mutating.begin_turn(name)

        return run


def _name_of(case: Any) -> str:
    try:
        return str(case.id())
    except Exception:  # a test may have its own use for that attribute
        return f"{type(case).__module__}.{type(case).__qualname__}.{getattr(case, '_testMethodName', '')}"
