"""Explains each failure. It is a loss if valid data that the record has a place for does not come back."""

from __future__ import annotations

import dataclasses
import linecache
import math
import re

from protocov.codegen.descriptors import setter_of
from protocov.collectors.roundtrip.explain.evidence import Evidence, SearchedPair, has_no_place, may_be_invalid
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS, UNSET_KINDS
from protocov.collectors.roundtrip.records.annotations import classes_in
from protocov.collectors.roundtrip.records.snapshots import Items, Snapshot, class_of, parts
from protocov.collectors.roundtrip.search.trials import Failure
from protocov.collectors.roundtrip.tracing import is_slip
from protocov.collectors.roundtrip.values.compare import NEARLY_ZERO, tells_zero_from_unset
from protocov.collectors.roundtrip.values.messages import WellKnown, with_field
from protocov.collectors.roundtrip.values.tree import FieldNode, words

UNSET_IS_EMPTY = "unset and empty are not told apart"
NO_FIELD = "the message has no place for the attribute"
NO_PLACE = "the record has no place for the data"
ONE_SIDED = "the schema marks the field as deprecated, output-only or input-only"
SAME_MEANING = "the value comes back in another form"
MAY_BE_INVALID = "the value that was sent may not be valid"
NO_REVERSE = "the two functions may not be each other's reverse"

_LINES_OF_A_CONDITION = 4  # as a formatter lays out `name=(a if b else None)`


def losses_and_notes(pair: SearchedPair) -> tuple[list[Evidence], list[tuple[Evidence, str]]]:
    """Returns a loss for each path that has one, and else a note and its reason for each field."""
    lost: dict[str, Evidence] = {}
    notes: dict[str, tuple[Evidence, str]] = {}
    failures = [_with_condition(pair, each) for group in pair.search.trials.failures.values() for each in group]
    failures.sort(key=lambda each: (bool(each.condition), bool(each.record), KINDS.index(each.finding.kind)))
    conventions = _conventions(failures)
    for each in (one for one in failures if one.subject not in lost):
        evidence = Evidence(pair, each)
        if reason := UNSET_IS_EMPTY if id(each) in conventions else _why_no_loss(evidence):
            notes.setdefault(each.name, (evidence, reason))
        else:
            lost[each.subject] = evidence
    noted = [note for name, note in notes.items() if all(name != each.failure.name for each in lost.values())]
    # What is inside a sub-message that is dropped as a whole is no loss of its own.
    gone = {each.field for each in lost.values() if each.kind == "dropped"} - pair.search.trials.carried
    losses = [each for each in lost.values() if not each.field or gone.isdisjoint(each.field.holders)]
    # Nor is the error of a whole record, if a field shows it too.
    errors = {each.culprit for each in losses if each.field and each.failure.error}
    losses = [each for each in losses if each.field or not each.failure.error or each.culprit not in errors]
    return sorted(losses, key=lambda each: each.path), sorted(noted, key=lambda note: note[0].path)


def _why_no_loss(evidence: Evidence) -> str:
    """Returns why a failure is only a note, or "" for a loss."""
    field, kind, failure = evidence.field, evidence.kind, evidence.failure
    if field and kind == "dropped" and (setter_of(field.descriptor) or field.descriptor.GetOptions().deprecated):
        return ONE_SIDED
    if kind in UNSET_KINDS:
        if not (field and _tells_unset_from_empty(evidence, field)):
            return UNSET_IS_EMPTY
    elif failure.error or kind == "duplicated":
        pass
    elif _is_arithmetic(evidence):
        return SAME_MEANING
    elif failure.record or not field:
        if _has_no_field(evidence):
            return NO_FIELD
    elif has_no_place(evidence, field):
        return NO_PLACE
    elif _says_the_same(evidence, field):
        return SAME_MEANING
    if evidence.pair.is_doubtful and not (
        failure.record or evidence.is_named or (failure.error and is_slip(failure.error))
    ):
        return NO_REVERSE
    return MAY_BE_INVALID if may_be_invalid(evidence) else ""


def _with_condition(pair: SearchedPair, failure: Failure) -> Failure:
    """Makes a loss of a zero that the reader tells from unset and the writer drops, even in a dict or a tuple."""
    field, sample = failure.field, failure.sample
    if failure.finding.kind == "zero_to_unset" and field and sample and not field.is_message:
        zero = getattr(failure.sent.message(), "value", 0) if field.is_well_known else failure.sent
        held = parts(Items(list, pair.search.trials.held(sample, field) or []))
        if zero in held and not field.has_placeholder and tells_zero_from_unset(field, zero):
            return dataclasses.replace(failure, condition="the record tells None from zero")
    return failure


def _conventions(failures: list[Failure]) -> set[int]:
    """Returns the ids of the confusions of zero and None that several fields show to be the converters' rule.

    That holds for empty text, and for the reader of one message in proto2, where nobody chose a field's presence.
    """
    groups: dict[object, list[Failure]] = {None: []}  # that one has the texts of all messages
    for each in failures:
        if each.field and each.condition and each.finding.kind in PRESENCE_KINDS:
            is_by_default = not (each.field.descriptor.containing_oneof or each.field.element.message_type)
            if (is_text := "" in (each.sent, each.received)) or (is_by_default and each.sent is None):
                groups.setdefault(each.field.parent, []).append(each)
                groups[None] += [each] * is_text
    usual = (group for key, group in groups.items() if len({one.declared for one in group}) > (1 if key else 2))
    return {id(each) for group in usual for each in group}


def _tells_unset_from_empty(evidence: Evidence, field: FieldNode) -> bool:
    if evidence.kind == "appeared":
        # Without presence, False and an enum's first value are sent as unset. A default then takes their place.
        if field.has_presence or not (field.is_flag or field.is_enum) or field.has_placeholder:
            return False
        changed = evidence.changed_by_a_second_trip
        return any(each in evidence.places or (each and field.is_named(each.name)) for each in changed or ())
    # A field that loses every value is judged as dropped.
    if not (evidence.failure.condition and evidence.ever_came_back):
        return False
    if evidence.kind == "unset_to_zero" and field.is_message and isinstance(evidence.received, Snapshot):
        # A reader that never asks if a sub-message is set takes it for granted. One that asks wrongly has a bug.
        lines = linecache.getlines(evidence.culprit.filename)[evidence.culprit.line - 1 :][:_LINES_OF_A_CONDITION]
        return bool(re.search(rf"\bif .*\b{field.name}\b", "".join(lines)))
    return True


def _has_no_field(evidence: Evidence) -> bool:
    """Tells if no message could carry a record's value. It loses precision only as a float in a 32-bit field."""
    sent, attribute = evidence.sent, evidence.failure.attribute
    is_only_an_address = type(sent) is type(evidence.received) and repr(sent) == object.__repr__(sent)  # as a lock has
    is_inherited = attribute is not None and attribute.is_merely_inherited
    return evidence.kind in ("not_carried", "precision_lost") or is_inherited or is_only_an_address


def _is_arithmetic(evidence: Evidence) -> bool:
    """Tells whether a converter that computes, as from degrees to radians, has only rounded."""
    sent, received = evidence.sent, evidence.received
    if isinstance(sent, WellKnown) and isinstance(received, WellKnown) and hasattr(sent.message(), "nanos"):
        return len({each.message().seconds + each.message().nanos / 1e9 for each in (sent, received)}) == 1
    return type(sent) is type(received or 0.0) is float and math.isclose(sent, received or 0.0, abs_tol=NEARLY_ZERO)


def _says_the_same(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the value is still there: in a larger map, in another field, or in another spelling."""
    sent, received, trials = evidence.sent, evidence.received, evidence.trials
    is_switch = field.has_presence and (field.is_flag or (field.is_wrapper and field.has_only_flags))
    is_on_if_unset = is_switch and received is None and field in trials.carried and evidence.held == []
    if is_on_if_unset or (field.is_map and received and sent.items() <= received.items()):
        return True
    if field.is_list and field.has_placeholder and list(filter(None, sent)) == (received or []):
        return True
    if evidence.kind == "truncated" and field.is_list and not any(sent[len(received) :]):
        # Where positions count, an empty item means "absent", and may be left off the end.
        with_gap = [sent[-1], *received]
        is_positional = not field.is_message and evidence.comes_back(field, {field: with_gap}) == [with_gap]
        return is_positional or (field.is_text and words(field.name)[-1:] == ["ids"])  # an empty id names nothing
    trial, without = map(trials.send, (evidence.message, with_field(evidence.message, field, None, trials.root)))
    if isinstance(trial, Exception):
        return False
    anyway = [] if isinstance(without, Exception) else without.mismatches
    gained = (each.field for each in trial.mismatches if each.sent is None and each not in anyway)
    # A sibling that works may be its successor, or the payload of another tag. The wrong arm of a oneof is a fault.
    if received is None and not field.oneof and trials.carried.intersection(gained, field.siblings):
        return True
    others, held = (each.kind for each in trial.mismatches if each.field is not field), evidence.held
    has_moved = not {"appeared", "changed", "sign_lost"}.isdisjoint(others)  # as an angle's sign moves to its axis
    # Empty text leaves the record as it is without the field, and may still have been read: as a path, it is ".".
    hinted = [cls for each in evidence.places for cls in classes_in(each.hint)] if held == [] else []
    classes = list(map(class_of, held or ())) or hinted
    is_parsed = type(received) in {str, bytes}.difference(classes) and bool(classes)
    is_told_apart = (has_moved or (is_parsed and bool(held))) and trials.held(evidence.message, field, received) != []
    if is_parsed and held:
        return not is_told_apart
    is_kept = (has_moved and is_told_apart) or (is_parsed and (held != [] or sent == ""))
    changed = evidence.changed_by_a_second_trip if is_kept else None
    return changed is not None and changed <= evidence.seen.volatile
