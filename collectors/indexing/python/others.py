"""Works out which fields of a function's message its helpers and its callers may handle."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction, PythonModule, PythonProject
from protocov.collectors.indexing.python.results import ResultUse, result_uses
from protocov.collectors.indexing.python.scope import READ, WRITE, FunctionFacts
from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import MessageClass, message_in

# A dispatcher's helpers have helpers of their own, and so reach all of a project. Splitting a converter goes less deep.
_DEEPEST = 3
# Each of a thousand `to_proto` methods cannot ask each of a thousand callers, so past this many they answer as one.
_MOST_USES = 100
_Callee = PythonFunction | str  # a name, where the function is not known
_Route = _Callee | PythonModule  # a module stands for its calls such as `table[key](record)`
_CallersUse = tuple[PythonFunction, ResultUse]


class Handled(NamedTuple):
    names: frozenset[str] = frozenset()
    is_whole: bool = False  # any field may be handled


class OtherFunctions:
    def __init__(self, project: PythonProject, facts: Mapping[PythonFunction, FunctionFacts]) -> None:
        self._project, self._facts = project, facts
        self._named: dict[str, list[PythonFunction]] = defaultdict(list)
        self._overrides: dict[tuple[PythonClass | None, str], list[PythonFunction]] = defaultdict(list)
        self._passers: dict[tuple[PythonFunction, int], list[PythonFunction]] = defaultdict(list)
        self._calling: dict[_Route, list[tuple[PythonFunction, str]]] = defaultdict(list)  # with the name called
        self.with_helpers, self._after = cache(self._with_helpers), cache(self._added_to_result)
        self._uses_on, self._crowd_on = cache(self._uses_on_route), cache(self._crowd_on_route)
        self._written_in_class, self._read_in_class = cache(self._written_by_methods), cache(self._read_by_methods)
        self._values_in, self._result_uses = cache(_names_used_as_values), cache(result_uses)
        self._usual_in = cache(self._usually_written)
        for function in facts:
            self._named[function.node.name].append(function)
            for base in function.owner.lineage[1:] if function.owner else ():
                self._overrides[base, function.node.name].append(function)
        for function, its in facts.items():
            for callee, message in {(one, number) for each, number in its.passed for one in self._functions(each)}:
                self._passers[callee, message].append(function)
            for each in its.callees:
                self._calling[each].append((function, _name_of(each)))
            for name in its.indirect:
                self._calling[function.module].append((function, name))

    def around(
        self, function: PythonFunction, message: int, operation: str, builds: bool, spare: frozenset[str]
    ) -> Handled:
        """Returns the fields that it, its helpers and its callers may handle. It leaves `spare` members unfilled."""
        own, known = self.with_helpers(function, message, operation), self._project.request.messages[message].fields
        passers = self._passers[function, message]
        if operation == READ:
            # That a caller passes a message on, or keeps it, says nothing for this function's counterpart.
            others = [Handled(self._read_by_caller(each, function, message, builds, spare)) for each in passers]
            if spare:
                own = own._replace(names=own.names - (self._only_checked(function, message) & spare))
        else:
            others = [self.with_helpers(each, message, WRITE, _DEEPEST, function) for each in passers]
            if not (own.is_whole or own.names >= known.keys()) and self._routes(function):
                result = message_in(self._facts[function].result)
                others.append(self._after(function, message, result.type.number if result else message, _DEEPEST))
            for keeper in (function, *(each for each, _ in self._calling.get(function, ()))):
                kept = filter(None, map(message_in, self._facts[keeper].own_attributes.values()))
                if keeper.owner and any(each.type.number == message for each in kept):
                    others.append(self._written_in_class(keeper.owner, message))
        names, is_whole = _together([own, *others])
        return Handled(frozenset(known[name].name for name in names if name in known), is_whole)

    def _only_checked(self, function: PythonFunction, message: int) -> frozenset[str]:
        """Returns the fields that only helpers which give nothing back read, such as a validator."""
        callees = (each for each, number in self._facts[function].passed if number == message)
        checks, others = list[Handled](), [self.with_helpers(function, message, READ, 0)]
        for helper in (one for each in callees for one in self._functions(each)):
            is_check = helper in self._facts and self._facts[helper].only_checks
            (checks if is_check else others).append(self.with_helpers(helper, message, READ, _DEEPEST - 1))
        return _together(checks).names - _together(others).names

    def _read_by_caller(
        self, caller: PythonFunction, function: PythonFunction, message: int, builds: bool, spare: frozenset[str]
    ) -> frozenset[str]:
        """What builds a whole record has not left part of it to a sibling such as a validator, or to a check."""
        if not builds:
            return self.with_helpers(caller, message, READ, _DEEPEST, function).names
        facts, cls = self._facts[caller], MessageClass(self._project.request.messages[message])
        only_checked = facts.fields(message, READ) - facts.taken.get(cls, set())
        # A member is no less empty because a caller looks the message up by that field.
        unfilled = spare.difference(*facts.given.values(), facts.named[WRITE])
        return self.with_helpers(caller, message, READ, 0, function).names - only_checked - unfilled

    def filling_callers(self, function: PythonFunction, message: int) -> Iterator[FunctionFacts]:
        """Yields the callers that write into the message that they hand it, or that it returns."""
        callers = [*self._passers[function, message], *(each for each, use in self._uses(function) if use.written)]
        for facts in (self._facts[each] for each in callers):
            if facts.fields(message, WRITE):
                yield facts

    def members_set_by_callers(self, function: PythonFunction, members: frozenset[str]) -> set[str]:
        """Returns those that its callers give the record that it returns."""
        found = {name for _, use in self._uses(function) if use.written <= members for name in use.written}
        return found | (members & self._written_by_crowds(function))

    def _functions(self, callee: _Callee) -> list[PythonFunction]:
        """Returns the functions of that name, or the function and those that override it."""
        if isinstance(callee, str):
            return self._named.get(callee, [])
        return [callee, *self._overrides.get((callee.owner, callee.node.name), ())]

    def _with_helpers(
        self,
        function: PythonFunction,
        message: int,
        operation: str,
        depth: int = _DEEPEST,
        without: PythonFunction | None = None,
    ) -> Handled:
        """Returns what it and its helpers do to any message of that type."""
        facts = self._facts.get(function)
        if facts is None:  # the project has it, but it was not followed
            return Handled(function.words)
        names = facts.may_handle(message, operation)
        for cls in (each for each, number in facts.held if number == message and operation == READ):
            # Any field may be read from that record later, but a member of its name is there to be filled.
            names |= self._project.request.messages[message].fields.keys() - cls.members | self._read_in_class(cls)
        own = Handled(frozenset(names), (message, operation) in facts.whole)
        # A helper that is given the message around it may fill it too.
        reaching = {message} | (self._holders[message] if operation == WRITE else set())
        given = {callee for callee, number in facts.passed if number in reaching}
        helpers = {one for each in given for one in self._functions(each) if operation == READ or self._may_fill(one)}
        if operation == WRITE and not given.isdisjoint(facts.indirect):
            helpers.update(self._hooks.get(function.module, ()), self._hooks.get(message, ()))
        helpers |= {maker for maker, number in facts.received if number == message and operation == WRITE}
        helpers -= {function, without}
        return _together([own, *self._of_helpers(facts, helpers, message, operation, depth)]) if helpers else own

    def _may_fill(self, function: PythonFunction) -> bool:
        """Tells if it changes or hands on what it is given. If not, its writes are to other messages."""
        facts = self._facts.get(function)
        return not facts or any(facts.filled) or not facts.escaped.isdisjoint(facts.arguments)

    @cached_property
    def _hooks(self) -> dict[PythonModule | int, set[PythonFunction]]:
        """Returns the fillers that a call through a variable or a table may reach, by module and by message."""
        found: dict[PythonModule | int, set[PythonFunction]] = defaultdict(set)
        for each, facts in self._facts.items():
            is_filler = facts.filled.intersection(facts.arguments)
            if is_filler and (each not in self._calling or each.node.name in self._values_in(each.module)):
                found[each.module].add(each)
                for message in {site.message for site in facts.sites if site.operation == WRITE}:
                    found[message].add(each)
        return found

    @cached_property
    def _holders(self) -> dict[int | None, set[int]]:
        """Returns, by a message, those that have a field of it."""
        found = defaultdict(set)
        for message in self._project.request.messages:
            for each in message.fields.values():
                found[each.message].add(message.number)
        return found

    def _of_helpers(
        self, caller: FunctionFacts, helpers: Iterable[PythonFunction], message: int, operation: str, depth: int
    ) -> Iterator[Handled]:
        for helper in helpers if depth else ():
            names, is_whole = self.with_helpers(helper, message, operation, depth - 1)
            yield Handled(names, is_whole and caller.told.isdisjoint((helper, helper.node.name)))

    def _methods(self, cls: PythonClass) -> Iterator[PythonFunction]:
        own = (one for each in cls.lineage for one in each.own.values() if isinstance(one, PythonFunction))
        return filter(self._facts.__contains__, own)

    def _written_by_methods(self, cls: PythonClass, message: int) -> Handled:
        fillers = (each for each in self._methods(cls) if message not in self._facts[each].made)
        return _together(self.with_helpers(each, message, WRITE) for each in fillers)

    def _read_by_methods(self, cls: PythonClass) -> set[str]:
        methods = (self._facts[each] for each in self._methods(cls) if "classmethod" not in each.decorators)
        found: set[str] = set()
        for facts in methods:
            found |= facts.named[READ] | {each.field for each in facts.sites if each.operation == READ}
        return found

    def _added_to_result(self, function: PythonFunction, message: int, returned: int, depth: int) -> Handled:
        """Returns what callers write into the very message that the function returns, or that is part of it."""
        sure, unsure = list[Handled](), [Handled(self._written_by_crowds(function))]
        known, outer = (self._project.request.messages[each].fields for each in (message, returned))
        typed = [each for each in self._routes(function) if isinstance(each, PythonFunction)]
        for caller, use in self._uses(function):
            facts = self._facts[caller]
            if not use.written <= outer.keys() and function not in facts.callees:  # it is a namesake's result
                continue
            found = unsure if facts.callees.isdisjoint(typed) else sure
            written = use.written if message == returned else use.written_below
            written = written | {known[name].name for name in written if name in known}
            anywhere = self.with_helpers(caller, message, WRITE, 0)
            found.append(anywhere if use.is_merged else Handled(anywhere.names & written))
            callees = (each for each in facts.callees if _name_of(each) in use.helpers)
            helpers = {one for each in callees for one in self._functions(each) if self._may_fill(one)} - {function}
            found += self._of_helpers(facts, helpers, message, WRITE, depth)
            found += [self._after(caller, message, returned, depth - 1)] if use.is_returned and depth > 1 else []
        names, is_whole = _together(unsure)
        return _together([*sure, Handled(names and names - self._usual_in(function.node.name), is_whole)])

    def _usually_written(self, name: str) -> set[str]:
        """Returns the fields that most functions of that name write themselves, and so leave to no caller."""
        have, write = Counter[str](), Counter[str]()
        for facts in (self._facts[each] for each in self._named[name]):
            for message in facts.made:
                have.update(self._project.request.messages[message].fields.keys())
                write.update(facts.fields(message, WRITE))
        return {field for field, count in write.items() if 2 * count > have[field]}

    def _routes(self, function: PythonFunction) -> list[_Route]:
        """Returns each way in which some call may reach it."""
        name, module = function.node.name, function.module
        routes: list[_Route] = [function, name, *(function.owner.inherited(name) if function.owner else ())]
        for decorator in function.node.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(called, ast.Attribute) and called.attr == "register":  # with a dispatcher
                routes += [last_name(called.value), *self._named.get(last_name(called.value), ())]
        if module in self._calling and (function.is_wrapped or name in self._values_in(module)):
            routes.append(module)
        return [each for each in routes if each in self._calling]

    def _uses(self, function: PythonFunction) -> list[_CallersUse]:
        """Returns each function that may call it, with what that does to the result."""
        return [each for uses in map(self._uses_on, self._routes(function)) if len(uses) <= _MOST_USES for each in uses]

    def _written_by_crowds(self, function: PythonFunction) -> frozenset[str]:
        """Returns what the callers write that are too many for `_uses`."""
        return frozenset().union(*map(self._crowd_on, self._routes(function)))

    def _uses_on_route(self, route: _Route) -> list[_CallersUse]:
        calls = self._calling[route]
        return [(caller, use) for caller, name in calls for use in self._result_uses(caller.node).get(name, ())]

    def _crowd_on_route(self, route: _Route) -> frozenset[str]:
        uses = self._uses_on(route)
        return frozenset().union(*(use.written for _, use in uses)) if len(uses) > _MOST_USES else frozenset()


def _name_of(callee: _Callee) -> str:
    return callee if isinstance(callee, str) else callee.node.name


def _together(parts: Iterable[Handled]) -> Handled:
    names: set[str] = set()
    is_whole = False
    for each in parts:
        names |= each.names
        is_whole |= each.is_whole
    return Handled(frozenset(names), is_whole)


def _names_used_as_values(module: PythonModule) -> set[str]:
    return set(re.findall(r"(\w+)\b(?!\()", module.text or ""))
