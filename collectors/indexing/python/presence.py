"""Finds the tests for an unset field that cannot tell. A sub-message is always true, and no field is ever None."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from protocov.collectors.indexing.python.calls import CHANGING
from protocov.collectors.indexing.python.misuses import WITH_A_LENGTH, Suspect
from protocov.collectors.indexing.python.request import FieldType
from protocov.collectors.indexing.python.scope import Condition, FunctionScope
from protocov.collectors.indexing.python.syntax import INDIFFERENT, is_none, last_name, nodes_in

_TESTABLE = (ast.Attribute, ast.Name)


def blind_tests(scope: FunctionScope, body: Sequence[ast.stmt]) -> Iterator[Suspect]:
    by_end, variables = {each.end: each for each in scope.facts.sites}, dict(scope.fetched_into)
    for condition in scope.conditions:
        for node, rule, means_set in _tested(condition.test, True):
            fetch = variables.get(node.id) if isinstance(node, ast.Name) else node
            site = fetch and by_end.get((fetch.end_lineno, fetch.end_col_offset))
            if not (fetch and site and site.field == fetch.attr):
                continue
            message = scope.project.request.messages[site.message]
            field = message.fields[site.field]
            is_always_true = field.holds_messages and field.type_name not in WITH_A_LENGTH
            if not message.is_stock or field.label != "singular" or (rule == "always_true" and not is_always_true):
                continue
            is_asked = not scope.misuses.asked.isdisjoint((site.message, each) for each in (field.name, field.oneof))
            if is_asked or _is_harmless(condition, ast.unparse(node), field, means_set):
                continue
            if not (isinstance(node, ast.Name) and _has_other_values(node.id, scope, body)):
                yield Suspect(node, message, field.name, rule)


def _has_other_values(variable: str, scope: FunctionScope, body: Sequence[ast.stmt]) -> bool:
    nodes = nodes_in(body)
    stores = sum(isinstance(each, ast.Name) and each.id == variable and type(each.ctx) is ast.Store for each in nodes)
    is_shared = any(isinstance(each, ast.Nonlocal | ast.Global) and variable in each.names for each in nodes)
    return stores > 1 or is_shared or variable in scope.facts.arguments


def _tested(test: ast.expr, holds: bool) -> Iterator[tuple[ast.Attribute | ast.Name, str, bool]]:
    """Yields what it takes for a flag or compares with None, each with whether it holds for a set field."""
    if isinstance(test, _TESTABLE):
        yield test, "always_true", holds
    elif type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        yield from _tested(test.operand, not holds)
    elif type(test) is ast.BoolOp:
        for each in test.values:
            yield from _tested(each, holds)
    elif type(test) is ast.Compare and isinstance(test.left, _TESTABLE) and is_none(test.comparators[0]):
        yield test.left, "never_none", holds == isinstance(test.ops[0], ast.IsNot | ast.NotEq)


def _is_harmless(condition: Condition, chain: str, field: FieldType, means_set: bool) -> bool:
    """Tells if the code does much the same with an unset field as it meant to do without it."""
    if len(list(_uses(chain, [condition.test]))) > 1:  # as in `order.address and order.address.zip`
        return True
    if_set = condition.if_true if means_set else condition.if_false
    if_unset = condition.if_false if means_set else condition.if_true
    if not all(map(_does_nothing, if_unset)):
        return False
    # A time of 1970, or a zero for an optional number, is not the same as none.
    if field.has_presence and field.message is None and not if_unset:
        return False
    if if_unset and list(map(ast.unparse, if_set)) == [chain]:  # an empty one stands in for it
        return True
    users = list(_uses(chain, if_set))
    # A call whose result is dropped only visits it, unless it fills something.
    dropped = {each.value for each in nodes_in(if_set) if isinstance(each, ast.Expr)}
    keepers = (each for each in users if each not in dropped or CHANGING.fullmatch(last_name(each)))
    return not (field.holds_messages and if_set) or (bool(users) and not any(_carries(each, chain) for each in keepers))


def _uses(chain: str, nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Yields the node around each mention of it."""
    for parent in (each for node in nodes for each in ast.walk(ast.Expr(node))):  # type: ignore[arg-type]
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, _TESTABLE) and ast.unparse(child) == chain:
                yield parent


def _carries(user: ast.AST, chain: str) -> bool:
    """Tells if it converts or keeps the whole message, rather than looks into it."""
    match user:
        case ast.Attribute(attr=method):
            return method.startswith("To")
        case ast.Call(function, [first, *_]):
            return ast.unparse(first) == chain and last_name(function) not in (*INDIFFERENT, "getattr")
        case ast.Assign([ast.Name()]):
            return False
    return True


def _does_nothing(node: ast.AST | None) -> bool:
    """Tells if it only moves on, or gives what an unset field would."""
    match node:
        case ast.Return(value) | ast.Assign(value=value):
            return _does_nothing(value)
        case ast.Constant(value):
            return value is not None and not value
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]) | ast.Call(_, [], []) | ast.Pass() | ast.Continue():
            return True
    return False
