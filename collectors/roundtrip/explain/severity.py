"""Tells a loss from a note. A loss is data that the record has a place for, and that does not come back as it was."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import linecache
import math
import re
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

from protocov.codegen.descriptors import setter_of
from protocov.collectors.message_classes import message_name
from protocov.collectors.roundtrip import tracing
from protocov.collectors.roundtrip.explain.culprit import Culprit
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS
from protocov.collectors.roundtrip.records import snapshots
from protocov.collectors.roundtrip.records.annotations import arms_of, classes_in, container_of, hints_of
from protocov.collectors.roundtrip.records.snapshots import Items, Snapshot, build, changes, class_of, with_attribute
from protocov.collectors.roundtrip.records.types import Attribute
from protocov.collectors.roundtrip.records.variants import Observations
from protocov.collectors.roundtrip.search.trials import Failure, Trials
from protocov.collectors.roundtrip.values.compare import tells_zero_from_unset
from protocov.collectors.roundtrip.values.messages import WellKnown, elements, set_fields, values_in, with_nested_field
from protocov.collectors.roundtrip.values.tree import MEANS_ABSENT, NO_VALUE, FieldNode, letters, words

# A default that fills an unset field, and an attribute that the message has no field for, lose nothing that was sent.
_NOTES = (*PRESENCE_KINDS, "appeared", "not_carried")
_LINES_OF_A_CONDITION = 4  # as a formatter lays out `name=(a if b else None)`
_USUAL_REFUSALS = 0.15  # for each accepted message; published converters with rules between their fields refuse more
_MOST_RADIANS = 10**5  # more than any ordinary value; beyond it, a float is too coarse to tell whole turns
_KINDS_OF_ORDER = ("reordered", "deduplicated")
# A field's name and its attribute's may differ by these words.
_UNITS = re.compile(r"^(is|has) |( (at|time|ms|millis?|secs?|seconds?|list|map))+$")
_NEVER_NEGATIVE = frozenset(("count", "size", "length", "memory", "cpu", "gpu", "replicas", "port", "version"))
_NEVER_NEGATIVE |= {"rows", "cols", "columns", "width", "height", "dimension", "num", "repetitions", "attempts"}
_COUNTS_NANOSECONDS = re.compile(r"nano|(^|_)ns$", re.IGNORECASE)


class Severity:
    def __init__(self, trials: Trials, seen: Observations, records: list[type], has_examples: bool) -> None:
        self._trials, self._seen, self._records = trials, seen, records
        self._carried = {each.declared for each in trials.carried}
        self._has_unknown_rules = not has_examples and trials.refused > _USUAL_REFUSALS * trials.accepted

    def losses_and_notes(self) -> tuple[list[Failure], list[Failure]]:
        """Returns a loss for each path that has one, and else a note for each field, of the most telling kind."""
        lost: dict[str, Failure] = {}
        notes: dict[str, Failure] = {}
        failures = [self._with_condition(each) for group in self._trials.failures.values() for each in group]
        failures.sort(key=lambda each: (bool(each.condition), bool(each.record), KINDS.index(each.finding.kind)))
        conventions = _conventions(failures)
        for each in failures:
            if each.subject not in lost and id(each) not in conventions and self._is_loss(each):
                lost[each.subject] = each
            else:
                notes.setdefault(each.declared or each.subject, each)
        names = {each.declared or each.subject for each in lost.values()}
        # What is inside a sub-message that is dropped as a whole is no loss of its own.
        gone = {each.field for each in lost.values() if each.finding.kind == "dropped"} - self._trials.carried
        lost = {key: each for key, each in lost.items() if not each.field or gone.isdisjoint(each.field.holders)}
        noted, by_field = (each for name, each in notes.items() if name not in names), attrgetter("finding.field")
        return sorted(lost.values(), key=by_field), sorted(noted, key=by_field)

    def _with_condition(self, failure: Failure) -> Failure:
        """Makes a loss of a zero that the reader tells from unset and the writer drops, even in a dict or a tuple."""
        field, sample = failure.field, failure.sample
        if failure.finding.kind == "zero_to_unset" and field and sample and not field.is_message:
            is_zero = not field.element.enum_type or not NO_VALUE.search(field.element.enum_type.values[0].name)
            made = snapshots.parts(Items(list, self._trials.held(sample, field) or []))
            held = [each for each in made if each is not None]
            if is_zero and held and held[-1] in (0, "", b"") and tells_zero_from_unset(field, held[-1]):
                return dataclasses.replace(failure, condition="the record tells None from zero")
        return failure

    def _is_loss(self, failure: Failure) -> bool:
        kind, field, attribute = failure.finding.kind, failure.field, failure.attribute
        if field and self._lacks_a_valid_value(failure, field):
            return False
        if failure.condition and kind in (*PRESENCE_KINDS, "raised"):
            if failure.error:  # a reader may rightly refuse the nothing that an empty sub-message of ours became
                is_empty = field and field.declared in self._carried and values_in(failure.sample or {}, field) == [{}]
                return not (is_empty and tracing.is_deliberate(failure.error))
            return not field or field.declared in self._carried  # one that loses every value is judged as dropped
        if field and kind == "dropped" and (setter_of(field.descriptor) or field.descriptor.GetOptions().deprecated):
            return False
        if isinstance(failure.sent, enum.Enum) and NO_VALUE.search(failure.sent.name or ""):
            return False
        if kind == "appeared" and field and _has_meaningful_zero(field):
            own, changed = self._seen.attributes_of(field), self._changed_by_a_second_trip(failure) or ()
            return any(each in own or (each and _is_alike(each.name, field)) for each in changed)
        if kind in _NOTES or (attribute and attribute.is_merely_inherited) or _is_arithmetic(failure):
            return False
        if kind == "changed" and field and self._is_tied_to_another(failure, field):
            return False
        return self._damages_record(failure) if failure.record or not field else self._damages_message(failure, field)

    def _damages_record(self, failure: Failure) -> bool:
        kind, field, sent, received = failure.finding.kind, failure.field, failure.sent, failure.received
        if isinstance(sent, Snapshot) and field and field.is_text and kind == "dropped":
            return "id" not in field.name.lower()[-3:]  # an object that is written as its id must be looked up
        # If the reader's own values come back, or its times have no zone, ours does not fit the rest of its record.
        is_naive = isinstance(received, datetime.datetime) and not received.tzinfo
        if failure.is_ordinary and (failure.declared in self._carried or (is_naive and getattr(sent, "tzinfo", None))):
            return False
        # From a record, precision is lost only by a float in a 32-bit field.
        hints = [failure.attribute.hint] if failure.attribute else self._records
        is_only_an_address = type(sent) is type(received) and repr(sent) == object.__repr__(sent)  # as a lock has
        return kind != "precision_lost" and not (is_only_an_address or is_other_spelling(hints, sent, received))

    def _damages_message(self, failure: Failure, field: FieldNode) -> bool:
        kind = failure.finding.kind
        if kind in ("dropped", "truncated", "duplicated") and self._needs_a_certain_length(failure, field):
            return False
        if kind == "duplicated":
            return not self._depends_on_a_neighbour(failure, field)
        held = self._trials.held(failure.sample or {}, field)
        # A record that keeps the message that it was made from does not thereby have a place for each field.
        if held and all(_is_around(field, each) for each in held):
            return any(_is_alike(each.name, field) for each in self._places(field))
        if kind in _KINDS_OF_ORDER and field.is_message:  # a reader that sorts or merges them keeps its record's rule
            told = self._trials.held(failure.sample or {}, field, failure.received) or ()
            if all(_is_around(field, each) for each in told):
                return False
        is_damage = self._has_a_place(failure, field, held or []) and not self._says_the_same(failure, field, held)
        return is_damage and not (_is_out_of_range(failure, field) or self._depends_on_a_neighbour(failure, field))

    def _has_a_place(self, failure: Failure, field: FieldNode, held: list[Any]) -> bool:
        """Tells whether a record could hold the value. `held` is what the reader made of it."""
        kind, places = failure.finding.kind, list(self._places(field))
        if not (places or self._has_key(field) or _shows_in(held, field, failure.sent)):
            return False
        if kind in _KINDS_OF_ORDER and any(map(_has_set, held)):
            return False
        is_in_an_array = snapshots.Array in map(type, held) and field in self._trials.carried
        if is_in_an_array and kind in ("changed", "precision_lost"):
            return False  # the array's own type sets its range
        classes = list(map(class_of, held)) or [cls for each in places for cls in classes_in(each.hint)]
        classes += [type(part) for value in held if isinstance(value, Items) for part in snapshots.parts(value)]
        is_unread = type(failure.sent) is str and not (held or failure.condition) and field in self._trials.carried
        if is_unread and classes and {str, Any, object, typing.Literal}.isdisjoint(classes):
            return False  # other text comes back, and ours does not parse
        can_hold = _can_hold(failure, field, [each for each in classes if isinstance(each, type)], places)
        return can_hold and not any(self._refuses_or_changes_it(each, failure) for each in places)

    def _refuses_or_changes_it(self, attribute: Attribute, failure: Failure) -> bool:
        """Tells if no record holds what was sent in place of what came back, as with a Literal or a trimmed name."""
        # A number that is clamped to zero is sent as unset. If no value survives, the constructor has forgotten it.
        received = failure.received or (0 if failure.declared in self._carried else None)
        if received is None or failure.condition or not attribute.parameter:
            return False
        snapshot, record = self._trials.types.snapshot, self._trials.snapshot_of(failure.sample or {})
        sent, back = (with_attribute(record, attribute, snapshot(each)) for each in (failure.sent, received))
        if any(changes(record, back)) or not any(changes(record, sent)):
            return False
        if typing.get_origin(attribute.hint) is typing.Literal:
            return failure.sent not in typing.get_args(attribute.hint)
        try:
            return all(each is not attribute for each, _ in changes(record, snapshot(build(sent))))
        except Exception:  # its own validation
            return True

    def _says_the_same(self, failure: Failure, field: FieldNode, held: list[Any] | None) -> bool:
        """Tells if the value is still there: in a larger map, in another field, or in another spelling."""
        sent, received, trials = failure.sent, failure.received, self._trials
        if field.is_map and received and sent.items() <= received.items():
            return True
        if failure.finding.kind == "truncated" and field.is_list and not any(sent[len(received) :]):
            # Where positions count, an empty item means "absent", and may be left off the end.
            with_gap = [sent[-1], *received]
            is_positional = not field.is_message and self._comes_back(failure, field, {field: with_gap}) == [with_gap]
            return is_positional or (field.is_text and words(field.name)[-1:] == ["ids"])  # an empty id names nothing
        sample = failure.sample or {}
        trial, without = map(trials.send, (sample, with_nested_field(trials.root, sample, field, None)))
        if isinstance(trial, Exception):
            return False
        anyway = [] if isinstance(without, Exception) else without.mismatches
        gained = (each.field for each in trial.mismatches if each.sent is None and each not in anyway)
        # A sibling that works may be its successor, or the payload of another tag. The wrong arm of a oneof is a fault.
        if received is None and not field.oneof and trials.carried.intersection(gained, field.siblings):
            return True
        others = (each.kind for each in trial.mismatches if each.field is not field)
        has_moved = type(received) in (type(None), int) and not {"appeared", "changed"}.isdisjoint(others)
        # Empty text leaves the record as it is without the field, and may still have been read: as a path, it is ".".
        hinted = [cls for each in self._places(field) for cls in classes_in(each.hint)] if held == [] else []
        classes = list(map(class_of, held or ())) or hinted
        is_parsed = type(received) in {str, bytes}.difference(classes) and bool(classes)
        is_candidate = (held != [] or sent == "") and (has_moved or is_parsed)
        changed = self._changed_by_a_second_trip(failure) if is_candidate else None
        return changed is not None and changed <= self._seen.volatile

    def _lacks_a_valid_value(self, failure: Failure, field: FieldNode) -> bool:
        """Tells if the converters have code for a field of which nothing came back, so that ours may be to blame."""
        trials, sample, kind = self._trials, failure.sample, failure.finding.kind
        is_gone = kind in ("dropped", "raised") or (kind == "changed" and field.is_message)  # a map with other keys
        if not (is_gone and sample) or field.declared in self._carried or trials.error_of(sample):
            return False
        calls = tracing.own_calls(lambda: trials.record_of(sample))
        # The reader of the innermost message that has one of its own.
        messages = (each.parent.descriptor.full_name for each in reversed(field.lineage))
        readers = ([each for each in calls if name in map(message_name, each.arguments)] for name in messages)
        if not any(field.name in tracing.names_in(each.code) for each in next(filter(None, readers), [])):
            return False
        if self._has_unknown_rules and field.is_message:
            calls = tracing.own_calls(partial(trials.plain_of, trials.record_of(sample)))
            if any(letters(field.name) in tracing.words_in(each.code) for each in calls):
                return True
        if (held := trials.held(sample, field)) and field.is_message and not any(self._places(field)):
            return not any(_shows_in(held, field, each) for each in values_in(sample, field))
        # The reader has no use for our sub-message, or for this part of it. The search of records tries their own.
        return bool(self._seen.roots and (field.is_message or field.holders)) and held == []

    def _is_tied_to_another(self, failure: Failure, field: FieldNode) -> bool:
        """Tells if the value must agree with another, so that ours was invalid: as a map's key, or as `is_null`."""
        trials, sent, received = self._trials, failure.sent, failure.received
        for holder in (each for each in field.holders if each.is_map):
            whole = trials.plain_of(build(failure.record)) if failure.record else failure.sample or {}
            if any(received in list(entries) for entries in values_in(whole, holder)):
                return True
        if failure.record:
            return False
        if field.is_map:  # its keys are taken from a member of its values, which may be unset
            entries = [(key, each) for key, each in received.items() if type(each) is dict and each in sent.values()]
            return len(entries) == len(received) and all(not key or key in each.values() for key, each in entries)
        is_about_an_arm = field.is_flag and any(each.oneof for each in field.siblings)
        return is_about_an_arm and not MEANS_ABSENT.isdisjoint(words(field.name))

    def _comes_back(self, failure: Failure, field: FieldNode, changed: dict[FieldNode, Any]) -> list[Any] | None:
        """Returns the field's values after a trip of the failure's sample with some changes. None if it is refused."""
        sample = failure.sample or {}
        for each, value in changed.items():
            sample = with_nested_field(self._trials.root, sample, each, value)
        trial = self._trials.send(sample)
        return None if isinstance(trial, Exception) else values_in(trial.received, field)

    def _needs_a_certain_length(self, failure: Failure, field: FieldNode) -> bool:
        """Tells if a list of numbers keeps some lengths, and not that of one item, as a vector or a matrix does."""
        if not field.is_list or field.is_text or field.element.message_type or field.element.enum_type:
            return False
        lengths = [1, 2, 3, 4, 6, len(failure.received or ())]
        lists = ([self._trials.sampler.element(field, at) for at in range(each)] for each in filter(None, lengths))
        kept = [[len(each)] == [*map(len, self._comes_back(failure, field, {field: each}) or ())] for each in lists]
        return any(kept) and (not kept[0] or "matrix" in words(field.name))

    def _depends_on_a_neighbour(self, failure: Failure, field: FieldNode) -> bool:
        """Tells if a number or a list must agree with another, as with a count, a shape, a range or a unit vector."""
        sampler = self._trials.sampler
        neighbours = field.siblings or [each for holder in field.holders[-1:] for each in holder.siblings]
        for other in filter(_is_quantity, neighbours) if _is_quantity(field) else ():
            own = next(iter(values_in(failure.sample or {}, other)), None)
            theirs = [own, own, None, sampler.single(other), sampler.single(other, 1)]
            theirs += [sampler.several(other)] if other.is_list and not other.is_message else []
            theirs += [sampler.holding(other, [1])] if other.element.cpp_type <= other.element.CPPTYPE_UINT64 else []
            found = [repr(self._comes_back(failure, field, {other: each})) for each in theirs]
            # The first two differ if the converter keeps state.
            if found[0] == found[1] and len({*found} - {"None"}) > 1:
                is_count = {type(sampler.single(each)) for each in (field, other)} == {list, int}
                # What comes back the same whatever was sent has the wrong source.
                again = (self._comes_back(failure, field, {other: e, field: sampler.single(field, 3)}) for e in theirs)
                if is_count or failure.finding.kind == "duplicated" or [*map(repr, again)] != found:
                    return True
        return False

    def _places(self, field: FieldNode) -> Iterator[Attribute]:
        """Yields the attributes that the field fills, and its namesakes that are not another field's only place."""
        yield from self._seen.attributes_of(field)
        records = self._seen.made_of.get(field.parent.descriptor.full_name, set())
        for record in records.union(() if field.parent.holder else self._seen.roots):
            for attribute in (each for each in record.attributes.values() if _is_alike(each.name, field)):
                other = self._seen.field_of.get(attribute, field)
                has_its_own = any(_is_alike(each.name, other) for each in self._seen.attributes_of(other))
                is_free = other.declared == field.declared or (has_its_own and not _is_alike(other.name, field))
                if is_free and not attribute.is_merely_inherited:
                    yield attribute

    def _has_key(self, field: FieldNode) -> bool:
        """Tells whether the record is a TypedDict with a key for the field."""
        classes: list[Any] = self._records
        for each in field.lineage:
            keys = (entry for cls in filter(typing.is_typeddict, classes) for entry in hints_of(cls).items())
            hints = [hint for key, hint in keys if _is_alike(key, each)]
            classes = [cls for hint in hints for inner in (hint, *typing.get_args(hint)) for cls in classes_in(inner)]
        return bool(classes)

    def _changed_by_a_second_trip(self, failure: Failure) -> set[Attribute | None] | None:
        try:
            record, snapshot = self._trials.record_of(failure.sample or {}), self._trials.types.snapshot
            return {each for each, _ in changes(snapshot(record), snapshot(self._trials.there_and_back(record)))}
        except Exception:
            return None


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


def is_never_reached(trials: Trials, failure: Failure, place: Culprit) -> bool:
    """Tells if the function at fault has code for a field that never came back, and our input got to none of it."""
    if failure.finding.kind != "dropped" or failure.field in trials.carried or not place.naming:
        return False
    ran: set[tuple[str, int]] = set()

    def see(frame: Any, *_: Any) -> Any:
        ran.add((frame.f_code.co_filename, frame.f_lineno))
        return see

    with tracing.profiling(see, lines=True), suppress(Exception):
        trials.there_and_back(build(failure.record) if failure.record else trials.record_of(failure.sample or {}))
    return ran.isdisjoint((place.filename, line) for line in place.naming)


def takes_it_for_granted(failure: Failure, place: Culprit) -> bool:
    """Tells whether a reader never asks if a sub-message is set, as for an id. One that asks wrongly has a bug."""
    if not (failure.field and failure.field.is_message and isinstance(failure.received, Snapshot)):
        return False
    statement = "".join(linecache.getlines(place.filename)[place.line - 1 :][:_LINES_OF_A_CONDITION])
    return failure.finding.kind == "unset_to_zero" and not re.search(rf"\bif .*\b{failure.field.name}\b", statement)


def _is_out_of_range(failure: Failure, field: FieldNode) -> bool:
    """Tells if we sent an interval of no time, a negative count, or a number for which -1 stands, as "none"."""
    if isinstance(failure.sent, WellKnown) and field.element.message_type.name == "Duration":
        return not (failure.sent.wire or tells_zero_from_unset(field, datetime.timedelta()))
    is_negative = type(failure.sent) is int and failure.sent < 0
    return is_negative and (failure.received == -1 or not _NEVER_NEGATIVE.isdisjoint(words(field.name)))


def _is_quantity(field: FieldNode) -> bool:
    is_other = field.is_map or field.is_enum or field.is_flag or field.is_text or field.element.message_type
    return field.is_list or not is_other


def _is_arithmetic(failure: Failure) -> bool:
    """Tells whether a converter that computes, as from degrees to radians, has only rounded, wrapped or overflowed."""
    sent, received = failure.sent, failure.received
    if isinstance(sent, WellKnown) and isinstance(received, WellKnown) and hasattr(sent.message(), "nanos"):
        return len({each.message().seconds + each.message().nanos / 1e9 for each in (sent, received)}) == 1
    if type(sent) is not float:
        return False
    if type(received) is float and 1 < abs(sent - received) < _MOST_RADIANS:
        return abs(math.remainder(sent - received, math.tau)) < 1e-6
    return sys.float_info.max / 2 < abs(sent) < math.inf or (type(received) is float and math.isclose(sent, received))


def _can_hold(failure: Failure, field: FieldNode, classes: list[type], places: list[Attribute]) -> bool:
    """Tells whether an attribute of these classes could hold what was lost. If not, no converter could have kept it."""
    kind, sent = failure.finding.kind, failure.sent
    if kind in _KINDS_OF_ORDER:
        return any(issubclass(each, list | tuple) for each in classes) and {dict, set, frozenset}.isdisjoint(classes)
    if kind == "truncated" and field.is_list and field.is_message and classes and {list, tuple}.isdisjoint(classes):
        return len(failure.received) < 2 and len(sent) > 2  # else entries with one key were merged
    literals = (arm for each in places for arm in arms_of(each.hint) if typing.get_origin(arm) is typing.Literal)
    members = [each for arm in literals for each in typing.get_args(arm) if type(each) is str]
    members += [name for each in classes if issubclass(each, enum.Enum) for name in each.__members__]
    if field.element.enum_type and members and kind in ("dropped", "changed"):
        values = field.element.enum_type.values_by_number
        names = [letters(values[number].name) for number in elements(field, sent) if number in values]
        return any(name.endswith(letters(member)) for name in names for member in members)
    if field.is_well_known and field.element.message_type.name in ("Timestamp", "Duration") and kind != "dropped":
        messages = [each.message() for each in (sent, failure.received) if isinstance(each, WellKnown)]
        times = [each.seconds * 10**9 + each.nanos for each in messages]  # `ToNanoseconds` refuses one out of range
        if len(times) == 2 and abs(times[0] - times[1]) < 1000 and {datetime.datetime, datetime.timedelta} & {*classes}:
            return False
        # A count of milliseconds or a date cannot hold the rest. The search of records checks what they do hold.
        return {int, float, datetime.date}.isdisjoint(classes)
    if type(sent) in (int, float) and not field.element.enum_type and classes:
        if set(classes) == {bool}:
            return bool(sent == 1)
        if set(classes) <= {datetime.datetime, datetime.timedelta}:  # these end at the microsecond
            return not abs(sent - (failure.received or 0)) < (1000 if _COUNTS_NANOSECONDS.search(field.name) else 1e-6)
    return True


def _is_around(field: FieldNode, value: Any) -> bool:
    return message_name(value) in (each.parent.descriptor.full_name for each in field.lineage)


def _shows_in(held: list[Any], field: FieldNode, sent: Any) -> bool:
    """Tells if the reader made plain data of the value, or an object that has some of it as it was sent."""
    whole, values = Items(list, held), elements(field, sent)
    values = [value for each in values for _, value in set_fields(field.child, each)] if field.is_message else values
    is_plain = held and not any(isinstance(each, Snapshot) or callable(each) for each in snapshots.parts(whole))
    return bool(is_plain) or any(each in values for each in _content(whole))


def is_other_spelling(hints: list[Any], sent: Any, received: Any) -> bool:
    """Tells if a value came back as another arm of its annotation that says the same: `x` as `[x]`, a UUID as text."""
    classes = {class_of(sent), class_of(received)}
    if len(classes) == 1 or not any(classes <= union for union in _unions(hints)):
        return False
    if isinstance(sent, Snapshot) and isinstance(received, Snapshot):  # a record's class is part of what it says
        return False
    # What a record loses inside is judged at its own attributes.
    made = [{each.type for each in snapshots.parts(one) if isinstance(each, Snapshot)} for one in (sent, received)]
    return _content(sent) == _content(received) or bool(made[0] & made[1])


def _content(value: Any) -> list[Any]:
    """Returns the numbers and texts in a value, without the lists and records around them."""
    if isinstance(value, Snapshot):
        return _content(Items(list, [each for each in value.values.values() if not snapshots.is_empty(each)]))
    if isinstance(value, Items):
        return [each for part in snapshots.parts(value) for each in _content(part)]
    return [value if isinstance(value, int | float) else str(value)]


def _unions(hints: Iterable[Any]) -> Iterator[set[Any]]:
    """Yields the classes of the annotations' arms, and then those of the arms of their items."""
    yield {container_of(each) or each for hint in hints for each in classes_in(hint)}
    for arm in (arm for hint in hints for arm in arms_of(hint) if container_of(arm)):
        for argument in typing.get_args(arm):
            yield from _unions([argument])


def _has_meaningful_zero(field: FieldNode) -> bool:
    """Tells if it is a flag, or an enum that begins with a real value. Without presence, that zero is sent as unset."""
    is_real_value = field.is_enum and not NO_VALUE.search(field.element.enum_type.values[0].name)
    return not field.has_presence and (field.is_flag or is_real_value)


def _has_set(value: Any) -> bool:
    if isinstance(value, Items):
        return value.cls in (set, frozenset) or any(map(_has_set, value.items))
    return type(value) is tuple and any(map(_has_set, value))  # a dict's entry


def _is_alike(attribute: str, field: FieldNode) -> bool:
    plain = (_UNITS.sub("", " ".join(words(name))).split() for name in (attribute, field.name))
    ours, theirs = ({word.removesuffix("s") for word in each} for each in plain)
    return letters(attribute) == letters(field.name) or ours == theirs
