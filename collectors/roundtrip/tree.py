"""A message type unfolded into every place where a field can occur."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from protocov.codegen.descriptors import element_of, is_map, is_protobufs_own, is_repeated, is_required
from protocov.collectors.roundtrip.findings import KINDS
from protocov.collectors.roundtrip.options import Options

# A converter that forgets to recurse loses grandchildren, so a type is followed into itself twice.
MAX_OCCURRENCES_ON_A_PATH = 3
# Past this many places, a type that was already unfolded somewhere is not unfolded again.
MAX_PLACES = 600
# In a larger tree each type gets the full search at its first place only.
_SMALL_TREE = 150


class Slot:
    """One field at one place."""

    def __init__(self, node: Node, field: Any) -> None:
        options, above = node.tree.options, node.above
        self.node = node
        self.field = field
        self.name: str = field.name
        self.declared: str = field.full_name
        self.path: str = f"{above.path}.{self.name}" if above else self.name
        # The same field in the outermost of the recursive messages that contain it.
        self.short_path: str = node.short_prefix + self.name
        self.serial = next(node.tree.serials)
        self.is_map = is_map(field)
        self.is_list = is_repeated(field) and not self.is_map
        self.element = element_of(field)
        self.key = field.message_type.fields_by_name["key"] if self.is_map else None
        self.has_presence: bool = field.has_presence
        self.is_single_enum = bool(self.element.enum_type) and not is_repeated(field)
        # What cannot be told from unset.
        self.zero: Any = (
            {} if self.is_map else [] if self.is_list else None if self.has_presence else field.default_value
        )
        oneof = field.containing_oneof
        self.oneof: str = oneof.name if oneof and len(oneof.fields) > 1 else ""
        kind = self.element.message_type
        self.is_well_known = bool(kind and is_protobufs_own(kind))
        self.is_message = bool(kind) and not self.is_well_known

        self.keys = (self.path, self.short_path, self.declared)
        oneof_keys = [key.removesuffix(self.name) + oneof.name for key in self.keys] if oneof else []
        inherited = above.ignored_kinds if above else frozenset()
        self.ignored_kinds: frozenset[str] = inherited | options.ignored_kinds([*self.keys, *oneof_keys])
        self.ignored = len(self.ignored_kinds) == len(KINDS)
        self.unordered = any(key in options.unordered for key in self.keys)
        self.unique = any(key in options.unique for key in self.keys)
        # Another arm of its oneof is required, so this one is never sent.
        arms = [arm.name for arm in oneof.fields] if oneof else []
        required_arms = [
            arm for arm in arms if any(key.removesuffix(self.name) + arm in options.required for key in self.keys)
        ]
        self.barred = bool(required_arms) and self.name not in required_arms
        first_arm = oneof_keys if oneof and arms[0] == self.name and not self.barred else []
        # Set in every sample. The search adds the fields without which the converter raises.
        self.pinned = is_required(field) or any(key in options.required for key in (*self.keys, *first_arm))

    @cached_property
    def holders(self) -> list[Slot]:
        """The fields that this one is inside of, outermost first."""
        above = self.node.above
        return [*above.holders, above] if above else []

    @cached_property
    def child(self) -> Node:
        return Node(self.node.tree, self.element.message_type, self)


class Node:
    """One message at one place."""

    def __init__(self, tree: Tree, descriptor: Any, above: Slot | None) -> None:
        self.tree = tree
        self.descriptor = descriptor
        self.above = above
        self.unfolded = False
        self.ancestors: tuple[Node, ...] = (*above.node.ancestors, above.node) if above else ()
        same = [node for node in self.ancestors if node.descriptor is descriptor]
        self.occurrence = len(same) + 1
        self.short_prefix: str = same[0].short_prefix if same else f"{above.short_path}." if above else ""

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return {field.name: Slot(self, field) for field in self.descriptor.fields}


class Tree:
    def __init__(self, descriptor: Any, options: Options, deep: bool, most_places: int = MAX_PLACES) -> None:
        self.options = options
        self.serials = itertools.count()
        self.root = Node(self, descriptor, None)
        self.nodes: list[Node] = []  # nearest first
        self.first_of_type: set[Node] = set()
        seen, places = set(), 0
        pending = collections.deque([self.root])
        while pending:
            node = pending.popleft()
            if node.descriptor.full_name not in seen:
                seen.add(node.descriptor.full_name)
                self.first_of_type.add(node)
            elif places > most_places or node.occurrence > MAX_OCCURRENCES_ON_A_PATH:
                continue
            node.unfolded = True
            self.nodes.append(node)
            places += len(node.slots)
            pending.extend(slot.child for slot in node.slots.values() if slot.is_message and deep and not slot.barred)
        self.places = places

    def is_thorough_at(self, node: Node) -> bool:
        return self.places <= _SMALL_TREE or node in self.first_of_type

    def slots(self) -> Iterator[Slot]:
        return (slot for node in self.nodes for slot in node.slots.values())

    def find(self, path: str, loosely: bool = False) -> Slot | None:
        """`loosely` disregards letter case and underscores, to match a record's attribute to its field."""
        slot = None
        for name in path.split("."):
            if slot and not slot.is_message:
                return None
            slots = (slot.child if slot else self.root).slots
            slot = slots.get(name)
            if slot is None and loosely:
                slot = next((each for each in slots.values() if letters(each.name) == letters(name)), None)
            if slot is None:
                return None
        return slot

    def has_name(self, key: str) -> bool:
        return key in self.names or self.find(key) is not None

    @cached_property
    def names(self) -> set[str]:
        names = {key for slot in self.slots() for key in slot.keys}
        for slot in self.slots():
            if oneof := slot.field.containing_oneof:
                names.update(key.removesuffix(slot.name) + oneof.name for key in slot.keys)
        return names


def letters(name: str) -> str:
    return name.replace("_", "").lower()
