"""Finds the reports, the classes and the sources of a Maven or Gradle project."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from protocov.analytics.errors import InputError

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_CLASSES = ("target/classes", "target/test-classes", "build/classes/*/*")
_REPORTS = (
    *("target/site/*/jacoco*.xml", "target/jacoco*/jacoco*.xml", "target/jacoco*.xml"),
    *("build/reports/jacoco/**/*.xml", "build/reports/kover/*.xml"),
)
_OUTSIDE_MODULES = frozenset(("src", "target", "build", "buildSrc", "node_modules"))
_SOURCE_SUFFIXES = (".java", ".kt", ".scala", ".groovy")
LONGEST_SIGNATURE = 8  # in lines, from a method's name to its first code
_RECENT_FILES = 16


def is_project(folder: Path) -> bool:
    return any((folder / each).is_file() for each in _BUILD_FILES)


def top_of(folder: Path, root: Path) -> Path | None:
    """Returns the outermost project around the folder, since the schema is often in another of its modules."""
    folder = folder.resolve()
    around = [folder, *(each for each in folder.parents if each.is_relative_to(root))]
    return next(filter(is_project, reversed(around)), None)


def classes_below(top: Path) -> list[Path]:
    return [each for each in _in_modules(top, _CLASSES) if each.is_dir()]


def reports_below(top: Path) -> list[Path]:
    return _in_modules(top, _REPORTS)


def unbuilt_sources(top: Path) -> Iterator[Path]:
    """Yields the application's source files in each module that has no class yet."""
    for module in _modules_below(top):
        classes = (one for pattern in _CLASSES for each in module.glob(pattern) for one in each.rglob("*.class"))
        if not any(classes):
            yield from (each for each in sorted(module.glob("src/main/**/*.*")) if each.suffix in _SOURCE_SUFFIXES)


def module_of(path: Path) -> Path:
    """Returns the folder whose build made that file or folder or, if that is not known, the one that holds it."""
    path = path.resolve()
    return next((each.parent for each in path.parents if each.name in ("target", "build")), path.parent)


def _in_modules(top: Path, patterns: Sequence[str]) -> list[Path]:
    found = (each for module in _modules_below(top) for pattern in patterns for each in module.glob(pattern))
    return sorted({Path(os.path.relpath(each)) for each in found})


def _modules_below(top: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(top):
        if not {"target", "build", "src"}.isdisjoint(folders):
            yield Path(parent)
        folders[:] = [each for each in folders if each not in _OUTSIDE_MODULES and not each.startswith(".")]


class Sources:
    """Finds source files in a listing of the folders, so that a path in a report cannot open just any file."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._by_name: dict[str, set[Path]] = defaultdict(set)
        self.text = lru_cache(_RECENT_FILES)(_text)
        self.lines = lru_cache(_RECENT_FILES)(lambda path: self.text(path).split("\n"))
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"--source {folder}: no such folder. Pass the folder that holds the Java sources.")
            for parent, inner, names in os.walk(folder.resolve()):
                inner[:] = [each for each in inner if not each.startswith(".") and each != "node_modules"]
                for name in (each for each in names if each.endswith(_SOURCE_SUFFIXES)):
                    self._by_name[name].add(Path(parent, name))

    def find(self, file: str, module: Path, group: str = "", methods: Iterable[tuple[str, int]] = ()) -> Path | None:
        """Finds a source file.

        Of namesakes, it takes the one with those methods near their lines, or else the module's.
        """
        package, _, name = file.rpartition("/")
        found = [each for each in self._by_name[name] if each.as_posix().endswith(f"/{file}")]
        if not found:  # only Java must keep a file in its package's folder
            declaration = re.compile(rf"^package +{re.escape(package.replace('/', '.'))}\b(?!\.)", re.MULTILINE)
            found = [each for each in self._by_name[name] if declaration.search(self.text(each).replace("`", ""))]
        if len(found) < 2:
            return next(iter(found), None)
        named = list(methods)

        def fit(path: Path) -> tuple[int, bool, int]:
            lines = self.lines(path)
            near = sum(
                any(name in each for each in lines[max(line - LONGEST_SIGNATURE, 0) : line]) for name, line in named
            )
            return near, group.rpartition("/")[2] in path.parts, len(set(path.parents) & {module, *module.parents})

        best, second, *_ = sorted(found, key=fit, reverse=True)
        return best if fit(best) > fit(second) or self.text(best) == self.text(second) else None


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
