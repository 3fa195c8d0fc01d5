"""Sentences that the terminal, the exports and the dashboard share."""

from __future__ import annotations

import collections
from datetime import UTC, datetime

from protocov.analytics.model.items import Item
from protocov.analytics.model.run import Run
from protocov.analytics.text import plural

INFERRED = (
    "Generated Java calls its own getters and some setters, so a fact marked inferred may not be your code's doing."
)
_QUALIFIED_YES = {"tests": "tests only", "library": "library only", "inferred": "inferred"}


def notes(run: Run) -> list[str]:
    """What a reader must know before trusting the figures."""
    info = run.info
    found = list(info.refusals)
    if info.interrupted:
        found.append("The command was interrupted, so this run is incomplete.")
    elif info.exit_code:
        found.append(f"The command failed with exit status {info.exit_code}, so this run may be incomplete.")
    found += info.notes
    if any(use.detail == "inferred" for field in run.fields() for use in field.uses):
        found.append(INFERRED)
    return found


def fact_text(item: Item, fact: str) -> str:
    holds = item.fact(fact)
    if holds is None:
        return "n/a"
    return _QUALIFIED_YES.get(item.origin(fact), "yes") if holds else "no"


def verdict_counts(run: Run) -> str:
    counts = collections.Counter(verdict.status for verdict in run.verdicts)
    return ", ".join(f"{counts[status]:,} {status}" for status in ("failed", "passed", "skipped") if status in counts)


def age(created: str) -> str:
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(created).astimezone(UTC)).total_seconds()))
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, length = next(((unit, length) for unit, length in units if seconds >= length), ("second", 1))
    return f"{plural(seconds // length, unit)} ago"


def run_time(created: str) -> str:
    return f"{created[:10]} {created[11:19]} UTC"
