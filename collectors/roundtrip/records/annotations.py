"""Evaluates annotations, also those whose names are imported only for type checkers, and takes them apart."""

from __future__ import annotations

import ast
import enum
import inspect
import sys
import types
import typing
from collections import abc
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

from protocov.collectors.probe.runtime import module_of
from protocov.collectors.roundtrip.tracing import raised_by

if sys.version_info >= (3, 14):
    import annotationlib


def hints_of(annotated: Any, owner: type | None = None) -> dict[str, Any]:
    """Returns the annotations of a function, or of a class and its bases. `owner` is a method's class.

    Each is evaluated apart, so that one unknown name costs only its own, which becomes `Any` unless the module
    imports it under `if TYPE_CHECKING`.
    """
    hints = {}
    for holder in reversed(annotated.__mro__) if isinstance(annotated, type) else [annotated]:
        module, scope = getattr(holder, "__module__", ""), holder if isinstance(holder, type) else owner
        names = {name: each for name, each in vars(scope).items() if isinstance(each, type)} if scope else {}
        names |= {scope.__name__: scope} if scope else {}
        namespace = vars(sys.modules.get(module, typing))
        for name, annotation in written_annotations(holder).items():
            hint = _evaluated(annotation, namespace, names)
            if hint is None:
                hint = _evaluated(annotation, _imported_for_checkers(module) | namespace, names)
            unknown = ClassVar if hint is None and "ClassVar" in str(annotation) else Any
            hints[name] = unknown if hint is None else owner if owner and hint is typing.Self else hint
    return hints


def written_annotations(annotated: Any) -> dict[str, Any]:
    if sys.version_info >= (3, 14) and has_undefined_names(annotated):
        return dict(annotationlib.get_annotations(annotated, format=annotationlib.Format.STRING))
    with suppress(TypeError):
        return dict(inspect.get_annotations(annotated))
    return {}


def has_undefined_names(annotated: Any) -> bool:
    """Tells if reading its annotations fails. From Python 3.14 they are evaluated only then, and fail as a whole."""
    return isinstance(raised_by(lambda: inspect.get_annotations(annotated)), NameError | AttributeError)


def parameters_of(function: Any) -> list[inspect.Parameter]:
    """Returns the parameters, without `*args` and `**kwargs`, and without evaluating their annotations."""
    if sys.version_info >= (3, 14):
        signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    else:
        signature = inspect.signature(function)
    return [each for each in signature.parameters.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _evaluated(annotation: Any, namespace: dict[str, Any], local_names: dict[str, Any]) -> Any:
    holder = types.SimpleNamespace(__annotations__={"hint": annotation})
    with suppress(Exception):  # evaluating an annotation can raise anything
        return typing.get_type_hints(holder, namespace, local_names)["hint"]
    return None


@cache
def _imported_for_checkers(name: str) -> dict[str, Any]:
    """Runs a module's imports under `if TYPE_CHECKING`, in a namespace of their own."""
    try:
        source = inspect.getsource(sys.modules[name])
    except (KeyError, OSError, TypeError):
        return {}
    namespace: dict[str, Any] = {"__name__": name, "__package__": getattr(sys.modules[name], "__package__", None)}
    for block in ast.parse(source).body if "TYPE_CHECKING" in source else ():
        if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test):
            for statement in (each for each in block.body if isinstance(each, ast.Import | ast.ImportFrom)):
                if "__main__" not in ast.unparse(statement):
                    with suppress(Exception, SystemExit):
                        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    return namespace


def arms_of(hint: Any) -> list[Any]:
    """Returns the arms of a union, or else the annotation itself in a list. It sees through aliases and NewTypes."""
    if isinstance(hint, type):
        return [hint]
    origin = typing.get_origin(hint)
    if origin in (typing.Union, types.UnionType):
        return [arm for each in typing.get_args(hint) for arm in arms_of(each)]
    if origin in (typing.Annotated, typing.Final):
        return arms_of(typing.get_args(hint)[0])
    try:
        inner = getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None)
    except NameError:  # a `type` statement names what only a type checker imports
        return [Any]
    if inner is not None:
        return arms_of(inner)
    return [Any if isinstance(hint, typing.TypeVar | typing.ForwardRef | str) else hint]


def classes_in(hint: Any) -> list[Any]:
    """Returns the arms of an annotation, without None and without their arguments."""
    return [typing.get_origin(arm) or arm for arm in arms_of(hint) if arm is not type(None)]


def allows_none(hint: Any) -> bool:
    return type(None) in arms_of(hint)


def container_of(hint: Any) -> type | None:
    """Returns the built-in class that can stand for an annotated collection, or None if it is no collection."""
    origin = typing.get_origin(hint) or hint
    if not isinstance(origin, type) or issubclass(origin, str | bytes | bytearray | enum.Enum):
        return None
    kinds = [(abc.Mapping, dict), (frozenset, frozenset), (abc.Set, set), (tuple, tuple), (list, list)]
    abstract = list if module_of(origin) == "collections.abc" and issubclass(origin, abc.Iterable) else None
    return next((made for kind, made in kinds if issubclass(origin, kind)), abstract)


def is_fixed_tuple(hint: Any) -> bool:
    return typing.get_origin(hint) is tuple and Ellipsis not in typing.get_args(hint)
