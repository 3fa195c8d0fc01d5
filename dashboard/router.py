"""From a URL to a page and the frame around it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from markupsafe import Markup

from protocov.analytics.errors import InputError
from protocov.dashboard.library import Entry, Library
from protocov.dashboard.page import Figure, NotFound, Page, Request, Served, address, render, whole_number
from protocov.dashboard.pages import (
    code,
    enums,
    fields,
    gaps,
    history,
    messages,
    overview,
    roundtrips,
    schema,
    search,
    services,
    source,
    tests,
)

PAGES: dict[str, Callable[[Request], Page]] = {
    "overview": overview.overview,
    "gaps": gaps.gaps,
    "schema": schema.schema,
    "messages": messages.messages,
    "fields": fields.field,
    "enums": enums.enum,
    "services": services.services,
    "code": code.code,
    "source": source.source,
    "roundtrips": roundtrips.roundtrips,
    "tests": tests.tests,
    "history": history.history,
    "compare": history.compare,
    "search": search.search,
}
# The entry of the menu that a page is under, if it has none of its own.
_UNDER = {"fields": "messages", "enums": "messages", "compare": "history"}


class Location(NamedTuple):
    section: str
    name: str
    query: Mapping[str, str]
    line: int


class Drawing(NamedTuple):
    """A page as the browser draws it: the HTML of each part, and the figure."""

    top: Markup
    main: Markup
    side: Markup
    figure: Figure | None
    under: str  # the section that the menu marks


class Answer(NamedTuple):
    header: Markup
    drawing: Drawing
    address: str  # of what is shown, with its run
    follows: bool  # it is the newest run because none was chosen, and the next will take its place


def locate(url: str) -> Location:
    parts = urlsplit(url)
    section, _, name = parts.path.strip("/").partition("/")
    line = whole_number(parts.fragment.removeprefix("L"))
    return Location(section or "overview", unquote(name), dict(parse_qsl(parts.query)), line)


def request_for(library: Library, location: Location) -> Request:
    """Raises NotFound or InputError if there is no run to show."""
    settings, entries = library.settings(), library.entries()
    entry = history.named_run(entries, location.query["run"]) if "run" in location.query else _newest(library, entries)
    query = {**location.query, "run": entry.key}
    served = Served(library, entries, entry)
    return Request(library.view(entry), settings, location.section, location.name, query, location.line, served)


def show(library: Library, url: str) -> Answer:
    """Whatever goes wrong with a run or the settings becomes a page that says what to do."""
    location, request = locate(url), None
    try:
        request = request_for(library, location)
        page = page_for(request)
    except (NotFound, InputError, OSError) as error:
        way_back = "" if request or "run" not in location.query else address("overview", "", "", {})
        page = Page("Nothing to show", render("empty", problem=str(error), way_back=way_back))
    follows = "run" not in location.query and not page.address
    entries = request.served.entries if request and request.served else library.entries()
    frame = header(request, location, [each for each in reversed(entries) if not each.error], follows)
    shown = page.address or address(location.section, location.name, "", request.query if request else location.query)
    return Answer(frame, drawing(request, page), shown, follows)


def page_for(request: Request) -> Page:
    try:
        if request.section not in PAGES:
            raise NotFound("There is no such page. Choose one from the menu.")
        return PAGES[request.section](request)
    except NotFound as error:
        return Page("Nothing to show", render("empty", problem=str(error), way_back=""))


def header(request: Request | None, location: Location, entries: list[Entry], follows: bool) -> Markup:
    path = address(location.section, location.name, "", {})
    sections = menu(request) if request else {}
    return render("header", request=request, menu=sections, at=location, path=path, entries=entries, follows=follows)


def drawing(request: Request | None, page: Page) -> Drawing:
    newer = request.served.newer if request and request.served else []
    top = render("heading", request=request, page=page, newer=newer)
    section = request.section if request else ""
    return Drawing(top, page.main, page.side, page.figure, _UNDER.get(section, section))


def menu(request: Request) -> dict[str, str]:
    """Only what this run's sources can know."""
    view = request.view
    items = (
        ("overview", "Overview", True),
        ("gaps", "Gaps", True),
        ("schema", "Schema", view.run.schemas),
        ("messages", "Messages", view.messages.all),
        ("services", "Services", any(view.run.rpcs())),
        ("code", "Code", view.classes.all),
        ("source", "Source", view.source_texts),
        ("roundtrips", "Round trips", view.run.verdicts or any(each.language == "python" for each in view.sources)),
        ("tests", "Tests", request.served and view.tests),
        ("history", "History", request.served),
        ("search", "Search", request.is_static),
    )
    return {section: title for section, title, is_known in items if is_known}


def _newest(library: Library, entries: list[Entry]) -> Entry:
    """Of those that open. The page's heading names any that was passed over."""
    for entry in reversed(entries):
        try:
            if not entry.error and library.view(entry):
                return entry
        except InputError:
            if not entry.error:
                raise
    if entries:
        raise InputError(entries[-1].error)
    places = ", ".join(map(str, library.places))
    raise NotFound(f"There is no run in {places} yet. Record one with `protocov run -- pytest`; it will appear here.")
