"""Reads what annotations, and the types in docstrings, say of values."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from protocov.collectors.indexing.python.syntax import last_name
from protocov.collectors.indexing.python.values import (
    NONE,
    CallableValue,
    Collection,
    Imported,
    MessageValue,
    TypeArguments,
    Value,
    any_of,
    either,
    tuple_of,
)

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# A queue, a future and a context manager each give out what they hold, as a list does.
_SEQUENCES = frozenset(
    """list set frozenset deque tuple sequence mutablesequence iterable iterator collection generator asynciterable
    asynciterator asyncgenerator repeatedcompositefieldcontainer queue simplequeue contextmanager
    asynccontextmanager""".split()  # noqa: SIM905
)
_MAPPINGS = frozenset(("dict", "defaultdict", "ordereddict", "mapping", "mutablemapping", "messagemap"))
_TRANSPARENT = frozenset(("annotated", "final", "classvar", "awaitable", "mapped", "required", "notrequired"))
_GRPCLIB_STREAM = Imported("grpclib.server.Stream")  # its client's has the two types in the other order


class Namespace(Protocol):
    def reference(self, node: ast.expr) -> Value: ...

    def instance_of(self, cls: Value) -> Value: ...


def annotated(module: Namespace, node: ast.expr | None, known: TypeArguments | None = None) -> Value:
    match node:
        case ast.Name(name) if known and name in known:
            return known[name]
        case ast.Name() | ast.Attribute():
            return module.instance_of(module.reference(node))
        case ast.Constant(None):
            return NONE
        case ast.Constant(str()):
            return annotated(module, unquoted(node), known)
        case ast.BinOp(left, ast.BitOr(), right):
            return either(annotated(module, left, known), annotated(module, right, known))
        case ast.Subscript(ast.Name() | ast.Attribute() as generic) if parts := parts_of(node):
            return _generic(module, generic, parts, known)
    return None


def unquoted(node: ast.expr | None) -> ast.expr | None:
    return _parsed(node.value) if isinstance(node, ast.Constant) and isinstance(node.value, str) else node


@lru_cache
def _parsed(text: str) -> ast.expr | None:
    with suppress(*UNPARSABLE):
        return ast.parse(text.strip(), mode="eval").body
    return None


def parts_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def alternatives(node: ast.expr | None) -> list[ast.expr]:
    """Returns the members of a union, or of the tuple that `isinstance` is given. Anything else is its only member."""
    match node := unquoted(node):
        case ast.BinOp(left, ast.BitOr(), right):
            members = [left, right]
        case ast.Subscript(ast.Name("Union" | "Optional") | ast.Attribute(attr="Union" | "Optional")):
            members = parts_of(node)
        case ast.Tuple(elements):
            members = elements
        case _:
            return [node] if node else []
    return [each for member in members for each in alternatives(member)]


def type_arguments(module: Namespace, annotation: ast.expr | None, value: Value) -> Iterator[tuple[str, Value]]:
    """Yields each name in a parameter's annotation with what an argument makes of it, as `T` in `type[T]`."""
    match annotation := unquoted(annotation):
        case ast.Name(name):
            yield name, value
        case ast.Subscript(ast.Name(generic) | ast.Attribute(attr=generic)) if parts := parts_of(annotation):
            if generic.lower() == "type":
                yield from type_arguments(module, parts[0], module.instance_of(value))
            elif generic == "Callable" and isinstance(value, CallableValue):
                yield from type_arguments(module, parts[-1], value.result)
            elif generic.lower() in _SEQUENCES and isinstance(value, Collection) and not value.is_mapping:
                yield from type_arguments(module, parts[0], value.element)
            elif generic.lower() in _TRANSPARENT or generic == "Optional":
                yield from type_arguments(module, parts[0], value)


def documented(module: Namespace, docstring: str, parameter: str) -> Value:
    """Returns the message that a docstring, in the style of Sphinx, Google or NumPy, gives as a parameter's type."""
    name, dotted = re.escape(parameter), r"[~`]*([\w.]+)`*"
    styles = rf":param {dotted} {name}:", rf":type {name}: *{dotted}$", rf"{name} \({dotted}\):", rf"{name} : {dotted}$"
    found = parameter in docstring and re.search(rf"^\s*(?:{'|'.join(styles)})", docstring, re.MULTILINE)
    written = "".join(found.groups("")) if found else ""
    value = written and (annotated(module, ast.Constant(written)) or module.instance_of(Imported(written)))
    return value if isinstance(value, MessageValue) else None


def _generic(
    module: Namespace, generic: ast.Name | ast.Attribute, parts: list[ast.expr], known: TypeArguments | None
) -> Value:
    def inner(node: ast.expr) -> Value:
        return annotated(module, node, known)

    name = last_name(generic).lower()
    if name in ("optional", "union"):
        return any_of(map(inner, parts))
    if name in _TRANSPARENT:
        return inner(parts[0])
    if name == "coroutine":
        return inner(parts[-1])
    if name == "callable":
        return CallableValue(result) if isinstance(result := inner(parts[-1]), MessageValue | Collection) else None
    if name == "type":
        return message.cls if isinstance(message := inner(parts[0]), MessageValue) else None
    if name in _MAPPINGS:
        return Collection(inner(parts[-1]), is_mapping=True)
    if name in _SEQUENCES or (name == "stream" and module.reference(generic) == _GRPCLIB_STREAM):
        is_mixed = name == "tuple" and not isinstance(parts[-1], ast.Constant) and len(parts) > 1
        return tuple_of(*map(inner, parts)) if is_mixed else Collection(inner(parts[0]))
    return inner(generic)
