"""Every record's verdict, what was lost, and what is ignored and why."""

from __future__ import annotations

from operator import itemgetter

from protocov.analytics.exports.summary import verdict_counts
from protocov.analytics.tables import grouped, rows
from protocov.dashboard.grid import Text, grid
from protocov.dashboard.page import NotFound, Page, Request


def roundtrips(request: Request) -> Page:
    run = request.view.run
    if not len(run.verdicts):
        raise NotFound(
            "This run has no round trips. Call RoundTrip(message, to_proto, from_proto).verify() in a test, "
            "or run `protocov roundtrip SCHEMA`."
        )
    ignores, outcomes = grouped(run.ignores, "verdict_id"), grouped(run.outcomes, "verdict_id")
    word = request.query.get("q", "").lower()
    verdicts = [each for each in rows(run.verdicts) if word in f"{each['record']} {each['message']}".lower()]
    verdicts.sort(key=lambda each: (each["status"] != "failed", each["record"], each["message"]))
    marks = {"failed": "✗ failed", "passed": "✓ passed", "skipped": "skipped"}
    columns = [
        Text("record", "Record", lambda row: row["record"] or "(accessors)"),
        Text("message", "Message", itemgetter("message"), lambda row: request.message_link("", row["message"])),
        Text("status", "Verdict", lambda row: marks[row["status"]]),
        Text("fields", "Fields", lambda row: len(outcomes[row["id"]]), numeric=True),
        Text("samples", "Samples", itemgetter("samples"), numeric=True),
        Text("ignored", "Exceptions", lambda row: len(ignores[row["id"]]), numeric=True),
    ]
    shown = {each["id"] for each in verdicts}
    main = request.render(
        "roundtrips",
        counts=verdict_counts(run),
        findings=[each for each in rows(run.findings) if each["verdict_id"] in shown],
        ignores=sorted(grouped(run.ignores[run.ignores["verdict_id"].isin(shown)], "target", "reason").items()),
        table=grid(request, verdicts, columns).html,
    )
    return Page("Round trips", main, top=request.render("filters", noun="records", untested=""))
