"""Describes each Go function that handles a message: what stands on its other side, and what others do for it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from protocov.analytics.model.items import ARGUMENTS, LEAST_FIELDS, Handler, Message
from protocov.collectors.indexing.go.index import Call, Function, Index, MemberUse
from protocov.collectors.indexing.go.schemas import plain

WRITE, READ = "write", "read"
# A dispatcher's helpers have helpers of their own, and so reach all of a project. Splitting a converter goes less deep.
_DEEPEST_HELPER = 3
_HIGHEST_CALLER = 2
_DEEPEST_NESTING = 3  # likewise, a server's struct holds every type at some depth
_FILLS = re.compile(r"\.(Unmarshal|Merge|Decode|Copy|DeepCopy|Scan|Bind|RecvMsg|ReadMsg|Populate)\w*$")
_FETCHES = re.compile(r"\.(Find|First|Take|Get|Select|Load|Read|Parse)\w*$")  # into an argument of type `any`
_ENCODES = re.compile(r"\.(Marshal|Encode|Send|Clone|Merge|Copy)\w*$")
_INSPECTS = re.compile(r"\.(String|Validate|Size|Equal)\w*$")
_Counterpart = tuple[str, frozenset[str], frozenset[str]]  # its name, the members that are carried, and the others


class _Handled(NamedTuple):
    names: frozenset[str] = frozenset()
    is_whole: bool = False


def _joined(parts: Iterable[_Handled]) -> _Handled:
    listed = list(parts)
    return _Handled(frozenset().union(*(each.names for each in listed)), any(each.is_whole for each in listed))


def _usual(callers: list[_Handled]) -> _Handled:
    """Returns what at least half of the callers handle. One caller that changes a field does not excuse the rest."""
    counts = Counter(name for each in callers if not each.is_whole for name in each.names)
    whole = sum(each.is_whole for each in callers)
    names = frozenset(name for name, count in counts.items() if 2 * (count + whole) >= len(callers))
    return _Handled(names, 2 * whole >= len(callers) > 0)


class Handlers:
    """Describes the functions that handle messages. `messages` is keyed by Go type, and any other type is a record."""

    def __init__(self, index: Index, messages: Mapping[str, Message]) -> None:
        self._records, self._messages = index.records, messages
        functions = [function for file in index.files if not file.is_test for function in file.functions]
        self._named: dict[str, list[Function]] = defaultdict(list)
        self._callers: dict[Function, list[tuple[Function, Call]]] = defaultdict(list)
        for function in functions:
            self._named[function.key].append(function)
            if "." in function.name:  # a method may be called through an interface
                self._named[function.name[function.name.index(".") :]].append(function)
        for function in functions:
            for call in function.calls:
                for callee in self._named.get(call.callee, ()):
                    self._callers[callee].append((function, call))
        self._uses = cache(_uses_by_type)
        self._within = cache(self._types_within)
        self._written = cache(self._written_below)
        self._read = cache(self._read_below)

    def of(self, function: Function, path: str) -> Iterator[tuple[Message, Handler]]:
        for (key, operation), uses in self._uses(function).items():
            if key not in self._messages or len({each.member for each in uses if not each.is_indirect}) < LEAST_FIELDS:
                continue
            message, counterparts = self._messages[key], list(self._counterparts(function, key, operation))
            handled = self._all_written(function, key) if operation == WRITE else self._all_read(function, key)
            names = {name.lower() for name in handled.names}
            elsewhere = frozenset(each.name for each in message.fields if each.name.lower() in names)
            builds = key in function.makes if operation == WRITE else bool(counterparts)
            for counterpart in counterparts or [("", frozenset[str](), frozenset[str]())]:
                where = path, function.line, function.name
                yield message, Handler(*where, operation, *counterpart, elsewhere, handled.is_whole, builds)

    def _counterparts(self, function: Function, key: str, operation: str) -> Iterator[_Counterpart]:
        uses, other_way = self._uses(function), READ if operation == WRITE else WRITE
        if operation == WRITE and function.used:
            yield ARGUMENTS, frozenset(function.used), frozenset(function.arguments).difference(function.used)
        for other in (each for each, its_operation in uses if its_operation == other_way):
            carried, spare = self._members(function, other, other_way)
            if other == key:
                copied = {each.member for each in uses[key, WRITE] if each.is_copy}
                # A function that gets most of its fields elsewhere makes no copy.
                carried = copied if 2 * len(copied) >= len({each.member for each in uses[key, WRITE]}) else set()
            # Two types may have names in common, and yet nothing to do with each other here.
            if len(self._flowing(function, key, other, operation)) < min(LEAST_FIELDS, len(carried)):
                continue
            if operation == READ:
                filled = self._all_written(function, other)
                spare = set() if filled.is_whole else spare - filled.names
            if carried:
                name = self._messages[other].name if other in self._messages else self._records[other].name
                if other != key and name == self._messages[key].name:  # Go's package is named like the schema's
                    name = other
                yield name, frozenset(map(_without_verb, carried)), frozenset(map(_without_verb, spare))

    def _flowing(self, function: Function, key: str, other: str, operation: str) -> set[str]:
        """Returns the members that get their values from the other side, of the message or of its counterpart."""
        record = self._records.get(other)
        sides = {other, *(record.members[name] for name in record.embeds)} if record else {other}
        sources, targets = (sides, {key}) if operation == WRITE else ({key}, sides)
        writes = (each for each in function.uses if each.type in targets)
        return {each.member for each in writes if any(function.uses[at].type in sources for at in each.sources)}

    def _members(self, function: Function, key: str, operation: str, depth: int = 0) -> tuple[set[str], set[str]]:
        """Returns the members that the function takes or fills, and the others, with those of embedded types."""
        carried = {each.member for each in self._uses(function).get((key, operation), ()) if not each.is_idle}
        if key in self._messages:
            return carried, {each.name for each in self._messages[key].fields} - carried
        record = self._records[key]
        members = set(record.members).difference(record.deprecated)
        # Methods count where the function takes some, since they are then the record's data.
        if len(carried.intersection(record.getters)) >= LEAST_FIELDS:
            members.update(record.getters)
        if not function.key.lstrip("(*").startswith(key.rpartition(".")[0] + "."):
            members = {name for name in members if name[0].isupper()}
        for name in record.embeds if depth < _DEEPEST_NESTING else ():
            if inner := record.members[name]:
                taken, left = self._members(function, inner, operation, depth + 1)
                if taken or name not in carried:  # otherwise it goes whole
                    carried |= taken
                    members |= left
        used = {plain(_without_verb(name)) for name in carried}
        return carried, {name for name in members if plain(_without_verb(name)) not in used}

    def _all_written(self, function: Function, key: str) -> _Handled:
        """Returns what the function, its helpers and its callers may write in the values that it writes in."""
        above = self._written_above(function, key, key not in function.makes, _HIGHEST_CALLER)
        return _joined([self._written(function, key, True, _DEEPEST_HELPER), above])

    def _written_above(self, function: Function, key: str, is_given: bool, height: int) -> _Handled:
        """Returns what a function's callers write. `is_given` says that a caller makes the value, not the function."""
        parts = {}
        for caller, call in self._callers.get(function, ()) if height else ():
            lends = self._holds(call.passed, key)
            if lends or self._holds(call.received, key):
                own = self._written(caller, key, lends and is_given, _DEEPEST_HELPER, function)
                parts[caller] = _joined([own, self._written_above(caller, key, is_given, height - 1)])
        return _usual(list(parts.values()))

    def _written_below(
        self, function: Function, key: str, with_making: bool, depth: int, without: Function | None = None
    ) -> _Handled:
        """Returns what a function and its helpers write. Without `with_making`, a literal here is another value."""
        uses = self._uses(function).get((key, WRITE), ())
        names = frozenset(each.member for each in uses if with_making or not each.in_literal)
        # A function that fills in what it has not made alone starts from whatever made it.
        adds = with_making and (key not in function.makes or any(not each.in_literal for each in uses))
        parts = [_Handled(names, adds and key in function.copies)]
        for call in function.calls:
            lends, gets = self._holds(call.passed, key), adds and self._holds(call.received, key)
            if helpers := self._named.get(call.callee):
                if depth and (lends or gets):
                    parts += [
                        self._written(each, key, gets, depth - 1) for each in helpers if each not in (function, without)
                    ]
            else:
                may_fill = key in (*call.passed, *call.untyped) and (not call.callee or _FILLS.search(call.callee))
                may_fill = may_fill or (key in call.untyped and _FETCHES.search(call.callee))
                may_make = adds and key in call.received and key not in function.makes
                parts.append(_Handled(is_whole=bool(may_fill) or may_make))
        return _joined(parts)

    def _all_read(self, function: Function, key: str) -> _Handled:
        """Returns what a function, its helpers and its callers read. A caller that only passes it on reads nothing."""
        callers = {caller for caller, call in self._callers.get(function, ()) if key in call.passed}
        theirs = _usual([self._read(each, key, 0) for each in callers])
        return _joined([self._read(function, key, _DEEPEST_HELPER), _Handled(theirs.names)])

    def _read_below(self, function: Function, key: str, depth: int) -> _Handled:
        names = frozenset(each.member for each in self._uses(function).get((key, READ), ()))
        parts = [_Handled(names, key in function.keeps and key not in function.makes)]
        for call in function.calls:
            if helpers := self._named.get(call.callee):
                if depth and self._holds(call.passed, key):
                    parts += [self._read(each, key, depth - 1) for each in helpers if each is not function]
            elif key in call.passed:
                parts.append(_Handled(is_whole=not _INSPECTS.search(call.callee)))
            elif key in call.untyped:  # most often to a logger
                parts.append(_Handled(is_whole=bool(_ENCODES.search(call.callee))))
        return _joined(parts)

    def _holds(self, types: Iterable[str], key: str) -> bool:
        return any(key in self._within(each, _DEEPEST_NESTING) for each in types)

    def _types_within(self, key: str, depth: int) -> frozenset[str]:
        members = self._records[key].members.values() if depth and key in self._records else ()
        return frozenset([key]).union(*(self._within(each, depth - 1) for each in members if each))


def _uses_by_type(function: Function) -> dict[tuple[str, str], list[MemberUse]]:
    found: dict[tuple[str, str], list[MemberUse]] = {}
    for each in function.uses:
        found.setdefault((each.type, each.operation), []).append(each)
    return found


def _without_verb(name: str) -> str:
    return re.sub(r"^Get(?=[A-Z])", "", name)
