"""Finds the line of a keyword, or of a key in a nested dict, in a call that spans lines."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Iterator

from protocov.collectors.probe.origins import Position
from protocov.collectors.probe.traced_fields import Steps


class KeywordLines:
    def __init__(self, text: str, calls: Iterable[Position]) -> None:
        # By where the call or the assigned target ends: Python moves the start of a method call to the method's name.
        self._arguments: dict[tuple[int | None, int | None], list[ast.AST]] = {}
        for node in _nodes_on({each.line for each in calls}, text):
            if isinstance(node, ast.Call):
                self._arguments[node.end_lineno, node.end_col_offset] = [*node.keywords, *node.args]
            elif isinstance(node, ast.Assign):
                for target in node.targets:
                    self._arguments[target.end_lineno, target.end_col_offset] = [node.value]

    def line(self, position: Position, steps: Steps) -> int:
        """Where the steps lead into a variable, the last line that could be followed stands for the rest."""
        line = position.line
        nodes = self._arguments.get((position.end_line, position.end_column), [])
        for step in steps[1:]:
            written = [each for node in nodes for each in _alternatives(node)]
            if isinstance(step, int):
                nodes = [element for node in written for element in _element(node, step)]
            else:
                named = [entry for node in written for entry in _named(node, step)]
                line = min((at for at, _ in named), default=line)
                nodes = [value for _, value in named]
        return line


def _nodes_on(lines: set[int], text: str) -> Iterator[ast.AST]:
    """Walking all of a file would take several times as long as parsing it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [ast.parse(text)] if lines else []
    except (SyntaxError, ValueError, RecursionError):  # written for a newer Python than ours
        return
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt | ast.expr):
            # A definition's lines do not include its decorators'.
            pending.extend(getattr(node, "decorator_list", ()))
            if lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
                continue
        yield node
        pending.extend(ast.iter_child_nodes(node))


def _alternatives(node: ast.AST) -> Iterator[ast.AST]:
    """The literals that an expression is put together from."""
    parts: list[ast.AST] = []
    match node:
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.BoolOp():
            parts = [*node.values]
        case ast.BinOp(op=ast.BitOr()):
            parts = [node.left, node.right]
        case ast.keyword(arg=None | "mapping"):
            parts = [node.value]
        case ast.Call(func=ast.Name(id="dict")):
            parts = [*node.keywords, *node.args]
        case ast.Dict():
            parts = [value for key, value in zip(node.keys, node.values, strict=True) if key is None]
    yield node
    for part in parts:
        yield from _alternatives(part)


def _named(node: ast.AST, name: str) -> Iterator[tuple[int, ast.AST]]:
    if isinstance(node, ast.keyword) and node.arg == name:
        yield node.lineno, node.value
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant) and key.value == name:
                yield key.lineno, value


def _element(node: ast.AST, index: int) -> list[ast.expr]:
    match node:
        case ast.List() | ast.Tuple() if not any(isinstance(each, ast.Starred) for each in node.elts[:index]):
            return node.elts[index : index + 1]
        case ast.Dict() if None not in node.keys[:index]:
            return node.values[index : index + 1]
        case ast.ListComp():
            return [node.elt]
        case ast.DictComp():
            return [node.value]
    return []
