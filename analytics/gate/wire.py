"""Tells whether a program built on one version of a field or an RPC can read what one built on another sends."""

from __future__ import annotations

from collections.abc import Mapping

from protocov.analytics.model.items import Field, Item, Message, Rpc

# The types of one group read each other's bytes. From protobuf's language guide, "Updating a Message Type".
_COMPATIBLE = (
    {"int32", "uint32", "int64", "uint64", "bool", "enum"},
    {"sint32", "sint64"},
    {"fixed32", "sfixed32"},
    {"fixed64", "sfixed64"},
    {"string", "bytes"},
    {"message", "bytes"},
)
_LENGTH_DELIMITED = ("string", "bytes", "message")
_Messages = Mapping[tuple[str, str], Message]  # by source and name


def type_of(item: Item) -> str:
    """Returns all of its declaration that matters on the wire, apart from its number."""
    if isinstance(item, Rpc) and item.request:
        request, response = "stream " * item.streams_requests, "stream " * item.streams_responses
        return f"({request}{item.request}) returns ({response}{item.response})"
    if not isinstance(item, Field):
        return ""
    declared = "required " * item.required + item.type
    return f"{declared} in {item.oneof}" if item.oneof else declared


class Types:
    def __init__(self, old: _Messages, new: _Messages) -> None:
        self._old, self._new = old, new

    def why_incompatible(self, was: Item, now: Item) -> str:
        """Returns "" if old and new programs still understand each other."""
        if isinstance(was, Rpc) and isinstance(now, Rpc) and was.request and now.request:
            if (was.streams_requests, was.streams_responses) != (now.streams_requests, now.streams_responses):
                return "its streaming has changed"
            pairs = (was.request, now.request), (was.response, now.response)
            return "" if all(self._are_alike(was.source.name, *pair) for pair in pairs) else "its messages differ"
        if not (isinstance(was, Field) and isinstance(now, Field) and was.value_kind and now.value_kind):
            return ""
        if was.required != now.required:
            return "one side requires it"
        if not (_read_alike(was.value_kind, now.value_kind) and _read_alike(was.key_kind, now.key_kind)):
            return "the two are encoded differently"
        if was.label != now.label and not (was.value_kind in _LENGTH_DELIMITED and now.value_kind in _LENGTH_DELIMITED):
            return "a list of numbers is packed, and a single one is not"
        if was.value_kind == now.value_kind == "message" and not self._are_alike(
            was.source.name, was.type_name, now.type_name
        ):
            return "the two messages differ"
        return "it now displaces the other arms" if self._gains_rivals(was, now) else ""

    def _are_alike(self, source: str, old_name: str, new_name: str) -> bool:
        # A message that is only renamed reads the same.
        old, new = self._old.get((source, old_name)), self._new.get((source, new_name))
        if old_name == new_name or not (old and new):
            return old_name == new_name
        before, after = (
            {(each.number, each.name, each.label, each.value_kind) for each in one.fields} for one in (old, new)
        )
        return before <= after or after <= before

    def _gains_rivals(self, was: Field, now: Field) -> bool:
        """Returns whether it now shares a oneof with a field that it could be sent beside."""
        old, new = (
            messages.get((each.source.name, each.owner)) for messages, each in ((self._old, was), (self._new, now))
        )
        if not (now.oneof and old and new):
            return False
        beside = {each.number for each in old.fields if each is not was and not (was.oneof and each.oneof == was.oneof)}
        return any(each.oneof == now.oneof and each.number in beside for each in new.fields)


def _read_alike(one: str, other: str) -> bool:
    return one == other or any({one, other} <= group for group in _COMPATIBLE)
