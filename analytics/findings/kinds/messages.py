"""Messages that no test uses. Each stands for all its fields and methods."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.kinds import enum_values, fields, methods
from protocov.analytics.findings.kinds.unloaded import UNLOADED
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Method
from protocov.analytics.model.items import Message
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.text import plural

UNUSED = Kind(
    word="message",
    noun="unused message",
    thing="message",
    heading=Heading(50, "message", "Messages never used", items="nowhere"),
    evidence=fields.UNTESTED.evidence,
    complaint="message {name} is untested",
    remedy="Use it in a test, or exclude it with a reason.",
)
KINDS = (UNUSED,)
# Where the application's own lines are known, its findings matter more.
_BESIDE_SITES = Heading(110, "message", "Messages that nothing uses", items="inline")


def find(index: RunIndex) -> Iterator[Finding]:
    measured = UNUSED.evidence(index.run)
    # The code does use these, and its unreached lines are listed.
    fields = index.run.fields() if index.led_by_sites and not index.operations else ()
    unreached = (each for each in fields if any(site.fact("ran") is False for site in each.sites))
    in_code = {name for each in unreached for name in (each.owner, each.type_name)}
    unused = []
    for message in (each for each in index.run.messages() if not each.used and each.source.name in measured):
        # One without fields has no sites to tell by, and may only hold an enum.
        if message.source in index.led_by_sites and (message.name in in_code or not message.fields):
            yield from _of_message(index, message, is_folded=True)
        else:
            unused.append(message)
    for (source, package), messages in grouped(unused, lambda each: (each.source, each.schema.package)).items():
        is_summed_up = source in index.led_by_sites and len(messages) > 1 and not index.operations
        parts = [finding for message in messages for finding in _of_message(index, message, is_summed_up)]
        if not is_summed_up:
            yield from parts
            continue
        yield Finding(
            heading=_BESIDE_SITES,
            source=source,
            name=package or "(no package)",
            problem=f"{len(messages):,} messages never used",
            list_entries=partial(_entries_of_all, parts),
            place=messages[0].place,
            items=[message.name for message in messages],
            weight=(sum(len(message.fields) for message in messages),),
            parts=parts,
        )


def _of_message(index: RunIndex, message: Message, is_folded: bool) -> Iterator[Finding]:
    classes = index.classes[message.source, message.name]
    never_run = [method for owner in classes for method in index.wanted_methods(owner) if method.never_ran]
    # Without methods, its fields are all that an operation could be about.
    has_wanted_fields = not classes and any(fields.missing_facts(index, field) for field in message.fields)
    if never_run or has_wanted_fields or not index.operations:
        ending = f", {plural(len(never_run), 'method')} never run" if never_run else ""
        yield Finding(
            heading=_BESIDE_SITES if message.source in index.led_by_sites else UNUSED.heading,
            source=message.source,
            name=message.name,
            problem=f"never used: {plural(len(message.fields), 'field')}{ending}",
            list_entries=partial(_entries, index, message, never_run),
            about=message,
            message_name=message.name,
            place=message.place,
            items=[f"{method.owner.name}.{method.display}" for method in never_run],
            weight=(len(message.fields),),
            is_folded=is_folded,
            message=message,
            statements=partial(_statements, index, message),
        )


def _entries(index: RunIndex, message: Message, never_run: list[Method]) -> Iterator[Entry]:
    name, excuses = index.names.of_message(message), (UNLOADED.line(PROJECT, message.name),)
    is_minor = not (message.fields or never_run)  # it has nothing to answer for
    yield Entry(UNUSED, message.source.name, name, name, message.name, message.place, excuses, is_minor=is_minor)
    for field in message.fields:
        yield from fields.entries(index, field)
    for entry in methods.entries(index, methods.NEVER_RUN, never_run, message):
        yield entry if message.fields else entry._replace(comes_with=())


def _entries_of_all(parts: list[Finding]) -> Iterator[Entry]:
    return (entry for part in sorted(parts, key=lambda part: part.name) for entry in part.entries)


def _statements(index: RunIndex, message: Message, calls: Calls) -> Iterator[str]:
    yield from calls.use()
    for field in message.fields:
        yield from (*calls.write(field), *calls.read(field), *enum_values.statements(index, field, calls))
