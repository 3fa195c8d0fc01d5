"""Lists the messages of a run, and shows each one."""

from __future__ import annotations

from protocov.analytics.exports.columns import message_columns
from protocov.analytics.measure.rollups import MessageRollup, grouped, item_counts
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.facts import facts_of
from protocov.analytics.model.items import Message
from protocov.analytics.text import listing
from protocov.dashboard import figures, marks
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.page import Control, Page, PageRequest
from protocov.dashboard.pages.matrix import Matrix
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters


def messages(request: PageRequest) -> Page:
    known = request.view.messages.by_key
    if not (known or request.name):
        raise request.lacks_schema()
    if not request.name:
        return _index(request)
    if request.name not in known:
        raise request.lacks("message")
    return Matrix(request, known[request.name]).page()


def _index(request: PageRequest) -> Page:
    view = request.view
    columns = message_columns(view.sources)
    names: list[Text[MessageRollup]] = [
        Text(
            "name",
            "Message",
            lambda each: each.message.name,
            lambda each: request.link("messages", view.messages.key_of[each]),
            tag=lambda each: _warning(view, each.message),
        )
    ]
    if len(view.sources) > 1:
        names.append(Text("source", "Source", lambda each: each.message.source.title, is_minor=True))
    grid = Grid(request, view.kept(_rows), names, columns, view.totals)
    bars = grid.rows.bars()
    parts = [figures.Part(fact.name, "", bars[fact.name]) for fact in facts_of("field") if bars[fact.name].total]
    return Page(
        "Messages",
        grid.html() + request.render("excluded"),
        figures=figures.tally("Fields, by what was done to them", parts),
        filter="messages",
        controls=[Control("untested", "With gaps only")],
    )


def _warning(view: RunView, message: Message) -> str:
    """Returns what is wrong with a message that its counters cannot show."""
    if any(map(view.losses_of, message.fields)):
        return marks.of_message(view, message).words
    unloaded = [each.member for each in view.unloaded_by_owner.get(message.name, ()) if each.member]
    if unloaded:
        return f"its class lacks {listing(unloaded, 3)}"
    left_out = [field.name for field in message.fields if marks.omissions(view, field)]
    return f"a converter leaves out {listing(left_out, 3)}" if left_out else ""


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
    is_sound = marks.of_message(view, message).state == "covered" and not _warning(view, message)
    has_gaps = not is_sound or any(rollup.counts[name].missed for name in counters)
    return Row(rollup, letters(message.name), Numbers(rollup.counts, has_gaps, bars, common))
