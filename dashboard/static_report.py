"""Writes the app's pages into one file that opens from disk."""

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
from protocov.dashboard import figures, sections
from protocov.dashboard.page import ASSETS, CHARTS, Page, PageRequest
from protocov.dashboard.pages.source import SourceParts
from protocov.dashboard.view import RunView

# Syntax colours cost more than all the rest, so a larger run shows coverage colours only.
MOST_METHODS_HIGHLIGHTED = 20_000
# Up to here the tables stay readable text in the file, so that grep finds a name.
_MOST_METHODS_UNPACKED = 2_000
_CHECKS = ("untested", "all")  # the controls that assets/static.js can apply


def report_html(run: Run, settings: Settings, narrowed_to: str = "") -> Iterator[str]:
    request = PageRequest(RunView(run), settings, narrowed_to=narrowed_to)
    style = Markup((ASSETS / "style.css").read_text(encoding="utf-8"))
    first = sections.drawing(request, sections.page_for(request))
    yield request.render("static", style=style, menu=sections.menu(request), first=first["parts"], charts=CHARTS)
    is_large = len(request.view.methods) > _MOST_METHODS_UNPACKED
    for asked, page in _pages(request):
        is_index = asked.section != "gaps" and (not asked.name or asked.name in request.view.packages.by_key)
        is_packed = asked.line > 0 or asked.section in ("fields", "search", "explore") or (is_large and not is_index)
        path = f"/{asked.section}/{asked.name}" if asked.name else f"/{asked.section}"
        checks = {each.key: each.label for each in page.controls if each.key in _CHECKS}
        yield _stored(path, asked.line, {**sections.drawing(asked, page), "checks": checks}, is_packed)
    yield _stored("tests", 0, _test_sets(request), packed=True)
    plotly = resources.files("plotly").joinpath("package_data/plotly.min.js")
    yield f"<script>const figureConfig = {json.dumps(figures.CONFIG)}</script>\n"
    for script in (plotly, ASSETS / "pages.js", ASSETS / "static.js"):
        yield f"<script>{script.read_text(encoding='utf-8')}</script>\n"
    yield "</body></html>\n"


def _pages(request: PageRequest) -> Iterator[tuple[PageRequest, Page]]:
    """Yields every page, first the one for an unknown address. A part of a file is asked for by its first line."""
    view = request.view
    places = [(section, "") for section in ("unknown", *sections.menu(request), "search")]
    for section, keyed in (
        ("code", view.packages),
        ("code", view.classes),
        ("schema", view.schemas),
        ("messages", view.messages),
        ("fields", view.fields),
        ("enums", view.enum_keys),
    ):
        places += [(section, key) for key in keyed.by_key]
    for section, name in places:
        asked = dataclasses.replace(request, section=section, name=name)
        yield asked, sections.page_for(asked)
    for key in view.source_texts:
        asked = dataclasses.replace(request, section="source", name=key)
        parts = SourceParts(asked, is_highlighted=len(view.methods) <= MOST_METHODS_HIGHLIGHTED)
        for part, line in enumerate(parts.starts):
            yield dataclasses.replace(asked, line=line), parts.page(part)


def _test_sets(request: PageRequest) -> object:
    """Returns each set as numbers of names, since thousands of lines may each list hundreds of tests."""
    numbers = {name: number for number, name in enumerate(sorted(request.view.tests))}
    return {"names": list(numbers), "sets": [sorted(numbers[name] for name in each) for each in request.test_sets]}


def _stored(path: str, line: int, content: object, packed: bool) -> str:
    text = json.dumps(content)
    attributes = f'type="text/plain" data-path="{escape(path)}" data-line="{line}"'
    if packed:
        return (
            f"<script {attributes} data-packed>{base64.b64encode(zlib.compress(text.encode(), 1)).decode()}</script>\n"
        )
    # Without any `<`, nothing in it can end the script early.
    return f"<script {attributes}>{text.replace('<', chr(92) + 'u003c')}</script>\n"
