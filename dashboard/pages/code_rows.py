"""Makes the rows of the code table, as its filters on the kind of class and on the operation leave them."""

from __future__ import annotations

import sys
from functools import cache
from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counts, add_counts, class_counts
from protocov.dashboard import marks
from protocov.dashboard.page import PageRequest
from protocov.dashboard.rows import Numbers, Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

NARROWING_FILTERS = ("builders", "code", "operation")
NO_OPERATION = "no message"  # hand-written code, mostly


class Group(NamedTuple):
    """Stands for a package or a class."""

    name: str
    key: str
    classes: list[Class]


class FilteredClasses:
    def __init__(self, request: PageRequest, classes: list[Class]) -> None:
        self._view = request.view
        self._operation = request.query.get("operation", "")
        self.is_narrowed = any(request.query.get(each) for each in NARROWING_FILTERS)
        if request.query.get("builders"):
            classes = [each for each in classes if each.generated and each.is_builder]
        if request.query.get("code") in ("generated", "handwritten"):
            classes = [each for each in classes if each.generated == (request.query["code"] == "generated")]
        self.classes = classes

    def methods(self, classes: list[Class], by_class_name: bool = True) -> list[Row[Method]]:
        """Returns the methods' rows. On a class's own page its name is not searched, since every row has it."""
        made = self._view.kept(MadeRows)
        rows: list[Row[Method]] = []
        for owner in classes:
            rows += made.methods(owner) if by_class_name else made.methods_named(owner, "")
        return [row for row in rows if row.thing.operation == self._operation] if self._operation else rows

    def class_rows(self) -> list[Row[Group]]:
        made = self._view.kept(MadeRows)
        rows = (made.of_class(owner, self._operation) for owner in self.classes)
        return [row for row in rows if row.numbers.counts]

    def package_rows(self) -> list[Row[Group]]:
        view, rows = self._view, []
        by_package = grouped(self.class_rows(), lambda row: view.package_of[row.thing.classes[0].file])
        for package, members in by_package.items():
            classes = [owner for row in members for owner in row.thing.classes]
            group = Group(package.title, view.packages.key_of[package], classes)
            counts = add_counts(row.numbers.counts for row in members) if self.is_narrowed else package.counts
            bars = add_counts(row.numbers.bars for row in members)
            rows.append(Row(group, letters(package.title), _numbers(counts, bars)))
        return rows


class MadeRows:
    """Makes a run's rows once, so that a key press in the filter box only searches them."""

    def __init__(self, view: RunView) -> None:
        self._view = view
        self._numbers: dict[tuple[str, int], Numbers] = {}
        self.methods = cache(self._methods)
        self.of_class = cache(self._of_class)

    def methods_named(self, owner: Class, prefix: str) -> list[Row[Method]]:
        rows = []
        for method in owner.methods:
            searched = letters(f"{prefix}.{without_parameters(method.display)}")
            rows.append(Row(method, searched, self._of_method(method), sys.intern(method.display.lower())))
        return rows

    def _methods(self, owner: Class) -> list[Row[Method]]:
        return self.methods_named(owner, owner.name)

    def _of_method(self, method: Method) -> Numbers:
        counts = method.hits.counts
        alike = (method.operation, id(counts))  # methods that count alike share their Counts
        if alike not in self._numbers:
            self._numbers[alike] = _numbers(counts, Counts({method.operation or NO_OPERATION: marks.entered(method)}))
        return self._numbers[alike]

    def _of_class(self, owner: Class, operation: str) -> Row[Group]:
        methods = [row.numbers for row in self.methods(owner) if not operation or row.thing.operation == operation]
        counts = class_counts(each.counts for each in methods) if operation else owner.counts
        group = Group(owner.name, self._view.classes.key_of[owner], [owner])
        return Row(group, letters(owner.qualified), _numbers(counts, add_counts(each.bars for each in methods)))


def _numbers(counts: Counts, bars: Counts) -> Numbers:
    return Numbers(counts, any(each.missed for each in bars.values()), bars)
