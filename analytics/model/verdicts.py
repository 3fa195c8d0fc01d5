"""What a round trip through one pair of converters showed."""

from __future__ import annotations

from typing import NamedTuple


class Difference(NamedTuple):
    """A field that came back otherwise than it was sent."""

    field: str  # the dotted path from the message
    kind: str
    sent: str
    received: str
    declared: str = ""  # the field's full name, if it is one of the schema's
    example: str = ""  # the smallest input that shows it
    severity: str = "loss"  # or "note", which fails nothing
    path: str = ""  # the converter to look at, in the project's own code
    line: int = 0
    script: str = ""  # runnable lines that show it without protocov
    helper: str = ""  # the function at fault, as `module:name`, if it treats any field's value alike
    extension: str = ""  # why only the audit's extended search finds a loss, or why a note is none

    @property
    def is_loss(self) -> bool:
        return self.severity == "loss"


class Ignored(NamedTuple):
    target: str
    reason: str


class Outcome(NamedTuple):
    declared: str  # the field's full name
    outcome: str  # "survived", "lost", "ignored" or "undecided"


class Verdict(NamedTuple):
    message: str
    record: str
    status: str  # "passed", "failed" or "skipped"
    test: str = ""
    samples: int = 0
    to_proto: str = ""  # as `module:function`
    from_proto: str = ""
    audited: bool = False  # found by `audit`, so a baseline may accept its losses
    reason: str = ""  # why it was skipped
    path: str = ""  # of `to_proto`, if `audit` found it
    line: int = 0
    findings: tuple[Difference, ...] = ()
    ignores: tuple[Ignored, ...] = ()
    outcomes: tuple[Outcome, ...] = ()

    @property
    def losses(self) -> list[Difference]:
        return [finding for finding in self.findings if finding.is_loss]
