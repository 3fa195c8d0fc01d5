"""Spares protocov's own work the line tracer, which slows all code in Python 3.11, measured or not."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from sys import gettrace, settrace
from types import FrameType
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

tracer_type: type | None = None  # of the probe's own tracer. A debugger's, or the user's coverage.py, is left alone.


def untraced(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Decorates a function that never calls the project's code."""
    if sys.version_info >= (3, 12):  # each pause would make Python instrument all code again
        return function

    @wraps(function)
    def _paused(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        tracer = gettrace()
        if type(tracer) is not tracer_type:
            return function(*args, **kwargs)
        settrace(None)
        try:
            return function(*args, **kwargs)
        finally:
            settrace(tracer)

    return _paused


def is_paused() -> bool:
    """Returns whether this call has come out of an untraced function, as a signal's handler may."""
    frame: FrameType | None = sys._getframe()
    while frame and not (frame.f_globals is globals() and frame.f_code.co_name == "_paused"):
        frame = frame.f_back
    return frame is not None
