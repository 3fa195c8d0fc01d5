"""Lines that protobuf refuses, or that cannot do what they say. Reading the code shows them, whatever tests ran."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator
from typing import NamedTuple

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.kinds.sites import with_number
from protocov.analytics.measure.names import meant_by, one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Message, Misuse

MISUSED = Kind(
    word="misuse",
    noun="misused field",
    thing="field",
    heading=Heading(25, "misuse", "Lines that misuse a field", items="inline"),
    evidence=from_facts("misused"),
    complaint="{about} is misused",
    remedy="Correct the line, and add a test that reaches it.",
    movable=re.compile(r"(?P<what>.+ of \S+) in (?P<home>[^#]+)(#\d+)?"),
)
KINDS = (MISUSED,)
_LESSER = Heading(35, "misuse", "Sub-messages that are taken for set when they are not", items="inline")


class _Rule(NamedTuple):
    deed: str  # as a baseline names it
    problem: str
    advice: str


_BLIND_TESTS = ("always_true", "never_none")  # whose harm is less sure
_RULES = {
    "no_result": _Rule(
        "value",
        "stays unset, since the method that gives its value returns None",
        "That method fills a message in place. Call it first, and then pass the message.",
    ),
    "unknown": _Rule(
        "name", "no such field, so this line raises", "Use a field of the schema, or generate the code again."
    ),
    "oneof": _Rule("name", "no such oneof, so WhichOneof raises", "Give the name of a oneof of the schema."),
    "arm": _Rule(
        "name", "no such arm, so WhichOneof never returns it", "Compare with the name of a field of that oneof."
    ),
    "never_equal": _Rule(
        "test",
        "a message, which never equals a number or a text",
        "Compare one of its fields, such as a wrapper's value.",
    ),
    "assigned": _Rule(
        "assignment",
        "cannot be assigned, so this line raises",
        "Fill a sub-message with CopyFrom, a list with extend, and a map with update.",
    ),
    "item": _Rule(
        "assignment",
        "its items cannot be assigned, so this line raises",
        "Call CopyFrom on the item, or extend the list.",
    ),
    "none": _Rule("assignment", "raises when it is assigned None", "Skip the assignment for None, or call ClearField."),
    "no_presence": _Rule(
        "test", "has no presence, so HasField raises", "Compare it with its default instead of HasField."
    ),
    "always_true": _Rule(
        "test", "true even when it is unset", "Ask HasField, or an unset one passes for an empty one."
    ),
    "never_none": _Rule(
        "test",
        "never None, even when it is unset",
        "Ask HasField or, for a field without presence, test for its default.",
    ),
}


class _Line(NamedTuple):
    message: Message
    misuse: Misuse
    entry: Entry


def find(index: RunIndex) -> Iterator[Finding]:
    lines = () if index.operations else _lines(index)
    by_function = grouped(lines, lambda each: (each.misuse.path, each.misuse.function, each.misuse.rule))
    converters = {(each.handler.path, each.handler.function) for each in index.converters}
    proven = {(loss.path, loss.line) for _, loss in index.run.losses()}
    for (path, function, rule), alike in by_function.items():
        # A loss at that line, or of the field that such a test confuses, says the same and proves it.
        is_proven = all(
            each.misuse.place in proven or (rule in _BLIND_TESTS and each.entry.about in index.lost) for each in alike
        )
        yield _finding(alike, (path, function) in converters, is_proven)


def _lines(index: RunIndex) -> Iterator[_Line]:
    counts: collections.Counter[str] = collections.Counter()
    for message, each in sorted(index.run.misuses(), key=lambda pair: pair[1]):
        about = one_line(f"{message.name}.{each.name}")
        name = one_line(f"{_RULES[each.rule].deed} of {about} in {each.function}")
        counts[name] += 1
        entry = Entry(MISUSED, message.source.name, with_number(name, counts[name]), about, message.name, each.place)
        yield _Line(message, each, entry)


def _finding(alike: list[_Line], converts: bool, is_proven: bool) -> Finding:
    message, first, _ = alike[0]
    rule, entries = _RULES[first.rule], sorted((each.entry for each in alike), key=lambda each: each.name)
    names = list(dict.fromkeys(each.entry.about for each in alike))
    fields = {each.name: each for each in message.fields}
    subject = fields.get(first.name, message) if len(names) == 1 else message
    is_misspelled = len(names) == 1 and first.rule in ("unknown", "arm") and first.name not in fields
    meant = meant_by(first.name, fields) if is_misspelled else ""
    return Finding(
        heading=_LESSER if all(map(_seldom_matters, alike)) else MISUSED.heading,
        source=message.source,
        name=names[0] if len(names) == 1 else message.name,
        problem=f"{rule.problem} (the schema has {meant})" if meant else rule.problem,
        list_entries=entries.copy,
        advice=rule.advice,
        about=subject,
        message_name=message.name,
        place=subject.place,
        sites=tuple(dict.fromkeys(each.misuse.place for each in alike)),
        function=first.function,
        items=names if len(names) > 1 else (),
        weight=(first.rule not in _BLIND_TESTS, converts, len(names)),
        is_folded=is_proven,
    )


def _seldom_matters(line: _Line) -> bool:
    """An empty message for None does less harm than a wrong arm, a time of 1970, or a wrapper's zero."""
    tested = (each for each in line.message.fields if each.name == line.misuse.name)
    is_plain = any(not (each.oneof or each.type_name.startswith("google.protobuf.")) for each in tested)
    return is_plain and line.misuse.rule == "always_true"
