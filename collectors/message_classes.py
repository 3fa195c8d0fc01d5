"""The three kinds of message class: stock `_pb2`, proto-plus and generated. Each keeps its data in a stock message.

Only classes are asked, never their instances, which may be mocks. This imports no protobuf, so it can watch a program
that has not.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from protocov.codegen.marks import MODULE_ENDING, RUNTIME_FILE, RUNTIME_MODULE

STOCK, PROTO_PLUS, GENERATED, BUILDER = "stock", "proto-plus", "generated", "builder"
GENERATED_FILES = ("_pb2.py", "_pb2_grpc.py", MODULE_ENDING, RUNTIME_FILE)


def kind_of(cls: Any) -> str:
    """Returns what kind of message class or Builder this is, or "" if it is neither."""
    return _kind_of(cls) if issubclass(type(cls), type) and isinstance(cls, Hashable) else ""


def storage_class(cls: Any) -> Any:
    """Returns the stock class behind a message class or a Builder, or else None."""
    kind = kind_of(cls)
    if kind in (GENERATED, BUILDER):
        return type(cls._new_data())
    return cls.pb() if kind == PROTO_PLUS else cls if kind else None


def storage_of(value: Any) -> Any:
    """Returns the stock message that a value is or holds, or None if it is no message or builder."""
    kind = kind_of(type(value))
    if kind in (GENERATED, BUILDER):
        return value._data
    return type(value).pb(value) if kind == PROTO_PLUS else value if kind else None


def message_name(value: object) -> str:
    """Returns the full name of a message's type, and "" for any other value."""
    cls = storage_class(type(value))  # the value itself may be only half built
    return "" if cls is None else cls.DESCRIPTOR.full_name


def wrapped(cls: Any, data: Any) -> Any:
    """Returns the stock message `data` as an instance of `cls`."""
    kind = kind_of(cls)
    return data if kind == STOCK else cls.wrap(data) if kind == PROTO_PLUS else cls._wrap(data)


def can_pass_on(cls: Any, well_known: Any) -> bool:
    # proto-plus turns well-known types into Python's own, and itself damages some: a time before 1970, for one.
    if kind_of(cls) != PROTO_PLUS:
        return True
    marshal, its_class = cls.meta.marshal, type(well_known)
    return bool(marshal.to_proto(its_class, marshal.to_python(its_class, well_known)) == well_known)


@lru_cache(maxsize=4096)
def _kind_of(cls: Any) -> str:
    bases = {(str(base.__module__).rpartition(".")[2], base.__name__): base for base in cls.__mro__[1:]}
    if (RUNTIME_MODULE, "Message") in bases:
        return GENERATED
    if (RUNTIME_MODULE, "Builder") in bases:
        return BUILDER
    modules = {base.__module__ for base in bases.values() if base.__name__ == "Message"}
    if "proto.message" in modules:
        return PROTO_PLUS if cls.pb() is not None else ""
    return STOCK if "google.protobuf.message" in modules and getattr(cls, "DESCRIPTOR", None) else ""
