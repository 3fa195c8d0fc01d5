"""Lets an isolated process learn of its isolation, and make requests of it. Without isolation, it does nothing."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from protocov.collectors.probe.unmocked import io, os, read_bytes

_LOG_FILE = "refusals"
# Asking about a file system at these paths is a request to the warden.
UNDO_ALL, UNDO_BUT_KEEP_NEW = "/proc/protocov/undo", "/proc/protocov/keep"


class Refusal(NamedTuple):
    attempt: str  # completes "it tried to"
    option: str = "--no-isolation"  # that allows it

    def __str__(self) -> str:
        return f"tried to {self.attempt} (to allow that, pass {self.option})"


def refused_write(path: str) -> Refusal:
    return Refusal(f"write to {path}", f"--allow-write {shlex.quote(path)}")


class RefusalLog:
    """Lists the refused calls. The warden appends to it, and a position tells which came before a test or a call."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, _LOG_FILE)
        self._file = io.FileIO(self._path, "a")

    def add(self, thread: int, refusal: Refusal) -> None:
        self._file.write(f"{thread}\0{refusal.attempt}\0{refusal.option}\0".encode(errors="replace"))

    def position(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def between(
        self, start: int, end: int | None = None, ignored_threads: Collection[int | None] = ()
    ) -> list[Refusal]:
        if start == (self.position() if end is None else end):
            return []
        parts = read_bytes(self._path)[start:end].decode(errors="replace").split("\0")
        entries = zip(parts[::3], map(Refusal, parts[1::3], parts[2::3]), strict=False)
        return list(dict.fromkeys(refusal for thread, refusal in entries if int(thread) not in ignored_threads))

    def close(self) -> None:
        self._file.close()


def undo_changes(keeps_new_files: bool) -> None:
    """Makes this process see the real files again. New files that it once keeps are kept for good."""
    with suppress(OSError, AttributeError):  # Windows has no statvfs
        os.statvfs(UNDO_BUT_KEEP_NEW if keeps_new_files else UNDO_ALL)
