"""JaCoCo's table: packages, then classes, then methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from protocov.analytics.exports.columns import code_columns
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counts, add_counts, class_counts
from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.model.sources import Source
from protocov.dashboard import figures
from protocov.dashboard.grid import Counters, Grid, Text, grid
from protocov.dashboard.page import NotFound, Page, Request

_Row = TypeVar("_Row")
_CHARTED_BESIDE, _CHARTED_ABOVE = 40, 8
# These follow the reader down a level. The text does not, since it named this level's rows.
_KEPT_FILTERS = ("builders", "untested", "operation", "code")


class _Scope(NamedTuple):
    title: str
    crumbs: list[tuple[str, str]]
    levels: tuple[str, ...]  # what can be listed here, the default first
    classes: list[Class]
    counts: Counts  # JaCoCo's own totals, which are not always sums

    @property
    def only_class(self) -> Class | None:
        return self.classes[0] if self.levels == ("methods",) else None


class _Group(NamedTuple):
    """A package or a class, counted as the filters leave it."""

    name: str
    searched: str
    key: str
    source: Source
    counts: Counts
    classes: list[Class]


def code(request: Request) -> Page:
    scope = _scope(request)
    if _level(request, scope) == "methods":
        return _page(request, scope, _methods(request, scope), _method_columns(request, scope), _method_counts)
    kept = {key: value for key, value in request.query.items() if key in _KEPT_FILTERS}
    names: list[Text[_Group]] = [
        Text("name", "Element", lambda row: row.name, lambda row: request.link("code", row.key, "", **kept))
    ]
    if len({each.source for each in scope.classes}) > 1:
        names.append(Text("source", "Source", lambda row: row.source.title))
    return _page(request, scope, _groups(request, scope), names, lambda row: row.counts)


def selected_methods(request: Request) -> list[Method]:
    """What the page's filters leave, for the CSV download."""
    scope = _scope(request)
    if _level(request, scope) == "methods":
        return _methods(request, scope)
    return _wanted_methods(request, [owner for group in _groups(request, scope) for owner in group.classes])


def _page(
    request: Request, scope: _Scope, rows: list[_Row], names: list[Text[_Row]], counts_of: Callable[[_Row], Counts]
) -> Page:
    level, owner = _level(request, scope), scope.only_class
    is_filtered = any(request.query.get(each) for each in ("q", *_KEPT_FILTERS))
    columns = code_columns(dict.fromkeys(each.source for each in scope.classes), with_classes=level != "methods")
    total = add_counts(map(counts_of, rows)) if is_filtered else scope.counts
    table: Grid[_Row] = grid(request, rows, names, Counters(columns, counts_of, total))

    charted, name = [each.counter for each in columns if each.shows == "bar"], names[0]
    items = [
        figures.Item(name.value(row), name.link(row) if name.link else "", [counts_of(row)[each] for each in charted])
        # Only one class's table is narrow enough to have the chart beside it.
        for row in table.shown[: _CHARTED_BESIDE if owner else _CHARTED_ABOVE]
    ]
    top = request.render(
        "code_filters",
        levels=scope.levels,
        level=level,
        operations=OPERATIONS,
        owner=owner,
        lower_bound=any(each.file.lower_bound for each in scope.classes),
    )
    figure = figures.coverage_bars(items, charted, is_narrow=bool(owner))
    return Page(scope.title, table.html, scope.crumbs, top, figure, "beside" if owner else "stacked")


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


def _level(request: Request, scope: _Scope) -> str:
    wanted = request.query.get("show", "")
    return wanted if wanted in scope.levels else scope.levels[0]


def _method_counts(method: Method) -> Counts:
    return method.hits.counts


def _method_columns(request: Request, scope: _Scope) -> list[Text[Method]]:
    columns: list[Text[Method]] = [Text("name", "Element", lambda row: row.display, request.method_link)]
    if not scope.only_class:
        columns.append(Text("class", "Class", lambda row: row.owner.name, lambda row: request.class_link(row.owner)))
    if len({each.source for each in scope.classes}) > 1:
        columns.append(Text("source", "Source", lambda row: row.owner.source.title))
    return columns


def _wanted_classes(request: Request, classes: list[Class]) -> list[Class]:
    if request.query.get("builders"):
        classes = [each for each in classes if each.generated and each.is_builder]
    if request.query.get("code") in ("generated", "handwritten"):
        classes = [each for each in classes if each.generated == (request.query["code"] == "generated")]
    return classes


def _of_operation(request: Request, classes: list[Class]) -> list[Method]:
    methods = [method for each in classes for method in each.methods]
    operation = request.query.get("operation")
    return [each for each in methods if each.operation == operation] if operation else methods


def _wanted_methods(request: Request, classes: list[Class]) -> list[Method]:
    methods = _of_operation(request, classes)
    return [each for each in methods if each.never_ran] if request.query.get("untested") else methods


def _methods(request: Request, scope: _Scope) -> list[Method]:
    methods = _wanted_methods(request, _wanted_classes(request, scope.classes))
    for word in request.words():
        classes = set() if scope.only_class else {each for each in scope.classes if word in each.name.lower()}
        methods = [each for each in methods if word in each.display.lower() or each.owner in classes]
    return methods


def _groups(request: Request, scope: _Scope) -> list[_Group]:
    groups = _classes(request, scope) if _level(request, scope) == "classes" else _packages(request, scope)
    if request.query.get("untested"):
        groups = [each for each in groups if each.counts["method"].missed]
    return [each for each in groups if all(word in each.searched.lower() for word in request.words())]


def _classes(request: Request, scope: _Scope) -> list[_Group]:
    groups = []
    for each in _wanted_classes(request, scope.classes):
        counts = each.counts
        if request.query.get("operation"):
            counts = class_counts(method.counts for method in _of_operation(request, [each]))
        if counts:
            groups.append(
                _Group(each.name, each.qualified, request.view.classes.key_of[each], each.source, counts, [each])
            )
    return groups


def _packages(request: Request, scope: _Scope) -> list[_Group]:
    view = request.view
    is_narrowed = any(request.query.get(each) for each in ("builders", "code", "operation"))
    members = grouped(_classes(request, scope), lambda each: view.package_of[each.classes[0].file])
    return [
        _Group(
            package.title,
            package.title,
            view.packages.key_of[package],
            package.source,
            add_counts(each.counts for each in classes) if is_narrowed else package.counts,
            [owner for each in classes for owner in each.classes],
        )
        for package, classes in members.items()
    ]
