"""What it takes to read a file in format 1, besides from_format_1.sql."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from datetime import datetime

from protocov.analytics.model.run import RunInfo

_COUNTERS = ("instruction", "line", "branch", "complexity", "method", "class")
COUNTERS_AS_TEXT = " || ' ' || ".join(f"'{name}:' || {name}_missed || ':' || {name}_covered" for name in _COUNTERS)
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


def check_types(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        columns = database.execute("SELECT name, type FROM pragma_table_info(?, 'old')", [table]).fetchall()
        wrong = " OR ".join(f"typeof({_quoted(name)}) != '{_STORED_AS.get(kind)}'" for name, kind in columns)
        if database.execute(f"SELECT 1 FROM old.{table} WHERE {wrong or 1}").fetchone():
            raise ValueError(f"its table {table} holds a value of the wrong type")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
