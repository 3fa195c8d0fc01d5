"""Carries out each trial in a sandbox: as a fork of a pytest that has collected, or as the command anew."""

from __future__ import annotations

import os
import re
import select
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from protocov.collectors.isolation.inside import Refusal
from protocov.collectors.isolation.policy import Policy
from protocov.collectors.isolation.sandbox import Sandbox
from protocov.collectors.mutation.orders import (
    ENDED,
    IN_PROCESS,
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
# Caches, and the file with which `tempfile` tries its folder out.
_IS_BY_PRODUCT = re.compile(r"/(__pycache__|\.pytest_cache|pytest-cache-files-\w+)(/|$)|/(tmp|temp)/\w{8}$")


class Stopped(Exception):
    """The user has interrupted `mutate`."""


class TrialOutcome(NamedTuple):
    passed: bool
    failed: list[str]  # the tests that failed or, without any, the one that was running at a crash or a hang
    broken: str  # why the mutant could not be applied
    seconds: float
    timed_out: bool
    reached_mutant: bool
    finished: bool  # with every chosen test run
    failed_again: bool | None  # None unless the test that failed was run a second time
    refusals: dict[str, list[Refusal]]  # by the test that they may have hindered, or by "" for the whole command
    discarded: list[str]  # the files that it changed for itself alone, if it failed with no mutant


class Runner:
    def __init__(self, command: list[str], setup: Setup, policy: Policy, suite: Suite, stop: threading.Event) -> None:
        self.can_fork = hasattr(os, "fork")
        self._has_doubted_forks = False
        self._command = lent_command(command)
        self._suite = suite
        self._stop = stop
        self._session = Session(setup.folder, setup.sources)
        self._session.extend(IN_PROCESS)
        self.folder = self._session.folder
        self._sandbox = Sandbox(policy, self.folder)
        self._is_serving = False
        self._requests = self._replies = -1
        self._unread = b""
        self._refused_while_collecting: list[Refusal] = []

    def run(self, orders: Orders, limit: float | None = None) -> TrialOutcome:
        if self._stop.is_set():
            raise Stopped
        forks = orders.tests is not None and self._has_server()
        if not forks:
            self.end_server()
        write_orders(str(self.folder), orders)
        limit = limit or self._suite.time_limit(orders.tests, starts_anew=not forks)
        began, position = time.monotonic(), self._sandbox.refusals.position()
        ended_well = self._run_fork(limit) if forks else self._run_command(limit)
        seconds = time.monotonic() - began
        changed = [] if orders.targets else self._sandbox.changed_files()
        self._clear_up(forks)
        if self._stop.is_set():
            raise Stopped
        events = read_events(str(self.folder))
        failed, started, skipped, broken, again = (
            [each[1] for each in events if each[0] == kind] for kind in ("failed", "turn", "skipped", "broken", "again")
        )
        finished = ("finished",) in events
        # For chosen tests the exit status says nothing: a wrapper may do more than run them.
        passed = not failed and (ended_well if orders.tests is None else finished)
        failed = [] if passed else failed or list(filter(None, started[-1:]))
        inherited = self._refused_while_collecting if forks else []
        return TrialOutcome(
            passed=passed,
            failed=failed,
            broken=broken[0] if broken else "",
            seconds=seconds,
            timed_out=seconds > limit,
            reached_mutant=("reached",) in events,
            finished=finished,
            failed_again=again[0] if again else None,
            refusals=self._refusals(position, events, inherited, [*skipped, *failed]),
            discarded=[] if passed else [path for path in changed if not _IS_BY_PRODUCT.search(path)],
        )

    def fails_only_in_forks(self, control: Orders) -> bool:
        """Tries a failed control without a fork. Some libraries have threads or handles that no check can see."""
        if not self.can_fork or self._has_doubted_forks:
            return False
        self._has_doubted_forks = True
        self.end_server()
        self.can_fork = False
        self.can_fork = not self.run(control).passed
        return not self.can_fork

    def end_server(self) -> None:
        """Lets the server finish, so that it undoes what collecting has set up where the isolation is open."""
        if self._is_serving:
            self._is_serving = False
            os.close(self._requests)
            self._sandbox.wait(_SECONDS_TO_TEAR_DOWN * (1 if self._stop.is_set() else 10))
            self._sandbox.stop()
            os.close(self._replies)

    def close(self) -> None:
        try:
            self.end_server()
        finally:
            self._sandbox.close()
            self._session.close()

    def _refusals(
        self, start: int, events: list[tuple[Any, ...]], inherited: list[Refusal], not_passed: list[str]
    ) -> dict[str, list[Refusal]]:
        """A test that did not pass, and was itself refused nothing, may depend on an import or a fixture that was."""
        log, found = self._sandbox.refusals, {"": list(inherited)}
        turns = [("", start), *(each[1:] for each in events if each[0] == "turn"), ("", None)]
        for (test, begin), (_, end) in pairwise(turns):
            found.setdefault(test, []).extend(log.between(begin, end))
        for test in not_passed:
            found[test] = found.get(test) or [*inherited, *log.between(start)]
        return {test: refusals for test, refusals in found.items() if refusals}

    def _run_command(self, seconds: float) -> bool:
        self._start()
        in_time = self._supervise(lambda: self._sandbox.wait(_POLL_SECONDS) is not None, seconds)
        return in_time and self._sandbox.wait(0) == 0

    def _run_fork(self, seconds: float) -> bool:
        os.write(self._requests, b".")
        child = self._await_reply(seconds)
        if not child.isdigit():
            return False
        self._sandbox.follow(int(child))
        return self._supervise(self._has_reply, seconds)

    def _clear_up(self, was_fork: bool) -> None:
        if not was_fork:
            self._sandbox.stop()
        elif not self._sandbox.roll_back() or self._await_reply(_SECONDS_TO_TEAR_DOWN) != ENDED:
            self.end_server()

    def _supervise(self, has_ended: Callable[[], bool], seconds: float) -> bool:
        """Returns False if the trial had to be interrupted."""
        in_time = _wait(lambda: has_ended() or self._stop.is_set(), seconds) and not self._stop.is_set()
        if not in_time:
            self._sandbox.interrupt()
            _wait(has_ended, _SECONDS_TO_TEAR_DOWN)
        return in_time

    def _has_server(self) -> bool:
        if not self._is_serving and self.can_fork:
            write_orders(str(self.folder), Orders(SERVE))
            # Opened both ways, so that neither side waits for the other to open them.
            self._requests, self._replies = (_open_pipe(self.folder / name) for name in (REQUESTS, REPLIES))
            self._unread, self._is_serving = b"", True
            position = self._sandbox.refusals.position()
            self._start()
            server = self._await_reply(self._suite.time_limit(None, starts_anew=True))
            self.can_fork = server.isdigit() and self._sandbox.checkpoint(int(server))
            self._refused_while_collecting = self._sandbox.refusals.between(position)
            if not self.can_fork:
                self.end_server()
        if self._stop.is_set():
            raise Stopped
        return self._is_serving

    def _await_reply(self, seconds: float) -> str:
        """Returns the server's next line, or "" if it has gone or says nothing."""
        _wait(self._has_reply, seconds)
        reply, _, self._unread = self._unread.partition(b"\n")
        return reply.decode()

    def _has_reply(self) -> bool:
        """Tells whether the server has replied or gone. It leaves the reply unread, and so can be asked again."""
        if b"\n" not in self._unread and select.select([self._replies], [], [], _POLL_SECONDS)[0]:
            self._unread += os.read(self._replies, 4096)
        return b"\n" in self._unread or self._sandbox.wait(0) is not None

    def _start(self) -> None:
        own = {"PYTEST_DEBUG_TEMPROOT": self._sandbox.scratch, "PYTHONDONTWRITEBYTECODE": "1"}
        self._sandbox.start(self._command, {**os.environ, **self._session.environment(), **own})


def _wait(is_over: Callable[[], bool], seconds: float) -> bool:
    """Tells whether `is_over`, which blocks for a moment, came true in time."""
    deadline = time.monotonic() + seconds
    while not is_over():
        if time.monotonic() > deadline:
            return False
    return True


def _open_pipe(path: Path) -> int:
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)
