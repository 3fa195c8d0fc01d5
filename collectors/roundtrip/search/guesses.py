"""Guesses at values that a converter accepts, where no example shows one, and repairs a message that it refuses."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.collectors.probe.libraries.re_ import parts_of
from protocov.collectors.roundtrip.search.trials import Trials
from protocov.collectors.roundtrip.tracing import Call, blame, frames_of, own_calls
from protocov.collectors.roundtrip.values.messages import Cursor, Plain, elements, set_fields, with_field
from protocov.collectors.roundtrip.values.samples import one_arm_each
from protocov.collectors.roundtrip.values.tree import FieldNode, MessageNode

_NAMED_AS_TAG = re.compile(r"type|kind|tag|mode|format|case|variant", re.IGNORECASE)
_TAG_NUMBERS = range(1, 33)  # an integer that stands for an enum counts its few members from 1
_LATE_VERSION = 1000  # a field may count only from some version on
_DEEPEST_FILL = 3  # a message grows exponentially with its depth
# Each of these costs a trial wherever a field refuses its ordinary value.
_MOST_KNOWN, _MOST_WORDS, _MOST_LIMITS = 4, 40, 8
_LONGEST_WORD = 40  # anything longer is a sentence or a template
_LARGEST_LIMIT = 2**31 - 2  # so that any numeric field holds it and the next number
_QUOTED = re.compile(r"'(\S+?)'(?!\w)")
_NUMBER = re.compile(r"(?<![\w.=/-])\d{1,9}\b")
_LIKE_A_PATTERN = re.compile(r"\[.+\]|\\[dwS]|\.[+*]|\(.+\|.+\)")
_LIKE_A_PREFIX = re.compile(r"[\w./:-]*\w[/:_-]+")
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
_BINARY_IDS = [bytes(range(1, length + 1)) for length in (16, 8, 32)]
_DIGITS = "1234567890" * 7
_CHARACTERS = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_./:@ "
_VARIANTS = 3  # enough for the distinct elements of a list
_USUAL_REPEATS, _LONGEST = 3, 200  # what `+` stands for, and where `{1000000}` ends


class Guesses:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._sampler = trials, trials.sampler
        self._known: dict[str, list[Any]] = {}  # by a field's full name, elements that valid messages had in it
        self._clues: dict[str, tuple[list[str], list[int]]] = {}

    def learn(self, node: MessageNode, valid: Plain) -> None:
        for field, value in set_fields(node, valid):
            known = self._known.setdefault(field.declared, [])
            for element in elements(field, value):
                if len(known) < _MOST_KNOWN and element not in known:
                    known.append(element)

    def known(self, field: FieldNode) -> list[Any]:
        """Returns what valid messages had in the field at any path, unless strict: options may differ by path."""
        known = () if self._trials.mode.is_strict else self._known.get(field.declared, ())
        return [self._sampler.holding(field, [each]) for each in known]

    def value(self, field: FieldNode, depth: int = 0, shift: int = 0) -> Any:
        """Returns the value that is most likely to be accepted."""
        if known := self._sampler.supplied(field) or self.known(field):
            return known[shift % len(known)]
        if field.is_message:
            return self._sampler.holding(field, [self.filled(field.child, depth)])
        return self._sampler.single(field, shift)

    def filled(self, node: MessageNode, depth: int = 0, shift: int = 0) -> Plain:
        """Returns a message with every field, and sub-messages `depth` deep. Only a sole list of those is filled."""
        plain, fields = self._sampler.least(node), one_arm_each(node.fields.values())
        for field in fields:
            if not field.is_message or (depth > 0 and (len(fields) == 1 or not field.is_repeated)):
                plain = with_field(plain, field, self.value(field, depth - 1, shift))
        return plain

    def messages(self, node: MessageNode) -> Iterator[Plain]:
        """Yields messages that may be accepted, the likeliest first."""
        least = self._sampler.least(node)
        yield from (self.filled(node), least)
        yield self.filled(node, _DEEPEST_FILL)
        for field in (each for each in node.fields.values() if not each.is_ruled_out):
            for value in self._sampler.edges(field) if field.is_enum else [self.value(field, _DEEPEST_FILL)]:
                yield with_field(least, field, value)
                yield with_field(self.filled(node, 1), field, value)

    def others(self, cursor: Cursor, field: FieldNode) -> list[Any]:
        """Returns values for a field of scalars that refuses an ordinary one. A strict search guesses at no format."""
        found: list[Any]
        if field.element.enum_type or field.is_well_known:
            found = self._sampler.element_edges(field)
        elif self._trials.mode.is_strict:
            found = []
        elif field.is_text:
            (words, limits), texts = self.clues(cursor, field), formatted(field.name)
            # Digits also pass for hexadecimal or alphanumeric text.
            sized = [_DIGITS[:length] for length in limits if length <= len(_DIGITS)]
            is_bytes = field.element.type == FieldDescriptor.TYPE_BYTES
            found = [*_BINARY_IDS, *map(str.encode, texts + sized)] if is_bytes else [*texts, *words, *sized]
        else:
            _, limits = self.clues(cursor, field)
            near_limits = (limit + step for limit in limits for step in (0, 1, -1))
            found = list(dict.fromkeys(map(type(self._sampler.element(field, 0)), (1, *near_limits))))
        return [self._sampler.holding(field, [each]) for each in found]

    def calls(self, sample: Plain) -> list[Call]:
        return own_calls(lambda: self._trials.error_of(sample))

    def clues(self, cursor: Cursor, field: FieldNode) -> tuple[list[str], list[int]]:
        """Returns the words, and the limits of a number or a length, that the converter's error and code tell of."""
        if field.declared not in self._clues:
            sample = cursor.having(field, self._sampler.single(field)).whole()
            complaint = str(self._trials.error_of(sample) or "")
            known = [*_QUOTED.findall(complaint), *map(int, _NUMBER.findall(complaint))]
            calls = {call.code: call for call in sorted(self.calls(sample), key=lambda call: call.number)}
            known += [each for call in reversed(calls.values()) for each in call.known_values()]
            texts = list(dict.fromkeys(each for each in known if type(each) is str and " " not in each))
            words = [each for each in texts if 0 < len(each) <= _LONGEST_WORD][:_MOST_WORDS]
            words += [text for each in texts for text in _described_by(each)][:_MOST_WORDS]
            limits = dict.fromkeys(each for each in known if type(each) is int and 1 < each <= _LARGEST_LIMIT)
            self._clues[field.declared] = list(dict.fromkeys(words)), list(limits)[:_MOST_LIMITS]
        return self._clues[field.declared]

    def neighbours(self, cursor: Cursor, field: FieldNode) -> Iterator[Cursor]:
        """Yields the message with what the field may depend on: each tag, each sibling, all, and each outer flag."""
        siblings = [each for each in field.siblings if not each.is_ruled_out]
        siblings = [each for each in siblings if not (each.oneof and each.oneof == field.oneof)]
        least = cursor._replace(plain=self._sampler.least(cursor.node))
        for sibling in siblings:
            yield from (cursor.having(sibling, value) for value in self._tags(cursor, sibling))
            if field.oneof and sibling.is_integer and not sibling.is_repeated and _NAMED_AS_TAG.search(sibling.name):
                yield from (least.having(sibling, number) for number in _TAG_NUMBERS)
        for sibling in siblings:
            if sibling.name not in cursor.plain:
                yield cursor.having(sibling, self.value(sibling, 1))
            if cursor.plain.keys() - {sibling.name, field.name}:
                yield least.having(sibling, self.value(sibling, 1))
        yield cursor._replace(plain=self.filled(cursor.node, 1))
        for flag in (each for holder in field.holders[-1:] for each in holder.siblings if each.is_flag):
            if cursor.parent and not (flag.oneof or self._sampler.supplied(flag)):
                yield cursor._replace(parent=cursor.parent.having(flag, not cursor.parent.plain.get(flag.name)))

    def _tags(self, cursor: Cursor, field: FieldNode) -> list[Any]:
        if field.is_enum or self._sampler.supplied(field):
            return self._sampler.edges(field)
        is_string = not field.is_repeated and field.element.type == FieldDescriptor.TYPE_STRING
        if is_string and _NAMED_AS_TAG.search(field.name):
            return [*self.known(field), *self.clues(cursor, field)[0]]
        if field.is_integer and not field.is_repeated and "version" in field.name.lower():
            return [_LATE_VERSION]
        return [None] if field.name in cursor.plain and not self._sampler.is_always_set(field) else []

    def repaired(self, cursor: Cursor, tries: int) -> Plain | None:
        """Makes a message valid one field at a time, keeping each change that takes the converter further."""
        error = self._trials.error_of(cursor.whole())
        while error is not None:
            if isinstance(error, NotImplementedError):
                return None
            self._clues.clear()  # the converter now gets to other code
            progress = self._progress(cursor, error)
            for candidate in self._changes(cursor, error):
                if (tries := tries - 1) < 0:
                    return None
                other = self._trials.error_of(candidate.whole())
                # Counting calls is slow, so it is only done when the converter stops somewhere else.
                if not other or (_stop(other) != _stop(error) and self._progress(candidate, other) > progress):
                    cursor, error = candidate, other
                    break
            else:
                return None
        return cursor.plain

    def _progress(self, cursor: Cursor, error: Exception) -> list[Any]:
        return [len(self.calls(cursor.whole())), *_stop(error)]

    def _changes(self, top: Cursor, error: Exception) -> Iterator[Cursor]:
        """Yields the message with one field changed, first the one that the error points to."""
        suspect, _ = blame(error, list(set_fields(top.node, top.plain))) or (None, None)
        for cursor, field in sorted(_fields_below(top), key=lambda each: each[1] is not suspect):
            if self._sampler.supplied(field) or field.is_ruled_out:
                continue
            if field.name not in cursor.plain:
                values = [self.value(field, 1)]
            else:
                values = [] if field.is_message else self.others(cursor, field)
                values += [] if self._sampler.is_always_set(field) else [None]
            yield from (top._replace(plain=with_field(top.plain, field, each, top.node)) for each in values)


def _fields_below(cursor: Cursor) -> Iterator[tuple[Cursor, FieldNode]]:
    for field in cursor.node.fields.values():
        yield cursor, field
        for child in cursor.children(field) if field.is_message else ():
            yield from _fields_below(child)


def _stop(error: Exception) -> list[Any]:
    """Ranks an error: higher at a later instruction, and then if it names fewer faults, as a validator's does."""
    return [[each.tb_lasti for each in frames_of(error)], -str(error).count("\n")]


def _described_by(word: str) -> list[str]:
    """Returns what a converter may accept if it has this pattern, or this prefix, such as `orders/`."""
    if _LIKE_A_PATTERN.search(word):
        return matching(word)
    return [f"{word}{number}" for number in (42, 17, 93)] if _LIKE_A_PREFIX.fullmatch(word) else []


def formatted(name: str) -> list[str]:
    """Returns text in every common format, first those that a field of this name is likely to have."""
    patterns = sorted(_FORMATS, key=lambda pattern: not re.search(pattern, name.lower()))
    return [text for pattern in patterns for text in _FORMATS[pattern]]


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
