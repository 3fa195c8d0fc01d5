"""What a round trip reports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

PRESENCE_KINDS = ("unset_to_zero", "zero_to_unset")
UNSET_KINDS = (*PRESENCE_KINDS, "appeared")  # these show only how an unset field is treated
EDIT_KINDS = ("stale", "not_cleared", "erased")
# When one field fails in several ways, the kind that comes first here explains the others best.
KINDS = (
    *("swapped", "dropped", "raised", "not_carried", "truncated", "reordered", "deduplicated", "duplicated"),
    *("precision_lost", "sign_lost", "changed", "appeared", *PRESENCE_KINDS, *EDIT_KINDS),
)
_EXAMPLES_SHOWN = 5  # more would push the table off the screen


class SetupError(ValueError):
    """The arguments of RoundTrip are wrong. This says nothing about the converter."""


@dataclass(frozen=True)
class Finding:
    """A field that did not survive, all as text. `example` is the smallest input that shows the loss."""

    field: str
    kind: str
    sent: str
    received: str
    example: str = ""
    severity = "loss"  # a test says itself what it excuses, so only an audit has notes

    def masked(self, mask: Callable[[str], str]) -> Finding:
        return Finding(self.field, self.kind, mask(self.sent), mask(self.received), mask(self.example))


class RoundTripError(AssertionError):
    def __init__(self, subject: str, findings: Sequence[Finding]) -> None:
        super().__init__(subject, findings)
        self.subject = subject
        self.findings = list(findings)

    def __str__(self) -> str:
        rows = [("field", "kind", "sent", "received")]
        rows += [(each.field, each.kind, each.sent, each.received) for each in self.findings]
        widths = [max(len(row[at]) for row in rows) for at in range(4)]
        count = len(self.findings)
        lines = [f"{count} field{'s do' if count > 1 else ' does'} not survive {self.subject}", ""]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += ["", "Smallest input that shows it:"]
        lines += [f"  {each.field}: {each.example}" for each in self.findings[:_EXAMPLES_SHOWN]]
        lines += ["", 'Fix the converter or, if this is intended, pass ignore={"field": "why"}.']
        if any(each.kind == "raised" for each in self.findings):
            lines.append('If it accepts only certain values, pass values={"field": [...]}.')
        return "\n".join(lines)
