"""Watches the tests' calls for functions of the project that turn a record into a message, or the reverse."""

from __future__ import annotations

import atexit
import dis
import marshal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from sys import _getframe
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any, NamedTuple

from protocov.collectors.message_classes import GENERATED_FILES, PARSING, SERIALIZING, message_name, storage_of
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import MARSHAL_VERSION, is_test_path, project_path
from protocov.collectors.probe.runtime import module_of
from protocov.collectors.probe.unmocked import io, os, read_bytes

FOLDER = "watched"  # in the session's, with a file of sightings for each process
WATCH_FILE = "watch"  # likewise, with the names of the installed packages that count
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_ENGINE_FILE = os.path.join(_OUR_FOLDER, "roundtrip", "search", "trials.py")
# Watching is slow, so it ends for a function after this many calls without a message, or this many with one.
_MOST_MISSES, _MOST_CALLS = 50, 300
# Each example is varied in every field, so few are kept, and none of more bytes than this.
_MOST_EXAMPLES, _LARGEST = 16, 32_000
_TOOL = 4  # one of the two ids that `sys.monitoring` reserves for nobody
_dumps = marshal.dumps  # a test may mock the module
ClassName = tuple[str, str]  # its module and its qualified name


class Sighting(NamedTuple):
    """One call of a function of the project that took or returned one message, or the bytes of one."""

    python: list[str]  # the interpreter, and then its import path
    module: str
    line: int
    message: str  # its full name, or "" for bytes
    message_class: ClassName
    parameter: str  # that took the message, or "" if it was returned
    is_filled: bool
    wire: bytes
    result: ClassName
    types: dict[str, ClassName]  # of the other arguments
    pickles: dict[str, bytes]  # of those that have a small one
    rebuilt: list[str]  # those whose pickle has stand-ins, as for a client's connection


class Watcher:
    def __init__(self, session: str, packages: list[str]) -> None:
        """Besides the project's own code it watches `packages`, which may be installed ones."""
        self._session = os.path.realpath(session)
        self._packages = tuple(f"{name}." for name in packages)
        self._is_watched: dict[CodeType, bool] = {}
        self._open: dict[int, tuple[dict[str, Any], dict[str, bytes]]] = {}  # by the frame's id, until it returns
        self._misses: Counter[CodeType] = Counter()
        self._calls: Counter[CodeType] = Counter()
        self._kept: dict[tuple[Any, ...], set[Any]] = {}

    def see_call(self, frame: FrameType, event: str, result: Any) -> None:
        if (event != "call" and event != "return") or self._is_watched.get(frame.f_code) is False:
            return
        try:
            if event == "call":
                self._enter(frame)
            elif not _is_waiting(frame) and (call := self._open.pop(id(frame), None)):
                self._leave(frame, *call, result)
        except Exception as error:
            journal.report_failure("some calls of converters", error)

    def monitor(self, monitoring: Any) -> None:
        """Watches through `sys.monitoring`, under which a function that is not watched runs at full speed."""

        def see(event: str, code: CodeType, _: int, result: Any = None) -> Any:
            self.see_call(_getframe(1), event, result)
            return monitoring.DISABLE if self._is_watched.get(code) is False else None

        events = monitoring.events
        monitoring.use_tool_id(_TOOL, "protocov")
        monitoring.register_callback(_TOOL, events.PY_START, partial(see, "call"))
        monitoring.register_callback(_TOOL, events.PY_RETURN, partial(see, "return"))
        # This event cannot be disabled. A profiler sees it as a return of None.
        monitoring.register_callback(_TOOL, events.PY_UNWIND, lambda *_: self.see_call(_getframe(1), "return", None))
        monitoring.set_events(_TOOL, events.PY_START | events.PY_RETURN | events.PY_UNWIND)
        atexit.register(monitoring.set_events, _TOOL, 0)  # before Python takes this module apart

    def _enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if code not in self._is_watched:
            self._is_watched[code] = self._could_convert(frame)
        if self._is_watched[code] and not (code.co_flags & CO_COROUTINE and id(frame) in self._open):
            given = frame.f_locals
            arguments = {name: given[name] for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
            try:
                wires = {name: _wire(value) for name, value in arguments.items() if message_name(value)}
            except AttributeError:  # a subclass's constructor has not made its message yet
                return
            if not wires and not PARSING.isdisjoint(code.co_names):
                wires = {name: value for name, value in arguments.items() if type(value) is bytes}
            self._open[id(frame)] = arguments, wires

    def _could_convert(self, frame: FrameType) -> bool:
        code, filename, module = frame.f_code, frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        is_plain = not code.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR) and "<" not in code.co_qualname
        if not (is_plain and code.co_argcount + code.co_kwonlyargcount):
            return False
        if module == "__main__" or filename.startswith(_OUR_FOLDER) or filename.endswith(GENERATED_FILES):
            return False
        path = project_path(filename)
        return not is_test_path(path) if path else f"{module}.".startswith(self._packages)

    def _leave(self, frame: FrameType, arguments: dict[str, Any], wires: dict[str, bytes], result: Any) -> None:
        """Keeps a call that converts. `wires` are those of the messages among the arguments, as they came in."""
        code = frame.f_code
        taken = [name for name in wires if message_name(result) == "" or arguments[name] is result]
        is_serialized = type(result) is bytes and not wires and not SERIALIZING.isdisjoint(code.co_names)
        if len(wires) + (not taken and bool(message_name(result) or is_serialized)) != 1:
            self._misses[code] += 1
            self._is_watched[code] = self._misses[code] < _MOST_MISSES or self._calls[code] > 0
            return
        if any(each.f_code.co_filename == _ENGINE_FILE for each, _ in walk_stack(frame)):
            return  # a `RoundTrip` test sends input that nobody has called valid
        self._calls[code] += 1
        self._is_watched[code] = self._calls[code] < _MOST_CALLS
        parameter = taken[0] if taken else ""
        message = arguments[parameter] if parameter else result
        wire = _wire(message)
        is_filled = bool(parameter) and wire != wires[parameter] and (result is None or result is message)
        others = {name: value for name, value in arguments.items() if name != parameter}
        types = {name: _class_name(type(value)) for name, value in others.items()}
        kept = self._kept.setdefault((code, type(message), type(result), is_filled, *types.values()), set())
        layout = None if len(wire) > _LARGEST else wire if wire is message else _layout(storage_of(message))
        if layout in kept or len(kept) >= _MOST_EXAMPLES:
            return
        kept.add(layout)
        pickles = {name: _pickled(value) for name, value in others.items()}
        sighting = Sighting(
            python=[sys.executable, *map(os.path.abspath, sys.path)],
            module=frame.f_globals["__name__"],
            line=code.co_firstlineno,
            message=message_name(message),
            message_class=_class_name(type(message)),
            parameter=parameter,
            is_filled=is_filled,
            wire=b"" if layout is None else wire if is_filled or not parameter else wires[parameter],
            result=_class_name(type(result)),
            types=types,
            pickles={name: data for name, (data, _) in pickles.items() if data},
            rebuilt=[name for name, (_, is_rebuilt) in pickles.items() if is_rebuilt],
        )
        with io.FileIO(os.path.join(self._session, FOLDER, str(os.getpid())), "a") as file:
            file.write(_dumps(tuple(sighting), MARSHAL_VERSION))


def read_sightings(session: str) -> Iterator[Sighting]:
    folder = os.path.join(session, FOLDER)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        # A process that was killed may leave a part of an entry.
        with open(os.path.join(folder, name), "rb") as file, suppress(EOFError):
            while True:
                yield Sighting(*marshal.load(file))


def _is_waiting(frame: FrameType) -> bool:
    """Tells whether a coroutine is only suspended, which a profiler sees as a return."""
    code = frame.f_code
    return bool(code.co_flags & CO_COROUTINE) and dis.opname[code.co_code[frame.f_lasti]] in ("YIELD_VALUE", "RESUME")


def _wire(message: Any) -> bytes:
    return bytes(message if type(message) is bytes else storage_of(message).SerializePartialToString())


def _layout(message: Any) -> tuple[Any, ...]:
    """Returns which fields are set, with each enum's value, so that examples differ in more than their numbers."""
    return tuple(
        (field.number, each if field.enum_type and type(each) is int else hasattr(each, "ListFields") and _layout(each))
        for field, each in message.ListFields()
    )


def _class_name(cls: type) -> ClassName:
    return module_of(cls), cls.__qualname__


def _pickled(value: Any) -> tuple[bytes, bool]:
    """Returns its pickle, which is empty if there is no small one, and whether that has stand-ins."""
    with suppress(Exception):  # it is too large, or a class refuses in its own way
        # Only now, since this imports protobuf, and the tests may choose its implementation.
        from protocov.collectors.copies import pickled

        return pickled(value, _LARGEST)
    return b"", False


def start(session: str) -> None:
    watcher = Watcher(session, read_bytes(os.path.join(session, WATCH_FILE)).decode().split())
    monitoring = getattr(sys, "monitoring", None)  # from Python 3.12
    if monitoring and not monitoring.get_tool(_TOOL):
        watcher.monitor(monitoring)
    else:
        threading.setprofile(watcher.see_call)
        sys.setprofile(watcher.see_call)
