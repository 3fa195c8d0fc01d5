"""Saves on every way out of a process that Python gets to see."""

from __future__ import annotations

import atexit
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe.wrapping import Function, replace


class Exits:
    """Used as a context, it holds SIGTERM back: saving from inside a save would corrupt the data."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._busy = False
        self._terminated = False
        self._masks = threading.local()
        atexit.register(self.save)
        for name in ("_exit", "execv", "execve"):
            replace(os, name, self._saving_first)
        default = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
        if default and hasattr(os, "fork") and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._on_sigterm)
            # Python drops a signal that reaches a handler just after a fork, and `terminate()` would then hang.
            os.register_at_fork(before=self._block, after_in_parent=self._unblock, after_in_child=self._unblock)

    def __enter__(self) -> None:
        self._busy = True

    def __exit__(self, *error: object) -> None:
        self._busy = False
        if self._terminated:
            self._terminated = False
            os.kill(os.getpid(), signal.SIGTERM)

    def save(self) -> None:
        with self:
            self._save()

    def _saving_first(self, original: Function) -> Function:
        def hook(*args: Any, **kwargs: Any) -> Any:
            self.save()
            return original(*args, **kwargs)

        return hook

    def _on_sigterm(self, number: int, frame: object) -> None:
        if self._busy:
            self._terminated = True
            return
        self.save()
        # The program's own handler may call the one that it replaced. It expects the default there, and goes on.
        if signal.getsignal(signal.SIGTERM) == self._on_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.kill(os.getpid(), signal.SIGTERM)

    def _block(self) -> None:
        self._masks.before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def _unblock(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._masks.before)
