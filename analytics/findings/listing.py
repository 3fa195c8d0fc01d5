"""Lists a run's findings, ranked by what it would cost to be wrong."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence

from protocov.analytics.errors import InputError
from protocov.analytics.findings import kinds
from protocov.analytics.findings.finding import Finding, Kind
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.repeats import with_repeats_last
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import EnumValue
from protocov.analytics.model.run import Run


def all_kinds() -> dict[str, Kind]:
    """Returns every kind of finding, by its word."""
    return {kind.word: kind for module in kinds.MODULES for kind in module.KINDS}


def evidence_in(run: Run) -> dict[tuple[str, str], frozenset[str]]:
    """Returns what the run can show, as a kind's word and a source, each with the run's kinds that show it."""
    return {
        (word, source): needed & run.scope.kinds
        for word, kind in all_kinds().items()
        for source, needed in kind.evidence(run).items()
        if needed & run.scope.kinds
    }


def find_all(index: RunIndex) -> list[Finding]:
    """Returns them all, the folded ones after the others under each heading."""
    findings = [each for module in kinds.MODULES for found in module.find(index) for each in (found, *found.parts)]
    replaced = {(each.about, heading) for each in findings for heading in each.replaces}
    findings = [each for each in findings if each.replaces or (each.about, each.heading) not in replaced]
    # The sort is stable, so each pass breaks the ties of the next.
    findings.sort(
        key=lambda each: (
            each.sites[:1] if each.function else (),
            each.message_name or each.name,
            each.place.line,
            each.name,
        )
    )
    findings.sort(key=lambda each: each.weight, reverse=True)
    findings = sorted(with_repeats_last(findings), key=lambda each: each.weight, reverse=True)
    findings.sort(key=lambda each: (each.heading.rank, each.is_folded))
    return findings


def by_function(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Puts those of one function together, where its first ranks. One that is in no function stands alone."""
    return list(grouped(findings, lambda each: (each.sites[0].path, each.function) if each.function else each).values())


def about_messages(findings: list[Finding], run: Run, patterns: Sequence[str]) -> list[Finding]:
    """Keeps those about the messages that match. As in `report --class`, a pattern may leave out the package."""
    names = [message.name for message in run.messages()] + [each.owner for each in run.unloaded]
    for pattern in patterns:
        if not any(map(matcher([pattern, f"*.{pattern}"]), names)):
            raise InputError(f"No message in {run.path} matches {pattern!r}. `protocov report` lists them.")
    matches = matcher([*patterns, *(f"*.{pattern}" for pattern in patterns)])
    enums = {field.type_name for field in run.fields() if matches(field.owner)}
    # Asked for by name, each message stands for itself rather than for its package.
    parts = {part for each in findings for part in each.parts}

    def is_chosen(finding: Finding) -> bool:
        if isinstance(finding.about, EnumValue) and finding.name in enums:
            return True
        names = [finding.message_name] if finding.message_name else [finding.name, *finding.items]
        return not finding.parts and any(map(matches, names))

    chosen = filter(is_chosen, findings)
    return [dataclasses.replace(each, is_folded=False) if each in parts else each for each in chosen]
