"""Writes a diff for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from fractions import Fraction

from protocov.analytics.exports import comment
from protocov.analytics.exports.json_report import excluded_json
from protocov.analytics.exports.summary import exclusion_sections, exclusion_tables
from protocov.analytics.exports.wording import why_partial
from protocov.analytics.gate.diff import Diff
from protocov.analytics.gate.schema_changes import SchemaChange
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import counter_title
from protocov.analytics.model.scope import in_order
from protocov.analytics.text import TextTable, markdown, printable

NO_CHANGES = "Nothing was gained, lost, added or removed."
_MARKDOWN_ROWS = 25
_BREAKS = "Changes that break the wire"
_RESHAPED = "Added, removed and changed"
_SECTIONS = {
    _BREAKS: (),
    "Lost coverage": ("lost",),
    "No longer measured": ("unmeasured",),
    _RESHAPED: ("added", "removed", "renamed", "renumbered", "retyped"),
    "Changed exclusions": ("excluded", "included"),
    "Newly measured": ("measured",),
    "Gained coverage": ("gained",),
}


def change_in_points(before: Counter | None, after: Counter | None) -> str:
    """Returns the change in percentage points. One that is too small for one decimal gets three."""
    if not (before and after and before.total and after.total):
        return ""
    points = (Fraction(after.covered, after.total) - Fraction(before.covered, before.total)) * 100
    places = 1 if abs(points) >= Fraction(1, 10) else 3
    return f"{float(points):+.{places}f} pt" if points else ""


def diff_tables(diff: Diff) -> Iterator[TextTable]:
    def shown(counter: Counter | None) -> tuple[str, str]:
        return (counter.percent(1), f"{counter.covered:,} of {counter.total:,}") if counter else ("", "")

    lines = [
        (counter_title(name), *shown(old), *shown(new), change_in_points(old, new))
        for name, (old, new) in diff.counters.items()
    ]
    yield TextTable("", ("Counter", "Before", "Covered", "After", "Covered", "Change"), lines)
    for title, kinds in _SECTIONS.items():
        changes = [each for each in diff.changes if (title == _BREAKS if each.breaks_wire else each.change in kinds)]
        if changes:
            header, count = ("Kind", "Name", "Detail", "Change", "Tested"), 5 if title in (_BREAKS, _RESHAPED) else 3
            yield TextTable(f"{title} ({len(changes):,})", header[:count], [_cells(each)[:count] for each in changes])


def closing_lines(diff: Diff) -> Iterator[str]:
    if not diff.changes:
        yield NO_CHANGES
    for which, run, other in (("earlier", diff.base, diff.run), ("later", diff.run, diff.base)):
        if kinds := in_order(run.scope.kinds - other.scope.kinds):
            yield f"Only the {which} run has the evidence of {' and '.join(kinds)}."
        if why := why_partial(run):
            yield f"The {which} run is partial: {why}."


def diff_text(diff: Diff) -> Iterator[str]:
    for table in (*diff_tables(diff), *exclusion_tables(diff.run)):
        yield from table.as_text()
    yield from map(printable, closing_lines(diff))


def diff_markdown(diff: Diff) -> Iterator[str]:
    sections = [
        comment.paragraphs("### Protobuf coverage, before and after"),
        *(comment.table(each, _MARKDOWN_ROWS) for each in diff_tables(diff)),
        *exclusion_sections(diff.run, _MARKDOWN_ROWS),
        comment.paragraphs(*map(markdown, closing_lines(diff))),
    ]
    return comment.comment(sections, "protocov diff")


def diff_json(diff: Diff) -> Iterator[str]:
    counters = {
        name: {"before": _as_json(before), "after": _as_json(after)} for name, (before, after) in diff.counters.items()
    }
    changes = [each._asdict() for each in diff.changes]
    yield json.dumps(
        {"format": 1, "counters": counters, "changes": changes, "excluded": excluded_json(diff.run)}, indent=2
    )


def _as_json(counter: Counter | None) -> dict[str, int] | None:
    return counter.as_json() if counter else None


def _cells(change: SchemaChange) -> tuple[str, ...]:
    tested = {True: "yes", False: "NO", None: "n/a"}[change.tested]
    return (
        change.kind.replace("_", " "),
        change.name,
        change.detail,
        change.change,
        "" if change.change == "removed" else tested,
    )
