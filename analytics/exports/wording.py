"""Holds the sentences that the terminal, the exports and the dashboard share."""

from __future__ import annotations

import collections
from datetime import UTC, datetime

from protocov.analytics.model.items import Item
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import DESELECTED, SHARD, SINCE, UNREAD, UNRECORDED, shard_names
from protocov.analytics.text import listing, plural

INFERRED = (
    "Generated Java calls its own getters and some setters, so a fact marked inferred may not be your code's doing."
)
_QUALIFIED_YES = {"tests": "tests only", "library": "library only", "inferred": "inferred"}


def notes(run: Run) -> list[str]:
    """Returns what a reader must know before trusting the figures."""
    info = run.info
    found = list(info.refusals)
    if info.interrupted:
        found.append("The command was interrupted, so this run is incomplete.")
    elif info.exit_code:
        found.append(f"The command failed with exit status {info.exit_code}, so this run may be incomplete.")
    found += [*partial_note(run), *info.notes]
    if any(use.detail == "inferred" for field in run.fields() for use in field.uses):
        found.append(INFERRED)
    return found


def why_partial(run: Run) -> str:
    """Returns why the run is not whole, as in "shard 2 of 4", or "" if it is."""
    info = run.info
    ending = "interrupted" if info.interrupted else f"the command failed with exit status {info.exit_code}"
    reasons = [ending] * bool(info.interrupted or info.exit_code) + _narrowings(run)
    if untried := sum(site.tested is None for site in run.sites() if "asserted" in site.source.facts):
        reasons = reasons or [f"{plural(untried, 'site')} not tried"]
    if unread := run.scope.omitted(UNREAD):
        reasons.append(f"could not read {listing(unread, 3)}")
    if info.refusals or run.scope.omitted(UNRECORDED):
        reasons.append("part of the command was not measured")
    return "; ".join(reasons)


def partial_note(run: Run) -> list[str]:
    """Returns a sentence if the run was narrowed. Whatever else it lacks has a note already."""
    return [f"This run is partial: {'; '.join(reasons)}."] if (reasons := _narrowings(run)) else []


def _narrowings(run: Run) -> list[str]:
    scope = run.scope
    reasons = [shard_names(shards)] if (shards := scope.omitted(SHARD)) else []
    reasons += [f"mutated only what changed since {reference}" for reference in scope.omitted(SINCE)]
    return reasons + ["some tests were left out"] * bool(scope.omitted(DESELECTED))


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
