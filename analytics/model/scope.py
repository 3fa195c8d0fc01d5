"""What a run looked at, and what it did not. What it did not look at is unknown: never passed, removed or lost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Each kind of evidence, with the command that gets it.
COMMANDS = {
    "run": "protocov run -- COMMAND",
    "mutate": "protocov run --mutate -- COMMAND",
    "audit": "protocov run --audit -- COMMAND",
    "import": "protocov import REPORT",
    "proxy": "protocov proxy --to HOST:PORT -- COMMAND",
    "roundtrip": "protocov roundtrip SCHEMA",
}

# The causes of an omission, and what it then names.
SHARD = "shard"  # the part that the run does hold, as "2/4"
SINCE = "since"  # the git reference
DESELECTED = "deselected"  # a test that was left out for this run only
UNREAD = "unread"  # a file or module that was wanted and could not be read
UNRECORDED = "unrecorded"  # a sentence on the processes that could not be followed
OUTSIDE = "outside"  # a file, module or message of the project that the run was not asked to look at


class Omission(NamedTuple):
    kind: str  # of the evidence that lacks it
    cause: str
    what: str


@dataclass
class Scope:
    kinds: set[str] = field(default_factory=set)
    omissions: set[Omission] = field(default_factory=set)
    exclusions: dict[str, str] = field(default_factory=dict)  # those in force when it was recorded, with their reasons
    inferred: bool = False  # from a format that stored no scope, so its omissions and exclusions are not known

    def omit(self, kind: str, cause: str, names: Iterable[str]) -> None:
        self.omissions.update(Omission(kind, cause, name) for name in names)

    def omitted(self, *causes: str) -> list[str]:
        return sorted({each.what for each in self.omissions if each.cause in causes})


def in_order(kinds: Iterable[str]) -> list[str]:
    return sorted(kinds, key=list(COMMANDS).index)


def shard_names(shards: list[str]) -> str:
    return " and ".join(f"shard {shard.replace('/', ' of ')}" for shard in shards)


def merged_scope(scopes: Sequence[Scope]) -> Scope:
    """Returns the scope of these runs together. What any of them looked at is no longer left out."""
    merged = Scope(
        kinds={kind for each in scopes for kind in each.kinds},
        exclusions=dict(sorted(pair for each in scopes for pair in each.exclusions.items())),
        inferred=any(each.inferred for each in scopes),
    )
    for kind in merged.kinds:
        parts = [{one for one in each.omissions if one.kind == kind} for each in scopes if kind in each.kinds]
        merged.omissions |= _still_omitted(parts)
    return merged


def _still_omitted(parts: list[set[Omission]]) -> set[Omission]:
    omissions = set[Omission]().union(*parts)
    in_all = set.intersection(*({each.what for each in part} for part in parts))
    causes_in_all = set.intersection(*({each.cause for each in part} for part in parts))
    shards = {each.what for each in omissions if each.cause == SHARD}
    counts = {int(shard.partition("/")[2]) for shard in shards}
    if any(sum(shard.endswith(f"/{count}") for shard in shards) == count for count in counts):
        causes_in_all.discard(SHARD)

    def remains(omission: Omission) -> bool:
        if omission.cause in (SHARD, SINCE):
            return omission.cause in causes_in_all
        return omission.cause == UNRECORDED or omission.what in in_all

    return set(filter(remains, omissions))
