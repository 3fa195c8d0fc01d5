"""Reads a run back as the collector made it, for merging. Views use tables.py instead."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from protocov.analytics.counter import CODE_COLUMNS
from protocov.analytics.run import Class, EnumValue, Field, Message, Method, Run, SchemaFile, SourceFile, Tests, Verdict
from protocov.analytics.run_format import TABLES, open_run, parse_line_tests, read_info, select, unpack


def read_run(path: Path) -> Run:
    with open_run(path) as database:
        names = [name for (name,) in select(database, "tests")]
        test_sets = [frozenset(names[int(at)] for at in each.split()) for (each,) in select(database, "test_sets")]
        return Run(read_info(database), _files(database, test_sets), _schemas(database, test_sets), _verdicts(database))


def _files(database: sqlite3.Connection, test_sets: list[Tests]) -> list[SourceFile]:
    files = []
    for row in _rows(database, "files"):
        row.update(text=unpack(row["text"]), lines=unpack(row["lines"]))
        files.append(SourceFile(**row, classes=[]))
    classes = []
    for row in _rows(database, "classes"):
        parent = files[row.pop("file_id")]
        classes.append(Class(**row, methods=[]))
        parent.classes.append(classes[-1])
    for method in select(database, "methods"):
        name, display, signature, operation, field, part, flow, lines, branches, tests, class_id, line = method[:12]
        by_line = tuple((offset, test_sets[at]) for offset, at in parse_line_tests(tests)) if tests else ()
        hits = int(lines or "0", 16), int(branches or "0", 16)
        classes[class_id].methods.append(
            Method(name, display, line, method[12:], signature, operation, field, part, flow, *hits, by_line)
        )
    return files


def _schemas(database: sqlite3.Connection, test_sets: list[Tests]) -> list[SchemaFile]:
    schemas = [SchemaFile(**row, messages=[], enum_values=[]) for row in _rows(database, "schemas")]
    messages, fields = [], []
    for row in _rows(database, "messages"):
        schema = schemas[row.pop("schema_id")]
        messages.append(Message(**row, fields=[]))
        schema.messages.append(messages[-1])
    for row in _rows(database, "fields"):
        message = messages[row.pop("message_id")]
        fields.append(Field(**row))
        message.fields.append(fields[-1])
    for operation, origin, field_id, tests in select(database, "uses"):
        fields[field_id].uses[operation, origin] = test_sets[tests]
    for row in _rows(database, "enum_values"):
        schema = schemas[row.pop("schema_id")]
        schema.enum_values.append(EnumValue(**row | {"tests": test_sets[row["tests"]]}))
    return schemas


def _verdicts(database: sqlite3.Connection) -> list[Verdict]:
    details: dict[str, dict[int, list[tuple[str, ...]]]] = {}
    for table in ("findings", "ignores", "outcomes"):
        details[table] = defaultdict(list)
        for row in select(database, table):
            details[table][row[-1]].append(row[:-1])
    return [
        Verdict(*row, *(tuple(rows[index]) for rows in details.values()))
        for index, row in enumerate(select(database, "verdicts"))
    ]


def _rows(database: sqlite3.Connection, table: str) -> Iterator[dict[str, Any]]:
    for values in select(database, table):
        row = dict(zip(TABLES[table], values, strict=True))
        if CODE_COLUMNS[0] in row:
            row["counts"] = tuple(row.pop(column) for column in CODE_COLUMNS)
        yield row
