"""Tells whether two runs measured the same thing, so that a difference between their totals is a change."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import OUTSIDE


class RunExtent(NamedTuple):
    """Holds what a run looked at. A run does not name its project, so that is told by the names in it."""

    kinds: frozenset[str]
    sources: frozenset[str]
    names: frozenset[str]  # of its messages and its files of code
    outside: frozenset[str]  # the names of what the project has, and the run was not asked to look at
    has_own_code: bool

    def is_like(self, other: RunExtent) -> bool:
        """Tells whether both have one kind of evidence, from the same sources, of mostly the same names."""
        return (
            (self.kinds, self.sources, self.has_own_code) == (other.kinds, other.sources, other.has_own_code)
            and 2 * len(self.names & other.names) >= max(len(self.names), len(other.names))
            and self.names.isdisjoint(other.outside - other.names)
            and other.names.isdisjoint(self.outside - self.names)
        )

    def may_be_part_of(self, other: RunExtent) -> bool:
        """Tells whether a run that failed or was narrowed could have been like the other, had it been whole."""
        return self.kinds == other.kinds and 2 * len(self.names & other.names) >= len(self.names)


def extent_of(run: Run) -> RunExtent:
    names = {each.name for each in run.messages()} | {each.message for each in run.verdicts}
    return RunExtent(
        frozenset(run.scope.kinds),
        frozenset(each.name for each in run.sources()),
        frozenset(names | {each.path for each in run.files}),
        frozenset(run.scope.omitted(OUTSIDE)),
        any(not each.generated for each in run.classes()),
    )
