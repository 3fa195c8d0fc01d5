"""Follows expressions, and the targets of assignments."""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import repeat
from typing import Any

from protocov.collectors.indexing.python.calls import SourceCall
from protocov.collectors.indexing.python.containers import TAKING_A_FUNCTION, element_of, joined
from protocov.collectors.indexing.python.narrowing import narrow
from protocov.collectors.indexing.python.scope import READ, WRITE, Condition, FunctionScope
from protocov.collectors.indexing.python.syntax import filtered_dict, last_name
from protocov.collectors.indexing.python.values import (
    NONE,
    CallableValue,
    Collection,
    DictEntry,
    MessageValue,
    Names,
    RecordValue,
    SpelledDict,
    Untyped,
    Value,
    either,
    message_in,
    spelled_names,
    tuple_of,
)


class Expressions(FunctionScope):
    def value(self, node: ast.AST | None) -> Value:
        if type(node) is ast.Name:  # a third of all nodes
            self.facts.used_names.add(name := node.id)
            return self.variables[name] if name in self.variables else self.module.lookup(name)
        return _EXPRESSIONS.get(type(node), Expressions.parts)(self, node) if node else None

    def bind(self, target: ast.AST, value: Value, source: ast.expr | None = None) -> None:
        """Gives the target a value. `source` is the expression that gave it, if one did."""
        if isinstance(target, ast.Name | ast.arg):
            name = target.id if isinstance(target, ast.Name) else target.arg
            self.variables[name] = value or self.untyped(name, target.lineno, target.col_offset)
        elif isinstance(target, ast.Attribute):
            self.store(self.value(target.value), target.attr, target, value, source)
        elif isinstance(target, ast.Subscript):
            entries, holder = self._entries(target.slice, source), self.value(target.value)
            self.change(holder, target.value)
            self.keep(value)
            self.facts.named[WRITE].update(each.name for each in entries)
            if isinstance(holder, Collection):
                self.misuses.check_item_assignment(target, holder)
            if isinstance(holder, SpelledDict):
                self.rebind(target.value, self.spell(holder, entries) if entries else None)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = value.parts if isinstance(value, Collection) and len(value.parts) == len(target.elts) else ()
            for each, part in zip(target.elts, parts or repeat(element_of(value)), strict=False):
                self.bind(each, part)
        elif isinstance(target, ast.Starred):
            self.bind(target.value, None)

    def parts(self, node: ast.AST) -> None:
        for name in node._fields:
            part = getattr(node, name)
            for each in part if type(part) is list else (part,):
                if isinstance(each, ast.AST) and each._fields:
                    self.value(each)

    def _constant(self, node: ast.Constant) -> Value:
        return NONE if node.value is None else None

    def _attribute(self, node: ast.Attribute) -> Value:
        return self.load(self.value(node.value), node.attr, node)

    def _subscript(self, node: ast.Subscript) -> Value:
        holder = self.value(node.value)
        self.value(node.slice)
        if isinstance(holder, RecordValue) and isinstance(node.slice, ast.Constant):  # a TypedDict
            self.facts.taken[holder].add(str(node.slice.value))
        match holder, node.slice:
            case Collection(parts=parts), ast.Constant(int(at)) if at < len(parts):
                return parts[at]
            case Collection(element, is_mapping, fetch), ast.Slice():
                return Collection(element, is_mapping, fetch)
        return element_of(holder, is_key=False)

    def _call(self, node: ast.Call) -> Value:
        is_method = isinstance(node.func, ast.Attribute)
        receiver = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        if last_name(node.func) in TAKING_A_FUNCTION:
            arguments, keywords = self._with_lambdas(node, receiver)
        else:
            arguments = list(map(self.value, node.args))
            keywords = [self.value(each.value) for each in node.keywords] if node.keywords else []
        call = SourceCall(self, node, arguments, keywords)
        return call.of_method(receiver) if is_method else call.of(receiver)

    def _with_lambdas(self, node: ast.Call, receiver: Value) -> tuple[list[Value], list[Value]]:
        """Follows a call's arguments and keywords, and gives a lambda among them an element of the collection."""
        nodes = [*node.args, *(each.value for each in node.keywords)]
        values = [None if isinstance(each, ast.Lambda) else self.value(each) for each in nodes]
        element = next(filter(None, map(element_of, (receiver, *values))), None)
        for at, each in enumerate(nodes):
            values[at] = self._lambda(each, element) if isinstance(each, ast.Lambda) else values[at]
        return values[: len(node.args)], values[len(node.args) :]

    def _dict(self, node: ast.Dict) -> Value:
        entries: list[DictEntry] = []
        is_spelled = True
        for key, source in zip(node.keys, node.values, strict=True):
            own = self._entries(key, source) if key else ()
            self.keep(value := self.value(source))
            entries += value.entries if not key and isinstance(value, SpelledDict) else own
            is_spelled &= bool(own) if key else isinstance(value, SpelledDict)
        return self.spell(SpelledDict() if is_spelled else None, entries)

    def _entries(self, key: ast.expr, source: ast.expr | None) -> list[DictEntry]:
        """Returns what a key adds to a dict, or nothing if it is not known."""
        if isinstance(key, ast.Constant):
            return [DictEntry(str(key.value), key, source)]
        names = self.value(key)
        return [DictEntry(each, None, None) for each in names.texts] if isinstance(names, Names) else []

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> Value:
        if names := spelled_names(node):
            return names
        spread = [isinstance(each, ast.Starred) for each in node.elts]
        parts = (element_of(self.value(e.value)) if isinstance(e, ast.Starred) else self.value(e) for e in node.elts)
        whole = tuple_of(*parts)
        self.facts.escaped.update(map(self.parameter_behind, whole.parts))
        return whole if isinstance(node, ast.Tuple) and not any(spread) else Collection(whole.element)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        if (name := filtered_dict(node)) and isinstance(known := self.variables.get(name), SpelledDict):
            self.facts.used_names.add(name)
            return known
        outer = dict(self.variables)
        for each in node.generators:
            self.bind(each.target, element_of(self.value(each.iter)))
            for condition in each.ifs:
                self.conditions.append(Condition(condition, [getattr(node, "elt", node)], []))
                self.value(condition)
                narrow(self, condition)
        entries = self._entries(node.key, node.value) if isinstance(node, ast.DictComp) else []
        element = self.value(node.value if isinstance(node, ast.DictComp) else node.elt)
        self.variables = outer
        return self.spell(SpelledDict(), entries) if entries else Collection(element, isinstance(node, ast.DictComp))

    def _lambda(self, node: ast.Lambda, argument: Value = None) -> Value:
        outer = dict(self.variables)
        parameters = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
        for each in parameters:
            self.bind(each, argument if len(parameters) == 1 else None)
        result = self.value(node.body)
        self.variables = outer
        return CallableValue(result) if message_in(result) else None

    def _conditional(self, node: ast.IfExp) -> Value:
        self.conditions.append(Condition(node.test, [node.body], [node.orelse]))
        self.value(node.test)
        return either(self._guarded(node.body, node.test, True), self._guarded(node.orelse, node.test, False))

    def _boolean(self, node: ast.BoolOp) -> Value:
        result, holds = self.value(node.values[0]), isinstance(node.op, ast.And)
        if not holds and type(result) in (MessageValue, Collection) and not self._is_in_a_condition(node):
            self.conditions.append(Condition(node.values[0], [], node.values[1:]))
        for each in node.values[1:]:
            other = self._guarded(each, node.values[0], holds)
            is_default = not holds and type(result) is Untyped and type(other) is RecordValue  # `given or Service()`
            result = other if is_default else either(result, other)
        return result

    def _is_in_a_condition(self, node: ast.expr) -> bool:
        return bool(self.conditions) and node in ast.walk(self.conditions[-1].test)

    def _guarded(self, node: ast.expr, condition: ast.expr, holds: bool) -> Value:
        before = narrow(self, condition, holds)
        value = self.value(node)
        self.variables.update(before)
        return value

    def _comparison(self, node: ast.Compare) -> None:
        values = list(map(self.value, (node.left, *node.comparators)))
        match node.left, node.ops, values[1]:
            case ast.Constant(str(name)), [ast.In() | ast.NotIn()], MessageValue(owner) if name in owner.fields:
                self.add_site(node, owner, owner.fields[name].name, READ)
                self.misuses.asked.add((owner.number, name))
        left = values[0]
        if type(left) is Names:
            self.misuses.check_arms(node, left, node.comparators[0])
        elif isinstance(left, MessageValue | Collection) and type(node.left) is ast.Attribute:
            self.misuses.check_comparison(node, left)

    def _named(self, node: ast.NamedExpr) -> Value:
        self.bind(node.target, self.value(node.value))
        return self.variables[node.target.id]

    def _yield(self, node: ast.Yield) -> None:
        self.facts.result = either(self.facts.result, Collection(self.value(node.value)))

    def _yield_from(self, node: ast.YieldFrom) -> None:
        self.facts.result = either(self.facts.result, joined(self.value(node.value)))

    def _operation(self, node: ast.BinOp) -> Value:
        left, right = self.value(node.left), self.value(node.right)
        return joined(left, right) if isinstance(left, Collection) and isinstance(node.op, ast.Add) else None


def by_type(*groups: tuple[Any, ...]) -> dict[type, Callable[[Any, Any], Any]]:
    return {cls: method for method, *classes in groups for cls in classes}


_EXPRESSIONS: dict[type, Callable[[Expressions, Any], Value]] = by_type(
    (Expressions._constant, ast.Constant),
    (Expressions._attribute, ast.Attribute),
    (Expressions._subscript, ast.Subscript),
    (Expressions._call, ast.Call),
    (Expressions._dict, ast.Dict),
    (Expressions._list, ast.List, ast.Tuple, ast.Set),
    (Expressions._comprehension, ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp),
    (Expressions._lambda, ast.Lambda),
    (Expressions._conditional, ast.IfExp),
    (Expressions._boolean, ast.BoolOp),
    (Expressions._comparison, ast.Compare),
    (Expressions._named, ast.NamedExpr),
    (Expressions._yield, ast.Yield),
    (Expressions._yield_from, ast.YieldFrom),
    (Expressions._operation, ast.BinOp),
    (lambda self, node: self.value(node.value), ast.Await),
)
