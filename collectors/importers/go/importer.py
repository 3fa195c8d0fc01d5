"""Answers what `import` and `audit` ask of Go. Every `audit` loads this module, so it imports the rest late."""

from __future__ import annotations

from pathlib import Path

from protocov.analytics.model.run import Run
from protocov.collectors.importers.go.profiles import is_profile
from protocov.collectors.importers.request import ImportRequest
from protocov.collectors.indexing.go.modules import is_module

PROFILE_SUFFIXES = (".out", ".cov", ".coverprofile")


def is_report(path: Path) -> bool:
    """Returns whether the path is Go's coverage. A missing or empty file goes by its name, to get advice about Go."""
    if path.is_dir():
        return any(path.glob("covmeta.*"))
    is_blank = not path.is_file() or not path.stat().st_size
    return is_profile(path) or (is_blank and path.suffix in PROFILE_SUFFIXES)


def is_project(folder: Path) -> bool:
    return is_module(folder)


def import_run(request: ImportRequest) -> Run:
    from protocov.collectors.importers.go.runs import measure

    return measure(request)


def audit_run(request: ImportRequest) -> Run:
    from protocov.collectors.importers.go.runs import audit

    return audit(request)
