"""One reason why the gate fails, in words: a finding that is not accepted, a broken limit or a failed command."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.findings.finding import Entry, Finding
from protocov.analytics.model.items import NOWHERE, Place
from protocov.analytics.model.run import RunInfo
from protocov.analytics.text import listing

LIMIT_RANK = 120  # after the findings that name a field or a line, and before the methods
_NAMES_SHOWN = 20


class Violation(NamedTuple):
    rule: str  # the word of a finding's kind, "limit" or "command"
    key: str
    text: str
    rank: int  # as that of a finding's heading
    place: Place = NOWHERE
    finding: Finding | None = None
    causes: tuple[Violation, ...] = ()  # other lines to annotate, such as those that count against a limit


def failed_command(info: RunInfo) -> Violation:
    ending = "was interrupted" if info.interrupted else f"failed with exit status {info.exit_code}"
    return Violation("command", "command", f"the test command {ending}; fix that, or set allow_failed_tests", 0)


def unaccepted(finding: Finding, entries: list[Entry], has_baseline: bool) -> Violation:
    """Makes the violation of a finding, given those of its entries that the baseline does not accept."""
    first, place = entries[0], entries[0].place if entries[0].place.path else finding.where
    text = first.kind.complaint.format(name=first.name, about=first.about, subject=finding.name)
    text += " and not in the baseline" if has_baseline and not first.kind.is_proof else ""
    if first.kind.is_proof and finding.items:  # the name of such an entry begins with its field's
        text += f" in {listing(sorted({each.name.partition(' ')[0] for each in entries}), _NAMES_SHOWN)}"
    elif others := [each.about for each in entries if each.about != first.about and (finding.items or each.place.path)]:
        text += f", as {'is' if len(others) == 1 else 'are'} {listing(list(dict.fromkeys(others)), _NAMES_SHOWN)}"
    elif not finding.items:
        text += f": {finding.problem}"
    if place.path:
        inside = f", in {finding.function}" if finding.function and finding.function not in text else ""
        text += f" ({' or '.join(map(str, (place, *finding.alike)))}{inside})"
    text += f". {finding.advice or first.kind.remedy}"
    violation = Violation(finding.kind.word, finding.key, text, finding.heading.rank, place, finding)
    # A pull request that adds an untested field shows its line in the schema, and may not show the converter.
    is_another_kinds = first.kind.heading != finding.heading and not first.place.path
    is_declared_elsewhere = is_another_kinds and finding.place.line and finding.function
    return violation._replace(causes=(violation._replace(place=finding.place),)) if is_declared_elsewhere else violation
