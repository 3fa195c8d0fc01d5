"""Follows statements in order. Where two ways join, a variable keeps only what both agree on."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from protocov.analytics.model.items import Misuse
from protocov.collectors.indexing.python.containers import element_of
from protocov.collectors.indexing.python.expressions import Expressions, by_type
from protocov.collectors.indexing.python.narrowing import match_pattern, narrow
from protocov.collectors.indexing.python.presence import blind_tests
from protocov.collectors.indexing.python.scope import Condition, Variables
from protocov.collectors.indexing.python.syntax import LOGGING, Definition, last_name, line_of
from protocov.collectors.indexing.python.values import (
    NONE,
    Collection,
    MessageValue,
    Names,
    SpelledDict,
    either,
)

_LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_REPORTING = LOGGING | {"abort", "abort_with_status"}  # as a servicer's context raises


class Statements(Expressions):
    def run(self, body: list[ast.stmt]) -> None:
        self._block(body)
        self.finish()
        self._note_misuses(body)
        if self.facts.name.endswith(("__repr__", "__str__")):
            self.file.reporting.update(each.line for each in self.facts.sites)

    def _note_misuses(self, body: list[ast.stmt]) -> None:
        facts, misuses = self.facts, self.misuses
        if self.conditions and facts.sites:
            misuses.suspects += blind_tests(self, body)
        for each in misuses.confirmed(body, self.module) if misuses.suspects else ():
            misuse = Misuse(self.module.path, line_of(each.node), facts.name, each.name, each.rule)
            facts.misuses.append((each.message.number, misuse))

    def _block(self, body: list[ast.stmt]) -> None:
        text = _text_of_an_error(body)
        for statement in body:
            follow = _STATEMENTS.get(type(statement), Statements.parts)
            # What such a statement looks at is carried nowhere.
            if statement is text or (type(statement) is not ast.Assign and _only_checks_or_logs(statement)):
                facts = self.facts
                kept = facts.used_names, facts.taken, facts.given
                facts.used_names, facts.taken, facts.given = set(), defaultdict(set), defaultdict(set)
                # An error may be made of the whole message, but a log of it carries no field.
                wholes = facts.whole, facts.passed
                facts.whole, facts.passed = (set(), set()) if isinstance(statement, ast.Expr) else wholes
                follow(self, statement)
                facts.used_names, facts.taken, facts.given = kept
                facts.whole, facts.passed = wholes
                facts.used_names.update(_refused_variables(statement))
                lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
                self.idle_lines.update(() if _pins_a_value(statement) else lines)
                self.file.reporting.update(() if isinstance(statement, ast.If) else lines)
            else:
                follow(self, statement)

    def _assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        value = self.value(node.value)
        if type(node.value) is ast.Attribute and type(node) is ast.Assign and type(node.targets[-1]) is ast.Name:
            self.fetched_into.append((node.targets[-1].id, node.value))
        if isinstance(node, ast.AnnAssign) and not isinstance(value, MessageValue):
            declared = self.module.annotated(node.annotation)
            value = value if isinstance(value, SpelledDict) else declared or value
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if node.value or isinstance(target, ast.Name):
                self.bind(target, value, node.value)

    def _augment(self, node: ast.AugAssign) -> None:
        added = self.value(node.value)
        if isinstance(node.target, ast.Attribute):
            holder = self.value(node.target.value)
            self.load(holder, node.target.attr, node.target)
            self.store(holder, node.target.attr, node.target, None, None)
            return
        match self.value(node.target):
            case SpelledDict() | Names() | Collection(Names()) as known:
                self.rebind(node.target, either(known, added))

    def _delete(self, node: ast.Delete) -> None:
        """Clearing a field is no site."""
        for target in node.targets:
            match target:
                case ast.Subscript(ast.Name(name) as holder) if isinstance(self.variables.get(name), SpelledDict):
                    self.rebind(holder, None)
                case _:
                    self.value(target.value if isinstance(target, ast.Attribute) else target)

    def _return(self, node: ast.Return) -> None:
        if type(node.value) is ast.Compare:
            self.conditions.append(Condition(node.value, [node], [node]))
        result = self.value(node.value) if node.value else NONE
        self.facts.escaped.add(self.parameter_behind(result))
        self.facts.result = either(self.facts.result, result)

    def _assert(self, node: ast.Assert) -> None:
        self.parts(node)
        narrow(self, node.test)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        if self.facts.name != "<module>":
            self.variables.update(self.module.imports(node))

    def _define(self, node: Definition | ast.ClassDef) -> None:
        self.nested.append(node)
        if self.facts.name != "<module>":
            name = f"{self.facts.name}.{node.name}"
            function = None if isinstance(node, ast.ClassDef) else self.project.function(self.module, node, name)
            self.variables[node.name] = function
            if function:  # it may use and change any variable that it names
                self.facts.used_names |= function.words
                self.facts.escaped |= function.words

    def _if(self, node: ast.If) -> None:
        """A long chain of `elif` is followed in a loop, since it nests deeper than Python can recurse."""
        ends: list[Variables] = []
        rest: list[ast.stmt] = [node]
        while len(rest) == 1 and isinstance(branch := rest[0], ast.If):
            self.conditions.append(Condition(branch.test, branch.body, branch.orelse))
            self.value(branch.test)
            ends += self._branch(branch.body, partial(narrow, self, branch.test))
            narrow(self, branch.test, holds=False)
            rest = branch.orelse
        self._join(node, ends + (self._branch(rest) if rest else [self.variables]))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(node, ast.While):
            self.conditions.append(Condition(node.test, node.body, [node]))
            self.value(node.test)
        else:
            self.bind(node.target, element_of(self.value(node.iter)))
        self._join(node, [self.variables, *self._branch(node.body)])
        self._block(node.orelse)

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        ends = self._branch([*node.body, *node.orelse])
        self._join(node, [self.variables, *ends])
        self._join(node, ends + [end for handler in node.handlers for end in self._branch(handler.body)])
        self._block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            manager = self.value(item.context_expr)
            if item.optional_vars:
                self.bind(item.optional_vars, element_of(manager))
        self._block(node.body)

    def _match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)

        def begin(case: ast.match_case) -> None:
            match_pattern(self, case.pattern, subject, node.subject)
            self.value(case.guard)

        ends = [self.variables]
        for case in node.cases:
            ends += self._branch(case.body, partial(begin, case))
        self._join(node, ends)

    def _branch(self, body: list[ast.stmt], begin: Callable[[], object] | None = None) -> list[Variables]:
        """Returns the variables at its end, unless it leaves."""
        before = self.variables
        self.variables = dict(before)
        if begin:
            begin()
        self._block(body)
        after, self.variables = self.variables, before
        return [] if body and isinstance(body[-1], _LEAVING) else [after]

    def _join(self, node: ast.stmt, ends: list[Variables]) -> None:
        joined = ends[0] if ends else self.variables
        for end in ends[1:]:
            for name, value in end.items():
                if joined.setdefault(name, value) is not value:
                    joined[name] = either(joined[name], value) or self.untyped(name, node.end_lineno)
        self.variables = joined


def _text_of_an_error(body: list[ast.stmt]) -> ast.stmt | None:
    """Returns the `text = ...` of a block that ends with `raise Error(text)`, which some linters ask for."""
    if not (body and isinstance(body[-1], ast.Raise)):
        return None
    match body:
        case [*_, ast.Assign([ast.Name(name)]) as text, ast.Raise(ast.Call(args=[ast.Name(given), *_]))]:
            return text if name == given else None
    return None


def _only_checks_or_logs(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        text = _text_of_an_error(statement.body)
        if statement.orelse:
            return False
        if isinstance(statement.body[-1], ast.Return) and "set_code" in map(_called, statement.body):
            return True
        return all(each is text or _only_checks_or_logs(each) for each in statement.body)
    if isinstance(statement, ast.Expr):
        return _called(statement) in _REPORTING
    if isinstance(statement, ast.Return):
        return _is_an_error_with_a_text(statement.value)
    return isinstance(statement, ast.Raise | ast.Assert)


def _called(statement: ast.stmt) -> str:
    value = statement.value if isinstance(statement, ast.Expr) else statement
    return last_name(value.value if isinstance(value, ast.Await) else value)


def _pins_a_value(check: ast.stmt) -> bool:
    """Tells if it may let only one value through, as a check of a version does, which then needs no carrying."""
    if isinstance(check, ast.If) and _called(check.body[-1]) not in LOGGING:
        tests = check.test.values if isinstance(check.test, ast.BoolOp) else [check.test]
        operators = (one for each in tests for one in getattr(each, "ops", None) or [getattr(each, "op", None)])
        return not any(isinstance(each, ast.Not | ast.Lt | ast.LtE | ast.Gt | ast.GtE) for each in operators)
    return isinstance(check, ast.Assert)


def _refused_variables(statement: ast.stmt) -> list[str]:
    """Returns `x` of `if x: raise ...` or `if x is not None: warn(...)`, which is then left out on purpose."""
    match statement:
        case ast.If(ast.Name(name) | ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)]), [*_, last]):
            return [name] if _called(last).startswith(("warn", "abort")) or isinstance(last, ast.Raise) else []
    return []


def _is_an_error_with_a_text(node: ast.expr | None) -> bool:
    """Tells `ValueError(f"...")`, and `Err(Refusal(f"...", code=3))`, from the conversion of an error's message."""
    if not (isinstance(node, ast.Call) and node.args):
        return False
    name, first = last_name(node), node.args[0]
    if name in ("Err", "Failure") and isinstance(first, ast.Call):
        return any(isinstance(each, ast.JoinedStr) for each in first.args[:1])
    is_only_a_text = isinstance(first, ast.JoinedStr) and len(node.args) + len(node.keywords) == 1
    return is_only_a_text and name.endswith(("Error", "Exception"))


_STATEMENTS = by_type(
    (lambda self, node: self.value(node.value), ast.Expr),
    (Statements._assign, ast.Assign, ast.AnnAssign),
    (Statements._augment, ast.AugAssign),
    (Statements._delete, ast.Delete),
    (Statements._return, ast.Return),
    (Statements._assert, ast.Assert),
    (Statements._import, ast.Import, ast.ImportFrom),
    (Statements._define, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    (Statements._if, ast.If),
    (Statements._loop, ast.For, ast.AsyncFor, ast.While),
    (Statements._try, ast.Try, ast.TryStar),
    (Statements._with, ast.With, ast.AsyncWith),
    (Statements._match, ast.Match),
)
