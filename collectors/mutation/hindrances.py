"""Keeps track of the tests that isolation has got in the way of, and so of the sites that it leaves in doubt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from protocov.analytics.text import listing, plural
from protocov.collectors.isolation.inside import Refusal

_MOST_NOTES = 5


class Hindrances:
    def __init__(self) -> None:
        self._by_test: dict[str, list[Refusal]] = {}  # a file that could not be imported counts as a test

    def add(self, refusals: Mapping[str, list[Refusal]]) -> None:
        for test, found in refusals.items():
            self._by_test.setdefault(test, found)

    def notes(self) -> Iterator[str]:
        """Yields a sentence for each thing that was refused, with the tests that wanted it."""
        tests: dict[Refusal, list[str]] = {}
        for test, refusals in sorted(self._by_test.items()):
            for refusal in refusals:
                tests.setdefault(refusal, []).append(test or "The command")
        for refusal, names in list(tests.items())[:_MOST_NOTES]:
            advice = f"If a mutant can do no harm there, pass {refusal.option}."
            yield f"{listing(names, 3)} tried to {refusal.attempt}, which isolation prevents. {advice}"
        if len(tests) > _MOST_NOTES:
            yield f"Isolation prevented {plural(len(tests) - _MOST_NOTES, 'more such attempt')}."


def among(tests: Iterable[str] | None, refusals: Mapping[str, list[Refusal]]) -> dict[str, list[Refusal]]:
    """Returns the refusals of these tests and of their files, or all of them for None."""
    if tests is None:
        return dict(refusals)
    names = {name for test in tests for name in (test, test.partition("::")[0])}
    return {test: found for test, found in refusals.items() if test in names}
