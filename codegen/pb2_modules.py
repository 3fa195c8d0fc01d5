"""Takes descriptors from importable `_pb2` modules."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from protocov.codegen.errors import SchemaError
from protocov.codegen.pb2_source import files_of, pb2_module_name


def named_files(name: str) -> list[FileDescriptor]:
    """Returns the file of a `_pb2` module, or the files of all such modules below a package."""
    # A module's text is preferred to importing it, which runs the project's code and may need its environment.
    if files := files_of(name):
        return files
    module = _import(name)
    if module is None:
        raise SchemaError(
            f"{name}: no such file, folder or importable module. "
            "Pass a .proto file, a folder of them, a descriptor set, or the dotted name of a _pb2 module."
        )
    below = sorted(
        ".".join((name, *path.relative_to(folder).with_suffix("").parts))
        for folder in getattr(module, "__path__", ())
        for path in Path(folder).rglob("*_pb2.py")
    )
    files = [file for each in (module, *map(_import, below)) if (file := _file_of(each))]
    if not files:
        raise SchemaError(f"{name} is neither a _pb2 module nor a package that holds one. Name one that is.")
    return files


def installed_file(proto_name: str) -> FileDescriptor | None:
    module = pb2_module_name(proto_name)
    file = next(iter(files_of(module)), None) or _file_of(_import(module))
    return file if file and file.name == proto_name else None


def with_imports(file: FileDescriptor, known: dict[str, FileDescriptorProto]) -> None:
    """Adds the file and all that it imports to `known`."""
    pending = [file]
    while pending:
        file = pending.pop()
        if file.name not in known:
            known[file.name] = FileDescriptorProto.FromString(file.serialized_pb)
            pending.extend(file.dependencies)


def _file_of(module: ModuleType | None) -> FileDescriptor | None:
    descriptor = getattr(module, "DESCRIPTOR", None)
    return descriptor if isinstance(descriptor, FileDescriptor) else None


def _import(name: str) -> ModuleType | None:
    if not all(name.split(".")):
        return None
    # As with `python -m`, modules in the working folder are importable.
    folder = os.getcwd()
    sys.path.insert(0, folder)
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            return None
        raise SchemaError(
            f"Importing {name} failed with {type(error).__name__}: {error}. "
            "Make it importable, or pass the .proto file."
        ) from error
    finally:
        sys.path.remove(folder)
