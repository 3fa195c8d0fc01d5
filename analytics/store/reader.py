"""Reads a run. Methods and source text, which are most of it, are read when a view first asks for them."""

from __future__ import annotations

import json
import sqlite3
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Hits, Tests, parse_flow
from protocov.analytics.model.items import (
    EnumValue,
    Field,
    Handler,
    Item,
    Message,
    MethodCall,
    Misuse,
    Rpc,
    SchemaFile,
    Site,
    Use,
)
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import Run, Unloaded
from protocov.analytics.model.scope import Omission, Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference, Ignored, Outcome, Verdict
from protocov.analytics.store.database import as_damage, declared_columns, open_database, read_info

_Item = TypeVar("_Item", bound=Item)
_Record = TypeVar("_Record")


def read_run(path: Path) -> Run:
    """Raises InputError if the file is not a run, or is damaged."""
    return _Reader(path).run()


class _Reader:
    """A table's columns become the keyword arguments of its class in the model, so they are matched by name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = open_database(path)
        weakref.finalize(self, self.database.close)
        self.lock = threading.Lock()  # the dashboard's threads share a run
        self.sources = {row["name"]: self._source(**row) for row in self._rows("sources")}
        self.test_names = {str(row["id"]): row["name"] for row in self._rows("tests")}
        self.members = {row["id"]: row["members"] for row in self._rows("test_sets")}
        self.test_set = cache(self._test_set)
        self.counts = {row["id"]: self._counts(row["counters"]) for row in self._rows("counts")}
        self.hits = cache(self._hits)

    def run(self) -> Run:
        return Run(
            read_info(self.path),
            self._scope(),
            self._files(),
            self._schemas(),
            self._verdicts(),
            site_files={row["path"]: Packed(row["text"]) for row in self._rows("site_files")},
            unloaded=[Unloaded(**row) for row in self._rows("unloaded")],
            path=self.path,
        )

    def _scope(self) -> Scope:
        (row,) = self._rows("scope")
        omissions = {Omission(**each) for each in self._rows("omissions")}
        exclusions = {each["what"]: each["reason"] for each in self._rows("exclusions")}
        return Scope(set(row["kinds"].split()), omissions, exclusions, row["inferred"])

    def _source(self, code_counters: str, **row: Any) -> Source:
        row.update({name: _word_set(row[name]) for name in ("facts", "recorded_by", "mutation_facts")})
        return Source(code_counters=tuple(code_counters.split()), **row)

    def _files(self) -> list[SourceFile]:
        files = {}
        for row in self._rows("files"):
            identity, counts = row.pop("id"), self.counts[row.pop("counts_id")]
            row["source"] = self.sources[row["source"]]
            row.update({name: Packed(row[name]) for name in ("text", "line_table")})
            files[identity] = SourceFile(counts=counts, **row)
        for row in self._rows("classes"):
            file, counts = files[row.pop("file_id")], self.counts[row.pop("counts_id")]
            read_methods = partial(self._methods, row.pop("id"))
            file.classes.append(Class(file, counts=counts, read_methods=read_methods, **row))
        return list(files.values())

    def _methods(self, class_id: int, owner: Class) -> list[Method]:
        query = "SELECT name, display, line, hits_id, signature, operation, field, part FROM methods WHERE class_id = ?"
        for columns in self._fetch(query, class_id):
            names, displays, lines, hits_ids, signatures, *repetitive = json.loads(f"[{','.join(columns)}]")
            operations, fields, parts = (map(sys.intern, column) for column in repetitive)
            hits = map(self.hits, hits_ids)
            return list(
                map(partial(Method, owner), names, displays, lines, hits, signatures, operations, fields, parts)
            )
        return []

    def _hits(self, identity: int) -> Hits:
        query = "SELECT counts_id, flow, statements, branches, tests FROM hits WHERE id = ?"
        ((counts_id, flow, statements, branches, tests),) = self._fetch(query, identity)
        with as_damage(self.path, ValueError, KeyError):
            pairs = (pair.split(":") for pair in tests.split())
            by_offset = tuple((int(offset), self.test_set(int(test_set))) for offset, test_set in pairs)
            masks = int(statements or "0", 16), int(branches or "0", 16)
            return Hits(self.counts[counts_id], parse_flow(flow), *masks, by_offset)

    def _counts(self, text: str) -> Counts:
        with as_damage(self.path, ValueError):
            triples = (each.split(":") for each in text.split())
            return Counts({name: Counter(int(missed), int(covered)) for name, missed, covered in triples})

    def _test_set(self, identity: int) -> Tests:
        with as_damage(self.path, KeyError):
            return frozenset(map(self.test_names.__getitem__, self.members[identity].split()))

    def _schemas(self) -> list[SchemaFile]:
        schemas, messages, fields = {}, {}, {}
        for row in self._rows("schemas"):
            identity = row.pop("id")
            row.update(source=self.sources[row["source"]], text=Packed(row["text"]))
            schemas[identity] = SchemaFile(**row)
        for row in self._rows("messages"):
            identity, schema = row.pop("id"), schemas[row.pop("schema_id")]
            messages[identity] = Message(schema, **row)
            schema.messages.append(messages[identity])
        for row in self._rows("handlers"):
            row.update({name: frozenset(row[name].split()) for name in ("carried", "spare", "elsewhere")})
            pairs = (each.rpartition(":") for each in row["member_lines"].split())
            row["member_lines"] = frozenset((name, int(line)) for name, _, line in pairs if line.isdecimal())
            messages[row.pop("message_id")].handlers.append(Handler(**row))
        for row in self._rows("calls"):
            row["ran"] = None if row["ran"] is None else bool(row["ran"])
            messages[row.pop("message_id")].calls.add(MethodCall(**row))
        has_misuses = any("misused" in each.facts for each in self.sources.values())  # or the table may be absent
        for row in self._rows("misuses") if has_misuses else ():
            messages[row.pop("message_id")].misuses.add(Misuse(**row))
        items: dict[int, Item] = {}

        def item(cls: type[_Item], row: dict[str, Any]) -> _Item:
            identity, schema = row.pop("id"), schemas[row.pop("schema_id")]
            row["unknown"] = _word_set(row["unknown"])
            items[identity] = made = cls(schema=schema, **row)
            return made

        for row in self._rows("items", "fields"):
            identity, message = row["id"], messages[row.pop("message_id")]
            fields[identity] = item(Field, row)
            message.fields.append(fields[identity])
        for row in self._rows("items", "sites"):
            fields[row.pop("field_id")].sites.append(item(Site, row))
        for row in self._rows("items", "enum_values"):
            schemas[row["schema_id"]].enum_values.append(item(EnumValue, row))
        for row in self._rows("items", "rpcs"):
            schemas[row["schema_id"]].rpcs.append(item(Rpc, row))
        for item_id, operation, detail, tests in self._fetch("SELECT item_id, operation, detail, tests FROM uses"):
            items[item_id].uses[Use(operation, detail)] = self.test_set(tests)
        return list(schemas.values())

    def _verdicts(self) -> list[Verdict]:
        findings = self._by_verdict("findings", Difference)
        ignores = self._by_verdict("ignores", Ignored)
        outcomes = self._by_verdict("outcomes", Outcome)
        verdicts = []
        for row in self._rows("verdicts"):
            at = row.pop("id")
            verdicts.append(
                Verdict(**row, findings=(*findings[at],), ignores=(*ignores[at],), outcomes=(*outcomes[at],))
            )
        return verdicts

    def _by_verdict(self, table: str, cls: type[_Record]) -> dict[int, list[_Record]]:
        records = defaultdict(list)
        for row in self._rows(table):
            records[row.pop("verdict_id")].append(cls(**row))
        return records

    def _rows(self, *tables: str) -> Iterator[dict[str, Any]]:
        """Reads the rows of one table, or of two that share their ids."""
        columns = {name: kind for table in tables for name, kind in declared_columns()[table].items()}
        booleans = [name for name, kind in columns.items() if kind == "BOOLEAN"]
        selected = ", ".join(f'"{name}"' for name in columns)
        joined = " JOIN ".join(tables) + (" USING (id)" if len(tables) > 1 else "")
        for values in self._fetch(f"SELECT {selected} FROM {joined} ORDER BY {tables[0]}.rowid"):
            row = dict(zip(columns, values, strict=True))
            for name in booleans:
                row[name] = bool(row[name])
            yield row

    def _fetch(self, query: str, *parameters: int) -> list[Any]:
        with self.lock:
            # A wrong query fails here, as the bug that it is. Text that is not UTF-8 fails as it is fetched.
            cursor = self.database.execute(query, parameters)
            with as_damage(self.path, sqlite3.DatabaseError):
                return cursor.fetchall()


@cache
def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
