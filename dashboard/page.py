"""Defines what a page is given and what it returns, in the app and in the static report alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup

from protocov.analytics import text
from protocov.analytics.exports import wording
from protocov.analytics.gate.settings import Settings
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import counter_title
from protocov.analytics.model.flow import Tests
from protocov.analytics.model.items import EnumValue, Field, Item, Message, Place, Rpc
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference
from protocov.dashboard import captions, marks
from protocov.dashboard.library import Library, ListedRun, made_by, run_title
from protocov.dashboard.view import RunView
from protocov.dashboard.words import typed_words

Figure = dict[str, Any]
ASSETS = Path(__file__).with_name("assets")
CHARTS = 3  # the most that a page has

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(counter_title=counter_title, marks=marks, place=Place, text=text, wording=wording, zip=zip)
_TEMPLATES.globals.update(covered_means=captions.COVERED_MEANS, made_by=made_by, run_title=run_title)
_TEMPLATES.filters.update(with_code=captions.with_code)


class NotFound(Exception):
    """Says what the run lacks, and what to do."""


@dataclass(frozen=True)
class Served:
    """Holds what only the app has: the other runs, and which one is shown."""

    library: Library
    entries: list[ListedRun]
    entry: ListedRun
    follows: bool  # no run was chosen, so the next one will take its place

    @property
    def newer(self) -> list[ListedRun]:
        return self.entries[self.entries.index(self.entry) + 1 :]


@dataclass(frozen=True)
class PageRequest:
    view: RunView
    settings: Settings
    section: str = "overview"
    name: str = ""  # the rest of the path
    query: Mapping[str, str] = field(default_factory=dict)
    line: int = 0  # of the anchor
    served: Served | None = None  # None in the static report
    narrowed_to: str = ""  # the pattern of `report --class`
    test_sets: dict[Tests, int] = field(default_factory=dict)  # those that the static report must hold, numbered

    @property
    def is_static(self) -> bool:
        return self.served is None

    @cached_property
    def words(self) -> list[str]:
        return typed_words(self.query.get("q", ""))

    def finds(self, searched: str) -> bool:
        return all(word in searched for word in self.words)

    def number(self, key: str, default: int = 0) -> int:
        return whole_number(self.query.get(key, ""), default)

    def link(self, section: str, name: str = "", anchor: str = "", /, **query: str | int) -> str:
        """Returns a link that stays with the chosen run, if one was chosen."""
        if self.served:
            return address(section, name, anchor, {"run": self.query.get("run", ""), **query})
        return f"#{address(section, name, anchor, query)}"

    def again(self, **changes: str | int) -> str:
        """Returns a link to this page with other options, from its first row."""
        return self.link(self.section, self.name, **{**self.query, "page": "", **changes})

    def change_link(self, **changes: str) -> str:
        """Returns a chart's link that changes only these options, so that it holds whatever is sorted meanwhile."""
        return f"?{urlencode({**changes, 'page': ''})}"

    def message_link(self, source: Source | None, message: str) -> str:
        """Returns "" if the run lacks the thing, as do the links below."""
        key = self.view.message_keys.get((source, message))
        return self.link("messages", key) if key else ""

    def mark(self, item: Item) -> marks.Mark:
        return marks.of_item(self.view, item)

    def type_link(self, typed: Field) -> str:
        values = self.view.enums.values_of(typed)
        return self.enum_link(values[0]) if values else self.message_link(typed.source, typed.type_name)

    def enum_link(self, value: EnumValue, anchor: str = "") -> str:
        return self.link("enums", self.view.enum_keys.key_of[value.schema, value.owner], anchor)

    def finding_link(self, finding: Difference) -> str:
        declared = self.view.tripped_fields.get(finding.declared)
        return self.item_link(declared) if declared else ""

    def item_link(self, item: Item) -> str:
        match item:
            case Field():
                return self.link("fields", self.view.fields.key_of[item])
            case EnumValue():
                return self.enum_link(item, item.name)
            case Rpc():
                return self.link("services", "", item.qualified)
        return self.place_link(item.place)

    def declaration_link(self, declared: Item | Message) -> str:
        line = self.view.schema_text(declared.schema).line_of(declared)
        return self.link("schema", self.view.schemas.key_of[declared.schema], f"L{line}" if line else "")

    def place_link(self, place: Place) -> str:
        anchor = f"L{place.line}" if place.line else ""
        if key := self.view.source_keys.get(place.path):
            return self.link("source", key, anchor)
        key = self.view.schema_keys_by_path.get(place.path)
        return self.link("schema", key, anchor) if key else ""

    def class_link(self, owner: Class) -> str:
        return self.link("code", self.view.classes.key_of[owner])

    def method_link(self, method: Method) -> str:
        file = method.owner.file
        return (
            f"{self.link('source', self.view.files.key_of[file])}#L{method.line}" if file.text and method.line else ""
        )

    def test_link(self, name: str) -> str:
        return self.link("tests", name) if self.served and name in self.view.tests else ""

    def tests_note(self, tests: Tests, **query: str | int) -> Markup:
        """Returns how many the tests are, as a link to their names."""
        count = text.plural(len(tests), "test")
        return Markup(f"<a {self.tests_attributes(tests, **query)}>{count}</a>" if tests else "")

    def tests_attributes(self, tests: Tests, **query: str | int) -> Markup:
        """Returns the attributes of a link to the tests' names. `query` tells the Tests page which they are."""
        if self.served:
            return Markup('href="{}"').format(self.link("tests", **query))
        number = self.test_sets.setdefault(tests, len(self.test_sets))
        return Markup(f'href="#" data-tests={number}')

    def lacks(self, noun: str) -> NotFound:
        """Returns the error for a name that the run does not have."""
        if reason := self.view.exclusion_reasons.get(self.name):
            return NotFound(f"{self.name} is excluded by the settings: {reason}")
        return NotFound(f"This run has no {noun} called {self.name}. Try the search box.")

    def lacks_schema(self) -> NotFound:
        """Returns the error for a run with no messages, with advice that fits what made it."""
        kinds = self.view.run.scope.kinds
        advice = " If the report leaves out generated code, import it with --classes." if "import" in kinds else ""
        if kinds == {"audit"}:
            advice = " To measure them as well, record with `protocov run --audit -- pytest`."
        return NotFound(f"This run has no messages.{advice}")

    def render(self, template: str, **values: Any) -> Markup:
        return render(template, request=self, view=self.view, **values)


class Control(NamedTuple):
    """Sets one parameter of the address. It is a check box unless it has options, of which "" is the default."""

    key: str
    label: str
    options: Mapping[str, str] = {}
    is_tabs: bool = False


class Download(NamedTuple):
    name: str
    text: Callable[[], str]


@dataclass(frozen=True)
class Page:
    title: str
    main: Markup
    crumbs: Sequence[tuple[str, str]] = ()  # the pages above it, as text and link
    top: Markup = field(default_factory=Markup)
    figures: Sequence[Figure] = ()
    side: Markup = field(default_factory=Markup)  # with this, the figures go beside the main part and not above it
    filter: str = ""  # what the filter box finds, if the page has one
    controls: Sequence[Control] = ()
    download: Download | None = None


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))


def address(section: str, name: str, anchor: str, query: Mapping[str, str | int]) -> str:
    given = tuple((key, value) for key, value in query.items() if value)
    return _path_and_query(section, name, given) + (f"#{quote(anchor)}" if anchor else "")


@lru_cache(maxsize=4096)
def _path_and_query(section: str, name: str, query: tuple[tuple[str, str | int], ...]) -> str:
    # A browser would resolve `..` in a test's id, so such a name has its slashes quoted too.
    is_plain_path = not {"", ".", ".."}.intersection(name.split("/"))
    path = f"/{section}/{quote(name, safe='/' if is_plain_path else '')}" if name else f"/{section}"
    return f"{path}?{urlencode(query)}" if query else path


def whole_number(typed: str, default: int = 0) -> int:
    return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else default
