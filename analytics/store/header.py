"""Tells from a file's bytes whether it is a run, in which format, and whether it is as it was saved."""

from __future__ import annotations

import zlib
from pathlib import Path

from protocov.analytics.errors import InputError

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"pcov")
SQLITE_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_CHECKSUM_BYTES = 4


def format_of(path: Path) -> int:
    again = "Record one with `protocov run -- COMMAND`."
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such run file'}. {again}")
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if not header:
        raise InputError(f"{path} is empty, so it is not a run. {again}")
    if not SQLITE_MAGIC.startswith(header[:16]):
        raise InputError(f"{path} is not a protocov run. {again} JaCoCo XML goes through `protocov import`.")
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    if len(header) < _HEADER_BYTES or path.stat().st_size < page_size * pages:
        raise InputError(f"{path} is truncated. Copy it again, or record the run again.")
    if int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise InputError(f"{path} is an SQLite database of some other program, not a protocov run. {again}")
    version = int.from_bytes(header[60:64])
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}, newer than this protocov's {FORMAT}. Upgrade protocov.")
    return version


def append_checksum(path: Path) -> None:
    """Appends a checksum, which SQLite ignores since it never looks past the size in its header."""
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    with path.open("ab") as file:
        file.write(checksum.to_bytes(_CHECKSUM_BYTES))


def matches_checksum(path: Path) -> bool:
    content = memoryview(path.read_bytes())
    return zlib.crc32(content[:-_CHECKSUM_BYTES]) == int.from_bytes(content[-_CHECKSUM_BYTES:])
