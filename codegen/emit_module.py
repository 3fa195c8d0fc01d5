"""Emits the files for a schema: a module for each .proto, its map, and the support module."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import resources

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto

from protocov.codegen.emit_classes import MessageEmitter, emit_enum
from protocov.codegen.errors import SchemaError
from protocov.codegen.leniency import default_json_name
from protocov.codegen.marks import MAP_SUFFIX, MARK, ONLY_IMPORTED, RUNTIME_MODULE
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.module_files import map_text
from protocov.codegen.names import module_path
from protocov.codegen.pb2_source import pb2_module_name
from protocov.codegen.printer import Printer, docstring
from protocov.codegen.python_types import ModuleTypes, SchemaNames
from protocov.codegen.schema import Schema

_BYTES_PER_LINE = 40
_RUNTIME_ATTRIBUTES = frozenset(
    (
        *("DESCRIPTOR", "ClearExtension", "ClearField", "CopyFrom", "FindInitializationErrors", "HasField"),
        *("IsInitialized", "ListFields", "MergeFrom", "MergeFromString", "SerializePartialToString"),
        *("SetInParent", "WhichOneof"),
    )
)


def emit_files(schema: Schema) -> Iterator[tuple[str, str]]:
    """Yields each file's path below the output folder, and its text."""
    runtime = resources.files("protocov.codegen").joinpath("runtime.py").read_text(encoding="utf-8")
    yield f"{RUNTIME_MODULE}.py", f"# {MARK}. Do not edit.\n# ruff: noqa\n{runtime}"
    names = SchemaNames(schema)
    origins: dict[str, str] = {}
    for name, file in schema.files.items():
        named = name in schema.named
        if name in WELL_KNOWN_FILES and not named:
            continue
        stem = "/".join(module_path(name))
        if (other := origins.setdefault(stem.lower(), name)) != name:
            raise SchemaError(f"{other} and {name} would both become {stem}.py. Rename one of them.")
        source, line_map = _emit_module(file, names, named)
        yield f"{stem}.py", source
        if named:
            yield f"{stem}{MAP_SUFFIX}", line_map


def _emit_module(file: File, names: SchemaNames, named: bool) -> tuple[str, str]:
    _refuse_shadowing_fields(file)
    types = ModuleTypes(file, names)
    body = Printer()
    for enum in file.enums:
        emit_enum(body, types, enum)
    for message in file.messages:
        MessageEmitter(body, types, message).emit()
    if types.hidden:
        body.print("", "", "# For annotations inside a class where a nested class has the same name.")
        body.print(*(f"_top_{name}: _t.TypeAlias = {name}" for name in sorted(types.hidden)))

    # The head comes last, because the body decides what is imported.
    descriptor = _portable(file.proto)
    head = list(_head(file, types, descriptor, named))
    source = "\n".join((*head, *body.lines, ""))
    methods = (method._replace(line=method.line + len(head)) for method in body.methods)
    return source, map_text(source, descriptor, methods)


def _refuse_shadowing_fields(file: File) -> None:
    for message in file.all_messages():
        for field in message.fields:
            if field.name in _RUNTIME_ATTRIBUTES:
                raise SchemaError(
                    f"{file.name}: the field {message.full_name}.{field.name} would hide the part of "
                    "Python's protobuf runtime that has the same name. Rename it; the wire format stays the same."
                )


def _head(file: File, types: ModuleTypes, descriptor: bytes, named: bool) -> Iterator[str]:
    # protobuf's own files are registered from the installed runtime, whose copy may differ from ours.
    is_stock = file.name in WELL_KNOWN_FILES
    if is_stock:
        types.alias(file.name)
    stock = sorted(types.imports.keys() & WELL_KNOWN_FILES)
    up = "." * len(module_path(file.name))

    yield f"# {MARK}. Do not edit.{'' if named else ONLY_IMPORTED}"
    yield "# ruff: noqa"
    yield '# mypy: disable-error-code="no-any-return"'
    yield from docstring(f"Messages and builders for `{file.name}`.")
    yield from ("", "from __future__ import annotations", "", "import typing as _t", "")
    for name in stock:
        package, _, module = pb2_module_name(name).rpartition(".")
        yield f"from {package} import {module} as {types.imports[name]}"
    yield from [""] * bool(stock)
    yield f"from {up} import {RUNTIME_MODULE} as _rt"
    for name in sorted(types.imports.keys() - WELL_KNOWN_FILES):
        *folders, module = module_path(name)
        yield f"from {up}{'.'.join(folders)} import {module} as {types.imports[name]}"
    exported = [types.own.classes[each.full_name] for each in file.enums]
    exported += [types.own.classes[each.full_name] for each in file.messages]
    yield from ("", "__all__: list[str] = [", *(f'    "{name}",' for name in exported), "]", "")
    yield "_DESCRIPTOR = ("
    for start in range(0, len(descriptor), _BYTES_PER_LINE):
        yield "    " + repr(descriptor[start : start + _BYTES_PER_LINE]).replace("#", "\\x23")
    yield ")"
    yield f"_rt.register({', '.join(['None' if is_stock else '_DESCRIPTOR', *map(types.alias, stock)])})"


def _portable(proto: FileDescriptorProto) -> bytes:
    """Serializes the descriptor without what differs between compilers."""
    bare = FileDescriptorProto()
    bare.CopyFrom(proto)
    bare.ClearField("source_code_info")
    if bare.syntax == "proto2":
        bare.ClearField("syntax")
    for field in _all_fields(bare.message_type, bare.extension):
        if field.json_name == default_json_name(field.name):
            field.ClearField("json_name")
    return bare.SerializeToString(deterministic=True)


def _all_fields(
    messages: Iterable[DescriptorProto], extensions: Iterable[FieldDescriptorProto]
) -> Iterator[FieldDescriptorProto]:
    yield from extensions
    for message in messages:
        yield from message.field
        yield from _all_fields(message.nested_type, message.extension)
