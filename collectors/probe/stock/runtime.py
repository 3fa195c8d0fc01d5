"""Holds what upb and the pure-Python implementation of Google's runtime have in common."""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.traced_fields import TracedField
from protocov.collectors.probe.fields.traced_files import PB2, STOCK
from protocov.collectors.probe.imports import Hooks
from protocov.collectors.probe.libraries import protobuf
from protocov.collectors.probe.runtime import Drop, Runtime, module_of
from protocov.collectors.probe.stock import schemas
from protocov.collectors.probe.stock.container_hooks import READING, WRITING
from protocov.collectors.probe.stock.format_hooks import hook_format
from protocov.collectors.probe.stock.messages import fields_of, note_wire

_FETCHES = ("__getattribute__", "__getattr__")
# The methods that take a field's name, and those that act on the field's own sub-message or container.
_BY_NAME = {"read": (*_FETCHES, "HasField", "__contains__"), "write": (*_FETCHES, "__setattr__", "ClearField")}
_ON_VALUE = {
    "read": (*READING, "__getitem__"),
    "write": (*WRITING, "__getitem__", "CopyFrom", "SetInParent", "ParseFromString", "MergeFromString"),
}


class Stock(Runtime):
    name = calls = STOCK
    serializing = "{message}.SerializePartialToString()"
    is_pure_python = False

    def hook_classes(self, sample: Any) -> None:
        """Hooks the containers and all message classes, present and future. `sample` has a field of each kind."""
        raise NotImplementedError

    def import_hooks(self) -> Hooks:
        return (
            (protobuf.IMPLEMENTATION_MODULE, self._implementation_chosen),
            ("google.protobuf.json_format", hook_format),
            ("google.protobuf.text_format", hook_format),
            *schemas.IMPORT_HOOKS,
        )

    def _implementation_chosen(self, module: Any) -> None:
        if (module.Type() == "python") == self.is_pure_python:
            schemas.implementations[module] = self

    def origin_of(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        return protobuf.origin_of(code, namespace)

    def before_saving(self) -> None:
        protobuf.check_loaded()

    def stand_in(self, drop: Drop, method: str, receiver: Any, args: tuple[Any, ...]) -> Any:
        return stand_in(drop, method, receiver, args)

    def name_of(self, receiver: Any) -> str | None:
        return name_of(receiver)

    def owns(self, cls: type) -> bool:
        has_base = any(
            (module_of(base), base.__name__) == ("google.protobuf.message", "Message") for base in cls.__mro__
        )
        is_ours = has_base and protobuf.is_pure_python(cls) == self.is_pure_python
        return is_ours and bool(getattr(cls, "DESCRIPTOR", None))

    def note_round_trip(self, message: Any) -> None:
        note_wire(PB2, message, "serialized", "parsed")

    def source_of(self, cls: str, storage: Any, imported: Callable[[str, str], str]) -> str:
        return parsing_text(storage, f"{cls}()", imported)


def parsing_text(storage: Any, empty: str, imported: Callable[[str, str], str]) -> str:
    """Returns an expression that parses the message's text format into the expression `empty`."""
    from google.protobuf import text_format

    text = text_format.MessageToString(storage, as_one_line=True, as_utf8=True)
    return f"{imported('google.protobuf', 'text_format.Parse')}({text!r}, {empty})"


def name_of(receiver: Any) -> str | None:
    return fields_of(receiver).name if _is_message(receiver) else None


def stand_in(drop: Drop, method: str, receiver: Any, args: tuple[Any, ...]) -> Any:
    """Returns a message or a container that nobody else holds: an empty one for a read, and a copy for a write."""
    found = (
        _for_message(drop, method, receiver, args) if _is_message(receiver) else _for_container(drop, method, receiver)
    )
    links.forget(found)
    return found


def _for_message(drop: Drop, method: str, message: Any, args: tuple[Any, ...]) -> Any:
    fields = fields_of(message)
    if method in _BY_NAME[drop.operation]:
        field = fields.spelled(args[0]) if args and isinstance(args[0], str) else None
        if field is None or not field.is_dropped_by(drop):
            return None
        if drop.operation == "read" or method not in _FETCHES:
            return type(message)()
        return _holding(field, field.value_in(message)) if field.is_composite else None
    if drop.operation == "read" and fields.name == drop.message:
        if method == "WhichOneof" and message.WhichOneof(*args) == drop.field:
            return type(message)()
        if method == "ListFields":
            rest = type(message)()
            rest.CopyFrom(message)
            rest.ClearField(drop.field)
            return rest
    return type(message)() if drop.operation == "write" and _is_linked(drop, method, message) else None


def _for_container(drop: Drop, method: str, container: Any) -> Any:
    if not _is_linked(drop, method, container):
        return None
    field = links.by_id[id(container)].field
    if field.opaque:  # its fetch is mutated instead
        return None
    return field.value_in(_holding(field, container if drop.operation == "write" else None))


def _is_linked(drop: Drop, method: str, value: Any) -> bool:
    link = links.by_id.get(id(value))
    return method in _ON_VALUE[drop.operation] and link is not None and link.field.is_dropped_by(drop)


def _is_message(value: Any) -> bool:
    return hasattr(type(value), "ListFields")


def _holding(field: TracedField, value: Any) -> Any:
    """Returns a new message with a copy of the value in this field."""
    cls: Any = field.owner.cls()
    message = cls()
    if value is not None:
        field.value_in(message).MergeFrom(value)
    return message
