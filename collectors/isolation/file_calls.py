"""Points each call that names a file at the layer, if it changes the file or the layer has changed it."""

from __future__ import annotations

import errno
import os
import stat
import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from protocov.collectors.isolation.calls import CallRule, Flag, Refused, SystemCall
from protocov.collectors.isolation.inside import UNDO_ALL, UNDO_BUT_KEEP_NEW, Refusal, refused_write
from protocov.collectors.isolation.kernel import failure
from protocov.collectors.isolation.layer import Found, Layer, is_named

_WORKING_FOLDER = -100  # AT_FDCWD
_NO_FOLLOW, _FOLLOW, _EMPTY_PATH, _REMOVE_FOLDER = 0x100, 0x400, 0x1000, 0x200
_WATCH_NO_FOLLOW = 0x2000000
_NO_REPLACE, _EXCHANGE = 1, 2
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
_LONGEST_SHEBANG = 256
# Writing to these changes nothing that lasts. A command has no terminal but those that it makes.
HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx")
_KERNEL_FOLDERS = ("/proc/", "/sys/", "/dev/pts/", "/dev/mqueue/")


class Operand(NamedTuple):
    """Says which arguments of a call name a file."""

    path: int
    folder: int | None = None  # the descriptor that a relative path starts from
    follows: bool = True  # a link at the path's end
    unless: Flag | None = None  # turns `follows` round


_PATH, _LINK = Operand(0), Operand(0, follows=False)
_PATH_AT, _LINK_AT = Operand(1, 0), Operand(1, 0, follows=False)


def _flagged(argument: int) -> Operand:
    return Operand(1, 0, unless=Flag(argument, _NO_FOLLOW))


class FileCalls:
    def __init__(self, layer: Layer, is_own_process: Callable[[int], bool]) -> None:
        self._layer = layer
        self._is_own_process = is_own_process

    def rules(self) -> dict[str, CallRule]:
        def each(handle: Callable[..., None], *names: str, **details: object) -> dict[str, CallRule]:
            return dict.fromkeys(names, CallRule(partial(handle, **details)))

        second, second_at = Operand(1, follows=False), Operand(3, 2, follows=False)
        looking = {
            **each(self._read, "stat", "access", "chdir", "getxattr", "listxattr", at=_PATH),
            **each(self._read, "lstat", "lgetxattr", "llistxattr", at=_LINK),
            **each(self._read, "faccessat", at=_PATH_AT),
            **each(self._read, "faccessat2", at=_flagged(3)),
            **each(self._read, "inotify_add_watch", at=Operand(1, unless=Flag(2, _WATCH_NO_FOLLOW))),
            # With that flag they are how libraries spell `fstat`.
            "newfstatat": CallRule(partial(self._read, at=_flagged(3)), only_without=Flag(3, _EMPTY_PATH)),
            "statx": CallRule(partial(self._read, at=_flagged(2)), only_without=Flag(2, _EMPTY_PATH)),
            **each(self._read_link, "readlink", at=_LINK),
            **each(self._read_link, "readlinkat", at=_LINK_AT),
            **each(self._tell_working_folder, "getcwd"),
            **each(self._list, "getdents", "getdents64"),
        }
        return {
            **{name: rule._replace(only_looks=True) for name, rule in looking.items()},
            **each(self._read_file_system, "statfs"),
            **each(self._execute, "execve", at=_PATH),
            **each(self._execute, "execveat", at=_flagged(4)),
            **each(self._open, "open", at=_PATH),
            **each(self._open, "openat", at=_PATH_AT),
            **each(self._open, "creat", at=_PATH, flags=os.O_WRONLY | os.O_CREAT | os.O_TRUNC),
            **each(self._open, "truncate", at=_PATH, flags=os.O_WRONLY),
            **each(self._create, "mkdir", "mknod", at=_LINK),
            **each(self._create, "mkdirat", "mknodat", at=_LINK_AT),
            **each(self._create, "symlink", at=second),
            **each(self._create, "symlinkat", at=Operand(2, 1, follows=False)),
            **each(self._remove, "unlink", at=_LINK, is_folder=False),
            **each(self._remove, "rmdir", at=_LINK, is_folder=True),
            **each(self._remove, "unlinkat", at=_LINK_AT),
            **each(self._rename, "rename", old=_LINK, new=second),
            **each(self._rename, "renameat", old=_LINK_AT, new=second_at),
            **each(self._rename, "renameat2", old=_LINK_AT, new=second_at, has_flags=True),
            **each(self._link, "link", old=_LINK, new=second),
            **each(self._link, "linkat", old=_LINK_AT._replace(unless=Flag(4, _FOLLOW)), new=second_at),
            **each(self._alter, "chmod", "chown", "utime", "utimes", "setxattr", "removexattr", at=_PATH),
            **each(self._alter, "lchown", "lsetxattr", "lremovexattr", at=_LINK),
            **each(self._alter, "fchmodat", "futimesat", at=_PATH_AT),
            **each(self._alter, "fchmodat2", "utimensat", at=_flagged(3)),
            **each(self._alter, "fchownat", at=_flagged(4)),
            **each(self._alter_open, "fchmod", by_path="fchmodat"),
            **each(self._alter_open, "fchown", by_path="fchownat"),
            **each(self._alter_open, "fsetxattr", by_path="setxattr"),
            **each(self._alter_open, "fremovexattr", by_path="removexattr"),
        }

    def find(self, call: SystemCall, path: str, follows: bool, folder: int = _WORKING_FOLDER) -> Found:
        """Resolves a path that the calling thread gave. An empty one stands for `folder` itself."""
        thread = call.thread.id
        if not path.startswith("/"):
            link = f"/proc/{thread}/cwd" if folder == _WORKING_FOLDER else call.descriptor(folder)
            try:
                start = os.readlink(link)
            except FileNotFoundError:
                raise failure(errno.EBADF) from None
            start = start if is_named(start) else link
            path, follows = (f"{start}/{path}", follows) if path else (start, False)
        return self._layer.find(path.rstrip("/"), follows, thread)

    def prepare_entry(self, path: str) -> None:
        """Readies the layer for the entry at this path to come or go."""
        layer, folder = self._layer, path.rpartition("/")[0]
        if layer.is_writable(path) or layer.is_claimed(folder):
            return
        if path.startswith(_KERNEL_FOLDERS):
            raise _refused(path)
        if folder not in layer.merged:
            _check_access(folder or "/")
            layer.merge(folder)

    def claim_new(self, path: str) -> None:
        if not self._layer.mode(path):
            self._claim_entry(path, keeps_content=False)

    def _find(self, call: SystemCall, at: Operand, follows: bool | None = None) -> tuple[Found, str]:
        """Resolves the path in a call's arguments, and also returns it as it was given."""
        given = call.text(at.path) if call.arguments[at.path] else ""
        if follows is None:
            follows = at.follows != bool(at.unless and call.arguments[at.unless.argument] & at.unless.bits)
            follows |= given.endswith("/")
        folder = _WORKING_FOLDER if at.folder is None else call.integer(at.folder)
        if not given and folder == _WORKING_FOLDER:
            raise failure(errno.ENOENT)
        return self.find(call, given, follows, folder), given

    def _point(self, call: SystemCall, at: Operand, found: Found, given: str) -> None:
        location = self._layer.location(found.path)
        if found.is_diverted or location != (found.path or "/"):
            ending = "/" if given.endswith("/") else "/." if given.rpartition("/")[2] in (".", "..") else ""
            call.change(at.path, location + ending)

    def _read(self, call: SystemCall, at: Operand) -> None:
        if not self._layer.is_empty():
            self._point(call, at, *self._find(call, at))

    def _read_file_system(self, call: SystemCall) -> None:
        if (path := call.text(0)) in (UNDO_ALL, UNDO_BUT_KEEP_NEW):
            self._layer.release(keeps_new=path == UNDO_BUT_KEEP_NEW)
        else:
            self._read(call, _PATH)

    def _read_link(self, call: SystemCall, at: Operand) -> None:
        found, given = self._find(call, at)
        if found.path.startswith("/proc/") and (target := self._outside_layer(os.readlink(found.path))):
            shown = target[: call.integer(at.path + 2)]
            call.write(call.arguments[at.path + 1], shown)
            call.answer(len(shown))
        elif given:
            self._point(call, at, found, given)

    def _tell_working_folder(self, call: SystemCall) -> None:
        if folder := self._outside_layer(os.readlink(f"/proc/{call.thread.id}/cwd")):
            if not is_named(os.fsdecode(folder)):
                raise failure(errno.ENOENT)
            if len(folder) >= call.arguments[1]:
                raise failure(errno.ERANGE)
            call.write(call.arguments[0], folder + b"\0")
            call.answer(len(folder) + 1)

    def _outside_layer(self, location: str) -> bytes:
        """Returns the command's name for a place in the layer, and nothing for any other place."""
        top = self._layer.top
        return os.fsencode(location.removeprefix(top) or "/") if f"{location}/".startswith(f"{top}/") else b""

    def _list(self, call: SystemCall) -> None:
        if self._layer.merged and (folder := self._outside_layer(os.readlink(call.descriptor(call.integer(0))))):
            self._layer.fill(os.fsdecode(folder).rstrip("/"))

    def _execute(self, call: SystemCall, at: Operand) -> None:
        """Redirects an `exec`.

        The kernel would seek a script's interpreter among the real files, and reveal the layer.
        """
        found, given = self._find(call, at)
        if not given:
            return
        location = self._layer.location(found.path)
        status = os.stat(location)
        if status.st_mode & stat.S_ISUID and os.geteuid() not in (0, status.st_uid):  # as for sudo
            raise Refused(Refusal(f"run {found.path} as another user"), -errno.EPERM)
        words = _shebang(location) if self._layer.claimed and os.access(location, os.X_OK) else []
        interpreter = self.find(call, words[0], follows=True) if words else None
        if interpreter is None or not (found.is_diverted or interpreter.is_diverted):
            self._point(call, at, found, given)
            return
        pointers = [call.place(word) for word in (*words, given)]
        address = call.arguments[at.path + 1]
        while pointers[-1]:
            address += 8
            pointers += struct.unpack("P", call.read(address, 8))
        call.change(at.path + 1, struct.pack(f"{len(pointers)}P", *pointers))
        call.change(at.path, self._layer.location(interpreter.path))

    def _open(self, call: SystemCall, at: Operand, flags: int | None = None) -> None:
        layer = self._layer
        flags = call.arguments[at.path + 1] if flags is None else flags
        if not flags & (_WRITING | os.O_CREAT) and layer.is_empty() and _is_no_pipe(call.text(at.path)):
            return
        is_new = flags & os.O_CREAT and flags & os.O_EXCL
        found, given = self._find(call, at, follows=not (flags & os.O_NOFOLLOW or is_new))
        path = found.path
        if layer.is_writable(path) or layer.is_claimed(path) or flags & os.O_PATH:
            pass
        elif flags & os.O_TMPFILE == os.O_TMPFILE:
            _check_access(path)
            call.change(at.path, layer.own_folder(path))
            return
        elif not (mode := layer.mode(path)):
            if flags & os.O_CREAT:
                self.claim_new(path)
        elif stat.S_ISFIFO(mode) and not is_new:  # reading would take what was meant for another program
            raise _refused(path)
        elif flags & _WRITING and not is_new:
            self._claim_content(path, mode, keeps_content=not flags & os.O_TRUNC)
        self._point(call, at, found, given)

    def _claim_content(self, path: str, mode: int, keeps_content: bool) -> None:
        if stat.S_ISDIR(mode) or path in HARMLESS_DEVICES or self._is_own_kernel_file(path):
            return
        _check_access(path)
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode) or path.startswith(_KERNEL_FOLDERS):
            raise _refused(path)
        self._layer.claim(path, keeps_content)

    def _is_own_kernel_file(self, path: str) -> bool:
        match path.split("/"):
            case ["", "proc", number, *rest] if number.isdigit() and rest[:1] != ["net"]:
                return self._is_own_process(int(number))
            case ["", "dev", "pts", _]:
                return True
        return False

    def _create(self, call: SystemCall, at: Operand) -> None:
        found, given = self._find(call, at, follows=False)
        self.claim_new(found.path)
        self._point(call, at, found, given)

    def _remove(self, call: SystemCall, at: Operand, is_folder: bool | None = None) -> None:
        found, given = self._find(call, at, follows=False)
        is_folder = bool(call.arguments[2] & _REMOVE_FOLDER) if is_folder is None else is_folder
        self._check_removable(found.path, is_folder, given)
        self._claim_entry(found.path, keeps_content=False)
        self._layer.forget_folders()
        self._point(call, at, found, given)

    def _check_removable(self, path: str, is_folder: bool, given: str) -> None:
        """Raises the error that the kernel would, since a removal must not fail once the layer has claimed the path."""
        mode = self._layer.mode(path)
        if not mode:
            raise failure(errno.ENOENT)
        if stat.S_ISDIR(mode) != is_folder or (given.endswith("/") and not is_folder):
            raise failure(errno.EISDIR if stat.S_ISDIR(mode) else errno.ENOTDIR)
        if is_folder and not self._layer.is_claimed(path) and self._layer.names(path):
            raise failure(errno.ENOTEMPTY)

    def _rename(self, call: SystemCall, old: Operand, new: Operand, has_flags: bool = False) -> None:
        source, from_name = self._find(call, old, follows=False)
        target, to_name = self._find(call, new, follows=False)
        flags, mode = call.arguments[4] if has_flags else 0, self._layer.mode(source.path)
        if not mode:
            raise failure(errno.ENOENT)
        if source.path != target.path and self._layer.mode(target.path) and not flags & _EXCHANGE:
            if flags & _NO_REPLACE:
                raise failure(errno.EEXIST)
            self._check_removable(target.path, stat.S_ISDIR(mode), to_name)
        self.prepare_entry(target.path)
        self._claim_entry(source.path, keeps_content=True)
        self._claim_entry(target.path, keeps_content=True)
        self._layer.forget_folders()
        self._point(call, old, source, from_name)
        self._point(call, new, target, to_name)

    def _link(self, call: SystemCall, old: Operand, new: Operand) -> None:
        if stat.S_ISDIR(self._layer.mode(self._find(call, old)[0].path)):
            raise failure(errno.EPERM)
        self._alter(call, old)
        self._create(call, new)

    def _claim_entry(self, path: str, keeps_content: bool) -> None:
        self.prepare_entry(path)
        if not self._layer.is_writable(path):
            self._layer.claim(path, keeps_content)

    def _alter(self, call: SystemCall, at: Operand) -> None:
        found, given = self._find(call, at)
        if self._claim_status(found.path):
            self._point(call, at, found, given)

    def _alter_open(self, call: SystemCall, by_path: str) -> None:
        """Redirects a change of mode, owner or attributes, which even a descriptor that was opened to read can make."""
        path = self.find(call, "", follows=False, folder=call.integer(0)).path
        location = self._layer.location(path) if self._claim_status(path) else ""
        if location and location != os.readlink(call.descriptor(call.integer(0))):
            rest = call.arguments[1:]
            if by_path.endswith("at"):
                call.replace(by_path, _WORKING_FOLDER, location, *rest[:2], 0)
            else:
                call.replace(by_path, location, *rest)

    def _claim_status(self, path: str) -> bool:
        """Readies a file for a change of mode, owner or times. Returns False for one that has no name to keep."""
        layer = self._layer
        if self._is_own_kernel_file(path):
            return False
        if layer.is_writable(path) or layer.is_claimed(path):
            return True
        status = os.lstat(path or "/")
        if os.geteuid() not in (0, status.st_uid) and not os.access(path or "/", os.W_OK):
            raise failure(errno.EPERM)
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode) or path.startswith(_KERNEL_FOLDERS):
            raise _refused(path)
        if stat.S_ISDIR(status.st_mode):
            layer.merge(path)
        else:
            layer.claim(path)
        return True


def _refused(path: str) -> Refused:
    return Refused(refused_write(path), -errno.EACCES)


def _is_no_pipe(path: str) -> bool:
    """Gives a quick answer for the many files that imports read. False for a path that depends on who asks."""
    try:
        return path[:1] == "/" and not path.startswith(("/proc/", "/dev/")) and not stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return True


def _check_access(path: str) -> None:
    """Fails a write that the user may not make, which the layer would otherwise accept."""
    if not os.access(path, os.W_OK):
        raise failure(errno.EROFS if os.statvfs(path).f_flag & os.ST_RDONLY else errno.EACCES)


def _shebang(path: str) -> list[str]:
    """Returns a script's interpreter, and its one argument if it has one."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    with open(path, "rb") as file:
        line = file.readline(_LONGEST_SHEBANG)
    return [os.fsdecode(word) for word in line[2:].strip().split(None, 1)] if line.startswith(b"#!") else []
