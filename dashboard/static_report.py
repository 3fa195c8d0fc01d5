"""The app's pages in one file that opens from disk."""

from __future__ import annotations

import base64
import dataclasses
import json
import zlib
from collections.abc import Iterator
from html import escape
from importlib import resources

from markupsafe import Markup

from protocov.analytics.gate.settings import Settings
from protocov.analytics.model.run import Run
from protocov.dashboard import figures, router
from protocov.dashboard.page import ASSETS, NotFound, Page, Request, render
from protocov.dashboard.pages.source import SourceParts
from protocov.dashboard.view import RunView

# Syntax colours cost more than all the rest, so a larger run shows coverage colours only.
MOST_METHODS_HIGHLIGHTED = 20_000
# Up to here the tables stay readable text in the file, so that grep finds a name.
_MOST_METHODS_UNPACKED = 2_000


def report_html(run: Run, settings: Settings) -> Iterator[str]:
    request = Request(RunView(run, settings))
    first = router.PAGES["overview"](request)
    style = Markup((ASSETS / "style.css").read_text(encoding="utf-8"))
    yield render(
        "static", style=style, header=router.header(request), top=router.heading(first), page=first, request=request
    )
    is_large = len(request.view.methods) > _MOST_METHODS_UNPACKED
    for path, line, page in _pages(request):
        is_index = path.count("/") == 1 or path.removeprefix("/code/") in request.view.packages.by_key
        yield _stored(path, line, page, packed=line > 0 or (is_large and not is_index))
    plotly = resources.files("plotly").joinpath("package_data/plotly.min.js")
    yield f"<script>const figureConfig = {json.dumps(figures.CONFIG)}</script>\n"
    for script in (plotly, ASSETS / "pages.js", ASSETS / "static.js"):
        yield f"<script>{script.read_text(encoding='utf-8')}</script>\n"
    yield "</body></html>\n"


def _pages(request: Request) -> Iterator[tuple[str, int, Page]]:
    """Each with its path and, for a part of a source file, its first line."""
    view = request.view
    places = [(section, "") for section in router.menu(request)]
    places += [("code", key) for key in (*view.packages.by_key, *view.classes.by_key)]
    places += [("messages", key) for key in view.messages.by_key]
    for section, name in places:
        try:
            page = router.PAGES[section](dataclasses.replace(request, section=section, name=name))
        except NotFound as error:
            page = Page("Nothing to show", render("empty", problem=str(error)))
        yield f"/{section}/{name}".removesuffix("/"), 0, page
    for key, file in view.files.by_key.items():
        if file.text:
            parts = SourceParts(request, file, highlighted=len(view.methods) <= MOST_METHODS_HIGHLIGHTED)
            yield from ((f"/source/{key}", line, parts.page(at)) for at, line in enumerate(parts.starts))


def _stored(path: str, line: int, page: Page, packed: bool) -> str:
    # JSON has no raw line ends, so the first one separates it from the page's main part.
    text = (
        json.dumps({"top": router.heading(page), "figure": page.figure, "layout": page.layout}) + "\n" + str(page.main)
    )
    attributes = f'type="text/plain" data-path="{escape(path)}" data-line="{line}"'
    if packed:
        return (
            f"<script {attributes} data-packed>{base64.b64encode(zlib.compress(text.encode(), 1)).decode()}</script>\n"
        )
    # Without any `<`, nothing in it can end the script early.
    return f"<script {attributes}>{json.dumps(text).replace('<', chr(92) + 'u003c')}</script>\n"
