"""Lets a process save before SIGTERM or a hang-up ends it, without ever letting it survive.

A Python handler waits for the interpreter, which a long call into C never returns to. So the signal's arrival is
also written to a file, by Python's wakeup descriptor, and recording/watchdog.py ends a process that has not answered.
The program sees none of this: it finds the default action, and whatever it sets takes our place.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import sys
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.unmocked import fcntl, os
from protocov.collectors.probe.wrapping import Function, replace

# Far above the program's own descriptors, which keep their numbers, and below macOS's limit of 256.
_LOWEST_DESCRIPTOR = 200


class Sigterm:
    def __init__(self, on_sigterm: Callable[[], None]) -> None:
        self._on_sigterm = on_sigterm
        self._make_one_shot: Callable[[], object] | None = None  # until `enable`
        self._set_handler, self._get_handler = _signal.signal, _signal.getsignal
        self._set_wakeup = _signal.set_wakeup_fd
        self._descriptor: int | None = None
        self._folder = os.path.join(journal.folder, journal.SIGNALS_FOLDER)
        self._wakeup_is_the_programs = False
        self._received = _signal.SIGTERM
        # The terminal's hang-up concerns the test runner. A process that a test starts keeps its own.
        self._signals = [_signal.SIGTERM] if journal.test else [_signal.SIGTERM, _signal.SIGHUP]
        self._masks: dict[int, set[int]] = {}
        # From the start, since a library such as uvloop keeps the functions that it finds when it is imported.
        self._hide()

    def enable(self) -> None:
        if self._make_one_shot is None:
            self._make_one_shot = _one_shot_maker()
            self._arm()
            os.register_at_fork(before=self._block, after_in_parent=self._unblock, after_in_child=self._forked)

    def disarm(self) -> None:
        if self._descriptor is None:
            return
        with suppress(ValueError, OSError):  # not on the main thread, or the program has closed the descriptor
            self._set_handler(_signal.SIGTERM, _signal.SIG_DFL)
            if self._get_handler(_signal.SIGHUP) == self._handle:
                self._set_handler(_signal.SIGHUP, _signal.SIG_DFL)
            descriptor, self._descriptor = self._descriptor, None
            self._restore_wakeup(self._set_wakeup(-1), unless=descriptor)
            os.close(descriptor)
            os.unlink(self._arrivals_file())

    def die(self) -> None:
        self.disarm()
        self._set_handler(self._received, _signal.SIG_DFL)
        os.kill(os.getpid(), self._received)

    def _arm(self) -> None:
        is_free = self._get_handler(_signal.SIGTERM) == _signal.SIG_DFL and not self._wakeup_is_the_programs
        if self._make_one_shot is None or not is_free:
            return
        with suppress(ValueError, OSError):  # not on the main thread, or the session has ended
            opened = os.open(self._arrivals_file(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o600)
            try:
                descriptor = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, _LOWEST_DESCRIPTOR)
            finally:
                os.close(opened)
            try:
                previous = self._set_wakeup(descriptor)
            except ValueError:
                os.close(descriptor)
                raise
            self._descriptor = descriptor
            if previous == -1:
                for number in self._signals:
                    if self._get_handler(number) == _signal.SIG_DFL:
                        self._set_handler(number, self._handle)
                self._make_one_shot()
            else:
                self.disarm()
                self._restore_wakeup(previous, unless=-1)

    def _restore_wakeup(self, descriptor: int, unless: int) -> None:
        """Puts back a descriptor that the program has set by a way that we do not see."""
        if descriptor != unless:
            self._set_programs_wakeup(descriptor)

    def _handle(self, number: int, frame: object) -> None:
        self._received = number
        self._set_handler(number, _signal.SIG_IGN)  # `timeout`, for one, sends it twice
        with suppress(OSError):
            os.unlink(self._arrivals_file())  # tells the watchdog that the process has answered
        self._on_sigterm()

    def _hide(self) -> None:
        replace(_signal, "getsignal", self._showing_default)
        replace(_signal, "signal", self._giving_way_on_sigterm)
        replace(sys.modules["os"], "closerange", self._giving_way)
        # `signal` copies this function from `_signal` when it is imported.
        for module in filter(None, (_signal, sys.modules.get("signal"))):
            replace(module, "set_wakeup_fd", lambda _: self._giving_way(self._set_programs_wakeup))

    def _showing_default(self, getsignal: Function) -> Function:
        def hook(number: int) -> Any:
            handler = getsignal(number)
            return _signal.SIG_DFL if handler == self._handle else handler

        return hook

    def _giving_way_on_sigterm(self, signal: Function) -> Function:
        def hook(number: int, handler: Any) -> Any:
            return (self._giving_way(signal) if number in self._signals else signal)(number, handler)

        return hook

    def _giving_way(self, original: Function) -> Function:
        def hook(*args: Any, **kwargs: Any) -> Any:
            self.disarm()
            try:
                return original(*args, **kwargs)
            finally:
                self._arm()

        return hook

    def _set_programs_wakeup(self, descriptor: int, **options: bool) -> Any:
        previous = self._set_wakeup(descriptor, **options)
        self._wakeup_is_the_programs = descriptor != -1
        return previous

    def _block(self) -> None:
        """Python drops a signal that reaches a handler just after a fork, and `terminate()` would then hang."""
        self._masks[get_ident()] = _signal.pthread_sigmask(_signal.SIG_BLOCK, self._signals)

    def _unblock(self) -> None:
        if get_ident() in self._masks:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, self._masks.pop(get_ident()))

    def _forked(self) -> None:
        """The child needs a file of its own, or the watchdog would take its signal for the parent's."""
        self.disarm()
        self._arm()
        self._unblock()

    def _arrivals_file(self) -> str:
        return os.path.join(self._folder, str(os.getpid()))


def _one_shot_maker() -> Callable[[], object]:
    """Has the first SIGTERM restore the default action, so that the watchdog's second one ends the process as usual.

    Only glibc offers this in one call, and Python not at all. Elsewhere the watchdog goes on to SIGKILL, which changes
    the exit status that the program's parent sees.
    """
    try:
        import ctypes

        is_glibc = os.confstr("CS_GNU_LIBC_VERSION")
        get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
        prototype = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
        install_once = prototype(("sysv_signal", ctypes.CDLL(None)))
    except (ImportError, OSError, AttributeError, ValueError):
        return lambda: None

    def make_one_shot() -> None:
        # It only ever installs again the function that the system has just said to be the handler.
        handler = get_handler(_signal.SIGTERM)
        if is_glibc and handler not in (None, _signal.SIG_IGN, ctypes.c_void_p(-1).value):
            install_once(_signal.SIGTERM, handler)

    return make_one_shot
