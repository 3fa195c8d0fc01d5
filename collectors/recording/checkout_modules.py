"""Finds the modules and .proto files of the checkout that declare messages, read without importing or compiling any."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.model.run import Unloaded
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.pb2_source import embedded_file
from protocov.codegen.proto_text import declarations
from protocov.collectors.probe.fields.traced_files import STOCK
from protocov.collectors.recording.declarations import declared_in
from protocov.collectors.recording.discovery import module_name, relative_path
from protocov.collectors.recording.project_python import ProjectPython
from protocov.collectors.recording.stock_schemas import LoadedSchema


class MessageModule(NamedTuple):
    path: Path
    declared: list[tuple[str, str]]  # as Unloaded has them: an owner and a member
    types: frozenset[str]  # the full names of its messages, enums and services
    runtime: str


class CheckoutModules:
    """Only the modules that the command did not load are read."""

    def __init__(
        self, files: list[Path], loaded: list[LoadedSchema], import_path: set[Path], root: Path, python: ProjectPython
    ) -> None:
        self._root = root
        skipped = {root / each.path for each in loaded if each.module}
        self._protos = sorted({path for path in files if path.suffix == ".proto"})
        self.unread: list[str] = []
        self._unloaded: list[MessageModule] = []
        paths = list(dict.fromkeys(path for path in files if path.suffix == ".py" and path not in skipped))
        declared = python.call(declared_in, [str(path) for path in paths if not path.name.endswith("_pb2.py")])
        for path in paths:
            if found := declared.get(str(path)):
                runtime, members = found
                types = frozenset(owner for owner, member in members if not member)
                self._unloaded.append(MessageModule(path, members, types, runtime))
            elif str(path) in declared:
                self.unread.append(relative_path(path, root))
            elif path.name.endswith("_pb2.py"):
                try:
                    self._unloaded += filter(None, [_read_pb2(path)])
                except (OSError, SyntaxError, ValueError, RecursionError):
                    self.unread.append(relative_path(path, root))
        self._by_type = {name: each for each in reversed(self._unloaded) for name in each.types}
        self._known_roots = {
            _import_root(root / each.path, each.module) for each in loaded if each.path and each.module
        }
        self._import_path = import_path

    def unloaded(self) -> list[Unloaded]:
        """Returns what the modules that were not loaded declare, and then what only a .proto file does."""
        found = []
        for module in self._unloaded:
            path = relative_path(module.path, self._root)
            found += [Unloaded(*each, path) for each in module.declared]
        in_modules = {each.qualified.removesuffix("_") for each in found}
        for proto in self._protos:
            path = relative_path(proto, self._root)
            with suppress(OSError):
                named = (each for each in declarations(proto) if each.member or each.keyword == "message")
                declared = (Unloaded(each.owner, each.member, path, each.line) for each in named)
                found += [each for each in declared if each.qualified.removesuffix("_") not in in_modules]
        return [each for each in found if not each.owner.startswith("google.protobuf.")]

    def schema_of(self, file: File) -> LoadedSchema:
        """Finds the module that a test would have to import, for a file that only --schema brought in."""
        found = next((self._by_type[name] for name in sorted(file.declared_names) if name in self._by_type), None)
        if found is None:
            return LoadedSchema(file)
        return LoadedSchema(file, self._import_name(found.path), relative_path(found.path, self._root), found.runtime)

    def _import_name(self, path: Path) -> str:
        """Goes by the modules beside it that were loaded, else by where the command's Python looked for modules."""
        nearest = [folder for folder in path.parents if folder.is_relative_to(self._root)]
        known = [folder for folder in nearest if folder in self._known_roots or _is_top_by_convention(folder)]
        # pytest puts each test's folder on the path, even inside a package.
        searched = [each for each in nearest if each in self._import_path and not (each / "__init__.py").exists()]
        folder = next((each for each in nearest if each in known or each in searched), None)
        if folder is None or (folder == self._root and not _is_module_path(path.relative_to(folder))):
            return module_name(path, self._root)
        return ".".join(path.relative_to(folder).with_suffix("").parts)


def _is_top_by_convention(folder: Path) -> bool:
    """Tells whether an installed project's packages would lie here, which no import path shows."""
    builds = (folder / "pyproject.toml").exists() or (folder / "setup.py").exists()
    return (builds or folder.name == "src") and not (folder / "__init__.py").exists()


def _is_module_path(path: Path) -> bool:
    return all(part.isidentifier() for part in path.with_suffix("").parts)


def _import_root(path: Path, name: str) -> Path | None:
    depth = name.count(".")
    return path.parents[depth] if depth < len(path.parents) else None


def _read_pb2(path: Path) -> MessageModule | None:
    proto = embedded_file(path)
    if proto is None or proto.name in WELL_KNOWN_FILES:
        return None
    file = File(proto)
    declared = [(each.full_name, "") for each in file.all_messages()]
    declared += [(each.full_name, field.name) for each in file.all_messages() for field in each.fields]
    declared += [(each.full_name, value.name) for each in file.all_enums() for value in each.values]
    declared += [(rpc.service, rpc.name) for rpc in file.rpcs]
    return MessageModule(path, declared, file.declared_names, STOCK)
