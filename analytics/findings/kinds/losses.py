"""Data that did not survive a round trip."""

from __future__ import annotations

import collections
import dataclasses
import re
from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind
from protocov.analytics.findings.index import AUDIT, RunIndex, converter_of
from protocov.analytics.measure.losses import Loss, by_fault, loss_groups, rank_of
from protocov.analytics.measure.names import one_line
from protocov.analytics.model.items import NOWHERE, Place
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.calls import comments

HEADING = Heading(10, "lost", "Data lost in a round trip")
_MOST_APART = 3  # lines that lose one field alike; more show a habit, and not as many slips
_MOST_RECORDS = 3  # of a union, whose names would else crowd out the loss


def in_audits(run: Run) -> dict[str, frozenset[str]]:
    """Returns the evidence of audited losses, which compiled code lacks since it makes no round trips."""
    languages = {each.language for each in run.sources()}
    return {AUDIT: frozenset({"audit"})} if run.verdicts or not languages or "python" in languages else {}


AUDITED = Kind(
    word="loss",
    noun="loss",
    thing="roundtrip",
    heading=HEADING,
    evidence=in_audits,
    complaint="round trip of {subject} loses data",
    remedy="Fix the converter, or accept the loss in the baseline.",
    movable=re.compile(r"(?P<what>.+) through (?P<home>[^#]+)(#\d+)?"),
    is_proof=True,
)

# A loss behind a condition, or in a pair of a rarer form. A run of an older format did not look for these.
EXTENDED = dataclasses.replace(
    AUDITED,
    word="extended",
    noun="extended-search loss",
    evidence=lambda run: {} if run.scope.inferred else AUDITED.evidence(run),
    extends=AUDITED.word,
)


def _in_tests(run: Run) -> dict[str, frozenset[str]]:
    return {"tests": frozenset({"run", "roundtrip"})}


# No baseline accepts one of these: its test fails, and has `ignore` for what is intended.
TESTED = Kind(
    word="failed",
    noun="failed round trip",
    thing="roundtrip",
    heading=HEADING,
    evidence=_in_tests,
    complaint=AUDITED.complaint,
    remedy="Fix the converter, or give the test an `ignore` with the reason.",
    is_proof=True,
    can_be_accepted=False,
)
KINDS = (AUDITED, EXTENDED, TESTED)


def find(index: RunIndex) -> Iterator[Finding]:
    if index.operations or not index.run.verdicts:
        return
    fields = {field.qualified: field for field in index.run.fields()}
    repeats: collections.Counter[str] = collections.Counter()
    for groups in by_fault(loss_groups(index.run), _MOST_APART):
        verdict, loss = groups[0][0]
        field, is_named = fields.get(loss.declared), verdict.record and verdict.record.count("|") < _MOST_RECORDS
        through = f" by {verdict.record}" if is_named else ""
        names, numbers = sorted({group[0].name for group in groups}), []
        for group in groups:
            repeats[_name(group[0])] += 1
            numbers.append(repeats[_name(group[0])])
        through = f" in {len(names)} fields" if names[1:] else f" at {len(groups)} lines" if groups[1:] else through
        condition = f" ({loss.extension})" if loss.extension else ""
        yield Finding(
            heading=HEADING,
            source=field.source if field else None,
            name=groups[0][0].cause if names[1:] else f"{verdict.message}.{loss.field}",
            problem=f"{loss.kind.replace('_', ' ')}{through}: sent {loss.sent}, received {loss.received}{condition}",
            list_entries=partial(_entries, groups, numbers),
            about=loss,
            message_name=verdict.message,
            place=field.place if field else NOWHERE,
            sites=tuple(dict.fromkeys(Place(each.path, each.line) for (_, each), *_ in groups if each.path)),
            items=names if names[1:] else (),
            weight=(-rank_of(loss),),
            example=loss.example,
            script=loss.script or comments("Fix the converter. Smallest input that shows the loss:", loss.example),
        )


def _entries(groups: list[list[Loss]], numbers: list[int]) -> Iterator[Entry]:
    """Yields an entry for each converter through which a fault shows. Any of their lines accepts it."""
    for group, number in zip(groups, numbers, strict=True):
        kinds, source = ((AUDITED, EXTENDED), AUDIT) if group[0].verdict.audited else ((TESTED,), "tests")
        lines = tuple(kind.line(source, _name(each)) for each in group for kind in kinds)
        for each in group:
            converter, kind = converter_of(each.verdict), EXTENDED if each.finding.extension else kinds[0]
            name = _name(each) + (f"#{number}" if number > 1 and each is group[0] else "")
            yield Entry(kind, source, name, converter, home=converter.partition(":")[0], excuses=lines)


def _name(loss: Loss) -> str:
    verdict, difference = loss
    field = difference.declared or f"{verdict.message}.{difference.field}"
    return one_line(f"{field} {difference.kind} through {converter_of(verdict)}")
