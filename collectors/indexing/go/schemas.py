"""Gives generated Go types their declared names: from their descriptor, from --schema, or from struct tags."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from protocov.codegen.model import File, Message
from protocov.collectors.indexing.go.index import Generated, MessageType, TaggedField
from protocov.collectors.indexing.go.modules import text_of

_SCALARS = {
    "varint": {"bool": "BOOL", "int32": "INT32", "int64": "INT64", "uint32": "UINT32", "uint64": "UINT64"},
    "zigzag32": {"int32": "SINT32"},
    "zigzag64": {"int64": "SINT64"},
    "fixed32": {"uint32": "FIXED32", "int32": "SFIXED32", "float32": "FLOAT"},
    "fixed64": {"uint64": "FIXED64", "int64": "SFIXED64", "float64": "DOUBLE"},
    "bytes": {"string": "STRING", "[]byte": "BYTES"},
}
_LABELS = {"opt": "LABEL_OPTIONAL", "req": "LABEL_REQUIRED", "rep": "LABEL_REPEATED"}
_SOURCE = re.compile(r"^// source: (\S+)", re.MULTILINE)


class Declared(NamedTuple):
    file: File
    names: dict[str, str]  # the full name of each message, by the key of its Go type
    is_inferred: bool = False


def declared_in(generated: Generated, given: Iterable[File]) -> Declared:
    own = _described(generated.descriptor)
    for file in [own] if own else given:
        names = dict(_names(generated.messages, file))
        if own or len(names) == len(generated.messages):
            return Declared(file, names)
    file = File(_inferred(generated))
    return Declared(file, dict(_names(generated.messages, file)), is_inferred=True)


def plain(name: str) -> str:
    """Returns what a declared name has in common with each generator's spelling of it."""
    return re.sub(r"[_.]", "", name).lower()


def _described(data: bytes) -> File | None:
    with suppress(DecodeError, OSError, EOFError, zlib.error):
        proto = FileDescriptorProto.FromString(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
        return File(proto) if proto.name else None
    return None


def _names(types: list[MessageType], file: File) -> Iterator[tuple[str, str]]:
    by_name: dict[str, list[Message]] = {}
    for message in file.all_messages():
        for name in {message.full_name, _go_name(message, file), plain(_go_name(message, file))}:
            by_name.setdefault(name, []).append(message)
    for each in types:
        fields = {one.number for one in each.fields}
        candidates = (
            one for name in (each.registered, each.go_name, plain(each.go_name)) for one in by_name.get(name, ())
        )
        if found := next((one for one in candidates if fields == {field.number for field in one.fields}), None):
            yield each.type, found.full_name


def _go_name(message: Message, file: File) -> str:
    return re.sub(r"^_", "X", message.full_name.removeprefix(f"{file.package}.")).replace(".", "_")


def _inferred(generated: Generated) -> FileDescriptorProto:
    source = _SOURCE.search(text_of(generated.path))
    name = source[1] if source else f"{generated.package}/{generated.path.name.partition('.')[0]}.proto"
    registered = min(
        (each.registered for each in generated.messages if each.registered),
        key=lambda its: its.count("."),
        default=None,
    )
    package = generated.package.rpartition("/")[2] if registered is None else registered.rpartition(".")[0]
    file = FileDescriptorProto(name=name, package=package)
    is_proto3 = any(",proto3" in field.tag for each in generated.messages for field in each.fields)
    file.syntax = "proto3" if is_proto3 else "proto2"
    messages: dict[str, DescriptorProto] = {}
    for each in sorted(generated.messages, key=lambda each: len(each.go_name)):
        outer, _, inner = each.go_name.rpartition("_")
        parent = messages.get(outer) if inner else None
        message = parent.nested_type.add(name=inner) if parent else file.message_type.add(name=each.go_name)
        messages[each.go_name] = message
        for field in each.fields:
            _add_field(message, field, package)
    return file


def _add_field(message: DescriptorProto, tagged: TaggedField, package: str) -> None:
    """Adds the field of a tag like `bytes,2,rep,name=items,proto3`.

    A tag lacks a map's types, so that becomes a list.
    """
    encoding, _, label, *_ = tagged.tag.split(",")
    field = message.field.add(name=tagged.name, number=tagged.number, label=_LABELS.get(label, "LABEL_OPTIONAL"))
    element = re.sub(r"^(\[\]|map\[\w+\])", "", tagged.go_type) if label == "rep" else tagged.go_type
    if scalar := _SCALARS.get(encoding, {}).get(element.lstrip("*")):
        field.type = FieldDescriptorProto.Type.Value(f"TYPE_{scalar}")
    else:
        field.type = field.TYPE_ENUM if encoding == "varint" else field.TYPE_MESSAGE
        field.type_name = f".{package}.{element.rpartition('.')[2].replace('_', '.')}"
    if tagged.oneof:
        if all(each.name != tagged.oneof for each in message.oneof_decl):
            message.oneof_decl.add(name=tagged.oneof)
        field.oneof_index = [each.name for each in message.oneof_decl].index(tagged.oneof)
