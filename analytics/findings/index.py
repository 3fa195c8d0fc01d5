"""A run, with the lookups that several kinds of finding need. Each is built on first use."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache, cached_property

from protocov.analytics.measure.converters import Converter, converter_name, converters_of, holder_of
from protocov.analytics.measure.names import Names, named_methods
from protocov.analytics.measure.rollups import Enums, classes_by_message, grouped
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import FACTS
from protocov.analytics.model.items import Field, Message, Place, Site
from protocov.analytics.model.packed import NO_TEXT, Packed
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import OUTSIDE, UNREAD
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Verdict

# These stand in a baseline where other lines have a source.
AUDIT, PROJECT = "audit", "project"


class RunIndex:
    """What the kinds look up in a run. With `operations`, only findings that one of those would close are wanted.

    `known` has the subjects of the baseline, or of the earlier run, that it is compared with.
    """

    def __init__(self, run: Run, operations: Iterable[str] = (), known: Container[str] = ()) -> None:
        self.run, self.known = run, known
        self.operations = frozenset(operations)
        self.names = Names(run)
        self.enums = Enums(run)
        self.classes = classes_by_message(run)
        self.lines_of = cache(Packed.lines)
        self.functions_on = cache(_functions_on)

    @cached_property
    def lost(self) -> set[str]:
        """Returns the fields that a round trip has lost."""
        return set() if self.operations else {loss.declared for _, loss in self.run.losses()}

    @cached_property
    def converters(self) -> list[Converter]:
        return [each for message in self.run.messages() for each in converters_of(message, self.known)]

    @cached_property
    def unwritten(self) -> set[Field]:
        """Returns the fields that a converter does not write, though its counterpart has them."""
        writers = (each for each in self.converters if each.handler.operation == "write")
        return {field for each in writers for field, member in each.leaves_out.items() if member}

    def is_converting(self, site: Site) -> bool:
        functions = site.function, holder_of(site.function)
        return any((site.path, each, site.owner, site.operation) in self._converting for each in functions)

    @cached_property
    def _converting(self) -> set[tuple[str, str, str, str]]:
        return {(e.handler.path, e.handler.function, e.message.name, e.handler.operation) for e in self.converters}

    @cached_property
    def led_by_sites(self) -> set[Source]:
        """Returns the sources with sites and no generated methods, where what the application ignores is folded."""
        with_sites = {schema.source for schema in self.run.schemas if any(_has_sites(each) for each in schema.messages)}
        return with_sites - {each.source for each in self.run.classes() if each.generated and each.message}

    def lines_around(self, site: Site) -> list[str]:
        """Returns those of its file, or none if the run lacks that."""
        return self.lines_of(self.run.site_files.get(site.path, NO_TEXT))

    @cached_property
    def reflective_lines(self) -> set[Place]:
        return {site.place for site in self.run.sites() if site.is_marked("reflective")}

    @cached_property
    def words(self) -> set[str]:
        """Returns those of the files that have sites."""
        return {word for each in self.run.site_files.values() for word in re.findall(r"\w+", each.text())}

    @cached_property
    def method_names(self) -> dict[Method, str]:
        return {method: name for _, named in named_methods(self.run) for name, method in named}

    @cached_property
    def present(self) -> set[str]:
        """Returns the names of all that the run measured, tested or not."""
        names = {self.names.of_message(message) for message in self.run.messages()}
        names.update(map(self.names.of_item, self.run.items()), self.method_names.values())
        names.update(site.function for site in self.run.sites())
        names.update(handler.function for message in self.run.messages() for handler in message.handlers)
        return names | {converter_of(verdict) for verdict in self.run.verdicts if verdict.status != "skipped"}

    @cached_property
    def unloaded(self) -> set[str]:
        """Returns the names that are declared by modules which no test loaded."""
        return {each.qualified for each in self.run.unloaded if not each.path.endswith(".proto")}

    @cached_property
    def unmeasured(self) -> set[str]:
        """Returns the names of what the project still has, and the run did not look at."""
        names = {*self.run.scope.omitted(OUTSIDE, UNREAD), *self.unloaded, *map(converter_of, self.run.verdicts)}
        return names - self.present - {file.path for file in self.run.files}

    def subjects(self) -> Iterator[tuple[str, str]]:
        """Yields, with its source, each thing that a baseline must know of to tell new from known."""
        yield from ((each.source.name, self.names.of_message(each)) for each in self.run.messages())
        yield from ((each.source.name, self.names.of_item(each)) for each in (*self.run.fields(), *self.run.rpcs()))
        yield from ((file.source.name, file.path) for file in self.run.files if file.source.language == "python")
        yield from {(site.source.name, site.path) for site in self.run.sites() if site.source.is_only_read}
        for message, handler, *_ in self.converters:
            if handler.counterpart or not handler.builds:
                yield message.source.name, converter_name(message, handler)
        for owner in self.run.classes():
            parts = {method.part for method in owner.methods}
            yield from ((owner.source.name, subject) for part in parts if (subject := subject_of(owner, part)))
            if not subject_of(owner, ""):
                yield from ((owner.source.name, self.method_names[method]) for method in owner.methods)
        for verdict in self.run.verdicts:
            if verdict.audited and verdict.to_proto:
                yield AUDIT, verdict.to_proto.partition(":")[0]

    def wanted_methods(self, owner: Class) -> list[Method]:
        if not self.operations:
            return owner.methods
        return [method for method in owner.methods if method.operation in self.operations]

    def wanted_facts(self, facts: list[str]) -> list[str]:
        if not self.operations:
            return facts
        return [name for name in facts if self.operations.intersection(FACTS[name].operations)]


def _has_sites(message: Message) -> bool:
    return any(field.sites for field in message.fields)


def _functions_on(message: Message) -> dict[str, list[list[Site]]]:
    """Returns, by operation, the sites of each function that ran. Hand-written ones with the most fields are first."""
    sites = (site for field in message.fields for site in field.carrying_sites)
    ran = (site for site in sites if site.fact("ran") is not False and not site.is_marked("reporting"))
    functions = grouped(
        sorted(ran, key=lambda site: site.place), lambda site: (site.path, site.function, site.operation)
    )
    ranked = sorted(functions.values(), key=lambda its: (its[0].is_marked("generated"), -len({s.name for s in its})))
    return grouped(ranked, lambda sites: sites[0].operation)


def subject_of(owner: Class, part: str) -> str:
    """Returns the field, oneof, message or class that a method was generated for, or "" for hand-written code."""
    if part:
        return f"{owner.message}.{part}"
    if owner.message:
        return owner.message
    return owner.qualified if owner.generated else ""


def converter_of(verdict: Verdict) -> str:
    return verdict.to_proto or verdict.record
