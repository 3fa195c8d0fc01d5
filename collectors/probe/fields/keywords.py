"""A constructor's keywords are writes, and so are the keys of a dict that stands for a sub-message."""

from __future__ import annotations

from typing import Any

from protocov.collectors.probe.fields.traced_fields import SKIPPED, TracedField, TracedMessage
from protocov.collectors.probe.origins import Caller
from protocov.collectors.probe.runtime import Steps

# It stands for all later elements too, or a long list would make a fact of each.
LAST_INDEX = 99


def note_keywords(fields: TracedMessage, message: Any, keywords: Any, caller: Caller, steps: Steps = ()) -> None:
    fields.note_used()
    steps = steps or (fields.name,)
    for name, given in keywords.items():
        field = fields.get(name) or fields.spelled(name)
        if field is None:
            continue
        here = (*steps, name) if caller.position else ()
        if given is None:
            field.note_idle(SKIPPED, caller, here)
            continue
        operation = "add" if field.is_list else field.write_operation
        if field.is_plain and type(given) in _SCALARS and given:
            field.note(operation, caller, True, here)
            continue
        field.note(operation, caller, field.is_set_in(message), here)
        if field.enum:
            field.note_enum(field.elements(field.value_in(message)))
        elif field.holds_messages and type(given) in _NESTING:
            note_nested(field, field.value_in(message), given, caller, here)


def note_nested(field: TracedField, value: Any, given: Any, caller: Caller, steps: Steps) -> None:
    """`value` is what protobuf made of `given`: a sub-message, a list of them or a map."""
    if field.opaque:
        return
    if not (field.is_list or field.is_map):
        if type(given) is dict:
            note_keywords(field.owner.of(value), value, given, caller, steps)
        return
    if field.is_map != (type(given) is dict):
        return
    for index, key in enumerate(given if field.is_map else range(len(given))):
        if type(given[key]) is dict:
            element = value[key]
            note_keywords(field.owner.of(element), element, given[key], caller, (*steps, min(index, LAST_INDEX)))


_NESTING = (dict, list, tuple)
_SCALARS = (str, int, bool, bytes)  # a float may be rounded to zero
