"""Finds the lines of a function that name a field, whether or not a test has run them."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from functools import cache

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Mentions:
    """Those of one file."""

    def __init__(self, text: str) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._functions = list(_functions_in(ast.parse(text)))
        except (SyntaxError, ValueError, RecursionError):  # written for a newer Python than ours
            self._functions = []
        self._names = cache(lambda function, operation: list(_names_in(function, operation)))

    def lines(self, name: str, operation: str, beside: int) -> list[int]:
        """In the innermost function around the line `beside`. None at module level."""
        around = [each for each in self._functions if each.lineno <= beside <= (each.end_lineno or 0)]
        return sorted(line for each, line in self._names(around[-1], operation) if each == name) if around else []


def _functions_in(node: ast.AST) -> Iterator[_Function]:
    """Each before those inside it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield child
        if not isinstance(child, ast.expr):
            yield from _functions_in(child)


def _names_in(function: _Function, operation: str) -> Iterator[tuple[str, int]]:
    """A keyword or a key can only write a field. In code that reads messages, it fills some other record."""
    nodes = list(ast.walk(function))
    keys = {key for node in nodes if isinstance(node, ast.Dict) for key in node.keys}
    for node in nodes:
        match node:
            case ast.Attribute(attr=name):
                yield name, node.end_lineno or node.lineno
            case ast.keyword(arg=str(name)) if operation == "write":
                yield name, node.lineno
            case ast.Constant(value=str(name)) if operation == "write" or node not in keys:
                yield name, node.lineno
