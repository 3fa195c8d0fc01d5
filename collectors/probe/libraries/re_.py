"""Holds the private names of `re` that we use. The public ones neither show a pattern's parts nor match one part."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe import journal


def parts_of(pattern: str) -> tuple[Any, Callable[[Any], re.Pattern[str]]]:
    """Returns the pattern's parts, and what compiles any slice of them. It raises `re.error` if they cannot be had."""
    try:
        parse, compile_parts = vars(re)["_parser"].parse, vars(re)["_compiler"].compile
    except (KeyError, AttributeError) as error:
        journal.report_failure("round trips with text that matches a pattern", error)
        raise re.error("this Python's patterns cannot be taken apart") from error
    with warnings.catch_warnings(action="ignore"):
        return parse(pattern), compile_parts
