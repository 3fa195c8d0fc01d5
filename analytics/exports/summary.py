"""The report as tables: all of it for a terminal, and a summary in Markdown for a pull request."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from protocov.analytics import rollups
from protocov.analytics.columns import cells, code_columns, field_columns
from protocov.analytics.counter import CODE_COLUMNS, TITLES
from protocov.analytics.tables import FACTS, Row, Tables, grouped, rows
from protocov.analytics.text import TextTable, listing, markdown, printable
from protocov.analytics.wording import INFERRED, SOURCES, caveats, fact_text, run_time, run_title

_MARKDOWN_ROWS = 10


def report_text(run: Tables, detailed: bool) -> Iterator[str]:
    """Totals come last, where a terminal leaves them in view."""
    tables = [*_method_tables(run), *_field_tables(run)] if detailed else [*_class_tables(run), *_message_tables(run)]
    for table in (*tables, *round_trip_tables(run), *exclusion_tables(run), totals_table(run)):
        yield from table.as_text()
    if len(run.verdicts):
        yield f"Round trips: {verdict_counts(run)}."
    yield from (f"Note: {printable(note)}" for note in notes(run))
    if not detailed:
        yield "For one class in detail: protocov report --class PATTERN. For what to test next: protocov gaps."


def report_markdown(run: Tables) -> Iterator[str]:
    yield from ("### Protobuf coverage", "", markdown(f"{run_title(run)}, {run_time(run.info.created)}"), "")
    yield from (line for note in notes(run) for line in (f"> {markdown(note)}", ""))
    yield from totals_table(run).as_markdown(len(TITLES))
    if len(run.verdicts):
        yield from (f"Round trips: {verdict_counts(run)}.", "")
    for table in (*round_trip_tables(run), *_message_tables(run), *_class_tables(run), *exclusion_tables(run)):
        yield from table.as_markdown(_MARKDOWN_ROWS)


def notes(run: Tables) -> list[str]:
    return caveats(run) + [INFERRED] * bool((run.uses["origin"] == "inferred").any())


def verdict_counts(run: Tables) -> str:
    counts = run.verdicts["status"].value_counts()
    return ", ".join(f"{counts[status]:,} {status}" for status in ("failed", "passed", "skipped") if status in counts)


def totals_table(run: Tables) -> TextTable:
    lines = [
        (TITLES[name], counter.percent(1), f"{counter.covered:,}", f"{counter.missed:,}", f"{counter.total:,}")
        for name, counter in rollups.totals(run).items()
    ]
    return TextTable("", ("Counter", "Cov.", "Covered", "Missed", "Total"), lines)


def round_trip_tables(run: Tables) -> Iterator[TextTable]:
    if len(run.findings):
        keys = ("message", "record", "field", "kind", "sent", "received")
        lines = [[each[key] for key in keys] for each in rows(run.findings)]
        yield TextTable("Lost in a round trip", [key.title() for key in keys], lines)
    if len(run.ignores):
        lines = [
            [target, reason, f"{len(each):,}"]
            for (target, reason), each in sorted(grouped(run.ignores, "target", "reason").items())
        ]
        yield TextTable("Ignored in round trips", ("Field", "Reason", "Trips"), lines)


def exclusion_tables(run: Tables) -> Iterator[TextTable]:
    if run.excluded:
        lines = [(each.what, each.reason, listing(each.names, 3) or "nothing") for each in run.excluded]
        yield TextTable("Excluded by the settings", ("Pattern", "Reason", "Matches"), lines)


def _class_tables(run: Tables) -> Iterator[TextTable]:
    for package in rows(
        rollups.most_missed_first(packages := rollups.packages(run), rollups.leading_counter(packages))
    ):
        classes = run.classes
        for key in ("package", "source", "group"):
            classes = classes[classes[key] == package[key]]
        title = " / ".join(filter(None, (package["group"], package["package"] or "(no package)")))
        yield _code_table(f"{title} ({SOURCES[package['source']]})", classes, "name", package)


def _method_tables(run: Tables) -> Iterator[TextTable]:
    by_class = run.methods.groupby("class_id").indices
    for each in rows(run.classes):
        if each["id"] in by_class:
            yield _code_table(each["qualified"], run.methods.iloc[by_class[each["id"]]], "display", each)


def _code_table(title: str, frame: pd.DataFrame, name: str, total: Row) -> TextTable:
    leading = rollups.leading_counter(frame)
    columns = code_columns(leading, with_classes=False)
    ordered = rollups.most_missed_first(frame[[name, *CODE_COLUMNS]], leading)
    lines = [[row[name], *cells(columns, row)] for row in rows(ordered)]
    return TextTable(title, ["Element", *(each.title for each in columns)], [*lines, ["Total", *cells(columns, total)]])


def _message_tables(run: Tables) -> Iterator[TextTable]:
    messages = rollups.most_missed_first(rollups.messages(run), "field")
    for source, found in sorted(grouped(messages, "source").items(), reverse=True):
        columns = field_columns(with_enums=source != "jacoco")
        lines = [[each["name"], *cells(columns, each)] for each in found]
        yield TextTable(f"Messages ({SOURCES[source]})", ["Message", *(each.title for each in columns)], lines)


def _field_tables(run: Tables) -> Iterator[TextTable]:
    for (source, message), fields in grouped(run.fields, "source", "message").items():
        lines = [[each["name"], each["type"], *(fact_text(each, fact) for fact in FACTS)] for each in fields]
        yield TextTable(f"Fields of {message} ({SOURCES[source]})", ["Field", "Type", *map(str.title, FACTS)], lines)
    for (source, enum), values in grouped(run.enum_values, "source", "enum").items():
        if source != "jacoco":
            yield TextTable(
                f"Values of {enum}",
                ["Value", "Seen"],
                [[each["name"], "yes" if each["seen"] else "no"] for each in values],
            )
