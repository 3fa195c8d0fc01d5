"""How messages and their items differ between two runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from protocov.analytics.measure.changes import Change
from protocov.analytics.measure.names import Names
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.facts import MAIN_COUNTERS, facts_of
from protocov.analytics.model.items import Field, Item, Message, SchemaFile, Site
from protocov.analytics.model.run import Run

_Item = TypeVar("_Item", bound=Item)


def schema_changes(base: Run, run: Run) -> Iterator[Change]:
    for find in (_message_changes, _site_changes, _rpc_changes, _enum_changes):
        yield from find(base, run)


def _message_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = _messages_by_name(base), _messages_by_name(run)
    unloaded = _unloaded_schemas(base, run)
    for key in sorted(old.keys() | new.keys()):
        if key not in new:
            message = old[key]
            if message.schema in unloaded:
                detail = f"no longer loaded, though {unloaded[message.schema]} is still in the project"
                yield Change("lost", "message", message.source.name, message.name, detail, False)
            else:
                yield _whole_message("removed", message)
            continue
        if key not in old:
            yield _whole_message("added", new[key])
        yield from _field_changes(old[key].fields if key in old else [], new[key].fields)


def _unloaded_schemas(base: Run, run: Run) -> dict[SchemaFile, str]:
    """Those of `base` whose module `run` found in the project and did not load, with that module's path."""
    paths = {each.qualified: each.path for each in run.unloaded if each.path.endswith(".py")}
    return {message.schema: paths[message.name] for message in base.messages() if message.name in paths}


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
    unloaded = _unloaded_schemas(base, run)
    for key, value in old.items():
        if key not in new and value not in renamed and value.schema not in unloaded:
            yield _change("removed", value, f"= {value.number}")


def _site_changes(base: Run, run: Run) -> Iterator[Change]:
    """Sites of one name are told apart only by how many of them are unasserted, since their lines move."""
    old, new = _tried_sites(base), _tried_sites(run)
    known = _by_name(base, base.sites())
    for key, sites in new.items():
        unasserted = [site for site in sites if not site.tested]
        before = sum(not site.tested for site in old.get(key, ()))
        if len(unasserted) > before and key in old:
            yield _change("lost", unasserted[0], f"{_described(unasserted[0])} is no longer asserted")
        elif unasserted and key not in known:
            yield _change("added", unasserted[0], f"{_described(unasserted[0])} is not asserted")
        elif len(unasserted) < before:
            yield _change("gained", sites[0], f"{_described(sites[0])} is now asserted")


def _tried_sites(run: Run) -> dict[tuple[str, str], list[Site]]:
    names = Names(run)
    tried = (site for site in run.sites() if site.tested is not None)
    return dict(grouped(tried, lambda site: (site.source.name, names.of_item(site))))


def _described(site: Site) -> str:
    return f"the {site.operation} in {site.function} at {site.place}"


def _rpc_changes(base: Run, run: Run) -> Iterator[Change]:
    old, new = _by_name(base, base.rpcs()), _by_name(run, run.rpcs())
    unloaded = _unloaded_schemas(base, run)
    # A run from before RPCs were measured has none, and that is no change.
    could_tell = [{each.name for each in side.sources() if each.evidence(MAIN_COUNTERS["rpc"])} for side in (base, run)]
    for source, name in sorted(old.keys() | new.keys()):
        was, now = old.get((source, name)), new.get((source, name))
        if was and now:
            yield from _fact_changes(was, now)
        elif not all(source in names for names in could_tell):
            continue
        elif now:
            yield _change("added", now, "")
        elif was and was.schema not in unloaded:
            yield _change("removed", was, "")


def _by_name(run: Run, items: Iterable[_Item]) -> dict[tuple[str, str], _Item]:
    names = Names(run)
    return {(item.source.name, names.of_item(item)): item for item in items}


def _number_of(value: Item) -> tuple[str, str, int]:
    return value.source.name, value.owner, value.number


def _fact_changes(was: Item, now: Item) -> Iterator[Change]:
    """A fact that either run cannot know is neither lost nor gained."""
    facts = {fact.name: fact.phrase or fact.name for fact in facts_of(now.kind) if fact.is_compared}
    if lost := [phrase for name, phrase in facts.items() if was.fact(name) and now.fact(name) is False]:
        yield _change("lost", now, f"no longer {' or '.join(lost)}")
    if gained := [phrase for name, phrase in facts.items() if was.fact(name) is False and now.fact(name)]:
        yield _change("gained", now, f"now {' and '.join(gained)}")


def _change(change: str, item: Item, detail: str) -> Change:
    return Change(change, item.kind, item.source.name, item.qualified, detail, item.tested)
