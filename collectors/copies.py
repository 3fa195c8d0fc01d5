"""Copies any record, message or argument, also with other text and numbers in it, so that a test's need not be shown.

Pickling is the one way to reach all that an object of any class holds.
"""

from __future__ import annotations

import copyreg
import datetime
import enum
import importlib
import io
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from google.protobuf import message_factory

from protocov.codegen.descriptors import element_of, is_map, is_repeated
from protocov.collectors.message_classes import kind_of, storage_of, wrapped
from protocov.collectors.probe.runtime import module_of

Scalar = str | bytes | int | float | datetime.date
Replace = Callable[[Any], Any]
_SCALARS = (str, bytes, int, float, datetime.date, datetime.datetime)
_SHORTEST_TELLING = 3  # characters or digits; anything shorter is in every output by chance
_LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}


class HoldsNoData:
    """Marks a class of ours whose objects a copy shares with the original."""


_WITHOUT_DATA = (type, FunctionType, BuiltinFunctionType, ModuleType, enum.Enum, datetime.tzinfo, datetime.time)


def pickled(value: Any, most_bytes: int = sys.maxsize) -> tuple[bytes, bool]:
    """Pickles even a client or a mock, and tells if a part that refuses has a stand-in. `pickle.loads` reads it."""
    data = bytearray()

    def write(part: bytes) -> None:
        data.extend(part)
        if len(data) > most_bytes:
            raise OverflowError

    pickler = _TolerantPickler(SimpleNamespace(write=write), pickle.DEFAULT_PROTOCOL)
    pickler.dump(value)
    return bytes(data), pickler.has_stand_ins


def substituted(value: Any, replace: Replace) -> Any:
    """Returns a deep copy in which each telling scalar has gone through `replace`."""
    data = io.BytesIO()
    walker = _Walker(data, replace)
    walker.dump(value)
    assembler = _Assembler(io.BytesIO(data.getvalue()))
    assembler.parts = walker.parts
    return assembler.load()


def scalars_in(value: Any) -> list[Scalar]:
    """Returns the distinct scalars that could tell something, unlike a flag, a small number or an enum's member."""
    found: dict[Scalar, None] = {}
    with suppress(Exception):  # it holds something that cannot be copied
        _Walker(io.BytesIO(), lambda scalar: found.setdefault(scalar) or scalar).dump(value)
    return list(found)


def texts_in(value: Any) -> list[str | bytes]:
    return [each if isinstance(each, bytes) else str(each) for each in scalars_in(value)]


def _is_telling(scalar: Any) -> bool:
    if isinstance(scalar, str | bytes):
        return len(scalar) >= _SHORTEST_TELLING
    return sum(map(str.isdigit, str(scalar).strip("-0."))) >= _SHORTEST_TELLING


class _TolerantPickler(pickle.Pickler):
    has_stand_ins = False

    def reducer_override(self, value: Any) -> Any:
        cls = type(value)
        if issubclass(cls, type | FunctionType):
            if "<" not in value.__qualname__:
                return NotImplemented
        elif "<" not in cls.__qualname__ and not _is_mock(value):
            with suppress(Exception):  # each class has its own way to refuse
                return NotImplemented if cls in copyreg.dispatch_table else _reduced(value)
        self.has_stand_ins = True
        return _stand_in(value)


def _reduced(value: Any) -> Any:
    """Asks an object how to pickle it, and undoes what that does to it, such as filling in a lazy id."""
    hooks = (getattr(type(value), name) for name in ("__getstate__", "__reduce__", "__reduce_ex__"))
    attributes = getattr(value, "__dict__", None) if FunctionType in map(type, hooks) else None
    if type(attributes) is not dict:  # a message answers with its class's
        return value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    before = dict(attributes)
    try:
        return value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    finally:
        for name in attributes.keys() - before.keys():
            del attributes[name]
        attributes.update((name, each) for name, each in before.items() if attributes.get(name, before) is not each)


def _stand_in(value: Any) -> Any:
    cls = type(value)
    if cls is ModuleType:
        return importlib.import_module, (value.__name__,)
    if cls in _LOCKS:
        return _LOCKS[cls], ()
    if _is_mock(value):
        return importlib.import_module(cls.__module__).MagicMock, (), _set_on_mock(value)
    state = getattr(value, "__dict__", {})
    if issubclass(cls, type | FunctionType) or not (state or "<" in cls.__qualname__):
        return type(None), ()
    if "<" in cls.__qualname__:  # a test's own class, which no other process can import
        inherited = {name: each for name, each in vars(cls).items() if type(each) in _SCALARS and name[:2] != "__"}
        return SimpleNamespace, (), inherited | state
    return vars(copyreg)["__newobj__"], (cls,), state


def _is_mock(value: Any) -> bool:
    return module_of(type(value)) == "unittest.mock" and hasattr(type(value), "assert_called")


def _set_on_mock(mock: Any) -> dict[str, Any]:
    """Returns the attributes that a test gave a mock. No public name lists them, or its children."""
    children = {name: each for name, each in vars(mock)["_mock_children"].items() if not name.startswith("__")}
    own = {name: each for name, each in vars(mock).items() if not name.startswith(("_mock_", "_spec_", "__"))}
    if type(result := vars(mock)["_mock_return_value"]).__name__ != "_SentinelObject":
        own["_mock_return_value"] = result
    return children | own | {"method_calls": []}


class _Walker(_TolerantPickler):
    """Takes the scalars, and what holds no data, out of the pickle and into `parts`."""

    def __init__(self, file: io.BytesIO, replace: Replace) -> None:
        super().__init__(file, pickle.DEFAULT_PROTOCOL)
        self.parts: list[Any] = []
        self._replace: Replace = lambda scalar: replace(scalar) if _is_telling(scalar) else scalar
        self._classes: set[type] = {dict, list, tuple, set, frozenset, bool, type(None)}
        self._names: set[str] = set()  # of attributes, which are pickled as text too

    def persistent_id(self, value: Any) -> int | None:
        cls = type(value)
        if cls is str and value in self._names:
            return None
        if cls in _SCALARS:
            self.parts.append(self._replace(value))
        elif cls is bytearray:
            self.parts.append(bytearray(self._replace(bytes(value))))
        elif kind_of(cls):
            self.parts.append(wrapped(cls, _message_with(storage_of(value), self._replace)))
        elif issubclass(cls, (*_WITHOUT_DATA, HoldsNoData)):
            self.parts.append(value)
        else:
            self._names.update(getattr(value, "__dict__", ()))
            if cls not in self._classes:
                self._classes.add(cls)
                self._names.update(dir(cls))
            return None
        return len(self.parts) - 1


class _Assembler(pickle.Unpickler):
    parts: list[Any]

    def persistent_load(self, index: int) -> Any:
        return self.parts[index]


def _message_with(message: Any, replace: Replace) -> Any:
    """Returns a copy of a stock message with its scalars replaced, and without its unknown fields."""
    if message.DESCRIPTOR.full_name == "google.protobuf.Any":
        with suppress(Exception):  # its type is not loaded, or its bytes are no message
            packed = message.DESCRIPTOR.file.pool.FindMessageTypeByName(message.TypeName())
            inner = _message_with(message_factory.GetMessageClass(packed).FromString(message.value), replace)
            return type(message)(type_url=message.type_url, value=inner.SerializePartialToString())
    copy = type(message)()
    for field, value in (each for each in message.ListFields() if not each[0].is_extension):
        kind, target, is_list = element_of(field), getattr(copy, field.name), is_repeated(field) and not is_map(field)
        for key, item in sorted(value.items()) if is_map(field) else enumerate(value if is_list else [value]):
            key = replace(key) if is_map(field) else None
            new = _message_with(item, replace) if kind.message_type else item if kind.enum_type else replace(item)
            if is_list:
                target.append(new)
            elif kind.message_type:
                (target if key is None else target[key]).CopyFrom(new)
            elif key is None:
                setattr(copy, field.name, new)
            else:
                target[key] = new
    return copy
