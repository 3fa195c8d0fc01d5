"""Fields that no test touches, that tests only write or only read, or that never hold a value."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.kinds.unloaded import UNLOADED
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.items import Field, Message
from protocov.analytics.suggest.calls import Calls

HEADING = Heading(60, "field", "Fields never written or never read")
UNSENT = Heading(70, "field", "Fields that no call carried")
ARMS = Heading(80, "oneof_arm", "Oneof arms never seen")
_COUNTER = MAIN_COUNTERS["field"]


def _undecided(index: RunIndex) -> Iterator[Entry]:
    """Names the fields that are written or read only by code that no report covers, such as a test."""
    for field in (each for each in index.run.fields() if each.unknown and each.source.evidence(_COUNTER)):
        if field.tested is None:
            name = index.names.of_item(field)
            yield Entry(UNTESTED, field.source.name, name, name, field.owner)


UNTESTED = Kind(
    word="field",
    noun="untested field",
    thing="field",
    heading=HEADING,
    evidence=from_facts(*_COUNTER.facts, *_COUNTER.stand_ins),
    complaint="field {about} is untested",
    remedy="Write or read it in a test.",
    unknown=_undecided,
    when_unknown="Have the report cover the code that writes and reads it.",
)
ONE_WAY = Kind(
    word="one_way",
    noun="one-way field",
    thing="field",
    heading=HEADING,
    evidence=UNTESTED.evidence,
    complaint="field {about} is tested one way only",
    remedy="Both write and read it in a test.",
)
UNPOPULATED = Kind(
    word="unpopulated",
    noun="unpopulated field",
    thing="field",
    heading=HEADING,
    evidence=from_facts("populated"),
    complaint="field {about} is only ever the default",
    remedy="Give it a value in a test.",
)
KINDS = (UNTESTED, ONE_WAY, UNPOPULATED)
_NEVER = {("serialized", "parsed"): "never on the wire", ("populated",): "never held a value, only the default"}


def find(index: RunIndex) -> Iterator[Finding]:
    for message in index.run.messages():
        for field in message.fields if message.used else ():
            if missing := missing_facts(index, field):
                yield _finding(index, message, field, missing)


def missing_facts(index: RunIndex, field: Field) -> list[str]:
    missing = _missing_ways(field)
    # Where the field has sites, each of those is the finding.
    if not missing and not field.sites and field.fact("populated") is False:
        missing = ["populated"]
    return index.wanted_facts(missing)


def entries(index: RunIndex, field: Field) -> Iterator[Entry]:
    """Yields all that the field lacks, the worst first, apart from what its sites stand for."""
    name = index.names.of_item(field)
    entry = Entry(UNTESTED, field.source.name, name, name, field.owner, field.place, excuses(index, field))
    if field.tested is False:
        yield entry._replace(excuses=entry.excuses[1:])
        return
    for fact in _missing_ways(field):
        # That nobody reads the fields of an encoder's output is no news.
        is_minor = field.source in index.led_by_sites
        yield entry._replace(kind=ONE_WAY, name=f"{name} never {fact}", comes_with=(name,), is_minor=is_minor)
    if not field.sites and field.fact("populated") is False:
        yield entry._replace(kind=UNPOPULATED)
    # Java's `equals` and `toString` run every getter, a new field's too, without any test having heard of it.
    if field.origins("read") == {"inferred"} and not field.fact("written"):
        yield entry._replace(excuses=(f"known {field.source.name} {name}",))


def excuses(index: RunIndex, field: Field) -> tuple[str, ...]:
    """Returns the lines that accept the field as wholly untested. It cannot get worse by being touched."""
    return UNTESTED.line(field.source.name, index.names.of_item(field)), UNLOADED.line(PROJECT, field.qualified)


def statements(field: Field, missing: list[str], calls: Calls) -> Iterator[str]:
    yield from calls.write(field) if missing != ["read"] else ()
    yield from calls.read(field) if "read" in missing else ()


def _missing_ways(field: Field) -> list[str]:
    return [name for name in field.source.evidence(_COUNTER) if field.fact(name) is False]


def _finding(index: RunIndex, message: Message, field: Field, missing: list[str]) -> Finding:
    was_set = field.fact("written") or field.fact("serialized") or field.fact("parsed")
    is_arm = field.oneof and missing != ["read"] and not was_set
    never = _NEVER.get(tuple(missing)) or "never " + " or ".join(missing)
    return Finding(
        heading=ARMS if is_arm else UNSENT if field.source.sees_only_wire else HEADING,
        source=field.source,
        name=field.qualified,
        problem=f"never the arm of {field.oneof}" if is_arm else never,
        list_entries=partial(entries, index, field),
        about=field,
        message_name=message.name,
        place=field.place,
        weight=(len(missing),),
        is_folded=field.source in index.led_by_sites,
        message=message,
        statements=partial(statements, field, missing),
    )
