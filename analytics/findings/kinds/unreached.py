"""Lines that write or read a field, and that no test reaches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from protocov.analytics.findings.finding import Entry, Finding, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import sites
from protocov.analytics.findings.kinds.sites import Worth
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Site
from protocov.analytics.text import plural


def _entries(index: RunIndex, ran: bool | None) -> Iterator[tuple[Site, Field, Entry]]:
    """Yields the sites that did not run or, for None, those that may not have. They are numbered together."""
    for field in (each for each in index.run.fields() if each.sites and "ran" in each.source.facts):
        for name, namesakes in sites.by_name(index, field).items():
            doubtful = [each for each in namesakes if not each.fact("ran")]
            doubtful.sort(key=lambda site: (site.fact("ran") is None, site.place))
            for number, site in enumerate(doubtful, 1):
                if site.fact("ran") is ran:
                    its = sites.with_number(name, number)
                    yield site, field, Entry(UNREACHED, site.source.name, its, name, site.owner, site.place)


UNREACHED = Kind(
    word="unreached",
    noun="unreached site",
    thing="site",
    heading=sites.HEADING,
    evidence=from_facts("ran"),
    complaint="the {about} is unreached",
    remedy="Add a test that reaches the line with a value, and assert on the result.",
    unknown=lambda index: (entry for _, _, entry in _entries(index, None)),
    when_unknown="Have the report cover that code, and the tests take all of its line.",
    movable=sites.MOVABLE,
)
KINDS = (UNREACHED,)
_BRANCH_OR_LOOP = re.compile(r"^[^#/\"]*\b(if|elif|for|while|case)\b")
_MOST_APART = 2  # sites with none between them that ran are one finding, unless they are so few


def find(index: RunIndex) -> Iterator[Finding]:
    found = {site: (field, entry) for site, field, entry in (() if index.operations else _entries(index, False))}
    if not found:
        return
    functions = set(map(_function, found))
    written = {field for field in {each for each, _ in found.values()} if sites.has_a_listed_write(index, field)}
    repeats = {site for site, (field, _) in found.items() if site.operation == "read" and field in written}
    beside = (site for site in index.run.sites() if _function(site) in functions)
    in_order = sorted(beside, key=lambda site: (site.place, site in found))
    for in_function in grouped(in_order, _function).values():
        is_called = not all(site in found for site in in_function)
        for missed in (list(each) for is_missed, each in groupby(in_function, found.__contains__) if is_missed):
            if len(missed) <= _MOST_APART:
                most = Worth.CONVERTED_VALUE if any(map(index.is_converting, missed)) else Worth.UNREACHED_ELSEWHERE
                yield from sites.with_holders_folded([_of_line(index, e, *found[e], most, repeats) for e in missed])
            else:
                worth = Worth.UNREACHED_BLOCK if is_called else _worth_of_a_function(index, missed, found)
                is_late = repeats >= {*missed} or missed[0].is_marked("patched")
                yield _of_several(index, missed, found, Worth.REPEAT if is_late else worth, is_called)


def _worth_of_a_function(index: RunIndex, missed: list[Site], found: dict[Site, tuple[Field, Entry]]) -> Worth:
    lines = index.lines_around(missed[0])
    if any(map(_BRANCH_OR_LOOP.search, lines[max(missed[0].line - 2, 0) : missed[-1].line])):  # from the line before
        return Worth.UNCALLED_LOGIC
    if not any(map(index.is_converting, missed)):
        return Worth.UNREACHED_ELSEWHERE
    return Worth.UNCALLED_LOGIC if any(sites.is_meaningful(found[e][0]) for e in missed) else Worth.COPIED_OR_ELSEWHERE


def _function(site: Site) -> tuple[str, str]:
    return site.path, site.function


def _with_what(missed: list[Site]) -> str:
    """A test may run a read with a stand-in, or a write with a patched class, and the tracer sees nothing of that."""
    are_traced_reads = all(site.operation == "read" and "populated" in site.source.facts for site in missed)
    return " with a real message" if are_traced_reads or missed[0].is_marked("patched") else ""


def _of_line(index: RunIndex, site: Site, field: Field, entry: Entry, most: Worth, repeats: set[Site]) -> Finding:
    worth, *weight = sites.weight_of(index, field, site)
    most = Worth.REPEAT if site in repeats or site.is_marked("patched") else most
    most = min(most, Worth.TRIVIAL) if site.is_marked("literal") else most
    return Finding(
        heading=UNREACHED.heading,
        source=field.source,
        name=field.qualified,
        problem=f"no test reaches this {site.operation}{_with_what([site])}",
        list_entries=lambda: [entry, *sites.without_value(index, field)],
        advice=UNREACHED.remedy,
        about=field,
        message_name=field.owner,
        place=field.place,
        sites=(site.place,),
        function=site.function,
        weight=(False, min(worth, most), *weight),
        is_folded=site.is_marked("reporting"),
    )


def _of_several(
    index: RunIndex, missed: list[Site], found: dict[Site, tuple[Field, Entry]], worth: Worth, is_called: bool
) -> Finding:
    first, fields = missed[0], list(dict.fromkeys(found[site][0] for site in missed))
    message = max(grouped(fields, lambda each: each.owner).items(), key=lambda each: len(each[1]))[0]
    count = plural(len(missed), "site") + _with_what(missed)
    entries = sorted((found[site][1] for site in missed), key=lambda each: each.name)
    return Finding(
        heading=UNREACHED.heading,
        source=first.source,
        name=message,
        problem=f"no test reaches these {count}" if is_called else f"no test reaches any of this function's {count}",
        list_entries=lambda: [*entries, *(one for each in fields for one in sites.without_value(index, each))],
        advice=UNREACHED.remedy,
        message_name=message,
        sites=tuple(dict.fromkeys(site.place for site in missed)),
        function=first.function,
        items=[each.qualified for each in fields],
        weight=(False, worth, 1 + any(site.operation == "write" for site in missed), len(fields)),
        is_folded=all(site.is_marked("reporting") for site in missed),
    )
