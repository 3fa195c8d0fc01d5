"""Reads a round trip's verdict as the engine wrote it: to a journal, or for the audit."""

from __future__ import annotations

from typing import Any

from protocov.analytics.model.verdicts import Difference, Ignored, Outcome, Verdict


def read_verdict(entry: dict[str, Any]) -> Verdict:
    return Verdict(**entry)._replace(
        findings=tuple(Difference(**each) for each in entry.get("findings", ())),
        ignores=tuple(Ignored(*each) for each in entry.get("ignores", ())),
        outcomes=tuple(Outcome(*each) for each in entry.get("outcomes", ())),
    )
