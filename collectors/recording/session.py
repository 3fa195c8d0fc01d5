"""One recording: a scratch folder that the measured processes write to, and the environment that names it.

What needs protobuf is imported late, so that `run` can load it while the command is already running.
"""

from __future__ import annotations

import marshal
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from protocov.analytics.errors import InputError
from protocov.analytics.project import project_root
from protocov.analytics.settings import load_settings
from protocov.collectors.probe import journal, project_files
from protocov.collectors.recording.discovery import Scope, files_below, is_builder_module
from protocov.collectors.recording.lending import invite_installed, lent_environment

if TYPE_CHECKING:
    from protocov.analytics.run import Run
    from protocov.codegen.schema import Schema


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
        self.scope = Scope(
            project_root(folder),
            folder.resolve(),
            [each.resolve() for each in sources],
            schema,
            proto_paths or (schema.paths if schema else {}),
        )
        self._scratch = tempfile.TemporaryDirectory(prefix="protocov-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        modules = [file for top in (self.scope.folder, *self.scope.sources) for file in files_below(top, ".py")]
        settings = {
            "root": str(self.scope.root),
            "sources": [str(each) + os.sep * each.is_dir() for each in self.scope.sources],
            "has_code": bool(sources) or any(map(is_builder_module, modules)),
        }
        (self.folder / journal.SETTINGS_FILE).write_bytes(marshal.dumps(settings, project_files.MARSHAL_VERSION))
        project_files.write_index(str(self.folder), map(str, modules + self.scope.sources))
        invite_installed(self.folder)
        (self.folder / journal.INTACT_FILE).touch()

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
        """The variables to add."""
        return {journal.SESSION_VARIABLE: str(self.folder), journal.TEST_VARIABLE: "", **lent_environment()}

    def finish(self, command: list[str], exit_code: int, interrupted: bool, label: str | None = None) -> Run:
        from protocov.collectors.recording.assembly import Assembly
        from protocov.collectors.recording.provenance import run_info

        info = run_info(command, self.scope.root, label)
        info.exit_code, info.interrupted = exit_code, interrupted
        return Assembly(self.scope, self.folder, info).run()

    def close(self) -> None:
        self._scratch.cleanup()
