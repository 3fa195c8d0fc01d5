"""Writes the gate's violations as annotations of GitHub Actions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from protocov.analytics.gate.verdict import GateVerdict
from protocov.analytics.gate.violation import LIMIT_RANK, Violation
from protocov.analytics.measure.rollups import grouped

# GitHub shows ten errors and ten warnings for a step, and drops the rest.
_ANNOTATIONS = 10


def annotation_commands(verdict: GateVerdict, level: str, root_in_workspace: str) -> Iterator[str]:
    for each in _most_important(verdict.violations):
        path, line = each.place
        properties = {"file": str(PurePosixPath(root_in_workspace, path))} if path else {}
        properties |= {"line": str(line)} if path and line else {}
        yield workflow_command(level, each.text, **properties)


def workflow_command(level: str, text: str, **properties: str) -> str:
    listed = ",".join(
        f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in (properties | {"title": "protocov"}).items()
    )
    return f"::{level} {listed}::{_escaped(text)}"


def _most_important(violations: list[Violation]) -> list[Violation]:
    """Returns the violations to annotate. A second one on a line waits until every other line has had its turn."""
    reported = {each.place for each in violations if each.rank < LIMIT_RANK}
    candidates = []
    for violation in violations:
        candidates += [each for each in violation.causes if each.place not in reported]
        candidates.append(violation)
    by_line = grouped(candidates, lambda each: each.place if each.place.line else each.text)
    firsts = [each[0] for each in by_line.values()]
    return [*firsts, *(other for each in by_line.values() for other in each[1:])][:_ANNOTATIONS]


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
