"""Supports our generated builders. Their fields follow from which accessors ran, so they need few hooks."""

from __future__ import annotations

from types import CodeType
from typing import Any

from protocov.codegen.marks import RUNTIME_FILE, RUNTIME_MODULE
from protocov.collectors.probe import journal, origins
from protocov.collectors.probe.fields.observing import failed
from protocov.collectors.probe.fields.traced_files import BUILDERS
from protocov.collectors.probe.imports import Hooks
from protocov.collectors.probe.origins import HELPER, INTERNAL
from protocov.collectors.probe.runtime import Runtime, module_of
from protocov.collectors.probe.stock import schemas
from protocov.collectors.probe.stock.messages import builder_pools, note_wire

_ACCESSOR_VERBS = ("get_", "has_", "contains_", "set_", "add_", "put_", "merge_")
_WHOLE_MERGES = frozenset(("merge_from", "merge_from_bytes", "merge_from_pb2", "merge_unknown_fields"))
_RUNTIME_HELPERS = frozenset(("which", "set_field", "set_element", "add_element", "_put"))


class Builders(Runtime):
    """Under `mutate`, an accessor acts for its caller on the stock message inside, where the stock hooks see it."""

    name = calls = "builders"
    parsing = "{cls}.parse_from({wire})"
    serializing = "{message}.to_bytes()"

    def import_hooks(self) -> Hooks:
        return ((f".{RUNTIME_MODULE}", _adopt),)

    def origin_of(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        if code.co_filename.endswith(RUNTIME_FILE):
            is_helper = code.co_name in _RUNTIME_HELPERS
        elif "_rt" in namespace and "_DESCRIPTOR" in namespace:  # a builder module
            is_helper = code.co_name.startswith(_ACCESSOR_VERBS) and code.co_name not in _WHOLE_MERGES
        else:
            return None
        return HELPER if origins.follows_builders and is_helper else INTERNAL

    def owns(self, cls: type) -> bool:
        return _has_base(cls, "Message") or is_builder(cls)

    def storage_class(self, cls: Any) -> Any:
        return type(cls._new_data())

    def storage_of(self, message: Any) -> Any:
        return message._data

    def wrapped(self, cls: Any, storage: Any) -> Any:
        return cls._wrap(storage)

    def note_round_trip(self, message: Any) -> None:
        note_wire(BUILDERS, message._data, "serialized", "parsed")


def is_builder(cls: type) -> bool:
    return _has_base(cls, "Builder")


def _has_base(cls: type, name: str) -> bool:
    named = (base for base in cls.__mro__[1:] if base.__name__ == name)
    return any(module_of(base).rpartition(".")[2] == RUNTIME_MODULE for base in named)


def _adopt(runtime: Any) -> None:
    builder_pools.append(runtime._POOL)
    runtime.observer = _observe
    if origins.follows_builders:
        schemas.hook_runtime()


def _observe(event: str, subject: Any, detail: Any) -> None:
    """The generated runtime reports what the lines of its accessors do not show."""
    try:
        if event == "enum":
            journal.note((BUILDERS, subject, detail))
        elif detail is None:
            note_wire(BUILDERS, subject, event)
        else:
            journal.note((BUILDERS, subject.DESCRIPTOR.full_name, detail, event, ""))
    except Exception as error:
        failed(error)
