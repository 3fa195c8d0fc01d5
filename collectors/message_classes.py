"""Turns the messages of any runtime into stock messages and back, for the engine and the audit.

This imports no protobuf, so it can watch a program that has not.
"""

from __future__ import annotations

from typing import Any

from protocov.codegen.marks import MODULE_ENDING, RUNTIME_FILE
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.runtimes import runtime_of
from protocov.collectors.probe.runtimes.builders import is_builder

BUILDER = "builder"
GENERATED_FILES = ("_pb2.py", "_pb2_grpc.py", MODULE_ENDING, RUNTIME_FILE)
# The methods by which each kind of message class goes to and from bytes.
SERIALIZING = frozenset(("SerializeToString", "SerializePartialToString", "serialize", "to_bytes"))
PARSING = frozenset(("ParseFromString", "MergeFromString", "FromString", "deserialize", "parse_from"))


def kind_of(cls: Any) -> str:
    """Returns BUILDER for a Builder, the name of its runtime for a message class, and "" for anything else."""
    runtime = runtime_of(cls)
    return "" if runtime is None else BUILDER if cls.__name__ == "Builder" and is_builder(cls) else runtime.name


def runtime_for(cls: Any) -> Runtime:
    if runtime := runtime_of(cls):
        return runtime
    raise TypeError(f"{cls!r} is no message class")


def storage_class(cls: Any) -> Any:
    """Returns the stock class with the same fields, or None for anything but a message class or a Builder."""
    runtime = runtime_of(cls)
    return runtime and runtime.storage_class(cls)


def storage_of(value: Any) -> Any:
    """Returns a stock message with the same content, or None for anything but a message or a builder."""
    runtime = runtime_of(type(value))
    return runtime and runtime.storage_of(value)


def message_name(value: object) -> str:
    """Returns the full name of a message's type, and "" for any other value. The value may be only half built."""
    runtime = runtime_of(type(value))
    return runtime.full_name(type(value)) if runtime else ""


def wrapped(cls: Any, data: Any) -> Any:
    """Returns the stock message `data` as an instance of `cls`."""
    return runtime_for(cls).wrapped(cls, data)


def can_pass_on(cls: Any, value: Any) -> bool:
    return runtime_for(cls).can_pass_on(cls, value)
