"""Answers the questions about a field descriptor that protobuf's versions answer in different ways."""

from __future__ import annotations

from typing import Any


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
