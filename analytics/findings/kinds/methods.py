"""Methods that never ran, and those with a branch that was not taken."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_code
from protocov.analytics.findings.index import RunIndex, subject_of
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.model.items import Message, Place
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.text import plural

_MOVABLE = re.compile(r"(?P<home>[^(]*\.(?P<what>[^.(]+(\(.*)?))")
NEVER_RUN = Kind(
    word="method",
    noun="untested method",
    thing="method",
    heading=Heading(130, "method", "Methods never run"),
    evidence=from_code("method"),
    complaint="method {name} is untested",
    remedy="Call it in a test.",
    movable=_MOVABLE,
    heeds_strict=True,
)
HALF_TAKEN = Kind(
    word="branch",
    noun="untaken branch",
    thing="method",
    heading=Heading(140, "branch", "Branches half taken"),
    evidence=from_code("branch"),
    complaint="a branch of {name} is untested",
    remedy="Take it in a test.",
)
KINDS = (NEVER_RUN, HALF_TAKEN)
_OPERATION_RANK = {name: rank for rank, name in enumerate(OPERATIONS)}


def find(index: RunIndex) -> Iterator[Finding]:
    messages = {(message.source, message.name): message for message in index.run.messages()}
    for owner in index.run.classes():
        message = messages.get((owner.source, owner.message))
        if message is None or message.used:
            never_run, half_taken = [], []
            for method in index.wanted_methods(owner):
                counts = method.hits.counts
                if counts["method"].missed:
                    never_run.append(method)
                elif counts["branch"].missed and not _cannot_be_closed(method, message):
                    half_taken.append(method)
            for kind, group in ((NEVER_RUN, never_run), (HALF_TAKEN, half_taken)):
                yield from [_finding(index, kind, owner, group, message)] if group else ()


def entries(index: RunIndex, kind: Kind, methods: Iterable[Method], message: Message | None) -> Iterator[Entry]:
    # The generated methods of a new field or message come with it, so that adding a field asks for one test.
    fields = message.fields if message else []
    declared = {"": message.place} if message and message.line else {}
    declared |= {field.name: field.place for field in fields if field.line}
    for method in methods:
        owner, name = method.owner, index.method_names[method]
        source, subject = owner.source, subject_of(owner, method.part)
        comes_with: tuple[str, ...] = (subject,) if subject else (name,) if kind is HALF_TAKEN else ()
        # For a new field, protoc's Java also gains helpers that belong to the whole message.
        if source.infers and not method.part and method.operation in ("other", "build"):
            comes_with += tuple(field.qualified for field in fields)
        excuses = (NEVER_RUN.line(source.name, name),) if kind is HALF_TAKEN else ()
        place = declared.get(method.part) or Place(owner.file.path, method.line)
        yield Entry(kind, source.name, name, name, owner.file.path, place, excuses, comes_with)


def _finding(index: RunIndex, kind: Kind, owner: Class, methods: list[Method], message: Message | None) -> Finding:
    methods.sort(key=lambda method: _OPERATION_RANK.get(method.operation, 0))
    in_code, count = Place(owner.file.path, methods[0].line), plural(len(methods), "method")
    branches = sum(method.counts["branch"].missed for method in methods) if kind is HALF_TAKEN else 0
    return Finding(
        heading=kind.heading,
        source=owner.source,
        name=owner.qualified,
        problem=f"{plural(branches, 'branch')} not taken in {count}" if branches else f"{count} never run",
        list_entries=lambda: sorted(entries(index, kind, methods, message), key=lambda entry: entry.name),
        about=owner,
        message_name=owner.message,
        place=message.place if message and message.line else in_code,
        sites=() if owner.generated else (in_code,),
        items=[method.display for method in methods],
        # Builders first, then the rest of the generated code, then the hand-written.
        weight=(sum((owner.generated, owner.is_builder)), len(methods)),
        message=message,
        statements=partial(_statements, index, kind, methods),
    )


def _statements(index: RunIndex, kind: Kind, methods: list[Method], calls: Calls) -> Iterator[str]:
    for method in methods:
        if kind is NEVER_RUN:
            yield from calls.call(method)[:1]
        else:
            yield from calls.take_branches(method, index.lines_of(method.owner.file.text))


def _cannot_be_closed(method: Method, message: Message | None) -> bool:
    # `build` cannot be made to refuse a message that has no required field.
    return message is not None and method.name == "build" and not any(field.required for field in message.fields)
