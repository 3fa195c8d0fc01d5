"""Lines that protobuf refuses, or that cannot do what they say. Reading the code shows them, whatever tests ran."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.measure.names import one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Message, Misuse

MISUSED = Kind(
    word="misuse",
    noun="misused field",
    thing="field",
    heading=Heading(25, "misuse", "Lines that misuse a field", items="inline"),
    evidence=from_facts("misused"),
    complaint="the {name} is wrong",
    remedy="Correct the line, and add a test that reaches it.",
    movable=re.compile(r"(?P<what>.+ of \S+) in (?P<home>.+)"),
)
KINDS = (MISUSED,)


class _Rule(NamedTuple):
    deed: str  # as a baseline names it
    problem: str
    advice: str


_ASK = "Ask HasField, or compare with the default where the field has no presence."
_BLIND_TESTS = ("always_true", "never_none")  # whose harm is less sure
_RULES = {
    "no_result": _Rule(
        "value",
        "stays unset, since this method fills a message in place and returns None",
        "Call the method first, and then pass the message.",
    ),
    "unknown": _Rule(
        "name", "no such field, so this line raises", "Use a field of the schema, or generate the code again."
    ),
    "assigned": _Rule(
        "assignment",
        "a message, a list or a map cannot be assigned, so this line raises",
        "Use CopyFrom, extend or update.",
    ),
    "none": _Rule("assignment", "None cannot be assigned, so this line raises", "Use ClearField."),
    "no_presence": _Rule(
        "test", "has no presence, so HasField raises", "Compare it with its default, or declare it optional."
    ),
    "oneof": _Rule("name", "no such oneof, so WhichOneof raises", "Give the name of the oneof itself."),
    "arm": _Rule("name", "no such arm, so WhichOneof never returns it", "Compare with the name of one of its fields."),
    "always_true": _Rule(
        "test", "true even when it is unset, so an unset one is taken for an empty one", "Ask HasField."
    ),
    "never_none": _Rule("test", "never None, so an unset one is taken for the default", _ASK),
}


def find(index: RunIndex) -> Iterator[Finding]:
    converters = {(each.handler.path, each.handler.function) for each in index.converters}
    for message in () if index.operations else index.run.messages():
        for alike in grouped(sorted(message.misuses), lambda each: (each.path, each.function, each.rule)).values():
            yield _finding(index, message, alike, (alike[0].path, alike[0].function) in converters)


def _finding(index: RunIndex, message: Message, alike: list[Misuse], converts: bool) -> Finding:
    first, rule = alike[0], _RULES[alike[0].rule]
    places = {each.name: each.place for each in reversed(alike)}
    names = [f"{message.name}.{name}" for name in dict.fromkeys(each.name for each in alike)]
    subject = index.names.of_message(message)
    entries = [
        Entry(
            MISUSED,
            message.source.name,
            one_line(f"{rule.deed} of {subject}.{name} in {first.function}"),
            first.function,
            message.name,
            place,
        )
        for name, place in sorted(places.items())
    ]
    fields = {each.name: each for each in message.fields}
    field, is_alone = fields.get(first.name), len(names) == 1
    declared = {each.oneof for each in message.fields} if first.rule == "oneof" else fields
    close = difflib.get_close_matches(first.name, declared, 1, 0.8) if is_alone and not field else ()
    return Finding(
        heading=MISUSED.heading,
        source=message.source,
        name=names[0] if is_alone else message.name,
        problem=rule.problem + "".join(f" (the schema has {each})" for each in close),
        list_entries=entries.copy,
        advice=rule.advice,
        about=field if field and is_alone else message,
        message_name=message.name,
        place=field.place if field and is_alone else message.place,
        sites=tuple(dict.fromkeys(each.place for each in alike)),
        function=first.function,
        items=() if is_alone else names,
        weight=(first.rule not in _BLIND_TESTS, converts, len(names)),
        # A loss says the same, and proves it.
        is_folded=index.lost.issuperset(names),
    )
