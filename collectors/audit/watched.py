"""Makes halves of pairs from what the watcher saw."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.halves import (
    CLASS_METHOD,
    CONSTRUCTOR,
    METHOD,
    Function,
    Half,
    is_audited_message,
    resolve,
)
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.scan import hints_of, record_parameters
from protocov.collectors.audit.sightings import Sighting
from protocov.collectors.message_classes import STOCK, kind_of

_NONE = ("builtins", "NoneType")


def watched_halves(seen: Iterable[Sighting], functions: list[Function]) -> list[Half]:
    by_code: dict[tuple[str, int], list[Function]] = {}
    for function in functions:
        by_code.setdefault((function.module, function.code.co_firstlineno), []).append(function)
    halves: list[Half] = []
    for sighting in seen:
        message = _message_class(sighting)
        for function in by_code.get((sighting.module, sighting.line), ()) if is_audited_message(message) else ():
            halves += _halves(sighting, function, message)
    return halves


def _halves(sighting: Sighting, function: Function, message: Any) -> Iterator[Half]:
    values = {}
    for name, pickled in sighting.pickles.items():
        with suppress(Exception):  # it may be of a class that only the tests have
            values[name] = pickle.loads(pickled)
    first = function.code.co_varnames[0]
    if function.binding == CLASS_METHOD and isinstance(cls := values.get(first), type):  # it may be inherited
        function = replace(function, owner=cls, module=cls.__module__, name=f"{cls.__qualname__}.{function.own_name}")
    hints, wires = hints_of(function), [sighting.wire] if sighting.wire else []

    defaulted = {each.name for each in function.parameters if _is_default(values.get(each.name), each.default)}

    def half(role: str, record: str, cls: Any) -> Half:
        arguments = {name: value for name, value in values.items() if name != record}
        examples = [values[record]] if role == WRITER and record in values else []
        records = frozenset([cls] if isinstance(cls, type) else ())
        parameters = sighting.parameter, record
        return Half(function, role, message, records, *parameters, hints, arguments, defaulted, wires, examples)

    if sighting.is_filled or not sighting.parameter:
        for each in record_parameters(function, sighting.parameter):
            if sighting.types.get(each.name, _NONE) != _NONE and function.binding != CONSTRUCTOR:
                yield half(WRITER, each.name, resolve(*sighting.types[each.name]))
    elif function.binding == CONSTRUCTOR:
        if sum(each.default is each.empty for each in function.parameters) <= 1:
            yield half(READER, "", function.owner)
    elif sighting.result != _NONE:
        yield half(READER, "", resolve(*sighting.result))
    elif function.binding == METHOD and names.direction(function.name) == READER:
        yield half(READER, first, function.owner)


def _is_default(value: Any, default: Any) -> bool:
    return value is None or value is default or (type(value) is type(default) and repr(value) == repr(default))


def _message_class(sighting: Sighting) -> Any:
    """A stock class names the module that protoc meant it for, which need not be where it is."""
    module, name = sighting.message_class
    found = resolve(module, name)
    if kind_of(found):
        return found
    tail = module.rpartition(".")[2]
    for each in [each for key, each in list(sys.modules.items()) if key.rpartition(".")[2] == tail]:
        package = getattr(getattr(each, "DESCRIPTOR", None), "package", "")
        found = resolve(each.__name__, sighting.message.removeprefix(f"{package}."))
        if kind_of(found) == STOCK and found.DESCRIPTOR.full_name == sighting.message:
            return found
    return None
