"""How the schemas and the code of two runs differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from protocov.analytics.findings.index import RunIndex
from protocov.analytics.gate import wire
from protocov.analytics.model.code import Method
from protocov.analytics.model.facts import MAIN_COUNTERS, counter_title
from protocov.analytics.model.items import EnumValue, Field, Item, Message, Rpc

_Item = TypeVar("_Item", bound=Item)


class SchemaChange(NamedTuple):
    # "lost" or "gained" coverage; "added", "removed", "renamed", "renumbered" or "retyped"; "measured" or "unmeasured",
    # for what only the later or the earlier run looked at; "excluded" or "included"
    change: str
    kind: str  # "message", "method", "roundtrip", "evidence", "exclusion", or a kind of item
    source: str
    name: str
    detail: str
    tested: bool | None  # now; for what was removed, then. None where the source cannot tell
    breaks_wire: bool = False
    key: str | None = None  # of the finding that opened or closed


def schema_changes(base: RunIndex, run: RunIndex) -> Iterator[SchemaChange]:
    """Lists how the schema differs between two runs, in the sources that both have."""
    old, new = (
        {(each.source.name, index.names.of_message(each)): each for each in index.run.messages()}
        for index in (base, run)
    )
    types = wire.Types(old, new)
    for key in sorted(old.keys() | new.keys()):
        if key in old and key in new:
            yield from _member_changes(old[key].fields, new[key].fields, types.why_incompatible)
        elif message := new.get(key):
            yield from _one_sided(message, "added", base)
            if _change_of(message, "added", base) == "added":
                yield from _member_changes([], message.fields, types.why_incompatible)
        else:
            yield from _one_sided(old[key], "removed", run)
    for items_of in (_enum_values, _rpcs):
        before, after = (items_of(*pair) for pair in ((base, run), (run, base)))
        for key in sorted(before.keys() | after.keys()):
            ours, theirs = before.get(key, []), after.get(key, [])
            if ours and theirs:
                yield from _member_changes(ours, theirs, types.why_incompatible)
            else:
                yield from (row for item in theirs for row in _one_sided(item, "added", base))
                yield from (row for item in ours for row in _one_sided(item, "removed", run))


def code_changes(base: RunIndex, run: RunIndex) -> Iterator[SchemaChange]:
    old, new = (
        {(method.owner.source.name, name): method for method, name in index.method_names.items()}
        for index in (base, run)
    )
    for change, ours, theirs, other in (("added", new, old, base), ("removed", old, new, run)):
        sources = {source.name for source in other.run.sources()}
        # A new field's accessors would bury the field itself, so they are not listed one by one.
        subjects = {(source, method.owner.message, method.part) for (source, _), method in theirs.items()}
        unseen = set()
        for (source, name), method in ours.items():
            message, path = method.owner.message, method.owner.file.path
            if (source, name) in theirs:
                continue
            if path in other.unmeasured:
                unseen.add((source, path))
            elif source in sources and (not message or (source, message, method.part) in subjects):
                yield SchemaChange(change, "method", source, name, "", method.ran)
        for source, path in sorted(unseen):
            yield SchemaChange(_UNSEEN[change], "file", source, path, "it is in the project all the same", None)
    for (source, name), now in new.items():
        was = old.get((source, name))
        if was and was.ran and now.ran and was.counts != now.counts and (moved := _movement(was, now)):
            yield SchemaChange(moved[0], "method", source, name, moved[1], True)


_UNSEEN = {"added": "measured", "removed": "unmeasured"}


def _change_of(thing: Message | Item, change: str, other: RunIndex) -> str:
    """Returns what it means that the other run lacks the thing, or "" if another row says so."""
    name = thing.name if isinstance(thing, Message) else thing.qualified
    owner = thing.name if isinstance(thing, Message) else thing.owner
    if thing.source.name not in {source.name for source in other.run.sources()}:
        return ""
    if name in other.unloaded:
        return "measured" if change == "added" else ""  # a finding says that it is no longer loaded
    # A library's schema is not the project's to add or to remove.
    return _UNSEEN[change] if owner in other.unmeasured or thing.schema.installed else change


def _one_sided(thing: Message | Item, change: str, other: RunIndex) -> Iterator[SchemaChange]:
    if not (change := _change_of(thing, change, other)):
        return
    if isinstance(thing, Item):
        yield _row(change, thing, _declaration(thing))
        return
    touched = sum(1 for field in thing.fields if field.tested)
    is_tested = thing.used and touched == len(thing.fields)
    yield SchemaChange(
        change, "message", thing.source.name, thing.name, f"{touched} of {len(thing.fields)} fields tested", is_tested
    )


def _member_changes(
    old: list[_Item], new: list[_Item], why_incompatible: Callable[[Item, Item], str]
) -> Iterator[SchemaChange]:
    """Members are matched by name and number, then by name, and then by number."""
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    identities: list[Callable[[Item], object]] = [lambda each: (each.name, each.number), lambda each: each.name]
    # RPCs have no numbers, nor have fields whose names were inferred from accessors.
    if all(each.number or isinstance(each, EnumValue) for each in (*old, *new)):
        identities.append(lambda each: each.number)
    holders = {each.number: each for each in old}
    for identity in identities:
        waiting = {identity(each): each for each in before}
        for now in list(after):
            if was := waiting.pop(identity(now), None):
                del before[was], after[now]
                yield from _altered(was, now, why_incompatible(was, now), len(identities) > 2)
    for now in after:
        former = holders.get(now.number) if len(identities) > 2 else None
        # Two names for one enum value are aliases.
        is_reused = former and former.name not in {each.name for each in new if each.number == now.number}
        reuse = f"; reuses the number of {former.name}" if former and is_reused else ""
        is_required = isinstance(now, Field) and now.required and bool(old)
        detail = _declaration(now) + reuse + "; old messages lack this required field" * is_required
        yield _row("added", now, detail, bool(reuse) or is_required)
    for was in before:
        is_required = isinstance(was, Field) and was.required
        yield _row("removed", was, _declaration(was) + "; old readers require it" * is_required, is_required)


def _altered(was: Item, now: Item, why: str, has_numbers: bool) -> Iterator[SchemaChange]:
    old_type, new_type = wire.type_of(was), wire.type_of(now)
    if has_numbers and was.number != now.number:
        yield _row("renumbered", now, f"was number {was.number}, is {now.number}", breaks_wire=True)
    elif was.name != now.name and old_type != new_type:
        yield _row("renamed", now, f"reuses the number {now.number} of {old_type} {was.name}", breaks_wire=True)
    elif was.name != now.name:
        yield _row("renamed", now, f"was {was.name}, number {now.number}")
    if old_type != new_type and (was.name == now.name or why):
        yield _row("retyped", now, f"was {old_type}, is {new_type}" + (f"; {why}" if why else ""), bool(why))


def _enum_values(index: RunIndex, _: RunIndex) -> dict[tuple[str, str], list[Item]]:
    return _by_owner(index, index.run.enum_values())


def _rpcs(index: RunIndex, other: RunIndex) -> dict[tuple[str, str], list[Item]]:
    # A run from before RPCs were measured has none, and that is no change.
    could_tell = {source.name for source in other.run.sources() if source.evidence(MAIN_COUNTERS["rpc"])}
    return _by_owner(index, (rpc for rpc in index.run.rpcs() if rpc.source.name in could_tell))


def _by_owner(index: RunIndex, items: Iterable[Item]) -> dict[tuple[str, str], list[Item]]:
    groups: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        owner = item.owner + index.names.of_item(item).removeprefix(item.qualified)
        groups.setdefault((item.source.name, owner), []).append(item)
    return groups


def _declaration(item: Item) -> str:
    if isinstance(item, Rpc):
        return ""
    return (
        f"{wire.type_of(item)} = {item.number}".strip()
        if item.number or isinstance(item, EnumValue)
        else wire.type_of(item)
    )


def _row(change: str, item: Item, detail: str, breaks_wire: bool = False) -> SchemaChange:
    return SchemaChange(change, item.kind, item.source.name, item.qualified, detail, item.tested, breaks_wire)


def _movement(was: Method, now: Method) -> tuple[str, str] | None:
    for name in ("line", "branch", now.owner.source.code_counters[0]):
        before, after = was.counts[name], now.counts[name]
        # Code that only grew or shrank has neither gained nor lost: both sides must have moved.
        gained = after.covered > before.covered and after.missed < before.missed
        lost = after.covered < before.covered and after.missed > before.missed
        if gained or lost:
            figures = f"{before.covered} of {before.total}, now {after.covered} of {after.total}"
            return "gained" if gained else "lost", f"{counter_title(name).lower()} {figures}"
    return None
