"""Messages as plain dicts, lists and scalars, which are easy to vary, to compare and to shrink.

Going through protobuf's reflection also keeps the engine off the generated accessors, whose coverage is the user's.
"""

from __future__ import annotations

import datetime
import json
import reprlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from protocov.collectors.roundtrip.values.tree import FieldNode, MessageNode

Plain = dict[str, Any]  # a message's fields that are set, by name
_LONGEST_SHOWN = 100  # for one cell of a table

_repr = reprlib.Repr()
_repr.maxstring = _repr.maxother = 60
_repr.maxlong = 30


class WellKnown:
    """A message of a well-known type, which counts as one value: it is valid or not as a whole."""

    def __init__(self, message: Any) -> None:
        self.wire: bytes = message.SerializePartialToString(deterministic=True)
        self._cls = type(message)

    def message(self) -> Any:
        return self._cls.FromString(self.wire)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WellKnown) or len(self.wire) != len(other.wire):
            return False
        # A map inside an Any is packed in any order.
        return self.wire == other.wire or (self._cls.__name__ == "Any" and repr(self) == repr(other))

    def __repr__(self) -> str:
        message = self.message()
        try:
            if message.DESCRIPTOR.file.name == "google/protobuf/struct.proto":
                return json.dumps(json_format.MessageToDict(message), ensure_ascii=False, sort_keys=True)
            return "{" + text_format.MessageToString(message, as_one_line=True, as_utf8=True) + "}"
        except (DecodeError, ValueError):  # the converter damaged an Any's bytes, or put a NaN into a Struct
            return repr(self.wire)


class Cursor(NamedTuple):
    """Points at one sub-message of a whole message, so that a field can be varied while all the rest stays."""

    node: MessageNode
    plain: Plain
    parent: Cursor | None = None
    key: Any = None  # its index or key, in a list or a map

    def having(self, field: FieldNode, value: Any) -> Cursor:
        """Returns a cursor whose message has that value in a field, or lacks the field for None."""
        return Cursor(self.node, with_field(self.plain, field, value), self.parent, self.key)

    def whole(self) -> Plain:
        return self.outer().whole() if self.parent else self.plain

    def outer(self) -> Cursor:
        """Returns a cursor at the message around this one, which has this one as it now is."""
        if (holder := self.node.holder) is None or self.parent is None:
            return self
        value: Any = self.plain
        if holder.is_repeated:
            value = self.parent.plain[holder.name].copy()
            value[self.key] = self.plain
        return self.parent.having(holder, value)

    def children(self, field: FieldNode) -> Iterator[Cursor]:
        value = self.plain.get(field.name)
        if value is not None:
            entries = value.items() if field.is_map else enumerate(value) if field.is_list else [(None, value)]
            yield from (Cursor(field.child, plain, self, key) for key, plain in entries)

    def alone(self) -> Cursor:
        """Drops the other elements of this one's list or map, whose losses could be taken for its own."""
        if (holder := self.node.holder) is None or self.parent is None or not holder.is_repeated:
            return self
        value = {self.key: self.plain} if holder.is_map else [self.plain]
        return next(self.parent.having(holder, value).children(holder))

    def lean(self) -> Cursor:
        """Drops the other elements, and the other lists of messages beside this one, which only slow each trip."""
        alone = self.alone()
        if (parent := alone.parent) is None:
            return alone
        for field in parent.node.fields.values():
            if field.is_message and field.is_list and field is not self.node.holder and not field.is_required:
                parent = parent.having(field, None)
        return alone._replace(parent=parent)

    def features(self) -> set[tuple[str, Any]]:
        """Returns what a converter is likely to branch on: which fields are set, and the value of each enum."""
        return {(name, value if self.node.fields[name].is_enum else None) for name, value in self.plain.items()}


def with_field(plain: Plain, field: FieldNode, value: Any, within: MessageNode | None = None) -> Plain:
    """Returns a copy with that value and without the field's rivals in a oneof, or without the field for None.

    If `plain` is the message of a node further out, `within`, every element of the lists on the way is changed.
    """
    if holder := within and next((each for each in field.holders if each.parent is within), None):
        change = partial(with_field, field=field, value=value, within=holder.child)
        return {name: mapped(holder, each, change) if name == holder.name else each for name, each in plain.items()}
    if value is None:
        return {name: each for name, each in plain.items() if name != field.name}
    if field.oneof:
        plain = {name: each for name, each in plain.items() if field.parent.fields[name].oneof != field.oneof}
    return {**plain, field.name: value}


def mapped(field: FieldNode, value: Any, function: Callable[[Any], Any]) -> Any:
    """Returns a list, a map or a single value with each element put through the function."""
    if field.is_map:
        return {key: function(value[key]) for key in value}
    return list(map(function, value)) if field.is_list else function(value)


def elements(field: FieldNode, value: Any) -> list[Any]:
    """Returns the elements of a list or a map, or else the value itself in a list."""
    return list(value.values()) if field.is_map else value if field.is_list else [value]


def set_fields(node: MessageNode, plain: Plain) -> Iterator[tuple[FieldNode, Any]]:
    """Yields each field that is set, at any depth, inner ones before the field that holds them."""
    for name, value in plain.items():
        field = node.fields[name]
        if field.is_message:
            for item in elements(field, value):
                yield from set_fields(field.child, item)
        yield field, value


def values_in(plain: Plain, field: FieldNode) -> list[Any]:
    """Returns each value that a whole message has in the field."""
    return [value for each, value in set_fields(field.parent.tree.root, plain) if each is field]


def fill(message: Any, node: MessageNode, plain: Plain) -> Any:
    for name, value in plain.items():
        field = node.fields[name]
        if field.is_message or field.is_well_known:
            target = getattr(message, name)
            for key, item in value.items() if field.is_map else enumerate(value if field.is_list else [value]):
                inner = target[key] if field.is_map else target.add() if field.is_list else target
                inner.SetInParent()
                if field.is_message:
                    fill(inner, field.child, item)
                else:
                    inner.MergeFromString(item.wire)
        elif field.is_map:
            getattr(message, name).update(value)
        elif field.is_list:
            getattr(message, name).extend(value)
        else:
            setattr(message, name, value)
    return message


def to_plain(message: Any, node: MessageNode) -> Plain:
    plain, fields = {}, node.fields
    for descriptor, value in message.ListFields():
        if not descriptor.is_extension and (field := fields.get(descriptor.name)):
            value = dict(sorted(value.items())) if field.is_map else value[:] if field.is_list else value
            if field.is_message and not field.is_repeated:
                value = to_plain(value, field.child)
            elif field.is_message or field.is_well_known:
                value = mapped(field, value, partial(to_plain, node=field.child) if field.is_message else WellKnown)
            plain[field.name] = value
    return plain


def show_message(node: MessageNode, plain: Plain) -> str:
    return "{" + ", ".join(f"{name}: {_show(node.fields[name], value)}" for name, value in plain.items()) + "}"


def show_field(field: FieldNode, value: Any) -> str:
    text = _show(field, value)
    is_cut = field.is_repeated and len(text) > _LONGEST_SHOWN and len(value) > 3
    return shorten(text) + (f" ({len(value)} items)" if is_cut else "")


def show_value(value: object) -> str:
    if isinstance(value, str) and len(value) > _repr.maxstring:  # what differs may be in the part that is cut
        return f"{_repr.repr(value)} ({len(value)} characters)"
    return str(value) if isinstance(value, datetime.datetime) else _repr.repr(value)


def shorten(text: str, limit: int = _LONGEST_SHOWN) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _show(field: FieldNode, value: Any) -> str:
    if value is None:
        return "unset"
    if field.is_map:
        return "{" + ", ".join(f"{show_value(key)}: {_show_element(field, item)}" for key, item in value.items()) + "}"
    if field.is_list:
        return "[" + ", ".join(_show_element(field, item) for item in value) + "]"
    return _show_element(field, value)


def _show_element(field: FieldNode, value: Any) -> str:
    if field.is_message:
        return show_message(field.child, value)
    enum = field.element.enum_type
    if enum and value in enum.values_by_number:
        return str(enum.values_by_number[value].name)
    return repr(value) if field.is_well_known else show_value(value)
