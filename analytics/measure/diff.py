"""What was gained, lost, added and removed between two runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.measure.names import Names, named_methods
from protocov.analytics.measure.rollups import code_counters, totals
from protocov.analytics.model.code import Method
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import ITEM_COUNTERS, counter_title, facts_of
from protocov.analytics.model.items import EnumValue, Field, Item, Message
from protocov.analytics.model.run import Run


class Change(NamedTuple):
    change: str  # "lost", "gained", "added", "removed", "renamed" or "retyped"
    kind: str  # "message", "method", "roundtrip", or a kind of item
    source: str
    name: str
    detail: str
    tested: bool | None  # now; for what was removed, then. None where the source cannot tell


class Diff(NamedTuple):
    counters: dict[str, tuple[Counter | None, Counter | None]]
    changes: list[Change]


def diff_runs(base: Run, run: Run) -> Diff:
    _require_comparable(base, run)
    before, after = totals(base), totals(run)
    names = (*code_counters([*base.sources(), *run.sources()]), *ITEM_COUNTERS)
    counters = {name: (before.get(name), after.get(name)) for name in names if name in before or name in after}
    finders = (_round_trips, _message_changes, _enum_changes, _method_changes)
    return Diff(counters, [change for find in finders for change in find(base, run)])


def _require_comparable(base: Run, run: Run) -> None:
    old, new = ({source.name: source.title for source in each.sources()} for each in (base, run))
    if old and new and not old.keys() & new.keys():
        raise InputError(
            f"{base.path} measured {' and '.join(old.values())}, and {run.path} measured {' and '.join(new.values())}, "
            "so they have nothing to compare. Choose two runs of one source."
        )


def _message_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = _messages_by_name(base), _messages_by_name(run)
    for key in sorted(old.keys() | new.keys()):
        if key not in new:
            yield _whole_message("removed", old[key])
            continue
        if key not in old:
            yield _whole_message("added", new[key])
        yield from _field_changes(old[key].fields if key in old else [], new[key].fields)


def _messages_by_name(run: Run) -> dict[tuple[str, str], Message]:
    names = Names(run)
    return {(message.source.name, names.of_message(message)): message for message in run.messages()}


def _whole_message(change: str, message: Message) -> Change:
    touched = sum(1 for field in message.fields if field.tested)
    detail = f"{touched} of {len(message.fields)} fields tested"
    is_tested = message.used and touched == len(message.fields)
    return Change(change, "message", message.source.name, message.name, detail, is_tested)


def _field_changes(old_fields: list[Field], new_fields: list[Field]) -> Iterator[Change]:
    # Names inferred from accessors come without numbers.
    by_number = all(field.number for field in old_fields + new_fields)
    old, new = (
        {(field.number, "") if by_number else (0, field.name): field for field in fields}
        for fields in (old_fields, new_fields)
    )
    for identity in sorted(old.keys() | new.keys()):
        if identity not in old or identity not in new:
            field = new.get(identity) or old[identity]
            declaration = f"{field.type} = {field.number}" if field.number else field.type
            yield _change("added" if identity in new else "removed", field, declaration)
            continue
        was, now = old[identity], new[identity]
        if was.name != now.name:
            yield _change("renamed", now, f"was {was.name}, number {now.number}")
        if was.type != now.type:
            yield _change("retyped", now, f"was {was.type}, is {now.type}")
        yield from _fact_changes(was, now)


def _enum_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = _by_name(base, base.enum_values()), _by_name(run, run.enum_values())
    gone = {_number_of(value): value for key, value in old.items() if key not in new}
    renamed = set()
    for key, value in new.items():
        if key in old:
            yield from _fact_changes(old[key], value)
        elif former := gone.get(_number_of(value)):
            renamed.add(former)
            yield _change("renamed", value, f"was {former.name}, number {value.number}")
        else:
            yield _change("added", value, f"= {value.number}")
    for key, value in old.items():
        if key not in new and value not in renamed:
            yield _change("removed", value, f"= {value.number}")


def _by_name(run: Run, items: Iterable[EnumValue]) -> dict[tuple[str, str], Item]:
    names = Names(run)
    return {(item.source.name, names.of_item(item)): item for item in items}


def _number_of(value: Item) -> tuple[str, str, int]:
    return value.source.name, value.owner, value.number


def _fact_changes(was: Item, now: Item) -> Iterator[Change]:
    """A fact that either run cannot know is neither lost nor gained."""
    facts = [fact.name for fact in facts_of(now.kind) if fact.is_compared]
    if lost := [name for name in facts if was.fact(name) and now.fact(name) is False]:
        yield _change("lost", now, f"no longer {' or '.join(lost)}")
    if gained := [name for name in facts if was.fact(name) is False and now.fact(name)]:
        yield _change("gained", now, f"now {' and '.join(gained)}")


def _change(change: str, item: Item, detail: str) -> Change:
    return Change(change, item.kind, item.source.name, item.qualified, detail, item.tested)


def _method_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = (
        {(method.owner.source.name, name): method for name, method in named_methods(each)} for each in (base, run)
    )
    for change, ours, theirs in (("added", new, old), ("removed", old, new)):
        # A new field's accessors would bury the field itself, so they are not listed one by one.
        subjects = {(source, method.owner.message, method.part) for (source, _), method in theirs.items()}
        for (source, name), method in ours.items():
            message = method.owner.message
            if (source, name) not in theirs and (not message or (source, message, method.part) in subjects):
                yield Change(change, "method", source, name, "", method.ran)
    for (source, name), now in new.items():
        was = old.get((source, name))
        if was and was.counts != now.counts and (moved := _movement(was, now)):
            change, detail = moved
            yield Change(change, "method", source, name, detail, now.ran)


def _movement(was: Method, now: Method) -> tuple[str, str] | None:
    if was.ran != now.ran:
        return ("gained", "now run") if now.ran else ("lost", "no longer run")
    for name in ("line", "branch", now.owner.source.code_counters[0]):
        before, after = was.counts[name], now.counts[name]
        # Code that only grew or shrank has neither gained nor lost: both sides must have moved.
        gained = after.covered > before.covered and after.missed < before.missed
        lost = after.covered < before.covered and after.missed > before.missed
        if gained or lost:
            figures = f"{before.covered} of {before.total}, now {after.covered} of {after.total}"
            return "gained" if gained else "lost", f"{counter_title(name).lower()} {figures}"
    return None


def _round_trips(base: Run, run: Run) -> Iterator[Change]:
    old, new = (
        {(verdict.message, verdict.record, finding.field): finding for verdict, finding in each.losses()}
        for each in (base, run)
    )
    tried = {(verdict.message, verdict.record) for verdict in run.verdicts if verdict.status != "skipped"}
    for message, record, field in sorted(new.keys() - old.keys()):
        kind = new[message, record, field].kind
        yield Change("lost", "roundtrip", "", f"{message}.{field}", f"does not survive: {kind}", True)
    for message, record, field in sorted(old.keys() - new.keys()):
        if (message, record) in tried:
            yield Change("gained", "roundtrip", "", f"{message}.{field}", "now survives", True)
