"""How an item stands, in one mark and a few words. Every page takes these from here, so that all agree."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from protocov.analytics.exports.wording import fact_text
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.items import Field, Item, Rpc, Site
from protocov.analytics.model.verdicts import Verdict
from protocov.analytics.text import listing

# The worst first.
SIGNS = {"missed": "✗", "partly": "◐", "unknown": "?", "covered": "✓"}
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
    state: str  # a key of SIGNS
    words: str = ""

    @property
    def sign(self) -> str:
        return SIGNS[self.state]


def worst(states: Iterable[str]) -> str:
    return min(states, key=list(SIGNS).index)


def of_truth(holds: bool | None, words: str = "") -> Mark:
    return Mark("unknown" if holds is None else "covered" if holds else "missed", words)


def of_counter(counter: Counter, what: str) -> Mark:
    if not counter.total:
        return Mark("unknown", "not measured")
    state = "covered" if not counter.missed else "partly" if counter.covered else "missed"
    return Mark(state, f"{counter.covered:,} of {counter.total:,} {what}")


def of_item(item: Item) -> Mark:
    if isinstance(item, Site):
        return _of_site(item)
    evidence = item.source.evidence(MAIN_COUNTERS[item.kind])
    if item.tested is None:
        return Mark("unknown", "not measured")
    if not item.tested:
        return Mark("missed", "never " + " or ".join(evidence))
    words = [_with_origin(item, fact) for fact in evidence if item.fact(fact)]
    if isinstance(item, Rpc):
        return Mark("covered", ", ".join(words + item.statuses))
    if isinstance(item, Field) and (weakness := _weakness(item)):
        return Mark("partly", ", ".join([*words, weakness]))
    is_guessed = all(item.origin(fact) == "inferred" for fact in evidence if item.fact(fact))
    return Mark("partly" if is_guessed else "covered", ", ".join(words))


def trip_sentence(outcome: str, verdicts: list[Verdict]) -> str:
    if not outcome:
        return "No round trip could tell."
    records = listing(sorted({each.record or "its accessors" for each in verdicts}), 4)
    return f"{_TRIP_OUTCOMES[outcome]} in a round trip through {records}."


def _of_site(site: Site) -> Mark:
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


def _with_origin(item: Item, fact: str) -> str:
    origin = fact_text(item, fact)
    return fact if origin == "yes" else f"{fact} ({origin})"
