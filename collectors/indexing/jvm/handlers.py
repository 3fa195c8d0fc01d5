"""Describes each function, or wrapper class, that handles a message: its other side, and what others do for it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import ARGUMENTS, LEAST_FIELDS, Handler, Message
from protocov.analytics.model.jvm_names import class_title, source_name
from protocov.collectors.indexing.jvm.class_file import Reference
from protocov.collectors.indexing.jvm.functions import Function
from protocov.collectors.indexing.jvm.generated import outermost
from protocov.collectors.indexing.jvm.indexer import Index
from protocov.collectors.indexing.jvm.java_names import camel_case
from protocov.collectors.indexing.jvm.records import Records, property_name

READ, WRITE = "read", "write"
_DEEPEST_HELPER = 3  # a dispatcher's helpers have helpers of their own, and so reach all of a project
_Counterpart = tuple[str, frozenset[str], frozenset[str]]  # its name, the members that are carried, and the others
# Methods of the whole message, which may handle any field.
_WHOLE = {
    WRITE: re.compile(r"mergeFrom|mergeDelimitedFrom|toBuilder|clone|setField|addRepeatedField"),
    READ: re.compile(r"toBuilder|toByte\w+|write\w*To|getField|getAllFields"),
}
_BY_REFLECTION = {WRITE: "protobuf/Message$Builder;", READ: "protobuf/MessageOrBuilder;"}
_PREFIXES = {WRITE: ("set",), READ: ("get", "is")}


class Handlers:
    """Describes the functions that handle messages. A handler's path is its function's `file`."""

    def __init__(self, index: Index) -> None:
        self._index, self._records = index, Records(index.classes, index.generated.outermost)
        self._by_signature = grouped(index.functions, lambda each: each.method[1:])
        self._callers: dict[Function, list[Function]] = defaultdict(list)
        self._down = cache(self._with_helpers)
        self._fields = cache(self._fields_of)
        self._callees = cache(self._callees_of)
        for function in index.functions:
            for target in {call.target for call in function.calls}:
                for callee in self._callees(target):
                    self._callers[callee].append(function)

    def all(self) -> Iterator[tuple[Message, Function, Handler]]:
        for functions in grouped(self._index.functions, lambda each: each.entry).values():
            wrapped = self._wrapped(functions)
            for message in wrapped:
                yield from ((message, functions[0], each) for each in self._of_wrapper(functions, message))
            for function in functions:
                for (message, operation), fields in self._fields(function).items():
                    if len(fields) >= LEAST_FIELDS and message not in wrapped:
                        yield from ((message, function, each) for each in self._of(function, message, operation))

    def _fields_of(self, function: Function) -> dict[tuple[Message, str], set[str]]:
        fields: dict[tuple[Message, str], set[str]] = {}
        for _, access in self._index.accesses(function):
            if access.field and access.operation:
                fields.setdefault((access.message, access.operation), set()).add(access.field.name)
        return fields

    def _callees_of(self, target: Reference) -> list[Function]:
        """Returns the method, and those that override it or that it inherits."""
        namesakes = self._by_signature.get(target[1:], ()) if self._index.messages_in(target.descriptor) else ()
        lineage = self._index.classes.lineage
        return [
            each
            for each in namesakes
            if each.method == target
            or (
                target.name != "<init>"
                and (target.owner in lineage(each.method.owner) or each.method.owner in lineage(target.owner))
            )
        ]

    def _wrapped(self, functions: list[Function]) -> list[Message]:
        """Returns the messages that the class keeps in a field, and whose fields it has accessors for."""
        cls = self._index.classes.find(functions[0].method.owner, functions[0].entry)
        counts: dict[Message, int] = {
            each: 0 for one in (cls.fields if cls else ()) for each in self._index.messages_in(one.descriptor)
        }
        for function in functions if counts else ():
            name = property_name(function.method.name).lower()
            for (message, _), fields in self._fields(function).items():
                if message in counts and any(camel_case(each).lower() == name for each in fields):
                    counts[message] += 1
        return sorted((each for each in counts if counts[each] >= LEAST_FIELDS), key=lambda each: each.name)

    def _of_wrapper(self, functions: list[Function], message: Message) -> Iterator[Handler]:
        first = min(functions, key=lambda each: each.line or float("inf"))
        owner = first.method.owner
        for operation in (READ, WRITE):
            accessors = (each for each in functions if each.method.name.startswith(_PREFIXES[operation]))
            lines = {property_name(each.method.name): each.line for each in accessors if self._is_plain(each, message)}
            elsewhere = frozenset[str]().union(*(self._down(each, message, operation, 1)[0] for each in functions))
            members = frozenset(lines)
            where = first.file, first.line, class_title(owner), operation
            yield Handler(
                *where, source_name(owner), members, members, elsewhere, False, True, frozenset(lines.items())
            )

    def _is_plain(self, accessor: Function, message: Message) -> bool:
        """Returns False for an accessor that only throws, or that gets its value from a sub-message."""
        made = (call.target.owner for call in accessor.calls if call.target.name == "<init>")
        throws = any(each.endswith(("UnsupportedOperationException", "NotImplementedException")) for each in made)
        return not throws and all(other is message for other, _ in self._fields(accessor))

    def _of(self, function: Function, message: Message, operation: str) -> Iterator[Handler]:
        counterparts = list(self._counterparts(function, message, operation))
        makes = (
            call.target.name == "newBuilder" for call, its in self._index.accesses(function) if its.message is message
        )
        builds = any(makes) if operation == WRITE else bool(counterparts)
        is_shared = message in self._index.messages_in(function.method.descriptor)
        # What builds a whole record has not left part of it to a sibling, such as a validator.
        depth = 0 if builds and operation == READ else _DEEPEST_HELPER
        parts = [self._down(function, message, operation, _DEEPEST_HELPER)]
        parts += [
            self._down(each, message, operation, depth, function) for each in self._callers[function] if is_shared
        ]
        elsewhere = frozenset[str]().union(*(names for names, _ in parts))
        is_whole = parts[0][1] or (operation == WRITE and any(whole for _, whole in parts))
        for counterpart in counterparts or [("", frozenset[str](), frozenset[str]())]:
            where = function.file, function.line, function.name, operation
            yield Handler(*where, *counterpart, elsewhere, is_whole, builds)

    def _with_helpers(
        self, function: Function, message: Message, operation: str, depth: int, without: Function | None = None
    ) -> tuple[frozenset[str], bool]:
        """Returns the fields that a function and its helpers handle, and whether they may handle any other."""
        index, names = self._index, set(self._fields(function).get((message, operation), ()))
        is_whole = operation == READ and any(message in index.messages_in(e.descriptor) for e in function.assigned)
        for target in {call.target for call in function.calls}:
            taken, _, returned = target.descriptor.partition(")")
            takes, access = message in index.messages_in(taken), index.generated.access(target)
            if access and access.message is message:
                is_copy = target.name == "newBuilder" and takes
                is_whole |= is_copy or bool(_WHOLE[operation].fullmatch(target.name) and not access.field)
            elif takes or (operation == WRITE and message in index.messages_in(returned)):
                helpers, is_foreign = self._callees(target), outermost(target.owner) not in index.generated.outermost
                # Code that was not read may fill a builder, and keep a message.
                is_whole |= not helpers and takes and (operation == READ or (is_foreign and "$Builder;" in taken))
                for helper in (each for each in helpers if depth and each not in (function, without)):
                    theirs, is_theirs_whole = self._down(helper, message, operation, depth - 1)
                    names, is_whole = names | theirs, is_whole or is_theirs_whole
            else:
                is_whole |= _BY_REFLECTION[operation] in taken
        return frozenset(names), is_whole

    def _counterparts(self, function: Function, message: Message, operation: str) -> Iterator[_Counterpart]:
        used = frozenset(name for name, is_used in function.arguments.items() if is_used)
        if operation == WRITE and used:
            yield ARGUMENTS, used, frozenset(function.arguments) - used
        for (other, its_operation), names in self._fields(function).items():
            if its_operation != operation and (other is not message or self._is_copy(function, message)):
                handled, is_whole = self._down(function, other, its_operation, _DEEPEST_HELPER)
                spare = {each.name for each in other.fields} - (names if operation == WRITE else handled)
                yield other.name, frozenset(names), frozenset(() if is_whole and operation == READ else spare)
        find = self._records.taken_from if operation == WRITE else self._records.given_to
        for owner, carried, spare in find(function):
            yield source_name(owner), frozenset(carried), frozenset(spare)

    def _is_copy(self, function: Function, message: Message) -> bool:
        """Returns whether the function makes a new message, with at least half of its fields from one of that type."""
        read, written = (self._fields(function)[message, each] for each in (READ, WRITE))
        is_made = any(
            call.target.name == "newBuilder" and its.message is message for call, its in self._index.accesses(function)
        )
        return is_made and 2 * len(read & written) >= len(written)
