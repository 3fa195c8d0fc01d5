"""Names the status of a call."""

from __future__ import annotations

import sys
from typing import Any

OK = "OK"
UNKNOWN = "UNKNOWN"
CANCELLED = "CANCELLED"
DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED"
# The server's copy of a deadline is later than the client's by the time on the way, and by a share of the timeout:
# gRPC's C core rounds that up by at most 1%, and then sends an earlier call's instead if it is up to 3% longer.
_SECONDS_ON_THE_WAY = 0.1
_SHARE_ADDED = 0.04


def status_name(code: Any) -> str:
    """Of a `grpc.StatusCode` or its number. gRPC answers UNKNOWN for anything else."""
    for status in sys.modules["grpc"].StatusCode:
        if code is status or (isinstance(code, int) and code == status.value[0]):
            return str(status.name)
    return UNKNOWN


def status_when_abandoned(context: Any, timeout: float | None) -> str:
    """Guesses why a client has gone, which a server is not told. `timeout` is the time that the call began with."""
    is_due = timeout is not None and context.time_remaining() < _SECONDS_ON_THE_WAY + _SHARE_ADDED * timeout
    return DEADLINE_EXCEEDED if is_due else CANCELLED
