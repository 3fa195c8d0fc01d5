"""The gate's verdict as GitHub Actions shows it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from protocov.analytics.exports.summary import totals_table
from protocov.analytics.gate import Verdict
from protocov.analytics.tables import Tables
from protocov.analytics.text import markdown

# GitHub shows at most 50 annotations for a job.
_MOST_SHOWN = 50


def annotation_commands(verdict: Verdict, level: str, root_in_workspace: str) -> Iterator[str]:
    for each in verdict.violations[:_MOST_SHOWN]:
        properties = {"file": str(PurePosixPath(root_in_workspace, each.path))} if each.path else {}
        properties |= {"line": str(each.line)} if each.path and each.line else {}
        listed = ",".join(
            f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in (properties | {"title": "protocov"}).items()
        )
        yield f"::{level} {listed}::{_escaped(each.text)}"


def step_summary(run: Tables, verdict: Verdict) -> str:
    lines = [f"### protocov: {verdict.headline}", ""]
    lines += [f"- {markdown(each.text)}" for each in verdict.violations[:_MOST_SHOWN]]
    if len(verdict.violations) > _MOST_SHOWN:
        lines.append(f"- and {len(verdict.violations) - _MOST_SHOWN:,} more")
    lines += ["", *totals_table(run).as_markdown(_MOST_SHOWN), *map(markdown, verdict.advice)]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
