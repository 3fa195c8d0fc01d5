"""Calls back when the program has imported a module, without importing it ourselves."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from protocov.collectors.probe import journal

Callback = Callable[[Any], None]
# Each callback comes after a module's full name, or an ending that starts with a dot or an underscore.
Hooks = Iterable[tuple[str, Callback]]


def watch(hooks: Hooks) -> None:
    watcher = _Watcher(hooks)
    sys.meta_path.insert(0, watcher)
    for name, module in list(sys.modules.items()):
        _notify(watcher.callbacks_for(name), module)


def stop_watching() -> None:
    # A new list, since an import may be walking the old one.
    sys.meta_path = [finder for finder in sys.meta_path if not isinstance(finder, _Watcher)]


def _notify(callbacks: Iterable[Callback], module: Any) -> None:
    for callback in callbacks:
        journal.attempt(f"the use of {getattr(module, '__name__', 'a module')}", callback, module)


class _Watcher:
    def __init__(self, hooks: Hooks) -> None:
        self._callbacks: dict[str, list[Callback]] = {}
        for name, callback in dict.fromkeys(hooks):
            self._callbacks.setdefault(name, []).append(callback)
        self._endings = tuple(key for key in self._callbacks if key[0] in "._")
        self._finding: set[str] = set()

    def callbacks_for(self, name: str) -> Sequence[Callback]:
        if f".{name}".endswith(self._endings):
            name = next(ending for ending in self._endings if f".{name}".endswith(ending))
        return self._callbacks.get(name, ())

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        callbacks = self.callbacks_for(name)
        # Another tool's finder may delegate to all the others, as this one does.
        if not callbacks or name in self._finding:
            return None
        self._finding.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _NotifyingLoader(spec.loader, callbacks)  # type: ignore[assignment]
        return spec


class _NotifyingLoader:
    def __init__(self, loader: Any, callbacks: Sequence[Callback]) -> None:
        self._loader = loader
        self._callbacks = callbacks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _notify(self._callbacks, module)
