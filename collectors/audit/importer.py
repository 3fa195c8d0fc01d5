"""Imports the modules that could hold a converter, and no others, since importing runs their code."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from types import ModuleType

from protocov.collectors.audit.modules import Module
from protocov.collectors.isolation.inside import RefusalLog, undo_changes
from protocov.collectors.message_classes import kind_of
from protocov.collectors.probe.secrets import Secrets, environment_values, masked_text


class Importer:
    def __init__(self, failed: list[str], refusals: RefusalLog, say: Callable[..., None]) -> None:
        self._failed = list(failed)
        self._refusals = refusals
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
        position = self._refusals.position()
        self._say("importing", name, position)
        try:
            self._loaded.append(importlib.import_module(name))
        except BaseException as error:  # a script may exit as it is imported
            if may_retry and type(error) is ImportError:  # part of a cycle, which may work from its other end
                self._postponed.append(name)
            else:
                self._failed.append(name)
                refused = self._refusals.between(position)
                self._say("not imported", name, f"it {refused[0]}" if refused else _described(error), is_likely)
        # A script may have emptied a file that the next module reads.
        undo_changes(keeps_new_files=True)


def _described(error: BaseException) -> str:
    text = str(error)
    if not isinstance(error, ImportError):  # which names only modules and paths
        text = Secrets(environment_values()).mask(masked_text(text))
    return f"{type(error).__name__}: {text}"


def _message_names() -> set[bytes]:
    """Of the message classes that the loaded modules have, under any name."""
    modules = [each for name, each in list(sys.modules.items()) if not name.startswith("google.protobuf.")]
    namespaces = [vars(each) for each in modules if type(each) is ModuleType]
    return {name.encode() for each in namespaces for name, value in list(each.items()) if kind_of(value)}
