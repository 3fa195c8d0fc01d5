"""Holds the insides of protobuf that we use. It has no public way to see a class being made or a field used."""

from __future__ import annotations

import sys
from types import CodeType
from typing import Any

from protocov.collectors.probe.origins import HELPER, INTERNAL
from protocov.collectors.probe.unmocked import os

# Each generated module calls this function of this module. Nothing else sees a file that declares only enums.
BUILDER_MODULE, BUILDER_FUNCTION = "google.protobuf.internal.builder", "BuildTopDescriptorsAndMessages"
# Its `Type()` names the implementation in use. The environment variable is only a wish.
IMPLEMENTATION_MODULE = "google.protobuf.internal.api_implementation"
_PYTHON_METACLASS_MODULE = "google.protobuf.internal.python_message"
# These act for their caller, as `Timestamp.FromDatetime` does.
_HELPER_MODULES = frozenset(
    (
        *("well_known_types", "field_mask", "any", "duration", "timestamp", "proto", "proto_json", "proto_text"),
        *("message_factory", "proto_builder", "reflection", "symbol_database"),
    )
)
_COPIES_MASKED_FIELDS = "_MergeMessage"


def check_loaded() -> None:
    """Raises if protobuf has made classes without the modules that we wait for."""
    missing = [name for name in (BUILDER_MODULE, IMPLEMENTATION_MODULE) if name not in sys.modules]
    if missing and "google.protobuf.descriptor_pb2" in sys.modules:
        raise ImportError(f"this version of protobuf lacks {missing[0]}")


def is_pure_python(cls: type) -> bool:
    return type(cls).__module__ == _PYTHON_METACLASS_MODULE


def native_base(cls: type) -> Any:
    """Returns the type in C that all of upb's message classes get their methods from. No module exports it."""
    return cls.__mro__[1]


def default_pool() -> Any:
    return sys.modules["google.protobuf.descriptor_pool"].Default()


def origin_of(code: CodeType, namespace: dict[str, Any]) -> str | None:
    if "/google/protobuf/" not in code.co_filename.replace(os.sep, "/"):
        return None
    is_helper = str(namespace.get("__name__")).rpartition(".")[2] in _HELPER_MODULES
    return HELPER if is_helper and code.co_name != _COPIES_MASKED_FIELDS else INTERNAL
