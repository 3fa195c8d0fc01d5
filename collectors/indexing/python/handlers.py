"""Describes each function that handles a message: what stands on its other side, and what others do for it."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from protocov.analytics.measure.converters import LEAST_SHARE
from protocov.analytics.model.items import ARGUMENTS, LEAST_FIELDS, Handler
from protocov.collectors.indexing.python import intent
from protocov.collectors.indexing.python.arguments import GivenArguments
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction, PythonModule, PythonProject
from protocov.collectors.indexing.python.others import OtherFunctions
from protocov.collectors.indexing.python.pasted import core_of
from protocov.collectors.indexing.python.request import IndexedMessage
from protocov.collectors.indexing.python.scope import READ, WRITE, FunctionFacts
from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import ANY_DICT, Imported, MessageClass, RecordValue, Untyped

# A parameter's entry in a docstring, in the style of Sphinx, Google or NumPy.
_DOCUMENTED_AS_IGNORED = re.compile(
    r"^[ \t]*(?::param (?:\S+ )?)?(\w+) ?(?:\(.*\))?:(?:.*\n)?[ \t(\[*]*(?:deprecated|ignored|unused|not used)\b(?!:)",
    re.IGNORECASE | re.MULTILINE,
)
_NONE = frozenset[str]()
_Counterpart = tuple[str, frozenset[str], frozenset[str]]  # its name, the members that are carried, and the others


class PythonHandlers:
    def __init__(
        self, project: PythonProject, facts: Mapping[PythonFunction, FunctionFacts], given: GivenArguments
    ) -> None:
        self._project, self._facts, self._others = project, facts, OtherFunctions(project, facts)
        self._given, self._classes_with = given, cache(_classes_by_member)
        self._message_names = {each.name for each in project.request.messages}

    def of(self, function: PythonFunction) -> Iterator[tuple[int, Handler]]:
        facts = self._facts[function]
        if len(facts.sites) < LEAST_FIELDS:
            return
        fields = {(each.message, each.operation, each.field) for each in facts.sites}
        counts = Counter((message, operation) for message, operation, _ in fields)
        has_a_mask = any(name.endswith("mask") for _, _, name in fields)
        for message, operation in sorted(each for each, count in counts.items() if count >= LEAST_FIELDS):
            counterparts = list(self._counterparts(function, message, operation)) or [("", _NONE, _NONE)]
            builds = message in facts.made if operation == WRITE else any(name for name, _, _ in counterparts)
            declared = self._project.request.messages[message]
            unfilled = _unfilled(function, facts, counterparts) if operation == READ else _NONE
            elsewhere, is_whole = self._others.around(function, message, operation, builds, unfilled)
            elsewhere |= intent.arms_asked_for(function, declared) if operation == READ else set()
            is_nearly_whole = LEAST_SHARE <= counts[message, operation] / len(declared.fields) < 1
            if unfilled and is_nearly_whole:
                elsewhere |= unfilled.intersection(self._not_to_fill(function), declared.fields)
            if operation == WRITE and has_a_mask and (masked := intent.in_a_mask(function, declared)):
                written = frozenset(facts.fields(message, WRITE))
                counterparts.append(("the paths of its mask", masked & written, masked - written))
                elsewhere |= declared.fields.keys() - masked.union(facts.arguments)
            if counts[message, READ] and counts[message, WRITE]:
                is_whole |= intent.edits_in_place(facts, message)
                elsewhere |= intent.replaced_in_a_copy(facts, message).intersection(declared.fields)
                elsewhere |= intent.arms_passed_on(function, facts, declared)
            for name, carried, spare in counterparts:
                # Any two things share a few values, so renamed ones count only if most of both is copied.
                if is_nearly_whole and 0 < len(spare) < len(carried) and name not in self._message_names:
                    carried |= _renamed(facts, declared, operation, carried)
                where = function.module.path, facts.line, facts.name
                yield message, Handler(*where, operation, name, carried, spare, elsewhere, is_whole, builds)

    def _not_to_fill(self, function: PythonFunction) -> Iterator[str]:
        """Yields the members that a database sets, and the id of a record that is there already."""
        facts = self._facts[function]
        for cls in (self._class_of(holder, names, function) for holder, names in facts.given.items()):
            if isinstance(cls, PythonClass):
                yield from cls.set_by_the_database
                yield from () if cls in facts.built or cls is function.owner else ["id"]

    def _counterparts(self, function: PythonFunction, message: int, operation: str) -> Iterator[_Counterpart]:
        facts = self._facts[function]
        if operation == WRITE and (used := _used_arguments(facts)):
            if unused := frozenset(facts.arguments) - used:
                unused -= set(_DOCUMENTED_AS_IGNORED.findall(ast.get_docstring(function.node, clean=False) or ""))
            yield ARGUMENTS, frozenset(used), unused
        if operation == READ:
            yield from _called_functions(facts, self._project.request.messages[message].fields)
        carried: dict[object, set[str]] = defaultdict(set)
        for holder, names in (facts.taken if operation == WRITE else facts.given).items():
            # A dict stands for the TypedDict that the function says it returns.
            declared = function.module.annotated(function.node.returns) if holder is ANY_DICT else None
            is_typed = operation == READ and isinstance(declared, RecordValue) and isinstance(declared.cls, PythonClass)
            carried[self._class_of(declared if is_typed else holder, names, function)] |= names - facts.crossed
        for holder, names in carried.items():
            if isinstance(holder, MessageClass):
                other = holder.type
                used, names = names, intent.copied(facts, message) if other.number == message else names
                spare = {each.name for each in other.fields.values()} - used
                if operation == READ:
                    spare -= self._others.with_helpers(function, other.number, WRITE).names
                is_whole = (other.number, WRITE) in facts.whole and operation == READ
                yield other.name, frozenset(names), frozenset(() if is_whole else spare)
            elif isinstance(holder, PythonClass):
                yield holder.qualified, frozenset(names), self._spare(function, message, operation, holder, names)
            elif holder is ANY_DICT and operation == READ:
                yield "a dict", frozenset(names), frozenset()

    def _spare(
        self, function: PythonFunction, message: int, operation: str, cls: PythonClass, names: set[str]
    ) -> frozenset[str]:
        """Returns the record's members that neither the function nor a caller carries."""
        # Properties count where the function takes some, since they are then the record's data.
        members = cls.members | cls.properties if len((names - cls.members) & cls.properties) > 1 else cls.members
        spare = members - _public(names | cls.unoffered | (cls.derived if operation == READ else set()))
        declared = self._project.request.messages[message].fields.values()
        if not spare or self._facts[function].fields(message, operation) >= {each.name for each in declared}:
            return spare
        if operation == READ:
            # A method that only keeps its object's state is not to replace what that was made with.
            is_state = (
                cls is function.owner and _public(names).isdisjoint(cls.arguments) and function.node.name != "__init__"
            )
            spare -= set(cls.arguments if is_state else ())
            return spare - _public(self._others.members_set_by_callers(function, cls.members))
        # A caller that goes on to fill the message may carry a member in another field.
        taken = (entry for each in self._others.filling_callers(function, message) for entry in each.taken.items())
        return spare - _public(name for holder, its in taken if isinstance(holder, RecordValue) for name in its)

    def _class_of(self, holder: object, names: set[str], function: PythonFunction) -> object:
        """Returns its class. With no annotation, that is what callers pass, or the one in sight with those names."""
        if isinstance(holder, Untyped):
            holder = self._given.record_for(function, holder) or holder
        if isinstance(holder, RecordValue):
            return self._project.resolve(holder.cls, True) if isinstance(holder.cls, Imported) else holder.cls
        if not isinstance(holder, Untyped) or len(names) < 2:
            return holder
        by_member = self._classes_with(function.module)
        fitting = [each for each in min((by_member.get(name, []) for name in names), key=len) if names <= each.members]
        return fitting[0] if len(fitting) == 1 else None


def _unfilled(function: PythonFunction, facts: FunctionFacts, counterparts: list[_Counterpart]) -> frozenset[str]:
    """Returns the members that a reader leaves alone, but for those of an object that it only updates."""
    own = function.owner.qualified if function.owner and not isinstance(facts.result, RecordValue) else ""
    return _NONE.union(*(spare for name, _, spare in counterparts if name != own))


def _used_arguments(facts: FunctionFacts) -> set[str]:
    return set(facts.arguments) if "locals" in facts.used_names else facts.used_names.intersection(facts.arguments)


def _called_functions(facts: FunctionFacts, fields: Iterable[str]) -> Iterator[_Counterpart]:
    """Yields the arguments of each function that it hands fields to by name, as a servicer does with its request."""
    given: dict[PythonFunction, set[str]] = defaultdict(set)
    for callee, values in facts.handed:
        given[callee].update(values)
    for callee, names in given.items():
        # A constructor stands for its record.
        if len(names.intersection(fields)) >= LEAST_FIELDS and callee.node.name != "__init__":
            parameters = frozenset(each.arg for each in callee.parameters[callee.is_bound :])
            spare = frozenset() if "" in names else parameters - names  # a spread may give any
            yield f"the arguments of {callee.name}", frozenset(names), spare


def _renamed(facts: FunctionFacts, message: IndexedMessage, operation: str, members: frozenset[str]) -> set[str]:
    """Returns the fields that it copies from or to one of these members under another name."""
    fields = facts.fields(message.number, operation) - members
    members = members - message.fields.keys()
    targets, sources = (fields, members) if operation == WRITE else (members, fields)
    copies = ((name, last_name(core_of(source))) for _, name, source in facts.copies if source and name in targets)
    return {target if operation == WRITE else source for target, source in copies if source in sources}


def _public(names: Iterable[str]) -> set[str]:
    return {each.lstrip("_") for each in names}


def _classes_by_member(module: PythonModule) -> dict[str, list[PythonClass]]:
    by_member = defaultdict(list)
    found = (module.project.resolved(module.lookup(name)) for name in list(module.names) if name[0].isupper())
    for cls in {each for each in found if isinstance(each, PythonClass)}:
        for member in cls.members:
            by_member[member].append(cls)
    return by_member
