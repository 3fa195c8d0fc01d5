"""Lists the dashboard's sections, and finds the page that an address stands for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from protocov.analytics.errors import InputError
from protocov.dashboard.library import Library, ListedRun
from protocov.dashboard.page import Control, NotFound, Page, PageRequest, Served, render, whole_number
from protocov.dashboard.pages import (
    code,
    converters,
    enums,
    explore,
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
from protocov.dashboard.view import RunView


class _PageKind(NamedTuple):
    page: Callable[[PageRequest], Page]
    title: str = ""  # in the menu
    is_filled: Callable[[RunView], object] = lambda _: True
    under: str = ""  # the section that the menu marks, if it has no title
    needs_server: bool = False


def _can_round_trip(view: RunView) -> bool:
    return bool(view.run.verdicts) or any(each.language == "python" for each in view.sources)


SECTIONS = {
    "overview": _PageKind(overview.overview, "Overview"),
    "gaps": _PageKind(gaps.gaps, "Gaps"),
    "explore": _PageKind(explore.explore, "Explore", explore.subjects),
    "converters": _PageKind(converters.converters, "Converters", lambda view: view.sites_by_path),
    "schema": _PageKind(schema.schema, "Schema", lambda view: view.run.schemas),
    "messages": _PageKind(messages.messages, "Messages", lambda view: view.messages.all),
    "fields": _PageKind(fields.field, under="messages"),
    "enums": _PageKind(enums.enum, under="messages"),
    "services": _PageKind(services.services, "Services", lambda view: any(view.run.rpcs())),
    "code": _PageKind(code.code, "Code", lambda view: view.classes.all),
    "source": _PageKind(source.source, "Source", lambda view: view.source_texts),
    "roundtrips": _PageKind(roundtrips.roundtrips, "Round trips", _can_round_trip),
    "tests": _PageKind(tests.tests, "Tests", lambda view: view.tests, needs_server=True),
    "history": _PageKind(history.history, "History", needs_server=True),
    "compare": _PageKind(history.compare, under="history", needs_server=True),
    "search": _PageKind(search.search),
}


class Answer(NamedTuple):
    page: Page
    drawing: dict[str, Any]
    query: Mapping[str, str]
    runs: Control
    followed: str  # the key of the run, if it is shown because none was chosen, and the next will take its place


def show(library: Library, address: str) -> Answer:
    """Returns the page at this address. Whatever is wrong with a run or the settings becomes a page that says so."""
    parts = urlsplit(address)
    section, _, name = parts.path.strip("/").partition("/")
    query, line = dict(parse_qsl(parts.query)), whole_number(parts.fragment.removeprefix("L"))
    entries, follows, request = library.entries(), "run" not in query, None
    followed = None
    try:
        entry = _newest(library, entries) if follows else history.named_run(entries, query["run"])
        served, followed = Served(library, entries, entry, follows), entry if follows else None
        view = library.view(entry)
        request = PageRequest(view, library.settings(), section or "overview", unquote(name), query, line, served)
        page = page_for(request)
    except (NotFound, InputError, OSError) as error:
        page = Page("Nothing to show", render("empty", problem=str(error), way_back=not (request or follows)))
    runs = history.run_menu("run", "Run", entries, f"Newest: {followed.title}" if followed else "Newest")
    return Answer(page, drawing(request, page), query, runs, followed.key if followed else "")


def page_for(request: PageRequest) -> Page:
    try:
        if request.section not in SECTIONS:
            raise NotFound("There is no such page. Choose one from the menu.")
        return SECTIONS[request.section].page(request)
    except NotFound as error:
        return Page("Nothing to show", render("empty", problem=str(error), way_back=False))


def menu(request: PageRequest) -> dict[str, str]:
    """Returns the titles of the sections that this run can fill."""
    return {
        name: each.title
        for name, each in SECTIONS.items()
        if each.title and (request.served or not each.needs_server) and each.is_filled(request.view)
    }


def drawing(request: PageRequest | None, page: Page) -> dict[str, Any]:
    """Returns what assets/pages.js draws: the HTML of each element by its id, and what goes with that."""
    section = request.section if request else ""
    parts = {"top": render("heading", request=request, page=page), "main": page.main, "side": page.side}
    if not request or request.served:
        parts["menu"] = render("menu", request=request, menu=menu(request) if request else {})
    return {
        "parts": parts,
        "figures": page.figures,
        "section": section,
        "under": (section in SECTIONS and SECTIONS[section].under) or section,
        "filter": page.filter,
        "downloads": bool(page.download and request and request.served),
    }


def _newest(library: Library, entries: list[ListedRun]) -> ListedRun:
    """Returns the newest run that can be read."""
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
