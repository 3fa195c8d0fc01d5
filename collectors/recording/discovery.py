"""Finds a project's builder modules, .proto files and hand-written Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from protocov.codegen.folders import holds_libraries
from protocov.codegen.marks import MODULE_ENDING, RUNTIME_FILE, is_generated

if TYPE_CHECKING:
    from protocov.codegen.schema import Schema

# Outside a package these hold programs, which nobody expects the tests to reach, and which importing would run.
PROGRAM_FOLDERS = frozenset(("benchmarks", "bin", "demo", "doc", "docs", "example", "examples", "samples", "scripts"))


class Setup(NamedTuple):
    """Holds what a recording was asked to measure."""

    root: Path
    folder: Path
    sources: list[Path]
    schema: Schema | None
    proto_paths: Mapping[str, Path]


def files_below(folder: Path, *suffixes: str) -> Iterator[Path]:
    """Leaves out hidden folders, environments, and the copies that building a package leaves behind."""
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = sorted(name for name in folders if not (name.startswith(".") or holds_libraries(here / name)))
        yield from (here / name for name in sorted(names) if name.endswith(suffixes) and (here / name).is_file())
        for link in (here / name for name in folders):
            # os.walk follows no link, which is wise, except for one that leads straight to generated code.
            if link.is_symlink() and (link / RUNTIME_FILE).exists() and not link.resolve().is_relative_to(folder):
                yield from files_below(link.resolve(), *suffixes)


def is_builder_module(path: Path) -> bool:
    return path.name.endswith(MODULE_ENDING) and is_generated(path)


def python_files(sources: Iterable[Path]) -> list[Path]:
    found = (file for source in sources for file in (files_below(source, ".py") if source.is_dir() else [source]))
    return sorted({file.resolve() for file in found if file.name != RUNTIME_FILE})


def module_name(path: Path, root: Path) -> str:
    """Returns the name that the file is most likely imported by."""
    top = path.parent
    while (top / "__init__.py").exists() and top != top.parent:
        top = top.parent
    if top == path.parent and path.is_relative_to(root):  # no __init__.py says where the package begins
        top = root / "src" if path.is_relative_to(root / "src") else root
    return ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")


def relative_path(path: Path, root: Path) -> str:
    on_same_drive = path.drive.lower() == root.drive.lower() or not path.is_absolute()
    text = Path(os.path.relpath(path, root) if on_same_drive else path).as_posix()
    return os.fsencode(text).decode(errors="replace")
