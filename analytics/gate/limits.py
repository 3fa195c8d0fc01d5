"""Reads a limit as people type it, exactly: no float ever stands between the text and the comparison."""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction

from protocov.analytics.errors import InputError

_NUMBER = re.compile(r"\+?(\d{1,20}(?:[.,]\d{0,20})?|[.,]\d{1,20})(e[+-]?\d{1,2})?\s*(%?)", re.IGNORECASE)


def parse_ratio(typed: object, where: str, as_percent: bool = False) -> Fraction:
    """Reads `0.8` as a ratio and `80` as a percentage. With `as_percent`, for the command line, only the latter."""
    number, text, has_sign = _number(typed, where, 'a percentage such as "80%"')
    if not has_sign and (0 < number < 1 if as_percent else text == "1"):
        raise InputError(
            f"{where}: {text} could mean {_plain(number)}% or {_plain(number * 100)}%. Write the one you mean, with %."
        )
    ratio = Fraction(number) / 100 if has_sign or as_percent or number > 1 else Fraction(number)
    if ratio > 1:
        raise InputError(f"{where}: {text} is above 100%. Give a percentage from 0 to 100.")
    return ratio


def parse_count(typed: object, where: str) -> Fraction:
    number, text, has_sign = _number(typed, where, "a whole number")
    if has_sign or number != number.to_integral_value() or re.search(r"[.,]\d{3}$", text):
        raise InputError(f"{where}: {text} is not a plain whole number. Give a count in digits, or use a ratio value.")
    return Fraction(number)


def exact_percent(ratio: Fraction) -> str:
    return f"{_plain(Decimal(ratio.numerator * 100) / ratio.denominator)}%"


def _number(typed: object, where: str, expected: str) -> tuple[Decimal, str, bool]:
    text = str(typed).strip()
    match = _NUMBER.fullmatch(text)
    if not match:
        raise InputError(f"{where}: {text!r} is not a limit. Give {expected}.")
    return Decimal(match[1].replace(",", ".") + (match[2] or "")), text, bool(match[3])


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
