"""Lets what has started a session, such as `mutate`, take part in its processes without the probe knowing of it."""

from __future__ import annotations

from collections.abc import Collection
from importlib import import_module
from typing import Any

from protocov.collectors.probe.unmocked import os, read_bytes

EXTENSIONS_FILE = "extensions"  # in the session's folder, with a module's name on each line


class Extension:
    """Takes part in a process. Each module that the session names may return one from its `start(folder)`."""

    records = True  # False if nobody will read this process's journal
    left_out: Collection[str] = ()  # the tests that unittest is not to run

    def begin_turn(self, test: str) -> None:
        """Hears of each of unittest's tests as it begins, and of the outer test as it ends."""

    def join_pytest(self, manager: Any) -> None:
        """Receives the plugin manager of each pytest session."""


def start_extensions(folder: str) -> list[Extension]:
    path = os.path.join(folder, EXTENSIONS_FILE)
    names = read_bytes(path).decode().split() if os.path.exists(path) else []
    return list(filter(None, [import_module(name).start(folder) for name in names]))
