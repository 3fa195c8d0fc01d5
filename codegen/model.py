"""Describes one .proto file as plain facts, read from its descriptor without needing its imports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FeatureSet,
    FieldDescriptorProto,
    FileDescriptorProto,
)

# The files whose classes ship with every protobuf runtime that we support.
WELL_KNOWN_FILES = frozenset(
    f"google/protobuf/{name}.proto"
    for name in (
        *("any", "api", "compiler/plugin", "descriptor", "duration", "empty", "field_mask"),
        *("source_context", "struct", "timestamp", "type", "wrappers"),
    )
)

_Location = tuple[int, ...]
_KINDS = {number: name[5:].lower() for name, number in FieldDescriptorProto.Type.items()}


@dataclass(frozen=True)
class Field:
    """Describes a field. For a map, `kind` and `type_name` are those of the value, and `key_kind` that of the key."""

    name: str
    number: int
    kind: str  # a scalar's name in the schema, "enum" or "message"
    type_name: str  # the full name of the enum or message
    label: str  # "singular", "repeated" or "map"
    key_kind: str
    has_presence: bool
    required: bool
    is_group: bool
    oneof: str | None
    deprecated: bool
    comment: str

    @property
    def declared_type(self) -> str:
        element = self.type_name or self.kind
        if self.label == "map":
            return f"map<{self.key_kind}, {element}>"
        return f"repeated {element}" if self.label == "repeated" else element


@dataclass(frozen=True)
class EnumValue:
    name: str
    number: int
    deprecated: bool


@dataclass(frozen=True)
class Enum:
    name: str
    full_name: str
    values: tuple[EnumValue, ...]
    closed: bool
    comment: str
    proto: EnumDescriptorProto


@dataclass(frozen=True)
class Message:
    """Describes a message. Map entries are not messages here: they are folded into their field."""

    name: str
    full_name: str
    fields: tuple[Field, ...]
    messages: tuple[Message, ...]
    enums: tuple[Enum, ...]
    deprecated: bool
    comment: str
    proto: DescriptorProto

    @property
    def oneofs(self) -> list[str]:
        return list(dict.fromkeys(field.oneof for field in self.fields if field.oneof))


@dataclass(frozen=True)
class Rpc:
    service: str  # its full name
    name: str
    request: str
    response: str
    streams_requests: bool
    streams_responses: bool
    deprecated: bool

    @property
    def path(self) -> str:
        """Returns the name that gRPC gives the method in a call."""
        return f"/{self.service}/{self.name}"


class File:
    def __init__(self, proto: FileDescriptorProto) -> None:
        self.proto = proto
        self.name = proto.name
        self.package = proto.package
        self._comments = {
            tuple(location.path): _text(location.leading_comments or location.trailing_comments)
            for location in proto.source_code_info.location
            if location.leading_comments or location.trailing_comments
        }
        self.messages = self._messages(proto.message_type, proto.package, (4,))
        self.enums = self._enums(proto.enum_type, proto.package, (5,))

    @cached_property
    def type_names(self) -> frozenset[str]:
        return frozenset(each.full_name for each in self.all_messages()) | {each.full_name for each in self.all_enums()}

    @cached_property
    def declared_names(self) -> frozenset[str]:
        """Returns the names of the file's types and services, since it may declare only the latter."""
        return self.type_names | {rpc.service for rpc in self.rpcs}

    @cached_property
    def rpcs(self) -> tuple[Rpc, ...]:
        return tuple(
            Rpc(
                service=qualify(self.package, service.name),
                name=method.name,
                request=method.input_type.lstrip("."),
                response=method.output_type.lstrip("."),
                streams_requests=method.client_streaming,
                streams_responses=method.server_streaming,
                deprecated=method.options.deprecated or service.options.deprecated,
            )
            for service in self.proto.service
            for method in service.method
        )

    def all_messages(self) -> Iterator[Message]:
        pending = list(reversed(self.messages))
        while pending:
            message = pending.pop()
            yield message
            pending.extend(reversed(message.messages))

    def all_enums(self) -> Iterator[Enum]:
        yield from self.enums
        for message in self.all_messages():
            yield from message.enums

    def _messages(self, protos: Iterable[DescriptorProto], scope: str, at: _Location) -> tuple[Message, ...]:
        return tuple(
            self._message(proto, qualify(scope, proto.name), (*at, index))
            for index, proto in enumerate(protos)
            if not proto.options.map_entry
        )

    def _message(self, proto: DescriptorProto, full_name: str, at: _Location) -> Message:
        entries = {f".{full_name}.{each.name}": each for each in proto.nested_type if each.options.map_entry}
        return Message(
            name=proto.name,
            full_name=full_name,
            fields=tuple(
                self._field(field, proto, entries.get(field.type_name), (*at, 2, index))
                for index, field in enumerate(proto.field)
            ),
            messages=self._messages(proto.nested_type, full_name, (*at, 3)),
            enums=self._enums(proto.enum_type, full_name, (*at, 4)),
            deprecated=proto.options.deprecated,
            comment=self._comments.get(at, ""),
            proto=proto,
        )

    def _field(
        self, proto: FieldDescriptorProto, parent: DescriptorProto, entry: DescriptorProto | None, at: _Location
    ) -> Field:
        element = entry.field[1] if entry else proto
        kind = "message" if element.type == proto.TYPE_GROUP else _KINDS[element.type]
        label = "map" if entry else "repeated" if proto.label == proto.LABEL_REPEATED else "singular"
        own, inherited = proto.options.features, self.proto.options.features
        presence = own.field_presence or inherited.field_presence
        implicit = self.proto.syntax == "proto3" or presence == FeatureSet.IMPLICIT
        in_oneof = proto.HasField("oneof_index")
        delimited = (own.message_encoding or inherited.message_encoding) == FeatureSet.DELIMITED
        named_as_group = proto.name == proto.type_name.rpartition(".")[2].lower()
        return Field(
            name=proto.name,
            number=proto.number,
            kind=kind,
            type_name=element.type_name.lstrip("."),
            label=label,
            key_kind=_KINDS[entry.field[0].type] if entry else "",
            has_presence=label == "singular" and (kind == "message" or in_oneof or not implicit),
            required=proto.label == proto.LABEL_REQUIRED or presence == FeatureSet.LEGACY_REQUIRED,
            is_group=proto.type == proto.TYPE_GROUP or (delimited and kind == "message" and named_as_group),
            oneof=parent.oneof_decl[proto.oneof_index].name if in_oneof and not proto.proto3_optional else None,
            deprecated=proto.options.deprecated,
            comment=self._comments.get(at, ""),
        )

    def _enums(self, protos: Iterable[EnumDescriptorProto], scope: str, at: _Location) -> tuple[Enum, ...]:
        return tuple(
            Enum(
                name=proto.name,
                full_name=qualify(scope, proto.name),
                values=tuple(EnumValue(each.name, each.number, each.options.deprecated) for each in proto.value),
                closed=self.proto.syntax in ("", "proto2")
                or (proto.options.features.enum_type or self.proto.options.features.enum_type) == FeatureSet.CLOSED,
                comment=self._comments.get((*at, index), ""),
                proto=proto,
            )
            for index, proto in enumerate(protos)
        )


def qualify(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def _text(comment: str | bytes) -> str:
    # The runtime hands back bytes when a comment is not UTF-8.
    return comment.decode(errors="replace") if isinstance(comment, bytes) else comment
