"""Fields that the application leaves out, although it writes, or reads, others of the same message."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import fields
from protocov.analytics.findings.mentions import Mentions
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Place, Site, Use
from protocov.analytics.model.packed import NO_TEXT

LEFT_OUT = Kind(
    word="left_out",
    noun="left-out field",
    thing="field",
    heading=Heading(20, "field", "Fields that your code leaves out"),
    evidence=from_facts("populated"),  # a source that knows this knows its sites too
    complaint="field {about} is left out",
    remedy="If it was forgotten, handle it here and assert on it. If not, exclude it with a reason.",
)
KINDS = (LEFT_OUT,)
_OPERATIONS = {"written": "write", "read": "read"}
_FUNCTIONS_SHOWN = 3
_HABIT = 4  # a name that so many messages leave out is left out on purpose


class _Handler(NamedTuple):
    """A function that writes some fields of a message, or that reads some."""

    sites: list[Site]  # by line
    fields: int


def find(index: RunIndex) -> Iterator[Finding]:
    handled = [message for message in index.run.messages() if any(field.sites for field in message.fields)]
    search = _Search(index, handled)
    for message in handled:
        yield from search.in_message(message)


class _Search:
    def __init__(self, index: RunIndex, messages: list[Message]) -> None:
        self._index = index
        self._text = cache(lambda path: index.run.site_files.get(path, NO_TEXT).text())
        self._mentions = cache(lambda path: Mentions(self._text(path)))
        self._times_left_out = collections.Counter(
            field.name for message in messages for field in message.fields if not field.sites
        )
        self._named_and_run = {(site.place, site.name) for site in index.run.sites()}
        self._lost = set() if index.operations else {loss.declared for _, loss in index.run.losses()}

    def in_message(self, message: Message) -> Iterator[Finding]:
        """A direction in which the application never uses the message leaves nothing out."""
        handlers = {fact: _handlers(message, operation) for fact, operation in _OPERATIONS.items()}
        oneofs = grouped((field for field in message.fields if field.oneof), lambda field: field.oneof)
        for field in message.fields:
            arms = oneofs.get(field.oneof, [])
            missing = [fact for fact in handlers if handlers[fact] and not self._is_handled(field, fact, arms)]
            if field.deprecated or not self._index.wanted_facts(missing):
                continue
            missing.sort(key=lambda fact: -handlers[fact][0].fields)
            finding = partial(
                Finding,
                source=field.source,
                name=field.qualified,
                list_entries=partial(self._entries, field, missing),
                about=field,
                message_name=message.name,
                place=field.place,
                is_folded=field.qualified in self._lost,  # the loss says the same, and proves it
                replaces=(fields.HEADING, fields.ARMS),
                message=message,
                statements=partial(fields.statements, field, missing),
            )
            arm_sites = [site for arm in arms for site in arm.sites]
            if arm_sites and not (field.fact("written") or field.fact("populated")):
                yield self._unseen_arm(finding, field, len(missing), min(arm_sites, key=lambda site: site.place))
            else:
                yield self._left_out(finding, message, field, missing, handlers[missing[0]])

    def _is_handled(self, field: Field, fact: str, arms: list[Field]) -> bool:
        """Returns whether the application, or a library on its behalf, writes or reads the field."""
        origins, sites = field.origins(fact), [site for site in field.sites if site.operation == _OPERATIONS[fact]]
        if "library" in origins:
            return True
        # `WhichOneof` reads the arm that is set, even in code that has never heard of that arm.
        if fact == "read" and sites and not _is_fetched(field) and any(map(_is_fetched, arms)):
            return any(re.search(rf"\b{field.name}\b", self._text(site.path)) for site in sites)
        return bool(sites) or "application" in origins

    def _entries(self, field: Field, missing: list[str]) -> Iterator[Entry]:
        name, excuses = self._index.names.of_item(field), fields.excuses(self._index, field)
        own = [
            Entry(LEFT_OUT, field.source.name, f"{operation} of {name}", name, field.owner, excuses=excuses)
            for fact, operation in _OPERATIONS.items()
            if fact in missing
        ]
        # These say less than its own, so they follow from it, unless the field is wholly untested.
        others = [
            each._replace(place=own[0].place, excuses=(*each.excuses, own[0].line) if each.is_minor else each.excuses)
            for each in fields.entries(self._index, field)
        ]
        return iter(others + own if field.tested is False else own + others)

    def _unseen_arm(self, finding: partial[Finding], field: Field, directions: int, nearest: Site) -> Finding:
        return finding(
            heading=fields.ARMS,
            problem=f"never the arm of {field.oneof}",
            advice="Add a test that sends this arm through this code.",
            sites=(self._line_naming(field, nearest) or nearest.place,),
            function=nearest.function,
            weight=(directions,),
        )

    def _left_out(
        self, finding: partial[Finding], message: Message, field: Field, missing: list[str], handlers: list[_Handler]
    ) -> Finding:
        named = ((each, line) for each in handlers if (line := self._line_naming(field, each.sites[0])))
        handler, naming_line = next(named, (handlers[0], None))
        others = [each.sites[0].place for each in handlers if each is not handler]
        function = handler.sites[0].function
        never = "never " + " or ".join(missing) + (" by the application" if any(map(field.fact, missing)) else "")
        siblings = (
            f"{function} {_OPERATIONS[missing[0]]}s {handler.fields} of the message's {len(message.fields)} fields"
        )
        return finding(
            heading=LEFT_OUT.heading,
            problem=f"{never}, though {'this line names it' if naming_line else siblings}",
            advice="Add a test in which it has a value, and assert on the result." if naming_line else LEFT_OUT.remedy,
            sites=(naming_line or handler.sites[0].place, *others[: _FUNCTIONS_SHOWN - 1]),
            function=function,
            # Code that names the field has not forgotten it, and code that leaves a name out everywhere means to.
            # Code that handles nearly every field means to handle all.
            weight=(
                naming_line is None,
                self._times_left_out[field.name] < _HABIT,
                handler.fields / len(message.fields),
                handler.fields,
            ),
        )

    def _line_naming(self, field: Field, beside: Site) -> Place | None:
        """Returns a line of that site's function that has the field's name, and that no test saw handle it."""
        # `fill(order.address)` is known only as a read, for as long as there is nothing to fill it with.
        idle = {site.place for site in field.sites if not site.fact("populated")}
        for line in self._mentions(beside.path).lines(field.name, beside.operation, beside.line):
            place = Place(beside.path, line)
            if place in idle or (place, field.name) not in self._named_and_run:
                return place
        return None


def _is_fetched(field: Field) -> bool:
    return Use("get", "application") in field.uses


def _handlers(message: Message, operation: str) -> list[_Handler]:
    """Returns the functions that write, or that read, fields of the message, the one with the most first."""
    sites = sorted((site for field in message.fields for site in field.sites), key=lambda site: site.place)
    by_function = grouped(
        (each for each in sites if each.operation == operation), lambda site: (site.path, site.function)
    )
    handlers = [_Handler(each, len({site.name for site in each})) for each in by_function.values()]
    return sorted(handlers, key=lambda handler: -handler.fields)
