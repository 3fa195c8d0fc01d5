"""Finds anything in a run by a few words of its name."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from typing import NamedTuple

from protocov.analytics.measure.rollups import item_counts
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import EnumValue, Item, Message
from protocov.dashboard import marks
from protocov.dashboard.page import Page, Request
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

_OF_EACH_KIND = 40
_MOST_METHODS_IN_A_REPORT = 20_000  # more would take the browser seconds to load
_Thing = Message | Item | list[EnumValue] | Class | Method


class _Entry(NamedTuple):
    searched: str
    name: str
    thing: _Thing


class _Section(NamedTuple):
    title: str
    found: int
    shown: list[tuple[_Entry, str, marks.Mark]]


def search(request: Request) -> Page:
    if request.is_static:
        return _whole_index(request)
    sections = []
    indexes = request.view.kept(_indexes) | {"Methods": request.view.kept(_methods)} if request.words else {}
    for title, found in indexes.items():
        for word in request.words:
            found = [each for each in found if word in each.searched]
        best = heapq.nsmallest(_OF_EACH_KIND, found, key=lambda each: _distance(each, request.words))
        if best:
            sections.append(_section(request, title, found, best))
    return Page("Search", request.render("search", sections=sections, limit=_OF_EACH_KIND, lacks_methods=False))


def _whole_index(request: Request) -> Page:
    """The browser filters it, and shows the first few of each kind."""
    view = request.view
    has_methods = len(view.methods) <= _MOST_METHODS_IN_A_REPORT
    indexes = _indexes(view) | ({"Methods": _methods(view)} if has_methods else {})
    sections = [_section(request, title, each, each) for title, each in indexes.items() if each]
    main = request.render("search", sections=sections, limit=_OF_EACH_KIND, lacks_methods=not has_methods)
    return Page("Search", main, top=request.render("filters", noun="by name", untested=""))


def _distance(entry: _Entry, words: list[str]) -> tuple[bool, int]:
    """A name that ends in the last word comes first, and then the shortest."""
    return not entry.searched.endswith(words[-1]), len(entry.searched)


def _section(request: Request, title: str, found: list[_Entry], shown: list[_Entry]) -> _Section:
    return _Section(title, len(found), [(each, *_describe(request, each.thing)) for each in shown])


def _describe(request: Request, thing: _Thing) -> tuple[str, marks.Mark]:
    """Its link, and how it stands."""
    match thing:
        case Message():
            link = request.link("messages", request.view.message_key_of[thing])
            return link, marks.of_truth(thing.used, "used" if thing.used else "never used")
        case Item():
            return request.item_link(thing), marks.of_item(thing)
        case list():
            return request.enum_link(thing[0]), marks.of_counter(item_counts(thing)["enum_value"], "values seen")
        case Class():
            return request.class_link(thing), marks.of_counter(thing.counts["method"], "methods run")
        case Method():
            link = request.method_link(thing) or request.class_link(thing.owner)
            return link, marks.of_truth(thing.ran, "run" if thing.ran else "never run")


def _indexes(view: RunView) -> dict[str, list[_Entry]]:
    run = view.run
    return {
        "Messages": _index((each.name, each) for each in run.messages()),
        "Enums": _index((name, values) for (_, name), values in view.enums.by_schema.items()),
        "RPCs": _index((each.qualified, each) for each in run.rpcs()),
        "Fields": _index((each.qualified, each) for each in run.fields()),
        "Enum values": _index((each.qualified, each) for each in run.enum_values()),
        "Classes": _index((each.qualified, each) for each in view.classes.all),
    }


def _methods(view: RunView) -> list[_Entry]:
    return _index((f"{each.owner.qualified}.{each.display}", each) for each in view.methods)


def _index(named: Iterable[tuple[str, _Thing]]) -> list[_Entry]:
    return [_Entry(letters(without_parameters(name)), name, thing) for name, thing in named]
