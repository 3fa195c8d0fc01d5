"""Ranks late the untested lines that say little after those before them, so that the first ten are ten things."""

from __future__ import annotations

import collections
import dataclasses
import re
from collections.abc import Hashable, Iterator

from protocov.analytics.findings.finding import Finding
from protocov.analytics.findings.kinds.misuses import MISUSED
from protocov.analytics.findings.kinds.sites import HEADING, Worth
from protocov.analytics.measure.converters import holder_of
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.text import plural

_MOST_ALIKE = 3  # more lines for fields of one name show a habit of the tests
_IN_A_PROGRAM = re.compile(r"(^|/)(benchmarks?|demos?|examples?|samples|scripts|testing)/.*\.py$")  # not com/example/


def with_repeats_last(best_first: list[Finding]) -> Iterator[Finding]:
    """Yields them in the same order, the repeats with the least weight. A value that nobody asserts is no repeat."""
    lines = [each for each in best_first if each.heading is HEADING and not (each.is_folded or each.weight[0])]
    twins = {each: alike for alike in grouped(lines, _method_and_problem).values() for each in alike}
    habits = collections.Counter(map(_habit, lines))
    # Whoever corrects a misuse will test its function.
    seen: set[Hashable] = {_tested_together(each) for each in best_first if each.heading is MISUSED.heading}
    for each in best_first:
        if each not in twins:
            yield each
            continue
        first, *others = twins[each]
        if (each.where.path, each.function) != (first.where.path, first.function):
            yield dataclasses.replace(each, is_folded=True)
            continue
        # One test may close all of a function's, and all of a field's.
        subjects: set[Hashable] = {_tested_together(each), (each.name, *each.items)}
        subjects |= {_habit(each)} if each.about and habits[_habit(each)] > _MOST_ALIKE else set()
        is_repeat = bool(subjects & seen or _IN_A_PROGRAM.search(each.where.path))
        seen |= set() if is_repeat else subjects
        each = _with_twins(each, others) if each is first else each
        yield dataclasses.replace(each, weight=(False, Worth.REPEAT, *each.weight[1:])) if is_repeat else each


def _tested_together(finding: Finding) -> Hashable:
    """Returns its function or, for a getter or a setter, its class."""
    holder, field = holder_of(finding.function), finding.name.rpartition(".")[2].lower()
    method = finding.function.removeprefix(f"{holder}.").lower()
    is_accessor = holder and method in (prefix + field for prefix in ("", "get", "get_", "set", "set_"))
    return finding.where.path, holder if is_accessor else finding.function


def _method_and_problem(finding: Finding) -> Hashable:
    """Returns what a method has in common with its twins, as in a client and its async one."""
    holder = holder_of(finding.function)
    return (finding.function.removeprefix(holder), finding.name, *finding.items, finding.problem) if holder else finding


def _with_twins(finding: Finding, others: list[Finding]) -> Finding:
    elsewhere = {(each.where.path, each.function): each.where for each in others}
    elsewhere.pop((finding.where.path, finding.function), None)
    if not elsewhere:
        return finding
    problem = f"{finding.problem}, as in {plural(len(elsewhere), 'other method')} of this name"
    return dataclasses.replace(finding, problem=problem, sites=(*finding.sites, *elsewhere.values()))


def _habit(finding: Finding) -> tuple[str, str, str]:
    return "habit", finding.name.rpartition(".")[2], finding.problem
