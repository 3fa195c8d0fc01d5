"""Text for a field that does not take just any: in common formats, or to match a regular expression."""

from __future__ import annotations

import re
import string
from typing import Any

from protocov.collectors.probe.libraries.re_ import parts_of

# Each format with a pattern for the names of fields that are likely to have it. No host here can be reached.
_FORMATS = {
    r"uuid|guid|(^|_)ids?$": [f"7f3c0a52-91d4-4b6e-8a17-00000000000{last}" for last in "abc"],
    r"_at$|time|stamp|created|updated|expir": ["2024-05-06T07:08:09+00:00", "2023-11-28T12:30:45Z"],
    r"date|day|_on$": ["2024-05-06", "2023-11-28"],
    r"ur[li]|link|endpoint": ["https://host.invalid/path", "https://other.invalid/"],
    r"mail": ["ann@example.com", "bob@example.org"],
    r"price|amount|total|decimal": ["12.5", "7.25"],
    r"number|count|(^|_)ids?$": ["42", "17", "93"],
    r"json|config|data": ['{"key": "value"}', '["item"]'],
    r"zip|post|code|pin": ["1234", "12345", "123456"],
    r"phone": ["+15555550100"],
    r"currency": ["EUR", "USD"],
    r"country": ["NO", "JP"],
    r"version": ["1.2.3"],
    r"(^|_)ip($|_)|addr": ["192.0.2.7", "192.0.2.8"],
    r"hex|hash|digest|(^|_)ids?$": ["7f3c0a5291d44b6e", "7f3c0a5291d44b6e8a1700000000000a"],
    r"base64|b64": ["c2FtcGxl"],
    r"time": ["07:08:09"],
    r"zone": ["UTC"],
    r"name": ["name", "other"],
}
_LENGTHS_OF_IDS = (16, 8, 32)
_DIGITS = "1234567890" * 7
_CHARACTERS = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_./:@ "
_VARIANTS = 3  # enough for the distinct elements of a list
_USUAL_REPEATS, _LONGEST = 3, 200  # what `+` stands for, and where `{1000000}` ends


def formatted(name: str, as_bytes: bool) -> list[Any]:
    """Returns text in every common format, first those that a field of this name is likely to have."""
    patterns = sorted(_FORMATS, key=lambda pattern: not re.search(pattern, name.lower()))
    texts = [text for pattern in patterns for text in _FORMATS[pattern]]
    if as_bytes:
        return [*(bytes(range(1, length + 1)) for length in _LENGTHS_OF_IDS), *(text.encode() for text in texts)]
    return texts


def of_lengths(lengths: list[int]) -> list[str]:
    """Returns digits of each length, since they also pass for hexadecimal or alphanumeric text."""
    return [_DIGITS[:length] for length in lengths if length <= len(_DIGITS)]


def matching(pattern: str) -> list[str]:
    """Returns a few texts that match, or none if it is no pattern or too intricate a one."""
    try:
        whole, compiled = parts_of(pattern)
        matches = compiled(whole).fullmatch
    except (re.error, OverflowError, RecursionError):
        return []

    def text(parts: Any, variant: int) -> str:
        return "".join(piece(parts[at : at + 1], variant) for at in range(len(parts)))[:_LONGEST]

    def piece(part: Any, variant: int) -> str:
        operation, argument = part[0]
        match operation.name:
            case "LITERAL":
                return chr(argument)
            case "ANY" | "NOT_LITERAL" | "IN":
                allowed = [*filter(compiled(part).fullmatch, _CHARACTERS)] or [""]
                return allowed[variant % len(allowed)]
            case "BRANCH":
                return text(argument[1][variant % len(argument[1])], variant)
            case "SUBPATTERN":
                return text(argument[-1], variant)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, repeated = argument
                return text(repeated, variant) * int(max(least, min(most, _USUAL_REPEATS)))
        return ""  # an anchor or a look-ahead

    texts = dict.fromkeys(text(whole, variant) for variant in range(_VARIANTS) if whole.getwidth()[0] <= _LONGEST)
    return [each for each in texts if each and matches(each)]
