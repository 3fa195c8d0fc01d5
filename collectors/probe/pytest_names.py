"""Tells the probe which test pytest is running."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from protocov.collectors.probe import journal

if TYPE_CHECKING:
    from protocov.collectors.probe.startup import Probe


def name_tests(manager: pytest.PytestPluginManager, probe: Probe) -> None:
    manager.register(_TestNames(probe))


class _TestNames:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        probe.named_by_pytest = True
        # Not empty when a test started this pytest. An xdist worker gets the empty name of its controller.
        self._outside = self._running = journal.test

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        """A test lasts until the next one starts, which halves the switches."""
        self._running = item.nodeid
        self._switch(item.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._switch(self._outside)

    # Not `wrapper=True`, which the pluggy beside pytest 7 may not know.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, None]:
        """A shared fixture belongs to no test. Which test comes first is an accident, and differs under xdist."""
        if fixturedef.scope == "function":
            yield
            return
        # Not `journal.test`: a fixture that changes its parameter has just been torn down, which ended the test.
        test, self._running = self._running, self._outside
        self._switch(self._outside)
        yield
        self._running = test
        self._switch(test)
        request.addfinalizer(lambda: self._switch(self._outside))

    def _switch(self, name: str) -> None:
        if name != journal.test:
            self._probe.switch_test(name.replace("\0", ""))
