"""Follows a process and all its descendants with ptrace, and gives each stopped call to its rule."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from protocov.collectors.isolation.calls import CallRule, NeedsMemory, Refused, SystemCall, Thread
from protocov.collectors.isolation.inside import RefusalLog
from protocov.collectors.isolation.kernel import MACHINE, ptrace

_CONTINUE, _UNTIL_RETURN, _EVENT_MESSAGE, _SEIZE, _LISTEN = 7, 24, 0x4201, 0x4206, 0x4208
_FORK, _VFORK, _CLONE, _EXEC, _SECCOMP, _STOP = 1, 2, 3, 4, 7, 128
_MARK_RETURNS, _KILL_WITH_TRACER = 1, 1 << 20
_OPTIONS = _MARK_RETURNS | _KILL_WITH_TRACER | sum(1 << event for event in (_FORK, _VFORK, _CLONE, _EXEC, _SECCOMP))
_RETURNED = signal.SIGTRAP | 0x80
_THREADS_TOO = 0x40000000  # __WALL


class Tracer:
    """Traces processes. ptrace answers only the thread that calls `seize` and `follow`; others must hold `changed`."""

    def __init__(
        self, rules: Mapping[str, CallRule], refusals: RefusalLog, postpones: Callable[[SystemCall], bool]
    ) -> None:
        self.threads: dict[int, Thread] = {}
        self.changed = threading.Condition()
        self._handlers = {MACHINE.numbers[name]: rule.handle for name, rule in rules.items() if name in MACHINE.numbers}
        self._refusals = refusals
        self._postpones = postpones
        self._is_over = False

    def seize(self, process: int) -> None:
        ptrace(_SEIZE, process, 0, _OPTIONS)
        with self.changed:
            self._is_over = False
            self._add(process)

    def follow(self, on_end: Callable[[int, int], None]) -> None:
        """Returns once no process is left. `on_end` gets the number and the wait status of each."""
        with suppress(ChildProcessError):
            while True:
                number, status = os.waitpid(-1, _THREADS_TOO)
                with self.changed:
                    if not os.WIFSTOPPED(status):
                        self._drop(number)
                        on_end(number, status)
                        self.changed.notify_all()
                    elif number in self.threads:
                        try:
                            self._resume(self.threads[number], status)
                        except ProcessLookupError:  # it was killed meanwhile
                            continue
                    else:  # it waits for its parent's word, so that it never runs if that one was killed
                        self._add(number)

    def kill_all(self) -> None:
        """Kills every traced process, and whatever they start before they end."""
        self._is_over = True
        for number in self.threads:
            _kill(number)

    def kill_others(self, spared: Collection[int]) -> None:
        """Returns once all but those threads have ended."""
        while others := self.threads.keys() - spared:
            for number in others:
                _kill(number)
            self.changed.wait()

    def _resume(self, thread: Thread, status: int) -> None:
        event, received = status >> 16, os.WSTOPSIG(status)
        if event == _SECCOMP:
            self._handle(SystemCall(thread))
        elif received == _RETURNED:
            finish, thread.on_return = thread.on_return, None
            if finish:
                with suppress(FileNotFoundError):
                    finish()
        elif event in (_FORK, _VFORK, _CLONE):
            child = _event_message(thread.id)
            if child in self.threads:
                with suppress(ProcessLookupError):
                    ptrace(_CONTINUE, child)
            elif _is_traced(child):
                self._add(child)
        elif event == _EXEC:
            if (former := _event_message(thread.id)) != thread.id:  # it has taken over its leader's number
                self._drop(former)
            thread.forget_memory()
        elif event == _STOP and received != signal.SIGTRAP:
            ptrace(_LISTEN, thread.id)
            return
        delivered = 0 if event or received == _RETURNED else received
        ptrace(_UNTIL_RETURN if thread.on_return else _CONTINUE, thread.id, 0, delivered)

    def _handle(self, call: SystemCall) -> None:
        try:
            if handle := self._handlers.get(call.number):
                handle(call)
            if self._postpones(call):
                return
        except NeedsMemory:
            call.map_memory_first()
            return
        except Refused as refused:
            with suppress(OSError):  # the disk is full
                self._refusals.add(call.thread.id, refused.refusal)
            call.answer(refused.result)
        except OSError as error:
            call.answer(-(error.errno or errno.EIO))
        except (RecursionError, OverflowError, ValueError):  # arguments that the kernel would not take either
            call.answer(-errno.EINVAL)
        call.send()

    def _add(self, number: int) -> None:
        self.threads[number] = Thread(number)
        if self._is_over:
            _kill(number)
        self.changed.notify_all()

    def _drop(self, number: int) -> None:
        if thread := self.threads.pop(number, None):
            thread.forget_memory()


def _event_message(thread: int) -> int:
    message = ctypes.c_ulong()
    ptrace(_EVENT_MESSAGE, thread, 0, ctypes.addressof(message))
    return message.value


def _is_traced(thread: int) -> bool:
    try:
        os.waitid(os.P_PID, thread, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT | _THREADS_TOO)
    except ChildProcessError:
        return False
    return True


def _kill(thread: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(thread, signal.SIGKILL)
