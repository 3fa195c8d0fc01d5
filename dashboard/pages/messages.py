"""The messages of a run, and for each the matrix of its fields against what can be done with them."""

from __future__ import annotations

from collections import defaultdict
from html import escape
from operator import itemgetter
from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics.columns import field_columns
from protocov.analytics.counter import SLOT, Counter
from protocov.analytics.rollups import FIELD_COLUMNS
from protocov.analytics.tables import Row
from protocov.analytics.text import listing
from protocov.analytics.wording import SOURCES
from protocov.dashboard import figures
from protocov.dashboard.grid import Text, counter_of, grid
from protocov.dashboard.page import NotFound, Page, Request

_CHARTED = 40
_GROUPS = {
    "Write": ("set", "add", "put", "merge"),
    "Read": ("get", "has", "count", "contains"),
    "Erase": ("remove", "clear"),
}
_STOCK_OPERATIONS = {
    "singular": {"set", "get", "clear"},
    "repeated": {"add", "set", "get", "count", "remove", "clear"},
    "map": {"put", "get", "count", "contains", "remove", "clear"},
}
_MARKS = {
    "yes": "✓",
    "no": "✗",
    "tests": "T",
    "inferred": "✓?",
    "lost": "lost",
    "ignored": "ignored",
    "untried": "not tried",
}
_METHODS_COVERED = SLOT["method"] + 1


class _Cell(NamedTuple):
    state: str
    title: str
    link: str = ""
    detail: str = ""

    def html(self) -> str:
        mark = _MARKS[self.state] + (f"<small>{self.detail}</small>" if self.detail else "")
        link = f' href="{escape(self.link)}"' if self.link else ""
        return f'<td><a class="mark {self.state}"{link} title="{escape(self.title)}">{mark}</a>'


def messages(request: Request) -> Page:
    view = request.view
    if not view.messages:
        raise NotFound("This run has no messages. If it came from JaCoCo, the build probably excludes generated code.")
    if not request.name:
        return _index(request)
    if request.name not in view.messages:
        raise NotFound(f"This run has no message called {request.name}. Try the search box.")
    return _Matrix(request, view.messages[request.name]).page()


def _index(request: Request) -> Page:
    view = request.view
    found = list(view.messages.values())
    for word in request.query.get("q", "").lower().split():
        found = [each for each in found if word in each["name"].lower()]
    if request.query.get("untested"):
        found = [each for each in found if each["field_written_missed"] or each["field_read_missed"]]
    names = [Text("name", "Message", itemgetter("name"), lambda row: request.link("messages", row["key"]))]
    names += [Text("source", "Source", lambda row: SOURCES[row["source"]])] * (len(view.run.sources) > 1)
    # Messages share enums, so the total is the run's own and not a sum.
    enums = view.totals.get("enum_value", Counter())
    total = {column: sum(each[column] for each in found) for column in FIELD_COLUMNS}
    total |= {"enum_value_missed": enums.missed, "enum_value_covered": enums.covered}
    table = grid(request, found, names, field_columns(with_enums=enums.total > 0), total)
    counters = ("field_written", "field_read")
    items = [
        figures.Item(
            each["class_name"], request.link("messages", each["key"]), [counter_of(each, name) for name in counters]
        )
        for each in table.shown[:_CHARTED]
    ]
    top = request.render("filters", noun="messages", untested="With gaps only")
    return Page("Messages", table.html, top=top, figure=figures.coverage_bars(items, counters), layout="beside")


class _Matrix:
    def __init__(self, request: Request, message: Row) -> None:
        view = request.view
        self.request = request
        self.message = message
        self.source = message["source"]
        self.fields = view.fields_by_message[message["id"]]
        self.classes = view.classes_by_message[self.source, message["name"]]
        self.methods: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for method in view.methods_of(self.classes):
            self.methods[method["field"], method["operation"]].append(method)
        self.has_trips = self.source != "jacoco" and bool(len(view.run.verdicts))

    def page(self) -> Page:
        request, view, message = self.request, self.request.view, self.message
        cells = [self._cells(field) for field in self.fields]
        present = {operation for each in cells for operation in each}
        groups = _GROUPS | {"Wire": ("serialized", "parsed"), "Round trip": ("survives",)}
        groups = {
            name: shown for name, all_ in groups.items() if (shown := tuple(each for each in all_ if each in present))
        }
        operations = [operation for each in groups.values() for operation in each]
        lines = [
            {
                "field": field,
                "cells": Markup("".join([own[each].html() if each in own else "<td>" for each in operations])),
                "type": field["type"].replace(f"{message['package']}.", "") if message["package"] else field["type"],
                "type_link": request.message_link(self.source, field["type_name"]),
                "tests_link": self._tests_link(field),
                "enum_values": view.values_by_enum.get((self.source, field["type_name"]), ()),
            }
            for field, own in zip(self.fields, cells, strict=True)
        ]
        # A oneof's arms stand together, where its first arm is declared.
        first_arm = {line["field"]["oneof"]: at for at, line in reversed(list(enumerate(lines)))}
        order = sorted(
            range(len(lines)), key=lambda at: first_arm[self.fields[at]["oneof"]] if self.fields[at]["oneof"] else at
        )
        main = request.render(
            "message",
            message=message,
            groups=groups,
            operations=operations,
            lines=[lines[at] for at in order],
            states={cell.state for own in cells for cell in own.values()},
            classes=[(each, counter_of(each, "method")) for each in self.classes],
            holders=view.fields_by_type.get((self.source, message["name"]), ()),
        )
        return Page(message["name"], main, [("Messages", request.link("messages"))])

    def _cells(self, field: Row) -> dict[str, _Cell]:
        origins = defaultdict(set)
        for use in self.request.view.run.uses_by_field[field["id"]]:
            origins[use["operation"]].add(use["origin"])
        cells = {}
        for operation in (each for group in _GROUPS.values() for each in group):
            if methods := self.methods.get((field["name"], operation)):
                cells[operation] = self._method_cell(methods, origins[operation])
            elif origins[operation] or (self.source == "pb2" and operation in _stock_operations(field)):
                cells[operation] = self._fact_cell(field, operation, origins[operation])
        if self.source != "jacoco":
            cells |= {fact: self._fact_cell(field, fact, origins[fact]) for fact in ("serialized", "parsed")}
        if self.has_trips:
            cells["survives"] = self._trip_cell(field)
        return cells

    def _method_cell(self, methods: list[Row], origins: set[str]) -> _Cell:
        missed = [each for each in methods if not each["counts"][_METHODS_COVERED]]
        ran = len(methods) - len(missed)
        # A setter can run and refuse its value, and set_field can write without any setter.
        is_used = bool(origins) or (ran > 0 and self.source == "jacoco")
        state = (
            "no" if not is_used else "inferred" if self.source == "jacoco" and "application" not in origins else "yes"
        )
        names = [f"{each['class']}.{each['display']}" for each in missed or methods]
        title = f"{'Never run' if missed else 'Run'}: {listing(names, 4)}"
        target = (missed or methods)[0]
        link = self.request.method_link(target) or self.request.link(
            "code", self.request.view.classes[target["class_id"]]["key"]
        )
        return _Cell(state, title, link, f"{ran}/{len(methods)}" if is_used and missed else "")

    def _fact_cell(self, field: Row, operation: str, origins: set[str]) -> _Cell:
        if not origins:
            return _Cell("no", f"{operation}: never")
        if origins == {"tests"}:
            return _Cell("tests", f"{operation}: by test code only", self._tests_link(field))
        return _Cell("inferred" if origins == {"inferred"} else "yes", f"{operation}: yes", self._tests_link(field))

    def _trip_cell(self, field: Row) -> _Cell:
        outcomes = self.request.view.outcomes_by_field.get(field["qualified"], ())
        for outcome, state in (("lost", "lost"), ("survived", "yes"), ("ignored", "ignored")):
            if records := sorted(
                {each["record"] or "its accessors" for each in outcomes if each["outcome"] == outcome}
            ):
                return _Cell(
                    state, f"{outcome.capitalize()} through {listing(records, 4)}", self.request.link("roundtrips")
                )
        return _Cell("untried", "No round trip has this field")

    def _tests_link(self, field: Row) -> str:
        is_known = not self.request.is_static and self.request.view.run.tests and self.source != "jacoco"
        return self.request.link("tests", field=field["qualified"]) if is_known else ""


def _stock_operations(field: Row) -> set[str]:
    return _STOCK_OPERATIONS[field["label"]] | ({"has"} if field["has_presence"] else set())
