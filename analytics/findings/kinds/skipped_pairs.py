"""Pairs of converters that `audit` found and could not try. A pair that breaks altogether ends up here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind
from protocov.analytics.findings.index import AUDIT, RunIndex, converter_of
from protocov.analytics.findings.kinds.losses import in_audits
from protocov.analytics.measure.names import one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Place
from protocov.analytics.model.verdicts import Verdict

SKIPPED = Kind(
    word="skipped",
    noun="skipped pair",
    thing="roundtrip",
    heading=Heading(115, "pair", "Converters that could not be audited"),
    evidence=in_audits,
    complaint="round trip of {name} is impossible",
    remedy="Make the two functions each other's reverse, or add a test that calls them.",
    movable=re.compile(r"(?P<what>\S+) through (?P<home>.+)"),
)
KINDS = (SKIPPED,)


def find(index: RunIndex) -> Iterator[Finding]:
    if index.operations:
        return
    skipped = (verdict for verdict in index.run.verdicts if verdict.audited and verdict.status == "skipped")
    for name, (verdict, *_) in grouped(skipped, lambda each: f"{each.message} through {converter_of(each)}").items():
        yield Finding(
            heading=SKIPPED.heading,
            source=None,
            name=verdict.message,
            problem=f"{converter_of(verdict)} was skipped: {verdict.reason}",
            list_entries=partial(_entries, one_line(name), verdict),
            message_name=verdict.message,
            sites=(Place(verdict.path, verdict.line),) if verdict.path else (),
            is_folded=True,
        )


def _entries(name: str, verdict: Verdict) -> list[Entry]:
    converter = converter_of(verdict)
    return [Entry(SKIPPED, AUDIT, name, converter, home=converter.partition(":")[0])]
