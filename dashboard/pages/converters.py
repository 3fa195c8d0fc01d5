"""Shows each message as a grid of its fields against the functions that handle it. A forgotten field is a hole."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.findings.kinds import forgotten
from protocov.analytics.measure.converters import Converter, holder_of
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Place, Site
from protocov.dashboard import marks
from protocov.dashboard.page import Control, NotFound, Page, PageRequest
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters

_GRIDS_ON_A_PAGE = 24
_COLUMNS = 6  # functions that are no converters fill a grid up to this
_DONE = {"write": "written", "read": "read"}
_WEAKNESSES = {"never reached": "not reached", "only ever the default": "only default"}


class _FunctionColumn(NamedTuple):
    name: str
    operation: str
    place: Place
    sites: dict[str, list[Site]]  # by the field's name
    converter: Converter | None


class _ConverterCell(NamedTuple):
    state: str  # a key of marks.SIGNS, "lost", "hole", "folded", or "" where nothing is expected
    words: str
    place: Place
    title: str


class _MessageGrid(NamedTuple):
    message: Message
    functions: list[_FunctionColumn]
    unshown: int  # more functions, which are no converters
    rows: dict[Field, list[_ConverterCell]]
    searched: str

    @property
    def is_folded(self) -> bool:
        return not any(each.converter for each in self.functions)

    @property
    def has_gaps(self) -> bool:
        return any(cell.state in ("lost", "hole", "missed", "partly") for row in self.rows.values() for cell in row)


def converters(request: PageRequest) -> Page:
    grids = request.view.kept(_grids)
    if not grids:
        raise NotFound("This run knows of no line of your own code that writes or reads a field.")
    found = [each for each in grids if request.finds(each.searched)]
    found = [each for each in found if each.has_gaps] if request.query.get("untested") else found
    can_fold = not grids[0].is_folded and any(each.is_folded for each in grids)
    is_unfolded = request.query.get("all") or request.words or request.is_static or not can_fold
    listed = found if is_unfolded else [each for each in found if not each.is_folded]
    size = len(grids) if request.is_static else _GRIDS_ON_A_PAGE
    pages = max(1, -(-len(listed) // size))
    page = min(max(1, request.number("page", 1)), pages)
    shown = listed[(page - 1) * size : page * size]
    main = request.render("converters", grids=shown, can_fold=can_fold, page=page, pages=pages)
    controls = [Control("untested", "With gaps only"), *[Control("all", "Also messages with no converter")] * can_fold]
    return Page("Converters", main, filter="by any name", controls=controls)


def _grids(view: RunView) -> list[_MessageGrid]:
    """Returns them in the order of their first gaps in the project's code."""
    by_message = grouped(view.index.converters, lambda each: each.message)
    grids = [grid for each in view.run.messages() if (grid := _grid(view, each, by_message[each])).functions]
    listed = [gap for gap in view.gaps if (gap.sites or gap.heading.kind == "lost") and not gap.is_folded]
    ranks = {gap.message_name: at for at, gap in reversed(list(enumerate(listed)))}
    return sorted(grids, key=lambda each: (each.is_folded, ranks.get(each.message.name, len(listed))))


def _grid(view: RunView, message: Message, found: list[Converter]) -> _MessageGrid:
    sites = sorted((site for field in message.fields for site in field.carrying_sites), key=lambda site: site.place)
    functions, taken = [], set()
    for converter in sorted(found, key=lambda each: (each.handler.operation != "write", each.place)):
        handler = converter.handler
        own = [
            site
            for site in sites
            if (site.path, site.operation) == (handler.path, handler.operation)
            and handler.function in (site.function, holder_of(site.function))
        ]
        taken.update(own)
        functions.append(
            _FunctionColumn(handler.function, handler.operation, converter.place, _by_field(own), converter)
        )
    groups = grouped((site for site in sites if site not in taken), lambda e: (e.path, e.function, e.operation))
    others = [_FunctionColumn(name, way, own[0].place, _by_field(own), None) for (_, name, way), own in groups.items()]
    others.sort(key=lambda each: -len(each.sites))
    searched = letters(message.name, *(each.name for each in message.fields), *(e.name for e in functions + others))
    room = max(0, _COLUMNS - len(functions))
    functions += others[:room]
    rows = {field: _row(view, field, functions) for field in message.fields} if functions else {}
    return _MessageGrid(message, functions, len(others[room:]), rows, searched)


def _by_field(sites: list[Site]) -> dict[str, list[Site]]:
    return dict(grouped(sites, lambda site: site.name))


def _row(view: RunView, field: Field, functions: list[_FunctionColumn]) -> list[_ConverterCell]:
    """Returns a field's cells. A loss is in the function that the round trip blames, or else in all that may be."""
    cells = [_cell(view, field, each) for each in functions]
    for _, loss in view.losses_of(field):
        place = Place(loss.path, loss.line)
        blamed = [at for at, each in enumerate(functions) if place in (each.place, cells[at].place)]
        for at in blamed or [at for at, each in enumerate(functions) if each.converter or field.name in each.sites]:
            title = f"Lost in a round trip: sent {loss.sent}, received {loss.received}"
            cells[at] = _ConverterCell("lost", "lost", place if blamed else cells[at].place, title)
    return cells


def _cell(view: RunView, field: Field, function: _FunctionColumn) -> _ConverterCell:
    if sites := function.sites.get(field.name):
        site = min(sites, key=lambda each: list(marks.SIGNS).index(marks.of_site(each).state))
        mark, done = marks.of_site(site), _DONE[site.operation]
        words = done if mark.state in ("covered", "unknown") else _WEAKNESSES.get(mark.words, mark.words)
        return _ConverterCell(mark.state, words, site.place, f"{done.capitalize()} at {site.place}: {mark.words}")
    converter = function.converter
    if converter and field in converter.leaves_out:
        gaps = [gap for gap in view.gaps_about.get(field, ()) if gap.sites[:1] == (function.place,)]
        is_likely = view.losses_of(field) or any(gap.heading == forgotten.HEADING and not gap.is_folded for gap in gaps)
        title = f"{field.name} is {gaps[0].problem}" if gaps else "Left out"
        return _ConverterCell("hole" if is_likely else "folded", "left out", function.place, title)
    if converter and (converter.handler.is_whole or field.name in converter.handler.elsewhere):
        return _ConverterCell(
            "", "elsewhere", function.place, "A helper or a caller may handle it, or the settings excuse it"
        )
    return _ConverterCell("", "", function.place, "")
