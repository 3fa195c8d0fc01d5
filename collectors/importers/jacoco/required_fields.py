"""Works out which fields a generated `isInitialized` looks at."""

from __future__ import annotations

from collections import defaultdict

from protocov.analytics.model.items import Field
from protocov.codegen.schema import Schema
from protocov.collectors.importers.jacoco.message_code import MessageCode


class RequiredFields:
    """Tells which fields may be required. Without a schema, it knows only whether `isInitialized` looks at anything."""

    def __init__(self, schema: Schema | None) -> None:
        self._checked_types = _checked_types(schema) if schema else None

    def may_be_required(self, field: Field, code: MessageCode) -> bool:
        return _checks_anything(code) if self._checked_types is None else field.required

    def may_lead_to_required(self, field: Field, code: MessageCode) -> bool:
        if field.value_kind != "message":
            return False
        return _checks_anything(code) if self._checked_types is None else field.type_name in self._checked_types


def _checks_anything(code: MessageCode) -> bool:
    check = next((method for method in code.builder_methods if method.name == "isInitialized"), None)
    return check is None or check.counts["branch"].total > 0


def _checked_types(schema: Schema) -> set[str]:
    """Returns the messages that have a required field at any depth, or could have one in an extension."""
    holders = defaultdict(list)
    pending = []
    for file in schema.files.values():
        for message in file.all_messages():
            if message.proto.extension_range or any(field.required for field in message.fields):
                pending.append(message.full_name)
            for field in message.fields:
                holders[field.type_name].append(message.full_name)
    checked = set()
    while pending:
        name = pending.pop()
        if name not in checked:
            checked.add(name)
            pending += holders[name]
    return checked
