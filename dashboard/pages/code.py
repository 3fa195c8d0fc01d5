"""JaCoCo's table: packages, then classes, then methods."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from operator import itemgetter

from protocov.analytics.columns import code_columns
from protocov.analytics.counter import SLOT, with_class_counter
from protocov.analytics.run import OPERATIONS
from protocov.analytics.tables import Row
from protocov.analytics.wording import SOURCES
from protocov.dashboard import figures
from protocov.dashboard.grid import Text, counter_of, grid, summed
from protocov.dashboard.page import NotFound, Page, Request

_CHARTED_BESIDE, _CHARTED_ABOVE = 40, 8
_FILTERS = ("q", "builders", "untested", "operation", "code")
_METHODS_MISSED = SLOT["method"]


@dataclass(frozen=True)
class _Scope:
    title: str
    crumbs: list[tuple[str, str]]
    levels: tuple[str, ...]  # what can be listed here, the default first
    classes: list[Row]
    whole: Row | None  # with JaCoCo's own totals, which are not always sums


def code(request: Request) -> Page:
    scope = _scope(request)
    level = request.query.get("show", "") if request.query.get("show") in scope.levels else scope.levels[0]
    is_filtered = any(request.query.get(each) for each in _FILTERS)
    found = {"packages": _packages, "classes": _classes, "methods": _methods}[level](request, scope)
    sources = {each["source"] for each in scope.classes}
    leading = "instruction" if sources == {"jacoco"} else "line"
    names = _name_columns(request, level, len(scope.levels) > 1, len(sources) > 1)
    packages = list(request.view.packages.values())
    total = summed(found) if is_filtered else scope.whole or summed(packages)
    table = grid(request, found, names, code_columns(leading, with_classes=level != "methods"), total)

    # Only one class's table is narrow enough to have the chart beside it.
    owner = scope.classes[0] if scope.levels == ("methods",) else None
    counters, name = (leading, "branch"), names[0]
    items = [
        figures.Item(
            name.value(each), name.link(each) if name.link else "", [counter_of(each, counter) for counter in counters]
        )
        for each in table.shown[: _CHARTED_BESIDE if owner else _CHARTED_ABOVE]
    ]
    top = request.render(
        "code_filters",
        levels=scope.levels,
        level=level,
        operations=OPERATIONS,
        is_filtered=is_filtered,
        owner=owner,
        lower_bound=any(each["lower_bound"] for each in scope.classes),
        lacks_source=bool(owner and not request.view.files[owner["file_id"]]["text"]),
    )
    figure = figures.coverage_bars(items, counters, is_narrow=bool(owner))
    return Page(scope.title, table.html, scope.crumbs, top, figure, "beside" if owner else "stacked")


def selected_methods(request: Request) -> list[Row]:
    """What the page's filters leave, for the CSV download."""
    scope = _scope(request)
    is_listing_methods = request.query.get("show") == "methods" or len(scope.levels) == 1
    if is_listing_methods:
        return _methods(request, scope)
    kept = {each["id"] for each in _classes(request, scope)}
    return _of_operation(request, request.view.methods_of(each for each in scope.classes if each["id"] in kept))


def _scope(request: Request) -> _Scope:
    view, key = request.view, request.name
    if not view.classes:
        raise NotFound(
            "This run has no methods: stock _pb2 classes have none to measure. See Messages for their fields."
        )
    if not key:
        return _Scope("Code", [], ("packages", "classes", "methods"), list(view.classes.values()), None)
    crumbs = [("Code", request.link("code"))]
    if package := view.packages.get(key):
        return _Scope(package["name"], crumbs, ("classes", "methods"), view.classes_by_package[key], package)
    if owner := view.classes_by_key.get(key):
        crumbs.append((view.packages[owner["package_key"]]["name"], request.link("code", owner["package_key"])))
        return _Scope(owner["name"], crumbs, ("methods",), [owner], owner)
    raise NotFound(f"This run has no package or class called {key}. Try the search box.")


def _name_columns(request: Request, level: str, many_classes: bool, many_sources: bool) -> list[Text]:
    classes = request.view.classes
    # A filter follows the reader down, except the text, which named this level's rows.
    kept = {key: value for key, value in request.query.items() if key in _FILTERS[1:]}
    if level != "methods":
        columns = [
            Text("name", "Element", itemgetter("name"), lambda row: request.link("code", row["key"], "", **kept))
        ]
    else:
        columns = [Text("name", "Element", itemgetter("display"), request.method_link)]
        if many_classes:
            columns.append(
                Text(
                    "class",
                    "Class",
                    itemgetter("class"),
                    lambda row: request.link("code", classes[row["class_id"]]["key"]),
                )
            )
    return columns + [Text("source", "Source", lambda row: SOURCES[row["source"]])] * many_sources


def _of_kind(request: Request, classes: list[Row]) -> list[Row]:
    if request.query.get("builders"):
        classes = [each for each in classes if each["generated"] and each["name"].endswith(".Builder")]
    if request.query.get("code") in ("generated", "handwritten"):
        classes = [each for each in classes if each["generated"] == (request.query["code"] == "generated")]
    return classes


def _of_operation(request: Request, methods: list[Row]) -> list[Row]:
    operation = request.query.get("operation")
    return [each for each in methods if each["operation"] == operation] if operation else methods


def _matching(request: Request, found: list[Row], *columns: str) -> list[Row]:
    if request.query.get("untested"):
        found = [each for each in found if each["counts"][_METHODS_MISSED]]
    for word in request.query.get("q", "").lower().split():
        found = [each for each in found if word in each[columns[0]].lower() or word in each[columns[-1]].lower()]
    return found


def _methods(request: Request, scope: _Scope) -> list[Row]:
    methods = _of_operation(request, request.view.methods_of(_of_kind(request, scope.classes)))
    return _matching(request, methods, "display", "class" if len(scope.levels) > 1 else "display")


def _narrowed_classes(request: Request, scope: _Scope) -> list[Row]:
    classes = _of_kind(request, scope.classes)
    if not request.query.get("operation"):
        return classes
    narrowed = ((each, _of_operation(request, request.view.methods_of([each]))) for each in classes)
    return [each | {"counts": with_class_counter(summed(methods)["counts"])} for each, methods in narrowed if methods]


def _classes(request: Request, scope: _Scope) -> list[Row]:
    return _matching(request, _narrowed_classes(request, scope), "qualified")


def _packages(request: Request, scope: _Scope) -> list[Row]:
    packages = list(request.view.packages.values())
    if any(request.query.get(each) for each in ("builders", "code", "operation")):
        members = defaultdict(list)
        for each in _narrowed_classes(request, scope):
            members[each["package_key"]].append(each)
        packages = [each | summed(members[each["key"]]) for each in packages if each["key"] in members]
    return _matching(request, packages, "name")
