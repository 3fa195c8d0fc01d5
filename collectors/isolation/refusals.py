"""What an isolated command reached for in vain. The warden logs it, where the command can read it too."""

from __future__ import annotations

from typing import NamedTuple

from protocov.collectors.probe.unmocked import io, os, read_bytes

_FILE = "refusals"


class Refusal(NamedTuple):
    attempt: str  # completes "it tried to"
    option: str  # that allows it

    def __str__(self) -> str:
        return f"tried to {self.attempt}, which {self.option} allows"


class RefusalLog:
    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, _FILE)
        self._file = io.FileIO(self._path, "a")

    def add(self, attempt: str, option: str = "--no-isolation") -> None:
        self._file.write(f"{attempt}\0{option}\0".encode(errors="replace"))

    def position(self) -> int:
        """Returns a number that grows with each refusal. It is cheap enough to ask after every call."""
        return os.fstat(self._file.fileno()).st_size

    def between(self, start: int, end: int | None = None) -> list[Refusal]:
        parts = read_bytes(self._path)[start:end].decode(errors="replace").split("\0")
        return list(dict.fromkeys(map(Refusal, parts[::2], parts[1::2])))

    def close(self) -> None:
        self._file.close()
