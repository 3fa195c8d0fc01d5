"""Indexes a run the ways that pages look things up. Each index is built on first use."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, TypeVar

from protocov.analytics.findings.finding import Finding
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.listing import find_all
from protocov.analytics.findings.snippets import Snippets
from protocov.analytics.measure import rollups
from protocov.analytics.measure.losses import Loss, distinct_losses
from protocov.analytics.measure.rollups import MessageRollup, Package, grouped
from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.items import Field, Item, Message, SchemaFile, Site
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import Run, Unloaded
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Verdict
from protocov.dashboard.schema_text import SchemaText

NO_PACKAGE = "(no package)"
_T = TypeVar("_T")


class Keyed(Generic[_T]):
    """Holds things by their key in a URL, which stays the same from run to run. Namesakes are numbered."""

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
    def __init__(self, run: Run) -> None:
        self.run = run
        self.sources = run.sources()
        self.snippets = Snippets(run)
        self.lines_of = lru_cache(maxsize=16)(Packed.lines)
        self.schema_text = cache(SchemaText)
        self._kept: dict[object, Any] = {}

    def kept(self, make: Callable[[RunView], _T]) -> _T:
        """Returns what `make` gives for this view, made once. It is for the indexes that only one page needs."""
        if make not in self._kept:
            self._kept[make] = make(self)
        made: _T = self._kept[make]
        return made

    @cached_property
    def totals(self) -> Counts:
        return rollups.totals(self.run)

    @cached_property
    def index(self) -> RunIndex:
        return RunIndex(self.run)

    @cached_property
    def gaps(self) -> list[Finding]:
        return find_all(self.index)

    @cached_property
    def gaps_about(self) -> dict[object, list[Finding]]:
        return dict(grouped(self.gaps, lambda gap: gap.about))

    @cached_property
    def unloaded_by_owner(self) -> dict[str, list[Unloaded]]:
        return dict(grouped(self.run.unloaded, lambda each: each.owner))

    @cached_property
    def excluded_by_owner(self) -> dict[str, list[Item]]:
        members = (each for each in self.excluded if not isinstance(each, Message | Site))
        return dict(grouped(members, lambda each: each.owner))

    @cached_property
    def exclusion_reasons(self) -> dict[str, str]:
        """Maps the full name of each excluded message, field, value or RPC to the reason."""
        return {
            each.name if isinstance(each, Message) else each.qualified: reason
            for each, reason in self.excluded.items()
            if not isinstance(each, Site)
        }

    @cached_property
    def excluded(self) -> dict[Item | Message, str]:
        """Maps what the settings took out of the run to the reason."""
        return {each: exclusion.reason for exclusion in self.run.excluded for each in exclusion.removed}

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
        """Keys the files by their whole paths, as sites have them. A report may start at the package's folder."""
        by_text = grouped(self.run.site_files, lambda path: self.run.site_files[path].data)

        def whole_path(file: SourceFile) -> str:
            name = f"/{file.path.rpartition('/')[2]}"
            same = by_text.get(file.text.data, ()) if file.path not in self.run.site_files else ()
            return next((each for each in same if each.endswith(name)), file.path)

        return Keyed(self.run.files, whole_path)

    @cached_property
    def source_texts(self) -> dict[str, Packed]:
        """Maps measured code's key, or the path of a file with sites or round-trip findings, to its text."""
        paths = self.sites_by_path.keys() | {each.path for verdict in self.run.verdicts for each in verdict.findings}
        paths |= {each.path for _, each in self.run.misuses()}
        own = {path: text for path, text in self.run.site_files.items() if path in paths}
        return own | {key: file.text for key, file in self.files.by_key.items() if file.text}

    @cached_property
    def source_keys(self) -> dict[str, str]:
        """Maps every path that the run knows a text by to its key."""
        keys = {file.path: key for key, file in self.files.by_key.items() if file.text}
        return keys | {key: key for key in self.source_texts}

    @cached_property
    def sites_by_path(self) -> dict[str, list[Site]]:
        return dict(grouped(self.run.sites(), lambda site: site.path))

    @cached_property
    def methods(self) -> list[Method]:
        return list(self.run.methods())

    @cached_property
    def tests(self) -> frozenset[str]:
        sets = {tests for hits in {method.hits for method in self.methods} for _, tests in hits.tests}
        sets.update(tests for item in self.run.items() for tests in item.uses.values())
        return frozenset[str]().union(*sets)

    @cached_property
    def messages(self) -> Keyed[MessageRollup]:
        ordered = sorted(rollups.messages(self.run), key=lambda each: each.message.source.name, reverse=True)
        return Keyed(ordered, lambda each: each.message.name)

    @cached_property
    def message_keys(self) -> dict[tuple[Source | None, str], str]:
        """Maps a message's source and name to its key. The source None stands for the first of that name."""
        keys: dict[tuple[Source | None, str], str] = {}
        for key, each in self.messages.by_key.items():
            keys.setdefault((each.message.source, each.message.name), key)
            keys.setdefault((None, each.message.name), key)
        return keys

    @cached_property
    def message_key_of(self) -> dict[Message, str]:
        return {rollup.message: key for rollup, key in self.messages.key_of.items()}

    @cached_property
    def enums(self) -> rollups.Enums:
        return rollups.Enums(self.run)

    @cached_property
    def enum_keys(self) -> Keyed[tuple[SchemaFile, str]]:
        return Keyed(self.enums.by_schema, lambda schema_and_name: schema_and_name[1])

    @cached_property
    def schemas(self) -> Keyed[SchemaFile]:
        ordered = sorted(self.run.schemas, key=lambda each: each.source.name, reverse=True)
        return Keyed(ordered, lambda each: each.name)

    @cached_property
    def schema_keys_by_path(self) -> dict[str, str]:
        """Maps a path to its schema's key, for those whose own text the run holds."""
        return {each.path: key for key, each in self.schemas.by_key.items() if each.path and each.text}

    @cached_property
    def fields(self) -> Keyed[Field]:
        return Keyed(self.rollup_of, lambda each: each.qualified)

    @cached_property
    def tripped_fields(self) -> dict[str, Field]:
        """Maps the full names that findings use to the fields that round trips can tell of."""
        return {field.qualified: field for field in self.rollup_of if self.is_tripped(field.source)}

    @cached_property
    def rollup_of(self) -> dict[Field, MessageRollup]:
        return {field: rollup for rollup in self.messages.all for field in rollup.message.fields}

    @cached_property
    def field_of(self) -> dict[Site, Field]:
        return {site: field for field in self.run.fields() for site in field.sites}

    @cached_property
    def _losses_by_field(self) -> dict[str, list[Loss]]:
        return dict(grouped(distinct_losses(self.run), lambda loss: loss.finding.declared))

    @cached_property
    def fields_by_type(self) -> dict[tuple[Source, str], list[Field]]:
        return grouped(self.run.fields(), lambda field: (field.source, field.type_name))

    @cached_property
    def verdicts_by_outcome(self) -> dict[tuple[str, str], list[Verdict]]:
        """Maps a field's full name and what became of it to those round trips."""
        index = collections.defaultdict(list)
        for verdict in self.run.verdicts:
            for each in verdict.outcomes:
                index[each.declared, each.outcome].append(verdict)
        return index

    def is_tripped(self, source: Source) -> bool:
        """Tells whether this run's round trips say anything of that source's classes. The engine runs Python."""
        return source.language == "python" and bool(self.run.verdicts)

    def losses_of(self, field: Field) -> list[Loss]:
        return self._losses_by_field.get(field.qualified, []) if self.is_tripped(field.source) else []

    def trip_outcome(self, field: Field) -> tuple[str, list[Verdict]]:
        """Returns the worst that became of the field, or "" if no round trip tells, and in which round trips."""
        for outcome in ("lost", "survived", "ignored") if self.is_tripped(field.source) else ():
            if verdicts := self.verdicts_by_outcome.get((field.qualified, outcome)):
                # Nobody told `audit` to ignore anything. It found a difference that is no loss.
                findings = (finding for verdict in verdicts if verdict.audited for finding in verdict.findings)
                is_noted = outcome == "ignored" and any(each.declared == field.qualified for each in findings)
                return "noted" if is_noted else outcome, verdicts
        return "", []
