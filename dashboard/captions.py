"""Words that only the pages need."""

from __future__ import annotations

import re
from pathlib import PurePath

from markupsafe import Markup, escape

from protocov.analytics.model.run import RunInfo

# To follow "7 of 8", where a counter's title does not say it.
COVERED_MEANS = {
    "field": "touched",
    "field_populated": "held a value",
    "enum_value": "seen",
    "rpc": "reached",
    "rpc_error": "seen to fail",
}


def run_title(info: RunInfo) -> str:
    """Without the folder of the command's program, which would be all that a narrow menu shows."""
    if info.label or not info.command:
        return info.title
    return " ".join([PurePath(info.command[0]).name, *info.command[1:]])


def with_code(text: str) -> Markup:
    """Errors and notes are worded for a terminal, with commands in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
