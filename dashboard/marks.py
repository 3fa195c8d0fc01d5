"""Says how an item stands, in one mark and a few words. Every page takes these from here, so that all agree."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from protocov.analytics.exports.wording import fact_text
from protocov.analytics.findings.finding import Finding
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counter, add_counters
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.items import Field, Item, Message, Rpc, Site
from protocov.analytics.model.verdicts import Verdict
from protocov.analytics.text import listing, plural
from protocov.dashboard.view import RunView

# The worst comes first.
SIGNS = {"missed": "✗", "partly": "◐", "unknown": "?", "covered": "✓", "excluded": "⊘"}
NO_SINGLE_TEST = (
    "No single test did this. It happened at import, in a fixture that several tests share, or outside a test."
)

_TRIP_OUTCOMES = {
    "lost": "Lost",
    "survived": "Survived",
    "ignored": "Ignored",
    "noted": "Changed, but not counted as a loss,",
}


class Mark(NamedTuple):
    state: str  # a key of SIGNS, or "" for a thing that is not judged
    words: str = ""

    @property
    def sign(self) -> str:
        return SIGNS.get(self.state, "")


LOST = Mark("missed", "lost in a round trip")
UNLOADED = Mark("missed", "is in no class that the tests loaded")


def worst(states: Iterable[str]) -> str:
    return min(filter(None, states), key=list(SIGNS).index, default="")


def of_truth(holds: bool | None, words: str = "") -> Mark:
    return Mark("unknown" if holds is None else "covered" if holds else "missed", words)


def of_counter(counter: Counter, what: str) -> Mark:
    if not counter.total:
        return Mark("unknown", "not measured")
    state = "covered" if not counter.missed else "partly" if counter.covered else "missed"
    return Mark(state, f"{counter.covered:,} of {counter.total:,} {what}")


def entered(method: Method) -> Counter:
    """Counts the method as run or not. In a source that counts no methods, it has run if any of it has."""
    if "method" in method.counts:
        return method.counts["method"]
    ran = [each.covered > 0 for each in method.counts.values() if each.total]
    return Counter(int(bool(ran) and not any(ran)), int(any(ran)))


def of_method(method: Method) -> Mark:
    counter = entered(method)
    return of_truth(bool(counter.covered) if counter.total else None, "never run" if counter.missed else "run")


def of_class(owner: Class) -> Mark:
    return of_counter(add_counters(map(entered, owner.methods)), "methods run")


def of_exclusion(reason: str) -> Mark:
    return Mark("excluded", f"excluded: {reason}")


def of_message(view: RunView, message: Message) -> Mark:
    if lost := [field.name for field in message.fields if view.losses_of(field)]:
        return Mark("missed", f"loses {listing(lost, 3)} in a round trip")
    if not message.used:
        return Mark("missed", "never used")
    states = [of_item(view, field).state for field in message.fields]
    if gaps := states.count("missed") + states.count("partly"):
        return Mark("partly", f"has gaps in {gaps:,} of {plural(len(states), 'field')}")
    return Mark("covered", "used")


def of_item(view: RunView, item: Item) -> Mark:
    field = view.field_of[item] if isinstance(item, Site) else item
    if isinstance(field, Field) and view.losses_of(field):
        return LOST
    if isinstance(item, Site):
        return of_site(item)
    evidence = item.source.evidence(MAIN_COUNTERS[item.kind])
    if item.tested is None:
        return Mark("unknown", "not measured")
    if not item.tested:
        return Mark("missed", "never " + " or ".join(evidence))
    words = [_with_origin(item, fact) for fact in evidence if item.fact(fact)]
    if isinstance(item, Rpc):
        return Mark("covered", ", ".join(words + item.statuses))
    if isinstance(item, Field) and (weakness := _weakness(item) or _gap(view, item)):
        return Mark("partly", ", ".join([*words, weakness]))
    is_guessed = all(item.origin(fact) == "inferred" for fact in evidence if item.fact(fact))
    return Mark("partly" if is_guessed else "covered", ", ".join(words))


def trip_sentence(outcome: str, verdicts: list[Verdict]) -> str:
    if not outcome:
        return "No round trip could tell."
    records = listing(sorted({each.record or "its accessors" for each in verdicts}), 4)
    return f"{_TRIP_OUTCOMES[outcome]} in a round trip through {records}."


def of_site(site: Site) -> Mark:
    asserted = site.fact("asserted")
    if site.fact("ran") is False:
        return Mark("missed", "never reached")
    if site.fact("ran") is None and not site.is_traced:
        return of_truth(None, "not known to have run")
    if weakness := _weakness(site):
        return Mark("missed" if asserted is False else "partly", weakness)
    if "asserted" not in site.source.facts:
        return Mark("covered", "reached")
    return of_truth(asserted, "asserted" if asserted else "not tried")


def _weakness(item: Item) -> str:
    if item.fact("populated") is False:
        return "only ever the default"
    return "not asserted" if item.fact("asserted") is False else ""


def omissions(view: RunView, field: Field) -> list[Finding]:
    """Returns the findings that name a function which leaves the field out."""
    gaps = view.gaps_about.get(field, ())
    return [gap for gap in gaps if gap.function and gap.heading.kind != "site" and not gap.is_folded]


def _gap(view: RunView, field: Field) -> str:
    """Returns what the findings have against a field that tests touch. That nothing writes it is never folded here."""
    for gap in view.gaps_about.get(field, ()):
        if not gap.is_folded:
            return f"but in {gap.function}: {gap.problem}" if gap.function else gap.problem
    return "never written" if field.fact("written") is False else ""


def _with_origin(item: Item, fact: str) -> str:
    origin = fact_text(item, fact)
    return fact if origin == "yes" else f"{fact} ({origin})"
