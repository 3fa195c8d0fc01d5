"""Shows what one test touches, and which tests touch an item or a line."""

from __future__ import annotations

import collections
from functools import cache
from typing import NamedTuple

from protocov.analytics.model.facts import FACTS, NOUNS, OPERATIONS
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.items import Item, Rpc, Site, Use
from protocov.analytics.model.lines import line_statuses
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Number, Text
from protocov.dashboard.page import NotFound, Page, PageRequest
from protocov.dashboard.pages.services import tests_by_status
from protocov.dashboard.pages.source import tests_of_line
from protocov.dashboard.rows import Row
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters


class _Test(NamedTuple):
    name: str
    methods: int
    fields: int
    rpcs: int


class _Touched(NamedTuple):
    """Says what the listed tests have in common."""

    title: str
    tests: Tests
    happened: bool  # if only outside any test


class _Touch(NamedTuple):
    name: str
    kind: str
    how: str
    link: str


def tests(request: PageRequest) -> Page:
    view = request.view
    if request.name:
        return _one_test(request)
    subject = _subject(request)
    crumbs = [("Tests", request.link("tests"))] if subject else []
    if subject and not subject.tests:
        problem = marks.NO_SINGLE_TEST if subject.happened else "No test did this, and neither did anything else."
        return Page(subject.title, request.render("empty", problem=problem, way_back=False), crumbs)
    if not view.tests:
        raise NotFound("This run names no tests. They are told apart when pytest or unittest runs under protocov.")
    rows = [row for row in view.kept(_summaries) if not subject or row.thing.name in subject.tests]
    columns: list[Text[_Test] | Number[_Test]] = [
        Text("name", "Test", lambda each: each.name, lambda each: request.test_link(each.name))
    ]
    if view.classes.all:
        columns.append(Number("methods", "Methods", lambda each: each.methods))
    columns.append(Number("fields", "Fields", lambda each: each.fields))
    if any(view.run.rpcs()):
        columns.append(Number("rpcs", "RPCs", lambda each: each.rpcs))
    return Page(subject.title if subject else "Tests", Grid(request, rows, columns).html(), crumbs, filter="tests")


def _subject(request: PageRequest) -> _Touched | None:
    query = request.query
    if name := query.get("field") or query.get("item"):
        return _item_subject(request, name)
    if not (key := query.get("file")):
        return None
    view, line = request.view, request.number("line")
    file = view.files.by_key.get(key)
    if file is None and key not in view.sites_by_path:
        raise NotFound(f"This run holds no source file called {key}.")
    status = line_statuses(file).get(line) if file else None
    sites = [site for site in view.sites_by_path.get(key, []) if site.line == line]
    happened = bool(sites or (status and status.covered))
    return _Touched(f"Tests that run {key}:{line}", tests_of_line(status, sites), happened)


def _item_subject(request: PageRequest, name: str) -> _Touched:
    """Finds the tests of an item. The query may name a `source`, a `fact` or `status`, or a `file` and `line`."""
    query = request.query
    items = [each for each in request.view.run.items() if each.qualified == name]
    items = [each for each in items if query.get("source", each.source.name) == each.source.name]
    if not items:
        raise NotFound(f"This run has nothing called {name}. Try the search box.")
    title, fact = f"Tests that touch {name}", query.get("fact", "")
    if "file" in query:
        items = [each for each in items if each.place == (query["file"], request.number("line"))]
        items = [each for each in items if isinstance(each, Site) and each.operation == query.get("operation")]
        title += f" at {query['file']}:{request.number('line')}"
    else:
        items = [each for each in items if not isinstance(each, Site)]
    if status := query.get("status"):
        found = NO_TESTS.union(*(tests_by_status(each, status) for each in items))
        happened = any(use.detail == status for each in items for use in each.uses)
        return _Touched(f"Tests in which {name} ends with {status}", found, happened)
    if fact not in FACTS:
        return _Touched(title, NO_TESTS.union(*(each.tests() for each in items)), any(each.uses for each in items))
    found = NO_TESTS.union(*(each.tests(fact) for each in items))
    return _Touched(f"Tests in which {name} is {fact}", found, any(each.fact(fact) for each in items))


def _summaries(view: RunView) -> list[Row[_Test]]:
    methods: collections.Counter[str] = collections.Counter()
    for hits, count in collections.Counter(method.hits for method in view.methods).items():
        methods.update(dict.fromkeys(hits.all_tests(), count))
    fields = collections.Counter(name for field in view.run.fields() for name in field.tests())
    rpcs = collections.Counter(name for rpc in view.run.rpcs() for name in rpc.tests())
    return [Row(_Test(name, methods[name], fields[name], rpcs[name]), letters(name)) for name in sorted(view.tests)]


def _one_test(request: PageRequest) -> Page:
    view, name = request.view, request.name
    if name not in view.tests:
        raise NotFound(f"No test called {name} touched anything in this run.")
    rows = []
    for item in view.run.items():
        uses = [use for use, names in item.uses.items() if name in names]
        if used := {_how(item, use) for use in uses}:
            how = [each for each in OPERATIONS if each in used] + sorted(used.difference(OPERATIONS), reverse=True)
            shown = f"{item.place} {item.operation}s {item.qualified}" if isinstance(item, Site) else item.qualified
            rows.append(Row(_Touch(shown, NOUNS[item.kind], ", ".join(how), request.item_link(item)), letters(shown)))
    ran = cache(lambda hits: any(name in names for _, names in hits.tests))
    for method in view.methods:
        if ran(method.hits):
            shown = f"{method.owner.name}.{method.display}"
            touch = _Touch(shown, "method", method.operation, request.method_link(method))
            rows.append(Row(touch, letters(without_parameters(shown))))
    columns: list[Text[_Touch]] = [
        Text("name", "Touches", lambda each: each.name, lambda each: each.link),
        Text("kind", "Kind", lambda each: each.kind, is_minor=True),
        Text("how", "How", lambda each: each.how),
    ]
    return Page(name, Grid(request, rows, columns).html(), [("Tests", request.link("tests"))], filter="by name")


def _how(item: Item, use: Use) -> str:
    # The status says more than that an RPC failed.
    return use.detail if isinstance(item, Rpc) and use.detail else use.operation
