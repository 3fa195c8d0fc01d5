"""Finds halves of pairs by their annotations and their names, without calling anything."""

from __future__ import annotations

import dis
import inspect
import itertools
import typing
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.annotations import annotations_of
from protocov.collectors.audit.halves import (
    CONSTRUCTOR,
    METHOD,
    PROPERTY,
    Function,
    Half,
    classes_in,
    is_audited_message,
)
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.message_classes import kind_of
from protocov.collectors.roundtrip.hints import arms_of

# A function that handles bytes or JSON itself is no converter of messages, whatever its name.
_SERIALIZING = frozenset(("SerializeToString", "ParseFromString", "FromString", "MessageToJson", "to_bytes"))


def halves_of(function: Function) -> Iterator[Half]:
    """Each role that it may have. Pairing then picks among them."""
    hints = hints_of(function)
    result = function.owner if function.binding == CONSTRUCTOR else hints.get("return", Any)
    taken = {each.name: found for each in function.parameters if (found := _messages(hints.get(each.name, Any)))}
    returned, direction = _messages(result), names.direction(function.name)
    required = [each for each in function.parameters if each.default is each.empty]
    if function.binding == CONSTRUCTOR and len(required) > 1:  # the message is then only a part of the object
        return
    if len(taken) > 1 or (taken and returned and returned != next(iter(taken.values()))):
        return
    for parameter, messages in taken.items():
        for message in messages:
            yield from _taking(function, hints, message, parameter, result, direction)
    if not taken:
        for message in returned:
            yield from _writers(function, hints, message, "")
    if not (taken or returned) and _SERIALIZING.isdisjoint(function.names_used):
        yield from _named(function, hints, result, direction or names.mirrored_direction(function.name))


def hints_of(function: Function) -> dict[str, Any]:
    hints = annotations_of(function.plain, function.owner)
    if function.binding in (METHOD, PROPERTY) and function.parameters:
        hints[function.parameters[0].name] = function.owner
    return hints


def record_classes(hint: Any) -> frozenset[type]:
    """Empty if the annotation does not say. A protocol does not, since no class need inherit from it."""
    classes = classes_in(hint)
    is_vague = any(not isinstance(each, type) or each in (Any, object) or is_protocol(each) for each in classes)
    return frozenset() if is_vague else frozenset(classes)


def record_parameters(writer: Function, message_parameter: str) -> list[inspect.Parameter]:
    """Those that could take the record: the required ones, or else the first."""
    others = [each for each in writer.parameters if each.name != message_parameter]
    return [each for each in others if each.default is each.empty] or others[:1]


def messages_named_in(function: Function) -> list[Any]:
    """The message classes that its code refers to, by themselves or through a module or another message."""
    used, namespace = function.names_used, function.plain.__globals__
    found = [namespace[name] for name in sorted(used) if name in namespace]
    for _ in range(3):
        holders = [each for each in found if type(each) is ModuleType or kind_of(each)]
        found += [getattr(each, name) for each in holders for name in sorted(used.intersection(dir(each)))]
    return list(dict.fromkeys(each for each in found if is_audited_message(each)))


def _taking(
    function: Function, hints: dict[str, Any], message: Any, parameter: str, result: Any, direction: str
) -> Iterator[Half]:
    returns_nothing = not classes_in(result) or bool(_messages(result))
    if returns_nothing or (result is Any and direction == WRITER):
        # Many functions take a record and a message, and only the name tells one that fills the message.
        if direction != READER and names.says_it_converts(function.name):
            yield from _writers(function, hints, message, parameter)
        if direction == READER and not _messages(result):
            yield from _filling_readers(function, hints, message, parameter)
    elif not _holds_messages(result):
        yield from _readers(function, hints, message, parameter, result)


def _named(function: Function, hints: dict[str, Any], result: Any, direction: str) -> Iterator[Half]:
    """No annotation names a message, so only a parameter or a result that has none could be one."""
    required = [each.name for each in function.parameters if each.default is each.empty]
    unknown = [name for name in required if not record_classes(hints.get(name, Any))]
    if direction == READER and unknown:
        parameter = next((name for name in unknown if names.is_message_like(name)), unknown[0])
        yield from _readers(function, hints, None, parameter, result)
    elif direction == WRITER:
        if result is Any and _returns_something(function):
            yield from _writers(function, hints, None, "")
        elif not record_classes(result) and len(required) > 1 and unknown:
            parameter = next((name for name in unknown if names.is_message_like(name)), unknown[-1])
            yield from _writers(function, hints, None, parameter)


def _readers(function: Function, hints: dict[str, Any], message: Any, parameter: str, result: Any) -> Iterator[Half]:
    if result is Any and function.binding == METHOD and not _returns_something(function):
        yield from _filling_readers(function, hints, message, parameter)
    else:
        yield Half(function, READER, message, record_classes(result), parameter, "", hints)


def _filling_readers(function: Function, hints: dict[str, Any], message: Any, parameter: str) -> Iterator[Half]:
    for each in record_parameters(function, parameter):
        if records := record_classes(hints.get(each.name, Any)):
            yield Half(function, READER, message, records, parameter, each.name, hints)


def _writers(function: Function, hints: dict[str, Any], message: Any, parameter: str) -> Iterator[Half]:
    for each in record_parameters(function, parameter):
        hint = hints.get(each.name, Any)
        if not _holds_messages(hint) and function.binding != CONSTRUCTOR:
            yield Half(function, WRITER, message, record_classes(hint), parameter, each.name, hints)


def _messages(hint: Any) -> list[Any]:
    classes = classes_in(hint)
    return classes if all(map(is_audited_message, classes)) else []


def _holds_messages(hint: Any) -> bool:
    """A message or a list of them is no record, though a tuple or a dict may keep one beside other things."""
    lists = [typing.get_args(arm) for arm in arms_of(hint) if len(typing.get_args(arm)) == 1]
    return any(map(kind_of, classes_in(hint))) or any(_holds_messages(arguments[0]) for arguments in lists)


def is_protocol(cls: type) -> bool:
    return bool(getattr(cls, "_is_protocol", False))


def _returns_something(function: Function) -> bool:
    instructions = dis.get_instructions(function.code)
    return any(
        (now.opname == "RETURN_VALUE" and not (before.opname == "LOAD_CONST" and before.argval is None))
        for before, now in itertools.pairwise(instructions)
    )
