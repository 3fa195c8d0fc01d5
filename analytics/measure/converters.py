"""The one rule, for every language, that tells a converter and the fields that it leaves out."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from protocov.analytics.measure.names import one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import ARGUMENTS, LEAST_FIELDS, Field, Handler, Message, Place, Site

LEAST_SHARE = 0.6  # below this, a function that leaves a field out nearly always means to
_LEAST_SHARED = 3  # with a counterpart that is much smaller than the message
_LARGER = 2  # times the message's fields, in members that the function leaves alone
_MOST_ARMS = 3  # that a slip leaves out, unless more are handled
_OTHER_SIDE = {"write": "server", "read": "client"}
_ERROR = re.compile(r"(^|_)(err|errors?|failure|exception)(_|$)")  # such a field takes the place of the others
_AROUND_A_NAME = re.compile(r"^(?:get|has|is)_|_(?:pb|proto)$|[_\W]")


class WrongSetter(NamedTuple):
    site: Site
    meant: Field


class Converter(NamedTuple):
    message: Message
    handler: Handler  # with the counterpart that fits best, or with none
    handles: list[Field]
    leaves_out: dict[Field, str]  # each with the counterpart's member of that name, if it has one
    share: float  # of the fields that it could be expected to handle

    @property
    def place(self) -> Place:
        return Place(self.handler.path, self.handler.line)


def converter_name(message: Message, handler: Handler) -> str:
    return one_line(f"{handler.operation} of {message.name} in {handler.path}:{handler.function}")


def converters_of(message: Message, known: Container[str] = ()) -> Iterator[Converter]:
    """A function with a `known` name has been a converter, and stays one however many of its lines are lost."""
    handled: dict[tuple[str, str, str], dict[Field, bool]] = {}  # each with whether a site carries its own value
    for field in message.fields if message.handlers else ():
        for site in field.carrying_sites:
            for function in (site.function, holder_of(site.function)):
                its = handled.setdefault((site.path, function, site.operation), {})
                its[field] = its.get(field) or not site.is_marked("astray")
    shapes = {(operation, frozenset(fields)) for (_, _, operation), fields in handled.items()}
    for key, handlers in grouped(message.handlers, lambda each: (each.path, each.function, each.operation)).items():
        if len(fields := handled.get(key, {})) >= LEAST_FIELDS:
            twins_arms = _arms_of_twins(message, handlers[0].operation, fields, shapes)
            is_known = bool(known) and converter_name(message, handlers[0]) in known
            if converter := _converter(message, handlers, fields, twins_arms, is_known):
                yield converter


def _arms_of_twins(
    message: Message, operation: str, handled: Iterable[Field], shapes: Container[tuple[str, frozenset[Field]]]
) -> set[Field]:
    """Returns each arm that another function handles in place of this one's, with all else alike."""
    rivals = ((one, each) for one in handled if one.oneof for each in message.fields if each.oneof == one.oneof)
    return {each for one, each in rivals if (operation, frozenset(handled) - {one} | {each}) in shapes}


def wrong_setters(message: Message) -> Iterator[WrongSetter]:
    """Yields each `set_y` that touches no `y`, and writes only a sibling of the same type, as a pasted `set_x` does."""
    sites = [(each, site) for each in message.fields for site in each.sites]
    by_name = {f"set{_plain(each.name)}": each for each in message.fields} if sites else {}
    handlers = grouped(message.handlers, lambda each: (each.path, each.function))
    for (path, function), its in grouped(sites, lambda each: (each[1].path, each[1].function)).items():
        meant = by_name.get(_plain(function.removeprefix(holder_of(function)).partition("(")[0]))
        if not meant or any(meant.name in each.elsewhere for each in handlers.get((path, function), ())):
            continue
        field, site = its[0]
        is_alone = all(each is field for each, _ in its)
        if is_alone and field is not meant and site.operation == "write" and _type(field) == _type(meant):
            yield WrongSetter(site, meant)


def constants_of(converter: Converter) -> Iterator[tuple[Site, Field, str]]:
    """Yields each field that a writer gives only a constant, such as `""`, with the member that it passes over."""
    handler, members = converter.handler, _spare_members(converter.handler)
    for field in converter.handles if members and handler.operation == "write" else ():
        if member := _member_for(field, members):
            where = handler.path, handler.function, "write"
            own = [each for each in field.sites if (each.path, each.function, each.operation) == where]
            if own and all(each.is_marked("literal") for each in own):
                yield own[0], field, member


def _type(field: Field) -> tuple[str, str, str]:
    return field.label, field.value_kind, field.type_name


def holder_of(function: str) -> str:
    """Returns the class, or the outer function, which may be the converter in its stead."""
    return function.partition("(")[0].rpartition(".")[0]


def is_expected(field: Field, operation: str, handled: Iterable[Field]) -> bool:
    # Code that writes no output-only field is a client's, which has no business with those. An update gives the name.
    telling = (each.set_by for each in handled if each.name != "name")
    is_the_other_sides = field.set_by == _OTHER_SIDE[operation] and field.set_by not in telling
    return not (field.deprecated or is_the_other_sides)


def _converter(
    message: Message, handlers: list[Handler], carries: dict[Field, bool], twins_arms: set[Field], is_known: bool
) -> Converter | None:
    handled = list(carries)
    names = {name for each in handled for name in _spellings(each)}
    shared, handler = _likeliest(message, handlers, names)
    # One name in common will do where the counterpart supplies all of a few fields.
    is_unrelated = shared < LEAST_FIELDS and not (shared and len(handled) <= min(len(handler.carried), _LEAST_SHARED))
    # Two members of a far larger record, such as an id and a version, only refer to it.
    is_reference = len(handled) < _LEAST_SHARED and len(handler.spare) > _LARGER * len(message.fields)
    if is_unrelated or (is_reference and handler.counterpart != ARGUMENTS):
        handler = handler._replace(counterpart="", spare=frozenset())
    of_a_record = map(_plain, handler.spare if handler.counterpart != ARGUMENTS else ())
    if idle := _with_an_idle_argument(message, handlers, names.union(of_a_record)):
        handler = idle
    members = _spare_members(handler)
    handled = [each for each in handled if carries[each] or members.keys().isdisjoint(_spellings(each))]
    allowed = {each.name for each in handled}.union(*(each.elsewhere for each in handlers))
    operations = _OTHER_SIDE if handler.counterpart == message.name else [handler.operation]  # a copy does both
    expected = [
        each
        for each in message.fields
        if each.name in allowed or all(is_expected(each, operation, handled) for operation in operations)
    ]
    missing = {each: _member_for(each, members) for each in expected if each.name not in allowed}
    missing |= dict.fromkeys([*_arms_of_another_case(missing, handled), *(twins_arms & missing.keys())], "")
    # A oneof counts as one field, and any arm will do unless the counterpart has another.
    share = len({_unit(each) for each in handled}) / len({_unit(each) for each in expected})
    with_member = sum(map(bool, missing.values()))
    # A record has many uses, and arguments have one.
    least_shared = LEAST_FIELDS if handler.counterpart == ARGUMENTS else _LEAST_SHARED
    fits_counterpart = shared >= least_shared and shared / (shared + with_member) >= LEAST_SHARE
    if not (fits_counterpart or idle or is_known) and (
        share < LEAST_SHARE or len(set(map(_unit, handled))) < LEAST_FIELDS
    ):
        return None
    leaves_out = {
        each: member for each, member in missing.items() if member or not (each.oneof or _ERROR.search(each.name))
    }
    return Converter(message, handler, handled, {} if any(each.is_whole for each in handlers) else leaves_out, share)


def _likeliest(message: Message, handlers: list[Handler], names: set[str]) -> tuple[int, Handler]:
    """Returns the counterpart that shares the most names, and their number. A function may draw on two records."""
    others = {_plain(each.name) for each in message.fields} - names

    def rank(handler: Handler) -> tuple[bool, int, bool]:
        shared = len(names.intersection(map(_plain, handler.carried)))
        is_mostly_carried = shared >= LEAST_FIELDS and len(handler.spare) <= len(handler.carried)
        return is_mostly_carried and not others.isdisjoint(map(_plain, handler.spare)), shared, not handler.spare

    best = max(handlers, key=rank)
    return rank(best)[1], best


def _with_an_idle_argument(message: Message, handlers: list[Handler], known: set[str]) -> Handler | None:
    """An argument that is named like a field and goes nowhere is odd, whatever supplies the other fields."""
    builders = [each for each in handlers if each.counterpart == ARGUMENTS and each.builds and each.spare]
    if not builders:
        return None
    others = {_plain(each.name) for each in message.fields} - known
    return next((each for each in builders if not others.isdisjoint(map(_plain, each.spare))), None)


def _arms_of_another_case(missing: Iterable[Field], handled: list[Field]) -> Iterator[Field]:
    """Code that takes a few of a oneof's many arms is written for those cases."""
    for oneof, arms in grouped(missing, lambda each: each.oneof).items():
        if oneof and len(arms) > max(_MOST_ARMS, sum(each.oneof == oneof for each in handled)):
            yield from arms


def _unit(field: Field) -> str:
    return field.oneof or field.name


def _spare_members(handler: Handler) -> dict[str, str]:
    return {_plain(each): each for each in sorted(handler.spare)}


def _member_for(field: Field, members: dict[str, str]) -> str:
    return next(filter(None, map(members.get, _spellings(field))), "")


def _spellings(field: Field) -> list[str]:
    """Returns its plain name, and that without its message's, since a record has `data` for `Part.data_part`."""
    name, message = _plain(field.name), _plain(field.owner.rpartition(".")[2])
    return [name, name.removeprefix(message).removesuffix(message) or name]


def _plain(name: str) -> str:
    """Returns what `gift_note`, `giftNote` and `get_gift_note` have in common."""
    return _AROUND_A_NAME.sub("", name).lower()
