"""Writes the gate's verdict for a terminal, as a pull request's comment and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator

from protocov.analytics.exports import comment
from protocov.analytics.exports.gap_lists import finding_json
from protocov.analytics.exports.json_report import excluded_json, scope_json
from protocov.analytics.exports.summary import exclusion_sections, totals_table
from protocov.analytics.exports.wording import partial_note
from protocov.analytics.gate.verdict import GateVerdict
from protocov.analytics.gate.violation import Violation
from protocov.analytics.measure.rollups import totals
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import in_order
from protocov.analytics.text import markdown, printable

_MOST_EXCLUSIONS = 5  # they seldom change, and every comment repeats them
_SIGNS = {"passed": "✅", "failed": "❌", "refused": "⚠️"}
_WARN_ONLY = "Exiting with 0, because of warn-only."
_HOW_TO_ACCEPT = "To accept a finding instead, rewrite the baseline with `protocov check --update-baseline FILE`."


def verdict_text(run: Run, verdict: GateVerdict, warns_only: bool) -> Iterator[str]:
    """Yields the verdict for a terminal, without its refusals, which are printed as errors."""
    lines = [f"{'WARN' if warns_only else 'FAIL'} {each.text}" for each in verdict.violations]
    lines += [f"Excluded {each.what}: {each.reason}" for each in run.excluded]
    lines += [f"Note: {note}" for note in _notes(run)]
    if not verdict.refusals:
        lines += [verdict.headline, *[_WARN_ONLY] * (warns_only and bool(verdict.violations)), *verdict.caveats]
    return map(printable, lines)


def verdict_markdown(run: Run, verdict: GateVerdict, warns_only: bool) -> Iterator[str]:
    advice = [_WARN_ONLY] if warns_only else [_HOW_TO_ACCEPT] * _can_accept(verdict)
    commit = f" at {markdown(run.info.commit[:7])}" if run.info.commit else ""
    sections = [
        comment.paragraphs(f"### {_SIGNS[verdict.status]} protocov: {markdown(verdict.headline)}"),
        comment.bullets("refusals", verdict.refusals, "protocov check"),
        comment.bullets("violations", [each.text for each in verdict.violations], "protocov check", is_essential=False),
        comment.paragraphs(*advice * (verdict.status == "failed")),
        comment.table(totals_table(run), is_essential=True),
        comment.bullets("notes", [*_notes(run), *verdict.caveats], "protocov check"),
        *exclusion_sections(run, _MOST_EXCLUSIONS),
        comment.paragraphs(f"<sub>Evidence: {', '.join(in_order(run.scope.kinds))}{commit}</sub>"),
    ]
    return comment.comment(sections, "protocov check")


def verdict_json(run: Run, verdict: GateVerdict, warns_only: bool) -> Iterator[str]:
    document = {
        "format": 1,
        "verdict": verdict.status,
        "warn_only": warns_only,
        "run": scope_json(run),
        "checked": verdict.checked,
        "refusals": verdict.refusals,
        "violations": list(map(_violation_json, verdict.violations)),
        "notes": [*_notes(run), *verdict.caveats],
        "totals": {name: counter.as_json() for name, counter in totals(run).items()},
        "excluded": excluded_json(run),
    }
    yield json.dumps(document, indent=2)


def _violation_json(violation: Violation) -> dict[str, object]:
    return {
        "rule": violation.rule,
        "key": violation.key,
        "text": violation.text,
        "file": violation.place.path or None,
        "line": violation.place.line or None,
        "finding": finding_json(violation.finding) if violation.finding else None,
    }


def _can_accept(verdict: GateVerdict) -> bool:
    return any(each.finding and each.finding.kind.can_be_accepted for each in verdict.violations)


def _notes(run: Run) -> list[str]:
    return [*partial_note(run), *run.info.notes]
