"""Finds the sites whose own tests pass without them, but that a later test may depend on.

A site behind a cache is reached by the first test that needs it, and any later one may assert it. So it is with
whatever else one test leaves for another, in memory or in a file. Nearly always there is no such site, which one run
of the suite can show: with all the surviving mutants at once.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from protocov.analytics.measure.rollups import grouped
from protocov.collectors.mutation.orders import SWEEP, Orders
from protocov.collectors.mutation.runner import Runner, TrialOutcome
from protocov.collectors.mutation.suite import Suite, target_of
from protocov.collectors.recording.sites import TracedSite


class SharedState:
    def __init__(self, suite: Suite, runner: Runner) -> None:
        self._suite = suite
        self._runner = runner
        self._explained: set[str] = set()  # tests whose failure does not come from another test's state

    def suspects(self, survivors: Sequence[TracedSite], with_caches: Container[str]) -> list[TracedSite]:
        """Two mutants hide each other from a test that compares them, so those of one field are also tried apart.

        So are those of all the fields that have a site in a file of `with_caches`.
        """
        cached = {site.name for site in survivors if site.path in with_caches}
        groups = grouped(survivors, lambda site: site.name in cached or site.name).values()
        found = set(self._suspects(survivors))
        for bit in range((max(map(len, groups)) - 1).bit_length()):
            noticed = set(self._suspects([site for sites in groups for at, site in enumerate(sites) if at >> bit & 1]))
            found.update(site for sites in groups if not noticed.isdisjoint(sites) for site in sites)
        return [site for site in survivors if site in found]

    def _suspects(self, survivors: Sequence[TracedSite]) -> list[TracedSite]:
        together = self._sweep(survivors, self._suite.tests)
        if together.passed:
            return []
        without_mutants = self._sweep((), self._suite.tests)
        if not without_mutants.finished:
            return list(survivors)
        self._explained = set(without_mutants.failed)
        if together.finished:
            self._explained |= self._failing_of_own_sites(survivors, set(together.failed) - self._explained)
        return self._bisect(survivors) if self._is_unexplained(together) else []

    def _failing_of_own_sites(self, survivors: Sequence[TracedSite], failed: set[str]) -> set[str]:
        """Two lines may write the same value, so that a test misses neither alone."""
        own = [site for site in survivors if not failed.isdisjoint(self._suite.tests_for(site.accesses) or ())]
        if not own:
            return set()
        tests = self._suite.in_order(failed)
        return set(self._sweep(own, tests).failed) - set(self._sweep((), tests).failed)

    def _bisect(self, sites: Sequence[TracedSite]) -> list[TracedSite]:
        if len(sites) == 1:
            return list(sites)
        halves = sites[: len(sites) // 2], sites[len(sites) // 2 :]
        failing = [half for half in halves if self._is_unexplained(self._sweep(half, self._suite.tests))]
        return [site for half in failing for site in self._bisect(half)]

    def _is_unexplained(self, outcome: TrialOutcome) -> bool:
        return not outcome.finished or not self._explained.issuperset(outcome.failed)

    def _sweep(self, sites: Sequence[TracedSite], tests: tuple[str, ...]) -> TrialOutcome:
        return self._runner.run(Orders(SWEEP, tuple(map(target_of, sites)), tests))
