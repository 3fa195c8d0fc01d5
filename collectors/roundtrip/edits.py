"""Checks that what a mutable record serializes depends on its values, not on its history."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from protocov.collectors.roundtrip.drafts import Collection, Draft, is_empty, show
from protocov.collectors.roundtrip.hints import is_optional
from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.record_shapes import Attribute
from protocov.collectors.roundtrip.record_side import RecordSide
from protocov.collectors.roundtrip.spots import Spot

_Edit = tuple[str, str, Callable[[Any], object]]  # what it is, its kind of failure, and how to do it


class Edits:
    def __init__(self, side: RecordSide) -> None:
        self.side = side
        self.converter = side.converter
        self.snapshot = side.drafting.snapshot

    def search(self) -> None:
        sampler, root = self.side.sampler, self.side.tree.root
        oneofs = [slot.oneof for slot in root.slots.values() if slot.oneof]
        for arm in range(max(map(oneofs.count, oneofs), default=1)):
            before, after = (sampler.filled(root, shift=shift, arm=arm) for shift in (0, 1))
            # A bool has one ordinary value, and an edit needs two.
            flags = (
                slot for slot in root.slots.values() if after.get(slot.name) is True and not sampler.supplied(slot)
            )
            after |= {slot.name: False for slot in flags}
            # The proto side has reported whatever raises here.
            with suppress(Exception):
                self._edit_each_attribute(before, after, sampler.base(root))

    def search_from(self, examples: list[Plain]) -> None:
        """Edits one example into the next, if both have the same tags: a new tag may rightly void its payload."""
        root = self.side.tree.root
        for before, after in zip(examples, [*examples[1:], examples[0]], strict=True):
            is_alike = Spot(root, before).features() == Spot(root, after).features()
            with suppress(Exception):
                self._edit_each_attribute(before, after if is_alike else before, before)

    def _edit_each_attribute(self, before: Plain, after: Plain, least: Plain) -> None:
        record_of = self.converter.record_of
        old, new, blank = (
            self.snapshot(self.converter.there_and_back(record_of(each))) for each in (before, after, least)
        )
        for name, attribute in old.shape.attributes.items():
            if is_empty(old.values.get(name)) or not self._is_writable(record_of(before), attribute):
                continue
            for edit in self._edits(attribute, old, new, blank, after):
                for history in ("", "serialize, ", "read every attribute, serialize, "):
                    # An edit that the record refuses, or that leaves it invalid, shows nothing.
                    with suppress(Exception):
                        self._check(record_of(before), history, attribute, edit, old, new)

    def _is_writable(self, record: Any, attribute: Attribute) -> bool:
        if not attribute.setter and attribute.reader != attribute.name:
            return False
        try:
            attribute.write(record, attribute.read(record))
        except Exception:  # each library has its own error for a frozen class
            return False
        return True

    def _edits(self, attribute: Attribute, old: Draft, new: Draft, blank: Draft, after: Plain) -> Iterator[_Edit]:
        name = attribute.name
        was, becomes = old.values[name], new.values.get(name)

        def fresh() -> Any:
            return attribute.read(self.converter.record_of(after))

        if becomes != was and becomes is not None:
            yield f"set {name}", "stale", lambda record: attribute.write(record, fresh())
        if blank.values.get(name) != was:
            if callable(getattr(old.shape.cls, f"clear_{name}", None)):
                yield f"clear {name}", "not_cleared", lambda record: getattr(record, f"clear_{name}")()
            if is_optional(attribute.hint):
                yield f"clear {name}", "not_cleared", lambda record: attribute.write(record, None)
            if isinstance(was, Collection):
                yield f"empty {name}", "not_cleared", lambda record: attribute.write(record, was.cls())
            elif isinstance(was, str | bytes | int | float):
                yield f"zero {name}", "not_cleared", lambda record: attribute.write(record, type(was)())
        if isinstance(was, Collection):
            remove = "popitem" if was.cls is dict else "pop"
            yield (
                f"remove an item of {name} in place",
                "stale",
                lambda record: getattr(attribute.read(record), remove)(),
            )
        elif isinstance(was, Draft) and isinstance(becomes, Draft) and was.shape is becomes.shape:
            differing = (
                each for key, each in was.shape.attributes.items() if was.values.get(key) != becomes.values.get(key)
            )
            if inner := next(differing, None):
                edit = f"set {name}.{inner.name} in place"
                yield edit, "stale", lambda record: inner.write(attribute.read(record), inner.read(fresh()))

    def _check(self, record: Any, history: str, attribute: Attribute, edit: _Edit, old: Draft, new: Draft) -> None:
        what, kind, apply = edit
        name = attribute.name
        if history.startswith("read"):
            self.snapshot(record)
        if history:
            self.converter.plain_of(record)
        apply(record)
        self.side.ledger.samples += 1
        # Serialized before it is read, since a getter may bring a cache up to date.
        results = [self.snapshot(self.converter.there_and_back(record)) for _ in range(2)]
        own = self.snapshot(record)
        if what.endswith("in place") and own.values[name] == old.values[name]:
            return  # the getter handed out a copy
        expected = new.values[name] if what == f"set {name}" else None if kind == "not_cleared" else own.values[name]
        for back, ending in zip(results, ("serialize", "serialize twice"), strict=True):
            example = f"parse a full message, {history}{what}, {ending}"
            for other, was in old.values.items():
                now, meant = back.values.get(other), expected if other == name else was
                if other == name and now == was:
                    found = kind
                elif (
                    isinstance(now, Collection) and isinstance(meant, Collection) and len(now.items) > len(meant.items)
                ):
                    found = "duplicated"
                elif is_empty(now) and not is_empty(meant):
                    # Clearing an amount may rightly take its currency along, unless the record itself forgets it.
                    if kind == "not_cleared" and not is_empty(own.values.get(other)):
                        continue
                    found = "dropped" if other == name else "erased"
                else:
                    continue
                self.side.report(other, (old.shape, other), found, meant, show(now), example)
