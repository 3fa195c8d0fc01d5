"""Tells a project's own folders from those that tools fill with libraries and copies."""

from __future__ import annotations

import os
from pathlib import Path

_LIBRARY_FOLDERS = frozenset(("__pycache__", "node_modules", "site-packages", "dist-packages"))
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# For each name of a folder, the files beside it that show that a tool made it.
_MADE_BESIDE = {
    "target": ("pom.xml", "build.sbt", "Cargo.toml"),
    "build": ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}


def holds_libraries(folder: Path) -> bool:
    """Returns whether the folder is an environment, or a copy that building a Python package left behind."""
    is_copy = folder.parent.name == "build" and folder.name.startswith(("lib", "bdist.", "__editable__"))
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return folder.name in _LIBRARY_FOLDERS or is_copy or is_environment


def holds_copied_schemas(folder: Path) -> bool:
    """Returns whether a tool filled the folder. Maven, Gradle and `go mod vendor` all copy .proto files."""
    marks = [folder.parent / name for name in _MADE_BESIDE.get(folder.name, ())]
    marks += [folder / "modules.txt"] * (folder.name == "vendor")
    marks += [folder / "extracted-include-protos"]  # a Gradle subproject needs no build file of its own
    return holds_libraries(folder) or any(map(os.path.exists, marks))
