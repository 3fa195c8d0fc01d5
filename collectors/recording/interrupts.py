"""Lets protocov save what it knows after Ctrl-C, SIGTERM, or the closing of its terminal."""

from __future__ import annotations

import os
import signal
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

# Windows has none, and `nohup` asks that it be ignored.
_HANG_UP = [signal.SIGHUP] if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else []
_has_hung_up = False


def on_interrupt(stop: Callable[[int], None]) -> AbstractContextManager[None]:
    """Gives `stop` each such signal within the context, and at once a hang-up that came before."""
    return _handling([signal.SIGINT, signal.SIGTERM, *_HANG_UP], stop)


def outliving_the_terminal() -> AbstractContextManager[None]:
    """Keeps a hang-up from ending anything but the steps that listen with `on_interrupt`."""
    return _handling(_HANG_UP, lambda _: None)


@contextmanager
def _handling(numbers: Iterable[int], stop: Callable[[int], None]) -> Iterator[None]:
    def handle(number: int, frame: object) -> None:
        if number in _HANG_UP:
            _note_hang_up()
        stop(number)

    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        if _has_hung_up:
            stop(signal.SIGHUP)
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _note_hang_up() -> None:
    """Writing to the terminal would fail from now on, and so would writing to a `tee` that has gone with it."""
    global _has_hung_up
    _has_hung_up = True
    for stream in (1, 2):
        with suppress(OSError):
            if not stat.S_ISREG(os.fstat(stream).st_mode):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
