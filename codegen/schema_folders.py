"""Finds the .proto files that a folder stands for: those that buf builds, or else all of the project's own."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from protocov.codegen.compiler import run_buf
from protocov.codegen.errors import SchemaError
from protocov.codegen.folders import holds_copied_schemas

_BUF_SETTINGS = ("buf.work.yaml", "buf.yaml")
_VERSION_2 = re.compile(rb"""version["']?\s*:\s*["']?v2""")


class BufModule(NamedTuple):
    """Describes a module of a buf workspace, with absolute paths."""

    root: Path
    includes: tuple[Path, ...]
    excludes: tuple[Path, ...]

    def holds(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.includes)) and not any(map(path.is_relative_to, self.excludes))


class SchemaFolders:
    def __init__(self) -> None:
        self._modules_at = cache(_modules_at)
        self._workspaces_around = cache(_workspaces_around)

    def files_in(self, folder: Path) -> list[Path]:
        """Lists the folder's files. One that buf leaves out wholly is read as a plain one, since it was asked for."""
        built = (self._built_by_buf(folder, workspace) for workspace in self._workspaces_around(folder))
        return sorted(next((files for files in built if files), []) or self._plain_files(folder))

    def modules_beside(self, file: Path) -> list[BufModule]:
        """Returns the modules that a file can import from, which are none outside a buf workspace."""
        workspaces = map(self._modules_at, self._workspaces_around(file.parent))
        return next((modules for modules in workspaces if _is_built(file, modules)), [])

    def _plain_files(self, folder: Path) -> list[Path]:
        in_workspaces: list[Path] = []

        def enters(below: Path) -> bool:
            if below.name.startswith(".") or below.is_symlink():
                return False
            if _has_buf_settings(below):
                in_workspaces.extend(self._built_by_buf(below, _absolute(below)))
            return not _has_buf_settings(below)

        plain = list(_protos_below(folder, enters))
        return plain + in_workspaces

    def _built_by_buf(self, folder: Path, workspace: Path) -> list[Path]:
        modules = self._modules_at(workspace)

        def enters(below: Path) -> bool:
            if below.is_symlink() and below.resolve() in (each.resolve() for each in below.parents):
                return False  # buf follows every link but one that leads in a circle
            leads_to_module = (each.is_relative_to(_absolute(below)) for module in modules for each in module.includes)
            return any(leads_to_module) or _is_built(below, modules)

        return [path for path in _protos_below(folder, enters) if _is_built(path, modules)]


def _is_built(path: Path, modules: list[BufModule]) -> bool:
    return any(module.holds(_absolute(path)) for module in modules)


def _protos_below(folder: Path, enters: Callable[[Path], bool]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        folders[:] = [name for name in folders if not holds_copied_schemas(here / name) and enters(here / name)]
        paths = (here / name for name in names if name.lower().endswith(".proto") and not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _workspaces_around(folder: Path) -> list[Path]:
    """Returns the folders whose settings may govern this one. As in buf, a workspace comes before a lone v1 module."""

    def is_lone_module(each: Path) -> bool:
        return not ((each / "buf.work.yaml").exists() or _VERSION_2.search((each / "buf.yaml").read_bytes()))

    here = _absolute(folder)
    return sorted(filter(_has_buf_settings, (here, *here.parents)), key=is_lone_module)


def _has_buf_settings(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _BUF_SETTINGS)


def _modules_at(workspace: Path) -> list[BufModule]:
    """Asks buf to read its settings. `buf ls-files` would say more, but it downloads the dependencies."""
    result = run_buf(workspace, "config", "ls-modules", "--format=json")
    if result.returncode:
        cause = " ".join(result.stderr.decode(errors="replace").removeprefix("Failure: ").split()).rstrip(".")
        raise SchemaError(f"buf cannot read its settings in {workspace}: {cause}. Correct them.")
    return [
        BufModule(
            workspace / each["path"],
            tuple(workspace / name for name in each.get("includes") or [each["path"]]),
            tuple(workspace / name for name in each.get("excludes", ())),
        )
        for each in map(json.loads, result.stdout.splitlines())
    ]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
