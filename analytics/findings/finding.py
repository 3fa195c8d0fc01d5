"""A finding, its kind, and the entries that stand for it in a baseline."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from protocov.analytics.model.code import Class
from protocov.analytics.model.items import NOWHERE, Item, Message, Place
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference
from protocov.analytics.suggest.calls import Calls

if TYPE_CHECKING:
    from protocov.analytics.findings.index import RunIndex

# The sources in which a run can show a kind of finding, each with the kinds of evidence that show it there.
Evidence = Callable[[Run], dict[str, frozenset[str]]]
KEY_ENDING = re.compile(r" and \d+ more \([0-9a-f]{8}\)$")


class Heading(NamedTuple):
    """Findings are listed under these, the lowest rank first."""

    rank: int
    kind: str  # as JSON, and the dashboard's filter, name what is listed here
    title: str
    items: str = "below"  # where a list shows what a finding groups: "below", "inline" or "nowhere"


@dataclass(frozen=True, eq=False)
class Kind:
    word: str  # begins its lines in a baseline, which judges only the kinds that it names
    noun: str  # for counting them: "untested field"
    thing: str  # what it is about, as `diff` names it
    heading: Heading
    evidence: Evidence
    complaint: str  # a clause about an entry's {name} or {about}, or about its finding's {subject}
    remedy: str  # for a finding that has no advice of its own
    unknown: Callable[[RunIndex], Iterable[Entry]] = lambda _: ()  # those that the run can neither show nor rule out
    when_unknown: str = ""  # a sentence on how to learn of those
    movable: re.Pattern[str] | None = None  # splits a name into `what` it is and the `home` that may be renamed
    is_proof: bool = False  # of lost data, so it fails without a baseline, and fewer tests cannot have caused it
    extends: str = ""  # the word of an older kind; a baseline that judges only that one does not fail on this proof
    can_be_accepted: bool = True
    is_judged_if_known: bool = False  # also by a baseline that does not name it, for what that baseline has known
    heeds_strict: bool = False  # `--strict-new-methods` judges it even where it comes with something new

    def line(self, source: str, name: str) -> str:
        return f"{self.word} {source} {name}"


class Entry(NamedTuple):
    """One untested thing, as one line of a baseline. A finding that groups several things has one for each."""

    kind: Kind
    source: str
    name: str
    about: str  # the name of the field, method, site or converter, as `RunIndex.present` has it
    home: str = ""  # the message, file or module that holds it, as a run's omissions name those
    place: Place = NOWHERE  # if that is not the finding's own
    excuses: tuple[str, ...] = ()  # lines that accept it too, since they accept something worse
    comes_with: tuple[str, ...] = ()  # while one of these is new to a baseline, that is judged in its stead
    is_minor: bool = False  # it is listed and compared, but fails no gate

    @property
    def line(self) -> str:
        return f"{self.kind.word} {self.source} {self.name}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Finding:
    heading: Heading
    source: Source | None
    name: str
    problem: str
    list_entries: Callable[[], Iterable[Entry]]  # called on demand, since a run may have a million
    advice: str = ""  # for one in the project's own code, where a bare call would raise the figure and test nothing
    about: Item | Message | Class | Difference | None = None
    message_name: str = ""
    place: Place = NOWHERE  # where it is declared
    sites: tuple[Place, ...] = ()  # where to look in the project's own code, the best first
    function: str = ""  # at the first of those
    counterpart: str = ""  # the member, on that function's other side, that is named like the field
    alike: tuple[Place, ...] = ()  # lines that a baseline cannot tell from that one
    items: Sequence[str] = ()  # the messages, methods or enum values that it groups
    weight: tuple[float, ...] = ()  # larger comes first under a heading
    is_folded: bool = False  # untested, but unlikely to be a bug
    parts: Sequence[Finding] = ()  # the folded ones that it sums up
    replaces: tuple[Heading, ...] = ()  # it says all that a finding under one of these says of the same thing
    example: str = ""  # an input that shows it
    script: str = ""  # what to run or to do about it, where no call can be written
    message: Message | None = None  # with `statements`, the calls on its class that would close it
    statements: Callable[[Calls], Iterable[str]] = lambda _: ()

    @cached_property
    def entries(self) -> list[Entry]:
        """Returns the finding's baseline entries, the worst first."""
        return list(self.list_entries())

    @property
    def kind(self) -> Kind:
        return self.entries[0].kind

    @cached_property
    def key(self) -> str:
        """Returns the first entry's line, with a digest of the others so that it accepts no more than these."""
        first = self.entries[0].line
        others = sorted({each.line for each in self.entries[1:] if first not in each.excuses})
        if not others:
            return first
        return f"{first} and {len(others)} more ({hashlib.sha256(repr(others).encode()).hexdigest()[:8]})"

    @property
    def where(self) -> Place:
        return self.sites[0] if self.sites else self.place


def from_facts(*facts: str) -> Evidence:
    """Returns the evidence of a kind that any source which knows one of these facts can show."""

    def evidence(run: Run) -> dict[str, frozenset[str]]:
        known = {source: tuple(fact for fact in facts if fact in source.facts) for source in run.sources()}
        return {source.name: source.kinds_for(its) for source, its in known.items() if its}

    return evidence


def from_code(counter: str) -> Evidence:
    return lambda run: {source.name: source.recorded_by for source in run.sources() if counter in source.code_counters}
