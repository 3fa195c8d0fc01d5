"""Gives a run's tables to other programs, as pandas frames or as Parquet."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from protocov.analytics.errors import InputError
from protocov.analytics.exports.csv_report import exported_counters
from protocov.analytics.measure import rollups
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import facts_of
from protocov.analytics.model.items import Item
from protocov.analytics.model.run import Run
from protocov.analytics.store.atomic import replacing

_Row = TypeVar("_Row")
_Coded = TypeVar("_Coded", Class, Method)
_Item = TypeVar("_Item", bound=Item)


class _Column(NamedTuple):
    """Holds values with a type that is the same in every run, so that the frames of many runs can be stacked."""

    dtype: str
    values: list[Any]


def public_frames(run: Run) -> dict[str, pd.DataFrame]:
    tables = {
        "totals": _totals(run),
        "classes": _classes(run),
        "methods": _methods(run),
        "fields": _fields(run),
        "enum_values": _enum_values(run),
        "sites": _sites(run),
        "rpcs": _rpcs(run),
        "roundtrip": _verdicts(run),
        "findings": _findings(run),
    }
    return {name: _frame(run, columns) for name, columns in tables.items()}


def write_parquet(run: Run, folder: Path) -> None:
    """Writes one file for each table, as `folder/TABLE/RUN_ID.parquet`."""
    if importlib.util.find_spec("pyarrow") is None:
        raise InputError("Parquet needs pyarrow, which protocov's `parquet` extra brings. Run `pip install pyarrow`.")
    if not run.info.id.isalnum():
        raise InputError(f"{run.path} is damaged (its id is no word). Record the run again.")
    with ExitStack() as stack:
        for name, frame in public_frames(run).items():
            frame.to_parquet(stack.enter_context(replacing(folder / name / f"{run.info.id}.parquet")), index=False)


def _frame(run: Run, columns: Mapping[str, _Column]) -> pd.DataFrame:
    """Returns a frame in which every row starts with the run's identity."""
    info, rows = run.info, range(len(next(iter(columns.values())).values))
    identity = {
        "run_id": _text(info.id for _ in rows),
        "run_created": _Column("datetime64[us, UTC]", [pd.Timestamp(info.created)] * len(rows)),
        "run_commit": _text(info.commit for _ in rows),
        "run_branch": _text(info.branch for _ in rows),
        "run_label": _text(info.label for _ in rows),
    }
    return pd.DataFrame(
        {name: pd.Series(each.values, dtype=each.dtype) for name, each in (identity | {**columns}).items()}
    )


def _text(values: Iterable[str | None]) -> _Column:
    return _Column("string", [value or None for value in values])


def _optional_number(values: Iterable[int]) -> _Column:
    return _Column("Int64", [value or None for value in values])


def _counters(rows: list[_Coded], names: Iterable[str]) -> dict[str, _Column]:
    columns = {}
    for name in names:
        counters = [row.counts[name] for row in rows]
        columns[f"{name}_missed"] = _Column("int64", [each.missed for each in counters])
        columns[f"{name}_covered"] = _Column("int64", [each.covered for each in counters])
    return columns


def _facts(items: list[_Item], kind: str) -> dict[str, _Column]:
    return {fact.name: _Column("boolean", [item.fact(fact.name) for item in items]) for fact in facts_of(kind)}


def _plain_if_known(column: _Column) -> _Column:
    """Makes a column without unknowns plain booleans, which scripts use as NumPy masks.

    Parquet has one type for both.
    """
    return column if None in column.values else _Column("bool", column.values)


def _totals(run: Run) -> dict[str, _Column]:
    totals = rollups.totals(run)
    return {
        "counter": _text(totals),
        "missed": _Column("Int64", [each.missed for each in totals.values()]),
        "covered": _Column("Int64", [each.covered for each in totals.values()]),
    }


def _classes(run: Run) -> dict[str, _Column]:
    classes = list(run.classes())
    return {
        "source": _text(each.source.name for each in classes),
        "group": _text(each.file.group for each in classes),
        "package": _text(each.file.package for each in classes),
        "class": _text(each.name for each in classes),
        "file": _text(each.file.path for each in classes),
        "message": _text(each.message for each in classes),
        "generated": _Column("bool", [each.generated for each in classes]),
        **_counters(classes, exported_counters(run)),
    }


def _methods(run: Run) -> dict[str, _Column]:
    methods = list(run.methods())
    return {
        "source": _text(each.owner.source.name for each in methods),
        "package": _text(each.owner.file.package for each in methods),
        "class": _text(each.owner.name for each in methods),
        "name": _text(each.name for each in methods),
        "display": _text(each.display for each in methods),
        "file": _text(each.owner.file.path for each in methods),
        "line": _optional_number(each.line for each in methods),
        "message": _text(each.owner.message for each in methods),
        "field": _text(each.field for each in methods),
        "operation": _text(each.operation for each in methods),
        **_counters(methods, (name for name in exported_counters(run) if name != "class")),
    }


def _fields(run: Run) -> dict[str, _Column]:
    fields = list(run.fields())
    facts = _facts(fields, "field")
    return {
        "source": _text(each.source.name for each in fields),
        "message": _text(each.owner for each in fields),
        "field": _text(each.name for each in fields),
        "number": _optional_number(each.number for each in fields),
        "type": _text(each.type for each in fields),
        "oneof": _text(each.oneof for each in fields),
        "deprecated": _Column("bool", [each.deprecated for each in fields]),
        "written": _plain_if_known(facts.pop("written")),
        "read": _plain_if_known(facts.pop("read")),
        "written_by": _text(each.origin("written") for each in fields),
        "read_by": _text(each.origin("read") for each in fields),
        **facts,
    }


def _enum_values(run: Run) -> dict[str, _Column]:
    values = list(run.enum_values())
    return {
        "source": _text(each.source.name for each in values),
        "enum": _text(each.owner for each in values),
        "value": _text(each.name for each in values),
        "number": _Column("int64", [each.number for each in values]),
        **_facts(values, "enum_value"),
    }


def _sites(run: Run) -> dict[str, _Column]:
    sites = list(run.sites())
    return {
        "source": _text(each.source.name for each in sites),
        "file": _text(each.path for each in sites),
        "line": _optional_number(each.line for each in sites),
        "function": _text(each.function for each in sites),
        "message": _text(each.owner for each in sites),
        "field": _text(each.name for each in sites),
        "operation": _text(each.operation for each in sites),
        **_facts(sites, "site"),
    }


def _rpcs(run: Run) -> dict[str, _Column]:
    rpcs = list(run.rpcs())
    return {
        "source": _text(each.source.name for each in rpcs),
        "service": _text(each.owner for each in rpcs),
        "method": _text(each.name for each in rpcs),
        **_facts(rpcs, "rpc"),
        "statuses": _text(" ".join(each.statuses) for each in rpcs),
    }


def _verdicts(run: Run) -> dict[str, _Column]:
    return {
        "message": _text(each.message for each in run.verdicts),
        "record": _text(each.record for each in run.verdicts),
        "status": _text(each.status for each in run.verdicts),
        "test": _text(each.test for each in run.verdicts),
        "samples": _Column("int64", [each.samples for each in run.verdicts]),
        "to_proto": _text(each.to_proto for each in run.verdicts),
        "from_proto": _text(each.from_proto for each in run.verdicts),
    }


def _findings(run: Run) -> dict[str, _Column]:
    verdicts = [verdict for verdict in run.verdicts for _ in verdict.findings]
    findings = [finding for verdict in run.verdicts for finding in verdict.findings]
    return {
        "message": _text(each.message for each in verdicts),
        "record": _text(each.record for each in verdicts),
        "field": _text(each.field for each in findings),
        "kind": _text(each.kind for each in findings),
        "sent": _text(each.sent for each in findings),
        "received": _text(each.received for each in findings),
        "example": _text(each.example for each in findings),
        "severity": _text(each.severity for each in findings),
    }
