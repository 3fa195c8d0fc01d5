"""Decides whether a test notices a site's mutant. A failure counts only if the same tests pass without the mutant."""

from __future__ import annotations

from collections.abc import Container
from itertools import chain

from protocov.collectors.isolation.inside import Refusal, refused_write
from protocov.collectors.mutation.hindrances import Hindrances, among
from protocov.collectors.mutation.orders import TRIAL, Orders
from protocov.collectors.mutation.runner import Runner, TrialOutcome
from protocov.collectors.mutation.stages import COLLECTING
from protocov.collectors.mutation.suite import Suite, limit_for, target_of
from protocov.collectors.recording.sites import TracedSite

_RUNS_IN_DOUBT = 4  # for a test that has given some sign of failing by chance
_HINDERED = "isolation got in the way of a test that might have noticed"
_Refusals = dict[str, list[Refusal]]  # by test


class Undecidable(Exception):
    """Says why a site has no verdict. Its text completes "N sites could not be tried, because"."""


class Judge:
    """Decides whether the tests notice a mutant. Several jobs share one, and each passes its own runner."""

    def __init__(self, suite: Suite) -> None:
        self.left_out: set[str] = set()  # of trials with chosen tests
        self.left_out_of_whole: set[str] = set()
        self.noticed_by: dict[TracedSite, str] = {}
        self.hindrances = Hindrances()
        self._suite = suite
        self._blocked: _Refusals = {}  # the tests that fail without a mutant, having been refused something
        self._unseen_writes: _Refusals = {}  # those that do so after a write, which another program may have to see
        self._usual_refusals: dict[Orders, _Refusals] = {}  # of the controls that passed
        self._command_repeats = True
        self._collects_again = True  # some test files cannot be imported twice
        self._last_noticed: dict[tuple[str, str], int] = {}  # by file and test, counted in verdicts
        # The controls that passed, each with the verdicts that have relied on it since.
        self._controls: dict[Orders, list[TracedSite]] = {}
        self._trusted: set[str] = set()
        self._passed: set[Orders] = set()  # at least once
        self._flaky: set[str] = set()  # the tests that have both passed and failed in one control
        self._unsteady: set[str] = set()  # those that have done so with one mutant
        self._newly_doubted: set[str] = set()  # of either kind

    def by_its_tests(self, site: TracedSite, runner: Runner) -> bool | None:
        """Tells whether the site's own tests notice its mutant, or returns None if that takes the whole command."""
        tests = self._suite.tests_for(site.accesses)
        if tests is None:
            return None
        if any(each.during.startswith(COLLECTING) for each in site.accesses):
            # Any other test may have imported what that file has made, so only a failure is final.
            return self._is_noticed(site, tests, runner, collects_again=True) or None
        is_noticed = self._is_noticed(site, self._likeliest_first(site, tests), runner)
        # A test that is left out here may pass behind the others.
        if not is_noticed and (self.left_out - self._flaky).intersection(tests):
            return None
        return is_noticed

    def by_whole_command(self, site: TracedSite, runner: Runner) -> bool:
        while self._command_repeats:
            control = Orders(TRIAL, left_out=tuple(sorted(self.left_out_of_whole)))
            outcome = self._try(site, control, runner)
            if outcome.passed:
                hindered = outcome.refusals | self._blocked | among(self.left_out_of_whole, self._unseen_writes)
                self._rule_out_isolation(among(self._suite.tests_for(site.accesses), hindered))
            if outcome.passed and not outcome.reached_mutant and not self.left_out_of_whole:
                raise Undecidable("the command no longer gets there, as after an edit or with a cache on disk")
            if outcome.passed or not self._fails_each_time(site, control, outcome, runner):
                return False
            failed = _first_failure(outcome)
            if self._confirms(control, site, failed, runner):
                self._rule_out_isolation(self._new_refusals(control, outcome))
                self.noticed_by[site] = failed
                return True
        self._rule_out_isolation(self._blocked)
        raise Undecidable("the command fails when it is run again, also without a mutant")

    def withdrawn(self, runner: Runner) -> list[TracedSite]:
        """Returns the sites to try again, whose noticing test has since failed without a mutant, or by chance."""
        sites = self._relying_on_spoilt_controls(runner)
        sites += [site for site, test in self.noticed_by.items() if test in self._newly_doubted]
        self._newly_doubted.clear()
        for site in sites:
            self.noticed_by.pop(site, None)
        return list(dict.fromkeys(sites))

    def unexplained_failures(self) -> list[str]:
        """Returns the tests that were left out for another reason than isolation."""
        return sorted((self.left_out | self.left_out_of_whole) - self._blocked.keys())

    def _relying_on_spoilt_controls(self, runner: Runner) -> list[TracedSite]:
        """Runs the controls once more. Where isolation is open, a mutant may have spoilt a file or a server."""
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
    ) -> bool | None:
        """Tells whether these tests notice the mutant, or returns None if they no longer reach the site."""
        by_chance: set[str] = set()
        hindered: _Refusals = {}  # with this mutant
        is_reached = True
        while usable := _without(tests, self.left_out, by_chance, hindered):
            if collects_again and not self._collects_again:
                break
            control = Orders(TRIAL, tests=usable, collects_again=collects_again)
            outcome = self._try(site, control, runner)
            if outcome.passed:
                hindered |= outcome.refusals
                is_reached = outcome.reached_mutant
                break
            failed = _first_failure(outcome)
            if failed in usable:
                control = control._replace(tests=usable[: usable.index(failed) + 1])
            if not self._fails_each_time(site, control, outcome, runner):
                by_chance.update([failed] if failed in usable else usable)
                self._passed.add(control)  # even with the mutant
                self._passes(control, runner, _RUNS_IN_DOUBT)  # for the sake of other sites
            elif self._confirms(control, site, failed, runner):
                if not (refused := self._new_refusals(control, outcome)):
                    self.noticed_by[site] = failed
                    self._last_noticed[site.path, failed] = len(self.noticed_by)
                    return True
                hindered |= dict.fromkeys([failed] if failed in usable else usable, refused[failed])
        self._rule_out_isolation(among(tests, hindered | self._blocked))
        return False if is_reached else None

    def _rule_out_isolation(self, refusals: _Refusals) -> None:
        if refusals:
            self.hindrances.add(refusals)
            raise Undecidable(_HINDERED)

    def _new_refusals(self, control: Orders, outcome: TrialOutcome) -> _Refusals:
        """A test that the mutant has sent elsewhere may have failed only because it could not get there."""
        test = _first_failure(outcome)
        usual = {each for found in self._usual_refusals.get(control, {}).values() for each in found}
        own = outcome.refusals.get(test, []) if test else list(chain(*outcome.refusals.values()))
        new = [each for each in own if each not in usual]
        return {test: new} if new else {}

    def _try(self, site: TracedSite, control: Orders, runner: Runner) -> TrialOutcome:
        trial = control._replace(targets=(target_of(site),))
        outcome = runner.run(trial)
        if outcome.timed_out:
            # It is no hang if the machine has become that much busier since the clean run.
            limit = limit_for(runner.run(control).seconds)
            if limit > 1.5 * outcome.seconds:
                outcome = runner.run(trial, limit)
        if outcome.broken:
            raise Undecidable(f"no mutant could be made ({outcome.broken})")
        return outcome

    def _fails_each_time(self, site: TracedSite, control: Orders, first: TrialOutcome, runner: Runner) -> bool:
        failed = _first_failure(first)
        if first.failed_again is False or failed in self.left_out or failed in self._unsteady:
            times = _RUNS_IN_DOUBT
        elif first.failed_again or first.timed_out:
            times = 0
        else:
            times = 1
        if not any(self._try(site, control, runner).passed for _ in range(times)):
            return True
        if failed not in self._unsteady:
            self._unsteady.add(failed)
            self._newly_doubted.add(failed)
        return False

    def _confirms(self, control: Orders, site: TracedSite, failed: str, runner: Runner) -> bool:
        if control in self._controls:
            self._controls[control].append(site)
        else:
            # Twice at first, for a test that trips over what it has left behind and so fails every other time.
            times = 1 if failed in self._trusted else 2
            if not self._passes(control, runner, times):
                return False
            self._trusted.add(failed)
            self._controls.setdefault(control, [])
        return True

    def _passes(self, control: Orders, runner: Runner, times: int = 1) -> bool:
        for _ in range(times):
            outcome = runner.run(control)
            if not outcome.passed:
                self._leave_out(control, outcome, runner)
                return False
            self._passed.add(control)
            self._usual_refusals[control] = outcome.refusals
        return True

    def _leave_out(self, control: Orders, outcome: TrialOutcome, runner: Runner) -> None:
        # A runner other than pytest does not say which tests failed.
        failed = outcome.failed or list(control.tests or filter(None, outcome.refusals))
        if blocked := among(outcome.failed or None, outcome.refusals):
            self._blocked |= dict.fromkeys(failed, blocked[""]) if "" in blocked and control.tests else blocked
            self.hindrances.add(blocked)
        elif outcome.discarded and control.tests and control not in self._passed:
            self._unseen_writes |= {test: list(map(refused_write, outcome.discarded[:1])) for test in failed}
        if control in self._passed and outcome.failed:
            self._newly_doubted |= set(outcome.failed) - self._flaky
            for tests in (self._flaky, self.left_out, self.left_out_of_whole):
                tests.update(outcome.failed)
        if control.collects_again:
            self._collects_again = False
        elif control.tests:
            if blocked or control in self._passed or not runner.fails_only_in_forks(control):
                self.left_out.update(failed)
        elif set(failed) - set(control.left_out):
            self.left_out_of_whole.update(failed)
        else:
            self._command_repeats = False


def _without(tests: tuple[str, ...], *groups: Container[str]) -> tuple[str, ...]:
    return tuple(test for test in tests if not any(test in group for group in groups))


def _first_failure(outcome: TrialOutcome) -> str:
    """Returns the first test that failed, or "" if the runner does not name its tests."""
    return outcome.failed[0] if outcome.failed else ""
