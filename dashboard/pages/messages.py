"""The messages of a run."""

from __future__ import annotations

from protocov.analytics.exports.columns import message_columns
from protocov.analytics.measure.rollups import MessageRollup
from protocov.analytics.model.counter import add_counts
from protocov.dashboard import figures
from protocov.dashboard.grid import Counters, Text, grid
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.pages.matrix import Matrix

_CHARTED = 40


def messages(request: Request) -> Page:
    known = request.view.messages.by_key
    if not known:
        raise NotFound("This run has no messages. If it came from JaCoCo, the build probably excludes generated code.")
    if not request.name:
        return _index(request)
    if request.name not in known:
        raise NotFound(f"This run has no message called {request.name}. Try the search box.")
    return Matrix(request, known[request.name]).page()


def _index(request: Request) -> Page:
    view = request.view

    def link(row: MessageRollup) -> str:
        return request.link("messages", view.messages.key_of[row])

    found = [each for each in view.messages.all if all(word in each.message.name.lower() for word in request.words())]
    columns = message_columns(view.sources)
    charted = [each.counter for each in columns if each.counter in ("field_written", "field_read")] or ["field"]
    if request.query.get("untested"):
        found = [each for each in found if any(each.counts[name].missed for name in charted)]
    names: list[Text[MessageRollup]] = [Text("name", "Message", lambda row: row.message.name, link)]
    if len(view.sources) > 1:
        names.append(Text("source", "Source", lambda row: row.message.source.title))
    # Messages share enums, so that total is the run's own and not a sum.
    total = add_counts(each.counts for each in found).replacing("enum_value", view.totals["enum_value"])
    table = grid(request, found, names, Counters(columns, lambda row: row.counts, total))
    items = [
        figures.Item(each.message.class_name, link(each), [each.counts[name] for name in charted])
        for each in table.shown[:_CHARTED]
    ]
    top = request.render("filters", noun="messages", untested="With gaps only")
    return Page("Messages", table.html, top=top, figure=figures.coverage_bars(items, charted), layout="beside")
