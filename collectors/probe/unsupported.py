"""Notices what cannot be measured: a protobuf or a pytest that is too old, and the other protobuf runtimes."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from protocov.collectors.probe import imports, journal
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.runtime import module_of

_OLDEST = {"protobuf": "4.25", "pytest": "7.0"}
# Their packages, and the names that people know them by.
_OTHER_RUNTIMES = {
    "aristaproto": "aristaproto",
    "betterproto": "betterproto",
    "cprotobuf": "cprotobuf",
    "protobuf": "protobuf-py",
    "protobuf3": "protobuf3",
    "protobug": "protobug",
    "pure_protobuf": "pure-protobuf",
    "pyrobuf_util": "Pyrobuf",
}

_loaded: set[str] = set()


def is_supported(name: str, version: str) -> bool:
    """Returns False for one that is too old. The process then goes on without further hooks, and the run says why."""
    # A build from source may have no number, or 0.x.
    if (1,) <= _release(version) < _release(_OLDEST[name]):
        journal.abandon(f"{sys.executable} has {name} {version}, and protocov needs {_OLDEST[name]} or later")
        imports.stop_watching()
        return False
    return True


def record_other_messages() -> None:
    """Lists the project's classes that another runtime makes messages of."""
    if not _loaded:
        return
    for module in list(sys.modules.values()):
        namespace = vars(module) if type(module) is ModuleType else {}
        # A script has lost its `__file__` by the time that the process ends.
        path = project_path(str(namespace.get("__file__") or getattr(namespace.get("__loader__"), "path", "")))
        # Not isinstance, which a lazy proxy would answer by evaluating itself.
        classes = [value for value in list(namespace.values()) if issubclass(type(value), type)] if path else []
        for cls in classes:
            packages = _loaded.intersection(module_of(base).partition(".")[0] for base in cls.__mro__)
            if packages and cls.__module__ == namespace.get("__name__"):
                journal.record("other message", _OTHER_RUNTIMES[packages.pop()], path, cls.__name__)


def _note_other_runtime(module: Any) -> None:
    # A project may keep its `_pb2` modules in a package called `protobuf`.
    if module.__name__ != "protobuf" or (hasattr(module, "Message") and not project_path(module.__file__)):
        _loaded.add(module.__name__)
        journal.record("other runtime", _OTHER_RUNTIMES[module.__name__])


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


IMPORT_HOOKS = [(name, _note_other_runtime) for name in _OTHER_RUNTIMES]
