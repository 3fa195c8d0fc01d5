"""Keeps the one most telling finding for each field."""

from __future__ import annotations

from protocov.collectors.roundtrip.findings import KINDS, Finding
from protocov.collectors.roundtrip.tree import Slot


class Ledger:
    def __init__(self) -> None:
        self.samples = 0
        self.sent: set[Slot] = set()
        self.troubled: set[str] = set()  # full names of the fields that differed, ignored or not
        self._entries: dict[str, tuple[Finding, str]] = {}

    def wants(self, slot: Slot, kind: str) -> bool:
        """Asked before shrinking, which is the costly part."""
        self.troubled.add(slot.declared)
        if kind in slot.ignored_kinds:
            return False
        holders = (node.above for node in (*slot.node.ancestors, slot.node) if node.above)
        if any(self._kind(each.short_path) == "swapped" for each in holders):
            return False
        known = self._kind(slot.short_path)
        return not known or KINDS.index(kind) < KINDS.index(known)

    def add(self, finding: Finding, slot: Slot | None) -> None:
        self._entries[slot.short_path if slot else finding.field] = (finding, slot.declared if slot else "")

    def has(self, path: str) -> bool:
        return path in self._entries

    def entries(self) -> list[tuple[Finding, str]]:
        """Each finding with the full name of its field, if it has one."""
        return sorted(self._entries.values(), key=lambda entry: entry[0].field)

    def _kind(self, path: str) -> str:
        return self._entries[path][0].kind if path in self._entries else ""
