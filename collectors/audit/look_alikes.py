"""Makes values of the same form as a test's: as long, with the same separators and the same kinds of character."""

from __future__ import annotations

import datetime
import math
import re
import string
import struct
from collections.abc import Container, Iterator
from random import Random
from typing import Any

from protocov.collectors.roundtrip import texts

_SEPARATORS = string.whitespace + "-_.,:;/@=+{}[]()<>\"'"
_LONGEST_PREFIX = 40
_SOME_DAY = datetime.date(2024, 5, 6)
# The ranges that make a run of so many digits part of a valid date, time or address.
_DIGITS = {1: (1, 9), 2: (10, 12), 3: (100, 249), 4: (2001, 2029)}


class LookAlikes:
    def __init__(self, vocabulary: Container[str]) -> None:
        """A converter may insist on the words and literals of its own source, which `vocabulary` has in lower case."""
        self._vocabulary = vocabulary
        self._random = Random(0)

    def of(self, value: Any) -> Iterator[Any]:
        """Yields the one with the least of the value in it first."""
        if isinstance(value, str):
            yield self._text(value, keeps_words=False)
            yield self._text(value, keeps_words=True)
            yield from texts.formatted("", as_bytes=False)
        elif isinstance(value, bytes):
            if value.isascii() and value.decode().isprintable():
                yield from (each.encode() for each in self.of(value.decode()))
            # Low bytes are also valid text, and make numbers that are finite.
            yield bytes(self._random.choices(range(1, 64), k=len(value)))
        else:
            yield from (self._number(value) for _ in range(3))

    def _text(self, text: str, keeps_words: bool) -> str:
        ends = range(min(len(text), _LONGEST_PREFIX), 1, -1) if keeps_words else ()
        prefix = next((text[:end] for end in ends if text[:end].lower() in self._vocabulary), "")

        def other(match: re.Match[str]) -> str:
            return match[0] if keeps_words and match[0].lower() in self._vocabulary else self._word(match[0])

        return prefix + re.sub(r"[A-Za-z0-9]+|.", other, text[len(prefix) :])

    def _word(self, word: str) -> str:
        if word in _SEPARATORS or word in ("T", "Z"):
            return word
        if not word.isascii():
            return "é" if ord(word) < 2**11 else "語" if ord(word) < 2**16 else "🙂"
        letters = "abcdef" if set(word) <= set(string.hexdigits) else string.ascii_lowercase

        def other(match: re.Match[str]) -> str:
            part = match[0]
            if part.isdigit():
                return str(self._random.randint(*_DIGITS.get(len(part), (10 ** (len(part) - 1), 10 ** len(part) - 1))))
            made = self._random.choice(letters) if part.isalpha() else "#"
            return made.upper() if part.isupper() else made

        return re.sub(r"\d{1,100}|(?!(?<=\d)[TZ](?:\d|$)).", other, word)

    def _number(self, value: Any) -> Any:
        if isinstance(value, datetime.date):
            day = _SOME_DAY + datetime.timedelta(self._random.randrange(200))
            if not isinstance(value, datetime.datetime):
                return day
            return datetime.datetime.combine(day, datetime.time(7, 8, 9, value.microsecond and 123456, value.tzinfo))
        if isinstance(value, float):
            made = math.ldexp(math.copysign(self._random.uniform(0.5, 1), value), math.frexp(value)[1])
            if value.is_integer():
                return float(int(made))
            # One that a 32-bit field holds exactly stays such a one.
            return _as_float32(made) if _as_float32(value) == value else made
        size = abs(value)
        low = max(2 ** (size.bit_length() - 1), 10 ** (len(str(size)) - 1))
        return self._random.randrange(low, min(2 ** size.bit_length(), 10 ** len(str(size)))) * (value // size)


def _as_float32(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])
