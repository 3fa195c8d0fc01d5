"""Replaces a function with one that calls it, under the same name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from typing import Any

Function = Callable[..., Any]

_SEQUENCE_SLOTS = (39, 44, 45)  # Py_sq_ass_item, Py_sq_item and Py_sq_length, of the stable ABI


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


def unhooked(cls: type, name: str) -> Any:
    """The method as it was before `replace`."""
    method = _find(cls, name)
    return getattr(method, "__wrapped__", method)


@contextmanager
def no_new_sequence_slots(cls: type) -> Iterator[None]:
    """Giving a C type a `__getitem__` makes it a sequence, which `reversed` and numpy would index from zero.

    Python has no way to take that back, so the new slots are found in the type's memory and emptied.
    """
    try:
        import ctypes
    except ImportError:  # a Python that was built without it
        yield
        return
    get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))
    empty = [slot for slot in _SEQUENCE_SLOTS if not get_slot(cls, slot)]
    yield
    words = (ctypes.c_void_p * (type.__basicsize__ // ctypes.sizeof(ctypes.c_void_p))).from_address(id(cls))
    for slot in empty:
        filled = get_slot(cls, slot)
        # The length's function is also in the mapping's slots, which come first.
        if filled:
            words[max(at for at, word in enumerate(words) if word == filled)] = None


def _find(cls: type, name: str) -> Any:
    # Not getattr: the metaclass has a `__getattribute__` and a `__setattr__` of its own.
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
