"""Finds any message, field, class or method."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import Field, Message
from protocov.dashboard.page import Page, Request
from protocov.dashboard.view import RunView

_OF_EACH_KIND = 40
_Thing = Message | Field | Class | Method


class _Entry(NamedTuple):
    letters: str
    name: str
    thing: _Thing


def search(request: Request) -> Page:
    words = _letters(request.query.get("q", "")).split()
    sections = []
    for title, index in _indexes(request.view).items() if words else ():
        for word in words:
            index = [each for each in index if word in each.letters]
        best = sorted(index, key=lambda each: (not each.letters.partition("(")[0].endswith(words[-1]), len(each.name)))
        if found := [(each.name, *_describe(request, each.thing)) for each in best[:_OF_EACH_KIND]]:
            sections.append((title, len(index), found))
    return Page("Search", request.render("search", sections=sections))


def _describe(request: Request, thing: _Thing) -> tuple[str, bool]:
    """Its link, and whether it is tested."""
    match thing:
        case Message():
            return request.message_link(thing.source, thing.name), thing.used
        case Field():
            return request.message_link(thing.source, thing.owner, thing.name), bool(thing.tested)
        case Class():
            return request.class_link(thing), thing.counts["method"].covered > 0
        case Method():
            return request.method_link(thing) or request.class_link(thing.owner), thing.ran


@lru_cache(maxsize=1)
def _indexes(view: RunView) -> dict[str, list[_Entry]]:
    def index(named: Iterable[tuple[str, _Thing]]) -> list[_Entry]:
        return [_Entry(_letters(name), name, thing) for name, thing in named]

    return {
        "Messages": index((each.name, each) for each in view.run.messages()),
        "Fields": index((each.qualified, each) for each in view.run.fields()),
        "Classes": index((each.qualified, each) for each in view.classes.all),
        "Methods": index((f"{each.owner.qualified}.{each.display}", each) for each in view.methods),
    }


def _letters(text: str) -> str:
    """`subClusterId` finds `sub_cluster_id`."""
    return text.replace("_", "").lower()
