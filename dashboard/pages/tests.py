"""What one test touches, and which tests touch a field or a method's line."""

from __future__ import annotations

import collections
from functools import cache, lru_cache
from typing import NamedTuple

from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.lines import line_statuses
from protocov.dashboard.grid import Number, Text, grid
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.view import RunView


class _Test(NamedTuple):
    name: str
    methods: int
    fields: int


class _Touch(NamedTuple):
    name: str
    kind: str
    how: str
    link: str


def tests(request: Request) -> Page:
    view = request.view
    if not view.tests:
        raise NotFound("This run names no tests. Tests are told apart under pytest and unittest; JaCoCo XML has none.")
    if request.name:
        return _one_test(request)
    title, wanted = _touching(request)
    word = request.query.get("q", "").lower()
    found = [each for each in _summaries(view) if (wanted is None or each.name in wanted) and word in each.name.lower()]
    columns: list[Text[_Test] | Number[_Test]] = [
        Text("name", "Test", lambda row: row.name, lambda row: request.link("tests", row.name))
    ]
    if view.classes.all:
        columns.append(Number("methods", "Methods", lambda row: row.methods))
    columns.append(Number("fields", "Fields", lambda row: row.fields))
    crumbs = [] if wanted is None else [("Tests", request.link("tests"))]
    return Page(title, grid(request, found, columns).html, crumbs, request.render("filters", noun="tests", untested=""))


def _touching(request: Request) -> tuple[str, Tests | None]:
    view, query = request.view, request.query
    if name := query.get("field"):
        fields = (each for each in view.run.fields() if each.qualified == name)
        return f"Tests that touch {name}", NO_TESTS.union(*(each.tests() for each in fields))
    file = view.files.by_key.get(query.get("file", ""))
    if file is None:
        return "Tests", None
    line = request.number("line")
    status = line_statuses(file).get(line)
    return f"Tests that run {file.path}:{line}", status.tests if status else NO_TESTS


@lru_cache(maxsize=1)
def _summaries(view: RunView) -> list[_Test]:
    methods: collections.Counter[str] = collections.Counter()
    for hits, count in collections.Counter(method.hits for method in view.methods).items():
        methods.update(dict.fromkeys(hits.all_tests(), count))
    fields = collections.Counter(name for field in view.run.fields() for name in field.tests())
    return [_Test(name, methods[name], fields[name]) for name in view.tests]


def _one_test(request: Request) -> Page:
    view, name = request.view, request.name
    if name not in view.tests:
        raise NotFound(f"No test called {name} touched anything in this run.")
    found = []
    for field in view.run.fields():
        if used := {use.operation for use, names in field.uses.items() if name in names}:
            ordered = [each for each in OPERATIONS if each in used] + sorted(used.difference(OPERATIONS), reverse=True)
            link = request.message_link(field.source, field.owner, field.name)
            found.append(_Touch(field.qualified, "field", ", ".join(ordered), link))
    ran = cache(lambda hits: any(name in names for _, names in hits.tests))
    found += [
        _Touch(f"{each.owner.name}.{each.display}", "method", each.operation, request.method_link(each))
        for each in view.methods
        if ran(each.hits)
    ]
    found = [each for each in found if request.query.get("q", "").lower() in each.name.lower()]
    columns: list[Text[_Touch]] = [
        Text("name", "Touches", lambda row: row.name, lambda row: row.link),
        Text("kind", "Kind", lambda row: row.kind),
        Text("how", "How", lambda row: row.how),
    ]
    top = request.render("filters", noun="fields and methods", untested="")
    return Page(name, grid(request, found, columns).html, [("Tests", request.link("tests"))], top)
