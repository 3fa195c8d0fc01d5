"""Chooses a run's gaps, and ranks them by what it would cost to be wrong."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence

from protocov.analytics.errors import InputError
from protocov.analytics.measure.gap_finder import GapFinder
from protocov.analytics.measure.gaps import Gap, UnusedMessages
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run

# The most important first.
KINDS = {
    "lost": "Data lost in a round trip",
    "skipped": "Fields that your code leaves out",
    "site": "Lines that could lose a field unnoticed",
    "rpc": "RPCs never called",
    "message": "Messages never used",
    "field": "Fields never written or never read",
    "unsent": "Fields that no call carried",
    "oneof_arm": "Oneof arms never seen",
    "enum_value": "Enum values never seen",
    "rpc_error": "RPCs that no test sees fail",
    "package": "Messages that nothing uses",
    "method": "Methods never run",
    "branch": "Branches half taken",
}


def find_gaps(run: Run, messages: Sequence[str] = (), operations: Sequence[str] = ()) -> list[Gap]:
    """With those that are folded away, each after the others of its kind."""
    gaps = list(GapFinder(run, operations).gaps())
    if messages:
        gaps = _about(gaps, run, messages)
    order = {kind: index for index, kind in enumerate(KINDS)}
    # The sort is stable, so each pass breaks the ties of the next.
    gaps.sort(
        key=lambda gap: (
            gap.sites[:1] if gap.function else (),
            gap.message_name or gap.subject,
            gap.place.line,
            gap.subject,
        )
    )
    gaps.sort(key=lambda gap: gap.weight, reverse=True)
    gaps.sort(key=lambda gap: (order[gap.kind], gap.is_folded))
    return gaps


def by_function(gaps: Iterable[Gap]) -> list[list[Gap]]:
    """Those of one function together, where its first gap ranks. A gap with no function stands alone."""
    return list(grouped(gaps, lambda gap: (gap.sites[0].path, gap.function) if gap.function else gap).values())


def _about(gaps: list[Gap], run: Run, patterns: Sequence[str]) -> list[Gap]:
    """As in `report --class`, a pattern may leave out the package."""
    for pattern in patterns:
        if not any(map(matcher([pattern, f"*.{pattern}"]), (message.name for message in run.messages()))):
            raise InputError(f"No message in {run.path} matches {pattern!r}. `protocov report` lists them.")
    matches = matcher([*patterns, *(f"*.{pattern}" for pattern in patterns)])
    enums = {field.type_name for field in run.fields() if matches(field.owner)}
    chosen: list[Gap] = []
    for gap in gaps:
        if isinstance(gap, UnusedMessages):
            # Asked for by name, each message stands for itself rather than for its package.
            if matches(gap.message_name) and len(gap.messages) == 1:
                chosen.append(dataclasses.replace(gap, is_folded=False))
        elif matches(gap.message_name or gap.subject) or (gap.kind == "enum_value" and gap.subject in enums):
            chosen.append(gap)
    return chosen
