"""Finds any message, field or method."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from protocov.analytics.counter import SLOT
from protocov.analytics.tables import Row
from protocov.dashboard.page import Page, Request
from protocov.dashboard.view import RunView

_OF_EACH_KIND = 40
_Index = list[tuple[str, str, Row]]


def search(request: Request) -> Page:
    words = _letters(request.query.get("q", "")).split()
    sections = []
    for title, index in _indexes(request.view).items() if words else ():
        for word in words:
            index = [each for each in index if word in each[0]]
        if index:
            best = sorted(index, key=lambda each: (not each[0].partition("(")[0].endswith(words[-1]), len(each[0])))
            sections.append(
                (title, len(index), [(name, *_describe(request, title, row)) for _, name, row in best[:_OF_EACH_KIND]])
            )
    return Page("Search", request.render("search", sections=sections))


def _describe(request: Request, kind: str, row: Row) -> tuple[str, bool]:
    """Its link, and whether it is tested."""
    if kind == "Messages":
        return request.link("messages", row["key"]), row["used"]
    if kind == "Fields":
        return request.message_link(row["source"], row["message"], row["name"]), row["field_covered"]
    owner = row if kind == "Classes" else request.view.classes[row["class_id"]]
    link = request.method_link(row) if kind == "Methods" else ""
    return link or request.link("code", owner["key"]), row["counts"][SLOT["method"] + 1] > 0


@lru_cache(maxsize=1)
def _indexes(view: RunView) -> dict[str, _Index]:
    def index(named: Iterable[tuple[str, Row]]) -> _Index:
        return [(_letters(name), name, row) for name, row in named]

    return {
        "Messages": index((each["name"], each) for each in view.messages.values()),
        "Fields": index(
            (each["qualified"], each) for fields in list(view.fields_by_message.values()) for each in fields
        ),
        "Classes": index((each["qualified"], each) for each in view.classes.values()),
        "Methods": index((f"{each['qualified_class']}.{each['display']}", each) for each in view.methods),
    }


def _letters(text: str) -> str:
    """`subClusterId` finds `sub_cluster_id`."""
    return text.replace("_", "").lower()
