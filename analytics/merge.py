"""Merges runs, one at a time. The result depends on neither their order nor repeats."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import TypeVar

from protocov.analytics.counter import SLOT, Counts, add_counts, with_class_counter
from protocov.analytics.errors import InputError
from protocov.analytics.flow import flow_counts
from protocov.analytics.run import NO_MESSAGES, NO_TESTS, Method, Run, RunInfo, SchemaFile, SourceFile, Verdict

_T = TypeVar("_T")
LOWER_BOUNDS = (
    "Several JaCoCo reports cover the same classes. Methods and classes are exact; the other counters are lower "
    "bounds, since XML does not say which instructions ran. For exact figures, merge the .exec files first."
)
_SAME_VERSION = "Runs can be merged only if they measured the same version."


def merge_runs(runs: Iterable[tuple[str, Run]]) -> Run:
    """`runs` pairs each run with the name to use for it in an error."""
    merger = _Merger()
    for name, run in runs:
        merger.add(name, run)
    return merger.result()


class _Merger:
    def __init__(self) -> None:
        self.infos: list[RunInfo] = []
        self.files: dict[tuple[str, str, str, int], SourceFile] = {}
        self.schemas: dict[tuple[str, str], SchemaFile] = {}
        self.verdicts: set[Verdict] = set()
        self.versions: dict[tuple[str, ...], tuple[str, str]] = {}

    def add(self, name: str, run: Run) -> None:
        self.infos.append(run.info)
        self.verdicts.update(run.verdicts)
        # One JaCoCo report may hold the same class in two groups, and those stay apart.
        repeats: collections.Counter[tuple[str, str, str]] = collections.Counter()
        for file in sorted(run.files, key=lambda file: file.group):
            self._check_version(("code", file.source, file.group, file.path), file.digest, name)
            identity = (file.source, file.path, file.digest)
            repeats[identity] += 1
            kept = self.files.setdefault((*identity, repeats[identity]), file)
            if kept is not file:
                (_merge_java if file.source == "jacoco" else _merge_python)(kept, file)
        for schema in run.schemas:
            self._check_version(("schema", schema.source, schema.name), schema.digest, name)
            kept_schema = self.schemas.setdefault((schema.source, schema.name), schema)
            if kept_schema is not schema:
                _merge_schema(kept_schema, schema)

    def result(self) -> Run:
        infos = self.infos
        info = RunInfo(
            command=list(_agreed(tuple(each.command) for each in infos) or ("protocov", "combine")),
            created=max(each.created for each in infos),
            exit_code=max((each.exit_code for each in infos), key=abs),
            interrupted=any(each.interrupted for each in infos),
            commit=_agreed(each.commit for each in infos),
            branch=_agreed(each.branch for each in infos),
            label=_agreed(each.label for each in infos),
            notes=sorted({note for each in infos for note in each.notes}),
            refusals=sorted({refusal for each in infos for refusal in each.refusals}),
        )
        run = Run(info, _by_key(self.files), _by_key(self.schemas), sorted(self.verdicts))
        run.drop_installed_if_own()
        if any(file.lower_bound for file in run.files) and LOWER_BOUNDS not in info.notes:
            info.notes.append(LOWER_BOUNDS)
        if not run.is_empty():  # a shard with no protobuf test in it is no fault of the whole
            info.refusals = [each for each in info.refusals if each != NO_MESSAGES]
        return run

    def _check_version(self, key: tuple[str, ...], digest: str, name: str) -> None:
        first_digest, first_name = self.versions.setdefault(key, (digest, name))
        if digest != first_digest:
            raise InputError(f"{key[-1]} differs between {first_name} and {name}. {_SAME_VERSION}")


def _merge_python(kept: SourceFile, other: SourceFile) -> None:
    for ours, theirs in _method_pairs(kept, other):
        if ours.flow != theirs.flow:
            raise InputError(
                f"{kept.path}: the runs disagree on the statements of {ours.name}. "
                "Record them with the same versions of Python and coverage.py."
            )
        if not theirs.lines_hit:
            continue
        ours.lines_hit |= theirs.lines_hit
        ours.branches_hit |= theirs.branches_hit
        entered = bool(ours.counts[SLOT["method"] + 1] or theirs.counts[SLOT["method"] + 1])
        ours.counts = flow_counts(ours.flow, ours.lines_hit, ours.branches_hit, entered)
        tests = dict(ours.tests)
        united: dict[tuple[frozenset[str], frozenset[str]], frozenset[str]] = {}
        for offset, names in theirs.tests:
            # A method's statements mostly share their tests, so they share the union too.
            pair = (tests.get(offset, NO_TESTS), names)
            if pair not in united:
                united[pair] = pair[0] | names
            tests[offset] = united[pair]
        ours.tests = tuple(sorted(tests.items()))
    kept.sum_methods()


def _merge_java(kept: SourceFile, other: SourceFile) -> None:
    """XML says how many instructions ran, not which: the larger count is all that is certain."""
    # JaCoCo lists classes in no fixed order.
    for file in (kept, other):
        file.classes.sort(key=lambda each: each.binary_name)
    for ours, theirs in _method_pairs(kept, other):
        ours.counts = _larger(ours.counts, theirs.counts)
    for our_class, their_class in zip(kept.classes, other.classes, strict=True):
        summed = with_class_counter(add_counts(method.counts for method in our_class.methods))
        our_class.counts = _larger(_larger(our_class.counts, their_class.counts), _without_lines(summed))
        our_class.message = max(our_class.message, their_class.message)
    ours_by_line, theirs_by_line = (list(map(int, each.lines.split())) for each in (kept, other))
    covered_lines = 0
    if len(ours_by_line) == len(theirs_by_line):
        for at in range(0, len(ours_by_line), 5):
            span = slice(at + 1, at + 5)
            ours_by_line[span] = _larger(tuple(ours_by_line[span]), tuple(theirs_by_line[span]))
            covered_lines += ours_by_line[at + 2] > 0
        kept.lines = " ".join(map(str, ours_by_line))
    summed = _without_lines(add_counts(each.counts for each in kept.classes), covered_lines)
    kept.counts = _larger(_larger(kept.counts, other.counts), summed)
    kept.group, kept.text, kept.lower_bound = max(kept.group, other.group), kept.text or other.text, True


def _method_pairs(kept: SourceFile, other: SourceFile) -> Iterable[tuple[Method, Method]]:
    ours, theirs = ([method for each in file.classes for method in each.methods] for file in (kept, other))
    if len(ours) != len(theirs):
        raise InputError(f"{kept.path}: the runs disagree on its methods. Record them with the same options.")
    return zip(ours, theirs, strict=True)


def _larger(ours: Counts, theirs: Counts) -> Counts:
    """The totals of `ours`, with the larger covered count of each counter."""
    merged: list[int] = []
    for at in range(0, len(ours), 2):
        total = ours[at] + ours[at + 1]
        covered = min(total, max(ours[at + 1], theirs[at + 1]))
        merged += (total - covered, covered)
    return tuple(merged)


def _without_lines(counts: Counts, covered_lines: int = 0) -> Counts:
    """Java methods can share a line, so their lines do not add up."""
    return (*counts[: SLOT["line"]], 0, covered_lines, *counts[SLOT["line"] + 2 :])


def _merge_schema(kept: SchemaFile, other: SchemaFile) -> None:
    kept.installed = kept.installed and other.installed
    kept.path, kept.module = max(kept.path, other.path), max(kept.module, other.module)
    for ours, theirs in zip(kept.messages, other.messages, strict=True):
        ours.used = ours.used or theirs.used
        ours.line = max(ours.line, theirs.line)
        for our_field, their_field in zip(ours.fields, theirs.fields, strict=True):
            our_field.line = max(our_field.line, their_field.line)
            for use, tests in their_field.uses.items():
                our_field.uses[use] = our_field.uses.get(use, NO_TESTS) | tests
    for our_value, their_value in zip(kept.enum_values, other.enum_values, strict=True):
        our_value.seen = our_value.seen or their_value.seen
        our_value.line = max(our_value.line, their_value.line)
        our_value.tests |= their_value.tests


def _agreed(values: Iterable[_T]) -> _T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _by_key(items: dict[tuple[str, str, str, int], _T] | dict[tuple[str, str], _T]) -> list[_T]:
    return [item for _, item in sorted(items.items(), key=lambda pair: pair[0])]
