"""Imports the modules that could hold a converter, and no others, since importing runs their code."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from types import ModuleType

from protocov.collectors.audit.modules import Module
from protocov.collectors.message_classes import kind_of


class Importer:
    def __init__(self, failed: list[str], say: Callable[..., None]) -> None:
        self._failed = list(failed)
        self._say = say
        self._loaded: list[ModuleType] = []
        self._postponed: list[str] = []

    def load(self, watched: list[str], modules: list[Module]) -> list[ModuleType]:
        likely = dict.fromkeys([*watched, *(each.name for each in modules if each.mentions_protobuf())])
        for name in likely:
            self._import(name, is_likely=True, may_retry=True)
        for name in self._postponed:
            self._import(name, is_likely=True)
        names = _message_names()
        for name in dict.fromkeys(
            each.name for each in modules if each.name not in likely and each.could_convert(names)
        ):
            self._import(name, is_likely=False)
        return self._loaded

    def _import(self, name: str, is_likely: bool, may_retry: bool = False) -> None:
        # Each module of a package that failed would only fail again.
        if any(f"{name}.".startswith(f"{each}.") for each in self._failed):
            return
        self._say("importing", name)
        try:
            self._loaded.append(importlib.import_module(name))
        except BaseException as error:  # a script may exit as it is imported
            if may_retry and type(error) is ImportError:  # part of a cycle, which may work from its other end
                self._postponed.append(name)
            else:
                self._failed.append(name)
                self._say("not imported", name, f"{type(error).__name__}: {error}", is_likely)


def _message_names() -> set[bytes]:
    """Of the message classes that the loaded modules have, under any name."""
    modules = [each for name, each in list(sys.modules.items()) if not name.startswith("google.protobuf.")]
    namespaces = [vars(each) for each in modules if type(each) is ModuleType]
    return {name.encode() for each in namespaces for name, value in list(each.items()) if kind_of(value)}
