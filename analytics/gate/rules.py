"""Holds a run to limits, in JaCoCo's vocabulary."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from protocov.analytics.errors import InputError
from protocov.analytics.gate.elements import Element, elements
from protocov.analytics.gate.limits import exact_percent
from protocov.analytics.gate.settings import Rule, choice
from protocov.analytics.gate.violations import Urgency, Violation
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.model.counter import Counter, Counts, floored_percent
from protocov.analytics.model.facts import COUNTERS, ITEM_COUNTERS, NOUNS
from protocov.analytics.model.items import Field, Item, Site
from protocov.analytics.model.run import Run
from protocov.analytics.text import plural


def check_rule(run: Run, totals: Counts, rule: Rule) -> list[Violation]:
    # Only now can the counter's name be checked, since a source may bring counters of its own.
    rule = rule._replace(counter=choice(rule.counter, dict.fromkeys((*COUNTERS, *totals)), rule.origin, "counter"))
    if rule.counter == "asserted" and not totals[rule.counter].total and any(run.sites()):
        raise InputError(
            f"{rule.origin}: no site was tried in this run, and an empty gate never passes. Record it with "
            "`protocov mutate`. With --since, which may leave no site to try, gate on a baseline instead."
        )
    if not totals[rule.counter].total:
        measured = ", ".join(name for name, counter in totals.items() if counter.total)
        advice = (
            f"Use one of its counters: {measured}." if measured else "Check a run of your tests, from `protocov run`."
        )
        raise InputError(f"{rule.origin}: this run has no {rule.counter} to count. {advice}")
    is_whole = rule.element == "bundle"
    candidates = (
        [Element(("",), totals[rule.counter], items=list(run.items()))]
        if is_whole
        else elements(run, rule.element, rule.counter)
    )
    included, excluded = matcher(rule.includes), matcher(rule.excludes)
    chosen = [each for each in candidates if any(map(included, each.names)) and not any(map(excluded, each.names))]
    if not chosen:
        raise InputError(
            f"{rule.origin} matches no {rule.element} with a {rule.counter} counter. "
            f"It includes {', '.join(rule.includes)}; patterns cover the whole qualified name, so try a leading *."
        )
    return [
        Violation(
            f"{rule.element} {each.names[0]}".strip() + f": {problem}",
            Urgency.LIMIT,
            each.place,
            tuple(_causes(each.items, rule.counter)),
        )
        for each in chosen
        for problem in _problems(rule, each.counter)
    ]


def _causes(items: Iterable[Item], counter: str) -> Iterator[Violation]:
    counted = ITEM_COUNTERS.get(counter)
    for item in items:
        if not counted or item.kind != counted.kind or item.covers(counted) is not False:
            continue
        if isinstance(item, Site):
            yield Violation(f"no test asserts this {item.operation} of {item.qualified}", Urgency.LIMIT, item.place)
        elif isinstance(item, Field) and counter == "field_populated":
            yield from (
                Violation(f"{item.qualified} only ever holds the default", Urgency.LIMIT, site.place)
                for site in item.sites[:1]
            )


def _problems(rule: Rule, counter: Counter) -> Iterator[str]:
    side = rule.value.removesuffix("ratio").removesuffix("count")
    count = {"covered": counter.covered, "missed": counter.missed, "total": counter.total}[side]
    is_ratio = rule.value.endswith("ratio")
    if is_ratio and not counter.total:  # as in JaCoCo, n/a breaks no limit
        return
    scale = counter.total if is_ratio else 1
    for bound, limit in (("minimum", rule.minimum), ("maximum", rule.maximum)):
        if limit is None:
            continue
        short = math.ceil(limit * scale) - count if bound == "minimum" else count - math.floor(limit * scale)
        if short <= 0:
            continue
        if is_ratio:
            # Rounded away from the limit, so that the figure never looks like a pass.
            ratio = Fraction(count, scale)
            shown = floored_percent(ratio if bound == "minimum" else Fraction(math.ceil(ratio * 1000), 1000), 1)
            actual = f"{side} ratio is {shown} ({count:,} of {scale:,}), {bound} {exact_percent(limit)}"
        else:
            actual = f"{side} count is {count:,}, {bound} {limit}"
        yield f"{rule.counter} {actual}; {_advice(rule.counter, side, bound, short)}"


def _advice(counter: str, side: str, bound: str, short: int) -> str:
    verb, noun = "cover", "path" if counter == "complexity" else counter
    if counter in ITEM_COUNTERS:
        verb, noun = ITEM_COUNTERS[counter].verb, NOUNS[ITEM_COUNTERS[counter].kind]
    if (side, bound) in (("covered", "minimum"), ("missed", "maximum")):
        return f"{verb} {plural(short, f'more {noun}')}"
    return f"{plural(short, noun)} too {'few' if bound == 'minimum' else 'many'}"
