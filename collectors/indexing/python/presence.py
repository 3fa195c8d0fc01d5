"""Finds the tests for an unset field that cannot tell. A sub-message is always true, and no field is ever None."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from protocov.collectors.indexing.python.misuses import Suspect
from protocov.collectors.indexing.python.request import FieldType, IndexedMessage, IndexedSite
from protocov.collectors.indexing.python.syntax import INDIFFERENT, last_name

_WITH_A_LENGTH = ("google.protobuf.Struct", "google.protobuf.ListValue")


class Condition(NamedTuple):
    test: ast.expr
    if_true: Sequence[ast.AST]
    if_false: Sequence[ast.AST]


def blind_tests(
    conditions: Sequence[Condition],
    sites: Sequence[IndexedSite],
    messages: Sequence[IndexedMessage],
    asked: Container[tuple[int, str]],
) -> Iterator[Suspect]:
    by_end = {each.end: each for each in sites} if conditions else {}
    for condition in conditions if by_end else ():
        for node, rule, means_set in _tested(condition.test, True):
            site = by_end.get((node.end_lineno, node.end_col_offset))
            if not (site and site.field == node.attr and (message := messages[site.message]).is_stock):
                continue
            field = message.fields[site.field]
            is_always_true = field.holds_messages and field.type_name not in _WITH_A_LENGTH
            if field.label != "singular" or (rule == "always_true" and not is_always_true):
                continue
            is_asked = (site.message, field.name) in asked or (site.message, field.oneof) in asked
            if not (is_asked or _is_harmless(condition, ast.unparse(node), field, means_set)):
                yield Suspect(node, message, field.name, rule)


def _tested(test: ast.expr, holds: bool) -> Iterator[tuple[ast.Attribute, str, bool]]:
    """Yields each attribute that it takes for a flag or compares with None, and whether it holds for a set one."""
    if type(test) is ast.Attribute:
        yield test, "always_true", holds
    elif type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        yield from _tested(test.operand, not holds)
    elif type(test) is ast.BoolOp:
        for each in test.values:
            yield from _tested(each, holds)
    elif type(test) is ast.Compare and type(test.left) is ast.Attribute and _is_none(test.comparators[0]):
        yield test.left, "never_none", holds == isinstance(test.ops[0], ast.IsNot | ast.NotEq)


def _is_harmless(condition: Condition, chain: str, field: FieldType, means_set: bool) -> bool:
    """Tells if the code does much the same with an unset field as it meant to do without it."""
    if len(list(_uses(chain, [condition.test]))) > 1:  # as in `order.address and order.address.zip`
        return True
    if_set, if_unset = (condition.if_true, condition.if_false)[:: 1 if means_set else -1]
    if not all(map(_does_nothing, if_unset)):
        return False
    # A time of 1970, or a zero for an optional number, is not the same as none.
    if field.has_presence and field.message is None and not if_unset:
        return False
    users = list(_uses(chain, if_set))
    return not (field.holds_messages and if_set) or (bool(users) and not any(_carries(each, chain) for each in users))


def _uses(chain: str, nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Yields the node around each mention of it."""
    for parent in (each for node in nodes for each in ast.walk(ast.Expr(node))):  # type: ignore[arg-type]
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.Attribute) and ast.unparse(child) == chain:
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


def _is_none(node: ast.expr) -> bool:
    return type(node) is ast.Constant and node.value is None
