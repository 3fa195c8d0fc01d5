"""Matches each writer with its reader. Only a matched pair is ever called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.halves import METHOD, Function, Half
from protocov.collectors.audit.matching import common_message, same_stem, says_it_converts
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.message_classes import storage_class


@dataclass(eq=False)
class Pair:
    writer: Half
    reader: Half
    message: Any
    behind: list[Pair] = field(default_factory=list)  # what this one wraps, to try if it must be skipped

    @property
    def message_name(self) -> str:
        return str(storage_class(self.message).DESCRIPTOR.full_name)

    @property
    def records(self) -> list[type]:
        return sorted(self.reader.records or self.writer.records, key=lambda cls: cls.__qualname__)

    @property
    def is_named_as_converter(self) -> bool:
        return any(names.says_it_converts(half.function.name) for half in (self.writer, self.reader))


def pairs_among(halves: Iterable[Half]) -> list[Pair]:
    usable = [each for each in _merged(halves) if not names.says_it_acts(each.function.name)]
    readers = [each for each in usable if each.role == READER]
    candidates = [
        Pair(writer, reader, message)
        for writer in usable
        if writer.role == WRITER
        for reader in readers
        if (message := common_message(writer, reader))
    ]
    by_message: dict[Any, list[Pair]] = {}
    for pair in _with_one_message_each(candidates):
        by_message.setdefault(storage_class(pair.message), []).append(pair)
    pairs = [pair for rivals in by_message.values() for pair in _outermost(list(_best(rivals)), rivals)]
    return sorted(pairs, key=lambda pair: (pair.writer.function.module, pair.writer.function.code.co_firstlineno))


def _merged(halves: Iterable[Half]) -> list[Half]:
    """One for each role of a function, with all that annotations and tests told of it."""
    merged: dict[tuple[Any, ...], Half] = {}
    for half in halves:
        key = (half.function, half.role, half.descriptor, half.message_parameter, half.record_parameter)
        known = merged.setdefault((*key, half.class_arguments), half)
        if known is not half:
            known.defaulted |= half.defaulted
            known.records |= half.records
            known.wires = [*known.wires, *half.wires]
            known.examples = [*known.examples, *half.examples]
            known.arguments = half.arguments | known.arguments
    # What a function was seen to take outranks a guess from its name.
    typed = {(half.function, half.role) for half in merged.values() if half.message}
    return [half for half in merged.values() if half.message or (half.function, half.role) not in typed]


def _with_one_message_each(candidates: list[Pair]) -> Iterator[Pair]:
    """A function without annotations converts the message of its likeliest partner, and not every namesake's."""
    guessed: dict[Function, Any] = {}
    for pair in sorted(candidates, key=_likeness, reverse=True):
        untyped = [half.function for half in (pair.writer, pair.reader) if not half.message]
        if all(guessed.get(function, pair.message) is pair.message for function in untyped):
            guessed |= dict.fromkeys(untyped, pair.message)
            yield pair


def _likeness(pair: Pair) -> tuple[Any, ...]:
    writer, reader = pair.writer.function, pair.reader.function
    ours, theirs = names.stem(writer.name), names.stem(reader.name)
    required = sum(each.default is each.empty for half in (pair.writer, pair.reader) for each in half.others())
    return (
        not _takes_mapper_for_record(pair),
        bool(pair.writer.records and pair.reader.records) or writer.binding != METHOD or not required,
        same_stem(pair.writer, pair.reader),
        says_it_converts(pair.writer) + says_it_converts(pair.reader),
        writer.module == reader.module,
        writer.owner is reader.owner,
        -len(ours ^ theirs),
        -writer.is_private - reader.is_private,
        -required,
        not pair.writer.fills,
    )


def _takes_mapper_for_record(pair: Pair) -> bool:
    """An object that makes records with `mapper.from_proto(message)` is not the record of its own `to_proto`."""
    reader = pair.reader.function
    is_mapper = reader.binding == METHOD and not pair.reader.fills and reader.owner not in pair.reader.records
    return is_mapper and reader.owner in pair.writer.records


def _best(rivals: list[Pair]) -> Iterator[Pair]:
    """The likeliest first, so that each function has one partner. A second needs a name that says the same."""
    taken: set[Any] = set()
    for pair in sorted(rivals, key=_likeness, reverse=True):
        halves = (pair.writer, pair.reader)
        keys = {(half.function, half.role, half.class_arguments) for half in halves}
        is_twin = same_stem(*halves) and all(map(says_it_converts, halves))
        if keys.isdisjoint(taken) or (is_twin and not keys <= taken):
            taken |= keys
            yield pair


def _outermost(chosen: list[Pair], rivals: list[Pair]) -> Iterator[Pair]:
    """Without the pairs that another wraps. Those stay behind it."""
    for pair in chosen:
        if not any(_wraps(other, pair) and not _wraps(pair, other) for other in chosen):
            pair.behind = sorted((each for each in rivals if _wraps(pair, each)), key=_likeness, reverse=True)
            yield pair


def _wraps(outer: Pair, inner: Pair) -> bool:
    sides = [(outer.writer, inner.writer), (outer.reader, inner.reader)]
    calls = [_calls(ours, theirs) for ours, theirs in sides]
    same = [ours is theirs for ours, theirs in sides]
    return any(calls) and all(is_called or is_same for is_called, is_same in zip(calls, same, strict=True))


def _calls(outer: Half, inner: Half) -> bool:
    is_other = outer.function != inner.function
    # A namesake, such as another class's `to_proto`, is more likely called for a sub-message.
    is_namesake = (
        outer.function.own_name == inner.function.own_name and outer.function.binding == inner.function.binding
    )
    return is_other and not is_namesake and inner.function.own_name in outer.function.names_used
