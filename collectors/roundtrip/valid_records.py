"""The search from the record's side, where the converter may reject a record."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from protocov.collectors.roundtrip.drafts import (
    Collection,
    Draft,
    Owner,
    build,
    holds_only_empties,
    is_empty,
    is_float32_rounding,
    losses,
    show,
)
from protocov.collectors.roundtrip.findings import Finding, SetupError
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.observations import Observations
from protocov.collectors.roundtrip.plain import Plain, shorten
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.record_side import RecordSide
from protocov.collectors.roundtrip.record_values import RecordValues
from protocov.collectors.roundtrip.shrink import leaves, replaced
from protocov.collectors.roundtrip.stamps import is_stamped
from protocov.collectors.roundtrip.tree import Slot, letters


class ValidRecords(RecordSide):
    def invented_messages(self, shapes: list[Shape]) -> Iterator[Plain]:
        """What `to_proto` makes of records built from their annotations. It knows the formats that it needs."""
        for shape in shapes:
            for draft, _, _ in RecordValues(Observations(self.drafting), self.tree.options.values).variants(shape):
                try:
                    yield self.converter.plain_of(build(draft))
                except Exception:  # the record or the converter refused it
                    continue

    def search_from(self, examples: list[Any]) -> None:
        for example in examples:
            self._send(example, "", None)
        values = RecordValues(self.seen, self.tree.options.values, self.sole_carrier)
        for shape in list(self.seen.roots):
            for draft, path, _ in values.variants(shape):
                with suppress(Exception):  # the record or the converter refused it
                    self._send(build(draft), path, draft)

    def _send(self, record: Any, path: str, draft: Draft | None) -> None:
        self.ledger.samples += 1
        # As the record holds it, after its own validators.
        sent = self.drafting.snapshot(record)
        try:
            back = self.drafting.snapshot(self.converter.there_and_back(record))
        except SetupError:
            raise
        except Exception:  # a rejection
            return
        for lost_path, owner, value, received in losses(sent, back):
            # If what holds the attribute is gone as a whole, that is a rejection without an exception.
            is_varied = not path or f"{lost_path}.".startswith(f"{path}.")
            # In a whole example an attribute may give way to a rival, or come back as another type that is as good.
            is_other = is_empty(received) or type(received) is not type(value)
            gave_way = draft is None and is_other and owner in self.seen.varied
            if is_varied and not gave_way and not self.seen.was_made(owner, value):
                slot = self._field_of(draft, lost_path, owner)
                kind = self._kind(slot, owner, value, received)
                if kind and not self._is_expected(record, slot, lost_path, owner, kind):
                    name = slot.path if slot else lost_path or "(record)"
                    finding = Finding(name, kind, shorten(show(value)), shorten(show(received), 160), show(sent))
                    self.ledger.add(Entry(finding, slot, None, draft or sent, owner, value, received))

    def _field_of(self, draft: Draft | None, path: str, owner: Owner | None) -> Slot | None:
        """A field of the attribute's name is not its field if it is known to go to another attribute."""
        named = self.slot_of(path, owner) or (self._namesake(owner) if owner else None)
        carriers = self.seen.carrier
        if named and owner not in carriers and any(each is named for each in carriers.values()):
            named = None
        if named and named.oneof:  # an attribute that holds a union has a field for each arm
            written = self._written(draft, owner)
            return written if written and written.node is named.node and written.oneof == named.oneof else named
        return named or self._written(draft, owner)

    def _namesake(self, owner: Owner) -> Slot | None:
        """In a message that records of this class were made of."""
        shape, name = owner
        slots = (each for each in self.tree.slots() if shape in self.seen.held.get(each.node.descriptor.full_name, ()))
        return next((each for each in slots if letters(each.name) == letters(name)), None)

    def _kind(self, slot: Slot | None, owner: Owner | None, sent: Any, received: Any) -> str:
        """Empty for no finding."""
        if is_float32_rounding(sent, received):
            return "precision_lost" if self.ledger.keeps_every_kind else ""
        # An arm of a union that `from_proto` never makes has no field either.
        is_new_arm = isinstance(sent, Draft) and owner and sent.shape.cls not in self.seen.types.get(owner, ())
        if not slot and (owner not in self.seen.varied or is_new_arm):
            return "not_carried"
        if (holds_only_empties(sent) and sent is not False) or _only_gained_empties(sent, received):
            return ""  # a default was filled in, which the message's side has seen
        if (
            isinstance(sent, Collection)
            and isinstance(received, Collection)
            and 0 < len(received.items) < len(sent.items)
        ):
            return "truncated"
        return "dropped" if is_empty(received) else "changed"

    def _is_expected(self, record: Any, slot: Slot | None, path: str, owner: Owner | None, kind: str) -> bool:
        known = self.ledger.entries_of(slot.short_path if slot else path)
        if self.is_ignored(path, owner, kind) or any(each.draft and each.finding.kind == kind for each in known):
            return True
        if slot is None:
            return owner in self.seen.volatile
        if slot.declared in self.ledger.stamped:
            return is_stamped(self.converter, slot, record, record)
        if slot not in self.ledger.tried and self._is_refused_by_writer(record, slot):
            return True
        return slot.declared in self.ledger.damaged and not self.ledger.keeps_every_kind

    def _is_refused_by_writer(self, record: Any, slot: Slot) -> bool:
        """`to_proto` refuses what `from_proto` makes of the field. An invented record that slips by is not valid."""
        sample = replaced(self.tree.root, self.converter.plain_of(record), slot, self.sampler.single(slot))
        try:
            self.converter.record_of(sample)
        except Exception:
            return False
        return self.trials.error_of(sample) is not None

    def _written(self, draft: Draft | None, owner: Owner | None) -> Slot | None:
        """The field that `to_proto` fills from an attribute of another name, which `from_proto` then forgets."""
        if draft is None or owner is None or owner[1] not in self.seen.smallest.get(owner[0], draft).values:
            return None
        written, base = (
            list(leaves(self.tree.root, self.converter.plain_of(build(each))))
            for each in (draft, self._reset(draft, owner))
        )
        changed = [slot for slot, value in written if (slot, value) not in base]
        return next((slot for slot in changed if slot.declared not in self.ledger.stamped), None)

    def _reset(self, value: Any, owner: Owner) -> Any:
        """With the attribute as `from_proto` leaves it."""
        if isinstance(value, Draft):
            values = {name: self._reset(each, owner) for name, each in value.values.items()}
            if value.shape is owner[0]:
                values[owner[1]] = self.seen.smallest.get(value.shape, value).values[owner[1]]
            return Draft(value.shape, values)
        if isinstance(value, Collection):
            return Collection(value.cls, [self._reset(item, owner) for item in value.items])
        return tuple(self._reset(each, owner) for each in value) if type(value) is tuple else value


def _only_gained_empties(sent: Any, received: Any) -> bool:
    if not (isinstance(sent, Collection) and isinstance(received, Collection) and sent.cls is received.cls is dict):
        return False
    gained = Collection(dict, [entry for entry in received.items if entry not in sent.items])
    return len(received.items) == len(sent.items) + len(gained.items) and holds_only_empties(gained)
