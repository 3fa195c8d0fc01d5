"""The rows of the code table, as its filters on the kind of class and on the operation leave them."""

from __future__ import annotations

from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counter, Counts, add_counts, class_counts
from protocov.dashboard.grid import Row
from protocov.dashboard.page import Request
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

NARROWING_FILTERS = ("builders", "code", "operation")
NO_OPERATION = "hand-written"


class Group(NamedTuple):
    """A package or a class."""

    name: str
    key: str
    classes: list[Class]


class Selection:
    def __init__(self, request: Request, classes: list[Class]) -> None:
        self._view = request.view
        self._operation = request.query.get("operation")
        self.is_narrowed = any(request.query.get(each) for each in NARROWING_FILTERS)
        if request.query.get("builders"):
            classes = [each for each in classes if each.generated and each.is_builder]
        if request.query.get("code") in ("generated", "handwritten"):
            classes = [each for each in classes if each.generated == (request.query["code"] == "generated")]
        self.classes = classes

    def methods(self, classes: list[Class], by_class_name: bool = True) -> list[Row[Method]]:
        """On a class's own page its name must not be searched, or every row would answer to it."""
        if by_class_name:
            kept = _kept_rows(self._view)
            rows = [row for owner in classes for row in kept[owner].methods]
        else:
            rows = [_method_row(method, "") for owner in classes for method in owner.methods]
        return [row for row in rows if row.thing.operation == self._operation] if self._operation else rows

    def class_rows(self) -> list[Row[Group]]:
        rows = []
        for owner in self.classes:
            counts, bars = owner.counts, _kept_rows(self._view)[owner].bars
            if self._operation:
                counts = class_counts(row.counts for row in self.methods([owner]))
                bars = Counts({self._operation: bars[self._operation]})
            if counts:
                group = Group(owner.name, self._view.classes.key_of[owner], [owner])
                rows.append(Row(group, letters(owner.qualified), counts, counts["method"].missed > 0, bars))
        return rows

    def package_rows(self) -> list[Row[Group]]:
        view, rows = self._view, []
        by_package = grouped(self.class_rows(), lambda row: view.package_of[row.thing.classes[0].file])
        for package, members in by_package.items():
            classes = [owner for row in members for owner in row.thing.classes]
            group = Group(package.title, view.packages.key_of[package], classes)
            counts = add_counts(row.counts for row in members) if self.is_narrowed else package.counts
            bars = add_counts(row.bars for row in members)
            rows.append(Row(group, letters(package.title), counts, counts["method"].missed > 0, bars))
        return rows


class _ClassRows:
    def __init__(self, owner: Class) -> None:
        self.methods = [_method_row(method, owner.name) for method in owner.methods]

    @cached_property
    def bars(self) -> Counts:
        return add_counts(row.bars for row in self.methods)


@lru_cache(maxsize=2)
def _kept_rows(view: RunView) -> dict[Class, _ClassRows]:
    """Made once, so that a key press in the filter box only searches them."""
    return {owner: _ClassRows(owner) for owner in view.classes.all}


def _method_row(method: Method, class_name: str) -> Row[Method]:
    counts = method.hits.counts
    searched = letters(f"{class_name}.{without_parameters(method.display)}")
    return Row(method, searched, counts, method.never_ran, _bar(method.operation, counts["method"]))


@cache
def _bar(operation: str, counter: Counter) -> Counts:
    return Counts({operation or NO_OPERATION: counter})
