"""Each .proto file as its authors know it, with every field, enum value and RPC marked in the gutter."""

from __future__ import annotations

from markupsafe import Markup

from protocov.analytics.exports.columns import Column, bar_columns
from protocov.analytics.measure.rollups import grouped, item_counts
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.items import Field, Item, Message, SchemaFile, Site
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.listing import Remark, listing
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters

_DECLARED = [counter for kind, counter in MAIN_COUNTERS.items() if kind != Site.kind]


def schema(request: Request) -> Page:
    known = request.view.schemas.by_key
    if not known:
        raise NotFound("This run has no schema. If it came from JaCoCo, the build probably excludes generated code.")
    if not request.name:
        return _index(request)
    if request.name not in known:
        raise NotFound(f"This run has no schema called {request.name}. Try the search box.")
    return _file(request, known[request.name])


def _rows(view: RunView) -> list[Row[SchemaFile]]:
    rows = []
    for each in view.schemas.all:
        counts = item_counts(each.items())
        declared = {item.qualified for item in each.items()}
        has_gaps = any(counts[counter.name].missed for counter in _DECLARED)
        rows.append(Row(each, letters(each.path or each.name, *sorted(declared)), Numbers(counts, has_gaps)))
    return rows


def _index(request: Request) -> Page:
    view = request.view
    names: list[Text[SchemaFile]] = [
        Text(
            "name",
            "File",
            lambda each: each.path or each.name,
            lambda each: request.link("schema", view.schemas.key_of[each]),
        ),
        Text("package", "Package", lambda each: each.package, is_minor=True),
    ]
    if len(view.sources) > 1:
        names.append(Text("source", "Source", lambda each: each.source.title, is_minor=True))
    columns: list[Column] = []
    for counter in _DECLARED:
        if view.totals[counter.name].total:
            columns += bar_columns(counter.name, f"{counter.title} missed")
    top = request.render("filters", noun="by file or declaration", untested="With gaps only")
    return Page("Schema", Grid(request, view.kept(_rows), names, columns).html(), top=top)


def _file(request: Request, file: SchemaFile) -> Page:
    text = request.view.schema_text(file)
    by_line = grouped((item for item in file.items() if not isinstance(item, Site)), text.line_of)
    unplaced = by_line.pop(0, [])
    remarks = {text.line_of(message): _message_remark(request, message) for message in file.messages}
    remarks |= {line: _remark(request, items) for line, items in by_line.items()}
    main = request.render(
        "schema",
        file=file,
        is_own=text.is_own,
        counts=item_counts(file.items()),
        counters=[counter.name for counter in _DECLARED],
        body=listing(text.lines, 1, remarks, "schema.proto"),
        unplaced=unplaced,
    )
    return Page(file.path or file.name, main, [("Schema", request.link("schema"))])


def _message_remark(request: Request, message: Message) -> Remark:
    link = request.link("messages", request.view.message_key_of[message])
    words = marks.of_counter(item_counts(message.fields)["field"], "fields touched").words if message.fields else "used"
    name = message.name.rpartition(".")[2]
    return Remark("", Markup('<a href="{}">{}</a> {}').format(link, name, words if message.used else "never used"))


def _remark(request: Request, items: list[Item]) -> Remark:
    standings = {item: _mark(request, item) for item in items}
    notes = (
        Markup('<a href="{}">{}</a> {}').format(request.item_link(item), item.name, mark.words)
        for item, mark in standings.items()
    )
    return Remark(marks.worst(mark.state for mark in standings.values()), "<br>".join(notes))


def _mark(request: Request, item: Item) -> marks.Mark:
    if isinstance(item, Field) and request.view.losses_of(item):
        return marks.Mark("missed", "lost in a round trip")
    return marks.of_item(item)
