"""Builds the messages that the engine sends, as plain values."""

from __future__ import annotations

from typing import Any

from protocov.collectors.message_classes import can_pass_on
from protocov.collectors.roundtrip import values
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.supplied import supplied_for
from protocov.collectors.roundtrip.tree import MAX_OCCURRENCES_ON_A_PATH, Node, Slot, Tree

# Neither ascending nor descending, so that sorting shows.
_ELEMENT_ORDER = (1, 0, 2)
# Each field has this many numbers to itself.
_NUMBERS_PER_FIELD = 5


class Sampler:
    def __init__(self, tree: Tree, message: Any) -> None:
        self.tree = tree
        self._message = message
        # Ruled out by `required`, or the converter raises on an ordinary value.
        self.left_out = {slot for slot in tree.slots() if slot.barred}
        self.ordinary_only: set[Slot] = set()  # it raises on an edge
        self.learned: dict[str, list[Any]] = {}  # by field's path, from values supplied for the record
        self._supplied: dict[Slot, list[Any]] = {}
        self._edges: dict[Slot, list[Any]] = {}

    def supplied(self, slot: Slot) -> list[Any]:
        if slot not in self._supplied:
            self._supplied[slot] = supplied_for(slot, self.tree.options.values) or self.learned.get(slot.short_path, [])
        return self._supplied[slot]

    def check_supplied_values_fit(self) -> None:
        for slot in self.tree.slots():
            key = next((key for key in slot.keys if key in self.tree.options.values), None)
            if key and not self.supplied(slot):
                raise SetupError(f"values[{key!r}]: none of these can be stored in {slot.declared}. Check their type.")

    def is_pinned(self, slot: Slot) -> bool:
        """Without presence, unset is the zero value, which is not among the supplied ones."""
        single = not (slot.has_presence or slot.is_list or slot.is_map)
        return slot.pinned or (single and bool(self.supplied(slot)))

    def is_opened(self, slot: Slot) -> bool:
        return slot.is_message and slot.child.unfolded and not self.supplied(slot) and slot not in self.left_out

    def base(self, node: Node, shift: int = 0) -> Plain:
        """The least that a message can hold."""
        if node.occurrence > MAX_OCCURRENCES_ON_A_PATH + 1:  # required fields that form a cycle
            return {}
        plain: Plain = {}
        for slot in node.slots.values():
            if self.is_pinned(slot):
                plain = with_field(plain, slot, self.single(slot, shift))
        return plain

    def single(self, slot: Slot, shift: int = 0) -> Any:
        """The field's smallest ordinary value."""
        if supplied := self.supplied(slot):
            return supplied[(slot.serial + shift) % len(supplied)]
        element = self.base(slot.child, shift) if slot.is_message else self.element(slot, shift)
        return self.holding(slot, [element], shift)

    def several(self, slot: Slot, shift: int = 0, first: Plain | None = None) -> Any:
        """An ordinary value, with three elements in a list or map. `first` replaces a message in it."""
        if supplied := self.supplied(slot):
            if not (slot.is_list or slot.is_map) or any(len(each) != 1 for each in supplied):
                return self.single(slot, shift)
            return self._joined(
                slot, [supplied[(at + shift) % len(supplied)] for at in _ELEMENT_ORDER[: len(supplied)]]
            )
        elements = [
            self.shallow(slot.child, shift + at) if slot.is_message else self.element(slot, shift + at)
            for at in (_ELEMENT_ORDER if slot.is_list or slot.is_map else (0,))
        ]
        if slot.is_list and elements[0] is True:
            elements[0] = False
        if first is not None:
            elements[0] = first
        return self.holding(slot, elements, shift)

    def shallow(self, node: Node, shift: int = 0) -> Plain:
        """Every field but the sub-messages, unless it takes them to tell one list element from another."""
        plain, slots = self.base(node, shift), self.chosen_slots(node, shift)
        only_messages = all(slot.is_message for slot in slots)
        for slot in slots:
            if not slot.is_message or self.supplied(slot):
                plain = with_field(plain, slot, self.single(slot, shift))
            elif (only_messages or slot.unique) and self.is_opened(slot):
                plain = with_field(plain, slot, self.holding(slot, [self.shallow(slot.child, shift)], shift))
        return plain

    def filled(self, node: Node, edge: int = -1, shift: int = 0, deep: bool = False, arm: int = 0) -> Plain:
        """Every field: at its edge of this index, if it has so many, or else ordinary."""
        plain = self.base(node, shift)
        for slot in self.chosen_slots(node, arm):
            options = self.edges(slot) if edge >= 0 and slot not in self.ordinary_only else []
            if deep and self.is_opened(slot):
                # Nested oneofs advance at their own pace, so that arms meet in different combinations.
                inner = self.filled(slot.child, edge, shift + 1, deep, arm // 2 if slot.oneof else arm)
                value = self.several(slot, shift, inner)
            elif 0 <= edge < len(options):
                value = options[edge]
            else:
                value = self.several(slot, shift)
            plain = with_field(plain, slot, value)
        return plain

    def edges(self, slot: Slot) -> list[Any]:
        """Whole values of the field."""
        if slot not in self._edges:
            self._edges[slot] = self._make_edges(slot)
        return self._edges[slot]

    def element_edges(self, slot: Slot) -> list[Any]:
        found = values.edges(slot.element, slot.is_list or slot.is_map)
        if slot.is_well_known:
            return [each for each in found if can_pass_on(self._message, each.cls.FromString(each.wire))]
        return found

    def embed(self, node: Node, plain: Plain) -> Plain:
        """The smallest whole message that has `plain` at this place."""
        while node.above:
            slot, node = node.above, node.above.node
            plain = with_field(self.base(node), slot, self.holding(slot, [plain]))
        return plain

    def _make_edges(self, slot: Slot) -> list[Any]:
        supplied = self.supplied(slot)
        found = list(supplied)
        if not (supplied or slot.is_message):
            elements = self.element_edges(slot)
            found = (
                [self.holding(slot, elements)] if slot.is_list else [self.holding(slot, [each]) for each in elements]
            )
        if any(len(each) != 1 for each in supplied if slot.is_list or slot.is_map):
            return found
        several = self.several(slot)
        if slot.is_list:
            found.append(self._joined(slot, [several[:2], several[:1]]))
        elif slot.is_map:
            element = next(iter(several.values()))
            keys = self.tree.options.values.get(type(values.ordinary(slot.key, 0))) or values.edges(slot.key)
            found.append(dict.fromkeys([*several, *keys], element))
        return found

    def chosen_slots(self, node: Node, arm: int) -> list[Slot]:
        usable = [slot for slot in node.slots.values() if slot not in self.left_out and not slot.barred]
        arms: dict[str, list[Slot]] = {}
        for slot in usable:
            arms.setdefault(slot.oneof, []).append(slot)
        return [slot for slot in usable if not slot.oneof or slot is arms[slot.oneof][arm % len(arms[slot.oneof])]]

    def element(self, slot: Slot, shift: int) -> Any:
        step = 1 if slot.element.enum_type else _NUMBERS_PER_FIELD
        return values.ordinary(slot.element, slot.serial * step + shift)

    def holding(self, slot: Slot, elements: list[Any], shift: int = 0) -> Any:
        """A whole value of the field, made of these elements."""
        if slot.is_map:
            keys = [values.ordinary(slot.key, slot.serial + shift + at) for at in range(len(elements))]
            if keys[1:] and keys[0] is True:
                keys[1] = False
            return dict(reversed(list(zip(keys, elements, strict=True))))
        return self._joined(slot, [elements]) if slot.is_list else elements[0]

    def _joined(self, slot: Slot, parts: list[Any]) -> Any:
        """Without the repeats that `unique` rules out."""
        if slot.is_map:
            return {key: item for part in parts for key, item in part.items()}
        keys = (
            [each.name for each in slot.child.slots.values() if each.unique and not each.is_list]
            if slot.is_message
            else []
        )
        kept: list[Any] = []
        for item in (item for part in parts for item in part):
            repeats_key = any(item.get(key) == other.get(key) for key in keys for other in kept)
            if not repeats_key and not (slot.unique and item in kept):
                kept.append(item)
        return kept


def with_field(plain: Plain, slot: Slot, value: Any) -> Plain:
    if slot.oneof:
        slots = slot.node.slots
        plain = {name: each for name, each in plain.items() if slots[name].oneof != slot.oneof}
    return {**plain, slot.name: value}


def without_field(plain: Plain, name: str) -> Plain:
    return {each: value for each, value in plain.items() if each != name}
