"""Holds a run to limits, in JaCoCo's vocabulary."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from protocov.analytics.errors import InputError
from protocov.analytics.gate.elements import Element, elements
from protocov.analytics.gate.evidence import why_sites_are_missing
from protocov.analytics.gate.limits import exact_percent
from protocov.analytics.gate.settings import Rule, Settings, choice
from protocov.analytics.gate.violation import LIMIT_RANK, Violation
from protocov.analytics.measure import rollups
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.model.counter import Counter, floored_percent
from protocov.analytics.model.facts import COUNTERS, ITEM_COUNTERS, NOUNS
from protocov.analytics.model.items import Field, Item, Site
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import COMMANDS, SINCE, UNREAD
from protocov.analytics.text import listing, plural


class Limits:
    """Checks the settings' limits. With `only`, it skips those that other kinds of evidence decide."""

    def __init__(self, run: Run, settings: Settings, only: set[str]) -> None:
        self.violations: list[Violation] = []
        self.lacks: list[str] = []  # the evidence that a limit needs, and the run does not have
        self.count = 0
        self.skipped: list[str] = []
        self._run = run = _part_recorded_by(run, only)
        self._totals = rollups.totals(run)
        rules = [Rule(f"the minimum on {name}", name, minimum=limit) for name, limit in settings.minimums.items()]
        if settings.fail_under is not None:
            headline = rollups.headline_counter(run, self._totals)
            rules.insert(0, Rule("fail_under", headline, minimum=settings.fail_under))
        for rule in (*rules, *settings.rules):
            # Only now can the counter's name be checked, since a source may bring counters of its own.
            counter = choice(rule.counter, dict.fromkeys((*COUNTERS, *self._totals)), rule.origin, "counter")
            if not only or only & self._kinds_for(counter):
                self.count += 1
                self._check(rule._replace(counter=counter))
            else:
                self.skipped.append(rule.origin)

    def _kinds_for(self, counter: str) -> set[str]:
        facts = ITEM_COUNTERS[counter].facts if counter in ITEM_COUNTERS else ()
        kinds = {kind for source in self._run.sources() for kind in source.kinds_for(facts)}
        return {"mutate"} if counter == "asserted" else kinds

    def _check(self, rule: Rule) -> None:
        if lack := self._why_uncountable(rule.counter):
            self.lacks.append(f"{rule.origin}: {lack}")
            return
        unknown = []
        for element in self._elements(rule):
            items = _unknown(element.items, rule.counter)
            missed, covered = element.counter
            worst, best = Counter(missed + len(items), covered), Counter(missed, covered + len(items))
            if items and not (any(_problems(rule, worst)) and any(_problems(rule, best))):
                # It holds only if it does so however the unknown ones turn out.
                unknown += items if any(_problems(rule, worst)) or any(_problems(rule, best)) else []
                continue
            subject = f"{rule.element} {element.names[0]}".strip()
            causes = tuple(_causes(element.items, rule.counter))
            for problem in _problems(rule, element.counter if element.counter.total else best):
                key = f"limit {subject} {rule.counter} {rule.value}"
                self.violations.append(
                    Violation("limit", key, f"{subject}: {problem}", LIMIT_RANK, element.place, causes=causes)
                )
        if unknown:
            since = "Record without --since, or gate on a baseline." if self._run.scope.omitted(SINCE) else _SEE_NOTES
            names = listing([f"{item.qualified} at {item.place}".removesuffix(" at ") for item in unknown], 3)
            self.lacks.append(f"{rule.origin} depends on what the run does not know: {names}. {since}")

    def _why_uncountable(self, counter: str) -> str:
        run = self._run
        if counter == "asserted" and (why := why_sites_are_missing(run)):
            return why
        if (
            counter == "asserted"
            and not self._totals[counter].total
            and ("mutate" not in run.scope.kinds or any(run.sites()))
        ):
            return (
                f"no site was tried, and an empty gate never passes. Record it with `{COMMANDS['mutate']}`. "
                "With --since, which may leave no site to try, gate on a baseline instead."
            )
        if not self._totals[counter].total:
            measured = ", ".join(name for name, each in self._totals.items() if each.total)
            advice = f"Use one of its counters: {measured}." if measured else f"Record one with `{COMMANDS['run']}`."
            return f"this run has no {counter} to count. {advice}"
        unread = sorted(what for kind, cause, what in run.scope.omissions if cause == UNREAD and kind != "audit")
        if unread and counter not in ITEM_COUNTERS:
            return (
                f"it could not read {listing(unread, 3)}. Fix what its notes name, or exclude the file with a reason."
            )
        return ""

    def _elements(self, rule: Rule) -> list[Element]:
        if rule.element == "bundle":
            return [Element(("",), self._totals[rule.counter], items=list(self._run.items()))]
        included, excluded = matcher(rule.includes), matcher(rule.excludes)
        candidates = elements(self._run, rule.element, rule.counter)
        chosen = [each for each in candidates if any(map(included, each.names)) and not any(map(excluded, each.names))]
        if not chosen:
            raise InputError(
                f"{rule.origin} matches no {rule.element} with a {rule.counter} counter. "
                f"It includes {', '.join(rule.includes)}; patterns cover the whole qualified name, so try a leading *."
            )
        return chosen


_SEE_NOTES = "Fix what its notes name, or exclude those with a reason."


def _part_recorded_by(run: Run, only: set[str]) -> Run:
    """Returns the run with only the sources that those kinds of evidence tell of."""
    sources = {each for each in run.sources() if only & each.recorded_by or ("mutate" in only and each.mutation_facts)}
    if not only:
        return run
    files, schemas = (
        [each for each in run.files if each.source in sources],
        [each for each in run.schemas if each.source in sources],
    )
    return dataclasses.replace(run, files=files, schemas=schemas)


def _unknown(items: Iterable[Item], counter: str) -> list[Item]:
    """Returns the items that their source could have counted. The values of an enum that no field uses are not."""
    counted = ITEM_COUNTERS.get(counter)
    if not counted or counted.kind == "enum_value":
        return []
    candidates = (item for item in items if item.kind == counted.kind and item.source.evidence(counted))
    return [item for item in candidates if item.covers(counted) is None]


def _causes(items: Iterable[Item], counter: str) -> Iterator[Violation]:
    counted = ITEM_COUNTERS.get(counter)
    for item in items:
        if not counted or item.kind != counted.kind or item.covers(counted) is not False:
            continue
        if isinstance(item, Site):
            yield Violation(
                "limit", "", f"no test asserts this {item.operation} of {item.qualified}", LIMIT_RANK, item.place
            )
        elif isinstance(item, Field) and counter == "field_populated" and item.sites:
            yield Violation(
                "limit", "", f"{item.qualified} only ever holds the default", LIMIT_RANK, item.sites[0].place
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
