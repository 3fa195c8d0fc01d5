"""Turns a run into the files and lines that other coverage tools know: measured code, and each item of a schema."""

from __future__ import annotations

import collections
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.counter import NOTHING, Counter, add_counters
from protocov.analytics.model.items import Item, SchemaFile, Site
from protocov.analytics.model.lines import line_statuses, method_lines
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing


class Line(NamedTuple):
    number: int
    is_covered: bool
    branches: Counter = NOTHING


class FunctionHit(NamedTuple):
    name: str  # no other in its file has it
    line: int  # of its first statement
    ran: bool


class LineReport(NamedTuple):
    path: str
    lines: list[Line]
    functions: list[FunctionHit]

    @property
    def line_counter(self) -> Counter:
        covered = sum(line.is_covered for line in self.lines)
        return Counter(len(self.lines) - covered, covered)

    @property
    def branch_counter(self) -> Counter:
        return add_counters(line.branches for line in self.lines)


def line_reports(run: Run, root: Path) -> list[LineReport]:
    """Returns a report for each file. Raises InputError if there is none, which other tools would take for clean."""
    has_java = any(source.language == "java" for source in run.sources())
    by_name = grouped(_java_paths(root) if has_java else (), posixpath.basename)
    code = [_code(file, by_name[posixpath.basename(file.path)]) for file in run.files]
    by_path = grouped((schema for schema in run.schemas if schema.path), lambda schema: schema.path)
    reports = [*code, *(_schema(path, schemas) for path, schemas in by_path.items())]
    reports = sorted((each for each in reports if each.lines), key=lambda each: each.path)
    if not reports:
        cause = missing_schemas(run) or "It has neither lines of code nor fields."
        raise InputError(f"{run.path} has no lines to report. {cause}")
    return reports


def missing_schemas(run: Run) -> str:
    """Returns a warning about schemas with no file in the project, or "". Other tools open the files of a report."""
    names = sorted({schema.name for schema in run.schemas if not schema.path and _measured(schema)})
    if not names:
        return ""
    return (
        f"The fields of {listing(names, 3)} are left out, because the run knows no such file in the project. "
        "Record it again with --schema naming the .proto files, or use --format json."
    )


def _java_paths(root: Path) -> Iterator[str]:
    """Yields the whole path of each Java and Kotlin file. JaCoCo names one only from its package on."""
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        folder = Path(parent).relative_to(root)
        yield from ((folder / name).as_posix() for name in names if name.endswith((".java", ".kt")))


def _code(file: SourceFile, namesakes: list[str]) -> LineReport:
    lines = [
        Line(number, status.covered > 0, Counter(status.missed_branches, status.covered_branches))
        for number, status in sorted(line_statuses(file).items())
        if status.missed or status.covered
    ]
    repeats: collections.Counter[str] = collections.Counter()
    functions = []
    for owner in file.classes:
        for method in owner.methods:
            if method.line and method.counts["method"].total:
                name = f"{owner.name}.{method.name}"
                repeats[name] += 1
                unique = name if repeats[name] == 1 else f"{name}#{repeats[name]}"
                functions.append(FunctionHit(unique, min(method_lines(method), default=method.line), method.ran))
    found = [path for path in namesakes if f"/{path}".endswith(f"/{file.path}")]
    return LineReport(found[0] if len(found) == 1 else file.path, lines, functions)


def _schema(path: str, schemas: list[SchemaFile]) -> LineReport:
    """Reports a .proto file. An item is tested if it is through any source, and a line only if all its items are."""
    items = [item for schema in schemas for item in _measured(schema)]
    tested = {item.qualified for item in items if item.tested}
    # What an edited file no longer declares is put on its first line, so that a miss cannot vanish.
    by_line = grouped(items, lambda item: item.line or 1)
    lines = [Line(number, all(item.qualified in tested for item in by_line[number])) for number in sorted(by_line)]
    return LineReport(path, lines, [])


def _measured(schema: SchemaFile) -> list[Item]:
    return [item for item in schema.items() if not isinstance(item, Site) and item.tested is not None]
