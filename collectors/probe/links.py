"""Remembers which field each sub-message or container came from.

`order.items.add()` fetches `items` only to write it. So fetching a composite field leaves a pending read: a write
through the fetched object cancels it, and anything else confirms it.
"""

from __future__ import annotations

import sys
from typing import Any

from protocov.collectors.probe.traced_fields import TracedField

# Each link keeps its message's memory alive, so dead ones are dropped early.
_SMALLEST_SWEEP = 16


class Link:
    __slots__ = ("child", "field", "parent")

    def __init__(self, child: Any, field: Any, parent: Link | None) -> None:
        self.child = child  # held, because the id of a freed object is soon reused
        self.field: TracedField = field
        self.parent = parent


by_id: dict[int, Link] = {}
_pending: dict[Link, str] = {}
_sweep_at = _SMALLEST_SWEEP


def _references(link: Link) -> int:
    return sys.getrefcount(link.child)


_ONLY_OURS = _references(Link(object(), None, None))


def attach(child: Any, field: TracedField, holder: Any, reader: str = "") -> None:
    """`reader` is the origin of a fetch, and empty when the child was just made by a write."""
    link = by_id.get(id(child))
    if link is None:
        if len(by_id) >= _sweep_at:
            sweep()
        link = by_id[id(child)] = Link(child, field, by_id.get(id(holder)))
    else:
        _confirm(link)
    if reader:
        _pending[link] = reader


def read_through(link: Link | None) -> None:
    while link and _pending:
        _confirm(link)
        link = link.parent


def cancel_reads(link: Link | None) -> None:
    while link:
        _pending.pop(link, None)
        link = link.parent


def write_through(link: Link | None, origin: str, operation: str = "") -> None:
    """A change to the child is a write of every field on the way to it."""
    cancel_reads(link)
    previous = None
    while link:
        # An element and its container both link to the same field.
        if link.field is not previous:
            link.field.note(operation or ("put" if link.field.is_map else "set"), origin)
        previous, link, operation = link.field, link.parent, ""


def confirm_all() -> None:
    for link in list(_pending):
        _confirm(link)


def sweep() -> None:
    """Forgets the children that the program no longer holds. Newest first, since they keep their parents alive."""
    global _sweep_at
    for key, link in reversed(by_id.copy().items()):
        if _references(link) <= _ONLY_OURS:
            by_id.pop(key, None)
            _confirm(link)
            link.child = None
    _sweep_at = max(_SMALLEST_SWEEP, 2 * len(by_id))


def _confirm(link: Link) -> None:
    if origin := _pending.pop(link, ""):
        link.field.note("get", origin)
