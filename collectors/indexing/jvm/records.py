"""Finds the hand-written classes that a function takes values from or gives them to, and their members."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from protocov.collectors.indexing.jvm.class_file import ABSTRACT, STATIC, SYNTHETIC, Member, Reference
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry
from protocov.collectors.indexing.jvm.classes import Classes
from protocov.collectors.indexing.jvm.functions import Function
from protocov.collectors.indexing.jvm.generated import outermost

_VERB = re.compile(r"^(?:get|is|has|set|with|addAll|add|putAll|put|m)(?=[A-Z])|^_")
_Sides = Iterator[tuple[str, set[str], set[str]]]  # a class, the members that are carried, and the others


def property_name(name: str) -> str:
    """Returns `giftNote` for `getGiftNote`, `setGiftNote`, `mGiftNote` and itself."""
    plain = _VERB.sub("", name)
    return plain[:1].lower() + plain[1:]


class Records:
    def __init__(self, classes: Classes, generated: set[str]) -> None:
        self._classes = classes
        self._is_record = cache(lambda name: name in classes.entries and outermost(name) not in generated)
        self._members = cache(self._members_of)

    def taken_from(self, function: Function) -> _Sides:
        getters = (call.target for call in function.calls if _is_getter(call.target.descriptor))
        for owner, names in self._by_owner([*getters, *function.fetched]).items():
            data, computed, _ = self._members(owner, function.entry)
            # Getters count where the function takes several that no field stands behind.
            members = data | computed if len((names - data) & computed) > 1 else data
            yield owner, names, members - names

    def given_to(self, function: Function) -> _Sides:
        targets = {call.target for call in function.calls if self._is_record(call.target.owner)}
        makers = {each for each in targets if _makes_its_own_class(each) and not each.owner.endswith("Builder")}
        setters = (each for each in targets - makers if self._is_setter(each, function.entry))
        given = self._by_owner([*setters, *function.assigned])
        for maker in makers:
            given.setdefault(maker.owner, set())
        for owner, names in given.items():
            data, _, settable = self._members(owner, function.entry)
            passed = {name for each in makers if each.owner == owner for name in self._arguments(each, function.entry)}
            members = data | settable | passed
            # Which argument gets which value is not followed. One may be forgotten only if a constant can stand for it.
            filled = function.variables if function.has_literal or function.constants else passed
            is_made = any(each.owner == owner and not each.descriptor.startswith("()") for each in makers)
            yield owner, names | (members if is_made else set()), members - names - (filled & passed)

    def _by_owner(self, references: list[Reference]) -> dict[str, set[str]]:
        names: dict[str, set[str]] = defaultdict(set)
        for each in references:
            if self._is_record(each.owner):
                names[each.owner].add(property_name(each.name))
        return names

    def _is_setter(self, method: Reference, near: ClassPathEntry) -> bool:
        return (
            not method.descriptor.startswith("()")
            and property_name(method.name) in self._members(method.owner, near)[2]
        )

    def _arguments(self, maker: Reference, near: ClassPathEntry) -> set[str]:
        entry = self._classes.entry_of(maker.owner, near)
        function = self._classes.functions_in(entry).get(maker) if entry else None
        return set(function.arguments) if function else set()

    def _members_of(self, name: str, near: ClassPathEntry) -> tuple[set[str], set[str], set[str]]:
        """Returns what its instances hold, what else they have getters for, and what they have setters for."""
        data, computed, settable = set[str](), set[str](), set[str]()
        for cls in filter(None, (self._classes.find(each, near) for each in self._classes.lineage(name, near))):
            data.update(property_name(each.name) for each in filter(_is_of_instance, cls.fields))
            for method in filter(_is_of_instance, cls.methods):
                is_fluent = method.descriptor.endswith(f")L{cls.name};") and not method.descriptor.startswith("()")
                if _is_getter(method.descriptor):
                    (data if method.flags & ABSTRACT else computed).add(property_name(method.name))
                elif method.name.startswith(("set", "add", "put")) or is_fluent:
                    settable.add(property_name(method.name))
        return data, computed, settable


def _is_getter(descriptor: str) -> bool:
    return descriptor.startswith("()") and descriptor != "()V"


def _is_of_instance(member: Member) -> bool:
    return not member.flags & (STATIC | SYNTHETIC)


def _makes_its_own_class(method: Reference) -> bool:
    is_factory = method.descriptor.endswith(f")L{method.owner};") and not _VERB.match(method.name)
    return method.name == "<init>" or is_factory
