"""Supports the generated classes beside this file. It needs only protobuf."""

from __future__ import annotations

import enum
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

from google.protobuf import descriptor_pool, message_factory, unknown_fields
from google.protobuf import message as pb2_message
from google.protobuf.descriptor import Descriptor as Descriptor
from google.protobuf.descriptor import FieldDescriptor as FieldDescriptor
from google.protobuf.descriptor import OneofDescriptor as OneofDescriptor

Pb2: TypeAlias = pb2_message.Message
Pb2T = TypeVar("Pb2T", bound=Pb2)
DefaultT = TypeVar("DefaultT")
_EnumT = TypeVar("_EnumT", bound="ClosedEnum")
_T = TypeVar("_T")

# The default pool would refuse a file that the application's own _pb2 module also registers.
_POOL = descriptor_pool.DescriptorPool()

# Set under `protocov run`, to report what line coverage cannot see. None otherwise.
observer: Callable[[str, Any, Any], None] | None = None


class UninitializedMessageError(pb2_message.EncodeError, ValueError):
    """`build` was called while required fields were missing."""


class _Holder:
    """Keeps its fields in a protobuf message of the private pool."""

    __slots__ = ("_data",)
    _data: Any
    _name: ClassVar[str]

    @classmethod
    def _new_data(cls) -> Any:
        return _data_class(cls._name)()

    @classmethod
    def _wrap(cls, data: Any) -> Self:
        holder = object.__new__(cls)
        object.__setattr__(holder, "_data", data)
        return holder

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self._data.SerializePartialToString())

    def __repr__(self) -> str:
        fields = " ".join(line.strip() for line in str(self._data).splitlines())
        return f"{type(self).__qualname__}({fields})"


class Message(_Holder):
    __slots__ = ()

    def __init__(self) -> None:
        object.__setattr__(self, "_data", self._new_data())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__qualname__} is immutable; edit a copy from to_builder()")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return _canonical(self._data) == _canonical(other._data)

    def __hash__(self) -> int:
        return hash(_canonical(self._data))


class Builder(_Holder):
    __slots__ = ()


class ClosedEnum(enum.IntEnum):
    """A field of this kind of enum holds only the declared numbers."""

    __full_name__: str


class OpenEnum(ClosedEnum):
    """A field of this kind of enum keeps numbers from a newer schema, as members named UNRECOGNIZED."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = "UNRECOGNIZED", value
        return member

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), (int(self),)


def register(descriptor: bytes | None, *well_known: ModuleType) -> None:
    """Adds a file to the private pool, after the well-known files that it imports."""
    for module in well_known:
        _register_stock(module.DESCRIPTOR)
    if descriptor:
        _POOL.AddSerializedFile(descriptor)


def wrong_type(where: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{where} takes {expected}, not {type(value).__qualname__}")


def uninitialized(data: Any) -> UninitializedMessageError:
    missing = ", ".join(data.FindInitializationErrors())
    return UninitializedMessageError(f"{data.DESCRIPTOR.full_name} is missing required fields: {missing}")


def copy(data: Any) -> Any:
    duplicate = type(data)()
    duplicate.CopyFrom(data)
    return duplicate


def serialize(data: Any) -> bytes:
    if observer:
        observer("serialized", data, None)
    return _canonical(data)


def parse(holder: type[_Holder], wire: bytes | bytearray | memoryview) -> Any:
    data = holder._new_data()
    data.MergeFromString(bytes(wire))
    if observer:
        observer("parsed", data, None)
    return data


def is_pb2(value: object, full_name: str) -> bool:
    return isinstance(value, Pb2) and value.DESCRIPTOR.full_name == full_name


def is_pb2_class(value: object, full_name: str) -> bool:
    return isinstance(value, type) and issubclass(value, Pb2) and is_pb2(value(), full_name)


def from_pb2(message: Pb2) -> Any:
    data = _data_class(message.DESCRIPTOR.full_name)()
    data.MergeFromString(message.SerializePartialToString())
    return data


def to_pb2(cls: type[Pb2T], data: Any) -> Pb2T:
    message = cls()
    message.MergeFromString(data.SerializePartialToString())
    return message


def is_enum(value: object, cls: type[int]) -> bool:
    """Returns whether the value is a member of `cls` or a plain number. A member of another enum is a mistake."""
    return type(value) is int or type(value) is cls


def member(cls: type[_EnumT], number: int) -> _EnumT:
    found = cls(number)
    if observer:
        observer("enum", cls.__full_name__, int(number))
    return found


def text(value: str | bytes) -> str:
    """Returns a string field's value as text. Outside proto3 it may be invalid UTF-8, which comes as bytes."""
    return value if isinstance(value, str) else value.decode(errors="replace")


def utf8(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def is_nonzero(value: float) -> bool:
    """Returns whether a float goes on the wire, as minus zero does."""
    return value != 0 or math.copysign(1, value) < 0


def listed(where: str, values: Iterable[_T]) -> list[_T]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise wrong_type(where, "a collection of values", values)
    return list(values)


def pairs(where: str, values: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    if not isinstance(values, Mapping):
        raise wrong_type(where, "a mapping", values)
    return list(values.items())


def which(data: Any, oneof: str) -> Any:
    arm = data.WhichOneof(oneof)
    if observer and arm:
        observer("has", data, arm)
    return arm


def merge_one(data: Any, source: Any, name: str) -> None:
    """Merges one field without decoding it, since its text may be invalid UTF-8."""
    value = getattr(source, name)
    if isinstance(value, str):
        setattr(data, name, value)
        return
    part = _keeping(source, lambda field: field.name == name and not field.is_extension)
    unknown = len(unknown_bytes(part))
    wire = part.SerializePartialToString()
    # Unknown fields are serialized last.
    data.MergeFromString(wire[: len(wire) - unknown])


def merge_undeclared(data: Any, source: Any) -> None:
    """Merges extensions and unknown fields."""
    if source.DESCRIPTOR.extension_ranges or len(unknown_fields.UnknownFieldSet(source)):
        data.MergeFrom(_keeping(source, lambda field: field.is_extension))


def unknown_bytes(data: Any) -> bytes:
    return _canonical(_keeping(data, lambda field: False))


def only_unknown(data: Any, wire: bytes) -> Any:
    parsed = type(data)()
    parsed.MergeFromString(wire)
    if declared := [field.name for field, _ in parsed.ListFields() if not field.is_extension]:
        raise ValueError(f"These bytes hold declared fields ({', '.join(declared)}); use merge_from_bytes")
    return parsed


def without_unknown(data: Any) -> Any:
    """Copies a message without its unknown fields. DiscardUnknownFields would drop nested messages' too."""
    wire = data.SerializePartialToString()
    known = type(data)()
    known.MergeFromString(wire[: len(wire) - len(unknown_bytes(data))])
    return known


def find_field(data: Any, field: str | FieldDescriptor) -> Any:
    message = data.DESCRIPTOR
    name = _short_name(message, field)
    if name not in message.fields_by_name:
        raise ValueError(f"{message.full_name} has no field {name!r}")
    return message.fields_by_name[name]


def find_oneof(data: Any, oneof: str | OneofDescriptor) -> str:
    message = data.DESCRIPTOR
    name = _short_name(message, oneof)
    if name not in message.oneofs_by_name:
        raise ValueError(f"{message.full_name} has no oneof {name!r}")
    return name


def find_list(data: Any, field: str | FieldDescriptor) -> Any:
    found = find_field(data, field)
    if not _is_repeated(found) or _is_map(found):
        raise ValueError(f"{found.full_name} is not a repeated field; use set_field")
    return found


def set_field(data: Any, field: Any, value: Any) -> None:
    # Staged first, so that a bad value leaves the builder as it was.
    if _is_map(field):
        element = field.message_type.fields_by_name["value"]
        value = {key: _element(element, item) for key, item in pairs(field.full_name, value)}
    elif _is_repeated(field):
        value = [_element(field, item) for item in listed(field.full_name, value)]
    else:
        value = _element(field, value)
    staged = type(data)()
    _put(staged, field, value)
    if _is_repeated(field):
        data.ClearField(field.name)
    _put(data, field, value)
    _report("set", data, field)


def set_element(data: Any, field: Any, index: int, value: object) -> None:
    items, element = getattr(data, field.name), _element(field, value)
    if field.message_type:
        items[index].CopyFrom(element)
    else:
        items[index] = element
    _report("set", data, field)


def add_element(data: Any, field: Any, value: object) -> None:
    getattr(data, field.name).append(_element(field, value))
    _report("add", data, field)


def _short_name(message: Any, given: Any) -> str:
    if not isinstance(given, str | FieldDescriptor | OneofDescriptor):
        raise wrong_type(message.full_name, "a name or a descriptor", given)
    return given if isinstance(given, str) else str(given.full_name).removeprefix(f"{message.full_name}.")


def _put(data: Any, field: Any, value: Any) -> None:
    current = getattr(data, field.name)
    if _is_map(field):
        for key, item in value.items():
            if isinstance(item, Pb2):
                current[key].CopyFrom(item)
            else:
                current[key] = item
    elif _is_repeated(field):
        current.extend(value)
    elif field.message_type:
        current.CopyFrom(value)
    else:
        setattr(data, field.name, value)


def _element(field: Any, value: object) -> Any:
    if field.message_type:
        message = value._data if isinstance(value, _Holder) else value
        if not isinstance(message, Pb2) or not is_pb2(message, field.message_type.full_name):
            raise wrong_type(field.full_name, field.message_type.full_name, value)
        return from_pb2(message)
    if value is None:
        raise wrong_type(field.full_name, "a value", value)
    if observer and field.enum_type and isinstance(value, int):
        observer("enum", field.enum_type.full_name, int(value))
    return value


def _report(operation: str, data: Any, field: Any) -> None:
    if observer:
        observer(operation, data, field.name)


def _keeping(data: Any, keep: Callable[[Any], bool]) -> Any:
    part = copy(data)
    for field, _ in part.ListFields():
        if keep(field):
            continue
        if field.is_extension:
            part.ClearExtension(field)
        else:
            part.ClearField(field.name)
    return part


def _is_repeated(field: Any) -> bool:
    # protobuf 5 has only `label`, and protobuf 7 only `is_repeated`.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _canonical(data: Any) -> bytes:
    wire: bytes = data.SerializePartialToString(deterministic=True)
    return wire


def _restore(cls: type[_Holder], wire: bytes) -> _Holder:
    data = cls._new_data()
    data.MergeFromString(wire)
    return cls._wrap(data)


@functools.cache
def _data_class(full_name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(full_name))


@functools.cache
def _register_stock(file: Any) -> None:
    for dependency in file.dependencies:
        _register_stock(dependency)
    _POOL.AddSerializedFile(file.serialized_pb)
