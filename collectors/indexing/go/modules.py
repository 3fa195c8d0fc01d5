"""Lists the packages of Go modules, has the indexer read them, and says which could not be read."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from protocov.collectors.indexing.go.index import Index
from protocov.collectors.indexing.go.toolchain import Go, is_undownloaded

_COLUMNS = "ImportPath,Name,Dir,GoFiles,CgoFiles,Imports,ImportMap,DepOnly,ForTest,Error"
_CONSTRAINT = re.compile(r"^//go:build (.*)", re.MULTILINE)
_MODULE = re.compile(r'^\s*module[\s(]+"?([^\s"]+)', re.MULTILINE)
_Package = dict[str, Any]


@dataclass
class Workspace:
    index: Index = field(default_factory=Index)
    modules: dict[str, Path] = field(default_factory=dict)  # the folder of each module that was read, by its path
    paths: dict[str, Path] = field(default_factory=dict)  # each of their files, by its name in a profile
    dependencies: set[str] = field(default_factory=set)  # the import paths of all other packages
    left_out: set[Path] = field(default_factory=set)  # by build constraints
    unread: dict[str, str] = field(default_factory=dict)  # why, by package; a cause comes before what follows from it
    downloads: Path | None = None  # the module cache


def read_project(folders: Iterable[Path], profiled: Collection[str] = ()) -> Workspace:
    """Indexes the modules. `profiled` names a profile's files; without any, tests are not read."""
    project = Workspace()
    with tempfile.TemporaryDirectory(prefix="protocov-") as scratch:
        for folder in folders:
            if folder not in project.modules.values():  # a workspace brings all its modules at once
                _read(project, Go(folder, Path(scratch)), profiled)
    return project


def module_of(folder: Path) -> Path | None:
    """Returns the nearest folder, from this one up, that holds a go.mod or a go.work."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if is_module(each)), None)


def module_path(folder: Path) -> str:
    """Returns the path that the folder's go.mod declares, or ""."""
    declared = _MODULE.search(text_of(folder / "go.mod")) if (folder / "go.mod").is_file() else None
    return declared[1] if declared else ""


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def is_module(folder: Path) -> bool:
    return (folder / "go.mod").is_file() or (folder / "go.work").is_file()


def files_in(folder: Path) -> Iterator[Path]:
    """Yields the files below a folder, except in folders that hold no code of the project's own."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name not in ("vendor", "testdata", "node_modules")
        )
        yield from (Path(parent, name) for name in sorted(names))


def _read(project: Workspace, go: Go, profiled: Collection[str]) -> None:
    modules = {each["Path"]: Path(each["Dir"]) for each in go.listing("-m", "-json") if "Dir" in each}
    project.modules |= modules
    project.downloads = Path(go.settings["GOMODCACHE"])
    patterns = [str(folder / "...") for folder in modules.values()] or ["./..."]
    arguments = ["-e", "-deps", f"-json={_COLUMNS}", *["-test"] * bool(profiled), *patterns]
    packages = go.listing(*arguments)
    paths = {
        f"{module}/{each.relative_to(top).as_posix()}": each
        for module, top in modules.items()
        for each in _go_files(top)
    }
    unlisted = set(paths.values()) - _files_of(packages)
    if tags := _tags_for(paths[name] for name in profiled if paths.get(name) in unlisted):
        packages = go.listing(*arguments, tags=tags)
    # The program that runs a package's tests is made up by Go.
    packages = [each for each in packages if not (each["ImportPath"].endswith(".test") and each.get("Name") == "main")]
    project.paths |= paths
    project.left_out |= unlisted - _files_of(packages)
    project.dependencies |= {each["ImportPath"] for each in packages if each.get("DepOnly")}
    answer = go.index([_wanted(each, profiled) for each in packages])
    problems = _problems(packages, answer["problems"])
    for each in packages:
        if not each.get("DepOnly") and (problem := problems.get(each["ImportPath"])):
            project.unread.setdefault(each.get("ForTest") or each["ImportPath"], problem)
    # Half-known types would make fields look forgotten.
    for each in answer["files"] or ():
        if each["package"] in problems:
            each.pop("functions", None)
    project.index.add(answer)


def _go_files(module: Path) -> Iterator[Path]:
    """Yields a module's Go files from disk, since `go list` omits a package whose files are all left out."""
    owner = cache(module_of)
    found = (path for path in files_in(module) if path.suffix == ".go" and owner(path.parent) == module.resolve())
    return (path for path in found if not any(part[0] in "._" for part in path.relative_to(module).parts))


def _files_of(packages: list[_Package]) -> set[Path]:
    return {Path(each["Dir"], name) for each in packages for name in _sources(each)}


def _sources(package: _Package) -> list[str]:
    return [*package.get("GoFiles", ()), *package.get("CgoFiles", ())]


def _plain(package: _Package) -> str:
    return str(package["ImportPath"]).partition(" ")[0]


def _wanted(package: _Package, profiled: Collection[str]) -> _Package:
    files = _sources(package)
    # A package is listed again with its tests, and so is each one between it and its external tests.
    indexed = [
        name for name in files if name.endswith("_test.go") == ("ForTest" in package) and not package.get("DepOnly")
    ]
    outlined = [name for name in indexed if f"{_plain(package)}/{name}" in profiled]
    kept = {key: package[key] for key in ("ImportPath", "Dir", "Imports", "ImportMap") if key in package}
    return kept | {"Files": files, "Indexed": indexed, "Outlined": outlined}


def _problems(packages: list[_Package], found: dict[str, str]) -> dict[str, str]:
    """Returns why each package cannot be read. One that imports a missing package, however indirectly, cannot."""
    missing: dict[str, str] = {}
    for each in packages:
        complaint = each.get("Error", {}).get("Err", "")
        # A file to embed that is not built yet stops the compiler, but not the type checker.
        if complaint and not complaint.startswith("pattern "):
            where = _plain(each) if is_undownloaded(complaint) else each["Error"].get("Pos") or _plain(each)
            missing[each["ImportPath"]] = f"{where}: {complaint}"
        elif cause := next((missing[name] for name in each.get("Imports", ()) if name in missing), ""):
            missing[each["ImportPath"]] = cause
    return found | missing


def owner_of(name: str, modules: Iterable[str]) -> str:
    """Returns the path of the module that a profile's file belongs to, or ""."""
    return max((each for each in modules if name.startswith(f"{each}/")), key=len, default="")


def _tags_for(paths: Iterable[Path]) -> list[str]:
    """Returns the build tags that these files ask for."""
    texts = (text_of(path) for path in paths if path.is_file())
    constraints = (match[1] for text in texts if (match := _CONSTRAINT.search(text)))
    tags = {tag for each in constraints for tag in re.findall(r"(?<![!\w.])[\w.]+", re.sub(r"!\(.*?\)", "", each))}
    return sorted(tags - _platform_tags(tags))


def _platform_tags(tags: set[str]) -> set[str]:
    """Returns the tags that Go sets itself. Passing them would mix two systems' standard libraries."""
    systems = (
        "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris unix wasip1 windows zos"
    )
    processors = r"386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm"
    return {tag for tag in tags if tag in systems.split() or re.fullmatch(rf"{processors}|cgo|gc|gccgo|go1\.\d+", tag)}
