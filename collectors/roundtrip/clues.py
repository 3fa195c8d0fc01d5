"""What a converter's error and its code tell of the values that it accepts."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.calls import Call, Calls, constants_in, names_in
from protocov.collectors.roundtrip.patterns import matching

_MOST_WORDS, _LONGEST_WORD = 40, 40
_MOST_LIMITS, _LARGEST_LIMIT = 8, 2**31 - 2  # so that any numeric field holds them
_QUOTED = re.compile(r"'(\S+?)'(?!\w)")
_NUMBER = re.compile(r"(?<![\w.=/-])\d{1,9}\b")
_LIKE_A_PATTERN = re.compile(r"\[.+\]|\\[dwS]|\.[+*]|\(.+\|.+\)")
_LIKE_A_PREFIX = re.compile(r"[\w./:-]*\w[/:_-]+")


class Clues(NamedTuple):
    words: list[str]
    limits: list[int]  # of a number, or of a length


def clues_in(calls: Calls, error: Exception | None) -> Clues:
    complaint = str(error or "")
    known = [*_QUOTED.findall(complaint), *map(int, _NUMBER.findall(complaint))]
    known += [each for call in reversed(calls.own()) for each in _known_to(call)]
    texts = list(dict.fromkeys(each for each in known if type(each) is str and " " not in each))
    words = [each for each in texts if 0 < len(each) <= _LONGEST_WORD]
    described = [text for each in texts for text in _described_by(each)]
    limits = dict.fromkeys(each for each in known if type(each) is int and 1 < each <= _LARGEST_LIMIT)
    return Clues(list(dict.fromkeys([*words[:_MOST_WORDS], *described[:_MOST_WORDS]])), list(limits)[:_MOST_LIMITS])


def _described_by(word: str) -> list[str]:
    """What a converter may accept if it has this pattern, or this prefix, such as `orders/`."""
    if _LIKE_A_PATTERN.search(word):
        return matching(word)
    return [f"{word}{number}" for number in (42, 17, 93)] if _LIKE_A_PREFIX.fullmatch(word) else []


def _known_to(call: Call) -> Iterator[Any]:
    """The function's constants, and those of the tables, enums and patterns that it uses."""
    names = list(names_in(call.code))
    used = [call.namespace[name] for name in names if name in call.namespace]
    used += [vars(each).get(name) for each in used if isinstance(each, ModuleType | type) for name in names]
    for each in used:
        if isinstance(each, enum.EnumType):
            members: list[enum.Enum] = list(each)
            yield from (member.value if isinstance(member.value, str) else member.name for member in members)
        elif type(each) in (dict, list, tuple, set, frozenset):
            yield from sorted(item for item in each if type(item) is str)
        else:
            yield each.pattern if type(each) is re.Pattern else each
    yield from constants_in(call.code)
