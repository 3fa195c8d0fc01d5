"""Tells the type of a parameter that has no annotation, from what its callers pass or the code around it says."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from protocov.collectors.indexing.python.annotations import documented
from protocov.collectors.indexing.python.modules import PythonFunction
from protocov.collectors.indexing.python.scope import FunctionFacts, Variables, detached
from protocov.collectors.indexing.python.values import Collection, MessageValue, RecordValue, Untyped, Value, message_in

_TELLING = (MessageValue, RecordValue, Collection)


class GivenArguments:
    def __init__(self, facts: Mapping[PythonFunction, FunctionFacts]) -> None:
        self._facts = facts
        self._calls: dict[PythonFunction, list[Variables]] = defaultdict(list)
        self._fallbacks: dict[tuple[PythonFunction, str], Value] = {}  # for where no caller tells

    def add(self, callers: Iterable[PythonFunction]) -> list[PythonFunction]:
        """Takes note of what they pass and are said to take, and returns the functions that are given a message."""
        found: dict[PythonFunction, None] = {}
        for caller in callers:
            facts = self._facts[caller]
            for name, value in self._implied(caller, facts).items():
                self._fallbacks[caller, name] = value
                found.update([(caller, None)] if message_in(value) else ())
            for callee, given in facts.handed:
                if not callee.is_wrapped:  # a decorator may add arguments
                    self._calls[callee].append(given)
                    found.update([(callee, None)] if any(map(message_in, given.values())) else ())
        return list(found)

    def to(self, function: PythonFunction) -> Variables:
        """Returns the parameters that get one type of message, or a collection of it, and are used as no other."""
        found: Variables = {}
        facts = self._facts[function]
        for name, unknown in facts.untyped.items():
            passed = {detached(each[name]) for each in self._calls[function] if isinstance(each.get(name), _TELLING)}
            value, *others = passed or [self._fallbacks.get((function, name))]
            message = None if others or name not in facts.used_names else message_in(value)
            if message and (isinstance(value, Collection) or facts.is_used_as(unknown, message.type)):
                found[name] = value
        return found

    def record_for(self, function: PythonFunction, parameter: Untyped) -> Value:
        """Returns the one sort of record that callers give it, if it is a parameter."""
        name, facts = parameter.key[0], self._facts[function]
        calls = self._calls.get(function, ()) if facts.untyped.get(str(name)) == parameter else ()
        passed = {value for each in calls if isinstance(value := each.get(str(name)), RecordValue)}
        return passed.pop() if len(passed) == 1 else None

    def _implied(self, function: PythonFunction, facts: FunctionFacts) -> Variables:
        """Returns what the code around it says of the parameters that have no type and whose attributes it uses."""
        used = [name for name, unknown in facts.untyped.items() if unknown in facts.taken]
        if not used:
            return {}
        docstring = ast.get_docstring(function.node, clean=False) or ""
        declared, first = _inherited(function), facts.arguments[:1]
        declared |= dict.fromkeys(first, registered) if (registered := _registered(function)) else {}
        found = {name: declared.get(name) or documented(function.module, docstring, name) for name in used}
        return found | {name: self._reversed(function) for name in first if name in found and not found[name]}

    def _reversed(self, function: PythonFunction) -> Value:
        """Returns, for a `from_proto`, the message that the `to_proto` beside it makes."""
        name = re.sub(r"(?<![a-z])from(?![a-z])", "to", function.node.name)
        other = function.owner.own.get(name) if function.owner else function.module.names.get(name)
        if not isinstance(other, PythonFunction) or other is function or other not in self._facts:
            return None
        result = other.module.annotated(other.node.returns) or self._facts[other].result
        return result if isinstance(result, MessageValue) else None


def _registered(function: PythonFunction) -> Value:
    """Returns an instance of the class in a decorator such as `@convert.register(Order)`."""
    for decorator in function.node.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="register"), [cls]):
                return function.module.annotated(cls)
    return None


def _inherited(function: PythonFunction) -> Variables:
    """Returns the types that the method which it overrides gives its parameters."""
    overridden = next(function.owner.inherited(function.node.name), None) if function.owner else None
    if not (overridden and overridden.owner and function.owner):
        return {}
    known = function.owner.type_arguments.get(overridden.owner)
    both = zip(function.parameters, overridden.parameters, strict=False)
    return {ours.arg: overridden.module.annotated(theirs.annotation, known) for ours, theirs in both}
