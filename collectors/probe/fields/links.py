"""Remembers which field each sub-message or container came from.

`order.items.add()` fetches `items` only to write it. So fetching a composite field leaves a pending read: a write
through the fetched object cancels it, and anything else confirms it.

Objects are known by their ids alone, since upb's take no weak references and a strong one would keep a whole message
alive. A dead object's id is soon used again, so every hook that hands out an object must `attach` or `forget` it.
"""

from __future__ import annotations

from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.fields import traced_fields
from protocov.collectors.probe.fields.traced_fields import FILLED, TracedField
from protocov.collectors.probe.origins import APPLICATION, LIBRARY, TESTS, Caller


class Link:
    """The elements that are read from a container share its link."""

    __slots__ = ("fetcher", "field", "parent", "populated", "written")

    def __init__(self, field: TracedField, parent: Link | None, fetcher: Caller, populated: bool) -> None:
        self.field = field
        self.parent = parent
        self.fetcher = fetcher
        self.populated = populated
        self.written = False

    def confirm(self) -> None:
        self.field.note("get", self.fetcher, self.populated)


by_id: dict[int, Link] = {}
listed: set[int] = set()  # the messages and classes that `dir` was called on in this test
_pending: dict[Link, None] = {}  # oldest first
_MOST_PENDING = 4096


def attach(child: Any, link: Link) -> None:
    """The link that had this id stays pending: its object may have died while a child of it is still to be written."""
    by_id[id(child)] = link


def attach_pending(child: Any, link: Link) -> None:
    by_id[id(child)] = link
    _pending[link] = None
    if len(_pending) > _MOST_PENDING:
        for old in reversed(list(_pending)[: _MOST_PENDING // 2]):
            settle(old)


def settle(link: Link) -> None:
    """Confirms the link's read, if that is still pending."""
    if _pending.pop(link, link) is None:
        link.confirm()


def forget(new: Any) -> None:
    by_id.pop(id(new), None)
    if listed:
        listed.discard(id(new))


def read_through(link: Link | None) -> None:
    while link and _pending:
        if link in _pending:
            settle(link)
        link = link.parent


def read(link: Link, operation: str, reader: Caller, populated: bool) -> None:
    """Records a read of a container, at the line that names the field, unless that fetched it to write."""
    _pending.pop(link, None)
    read_through(link.parent)
    fetched_to_read = not link.written
    if fetched_to_read:
        link.field.note(operation, link.fetcher, populated)
    if not fetched_to_read or reader.origin not in (link.fetcher.origin, LIBRARY):
        link.field.note(operation, reader, populated)


def cancel_reads(link: Link | None) -> None:
    while link:
        _pending.pop(link, None)
        link = link.parent


def write(link: Link, operation: str, writer: Caller, populated: bool) -> None:
    """Records a write of the container or sub-message as a whole, such as `append` or `CopyFrom`."""
    # A well-known type is written by many steps inside protobuf, which only the fetch comes before.
    if writer.origin == LIBRARY or (link.field.opaque and link.fetcher.origin == writer.origin):
        write_through(link, writer, populated, operation)
        return
    link.field.note(operation, writer, populated)
    link.written = True
    if not _was_handed_to_a_test(link, writer):
        _pending.pop(link, None)
        link.field.note_idle(FILLED, link.fetcher)
        write_through(link.parent, writer, populated)


def write_through(link: Link | None, writer: Caller, populated: bool = True, operation: str = "") -> None:
    """A change to a child writes every field on the way to it, each at the line that fetched it."""
    while link:
        field, fetcher = link.field, link.fetcher
        operation = operation or field.write_operation
        if not _was_handed_to_a_test(link, writer):
            _pending.pop(link, None)
            field.note(operation, fetcher, populated)
        if writer.origin not in (fetcher.origin, LIBRARY):
            field.note(operation, _WITHOUT_SITE[writer.origin], populated)
        link.written = True
        link, operation = link.parent, ""


def confirm_all() -> None:
    """Settles all that is pending, before each switch of tests. It never raises."""
    try:
        for link in reversed(list(_pending)):  # a child may turn out to have written its parents
            settle(link)
    except Exception as error:
        journal.report_failure("some uses of fields", error)
    traced_fields.forget_test()
    listed.clear()


_WITHOUT_SITE = {origin: Caller(origin) for origin in (APPLICATION, TESTS)}


def _was_handed_to_a_test(link: Link, writer: Caller) -> bool:
    """What a test does to a result does not turn the application's read into a write."""
    return writer.origin == TESTS and link.fetcher.origin != TESTS
