"""Answers the questions about a field descriptor that protobuf's versions answer in different ways."""

from __future__ import annotations

from typing import Any

FIELD_BEHAVIOR = 1052  # the option google.api.field_behavior
SETTERS = {3: "server", 4: "client", 8: "server"}  # OUTPUT_ONLY, INPUT_ONLY and IDENTIFIER


def is_repeated(field: Any) -> bool:
    """Returns True for lists and maps. protobuf 5 has only `label`, and protobuf 7 only `is_repeated`."""
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)


def is_required(field: Any) -> bool:
    return bool(field.is_required if hasattr(field, "is_required") else field.label == field.LABEL_REQUIRED)


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def element_of(field: Any) -> Any:
    """Returns the descriptor that gives the type of the field's values."""
    return field.message_type.fields_by_name["value"] if is_map(field) else field


def is_protobufs_own(descriptor: Any) -> bool:
    return bool(descriptor.file.name.startswith("google/protobuf/"))


def setter_of(field: Any) -> str:
    """Returns "server" or "client" if the options of a loaded field say that only that side sets it, and else ""."""
    options = {option.number: value for option, value in field.GetOptions().ListFields()}
    given = options.get(FIELD_BEHAVIOR, ())
    return next((SETTERS[each] for each in SETTERS if hasattr(given, "extend") and each in given), "")
