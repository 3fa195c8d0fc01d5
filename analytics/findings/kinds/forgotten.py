"""Fields that a converter leaves out, whether or not other code handles them."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds import fields, left_out
from protocov.analytics.measure.converters import (
    LEAST_SHARE,
    Converter,
    constants_of,
    converter_name,
    holder_of,
    wrong_setters,
)
from protocov.analytics.measure.names import one_line
from protocov.analytics.model.items import Field, Place, Site

HEADING = Heading(20, "field", "Fields that your code leaves out")
FORGOTTEN = Kind(
    word="forgotten",
    noun="forgotten field",
    thing="field",
    heading=HEADING,
    evidence=from_facts("indexed"),
    complaint="the {name} is missing",
    remedy=left_out.LEFT_OUT.remedy,
    movable=re.compile(r"(?P<what>\w+ of \S+) in (?P<home>.+)"),
)
KINDS = (FORGOTTEN, left_out.LEFT_OUT)
_LEAST_WITHOUT_MEMBER = 3  # fields handled, for a finding that has nothing else to go on
_ASTRAY = {"write": "given another field's value here", "read": "read here, but passed on to nothing"}
_MOST_ALIKE = 3  # more omissions of one sort than this are a habit of the project, and not a slip


class _Omission(NamedTuple):
    converter: Converter
    field: Field
    member: str
    lacks: list[str]  # the facts that no code at all gives the field, if this direction is one of them

    @property
    def place(self) -> tuple[Place, str]:
        return self.converter.place, self.field.name

    @property
    def what(self) -> tuple[Field, str, str]:
        """Returns a value that methods of one name share when they leave out the same field."""
        handler = self.converter.handler
        return self.field, handler.operation, handler.function.rpartition(".")[2]


def find(index: RunIndex) -> Iterator[Finding]:
    omissions = [
        _Omission(converter, field, member, _lacks(index, converter, field))
        for converter in index.converters
        if index.wanted_facts([left_out.FACTS[converter.handler.operation]])
        for field, member in converter.leaves_out.items()
    ]
    omissions.sort(key=lambda each: (_weight(each), each.converter.handler.operation), reverse=True)
    # A function that copies one message to another forgets both to read and to write. The write stands for both.
    unwritten = {e.place for e in omissions if e.member and e.converter.handler.operation == "write"}
    listed: set[object] = set()
    alike = collections.Counter(each.what for each in omissions if each.member)
    for each in omissions:
        others = alike[each.what] - 1 if each.member and alike[each.what] > _MOST_ALIKE else 0
        is_echo = each.converter.handler.operation == "read" and each.place in unwritten
        is_repeat = is_echo or (bool(each.member) and (each.place in listed or (bool(others) and each.what in listed)))
        is_first = each.field not in listed
        # A function that leaves out many members mostly makes a part on purpose, so one of them stands for it.
        is_further = each.converter.place in listed and sum(map(bool, each.converter.leaves_out.values())) > _MOST_ALIKE
        heading = HEADING if each.member and not is_further else left_out.LEFT_OUT.heading
        yield _finding(index, each, heading, others, is_repeat, is_first)
        listed.update([each.place, each.what, each.converter.place] if each.member and not is_echo else ())
        listed.update([each.field] if each.lacks or not left_out.is_traced(each.field.source) else ())
    # A class that wraps a builder is itself a converter, and may stand for its setter.
    by_class = {(each.converter.handler.function, each.field) for each in omissions if each.member}
    for message in index.run.messages() if index.wanted_facts(["written"]) else ():
        for site, meant in wrong_setters(message):
            if (holder_of(site.function), meant) not in by_class:
                yield _of_setter(index, site, meant)
    for converter in index.converters if index.wanted_facts(["written"]) else ():
        yield from (_of_constant(index, converter, *each) for each in constants_of(converter))
    yield from left_out.outside_converters(index, listed)


def _entry(index: RunIndex, field: Field, operation: str, function: str) -> Entry:
    name = index.names.of_item(field)
    return Entry(FORGOTTEN, field.source.name, one_line(f"{operation} of {name} in {function}"), name, field.owner)


def _of_setter(index: RunIndex, site: Site, meant: Field) -> Finding:
    entry = _entry(index, meant, "write", site.function)
    finding = _at_a_write(site, meant, entry, f"not written by its setter, which writes {site.name}")
    return finding(heading=HEADING, weight=(True, True, True, True, 1))


def _of_constant(index: RunIndex, converter: Converter, site: Site, field: Field, member: str) -> Finding:
    """It may be blanked on purpose, as a password is, so it is folded, and fails a gate only as a change."""
    entry = _entry(index, field, "write", site.function)._replace(is_minor=not _is_known(index, converter, field))
    problem = f"given only a constant here, though {_holder(converter.handler.counterpart)} {member}"
    finding = _at_a_write(site, field, entry, problem)
    return finding(heading=left_out.LEFT_OUT.heading, weight=(False, False, False, False, 0, 0), is_folded=True)


def _at_a_write(site: Site, field: Field, entry: Entry, problem: str) -> partial[Finding]:
    """Returns a finding of a line that should write the field's value, but for its rank."""
    return partial(
        Finding,
        source=field.source,
        name=field.qualified,
        problem=problem,
        list_entries=lambda: [entry],
        advice=FORGOTTEN.remedy,
        about=field,
        message_name=field.owner,
        place=field.place,
        sites=(site.place,),
        function=site.function,
    )


def _is_known(index: RunIndex, converter: Converter, field: Field) -> bool:
    """Tells if a baseline knows both. An omission that it does not accept is then a line that was lost."""
    names = index.names.of_item(field), converter_name(converter.message, converter.handler)
    return all(each in index.known for each in names)


def _lacks(index: RunIndex, converter: Converter, field: Field) -> list[str]:
    lacks = left_out.lacking(index, converter.message, field) if left_out.is_traced(field.source) else []
    return lacks if left_out.FACTS[converter.handler.operation] in lacks else []


def _weight(omission: _Omission) -> tuple[float, ...]:
    # Code that handles nearly every field means to handle all.
    converter = omission.converter
    return bool(omission.member), bool(omission.lacks), converter.share, len(converter.handles)


def _finding(
    index: RunIndex, omission: _Omission, heading: Heading, others: int, is_repeat: bool, is_first: bool
) -> Finding:
    # The first finding of a field that no code handles also stands for all that the field lacks.
    converter, field, member, lacks = omission
    handler, fact = converter.handler, left_out.FACTS[converter.handler.operation]
    stands_for_field = bool(lacks) and is_first
    is_small = len(converter.handles) < _LEAST_WITHOUT_MEMBER
    is_minor = not member and (is_small or not handler.builds)
    is_weak = is_minor or not (member or (left_out.is_traced(field.source) and converter.share >= LEAST_SHARE))
    is_judged = not is_minor or (not is_small and _is_known(index, converter, field))
    own = _entry(index, field, handler.operation, handler.function)._replace(is_minor=not is_judged)
    of_field = partial(left_out.entries, index, field, lacks) if stands_for_field else tuple
    count = f"{handler.operation}s {len(converter.handles)} of the message's {len(converter.message.fields)} fields"
    problem = left_out.never(field, lacks) if stands_for_field else f"not {fact} here"
    own_sites = (each for each in field.sites if (each.path, each.function) == (handler.path, handler.function))
    if any(each.operation == handler.operation and each.is_marked("astray") for each in own_sites):
        problem = _ASTRAY[handler.operation]
    line = dict(handler.member_lines).get(member)
    if member:
        problem += f", though {_holder(handler.counterpart)} {member}"
        problem += f" (line {line})" if line else ""
        problem += f"; {others} methods of this name in other classes leave it out too" if others else ""
    else:
        problem += f", though {handler.function} {count}"
    return Finding(
        heading=heading,
        source=field.source,
        name=field.qualified,
        problem=problem,
        list_entries=lambda: itertools.chain(of_field(), [own]),
        advice=FORGOTTEN.remedy,
        about=field,
        message_name=field.owner,
        place=field.place,
        sites=(converter.place, Place(handler.path, line)) if line else (converter.place,),
        function=handler.function,
        counterpart=member,
        weight=(bool(member), not others, *_weight(omission)),
        # A loss says the same, and proves it.
        is_folded=is_repeat or (is_weak and not stands_for_field) or field.qualified in index.lost,
        replaces=(fields.HEADING, fields.ARMS) if stands_for_field else (),
        message=converter.message,
        statements=partial(fields.statements, field, [fact]),
    )


def _holder(counterpart: str) -> str:
    return f"{counterpart} have" if " " in counterpart else f"{counterpart} has"
