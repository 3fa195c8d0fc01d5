"""Decides whether a test notices a site's mutant. A failure counts only if the same tests pass without the mutant."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from protocov.collectors.mutation.orders import SURVEY, TRIAL, Orders, Target, file_of
from protocov.collectors.mutation.runner import Runner
from protocov.collectors.mutation.stages import COLLECTING
from protocov.collectors.mutation.suite import Suite, limit_for
from protocov.collectors.recording.journals import read_journals
from protocov.collectors.recording.sites import Access, TracedSite, accesses_in


class Undecidable(Exception):
    """Its text says why, and completes "N sites could not be tried, because"."""


class Judge:
    """Several jobs share one. Each passes its own runner."""

    def __init__(self, suite: Suite) -> None:
        self.left_out: set[str] = set()  # of trials with chosen tests
        self.left_out_of_whole: set[str] = set()
        self.noticed_by: dict[TracedSite, str] = {}
        self._suite = suite
        self._command_repeats = True
        self._collects_again = True  # some test files cannot be imported twice
        self._last_noticed: dict[tuple[str, str], int] = {}  # by file and test, counted in verdicts
        # The controls that passed, each with the verdicts that have relied on it since.
        self._controls: dict[Orders, list[TracedSite]] = {}
        self._trusted: set[str] = set()
        self._survey_lock = threading.Lock()
        self._survey: _Survey | None = None

    def by_its_tests(self, site: TracedSite, runner: Runner) -> bool | None:
        """None if it takes the whole command to tell."""
        tests = self._suite.tests_for(site.accesses)
        if tests is None:
            return None
        if any(each.during.startswith(COLLECTING) for each in site.accesses):
            # Any other test may have imported what that file has made, so only a failure is final.
            return self._is_noticed(site, tests, runner, collects_again=True) or None
        if self._is_noticed(site, self._likeliest_first(site, tests), runner):
            return True
        if self.left_out.intersection(tests) or self._surveyed(runner).shows_shared_state(site, tests):
            return None
        return False

    def by_whole_command(self, site: TracedSite, runner: Runner) -> bool:
        while self._command_repeats:
            control = Orders(TRIAL, None, None, tuple(sorted(self.left_out_of_whole)))
            failed = self._try(site, control, runner)
            if failed is None:
                return False
            if self._confirms(control, site, failed, runner):
                return True
        raise Undecidable("the command fails when it is run again, also without a mutant")

    def withdrawn(self, runner: Runner) -> list[TracedSite]:
        """Runs the controls once more. A mutant may have left a file behind that has failed them ever since."""
        relied_on = {control: sites for control, sites in self._controls.items() if sites}
        self._controls = {control: [] for control in self._controls}
        # Nearly always they all pass, which one trial can show.
        tests = {test for control in relied_on for test in control.tests or ()}
        if tests and runner.run(Orders(TRIAL, tests=self._suite.in_order(tests))).passed:
            return []
        failing = [control for control in relied_on if not self._passes(control, runner)]
        for control in failing:
            del self._controls[control]
        return [site for control in failing for site in relied_on[control]]

    def _likeliest_first(self, site: TracedSite, tests: tuple[str, ...]) -> tuple[str, ...]:
        """Tests that gave the site a value, and among them those that have just noticed a line of its file."""
        with_values = site.tests("populated")
        return tuple(
            sorted(tests, key=lambda test: (test not in with_values, -self._last_noticed.get((site.path, test), 0)))
        )

    def _is_noticed(
        self, site: TracedSite, tests: tuple[str, ...], runner: Runner, collects_again: bool = False
    ) -> bool:
        while usable := tuple(test for test in tests if test not in self.left_out):
            if collects_again and not self._collects_again:
                break
            control = Orders(TRIAL, tests=usable, collects_again=collects_again)
            failed = self._try(site, control, runner)
            if failed is None:
                break
            if failed in usable:
                control = control._replace(tests=usable[: usable.index(failed) + 1])
            if self._confirms(control, site, failed, runner):
                self._last_noticed[site.path, failed] = len(self.noticed_by)
                return True
        return False

    def _try(self, site: TracedSite, control: Orders, runner: Runner) -> str | None:
        """None if nothing failed, or else the test that did, where that is known."""
        ways = list({(tuple(each.position), each.steps) for each in site.accesses})
        trial = control._replace(target=Target(site.owner, site.name, site.operation, ways))
        outcome = runner.run(trial)
        if outcome.timed_out:
            # It is no hang if the machine has become that much busier since the clean run.
            limit = limit_for(runner.run(control).seconds)
            if limit > 1.5 * outcome.seconds:
                outcome = runner.run(trial, limit)
        if outcome.broken:
            raise Undecidable(f"their mutants could not be made ({outcome.broken})")
        return None if outcome.passed else "".join(outcome.failed[:1])

    def _confirms(self, control: Orders, site: TracedSite, failed: str, runner: Runner) -> bool:
        if control in self._controls:
            self._controls[control].append(site)
        else:
            # Twice at first, for a test that trips over what it has left behind and so fails every other time.
            times = 1 if failed in self._trusted else 2
            if not all(self._passes(control, runner) for _ in range(times)):
                return False
            self._trusted.add(failed)
            self._controls.setdefault(control, [])
        self.noticed_by[site] = failed
        return True

    def _passes(self, control: Orders, runner: Runner) -> bool:
        outcome = runner.run(control)
        if outcome.passed:
            return True
        if control.collects_again:
            self._collects_again = False
        elif control.tests:
            if not runner.fails_only_in_forks(control):
                self.left_out.update(outcome.failed or control.tests)
        elif set(outcome.failed) - set(control.left_out):
            self.left_out_of_whole.update(outcome.failed)
        else:
            self._command_repeats = False
        return False

    def _surveyed(self, runner: Runner) -> _Survey:
        with self._survey_lock:
            self._survey = self._survey or _Survey(self._suite, runner)
            return self._survey


class _Survey:
    """The suite once more, backwards. What differs from the clean run shows state that tests share.

    A site behind a cache is reached by the first test that needs it, and may be asserted by any later one.
    """

    def __init__(self, suite: Suite, runner: Runner) -> None:
        outcome = runner.run(Orders(SURVEY, None, suite.tests[::-1]))
        self._dependent_files = set(map(file_of, outcome.failed))
        self._reached_by = _reached_by(accesses_in(read_journals(runner.folder).facts))

    def shows_shared_state(self, site: TracedSite, tests: Iterable[str]) -> bool:
        if not self._dependent_files.isdisjoint(map(file_of, tests)):
            return True
        return any(self._reached_by[way] != users for way, users in _reached_by(site.accesses).items())


def _reached_by(accesses: Iterable[Access]) -> dict[tuple[Any, ...], set[str]]:
    """The tests and shared fixtures that ran each instruction."""
    found: dict[tuple[Any, ...], set[str]] = defaultdict(set)
    for each in accesses:
        found[each.instruction, each.operation, each.steps] |= {each.during} if each.during else each.tests
    return found
