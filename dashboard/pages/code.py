"""JaCoCo's table: packages, then classes, then methods."""

from __future__ import annotations

from operator import attrgetter
from typing import NamedTuple

from protocov.analytics.exports.columns import Column, code_columns
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.facts import OPERATIONS
from protocov.dashboard import figures
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.page import Figure, NotFound, Page, Request
from protocov.dashboard.pages.calls import calls_of
from protocov.dashboard.pages.code_rows import NARROWING_FILTERS, NO_OPERATION, Group, Selection

# These follow the reader down a level. The text does not, since it named this level's rows.
_KEPT_FILTERS = ("untested", *NARROWING_FILTERS)


class _Scope(NamedTuple):
    title: str
    crumbs: list[tuple[str, str]]
    levels: tuple[str, ...]  # what can be listed here, the default first
    classes: list[Class]
    counts: Counts  # JaCoCo's own totals, which are not always sums

    @property
    def only_class(self) -> Class | None:
        return self.classes[0] if self.levels == ("methods",) else None


def code(request: Request) -> Page:
    tables = _Tables(request)
    scope = tables.scope
    grid = tables.methods() if tables.level == "methods" else tables.groups()
    top = request.render(
        "code_filters",
        levels=scope.levels,
        level=tables.level,
        operations=OPERATIONS,
        owner=scope.only_class,
        lower_bound=any(each.file.lower_bound for each in scope.classes),
    )
    main, view = grid.html(), request.view
    if (owner := scope.only_class) and (key := view.message_keys.get((owner.source, owner.message))):
        main += calls_of(request, view.messages.by_key[key].message, owner.name)
    return Page(scope.title, main, scope.crumbs, top, _by_operation(request, grid.rows.bars()))


def selected_methods(request: Request) -> list[Method]:
    """For the CSV download: the table's methods or, row by row, those of its packages or classes."""
    tables = _Tables(request)
    if tables.level == "methods":
        return [row.thing for row in tables.methods().ordered()]
    classes = [owner for row in tables.groups().ordered() for owner in row.thing.classes]
    methods = [row.thing for row in tables.selection.methods(classes)]
    return [each for each in methods if each.never_ran] if request.query.get("untested") else methods


class _Tables:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.scope = scope = _scope(request)
        self.level = request.query["show"] if request.query.get("show") in scope.levels else scope.levels[0]
        self.selection = Selection(request, scope.classes)
        self.sources = dict.fromkeys(each.source for each in scope.classes)
        self.whole = None if self.selection.is_narrowed else scope.counts

    def methods(self) -> Grid[Method]:
        request = self.request
        names: list[Text[Method]] = [
            Text("name", "Element", attrgetter("display"), request.method_link, sorts_by_folded_name=True)
        ]
        if not self.scope.only_class:
            names.append(Text("class", "Class", attrgetter("owner.name"), lambda each: request.class_link(each.owner)))
        if len(self.sources) > 1:
            names.append(Text("source", "Source", lambda each: each.owner.source.title, is_minor=True))
        rows = self.selection.methods(self.selection.classes, by_class_name=not self.scope.only_class)
        return Grid(request, rows, names, self._columns(), self.whole)

    def groups(self) -> Grid[Group]:
        request = self.request
        kept = {key: value for key, value in request.query.items() if key in _KEPT_FILTERS}
        names: list[Text[Group]] = [
            Text("name", "Element", lambda each: each.name, lambda each: request.link("code", each.key, **kept))
        ]
        if len(self.sources) > 1:
            names.append(Text("source", "Source", lambda each: each.classes[0].source.title, is_minor=True))
        rows = self.selection.class_rows() if self.level == "classes" else self.selection.package_rows()
        return Grid(request, rows, names, self._columns(), self.whole)

    def _columns(self) -> list[Column]:
        return code_columns(self.sources, with_classes=self.level != "methods")


def _scope(request: Request) -> _Scope:
    view, key = request.view, request.name
    if not view.classes.all:
        raise NotFound("This run has no methods: its messages have none to measure. See Messages for their fields.")
    if not key:
        return _Scope("Code", [], ("packages", "classes", "methods"), view.classes.all, view.totals)
    crumbs = [("Code", request.link("code"))]
    if package := view.packages.by_key.get(key):
        return _Scope(package.title, crumbs, ("classes", "methods"), package.classes, package.counts)
    if owner := view.classes.by_key.get(key):
        package = view.package_of[owner.file]
        crumbs.append((package.title, request.link("code", view.packages.key_of[package])))
        return _Scope(owner.name, crumbs, ("methods",), [owner], owner.counts)
    raise NotFound(f"This run has no package or class called {key}. Try the search box.")


def _by_operation(request: Request, bars: Counts) -> Figure | None:
    """The table cannot show this: that, say, every setter ran and no `clear` did."""
    parts = []
    for name in (*OPERATIONS, NO_OPERATION):
        if bars[name].total:
            is_filter = request.served and name != NO_OPERATION
            parts.append(figures.Part(name, request.again(operation=name, sort="") if is_filter else "", bars[name]))
    return figures.tally("Methods, by what they do", parts)
