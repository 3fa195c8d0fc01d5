"""Prints a descriptor as its authors might have written it, for a schema whose .proto file the project lacks.

Each declaration has a line to itself. Of the options, only those that change what a field holds are printed.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from google.protobuf.descriptor_pb2 import Edition, FieldDescriptorProto

from protocov.codegen.model import Enum, Field, File, Message

_LAST_FIELD_NUMBER = 2**29 - 1


def proto_source(file: File) -> str:
    return "\n".join(_Printer(file).lines()).rstrip() + "\n"


class _Printer:
    def __init__(self, file: File) -> None:
        self.file = file
        self.syntax = file.proto.syntax or "proto2"

    def lines(self) -> Iterator[str]:
        file, proto = self.file, self.file.proto
        if self.syntax == "editions":
            yield f'edition = "{Edition.Name(proto.edition).removeprefix("EDITION_")}";'
        else:
            yield f'syntax = "{self.syntax}";'
        if file.package:
            yield from ("", f"package {file.package};")
        if proto.dependency:
            yield ""
        for index, name in enumerate(proto.dependency):
            public = "public " if index in proto.public_dependency else ""
            yield f"import {public}{json.dumps(name, ensure_ascii=False)};"
        yield ""
        for block in (*map(self._enum, file.enums), *map(self._message, file.messages), *self._services()):
            yield from (*block, "")

    def _enum(self, enum: Enum) -> list[str]:
        body = ["option allow_alias = true;"] if enum.proto.options.allow_alias else []
        for value in enum.values:
            body.append(f"{value.name} = {value.number}{' [deprecated = true]' if value.deprecated else ''};")
        return [*_comment(enum.comment), *_block(f"enum {enum.name}", body)]

    def _message(self, message: Message) -> list[str]:
        body = ["option deprecated = true;"] if message.deprecated else []
        for block in (*map(self._enum, message.enums), *map(self._message, message.messages)):
            body += [*block, ""]
        protos = {each.name: each for each in message.proto.field}
        oneofs = set()
        for field in message.fields:
            if field.oneof is None:
                body += self._field(field, protos[field.name])
            elif field.oneof not in oneofs:
                oneofs.add(field.oneof)
                arms = (each for each in message.fields if each.oneof == field.oneof)
                body += _block(f"oneof {field.oneof}", [x for arm in arms for x in self._field(arm, protos[arm.name])])
        body += [f"reserved {_span(each.start, each.end)};" for each in message.proto.reserved_range]
        body += [f"extensions {_span(each.start, each.end)};" for each in message.proto.extension_range]
        return [*_comment(message.comment), *_block(f"message {message.name}", body)]

    def _field(self, field: Field, proto: FieldDescriptorProto) -> list[str]:
        element = self._short(field.type_name) or field.kind
        declared = f"map<{field.key_kind}, {element}>" if field.label == "map" else self._label(field, proto) + element
        options = ", ".join(self._options(field, proto))
        line = f"{declared} {field.name} = {field.number}" + (f" [{options}];" if options else ";")
        return [*_comment(field.comment), line]

    def _label(self, field: Field, proto: FieldDescriptorProto) -> str:
        if field.label == "repeated":
            return "repeated "
        if self.syntax == "proto2" and not field.oneof:
            return "required " if field.required else "optional "
        return "optional " if proto.proto3_optional else ""

    def _options(self, field: Field, proto: FieldDescriptorProto) -> Iterator[str]:
        if self.syntax == "editions" and field.required:
            yield "features.field_presence = LEGACY_REQUIRED"
        elif self.syntax == "editions" and field.label == "singular" and not field.has_presence:
            yield "features.field_presence = IMPLICIT"
        if proto.HasField("default_value"):
            yield f"default = {_default(field, proto.default_value)}"
        if field.deprecated:
            yield "deprecated = true"

    def _services(self) -> Iterator[list[str]]:
        for service in self.file.proto.service:
            body = []
            for rpc in service.method:
                request = ("stream " if rpc.client_streaming else "") + self._short(rpc.input_type.lstrip("."))
                response = ("stream " if rpc.server_streaming else "") + self._short(rpc.output_type.lstrip("."))
                body.append(f"rpc {rpc.name}({request}) returns ({response});")
            yield _block(f"service {service.name}", body)

    def _short(self, type_name: str) -> str:
        return type_name.removeprefix(f"{self.file.package}.")


def _block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(line and f"  {line}" for line in body), "}"]


def _comment(text: str) -> list[str]:
    return [f"//{line}" for line in text.rstrip().splitlines()]


def _span(start: int, end: int) -> str:
    last = end - 1
    return str(start) if last == start else f"{start} to {'max' if last >= _LAST_FIELD_NUMBER else last}"


def _default(field: Field, value: str | bytes) -> str:
    """Spells a field's default. A descriptor holds that of bytes already escaped, and a string's as it is."""
    if isinstance(value, bytes):  # the runtime's way with text that is not UTF-8
        value = value.decode(errors="replace")
    if field.kind == "string":
        return json.dumps(value, ensure_ascii=False)
    return f'"{value}"' if field.kind == "bytes" else value
