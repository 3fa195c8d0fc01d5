"""Holds what the clean run showed of the tests: which ones a site is tried against, and how long they may take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from protocov.collectors.mutation.orders import MutantTarget, read_events
from protocov.collectors.mutation.stages import COLLECTING
from protocov.collectors.recording.sites import JournalAccess, TracedSite

# Generous, because a trial that is stopped counts as noticed, and the machine may be busier than it was.
_TIMES_SLOWER = 5
_SPARE_SECONDS = 3


class Suite:
    def __init__(self, folder: Path, seconds: float) -> None:
        self._seconds = seconds
        self._test_seconds: dict[str, float] = {}
        self._fixture_seconds: dict[str, float] = {}
        self._users: dict[str, set[str]] = defaultdict(set)  # the tests that depend on each stage
        sessions = 0
        collected: list[str] = []
        for event in read_events(str(folder)):
            match event:
                case ["session"]:
                    sessions += 1
                case ["order", names]:
                    collected = names
                case ["test", name, took, fixtures]:
                    self._test_seconds[name] = took
                    for stage in (*fixtures, COLLECTING + name.partition("::")[0]):
                        self._users[stage].add(name)
                case ["fixture", name, took]:
                    self._fixture_seconds[name] = max(took, self._fixture_seconds.get(name, 0))
        self.is_one_pytest = sessions == 1
        self.tests = tuple(name for name in dict.fromkeys(collected) if name in self._test_seconds)
        self._places = {name: place for place, name in enumerate(self.tests)}

    def tests_for(self, accesses: Iterable[JournalAccess]) -> tuple[str, ...] | None:
        """Returns the tests in order, or None if only the whole command will do, as for a site that runs on import."""
        found: set[str] = set()
        for access in accesses:
            if access.during and not self._users[access.during]:
                return None
            found |= self._users[access.during] if access.during else access.tests
        if not self.is_one_pytest or not found or not found <= self._places.keys():
            return None
        return self.in_order(found)

    def in_order(self, tests: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(tests, key=self._places.__getitem__))

    def time_limit(self, tests: Sequence[str] | None, starts_anew: bool) -> float:
        expected = self._seconds
        if tests is not None:
            # Any test may be the one that sets up a shared fixture.
            expected = sum(map(self._test_seconds.__getitem__, tests)) + sum(self._fixture_seconds.values())
            if starts_anew:
                expected += max(1, self._seconds - sum(self._test_seconds.values()))
        return limit_for(expected)


def target_of(site: TracedSite) -> MutantTarget:
    ways = {(tuple(each.position), each.steps) for each in site.accesses}
    return MutantTarget(site.owner, site.name, site.operation, list(ways))


def limit_for(seconds: float) -> float:
    return _SPARE_SECONDS + _TIMES_SLOWER * seconds
