"""Reads the arcs that coverage.py recorded, with the tests that took each.

This goes to its documented database schema, since its API needs one query for each test.
"""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.flow import NO_TESTS, Tests

Arcs = dict[tuple[int, int], Tests]
_SCHEMA_VERSION = 7
_QUERY = "SELECT fromno, tono, group_concat(context_id) FROM arc WHERE file_id = ? GROUP BY fromno, tono"


def read_arcs(data_files: list[Path], some_were_killed: bool) -> dict[Path, Arcs]:
    by_file: dict[Path, Arcs] = defaultdict(dict)
    for path in data_files:
        try:
            with closing(sqlite3.connect(path)) as database:
                _add(database, by_file)
        except sqlite3.Error as error:
            # A process that is killed may leave half a file, and the run already warns of that.
            if not some_were_killed:
                raise InputError(f"coverage.py's data cannot be read ({error}). Run the command again.") from error
    return by_file


def tests_by_line(arcs: Arcs) -> dict[int, Tests]:
    unite = cache(frozenset.union)
    lines: dict[int, Tests] = {}
    for arc, tests in arcs.items():
        for line in arc:
            if line > 0:
                known = lines.setdefault(line, tests)
                if known is not tests and not tests <= known:
                    lines[line] = unite(known, tests)
    return lines


def _add(database: sqlite3.Connection, by_file: dict[Path, Arcs]) -> None:
    for (version,) in database.execute("SELECT version FROM coverage_schema"):
        if version != _SCHEMA_VERSION:
            raise InputError(
                f"This coverage.py writes data in schema {version}, unknown to protocov. Upgrade protocov."
            )
    names = {str(number): name for number, name in database.execute("SELECT id, context FROM context")}
    distinct: dict[Tests, Tests] = {}

    @cache
    def tests_of(contexts: str) -> Tests:
        tests = frozenset(map(names.__getitem__, contexts.split(","))) - {""}
        return distinct.setdefault(tests, tests)

    for file_id, path in database.execute("SELECT id, path FROM file").fetchall():
        arcs = by_file[Path(path)]
        for start, end, contexts in database.execute(_QUERY, (file_id,)):
            known, tests = arcs.get((start, end), NO_TESTS), tests_of(contexts)
            arcs[start, end] = known | tests if known else tests
