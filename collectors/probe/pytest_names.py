"""Tells the probe which test pytest is running."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

import pytest

from protocov.collectors.probe import journal
from protocov.collectors.probe.secrets import masked_command, note_environment, test_name


class TestNames:
    def __init__(self, switch_test: Callable[[str], None]) -> None:
        self._switch_test = switch_test
        # Not empty when a test started this pytest. An xdist worker gets the empty name of its controller.
        self._outside = self._running = journal.test
        self._item: pytest.Item | None = None

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        if items and not self._outside and _selects_for_this_run(items[0].config):
            journal.record("deselected", [test_name(item.nodeid) for item in items])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Naming a test, or rerunning the failed ones, leaves out tests that are never collected."""
        config = session.config
        note_environment()
        if not self._outside and (any("::" in each for each in config.args) or getattr(config.option, "lf", False)):
            journal.record("deselected", [f"all but {' '.join(masked_command(config.args)) or 'the last failures'}"])

    # A wrapper, since a plugin that runs the test itself, as pytest-forked does, ends the calls of plain hooks.
    # Not `wrapper=True`, which the pluggy beside pytest 7 may not know.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, None]:
        """A test lasts until the next one starts, which halves the switches."""
        self._begin(item)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """A plugin may set a test up again for a rerun, or have a loop of its own that never starts the protocol."""
        if item is not self._item or self._running != journal.test:
            self._begin(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._switch(self._outside)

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

    def _begin(self, item: pytest.Item) -> None:
        self._item, self._running = item, test_name(item.nodeid)
        self._switch(self._running)

    def _switch(self, name: str) -> None:
        if name != journal.test:
            self._switch_test(name)


def _selects_for_this_run(config: pytest.Config) -> bool:
    """Markers, and a `-k` in the project's own settings, say what the suite is. They do not narrow it."""
    has_keyword = config.option.keyword and not any(each.startswith("-k") for each in config.getini("addopts"))
    return bool(has_keyword or any(getattr(config.option, name, None) for name in ("stepwise", "splits")))
