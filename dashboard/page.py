"""What a page is given and what it returns, in the app and in the static report alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup

from protocov.analytics import text
from protocov.analytics.exports import wording
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import counter_title
from protocov.analytics.model.sources import Source
from protocov.analytics.suggest import problems
from protocov.dashboard.library import Entry, Library
from protocov.dashboard.view import RunView

Figure = dict[str, Any]
ASSETS = Path(__file__).with_name("assets")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(counter_title=counter_title, problems=problems, text=text, wording=wording, zip=zip)
_quoted = lru_cache(maxsize=4096)(quote)


class NotFound(Exception):
    """Its text says what the run lacks, and what to do."""


@dataclass(frozen=True)
class Request:
    view: RunView
    section: str = "overview"
    name: str = ""  # the rest of the path
    query: Mapping[str, str] = field(default_factory=dict)
    library: Library | None = None  # None in the static report
    entry: Entry | None = None

    @property
    def is_static(self) -> bool:
        return self.library is None

    def link(self, section: str, name: str = "", anchor: str = "", **query: str | int) -> str:
        """A chosen run stays chosen. Without one, pages follow the newest."""
        path = f"/{section}/{_quoted(name)}" if name else f"/{section}"
        if "run" in self.query:
            query = {"run": self.query["run"], **query}
        given = {key: value for key, value in query.items() if value}
        return (
            ("#" if self.is_static else "")
            + path
            + (f"?{urlencode(given)}" if given else "")
            + (f"#{anchor}" if anchor else "")
        )

    def again(self, **changes: str | int) -> str:
        """This page with other options, from its first row."""
        return self.link(self.section, self.name, "", **{**self.query, "page": "", **changes})

    def message_link(self, source: Source | None, message: str, field: str = "") -> str:
        key = self.view.message_keys.get((source, message))
        return self.link("messages", key, field and f"field-{field}") if key else ""

    def class_link(self, owner: Class) -> str:
        return self.link("code", self.view.classes.key_of[owner])

    def method_link(self, method: Method) -> str:
        """Its line of source, if the run has that."""
        file = method.owner.file
        return (
            f"{self.link('source', self.view.files.key_of[file])}#L{method.line}" if file.text and method.line else ""
        )

    def words(self) -> list[str]:
        """Of the filter box."""
        return self.query.get("q", "").lower().split()

    def number(self, key: str, default: int = 0) -> int:
        value = self.query.get(key, "")
        return int(value) if value.isascii() and value.isdigit() and len(value) < 10 else default

    def render(self, template: str, **values: Any) -> Markup:
        return render(template, request=self, view=self.view, **values)


@dataclass(frozen=True)
class Page:
    title: str
    main: Markup
    crumbs: Sequence[tuple[str, str]] = ()  # the pages above it, as text and link
    top: Markup = field(default_factory=Markup)
    figure: Figure | None = None
    layout: str = "stacked"  # or "beside": where the figure goes


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))
