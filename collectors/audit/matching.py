"""Tells whether a writer and a reader could be a pair, and of which message."""

from __future__ import annotations

from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.halves import CONSTRUCTOR, Half, built_class, classes_in
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.scan import is_protocol, messages_named_in
from protocov.collectors.message_classes import storage_class

# Too many functions take or return these for the types alone to make a pair.
_COMMON_TYPES = frozenset((str, bytes, int, float, bool, list, set, tuple))


def common_message(writer: Half, reader: Half) -> Any:
    """The class of the message that the two convert, or None if they are no pair."""
    if writer.message and reader.message and writer.descriptor is not reader.descriptor:
        return None
    if writer.function == reader.function or (writer.records and reader.records and not _overlap(writer, reader)):
        return None
    if _wants_an_object(writer) and any(each.__module__ == "builtins" for each in reader.records):
        return None
    are_named = names.direction(writer.function.name) != READER and names.direction(reader.function.name) != WRITER
    are_named = are_named and all(map(says_it_converts, (writer, reader)))
    if writer.message and reader.message:
        is_close = writer.function.module == reader.function.module or same_stem(writer, reader)
        common = _COMMON_TYPES if is_close else _COMMON_TYPES | {dict}
        are_typed = all(half.records - common for half in (writer, reader))
        return built_class(reader.message) if are_typed or (are_named and is_close) else None
    if not (are_named and same_stem(writer, reader)) or _are_methods_of_strangers(writer, reader):
        return None
    named = [] if writer.message else [storage_class(each) for each in messages_named_in(writer.function)]
    if reader.message and named and storage_class(reader.message) not in named:
        return None
    message = reader.message or writer.message or _likeliest_message(writer, reader)
    is_plainly_named = any(half.message or names.direction(half.function.name) for half in (writer, reader))
    return built_class(message) if message and (is_plainly_named or _fields_used(reader, message)) else None


def _are_methods_of_strangers(writer: Half, reader: Half) -> bool:
    """A record's own `to_proto` does not go with the `from_proto` of another class."""
    ours, theirs = writer.function.owner, reader.function.owner
    return bool(
        ours and theirs and ours in writer.records and not (issubclass(ours, theirs) or issubclass(theirs, ours))
    )


def _wants_an_object(writer: Half) -> bool:
    """Its annotation has a protocol, which no tuple or dict follows."""
    return any(map(is_protocol, classes_in(writer.hints.get(writer.record_parameter, Any))))


def says_it_converts(half: Half) -> bool:
    return names.says_it_converts(half.function.name) or half.function.binding == CONSTRUCTOR


def _overlap(writer: Half, reader: Half) -> bool:
    """By inheritance, or as a dict is a Mapping. A TypedDict cannot be asked, and is a dict."""
    ours, theirs = ([dict if dict in each.__mro__ else each for each in half.records] for half in (writer, reader))
    return any(issubclass(one, other) or issubclass(other, one) for one in ours for other in theirs)


def same_stem(writer: Half, reader: Half) -> bool:
    """Whether their names say the same, apart from the direction and from what their types say already."""
    shared_records = writer.records & reader.records
    types = [half.descriptor.name for half in (writer, reader) if half.message] + [
        cls.__name__ for cls in shared_records
    ]
    implied = {word for name in types for word in names.words(name)}
    ours, theirs = (names.stem(half.function.name) for half in (writer, reader))
    # A bare `to_proto` without types says nothing of what it converts, so only its neighbour can be its other half.
    is_told = (writer.message and reader.message) or shared_records or ours & theirs
    return ours - implied == theirs - implied and bool(is_told or writer.function.module == reader.function.module)


def _likeliest_message(writer: Half, reader: Half) -> Any:
    """Of those that the writer's code names: the one that it is named for, or whose fields the reader uses."""

    is_mirrored = not names.direction(writer.function.name)
    mirrored = names.stem(writer.function.own_name) if is_mirrored else frozenset()

    def likelihood(cls: Any) -> tuple[bool, int]:
        descriptor = storage_class(cls).DESCRIPTOR
        is_namesake = names.stem(descriptor.name) == names.stem(writer.function.name) - mirrored
        return is_namesake, _fields_used(reader, cls)

    return max(messages_named_in(writer.function), key=likelihood, default=None)


def _fields_used(reader: Half, cls: Any) -> int:
    return len(reader.function.names_used.intersection(storage_class(cls).DESCRIPTOR.fields_by_name))
