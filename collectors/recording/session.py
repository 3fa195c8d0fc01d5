"""Manages one recording: a scratch folder that the measured processes write to, and the environment that names it.

What needs protobuf is imported late, so that `run` can load it while the command is already running.
"""

from __future__ import annotations

import importlib
import marshal
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from protocov.analytics.errors import InputError
from protocov.analytics.gate.settings import load_settings
from protocov.analytics.store.project import project_root
from protocov.collectors.probe import journal, project_files
from protocov.collectors.probe.extensions import EXTENSIONS_FILE
from protocov.collectors.recording.discovery import Setup, files_below, is_builder_module
from protocov.collectors.recording.lending import invite_installed, lent_environment
from protocov.collectors.recording.unreached import Lookout
from protocov.collectors.recording.watchdog import start_watchdog

if TYPE_CHECKING:
    from protocov.analytics.model.run import Run
    from protocov.codegen.schema import Schema
    from protocov.collectors.recording.python_files import BuilderModule

_NEEDED_AFTERWARDS = (
    "collectors.recording.assembly",
    "collectors.recording.provenance",
    "analytics.store.writer",
    "analytics.exports.summary",
    "analytics.gate.opening",
)


class Session:
    def __init__(
        self,
        folder: Path,
        sources: Sequence[Path] = (),
        schema: Schema | None = None,
        proto_paths: Mapping[str, Path] | None = None,
    ) -> None:
        for source in sources:
            if not source.exists():
                raise InputError(f"--source {source}: no such file or folder. Pass a path, not a module's name.")
        self.setup = Setup(
            project_root(folder),
            folder.resolve(),
            [each.resolve() for each in sources],
            schema,
            proto_paths or (schema.paths if schema else {}),
        )
        self.python = ""  # the executable that the command turns out to use
        self._scratch = tempfile.TemporaryDirectory(prefix="protocov-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        modules = [file for top in (self.setup.folder, *self.setup.sources) for file in files_below(top, ".py")]
        self._builder_paths = [path.resolve() for path in modules if is_builder_module(path)]
        self._read_early: dict[Path, BuilderModule] = {}
        settings = {
            "root": str(self.setup.root),
            "sources": [str(each) + os.sep * each.is_dir() for each in self.setup.sources],
            "has_code": bool(sources or self._builder_paths),
        }
        (self.folder / journal.SETTINGS_FILE).write_bytes(marshal.dumps(settings, project_files.MARSHAL_VERSION))
        project_files.write_index(str(self.folder), map(str, modules + self.setup.sources))
        invite_installed(self.folder)
        (self.folder / journal.INTACT_FILE).touch()
        (self.folder / journal.SIGNALS_FOLDER).mkdir()
        self._stop_watchdog = start_watchdog(str(self.folder / journal.SIGNALS_FOLDER))
        self._lookout = Lookout(self.folder)

    @classmethod
    def configured(
        cls, sources: Sequence[Path], schemas: Sequence[str], roots: Sequence[Path], folder: Path = Path()
    ) -> Session:
        """What is not given comes from the project's settings."""
        settings = load_settings(folder=folder)
        schema = None
        if schemas or settings.schema:
            from protocov.codegen.schema import load_schema

            schema = load_schema(schemas or settings.schema, roots or settings.import_roots)
        return cls(folder, sources or settings.source, schema)

    def environment(self) -> dict[str, str]:
        """Returns the variables to add to the command's environment."""
        return {journal.SESSION_VARIABLE: str(self.folder), journal.TEST_VARIABLE: "", **lent_environment()}

    def extend(self, module: str) -> None:
        """Has each measured process start that module too. See probe/extensions.py."""
        with (self.folder / EXTENSIONS_FILE).open("a", encoding="utf-8") as file:
            print(module, file=file)

    def prepare(self) -> None:
        """Does, while the command runs, all of `finish` that does not depend on it."""
        self._lookout.start()
        from protocov.collectors.recording.python_files import unedited_builders

        for name in _NEEDED_AFTERWARDS:
            importlib.import_module(f"protocov.{name}")
        if self.setup.sources:
            importlib.import_module("coverage")
        for path in self._builder_paths:
            # The command may be rewriting it. `finish` reads it again, and reports what is wrong.
            with suppress(OSError, InputError):
                if module := unedited_builders(path, path.read_bytes(), self.setup.root):
                    self._read_early[path] = module

    def finish(self, command: list[str], exit_code: int, interrupted: bool, label: str | None = None) -> Run:
        from protocov.collectors.recording.assembly import Assembly
        from protocov.collectors.recording.provenance import run_info

        info = run_info(command, self.setup.root, label)
        info.exit_code, info.interrupted = exit_code, interrupted
        with closing(Assembly(self.setup, self.folder, info, self._read_early)) as assembly:
            self.python, _ = assembly.processes.newest_python()
            return assembly.run(self._lookout.stop())

    def close(self) -> None:
        self._stop_watchdog()
        self._lookout.stop()
        self._scratch.cleanup()
