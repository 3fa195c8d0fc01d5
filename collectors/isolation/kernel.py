"""Makes the calls into Linux that Python's own modules lack."""

from __future__ import annotations

import ctypes
import os

from protocov.collectors.isolation.machines import MACHINES

MACHINE = MACHINES[os.uname().machine]
libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = [ctypes.c_long] * 4


def checked(result: int) -> int:
    if result == -1:
        raise failure(ctypes.get_errno())
    return result


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def syscall(name: str, *arguments: int | bytes) -> int:
    return checked(libc.syscall(*_words(MACHINE.numbers[name], *arguments)))


def prctl(option: int, value: int) -> None:
    checked(libc.prctl(*_words(option, value, 0, 0, 0)))


def ptrace(request: int, thread: int, address: int = 0, data: int = 0) -> None:
    if libc.ptrace(request, thread, address, data) == -1:
        raise failure(ctypes.get_errno())


def _words(*arguments: int | bytes) -> list[object]:
    """Widens integers to whole words, which a variadic function reads, where ctypes would pass an int."""
    return [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
