"""A run's tables as other programs get them: as pandas frames, Parquet or CSV."""

from __future__ import annotations

import csv
import hashlib
import importlib.util
import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from protocov.analytics import rollups
from protocov.analytics.atomic import replacing
from protocov.analytics.counter import CODE_COLUMNS, columns_of
from protocov.analytics.errors import InputError
from protocov.analytics.tables import Tables

_METHOD_NAMES = ["source", "package", "class", "name", "display", "file", "line", "message", "field", "operation"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def public_frames(run: Tables) -> dict[str, pd.DataFrame]:
    """Every frame starts with the run's identity, so that the frames of many runs can be stacked."""
    info = run.info
    totals = [(name, counter.missed, counter.covered) for name, counter in rollups.totals(run).items()]
    fields = run.fields.rename(columns={"name": "field"})
    frames = {
        "totals": pd.DataFrame(totals, columns=["counter", "missed", "covered"]),
        "classes": run.classes.rename(columns={"name": "class"})[
            ["source", "group", "package", "class", "file", "message", "generated", *CODE_COLUMNS]
        ],
        "methods": run.methods[[*_METHOD_NAMES, *CODE_COLUMNS[:-2]]],
        "fields": fields[
            [
                "source",
                "message",
                "field",
                "number",
                "type",
                "oneof",
                "deprecated",
                "written",
                "read",
                "written_by",
                "read_by",
            ]
        ].assign(**{fact: _unless_java(fields, fact) for fact in ("serialized", "parsed")}),
        "enum_values": run.enum_values.rename(columns={"name": "value"})[["source", "enum", "value", "number"]].assign(
            seen=_unless_java(run.enum_values, "seen")
        ),
        "roundtrip": run.verdicts[["message", "record", "status", "test", "samples"]],
        "findings": run.findings[["message", "record", "field", "kind", "sent", "received", "example"]],
    }
    identity = {
        "run_id": run_id(run),
        "run_created": pd.Timestamp(info.created),
        **{f"run_{key}": getattr(info, key) or "" for key in ("commit", "branch", "label")},
    }
    return {name: _typed(frame.assign(**identity)[[*identity, *frame.columns]]) for name, frame in frames.items()}


def run_id(run: Tables) -> str:
    return hashlib.sha256(repr(run.info).encode()).hexdigest()[:16]


def write_parquet(run: Tables, folder: Path) -> None:
    """One file for each table, as `folder/TABLE/RUN_ID.parquet`."""
    if importlib.util.find_spec("pyarrow") is None:
        raise InputError("Parquet needs pyarrow, which protocov's `parquet` extra brings. Run `pip install pyarrow`.")
    with ExitStack() as stack:
        for name, frame in public_frames(run).items():
            frame.to_parquet(stack.enter_context(replacing(folder / name / f"{run_id(run)}.parquet")), index=False)


def report_csv(run: Tables) -> Iterator[str]:
    counters = [name for name in rollups.code_counters(run.files["source"]) if name != "class"]
    columns = [*_METHOD_NAMES, *columns_of(counters)]
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(columns)
    for row in zip(*(run.methods[name].tolist() for name in columns), strict=True):
        # A leading apostrophe keeps a spreadsheet from taking a name for a formula.
        writer.writerow(
            [
                f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
                for cell in row
            ]
        )
    yield buffer.getvalue()


def _unless_java(frame: pd.DataFrame, column: str) -> pd.Series:
    return frame[column].astype("boolean").mask(frame["source"] == "jacoco")


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Absent values become nulls, and a column has the same type in every run, even when it is empty."""
    typed = frame.reset_index(drop=True)
    for name in typed.columns:
        if name in ("missed", "covered", "line") or (name == "number" and "field" in typed):
            typed[name] = typed[name].astype("Int64").mask((typed[name] == 0) & (name in ("line", "number")))
        elif pd.api.types.is_string_dtype(typed[name].dtype):
            typed[name] = typed[name].astype("string").mask(typed[name] == "")
    return typed
