"""Tells whether what we invented may be input that no caller would send, so that its loss shows nothing."""

from __future__ import annotations

import datetime
import enum
from contextlib import suppress

from protocov.collectors.roundtrip import tracing
from protocov.collectors.roundtrip.explain.capacity import content, shows_in
from protocov.collectors.roundtrip.explain.evidence import Evidence
from protocov.collectors.roundtrip.values.compare import Mismatch, tells_zero_from_unset
from protocov.collectors.roundtrip.values.messages import WellKnown, elements, values_in
from protocov.collectors.roundtrip.values.tree import MEANS_ABSENT, NO_VALUE, FieldNode, words

_NEVER_NEGATIVE = frozenset(("count", "size", "len", "length", "memory", "cpu", "gpu", "replicas", "port", "version"))
_NEVER_NEGATIVE |= {"rows", "cols", "columns", "width", "height", "dimension", "dims", "num", "repetitions", "attempts"}


def may_be_invalid(evidence: Evidence) -> bool:
    field, failure = evidence.field, evidence.failure
    if (field and _is_for_other_arms(evidence, field)) or _disagrees_with_an_argument(evidence):
        return True
    if failure.record or not field:
        return _is_invalid_record(evidence)
    if failure.error:  # a reader may rightly refuse the nothing that an empty sub-message of ours became
        is_empty = evidence.ever_came_back and values_in(evidence.message, field) == [{}]
        is_refused = is_empty and tracing.is_deliberate(failure.error)
        return is_refused or _found_no_way_through(evidence, field) or _needs_a_certain_length(evidence, field)
    cheap = _is_never_meant, _is_turned_away, _is_tied_to_another, _found_no_way_through
    costly = _needs_a_certain_length, _depends_on_a_neighbour, _never_reached_its_code
    return any(rule(evidence, field) for rule in (*cheap, *costly))


def _is_for_other_arms(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the writer takes under a quarter of a oneof's other arms, and so is meant for those alone."""
    taken = evidence.trials.carried.intersection(field.rivals)
    return not evidence.ever_came_back and 0 < len(taken) < len(field.rivals) / 4


def _disagrees_with_an_argument(evidence: Evidence) -> bool:
    """Tells if our input must agree with another argument: a table of references, a limit, or the choice of an arm."""
    field, kind, arguments = evidence.field, evidence.kind, evidence.pair.arguments
    given = [value for each in arguments for value in each.values()]
    if any(type(each) in (dict, list) for each in given):
        return kind != "zero_to_unset" and (kind != "dropped" or bool(evidence.failure.record))
    if kind == "truncated" and not evidence.failure.record:
        return any(type(each) is int and each == len(evidence.received) for each in given)
    is_chosen = any(isinstance(one, enum.Enum) or {"type", "kind"} & {*words(key)} for key, one in arguments[0].items())
    return is_chosen and bool(field and field.oneof) and not evidence.ever_came_back and evidence.writer_names_it


def _is_invalid_record(evidence: Evidence) -> bool:
    field, sent = evidence.field, evidence.sent
    if evidence.failure.condition:
        return False
    if isinstance(sent, enum.Enum) and NO_VALUE.search(sent.name or ""):
        return True
    # An ordinary value shows only a field that was forgotten. Where there is code for it, messages have tried that.
    is_filled = evidence.ever_came_back if field else evidence.failure.attribute in evidence.seen.varied
    if evidence.failure.is_ordinary and (is_filled or (evidence.reader_names_it and evidence.writer_names_it)):
        return True
    filled = [each for each in evidence.seen.field_of.values() if each.declared == evidence.failure.declared]
    if len(filled) > 1 and evidence.received in content(evidence.failure.record):  # attributes of one field must agree
        return True
    return field is not None and (_is_tied_to_another(evidence, field) or _never_reached_its_code(evidence, field))


def _found_no_way_through(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if nothing of the field came back, though there is code for it that may need other input."""
    kind = evidence.kind
    is_gone = kind in ("dropped", "raised") or (kind == "changed" and field.is_message)  # a map with other keys
    if not is_gone or evidence.ever_came_back or not evidence.reader_names_it:
        return False
    if field.is_message and not evidence.pair.has_examples and evidence.pair.refuses_much and evidence.writer_names_it:
        return True
    if evidence.held and field.is_message and not evidence.places:
        return not any(shows_in(evidence.held, field, each) for each in values_in(evidence.message, field))
    # The reader has no use for our sub-message, or for this part of it.
    return bool(evidence.seen.roots and (field.is_message or field.holders)) and evidence.held == []


def _never_reached_its_code(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the function at fault has lines for a field that never came back, and none of them ran."""
    if evidence.kind != "dropped" or field in evidence.trials.carried or not (place := evidence.culprit).naming:
        return False

    def trip() -> None:
        with suppress(Exception):  # a converter that keeps state may refuse it this time
            evidence.trials.there_and_back(evidence.record())

    calls = tracing.own_calls(trip, with_lines=True)
    return all(each.lines.isdisjoint(place.naming) for each in calls if each.code.co_filename == place.filename)


def _is_never_meant(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if it is another writer's version, an interval of no time, an Any of a foreign type or a negative count."""
    kind, sent, received = evidence.kind, evidence.sent, evidence.received
    if kind == "changed" and "_version" in field.name and "appeared" in evidence.trials.kinds(field.short_path):
        return True
    if isinstance(sent, WellKnown) and field.element.message_type.name == "Duration":
        return not (sent.wire or tells_zero_from_unset(field, datetime.timedelta()))
    if isinstance(sent, WellKnown) and isinstance(received, WellKnown) and field.element.message_type.name == "Any":
        return received.message().TypeName() not in (sent.message().TypeName(), "", "google.protobuf.Any")
    is_negative = sent and type(first := elements(field, sent)[0]) in (int, float) and first < 0
    is_count, is_replaced = not _NEVER_NEGATIVE.isdisjoint(words(field.name)), kind in ("dropped", "changed")
    is_refused = (is_count and kind == "sign_lost") or (is_replaced and (is_count or evidence.pair.refuses_much))
    return bool(is_negative and is_refused and not evidence.failure.condition)


def _is_turned_away(evidence: Evidence, field: FieldNode) -> bool:
    mismatch = Mismatch(field, evidence.kind, evidence.sent, evidence.received)
    return not evidence.failure.condition and evidence.pair.search.fields.turns_away(evidence.message, mismatch)


def _is_tied_to_another(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the value must agree with another: as a map's key with its value's name, or `is_null` with a oneof."""
    sent, received = evidence.sent, evidence.received
    if evidence.kind != "changed":
        return False
    maps = (entries for each in field.holders if each.is_map for entries in values_in(evidence.message, each))
    if any(received in list(entries) for entries in maps):
        return True
    # A map's keys may be taken from a member of its values, which may be unset.
    if field.is_map and not evidence.failure.record:
        entries = [(key, each) for key, each in received.items() if type(each) is dict and each in sent.values()]
        return len(entries) == len(received) and all(not key or key in each.values() for key, each in entries)
    is_about_an_arm = field.is_flag and any(each.oneof for each in field.siblings)
    return is_about_an_arm and not MEANS_ABSENT.isdisjoint(words(field.name))


def _needs_a_certain_length(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if a list of numbers keeps some lengths, and not that of one item, as a vector or a matrix does."""
    is_of_numbers = field.is_list and not (field.is_text or field.element.message_type or field.element.enum_type)
    if not is_of_numbers or evidence.kind not in ("dropped", "truncated", "duplicated", "raised"):
        return False
    lengths = [1, 2, 3, 4, 6, len(evidence.received or ())]
    lists = ([evidence.trials.sampler.element(field, at) for at in range(each)] for each in filter(None, lengths))
    kept = [[len(each)] == [*map(len, evidence.comes_back(field, {field: each}) or ())] for each in lists]
    return any(kept) and (not kept[0] or "matrix" in words(field.name))


def _depends_on_a_neighbour(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if a number or a list must agree with another, as with a count, a shape, a range or a unit vector."""
    sampler = evidence.trials.sampler
    neighbours = field.siblings or [each for holder in field.holders[-1:] for each in holder.siblings]
    twins = [each for holder in field.holders[-1:] for each in holder.siblings if each.is_like(holder)]
    neighbours += [each for twin in twins for each in twin.child.fields.values()]  # as the other axis of a frame
    for other in filter(_is_quantity, neighbours) if _is_quantity(field) else ():
        own = next(iter(values_in(evidence.message, other)), None)
        theirs = [own, own, None, sampler.single(other), sampler.single(other, 1)]
        theirs += [sampler.several(other)] if other.is_list and not other.is_message else []
        theirs += [sampler.holding(other, [1])] if other.element.cpp_type <= other.element.CPPTYPE_UINT64 else []
        found = [repr(evidence.comes_back(field, {other: each})) for each in theirs]
        # The first two differ if the converter keeps state.
        if found[0] == found[1] and len({*found} - {"None"}) > 1:
            is_count = {type(sampler.single(each)) for each in (field, other)} == {list, int}
            # What comes back the same whatever was sent has the wrong source.
            again = (evidence.comes_back(field, {other: each, field: sampler.single(field, 3)}) for each in theirs)
            if is_count or evidence.kind == "duplicated" or [*map(repr, again)] != found:
                return True
    return False


def _is_quantity(field: FieldNode) -> bool:
    is_other = field.is_map or field.is_enum or field.is_flag or field.is_text or field.element.message_type
    return field.is_list or not is_other
