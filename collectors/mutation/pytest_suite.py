"""Records what `mutate` must know of a pytest suite: its order, its times, and who depends on which shared fixture."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from protocov.collectors.mutation import stages
from protocov.collectors.mutation.orders import report
from protocov.collectors.probe import journal
from protocov.collectors.probe.libraries.pytest_ import check_session, fixtures_used
from protocov.collectors.probe.secrets import test_name
from protocov.collectors.probe.unmocked import os


def name_of(item: pytest.Item) -> str:
    return test_name(item.nodeid)


class SuiteRecorder:
    def __init__(self, reports_tests: bool) -> None:
        self._reports_tests = reports_tests
        self._began = 0.0

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if not hasattr(session.config, "workerinput"):  # xdist's workers are one session with their controller
            self._report("session")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, None]:
        if not isinstance(collector, pytest.Module):
            yield
            return
        stages.enter(stages.COLLECTING + collector.nodeid, str(collector.path))
        yield
        stages.enter("")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        journal.attempt("the ends of shared fixtures in trials", check_session, session)
        self._report("order", [name_of(item) for item in session.items])

    def pytest_runtest_logstart(self) -> None:
        self._began = _now()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.when == "teardown":
            self._report("test", name_of(item), _now() - self._began, fixtures_used(item))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, None]:
        if fixturedef.scope == "function":
            yield
            return
        outer, began = stages.entered, _now()
        # Finalizers run last to first, so these two enclose the fixture's own.
        request.addfinalizer(partial(stages.enter, ""))
        stages.enter(fixturedef.argname)
        yield
        stages.enter(outer)
        request.addfinalizer(partial(stages.enter, fixturedef.argname))
        self._report("fixture", fixturedef.argname, _now() - began)

    def _report(self, *event: object) -> None:
        if self._reports_tests:
            report(journal.folder, *event)


def _now() -> float:
    """Reads a clock that no test fakes."""
    return os.times().elapsed
