"""Lets `mutate` and the measured processes talk by files in the session's folder, which every wrapper lets through."""

from __future__ import annotations

from contextlib import suppress
from marshal import dumps, load, loads
from typing import Any, NamedTuple

from protocov.collectors.probe.project_files import MARSHAL_VERSION
from protocov.collectors.probe.unmocked import io, os, read_bytes

CLEAN = "clean"  # the run that is saved
TRIAL = "trial"  # stops at the first failure, and records nothing
SWEEP = "sweep"  # the same, but goes on after failures
SERVE = "serve"  # collects, and then forks for each trial or sweep

# Named pipes between `mutate` and a pytest that serves. It replies with its process id once it has collected, and
# then to each request with that of a fork and with ENDED.
REQUESTS = "requests"
REPLIES = "replies"
ENDED = "ended"
IN_PROCESS = "protocov.collectors.mutation.inside"  # the extension of the probe that obeys the orders
_ORDERS_FILE = "orders"
_EVENTS_FILE = "events"
_kept_open: tuple[int, os.stat_result] | None = None


class MutantTarget(NamedTuple):
    """Names a site in the terms that a measured process knows."""

    message: str
    field: str
    operation: str
    ways: list[tuple[tuple[Any, ...], tuple[str | int, ...]]]  # positions, each with the steps to a keyword, if any


class Orders(NamedTuple):
    kind: str
    targets: tuple[MutantTarget, ...] = ()
    tests: tuple[str, ...] | None = None  # None for the whole command
    left_out: tuple[str, ...] = ()  # of the whole command
    collects_again: bool = False  # the files of those tests, since importing them reaches the site


def write_orders(folder: str, orders: Orders) -> None:
    """Writes the orders, and clears the events of the orders before."""
    plain: Any = (orders.kind, [tuple(each) for each in orders.targets], *orders[2:])
    with io.FileIO(os.path.join(folder, _ORDERS_FILE), "w") as file:
        file.write(dumps(plain, MARSHAL_VERSION))
    io.FileIO(os.path.join(folder, _EVENTS_FILE), "w").close()


def read_orders(folder: str) -> Orders:
    kind, targets, *rest = loads(read_bytes(os.path.join(folder, _ORDERS_FILE)))
    return Orders(kind, tuple(MutantTarget(*each) for each in targets), *rest)


def keep_events_open(folder: str) -> None:
    """Opens the events file once, since under isolation each opening would stop a fork of the serving pytest."""
    global _kept_open
    descriptor = os.open(os.path.join(folder, _EVENTS_FILE), os.O_WRONLY | os.O_APPEND)
    _kept_open = descriptor, os.fstat(descriptor)


def report(folder: str, *event: Any) -> None:
    data = dumps(event, MARSHAL_VERSION)
    with suppress(OSError):  # a test may have closed the descriptor, or put it to another use
        if _kept_open and os.path.samestat(os.fstat(_kept_open[0]), _kept_open[1]):
            os.write(_kept_open[0], data)
            return
    with io.FileIO(os.path.join(folder, _EVENTS_FILE), "a") as file:
        file.write(data)


def read_events(folder: str) -> list[tuple[Any, ...]]:
    data = io.BytesIO(read_bytes(os.path.join(folder, _EVENTS_FILE)))
    events = []
    while True:
        try:
            events.append(load(data))
        except (EOFError, ValueError):  # the end, or half an event from a process that was killed
            return events
