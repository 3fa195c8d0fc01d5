"""Opens a run file as a checked database in the current format.

Damage is looked for here, explicitly. Whatever fails after that is a bug of ours, and is not blamed on the file.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import RunInfo
from protocov.analytics.store.header import FORMAT, format_of

_STORAGE_CLASSES = {"TEXT": "text", "BLOB": "blob", "INTEGER": "integer", "BOOLEAN": "integer"}


@cache
def schema_sql() -> str:
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


@cache
def declared_columns() -> dict[str, dict[str, str]]:
    """The type of each column of each table, from schema.sql."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(schema_sql())
        return _columns(database)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Record the run again.")


@contextmanager
def as_damage(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Only for a step whose one input is the file's own bytes."""
    try:
        yield
    except errors as error:
        raise damaged(path, error) from error


def read_info(path: Path) -> RunInfo:
    """Quick, since it neither copies nor checks the rest of the file."""
    version = format_of(path)
    with as_damage(path, sqlite3.DatabaseError, ValueError), closing(sqlite3.connect(_uri(path), uri=True)) as file:
        if version < FORMAT:
            from protocov.analytics.store import format_1

            return format_1.read_info(file)
        return _info(file)


def read_source_titles(path: Path) -> tuple[str, ...]:
    """Quick too, unless the file must be migrated."""
    with (
        as_damage(path, sqlite3.DatabaseError),
        closing(open_database(path) if format_of(path) < FORMAT else sqlite3.connect(_uri(path), uri=True)) as file,
    ):
        return tuple(str(title) for (title,) in file.execute("SELECT title FROM sources ORDER BY name DESC"))


def open_database(path: Path) -> sqlite3.Connection:
    """A copy in memory, so that a run can be read lazily while its file is replaced or deleted."""
    version = format_of(path)
    database = sqlite3.connect("file::memory:", uri=True, check_same_thread=False)
    with as_damage(path, sqlite3.DatabaseError, UnicodeError):
        if version < FORMAT:
            from protocov.analytics.store import format_1

            database.executescript(schema_sql())
            database.execute("ATTACH ? AS old", [_uri(path)])
            format_1.migrate(database)
            database.execute("DETACH old")
        else:
            with closing(sqlite3.connect(_uri(path), uri=True)) as file:
                file.backup(database)
        problem = next(_problems(database), "")
    if problem:
        raise damaged(path, problem)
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


def _columns(database: sqlite3.Connection) -> dict[str, dict[str, str]]:
    columns: dict[str, dict[str, str]] = {}
    query = (
        "SELECT t.name, c.name, c.type FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
    )
    for table, column, kind in database.execute(query):
        columns.setdefault(table, {})[column] = kind
    return columns


def _problems(database: sqlite3.Connection) -> Iterator[str]:
    (verdict,) = database.execute("PRAGMA main.quick_check(1)").fetchone()
    if verdict != "ok":
        yield verdict.splitlines()[-1]
    found = _columns(database)
    for table, columns in declared_columns().items():
        if found.get(table) != columns:
            yield f"its table {table} is missing or has other columns"
        wrong_type = " OR ".join(f"typeof(\"{name}\") != '{_STORAGE_CLASSES[kind]}'" for name, kind in columns.items())
        if database.execute(f"SELECT 1 FROM {table} WHERE {wrong_type}").fetchone():
            yield f"its table {table} holds a value of the wrong type"
    for table, _, parent, _ in database.execute("PRAGMA main.foreign_key_check"):
        yield f"a row of its {table} refers to none of its {parent}"
