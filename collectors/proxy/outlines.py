"""Finds the fields and enum values in a message's bytes, in time that hardly grows with the message.

Each message type gets an outline: a type with the same field numbers, in which a list or map of messages is a single
message, and an enum is a list of numbers. The parser merges all occurrences of a single message, so a thousand
elements leave one to look at, and it has every field that any of them had.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from protocov.codegen.descriptors import is_protobufs_own, is_repeated
from protocov.codegen.model import File

_ANY = "google.protobuf.Any"


class MessageSeen(NamedTuple):
    message: str


class FieldSeen(NamedTuple):
    message: str
    field: str


class ValueSeen(NamedTuple):
    enum: str
    number: int


Sighting = MessageSeen | FieldSeen | ValueSeen


class _Member(NamedTuple):
    """Says what it means that a field of an outline is set."""

    seen: tuple[Sighting, ...]
    values: dict[int, ValueSeen]  # those that its enum declares
    holds_any: bool
    holds_message: bool


class Outlines:
    def __init__(self, files: Iterable[File]) -> None:
        """Takes the schema's files, each after those that it imports."""
        self._declared = descriptor_pool.DescriptorPool()
        for file in files:
            self._declared.AddSerializedFile(file.proto.SerializeToString())
        self._outlines = descriptor_pool.DescriptorPool()
        self._outline_names: dict[str, str] = {}
        self._outline_files: list[str] = []
        self._classes: dict[str, Any] = {}
        self._members: dict[Any, _Member] = {}
        self._payloads: dict[Any, list[str]] = {}  # the names of an outline's singular `bytes` fields

    def sightings(self, message: str, data: bytes) -> set[Sighting]:
        """Returns what the bytes hold. Raises DecodeError if they are no such message."""
        found: set[Sighting] = {MessageSeen(message)}
        pending = [self._class_of(message).FromString(data)]
        while pending:
            for field, value in self._without_payloads(pending.pop()).ListFields():
                member = self._members[field]
                found.update(member.seen)
                if member.values:
                    numbers = set(value[:])  # a slice is made in C, and iterating is not
                    found.update(member.values[number] for number in member.values.keys() & numbers)
                elif member.holds_any:
                    pending.extend(self._unpacked(value, found))
                elif member.holds_message:
                    pending.append(value)
        return found

    def _without_payloads(self, outline: Any) -> Any:
        """Empties the `bytes` fields, since listing the fields copies each value and one may have megabytes."""
        for name in self._payloads[outline.DESCRIPTOR]:
            if outline.HasField(name):
                setattr(outline, name, b"")
        return outline

    def _unpacked(self, packed: Iterable[Any], found: set[Sighting]) -> list[Any]:
        """Returns one outline for each of the schema's types that the `Any` messages hold."""
        merged: dict[str, Any] = {}
        for each in packed:
            name = each.type_url.decode(errors="replace").rpartition("/")[2]
            if name not in merged and self._declares(name):
                merged[name] = self._class_of(name)()
                found.add(MessageSeen(name))
            if name in merged:
                merged[name].MergeFromString(each.value)
        return list(merged.values())

    def _declares(self, name: str) -> bool:
        try:
            return not is_protobufs_own(self._declared.FindMessageTypeByName(name))
        except KeyError:
            return False

    def _class_of(self, message: str) -> Any:
        if message not in self._classes:
            if message not in self._outline_names:
                self._add_outlines(self._declared.FindMessageTypeByName(message))
            outline = self._outlines.FindMessageTypeByName(self._outline_names[message])
            self._classes[message] = message_factory.GetMessageClass(outline)
        return self._classes[message]

    def _add_outlines(self, root: Any) -> None:
        """Adds one file, with outlines of this type and of those below it that have none yet."""
        file = FileDescriptorProto(name=root.full_name, dependency=self._outline_files)
        self._outline_files.append(file.name)
        added, pending = [], [root]
        while pending:
            message = pending.pop()
            if message.full_name not in self._outline_names:
                self._outline_names[message.full_name] = f"Outline{len(self._outline_names)}"
                added.append(message)
                pending.extend(field.message_type for field in _fields(message) if field.message_type)
        for message in added:
            file.message_type.add(
                name=self._outline_names[message.full_name], field=map(self._outline, _fields(message))
            )
        self._outlines.AddSerializedFile(file.SerializeToString())
        for message in added:
            outline = self._outlines.FindMessageTypeByName(self._outline_names[message.full_name])
            self._members.update({outline.fields_by_number[field.number]: _member(field) for field in _fields(message)})
            payloads = (field for field in _fields(message) if field.type == field.TYPE_BYTES)
            self._payloads[outline] = [field.name for field in payloads if not is_repeated(field)]

    def _outline(self, field: Any) -> FieldDescriptorProto:
        outline = FieldDescriptorProto(name=field.name, number=field.number, type=field.type)
        is_list = is_repeated(field)
        if field.message_type:
            outline.type_name = "." + self._outline_names[field.message_type.full_name]
            is_list = field.message_type.full_name == _ANY  # merging would part each value from its type
        elif field.enum_type:
            outline.type, is_list = outline.TYPE_INT32, True
        elif field.type == field.TYPE_STRING:
            outline.type = outline.TYPE_BYTES
        outline.label = outline.LABEL_REPEATED if is_list else outline.LABEL_OPTIONAL
        return outline


def _fields(message: Any) -> list[Any]:
    return [] if is_protobufs_own(message) and message.full_name != _ANY else list(message.fields)


def _member(field: Any) -> _Member:
    held, enum = field.message_type, field.enum_type
    seen = FieldSeen(field.containing_type.full_name, field.name)
    return _Member(
        seen=(seen, MessageSeen(held.full_name)) if held else (seen,),
        values={each.number: ValueSeen(enum.full_name, each.number) for each in enum.values} if enum else {},
        holds_any=bool(held) and held.full_name == _ANY,
        holds_message=bool(held),
    )
