"""The gate's verdict as GitHub Actions shows it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from protocov.analytics.exports.summary import totals_table
from protocov.analytics.gate.verdict import GateVerdict
from protocov.analytics.model.run import Run
from protocov.analytics.text import markdown

# GitHub shows at most 50 annotations for a job.
_MOST_SHOWN = 50


def annotation_commands(verdict: GateVerdict, level: str, root_in_workspace: str) -> Iterator[str]:
    for each in verdict.violations[:_MOST_SHOWN]:
        properties = {"file": str(PurePosixPath(root_in_workspace, each.place.path))} if each.place.path else {}
        properties |= {"line": str(each.place.line)} if each.place.path and each.place.line else {}
        listed = ",".join(
            f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in (properties | {"title": "protocov"}).items()
        )
        yield f"::{level} {listed}::{_escaped(each.text)}"


def step_summary(run: Run, verdict: GateVerdict) -> str:
    lines = [f"### protocov: {verdict.headline}", ""]
    lines += [f"- {markdown(each.text)}" for each in verdict.violations[:_MOST_SHOWN]]
    if len(verdict.violations) > _MOST_SHOWN:
        lines.append(f"- and {len(verdict.violations) - _MOST_SHOWN:,} more")
    lines += ["", *totals_table(run).as_markdown(_MOST_SHOWN), *map(markdown, verdict.advice)]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
