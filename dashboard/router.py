"""From a URL to a page and the frame around it."""

from __future__ import annotations

from collections.abc import Callable
from urllib.parse import parse_qsl, unquote

from markupsafe import Markup

from protocov.analytics.errors import InputError
from protocov.dashboard.library import Library
from protocov.dashboard.page import NotFound, Page, Request, render
from protocov.dashboard.pages import code, gaps, history, messages, overview, roundtrips, search, source, tests

PAGES: dict[str, Callable[[Request], Page]] = {
    "overview": overview.overview,
    "messages": messages.messages,
    "code": code.code,
    "source": source.source,
    "roundtrips": roundtrips.roundtrips,
    "gaps": gaps.gaps,
    "tests": tests.tests,
    "history": history.history,
    "compare": history.compare,
    "search": search.search,
}


def parse_request(library: Library, path: str, query_text: str, anchor: str = "") -> Request:
    """Raises NotFound or InputError if there is no run to show."""
    section, _, name = path.strip("/").partition("/")
    query = dict(parse_qsl(query_text.lstrip("?")))
    if section == "source" and anchor.startswith("#L"):
        query["line"] = anchor[2:]
    entries = library.entries()
    if "run" in query:
        entry = next((each for each in entries if each.key == query["run"]), None)
        if entry is None:
            raise NotFound(f"There is no run called {query['run']} here any more.")
        return Request(library.view(entry), section or "overview", unquote(name), query, library, entry)
    for entry in reversed(entries):
        try:
            return Request(library.view(entry), section or "overview", unquote(name), query, library, entry)
        except InputError:
            if entry is entries[0]:
                raise
    places = ", ".join(map(str, library.places))
    raise NotFound(f"There is no run in {places} yet. Record one with `protocov run -- pytest`; it will appear here.")


def show(library: Library, path: str, query_text: str, anchor: str) -> tuple[Markup, Page]:
    """The header and the page. Whatever goes wrong with a run becomes a page that says what to do."""
    request = None
    try:
        request = parse_request(library, path, query_text, anchor)
        if request.section not in PAGES:
            raise NotFound("There is no such page. Choose one from the menu.")
        page = PAGES[request.section](request)
    except (NotFound, InputError, OSError) as error:
        page = Page("Nothing to show", render("empty", problem=str(error)))
    return header(request), page


def header(request: Request | None) -> Markup:
    entries = request.library.entries() if request and request.library else []
    return render(
        "header",
        request=request,
        menu=menu(request) if request else {},
        entries=[each for each in entries[::-1] if each.info],
    )


def heading(page: Page) -> Markup:
    return render("heading", page=page)


def menu(request: Request) -> dict[str, str]:
    """Only what this run's sources can know."""
    view = request.view
    items = (
        ("overview", "Overview", True),
        ("messages", "Messages", view.messages.all),
        ("code", "Code", view.classes.all),
        ("source", "Source", any(each.text for each in view.run.files)),
        ("roundtrips", "Round trips", view.run.verdicts or any(each.language == "python" for each in view.sources)),
        ("gaps", "Gaps", True),
        ("tests", "Tests", not request.is_static and view.tests),
        ("history", "History", not request.is_static),
    )
    return {section: title for section, title, is_known in items if is_known}
