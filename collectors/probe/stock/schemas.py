"""Notices each schema that gets classes. With the first one, it hooks the runtime and checks that the hooks work."""

from __future__ import annotations

import sys
from functools import cache
from types import FrameType
from typing import Any

from protocov.collectors.probe import journal, origins
from protocov.collectors.probe.fields.traced_files import STOCK
from protocov.collectors.probe.libraries.protobuf import BUILDER_FUNCTION, BUILDER_MODULE, IMPLEMENTATION_MODULE
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.stock.messages import traced_file
from protocov.collectors.probe.wrapping import Function, replace, require

# upb's or the pure-Python one, by the module that chose it. A program may import protobuf anew to have both.
implementations: dict[Any, Runtime] = {}


def adopt_loaded_modules() -> None:
    """Announces the modules that were imported before the probe started."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("DESCRIPTOR") if name.endswith("_pb2") and module else None
        if file is not None and hasattr(file, "serialized_pb"):
            announce(file, vars(module))


def _hook_symbol_database(module: Any) -> None:
    """Modules from a protoc before 3.20 register each class there themselves."""

    def noticed(result: Any, database: Any, cls: Any) -> None:
        namespace = _creator()
        if namespace.get("DESCRIPTOR") is cls.DESCRIPTOR.file:
            announce(cls.DESCRIPTOR.file, namespace)

    after(module.SymbolDatabase, "RegisterMessage", noticed)


def _hook_builder(module: Any) -> None:
    require(module, BUILDER_FUNCTION)
    after(module, BUILDER_FUNCTION, lambda result, file, name, namespace: announce(file, namespace))


def _hook_factory(module: Any) -> None:
    for name in ("GetMessageClass", "GetMessageClassesForFiles", "GetMessages"):
        replace(module, name, _making)


IMPORT_HOOKS = (
    ("google.protobuf.symbol_database", _hook_symbol_database),
    (BUILDER_MODULE, _hook_builder),
    ("google.protobuf.message_factory", _hook_factory),
)


def after(owner: Any, name: str, noticed: Function) -> None:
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
    """Returns the globals of the code that called `RegisterMessage`."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(origins.OUR_FOLDERS):
        frame = frame.f_back
    return frame.f_globals if frame else {}


def announce(file: Any, namespace: dict[str, Any], runtime: str = STOCK) -> None:
    if traced := traced_file(file):
        traced.announce(str(namespace.get("__name__", "")), str(namespace.get("__file__") or ""), runtime)
        hook_runtime()


def _announce_made(files: set[Any], caller: origins.Caller) -> None:
    """Classes that the application makes at run time are the project's own, and so are those that they hold."""
    pending = list(files)
    while pending:
        file = pending.pop()
        traced = traced_file(file)
        if traced and not traced.of_builders and not traced.has_module:
            hook_runtime()
            traced.announce(made_by=caller.position.path if caller.position else "")
            pending.extend(set(file.dependencies) - files)
            files.update(file.dependencies)


def hook_runtime() -> None:
    _hook_copy(sys.modules.get(IMPLEMENTATION_MODULE))


@cache
def _hook_copy(chooser: Any) -> None:
    from google.protobuf import __version__

    try:
        from protocov.collectors.probe.stock.self_check import hook_and_check

        hook_and_check(implementations.get(chooser))
    except Exception as error:  # whatever an unknown runtime does, the program must go on
        journal.record("broken", __version__, f"{type(error).__name__}: {error}")
