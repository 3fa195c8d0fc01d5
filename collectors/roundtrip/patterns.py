"""Writes text that a regular expression matches, for a converter that checks an id or a name against one."""

from __future__ import annotations

import re
import string
import warnings
from typing import Any

# Python's own reader of patterns has no public name.
_parse = vars(re)["_parser"].parse
_CHARACTERS = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_./:@ "
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "WORD": r"\w", "NOT_WORD": r"\W", "SPACE": r"\s", "NOT_SPACE": r"\S"}
_VARIANTS, _USUAL_REPEATS, _LONGEST = 3, 3, 200


def matching(pattern: str) -> list[str]:
    """A few distinct texts. None if it is no pattern, or one that is too intricate."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed, compiled = _parse(pattern), re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return []
    if parsed.getwidth()[0] > _LONGEST:
        return []
    texts = dict.fromkeys(_text(parsed, variant) for variant in range(_VARIANTS))
    return [text for text in texts if text and compiled.fullmatch(text)]


def _text(parsed: Any, variant: int) -> str:
    return "".join(_piece(operation.name, argument, variant) for operation, argument in parsed)[:_LONGEST]


def _piece(operation: str, argument: Any, variant: int) -> str:
    match operation:
        case "LITERAL":
            return chr(argument)
        case "ANY":
            return _CHARACTERS[variant]
        case "NOT_LITERAL":
            return _CHARACTERS.replace(chr(argument), "")[variant]
        case "IN":
            is_negated = argument[0][0].name == "NEGATE"
            allowed = [each for each in _CHARACTERS if _is_among(each, argument) != is_negated]
            return allowed[variant % len(allowed)] if allowed else ""
        case "BRANCH":
            return _text(argument[1][variant % len(argument[1])], variant)
        case "SUBPATTERN":
            return _text(argument[-1], variant)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, repeated = argument
            return _text(repeated, variant) * int(max(least, min(most, _USUAL_REPEATS)))
    return ""  # an anchor or a look-ahead


def _is_among(character: str, members: Any) -> bool:
    return any(_is_member(character, kind.name, argument) for kind, argument in members)


def _is_member(character: str, kind: str, argument: Any) -> bool:
    match kind:
        case "LITERAL":
            return character == chr(argument)
        case "RANGE":
            return chr(argument[0]) <= character <= chr(argument[1])
        case "CATEGORY":
            return bool(re.match(_CATEGORIES[argument.name.removeprefix("CATEGORY_")], character))
    return False
