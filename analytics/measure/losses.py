"""Says each fault of a converter once."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.model.verdicts import Difference, Verdict


class Loss(NamedTuple):
    verdict: Verdict
    finding: Difference


def loss_groups(run: Run) -> list[list[Loss]]:
    """`audit` finds one fault again through every converter that calls the faulty one. The nearest comes first."""
    groups = grouped((Loss(*each) for each in run.losses()), _fault)
    return [sorted(group, key=lambda loss: loss.finding.field.count(".")) for group in groups.values()]


def distinct_losses(run: Run) -> list[Loss]:
    return [group[0] for group in loss_groups(run)]


def _fault(loss: Loss) -> object:
    """Each failed `RoundTrip` test stands for itself."""
    finding = loss.finding
    if loss.verdict.audited and finding.declared:
        return finding.declared, finding.kind, finding.path, finding.line
    return id(finding)
