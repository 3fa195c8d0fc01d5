"""Tells reads from writes of a field that holds a plain list or dict, which no hook can be put on.

The container is compared with how it was fetched: when it is fetched again, or else at the end of the test.
"""

from __future__ import annotations

from operator import is_
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.traced_fields import TracedField
from protocov.collectors.probe.origins import Caller

_WRITING_METHODS = ("append", "extend", "insert", "update", "setdefault")
# Beyond this, only a change of size is noticed. Copying at each fetch would make a loop over the indexes quadratic.
_MOST_COMPARED = 256


class PlainLink(links.Link):
    __slots__ = ("_container", "_elements", "_size")

    def __init__(self, field: TracedField, holder: Any, fetcher: Caller, container: Any) -> None:
        super().__init__(field, links.by_id.get(id(holder)), fetcher, bool(container))
        self._container, self._size = container, len(container)
        self._elements = list(field.elements(container)) if self._size <= _MOST_COMPARED else None

    def confirm(self) -> None:
        field, size, before = self.field, len(self._container), self._elements
        now = field.elements(self._container)
        self._container = self._elements = None
        is_same = size == self._size and (before is None or all(map(is_, now, before)))
        has_more = not is_same and (size > self._size or (before is not None and not _are_among(now, before)))
        if has_more or self.fetcher.next_name() in _WRITING_METHODS:
            links.write_through(self, self.fetcher, has_more, "add" if field.is_list else "")
        elif size < self._size:
            links.cancel_reads(self)
            field.note("remove", self.fetcher, False)
        else:
            super().confirm()
        if field.enum:
            field.note_enum(set(now))


def attach_plain(container: Any, field: TracedField, holder: Any, fetcher: Caller) -> None:
    if earlier := links.by_id.get(id(container)):
        links.settle(earlier)
    links.attach_pending(container, PlainLink(field, holder, fetcher, container))


def _are_among(elements: Any, others: list[Any]) -> bool:
    return set(map(id, elements)) <= set(map(id, others))
