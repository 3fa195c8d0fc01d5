"""Hooks each stock message class as it is made, after checking that hooks work on this protobuf."""

from __future__ import annotations

import base64
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from protocov.codegen.descriptors import is_protobufs_own
from protocov.collectors.probe import journal, origins
from protocov.collectors.probe.message_hooks import hook_message
from protocov.collectors.probe.traced_fields import fields_of
from protocov.collectors.probe.wrapping import Function, replace

_hooked: set[type] = set()
_announced: set[tuple[str, bool]] = set()


def hook_symbol_database(module: Any) -> None:
    """Every protoc since version 3 has registered its classes there, before any stub can bind their methods."""
    replace(module.SymbolDatabase, "RegisterMessage", _registering)


def hook_builder(module: Any) -> None:
    """This also sees the files that declare only enums."""
    replace(module, "BuildTopDescriptorsAndMessages", _building)


def hook_factory(module: Any) -> None:
    for name in ("GetMessageClass", "GetMessageClassesForFiles", "GetMessages"):
        replace(module, name, _making)


def adopt_loaded_modules() -> None:
    """For modules that were imported before the probe started."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("DESCRIPTOR") if name.endswith("_pb2") and module else None
        if file is not None and hasattr(file, "serialized_pb") and _announce(file, vars(module)):
            _hook(map(_class_of, file.message_types_by_name.values()), follow_all=True)


def _registering(original: Function) -> Function:
    def hook(self: Any, message: Any) -> Any:
        if _announce(message.DESCRIPTOR.file, _creator()):
            _hook([message], follow_all=False)
        return original(self, message)

    return hook


def _building(original: Function) -> Function:
    def hook(file: Any, *args: Any, **kwargs: Any) -> Any:
        _announce(file, _creator())
        return original(file, *args, **kwargs)

    return hook


def _making(original: Function) -> Function:
    def hook(*args: Any, **kwargs: Any) -> Any:
        made = original(*args, **kwargs)
        if origins.caller_origin():
            classes = made.values() if isinstance(made, dict) else [made]
            _hook([cls for cls in classes if _announce(cls.DESCRIPTOR.file, {})], follow_all=True)
        return made

    return hook


def _creator() -> dict[str, Any]:
    frame = origins.outside_protobuf(sys._getframe())
    return frame.f_globals if frame else {}


def _announce(file: Any, namespace: dict[str, Any]) -> bool:
    """Puts the file's schema in the journal. False if its classes are not to be hooked."""
    if file.name.startswith("google/protobuf/"):
        return False
    if (file.name, bool(namespace)) not in _announced:
        _announced.add((file.name, bool(namespace)))
        descriptor = base64.b64encode(file.serialized_pb).decode()
        journal.record("schema", descriptor, namespace.get("__name__", ""), str(namespace.get("__file__") or ""))
    return _hooks_work()


def _hook(classes: Iterable[Any], follow_all: bool) -> None:
    """Well-known types are hooked where a field holds one: a write to them is a write of that field."""
    pending = list(classes)
    while pending:
        cls = pending.pop()
        if cls in _hooked:
            continue
        _hooked.add(cls)
        hook_message(cls)
        held = [field.type for field in fields_of(cls.DESCRIPTOR).values() if field.type]
        nested = [each for each in cls.DESCRIPTOR.nested_types if not each.GetOptions().map_entry]
        pending.extend(_class_of(each) for each in held + nested * follow_all if follow_all or is_protobufs_own(each))


def _class_of(descriptor: Any) -> Any:
    from google.protobuf import message_factory

    return message_factory.GetMessageClass(descriptor)


@cache
def _hooks_work() -> bool:
    from google.protobuf import __version__

    from protocov.collectors.probe.self_check import hook_containers_and_check

    try:
        hook_containers_and_check()
    except Exception as error:  # whatever an unknown runtime does, the program must go on
        journal.record("broken", __version__, f"{type(error).__name__}: {error}")
        return False
    return True
