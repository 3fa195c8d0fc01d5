"""Writes a run's methods as a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator

from protocov.analytics.measure.rollups import code_counters
from protocov.analytics.model.code import Method
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.facts import EXPORT_ORDER
from protocov.analytics.model.run import Run

METHOD_COLUMNS = ("source", "package", "class", "name", "display", "file", "line", "message", "field", "operation")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def report_csv(run: Run, methods: Iterable[Method] | None = None) -> Iterator[str]:
    measured = code_counters(file.source for file in run.files)
    counters = [name for name in exported_counters(run) if name in measured and name != "class"]
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, [*METHOD_COLUMNS, *counter_cells(Counts(), counters)])
    writer.writeheader()
    for method in run.methods() if methods is None else methods:
        writer.writerow({name: as_text(cell) for name, cell in method_row(method, counters).items()})
    yield buffer.getvalue()


def exported_counters(run: Run) -> list[str]:
    """Returns all of JaCoCo's counters, so that many runs' tables have the same columns, and then the run's own."""
    return list(dict.fromkeys((*EXPORT_ORDER, *code_counters(run.sources()))))


def method_row(method: Method, counters: Iterable[str]) -> dict[str, object]:
    owner = method.owner
    return {
        "source": owner.source.name,
        "package": owner.file.package,
        "class": owner.name,
        "name": method.name,
        "display": method.display,
        "file": owner.file.path,
        "line": method.line,
        "message": owner.message,
        "field": method.field,
        "operation": method.operation,
        **counter_cells(method.counts, counters),
    }


def counter_cells(counts: Counts, counters: Iterable[str]) -> dict[str, int]:
    return {f"{name}_{side}": number for name in counters for side, number in counts[name].as_json().items()}


def as_text(cell: object) -> object:
    """Puts an apostrophe before a name that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
