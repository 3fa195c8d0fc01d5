"""Merges two measurements of one source file into the first."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from protocov.analytics.errors import InputError
from protocov.analytics.model.code import Method, SourceFile
from protocov.analytics.model.counter import Counter, Counts, add_counts, class_counts
from protocov.analytics.model.flow import NO_TESTS, Hits, flow_hits
from protocov.analytics.model.lines import CountedLine, counted_lines, pack_lines


def merge_file(kept: SourceFile, other: SourceFile) -> None:
    if kept.source.merges_exactly:
        _unite_hits(kept, other)
    else:
        _take_larger_counts(kept, other)


def _unite_hits(kept: SourceFile, other: SourceFile) -> None:
    # Methods share their hits, and a method's statements share their tests, so they share the unions too.
    unite_tests = cache(frozenset.union)

    @cache
    def united(ours: Hits, theirs: Hits) -> Hits:
        tests = dict(ours.tests)
        for offset, names in theirs.tests:
            tests[offset] = unite_tests(tests.get(offset, NO_TESTS), names)
        entered = bool(ours.counts["method"].covered or theirs.counts["method"].covered)
        statements, branches = ours.statements | theirs.statements, ours.branches | theirs.branches
        return flow_hits(ours.flow, statements, branches, entered, tuple(sorted(tests.items())))

    for ours, theirs in _method_pairs(kept, other):
        if ours.hits.flow != theirs.hits.flow:
            raise InputError(
                f"{kept.path}: the runs disagree on the statements of {ours.name}. "
                "Record them with the same versions of Python and coverage.py."
            )
        if theirs.hits.statements:
            ours.hits = united(ours.hits, theirs.hits)
    kept.sum_methods()


def _take_larger_counts(kept: SourceFile, other: SourceFile) -> None:
    # The source says how much ran, not which parts: the larger count is all that is certain.
    # A report may list classes in any order.
    for file in (kept, other):
        file.classes.sort(key=lambda each: (each.binary_name, each.name))
    larger_hits = cache(lambda ours, theirs: Hits(_larger(ours.counts, theirs.counts)))
    for ours, theirs in _method_pairs(kept, other):
        ours.hits = larger_hits(ours.hits, theirs.hits)
    # Methods can share a line, so their lines do not add up. The other counters do.
    for our_class, their_class in zip(kept.classes, other.classes, strict=True):
        summed = class_counts(method.counts for method in our_class.methods).replacing("line", Counter())
        our_class.counts = _larger(our_class.counts, their_class.counts, summed)
        our_class.message = max(our_class.message, their_class.message)
    lines = Counter(covered=_merge_line_tables(kept, other))
    summed = add_counts(each.counts for each in kept.classes).replacing("line", lines)
    kept.counts = _larger(kept.counts, other.counts, summed)
    kept.group, kept.text, kept.lower_bound = max(kept.group, other.group), kept.text or other.text, True


def _merge_line_tables(kept: SourceFile, other: SourceFile) -> int:
    """Returns how many lines are now known to be covered."""
    ours, theirs = list(counted_lines(kept)), list(counted_lines(other))
    if len(ours) != len(theirs):
        return 0
    merged = [
        CountedLine(
            line.number,
            *_at_least(Counter(line.missed, line.covered), twin.covered),
            *_at_least(Counter(line.missed_branches, line.covered_branches), twin.covered_branches),
        )
        for line, twin in zip(ours, theirs, strict=True)
    ]
    kept.line_table = pack_lines(merged)
    return sum(1 for line in merged if line.covered)


def _method_pairs(kept: SourceFile, other: SourceFile) -> Iterable[tuple[Method, Method]]:
    ours, theirs = ([method for each in file.classes for method in each.methods] for file in (kept, other))
    if len(ours) != len(theirs) or len(kept.classes) != len(other.classes):
        raise InputError(f"{kept.path}: the runs disagree on its methods. Record them with the same options.")
    return zip(ours, theirs, strict=True)


def _larger(ours: Counts, *others: Counts) -> Counts:
    """Returns the totals of `ours`, with the largest covered count of each counter."""
    return Counts(
        {name: _at_least(counter, max(each[name].covered for each in others)) for name, counter in ours.items()}
    )


def _at_least(counter: Counter, covered: int) -> Counter:
    covered = min(counter.total, max(counter.covered, covered))
    return Counter(counter.total - covered, covered)
