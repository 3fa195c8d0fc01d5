"""Copies a record or a message with other text and numbers in it, so that what a test supplied need not be shown."""

from __future__ import annotations

import datetime
import enum
import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType
from typing import Any

from google.protobuf import message_factory

from protocov.collectors.message_classes import kind_of, storage_of, wrapped
from protocov.collectors.roundtrip.record_shapes import Shape

Scalar = str | bytes | int | float | datetime.date
Replace = Callable[[Any], Any]
_SCALARS = (str, bytes, int, float)
_WITHOUT_DATA = (type, FunctionType, BuiltinFunctionType, enum.Enum, Shape, datetime.tzinfo, datetime.time)
_SHORTEST_TELLING = 3


def substituted(value: Any, replace: Replace) -> Any:
    """Returns a deep copy in which each telling scalar has gone through `replace`."""
    data, parts = _take_apart(value, replace)
    assembler = _Assembler(io.BytesIO(data))
    assembler.parts = parts
    return assembler.load()


def scalars_in(value: Any) -> list[Scalar]:
    """Returns the distinct ones that could tell something, unlike a flag, a small number or an enum's member."""
    found: dict[Scalar, None] = {}
    with suppress(Exception):  # it holds something that cannot be copied
        _take_apart(value, lambda scalar: found.setdefault(scalar) or scalar)
    return list(found)


def texts_in(value: Any) -> list[str | bytes]:
    return [each if isinstance(each, bytes) else str(each) for each in scalars_in(value)]


def _take_apart(value: Any, replace: Replace) -> tuple[bytes, list[Any]]:
    """Pickling is the one way to reach all that an object of any class holds."""
    data = io.BytesIO()
    walker = _Walker(data, lambda scalar: replace(scalar) if _is_telling(scalar) else scalar)
    walker.dump(value)
    return data.getvalue(), walker.parts


def _is_telling(scalar: Any) -> bool:
    if isinstance(scalar, str | bytes):
        return len(scalar) >= _SHORTEST_TELLING
    return sum(map(str.isdigit, str(scalar).strip("-0."))) >= _SHORTEST_TELLING


class _Walker(pickle.Pickler):
    def __init__(self, file: io.BytesIO, replace: Replace) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.parts: list[Any] = []
        self._replace = replace
        self._classes: set[type] = {dict, list, tuple, set, frozenset, bool, type(None)}
        self._attributes: set[str] = set()  # their names are pickled as text too

    def persistent_id(self, value: Any) -> int | None:
        cls = type(value)
        if cls is str and value in self._attributes:
            return None
        if cls in _SCALARS or cls in (datetime.date, datetime.datetime):
            self.parts.append(self._replace(value))
        elif cls is bytearray:
            self.parts.append(bytearray(self._replace(bytes(value))))
        elif kind_of(cls):
            self.parts.append(wrapped(cls, _message_with(storage_of(value), self._replace)))
        elif isinstance(value, _WITHOUT_DATA):
            self.parts.append(value)
        else:
            self._attributes.update(getattr(value, "__dict__", ()))
            if cls not in self._classes:
                self._classes.add(cls)
                self._attributes.update(dir(cls))
            return None
        return len(self.parts) - 1


class _Assembler(pickle.Unpickler):
    parts: list[Any]

    def persistent_load(self, index: int) -> Any:
        return self.parts[index]


def _message_with(message: Any, replace: Replace) -> Any:
    """Unknown fields are left behind."""
    copy = type(message)()
    if message.DESCRIPTOR.full_name == "google.protobuf.Any":
        with suppress(Exception):  # its type is not loaded, or its bytes are no message
            packed = message.DESCRIPTOR.file.pool.FindMessageTypeByName(message.TypeName())
            inner = _message_with(message_factory.GetMessageClass(packed).FromString(message.value), replace)
            return type(message)(type_url=message.type_url, value=inner.SerializePartialToString())
    for field, value in message.ListFields():
        if field.is_extension:
            continue
        target = getattr(copy, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            of_values = field.message_type.fields_by_name["value"]
            for key in sorted(value):
                if of_values.message_type:
                    target[replace(key)].MergeFrom(_element(of_values, value[key], replace))
                else:
                    target[replace(key)] = _element(of_values, value[key], replace)
        elif hasattr(target, "extend") and not hasattr(target, "DESCRIPTOR"):
            target.extend(_element(field, each, replace) for each in value)
        elif field.message_type:
            target.SetInParent()
            target.MergeFrom(_element(field, value, replace))
        else:
            setattr(copy, field.name, _element(field, value, replace))
    return copy


def _element(field: Any, value: Any, replace: Replace) -> Any:
    if field.message_type:
        return _message_with(value, replace)
    return value if field.enum_type else replace(value)
