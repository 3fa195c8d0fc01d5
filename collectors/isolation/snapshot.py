"""Puts folders back as they were. Files are restored in place, because a process may be holding them open."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator


class FolderSnapshot:
    def __init__(self, folders: list[str], copies: str) -> None:
        """Notes how the folders stand, and keeps their files' content in the folder `copies`."""
        self._folders = folders
        self._copies = copies
        self._entries = dict(_below(*folders))
        for path, status in self._entries.items():
            if stat.S_ISREG(status.st_mode):
                shutil.copyfile(path, self._copy_of(status))

    def restore(self) -> bool:
        """Puts the folders back. Returns False if it cannot, because something was deleted or replaced."""
        found = 0
        for path, now in _below(*self._folders):
            then = self._entries.get(path)
            if then is None:
                remove(path)
                continue
            if (now.st_ino, now.st_mode) != (then.st_ino, then.st_mode):
                return False
            found += 1
            if stat.S_ISREG(now.st_mode) and _version(now) != _version(then):
                shutil.copyfile(self._copy_of(then), path)
                os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns))
                self._entries[path] = os.lstat(path)
        return found == len(self._entries)

    def _copy_of(self, status: os.stat_result) -> str:
        return os.path.join(self._copies, str(status.st_ino))


def remove(path: str) -> None:
    """Removes a file or a tree, also one that a test has made read-only."""
    if stat.S_ISDIR(os.lstat(path).st_mode):
        os.chmod(path, stat.S_IRWXU)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    else:
        os.unlink(path)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _below(*folders: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yields a folder before its entries, so that the caller may remove it."""
    for path in (f"{folder}/{name}" for folder in folders for name in os.listdir(folder)):
        status = os.lstat(path)
        yield path, status
        if stat.S_ISDIR(status.st_mode) and os.path.lexists(path):
            yield from _below(path)
