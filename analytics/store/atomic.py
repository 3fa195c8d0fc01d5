"""Replaces a file in one step, so that a crash or a full disk leaves the old one intact."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from protocov.analytics.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` if the block succeeds."""
    target = path.resolve()
    scratch = target.with_name(f".{os.urandom(16).hex()}.partial")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file. Name a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        os.replace(scratch, target)
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_writable(path: Path) -> None:
    import tempfile  # slow to import, and the views need only `replacing`

    folder = next(each for each in path.resolve().parents if each.exists())
    try:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error


def cannot_write(path: Path, cause: str) -> InputError:
    return InputError(f"Cannot write {path}: {cause}. Name a file in a folder that is writable and has room.")


def write_text(path: Path, chunks: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(chunks)
