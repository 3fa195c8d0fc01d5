"""Holds the one private name of `re` that we use. A compiled pattern does not show its parts, and `_parser` does."""

from __future__ import annotations

import re
import warnings
from typing import Any

from protocov.collectors.probe import journal


def parse_and_compile(pattern: str) -> tuple[Any, re.Pattern[str]]:
    """Returns the pattern's parts and its compiled form. It raises `re.error` if they cannot be had."""
    try:
        parse = vars(re)["_parser"].parse
    except (KeyError, AttributeError) as error:
        journal.report_failure("round trips with text that matches a pattern", error)
        raise re.error("this Python's patterns cannot be taken apart") from error
    with warnings.catch_warnings(action="ignore"):
        return parse(pattern), re.compile(pattern)
