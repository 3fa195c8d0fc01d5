"""Puts a measured process under `mutate`'s orders."""

from __future__ import annotations

from typing import Any

from protocov.collectors.isolation.inside import RefusalLog
from protocov.collectors.mutation import stages
from protocov.collectors.mutation.mutant import Mutants
from protocov.collectors.mutation.orders import CLEAN, SERVE, Orders, read_orders, report
from protocov.collectors.probe import journal, origins
from protocov.collectors.probe.extensions import Extension
from protocov.collectors.probe.fields import links, traced_fields


def start(folder: str) -> Extension:
    return Mutating()


class Mutating(Extension):
    def __init__(self) -> None:
        origins.follows_builders = True
        traced_fields.stage = stages.current
        orders = obey()
        self.records = orders.kind == CLEAN
        self.left_out = orders.left_out
        self._refusals = None if self.records else RefusalLog(journal.folder)

    def begin_turn(self, test: str) -> None:
        """Whatever the isolation refuses from now on is put down to this test."""
        if self._refusals:
            report(journal.folder, "turn", test, self._refusals.position())

    def join_pytest(self, manager: Any) -> None:
        """A pytest that a test or a fixture has started is only a part of that test."""
        if journal.test or stages.entered:
            return
        from protocov.collectors.mutation.pytest_suite import SuiteRecorder
        from protocov.collectors.mutation.pytest_trials import TrialPlugin

        manager.register(SuiteRecorder(reports_tests=self.records))
        if not self.records:
            manager.register(TrialPlugin(read_orders(journal.folder), self.begin_turn, obey))


def obey() -> Orders:
    """Reads the orders and sets up their mutant. A fork of the pytest that serves does so again."""
    orders = read_orders(journal.folder)
    links.confirm_all()
    mutant = Mutants(orders.targets) if orders.targets else None
    records = orders.kind == CLEAN
    traced_fields.muted = not records
    traced_fields.forget_facts()
    # The pytest that serves keeps track of what it has fetched while collecting, for its forks' sake.
    origins.set_mutant(mutant, records or orders.kind == SERVE or (mutant is not None and mutant.needs_links))
    return orders
