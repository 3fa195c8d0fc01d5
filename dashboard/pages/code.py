"""Shows JaCoCo's table: packages, then classes, then methods."""

from __future__ import annotations

from collections.abc import Callable, Collection
from operator import attrgetter
from typing import NamedTuple

from protocov.analytics.exports.columns import Column, code_columns
from protocov.analytics.exports.csv_report import report_csv
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.model.sources import Source
from protocov.dashboard import figures, marks
from protocov.dashboard.grid import Grid, Text
from protocov.dashboard.page import Control, Download, Figure, NotFound, Page, PageRequest
from protocov.dashboard.pages.calls import calls_of
from protocov.dashboard.pages.code_rows import NARROWING_FILTERS, NO_OPERATION, FilteredClasses, Group
from protocov.dashboard.view import RunView

# These follow the reader down a level. The text does not, since it named this level's rows.
_KEPT_FILTERS = ("untested", *NARROWING_FILTERS)
ANY_OPERATION = Control("operation", "Operation", {"": "Any operation", **{name: name for name in OPERATIONS}})


class _CodeNode(NamedTuple):
    title: str
    crumbs: list[tuple[str, str]]
    levels: tuple[str, ...]  # what can be listed here, the default first
    classes: list[Class]
    counts: Counts  # JaCoCo's own totals, which are not always sums

    @property
    def only_class(self) -> Class | None:
        return self.classes[0] if self.levels == ("methods",) else None


def code(request: PageRequest) -> Page:
    tables = _Tables(request)
    node = tables.node
    grid = tables.methods() if tables.level == "methods" else tables.groups()
    top = request.render("code", owner=node.only_class, lower_bound=any(e.file.lower_bound for e in node.classes))
    main, view = grid.html(), request.view
    if (owner := node.only_class) and (key := view.message_keys.get((owner.source, owner.message))):
        main += calls_of(request, view.messages.by_key[key].message, owner.name)
    return Page(
        node.title,
        main,
        node.crumbs,
        top,
        _by_operation(request, grid.rows.bars()),
        filter=tables.level,
        controls=_controls(view, node),
        download=methods_download(view, tables.listed_methods),
    )


def method_columns(request: PageRequest, sources: Collection[Source], with_class: bool = True) -> list[Text[Method]]:
    columns: list[Text[Method]] = [
        Text("name", "Element", attrgetter("display"), request.method_link, sorts_by_folded_name=True, tag=_never_run)
    ]
    if with_class:
        columns.append(Text("class", "Class", attrgetter("owner.name"), lambda each: request.class_link(each.owner)))
    if len(sources) > 1:
        columns.append(Text("source", "Source", lambda each: each.owner.source.title, is_minor=True))
    return columns


def methods_download(view: RunView, methods: Callable[[], list[Method]]) -> Download:
    return Download("methods.csv", lambda: "".join(report_csv(view.run, methods())))


def _never_run(method: Method) -> str:
    """Returns a warning for a function on one line, which its definition alone would make look covered."""
    return "never run" if method.never_ran and method.counts["line"].covered else ""


def _controls(view: RunView, node: _CodeNode) -> list[Control]:
    controls = [Control("untested", "Untested only")]
    if not node.only_class:
        levels = {level if at else "": level.title() for at, level in enumerate(node.levels)}
        controls.insert(0, Control("show", "Show", levels, is_tabs=True))
        if any(each.is_builder for each in view.classes.all):
            controls.append(Control("builders", "Builders only"))
        controls.append(
            Control("code", "Code", {"": "Any code", "generated": "Generated", "handwritten": "Hand-written"})
        )
    return [*controls, ANY_OPERATION] if view.kept(_has_operations) else controls


def _has_operations(view: RunView) -> bool:
    return any(each.operation for each in view.methods)


class _Tables:
    def __init__(self, request: PageRequest) -> None:
        self.request = request
        self.node = node = _node(request)
        self.level = request.query["show"] if request.query.get("show") in node.levels else node.levels[0]
        self.filtered = FilteredClasses(request, node.classes)
        self.sources = dict.fromkeys(each.source for each in node.classes)
        self.whole = None if self.filtered.is_narrowed else node.counts

    def methods(self) -> Grid[Method]:
        lists_classes = not self.node.only_class
        rows = self.filtered.methods(self.filtered.classes, by_class_name=lists_classes)
        names = method_columns(self.request, self.sources, lists_classes)
        return Grid(self.request, rows, names, self._columns(), self.whole)

    def listed_methods(self) -> list[Method]:
        """Returns the table's methods or, row by row, those of its packages or classes."""
        if self.level == "methods":
            return [row.thing for row in self.methods().ordered()]
        classes = [owner for row in self.groups().ordered() for owner in row.thing.classes]
        methods = [row.thing for row in self.filtered.methods(classes)]
        return (
            [each for each in methods if marks.entered(each).missed] if self.request.query.get("untested") else methods
        )

    def groups(self) -> Grid[Group]:
        request = self.request
        kept = {key: value for key, value in request.query.items() if key in _KEPT_FILTERS}
        names: list[Text[Group]] = [
            Text("name", "Element", lambda each: each.name, lambda each: request.link("code", each.key, **kept))
        ]
        if len(self.sources) > 1:
            names.append(Text("source", "Source", lambda each: each.classes[0].source.title, is_minor=True))
        rows = self.filtered.class_rows() if self.level == "classes" else self.filtered.package_rows()
        return Grid(request, rows, names, self._columns(), self.whole)

    def _columns(self) -> list[Column]:
        return code_columns(self.sources, with_classes=self.level != "methods")


def _node(request: PageRequest) -> _CodeNode:
    view, key = request.view, request.name
    if not view.classes.all:
        raise NotFound("This run has no methods: its messages have none to measure. See Messages for their fields.")
    if not key:
        return _CodeNode("Code", [], ("packages", "classes", "methods"), view.classes.all, view.totals)
    crumbs = [("Code", request.link("code"))]
    if package := view.packages.by_key.get(key):
        return _CodeNode(package.title, crumbs, ("classes", "methods"), package.classes, package.counts)
    if owner := view.classes.by_key.get(key):
        package = view.package_of[owner.file]
        crumbs.append((package.title, request.link("code", view.packages.key_of[package])))
        return _CodeNode(owner.name, crumbs, ("methods",), [owner], owner.counts)
    raise request.lacks("package or class")


def _by_operation(request: PageRequest, bars: Counts) -> list[Figure]:
    """Returns a chart of what the table cannot show: that, say, every setter ran and no `clear` did."""
    parts = []
    for name in (*OPERATIONS, NO_OPERATION):
        if bars[name].total:
            is_filter = request.served and name != NO_OPERATION
            parts.append(figures.Part(name, request.change_link(operation=name) if is_filter else "", bars[name]))
    return figures.tally("Methods, by what they do", parts) if any(bars[name].total for name in OPERATIONS) else []
