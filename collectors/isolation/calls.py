"""Represents a system call that has been stopped on its way in, and what a rule can do with it."""

from __future__ import annotations

import ctypes
import errno
import mmap
import os
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from protocov.collectors.isolation.inside import Refusal
from protocov.collectors.isolation.kernel import MACHINE, failure, ptrace

_GET_REGISTERS, _SET_REGISTERS, _GENERAL_REGISTERS = 0x4204, 0x4205, 1
_LONGEST_PATH = 4096
_USUAL_PATH = 256
_SPARE_BYTES = 16 * mmap.PAGESIZE
_NO_CALL = -1


class Flag(NamedTuple):
    """Names some bits of one argument."""

    argument: int
    bits: int


class CallRule(NamedTuple):
    """Says how to handle a call, and when it needs no stop. An OSError from `handle` becomes the call's result."""

    handle: Callable[[SystemCall], None]
    only_with: tuple[Flag, ...] = ()  # any of them
    only_without: Flag | None = None
    only_equal: Flag | None = None
    only_looks: bool = False  # at files, so it needs no stop until one has been changed


class Refused(Exception):
    """The call would reach outside. It gets `result`, and the user can be told why."""

    def __init__(self, refusal: Refusal, result: int) -> None:
        self.refusal = refusal
        self.result = result


class NeedsMemory(Exception):
    """The thread has no memory for a new argument yet. Once it has, the call is handled again."""


class Thread:
    def __init__(self, number: int) -> None:
        self.id = number
        self.on_return: Callable[[], None] | None = None
        self.spare = range(0)  # memory that we have mapped in its process, for the arguments that we change
        self._registers: ctypes.Array[Any] = (ctypes.c_long * MACHINE.registers)()
        self._vector = (ctypes.c_long * 2)(ctypes.addressof(self._registers), ctypes.sizeof(self._registers))
        self._memory = -1

    def load_registers(self) -> list[int]:
        ptrace(_GET_REGISTERS, self.id, _GENERAL_REGISTERS, ctypes.addressof(self._vector))
        return self._registers[:]

    def store_registers(self, values: list[int]) -> None:
        self._registers[:] = values
        ptrace(_SET_REGISTERS, self.id, _GENERAL_REGISTERS, ctypes.addressof(self._vector))

    def memory(self) -> int:
        if self._memory < 0:
            self._memory = os.open(f"/proc/{self.id}/mem", os.O_RDWR)
        return self._memory

    def forget_memory(self) -> None:
        if self._memory >= 0:
            os.close(self._memory)
        self._memory, self.spare, self.on_return = -1, range(0), None


class SystemCall:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self._registers = registers = thread.load_registers()
        self.number = registers[MACHINE.number]
        self.arguments = [registers[index] for index in MACHINE.arguments]
        self.on_success: Callable[[int], None] | None = None  # gets the result
        self._result: int | None = None
        self._is_changed = False
        self._placed = 0

    def integer(self, argument: int) -> int:
        """Returns an argument of C's type int, whose register may hold anything in its upper half."""
        return (self.arguments[argument] + 2**31) % 2**32 - 2**31

    def read(self, address: int, size: int) -> bytes:
        try:
            return os.pread(self.thread.memory(), size, address)
        except OSError:
            raise failure(errno.EFAULT) from None

    def write(self, address: int, data: bytes) -> None:
        os.pwrite(self.thread.memory(), data, address)

    def text(self, argument: int) -> str:
        for size in (_USUAL_PATH, _LONGEST_PATH):
            text, end, _ = self.read(self.arguments[argument], size).partition(b"\0")
            if end:
                return os.fsdecode(text)
        raise failure(errno.ENAMETOOLONG)

    def descriptor(self, number: int) -> str:
        """Returns the link in /proc that stands for one of the thread's descriptors."""
        return f"/proc/{self.thread.id}/fd/{number}"

    def place(self, value: str | bytes) -> int:
        """Puts a string or a structure where the thread can read it, and returns its address."""
        data = os.fsencode(value) + b"\0"
        start, self._placed = self._placed, self._placed + (len(data) + 7) // 8 * 8
        if self._placed > len(self.thread.spare):
            raise NeedsMemory
        self.write(self.thread.spare[start], data)
        return self.thread.spare[start]

    def change(self, argument: int, value: int | str | bytes) -> None:
        self.arguments[argument] = value if isinstance(value, int) else self.place(value)
        self._is_changed = True

    def replace(self, name: str, *arguments: int | str | bytes) -> None:
        self.number = MACHINE.numbers[name]
        for argument, value in enumerate(arguments):
            self.change(argument, value)

    def answer(self, result: int) -> None:
        """Gives the call this result, so that the kernel never sees it."""
        self._result = result

    def send(self) -> None:
        """Hands the call to the kernel as it now stands."""
        if self._result is not None:
            self._store(_NO_CALL, {MACHINE.result: self._result})
        elif self._is_changed or self.on_success:
            self._store(self.number, dict(zip(MACHINE.arguments, self.arguments, strict=True)))
            self.thread.on_return = self._restore

    def map_memory_first(self) -> None:
        """Has the thread map memory, and then make its own call again. Its stack will not do: Go's may be full."""
        size = _SPARE_BYTES + 2 * self._placed
        request = (0, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)

        def keep(address: int) -> None:
            self.thread.spare = range(address, address + size)

        self.make_first("mmap", request, keep)

    def make_first(self, name: str, arguments: tuple[int, ...], on_success: Callable[[int], None]) -> None:
        """Has the thread make that call, and then its own again. If that one fails, so does its own."""
        self._store(MACHINE.numbers[name], dict(zip(MACHINE.arguments, arguments, strict=False)))

        def repeat() -> None:
            result, registers = self.thread.load_registers()[MACHINE.result], self._registers
            if result < 0:
                registers[MACHINE.result] = result
            else:
                on_success(result)
                registers[MACHINE.counter] -= MACHINE.instruction_bytes
                if not MACHINE.number_set:  # x86 takes the number in the register of the result
                    registers[MACHINE.result] = registers[MACHINE.number]
            self.thread.store_registers(registers)

        self.thread.on_return = repeat

    def _store(self, number: int, changes: dict[int, int]) -> None:
        if MACHINE.number_set:
            value = ctypes.c_int(number)
            vector = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(value), ctypes.sizeof(value)))
            ptrace(_SET_REGISTERS, self.thread.id, MACHINE.number_set, ctypes.addressof(vector))
        else:
            changes[MACHINE.number] = number
        self.thread.store_registers([changes.get(index, each) for index, each in enumerate(self._registers)])

    def _restore(self) -> None:
        """Restores every register but the result, as compiled code expects of a call."""
        result = self._registers[MACHINE.result] = self.thread.load_registers()[MACHINE.result]
        self.thread.store_registers(self._registers)
        if self.on_success and result >= 0:
            self.on_success(result)
