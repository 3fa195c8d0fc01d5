"""Cuts a failing message down to the least that still fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from protocov.collectors.roundtrip.plain import Plain, elements
from protocov.collectors.roundtrip.samples import Sampler, with_field, without_field
from protocov.collectors.roundtrip.tree import Node, Slot


def shrink(sampler: Sampler, node: Node, plain: Plain, fails: Callable[[Plain], bool]) -> Plain:
    """One greedy pass, outer fields first, so that a large branch goes in one try."""
    for name in list(plain):
        slot = node.slots[name]
        smaller = {**plain, name: sampler.single(slot)} if sampler.is_pinned(slot) else without_field(plain, name)
        if smaller != plain and fails(smaller):
            plain = smaller
        else:
            plain = {**plain, name: _shrink_field(sampler, slot, plain, fails)}
    return plain


def leaves(node: Node, plain: Plain) -> Iterator[tuple[Slot, Any]]:
    """Each field that is set, at any depth, inner ones before the field that holds them."""
    for name, value in plain.items():
        slot = node.slots[name]
        if slot.is_message:
            for item in elements(slot, value):
                yield from leaves(slot.child, item)
        yield slot, value


def replaced(node: Node, plain: Plain, target: Slot, new: Any) -> Plain:
    """With `new` in that field, or without the field for None, in every element of the lists on the way to it."""
    if target.node is node:
        return without_field(plain, target.name) if new is None else with_field(plain, target, new)
    slot = next(each for each in target.holders if each.node is node)
    if slot.name not in plain:
        return plain
    value = plain[slot.name]
    inner = [replaced(slot.child, each, target, new) for each in elements(slot, value)]
    if slot.is_map:
        return {**plain, slot.name: dict(zip(value, inner, strict=True))}
    return {**plain, slot.name: inner if slot.is_list else inner[0]}


def _shrink_field(sampler: Sampler, slot: Slot, parent: Plain, fails: Callable[[Plain], bool]) -> Any:
    value = parent[slot.name]
    entries: dict[Any, Any] = dict(value) if slot.is_map else dict(enumerate(value if slot.is_list else [value]))

    def whole(entries: dict[Any, Any]) -> Any:
        return entries if slot.is_map else list(entries.values()) if slot.is_list else entries[0]

    def fails_with(entries: dict[Any, Any]) -> bool:
        return fails({**parent, slot.name: whole(entries)})

    for key in reversed(list(entries)):
        if len(entries) > 1 and fails_with(without_field(entries, key)):
            del entries[key]
    if slot.is_message and not sampler.supplied(slot):
        for key in entries:

            def fails_inside(inner: Plain, key: Any = key) -> bool:
                return fails_with({**entries, key: inner})

            entries[key] = shrink(sampler, slot.child, entries[key], fails_inside)
    return whole(entries)
