"""Ends the measured processes that got SIGTERM and are too busy to answer it. See probe/sigterm.py.

Under `pytest --protocov` a thread would be one of the program's, so there this file runs as a script. That is why it
imports nothing of ours.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_SECONDS_BETWEEN_LOOKS = 0.1
# Long enough for a process that was only waiting to be scheduled, and to save.
_SECONDS_TO_ANSWER = 0.4


def start_watchdog(folder: str) -> Callable[[], object]:
    """Returns the function that stops it."""
    if not hasattr(os, "fork"):  # Windows has no SIGTERM that a process could miss
        return lambda: None
    if "pytest" in sys.modules:
        command = [sys.executable, "-IS", __file__, folder, str(os.getpid())]
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

        def stop() -> None:
            process.kill()
            process.wait()

        return stop
    stopped = threading.Event()
    threading.Thread(target=_watch, args=(folder, stopped.is_set), daemon=True).start()
    return stopped.set


def _watch(folder: str, is_over: Callable[[], bool]) -> None:
    first_seen: dict[str, float] = {}
    while not is_over():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        names = []
        with suppress(OSError):  # a test may remove the folder
            names = os.listdir(folder)
        first_seen = {pid: first_seen.get(pid, time.monotonic()) for pid in names if _got_sigterm(folder, pid)}
        for pid, since in first_seen.items():
            waited = time.monotonic() - since
            with suppress(OSError):  # the process has ended
                if waited > 2 * _SECONDS_TO_ANSWER:
                    os.unlink(os.path.join(folder, pid))
                    os.kill(int(pid), signal.SIGKILL)
                elif waited > _SECONDS_TO_ANSWER:
                    os.kill(int(pid), signal.SIGTERM)


def _got_sigterm(folder: str, pid: str) -> bool:
    """The file has one byte for each signal that has arrived."""
    path = os.path.join(folder, pid)
    with suppress(OSError):
        if os.path.getsize(path):
            with open(path, "rb") as file:
                return signal.SIGTERM in file.read()
    return False


if __name__ == "__main__":
    _watch(sys.argv[1], is_over=lambda: os.getppid() != int(sys.argv[2]))
