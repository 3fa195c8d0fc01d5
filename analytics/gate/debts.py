"""What a baseline judges besides fields and methods. Each kind is judged only by a baseline that has measured it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from protocov.analytics.gate.baseline_file import Baseline
from protocov.analytics.gate.violations import Urgency, Violation
from protocov.analytics.measure.names import Names, one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.facts import ITEM_COUNTERS
from protocov.analytics.model.items import Place
from protocov.analytics.model.run import Run
from protocov.analytics.model.verdicts import Difference, Verdict
from protocov.analytics.text import listing

# Each kind of line, and the counter that a source must know for it to be measured.
_COUNTERS = {"unpopulated": "field_populated", "site": "asserted", "rpc": "rpc"}
_AUDIT = "audit"  # stands where other lines have their source


class Debt(NamedTuple):
    kind: str
    source: str
    name: str
    violation: Violation | None  # None for a site that `mutate` did not try


def add_debts(baseline: Baseline, run: Run, previous: Baseline | None) -> None:
    """What this run cannot tell stays as the previous baseline had it, so a quick run does not undo a thorough one."""
    previous = previous or Baseline()
    measured = _measured(run)
    for kind, source in measured:
        baseline["judges", source].add(kind)
    for kind, source in previous.judged() - measured:
        baseline["judges", source].add(kind)
        baseline[kind, source] |= previous[kind, source]
    judged_before = previous.judged()
    for kind, source, name, violation in _debts(run):
        if violation or (kind, source) not in judged_before or name in previous[kind, source]:
            baseline[kind, source].add(name)
    names = Names(run)
    for message in run.messages():
        if not message.source.code_counters:
            baseline["loaded", message.source.name].add(names.of_message(message))


def new_debts(run: Run, accepted: Baseline) -> Iterator[Violation]:
    """But for lost data, which fails with or without a baseline."""
    yield from _no_longer_loaded(run, accepted)
    judged = {kind for kind, _ in accepted.judged()} - {"loss"}
    for kind, source, name, violation in _debts(run):
        # A field that was accepted as untested has not got worse by being touched.
        was_untested = kind == "unpopulated" and name in accepted["field", source]
        if violation and kind in judged and name not in accepted[kind, source] and not was_untested:
            yield violation


def paid_debts(run: Run, accepted: Baseline) -> int:
    """How many of the accepted ones this run shows to be gone."""
    open_debts = {(each.kind, each.source, each.name) for each in _debts(run)}
    return sum((*key, name) not in open_debts for key in _measured(run) for name in accepted[key])


def untried_sites(run: Run, accepted: Baseline) -> int:
    if not any(kind == "site" for kind, _ in accepted.judged()):
        return 0
    return sum(site.fact("asserted") is None for site in run.sites())


def is_accepted_loss(verdict: Verdict, finding: Difference, accepted: Baseline) -> bool:
    """Never one of a `RoundTrip` test: that test fails, and has `ignore` for what is intended."""
    return verdict.audited and _loss_name(verdict, finding) in accepted["loss", _AUDIT]


def _measured(run: Run) -> set[tuple[str, str]]:
    measured = {
        (kind, source.name)
        for kind, counter in _COUNTERS.items()
        for source in run.sources()
        if source.evidence(ITEM_COUNTERS[counter])
    }
    return measured | {("loss", _AUDIT) for verdict in run.verdicts if verdict.audited}


def _debts(run: Run) -> Iterator[Debt]:
    names = Names(run)

    def violation(text: str, place: Place) -> Violation:
        return Violation(text, Urgency.UNTESTED_ITEM, place)

    for field in run.fields():
        if field.fact("populated") is False and field.tested:
            name, place = names.of_item(field), field.sites[0].place if field.sites else field.place
            text = f"field {name} only ever holds the default and is not in the baseline; give it a value in a test"
            yield Debt("unpopulated", field.source.name, name, violation(text, place))
    for rpc in run.rpcs():
        if rpc.tested is False:
            text = f"RPC {names.of_item(rpc)} has no test and is not in the baseline; call it in a test"
            yield Debt("rpc", rpc.source.name, names.of_item(rpc), violation(text, rpc.place))
    unasserted = (site for site in run.sites() if "asserted" in site.source.facts and not site.tested)
    for (source, name), sites in grouped(unasserted, lambda site: (site.source.name, names.of_item(site))).items():
        # Namesakes are numbered, so a baseline accepts as many as there were. The tried ones come first.
        for number, site in enumerate(sorted(sites, key=lambda site: (site.tested is None, site.place)), 1):
            text = f"{site.place}: no test asserts the {name}, and it is not in the baseline; assert on it in a test"
            was_tried = site.tested is not None
            numbered = name if number == 1 else f"{name}#{number}"
            yield Debt("site", source, numbered, violation(text, site.place) if was_tried else None)
    for verdict, finding in run.losses():
        if verdict.audited:
            name = _loss_name(verdict, finding)
            yield Debt("loss", _AUDIT, name, Violation(name, Urgency.BROKEN))


def _loss_name(verdict: Verdict, finding: Difference) -> str:
    field = finding.declared or f"{verdict.message}.{finding.field}"
    return one_line(f"{field} {finding.kind} through {verdict.to_proto or verdict.record}")


def _no_longer_loaded(run: Run, accepted: Baseline) -> Iterator[Violation]:
    """Deleting the only test that imports a module would otherwise raise the coverage."""
    known = {name for (kind, _), names in accepted.items() if kind == "loaded" for name in names}
    # A baseline in format 1 names a message only through its untested fields.
    known |= {name.rpartition(".")[0] for (kind, _), names in accepted.items() if kind == "field" for name in names}
    known -= {message.name for message in run.messages()}
    lost = (
        each
        for each in run.unloaded
        if each.path.endswith(".py") and known & {each.qualified, f"{each.qualified}@{each.path}"}
    )
    for path, messages in grouped(lost, lambda each: each.path).items():
        names = listing([each.qualified for each in messages], 3)
        remedy = "import it in a test, delete it, or exclude its messages"
        yield Violation(
            f"{path} is no longer loaded, so nothing tests {names}; {remedy}", Urgency.UNTESTED_ITEM, Place(path)
        )
