"""Every record's verdict, what was lost, and what is ignored and why."""

from __future__ import annotations

import collections

from protocov.analytics.exports.wording import verdict_counts
from protocov.analytics.model.verdicts import Verdict
from protocov.dashboard.grid import Number, Text, grid
from protocov.dashboard.page import NotFound, Page, Request

_MARKS = {"failed": "✗ failed", "passed": "✓ passed", "skipped": "skipped"}


def roundtrips(request: Request) -> Page:
    run = request.view.run
    if not run.verdicts:
        raise NotFound(
            "This run has no round trips. Call RoundTrip(message, to_proto, from_proto).verify() in a test, "
            "or run `protocov roundtrip SCHEMA`."
        )
    word = request.query.get("q", "").lower()
    verdicts = [each for each in run.verdicts if word in f"{each.record} {each.message}".lower()]
    verdicts.sort(key=lambda each: (each.status != "failed", each.record, each.message))
    columns: list[Text[Verdict] | Number[Verdict]] = [
        Text("record", "Record", lambda row: row.record or "(accessors)"),
        Text("message", "Message", lambda row: row.message, lambda row: request.message_link(None, row.message)),
        Text("status", "Verdict", lambda row: _MARKS[row.status]),
        Number("fields", "Fields", lambda row: len(row.outcomes)),
        Number("samples", "Samples", lambda row: row.samples),
        Number("ignored", "Exceptions", lambda row: len(row.ignores)),
    ]
    records_by_ignore = collections.defaultdict(list)
    for verdict in verdicts:
        for ignore in verdict.ignores:
            records_by_ignore[ignore].append(verdict.record)
    main = request.render(
        "roundtrips",
        counts=verdict_counts(run),
        findings=[(verdict, finding) for verdict in verdicts for finding in verdict.losses],
        ignores=sorted(records_by_ignore.items()),
        table=grid(request, verdicts, columns).html,
    )
    return Page("Round trips", main, top=request.render("filters", noun="records", untested=""))
