"""Describes the fields of stock messages, as their descriptors tell them."""

from __future__ import annotations

from math import copysign
from typing import Any

from protocov.codegen.descriptors import element_of, is_map, is_protobufs_own, is_repeated
from protocov.collectors.probe import journal
from protocov.collectors.probe.fields import traced_fields
from protocov.collectors.probe.fields.traced_fields import TracedField, TracedMessage, by_class, note_on_wire
from protocov.collectors.probe.fields.traced_files import TracedFile
from protocov.collectors.probe.libraries.protobuf import default_pool
from protocov.collectors.probe.pausing import untraced
from protocov.collectors.probe.wrapping import unhooked

builder_pools: list[Any] = []
_by_content: dict[tuple[bytes, bool], TracedFile] = {}
_by_descriptor: dict[Any, TracedFile] = {}
_lengths: dict[type, Any] = {}


class StockField(TracedField):
    owner: StockMessage

    def __init__(self, owner: StockMessage, field: Any) -> None:
        # The name first: `is_map` reads an option, which would need the fields of the options while those are made.
        is_a_map = bool(field.message_type) and field.message_type.name.endswith("Entry") and is_map(field)
        element = element_of(field) if is_a_map else field
        super().__init__(owner, field.name, is_repeated(field) and not is_a_map, is_a_map, bool(element.message_type))
        self.has_presence = bool(field.has_presence)
        self.opaque = self.holds_messages and is_protobufs_own(element.message_type)
        self.is_plain &= not (element.enum_type or field.has_default_value)
        if enum := element.enum_type:
            self.enum, self.enum_file = enum.full_name, traced_file(enum.file)
            self.enum_numbers = {each.name: each.number for each in enum.values}

    def value_in(self, message: Any) -> Any:
        return self.owner.get_attribute(message, self.name)

    def is_set_in(self, message: Any) -> bool:
        if self.has_presence:
            return bool(self.owner.has_field(message, self.name))
        value = self.owner.get_attribute(message, self.name)
        if self.is_composite:
            return size_of(value) > 0
        return bool(value) or (type(value) is float and copysign(1, value) < 0)

    def elements(self, value: Any) -> Any:
        if self.is_list:
            return _unhooked_slice(type(value))(value, _ALL)
        return value.values() if self.is_map else (value,)


class StockMessage(TracedMessage):
    def __init__(self, cls: Any) -> None:
        super().__init__(cls)
        self.get_attribute = unhooked(cls, "__getattribute__")
        self.has_field = unhooked(cls, "HasField")
        self.list_fields = unhooked(cls, "ListFields")
        self.by_descriptor: dict[Any, TracedField] = {}  # only in a pool that never dies
        try:
            self.name, self.file = cls.DESCRIPTOR.full_name, traced_file(cls.DESCRIPTOR.file)
            self.update({field.name: StockField(self, field) for field in cls.DESCRIPTOR.fields})
            if cls.DESCRIPTOR.file in _by_descriptor:
                self.by_descriptor = {field: self[field.name] for field in cls.DESCRIPTOR.fields}
        except Exception as error:
            self.file = None
            journal.report_failure(f"the fields of {self.name or cls.__name__}", error)


fields_of = StockMessage.of
_ALL = slice(None)
_slicers: dict[type, Any] = {}


def _unhooked_slice(cls: type) -> Any:
    return _slicers.get(cls) or _slicers.setdefault(cls, unhooked(cls, "__getitem__"))


def size_of(container: Any) -> int:
    length = _lengths.get(type(container))
    if length is None:
        length = _lengths[type(container)] = unhooked(type(container), "__len__")
    size: int = length(container)
    return size


def traced_file(file: Any) -> TracedFile | None:
    """Returns None for a file that does not count, as protobuf's own never do."""
    if file and file.name.startswith("google/protobuf/"):
        return None
    if known := _by_descriptor.get(file):
        return known
    if not (file and file.serialized_pb):
        journal.report_failure("the fields of messages from MakeDescriptor", ValueError("they have no schema file"))
        return None
    of_builders = file.pool in builder_pools
    content = (file.serialized_pb, of_builders)
    traced = _by_content.setdefault(content, TracedFile(*content))
    # Any other pool must be free to die.
    if of_builders or file.pool is default_pool():
        _by_descriptor[file] = traced
    return traced


@untraced
def note_wire(source: str, message: Any, *operations: str) -> None:
    """Records that every field that is set, at any depth, was serialized or parsed."""
    if traced_fields.muted:
        return
    pending = [message]
    found: set[TracedField | TracedMessage] = set()
    while pending:
        message = pending.pop()
        fields = by_class.get(id(type(message))) or fields_of(message)
        found.add(fields)
        for descriptor, value in fields.list_fields(message):
            field = fields.by_descriptor.get(descriptor) or (
                not descriptor.is_extension and fields.get(descriptor.name)
            )
            if not field:
                if descriptor.message_type and not is_map(descriptor):
                    pending.extend(value[:] if is_repeated(descriptor) else (value,))
                continue
            found.add(field)
            if field.is_plain:
                continue
            if field.enum:
                field.note_enum(set(field.elements(value)), source)
            elif field.holds_messages and not field.opaque:
                pending += field.elements(value)
    note_on_wire(found, source, operations)
