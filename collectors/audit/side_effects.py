"""Tells which of Python's audit events reach outside the process: the network, other programs and files."""

from __future__ import annotations

from types import FrameType
from typing import Any

from protocov.collectors.probe.unmocked import os

_NETWORK = frozenset(
    (
        *("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
        *("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo", "syslog.syslog", "grpc.channel"),
    )
)
_PROGRAMS = frozenset(
    (
        *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty"),
        *("os.startfile", "_winapi.CreateProcess", "webbrowser.open"),
    )
)
_SIGNALS = frozenset(("os.kill", "os.killpg"))
# What each does, and for each path among its arguments: its index, and that of the folder it is relative to.
_FILES: dict[str, tuple[str, list[tuple[int, int | None]]]] = {
    "os.remove": ("delete", [(0, 1)]),
    "os.rmdir": ("delete", [(0, 1)]),
    "shutil.rmtree": ("delete", [(0, 1)]),
    "os.rename": ("rename", [(0, 2), (1, 3)]),
    "os.mkdir": ("create", [(0, 2)]),
    "os.mknod": ("create", [(0, None)]),
    "os.link": ("link", [(0, 2), (1, 3)]),
    "os.symlink": ("create", [(1, 2)]),
    "os.truncate": ("write", [(0, None)]),
    "os.chmod": ("change", [(0, 2)]),
    "os.chown": ("change", [(0, 3)]),
    "os.utime": ("change", [(0, 3)]),
    "os.setxattr": ("change", [(0, None)]),
    "os.removexattr": ("change", [(0, None)]),
    "sqlite3.connect": ("write", [(0, None)]),
    "open": ("write", [(0, None)]),
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
EVENTS = _NETWORK | _PROGRAMS | _SIGNALS | _FILES.keys()


def side_effect(event: str, arguments: tuple[Any, ...], allowed: str = "") -> str:
    """What the event would do, as "write out.txt". Empty if it stays in the process, or in the folder `allowed`."""
    if event in _NETWORK:
        return "use the network"
    if event in _PROGRAMS:
        return "start a program"
    if event in _SIGNALS:
        return "" if event == "os.kill" and arguments[0] == os.getpid() else "signal another process"
    if event not in _FILES or (event == "open" and not arguments[2] & _WRITING):
        return ""
    verb, places = _FILES[event]
    for at, folder_at in places:
        if isinstance(arguments[at], int):  # a file that is open already
            continue
        name = os.fsdecode(arguments[at])
        if name == os.devnull or (event == "sqlite3.connect" and (":memory:" in name or not name)):
            continue
        folder = arguments[folder_at] if folder_at is not None and folder_at < len(arguments) else None
        base = f"/proc/self/fd/{folder}" if isinstance(folder, int) and folder >= 0 else ""
        if not (allowed and os.path.realpath(os.path.join(base, name)).startswith(allowed + os.sep)):
            return f"{verb} {name}"
    return ""


def is_import(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")
