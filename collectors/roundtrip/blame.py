"""Guesses which field made a converter raise, when no smaller message can show it."""

from __future__ import annotations

import linecache
import os
import re
import traceback
from collections.abc import Sequence
from typing import Any

from protocov.collectors.roundtrip.plain import shorten
from protocov.collectors.roundtrip.tree import Slot, letters

_ENGINE = os.path.dirname(__file__)


def describe(error: Exception) -> str:
    return shorten(" ".join(f"{type(error).__name__}: {error}".split()), 160)


def place(error: Exception) -> tuple[type, list[int]]:
    """Equal for the same failure on different input."""
    return type(error), [line for _, line in traceback.walk_tb(error.__traceback__)][-1:]


def blame(error: Exception, suspects: Sequence[tuple[Slot, Any]]) -> tuple[Slot, Any] | None:
    """By a value that the error quotes, a field in the expression that failed, or a field that the error names."""
    text = str(error)
    for slot, value in suspects:
        if isinstance(value, str) and len(value) > 2 and value in text:
            return slot, value
    expressions = map(_expression, reversed(_own_frames(error)))
    for source in (*expressions, text):
        words = {letters(re.sub("^(get|set|has|add)_", "", word)) for word in re.findall(r"\w+", source)}
        for slot, value in suspects:
            if letters(slot.name) in words:
                return slot, value
    return None


def _own_frames(error: Exception) -> list[traceback.FrameSummary]:
    """The converter's file only: a library's variables could be named like a field by chance."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_ENGINE)]
    return [frame for frame in frames if frame.filename == frames[0].filename]


def _expression(frame: traceback.FrameSummary) -> str:
    line = linecache.getline(frame.filename, frame.lineno or 0)
    if frame.end_lineno != frame.lineno:
        return ""  # a call over several lines mentions every field
    return line.encode()[frame.colno : frame.end_colno].decode(errors="replace")
