"""Reads a round trip's verdict as the engine wrote it to a journal."""

from __future__ import annotations

from typing import Any

from protocov.analytics.model.verdicts import Finding, Ignored, Outcome, Verdict


def read_verdict(entry: list[Any]) -> Verdict:
    message, record, status, test, samples, findings, ignores, outcomes = entry
    return Verdict(
        message,
        record,
        status,
        test,
        samples,
        findings=tuple(Finding(*each) for each in findings),
        ignores=tuple(Ignored(*each) for each in ignores),
        outcomes=tuple(Outcome(*each) for each in outcomes),
    )
