"""Notices each schema that gets classes. With the first one, it hooks the runtime and checks that the hooks work."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any

from protocov.collectors.probe import journal, origins
from protocov.collectors.probe.format_hooks import hook_format
from protocov.collectors.probe.observing import failed
from protocov.collectors.probe.proto_plus_hooks import hook_proto_plus
from protocov.collectors.probe.traced_fields import note_wire
from protocov.collectors.probe.traced_files import BUILDERS, PROTO_PLUS, builder_pools, traced_file
from protocov.collectors.probe.wrapping import Function, replace


def adopt_loaded_modules() -> None:
    """For modules that were imported before the probe started."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("DESCRIPTOR") if name.endswith("_pb2") and module else None
        if file is not None and hasattr(file, "serialized_pb"):
            _announce(file, vars(module))


def adopt_builders(runtime: Any) -> None:
    builder_pools.append(runtime._POOL)
    runtime.observer = _observe_builders
    if origins.follows_builders:
        _hook_runtime()


def _observe_builders(event: str, subject: Any, detail: Any) -> None:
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


def _hook_symbol_database(module: Any) -> None:
    """Modules from a protoc before 3.20 register each class there themselves."""

    def noticed(result: Any, database: Any, cls: Any) -> None:
        namespace = _creator()
        if namespace.get("DESCRIPTOR") is cls.DESCRIPTOR.file:
            _announce(cls.DESCRIPTOR.file, namespace)

    _after(module.SymbolDatabase, "RegisterMessage", noticed)


def _hook_builder(module: Any) -> None:
    """This also sees the files that declare only enums."""
    _after(module, "BuildTopDescriptorsAndMessages", lambda result, file, name, namespace: _announce(file, namespace))


def _hook_factory(module: Any) -> None:
    for name in ("GetMessageClass", "GetMessageClassesForFiles", "GetMessages"):
        replace(module, name, _making)


def _hook_proto_plus(package: Any) -> None:
    if hasattr(package, "MapField") and hasattr(package, "Marshal"):  # and not some project's own `proto`
        _after(package._file_info._FileInfo, "generate_file_pb", _announce_proto_plus)
        hook_proto_plus(package)


WATCHED: dict[str, Callable[[Any], None]] = {
    "google.protobuf.symbol_database": _hook_symbol_database,
    "google.protobuf.internal.builder": _hook_builder,
    "google.protobuf.message_factory": _hook_factory,
    "google.protobuf.json_format": hook_format,
    "google.protobuf.text_format": hook_format,
    "proto": _hook_proto_plus,
}


def _after(owner: Any, name: str, noticed: Function) -> None:
    def wrap(original: Function) -> Function:
        def hook(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            try:
                noticed(result, *args, **kwargs)
            except Exception as error:
                journal.report_failure("some messages", error)
            return result

        return hook

    replace(owner, name, wrap)


def _making(original: Function) -> Function:
    def hook(*args: Any, **kwargs: Any) -> Any:
        made = original(*args, **kwargs)
        caller = origins.find_caller()
        try:
            if caller.origin:
                classes = made.values() if isinstance(made, dict) else [made]
                _announce_made({cls.DESCRIPTOR.file for cls in classes}, caller)
        except Exception as error:
            journal.report_failure("some messages that were made at run time", error)
        return made

    return hook


def _creator() -> dict[str, Any]:
    """The globals of the code that called `RegisterMessage`."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(origins.OUR_FOLDERS):
        frame = frame.f_back
    return frame.f_globals if frame else {}


def _announce(file: Any, namespace: dict[str, Any], dialect: str = "stock") -> None:
    if traced := traced_file(file):
        traced.announce(str(namespace.get("__name__", "")), str(namespace.get("__file__") or ""), dialect)
        _hook_runtime()


def _announce_proto_plus(result: None, info: Any, new_class: Any, fallback_salt: str = "") -> None:
    pool = sys.modules["google.protobuf.descriptor_pool"].Default()
    module = sys.modules.get(new_class.__module__)
    _announce(pool.FindFileByName(info.descriptor.name), vars(module) if module else {}, PROTO_PLUS)


def _announce_made(files: set[Any], caller: origins.Caller) -> None:
    """Classes that the application makes at run time are the project's own, and so are those that they hold."""
    pending = list(files)
    while pending:
        file = pending.pop()
        traced = traced_file(file)
        if traced and not traced.of_builders and not traced.has_module:
            _hook_runtime()
            traced.announce(made_by=caller.position.path if caller.position else "")
            pending.extend(set(file.dependencies) - files)
            files.update(file.dependencies)


@cache
def _hook_runtime() -> None:
    from google.protobuf import __version__

    try:
        from protocov.collectors.probe.self_check import hook_and_check

        hook_and_check()
    except Exception as error:  # whatever an unknown runtime does, the program must go on
        journal.record("broken", __version__, f"{type(error).__name__}: {error}")
