"""Finds the line of a keyword, or of a key in a nested dict, in a call that spans lines."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from protocov.collectors.indexing.python.request import End

# Where an instruction begins and ends, as a line, a line and a column, and the steps from it to a keyword.
Call = tuple[int, int | None, int | None, Sequence[str | int]]


def lines_of(tree: ast.Module, text: Sequence[str], calls: Sequence[Call], spread: Mapping[End, ast.Dict]) -> list[int]:
    """Returns the line of each call's keyword, or of the call if it has none. `spread` has those from variables."""
    # By where the call or the assigned target ends: Python moves the start of a method call to the method's name.
    arguments: dict[End, list[ast.AST]] = {}
    spanning = {line for line, end, column, steps in calls if steps and not _closes_at(text, line, end, column)}
    for node in _nodes_on(spanning, tree):
        if isinstance(node, ast.Call):
            arguments[node.end_lineno, node.end_col_offset] = [*node.keywords, *node.args]
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                arguments[target.end_lineno, target.end_col_offset] = [node.value]
    for call, keys in spread.items():
        arguments.setdefault(call, []).append(keys)
    return [
        _followed(line, arguments[end, column], steps) if (end, column) in arguments else line
        for line, end, column, steps in calls
    ]


def _closes_at(text: Sequence[str], line: int, end: int | None, column: int | None) -> bool:
    """Tells if it is a call that ends on its first line."""
    return line == end and line <= len(text) and text[line - 1].encode()[:column].endswith(b")")


def _followed(line: int, nodes: list[ast.AST], steps: Sequence[str | int]) -> int:
    """Where the steps lead into a variable, the last line that could be followed stands for the rest."""
    for step in steps[1:]:
        written = [each for node in nodes for each in _alternatives(node)]
        if isinstance(step, int):
            nodes = [element for node in written for element in _element(node, step)]
        else:
            named = [entry for node in written for entry in _named(node, step)]
            line = min((at for at, _ in named), default=line)
            nodes = [value for _, value in named]
    return line


def _nodes_on(lines: set[int], tree: ast.Module) -> Iterator[ast.AST]:
    """Yields the nodes on these lines. Walking all of a file would take several times as long as parsing it."""
    pending: list[ast.AST] = [tree] if lines else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt | ast.expr):
            # A definition's lines do not include its decorators'.
            pending.extend(getattr(node, "decorator_list", ()))
            is_one_line = isinstance(node, ast.stmt) and node.lineno == node.end_lineno  # so all its keywords are too
            if is_one_line or lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
                continue
        yield node
        pending.extend(ast.iter_child_nodes(node))


def _alternatives(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the literals that an expression is put together from."""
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
