"""Shows what was lost and by which converter, then every converter's verdict, and what is ignored and why."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics.measure.losses import loss_groups
from protocov.analytics.model.verdicts import Difference, Verdict
from protocov.dashboard.grid import Grid, Number, Text
from protocov.dashboard.marks import Mark
from protocov.dashboard.page import NotFound, Page, PageRequest
from protocov.dashboard.rows import Row
from protocov.dashboard.words import letters

# The worst comes first.
_VERDICTS = {
    "failed": Mark("missed", "failed"),
    "skipped": Mark("unknown", "skipped"),
    "passed": Mark("covered", "passed"),
}
_FINDINGS_SHOWN = 200


class _Shown(NamedTuple):
    verdict: Verdict
    finding: Difference
    searched: str
    other_records: list[str]  # whose converters call this one, and so show the same fault


def roundtrips(request: PageRequest) -> Page:
    run = request.view.run
    if not run.verdicts:
        raise NotFound(
            "This run has no round trips. `protocov audit -- pytest` finds your converters and tries them, "
            "or call `RoundTrip(message, to_proto, from_proto).verify()` in a test."
        )
    verdicts = sorted(run.verdicts, key=lambda each: (list(_VERDICTS).index(each.status), each.record, each.message))
    losses = [_shown(group) for group in loss_groups(run)]
    notes = [_shown([(verdict, each)]) for verdict in verdicts for each in verdict.findings if not each.is_loss]
    records_by_ignore = collections.defaultdict(list)
    for verdict in verdicts:
        for ignore in verdict.ignores:
            records_by_ignore[ignore].append(verdict.record or verdict.message)
    rows = [Row(each, _searched(each, *each.findings)) for each in verdicts]
    main = request.render(
        "roundtrips",
        statuses={each.status for each in verdicts},
        losses=[each for each in losses if request.finds(each.searched)],
        notes=[each for each in notes if request.finds(each.searched)],
        limit=len(losses) + len(notes) if request.is_static else _FINDINGS_SHOWN,
        ignores=sorted(records_by_ignore.items()),
        table=Grid(request, rows, _columns(request)).html(),
    )
    return Page("Round trips", main, filter="round trips")


def _shown(group: Sequence[tuple[Verdict, Difference]]) -> _Shown:
    (verdict, finding), *others = group
    records = sorted({each.record for each, _ in others} - {verdict.record})
    return _Shown(verdict, finding, " ".join(_searched(*each) for each in group), records)


def _searched(verdict: Verdict, *findings: Difference) -> str:
    fields = (f"{verdict.message}.{each.field}" for each in findings)
    return letters(verdict.record, verdict.message, verdict.to_proto, verdict.from_proto, verdict.test, *fields)


def _converters(verdict: Verdict) -> str:
    return f"{verdict.to_proto}\n{verdict.from_proto}".strip()


def _converters_cell(verdict: Verdict) -> Markup:
    return Markup('<small class="converters">{}</small>').format(_converters(verdict))


def _message_cell(request: PageRequest, verdict: Verdict) -> Markup:
    link = request.message_link(None, verdict.message)
    name = Markup('<a href="{}">{}</a>').format(link, verdict.message) if link else verdict.message
    return Markup("{}<br><small>through {}</small>").format(name, verdict.record or "its accessors")


def _verdict_cell(verdict: Verdict) -> Markup:
    mark = _VERDICTS[verdict.status]
    reason = Markup("<br><small>{}</small>").format(verdict.reason) if verdict.reason else ""
    return Markup('<span class="mark {0.state}">{0.sign} {0.words}</span>{1}').format(mark, reason)


def _columns(request: PageRequest) -> list[Text[Verdict] | Number[Verdict]]:
    verdicts = request.view.run.verdicts
    columns: list[Text[Verdict] | Number[Verdict]] = [
        Text("message", "Message and record", lambda each: each.message, html=partial(_message_cell, request)),
        Text("status", "Verdict", lambda each: each.status, html=_verdict_cell),
    ]
    if any(each.to_proto or each.from_proto for each in verdicts):
        columns.append(Text("converters", "Converters", _converters, is_minor=True, html=_converters_cell))
    if any(each.test for each in verdicts):
        columns.append(
            Text("test", "Test", lambda each: each.test, lambda each: request.test_link(each.test), is_minor=True)
        )
    columns.append(Number("fields", "Fields", lambda each: len(each.outcomes), is_minor=True))
    columns.append(Number("samples", "Samples", lambda each: each.samples, is_minor=True))
    if any(each.ignores for each in verdicts):
        columns.append(Number("ignored", "Ignore rules", lambda each: len(each.ignores), is_minor=True))
    return columns
