"""Evaluates a function's annotations, also those whose names are imported only for type checkers."""

from __future__ import annotations

import ast
import inspect
import sys
import types
import typing
from contextlib import suppress
from functools import cache
from typing import Any


def annotations_of(function: Any, owner: type | None) -> dict[str, Any]:
    """Without those that cannot be evaluated."""
    hints = {}
    names = _names(function.__module__, owner)
    for name, annotation in _written(function).items():
        holder = types.SimpleNamespace(__annotations__={name: annotation})
        with suppress(Exception):  # evaluating an annotation can raise anything
            hint = typing.get_type_hints(holder, {}, names)[name]
            hints[name] = owner if hint is typing.Self else hint
    return hints


def _written(function: Any) -> dict[str, Any]:
    if sys.version_info >= (3, 14):  # annotations are evaluated late, and fail as a whole
        import annotationlib

        return dict(annotationlib.get_annotations(function, format=annotationlib.Format.STRING))
    return inspect.get_annotations(function)


def _names(module: str, owner: type | None) -> dict[str, Any]:
    namespace = vars(sys.modules[module]) if module in sys.modules else {}
    nested = {name: each for name, each in vars(owner).items() if isinstance(each, type)} if owner else {}
    return {**_imported_for_checkers(module), **namespace, **nested}


@cache
def _imported_for_checkers(name: str) -> dict[str, Any]:
    """Runs the imports under `if TYPE_CHECKING`, in a namespace of their own."""
    module = sys.modules.get(name)
    try:
        source = inspect.getsource(module) if module else ""
    except (OSError, TypeError):
        return {}
    namespace: dict[str, Any] = {"__name__": name, "__package__": getattr(module, "__package__", None)}
    for block in ast.parse(source).body if "TYPE_CHECKING" in source else ():
        if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test):
            for statement in (each for each in block.body if isinstance(each, ast.Import | ast.ImportFrom)):
                if "__main__" not in ast.unparse(statement):
                    with suppress(Exception, SystemExit):
                        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    return namespace
