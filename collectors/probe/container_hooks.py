"""Hooks on the runtime's classes for repeated and map fields."""

from __future__ import annotations

from functools import partial
from typing import Any

from protocov.collectors.probe import links
from protocov.collectors.probe.origins import caller_origin
from protocov.collectors.probe.traced_fields import TracedField, note_keywords
from protocov.collectors.probe.wrapping import Function, replace

_READS = {
    **dict.fromkeys(("__iter__", "__eq__", "__ne__", "__array__", "get", "keys", "values", "items"), "get"),
    "__len__": "count",
    "__contains__": "contains",
}
_WRITES = {
    **dict.fromkeys(("append", "add", "insert", "extend"), "add"),
    **dict.fromkeys(("update", "setdefault", "get_or_create"), "put"),
    "MergeFrom": "merge",
    "__setitem__": "",  # set or put, by the kind of field
}
_REMOVALS = {
    **dict.fromkeys(("__delitem__", "remove", "pop", "popitem"), "remove"),
    "clear": "clear",
    **dict.fromkeys(("sort", "reverse"), ""),
}
_BULK_WRITES = ("extend", "update", "MergeFrom")


def hook_container(cls: type) -> None:
    replace(cls, "__getitem__", _indexing)
    for methods, wrap in ((_READS, _reading), (_WRITES, _writing), (_REMOVALS, _removing)):
        for name, operation in methods.items():
            replace(cls, name, partial(wrap, name, operation))


def _indexing(original: Function) -> Function:
    def hook(self: Any, key: Any, /) -> Any:
        link = links.by_id.get(id(self))
        if link is None or not (origin := caller_origin()):
            return original(self, key)
        field = link.field
        size = len(self) if field.is_map else 0
        try:
            value = original(self, key)
        except IndexError:  # how a loop over the list ends
            _read(link, "get", origin)
            raise
        if not field.holds_messages or isinstance(key, slice):
            _read(link, "get", origin)
            _handed_out(field, self, value if isinstance(key, slice) else (value,))
        elif field.is_map and len(self) > size:
            links.write_through(link, origin)
            links.attach(value, field, self)
        else:
            links.attach(value, field, self, origin)
        return value

    return hook


def _reading(name: str, operation: str, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        link = links.by_id.get(id(self))
        if link and (origin := caller_origin()):
            _read(link, operation, origin)
            field = link.field
            if name == "get":
                if args and args[0] in self:
                    _handed_out(field, self, (result,))
            elif field.enum and operation == "get":
                field.note_enum(field.elements(self))
        return result

    return hook


def _writing(name: str, operation: str, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        link = links.by_id.get(id(self))
        if link is None or not (origin := caller_origin()):
            return original(self, *args, **kwargs)
        field = link.field
        size = len(self) if field.enum else 0
        result = original(self, *args, **kwargs)
        links.write_through(link, origin, operation)
        if name in ("add", "get_or_create"):
            links.attach(result, field, self)
            note_keywords(result, kwargs if name == "add" else {}, origin)
        elif field.enum and args and name not in _BULK_WRITES and not isinstance(args[0], slice):
            field.note_enum(args[-1:])
        elif field.enum:
            field.note_enum(self[size:] if field.is_list and name in _BULK_WRITES else field.elements(self))
        return result

    return hook


def _removing(name: str, operation: str, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        link = links.by_id.get(id(self))
        if link and (origin := caller_origin()):
            links.cancel_reads(link)
            if operation:
                link.field.note(operation, origin)
        return result

    return hook


def _read(link: links.Link, operation: str, origin: str) -> None:
    links.read_through(link.parent)
    links.cancel_reads(link)
    link.field.note(operation, origin)


def _handed_out(field: TracedField, container: Any, values: Any) -> None:
    if field.enum:
        field.note_enum(values)
    elif field.holds_messages:
        for value in values:
            links.attach(value, field, container)
