"""Replaces a function with one that calls it, under the same name."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from operator import attrgetter
from typing import Any

Function = Callable[..., Any]


def replace(owner: Any, name: str, wrap: Callable[[Function], Function]) -> None:
    """Does nothing if this version of the library has no such function."""
    original = _find(owner, name) if isinstance(owner, type) else getattr(owner, name, None)
    if original is None:
        return
    wrapper = update_wrapper(wrap(original), original)
    if isinstance(owner, type):
        # Pickle finds a function by these.
        wrapper.__module__, wrapper.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    setattr(owner, name, wrapper)


def require(module: Any, path: str, *members: str) -> Any:
    """Returns what the dotted path names. If that or a member is missing, it raises, and the run says what it lacks."""
    found = attrgetter(path)(module)
    for name in members:
        getattr(found, name)
    return found


def unhooked(cls: type, name: str) -> Any:
    """Returns the method as it was before `replace`."""
    method = _find(cls, name)
    return getattr(method, "__wrapped__", method)


def _find(cls: type, name: str) -> Any:
    # Not getattr: the metaclass has a `__getattribute__` and a `__setattr__` of its own.
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
