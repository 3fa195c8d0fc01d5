"""Names the status of a call."""

from __future__ import annotations

import sys
from typing import Any

OK = "OK"
UNKNOWN = "UNKNOWN"
CANCELLED = "CANCELLED"
DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED"
# The server's copy of a deadline is later than the client's, by the rounding of its header and the time on the way.
_DEADLINE_SLACK_SECONDS = 0.1


def status_name(code: Any) -> str:
    """Of a `grpc.StatusCode` or its number. gRPC answers UNKNOWN for anything else."""
    for status in sys.modules["grpc"].StatusCode:
        if code is status or (isinstance(code, int) and code == status.value[0]):
            return str(status.name)
    return UNKNOWN


def status_when_abandoned(context: Any) -> str:
    """A server learns only that the client has gone, which it also does at its deadline."""
    remaining = context.time_remaining()
    return DEADLINE_EXCEEDED if remaining is not None and remaining < _DEADLINE_SLACK_SECONDS else CANCELLED
