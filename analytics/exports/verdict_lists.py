"""The gate's verdict for a terminal, as a pull request's comment and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from protocov.analytics.exports.gap_lists import finding_json
from protocov.analytics.exports.json_report import excluded_json, scope_json
from protocov.analytics.exports.summary import exclusion_tables, totals_table
from protocov.analytics.exports.wording import partial_note
from protocov.analytics.gate.verdict import GateVerdict
from protocov.analytics.gate.violation import Violation
from protocov.analytics.measure.rollups import totals
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import in_order
from protocov.analytics.text import markdown, printable

# GitHub refuses a comment of more than 65,536 characters. The rest is for the tables, whose rows are limited.
_ROOM_FOR_VIOLATIONS, _ROOM_FOR_NOTES = 30_000, 5_000
_MOST_VIOLATIONS, _MOST_EXCLUSIONS = 50, 5
_SIGNS = {"passed": "✅", "failed": "❌", "refused": "⚠️"}
_WARN_ONLY = "Exiting with 0, because of warn-only."


def verdict_text(run: Run, verdict: GateVerdict, warns_only: bool) -> Iterator[str]:
    """A refusal is not among these lines: it is an error."""
    lines = [f"{'WARN' if warns_only else 'FAIL'} {each.text}" for each in verdict.violations]
    lines += [f"Excluded {each.what}: {each.reason}" for each in run.excluded]
    lines += [f"Note: {note}" for note in _notes(run)]
    if not verdict.refusals:
        lines += [verdict.headline, *[_WARN_ONLY] * (warns_only and bool(verdict.violations)), *verdict.caveats]
    return map(printable, lines)


def verdict_markdown(run: Run, verdict: GateVerdict, warns_only: bool) -> Iterator[str]:
    yield from (f"### {_SIGNS[verdict.status]} protocov: {markdown(verdict.headline)}", "")
    yield from _bullets(verdict.refusals, _ROOM_FOR_NOTES)
    yield from _bullets([each.text for each in verdict.violations], _ROOM_FOR_VIOLATIONS)
    if verdict.status == "failed":
        accept = "To accept a finding instead, rewrite the baseline with `protocov check --update-baseline FILE`."
        yield from (_WARN_ONLY if warns_only else accept, "") if warns_only or _can_accept(verdict) else ()
    table = totals_table(run)
    yield from table.as_markdown(len(table.rows))
    yield from _bullets([*_notes(run), *verdict.caveats], _ROOM_FOR_NOTES)
    for table in exclusion_tables(run):
        yield from table.as_markdown(_MOST_EXCLUSIONS)
    commit = f" at {markdown(run.info.commit[:7])}" if run.info.commit else ""
    yield f"<sub>Evidence: {', '.join(in_order(run.scope.kinds))}{commit}</sub>"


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


def _bullets(texts: Iterable[str], room: int) -> Iterator[str]:
    texts = list(texts)
    for shown, text in enumerate(texts):
        # Our own sentences put commands in backticks, and so may a user's text. Code is text too.
        parts = text.split("`") if text.count("`") % 2 == 0 and "``" not in text else [text]
        line = "".join(f"`{printable(part)}`" if at % 2 else markdown(part, 1000) for at, part in enumerate(parts))
        room -= len(line)
        if room < 0 or shown == _MOST_VIOLATIONS:
            yield f"- and {len(texts) - shown:,} more, which `protocov check` lists"
            break
        yield f"- {line}"
    yield from [""] if texts else ()
