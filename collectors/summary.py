"""The few lines printed when a run has been saved."""

from __future__ import annotations

import collections
import os
from pathlib import Path

from protocov.analytics.counter import SLOT, TITLES, Counter, add_counts
from protocov.analytics.run import READS, WRITES, Run


def summary_lines(run: Run, path: Path) -> list[str]:
    """Counted from the run itself: loading pandas here would slow every `run`, and burden test processes."""
    code = add_counts(file.counts for file in run.files)
    counters = {name: Counter(*code[SLOT[name] : SLOT[name] + 2]) for name in ("line", "branch", "method")}
    fields = [field for schema in run.schemas for message in schema.messages for field in message.fields]
    counters["field"] = _count([any(use in WRITES or use in READS for use, _ in each.uses) for each in fields])
    traced = [schema for schema in run.schemas if schema.source != "jacoco"]
    counters["enum_value"] = _count([value.seen for schema in traced for value in schema.enum_values])
    lines = [
        f"{TITLES[name]:<12}{counter.percent(1):>7}  {counter.covered:,} of {counter.total:,}"
        for name, counter in counters.items()
        if counter.total
    ]
    if run.verdicts:
        statuses = collections.Counter(verdict.status for verdict in set(run.verdicts))
        lines.append("Round trips  " + ", ".join(f"{count} {status}" for status, count in sorted(statuses.items())))
    shown = os.path.relpath(path) if path.absolute().is_relative_to(Path.cwd()) else path
    return [*lines, f"Saved {shown}"]


def _count(hits: list[bool]) -> Counter:
    return Counter(hits.count(False), hits.count(True))
