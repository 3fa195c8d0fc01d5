"""Declares what the hooks write to the journal."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from protocov.collectors.probe import journal

CALLED = "called"
HANDLED = "handled"
ENDED = "ended"
# A server's view of how a call from Python ended. If the caller was measured too, it knows better.
ANSWERED = "answered"
STUB = "stub"  # a method that a client could call
UNTRACED = "untraced"  # its path is the module whose calls are not seen, and its detail says why
FAILED = "failed"  # the same, for a module of grpcio, whose calls a run is expected to have


class StubMethod(NamedTuple):
    """Holds the detail of a STUB event, which is joined by commas. A type that cannot be told is empty."""

    kind: str  # such as "unary_stream"
    request: str
    response: str


@lru_cache(maxsize=4096)
def record(event: str, path: str, detail: str, test: str) -> None:
    """The test is the one in which the call began. A call may well end in a later one."""
    journal.record("rpc", event, path, detail, test)
