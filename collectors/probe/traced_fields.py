"""What the hooks know of a message and its fields, and the facts that they put in the journal.

Nothing here holds a message, a class or a descriptor, so that tracing keeps nothing alive.
"""

from __future__ import annotations

from collections.abc import Callable
from math import copysign
from typing import Any
from weakref import ref

from protocov.codegen.descriptors import element_of, is_map, is_protobufs_own, is_repeated
from protocov.collectors.probe import journal
from protocov.collectors.probe.origins import Caller
from protocov.collectors.probe.traced_files import PB2, traced_file
from protocov.collectors.probe.wrapping import unhooked

READS = ("get", "has", "count", "contains")
WRITES = ("set", "add", "put", "merge")
SKIPPED = "skipped"  # it was given None
FETCHED = "fetched"  # a container or a sub-message, which another line may write

# The way from a call's arguments to one keyword: the message's name, then keys and indexes.
Steps = tuple[str | int, ...]

seen: set[tuple[Any, ...]] = set()  # in this test
muted = False
stage: Callable[[], str] | None = None  # under `mutate`, tells what is running while no test is


class TracedField:
    def __init__(self, owner: TracedMessage, field: Any) -> None:
        self.owner = owner
        self.name: str = field.name
        # The name first: `is_map` reads an option, which would need the fields of the options while those are made.
        self.is_map = bool(field.message_type) and field.message_type.name.endswith("Entry") and is_map(field)
        element = element_of(field) if self.is_map else field
        self.is_list = is_repeated(field) and not self.is_map
        self.has_presence = bool(field.has_presence)
        self.holds_messages = element.message_type is not None
        self.opaque = self.holds_messages and is_protobufs_own(element.message_type)
        self.is_composite = self.holds_messages or self.is_list or self.is_map
        self.write_operation = "put" if self.is_map else "set"
        enum = element.enum_type
        self.enum: str = enum.full_name if enum else ""
        self._enum_file = traced_file(enum.file) if enum else None
        self._enum_numbers = {each.name: each.number for each in enum.values} if enum else {}

    def value_in(self, message: Any) -> Any:
        return self.owner.get_attribute(message, self.name)

    def is_set_in(self, message: Any) -> bool:
        """Whether it would go on the wire."""
        if self.has_presence:
            return bool(self.owner.has_field(message, self.name))
        value = self.value_in(message)
        if self.is_composite:
            return size_of(value) > 0
        return bool(value) or (type(value) is float and copysign(1, value) < 0)

    def elements(self, value: Any) -> Any:
        return value.values() if self.is_map else value[:] if self.is_list else (value,)

    def note(self, operation: str, caller: Caller, populated: bool, steps: Steps = ()) -> None:
        access = (self, operation, caller, populated, steps)
        if access in seen:
            return
        seen.add(access)
        file = self.owner.file
        if muted or file is None:
            return
        field = (file.key, self.owner.name, self.name)
        # What a builder's accessor did follows from its lines.
        if not file.of_builders:
            journal.note((*field, operation, caller.origin))
        if populated:
            journal.note((*field, "populated", ""))
        if caller.position and operation in READS + WRITES:
            direction = "read" if operation in READS else "write"
            during = stage() if stage and not journal.test else ""
            journal.note(("site", *field, direction, populated, during, *caller.position, *steps))

    def note_idle(self, how: str, caller: Caller, steps: Steps = ()) -> None:
        """Records that a line ran, although it may turn out to neither write nor read. `how` is SKIPPED or FETCHED."""
        file = self.owner.file
        if caller.position and file and not muted and (self, how, caller, steps) not in seen:
            seen.add((self, how, caller, steps))
            journal.note(("site", file.key, self.owner.name, self.name, how, False, "", *caller.position, *steps))

    def note_enum(self, values: Any, source: str = PB2) -> None:
        if muted or self._enum_file is None:
            return
        scope = self._enum_file.key if source == PB2 else source
        for value in values:
            number = self._enum_numbers.get(value) if isinstance(value, str) else value
            if isinstance(number, int):
                journal.note((scope, self.enum, int(number)))


class TracedMessage(dict[str, TracedField]):
    """The fields of one class, by name."""

    def __init__(self, cls: Any) -> None:
        identity = id(cls)
        self.cls = ref(cls, lambda _: by_class.pop(identity, None))
        self.get_attribute = unhooked(cls, "__getattribute__")
        self.has_field = unhooked(cls, "HasField")
        self.list_fields = unhooked(cls, "ListFields")
        self.name, self.file = "", None
        try:
            self.name, self.file = cls.DESCRIPTOR.full_name, traced_file(cls.DESCRIPTOR.file)
            self.update({field.name: TracedField(self, field) for field in cls.DESCRIPTOR.fields})
        except Exception as error:
            self.file = None
            journal.report_failure(f"the fields of {self.name or cls.__name__}", error)

    def spelled(self, name: Any) -> TracedField | None:
        """proto-plus lets `type` stand for the field that it has renamed to `type_`."""
        return self.get(name) or self.get(f"{name}_")

    def note_used(self, source: str = PB2) -> None:
        if self.file and not muted:
            journal.note((self.file.key if source == PB2 else source, self.name, "", "", ""))


by_class: dict[int, TracedMessage] = {}  # by the class's id
_lengths: dict[type, Any] = {}


def fields_of(message: Any) -> TracedMessage:
    fields = by_class.get(id(type(message)))
    if fields is None:
        fields = by_class[id(type(message))] = TracedMessage(type(message))
    return fields


def size_of(container: Any) -> int:
    length = _lengths.get(type(container))
    if length is None:
        length = _lengths[type(container)] = unhooked(type(container), "__len__")
    size: int = length(container)
    return size


def note_wire(source: str, message: Any, *operations: str) -> None:
    """Every field that is set, at any depth, was serialized or parsed."""
    if muted:
        return
    pending = [message]
    found: set[TracedField] = set()
    kinds: dict[int, TracedMessage] = {}
    while pending:
        message = pending.pop()
        fields = fields_of(message)
        kinds[id(fields)] = fields
        for descriptor, value in fields.list_fields(message):
            field = None if descriptor.is_extension else fields.get(descriptor.name)
            if field is None:
                if descriptor.message_type and not is_map(descriptor):
                    pending.extend(value[:] if is_repeated(descriptor) else (value,))
                continue
            found.add(field)
            if field.enum:
                field.note_enum(set(field.elements(value)), source)
            elif field.holds_messages and not field.opaque:
                pending.extend(field.elements(value))
    for field in found:
        if file := field.owner.file:
            for operation in operations:
                journal.note((file.key if source == PB2 else source, field.owner.name, field.name, operation, ""))
    for fields in kinds.values():
        fields.note_used(source)
