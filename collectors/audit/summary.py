"""What `protocov audit` prints: each loss once, the worst first, and the rest in a few lines."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from protocov.analytics.model.verdicts import Difference, Verdict
from protocov.analytics.text import listing, plural, printable
from protocov.collectors.audit.supervisor import Unimported

_LONGEST_CAUSE, _MOST_CAUSES = 200, 3
_WORST_FIRST = ("dropped", "swapped", "duplicated", "truncated", "sign_lost", "changed", "precision_lost")
_NOTES = {
    **dict.fromkeys(("unset_to_zero", "zero_to_unset", "appeared"), "unset and empty are not told apart"),
    "not_carried": "the message has no field for the attribute",
}
_OTHER_NOTES = "the record has no place for the data, or spells it another way"


class Place(NamedTuple):
    """A fault in one function, however many pairs call that function."""

    finding: Difference  # from the pair nearest to the field
    verdicts: list[Verdict]


class Group(NamedTuple):
    """One kind of fault in one field, wherever it is."""

    name: str
    places: list[Place]

    @property
    def finding(self) -> Difference:
        return self.places[0].finding


def groups(verdicts: Sequence[Verdict], severity: str) -> list[Group]:
    found: dict[tuple[str, str], Group] = {}
    places: dict[tuple[str, str, str, int], Place] = {}
    pairs = [(verdict, each) for verdict in verdicts for each in verdict.findings if each.severity == severity]
    for verdict, finding in sorted(pairs, key=lambda pair: pair[1].field.count(".")):
        name = finding.declared or f"{verdict.record}.{finding.field}"
        key = (finding.declared or finding.field.rpartition(".")[2], finding.kind, finding.path, finding.line)
        if key not in places:
            places[key] = Place(finding, [])
            found.setdefault((name, finding.kind), Group(name, [])).places.append(places[key])
        places[key].verdicts.append(verdict)
    return sorted(found.values(), key=lambda group: (_rank(group.finding.kind), group.finding.path, group.finding.line))


def audit_lines(verdicts: Sequence[Verdict], shows_all: bool) -> Iterator[str]:
    losses, notes = groups(verdicts, "loss"), groups(verdicts, "note")
    skipped = [each for each in verdicts if each.status == "skipped"]
    for number, group in enumerate(losses, 1):
        yield from map(printable, _loss_lines(number, group))
    if skipped:
        yield "Skipped"
        yield from (printable(f"  {_pair(each)}: {each.reason}") for each in skipped)
        yield ""
    if unfinished := [each for each in verdicts if each.reason and each.status != "skipped"]:
        yield from ("Unfinished", *(printable(f"  {_pair(each)}: {each.reason}") for each in unfinished), "")
    undecided = undecided_fields(verdicts)
    if shows_all:
        yield from map(printable, _folded_lines(notes, undecided))
    lost = len({group.name for group in losses})
    examined = plural(len(verdicts) - len(skipped), "pair")
    headline = f"{plural(lost, 'field')} with a loss" if lost else "No loss"
    if len(skipped) < len(verdicts):
        yield f"{headline} in {examined} of converters" + (f", and {len(skipped)} skipped." if skipped else ".")
    if notes:
        causes = Counter(_NOTES.get(group.finding.kind, _OTHER_NOTES) for group in notes)
        yield f"{plural(len(notes), 'note')} (a note fails nothing):"
        yield from (f"  {count} where {cause}" for cause, count in causes.most_common())
    if undecided:
        yield f"{plural(len(undecided), 'field')} undecided, which no valid input reached: {listing(undecided, 3)}."
    if (notes or len(undecided) > 3) and not shows_all:
        yield "`protocov audit --all` lists those too."


def undecided_fields(verdicts: Sequence[Verdict]) -> list[str]:
    """Those that no pair could try."""
    outcomes = [each for verdict in verdicts for each in verdict.outcomes]
    decided = {each.declared for each in outcomes if each.outcome != "undecided"}
    return sorted({each.declared for each in outcomes} - decided)


def pair_lines(verdicts: Sequence[Verdict]) -> Iterator[str]:
    for verdict in verdicts:
        lines = [f"{verdict.message} <-> {verdict.record}", f"  {verdict.to_proto}", f"  {verdict.from_proto}"]
        yield from map(printable, lines)
    yield f"{plural(len(verdicts), 'pair')} of converters. None was called."


def import_warnings(unimported: Sequence[Unimported]) -> Iterator[str]:
    """A line for each of the first few causes. Modules that never mention protobuf are only named."""
    by_cause: dict[str, list[str]] = {}
    for each in (each for each in unimported if each.mentions_protobuf):
        by_cause.setdefault(textwrap.shorten(each.cause, _LONGEST_CAUSE, placeholder=" ..."), []).append(each.module)
    shown = list(by_cause.items())[:_MOST_CAUSES]
    for cause, modules in shown:
        yield printable(f"Not searched, since importing failed: {listing(modules, 2)} ({cause})")
    if others := [each.module for each in unimported if all(each.module not in modules for _, modules in shown)]:
        yield f"Importing {'also ' if shown else ''}failed for {listing(others, 2)}."


def _loss_lines(number: int, group: Group) -> Iterator[str]:
    finding = group.finding
    yield f"{number}. {group.name}: {finding.kind}"
    yield f"   {finding.path}:{finding.line}"
    yield f"   sent {finding.sent}, got back {finding.received}"
    yield f"   through {_pairs(group.places[0])}"
    for place in group.places[1:]:
        yield f"   also at {place.finding.path}:{place.finding.line}, through {_pairs(place)}"
    yield from ("", *(f"       {line}" for line in finding.script.splitlines() or [finding.example]), "")


def _pairs(place: Place) -> str:
    others = len({(each.to_proto, each.from_proto, each.message) for each in place.verdicts}) - 1
    return _pair(place.verdicts[0]) + (f", and {plural(others, 'other pair')}" if others else "")


def _folded_lines(notes: list[Group], undecided: list[str]) -> Iterator[str]:
    if notes:
        yield "Notes"
        for group in notes:
            finding = group.finding
            what = f"{finding.kind}, sent {finding.sent}, got back {finding.received}"
            where = listing([f"{each.finding.path}:{each.finding.line}" for each in group.places], 3)
            yield f"  {group.name}: {what} ({where})"
        yield ""
    if undecided:
        yield from ("Undecided", *(f"  {name}" for name in undecided), "")


def _pair(verdict: Verdict) -> str:
    (module, writer), (other, reader) = (each.split(":", 1) for each in (verdict.to_proto, verdict.from_proto))
    return f"{module}:{writer} and {reader if other == module else verdict.from_proto}"


def _rank(kind: str) -> int:
    return _WORST_FIRST.index(kind) if kind in _WORST_FIRST else len(_WORST_FIRST)
