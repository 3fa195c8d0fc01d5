"""Reads a file in an older format. The file itself is never changed: it is copied into the current tables in memory."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from protocov.analytics.model.packed import Packed
from protocov.analytics.store import format_1

# Format 3 left these tables as they were.
_UNCHANGED = (
    *("info", "info_lists", "tests", "test_sets", "counts", "hits", "files", "classes", "methods", "schemas"),
    *("messages", "items", "uses", "sites", "site_files", "enum_values", "rpcs"),
    *("ignores", "outcomes"),
)


def migrate(database: sqlite3.Connection, uri: str, version: int) -> None:
    """Fills `database`, which has the current tables. Raises ValueError if the file is damaged."""
    database.execute("ATTACH ? AS old", [uri])
    database.execute("CREATE TEMP TABLE command_words (word)")
    if version == 1:
        format_1.check_types(database)
        database.executescript(_script("from_format_1.sql").replace("{counters}", format_1.COUNTERS_AS_TEXT))
    else:
        for table in _UNCHANGED:
            database.execute(f"INSERT INTO main.{table} SELECT * FROM old.{table}")
        database.executescript(_script("from_format_2.sql"))
    database.executescript(_script("inferred_scope.sql"))
    database.execute("DETACH old")
    if version == 1:
        _check_content(database)


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _check_content(database: sqlite3.Connection) -> None:
    """Stands in for the checksum that format 1 lacks."""
    for table, _, parent, _ in database.execute("PRAGMA foreign_key_check"):
        raise ValueError(f"a row of its {table} refers to none of its {parent}")
    for blobs in database.execute("SELECT text, line_table FROM files"):
        for blob in blobs:
            Packed(blob).text()
