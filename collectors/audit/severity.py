"""Tells a loss from a note. A loss is data that the record has a place for, and that does not come back as it was."""

from __future__ import annotations

import operator
import re
import typing
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.halves import classes_in
from protocov.collectors.audit.room import KINDS_OF_ORDER, has_room
from protocov.collectors.audit.spellings import is_other_spelling
from protocov.collectors.roundtrip.culprit import holders
from protocov.collectors.roundtrip.drafts import Collection, changes, class_of, parts
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.observations import Observations
from protocov.collectors.roundtrip.record_shapes import Attribute, Shape, hints_of
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.shrink import replaced
from protocov.collectors.roundtrip.tree import Slot, letters

# A default that fills an unset field, and an attribute that the message has no field for, lose nothing that was sent.
_ALWAYS_NOTES = (*PRESENCE_KINDS, "appeared", "not_carried")
_NO_VALUE = re.compile(r"UNSPECIFIED|UNKNOWN|UNDEFINED|UNSET|INVALID|DEFAULT|NONE|NOT_SET", re.IGNORECASE)
# A field and its attribute may differ by these words.
_UNITS = frozenset(("is", "has", "at", "time", "ms", "milli", "sec", "second", "list", "map"))


class Judge:
    def __init__(self, search: Search, seen: Observations, records: list[type]) -> None:
        self._search = search
        self._seen = seen
        self._records = records

    def losses_and_notes(self) -> tuple[list[Entry], list[Entry]]:
        """A loss for each place that has one, and else a note for each field: the kind that explains the others."""
        losses: dict[str, Entry] = {}
        notes: dict[str, Entry] = {}
        entries = self._search.ledger.every_entry()
        for entry in sorted(entries, key=lambda each: (bool(each.draft), KINDS.index(each.finding.kind))):
            if entry.subject not in losses and self._is_loss(entry):
                losses[entry.subject] = entry
            else:
                notes.setdefault(entry.declared or entry.subject, entry)
        lost = {entry.declared or entry.subject for entry in losses.values()}
        return _by_field(losses.values()), _by_field(entry for name, entry in notes.items() if name not in lost)

    def _is_loss(self, entry: Entry) -> bool:
        kind, slot = entry.finding.kind, entry.slot
        if kind == "appeared" and slot and _has_meaningful_zero(slot):
            return self._changes_the_record(entry, slot)
        if kind in _ALWAYS_NOTES:
            return False
        if entry.owner and _is_merely_inherited(entry.owner[0], entry.owner[0].attributes[entry.owner[1]]):
            return False
        if entry.draft or slot is None:
            # From the record's side, precision is lost only by a float in a 32-bit field.
            return kind != "precision_lost" and not is_other_spelling(self._hint(entry), entry.sent, entry.received)
        if kind == "duplicated":
            return True
        if slot.is_map and entry.received and all(entry.received.get(key) == each for key, each in entry.sent.items()):
            return False  # it only gained entries of the converter's own
        if kind == "truncated" and self._omits_only_trailing_empties(entry, slot):
            return False
        held = holders(self._search, entry, self._seen.drafting)
        places = list(self._places(slot))
        if not (held or places or self._has_key(slot)):
            return False
        classes = list(map(class_of, held)) if held else [cls for each in places for cls in classes_in(each.hint)]
        # Empty text leaves the record as it is without the field, and may still have been read: as a path, it is ".".
        if (held != [] or entry.sent == "") and self._is_only_respelled(entry, None if held is None else classes):
            return False
        if kind in KINDS_OF_ORDER and any(map(_has_set, held or ())):
            return False
        classes += [type(part) for value in held or () if isinstance(value, Collection) for part in parts(value)]
        return has_room(entry, slot, classes)

    def _hint(self, entry: Entry) -> Any:
        """The annotation of the attribute that differed, or else of the whole record."""
        if entry.owner:
            shape, name = entry.owner
            return shape.attributes[name].hint
        return reduce(operator.or_, self._records) if self._records else Any

    def _places(self, slot: Slot) -> Iterator[Attribute]:
        """Attributes that the field fills, and those named like it that no other field fills."""
        yield from (shape.attributes[name] for (shape, name), each in self._seen.carrier.items() if each is slot)
        shapes = self._seen.held.get(slot.node.descriptor.full_name, set())
        for shape in shapes.union(self._seen.roots if slot.node.above is None else ()):
            for name, attribute in shape.attributes.items():
                carrier = self._seen.carrier.get((shape, name))
                is_free = carrier is None or carrier.declared == slot.declared
                if is_free and _is_alike(name, slot.name) and not _is_merely_inherited(shape, attribute):
                    yield attribute

    def _has_key(self, slot: Slot) -> bool:
        """A TypedDict has a place for each of its keys."""
        classes: list[Any] = self._records
        for each in (*slot.holders, slot):
            hints = [
                hint
                for cls in classes
                if typing.is_typeddict(cls)
                for key, hint in hints_of(cls).items()
                if _is_alike(key, each.name)
            ]
            classes = [cls for hint in hints for inner in (hint, *typing.get_args(hint)) for cls in classes_in(inner)]
        return bool(classes)

    def _changes_the_record(self, entry: Entry, slot: Slot) -> bool:
        """Whether the attribute that the field fills is another after the trip."""
        converter, snapshot = self._search.converter, self._seen.drafting.snapshot
        try:
            record = converter.record_of(entry.sample or {})
            differing = list(changes(snapshot(record), snapshot(converter.there_and_back(record))))
        except Exception:
            return False
        attributes = {(shape, name) for (shape, name), each in self._seen.carrier.items() if each is slot}
        return any(owner in attributes or (owner and _is_alike(owner[1], slot.name)) for owner, _ in differing)

    def _omits_only_trailing_empties(self, entry: Entry, slot: Slot) -> bool:
        """In a list whose positions count, an empty item means "absent", and at the end it need not be written."""
        if not slot.is_list or slot.is_message or any(entry.sent[len(entry.received) :]):
            return False
        with_gap = [entry.sent[-1], *entry.received]
        sample = replaced(self._search.tree.root, entry.sample or {}, slot, with_gap)
        trial = self._search.trials.send(sample)
        return not isinstance(trial, Exception) and all(each.slot is not slot for each in trial.differences)

    def _is_only_respelled(self, entry: Entry, classes: list[Any] | None) -> bool:
        """The record that comes back is the same: an old field moved to its successor, or text to its standard form."""
        search, snapshot = self._search, self._seen.drafting.snapshot
        trial = search.trials.send(entry.sample or {})
        if isinstance(trial, Exception):
            return False
        has_moved = entry.received is None and any(each.kind in ("appeared", "changed") for each in trial.differences)
        is_parsed = isinstance(entry.received, str) and bool(classes) and str not in (classes or ())
        try:
            again = snapshot(search.converter.record_of(trial.received))
        except Exception:
            return False
        differing = {owner for owner, _ in changes(snapshot(trial.record), again)}
        return (has_moved or is_parsed) and differing <= self._seen.volatile


def _has_meaningful_zero(slot: Slot) -> bool:
    """A flag, or an enum that begins with a real value. Without presence, that zero is sent as unset."""
    if slot.has_presence or slot.is_list or slot.is_map:
        return False
    enum_type = slot.element.enum_type
    return slot.zero is False or bool(enum_type and not _NO_VALUE.search(enum_type.values[0].name))


def _by_field(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.finding.field)


def _has_set(value: Any) -> bool:
    if isinstance(value, Collection):
        return value.cls in (set, frozenset) or any(map(_has_set, value.items))
    return type(value) is tuple and any(map(_has_set, value))  # a dict's entry


def _is_alike(attribute: str, field: str) -> bool:
    ours, theirs = ({word.removesuffix("s") for word in names.words(name)} - _UNITS for name in (attribute, field))
    return letters(attribute) == letters(field) or (bool(ours) and ours == theirs)


def _is_merely_inherited(shape: Shape, attribute: Attribute) -> bool:
    own = {*vars(shape.cls), *getattr(shape.cls, "__annotations__", ())} if shape.cls.__base__ is not object else None
    return not attribute.parameter and own is not None and own.isdisjoint((attribute.name, attribute.setter))
