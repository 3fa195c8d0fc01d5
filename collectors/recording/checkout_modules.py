"""The modules of the checkout that define messages, found without importing any."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.model.run import Unloaded
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.pb2_source import embedded_file
from protocov.collectors.probe.traced_files import PROTO_PLUS
from protocov.collectors.recording.discovery import module_name, relative_path
from protocov.collectors.recording.stock_schemas import LoadedSchema

_IMPORTS_PROTO_PLUS = re.compile(rb"^(?:import proto\b(?!\.)|from proto import )", re.MULTILINE)
_PROTO_PLUS_BASES = frozenset(("proto.Message", "Message"))
# Imports come after a licence and a docstring at most.
_HEAD_BYTES = 8192


class MessageModule(NamedTuple):
    path: Path
    messages: list[str]  # their full names
    types: frozenset[str]  # those of its enums and services too
    dialect: str


class CheckoutModules:
    """Only the modules that the command did not load are read."""

    def __init__(self, files: list[Path], loaded: list[LoadedSchema], import_path: set[Path], root: Path) -> None:
        self._root = root
        skipped = {root / each.path for each in loaded if each.module}
        self._unloaded = [
            each for path in files if path.suffix == ".py" and path not in skipped and (each := _read(path))
        ]
        self._by_type = {name: each for each in reversed(self._unloaded) for name in each.types}
        self._known_roots = {
            _import_root(root / each.path, each.module) for each in loaded if each.path and each.module
        }
        self._import_path = import_path

    def unloaded(self) -> list[Unloaded]:
        return [
            Unloaded(name, relative_path(each.path, self._root)) for each in self._unloaded for name in each.messages
        ]

    def schema_of(self, file: File) -> LoadedSchema:
        """For a file that only --schema brought in: the module that a test would have to import."""
        found = next((self._by_type[name] for name in sorted(file.declared_names) if name in self._by_type), None)
        if found is None:
            return LoadedSchema(file)
        return LoadedSchema(file, self._import_name(found.path), relative_path(found.path, self._root), found.dialect)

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
    """Where an installed project's packages lie, which no import path shows."""
    builds = (folder / "pyproject.toml").exists() or (folder / "setup.py").exists()
    return (builds or folder.name == "src") and not (folder / "__init__.py").exists()


def _is_module_path(path: Path) -> bool:
    return all(part.isidentifier() for part in path.with_suffix("").parts)


def _import_root(path: Path, name: str) -> Path | None:
    depth = name.count(".")
    return path.parents[depth] if depth < len(path.parents) else None


def _read(path: Path) -> MessageModule | None:
    if path.name.endswith("_pb2.py"):
        proto = embedded_file(path)
        if proto is None or proto.name in WELL_KNOWN_FILES:
            return None
        file = File(proto)
        return MessageModule(path, [each.full_name for each in file.all_messages()], file.declared_names, "stock")
    try:
        with path.open("rb") as source:
            head = source.read(_HEAD_BYTES)
            if not _IMPORTS_PROTO_PLUS.search(head):
                return None
            tree = ast.parse(head + source.read())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None
    messages = list(_proto_plus_messages(tree.body, _proto_plus_package(tree)))
    return MessageModule(path, messages, frozenset(messages), PROTO_PLUS) if messages else None


def _proto_plus_package(tree: ast.Module) -> str:
    """From `__protobuf__ = proto.module(package="shop.v1")`."""
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name("__protobuf__")], ast.Call(_, positional, keywords)):
                for value in [each.value for each in keywords if each.arg == "package"] + positional[:1]:
                    if isinstance(value, ast.Constant):
                        return str(value.value)
    return ""


def _derives_from_message(cls: ast.ClassDef) -> bool:
    return any(ast.unparse(base) in _PROTO_PLUS_BASES for base in cls.bases)


def _proto_plus_messages(body: list[ast.stmt], scope: str) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, ast.ClassDef) and _derives_from_message(statement):
            name = f"{scope}.{statement.name}" if scope else statement.name
            yield name
            yield from _proto_plus_messages(statement.body, name)
