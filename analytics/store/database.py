"""Opens a run file as a checked database in the current format.

Damage is looked for here, explicitly. Whatever fails after that is a bug of ours, and is not blamed on the file.
"""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import RunInfo
from protocov.analytics.store.header import FORMAT, format_of, matches_checksum


@cache
def schema_sql() -> str:
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


@cache
def declared_columns() -> dict[str, dict[str, str]]:
    """Returns the type of each column of each table, from schema.sql."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(schema_sql())
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: dict(database.execute("SELECT name, type FROM pragma_table_info(?)", [name])) for name in tables}


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Record the run again.")


@contextmanager
def as_damage(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Reports any error as a damaged file, so it suits only a step whose one input is the file's bytes."""
    try:
        yield
    except errors as error:
        raise damaged(path, error) from error


def read_info(path: Path) -> RunInfo:
    """Reads a run's description quickly, without copying or checking the rest of the file."""
    version = format_of(path)
    with as_damage(path, sqlite3.DatabaseError, ValueError), closing(sqlite3.connect(_uri(path), uri=True)) as file:
        if version == 1:
            from protocov.analytics.store import format_1

            return format_1.read_info(file)
        return _info(file)


def open_database(path: Path) -> sqlite3.Connection:
    """Returns a copy in memory, so that a run can be read lazily while its file is replaced or deleted."""
    version = format_of(path)
    if version > 1 and not matches_checksum(path):
        raise damaged(path, "it has changed since it was saved")
    database = sqlite3.connect("file::memory:", uri=True, check_same_thread=False)
    if version == FORMAT:
        with closing(sqlite3.connect(_uri(path), uri=True)) as file:
            file.backup(database)
        return database
    from protocov.analytics.store.migration import migrate

    database.executescript(schema_sql())
    with as_damage(path, sqlite3.DatabaseError, zlib.error, ValueError):
        migrate(database, _uri(path), version)
    return database


def _uri(path: Path) -> str:
    return f"{path.resolve().as_uri()}?mode=ro&immutable=1"


def _info(file: sqlite3.Connection) -> RunInfo:
    file.row_factory = sqlite3.Row
    row = file.execute("SELECT * FROM info").fetchone()
    if row is None:
        raise ValueError("it has no description")
    info = RunInfo([], str(row["id"]), str(row["created"]), str(row["recorded"]), row["exit_code"])
    info.interrupted = bool(row["interrupted"])
    info.commit, info.branch, info.label = (row[name] or None for name in ("commit", "branch", "label"))
    for name, texts in (("command", info.command), ("notes", info.notes), ("refusals", info.refusals)):
        texts += [str(text) for (text,) in file.execute("SELECT text FROM info_lists WHERE list = ?", [name])]
    return info
