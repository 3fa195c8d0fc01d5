"""Decides how a filter matches a name. assets/static.js does the same to what is typed in the static report."""

from __future__ import annotations

import re

# Parameters, a line's number, and the slashes of a path or of an RPC as gRPC spells it.
_BETWEEN_WORDS = re.compile(r"\([^)]*\)?|:\d+\b|[\s/\\]")


def letters(*names: str) -> str:
    """Returns what a filter looks in. Case and underscores are dropped, so `subClusterId` finds `sub_cluster_id`."""
    return " ".join(names).replace("_", "").lower()


def typed_words(typed: str) -> list[str]:
    return [word for word in _BETWEEN_WORDS.split(letters(typed)) if word]


def without_parameters(display: str) -> str:
    """Returns a method's name alone. Its parameter types would make it answer to other messages' names."""
    return display.partition("(")[0]
