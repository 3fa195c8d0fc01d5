"""What the hooks know of a field, and the facts that a whole message gives."""

from __future__ import annotations

from functools import cache
from typing import Any

from protocov.codegen.descriptors import element_of, is_map, is_protobufs_own, is_repeated
from protocov.collectors.probe.journal import note

PB2 = "pb2"


class TracedField:
    def __init__(self, field: Any) -> None:
        element = element_of(field)
        self.message: str = field.containing_type.full_name
        self.name: str = field.name
        self.is_map = is_map(field)
        self.is_list = is_repeated(field) and not self.is_map
        self.type = element.message_type
        self.holds_messages = self.type is not None
        self.opaque = self.holds_messages and is_protobufs_own(self.type)
        self.is_composite = self.holds_messages or self.is_list or self.is_map
        self.in_oneof = field.containing_oneof is not None
        self.enum = element.enum_type

    def note(self, operation: str, origin: str) -> None:
        note((PB2, self.message, self.name, operation, origin))

    def elements(self, value: Any) -> Any:
        return value.values() if self.is_map else value[:] if self.is_list else (value,)

    def note_enum(self, values: Any, source: str = PB2) -> None:
        for value in values:
            if isinstance(value, str) and value in self.enum.values_by_name:
                value = self.enum.values_by_name[value].number
            if isinstance(value, int):
                note((source, self.enum.full_name, int(value)))


@cache
def traced(field: Any) -> TracedField | None:
    return None if field.is_extension else TracedField(field)


@cache
def fields_of(descriptor: Any) -> dict[str, TracedField]:
    return {field.name: each for field in descriptor.fields if (each := traced(field))}


def note_wire(source: str, message: Any, *operations: str) -> None:
    """Every field that is set, at any depth, was serialized or parsed."""
    pending = [message]
    seen: set[TracedField] = set()
    kinds = {type(message)}
    while pending:
        for descriptor, value in pending.pop().ListFields():
            field = traced(descriptor)
            if field is None:
                if descriptor.message_type:
                    pending.extend(value[:] if is_repeated(descriptor) else (value,))
                continue
            seen.add(field)
            if field.enum:
                field.note_enum(set(field.elements(value)), source)
            elif field.holds_messages and not field.opaque:
                pending.extend(field.elements(value))
                kinds.add(type(pending[-1]))
    for operation in operations:
        for field in seen:
            note((source, field.message, field.name, operation, ""))
    for kind in kinds:
        note((source, kind.DESCRIPTOR.full_name, "", "", ""))


def note_keywords(message: Any, keywords: dict[Any, Any], origin: str) -> None:
    """A constructor's keywords are writes, and so are the keys of a dict that stands for a sub-message."""
    descriptor = type(message).DESCRIPTOR
    note((PB2, descriptor.full_name, "", "", ""))
    fields = fields_of(descriptor)
    for name, given in keywords.items():
        field = fields.get(name)
        if field is None or given is None:
            continue
        field.note("put" if field.is_map else "add" if field.is_list else "set", origin)
        if field.enum:
            field.note_enum(field.elements(getattr(message, name)))
        elif field.holds_messages and not field.opaque and isinstance(given, dict | list | tuple):
            for made, nested in _made_from(field, getattr(message, name), given):
                if isinstance(nested, dict):
                    note_keywords(made, nested, origin)


def _made_from(field: TracedField, value: Any, given: Any) -> Any:
    if field.is_map:
        return [(value[key], given[key]) for key in given if key in value] if isinstance(given, dict) else ()
    return zip(value[:], given, strict=False) if field.is_list else ((value, given),)
