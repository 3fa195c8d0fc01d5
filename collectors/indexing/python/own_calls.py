"""Works out what a call of the project's own function or class is handed, and what it returns."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from protocov.collectors.indexing.python.annotations import type_arguments
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction
from protocov.collectors.indexing.python.request import End
from protocov.collectors.indexing.python.scope import WRITE, FunctionScope
from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import (
    ANY_DICT,
    FETCHED,
    BoundMethod,
    CallableValue,
    MessageValue,
    RecordValue,
    SpelledDict,
    Untyped,
    Value,
    message_in,
    messages_in,
)


class OwnCall:
    """Holds a call's node, with the values of its arguments and keywords."""

    def __init__(self, scope: FunctionScope, node: ast.Call, arguments: list[Value], keywords: list[Value]) -> None:
        self._scope, self._facts, self._node = scope, scope.facts, node
        self._arguments, self._keywords = arguments, keywords
        self._name = last_name(node.func)
        self._first = arguments[0] if arguments else None

    @property
    def _end(self) -> End:
        return self._node.end_lineno, self._node.end_col_offset

    def _call_function(self, callee: BoundMethod | PythonFunction) -> Value:
        function = callee.function if isinstance(callee, BoundMethod) else callee
        known = callee.known if isinstance(callee, BoundMethod) else None
        self._pass_to(function)
        given = self._hand_to(function, isinstance(callee, BoundMethod) or "classmethod" in function.decorators)
        if function.result_variables:
            annotations = ((each.annotation, given.get(each.arg)) for each in function.parameters)
            found = dict(one for each in annotations for one in type_arguments(function.module, *each) if one[1])
            known = {**(known or {}), **{name: found[name] for name in found.keys() & function.result_variables}}
        result = self._scope.result_of(function, known)
        if type(result) is MessageValue and given:
            return _argument_of_another_type(function, given, result) or result
        if result is None and any(map(message_in, given.values())):
            return self._returned_argument(function, given)
        return result

    def _returned_argument(self, function: PythonFunction, given: dict[str, Value]) -> Value:
        facts = None if function.module.annotated(function.node.returns) else self._scope.facts_of(function)
        names = [name for name, its in facts.untyped.items() if its is facts.result] if facts else []
        return given.get(names[0]) if names else None

    def _hand_to(self, function: PythonFunction, is_bound: bool) -> dict[str, Value]:
        """Notes what the function's parameters get, and returns that by their names."""
        values = self._callables() if function.result_variables else self._arguments
        names = (each.arg for each in function.parameters[is_bound and function.is_bound :])
        kinds = list(map(type, self._node.args))
        given = dict(zip(names, values[: kinds.index(ast.Starred)] if ast.Starred in kinds else values, strict=False))
        for each, value in zip(self._node.keywords, self._keywords, strict=True):
            given[each.arg or ""] = value
        if ast.Starred in kinds:
            given[""] = None  # as `**` has it
        self._facts.handed.append((function, given))
        return given

    def _callables(self) -> list[Value]:
        """Returns the arguments, with imports resolved and each RPC as the response that it gives."""
        found = list(map(self._scope.project.resolved, self._arguments))
        for at, node in enumerate(self._node.args[: len(found)]):
            if response := self._response(node):
                found[at] = CallableValue(response)
        return found

    def _response(self, method: ast.expr, callee: Value = None) -> Value:
        if not (isinstance(method, ast.Attribute) and method.attr in self._scope.project.request.rpcs):
            return None
        stubs = (each.cls for each in getattr(callee, "key", ()) if isinstance(each, RecordValue))
        services = (getattr(each, "qualified", each.name).removesuffix("Stub") for each in stubs)
        requests = (str(one.type.number) for each in (*self._arguments, *self._keywords) for one in messages_in(each))
        return self._scope.project.rpc_values(method.attr, *services, *requests)[1]

    def _build(self, cls: PythonClass) -> Value:
        self._give(cls, cls.arguments)
        constructor = cls.find("__init__")
        if constructor and isinstance(constructor[1], PythonFunction):
            self._pass_to(constructor[1])
            self._hand_to(constructor[1], is_bound=True)
        else:
            for value in (*self._arguments, *self._keywords):
                self._facts.held.update((cls, each.type.number) for each in messages_in(value))
        return RecordValue(cls)

    def _give(self, cls: PythonClass, positions: Sequence[str | None]) -> None:
        """Notes the members that the call gives a record. A position without a name takes a dict of them."""
        given, node = self._facts.given[RecordValue(cls)], self._node
        self._facts.built.add(cls)
        sources = list(zip(positions, node.args, self._arguments, strict=False))
        sources += [(each.arg, each.value, value) for each, value in zip(node.keywords, self._keywords, strict=True)]
        for name, source, value in sources:
            if name is None and isinstance(value, SpelledDict):
                given |= self._facts.named[WRITE]  # its keys, and those that a helper spells
                self._facts.given[ANY_DICT] -= given  # the dict is only the way to the record
            elif name is None or isinstance(source, ast.Starred):
                given.update(cls.members)
            elif not isinstance(source, ast.Constant) or source.value is None:  # None leaves it out on purpose
                given.add(name)
                self._facts.copies.append((cls, name, source))

    def _pass_to(self, callee: PythonFunction | str) -> None:
        for at, value in enumerate((*self._arguments, *self._keywords)):
            if value is None:
                continue
            message = message_in(value)
            self._facts.escaped.add(self._scope.parameter_behind(value))
            if isinstance(value, FETCHED) and value.fetch:
                fills = self._fills(callee, at)
                if fills is not False:
                    self._facts.named[WRITE].add(value.fetch.field.name)
                if fills:
                    self._scope.change(value, None)
            elif isinstance(value, Untyped) and value.attributes and self._fills(callee, at):
                self._scope.change(value, None)  # its attributes may be sub-messages
            elif isinstance(value, SpelledDict):  # the callee may add to it, unless it gets a copy through `**`
                nodes = [*self._node.args, *(each.value if each.arg else each for each in self._node.keywords)]
                self._scope.rebind(nodes[at], None)
            elif isinstance(value, PythonFunction | BoundMethod):
                self._facts.callees.add(value.function if isinstance(value, BoundMethod) else value)
            if message and not message.is_recursion:
                self._facts.passed.add((callee, message.type.number))
                given = {each.value for each in self._node.args if isinstance(each, ast.Constant) and each.value}
                fields = message.type.fields.items() if given else ()
                for name in (key for key, each in fields if given & {key, each.oneof}):
                    self._facts.told.add(callee)
                    for names in self._facts.named.values():
                        names.add(name)

    def _fills(self, callee: PythonFunction | str, at: int) -> bool | None:
        """Tells if the callee changes its argument at that index. None is for not known."""
        facts = None if isinstance(callee, str) else self._scope.facts_of(callee)
        if facts is None:
            return None
        names = dict(enumerate(facts.arguments[: len(self._arguments)]))
        names |= {place: each.arg for place, each in enumerate(self._node.keywords, len(self._arguments)) if each.arg}
        if names.get(at) in facts.filled:
            return True
        return False if names.get(at) in facts.arguments and names[at] not in facts.escaped else None

    def _spelled(self, at: int) -> str:
        """Returns an argument that is a string literal, or else ""."""
        match self._node.args[at : at + 1]:
            case [ast.Constant(str(text))]:
                return text
        return ""

    def _keep_all(self) -> None:
        for value in (*self._arguments, *self._keywords):
            self._scope.keep(value)


def _argument_of_another_type(function: PythonFunction, given: dict[str, Value], result: MessageValue) -> Value:
    """A helper for any message may be annotated with one type, and then returns the type that it is given."""
    for each in function.parameters:
        value = given.get(each.arg)
        if (
            type(value) is MessageValue
            and value.type is not result.type
            and function.module.annotated(each.annotation) == result
        ):
            return value
    return None
