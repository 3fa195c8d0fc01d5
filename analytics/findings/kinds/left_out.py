"""Fields that none of the application writes, or reads, although it does so with others of the same message."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import fields
from protocov.analytics.findings.kinds.sites import is_listed_as_unreached, with_generic_lines_folded
from protocov.analytics.measure.converters import is_expected
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import LEAST_FIELDS, Field, Message, Site, Use
from protocov.analytics.model.packed import NO_TEXT
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source


def is_traced(source: Source) -> bool:
    """Returns whether it sees every use that runs. One that only reads the code misses reflection, for example."""
    return "populated" in source.facts


def _evidence(run: Run) -> dict[str, frozenset[str]]:
    # A source that is traced only under `mutate` shows these only there.
    return {each.name: each.recorded_by for each in run.sources() if each.is_only_read} | from_facts("populated")(run)


LEFT_OUT = Kind(
    word="left_out",
    noun="left-out field",
    thing="field",
    heading=Heading(95, "field", "Other fields that your code leaves out"),
    evidence=_evidence,
    complaint="field {about} is left out",
    remedy="If it was forgotten, handle it here and assert on it. If not, exclude it with a reason.",
)
FACTS = {"write": "written", "read": "read"}
_FUNCTIONS_SHOWN = 3


def outside_converters(index: RunIndex, listed: Container[object]) -> Iterator[Finding]:
    sources = _evidence(index.run)
    found = [
        _finding(index, message, field, lacks)
        for message in index.run.messages()
        if message.used and message.source.name in sources and index.functions_on(message)
        for field in message.fields
        if field not in listed and (lacks := lacking(index, message, field))
    ]
    return with_generic_lines_folded(index, found)


def lacking(index: RunIndex, message: Message, field: Field) -> list[str]:
    """Returns "written", "read", both or neither, of the directions in which the application uses the message."""
    used = index.functions_on(message)
    lacks = [FACTS[each] for each in FACTS if each in used and not _is_handled(index, message, field, each)]
    return lacks if message.used and not field.deprecated and index.wanted_facts(lacks) else []


def never(field: Field, lacks: list[str]) -> str:
    return "never " + " or ".join(lacks) + (" by the application" if any(map(field.fact, lacks)) else "")


def entries(index: RunIndex, field: Field, lacks: list[str], is_minor: bool = False) -> Iterator[Entry]:
    name, excuses = index.names.of_item(field), fields.excuses(index, field)
    entry = Entry(LEFT_OUT, field.source.name, name, name, field.owner, excuses=excuses, is_minor=is_minor)
    own = [entry._replace(name=f"{operation} of {name}") for operation, fact in FACTS.items() if fact in lacks]
    # These say less than its own, so they follow from it, unless the field is wholly untested.
    others = [
        each._replace(place=own[0].place, excuses=(*each.excuses, own[0].line) if each.is_minor else each.excuses)
        for each in fields.entries(index, field)
    ]
    return iter(others + own if field.tested is False else own + others)


def _is_handled(index: RunIndex, message: Message, field: Field, operation: str) -> bool:
    """Returns whether the application, or a library on its behalf, writes or reads the field."""
    origins, sites = (
        field.origins(FACTS[operation]),
        [site for site in field.carrying_sites if site.operation == operation],
    )
    if "library" in origins or (origins and not is_traced(field.source)):
        return True
    # `WhichOneof` reads the arm that is set, even in code that has never heard of that arm.
    if operation == "read" and sites and not _is_fetched(field) and any(map(_is_fetched, _arms(message, field))):
        texts = (index.run.site_files.get(path, NO_TEXT).text() for path in {site.path for site in sites})
        return any(re.search(rf"\b{field.name}\b", text) for text in texts)
    return bool(sites) or "application" in origins


def _finding(index: RunIndex, message: Message, field: Field, lacks: list[str]) -> Finding:
    functions = {each: index.functions_on(message)[each] for each, fact in FACTS.items() if fact in lacks}
    operation = max(functions, key=lambda each: _count(functions[each][0]))
    sites = functions[operation][0]
    handled = {site.name for site in sites}
    is_noise = sites[0].is_marked("generated") or not is_expected(
        field, operation, (each for each in message.fields if each.name in handled)
    )
    is_sure = is_traced(field.source)
    may_be_handled = any(each.operation == operation and field.name in each.elsewhere for each in message.handlers)
    editors = (each for each in message.handlers if each.operation == "write" and each.is_whole and not each.builds)
    may_be_handled |= any((each.path, each.function) == (sites[0].path, sites[0].function) for each in editors)
    # A loss says the same, and proves it.
    is_folded = is_noise or not is_sure or field.qualified in index.lost
    finding = partial(
        Finding,
        source=field.source,
        name=field.qualified,
        list_entries=partial(entries, index, field, lacks, is_noise or not is_sure),
        about=field,
        message_name=message.name,
        place=field.place,
        replaces=(fields.HEADING, fields.ARMS) if is_sure or field.source in index.led_by_sites else (),
        message=message,
        statements=partial(fields.statements, field, lacks),
    )
    arm_sites = [site for arm in _arms(message, field) for site in arm.sites]
    if arm_sites and is_sure and not (field.fact("written") or field.fact("populated")):
        # The function that tells the most arms apart is the one that would handle this one too.
        by_function = grouped(sorted(arm_sites, key=lambda site: site.place), lambda site: (site.path, site.function))
        nearest = min(by_function.values(), key=lambda each: (_is_generic(each[0]), -_count(each)))[0]
        is_listed = any(map(is_listed_as_unreached, field.sites))
        return finding(
            is_folded=is_folded or is_listed or _is_generic(nearest),  # its own unreached line says more
            heading=fields.ARMS,
            problem=f"never the arm of {field.oneof}",
            advice="Add a test that sends this arm through this code.",
            sites=(nearest.place,),
            function=nearest.function,
            weight=(len(lacks),),
        )
    count = f"{sites[0].function} {operation}s {len(handled)} of the message's {len(message.fields)} fields"
    return finding(
        is_folded=is_folded or may_be_handled or (len(lacks) == 1 and _only_picks_some(message, handled)),
        heading=LEFT_OUT.heading,
        problem=f"{never(field, lacks)}, though {count}",
        advice=LEFT_OUT.remedy,
        sites=tuple(each[0].place for each in functions[operation][:_FUNCTIONS_SHOWN]),
        function=sites[0].function,
        weight=(False, True, False, True, len(handled) / len(message.fields), len(handled)),
    )


def _only_picks_some(message: Message, handled: set[str]) -> bool:
    """Tells if the code that handles most of a message takes one field or under a third, and never meant the rest."""
    return len(handled) < LEAST_FIELDS < len(message.fields) or 3 * len(handled) < len(message.fields)


def _is_generic(site: Site) -> bool:
    return site.is_marked("reflective") or site.is_marked("generated")


def _arms(message: Message, field: Field) -> list[Field]:
    return [each for each in message.fields if each.oneof == field.oneof] if field.oneof else []


def _is_fetched(field: Field) -> bool:
    return Use("get", "application") in field.uses


def _count(sites: list[Site]) -> int:
    return len({site.name for site in sites})
