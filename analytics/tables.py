"""A run as pandas frames: the only input of every view."""

from __future__ import annotations

import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from protocov.analytics.counter import CODE_COLUMNS
from protocov.analytics.run import READS, WRITES, RunInfo
from protocov.analytics.run_format import TABLES, open_run, parse_line_tests, read_info, select

Row = dict[str, Any]
FACTS = ("written", "read", "serialized", "parsed")
_ROWS_AT_ONCE = 2000
_DTYPES = {"TEXT": object, "BLOB": object, "INTEGER": np.int64, "BOOLEAN": bool}
# The strongest evidence for a fact comes last.
_ORIGINS = ("", "inferred", "tests", "application")


@dataclass(frozen=True)
class Excluded:
    what: str
    reason: str
    names: list[str]


@dataclass(frozen=True, eq=False)
class Tables:
    """Each frame keeps its row's id in the column `id`, and repeats the names of the row's parents."""

    path: Path
    info: RunInfo
    tests: list[str]
    test_sets: list[str]
    files: pd.DataFrame
    classes: pd.DataFrame
    methods: pd.DataFrame
    messages: pd.DataFrame
    fields: pd.DataFrame
    uses: pd.DataFrame
    enum_values: pd.DataFrame
    verdicts: pd.DataFrame
    findings: pd.DataFrame
    ignores: pd.DataFrame
    outcomes: pd.DataFrame
    excluded: list[Excluded] = field(default_factory=list)

    @cached_property
    def sources(self) -> list[str]:
        return sorted({*self.files["source"], *self.messages["source"]}, reverse=True)

    def test_names(self, test_sets: Iterable[int]) -> list[str]:
        ids = {member for each in set(test_sets) for member in self.test_sets[each].split()}
        return [self.tests[at] for at in sorted(map(int, ids))]

    def method_tests(self, line_tests: str) -> list[str]:
        return self.test_names(test_set for _, test_set in parse_line_tests(line_tests)) if line_tests else []

    def excluded_json(self) -> list[Row]:
        return [{"pattern": each.what, "reason": each.reason, "names": each.names} for each in self.excluded]

    @cached_property
    def method_rows(self) -> list[Row]:
        """Made once and shared, since there may be a million. Without the columns that few readers need."""
        rare = ["signature", "binary_name", "group", "package", *CODE_COLUMNS]
        return list(rows(self.methods[[*self.methods.columns.difference(rare), "method_missed", "branch_missed"]]))

    @cached_property
    def uses_by_field(self) -> dict[Any, list[Row]]:
        return grouped(self.uses, "field_id")


def load_tables(path: Path) -> Tables:
    with open_run(path) as database:
        frames = {table: _read(database, table) for table in TABLES if table != "info"}
        files, schemas, verdicts = frames["files"], frames["schemas"], frames["verdicts"]

        classes = _inherit(frames["classes"], "file_id", files, "source group package file=path lower_bound")
        classes["qualified"] = _qualified(classes["package"], classes["name"])
        methods = _inherit(
            frames["methods"],
            "class_id",
            classes,
            "source group package file file_id message generated class=name qualified_class=qualified binary_name",
        )
        from_schema = "source proto=name proto_path=path package module inferred"
        messages = _inherit(frames["messages"], "schema_id", schemas, from_schema)
        fields = _inherit(
            frames["fields"],
            "message_id",
            messages,
            "source message=name package proto proto_path names_inferred=inferred",
        )
        fields["qualified"] = _qualified(fields["message"], fields["name"])
        enum_values = _inherit(frames["enum_values"], "schema_id", schemas, from_schema)
        enum_values["qualified"] = _qualified(enum_values["enum"], enum_values["name"])
        _add_facts(fields, frames["uses"])
        _add_counter(enum_values, "enum_value", enum_values["seen"], enum_values["source"] != "jacoco")
        of_verdict = "message record test"
        return Tables(
            path=path,
            info=read_info(database),
            tests=frames["tests"]["name"].tolist(),
            test_sets=frames["test_sets"]["members"].tolist(),
            files=files,
            classes=classes,
            methods=methods,
            messages=messages,
            fields=fields,
            uses=_inherit(frames["uses"], "field_id", fields, "source message field=name"),
            enum_values=enum_values,
            verdicts=verdicts,
            findings=_inherit(frames["findings"], "verdict_id", verdicts, of_verdict),
            ignores=_inherit(frames["ignores"], "verdict_id", verdicts, of_verdict),
            outcomes=_inherit(frames["outcomes"], "verdict_id", verdicts, "record"),
        )


def rows(frame: pd.DataFrame) -> Iterator[Row]:
    """Plain Python values, several times faster than `to_dict`."""
    names = list(frame.columns)
    for values in zip(*(frame[name].tolist() for name in names), strict=True):
        yield dict(zip(names, values, strict=True))


def grouped(frame: pd.DataFrame, *columns: str) -> dict[Any, list[Row]]:
    """Rows by one column's value, or by the tuple of several. An absent key gives no rows."""
    groups = defaultdict(list)
    for row in rows(frame):
        groups[row[columns[0]] if len(columns) == 1 else tuple(row[each] for each in columns)].append(row)
    return groups


def text_column(values: Iterable[str], like: pd.DataFrame | pd.Series[Any]) -> pd.Series[Any]:
    return pd.Series(list(values), index=like.index, dtype=object)


def _read(database: sqlite3.Connection, table: str) -> pd.DataFrame:
    kinds = TABLES[table]
    cursor = select(database, table)
    parts: dict[str, list[Any]] = {name: [np.array([], _DTYPES[kind])] for name, kind in kinds.items()}
    # Most texts repeat, so each is kept once. They stay Python's own: every view ends by taking them out again.
    while chunk := cursor.fetchmany(_ROWS_AT_ONCE):
        for (name, kind), values in zip(kinds.items(), zip(*chunk, strict=True), strict=True):
            if kind == "TEXT":
                values = tuple(map(sys.intern, values))
            parts[name].append(np.array(values, _DTYPES[kind]))
    series = {
        name: pd.Series(np.concatenate(parts.pop(name)), dtype=_DTYPES[kind], copy=False)
        for name, kind in kinds.items()
    }
    frame = pd.DataFrame(series, copy=False)
    frame.insert(0, "id", np.arange(len(frame)))
    return frame


def _inherit(frame: pd.DataFrame, key: str, parents: pd.DataFrame, columns: str) -> pd.DataFrame:
    """Adds the parents' columns; `new=old` renames one."""
    positions = frame[key].to_numpy()
    for column in columns.split():
        name, _, original = column.partition("=")
        parent = parents[original or name]
        frame[name] = pd.Series(parent.to_numpy()[positions], dtype=parent.dtype, copy=False)
    return frame


def _qualified(scopes: pd.Series[Any], names: pd.Series[Any]) -> pd.Series[Any]:
    return text_column((f"{scope}.{name}" if scope else name for scope, name in zip(scopes, names, strict=True)), names)


def _add_facts(fields: pd.DataFrame, uses: pd.DataFrame) -> None:
    for fact, operations in zip(FACTS, (WRITES, READS, ["serialized"], ["parsed"]), strict=True):
        relevant = uses[uses["operation"].isin(operations)]
        fields[fact] = fields["id"].isin(relevant["field_id"])
        if fact in ("written", "read"):
            pairs = zip(relevant["field_id"], relevant["origin"], strict=True)
            origins = dict(sorted(pairs, key=lambda pair: _ORIGINS.index(pair[1])))
            fields[f"{fact}_by"] = text_column((origins.get(each, "") for each in fields["id"]), fields)
    _add_counter(fields, "field", fields["written"] | fields["read"])
    _add_counter(fields, "field_written", fields["written"])
    _add_counter(fields, "field_read", fields["read"])


def _add_counter(frame: pd.DataFrame, name: str, covered: pd.Series[Any], known: Any = True) -> None:
    frame[f"{name}_missed"] = (~covered & known).astype(np.int64)
    frame[f"{name}_covered"] = (covered & known).astype(np.int64)
