"""One sub-message of a valid message, where one field can be varied while all the rest stays as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.samples import with_field, without_field
from protocov.collectors.roundtrip.tree import Node, Slot


@dataclass(frozen=True)
class Spot:
    node: Node
    plain: Plain
    parent: Spot | None = None
    key: Any = None  # its index or key, in a list or a map

    def having(self, slot: Slot, value: Any) -> Spot:
        """With that value in a field, or without the field for None."""
        plain = without_field(self.plain, slot.name) if value is None else with_field(self.plain, slot, value)
        return replace(self, plain=plain)

    def whole(self) -> Plain:
        return self.outer().whole() if self.parent else self.plain

    def outer(self) -> Spot:
        """The message around it, with this one as it now is."""
        slot = self.node.above
        if slot is None or self.parent is None:
            return self
        value: Any = self.plain
        if slot.is_list or slot.is_map:
            value = self.parent.plain[slot.name].copy()
            value[self.key] = self.plain
        return self.parent.having(slot, value)

    def children(self, slot: Slot) -> Iterator[Spot]:
        value = self.plain.get(slot.name)
        if value is not None:
            entries = value.items() if slot.is_map else enumerate(value) if slot.is_list else [(None, value)]
            yield from (Spot(slot.child, plain, self, key) for key, plain in entries)

    def alone(self) -> Spot:
        """Without the other elements of its list or map, whose losses could be taken for its own."""
        slot = self.node.above
        if slot is None or self.parent is None or not (slot.is_list or slot.is_map):
            return self
        value = {self.key: self.plain} if slot.is_map else [self.plain]
        return next(self.parent.having(slot, value).children(slot))

    def lean(self) -> Spot:
        """Also without the other lists of messages beside it, which only slow each trip down."""
        alone = self.alone()
        if alone.parent is None:
            return alone
        parent = alone.parent
        for slot in parent.node.slots.values():
            if slot.is_message and slot.is_list and slot is not self.node.above and not slot.pinned:
                parent = parent.having(slot, None)
        return replace(alone, parent=parent)

    def features(self) -> set[tuple[str, Any]]:
        """What a converter is likely to branch on: which fields are set, and the value of each enum."""
        slots = self.node.slots
        return {(name, value if slots[name].is_single_enum else None) for name, value in self.plain.items()}
