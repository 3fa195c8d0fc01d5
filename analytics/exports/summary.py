"""Writes the report as tables: all of it for a terminal, and a summary in Markdown for a pull request."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from protocov.analytics.exports import comment
from protocov.analytics.exports.columns import cells, code_columns, message_columns
from protocov.analytics.exports.wording import fact_text, notes, run_time, verdict_counts
from protocov.analytics.measure import rollups
from protocov.analytics.measure.calls import WORDS, called_methods
from protocov.analytics.measure.losses import distinct_losses
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.facts import MAIN_COUNTERS, counter_title, facts_of
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source, leading_counter
from protocov.analytics.text import TextTable, listing, markdown, printable

_MARKDOWN_ROWS = 10
_ONLY_IN_REPORTS = ("instruction", "complexity", "class", "field_written", "field_read")


def report_text(run: Run, detailed: bool) -> Iterator[str]:
    """Yields the report with its totals last, where a terminal leaves them in view."""
    tables = (
        [*_method_tables(run), *_call_tables(run), *_item_tables(run)]
        if detailed
        else [*_class_tables(run), *_message_tables(run)]
    )
    for table in (*tables, *_service_tables(run), *round_trip_tables(run), *exclusion_tables(run), totals_table(run)):
        yield from table.as_text()
    if run.verdicts:
        yield f"Round trips: {verdict_counts(run)}."
    yield from (f"Note: {printable(note)}" for note in notes(run))
    if not detailed:
        yield "For one class in detail: protocov report --class PATTERN. For what to test next: protocov gaps."


def report_markdown(run: Run) -> Iterator[str]:
    tables = (*round_trip_tables(run), *_service_tables(run), *_message_tables(run), *_class_tables(run))
    sections = [
        comment.paragraphs("### Protobuf coverage", markdown(f"{run.info.title}, {run_time(run.info.created)}")),
        comment.bullets("notes", notes(run), "protocov report"),
        comment.table(totals_table(run), is_essential=True),
        comment.paragraphs(*[f"Round trips: {verdict_counts(run)}."] * bool(run.verdicts)),
        *(comment.table(each, _MARKDOWN_ROWS) for each in tables),
        *exclusion_sections(run, _MARKDOWN_ROWS),
    ]
    return comment.comment(sections, "protocov report")


def saved_lines(run: Run, path: Path) -> list[str]:
    """Returns the few lines that are printed when a run has been saved."""
    shown = {name: each for name, each in rollups.totals(run).items() if each.total and name not in _ONLY_IN_REPORTS}
    width = max((len(counter_title(name)) for name in shown), default=0)
    lines = [
        f"{counter_title(name):<{max(12, width)}}{counter.percent(1):>7}  {counter.covered:,} of {counter.total:,}"
        for name, counter in shown.items()
    ]
    if run.verdicts:
        lines.append(f"Round trips  {verdict_counts(run)}")
    return [*lines, f"Saved {os.path.relpath(path) if path.absolute().is_relative_to(Path.cwd()) else path}"]


def totals_table(run: Run) -> TextTable:
    lines = [
        (counter_title(name), counter.percent(1), f"{counter.covered:,}", f"{counter.missed:,}", f"{counter.total:,}")
        for name, counter in rollups.totals(run).items()
    ]
    return TextTable("", ("Counter", "Cov.", "Covered", "Missed", "Total"), lines)


def round_trip_tables(run: Run) -> Iterator[TextTable]:
    lost = [
        (verdict.message, verdict.record, finding.field, finding.kind, finding.sent, finding.received)
        for verdict, finding in distinct_losses(run)
    ]
    yield TextTable("Lost in a round trip", ("Message", "Record", "Field", "Kind", "Sent", "Received"), lost)
    ignores = rollups.grouped((each for verdict in run.verdicts for each in verdict.ignores), lambda each: each)
    lines = [(each.target, each.reason, f"{len(ignores[each]):,}") for each in sorted(ignores)]
    yield TextTable("Ignored in round trips", ("Field", "Reason", "Trips"), lines)


def exclusion_tables(run: Run) -> Iterator[TextTable]:
    if run.excluded:
        lines = [(each.what, each.reason, listing(each.names, 3) or "nothing") for each in run.excluded]
        yield TextTable("Excluded by the settings", ("Pattern", "Reason", "Matches"), lines)


def exclusion_sections(run: Run, rows: int) -> list[comment.Section]:
    return [comment.table(each, rows, is_essential=True) for each in exclusion_tables(run)]


def _class_tables(run: Run) -> Iterator[TextTable]:
    for package in rollups.most_missed_first(rollups.packages(run), leading_counter(run.sources())):
        rows = [(each.name, each.counts) for each in package.classes]
        yield _code_table(f"{package.title} ({package.source.title})", package.source, rows, package.counts)


def _method_tables(run: Run) -> Iterator[TextTable]:
    for each in run.classes():
        if rows := [(method.display, method.counts) for method in each.methods]:
            yield _code_table(each.qualified, each.source, rows, each.counts)


def _call_tables(run: Run) -> Iterator[TextTable]:
    for message in run.messages():
        for owner, methods in rollups.grouped(called_methods(message), lambda each: each.owner).items():
            callers = ([str(place).rpartition("/")[2] for place in each.callers] for each in methods)
            lines = [
                (each.method, WORDS[each.state], listing(its, 3)) for each, its in zip(methods, callers, strict=True)
            ]
            yield TextTable(f"Calls of {owner}", ("Method", "Called", "Lines"), lines)


def _code_table(title: str, source: Source, rows: Sequence[tuple[str, Counts]], total: Counts) -> TextTable:
    columns, leading = code_columns([source], with_classes=False), leading_counter([source])
    ordered = sorted(rows, key=lambda row: row[1][leading], reverse=True)
    lines = [[name, *cells(columns, counts)] for name, counts in (*ordered, ("Total", total))]
    return TextTable(title, ["Element", *(each.title for each in columns)], lines)


def _message_tables(run: Run) -> Iterator[TextTable]:
    by_source = rollups.grouped(rollups.messages(run), lambda each: each.message.source)
    for source in run.sources():
        columns, ordered = message_columns([source]), rollups.most_missed_first(by_source[source], "field")
        if lines := [[each.message.name, *cells(columns, each.counts)] for each in ordered]:
            yield TextTable(f"Messages ({source.title})", ["Message", *(each.title for each in columns)], lines)


def _service_tables(run: Run) -> Iterator[TextTable]:
    for service in rollups.services(run):
        lines = [
            [rpc.name, fact_text(rpc, "called"), fact_text(rpc, "handled"), ", ".join(rpc.statuses)]
            for rpc in service.rpcs
        ]
        title = f"RPCs of {service.name} ({service.schema.source.title})"
        yield TextTable(title, ["RPC", "Called", "Handled", "Statuses"], lines)


def _item_tables(run: Run) -> Iterator[TextTable]:
    for message in run.messages():
        facts = [fact.name for fact in facts_of("field") if fact.name in message.source.facts]
        if lines := [[each.name, each.type, *(fact_text(each, fact) for fact in facts)] for each in message.fields]:
            title = f"Fields of {message.name} ({message.source.title})"
            yield TextTable(title, ["Field", "Type", *map(str.title, facts)], lines)
    for (schema, enum), values in rollups.Enums(run).by_schema.items():
        if schema.source.evidence(MAIN_COUNTERS["enum_value"]):
            lines = [[each.name, fact_text(each, "seen")] for each in values]
            yield TextTable(f"Values of {enum}", ["Value", "Seen"], lines)
