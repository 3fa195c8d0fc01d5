"""Watches the methods of each subclass of a generated servicer, since most unit tests call them directly."""

from __future__ import annotations

import inspect
import sys
import weakref
from contextlib import suppress
from types import MethodType
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import loaded_file, project_path
from protocov.collectors.probe.rpcs.direct_calls import DirectCall, is_real_function
from protocov.collectors.probe.rpcs.handlers import HandlerCall, running, watched
from protocov.collectors.probe.wrapping import Function

# For each generated servicer, the path of each of its methods.
_paths: weakref.WeakKeyDictionary[type, dict[str, str]] = weakref.WeakKeyDictionary()
_defaults: weakref.WeakSet[Function] = weakref.WeakSet()
_watched: weakref.WeakSet[Function] = weakref.WeakSet()


def hook_generated(module: Any) -> None:
    """The stub's constructor spells out every path. Running it would show in the user's own coverage report."""
    for name, servicer in vars(module).items():
        stub = vars(module).get(name.removesuffix("Servicer") + "Stub")
        if name.endswith("Servicer") and isinstance(servicer, type) and isinstance(stub, type):
            constants = stub.__init__.__code__.co_consts  # type: ignore[misc]
            paths = [each for each in constants if isinstance(each, str) and each.startswith("/")]
            _paths[servicer] = {path.rpartition("/")[2]: path for path in paths}
            _defaults.update(filter(inspect.isfunction, vars(servicer).values()))
            _hook_subclasses(servicer)
            _announce_schema(module)


def _announce_schema(module: Any) -> None:
    """The stubs import only the modules of their messages. A file with nothing but a service is not among them."""
    name = module.__name__.removesuffix("_grpc")
    if name not in sys.modules:
        filename = loaded_file(module.__file__).removesuffix("_grpc.py") + ".py"
        journal.record("service_file", filename, name, project_path(filename) or "")


def is_generated_default(behavior: Function) -> bool:
    return type(behavior) is MethodType and behavior.__func__ in _defaults


def _hook_subclasses(servicer: Any) -> None:
    def __init_subclass__(cls: type, /, **options: Any) -> None:
        super(servicer, cls).__init_subclass__(**options)
        with suppress(Exception):
            _watch_methods(cls, servicer)

    servicer.__init_subclass__ = classmethod(__init_subclass__)


def _watch_methods(cls: type, servicer: type) -> None:
    """Hooks each method where it is defined, which may be a mixin, so that patching it there still works."""
    for name in _paths[servicer]:
        owner = next(base for base in cls.__mro__ if name in vars(base))
        member = vars(owner)[name]
        is_decorated = isinstance(member, staticmethod | classmethod)
        method = member.__func__ if is_decorated else member
        if is_real_function(method) and method not in _defaults and method not in _watched:
            wrapper = _watching(owner, name, method, has_self=not isinstance(member, staticmethod))
            _watched.add(wrapper)
            setattr(owner, name, type(member)(wrapper) if is_decorated else wrapper)


def _watching(owner: type, name: str, method: Function, has_self: bool) -> Function:
    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> HandlerCall | None:
        # Request and context, whatever they are called. A context that has a default may be left out.
        given = [*args, *kwargs.values(), None]
        self = given.pop(0) if has_self else None
        request, context, *_ = given
        context = kwargs.get("context", context)
        outer = running.get()
        if outer and outer.context is context:  # the server is watching already, or one handler is using another
            return None
        # A test may pass a mock for `self`.
        paths = _served_paths(type(self), name) or _served_paths(owner, name)
        return DirectCall(context, _meant(paths, request)) if paths else None

    return watched(method, begin)


def _served_paths(cls: type, name: str) -> list[str]:
    return [_paths[base][name] for base in cls.__mro__ if name in _paths.get(base, ())]


def _meant(paths: list[str], request: Any) -> str:
    """One class may serve two versions of an API, which only the request tells apart."""
    package = request.DESCRIPTOR.file.package if len(paths) > 1 and hasattr(request, "DESCRIPTOR") else ""
    return next((path for path in paths if path.rpartition(".")[0] == f"/{package}"), paths[0])
