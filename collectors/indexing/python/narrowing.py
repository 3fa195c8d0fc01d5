"""Works out what a condition, or a pattern, says of variables in the code that it guards."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from protocov.collectors.indexing.python.annotations import alternatives
from protocov.collectors.indexing.python.scope import READ, FunctionScope, Variables
from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import (
    Choice,
    MessageValue,
    Names,
    RecordValue,
    Untyped,
    Value,
    any_of,
    either,
)

_Learned = Iterator[tuple[str, Value]]  # variables, each with what it is now known to be


def narrow(scope: FunctionScope, condition: ast.expr, holds: bool = True) -> Variables:
    """Changes the variables, and returns what the changed ones were before."""
    before: Variables = {}
    for name, value in _consequences(scope, condition, holds):
        before.setdefault(name, scope.variables[name])
        scope.variables[name] = value
    return before


def match_pattern(scope: FunctionScope, pattern: ast.pattern, value: Value, subject: ast.expr | None = None) -> Value:
    """Binds the pattern's names, and returns what a value that matches it is."""
    match pattern:
        case ast.MatchValue(ast.Constant(text) as compared):
            if isinstance(value, Names):
                scope.misuses.check_arms(pattern, value, compared)
            scope.variables.update(_choose(scope, subject, text))
        case ast.MatchAs(inner, name):
            value = match_pattern(scope, inner, value, subject) if inner else value
            scope.variables.update({name: value} if name else {})
        case ast.MatchClass(cls, positional, names, named):
            value = scope.module.instance_of(_class(scope, cls))
            scope.variables.update(_narrow_to(scope, subject, cls))
            for each in positional:
                match_pattern(scope, each, None)
            for name, each in zip(names, named, strict=True):
                scope.facts.named[READ].add(name)
                match_pattern(scope, each, scope.load(value, name, pattern))
        case _:
            for part in ast.iter_child_nodes(pattern):
                if isinstance(part, ast.pattern):
                    match_pattern(scope, part, value if isinstance(pattern, ast.MatchOr) else None)
            if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                scope.variables[name] = None
    return value


def _consequences(scope: FunctionScope, condition: ast.expr, holds: bool) -> _Learned:
    if isinstance(condition, ast.Compare):
        if isinstance(condition.ops[0], (ast.Eq, ast.Is) if holds else (ast.NotEq, ast.IsNot)):
            left, right = condition.left, condition.comparators[0]
            if isinstance(right, ast.Constant):
                yield from _choose(scope, left, right.value)
            elif isinstance(left, ast.Call) and last_name(left) == "type" and len(left.args) == 1:
                yield from _narrow_to(scope, left.args[0], right)
    elif isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
        yield from _consequences(scope, condition.operand, not holds)
    elif isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And) == holds:
        for each in condition.values:
            yield from _consequences(scope, each, holds)
    elif isinstance(condition, ast.Call) and len(condition.args) == 2 and last_name(condition) == "isinstance":
        yield from (_narrow_to if holds else _rule_out)(scope, *condition.args)


def _narrow_to(scope: FunctionScope, subject: ast.expr | None, cls: ast.expr) -> _Learned:
    if isinstance(subject, ast.Name) and subject.id in scope.variables and isinstance(cls, ast.Name | ast.Attribute):
        known, told = scope.variables[subject.id], scope.module.instance_of(_class(scope, cls))
        if told and not (isinstance(known, MessageValue) and either(known, told)):  # which keeps a link to its holder
            yield subject.id, told
        elif not told and isinstance(known, MessageValue | RecordValue) and hasattr(builtins, last_name(cls)):
            yield subject.id, scope.untyped(subject.id, subject.lineno, subject.col_offset)


def _class(scope: FunctionScope, node: ast.expr) -> Value:
    if isinstance(node, ast.Attribute):
        return scope.project.member(_class(scope, node.value), node.attr)
    return scope.lookup(node.id) if isinstance(node, ast.Name) else None


def _rule_out(scope: FunctionScope, subject: ast.expr, classes: ast.expr) -> _Learned:
    if not isinstance(subject, ast.Name):
        return
    known = scope.variables.get(subject.id)
    if isinstance(known, MessageValue):
        if any(scope.project.resolved(_class(scope, each)) == known.cls for each in alternatives(classes)):
            yield subject.id, scope.untyped(subject.id, subject.lineno, subject.col_offset)
    elif isinstance(known, Untyped) and known.types:
        names = {last_name(each).lower() for each in alternatives(classes)}
        rest = tuple(each for each in known.types if last_name(each).lower() not in names)
        yield subject.id, any_of(map(scope.module.annotated, rest)) or Untyped(known.key, rest)


def _choose(scope: FunctionScope, subject: ast.expr | None, text: object) -> _Learned:
    """Once `name == "card"`, that is known of `name`, and of what `getattr(payment, name)` gave."""
    names = scope.variables.get(subject.id) if isinstance(subject, ast.Name) else None
    if isinstance(names, Names) and names.arms_of and text in names.texts:
        at = names.texts.index(text)
        for variable, value in scope.variables.items():
            if value is names:
                yield variable, Names(names.texts[at : at + 1], names.arms_of)
            elif isinstance(value, Choice) and value.names is names:
                yield variable, value.values[at] or scope.untyped(variable, text)
