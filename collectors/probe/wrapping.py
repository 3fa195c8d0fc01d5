"""Replaces a function with one that calls it, under the same name."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def replace(owner: Any, name: str, wrap: Callable[[Function], Function]) -> None:
    """Does nothing if this version of protobuf has no such function."""
    if isinstance(owner, type):
        # Not getattr: the metaclass has a `__getattribute__` and a `__setattr__` of its own.
        original = next((vars(base)[name] for base in owner.__mro__ if name in vars(base)), None)
    else:
        original = getattr(owner, name, None)
    if original is None:
        return
    wrapper = functools.update_wrapper(wrap(original), original)
    if isinstance(owner, type):
        # Pickle finds a function by these.
        wrapper.__module__, wrapper.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    setattr(owner, name, wrapper)
