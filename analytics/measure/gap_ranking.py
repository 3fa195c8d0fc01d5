"""Chooses a run's gaps, and ranks them by what it would cost to be wrong."""

from __future__ import annotations

from collections.abc import Sequence

from protocov.analytics.errors import InputError
from protocov.analytics.measure.gap_finder import GapFinder
from protocov.analytics.measure.gaps import Gap
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.model.run import Run

# The most important first.
KINDS = {
    "lost": "Data lost in a round trip",
    "message": "Messages never used",
    "field": "Fields never written or never read",
    "oneof_arm": "Oneof arms never seen",
    "enum_value": "Enum values never seen",
    "method": "Methods never run",
    "branch": "Branches half taken",
}


def find_gaps(run: Run, messages: Sequence[str] = (), operations: Sequence[str] = ()) -> list[Gap]:
    gaps = list(GapFinder(run, operations).gaps())
    if messages:
        gaps = _about(gaps, run, messages)
    order = {kind: index for index, kind in enumerate(KINDS)}
    # The sort is stable, so each pass breaks the ties of the next.
    gaps.sort(key=lambda gap: (gap.message_name or gap.subject, gap.place.line, gap.subject))
    gaps.sort(key=lambda gap: gap.weight, reverse=True)
    gaps.sort(key=lambda gap: order[gap.kind])
    return gaps


def _about(gaps: list[Gap], run: Run, patterns: Sequence[str]) -> list[Gap]:
    """As in `report --class`, a pattern may leave out the package."""
    for pattern in patterns:
        if not any(map(matcher([pattern, f"*.{pattern}"]), (message.name for message in run.messages()))):
            raise InputError(f"No message in {run.path} matches {pattern!r}. `protocov report` lists them.")
    matches = matcher([*patterns, *(f"*.{pattern}" for pattern in patterns)])
    enums = {field.type_name for field in run.fields() if matches(field.owner)}
    return [
        gap
        for gap in gaps
        if matches(gap.message_name or gap.subject) or (gap.kind == "enum_value" and gap.subject in enums)
    ]
