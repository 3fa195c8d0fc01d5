"""Describes each function that handles a message: what stands on its other side, and what others do for it."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from protocov.analytics.model.items import ARGUMENTS, LEAST_FIELDS, Handler
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction, PythonModule, PythonProject
from protocov.collectors.indexing.python.scope import READ, WRITE, FunctionFacts
from protocov.collectors.indexing.python.values import OWN_DICT, Imported, MessageClass, RecordValue, Untyped

# A dispatcher's helpers have helpers of their own, and so reach all of a project. Splitting a converter goes less deep.
_DEEPEST_HELPER = 3
# A parameter's entry in a docstring, in the style of Sphinx, Google or NumPy.
_DOCUMENTED_AS_IGNORED = re.compile(
    r"^[ \t]*(?::param (?:\S+ )?)?(\w+) ?(?:\(.*\))?:(?:.*\n)?[ \t(\[*]*(?:deprecated|ignored|unused|not used)\b(?!:)",
    re.IGNORECASE | re.MULTILINE,
)
_Counterpart = tuple[str, frozenset[str], frozenset[str]]  # its name, the members that are carried, and the others


class PythonHandlers:
    def __init__(self, project: PythonProject, facts: Mapping[PythonFunction, FunctionFacts]) -> None:
        self._project, self._facts = project, facts
        self._named: dict[str, list[PythonFunction]] = defaultdict(list)
        self._overrides: dict[tuple[PythonClass | None, str], list[PythonFunction]] = defaultdict(list)
        self._callers: dict[tuple[PythonFunction, int], list[PythonFunction]] = defaultdict(list)
        self._down = cache(self._with_helpers)
        self._classes_with = cache(_classes_by_member)
        for function in facts:
            self._named[function.node.name].append(function)
            for base in function.owner.lineage[1:] if function.owner else ():
                self._overrides[base, function.node.name].append(function)
        for function, its in facts.items():
            for callee, message in {(one, n) for each, n in its.passed | its.received for one in self._callees(each)}:
                self._callers[callee, message].append(function)

    def of(self, function: PythonFunction) -> Iterator[tuple[int, Handler]]:
        facts = self._facts[function]
        fields = {(each.message, each.operation, each.field) for each in facts.sites}
        counts = Counter((message, operation) for message, operation, _ in fields)
        for message, operation in sorted(each for each, count in counts.items() if count >= LEAST_FIELDS):
            counterparts = list(self._counterparts(function, message, operation))
            builds = message in facts.made if operation == WRITE else any(name for name, _, _ in counterparts)
            # What builds a whole record has not left part of it to a sibling, such as a validator.
            callers = self._callers[function, message]
            depth = 0 if builds and operation == READ else _DEEPEST_HELPER
            parts = [self._down(function, message, operation, _DEEPEST_HELPER)]
            parts += [self._down(each, message, operation, depth, function) for each in callers]
            known = self._project.request.messages[message].fields
            elsewhere = frozenset(known[name].name for names, _ in parts for name in names if name in known)
            # That a caller passes a message on, or keeps it, says nothing for this function's counterpart.
            is_whole = parts[0][1] or (operation == WRITE and any(whole for _, whole in parts))
            for counterpart in counterparts or [("", frozenset[str](), frozenset[str]())]:
                where = function.module.path, facts.line, facts.name
                yield message, Handler(*where, operation, *counterpart, elsewhere, is_whole, builds)

    def _callees(self, callee: PythonFunction | str) -> list[PythonFunction]:
        """Returns the functions of that name, or the function and those that override it."""
        if isinstance(callee, str):
            return self._named.get(callee, [])
        return [callee, *self._overrides.get((callee.owner, callee.node.name), ())]

    def _with_helpers(
        self, function: PythonFunction, message: int, operation: str, depth: int, without: PythonFunction | None = None
    ) -> tuple[frozenset[str], bool]:
        """Returns the names that it and its helpers may handle, and whether they may handle any."""
        facts = self._facts.get(function)
        if facts is None:  # the project has it, but it was not followed
            return frozenset(re.findall(r"\w+", function.text())), False
        names = {each.field for each in facts.sites if (each.message, each.operation) == (message, operation)}
        names |= facts.named[operation]
        is_whole = (message, operation) in facts.whole
        helpers = {one for callee, number in facts.passed if number == message for one in self._callees(callee)}
        helpers |= {maker for maker, number in facts.received if number == message and operation == WRITE}
        for helper in helpers - {function, without} if depth else ():
            theirs, is_theirs_whole = self._down(helper, message, operation, depth - 1)
            names |= theirs
            is_whole |= is_theirs_whole and facts.told.isdisjoint((helper, helper.node.name))
        return frozenset(names), is_whole

    def _counterparts(self, function: PythonFunction, message: int, operation: str) -> Iterator[_Counterpart]:
        facts = self._facts[function]
        if operation == WRITE and (used := facts.used_names.intersection(facts.arguments)):
            if unused := frozenset(facts.arguments) - used:
                unused -= set(_DOCUMENTED_AS_IGNORED.findall(ast.get_docstring(function.node, clean=False) or ""))
            yield ARGUMENTS, frozenset(used), unused
        carried: dict[object, set[str]] = defaultdict(set)
        for holder, names in (facts.taken if operation == WRITE else facts.given).items():
            # A dict stands for the TypedDict that the function says it returns.
            declared = function.module.annotated(function.node.returns) if holder is OWN_DICT else None
            is_typed = operation == READ and isinstance(declared, RecordValue) and isinstance(declared.cls, PythonClass)
            carried[self._class_of(declared if is_typed else holder, names, function.module)] |= names
        for holder, names in carried.items():
            if isinstance(holder, MessageClass):
                other = holder.type
                used, names = names, _copied(facts, message) if other.number == message else names
                spare = {each.name for each in other.fields.values()} - used
                if operation == READ:
                    spare -= self._down(function, other.number, WRITE, _DEEPEST_HELPER)[0]
                is_whole = (other.number, WRITE) in facts.whole and operation == READ
                yield other.name, frozenset(names), frozenset(() if is_whole else spare)
            elif isinstance(holder, PythonClass):
                used = (
                    names | self._taken_by_callers(function, message) if operation == WRITE else names | holder.derived
                )
                # Properties count where the function takes some, since they are then the record's data.
                members = (
                    holder.members | holder.properties
                    if len((names - holder.members) & holder.properties) > 1
                    else holder.members
                )
                yield holder.qualified, frozenset(names), members - {each.lstrip("_") for each in used}
            elif holder is OWN_DICT and operation == READ:
                yield "a dict", frozenset(names), frozenset()

    def _taken_by_callers(self, function: PythonFunction, message: int) -> set[str]:
        """A caller that goes on to fill the message may carry a member in another field."""
        callers = (self._facts[each] for each in self._callers[function, message])
        filling = (
            each for each in callers if any((one.message, one.operation) == (message, WRITE) for one in each.sites)
        )
        return {
            name
            for each in filling
            for holder in each.taken
            if isinstance(holder, RecordValue)
            for name in each.taken[holder]
        }

    def _class_of(self, holder: object, names: set[str], module: PythonModule) -> object:
        """Returns its class. With no annotation, that is the one class in sight that has all those attributes."""
        if isinstance(holder, RecordValue):
            return self._project.resolve(holder.cls, True) if isinstance(holder.cls, Imported) else holder.cls
        if not isinstance(holder, Untyped) or len(names) < 2:
            return holder
        by_member = self._classes_with(module)
        fitting = [each for each in min((by_member.get(name, []) for name in names), key=len) if names <= each.members]
        return fitting[0] if len(fitting) == 1 else None


def _copied(facts: FunctionFacts, message: int) -> set[str]:
    """Returns the fields that it takes from one such message into another, rather than updates in place."""
    holders = ({name for *its, name in facts.holders if its == [message, each]} for each in (READ, WRITE))
    read, written = (
        {site.field for site in facts.sites if (site.message, site.operation) == (message, each)}
        for each in (READ, WRITE)
    )
    # A function that gets most of its fields elsewhere makes no copy.
    return read & written if set.difference(*holders) and 2 * len(read & written) >= len(written) else set()


def _classes_by_member(module: PythonModule) -> dict[str, list[PythonClass]]:
    by_member = defaultdict(list)
    found = (module.project.resolved(module.lookup(name)) for name in list(module.names) if name[0].isupper())
    for cls in {each for each in found if isinstance(each, PythonClass)}:
        for member in cls.members:
            by_member[member].append(cls)
    return by_member
