"""Defines what `import`, and `audit` of compiled code, ask of a language."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from protocov.analytics.model.run import Run, RunInfo

if TYPE_CHECKING:
    from protocov.codegen.schema import Schema


class ImportRequest(NamedTuple):
    info: RunInfo
    root: Path  # paths in the run are relative to it
    reports: Sequence[Path] = ()  # without any, the language looks for them
    classes: Sequence[Path] = ()
    sources: Sequence[Path] = ()
    schema: Schema | None = None


class Language(Hashable, Protocol):
    def is_report(self, path: Path) -> bool: ...

    def is_project(self, folder: Path) -> bool:
        """Returns whether that very folder holds one of the language's build files."""

    def import_run(self, request: ImportRequest) -> Run: ...

    def audit_run(self, request: ImportRequest) -> Run:
        """Reads the code, and runs none of it."""
