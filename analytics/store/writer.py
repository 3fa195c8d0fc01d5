"""Saves a run."""

from __future__ import annotations

import itertools
import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache
from operator import attrgetter
from pathlib import Path

from protocov.analytics.model.code import Class
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.flow import NO_TESTS, Hits, Tests
from protocov.analytics.model.items import Item, SchemaFile
from protocov.analytics.model.run import Run
from protocov.analytics.store.atomic import cannot_write, replacing
from protocov.analytics.store.database import declared_columns, schema_sql
from protocov.analytics.store.header import APPLICATION_ID, FORMAT, append_checksum

_METHOD_COLUMNS = ("name", "display", "line", "signature", "operation", "field", "part")
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_run(run: Run, path: Path) -> None:
    try:
        with replacing(path) as scratch:
            with closing(sqlite3.connect(scratch)) as database:
                # The rename makes the write atomic, so SQLite's own journal would only cost time.
                database.executescript(
                    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                    f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; BEGIN; {schema_sql()}"
                )
                _Writer(database).write(run)
                database.commit()
            append_checksum(scratch)
    except sqlite3.OperationalError as error:
        raise cannot_write(path, str(error)) from error


class _Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.rows: dict[str, list[Sequence[object]]] = {table: [] for table in declared_columns()}
        self.test_sets: dict[Tests, int] = {}
        self.counts: dict[str, int] = {}
        self.hits: dict[tuple[object, ...], int] = {}
        self.hits_id = cache(self._hits_id)

    def write(self, run: Run) -> None:
        self._describe(run)
        self._code(run)
        for schema in run.schemas:
            self._schema(schema)
        self._verdicts(run)
        self._shared()
        for table, rows in self.rows.items():
            self._insert(table, rows)

    def _describe(self, run: Run) -> None:
        info = run.info
        self._add("info", info, commit=info.commit or "", branch=info.branch or "", label=info.label or "")
        for name, texts in (("command", info.command), ("notes", info.notes), ("refusals", info.refusals)):
            for text in texts:
                self._add("info_lists", None, list=name, text=_storable(text))
        self._add("scope", run.scope, kinds=_words(run.scope.kinds))
        for omission in sorted(run.scope.omissions):
            self._add("omissions", omission, what=_storable(omission.what))
        self.rows["exclusions"] = list(run.scope.exclusions.items())
        for source in run.sources():
            sets = {name: _words(getattr(source, name)) for name in ("facts", "recorded_by", "mutation_facts")}
            self._add("sources", source, code_counters=" ".join(source.code_counters), **sets)
        for each in run.unloaded:
            self._add("unloaded", each)
        for path in sorted(run.site_files):
            self._add("site_files", None, path=path, text=run.site_files[path].data)

    def _code(self, run: Run) -> None:
        for file in run.files:
            file_id = self._add(
                "files",
                file,
                source=file.source.name,
                counts_id=self._counts_id(file.counts),
                text=file.text.data,
                line_table=file.line_table.data,
            )
            for each in file.classes:
                class_id = self._add("classes", each, file_id=file_id, counts_id=self._counts_id(each.counts))
                self._methods(each, class_id)

    def _methods(self, owner: Class, class_id: int) -> None:
        methods = owner.methods
        columns = {name: list(map(attrgetter(name), methods)) for name in _METHOD_COLUMNS}
        columns["hits_id"] = [self.hits_id(method.hits) for method in methods]
        self._add("methods", None, class_id=class_id, **{name: _json(values) for name, values in columns.items()})
        self._insert("methods", [self.rows["methods"].pop()])  # at once: these rows are most of a large run

    def _schema(self, schema: SchemaFile) -> None:
        schema_id = self._add("schemas", schema, source=schema.source.name, text=schema.text.data)
        for message in schema.messages:
            message_id = self._add("messages", message, schema_id=schema_id)
            for handler in message.handlers:
                sets = {name: _words(getattr(handler, name)) for name in ("carried", "spare", "elsewhere")}
                lines = _words(f"{name}:{line}" for name, line in handler.member_lines)
                self._add("handlers", handler, message_id=message_id, member_lines=lines, **sets)
            for call in sorted(message.calls, key=repr):
                self._add("calls", call, message_id=message_id)
            for misuse in sorted(message.misuses):
                self._add("misuses", misuse, message_id=message_id)
            for field in message.fields:
                field_id = self._item(field, schema_id, message_id=message_id)
                for site in field.sites:
                    self._item(site, schema_id, field_id=field_id)
        for item in itertools.chain(schema.enum_values, schema.rpcs):
            self._item(item, schema_id)

    def _item(self, item: Item, schema_id: int, **parent: int) -> int:
        item_id = self._add("items", item, schema_id=schema_id, unknown=_words(item.unknown))
        self._add(f"{item.kind}s", item, id=item_id, **parent)
        for use, tests in sorted(item.uses.items()):
            self._add("uses", use, item_id=item_id, tests=self._test_set_id(tests))
        return item_id

    def _verdicts(self, run: Run) -> None:
        for verdict in sorted(set(run.verdicts)):
            verdict_id = self._add("verdicts", verdict)
            details = {"findings": verdict.findings, "ignores": verdict.ignores, "outcomes": verdict.outcomes}
            for table, records in details.items():
                for each in records:
                    self._add(table, each, verdict_id=verdict_id)

    def _shared(self) -> None:
        ids = {name: str(at) for at, name in enumerate(sorted(NO_TESTS.union(*self.test_sets)))}
        self.rows["tests"] = list(enumerate(ids))
        self.rows["test_sets"] = [(at, " ".join(map(ids.__getitem__, each))) for each, at in self.test_sets.items()]
        self.rows["counts"] = list(enumerate(self.counts))
        self.rows["hits"] = [(at, *row) for row, at in self.hits.items()]

    def _test_set_id(self, tests: Tests) -> int:
        return self.test_sets.setdefault(tests, len(self.test_sets))

    def _counts_id(self, counts: Counts) -> int:
        text = " ".join([f"{name}:{counter.missed}:{counter.covered}" for name, counter in counts.items()])
        return self.counts.setdefault(text, len(self.counts))

    def _hits_id(self, hits: Hits) -> int:
        tests = " ".join([f"{offset}:{self._test_set_id(names)}" for offset, names in hits.tests])
        row = (self._counts_id(hits.counts), hits.flow.text(), f"{hits.statements:x}", f"{hits.branches:x}", tests)
        return self.hits.setdefault(row, len(self.hits))

    def _add(self, table: str, record: object, **given: object) -> int:
        """Inserts a row and returns its number. A column that is not given takes the record's attribute."""
        rows = self.rows[table]
        if table != "info":
            given.setdefault("id", len(rows))
        rows.append([given[name] if name in given else getattr(record, name) for name in declared_columns()[table]])
        return len(rows) - 1

    def _insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        marks = ", ".join("?" * len(declared_columns()[table]))
        self.database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


def _storable(text: str) -> str:
    # The text may quote a path that is not valid UTF-8.
    return text.encode(errors="replace").decode()


def _words(words: Iterable[str]) -> str:
    return " ".join(sorted(words))
