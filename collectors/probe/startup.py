"""Starts measuring in a process that has a session in its environment."""

from __future__ import annotations

import marshal
import sys
from typing import TYPE_CHECKING, Any

from protocov.codegen.marks import MODULE_SUFFIX, RUNTIME_MODULE
from protocov.collectors.probe import children, imports, journal, origins, project_files, rpcs, unsupported
from protocov.collectors.probe.exits import Exits
from protocov.collectors.probe.extensions import start_extensions
from protocov.collectors.probe.fields import links, traced_fields
from protocov.collectors.probe.libraries import pytest_
from protocov.collectors.probe.runtimes import RUNTIMES
from protocov.collectors.probe.stock.schemas import adopt_loaded_modules
from protocov.collectors.probe.unmocked import os, read_bytes
from protocov.collectors.probe.wrapping import Function, replace

if TYPE_CHECKING:
    from protocov.collectors.probe.lines import Lines

probe: Probe | None = None


def start() -> None:
    """Starts the probe. It does nothing the second time, or when the session has ended."""
    global probe
    folder = os.environ.get(journal.SESSION_VARIABLE, "")
    settings = os.path.join(folder, journal.SETTINGS_FILE)
    if probe is None and folder and os.path.exists(settings):
        probe = Probe(folder, **marshal.loads(read_bytes(settings)))


class Probe:
    def __init__(self, folder: str, root: str, sources: list[str], has_code: bool) -> None:
        self._named_by_pytest = False
        self._sources = sources
        self._lines: Lines | None = None
        project_files.begin(root, folder)
        # A process that a test starts works for that test.
        journal.test = os.environ.get(journal.TEST_VARIABLE, "")
        journal.begin(folder)
        journal.record("python", sys.executable or "", sys.version_info[:2])
        children.hide_added_variables()
        origins.runtimes = RUNTIMES
        self._extensions = start_extensions(folder)
        self._records = all(each.records for each in self._extensions)
        self._exits = Exits(self._save)
        if has_code:
            self._trace_lines()
        if hasattr(os, "fork"):
            os.register_at_fork(after_in_child=self._forked)
        imports.watch(
            [
                ("google.protobuf", self._protobuf_loaded),
                *(hook for runtime in RUNTIMES for hook in runtime.import_hooks()),
                (f".{RUNTIME_MODULE}", self._builders_generated),
                (MODULE_SUFFIX, self._builders_imported),
                ("unittest.case", lambda module: replace(module.TestCase, "run", self._naming_test)),
                (pytest_.CONFIG_MODULE, lambda module: pytest_.on_each_session(module, self._join_pytest)),
                ("subprocess", lambda module: children.follow(module, folder, lambda: journal.test)),
                *unsupported.IMPORT_HOOKS,
                *rpcs.IMPORT_HOOKS,
            ]
        )
        adopt_loaded_modules()

    def name_pytests_tests(self, manager: Any) -> None:
        from protocov.collectors.probe.pytest_names import TestNames

        self._named_by_pytest = True
        manager.register(TestNames(self.switch_test))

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
        if not (self._records and os.path.isdir(journal.folder)):
            return
        self._end_test(journal.test)
        journal.flush()
        journal.attempt("the messages of other runtimes", unsupported.record_other_messages)
        for runtime in RUNTIMES:
            journal.attempt(f"some {runtime.name} messages", runtime.before_saving)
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
        if unsupported.is_supported("protobuf", getattr(protobuf, "__version__", "")) and self._records:
            self._exits.save_on_sigterm()

    def _forked(self) -> None:
        if journal.folder and self._records:
            journal.begin(journal.folder)
            traced_fields.forget_facts()
        if self._lines:
            self._lines.forked()

    def _builders_generated(self, runtime: Any) -> None:
        if self._lines is None:  # the command generated them itself
            self._trace_lines()

    def _builders_imported(self, module: Any) -> None:
        if self._lines:
            self._lines.builders_imported(module)

    def _join_pytest(self, manager: Any) -> None:
        try:
            if unsupported.is_supported("pytest", pytest_.version()):
                self.name_pytests_tests(manager)
                for extension in self._extensions:
                    extension.join_pytest(manager)
        except Exception as error:
            journal.report_failure("the names of tests", error)

    def _naming_test(self, original: Function) -> Function:
        def run(case: Any, *args: Any, **kwargs: Any) -> Any:
            if self._named_by_pytest:
                return original(case, *args, **kwargs)
            outer, name = journal.test, _name_of(case)
            if any(name in each.left_out for each in self._extensions):
                return None
            switch(name)
            try:
                return original(case, *args, **kwargs)
            finally:
                switch(outer)

        def switch(name: str) -> None:
            self.switch_test(name)
            for extension in self._extensions:
                extension.begin_turn(name)

        return run


def _name_of(case: Any) -> str:
    try:
        return str(case.id())
    except Exception:  # a test may have its own use for that attribute
        return f"{type(case).__module__}.{type(case).__qualname__}.{getattr(case, '_testMethodName', '')}"
