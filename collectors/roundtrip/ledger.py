"""Keeps what a search found, and what became of each field."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from protocov.collectors.roundtrip.drafts import Draft, Owner
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS, Finding
from protocov.collectors.roundtrip.plain import Plain
from protocov.collectors.roundtrip.tree import Slot, Tree


@dataclass
class Entry:
    """A finding and its evidence: the message or the record that shows it."""

    finding: Finding
    slot: Slot | None = None
    sample: Plain | None = None
    draft: Draft | None = None
    owner: Owner | None = None  # the attribute of `draft` that differed
    sent: Any = None
    received: Any = None
    error: Exception | None = None

    @property
    def declared(self) -> str:
        return self.slot.declared if self.slot else ""

    @property
    def subject(self) -> str:
        return self.slot.short_path if self.slot else self.finding.field


class Ledger:
    def __init__(self, keeps_every_kind: bool = False) -> None:
        """Without `keeps_every_kind`, only the most telling finding of a field is worth the search."""
        self.keeps_every_kind = keeps_every_kind
        self.samples = 0
        self.tried: set[Slot] = set()
        self.carried: set[Slot] = set()  # those that kept some value
        self.troubled: set[str] = set()  # full names of the fields that differed, ignored or not
        self.damaged: set[str] = set()  # those that differed in more than presence
        self.stamped: set[str] = set()  # those that the converter sets from a clock or at random
        self._said: set[tuple[str, str]] = set()
        self._entries: dict[str, list[Entry]] = {}

    def wants(self, slot: Slot, kind: str) -> bool:
        """Asked before shrinking, which is the costly part."""
        self.troubled.add(slot.declared)
        if kind not in PRESENCE_KINDS:
            self.damaged.add(slot.declared)
        if kind in slot.ignored_kinds:
            return False
        if any("swapped" in self.kinds(each.short_path) for each in slot.holders):
            return False
        known = self.kinds(slot.short_path)
        if self.keeps_every_kind:
            # How unset is treated is said once for a field, at whichever place it showed first.
            is_said = kind in (*PRESENCE_KINDS, "appeared") and (slot.declared, kind) in self._said
            return kind not in known and not is_said
        return all(KINDS.index(kind) < KINDS.index(each) for each in known)

    def add(self, entry: Entry) -> None:
        self._said.add((entry.declared, entry.finding.kind))
        self._entries.setdefault(entry.subject, []).append(entry)

    def kinds(self, subject: str) -> list[str]:
        return [entry.finding.kind for entry in self.entries_of(subject)]

    def entries_of(self, subject: str) -> list[Entry]:
        return self._entries.get(subject, [])

    def every_entry(self) -> list[Entry]:
        return [entry for entries in self._entries.values() for entry in entries]

    def entries(self) -> list[Entry]:
        """One for each field: the kind that explains the others best."""
        best = (min(each, key=lambda entry: KINDS.index(entry.finding.kind)) for each in self._entries.values())
        return sorted(best, key=lambda entry: entry.finding.field)

    def outcomes(self, tree: Tree, losses: list[Entry]) -> dict[str, str]:
        """By each field's full name. A later line outranks an earlier one."""
        outcomes = {slot.declared: "ignored" if slot.ignored or slot.barred else "undecided" for slot in tree.slots()}
        outcomes |= {slot.declared: "survived" for slot in self.tried if not slot.ignored}
        # A difference that was ignored by its kind is still not a survival.
        outcomes |= dict.fromkeys(self.troubled | self.stamped, "ignored")
        for slot in (entry.slot for entry in losses if entry.slot):
            outcomes |= {each.declared: "lost" for each in (*slot.holders, slot)}
        return outcomes
