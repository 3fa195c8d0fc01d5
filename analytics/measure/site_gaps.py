"""Finds the gaps that lead to a line of the project's own code."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from protocov.analytics.measure.gaps import Gap, SkippedField, UntestedField, WeakSite
from protocov.analytics.measure.mentions import Mentions
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Place, Site
from protocov.analytics.model.packed import NO_TEXT
from protocov.analytics.model.run import Run

_FACT_OF = {"write": "written", "read": "read"}
_FUNCTIONS_SHOWN = 3
_HABIT = 4


class _Handler(NamedTuple):
    """A function that writes some fields of a message, or that reads some."""

    sites: list[Site]  # by line
    fields: int


class SiteGaps:
    def __init__(self, run: Run) -> None:
        self._mentions = cache(lambda path: Mentions(run.site_files.get(path, NO_TEXT).text()))
        self._times_left_out = collections.Counter(
            field.name
            for message in run.messages()
            if any(each.sites for each in message.fields)
            for field in message.fields
            if not field.sites
        )
        self._named_and_run = {(site.place, site.name) for site in run.sites()}

    def weak_sites(self, message: Message) -> Iterator[Gap]:
        for field in message.fields:
            for site in field.sites:
                held_value, asserted = site.fact("populated"), site.fact("asserted")
                if asserted is False or (held_value is False and not asserted):
                    yield WeakSite(
                        kind="site",
                        source=message.source,
                        subject=field.qualified,
                        message_name=message.name,
                        place=field.place,
                        sites=(site.place,),
                        function=site.function,
                        # A value that nobody checks is the surer find, and a lost write the costlier.
                        weight=(bool(held_value), site.operation == "write"),
                        message=message,
                        field=field,
                        site=site,
                    )

    def left_out(self, message: Message) -> Iterator[UntestedField]:
        """A direction in which the application never uses the message leaves nothing out."""
        handlers = {fact: _handlers(message, operation) for operation, fact in _FACT_OF.items()}
        for field in message.fields:
            missing = [fact for fact in handlers if handlers[fact] and not _is_handled(field, fact)]
            if not missing or field.deprecated:
                continue
            arms = [site for each in message.fields if field.oneof and each.oneof == field.oneof for site in each.sites]
            if arms and not (field.fact("written") or field.fact("populated")):
                yield self._unseen_arm(message, field, missing, arms)
            else:
                missing.sort(key=lambda fact: -handlers[fact][0].fields)
                yield self._skipped(message, field, missing, handlers[missing[0]])

    def _unseen_arm(self, message: Message, field: Field, missing: list[str], arms: list[Site]) -> UntestedField:
        nearest = min(arms, key=lambda site: site.place)
        return UntestedField(
            kind="oneof_arm",
            source=message.source,
            subject=field.qualified,
            message_name=message.name,
            place=field.place,
            sites=(self._line_naming(field, nearest) or nearest.place,),
            function=nearest.function,
            weight=(len(missing),),
            message=message,
            field=field,
            missing=missing,
        )

    def _skipped(self, message: Message, field: Field, missing: list[str], handlers: list[_Handler]) -> SkippedField:
        named = ((each, line) for each in handlers if (line := self._line_naming(field, each.sites[0])))
        handler, naming_line = next(named, (handlers[0], None))
        others = [each.sites[0].place for each in handlers if each is not handler]
        return SkippedField(
            kind="skipped",
            source=message.source,
            subject=field.qualified,
            message_name=message.name,
            place=field.place,
            sites=(naming_line or handler.sites[0].place, *others[: _FUNCTIONS_SHOWN - 1]),
            function=handler.sites[0].function,
            # Code that names the field has not forgotten it, and code that leaves a name out everywhere means to.
            # Code that handles nearly every field means to handle all.
            weight=(
                naming_line is None,
                self._times_left_out[field.name] < _HABIT,
                handler.fields / len(message.fields),
                handler.fields,
            ),
            message=message,
            field=field,
            missing=missing,
            handled=handler.fields,
            is_named=naming_line is not None,
        )

    def _line_naming(self, field: Field, beside: Site) -> Place | None:
        """A line of that site's function that has the field's name, and that no test saw handle such a field."""
        # `fill(order.address)` is known only as a read, for as long as there is nothing to fill it with.
        idle = {site.place for site in field.sites if not site.fact("populated")}
        for line in self._mentions(beside.path).lines(field.name, beside.operation, beside.line):
            place = Place(beside.path, line)
            if place in idle or (place, field.name) not in self._named_and_run:
                return place
        return None


def _is_handled(field: Field, fact: str) -> bool:
    """By the application, or by a library on its behalf."""
    return bool(field.origins(fact) & {"application", "library"})


def _handlers(message: Message, operation: str) -> list[_Handler]:
    """The one with the most fields first."""
    sites = sorted((site for field in message.fields for site in field.sites), key=lambda site: site.place)
    by_function = grouped(
        (each for each in sites if each.operation == operation), lambda site: (site.path, site.function)
    )
    handlers = [_Handler(each, len({site.name for site in each})) for each in by_function.values()]
    return sorted(handlers, key=lambda handler: -handler.fields)
