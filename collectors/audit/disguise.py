"""Replaces what the tests gave a pair with values of our own, so that no finding can show a secret.

A replacement counts only if the converters treat it as they treated the test's value. Where none does, as for a
signature, the search uses the test's value, and all that is shown goes through `Disguise.hidden` or `mask`.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from protocov.collectors.audit.call_source import needed_arguments
from protocov.collectors.audit.look_alikes import LookAlikes
from protocov.collectors.audit.modules import is_test_file
from protocov.collectors.audit.pairing import Pair
from protocov.collectors.message_classes import GENERATED_FILES, storage_class
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip.drafts import Drafting, losses
from protocov.collectors.roundtrip.plain import to_plain
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.substitution import Scalar, scalars_in, substituted, texts_in

_MOST_WATCHED = 24
_MOST_ATTEMPTS = 2000  # about a second, for a message with thousands of values that cannot be replaced
_Changes = dict[Scalar, Any]
_secrets = cache(Secrets)  # most pairs have the same


class Disguise:
    def __init__(self, pair: Pair, search_of: Callable[[Pair], Search]) -> None:
        self._original = pair
        self._search_of = search_of
        wires = sorted(dict.fromkeys([*pair.reader.wires, *pair.writer.wires]), key=len)[:_MOST_WATCHED]
        self._messages = [storage_class(pair.message).FromString(wire) for wire in wires]
        self._arguments = [needed_arguments(half) for half in (pair.writer, pair.reader)]
        self._examples = [*self._messages, *pair.writer.examples]
        self._scalars = [scalars_in(each) for each in self._examples]
        self._argument_scalars = scalars_in([list(each.values()) for each in self._arguments])
        self._packages = frozenset(half.function.module.partition(".")[0] for half in (pair.writer, pair.reader))
        self._changes: _Changes = {}
        self._kept: set[Scalar] = set()  # the values that could not be replaced
        self._attempts = 0
        self.pair = pair
        supplied = dict.fromkeys(each for found in (self._argument_scalars, *self._scalars) for each in found)
        if supplied:
            self._replace_all(list(supplied))
        literals, _ = _source_of(self._packages)
        environment = [each for each in environment_values() if each.lower() not in literals]
        self._secrets = _secrets(frozenset([*texts_in(list(self._kept)), *environment]))

    def messages(self) -> list[Any]:
        return [_changed(each, self._changes) for each in self._messages]

    def records(self) -> list[Any]:
        return [_changed(each, self._changes) for each in self._original.writer.examples]

    def mask(self, text: str) -> str:
        return self._secrets.mask(text)

    def hidden(self, value: Any) -> Any:
        """Returns the value itself if it holds nothing of the tests' or the environment's, and else a copy without."""
        changes = {each: shown for each in scalars_in(value) if (shown := self._shown(each)) != each}
        return _changed(value, changes)

    def hidden_pair(self) -> Pair:
        arguments = [needed_arguments(half) for half in (self.pair.writer, self.pair.reader)]
        hidden = self.hidden(arguments)
        return self.pair if hidden is arguments else _with_arguments(self.pair, hidden)

    def _shown(self, scalar: Any) -> Any:
        if isinstance(scalar, str):
            return self.mask(scalar)
        if isinstance(scalar, bytes):
            return scalar if self.mask(repr(scalar)) == repr(scalar) else b"***"
        if scalar in self._kept or self.mask(str(scalar)) != str(scalar):
            return type(scalar)() if isinstance(scalar, int | float) else type(scalar).min
        return scalar

    def _replace_all(self, supplied: list[Scalar]) -> None:
        literals, words = _source_of(self._packages)
        self._look_alikes = LookAlikes(literals | words)
        self._search = self._search_of(self._original)
        self._expected = [self._fate(self._search, index, each) for index, each in enumerate(self._examples)]
        self._taken = set(supplied)
        self._replace([each for each in supplied if not (isinstance(each, str) and each.lower() in literals)])

    def _replace(self, values: list[Scalar]) -> None:
        """Nearly always all can go at once. Otherwise it halves them, down to those that need another form."""
        if len(values) > 1:
            if not self._try({each: made for each in values for made in islice(self._candidates(each), 1)}):
                self._replace(values[: len(values) // 2])
                self._replace(values[len(values) // 2 :])
        elif values and not any(self._try({values[0]: each}) for each in self._candidates(values[0])):
            is_word = isinstance(values[0], str) and values[0].lower() in _source_of(self._packages)[1]
            if not is_word:
                self._kept.add(values[0])

    def _candidates(self, value: Any) -> Iterator[Any]:
        """Values that differ stay different, as far as their form allows."""
        for made in self._look_alikes.of(value):
            if made not in self._taken:
                self._taken.add(made)
                yield made
        yield from (each for each in self._look_alikes.of(value) if each != value)

    def _try(self, new: _Changes) -> bool:
        self._attempts += 1
        if self._attempts > _MOST_ATTEMPTS:
            return False
        changes, pair, search = self._changes | new, self.pair, self._search
        affects_all = not new.keys().isdisjoint(self._argument_scalars)
        try:
            if affects_all:
                pair = _with_arguments(self._original, _changed(self._arguments, changes))
                search = self._search_of(pair)
            for index, example in enumerate(self._examples):
                is_affected = affects_all or not new.keys().isdisjoint(self._scalars[index])
                if is_affected and self._fate(search, index, _changed(example, changes)) != self._expected[index]:
                    return False
        except Exception:  # a class does not take the new value
            return False
        self._changes, self.pair, self._search = changes, pair, search
        return True

    def _fate(self, search: Search, index: int, example: Any) -> object:
        """Returns what the round trip does to the example, in terms that do not depend on its values."""
        if index < len(self._messages):
            trial = search.trials.send(to_plain(example, search.tree.root), twice=False)
            if isinstance(trial, Exception):
                return None
            arrived = {slot for slot, _ in leaves(search.tree.root, trial.received)}
            return type(trial.record), arrived, {(each.slot, each.kind) for each in trial.differences}
        with suppress(Exception):
            snapshot = Drafting(None).snapshot
            return {path for path, *_ in losses(snapshot(example), snapshot(search.converter.there_and_back(example)))}
        return None


def _changed(value: Any, changes: _Changes) -> Any:
    def other(scalar: Any) -> Any:
        made = changes.get(scalar, scalar)
        return made if type(made) is type(scalar) else type(scalar)(made)  # 100 and 100.0 are one key

    return substituted(value, other) if changes else value


def _with_arguments(pair: Pair, arguments: list[dict[str, Any]]) -> Pair:
    halves = zip((pair.writer, pair.reader), arguments, strict=True)
    writer, reader = (replace(half, arguments=half.arguments | given) for half, given in halves)
    return replace(pair, writer=writer, reader=reader)


@cache
def _source_of(packages: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the string literals and the words, in lower case, of these packages and of the project's own code."""
    texts = []
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        own = project_path(file)
        is_wanted = not is_test_file(own) if own else name.partition(".")[0] in packages
        if is_wanted and file.endswith(".py") and not file.endswith(GENERATED_FILES):
            with suppress(OSError):
                texts.append(Path(file).read_text(encoding="utf-8", errors="replace").lower())
    text = "\n".join(texts)
    literals = (double or single for double, single in re.findall(r""""([^"\n]+)"|'([^'\n]+)'""", text))
    return frozenset(literals), frozenset([*re.findall(r"\w+", text), *re.findall(r"[a-z]+", text)])
