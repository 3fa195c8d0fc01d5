"""Lines that could lose a field unnoticed: no test asserts them, or they only ever hold the default."""

from __future__ import annotations

import dataclasses
import enum
import itertools
import re
from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import fields
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Place, Site

HEADING = Heading(30, "site", "Lines that could lose a field unnoticed", items="inline")
MOVABLE = re.compile(r"(?P<home>(?P<what>.+) in [^#]+)(#\d+)?")
_SITES_SHOWN = 10
_MOST_AT_A_REFLECTIVE_LINE = 3  # with more, it takes whatever it is given, and has no list of names that lacks one
_LINES_OF_A_LOOP = (-1, 0, 1)  # from its body's line to its head's, which a comprehension has last
_ONLY_INFORMS = re.compile(r"(^|_)(description|doc|comments?|label|title|display|units|info|information|log)(_|$)")


class Worth(enum.IntEnum):
    """How often maintainers of published projects would add a test for such a line, or such lines."""

    REPEAT = -1
    TRIVIAL = 0  # text that is copied outside a converter, or a constant
    UNREACHED_ELSEWHERE = 1
    COPIED_OR_ELSEWHERE = 2  # copied text in a converter, or any other value outside one
    CONVERTED_VALUE = 3
    UNCALLED_LOGIC = 4  # a converter, or a function with a branch or a loop
    UNREACHED_BLOCK = 5  # of several sites, in a function that tests do call


def _untried(index: RunIndex) -> Iterator[Entry]:
    for field in index.run.fields():
        for name, namesakes in by_name(index, field).items() if "asserted" in field.source.facts else ():
            is_minor = all(site.is_unchanged and site.tested is None for site in namesakes)
            for site, its in numbered(name, [each for each in namesakes if each.is_traced and not each.tested]):
                if site.tested is None:
                    yield Entry(UNASSERTED, site.source.name, its, name, site.owner, site.place, is_minor=is_minor)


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
    movable=MOVABLE,
)
DEFAULT_ONLY = Kind(
    word="default",
    noun="default-only site",
    thing="site",
    heading=HEADING,
    # A run of an older format has no site for a keyword that only got None.
    evidence=lambda run: {} if run.scope.inferred else from_facts("populated")(run),
    complaint="the {about} is without a value",
    remedy="Add a test in which it has another value, and assert on the result.",
    movable=MOVABLE,
)
KINDS = (UNASSERTED, DEFAULT_ONLY)


def find(index: RunIndex) -> Iterator[Finding]:
    generic: dict[tuple[Place, str], list[Finding]] = {}
    empty: list[Finding] = []
    for message in () if index.operations else index.run.messages():
        for field in message.fields:
            for site, finding in _of_field(index, message, field):
                if site.is_marked("reflective"):
                    generic.setdefault((site.place, site.operation), []).append(finding)
                elif site.fact("populated") is False and not finding.is_folded:
                    empty.append(finding)
                else:
                    yield finding
    yield from with_holders_folded(list(_with_loops_folded(index, empty)))
    yield from map(_of_generic_line, generic.values())


def with_holders_folded(findings: list[Finding]) -> Iterator[Finding]:
    """Folds the finding of a sub-message where its line has one for a field of that message, as `m.start.line` has."""
    by_owner = grouped(findings, lambda each: (each.where, each.message_name))
    for each in findings:
        inner = by_owner.get((each.where, _type_of(each)), ())
        is_holder = any(_type_of(other) != each.message_name for other in inner)  # two may hold each other
        yield dataclasses.replace(each, is_folded=True) if is_holder else each


def with_generic_lines_folded(index: RunIndex, findings: list[Finding]) -> Iterator[Finding]:
    for place, alike in grouped(findings, lambda each: each.where).items():
        is_generic = len(alike) > _MOST_AT_A_REFLECTIVE_LINE and place in index.reflective_lines
        yield from (dataclasses.replace(each, is_folded=True) if is_generic else each for each in alike)


def _with_loops_folded(index: RunIndex, findings: list[Finding]) -> Iterator[Finding]:
    """Folds the finding of an empty list of messages if the loop over it is listed, as lines that no test reaches."""
    unreached = filter(is_listed_as_unreached, index.run.sites() if findings else ())
    in_loops = {(each.owner, each.path, each.line + step) for each in unreached for step in _LINES_OF_A_LOOP}
    for each in findings:
        is_list = isinstance(each.about, Field) and each.about.label != "singular"
        is_repeat = is_list and (_type_of(each), *each.where) in in_loops
        yield dataclasses.replace(each, is_folded=True) if is_repeat else each


def _type_of(finding: Finding) -> str:
    return finding.about.type_name if isinstance(finding.about, Field) else ""


def without_value(index: RunIndex, field: Field) -> list[Entry]:
    """Returns the entry of a field that never held a value, which each of its sites stands for."""
    name = index.names.of_item(field)
    entry = Entry(fields.UNPOPULATED, field.source.name, name, name, field.owner, excuses=fields.excuses(index, field))
    return [entry] if field.fact("populated") is False and field.tested else []


def site_problem(site: Site) -> str:
    if site.fact("populated") is False:
        return f"only ever {'written' if site.operation == 'write' else 'read'} with the default here"
    if site.operation == "write":
        return "no test fails if this write is dropped"
    return "no test fails if this read gives the default"


def _of_field(index: RunIndex, message: Message, field: Field) -> Iterator[tuple[Site, Finding]]:
    are_reads_folded = has_a_listed_write(index, field)
    # An empty read on such a line is the write's fallback, or what makes the write empty.
    written_at = {each.place for each in field.sites if each.operation == "write" and each.is_traced}
    for name, namesakes in by_name(index, field).items():
        weak = [site for site in namesakes if not site.tested and site.fact("ran") is not False]
        entry = Entry(DEFAULT_ONLY, field.source.name, name, name, field.owner, excuses=fields.excuses(index, field))
        # A line that a baseline knows as unreached has only got better.
        unreached = [site for site in namesakes if site.fact("ran") is False]
        were_unreached = {
            site: f"unreached {entry.source} {with_number(name, len(unreached) + at)}"
            for at, (site, _) in enumerate(reversed(list(numbered(name, weak))), 1)
        }
        entries: dict[Site, list[Entry]] = {site: [] for site in weak}
        for site, its in numbered(name, [site for site in weak if site.fact("populated") is False]):
            excuses = (*entry.excuses, were_unreached[site])
            entries[site].append(entry._replace(name=its, excuses=excuses, is_minor=_is_noise(site)))
        for site, its in numbered(name, [site for site in weak if site.is_traced]):
            if site.tested is False:
                excuses = (*(each.line for each in entries[site]), were_unreached[site])
                entries[site].append(
                    entry._replace(kind=UNASSERTED, name=its, excuses=excuses, is_minor=_is_noise(site))
                )
        empty = [each for each in weak if _is_listed_as_empty(each)]
        empty.sort(key=lambda each: each.place)
        # A condition before unreached lines adds nothing if such a line is listed, or if the function saw a value.
        has_listed_line = any(map(is_listed_as_unreached, unreached))
        saw_a_value = any(site.fact("populated") for site in namesakes)
        are_guards_folded = has_listed_line or (bool(unreached) and saw_a_value)
        for site in filter(entries.get, weak):
            alike = (each for each in weak if each is not site and entries[each])
            same = itertools.islice((each for each in alike if each.is_unchanged == site.is_unchanged), _SITES_SHOWN)
            finding = _finding(index, message, field, site, entries[site] + without_value(index, field), list(same))
            # One test with a value reaches all of a function's lines for the field, as both `HasField` and its branch.
            is_repeat = _is_listed_as_empty(site) and (are_guards_folded or site.place in written_at)
            if site.operation == "read" and (are_reads_folded or is_repeat or _is_in_a_helper(index, field, site)):
                finding = dataclasses.replace(finding, is_folded=True)
            elif len(empty) > 1 and site is empty[0]:
                finding = dataclasses.replace(finding, sites=tuple(each.place for each in empty[:_SITES_SHOWN]))
            elif len(empty) > 1 and _is_listed_as_empty(site):
                finding = dataclasses.replace(finding, is_folded=True)
            yield site, finding


def _is_in_a_helper(index: RunIndex, field: Field, site: Site) -> bool:
    """A list's reads count where the application fetched it, so `len(items)` has only those that a test handed it."""
    if field.label == "singular" or site.fact("populated") is not False or not field.fact("populated"):
        return False
    line = index.lines_around(site)[site.line - 1 : site.line]
    return any(field.name not in each for each in line)


def is_listed_as_unreached(site: Site) -> bool:
    return site.fact("ran") is False and not site.is_marked("reporting")


def _is_listed_as_empty(site: Site) -> bool:
    return site.fact("populated") is False and not _is_folded(site)


def _is_folded(site: Site) -> bool:
    return _is_noise(site) or site.is_marked("reporting")


def _is_noise(site: Site) -> bool:
    # No test can give a constant another value, and nobody is to edit a generated client.
    is_constant = site.is_marked("literal") and site.fact("populated") is False
    return is_constant or site.is_marked("generated")


def _of_generic_line(findings: list[Finding]) -> Finding:
    """Makes one finding of a line such as `getattr(message, name)`, whichever fields pass it empty."""
    first = max(findings, key=lambda each: each.weight)
    if len(findings) == 1:
        return dataclasses.replace(first, is_folded=first.is_folded or not first.weight[0])
    return dataclasses.replace(
        first,
        name=first.message_name,
        about=None,
        items=sorted(each.name for each in findings if each.weight[0] == first.weight[0]),
        list_entries=lambda: sorted((one for each in findings for one in each.entries), key=lambda each: each.line),
        is_folded=first.is_folded or not first.weight[0],
    )


def _finding(
    index: RunIndex, message: Message, field: Field, site: Site, entries: list[Entry], alike: list[Site]
) -> Finding:
    held_value = site.fact("populated") is not False
    what = "this field" if site.operation == "write" else "what this field becomes,"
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
        alike=tuple(each.place for each in alike),
        function=site.function,
        weight=(held_value, *weight_of(index, field, site)),  # a value that nobody checks is the surest find
        is_folded=_is_folded(site),
        message=message,
        statements=partial(fields.statements, field, ["written"]),
    )


def weight_of(index: RunIndex, field: Field, site: Site) -> tuple[int, ...]:
    """Ranks a line by its worth. A field that has a value nowhere then comes first, and a lost write is costlier."""
    means_much, is_nowhere = is_meaningful(field), field.fact("populated") is False
    worth = (Worth.TRIVIAL, Worth.COPIED_OR_ELSEWHERE, Worth.CONVERTED_VALUE)[means_much + index.is_converting(site)]
    return worth, means_much, is_nowhere, not _ONLY_INFORMS.search(field.name), site.operation == "write"


def is_meaningful(field: Field) -> bool:
    """Tells a flag, a number, an enum, an arm or a sub-message from text and lists of scalars, which are copied."""
    is_list = field.label != "singular" and field.value_kind != "message"
    is_copied = not field.oneof and (is_list or field.value_kind in ("string", "bytes"))
    return not (is_copied or _ONLY_INFORMS.search(field.name))


def has_a_listed_write(index: RunIndex, field: Field) -> bool:
    """Tells if the field never has a value, and an empty or a forgotten write is listed. Its reads then add nothing."""
    writes = (each for each in field.sites if each.operation == "write" and not each.is_marked("reflective"))
    return field.fact("populated") is False and (field in index.unwritten or any(map(_is_listed_as_empty, writes)))


def by_name(index: RunIndex, field: Field) -> dict[str, list[Site]]:
    return grouped(field.sites, index.names.of_item)


def numbered(name: str, sites: list[Site]) -> Iterator[tuple[Site, str]]:
    """Numbers the sites of one name for a baseline. Changed and untried ones come last, to take the blame."""
    ordered = sorted(sites, key=lambda site: (site.tested is None, not site.is_unchanged, site.place))
    return ((site, with_number(name, number)) for number, site in enumerate(ordered, 1))


def with_number(name: str, number: int) -> str:
    return name if number == 1 else f"{name}#{number}"
