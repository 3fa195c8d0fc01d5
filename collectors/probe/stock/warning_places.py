"""A warning names its place by counting frames, and hooks add some. This issues it again where it would have been."""

from __future__ import annotations

import warnings
from functools import cache
from sys import _getframe
from types import FrameType
from typing import Any

from protocov.collectors.probe.origins import OUR_FOLDERS
from protocov.collectors.probe.wrapping import Function, replace

_HOOK_MODULES = r"protocov\.collectors\.probe\.(fields|runtimes|stock)\.\w+"


@cache
def redirect_warnings() -> None:
    # Whether a warning is shown depends on whose it is, so none may be dropped while it is still ours.
    warnings.filterwarnings("always", module=_HOOK_MODULES)
    replace(warnings, "_showwarnmsg", _showing)


def _showing(original: Function) -> Function:
    def hook(warning: Any) -> None:
        top = _getframe().f_back
        is_issued_again = top is not None and top.f_globals is globals()
        frame = None if is_issued_again else _rightful_frame(top, warning)
        if frame is None:
            original(warning)
            return
        module = frame.f_globals.get("__name__", "<string>")
        registry = frame.f_globals.setdefault("__warningregistry__", {})
        filename = frame.f_code.co_filename
        warnings.warn_explicit(warning.message, warning.category, filename, frame.f_lineno, module, registry)

    return hook


def _rightful_frame(frame: FrameType | None, warning: Any) -> FrameType | None:
    """Returns the frame that the warning should name, or None if it does already."""
    stack = []
    while frame:
        stack.append(frame)
        frame = frame.f_back
    places = [(each.f_code.co_filename, each.f_lineno) for each in stack]
    if (warning.filename, warning.lineno) not in places:
        return None
    level = places.index((warning.filename, warning.lineno))
    others = [each for each in stack if not each.f_code.co_filename.startswith(OUR_FOLDERS)]
    if level >= len(others) or others[level] is stack[level]:
        return None
    if stack[level] not in others:
        # Or the next line that causes the same warning would count as a repeat.
        stack[level].f_globals.pop("__warningregistry__", None)
    return others[level]
