"""The run file's tables, and the checks made on opening one."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from protocov.analytics.counter import CODE_COLUMNS
from protocov.analytics.errors import InputError
from protocov.analytics.run import RunInfo

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"pcov")
_SQLITE_MAGIC = b"SQLite format 3\0"

_COUNTS = dict.fromkeys(CODE_COLUMNS, "INTEGER")


def _columns(text: str = "", integer: str = "", boolean: str = "", blob: str = "") -> dict[str, str]:
    kinds = {"TEXT": text, "INTEGER": integer, "BOOLEAN": boolean, "BLOB": blob}
    return {name: kind for kind, names in kinds.items() for name in names.split()}


# A row's id is its position, from 0. `tests` is the id of a row of test_sets, whose first row is empty.
TABLES = {
    "info": _columns("json"),
    "tests": _columns("name"),
    "test_sets": _columns("members"),
    "files": _columns("source group package path digest", "", "lower_bound", "text lines") | _COUNTS,
    "classes": _columns("name binary_name message", "file_id", "generated") | _COUNTS,
    "methods": _columns(
        "name display signature operation field part flow lines_hit branches_hit line_tests", "class_id line"
    )
    | _COUNTS,
    "schemas": _columns("source name package digest path module", "", "installed inferred"),
    "messages": _columns("name class_name", "schema_id line", "deprecated used"),
    "fields": _columns(
        "name type label kind type_name key_kind oneof example example_imports",
        "message_id number line",
        "has_presence required deprecated",
    ),
    "uses": _columns("operation origin", "field_id tests"),
    "enum_values": _columns("enum name", "schema_id number line tests", "deprecated seen"),
    "verdicts": _columns("message record status test", "samples"),
    "findings": _columns("field kind sent received declared example", "verdict_id"),
    "ignores": _columns("target reason", "verdict_id"),
    "outcomes": _columns("declared outcome", "verdict_id"),
}


@contextmanager
def open_run(path: Path) -> Iterator[sqlite3.Connection]:
    """Turns whatever is wrong with the file, now or while it is read, into one InputError."""
    _check_header(path)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            yield database
    except (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Record the run again.") from error


def select(database: sqlite3.Connection, table: str) -> sqlite3.Cursor:
    columns = ", ".join(f'{table}."{column}"' for column in TABLES[table])
    return database.execute(f"SELECT {columns} FROM {table} ORDER BY rowid")


def read_info(database: sqlite3.Connection) -> RunInfo:
    return RunInfo(**json.loads(select(database, "info").fetchone()[0]))


def read_sources(database: sqlite3.Connection) -> tuple[str, ...]:
    found = database.execute("SELECT source FROM files UNION SELECT source FROM schemas ORDER BY 1 DESC")
    return tuple(source for (source,) in found)


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(errors="replace"), 1) if text else b""


def unpack(blob: bytes) -> str:
    return zlib.decompress(blob).decode() if blob else ""


def parse_line_tests(text: str) -> Iterator[tuple[int, int]]:
    """`1:4 2:4` is each statement's offset and the id of the set of tests that ran it."""
    for pair in text.split():
        offset, _, test_set = pair.partition(":")
        yield int(offset), int(test_set)


def _check_header(path: Path) -> None:
    again = "Record one with `protocov run -- COMMAND`."
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such run file'}. {again}")
    with path.open("rb") as file:
        header = file.read(100)
    if not header:
        raise InputError(f"{path} is empty, so it is not a run. {again}")
    if not _SQLITE_MAGIC.startswith(header[:16]):
        raise InputError(f"{path} is not a protocov run. {again} JaCoCo XML goes through `protocov import`.")
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    if len(header) < 100 or path.stat().st_size < page_size * pages:
        raise InputError(f"{path} is truncated. Copy it again, or record the run again.")
    if int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise InputError(f"{path} is an SQLite database of some other program, not a protocov run. {again}")
    if (version := int.from_bytes(header[60:64])) > FORMAT:
        raise InputError(f"{path} is in format {version}, newer than this protocov's {FORMAT}. Upgrade protocov.")
