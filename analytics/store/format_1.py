"""Reads a file in format 1. The file itself is never changed: it is copied into the current tables in memory."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from datetime import datetime
from pathlib import Path

from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import RunInfo

_COUNTERS = ("instruction", "line", "branch", "complexity", "method", "class")
_TABLES = (
    *("tests", "test_sets", "files", "classes", "methods", "schemas", "messages", "fields", "uses", "enum_values"),
    *("verdicts", "findings", "ignores", "outcomes"),
)
_STORED_AS = {"TEXT": "text", "BLOB": "blob", "INTEGER": "integer", "BOOLEAN": "integer"}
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
    datetime.fromisoformat(stored["created"])
    # Exports of this run already carry this id.
    described = ", ".join(f"{name}={stored[name]!r}" for name in _INFO_TYPES)
    identity = hashlib.sha256(f"RunInfo({described})".encode()).hexdigest()[:16]
    return RunInfo(id=identity, recorded=stored["created"], **stored)


def migrate(database: sqlite3.Connection, uri: str) -> None:
    """`database` has the current tables, empty. Format 1 has no checksum, so its content is checked instead."""
    database.execute("ATTACH ? AS old", [uri])
    _check_types(database)
    counters = " || ' ' || ".join(f"'{name}:' || {name}_missed || ':' || {name}_covered" for name in _COUNTERS)
    script = Path(__file__).with_name("from_format_1.sql").read_text(encoding="utf-8")
    database.executescript(script.replace("{counters}", counters))
    database.execute("DETACH old")
    for table, _, parent, _ in database.execute("PRAGMA foreign_key_check"):
        raise ValueError(f"a row of its {table} refers to none of its {parent}")
    for blobs in database.execute("SELECT text, line_table FROM files"):
        for blob in blobs:
            Packed(blob).text()


def _check_types(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        columns = database.execute("SELECT name, type FROM pragma_table_info(?, 'old')", [table]).fetchall()
        wrong = " OR ".join(f"typeof({_quoted(name)}) != '{_STORED_AS.get(kind)}'" for name, kind in columns)
        if database.execute(f"SELECT 1 FROM old.{table} WHERE {wrong or 1}").fetchone():
            raise ValueError(f"its table {table} holds a value of the wrong type")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
