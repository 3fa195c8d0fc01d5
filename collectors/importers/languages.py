"""Lists the languages whose code and reports can be read, and tells which of them a command means."""

from __future__ import annotations

from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.store.merge import merge_runs
from protocov.collectors.importers.go import importer as go
from protocov.collectors.importers.jacoco import importer as jvm
from protocov.collectors.importers.request import ImportRequest, Language

LANGUAGES: list[Language] = [go, jvm]


def import_run(request: ImportRequest) -> Run:
    if not request.reports:
        language = jvm if request.classes else language_of(Path(), request.root)
        if language is None:
            raise InputError(
                "This is no Maven, Gradle or Go project, so there is no report to find. Name a JaCoCo XML report or "
                "a Go cover profile. For Python, record a run with `protocov run -- pytest`."
            )
        return language.import_run(request)
    # The reader of JaCoCo's reports says what any other file is.
    reports = grouped(request.reports, lambda path: next((each for each in LANGUAGES if each.is_report(path)), jvm))
    runs = [(str(its[0]), language.import_run(request._replace(reports=its))) for language, its in reports.items()]
    return merge_runs(runs) if len(runs) > 1 else runs[0][1]


def language_of(folder: Path, root: Path) -> Language | None:
    """Chooses the language by the nearest build file, up to the project's root. In one folder, Python's comes first."""
    folder = folder.resolve()
    for each in (folder, *(parent for parent in folder.parents if parent.is_relative_to(root))):
        if _builds_python(each):
            return None
        if language := next((one for one in LANGUAGES if one.is_project(each)), None):
            return language
    return None


def _builds_python(folder: Path) -> bool:
    """Returns whether the folder builds a Python package. A pyproject.toml may hold only protocov's settings."""
    settings = folder / "pyproject.toml"
    text = settings.read_bytes() if settings.is_file() else b""
    return (folder / "setup.py").is_file() or b"[project]" in text or b"[build-system]" in text
