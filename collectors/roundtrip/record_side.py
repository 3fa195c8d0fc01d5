"""The search from the record side: record -> message -> record."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from protocov.collectors.roundtrip import blame
from protocov.collectors.roundtrip.drafts import (
    Draft,
    Drafting,
    Owner,
    build,
    holds_only_empties,
    is_empty,
    is_float32_rounding,
    losses,
    show,
)
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS, Finding, SetupError
from protocov.collectors.roundtrip.hints import nested_shapes
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.observations import Observations
from protocov.collectors.roundtrip.plain import shorten
from protocov.collectors.roundtrip.record_shapes import Shape, hints_of, shape_of
from protocov.collectors.roundtrip.record_values import RecordValues
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.tree import Slot, letters
from protocov.collectors.roundtrip.trials import Trials


def drafting_for(record: Any) -> Drafting:
    """`record` is a class, or a factory whose annotation says what it returns."""
    is_factory = callable(record) and not isinstance(record, type)
    shape = shape_of(hints_of(record).get("return"), record) if is_factory else shape_of(record)
    if shape is None:
        raise SetupError(
            f"record={record!r} cannot be built. Pass a dataclass, an attrs or pydantic class, a class with an "
            "annotated constructor or setters, or a factory with a return annotation. Or leave record out."
        )
    return Drafting(shape)


def has_attribute(drafting: Drafting, path: str) -> bool:
    shapes: list[Shape] = [drafting.root] if drafting.root else []
    for name in path.split("."):
        attributes = [shape.attributes[name] for shape in shapes if name in shape.attributes]
        nested = [nested_shapes(drafting, each.hint) for each in attributes]
        if not attributes or None in nested:
            return bool(attributes)
        shapes = [shape for each in nested for shape in each or ()]
    return True


class RecordSide:
    def __init__(self, drafting: Drafting, trials: Trials) -> None:
        self.drafting = drafting
        self.trials = trials
        self.sampler = trials.sampler
        self.tree = trials.sampler.tree
        self.converter = trials.converter
        self.ledger = trials.ledger
        self.seen = Observations(drafting)

    def learn_supplied_values(self) -> None:
        """`values={UUID: [...]}` speaks of the record. What those values become is what the proto side may send."""
        supplied = self.tree.options.values
        if not supplied or self.drafting.root is None:
            return
        values = RecordValues(self.seen, supplied)
        wanted = [self.drafting.snapshot(each) for given in supplied.values() for each in given]
        sent: dict[str, list[dict[Slot, Any]]] = defaultdict(list)
        for draft, path, _ in values.variants(self.drafting.root):
            if any(_holds(draft, path, each) for each in wanted):
                try:
                    sent[path].append(dict(leaves(self.tree.root, self.converter.plain_of(build(draft)))))
                except Exception:  # an invented neighbour was refused; the search itself reports real errors
                    continue
        for path, messages in sent.items():
            named = self.tree.find(path, loosely=True)
            varying = [slot for slot, value in messages[0].items() if any(each.get(slot) != value for each in messages)]
            for slot in [named] if named else [each for each in varying if not each.is_message]:
                self.sampler.learned[slot.short_path] = [each[slot] for each in messages if slot in each]

    def search(self) -> None:
        values = RecordValues(self.seen, self.tree.options.values, self.sole_carrier)
        named = self.drafting.root
        assert named, "a search with any input starts from the class that the user named"
        root = next(iter(self.seen.smallest), named)
        if not issubclass(root.cls, named.cls):
            raise SetupError(f"from_proto returned a {root.cls.__name__}, but record={named.cls.__name__}.")
        built: set[Owner | None] = set()
        for draft, path, owner in values.variants(root):
            try:
                record = build(draft)
            except Exception:  # the record's own validation says that there is no such record
                continue
            built.add(owner)
            self._try(draft, record, path, owner)
        for owner, path in values.reached.items():
            untried = owner in values.unknown or owner not in built
            if untried and owner not in self.seen.varied and not self._is_excused(path, owner, "not_carried"):
                raise SetupError(
                    f"No value could be made for the record's {path}, and no field seems to carry it. "
                    f'Pass values={{"{path}": [...]}}, or ignore it.'
                )

    def report(self, path: str, owner: Owner | None, kind: str, sent: Any, received: str, example: str) -> None:
        slot = self.slot_of(path, owner)
        known = self.ledger.kinds(slot.short_path if slot else path)
        if not self._is_excused(path, owner, kind, sent) and all(each in PRESENCE_KINDS for each in known):
            finding = Finding(slot.path if slot else path, kind, shorten(show(sent)), shorten(received, 160), example)
            self.ledger.add(Entry(finding, slot))

    def sole_carrier(self, path: str, owner: Owner) -> Slot | None:
        """The attribute's field, if that fills no other attribute and may be sent any value."""
        slot = self.slot_of(path, owner)
        if slot is None or self.sampler.supplied(slot):
            return None
        sharing = [each for each, other in self.seen.carrier.items() if other is slot and each[0] is owner[0]]
        return slot if len(sharing) <= 1 else None

    def _try(self, draft: Draft, record: Any, path: str, owner: Owner | None) -> None:
        self.ledger.samples += 1
        try:
            back = self.drafting.snapshot(self.converter.there_and_back(record))
        except SetupError:
            raise
        except Exception as error:
            slot, value = self.slot_of(path, owner), _value_at(draft, path)
            if not (value is None and slot and self.sampler.is_pinned(slot)):
                self.report(path or "(record)", owner, "raised", value, blame.describe(error), show(draft))
            return
        for lost_path, lost_owner, sent, received in losses(draft, back):
            # Changing one attribute may rightly void another, as a tag does its value.
            is_varied = not path or f"{lost_path}.".startswith(f"{path}.") or path.startswith(f"{lost_path}.")
            is_loss = is_varied and not is_float32_rounding(sent, received)
            if is_loss and not self._explained_by_proto_side(draft, self._known_to_fail(sent)):
                is_carried = lost_owner in self.seen.varied or self.slot_of(lost_path, lost_owner)
                kind = "not_carried" if not is_carried else "dropped" if is_empty(received) else "changed"
                self.report(lost_path or "(record)", lost_owner, kind, sent, show(received), show(draft))

    def slot_of(self, path: str, owner: Owner | None) -> Slot | None:
        """The field that carries an attribute: by name or else, from what was observed, by effect."""
        if named := self.tree.find(path, loosely=True):
            return named
        carrier = self.seen.carrier.get(owner) if owner else None
        if carrier or owner is None:
            return carrier
        holder = self.slot_of(path.rpartition(".")[0], None) if "." in path else None
        siblings = holder.child.slots.values() if holder and holder.is_message else ()
        return next((each for each in siblings if letters(each.name) == letters(owner[1])), None)

    def is_ignored(self, path: str, owner: Owner | None, kind: str) -> bool:
        names = path.split(".")
        prefixes = [".".join(names[: at + 1]) for at in range(len(names))]
        slots = [self.slot_of(path, owner), *(self.tree.find(each, loosely=True) for each in prefixes[:-1])]
        if any(slot and (slot.barred or kind in slot.ignored_kinds) for slot in slots):
            return True
        return kind in self.tree.options.ignored_kinds(prefixes)

    def _is_excused(self, path: str, owner: Owner | None, kind: str, sent: Any = None) -> bool:
        """Ignored, or reported already from the proto side."""
        slot = self.slot_of(path, owner)
        is_history = KINDS.index(kind) >= KINDS.index("stale")
        is_known = slot is not None and slot.declared in self._known_to_fail(sent) and not is_history
        return is_known or self.is_ignored(path, owner, kind)

    def _known_to_fail(self, sent: Any) -> set[str]:
        """A difference of presence explains the loss of an empty value, or of a dict of them, and of no other."""
        return self.ledger.troubled if holds_only_empties(sent) else self.ledger.damaged

    def _explained_by_proto_side(self, draft: Draft, failing: set[str]) -> bool:
        """An attribute named unlike its field: it is the same fault if this record sets a field known to fail."""
        if not failing:
            return False
        smallest = self.seen.smallest.get(draft.shape, draft)
        ours, base = (dict(leaves(self.tree.root, self.converter.plain_of(build(each)))) for each in (draft, smallest))
        changed = (slot for slot, value in ours.items() if base.get(slot) != value and not slot.is_message)
        return any(slot.declared in failing for slot in changed)


def _value_at(value: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        while getattr(value, "items", None) and not isinstance(value, Draft):
            value = value.items[0][1] if value.cls is dict else value.items[0]
        value = value.values.get(name) if isinstance(value, Draft) else None
    return value


def _holds(draft: Draft, path: str, wanted: Any) -> bool:
    value = _value_at(draft, path)
    candidates = [value, *getattr(value, "items", ())]
    return bool(path) and any(type(each) is type(wanted) and each == wanted for each in candidates)
