"""Reads a file in format 1. The file itself is never changed: it is copied into the current tables in memory."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from pathlib import Path

from protocov.analytics.model.run import RunInfo

_COUNTERS = ("instruction", "line", "branch", "complexity", "method", "class")
_INFO_TYPES = {
    "command": list,
    "created": str,
    "exit_code": int,
    "interrupted": bool,
    "commit": str | None,
    "branch": str | None,
    "label": str | None,
    "notes": list,
    "refusals": list,
}


def read_info(old: sqlite3.Connection) -> RunInfo:
    """Raises ValueError if the file's is not as format 1 wrote it."""
    stored = json.loads(str(*old.execute("SELECT json FROM info").fetchone() or ()))
    is_whole = isinstance(stored, dict) and stored.keys() == _INFO_TYPES.keys()
    if not is_whole or not all(isinstance(stored[name], kind) for name, kind in _INFO_TYPES.items()):
        raise ValueError("its description lacks a part")
    # Exports of this run already carry this id.
    described = ", ".join(f"{name}={stored[name]!r}" for name in _INFO_TYPES)
    identity = hashlib.sha256(f"RunInfo({described})".encode()).hexdigest()[:16]
    return RunInfo(id=identity, recorded=stored["created"], **stored)


def migrate(database: sqlite3.Connection) -> None:
    """`database` has the current tables, empty, and the file attached as `old`."""
    counters = " || ' ' || ".join(f"'{name}:' || {name}_missed || ':' || {name}_covered" for name in _COUNTERS)
    script = Path(__file__).with_name("from_format_1.sql").read_text(encoding="utf-8")
    database.executescript(script.replace("{counters}", counters))
