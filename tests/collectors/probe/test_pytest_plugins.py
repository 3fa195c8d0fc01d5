"""Plugins that take over running a test. Each test must keep its own fields and lines."""

import pytest

from protocov.analytics.store.reader import read_run
from support import PYTEST

WORK = """
    import shop_pb2

    def first():
        return shop_pb2.Order(id="1")

    def second():
        return shop_pb2.Order(note="2")

    def third():
        return shop_pb2.Order(cents=3)
"""
SUITE = """
    import os, time
    import pytest, work

    @pytest.fixture(scope="session")
    def shared():
        pass

    def test_first(shared):
        assert work.first().id

    {mark}
    def test_second(shared, request):
        {body}

    def test_third():
        assert work.third().cents
"""
CHECK = "assert work.second().note"
# As pytest-asyncio-cooperative does, it runs the steps of each test without `pytest_runtest_protocol`.
OWN_LOOP = """
    from _pytest.runner import runtestprotocol

    def pytest_runtestloop(session):
        for item, following in zip(session.items, [*session.items[1:], None]):
            runtestprotocol(item, nextitem=following)
        return True
"""
# pytest-forked 1.7 cannot marshal the reports of pytest 9.2.
MEND_FORKED = """
    import pytest_forked

    def serialize_report(report, original=pytest_forked.serialize_report):
        return {name: value for name, value in original(report).items() if name != "_id"} | {"nodeid": report.nodeid}

    pytest_forked.serialize_report = serialize_report
"""
WAYS = {
    "all forked": {"options": ["--forked"]},
    "all forked, under xdist": {"options": ["--forked", "-n", "2"]},
    "one forked": {"mark": "@pytest.mark.forked"},
    "rerun": {"options": ["--reruns", "1"], "body": f"assert request.node.execution_count == 2; {CHECK}"},
    "timeout": {"mark": "@pytest.mark.timeout(1)", "body": f"{CHECK}; time.sleep(60)", "status": 1},
    "subtests": {"body": f"with request.getfixturevalue('subtests').test(part=1): {CHECK}"},
    "a loop of its own": {"conftest": OWN_LOOP},
}


def record(project, options=(), mark="", body=CHECK, conftest="", status=0, ours=()):
    project.with_pb2().write("work.py", WORK)
    project.write("test_work.py", SUITE.format(mark=mark, body=body))
    project.write("conftest.py", conftest or MEND_FORKED)
    result = project.run(*PYTEST, *options, options=["--source", "work.py", *ours], status=status)
    assert "warning:" not in result.stderr
    run = read_run(*project.path.glob(".protocov/*.protocov"))
    fields = {each.name: each.tests() for each in run.fields() if each.tests()}
    lines = {
        each.name: {test for _, tests in each.hits.tests for test in tests}
        for cls in run.classes()
        for each in cls.methods
    }
    return fields, lines


@pytest.mark.parametrize("way", WAYS)
def test_each_test_has_its_fields_and_lines(project, way):
    fields, lines = record(project, **WAYS[way])
    own = {name: {f"test_work.py::test_{name}"} for name in ("first", "second", "third")}
    assert lines == own
    assert fields == {"id": own["first"], "note": own["second"], "cents": own["third"]}


def test_a_timeout_that_ends_the_process_keeps_the_last_test(project):
    fields, lines = record(project, **WAYS["timeout"], options=["--timeout-method=thread"])
    assert fields["note"] == lines["second"] == {"test_work.py::test_second"}


@pytest.mark.parametrize("way", ["all forked", "one forked", "rerun", "subtests"])
def test_mutate_gives_the_same_verdicts(project, way):
    record(project, **WAYS[way], ours=["--mutate"])
    assert [each["asserted"] for each in project.report()["sites"]] == [True] * 3
