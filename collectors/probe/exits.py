"""Saves on every way out of a process that Python gets to see."""

from __future__ import annotations

import atexit
import os
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.sigterm import Sigterm
from protocov.collectors.probe.wrapping import Function, replace


class Exits:
    """Used as a context, it holds SIGTERM back: a save from inside a change of test would mix the two tests up."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._busy_threads: set[int] = set()
        self._terminated_thread: int | None = None
        self._sigterm = Sigterm(self._on_sigterm) if hasattr(os, "fork") else None
        atexit.register(self._leave)
        replace(os, "_exit", self._calling_first(self._leave))
        # An exec that fails leaves the process running.
        replace(os, "execv", self._calling_first(self.save))
        replace(os, "execve", self._calling_first(self.save))

    def __enter__(self) -> None:
        self._busy_threads.add(get_ident())

    def __exit__(self, *error: object) -> None:
        self._busy_threads.discard(get_ident())
        if self._terminated_thread == get_ident():
            self._terminated_thread = None
            self._on_sigterm()

    def save(self) -> None:
        with self:
            journal.attempt("the last tests of a process", self._save)

    def save_on_sigterm(self) -> None:
        """Starts to handle SIGTERM. Until there is something to lose, the process's signals are left alone."""
        if self._sigterm:
            self._sigterm.enable()

    def _leave(self) -> None:
        self.save()
        if self._sigterm:
            self._sigterm.disarm()

    def _calling_first(self, action: Callable[[], None]) -> Callable[[Function], Function]:
        def wrap(original: Function) -> Function:
            def hook(*args: Any, **kwargs: Any) -> Any:
                action()
                return original(*args, **kwargs)

            return hook

        return wrap

    def _on_sigterm(self) -> None:
        if get_ident() in self._busy_threads:
            self._terminated_thread = get_ident()
        elif self._sigterm:
            self.save()
            self._sigterm.die()
