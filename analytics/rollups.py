"""Sums a run's counters by package, file, class and message."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from protocov.analytics.counter import CODE_COLUMNS, CODE_COUNTERS, COUNTERS, FIELD_COUNTERS, Counter, columns_of
from protocov.analytics.tables import Row, Tables

FIELD_COLUMNS = columns_of(FIELD_COUNTERS)
ENUM_COLUMNS = columns_of(["enum_value"])


def code_counters(sources: Iterable[str]) -> list[str]:
    """The code counters that these sources measure. Python has no instructions."""
    present = set(sources)
    if not present & {"python", "jacoco"}:
        return []
    return [name for name in CODE_COUNTERS if name != "instruction" or "jacoco" in present]


def totals(run: Tables) -> dict[str, Counter]:
    """One entry for each counter that was measured."""
    measured = set(code_counters(run.files["source"]))
    if len(run.messages):
        measured.update(FIELD_COUNTERS)
    if (run.messages["source"] != "jacoco").any():
        measured.add("enum_value")
    sums = summed(run.files, CODE_COLUMNS) | summed(run.fields, FIELD_COLUMNS) | summed(run.enum_values, ENUM_COLUMNS)
    return {name: Counter.of(sums, name) for name in COUNTERS if name in measured}


def headline_counter(run: Tables) -> str:
    return "line" if totals(run).get("line", Counter()).total else "field"


def measured_nothing(run: Tables) -> bool:
    return not (any(each.total for each in totals(run).values()) or len(run.verdicts))


def summed(frame: pd.DataFrame, columns: list[str]) -> Row:
    return dict(zip(columns, frame[columns].to_numpy().sum(axis=0).tolist(), strict=True))


def packages(run: Tables) -> pd.DataFrame:
    return run.files.groupby(["source", "group", "package"], sort=False, as_index=False)[CODE_COLUMNS].sum()


def messages(run: Tables) -> pd.DataFrame:
    """Each message with its fields, the code of its classes, and the values of the enums that it uses."""
    enums = run.enum_values.groupby(["source", "enum"], as_index=False)[ENUM_COLUMNS].sum()
    by_enum = {(source, name): counts for source, name, *counts in enums.itertuples(index=False)}
    used = run.fields[run.fields["kind"] == "enum"].drop_duplicates(["message_id", "type_name"])
    used_enums = pd.DataFrame(
        [
            (owner, *by_enum.get((source, name), (0, 0)))
            for owner, source, name in zip(used["message_id"], used["source"], used["type_name"], strict=True)
        ],
        columns=["message_id", *ENUM_COLUMNS],
    )
    ids = dict(zip(zip(run.messages["source"], run.messages["name"], strict=True), run.messages["id"], strict=True))
    owners = [ids.get(key, -1) for key in zip(run.classes["source"], run.classes["message"], strict=True)]
    result = run.messages.copy()
    for parts, columns in (
        (run.fields, FIELD_COLUMNS),
        (used_enums, ENUM_COLUMNS),
        (run.classes.assign(message_id=owners), CODE_COLUMNS),
    ):
        sums = parts.groupby("message_id")[columns].sum().reindex(result["id"], fill_value=0)
        result[columns] = sums.to_numpy(dtype="int64")
    return result


def leading_counter(frame: pd.DataFrame) -> str:
    """JaCoCo leads with instructions. With Python in the table, lines are the common measure."""
    return "instruction" if len(frame) and (frame["source"] == "jacoco").all() else "line"


def most_missed_first(frame: pd.DataFrame, counter: str) -> pd.DataFrame:
    """JaCoCo's order: by missed, then by size; ties stay as they were."""
    return frame.sort_values([f"{counter}_missed", f"{counter}_covered"], ascending=False, kind="stable")
