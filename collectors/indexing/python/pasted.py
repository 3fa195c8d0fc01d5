"""Finds the lines that were pasted and only half edited, as `b=it.a` or `a=it.b` is beside `a=it.a`."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from protocov.analytics.measure.rollups import grouped
from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import Value

Copy = tuple[Value, str, ast.expr | None]  # a record or a message, the name that it is given, and from what


def crossed_names(copies: Sequence[Copy], lines: Sequence[str]) -> set[str]:
    """Returns each `b` of such a line, unless another line gives it from its namesake."""
    cores = [(target, name, core_of(source)) for target, name, source in copies if source]
    if len({name for _, name, _ in cores}) == len({last_name(core) for _, _, core in cores}) == len(cores):
        return set()
    texts = [(target, name, _text(core, lines)) for target, name, core in cores]
    own = [(target, name, text) for target, name, text in texts if name in re.findall(r"\w+", text)]
    by_source, by_name = grouped(texts, lambda each: (each[0], each[2])), grouped(texts, lambda each: each[:2])
    found: set[str] = set()
    for target, name, text in own:
        found.update(other for _, other, _ in by_source[target, text])
        if text.endswith(f".{name}"):
            found.update(other.removeprefix(text.removesuffix(name)) for _, _, other in by_name[target, name])
    return found - {name for _, name, _ in own}


def core_of(node: ast.expr) -> ast.expr:
    """Returns the `it.a` of `it.a.strip()`, `str(it.a)` and `it.a or ""`."""
    if type(node) is ast.Attribute:
        return node
    match node:
        case ast.Call(ast.Attribute(ast.Attribute() as inner), [], []):
            return inner
        case ast.Call(ast.Name("str" | "int" | "float" | "list" | "dict" | "tuple" | "set"), [inner], []):
            return inner
        case ast.BoolOp(values=[inner, ast.Constant()]):
            return core_of(inner)
    return node


def _text(node: ast.expr, lines: Sequence[str]) -> str:
    line = lines[node.lineno - 1] if node.lineno == node.end_lineno else ""
    # Before Python 3.12, the columns inside an f-string may be off.
    return line.encode()[node.col_offset : node.end_col_offset].decode(errors="replace")
