"""Reads the schema out of a `_pb2` module's text.

That runs none of the project's code, and so works when protocov is installed apart from the project.
"""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from protocov.codegen.errors import SchemaError

_LITERAL = r"""b?(?:'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+")"""
# As protoc has written it since version 2, and as formatters rewrite it.
_DESCRIPTOR = re.compile(rf"(?:AddSerializedFile\(|serialized_pb\s*=\s*(?:_b)?\(?)\s*((?:{_LITERAL}\s*)++)")


def pb2_module_name(proto_name: str) -> str:
    """Returns the name of the module that protoc makes of a file."""
    return proto_name.removesuffix(".proto").replace("-", "_").replace("/", ".") + "_pb2"


def embedded_file(path: Path) -> FileDescriptorProto | None:
    """Returns the descriptor in a `_pb2` module's text, or None if it holds none that can be read."""
    try:
        match = _DESCRIPTOR.search(path.read_text("latin-1"))
        if match is None:
            return None
        with warnings.catch_warnings(action="ignore"):  # an old protoc wrote escapes that Python now frowns on
            data = ast.literal_eval(f"({match[1]})")
        return FileDescriptorProto.FromString(data.encode("latin-1") if isinstance(data, str) else data)
    except (OSError, SyntaxError, ValueError, DecodeError):
        return None


def files_of(module: str) -> list[FileDescriptor]:
    """Reads the file of a `_pb2` module, or those below a package, from the working folder or its environment."""
    folders = _import_folders()
    for folder in folders:
        base = folder.joinpath(*module.split("."))
        paths = sorted(base.rglob("*_pb2.py")) if base.is_dir() else [base.with_suffix(".py")]
        found = [(proto, path) for path in paths if (proto := embedded_file(path))]
        if found:
            pool = _Pool([*(_compiled_from(proto, path) for proto, path in found), *folders])
            return [pool.add(proto) for proto, _ in found]
    return []


class _Pool:
    def __init__(self, folders: list[Path]) -> None:
        self._folders = list(dict.fromkeys(folders))
        self._pool = descriptor_pool.DescriptorPool()
        self._begun: set[str] = set()

    def add(self, proto: FileDescriptorProto) -> FileDescriptor:
        self._begun.add(proto.name)
        for name in proto.dependency:
            if name not in self._begun:
                self.add(self._imported(name, by=proto.name))
        try:
            self._pool.AddSerializedFile(proto.SerializeToString())
        except Exception as error:  # each runtime raises its own types
            raise SchemaError(f"The _pb2 module of {proto.name} is refused ({error}). Pass the .proto file.") from error
        file: FileDescriptor = self._pool.FindFileByName(proto.name)
        return file

    def _imported(self, name: str, by: str) -> FileDescriptorProto:
        for folder in self._folders:
            proto = embedded_file(folder.joinpath(*pb2_module_name(name).split(".")).with_suffix(".py"))
            if proto and proto.name == name:
                return proto
        raise SchemaError(f"{by} imports {name}, whose _pb2 module was not found. Pass the .proto files.")


def _compiled_from(proto: FileDescriptorProto, path: Path) -> Path:
    """Returns the folder that protoc wrote to, which need not be on the import path."""
    depth = pb2_module_name(proto.name).count(".")
    return path.parents[min(depth, len(path.parents) - 1)]


def _import_folders() -> list[Path]:
    here = Path.cwd()
    return [here, here / "src", *_environment_folders(here), *map(Path, sys.path)]


def _environment_folders(here: Path) -> Iterator[Path]:
    """Yields the package folders of the active environment, and of the environments in the working folder."""
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    local = [mark.parent for pattern in ("*/pyvenv.cfg", ".[tn]ox/*/pyvenv.cfg") for mark in sorted(here.glob(pattern))]
    for environment in (*active, *local):
        yield from environment.glob("lib/python*/site-packages")
        yield from environment.glob("Lib/site-packages")
