"""Sums a run's counters: in all, by package and by message. Nothing else adds them up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

from protocov.analytics.model.code import Class, SourceFile
from protocov.analytics.model.counter import Counts, add_counts
from protocov.analytics.model.facts import CODE_TITLES, ITEM_COUNTERS
from protocov.analytics.model.items import EnumValue, Field, Item, Message, Rpc, SchemaFile, count_items
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source, leading_counter

_T = TypeVar("_T")
_Key = TypeVar("_Key", bound=Hashable)


class Counted(Protocol):
    @property
    def counts(self) -> Counts: ...


_Counted = TypeVar("_Counted", bound=Counted)


@dataclass(frozen=True, eq=False)
class Package:
    source: Source
    group: str
    name: str
    files: list[SourceFile]

    @cached_property
    def counts(self) -> Counts:
        return add_counts(file.counts for file in self.files)

    @property
    def classes(self) -> list[Class]:
        return [each for file in self.files for each in file.classes]

    @property
    def title(self) -> str:
        name = self.name or "(no package)"
        return f"{self.group} / {name}" if self.group else name


@dataclass(frozen=True, eq=False)
class MessageRollup:
    """A message with the code of its classes, and the values of the enums that it uses."""

    message: Message
    classes: list[Class]
    enum_values: list[EnumValue]

    @property
    def items(self) -> list[Item]:
        sites = (site for field in self.message.fields for site in field.sites)
        return [*self.message.fields, *sites, *self.enum_values]

    @cached_property
    def counts(self) -> Counts:
        return Counts(add_counts(each.counts for each in self.classes) | item_counts(self.items))


@dataclass(frozen=True, eq=False)
class Service:
    schema: SchemaFile
    name: str
    rpcs: list[Rpc]

    @cached_property
    def counts(self) -> Counts:
        return item_counts(self.rpcs)


def grouped(things: Iterable[_T], key: Callable[[_T], _Key]) -> dict[_Key, list[_T]]:
    """Groups things by a key, in the order of first appearance. An absent key gives an empty list."""
    groups = defaultdict(list)
    for each in things:
        groups[key(each)].append(each)
    return groups


def item_counts(items: Iterable[Item]) -> Counts:
    """Returns the counters that these items have, and that their sources can know."""
    by_kind = grouped(items, lambda item: item.kind)
    sources = {schema.source for schema in {item.schema for each in by_kind.values() for item in each}}
    return Counts(
        {
            name: count_items(by_kind[counter.kind], counter)
            for name, counter in ITEM_COUNTERS.items()
            if counter.kind in by_kind and any(source.evidence(counter) for source in sources)
        }
    )


def code_counters(sources: Iterable[Source]) -> list[str]:
    """Returns the code counters that any of the sources has: JaCoCo's in its order, then the others."""
    present = dict.fromkeys(name for source in sources for name in source.code_counters)
    return [name for name in CODE_TITLES if name in present] + [name for name in present if name not in CODE_TITLES]


def totals(run: Run) -> Counts:
    """Returns a total for each counter that was measured, even if it found nothing to count."""
    code = add_counts(file.counts for file in run.files)
    measured = Counts({name: code[name] for name in code_counters(file.source for file in run.files)})
    items = item_counts(run.items())
    sources = {schema.source for schema in run.schemas if schema.messages}
    for name, counter in ITEM_COUNTERS.items():
        is_knowable = any(source.evidence(counter) for source in sources)
        if items[name].total or (is_knowable and counter.is_listed_when_empty):
            measured[name] = items[name]
    return measured


def headline_counter(run: Run, counts: Counts) -> str:
    """Names what `--fail-under` and the badge go by: lines, else another code counter, else fields, else RPCs."""
    candidates = ("line", leading_counter(run.sources()), "field", "rpc")
    return next((name for name in candidates if counts[name].total), "field")


def measured_nothing(run: Run) -> bool:
    has_code = any(file.counts.counts_anything() for file in run.files)
    was_read = any("indexed" in each.facts for each in run.sources()) and any(run.sites())
    return not (has_code or run.verdicts or was_read or any(item.tested is not None for item in run.items()))


def packages(run: Run) -> list[Package]:
    groups = grouped(run.files, lambda file: (file.source, file.group, file.package))
    return [Package(source, group, name, files) for (source, group, name), files in groups.items()]


def messages(run: Run) -> list[MessageRollup]:
    classes, enums = classes_by_message(run), Enums(run)
    rollups = []
    for message in run.messages():
        used = {field.type_name: enums.values_of(field) for field in message.fields if field.value_kind == "enum"}
        values = [value for each in used.values() for value in each]
        rollups.append(MessageRollup(message, classes[message.source, message.name], values))
    return rollups


def services(run: Run) -> list[Service]:
    groups = grouped(run.rpcs(), lambda rpc: (rpc.schema, rpc.owner))
    return [Service(schema, name, rpcs) for (schema, name), rpcs in groups.items()]


def classes_by_message(run: Run) -> dict[tuple[Source, str], list[Class]]:
    return grouped(run.classes(), lambda each: (each.source, each.message))


class Enums:
    """Finds the values of a field's enum. Where two schemas declare that name, the field's own file wins."""

    def __init__(self, run: Run) -> None:
        self.by_schema = grouped(run.enum_values(), lambda value: (value.schema, value.owner))
        self._by_source = {(schema.source, name): values for (schema, name), values in self.by_schema.items()}

    def values_of(self, field: Field) -> list[EnumValue]:
        own = self.by_schema.get((field.schema, field.type_name))
        return own or self._by_source.get((field.source, field.type_name), [])


def most_missed_first(rows: Iterable[_Counted], counter: str) -> list[_Counted]:
    """Sorts as JaCoCo does: by missed, then by size. Ties stay as they were."""
    return sorted(rows, key=lambda row: row.counts[counter], reverse=True)
