"""Turns the four forms of SCHEMA into one checked set of files."""

from __future__ import annotations

import glob
import graphlib
import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from protocov.codegen import pb2_modules
from protocov.codegen.compiler import compile_files
from protocov.codegen.errors import SchemaError
from protocov.codegen.leniency import allow_json_conflicts
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.proto_text import imports_of
from protocov.codegen.schema_folders import BufModule, SchemaFolders

MAX_FILE_BYTES = 64 * 2**20
_BUF_EXTENSION = 8042


@dataclass(frozen=True)
class Schema:
    files: dict[str, File]  # by import name, each after the files that it imports
    named: frozenset[str]  # the rest are only imported
    paths: dict[str, Path] = field(default_factory=dict)  # where the source text is, if it was given

    def named_files(self) -> list[File]:
        return [file for name, file in self.files.items() if name in self.named]


def load_schema(arguments: Sequence[str], roots: Sequence[Path] = ()) -> Schema:
    for root in roots:
        if not root.is_dir():
            raise SchemaError(f"-I {root}: no such folder. Pass the folder that imports are relative to.")
    loader = _Loader(list(roots))
    for argument in arguments:
        loader.add(argument)
    return loader.finish()


def checked_schema(
    protos: Iterable[FileDescriptorProto], named: Iterable[str], paths: dict[str, Path] | None = None
) -> Schema:
    """Orders the files and has the protobuf runtime accept them, as it must when the classes load."""
    by_name = {proto.name: proto for proto in protos}
    imports = {name: by_name[name].dependency for name in sorted(by_name)}
    try:
        order = list(graphlib.TopologicalSorter(imports).static_order())
    except graphlib.CycleError as error:
        raise SchemaError(f"Imports form a cycle: {' -> '.join(error.args[1])}. Remove one.") from error
    pool = descriptor_pool.DescriptorPool()
    for name in order:
        allow_json_conflicts(by_name[name].message_type)
        try:
            pool.AddSerializedFile(by_name[name].SerializeToString())
        except Exception as error:  # each runtime raises its own types
            raise SchemaError(
                f"{name}: the installed protobuf refuses this file ({error}). Fix it, or upgrade protobuf."
            ) from error
    files = {name: File(by_name[name]) for name in order}
    _require_resolved_types(list(files.values()))
    return Schema(files, frozenset(named), paths or {})


def _require_resolved_types(files: list[File]) -> None:
    """Refuses relative type names, which the runtime takes and no compiler writes."""
    known = {""}.union(*(file.type_names for file in files))
    for file in files:
        for message in file.all_messages():
            if unknown := [each.type_name for each in message.fields if each.type_name not in known]:
                raise SchemaError(f"{file.name}: {unknown[0]} is not a type's full name. Compile the schema again.")


class _Loader:
    def __init__(self, roots: list[Path]) -> None:
        self.given_roots = roots
        self.roots = list(roots)
        self.named_folders: list[Path] = []
        self.finder = SchemaFolders()
        self.buf_modules: dict[BufModule, None] = {}  # in order, and each once
        self.named_sources: dict[Path, tuple[str, Path]] = {}  # real path -> import name, path as given
        self.compiled: dict[str, FileDescriptorProto] = {}
        self.named_compiled: set[str] = set()

    def add(self, argument: str) -> None:
        path = Path(argument)
        if path.is_dir():
            self._add_folder(path)
        elif not path.exists():
            for file in pb2_modules.named_files(argument):
                pb2_modules.with_imports(file, self.compiled)
                self.named_compiled.add(file.name)
        elif path.suffix.lower() == ".proto":
            self._add_source(path, self._root_of(path) or path.parent)
        else:
            self._add_descriptor_set(path)

    def finish(self) -> Schema:
        sources = self._sources_with_imports()
        protos = dict(self.compiled)
        if sources:
            for proto in compile_files({_staged(name): path for name, path in sources.items()}, self.compiled):
                if proto.name not in self.compiled or proto.name in sources:
                    protos[proto.name] = proto
        named = self.named_compiled | {_staged(name) for name, _ in self.named_sources.values()}
        # Vendored copies of protobuf's own files are not the user's schema, unless nothing else was named.
        return checked_schema(protos.values(), named - WELL_KNOWN_FILES or named, sources)

    def _root_of(self, path: Path) -> Path | None:
        return next((root for root in self.given_roots if _relative(path, root) is not None), None)

    def _add_folder(self, folder: Path) -> None:
        found = self.finder.files_in(folder)
        if not found:
            raise SchemaError(
                f"{folder} holds no .proto file, outside hidden folders, environments and build output. "
                "Pass the folder that has the schema."
            )
        self.named_folders.append(folder)
        for path in found:
            self._add_source(path, self._root_of(path) or folder)

    def _add_source(self, path: Path, root: Path) -> None:
        if root not in self.roots:
            self.roots.append(root)
        self.buf_modules |= dict.fromkeys(self.finder.modules_beside(path))
        self.named_sources.setdefault(path.resolve(), (str(_relative(path, root)), path))

    def _add_descriptor_set(self, path: Path) -> None:
        try:
            protos = FileDescriptorSet.FromString(_within_limit(path).read_bytes()).file
        except DecodeError:
            protos = FileDescriptorSet().file
        if not protos or not all(_is_import_name(name) for each in protos for name in (each.name, *each.dependency)):
            raise SchemaError(
                f"{path} is neither a .proto file nor a serialized FileDescriptorSet. "
                "Make one with `protoc --include_imports --descriptor_set_out=FILE`."
            )
        for proto in protos:
            self.compiled[proto.name] = proto
            if not _is_marked_as_import(proto):
                self.named_compiled.add(proto.name)

    def _sources_with_imports(self) -> dict[str, Path]:
        imported: dict[str, Path] = {}
        pending = [name for proto in self.compiled.values() for name in proto.dependency]
        needed_by_descriptors = set(pending)
        for _, path in self.named_sources.values():
            pending.extend(imports_of(_within_limit(path)))
        seen = set(self.compiled)
        while pending:
            name = pending.pop()
            if name in seen or not _is_import_name(name):
                continue
            seen.add(name)
            source = self._find_source(name)
            if not source and (installed := pb2_modules.installed_file(name)):
                pb2_modules.with_imports(installed, self.compiled)
            elif source := source or self._find_library(name):
                imported[name] = source
                pending.extend(imports_of(_within_limit(source)))
            elif name in needed_by_descriptors:
                raise SchemaError(
                    f"The descriptor set imports {name} but does not hold it. "
                    "Make the set with --include_imports, or pass that file's root with -I."
                )
        return self._with_named(imported)

    def _find_source(self, name: str) -> Path | None:
        in_given_roots = (root / name for root in self.given_roots)
        # Modules may share a folder, and a file that one excludes must not hide another's.
        in_modules = (each.root / name for each in self.buf_modules if each.holds(each.root / name))
        in_roots = (root / name for root in self.roots)
        # A file that was named from a deeper folder is still the file that is meant.
        named = (path for real, (_, path) in self.named_sources.items() if real.as_posix().endswith(f"/{name}"))
        return next(filter(Path.is_file, itertools.chain(in_given_roots, in_modules, in_roots, named)), None)

    def _find_library(self, name: str) -> Path | None:
        """Looks in the folders that do not count, such as node_modules, since their files may still be imported."""
        if name.startswith("google/protobuf/"):  # buf has its own
            return None
        return next((path for folder in self.named_folders for path in sorted(folder.rglob(glob.escape(name)))), None)

    def _with_named(self, imported: dict[str, Path]) -> dict[str, Path]:
        """Adds the named files to the imported ones. One that is both takes its import name, so it is compiled once."""
        import_names = {path.resolve(): name for name, path in imported.items()}
        sources = dict(imported)
        for real, (name, path) in self.named_sources.items():
            name = import_names.get(real, name)
            self.named_sources[real] = (name, path)
            other = sources.setdefault(name, path)
            if other.read_bytes() != path.read_bytes():
                raise SchemaError(
                    f"{other} and {path} would both be imported as {name}. "
                    "Pass a folder above both with -I, so that their names differ."
                )
        return sources


def _is_marked_as_import(proto: FileDescriptorProto) -> bool:
    """Returns whether `buf build` marked the file as only a dependency, in the message that it adds to each."""
    unknown: Any = UnknownFieldSet(proto)
    extras = (each.data for each in unknown if each.field_number == _BUF_EXTENSION)
    return any(isinstance(data, bytes) and data.startswith(b"\x08\x01") for data in extras)


def _staged(name: str) -> str:
    """Returns the name with a lower-case suffix, since buf takes no other."""
    return name[:-6] + ".proto" if name.lower().endswith(".proto") else name


def _relative(path: Path, root: Path) -> str | None:
    # A link below the root belongs to it, and so does a path that reaches the root through a link.
    for normalize in (os.path.abspath, os.path.realpath):
        inner, outer = Path(normalize(path)), Path(normalize(root))
        if inner.is_relative_to(outer):
            return inner.relative_to(outer).as_posix()
    return None


def _is_import_name(name: str | bytes) -> bool:
    if isinstance(name, bytes):  # how the runtime hands over text that is not UTF-8
        return False
    path = PurePosixPath(name)
    return bool(path.name) and name.isprintable() and not path.is_absolute() and ".." not in path.parts


def _within_limit(path: Path) -> Path:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SchemaError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    return path
