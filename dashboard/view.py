"""A run, indexed the ways that pages look things up. Each index is built on first use."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from protocov.analytics.errors import InputError
from protocov.analytics.gate.settings import Settings
from protocov.analytics.gate.verdict import GateVerdict, judge
from protocov.analytics.measure import rollups
from protocov.analytics.measure.gap_ranking import find_gaps
from protocov.analytics.measure.gaps import Gap
from protocov.analytics.measure.rollups import MessageRollup, Package, grouped
from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.items import Field
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Verdict
from protocov.analytics.suggest.snippets import Snippets

NO_PACKAGE = "(no package)"
_T = TypeVar("_T")


class Keyed(Generic[_T]):
    """Things by their key in a URL, which stays the same from run to run. Namesakes are numbered."""

    def __init__(self, things: Iterable[_T], name_of: Callable[[_T], str]) -> None:
        repeats: collections.Counter[str] = collections.Counter()
        self.by_key: dict[str, _T] = {}
        for each in things:
            name = name_of(each)
            repeats[name] += 1
            self.by_key[name if repeats[name] == 1 else f"{name}~{repeats[name]}"] = each
        self.key_of = {each: key for key, each in self.by_key.items()}
        self.all = list(self.key_of)


class RunView:
    def __init__(self, run: Run, settings: Settings) -> None:
        self.run = run
        self.settings = settings
        self.sources = run.sources()
        self.snippets = Snippets(run)
        self.lines_of = lru_cache(maxsize=4)(Packed.lines)

    @cached_property
    def totals(self) -> Counts:
        return rollups.totals(self.run)

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self.run)

    @cached_property
    def verdict(self) -> GateVerdict | InputError:
        try:
            return judge(self.run, self.settings)
        except InputError as error:
            return error

    @cached_property
    def packages(self) -> Keyed[Package]:
        return Keyed(rollups.packages(self.run), lambda each: each.name or NO_PACKAGE)

    @cached_property
    def package_of(self) -> dict[SourceFile, Package]:
        return {file: package for package in self.packages.all for file in package.files}

    @cached_property
    def classes(self) -> Keyed[Class]:
        return Keyed(self.run.classes(), lambda each: f"{self.packages.key_of[self.package_of[each.file]]}/{each.name}")

    @cached_property
    def files(self) -> Keyed[SourceFile]:
        return Keyed(self.run.files, lambda each: each.path)

    @cached_property
    def methods(self) -> list[Method]:
        return list(self.run.methods())

    @cached_property
    def tests(self) -> list[str]:
        sets = {tests for hits in {method.hits for method in self.methods} for _, tests in hits.tests}
        sets.update(tests for item in self.run.items() for tests in item.uses.values())
        return sorted(frozenset[str]().union(*sets))

    @cached_property
    def messages(self) -> Keyed[MessageRollup]:
        ordered = sorted(rollups.messages(self.run), key=lambda each: each.message.source.name, reverse=True)
        return Keyed(ordered, lambda each: each.message.name)

    @cached_property
    def message_keys(self) -> dict[tuple[Source | None, str], str]:
        """By source and name. Without a source, that of any."""
        keys: dict[tuple[Source | None, str], str] = {}
        for key, each in self.messages.by_key.items():
            keys.setdefault((each.message.source, each.message.name), key)
            keys.setdefault((None, each.message.name), key)
        return keys

    @cached_property
    def enums(self) -> rollups.Enums:
        return rollups.Enums(self.run)

    @cached_property
    def fields_by_type(self) -> dict[tuple[Source, str], list[Field]]:
        return grouped(self.run.fields(), lambda field: (field.source, field.type_name))

    @cached_property
    def verdicts_by_outcome(self) -> dict[tuple[str, str], list[Verdict]]:
        """By a field's full name and what became of it."""
        index = collections.defaultdict(list)
        for verdict in self.run.verdicts:
            for each in verdict.outcomes:
                index[each.declared, each.outcome].append(verdict)
        return index
