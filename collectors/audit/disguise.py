"""Replaces what the tests gave a pair with values of our own, so that no finding can show a secret.

A replacement counts only if the converters treat it as they treated the test's value. Where none does, as for a
signature, the search uses the test's value, and all that is shown goes through `Disguise.hidden` or `mask`.
"""

from __future__ import annotations

import datetime
import math
import operator
import re
import string
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from protocov.collectors.audit.pairs import Pair
from protocov.collectors.copies import Scalar, scalars_in, substituted, texts_in
from protocov.collectors.message_classes import GENERATED_FILES, storage_class
from protocov.collectors.probe.project_files import is_test_path, project_path
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip.records.snapshots import losses
from protocov.collectors.roundtrip.search.guesses import formatted
from protocov.collectors.roundtrip.search.trials import Trials
from protocov.collectors.roundtrip.values.messages import set_fields, to_plain

_MOST_WATCHED = 24  # messages; a lost value is sent again beside each
_MOST_ATTEMPTS = 2000  # about a second, for a message with thousands of values that cannot be replaced
_SEPARATORS = string.whitespace + "-_.,:;/@=+{}[]()<>\"'"
_LONGEST_PREFIX = 40  # a longer literal is a sentence
# The ranges that make a run of so many digits part of a valid date, time or address.
_DIGITS = {1: (1, 9), 2: (10, 12), 3: (100, 249), 4: (2001, 2029)}
_secrets = cache(Secrets)  # most pairs have the same


class Disguise:
    def __init__(self, pair: Pair, trials_of: Callable[[Pair], Trials]) -> None:
        self.pair = self._original = pair
        self._trials_of, self._random, self._attempts = trials_of, Random(0), 0
        self._word = cache(self._new_word)
        messages = []
        for wire in sorted(dict.fromkeys([*pair.reader.wires, *pair.writer.wires]), key=len)[:_MOST_WATCHED]:
            with suppress(Exception):  # a test may give a reader of bytes any
                messages.append(storage_class(pair.message).FromString(wire))
        # A test's stand-in for a record says nothing of the real one.
        records = (each for each in pair.writer.examples if type(each).__module__ not in ("types", "unittest.mock"))
        records = (each for each in records if not is_test_path(type(each).__module__.replace(".", "/")))
        self._examples, self._message_count = [*messages, *records], len(messages)
        self._arguments = [each.needed_arguments() for each in pair]
        self._scalars = [scalars_in(each) for each in self._examples]
        self._argument_scalars = scalars_in([list(each.values()) for each in self._arguments])
        self._literals, self._words = _vocabulary(frozenset(each.function.module.partition(".")[0] for each in pair))
        self._changes: dict[Scalar, Any] = {}
        self._kept: set[Scalar] = set()  # the values that could not be replaced
        if supplied := dict.fromkeys(each for found in (self._argument_scalars, *self._scalars) for each in found):
            self._trials, self._taken = trials_of(pair), set(supplied)
            self._expected = [self._fate(self._trials, index, each) for index, each in enumerate(self._examples)]
            self._replace([each for each in supplied if not (isinstance(each, str) and each.lower() in self._literals)])
        for form in (1, 2):  # values may depend on each other, as a resource's name does on its client's project
            new = {each: [*islice(self._look_alikes(each), form)][-1] for each in sorted(self._kept, key=repr)}
            if len(new) > 1 and all(map(operator.ne, new, new.values())) and self._try(new):
                self._kept.clear()
        examples = [_changed(each, self._changes) for each in self._examples]
        self.messages, self.records = examples[: len(messages)], examples[len(messages) :]
        environment = [each for each in environment_values() if each.lower() not in self._literals]
        self.mask = _secrets(frozenset([*texts_in(list(self._kept)), *environment])).mask

    def hidden(self, value: Any) -> Any:
        """Returns the value itself if it holds nothing of the tests' or the environment's, and else a copy without."""
        return _changed(value, {each: shown for each in scalars_in(value) if (shown := self._shown(each)) != each})

    def hidden_pair(self) -> Pair:
        arguments = [each.needed_arguments() for each in self.pair]
        return self.pair if (hidden := self.hidden(arguments)) is arguments else _with_arguments(self.pair, hidden)

    def _shown(self, scalar: Any) -> Any:
        if isinstance(scalar, str):
            return self.mask(scalar)
        if isinstance(scalar, bytes):
            return scalar if self.mask(repr(scalar)) == repr(scalar) else b"***"
        if scalar in self._kept or self.mask(str(scalar)) != str(scalar):
            return type(scalar)() if isinstance(scalar, int | float) else type(scalar).min
        return scalar

    def _replace(self, values: list[Scalar]) -> None:
        """Replaces the values all at once or, if that is refused, bisects down to those that need another form."""
        if len(values) > 1:
            if not self._try({each: made for each in values for made in islice(self._candidates(each), 1)}):
                self._replace(values[: len(values) // 2])
                self._replace(values[len(values) // 2 :])
        elif values and not any(self._try({values[0]: each}) for each in self._candidates(values[0])):
            self._kept.update(each for each in values if not (isinstance(each, str) and each.lower() in self._words))

    def _candidates(self, value: Any) -> Iterator[Any]:
        """Yields replacements. Values that differ stay different, as far as their form allows."""
        for made in self._look_alikes(value):
            if made not in self._taken:
                self._taken.add(made)
                yield made
        yield from (each for each in self._look_alikes(value) if each != value)

    def _try(self, new: dict[Scalar, Any]) -> bool:
        self._attempts += 1
        if self._attempts > _MOST_ATTEMPTS:
            return False
        changes, pair, trials = self._changes | new, self.pair, self._trials
        try:
            if affects_all := not new.keys().isdisjoint(self._argument_scalars):
                trials = self._trials_of(pair := _with_arguments(self._original, _changed(self._arguments, changes)))
            for index, example in enumerate(self._examples):
                is_affected = affects_all or not new.keys().isdisjoint(self._scalars[index])
                if is_affected and self._fate(trials, index, _changed(example, changes)) != self._expected[index]:
                    return False
        except Exception:  # a class does not take the new value
            return False
        self._changes, self.pair, self._trials = changes, pair, trials
        return True

    def _fate(self, trials: Trials, index: int, example: Any) -> object:
        """Returns what the round trip does to the example, in terms that do not depend on its values."""
        with suppress(Exception):
            if index >= self._message_count:
                back = trials.types.snapshot(trials.there_and_back(example))
                return {each.path for each in losses(trials.types.snapshot(example), back)}
            if not isinstance(trial := trials.send(to_plain(example, trials.root), twice=False), Exception):
                arrived = {field for field, _ in set_fields(trials.root, trial.received)}
                return type(trial.record), arrived, {each[:2] for each in trial.mismatches}
        return None

    def _look_alikes(self, value: Any) -> Iterator[Any]:
        """Yields values of the same length, separators and kinds of character, first those with the least of it."""
        if isinstance(value, str):
            yield re.sub(r"[A-Za-z0-9]+|.", lambda match: self._word(match[0]), value)
            # A converter may insist on the words and literals of its own source.
            starts = (value[:end] for end in range(min(len(value), _LONGEST_PREFIX), 1, -1))
            prefix = next((each for each in starts if each.lower() in self._words), "")
            rest = re.findall(r"(?s)[A-Za-z0-9]+|.", value[len(prefix) :])
            yield prefix + "".join(each if each.lower() in self._words else self._word(each) for each in rest)
            yield from formatted("")
        elif isinstance(value, bytes):
            if value.isascii() and value.decode().isprintable():
                yield from (each.encode() for each in self._look_alikes(value.decode()))
            # Low bytes are also valid text, and make numbers that are finite.
            yield bytes(self._random.choices(range(1, 64), k=len(value)))
        else:
            yield from (self._number(value) for _ in range(3))

    def _new_word(self, word: str) -> str:
        if word in _SEPARATORS or word in ("T", "Z"):
            return word
        if not word.isascii():
            return "é" if ord(word) < 2**11 else "語" if ord(word) < 2**16 else "🙂"
        letters = "abcdef" if set(word) <= set(string.hexdigits) else string.ascii_lowercase

        def other(match: re.Match[str]) -> str:
            if (part := match[0]).isdigit():
                return str(self._random.randint(*_DIGITS.get(len(part), (10 ** (len(part) - 1), 10 ** len(part) - 1))))
            made = self._random.choice(letters) if part.isalpha() else "#"
            return made.upper() if part.isupper() else made

        return re.sub(r"\d{1,100}|(?!(?<=\d)[TZ](?:\d|$)).", other, word)

    def _number(self, value: Any) -> Any:
        if isinstance(value, datetime.date):
            day = datetime.date(2024, 5, 6) + datetime.timedelta(self._random.randrange(200))
            if not isinstance(value, datetime.datetime):
                return day
            return datetime.datetime.combine(day, datetime.time(7, 8, 9, value.microsecond and 123456, value.tzinfo))
        if isinstance(value, float):
            made = math.ldexp(math.copysign(self._random.uniform(0.5, 1), value), math.frexp(value)[1])
            # One that a 32-bit field holds exactly stays such a one.
            rounded, made_rounded = struct.unpack("ff", struct.pack("ff", value, made))
            return float(int(made)) if value.is_integer() else made_rounded if rounded == value else made
        size = abs(value)
        low = max(2 ** (size.bit_length() - 1), 10 ** (len(str(size)) - 1))
        return self._random.randrange(low, min(2 ** size.bit_length(), 10 ** len(str(size)))) * (value // size)


def _changed(value: Any, changes: dict[Scalar, Any]) -> Any:
    def other(scalar: Any) -> Any:
        made = changes.get(scalar, scalar)
        return made if type(made) is type(scalar) else type(scalar)(made)  # 100 and 100.0 are one key

    return substituted(value, other) if changes else value


def _with_arguments(pair: Pair, arguments: list[dict[str, Any]]) -> Pair:
    writer, reader = (replace(each, arguments=each.arguments | new) for each, new in zip(pair, arguments, strict=True))
    return replace(pair, writer=writer, reader=reader)


@cache
def _vocabulary(packages: frozenset[str]) -> tuple[set[str], set[str]]:
    """Returns the literals, and those with the words, in lower case, of these packages and the project's code."""
    texts = []
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_wanted = not is_test_path(own) if (own := project_path(file)) else name.partition(".")[0] in packages
        if is_wanted and file.endswith(".py") and not file.endswith(GENERATED_FILES):
            with suppress(OSError):
                texts.append(Path(file).read_text(encoding="utf-8", errors="replace").lower())
    source = "\n".join(texts)
    quoted = re.findall(r""""([^"\n]+)"|'([^'\n]+)'""", source)
    literals = {double or single for double, single in quoted}
    return literals, {*literals, *re.findall(r"\w+", source), *re.findall(r"[a-z]+", source)}
