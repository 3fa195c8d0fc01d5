"""Runs the user's command unchanged, and outlives it so that the run is saved."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.collectors.probe.secrets import masked_text
from protocov.collectors.recording.interrupts import on_interrupt
from protocov.collectors.recording.lending import lent_command

# An interrupt usually reaches the command by itself. A second one would cut its clean-up short.
_SECONDS_BEFORE_FORWARDING_INTERRUPT = 2


def run_command(
    command: list[str],
    environment: Mapping[str, str],
    folder: Path | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> tuple[int, bool]:
    """Returns the exit status as a shell reports it, and whether the command was interrupted.

    `meanwhile` is called once the command has started, which takes its work off the time that a run adds.
    """
    try:
        child = subprocess.Popen(_runnable(command), env={**os.environ, **environment}, cwd=folder, close_fds=False)
    except OSError as error:
        raise InputError(
            f"Cannot run {masked_text(command[0])!r}: {error.strerror}. Check PATH, and do not quote the whole command."
        ) from error
    received: list[int] = []

    def forward(number: int) -> None:
        received.append(number)
        if number != signal.SIGINT:
            child.send_signal(number)
        elif not _in_foreground():
            timer = threading.Timer(_SECONDS_BEFORE_FORWARDING_INTERRUPT, child.send_signal, [number])
            timer.daemon = True
            timer.start()

    with on_interrupt(forward):
        if meanwhile:
            meanwhile()
        status = child.wait()
    return (128 - status if status < 0 else status), bool(received) or status < 0


def _runnable(command: list[str]) -> list[str]:
    if os.name == "nt":  # Windows itself finds neither `.venv/Scripts/pytest` nor a .cmd file
        return [os.path.normpath(shutil.which(command[0]) or command[0]), *command[1:]]
    return lent_command(command)


def _in_foreground() -> bool:
    """Tells whether the terminal sent Ctrl-C to the command too."""
    if os.name != "posix":
        return True
    with suppress(OSError), open("/dev/tty") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
