"""Which lines call each generated method, where compiled code was read."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Message, Place

WORDS = {
    "ran": "from a line that ran",
    "unknown": "from lines that may have run",
    "unreached": "only from lines that did not run",
    "never": "never",
}


class Called(NamedTuple):
    owner: str
    method: str
    callers: dict[Place, bool | None]  # each with whether it ran

    @property
    def state(self) -> str:
        """Returns how far tests got with an RPC, as one of the keys of WORDS."""
        ran = set(self.callers.values())
        return "ran" if True in ran else "unknown" if None in ran else "unreached" if ran else "never"


def called_methods(message: Message) -> list[Called]:
    """Returns the Builder's methods first. A line that any shard ran has run."""
    found = []
    for (owner, method), calls in grouped(message.calls, lambda each: (each.owner, each.method)).items():
        ordered = sorted(
            (each for each in calls if each.path), key=lambda e: (e.path, e.line, e.ran is not None, e.ran)
        )
        found.append(Called(owner, method, {Place(each.path, each.line): each.ran for each in ordered}))
    return sorted(found, key=lambda each: (not each.owner.endswith(".Builder"), each.owner, each.method))
