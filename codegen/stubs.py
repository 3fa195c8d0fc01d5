"""Prints a descriptor back as .proto text, because buf can import source files only.

The text declares the same names and types, which is all that an importer needs. The real descriptor
replaces the stub's after compiling.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from protocov.codegen.model import Enum, File, Message

_LAST_FIELD_NUMBER = 2**29 - 1


def stub_source(proto: FileDescriptorProto) -> str:
    file = File(proto)
    # An edition can express both proto2's closed enums and proto3's open ones.
    lines = ['edition = "2023";', "option features.json_format = LEGACY_BEST_EFFORT;"]
    if file.package:
        lines.append(f"package {file.package};")
    for index, name in enumerate(proto.dependency):
        public = "public " if index in proto.public_dependency else ""
        lines.append(f"import {public}{json.dumps(name, ensure_ascii=False)};")
    lines.extend(_declarations(file.messages, file.enums, proto.extension))
    return "\n".join(lines)


def _declarations(
    messages: Iterable[Message], enums: Iterable[Enum], extensions: Iterable[FieldDescriptorProto]
) -> Iterator[str]:
    for enum in enums:
        yield f"enum {enum.name} {{"
        if enum.closed:
            yield "option features.enum_type = CLOSED;"
        if enum.proto.options.allow_alias:
            yield "option allow_alias = true;"
        yield from (f"{value.name} = {value.number};" for value in enum.values)
        yield "}"
    for message in messages:
        yield f"message {message.name} {{"
        for field, proto in zip(message.fields, message.proto.field, strict=True):
            if field.label == "map":
                value = f".{field.type_name}" if field.type_name else field.kind
                yield f"map<{field.key_kind}, {value}> {field.name} = {field.number};"
            else:
                yield _field(proto)
        for span in message.proto.extension_range:
            yield f"extensions {span.start} to {min(span.end - 1, _LAST_FIELD_NUMBER)};"
        yield from _declarations(message.messages, message.enums, message.proto.extension)
        yield "}"
    for extension in extensions:
        yield f"extend {extension.extendee} {{ {_field(extension)} }}"


def _field(proto: FieldDescriptorProto) -> str:
    label = "repeated " if proto.label == proto.LABEL_REPEATED else ""
    kind = proto.type_name or FieldDescriptorProto.Type.Name(proto.type)[5:].lower()
    encoding = " [features.message_encoding = DELIMITED]" if proto.type == proto.TYPE_GROUP else ""
    return f"{label}{kind} {proto.name} = {proto.number}{encoding};"
