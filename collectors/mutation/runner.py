"""Carries out each trial in a process of its own: a fork of a pytest that has collected, or the command anew."""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from protocov.collectors.mutation.orders import (
    ENDED,
    READY,
    REPLIES,
    REQUESTS,
    SERVE,
    Orders,
    read_events,
    write_orders,
)
from protocov.collectors.mutation.suite import Suite
from protocov.collectors.recording.discovery import Setup
from protocov.collectors.recording.lending import lent_command
from protocov.collectors.recording.session import Session

_POLL_SECONDS = 0.05
_SECONDS_TO_TEAR_DOWN = 2


class Stopped(Exception):
    """The user has interrupted `mutate`."""


class Outcome(NamedTuple):
    passed: bool
    failed: list[str]  # the tests that failed or, without any, the one that was running at a crash or a hang
    broken: str  # why the mutant could not be applied
    seconds: float
    timed_out: bool
    reached_mutant: bool
    finished: bool  # with every chosen test run
    failed_again: bool | None  # None unless the test that failed was run a second time


class Runner:
    def __init__(self, command: list[str], setup: Setup, suite: Suite, stop: threading.Event) -> None:
        self.can_fork = hasattr(os, "fork")
        self._has_doubted_forks = False
        self._command = lent_command(command)
        self._suite = suite
        self._stop = stop
        self._session = Session(setup.folder, setup.sources)
        self.folder = self._session.folder
        self._server: subprocess.Popen[bytes] | None = None
        self._requests = self._replies = -1
        self._unread = b""
        self._temporary = self.folder / "t"  # short, since tests make sockets below it
        self._temporary.mkdir()
        self._servers_folders: set[Path] = set()

    def run(self, orders: Orders, limit: float | None = None) -> Outcome:
        if self._stop.is_set():
            raise Stopped
        forks = orders.tests is not None and self._has_server()
        write_orders(str(self.folder), orders)
        limit = limit or self._suite.time_limit(orders.tests, starts_anew=not forks)
        began = time.monotonic()
        ended_well = self._run_fork(limit) if forks else self._run_command(limit)
        seconds = time.monotonic() - began
        if self._stop.is_set():
            raise Stopped
        for folder in self._pytest_folders() - self._servers_folders:
            shutil.rmtree(folder, ignore_errors=True)
        events = read_events(str(self.folder))
        failed, started, broken, again = (
            [each[1] for each in events if each[0] == kind] for kind in ("failed", "started", "broken", "again")
        )
        finished = ("finished",) in events
        # For chosen tests the exit status says nothing: a wrapper may do more than run them.
        passed = not failed and (ended_well if orders.tests is None else finished)
        return Outcome(
            passed=passed,
            failed=[] if passed else failed or started[-1:],
            broken=broken[0] if broken else "",
            seconds=seconds,
            timed_out=seconds > limit,
            reached_mutant=("reached",) in events,
            finished=finished,
            failed_again=again[0] if again else None,
        )

    def fails_only_in_forks(self, control: Orders) -> bool:
        """Asked of the first control that fails. Some libraries have threads or handles that no check can see."""
        if not self.can_fork or self._has_doubted_forks:
            return False
        self._has_doubted_forks = True
        self.end_server()
        self.can_fork = False
        self.can_fork = not self.run(control).passed
        return not self.can_fork

    def end_server(self) -> None:
        """It is let finish, so that it undoes what collecting has set up."""
        server, self._server = self._server, None
        if server:
            os.close(self._requests)
            with suppress(subprocess.TimeoutExpired):
                server.wait(_SECONDS_TO_TEAR_DOWN * (1 if self._stop.is_set() else 10))
            _signal(server.pid, signal.SIGKILL)
            server.wait()
            os.close(self._replies)

    def close(self) -> None:
        self.end_server()
        self._session.close()

    def _run_command(self, seconds: float) -> bool:
        process = self._start()

        def has_ended() -> bool:
            time.sleep(_POLL_SECONDS)
            return process.poll() is not None

        in_time = self._supervise(process.pid, has_ended, seconds)
        return process.wait() == 0 and in_time

    def _run_fork(self, seconds: float) -> bool:
        os.write(self._requests, b".")
        child = self._await_reply(seconds)
        in_time = child.isdigit() and self._supervise(int(child), self._fork_has_ended, seconds)
        if not in_time and self._await_reply(_SECONDS_TO_TEAR_DOWN) != ENDED:
            self.end_server()
        self._unread = b""
        return in_time

    def _fork_has_ended(self) -> bool:
        """It leaves the reply unread, and so can be asked again."""
        self._listen()
        return ENDED.encode() in self._unread or self._server is None or self._server.poll() is not None

    def _supervise(self, group: int, has_ended: Callable[[], bool], seconds: float) -> bool:
        """False if it had to be stopped. Nothing that it started outlives it."""
        in_time = _wait(lambda: has_ended() or self._stop.is_set(), seconds) and not self._stop.is_set()
        if not in_time:
            _signal(group, signal.SIGINT)
            _wait(has_ended, _SECONDS_TO_TEAR_DOWN)
        _signal(group, getattr(signal, "SIGKILL", signal.SIGTERM))
        return in_time

    def _has_server(self) -> bool:
        if self._server is None and self.can_fork:
            write_orders(str(self.folder), Orders(SERVE))
            # Opened both ways, so that neither side waits for the other to open them.
            self._requests, self._replies = (_open_pipe(self.folder / name) for name in (REQUESTS, REPLIES))
            self._unread = b""
            self._server = self._start()
            self.can_fork = self._await_reply(self._suite.time_limit(None, starts_anew=True)) == READY
            self._servers_folders = self._pytest_folders()
            if not self.can_fork:
                self.end_server()
        if self._stop.is_set():
            raise Stopped
        return self._server is not None

    def _await_reply(self, seconds: float) -> str:
        """Empty if the server has gone, or says nothing."""
        server = self._server

        def is_over() -> bool:
            self._listen()
            return b"\n" in self._unread or server is None or server.poll() is not None

        _wait(is_over, seconds)
        reply, _, self._unread = self._unread.partition(b"\n")
        return reply.decode()

    def _listen(self) -> None:
        if b"\n" not in self._unread and select.select([self._replies], [], [], _POLL_SECONDS)[0]:
            self._unread += os.read(self._replies, 4096)

    def _start(self) -> subprocess.Popen[bytes]:
        """In a group of its own, which can be stopped as a whole and which Ctrl-C does not reach."""
        environment = {**os.environ, **self._session.environment(), "PYTEST_DEBUG_TEMPROOT": str(self._temporary)}
        nowhere = subprocess.DEVNULL
        return subprocess.Popen(
            self._command, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )

    def _pytest_folders(self) -> set[Path]:
        return set(self._temporary.glob("*/*"))


def _wait(is_over: Callable[[], bool], seconds: float) -> bool:
    """`is_over` blocks for a moment."""
    deadline = time.monotonic() + seconds
    while not is_over():
        if time.monotonic() > deadline:
            return False
    return True


def _open_pipe(path: Path) -> int:
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


def _signal(group: int, number: int) -> None:
    with suppress(OSError):  # it has ended
        (os.killpg if hasattr(os, "killpg") else os.kill)(group, number)
