"""Shows each .proto file as its authors know it, with every field, enum value and RPC marked in the gutter."""

from __future__ import annotations

from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics.exports.columns import Column, bar_columns
from protocov.analytics.measure.rollups import grouped, item_counts
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.items import Message, SchemaFile, Site
from protocov.analytics.model.run import Unloaded
from protocov.analytics.text import plural
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.listing import Remark, listing
from protocov.dashboard.page import Control, Page, PageRequest
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters

_DECLARED = [counter for kind, counter in MAIN_COUNTERS.items() if kind != Site.kind]


class _Note(NamedTuple):
    line: int
    name: str
    link: str
    mark: marks.Mark


def schema(request: PageRequest) -> Page:
    known = request.view.schemas.by_key
    if not known:
        raise request.lacks_schema()
    if not request.name:
        return _index(request)
    if request.name not in known:
        raise request.lacks("schema")
    return _file(request, known[request.name])


def _rows(view: RunView) -> list[Row[SchemaFile]]:
    rows = []
    for each in view.schemas.all:
        counts = item_counts(each.items())
        declared = {item.qualified for item in each.items()}
        states = (marks.of_item(view, item).state for item in each.items() if not isinstance(item, Site))
        has_gaps = bool(_warning(view, each)) or any(state in ("missed", "partly") for state in states)
        rows.append(Row(each, letters(each.path or each.name, *sorted(declared)), Numbers(counts, has_gaps)))
    return rows


def _index(request: PageRequest) -> Page:
    view = request.view
    names: list[Text[SchemaFile]] = [
        Text(
            "name",
            "File",
            lambda each: each.path or each.name,
            lambda each: request.link("schema", view.schemas.key_of[each]),
            tag=lambda each: _warning(view, each),
        ),
        Text("package", "Package", lambda each: each.package, is_minor=True),
    ]
    if len(view.sources) > 1:
        names.append(Text("source", "Source", lambda each: each.source.title, is_minor=True))
    columns: list[Column] = []
    for counter in _DECLARED:
        if view.totals[counter.name].total:
            columns += bar_columns(counter.name, f"{counter.title} missed")
    main = Grid(request, view.kept(_rows), names, columns).html() + request.render("excluded")
    return Page("Schema", main, filter="by file or declaration", controls=[Control("untested", "With gaps only")])


def _unloaded(view: RunView, file: SchemaFile) -> list[Unloaded]:
    return [each for each in view.run.unloaded if each.path == file.path]


def _warning(view: RunView, file: SchemaFile) -> str:
    """Returns what is wrong with a file that its counters cannot show."""
    fields = [field for message in file.messages for field in message.fields]
    if lost := sum(bool(view.losses_of(field)) for field in fields):
        return f"{plural(lost, 'field')} lost in a round trip"
    if unloaded := _unloaded(view, file):
        return f"{plural(len(unloaded), 'declaration')} not loaded"
    left_out = sum(bool(marks.omissions(view, field)) for field in fields)
    return f"{plural(left_out, 'field')} left out by a converter" if left_out else ""


def _file(request: PageRequest, file: SchemaFile) -> Page:
    text = request.view.schema_text(file)
    view, items = request.view, [item for item in file.items() if not isinstance(item, Site)]
    unplaced = [item for item in items if not text.line_of(item)]
    notes = [_Note(text.line_of(item), item.name, request.item_link(item), request.mark(item)) for item in items]
    notes += [_message_note(request, message, text.line_of(message)) for message in file.messages]
    if text.is_own:
        notes += [_Note(each.line, each.member or each.owner, "", marks.UNLOADED) for each in _unloaded(view, file)]
    notes += [
        _Note(text.line_of(each), each.name, "", marks.of_exclusion(reason))
        for each, reason in view.excluded.items()
        if each.schema is file and not isinstance(each, Site)
    ]
    remarks = {line: _remark(together) for line, together in grouped(notes, lambda each: each.line).items()}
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


def _message_note(request: PageRequest, message: Message, line: int) -> _Note:
    link = request.link("messages", request.view.message_key_of[message])
    words = marks.of_counter(item_counts(message.fields)["field"], "fields touched").words if message.fields else "used"
    return _Note(line, message.name.rpartition(".")[2], link, marks.Mark("", words if message.used else "never used"))


def _remark(notes: list[_Note]) -> Remark:
    linked, plain = Markup('<a href="{0.link}">{0.name}</a> {0.mark.words}'), Markup("{0.name} {0.mark.words}")
    texts = ((linked if each.link else plain).format(each) for each in notes)
    return Remark(marks.worst(each.mark.state for each in notes), "<br>".join(texts))
