"""Ties each method of the two classes that protoc generates for a message to its field and operation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import Field, Message
from protocov.collectors.indexing.jvm import java_names
from protocov.collectors.indexing.jvm.java_names import BUILDER, Accessor


class Hit(NamedTuple):
    """Names an accessor, or a helper of one field, that ran."""

    accessor: Accessor
    on_builder: bool


class MessageCode:
    """Holds a message's class and its Builder, either of which a report may leave out."""

    def __init__(self, message: Message, binary_name: str, classes: Mapping[str, Class]) -> None:
        self.message = message
        self.binary_name = binary_name
        self.own = classes.get(binary_name)
        self.builder = classes.get(binary_name + BUILDER)
        self.own_methods = self.own.methods if self.own else []
        self.builder_methods = self.builder.methods if self.builder else []
        self.hits: dict[Field, set[Hit]] = {}  # for each field that has methods

    def methods(self) -> Iterator[Method]:
        yield from self.own_methods
        yield from self.builder_methods

    def declared_stems(self) -> dict[str, str]:
        # Reflective methods such as clearField(descriptor) are not a sign of a field called `field`.
        names = {method.name for method in self.methods() if "Descriptors$" not in method.signature}
        return {field.name: java_names.stem_of(field, names) for field in self.message.fields}

    def map_methods(self, stems: Mapping[str, str]) -> None:
        """Ties methods to fields. `stems` gives, by field name, the part that all its accessors' names share."""
        accessors = self._accessors(stems)
        oneofs = {
            pattern.format(java_names.camel_case(field.oneof)): field.oneof
            for field in self.message.fields
            if field.oneof
            for pattern in ("get{}Case", "clear{}")
        }
        for method in self.methods():
            if method.name not in accessors or self._is_of_whole_message(method):
                method.operation = java_names.whole_message_operation(method.name, method.signature)
                method.part = oneofs.get(method.name, "")
                continue
            field, accessor = accessors[method.name]
            method.operation, method.part = accessor.operation, field.name
            if accessor.use:
                method.field = field.name
            if field not in self.hits:
                self.hits[field] = set()
            if method.ran:
                self.hits[field].add(Hit(accessor, method.owner is self.builder))

    def _accessors(self, stems: Mapping[str, str]) -> dict[str, tuple[Field, Accessor]]:
        fields = [field for field in self.message.fields if field.name in stems]
        # Longer stems come last and win: `getNoteBytes` belongs to a field `note_bytes`, if there is one.
        fields.sort(key=lambda field: len(stems[field.name]))
        return {
            name: (field, accessor)
            for field in fields
            for name, accessor in java_names.accessors(field, stems[field.name])
        }

    def _is_of_whole_message(self, method: Method) -> bool:
        """Tells a method of the whole message from a like-named accessor of a field called `field` or `from`."""
        signature = method.signature
        if method.name == "mergeFrom":
            return signature.startswith(f"(L{self.binary_name};") or "/Message;" in signature or "Stream;" in signature
        return "Descriptors$" in signature
