"""Saves a run."""

from __future__ import annotations

import dataclasses
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from operator import attrgetter
from pathlib import Path
from typing import Any

from protocov.analytics.atomic import cannot_write, replacing
from protocov.analytics.run import NO_TESTS, Run, Tests
from protocov.analytics.run_format import APPLICATION_ID, FORMAT, TABLES, pack


def write_run(run: Run, path: Path) -> None:
    try:
        with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database:
            # The rename makes the write atomic, so SQLite's own journal would only cost time.
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            )
            _Writer(database).write(run)
            database.commit()
    except sqlite3.Error as error:
        raise cannot_write(path, str(error)) from error


class _Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.test_sets: dict[Tests, int] = {NO_TESTS: 0}

    def write(self, run: Run) -> None:
        self._insert("info", [(json.dumps(dataclasses.asdict(run.info)),)])
        self._code(run)
        self._schemas(run)
        verdicts = sorted(set(run.verdicts))
        self._insert("verdicts", map(attrgetter(*TABLES["verdicts"]), verdicts))
        for table in ("findings", "ignores", "outcomes"):
            self._insert(table, ((*row, at) for at, row in _children(verdicts, attrgetter(table))))
        names = sorted(NO_TESTS.union(*self.test_sets))
        ids = {name: str(index) for index, name in enumerate(names)}
        self._insert("tests", ((name,) for name in names))
        self._insert("test_sets", ((" ".join(map(ids.__getitem__, sorted(each))),) for each in self.test_sets))

    def _code(self, run: Run) -> None:
        self._insert(
            "files",
            (
                (f.source, f.group, f.package, f.path, f.digest, f.lower_bound, pack(f.text), pack(f.lines), *f.counts)
                for f in run.files
            ),
        )
        classes = _children(run.files, attrgetter("classes"))
        self._insert("classes", ((c.name, c.binary_name, c.message, at, c.generated, *c.counts) for at, c in classes))
        self._insert(
            "methods",
            (
                (
                    *(m.name, m.display, m.signature, m.operation, m.field, m.part, m.flow),
                    f"{m.lines_hit:x}" if m.lines_hit else "",
                    f"{m.branches_hit:x}" if m.branches_hit else "",
                    " ".join([f"{offset}:{self._set_id(tests)}" for offset, tests in m.tests]) if m.tests else "",
                    *(at, m.line, *m.counts),
                )
                for at, (_, owner) in enumerate(classes)
                for m in owner.methods
            ),
        )

    def _schemas(self, run: Run) -> None:
        self._insert("schemas", map(attrgetter(*TABLES["schemas"]), run.schemas))
        messages = _children(run.schemas, attrgetter("messages"))
        self._insert("messages", (_row("messages", each, schema_id=at) for at, each in messages))
        fields = _children([each for _, each in messages], attrgetter("fields"))
        self._insert("fields", (_row("fields", each, message_id=at) for at, each in fields))
        uses = _children([each for _, each in fields], lambda field: sorted(field.uses.items()))
        self._insert("uses", ((*use, at, self._set_id(tests)) for at, (use, tests) in uses))
        self._insert(
            "enum_values",
            (
                _row("enum_values", each, schema_id=at, tests=self._set_id(each.tests))
                for at, each in _children(run.schemas, attrgetter("enum_values"))
            ),
        )

    def _set_id(self, tests: Tests) -> int:
        return self.test_sets.setdefault(tests, len(self.test_sets))

    def _insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        columns = TABLES[table]
        declared = ", ".join(f'"{name}" {kind} NOT NULL' for name, kind in columns.items())
        self.database.execute(f"CREATE TABLE {table} ({declared})")
        self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)


def _children(parents: Sequence[Any], children_of: Callable[[Any], Iterable[Any]]) -> list[tuple[int, Any]]:
    return [(index, child) for index, parent in enumerate(parents) for child in children_of(parent)]


def _row(table: str, item: object, **given: int) -> list[object]:
    return [given[column] if column in given else getattr(item, column) for column in TABLES[table]]
