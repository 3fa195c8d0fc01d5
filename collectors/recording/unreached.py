"""Looks out for Pythons that the command starts, that load protobuf, and that the probe never reached.

Such a process says nothing of itself, so it is watched from outside, through Linux's /proc. Elsewhere none is found.
"""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

from protocov.collectors.probe import journal

_SECONDS_BETWEEN_LOOKS = 0.1
_RUNTIME_LIBRARY = b"/google/_upb/"
_PROCESSES = Path("/proc")


class Lookout:
    def __init__(self, session: Path) -> None:
        self._session = session
        self._known: set[int] = set()
        self._parents = {os.getpid(): 0}  # of this process and its descendants
        self._settled = {os.getpid()}  # known to be measured, or known not to be
        self._commands: list[list[str]] = []
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        if _PROCESSES.is_dir():
            self._thread.start()

    def stop(self) -> list[list[str]]:
        """Stops watching, and returns the command line of each Python that it saw."""
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()
        return self._commands

    def _look(self) -> None:
        running = {int(name) for name in os.listdir(_PROCESSES) if name.isdigit()}
        for pid in sorted(running - self._known):
            with suppress(OSError, IndexError):  # it has ended, or is another user's
                parent = int(_read(pid, "stat").rpartition(b")")[2].split()[1])
                if parent in self._parents:
                    self._parents[pid] = parent
        self._known = running
        for pid in running.intersection(self._parents) - self._settled:
            with suppress(OSError):
                self._examine(pid)

    def _watch(self) -> None:
        with suppress(OSError):
            while not self._stopped.wait(_SECONDS_BETWEEN_LOOKS):
                self._look()

    def _examine(self, pid: int) -> None:
        if "python" not in os.path.basename(os.readlink(_PROCESSES / str(pid) / "exe")):
            return
        command = _read(pid, "cmdline")
        # A fork that is about to start another program still looks like its parent.
        if command == _read(self._parents[pid], "cmdline") or self._is_left_out_on_purpose(pid):
            return
        # In this order, because the probe starts before protobuf loads.
        uses_protobuf = _RUNTIME_LIBRARY in _read(pid, "maps")
        if any(self._session.glob(f"{pid}.*{journal.SUFFIX}")):
            self._settled.add(pid)
        elif uses_protobuf:
            self._settled.add(pid)
            self._commands.append(command.decode(errors="replace").split("\0"))

    def _is_left_out_on_purpose(self, pid: int) -> bool:
        variables = dict(each.partition("=")[::2] for each in os.fsdecode(_read(pid, "environ")).split("\0"))
        return variables.get(journal.SESSION_VARIABLE, str(self._session)) != str(self._session)


def _read(pid: int, name: str) -> bytes:
    return (_PROCESSES / str(pid) / name).read_bytes()
