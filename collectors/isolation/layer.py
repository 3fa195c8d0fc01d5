"""Shows an isolated command the real files, under a private layer that takes every change.

The layer is a folder that mirrors absolute paths. A path that the command changes is first *claimed*: copied into
the layer, which from then on decides about it and all below it. So a claimed path that the layer lacks is deleted.
A real folder whose entries have changed is *merged*: its own folder in the layer is the one that is listed.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from protocov.collectors.isolation.kernel import failure
from protocov.collectors.isolation.snapshot import remove

_MOST_LINKS = 40  # as in the kernel
_OWN_PROCESS = ("/proc/self", "/proc/thread-self")


class Found(NamedTuple):
    path: str  # as the command would spell it, absolute and without links; the root is ""
    is_diverted: bool  # the way to it leads through the layer, so the kernel would not find it
    is_shared: bool = True  # other threads would find the same, as they would not below /proc/self


class Layer:
    def __init__(self, top: str, writable: Iterable[str]) -> None:
        """Starts an empty layer in `top`. Changes at and below the paths in `writable` are real."""
        self.top = top
        self.claimed: set[str] = set()
        self.merged: set[str] = set()
        self._writable = tuple(each.rstrip("/") + "/" for each in writable)
        self._kept: set[str] = set()
        self._folders: dict[str, Found] = {}

    def find(self, path: str, follows: bool, thread: int, links: int = 0) -> Found:
        """Resolves an absolute path as the kernel would. `follows` says whether a link at its end is followed."""
        if not path:
            return Found("", False)
        head, _, name = path.rpartition("/")
        folder = self._folders.get(head) or self._find_folder(head, thread, links)
        if name in ("", "."):
            return folder
        found = folder.path.rpartition("/")[0] if name == ".." else f"{folder.path}/{name}"
        if found == self.top:
            return Found("", True, folder.is_shared)
        if follows and found in _OWN_PROCESS:
            return Found(f"/proc/{thread}", folder.is_diverted, False)
        is_claimed = self.is_claimed(found)
        here = Found(found, folder.is_diverted or is_claimed, folder.is_shared and folder.path != "/proc")
        try:
            target = os.readlink(self.top + found if is_claimed else found) if follows else ""
        except OSError:
            return here
        if not target or (found.startswith("/proc/") and not is_named(target)):
            return here
        if links == _MOST_LINKS:
            raise failure(errno.ELOOP)
        beyond = self.find(target if target[0] == "/" else f"{folder.path}/{target}", True, thread, links + 1)
        return Found(beyond.path, here.is_diverted or beyond.is_diverted, here.is_shared and beyond.is_shared)

    def is_empty(self) -> bool:
        return not (self.claimed or self.merged)

    def forget_folders(self) -> None:
        self._folders.clear()

    def is_writable(self, path: str) -> bool:
        return (path + "/").startswith(self._writable)

    def is_claimed(self, path: str) -> bool:
        above = path
        while above and above not in self.claimed:
            above = above.rpartition("/")[0]
        return bool(above) and not self.is_writable(path)

    def location(self, path: str) -> str:
        """Returns where the kernel finds what the command sees at this path."""
        return self.top + path if path in self.merged or self.is_claimed(path) else path or "/"

    def mode(self, path: str) -> int:
        """Returns the mode of the file that the command sees at this path, or 0 if there is none."""
        try:
            return os.lstat(self.location(path)).st_mode
        except FileNotFoundError:
            return 0

    def names(self, folder: str) -> set[str]:
        own = os.listdir(self.location(folder))
        return {*own, *self._unclaimed_names(folder)} if folder in self.merged else set(own)

    def claim(self, path: str, keeps_content: bool = True) -> None:
        if self.is_claimed(path):
            return
        self.own_folder(path.rpartition("/")[0])
        if os.path.lexists(path):
            self._copy(path, keeps_content)
        self.claimed.add(path)

    def release(self, keeps_new: bool) -> None:
        """Gives up the claims, so that the real files show again."""
        if keeps_new:
            self._kept |= {path for path in self.claimed if not os.path.lexists(path)}
        released = tuple(f"{path}/" for path in self.claimed - self._kept)
        for path in sorted(released):  # outer ones first, so that no link of the command's is followed
            with suppress(FileNotFoundError):
                remove(self.top + path[:-1])
        self.claimed = {path for path in self.claimed if not f"{path}/".startswith(released)}
        self.merged = {path for path in self.merged if not f"{path}/".startswith(released)}
        self.forget_folders()

    def reset(self, claimed: Iterable[str], merged: Iterable[str]) -> None:
        """Replaces the record of what the layer holds. The caller must make the layer's files agree."""
        self.claimed, self.merged, self._kept = set(claimed), set(merged), set()
        self.forget_folders()

    def merge(self, folder: str) -> None:
        if folder not in self.merged and not self.is_claimed(folder):
            _copy_times(os.lstat(folder or "/"), self.own_folder(folder))
            self.merged.add(folder)

    def own_folder(self, folder: str) -> str:
        """Returns the layer's folder of that name, which it makes if need be."""
        if not os.path.isdir(self.top + folder):
            self.own_folder(folder.rpartition("/")[0])
            self._stand_in(folder)
        return self.top + folder

    def fill(self, folder: str) -> None:
        """Gives a merged folder's copy in the layer an empty entry for each real one, so that listing it shows both."""
        if folder in self.merged and not self.is_claimed(folder):
            before = os.lstat(self.top + folder)
            for name in set(self._unclaimed_names(folder)).difference(os.listdir(self.top + folder)):
                with suppress(FileNotFoundError):  # another program has just removed it
                    self._stand_in(f"{folder}/{name}")
            _copy_times(before, self.top + folder)

    def _find_folder(self, path: str, thread: int, links: int) -> Found:
        found = self.find(path, True, thread, links)
        if not stat.S_ISDIR(os.stat(self.location(found.path)).st_mode):
            raise failure(errno.ENOTDIR)
        if found.is_shared:
            self._folders[path] = found
        return found

    def _unclaimed_names(self, folder: str) -> list[str]:
        return [name for name in os.listdir(folder or "/") if not self.is_claimed(f"{folder}/{name}")]

    def _stand_in(self, path: str) -> os.stat_result:
        """Makes an empty file of the same kind, mode and owner, unless there is one. Returns the real one's status."""
        real, copy = os.lstat(path), self.top + path
        kind, mode = stat.S_IFMT(real.st_mode), stat.S_IMODE(real.st_mode)
        with suppress(FileExistsError):
            if kind == stat.S_IFLNK:
                os.symlink(os.readlink(path), copy)
            elif kind == stat.S_IFDIR:
                os.mkdir(copy)
            else:
                os.mknod(copy, kind if kind in (stat.S_IFIFO, stat.S_IFSOCK) else stat.S_IFREG)
            with suppress(OSError):  # only root can
                os.lchown(copy, real.st_uid, real.st_gid)
            if kind != stat.S_IFLNK:
                os.chmod(copy, mode | (stat.S_IRWXU if kind == stat.S_IFDIR else stat.S_IWUSR))
        return real

    def _copy(self, path: str, keeps_content: bool) -> None:
        real, copy = self._stand_in(path), self.top + path
        if keeps_content and stat.S_ISDIR(real.st_mode):
            for name in self._unclaimed_names(path):
                self._copy(f"{path}/{name}", keeps_content)
        elif keeps_content and stat.S_ISREG(real.st_mode):
            shutil.copyfile(path, copy)
        if path not in self.merged:
            shutil.copystat(path, copy, follow_symlinks=False)


def is_named(target: str) -> bool:
    """Tells whether a link in /proc leads to a file with a path, unlike a pipe or a deleted file."""
    return not target.endswith(" (deleted)") and (target.startswith("/") or ":" not in target)


def _copy_times(source: os.stat_result, path: str) -> None:
    os.utime(path, ns=(source.st_atime_ns, source.st_mtime_ns))
