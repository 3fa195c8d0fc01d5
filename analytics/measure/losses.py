"""Says each fault of a converter once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.model.verdicts import Difference, Verdict

# In published converters, the first kinds are mostly bugs, and the last mostly deliberate.
_LIKELIEST_FIRST = ("dropped", "swapped", "raised", "duplicated", "sign_lost", "zero_to_unset", "truncated", "changed")
_MOST_FIELDS_APART = 3  # a function that leaves out more has one reason for them, or needs one look


class Loss(NamedTuple):
    verdict: Verdict
    finding: Difference

    @property
    def name(self) -> str:
        """Returns the field's full name, or else the path of the record's attribute."""
        return self.finding.declared or f"{self.verdict.record}.{self.finding.field}"

    @property
    def cause(self) -> str:
        """Returns a name for what it shares with the other fields of its cause."""
        return self.finding.helper or f"{self.finding.path}:{self.finding.line}"


_Cause = list[list[Loss]]  # for each field and line, the pairs that show it


def rank_of(finding: Difference) -> int:
    return (*_LIKELIEST_FIRST, finding.kind).index(finding.kind)


def loss_groups(run: Run) -> list[list[Loss]]:
    return by_place(Loss(*each) for each in run.losses())


def distinct_losses(run: Run) -> list[Loss]:
    return [group[0] for group in loss_groups(run)]


def by_place(losses: Iterable[Loss]) -> list[list[Loss]]:
    """Groups what `audit` finds again through every converter that calls the faulty one. The nearest comes first."""
    groups = grouped(losses, _fault).values()
    return [
        sorted(group, key=lambda loss: (bool(loss.finding.extension), loss.finding.field.count(".")))
        for group in groups
    ]


def by_fault(groups: list[list[Loss]], most_apart: int) -> list[_Cause]:
    """Joins the groups of one helper or one error, of a line or a habit that loses many fields, and of one field.

    Up to `most_apart` lines that lose one field alike stay apart.
    """
    # An error's line is a helper's for one pair, and the converter's own for another.
    helpers = {_error(each): each.helper for (_, each), *_ in groups if each.helper and each.kind == "raised"}
    causes = list(grouped(groups, partial(_cause, helpers)).values())
    causes = _joined(causes, _line_or_habit, _MOST_FIELDS_APART)
    return _joined(causes, lambda loss: (loss.name, loss.finding.kind), most_apart)


def _joined(causes: list[_Cause], shared: Callable[[Loss], object], most_apart: int) -> list[_Cause]:
    """Joins the audited causes of a single loss that have something in common, if there are over `most_apart`."""
    alike = grouped(
        causes, lambda each: shared(each[0][0]) if each[0][0].verdict.audited and not each[1:] else id(each)
    )
    return [one for its in alike.values() for one in ([[*chain(*its)]] if len(its) > most_apart else its)]


def _line_or_habit(loss: Loss) -> object:
    finding = loss.finding
    if not finding.is_loss:  # each note has its own reason
        return id(finding)
    if finding.kind in ("unset_to_zero", "zero_to_unset") and "''" in (finding.sent, finding.received):
        return "empty text is taken for None"
    return finding.path, finding.line, finding.kind


def _fault(loss: Loss) -> object:
    """Returns what the losses of one fault share. Each failed `RoundTrip` test stands for itself."""
    finding = loss.finding
    if loss.verdict.audited:
        return finding.declared or finding.field.rpartition(".")[2], finding.kind, finding.path, finding.line
    return id(finding)


def _cause(helpers: dict[object, str], group: list[Loss]) -> object:
    first = group[0].finding
    if helper := first.helper or helpers.get(_error(first)):
        return helper, first.path, first.line
    return _error(first) if first.kind == "raised" and group[0].verdict.audited else id(group)


def _error(finding: Difference) -> object:
    return finding.path, finding.line, finding.received
