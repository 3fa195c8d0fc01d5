"""Makes what a Node server tells of its schema into descriptors as a compiler writes them.

protobuf.js rebuilds descriptors from its own model (`toDescriptor` in its ext/descriptor). They have one file for each
package, no imports, relative type names, other names for map entries, and the syntax proto3 whatever they hold.
"""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto

from protocov.codegen import pb2_modules
from protocov.codegen.errors import SchemaError
from protocov.codegen.leniency import default_json_name
from protocov.codegen.model import WELL_KNOWN_FILES, File, qualify

FILE_WITHOUT_PACKAGE = "root.proto"
_DECLARATIONS = ("message_type", "enum_type", "service")


def may_be_from_node(protos: Iterable[FileDescriptorProto]) -> bool:
    return all(each.syntax == "proto3" and not each.dependency for each in protos)


def as_compiled(protos: list[FileDescriptorProto]) -> list[FileDescriptorProto]:
    """Returns valid files. A compiler's own come back with the same meaning."""
    well_known = _well_known_files()
    files = [each for each in protos if each.package != "google.protobuf"]
    known = {name for each in (*files, *well_known.values()) for name in File(each).type_names}
    for file in files:
        _make_valid(file, known)
    try:
        order = _add_imports(files, well_known.values())
    except graphlib.CycleError:
        files = _split_by_depth(files)
        order = _add_imports(files, well_known.values())
    by_name = well_known | {each.name: each for each in files}
    _choose_syntax([by_name[name] for name in order if name not in well_known])
    return [by_name[name] for name in order]


def _well_known_files() -> dict[str, FileDescriptorProto]:
    files: dict[str, FileDescriptorProto] = {}
    for installed in filter(None, map(pb2_modules.installed_file, WELL_KNOWN_FILES)):
        pb2_modules.with_imports(installed, files)
    return files


def _make_valid(file: FileDescriptorProto, known: set[str]) -> None:
    if file.package.startswith("google.") and "/" not in file.name:  # which is how Google's common types are told
        file.name = file.name.replace("_", "/")
    # Extensions are not measured, and protobuf.js lists each among the fields of what it extends as well.
    file.ClearField("extension")
    for name, message in _messages(file.message_type, file.package):
        message.ClearField("extension")
        message.ClearField("reserved_range")  # a range comes with the wrong end
        for field in [each for each in message.field if "." in each.name]:
            message.field.remove(field)
        if not message.options.map_entry:
            _resolve_fields(message, name, known)
    for method in (each for service in file.service for each in service.method):
        method.input_type = _full_name(method.input_type, file.package, known)
        method.output_type = _full_name(method.output_type, file.package, known)


def _resolve_fields(message: DescriptorProto, name: str, known: set[str]) -> None:
    entries = {each.name: each for each in message.nested_type if each.options.map_entry}
    for field in message.field:
        is_named_as_map = field.type_name == _capitalized(field.name) and field.label == field.LABEL_REPEATED
        if is_named_as_map and (entry := entries.get(field.type_name)):
            entry.name = _capitalized(default_json_name(field.name)) + "Entry"
            field.type_name = f".{name}.{entry.name}"
            if (value := entry.field[1]).type_name:  # it is named as from outside the message
                value.type_name = _full_name(value.type_name, name.rpartition(".")[0], known)
        elif field.type_name:
            field.type_name = _full_name(field.type_name, name, known)


def _full_name(name: str, scope: str, known: set[str]) -> str:
    if name.startswith("."):
        return name
    while qualify(scope, name) not in known:
        if not scope:
            raise SchemaError(f"it lacks the type {name}")
        scope = scope.rpartition(".")[0]
    return f".{qualify(scope, name)}"


def _add_imports(files: list[FileDescriptorProto], well_known: Iterable[FileDescriptorProto]) -> list[str]:
    """Returns the names of the files and of all that they import, each after its imports."""
    every = {each.name: each for each in (*well_known, *files)}
    homes = {name: each.name for each in every.values() for name in File(each).type_names}
    for file in files:
        used = {name for _, each in _declarations(file) for name in _types_used(each)}
        file.dependency[:] = sorted({homes[name] for name in used if name in homes} - {file.name})
    imports: dict[str, list[str]] = {}
    pending = [each.name for each in files]
    for name in pending:
        if name not in imports:
            imports[name] = list(every[name].dependency)
            pending += imports[name]
    return list(graphlib.TopologicalSorter(imports).static_order())


def _split_by_depth(files: list[FileDescriptorProto]) -> list[FileDescriptorProto]:
    """Splits packages that use each other, since files cannot. Depth is how many packages a type reaches through."""
    tops = {qualify(file.package, each.name): (file, each) for file in files for _, each in _declarations(file)}
    top_of = {name: top for file in files for name in File(file).type_names for top in _prefixes(name) if top in tops}
    uses = {name: {top_of[used] for used in _types_used(each) if used in top_of} for name, (_, each) in tops.items()}
    depths = dict.fromkeys(tops, 0)
    while depths != (
        deeper := {
            name: max((depths[used] + (tops[used][0] is not file) for used in uses[name]), default=0)
            for name, (file, _) in tops.items()
        }
    ):
        depths = deeper
        if max(depths.values()) > len(tops):
            raise SchemaError("its files import each other")
    parts: dict[str, FileDescriptorProto] = {}
    for file in files:
        for kind, each in _declarations(file):
            name = f"{file.name.removesuffix('.proto')}.{depths[qualify(file.package, each.name)]}.proto"
            part = parts.setdefault(name, FileDescriptorProto(name=name, package=file.package, syntax=file.syntax))
            getattr(part, kind).append(each)
    return list(parts.values())


def _choose_syntax(files: list[FileDescriptorProto]) -> None:
    """Marks as proto2 the files that proto3 would refuse. Each file must come after its imports."""
    closed_enums: set[str] = set()
    for file in files:
        messages = [message for _, message in _messages(file.message_type, file.package)]
        fields = [field for message in messages for field in message.field]
        enums = list(File(file).all_enums())
        if (
            any(message.extension_range for message in messages)
            or any(enum.values and enum.values[0].number for enum in enums)
            or any(each.HasField("default_value") or each.type == each.TYPE_GROUP for each in fields)
            or any(each.type_name[1:] in closed_enums for each in fields)
        ):
            file.syntax = "proto2"
            closed_enums.update(enum.full_name for enum in enums)
        for message in messages:
            message.ClearField("extension_range")
            _mark_optional_fields(message, is_proto3=file.syntax == "proto3")
            for field in message.field:
                field.ClearField("default_value")  # JavaScript spells some of them in its own way


def _mark_optional_fields(message: DescriptorProto, is_proto3: bool) -> None:
    """Marks each `optional` field, which comes as a oneof of its own, and puts that oneof after the real ones."""
    names = dict(enumerate(each.name for each in message.oneof_decl))
    members = [(each, names.get(each.oneof_index, "")) for each in message.field if each.HasField("oneof_index")]
    message.ClearField("oneof_decl")
    indexes: dict[str, int] = {}
    marked = [(field.proto3_optional or oneof == f"_{field.name}", field, oneof) for field, oneof in members]
    for is_optional, field, oneof in sorted(marked, key=lambda each: each[0]):
        if is_optional and not is_proto3:
            field.ClearField("oneof_index")
        else:
            field.oneof_index, field.proto3_optional = indexes.setdefault(oneof, len(indexes)), is_optional
    for oneof in indexes:
        message.oneof_decl.add(name=oneof)


def _declarations(file: FileDescriptorProto) -> list[tuple[str, Any]]:
    return [(kind, each) for kind in _DECLARATIONS for each in getattr(file, kind)]


def _types_used(declaration: Any) -> set[str]:
    if isinstance(declaration, DescriptorProto):
        return {field.type_name[1:] for _, each in _messages([declaration], "") for field in each.field}
    return {name[1:] for each in getattr(declaration, "method", ()) for name in (each.input_type, each.output_type)}


def _messages(messages: Iterable[DescriptorProto], scope: str) -> Iterator[tuple[str, DescriptorProto]]:
    for message in messages:
        yield qualify(scope, message.name), message
        yield from _messages(message.nested_type, qualify(scope, message.name))


def _prefixes(name: str) -> list[str]:
    return [name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)]


def _capitalized(name: str) -> str:
    return name[:1].upper() + name[1:]
