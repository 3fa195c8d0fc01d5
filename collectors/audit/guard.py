"""Stops this process from using the network, starting programs, and changing files outside a scratch folder.

It guards against accidents and is no sandbox: it sees what goes through Python, and not what a C library does itself.
"""

from __future__ import annotations

import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from protocov.collectors.audit.side_effects import EVENTS, is_import, side_effect
from protocov.collectors.probe import imports

# An invented length can ask for any amount. With a limit, that is an exception like any other.
_MOST_MEMORY = 8 * 2**30


class Stopped(PermissionError):
    """An OSError, so that code which can do without the network or a cache carries on."""


class Guard:
    def __init__(self, scratch: str) -> None:
        """Takes effect at once, and for good."""
        self.attempts: list[str] = []
        self._scratch = os.path.realpath(scratch)
        self._older_threads: set[int | None] = set()
        sys.dont_write_bytecode = True
        tempfile.tempdir = self._scratch
        os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._scratch))
        _limit_memory()
        _announce_silent_calls()
        sys.addaudithook(self._check)

    def begin(self) -> None:
        """From here on, `attempts` has those of this thread and of threads that it starts."""
        self.attempts.clear()
        self._older_threads = {each.ident for each in threading.enumerate()} - {threading.get_ident()}

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in EVENTS and (effect := side_effect(event, arguments, self._scratch)):
            # An import that succeeds all the same is fine, also one inside a converter.
            is_importing = any(is_import(frame) for frame, _ in traceback.walk_stack(sys._getframe()))
            if not is_importing and threading.get_ident() not in self._older_threads:
                self.attempts.append(effect)
            raise Stopped(f"protocov stopped an attempt to {effect}")


def _announce_silent_calls() -> None:
    """These raise no audit event of their own."""

    def announcing(event: str, owner: Any, *names: str) -> None:
        for name in (each for each in names if hasattr(owner, each)):
            setattr(owner, name, _audited(event, getattr(owner, name)))

    announcing("os.mknod", os, "mkfifo", "mknod")
    imports.watch(
        {
            "multiprocessing.util": lambda module: announcing("subprocess.Popen", module, "spawnv_passfds"),
            "grpc._channel": lambda module: announcing("grpc.channel", module.Channel, "__init__"),
            "grpc.aio._channel": lambda module: announcing("grpc.channel", module.Channel, "__init__"),
        }
    )


def _audited(event: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def announced(*arguments: Any, **keywords: Any) -> Any:
        sys.audit(event, *arguments, *keywords.values())
        return function(*arguments, **keywords)

    return announced


def _limit_memory() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no limits, and one that is lower already stays
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
