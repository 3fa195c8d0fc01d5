"""Calls the converters again to learn if a failure is excused: no record holds the value, or no caller sends it."""

from __future__ import annotations

import datetime
import enum
import typing
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from protocov.collectors.message_classes import message_name
from protocov.collectors.roundtrip import tracing
from protocov.collectors.roundtrip.explain.culprit import Culprit, culprit
from protocov.collectors.roundtrip.records import snapshots
from protocov.collectors.roundtrip.records.annotations import classes_in, hints_of
from protocov.collectors.roundtrip.records.snapshots import Array, Items, Snapshot, build, changes, class_of, parts
from protocov.collectors.roundtrip.records.types import TYPED_DICT, Attribute, members_of, record_type
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.search.trials import Failure
from protocov.collectors.roundtrip.values.compare import ORDER_KINDS, Mismatch, is_damage, tells_zero_from_unset
from protocov.collectors.roundtrip.values.messages import Plain, WellKnown, elements, set_fields, values_in, with_field
from protocov.collectors.roundtrip.values.samples import PAST_DOUBLE
from protocov.collectors.roundtrip.values.tree import MEANS_ABSENT, NO_VALUE, FieldNode, letters, words

_NEVER_NEGATIVE = frozenset(("count", "size", "len", "length", "memory", "cpu", "gpu", "replicas", "port", "version"))
_NEVER_NEGATIVE |= {"rows", "cols", "columns", "width", "height", "dimension", "dims", "num", "repetitions", "attempts"}


class SearchedPair(NamedTuple):
    search: Search
    records: list[type]  # as the converters declare them
    arguments: list[dict[str, Any]]  # what the writer, and then the reader, is given beside its input
    has_examples: bool  # from tests
    refuses_much: bool  # as converters with rules between their fields do
    is_doubtful: bool  # the record may be only a view of the message


class Evidence:
    def __init__(self, pair: SearchedPair, failure: Failure) -> None:
        self.pair, self.trials, self.seen, self.failure = pair, pair.search.trials, pair.search.seen, failure
        self.field, self.path, self.kind = failure.field, failure.finding.field, failure.finding.kind
        self.sent, self.received = failure.sent, failure.received
        self.ever_came_back = any(each.declared == failure.declared for each in self.trials.carried)  # at any path
        self.places = self.seen.places_for(field) if (field := self.field) else []
        self.is_named = not field or any(field.is_named(each.name) for each in self.places)

    @cached_property
    def message(self) -> Plain:
        """Returns the message that was sent, or that the writer made of the record that was."""
        return self.trials.plain_of(build(self.failure.record)) if self.failure.record else self.failure.sample or {}

    @cached_property
    def held(self) -> list[Any] | None:
        """Returns what the reader made of the field, or None if it refuses the message without that."""
        return self.trials.held(self.message, self.field) if self.field else None

    @cached_property
    def culprit(self) -> Culprit:
        return culprit(self.trials, self.failure)

    @cached_property
    def reader_names_it(self) -> bool:
        """Tells if the field is named by the reader of the innermost message that has one of its own."""
        if self.field is None or self.trials.error_of(self.message):
            return False
        calls = tracing.own_calls(partial(self.trials.record_of, self.message))
        messages = (each.parent.descriptor.full_name for each in reversed(self.field.lineage))
        readers = ([each for each in calls if name in map(message_name, each.arguments)] for name in messages)
        return any(self.field.name in tracing.names_in(each.code) for each in next(filter(None, readers), []))

    @cached_property
    def writer_names_it(self) -> bool:
        calls = tracing.own_calls(partial(self.trials.plain_of, self.record()))
        return any(self.field and letters(self.field.name) in tracing.words_in(each.code) for each in calls)

    @cached_property
    def changed_by_a_second_trip(self) -> set[Attribute | None] | None:
        try:
            record, snapshot = self.record(), self.trials.types.snapshot
            return {each for each, _ in changes(snapshot(record), snapshot(self.trials.there_and_back(record)))}
        except Exception:
            return None

    def comes_back(self, field: FieldNode, changed: dict[FieldNode, Any]) -> list[Any] | None:
        """Returns the field's values after a trip of the message with some changes, or None if that is refused."""
        message = self.message
        for other, value in changed.items():
            message = with_field(message, other, value, self.trials.root)
        return None if isinstance(trial := self.trials.send(message), Exception) else values_in(trial.received, field)

    def record(self) -> Any:
        return build(self.failure.record) if self.failure.record else self.trials.record_of(self.message)


def has_no_place(evidence: Evidence, field: FieldNode) -> bool:
    kind, held = evidence.kind, evidence.held or []
    # A record that keeps the message that it was made from does not thereby have a place for each field.
    if held and all(_is_around(field, each) for each in held):
        return not evidence.is_named
    if not (evidence.places or _has_key(evidence.pair.records, field) or _shows_in(held, field, evidence.sent)):
        return True
    unplaced = (each for each in field.holders if kind == "changed" and not evidence.seen.places_for(each))
    if any(evidence.trials.held(evidence.message, each) == [] for each in unplaced):  # the writer derives all of that
        return True
    if kind in ORDER_KINDS and field.is_message:  # a reader that sorts or merges them keeps its record's rule
        told = evidence.trials.held(evidence.message, field, evidence.received) or ()
        if all(_is_around(field, each) for each in told):
            return True
    return not _fits_the_type(evidence, field) or any(_refuses_or_changes_it(evidence, one) for one in evidence.places)


def _shows_in(held: list[Any], field: FieldNode, sent: Any) -> bool:
    """Tells if the reader made plain data of the value, or an object that has some of it as it was sent."""
    whole, values = Items(list, held), elements(field, sent)
    values = [value for each in values for _, value in set_fields(field.child, each)] if field.is_message else values
    is_plain = held and not any(isinstance(each, Snapshot) or callable(each) for each in parts(whole))
    inner = (each for record in snapshots.snapshots_in(whole) for each in record.values.values())
    leaves = parts(Items(list, [whole, *(each for each in inner if not snapshots.is_empty(each))]))
    return bool(is_plain) or any((each if isinstance(each, int | float) else str(each)) in values for each in leaves)


def _is_around(field: FieldNode, value: Any) -> bool:
    return message_name(value) in (each.parent.descriptor.full_name for each in field.lineage)


def _has_key(classes: list[Any], field: FieldNode) -> bool:
    """Tells whether one of the records is a TypedDict with a key for the field, that holds more than a constant."""
    for each in field.lineage:
        keys = (entry for cls in classes if hasattr(cls, TYPED_DICT) for entry in hints_of(cls).items())
        hints = [hint for key, hint in keys if each.is_named(key)]
        hints = [hint for hint in hints if typing.get_origin(hint) is not typing.Literal or typing.get_args(hint)[1:]]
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
    if kind in ORDER_KINDS:
        classes.update(cls for each in hints for cls in classes_in(each) if cls is set)  # its getter may make a list
        return any(issubclass(each, list | tuple) for each in classes) and classes.isdisjoint((dict, set, frozenset))
    if kind == "truncated" and field.is_list and field.is_message and classes and classes.isdisjoint((list, tuple)):
        return len(received) < 2 < len(sent) or evidence.failure.condition != ""  # else those of one key were merged
    members = [each for hint in hints for each in members_of(hint) if type(each) is str]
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
    if field.is_enum and held and classes <= {int, bool}:  # the record may number its own, and fewer, values
        return sent in held
    if type(sent) not in (int, float) or field.is_enum or not classes:
        return True
    if classes == ends_at_microseconds:
        thousand = with_field(evidence.message, field, 1000, evidence.trials.root)
        counts_nanoseconds = any(".000001" in str(each) for each in evidence.trials.held(thousand, field) or ())
        return not abs(sent - (received or 0)) < (1000 if counts_nanoseconds else 1e-6)
    is_past_a_float = kind == "precision_lost" and sent == PAST_DOUBLE and [float] in map(classes_in, hints)
    return (classes != {bool} or sent == 1) and not is_past_a_float


def _refuses_or_changes_it(evidence: Evidence, attribute: Attribute) -> bool:
    """Tells if no record holds what was sent in place of what came back, as with a Literal or a trimmed name."""
    # A number that is clamped to zero is sent as unset. If no value survives, the constructor has forgotten it.
    received = evidence.received or (0 if evidence.ever_came_back else None)
    if received is None or evidence.failure.condition or not attribute.parameter:
        return False
    snapshot, whole = evidence.trials.types.snapshot, evidence.trials.snapshot_of(evidence.message)
    owners = (each for each in snapshots.snapshots_in(whole) if each.type is attribute.owner)
    record = next((one for one in owners if not any(changes(one.values.get(attribute.name), snapshot(received)))), None)
    if not any(changes(record, sent := snapshots.with_attribute(record, attribute, snapshot(evidence.sent)))):
        return False
    if typing.get_origin(attribute.hint) is typing.Literal:
        return evidence.sent not in typing.get_args(attribute.hint)
    try:
        return all(each is not attribute for each, _ in changes(record, snapshot(build(sent))))
    except Exception:  # its own validation
        return True


def may_be_invalid(evidence: Evidence) -> bool:
    field, failure = evidence.field, evidence.failure
    if (field and _is_for_other_arms(evidence, field)) or _disagrees_with_an_argument(evidence):
        return True
    if failure.record or not field:
        return _is_invalid_record(evidence)
    if failure.error:  # a reader may rightly refuse what became of an empty sub-message, or of one odd value
        is_filled = any(values_in(evidence.message, field))
        is_a_choice = field.is_message and field.oneof and not any(e.is_repeated for e in field.child.fields.values())
        is_checked = tracing.is_deliberate(failure.error) and not (is_filled or is_a_choice)
        is_refused = evidence.ever_came_back and (is_checked if field.is_message else is_filled)
        return is_refused or _found_no_way_through(evidence, field) or _needs_a_certain_length(evidence, field)
    search, mismatch = evidence.pair.search.fields, Mismatch(field, evidence.kind, evidence.sent, evidence.received)
    if not failure.condition and search.turns_away(evidence.message, mismatch):
        return True
    # Converters with many rules may replace our value, or tidy one that the record holds only as part of another.
    if evidence.kind == "changed" and evidence.pair.refuses_much and evidence.ever_came_back:
        is_traceable = field.is_enum or (isinstance(evidence.sent, str | bytes | float) and is_damage(mismatch))
        if (field in search.particular and not is_traceable) or (evidence.pair.has_examples and not evidence.is_named):
            return True
    cheap = _is_never_meant, _is_tied_to_another, _found_no_way_through
    costly = _needs_a_certain_length, _depends_on_a_neighbour, _never_reached_its_code
    return any(rule(evidence, field) for rule in (*cheap, *costly))


def _is_for_other_arms(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the writer takes under a quarter of a oneof's other arms, and so is meant for those alone."""
    taken = evidence.trials.carried.intersection(field.rivals)
    return not evidence.ever_came_back and 0 < len(taken) < len(field.rivals) / 4


def _disagrees_with_an_argument(evidence: Evidence) -> bool:
    """Tells if our input must agree with an argument: the field's namesake, a table, a limit, a record or an arm."""
    field, kind, arguments = evidence.field, evidence.kind, evidence.pair.arguments
    given = [value for each in arguments for value in each.values()]
    if field and any(one.is_named(name) for one in field.lineage for each in arguments for name in each):
        return True
    if any(type(each) in (dict, list) for each in given):
        return kind != "zero_to_unset" and (kind != "dropped" or bool(evidence.failure.record))
    if kind == "truncated" and not evidence.failure.record:
        return any(type(each) is int and each == len(evidence.received) for each in given)
    has_second_record = any(record_type(each.__class__) for key, each in arguments[0].items() if key != "self")
    if field and kind == "changed" and has_second_record:
        return evidence.comes_back(field, {field: evidence.trials.sampler.single(field, 1)}) == [evidence.received]
    is_chosen = any(isinstance(one, enum.Enum) or {"type", "kind"} & {*words(key)} for key, one in arguments[0].items())
    is_unpicked, error = is_chosen and field and field.oneof and not evidence.ever_came_back, evidence.failure.error
    return bool(is_unpicked) and (not tracing.is_slip(error) if error else evidence.writer_names_it)


def _is_invalid_record(evidence: Evidence) -> bool:
    field, sent = evidence.field, evidence.sent
    if (error := evidence.failure.error) and not (evidence.failure.attribute or tracing.is_slip(error)):
        is_blank = any(map(snapshots.is_empty, snapshots.snapshots_in(evidence.failure.record)))
        return is_blank and not isinstance(error, AttributeError)  # a record with nothing in it waits to be filled
    if evidence.failure.condition:
        return False
    if isinstance(sent, enum.Enum) and NO_VALUE.search(sent.name or ""):
        return True
    # An ordinary value shows only a field that was forgotten. Where there is code for it, messages have tried that.
    is_filled = evidence.ever_came_back if field else evidence.failure.attribute in evidence.seen.varied
    if evidence.failure.is_ordinary and (is_filled or (evidence.reader_names_it and evidence.writer_names_it)):
        return True
    attribute, field_of = evidence.failure.attribute, evidence.seen.field_of
    if attribute in field_of and evidence.seen.attributes_of(field_of[attribute])[1:]:  # those of one field must agree
        agreeing = snapshots.with_attribute(evidence.failure.record, attribute, evidence.received)
        with suppress(Exception):  # there is no such record
            if evidence.trials.plain_of(build(agreeing)) == evidence.message:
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
    # The reader has no use for our sub-message, or for this part of one that it keeps little of.
    is_alone = evidence.is_named and len(evidence.trials.carried & {*field.siblings}) > len(field.siblings) / 2
    return bool(evidence.seen.roots and (field.is_message or (field.holders and not is_alone))) and evidence.held == []


def _never_reached_its_code(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if the function at fault has lines for a field that never came back, which our input did not reach."""
    is_gone = field not in evidence.trials.carried or field in evidence.pair.search.fields.particular
    if not (is_gone and evidence.kind in ("dropped", "changed") and (place := evidence.culprit).naming):
        return False
    # A converter that keeps state may refuse it this time.
    trip = partial(tracing.raised_by, lambda: evidence.trials.there_and_back(evidence.record()))
    calls = [each for each in tracing.own_calls(trip, with_lines=True) if each.code.co_filename == place.filename]
    naming = [each for each in calls if each.lines.intersection(place.naming)]
    # One that asks what kind of record it has may give the field a default first.
    asks = any("hasattr" in tracing.names_in(each.code) for each in naming)
    return not naming or (asks and bool(set(place.naming).difference(*(each.lines for each in naming))))


def _is_never_meant(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if it is another writer's version, an interval of no time, an Any of a foreign type or a negative count."""
    kind, sent, received = evidence.kind, evidence.sent, evidence.received
    if kind == "changed" and "_version" in field.name and "appeared" in evidence.trials.kinds(field.short_path):
        return True
    if isinstance(sent, WellKnown) and field.element.message_type.name == "Duration":
        return not (sent.wire or tells_zero_from_unset(field, datetime.timedelta()))
    if field.is_well_known and field.element.message_type.name == "Any":
        types = [each.message().TypeName() for each in (sent, received) if isinstance(each, WellKnown)]
        is_unread = kind == "dropped" and evidence.ever_came_back and evidence.held == []
        return is_unread or any(each not in (types[0], "", "google.protobuf.Any") for each in types[1:])
    is_negative = sent and type(first := elements(field, sent)[0]) in (int, float) and first < 0
    is_count, is_replaced = not _NEVER_NEGATIVE.isdisjoint(words(field.name)), kind in ("dropped", "changed")
    is_refused = (is_count and kind == "sign_lost") or (is_replaced and (is_count or evidence.pair.refuses_much))
    return bool(is_negative and is_refused and not evidence.failure.condition)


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
    """Tells if a list grows only to some length, or one of numbers keeps only some, as a vector or a matrix does."""
    if evidence.kind == "duplicated" and evidence.comes_back(field, {}) == [evidence.received]:
        return evidence.comes_back(field, {field: evidence.received}) == [evidence.received]  # it was only padded
    is_of_numbers = field.is_list and not (field.is_text or field.element.message_type or field.element.enum_type)
    if not is_of_numbers or evidence.kind not in ("dropped", "truncated", "deduplicated", "duplicated", "raised"):
        return False
    lengths = [1, 2, 3, 4, 6, len(evidence.received or ())]
    lists = ([evidence.trials.sampler.element(field, at) for at in range(each)] for each in filter(None, lengths))
    kept = [[len(each)] == [*map(len, evidence.comes_back(field, {field: each}) or ())] for each in lists]
    return any(kept) and (not kept[0] or "matrix" in words(field.name))


def _depends_on_a_neighbour(evidence: Evidence, field: FieldNode) -> bool:
    """Tells if a number, a list or a map must agree with a count, a shape, a range, a unit vector or a list of keys."""
    sampler = evidence.trials.sampler
    neighbours = field.siblings or [each for holder in field.holders[-1:] for each in holder.siblings]
    twins = [each for holder in field.holders[-1:] for each in holder.siblings if each.is_like(holder)]
    neighbours += [each for twin in twins for each in twin.child.fields.values()]  # as the other axis of a frame
    for other in filter(_is_quantity, neighbours) if _is_quantity(field) or field.is_map else ():
        own = next(iter(values_in(evidence.message, other)), None)
        theirs = [own, own, None, sampler.single(other), sampler.single(other, 1)]
        if other.is_list and not other.is_message:
            theirs.append(list(evidence.sent or ()) if field.is_map else sampler.several(other))
        theirs += [sampler.holding(other, [1])] if other.is_integer else []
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
