"""Lines that could lose a field unnoticed: no test asserts them, or they only ever hold the default."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import fields
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Site

HEADING = Heading(30, "site", "Lines that could lose a field unnoticed")
_MOVABLE = re.compile(r"(?P<home>(?P<what>.+) in [^#]+)(#\d+)?")
_SITES_SHOWN = 10


def _untried(index: RunIndex) -> Iterator[Entry]:
    for field in index.run.fields():
        for name, namesakes in _by_name(index, field).items() if "asserted" in field.source.facts else ():
            is_minor = all(site.is_unchanged and site.tested is None for site in namesakes)
            for site, numbered in _numbered(name, [each for each in namesakes if not each.tested]):
                if site.tested is None:
                    yield Entry(UNASSERTED, site.source.name, numbered, name, site.owner, site.place, is_minor=is_minor)


UNASSERTED = Kind(
    word="site",
    noun="unasserted site",
    thing="site",
    heading=HEADING,
    evidence=from_facts("asserted"),
    complaint="the {about} is unasserted",
    remedy="Assert on it in a test.",
    unknown=_untried,
    when_unknown="Record with `protocov mutate`, and fix what keeps it from trying a site.",
    movable=_MOVABLE,
)
DEFAULT_ONLY = Kind(
    word="default",
    noun="default-only site",
    thing="site",
    heading=HEADING,
    evidence=from_facts("populated"),
    complaint="the {about} is without a value",
    remedy="Add a test in which it has another value, and assert on the result.",
    movable=_MOVABLE,
)
KINDS = (UNASSERTED, DEFAULT_ONLY)


def find(index: RunIndex) -> Iterator[Finding]:
    for message in () if index.operations else index.run.messages():
        for field in message.fields:
            yield from _of_field(index, message, field) if field.sites else ()


def site_problem(site: Site) -> str:
    if site.fact("populated") is False:
        return f"only ever {'written' if site.operation == 'write' else 'read'} with the default here"
    if site.operation == "write":
        return "no test fails if this write is dropped"
    return "no test fails if this read gives the default"


def _of_field(index: RunIndex, message: Message, field: Field) -> Iterator[Finding]:
    source, excuses = field.source.name, fields.excuses(index, field)
    entries: dict[Site, list[Entry]] = {site: [] for site in field.sites}
    for name, namesakes in _by_name(index, field).items():
        weak = [site for site in namesakes if not site.tested]
        for site, numbered in _numbered(name, [site for site in weak if site.fact("populated") is False]):
            entries[site].append(Entry(DEFAULT_ONLY, source, numbered, name, field.owner, excuses=excuses))
        for site, numbered in _numbered(name, weak):
            if site.tested is False:
                default = tuple(each.line for each in entries[site])
                entries[site].append(Entry(UNASSERTED, source, numbered, name, field.owner, excuses=default))
        for site in filter(entries.get, weak):
            if field.fact("populated") is False and field.tested:
                qualified = index.names.of_item(field)
                entries[site].append(
                    Entry(fields.UNPOPULATED, source, qualified, qualified, field.owner, excuses=excuses)
                )
            alike = [
                each for each in weak if each is not site and entries[each] and each.is_unchanged == site.is_unchanged
            ]
            yield _finding(message, field, site, entries[site], alike)


def _finding(message: Message, field: Field, site: Site, entries: list[Entry], alike: list[Site]) -> Finding:
    held_value, is_write = site.fact("populated") is not False, site.operation == "write"
    what = "this field" if is_write else "what this field becomes,"
    return Finding(
        heading=HEADING,
        source=field.source,
        name=field.qualified,
        problem=site_problem(site),
        list_entries=entries.copy,
        advice=f"Assert on {what} in a test that reaches the line." if held_value else DEFAULT_ONLY.remedy,
        about=field,
        message_name=message.name,
        place=field.place,
        sites=(site.place,),
        alike=tuple(each.place for each in alike[:_SITES_SHOWN]),
        function=site.function,
        # A value that nobody checks is the surer find, and a lost write the costlier.
        weight=(held_value, is_write),
        message=message,
        statements=partial(fields.statements, field, ["written"]),
    )


def _by_name(index: RunIndex, field: Field) -> dict[str, list[Site]]:
    return grouped(field.sites, index.names.of_item)


def _numbered(name: str, sites: list[Site]) -> Iterator[tuple[Site, str]]:
    """A baseline accepts as many namesakes as there were. Changed and untried ones come last, to take the blame."""
    ordered = sorted(sites, key=lambda site: (site.tested is None, not site.is_unchanged, site.place))
    return ((site, name if number == 1 else f"{name}#{number}") for number, site in enumerate(ordered, 1))
