"""Matches each writer with its reader. Only a matched pair is ever called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.halves import CONSTRUCTOR, METHOD, Half, built_class, classes_in
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.scan import is_protocol, messages_named_in
from protocov.collectors.message_classes import storage_class

# Too many functions take or return these for the types alone to make a pair.
_COMMON_TYPES = frozenset((str, bytes, int, float, bool, list, set, tuple))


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
        if (message := _common_message(writer, reader))
    ]
    by_message: dict[Any, list[Pair]] = {}
    for pair in candidates:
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
            known.records |= half.records
            known.wires = [*known.wires, *half.wires]
            known.examples = [*known.examples, *half.examples]
            known.arguments = half.arguments | known.arguments
    # What a function was seen to take outranks a guess from its name.
    typed = {(half.function, half.role) for half in merged.values() if half.message}
    return [half for half in merged.values() if half.message or (half.function, half.role) not in typed]


def _common_message(writer: Half, reader: Half) -> Any:
    """The class of the message that the two convert, or None if they are no pair."""
    if writer.message and reader.message and writer.descriptor is not reader.descriptor:
        return None
    if writer.function == reader.function or (writer.records and reader.records and not _overlap(writer, reader)):
        return None
    if _wants_an_object(writer) and any(each.__module__ == "builtins" for each in reader.records):
        return None
    are_named = names.direction(writer.function.name) != READER and names.direction(reader.function.name) != WRITER
    are_named = are_named and all(map(_says_it_converts, (writer, reader)))
    if writer.message and reader.message:
        are_typed = writer.records and reader.records and not reader.records <= _COMMON_TYPES
        is_close = writer.function.module == reader.function.module or _same_stem(writer, reader)
        return built_class(reader.message) if are_typed or (are_named and is_close) else None
    if not (are_named and _same_stem(writer, reader)) or _are_methods_of_strangers(writer, reader):
        return None
    named = [] if writer.message else [storage_class(each) for each in messages_named_in(writer.function)]
    if reader.message and named and storage_class(reader.message) not in named:
        return None
    return built_class(reader.message or writer.message or _likeliest_message(writer, reader))


def _are_methods_of_strangers(writer: Half, reader: Half) -> bool:
    """A record's own `to_proto` does not go with the `from_proto` of another class."""
    ours, theirs = writer.function.owner, reader.function.owner
    return bool(
        ours and theirs and ours in writer.records and not (issubclass(ours, theirs) or issubclass(theirs, ours))
    )


def _wants_an_object(writer: Half) -> bool:
    """Its annotation has a protocol, which no tuple or dict follows."""
    return any(map(is_protocol, classes_in(writer.hints.get(writer.record_parameter, Any))))


def _says_it_converts(half: Half) -> bool:
    return names.says_it_converts(half.function.name) or half.function.binding == CONSTRUCTOR


def _overlap(writer: Half, reader: Half) -> bool:
    """By inheritance, or as a dict is a Mapping. A TypedDict cannot be asked, and is a dict."""
    ours, theirs = ([dict if dict in each.__mro__ else each for each in half.records] for half in (writer, reader))
    return any(issubclass(one, other) or issubclass(other, one) for one in ours for other in theirs)


def _same_stem(writer: Half, reader: Half) -> bool:
    implied = {word for half in (writer, reader) if half.message for word in names.words(half.descriptor.name)}
    implied |= {word for cls in writer.records & reader.records for word in names.words(cls.__name__)}
    ours, theirs = (names.stem(half.function.name) - implied for half in (writer, reader))
    # A bare `to_proto` says nothing of what it converts, so only its neighbour can be its other half.
    is_told = bool(implied and writer.message and reader.message) or bool(ours) or bool(writer.records & reader.records)
    is_told = is_told or bool(names.stem(writer.function.name) & names.stem(reader.function.name))
    return ours == theirs and (is_told or writer.function.module == reader.function.module)


def _likeliest_message(writer: Half, reader: Half) -> Any:
    """Of those that the writer's code names: the one that it is named for, or whose fields the reader uses."""

    def likelihood(cls: Any) -> tuple[bool, int]:
        descriptor = storage_class(cls).DESCRIPTOR
        is_namesake = names.stem(descriptor.name) == names.stem(writer.function.name)
        return is_namesake, len(reader.function.names_used.intersection(descriptor.fields_by_name))

    return max(messages_named_in(writer.function), key=likelihood, default=None)


def _likeness(pair: Pair) -> tuple[Any, ...]:
    writer, reader = pair.writer.function, pair.reader.function
    ours, theirs = names.stem(writer.name), names.stem(reader.name)
    required = sum(each.default is each.empty for half in (pair.writer, pair.reader) for each in half.others())
    return (
        bool(pair.writer.records and pair.reader.records) or writer.binding != METHOD or not required,
        _same_stem(pair.writer, pair.reader),
        _says_it_converts(pair.writer) + _says_it_converts(pair.reader),
        writer.module == reader.module,
        writer.owner is reader.owner,
        -len(ours ^ theirs),
        -writer.is_private - reader.is_private,
        -required,
        not pair.writer.fills,
    )


def _best(rivals: list[Pair]) -> Iterator[Pair]:
    """The likeliest first, so that each function has one partner. A second needs a name that says the same."""
    taken: set[Any] = set()
    for pair in sorted(rivals, key=_likeness, reverse=True):
        halves = (pair.writer, pair.reader)
        keys = {(half.function, half.role, half.class_arguments) for half in halves}
        is_twin = _same_stem(*halves) and all(map(_says_it_converts, halves))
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
