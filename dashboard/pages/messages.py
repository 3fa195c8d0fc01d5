"""The messages of a run."""

from __future__ import annotations

from protocov.analytics.exports.columns import message_columns
from protocov.analytics.measure.rollups import MessageRollup, grouped, item_counts
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.facts import facts_of
from protocov.dashboard import figures
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.pages.matrix import Matrix
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters


def messages(request: Request) -> Page:
    known = request.view.messages.by_key
    if not known:
        raise NotFound(
            "This run has no messages. If JaCoCo's report leaves out generated code, import it with --classes."
        )
    if not request.name:
        return _index(request)
    if request.name not in known:
        raise NotFound(f"This run has no message called {request.name}. Try the search box.")
    return Matrix(request, known[request.name]).page()


def _index(request: Request) -> Page:
    view = request.view
    columns = message_columns(view.sources)
    names: list[Text[MessageRollup]] = [
        Text(
            "name",
            "Message",
            lambda each: each.message.name,
            lambda each: request.link("messages", view.messages.key_of[each]),
        )
    ]
    if len(view.sources) > 1:
        names.append(Text("source", "Source", lambda each: each.message.source.title, is_minor=True))
    grid = Grid(request, view.kept(_rows), names, columns, view.totals)
    bars = grid.rows.bars()
    parts = [figures.Part(fact.name, "", bars[fact.name]) for fact in facts_of("field") if bars[fact.name].total]
    top = request.render("filters", noun="messages", untested="With gaps only")
    return Page("Messages", grid.html(), top=top, figure=figures.tally("Fields, by what was done to them", parts))


def _rows(view: RunView) -> list[Row[MessageRollup]]:
    counters = [column.counter for column in message_columns(view.sources)]
    return [_row(view, each, counters) for each in view.messages.all]


def _row(view: RunView, rollup: MessageRollup, counters: list[str]) -> Row[MessageRollup]:
    message = rollup.message
    bars = Counts()
    for fact in facts_of("field"):
        if fact.name in message.source.facts:
            truths = [field.fact(fact.name) for field in message.fields]
            bars[fact.name] = Counter(truths.count(False), truths.count(True))
    # Several messages may hold one enum, and a total counts it once.
    enums = grouped(rollup.enum_values, lambda value: view.enum_keys.key_of[value.schema, value.owner])
    common = {key: item_counts(values) for key, values in enums.items()}
    has_gaps = not message.used or any(rollup.counts[name].missed for name in counters)
    return Row(rollup, letters(message.name), Numbers(rollup.counts, has_gaps, bars, common))
