"""Tells whether the record could hold what was lost. If not, no converter could have kept it."""

from __future__ import annotations

import datetime
import enum
import re
import typing
from typing import Any

from protocov.collectors.message_classes import message_name
from protocov.collectors.roundtrip.explain.evidence import Evidence
from protocov.collectors.roundtrip.records import snapshots
from protocov.collectors.roundtrip.records.annotations import arms_of, classes_in, hints_of
from protocov.collectors.roundtrip.records.snapshots import Array, Items, Snapshot, changes, class_of, parts
from protocov.collectors.roundtrip.records.types import Attribute
from protocov.collectors.roundtrip.values.messages import WellKnown, elements, set_fields
from protocov.collectors.roundtrip.values.tree import FieldNode, letters

_KINDS_OF_ORDER = ("reordered", "deduplicated")
_COUNTS_NANOSECONDS = re.compile(r"nano|(^|_)ns$", re.IGNORECASE)


def has_no_place(evidence: Evidence, field: FieldNode) -> bool:
    kind = evidence.kind
    if kind == "duplicated":
        return False
    held = evidence.held or []
    # A record that keeps the message that it was made from does not thereby have a place for each field.
    if held and all(_is_around(field, each) for each in held):
        return not any(field.is_named(each.name) for each in evidence.places)
    if not (evidence.places or _has_key(evidence.pair.records, field) or shows_in(held, field, evidence.sent)):
        return True
    if kind in _KINDS_OF_ORDER and field.is_message:  # a reader that sorts or merges them keeps its record's rule
        told = evidence.trials.held(evidence.message, field, evidence.received) or ()
        if all(_is_around(field, each) for each in told):
            return True
    return not _fits_the_type(evidence, field) or any(_refuses_or_changes_it(evidence, one) for one in evidence.places)


def shows_in(held: list[Any], field: FieldNode, sent: Any) -> bool:
    """Tells if the reader made plain data of the value, or an object that has some of it as it was sent."""
    whole, values = Items(list, held), elements(field, sent)
    values = [value for each in values for _, value in set_fields(field.child, each)] if field.is_message else values
    is_plain = held and not any(isinstance(each, Snapshot) or callable(each) for each in parts(whole))
    return bool(is_plain) or any(each in values for each in content(whole))


def content(value: Any) -> list[Any]:
    """Returns the numbers and texts in a value, without the lists and records around them."""
    if isinstance(value, Snapshot):
        return content(Items(list, [each for each in value.values.values() if not snapshots.is_empty(each)]))
    if isinstance(value, Items):
        return [each for part in parts(value) for each in content(part)]
    return [value if isinstance(value, int | float) else str(value)]


def _is_around(field: FieldNode, value: Any) -> bool:
    return message_name(value) in (each.parent.descriptor.full_name for each in field.lineage)


def _has_key(classes: list[Any], field: FieldNode) -> bool:
    """Tells whether one of the records is a TypedDict with a key for the field."""
    for each in field.lineage:
        keys = (entry for cls in filter(typing.is_typeddict, classes) for entry in hints_of(cls).items())
        hints = [hint for key, hint in keys if each.is_named(key)]
        classes = [cls for hint in hints for inner in (hint, *typing.get_args(hint)) for cls in classes_in(inner)]
    return bool(classes)


def _fits_the_type(evidence: Evidence, field: FieldNode) -> bool:
    kind, sent, received, held = evidence.kind, evidence.sent, evidence.received, evidence.held or []
    hints = [each.hint for each in evidence.places]
    found = list(map(class_of, held)) or [cls for each in hints for cls in classes_in(each)]
    found += [type(part) for value in held if isinstance(value, Items) for part in parts(value)]
    classes = {each for each in found if isinstance(each, type)}
    if Array in map(type, held) and field in evidence.trials.carried and kind in ("changed", "precision_lost"):
        # The array's own type sets its range and its digits. Whole numbers for a field of floats are a slip.
        return kind == "changed" and type(sent) is float and received == sent // 1
    if kind in _KINDS_OF_ORDER:
        return any(issubclass(each, list | tuple) for each in classes) and classes.isdisjoint((dict, set, frozenset))
    if kind == "truncated" and field.is_list and field.is_message and classes and classes.isdisjoint((list, tuple)):
        return len(received) < 2 and len(sent) > 2  # else entries with one key were merged
    literals = (arm for each in hints for arm in arms_of(each) if typing.get_origin(arm) is typing.Literal)
    members = [each for arm in literals for each in typing.get_args(arm) if type(each) is str]
    members += [name for each in classes if issubclass(each, enum.Enum) for name in each.__members__]
    if field.element.enum_type and members and kind in ("dropped", "changed"):
        values = field.element.enum_type.values_by_number
        names = [letters(values[number].name) for number in elements(field, sent) if number in values]
        return any(name.endswith(letters(member)) for name in names for member in members)
    ends_at_microseconds = classes & {datetime.datetime, datetime.timedelta}
    if field.is_well_known and field.element.message_type.name in ("Timestamp", "Duration") and kind != "dropped":
        messages = [each.message() for each in (sent, received) if isinstance(each, WellKnown)]
        times = [each.seconds * 10**9 + each.nanos for each in messages]  # `ToNanoseconds` refuses one out of range
        is_too_fine = ends_at_microseconds and len(times) == 2 and abs(times[0] - times[1]) < 1000
        # A count of milliseconds or a date cannot hold the rest. The search of records checks what they do hold.
        return not is_too_fine and classes.isdisjoint((int, float, datetime.date))
    number = getattr(sent.message(), "number_value", 0) if isinstance(sent, WellKnown) else sent
    if type(number) is float and number % 1 and {cls for each in hints for cls in classes_in(each)} == {int}:
        return False
    if type(sent) not in (int, float) or field.element.enum_type or not classes:
        return True
    if classes == ends_at_microseconds:
        return not abs(sent - (received or 0)) < (1000 if _COUNTS_NANOSECONDS.search(field.name) else 1e-6)
    return classes != {bool} or sent == 1


def _refuses_or_changes_it(evidence: Evidence, attribute: Attribute) -> bool:
    """Tells if no record holds what was sent in place of what came back, as with a Literal or a trimmed name."""
    # A number that is clamped to zero is sent as unset. If no value survives, the constructor has forgotten it.
    received = evidence.received or (0 if evidence.ever_came_back else None)
    if received is None or evidence.failure.condition or not attribute.parameter:
        return False
    snapshot, record = evidence.trials.types.snapshot, evidence.trials.snapshot_of(evidence.message)
    sent, back = (snapshots.with_attribute(record, attribute, snapshot(each)) for each in (evidence.sent, received))
    if any(changes(record, back)) or not any(changes(record, sent)):
        return False
    if typing.get_origin(attribute.hint) is typing.Literal:
        return evidence.sent not in typing.get_args(attribute.hint)
    try:
        return all(each is not attribute for each, _ in changes(record, snapshot(snapshots.build(sent))))
    except Exception:  # its own validation
        return True
