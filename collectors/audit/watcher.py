"""Watches the tests' calls for functions of the project that turn a record into a message, or the reverse."""

from __future__ import annotations

import sys
import threading
from collections import Counter
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from pickle import dumps
from types import CodeType, FrameType
from typing import Any, NamedTuple

from protocov.collectors.audit import sightings
from protocov.collectors.audit.modules import is_test_file
from protocov.collectors.message_classes import GENERATED_FILES, message_name, storage_of
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.startup import WATCH_FILE
from protocov.collectors.probe.unmocked import os, read_bytes

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_ENGINE_FILE = os.path.join(_OUR_FOLDER, "roundtrip", "converter.py")
# A function is watched until it has had this many calls without a message, or this many with one.
_MOST_MISSES, _MOST_CALLS = 50, 300
_MOST_EXAMPLES, _LARGEST = 16, 32_000


class _Open(NamedTuple):
    """A call that has not returned yet."""

    arguments: dict[str, Any]
    wires: dict[str, bytes]  # of the messages among them, as they came in


class Watcher:
    def __init__(self, session: str, packages: list[str]) -> None:
        """Besides the project's own code it watches `packages`, which may be installed ones."""
        self._session = os.path.realpath(session)
        self._packages = tuple(f"{name}." for name in packages)
        self._is_watched: dict[CodeType, bool] = {}
        self._open: dict[int, _Open] = {}  # by the frame's id
        self._misses: Counter[CodeType] = Counter()
        self._calls: Counter[CodeType] = Counter()
        self._kept: dict[tuple[Any, ...], set[Any]] = {}
        self._has_named_python = False

    def start(self) -> None:
        threading.setprofile(self._see_call)
        sys.setprofile(self._see_call)

    def _see_call(self, frame: FrameType, event: str, result: Any) -> None:
        if (event != "call" and event != "return") or self._is_watched.get(frame.f_code) is False:
            return
        try:
            if event == "call":
                self._enter(frame)
            elif call := self._open.pop(id(frame), None):
                self._leave(frame, call, result)
        except Exception as error:
            journal.report_failure("some calls of converters", error)

    def _enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if code not in self._is_watched:
            self._is_watched[code] = self._could_convert(frame)
        if self._is_watched[code]:
            given = frame.f_locals
            arguments = {name: given[name] for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
            wires = {name: _wire(value) for name, value in arguments.items() if message_name(value)}
            self._open[id(frame)] = _Open(arguments, wires)

    def _could_convert(self, frame: FrameType) -> bool:
        code = frame.f_code
        is_plain = not code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)
        takes_arguments = code.co_argcount + code.co_kwonlyargcount > 0
        return is_plain and takes_arguments and "<" not in code.co_qualname and self._is_own(frame)

    def _is_own(self, frame: FrameType) -> bool:
        filename, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if module == "__main__" or filename.startswith(_OUR_FOLDER) or filename.endswith(GENERATED_FILES):
            return False
        path = project_path(filename)
        return not is_test_file(path) if path else f"{module}.".startswith(self._packages)

    def _leave(self, frame: FrameType, call: _Open, result: Any) -> None:
        code = frame.f_code
        taken = [name for name in call.wires if message_name(result) == "" or call.arguments[name] is result]
        if len(call.wires) + (not taken and bool(message_name(result))) != 1:
            self._misses[code] += 1
            self._is_watched[code] = self._misses[code] < _MOST_MISSES or self._calls[code] > 0
            return
        if _is_invented(frame):
            return
        self._calls[code] += 1
        self._is_watched[code] = self._calls[code] < _MOST_CALLS
        parameter = taken[0] if taken else ""
        message = call.arguments[parameter] if parameter else result
        wire = _wire(message)
        is_filled = bool(parameter) and wire != call.wires[parameter] and (result is None or result is message)
        others = {name: value for name, value in call.arguments.items() if name != parameter}
        types = {name: _class_name(type(value)) for name, value in others.items()}
        kept = self._kept.setdefault((code, type(message), type(result), is_filled, *types.values()), set())
        layout = _layout(storage_of(message)) if len(wire) <= _LARGEST else None
        if layout in kept or len(kept) >= _MOST_EXAMPLES:
            return
        kept.add(layout)
        if not self._has_named_python:
            self._has_named_python = True
            sightings.append(self._session, sightings.Interpreter(sys.executable, list(map(os.path.abspath, sys.path))))
        sighting = sightings.Sighting(
            module=frame.f_globals["__name__"],
            function=code.co_qualname,
            line=code.co_firstlineno,
            message=message_name(message),
            message_class=_class_name(type(message)),
            parameter=parameter,
            is_filled=is_filled,
            wire=b"" if layout is None else wire if is_filled or not parameter else call.wires[parameter],
            result=_class_name(type(result)),
            types=types,
            pickles={name: pickled for name, value in others.items() if (pickled := _pickled(value))},
        )
        sightings.append(self._session, sighting)


def _wire(message: Any) -> bytes:
    wire: bytes = storage_of(message).SerializePartialToString()
    return wire


def _layout(message: Any) -> tuple[Any, ...]:
    """Which fields are set, with each enum's value, so that the examples kept differ in more than their numbers."""
    return tuple(
        (
            field.number,
            value if field.enum_type and type(value) is int else hasattr(value, "ListFields") and _layout(value),
        )
        for field, value in message.ListFields()
    )


def _is_invented(frame: FrameType | None) -> bool:
    """A `RoundTrip` test sends input that nobody has called valid."""
    while frame and frame.f_code.co_filename != _ENGINE_FILE:
        frame = frame.f_back
    return frame is not None


def _class_name(cls: type) -> sightings.ClassName:
    return str(cls.__module__), cls.__qualname__


def _pickled(value: Any) -> bytes:
    try:
        pickled = dumps(value)
    except Exception:  # each class has its own way to refuse
        return b""
    return pickled if len(pickled) <= _LARGEST else b""


def start(session: str) -> None:
    request = os.path.join(session, WATCH_FILE)
    Watcher(session, read_bytes(request).decode().split()).start()
