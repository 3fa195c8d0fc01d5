"""What one test touches, and which tests touch a field or a method's line."""

from __future__ import annotations

import collections
from functools import cache, lru_cache
from operator import itemgetter

from protocov.analytics.line_status import line_statuses
from protocov.analytics.run import OPERATIONS
from protocov.analytics.run_format import parse_line_tests
from protocov.analytics.tables import Row, rows
from protocov.dashboard.grid import Text, grid
from protocov.dashboard.page import NotFound, Page, Request
from protocov.dashboard.view import RunView


def tests(request: Request) -> Page:
    view, query = request.view, request.query
    if not view.run.tests:
        raise NotFound("This run names no tests. Tests are told apart under pytest and unittest; JaCoCo XML has none.")
    if request.name:
        return _one_test(request)
    title, wanted = _touching(request)
    word = query.get("q", "").lower()
    found = [
        each for each in _summaries(view) if (wanted is None or each["name"] in wanted) and word in each["name"].lower()
    ]
    columns = [Text("name", "Test", itemgetter("name"), lambda row: request.link("tests", row["name"]))]
    columns += [Text("methods", "Methods", itemgetter("methods"), numeric=True)] * bool(view.classes)
    columns += [Text("fields", "Fields", itemgetter("fields"), numeric=True)]
    crumbs = [("Tests", request.link("tests"))] * (wanted is not None)
    return Page(title, grid(request, found, columns).html, crumbs, request.render("filters", noun="tests", untested=""))


def _touching(request: Request) -> tuple[str, set[str] | None]:
    view, run, query = request.view, request.view.run, request.query
    if field := query.get("field"):
        ids = run.fields["id"][run.fields["qualified"] == field]
        return f"Tests that touch {field}", set(
            run.test_names(use["tests"] for each in ids for use in run.uses_by_field[each])
        )
    file = next((each for each in view.files.values() if each["key"] == query.get("file")), None)
    if file is None:
        return "Tests", None
    line, methods = request.number("line"), view.methods_of(view.classes_by_file[file["id"]])
    status = line_statuses(file, methods).get(line)
    return f"Tests that run {file['path']}:{line}", set(run.test_names([status.tests] if status else []))


@lru_cache(maxsize=1)
def _summaries(view: RunView) -> list[Row]:
    run = view.run
    methods: collections.Counter[str] = collections.Counter()
    for line_tests, count in collections.Counter(run.methods["line_tests"]).items():
        methods.update(
            dict.fromkeys(run.method_tests(line_tests), count) if count > 1 else run.method_tests(line_tests)
        )
    fields = collections.Counter(
        name for uses in list(run.uses_by_field.values()) for name in run.test_names(use["tests"] for use in uses)
    )
    return [{"name": name, "methods": methods[name], "fields": fields[name]} for name in run.tests]


def _one_test(request: Request) -> Page:
    view, run, name = request.view, request.view.run, request.name
    if name not in run.tests:
        raise NotFound(f"No test called {name} touched anything in this run.")
    member = str(run.tests.index(name))
    own_sets = {at for at, members in enumerate(run.test_sets) if member in members.split()}
    ran = cache(lambda line_tests: any(test_set in own_sets for _, test_set in parse_line_tests(line_tests)))
    operations = collections.defaultdict(set)
    for use in rows(run.uses[run.uses["tests"].isin(own_sets)]):
        operations[use["source"], use["message"], use["field"]].add(use["operation"])
    order = (*OPERATIONS, "serialized", "parsed")
    found = [
        {
            "name": f"{key[1]}.{key[2]}",
            "kind": "field",
            "how": ", ".join(sorted(used, key=order.index)),
            "link": request.message_link(*key),
        }
        for key, used in operations.items()
    ]
    found += [
        {
            "name": f"{each['class']}.{each['display']}",
            "kind": "method",
            "how": each["operation"],
            "link": request.method_link(each),
        }
        for each in view.methods
        if ran(each["line_tests"])
    ]
    found = [each for each in found if request.query.get("q", "").lower() in each["name"].lower()]
    columns = [
        Text("name", "Touches", itemgetter("name"), itemgetter("link")),
        Text("kind", "Kind", itemgetter("kind")),
        Text("how", "How", itemgetter("how")),
    ]
    top = request.render("filters", noun="fields and methods", untested="")
    return Page(name, grid(request, found, columns).html, [("Tests", request.link("tests"))], top)
