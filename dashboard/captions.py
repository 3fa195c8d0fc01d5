"""Holds the words that only the pages need."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

# These follow "7 of 8", where a counter's title does not say it.
COVERED_MEANS = {
    "field": "touched",
    "field_populated": "held a value",
    "enum_value": "seen",
    "rpc": "reached",
    "rpc_error": "seen to fail",
}


def with_code(text: str) -> Markup:
    """Returns the HTML of an error or a note, which is worded for a terminal, with commands in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
