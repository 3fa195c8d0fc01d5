"""One difference between two runs."""

from __future__ import annotations

from typing import NamedTuple


class Change(NamedTuple):
    change: str  # "lost", "gained", "added", "removed", "renamed" or "retyped"
    kind: str  # "message", "method", "roundtrip", or a kind of item
    source: str
    name: str
    detail: str
    tested: bool | None  # now; for what was removed, then. None where the source cannot tell
