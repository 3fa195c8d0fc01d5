"""Runs one command at a time with nothing but a process group around it, as `--no-isolation` asks."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class Unisolated:
    def __init__(self, scratch: str) -> None:
        self._scratch = Path(scratch)
        self._command: subprocess.Popen[bytes] | None = None
        self._trial = 0
        self._kept: set[Path] = set()

    def start(self, command: list[str], environment: dict[str, str]) -> None:
        nowhere = subprocess.DEVNULL
        self._command = subprocess.Popen(
            command, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )

    def wait(self, seconds: float | None) -> int | None:
        assert self._command
        with suppress(subprocess.TimeoutExpired):
            self._command.wait(seconds)
        return self._command.returncode

    def checkpoint(self, forking: int) -> bool:
        self._kept = set(self._scratch.glob("*/*"))
        return True

    def follow(self, trial: int) -> None:
        self._trial = trial

    def interrupt(self) -> None:
        assert self._command
        _signal(self._trial or self._command.pid, signal.SIGINT)

    def changed_files(self) -> list[str]:
        return []

    def roll_back(self) -> bool:
        if self._trial:
            _signal(self._trial, _KILL)
        self._trial = 0
        for folder in set(self._scratch.glob("*/*")) - self._kept:
            shutil.rmtree(folder, ignore_errors=True)
        return True

    def stop(self) -> None:
        command, self._command, self._kept = self._command, None, set()
        if command:
            _signal(command.pid, _KILL)
            command.wait()
        self.roll_back()


def _signal(group: int, number: int) -> None:
    with suppress(OSError):  # it has ended
        (os.killpg if hasattr(os, "killpg") else os.kill)(group, number)
