"""The kinds of finding. To add one, write a module like `enum_values.py` and list it here."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from protocov.analytics.findings.finding import Finding, Kind
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import (
    enum_values,
    fields,
    forgotten,
    losses,
    messages,
    methods,
    misuses,
    rpcs,
    sites,
    skipped_pairs,
    unloaded,
    unreached,
)


class KindModule(Protocol):
    @property
    def KINDS(self) -> Sequence[Kind]: ...

    def find(self, index: RunIndex) -> Iterable[Finding]: ...


MODULES: list[KindModule] = [
    losses,
    skipped_pairs,
    forgotten,
    misuses,
    sites,
    unreached,
    rpcs,
    messages,
    unloaded,
    fields,
    enum_values,
    methods,
]
