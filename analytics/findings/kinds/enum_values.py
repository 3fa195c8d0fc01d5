"""Enum values that no test sends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.kinds.sites import with_generic_lines_folded
from protocov.analytics.findings.kinds.unloaded import UNLOADED
from protocov.analytics.model.items import EnumValue, Field, Message
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.text import plural

UNSEEN = Kind(
    word="enum_value",
    noun="unseen enum value",
    thing="enum_value",
    heading=Heading(90, "enum_value", "Enum values never seen"),
    evidence=from_facts("seen"),
    complaint="enum value {name} is untested",
    remedy="Send it in a test.",
)
KINDS = (UNSEEN,)
_SITES_SHOWN = 3
_MOST_UNNAMED = 8  # that a parametrized test would still send through code that treats all alike
_PLACEHOLDER = re.compile("(un|not_?)(specified|set)|unknown|undefined|invalid", re.IGNORECASE)


def find(index: RunIndex) -> Iterator[Finding]:
    holders: dict[EnumValue, list[tuple[Message, Field]]] = {}
    for message in index.run.messages():
        for field in message.fields:
            if field.value_kind == "enum" and (values := index.enums.values_of(field)):
                holders.setdefault(values[0], []).append((message, field))
    found = [
        _finding(index, values, unseen, holders.get(values[0], []))
        for values in (() if index.operations else index.enums.by_schema.values())
        if (unseen := [value for value in values if value.tested is False])
    ]
    yield from with_generic_lines_folded(index, found)


def statements(index: RunIndex, field: Field, calls: Calls) -> list[str]:
    values = index.enums.values_of(field)
    unseen = [value for value in values if value.tested is False]
    if [value.number for value in unseen] == [0] and "populated" in field.source.facts:
        unseen += [value for value in values if value.number][:1]  # or the line would only ever hold the default
    return calls.write_values(field, unseen) if unseen else []


def _finding(
    index: RunIndex, values: list[EnumValue], unseen: list[EnumValue], holders: list[tuple[Message, Field]]
) -> Finding:
    written = (site for _, field in holders for site in field.sites if not site.is_marked("generated"))
    sites = sorted(written, key=lambda site: (not site.is_traced, site.place))
    source, only_placeholder = unseen[0].source, all(map(_is_placeholder, unseen))
    named = (
        unseen
        if only_placeholder or source not in index.led_by_sites
        else [e for e in unseen if not _is_placeholder(e)]
    )
    message, field = max(holders, key=lambda holder: len(holder[1].sites), default=(None, None))
    return Finding(
        heading=UNSEEN.heading,
        source=source,
        name=unseen[0].owner,
        problem=f"{len(named):,} of {plural(len(values), 'value')} never seen",
        list_entries=partial(_entries, index, unseen, bool(sites)),
        advice="Add a test that sends each of them through this code." if sites else "",
        about=unseen[0],
        place=unseen[0].place,
        sites=tuple(dict.fromkeys(site.place for site in sites))[:_SITES_SHOWN],
        function=sites[0].function if sites else "",
        items=[value.name for value in named],
        weight=(len(named),),
        is_folded=(only_placeholder or not sites or _is_passed_on(index, values, unseen))
        if source in index.led_by_sites
        else only_placeholder and source.sees_only_wire,
        message=message,
        statements=lambda calls: statements(index, field, calls) if field else (),
    )


def _is_passed_on(index: RunIndex, values: list[EnumValue], unseen: list[EnumValue]) -> bool:
    """Tells if the code names few of a long enum's values, so that it has no table that could lack one."""
    return len(unseen) > _MOST_UNNAMED and 2 * sum(each.name in index.words for each in values) < len(values)


def _entries(index: RunIndex, unseen: list[EnumValue], has_sites: bool) -> Iterator[Entry]:
    for value in sorted(unseen, key=lambda value: (_is_placeholder(value), value.name)):
        name, excuse = index.names.of_item(value), UNLOADED.line(PROJECT, value.qualified)
        entry = Entry(UNSEEN, value.source.name, name, name, value.owner, excuses=(excuse,))
        # The wire never shows a zero.
        is_minor = _is_placeholder(value) or (value.source.sees_only_wire and not value.number)
        yield entry._replace(is_minor=is_minor) if has_sites else entry._replace(is_minor=is_minor, place=value.place)


def _is_placeholder(value: EnumValue) -> bool:
    return not value.number and bool(_PLACEHOLDER.search(value.name))
