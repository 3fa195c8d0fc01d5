"""The three kinds of message class: stock `_pb2`, proto-plus and generated. Each keeps its data in a stock message."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from google.protobuf.message import Message


def is_stock(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, Message) and getattr(cls, "DESCRIPTOR", None) is not None


def is_proto_plus(cls: Any) -> bool:
    return type(cls).__module__ == "proto.message" and cls.pb() is not None


def is_generated(cls: Any) -> bool:
    return isinstance(cls, type) and hasattr(cls, "_new_data") and hasattr(cls, "new_builder")


def storage_class(cls: Any) -> Any:
    """None for anything but a message class."""
    if is_stock(cls):
        return cls
    if is_proto_plus(cls):
        return cls.pb()
    return type(cls._new_data()) if is_generated(cls) else None


def storage_of(value: Any) -> Any:
    """The stock message itself, or the one inside another kind of message or a builder. None for anything else."""
    if is_proto_plus(type(value)):
        return type(value).pb(value)
    inner = value if isinstance(value, Message) else getattr(value, "_data", None)
    return inner if isinstance(inner, Message) else None


def wrapped(cls: Any, data: Any) -> Any:
    """The stock message `data` as an instance of `cls`."""
    if isinstance(data, cls):
        return data
    return cls.wrap(data) if is_proto_plus(cls) else cls._wrap(data)


def message_name(value: object) -> str:
    """The full name of a message's type, and "" for any other value. Only its class is asked, never the value."""
    cls: Any = type(value)
    return _name_of_class(cls) if isinstance(cls, Hashable) else ""


@lru_cache(maxsize=4096)
def _name_of_class(cls: Any) -> str:
    storage = storage_class(cls)
    return storage.DESCRIPTOR.full_name if storage else ""
