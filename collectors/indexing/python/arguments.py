"""Tells the type of a parameter that has no annotation, from what its callers pass or its docstring says."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Mapping

from protocov.collectors.indexing.python.annotations import documented
from protocov.collectors.indexing.python.modules import PythonFunction
from protocov.collectors.indexing.python.scope import FunctionFacts, Variables, detached
from protocov.collectors.indexing.python.values import Collection, MessageValue, RecordValue, Value, message_in

_TELLING = (MessageValue, RecordValue, Collection)


class GivenArguments:
    def __init__(self) -> None:
        self._values: dict[tuple[PythonFunction, str], set[Value]] = defaultdict(set)

    def add(self, callers: Mapping[PythonFunction, FunctionFacts]) -> list[PythonFunction]:
        """Takes note of their calls and docstrings, and returns the functions that are given a message."""
        found: dict[PythonFunction, None] = {}
        for caller, facts in callers.items():
            for callee, given in (*facts.handed, (caller, _documented(caller, facts))):
                for name, value in given.items():
                    if isinstance(value, _TELLING) and not callee.is_wrapped:  # a decorator may add arguments
                        self._values[callee, name].add(detached(value))
                        found.update([(callee, None)] if message_in(value) else ())
        return list(found)

    def to(self, function: PythonFunction, facts: FunctionFacts) -> Variables:
        """Returns the parameters that get one type of message, or a collection of it, and are used as no other."""
        found: Variables = {}
        for name, unknown in facts.untyped.items():
            value, *others = self._values.get((function, name)) or [None]
            message = None if others or name not in facts.used_names else message_in(value)
            if message and (isinstance(value, Collection) or facts.is_used_as(unknown, message.type)):
                found[name] = value
        return found


def _documented(function: PythonFunction, facts: FunctionFacts) -> Variables:
    used = [name for name, unknown in facts.untyped.items() if unknown in facts.taken]
    docstring = ast.get_docstring(function.node, clean=False) if used else None
    return {name: documented(function.module, docstring, name) for name in used} if docstring else {}
