"""Lists the project's own modules, for an audit that names no package and runs no tests."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from protocov.collectors.audit.modules import Module, is_importable
from protocov.collectors.recording.discovery import files_below

# Outside a package, these hold programs, which importing would run.
_PROGRAM_FOLDERS = frozenset(("benchmarks", "bin", "doc", "docs", "examples", "samples", "scripts", "tools"))


def own_modules(folder: Path) -> Iterator[tuple[Module, Path]]:
    """Each with the folder that it is imported from."""
    for path in files_below(folder, ".py"):
        root = _import_root(path, folder)
        parts = path.relative_to(root).with_suffix("").parts
        module = Module(".".join(parts).removesuffix(".__init__"), str(path))
        outside = [
            each.name for each in path.relative_to(folder).parents if not (folder / each / "__init__.py").exists()
        ]
        if not is_importable(path.relative_to(folder).as_posix(), module.name) or _PROGRAM_FOLDERS.intersection(
            outside
        ):
            continue
        if (path.parent / "__init__.py").exists() or module.mentions_protobuf():
            yield module, root


def _import_root(path: Path, folder: Path) -> Path:
    for parent in path.parents:
        if parent.name == "src" and parent.is_relative_to(folder) and not (parent / "__init__.py").exists():
            return parent
    packages = [parent for parent in path.parents if (parent / "__init__.py").exists()]
    return packages[-1].parent if packages else folder
