"""Hooks the classes of repeated and map fields: the runtime's, and proto-plus's around those."""

from __future__ import annotations

from functools import partial
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.keywords import note_keywords, note_nested
from protocov.collectors.probe.fields.observing import HookedCall, forgetting_result, observe
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.stock.messages import fields_of, size_of
from protocov.collectors.probe.wrapping import replace

READING = {
    **dict.fromkeys(("__iter__", "__eq__", "__ne__", "__array__", "get", "keys", "values", "items"), "get"),
    "__len__": "count",
    "__contains__": "contains",
}
WRITING = {
    **dict.fromkeys(("append", "add", "insert", "extend"), "add"),
    **dict.fromkeys(("update", "setdefault", "get_or_create"), "put"),
    "MergeFrom": "merge",
    "__setitem__": "",  # set or put, by the kind of field
}
_REMOVING = {
    **dict.fromkeys(("__delitem__", "remove", "pop", "popitem"), "remove"),
    "clear": "clear",
    **dict.fromkeys(("sort", "reverse"), ""),
}
_BULK_WRITES = ("extend", "update", "MergeFrom")


def hook_containers(sample: Any, runtime: Runtime) -> set[Any]:
    """Hooks the classes of the sample's containers and of extensions, and returns those that are not lists."""
    from google.protobuf.descriptor_pb2 import FileOptions

    lists = {type(sample().texts), type(sample().children)}
    maps = {type(sample().text_map), type(sample().child_map)}
    for container in lists | maps:
        hook_container(container, runtime)
    extensions = type(FileOptions().Extensions)
    replace(extensions, "__getitem__", forgetting_result)
    return maps | {extensions}


def hook_container(cls: type, runtime: Runtime) -> None:
    observe(cls, "__getitem__", _note_indexed, runtime, size_of)
    for name, operation in READING.items():
        observe(cls, name, partial(_note_read, name, operation), runtime)
    for name, operation in WRITING.items():
        observe(cls, name, partial(_note_written, name, operation), runtime, size_of)
    for name, operation in _REMOVING.items():
        observe(cls, name, partial(_note_removed, operation), runtime)
    replace(cls, "__deepcopy__", forgetting_result)


def _note_indexed(call: HookedCall) -> None:
    link = links.by_id.get(id(call.target))
    values = call.result if isinstance(call.args[0], slice) and type(call.result) is list else (call.result,)
    if link is None:
        for value in values:
            links.forget(value)
    elif not link.field.holds_messages or values is call.result:
        links.read(link, "get", call.caller, call.before > 0)
        _hand_out(link, values)
    elif link.field.is_map and size_of(call.target) > call.before:
        links.write(link, "put", call.caller, True)
        _hand_out_new(link, call)
    else:
        # Whether the field is read or written is told by what happens to the element.
        links.attach(call.result, link)


def _note_read(name: str, operation: str, call: HookedCall) -> None:
    link = links.by_id.get(id(call.target))
    if link is None:
        links.forget(call.result)
        return
    links.read(link, operation, call.caller, size_of(call.target) > 0)
    if name == "get":
        if call.args and call.args[0] in call.target:
            _hand_out(link, (call.result,))
    elif link.field.enum and operation == "get":
        link.field.note_enum(link.field.elements(call.target))


def _note_written(name: str, operation: str, call: HookedCall) -> None:
    link = links.by_id.get(id(call.target))
    if link is None:
        links.forget(call.result)
        return
    field, size = link.field, size_of(call.target)
    given = call.args[-1] if call.args else call.kwargs
    may_overwrite = name not in ("extend", "MergeFrom") or field.is_map
    populated = size > call.before or (size > 0 and may_overwrite and not (name in _BULK_WRITES and _is_empty(given)))
    populated |= size < call.before  # `tags[:] = []` resets it
    links.write(link, operation or field.write_operation, call.caller, populated)
    if name in ("add", "get_or_create"):
        _hand_out_new(link, call)
        _note_keys(call.result, call.kwargs if name == "add" else {}, link, call)
    elif field.enum and call.args and name not in _BULK_WRITES and not isinstance(call.args[0], slice):
        field.note_enum((given,))
    elif field.enum:
        added_at_the_end = field.is_list and name in _BULK_WRITES
        field.note_enum(call.target[call.before :] if added_at_the_end else field.elements(call.target))
    elif field.holds_messages and not field.opaque:
        _note_dicts(name, link, call, given)


def _note_dicts(name: str, link: links.Link, call: HookedCall, given: Any) -> None:
    """proto-plus takes a dict wherever it takes a message."""
    steps = (link.field.owner.name,)
    if name == "extend" and type(given) in (list, tuple) and dict in map(type, given):
        note_nested(link.field, call.target[call.before :], given, call.caller, steps)
    elif name == "update" and type(given) is dict:
        note_nested(link.field, call.target, given, call.caller, steps)
    elif name == "append" and type(given) is dict:
        _note_keys(call.target[-1], given, link, call)
    elif name == "__setitem__" and type(given) is dict:
        _note_keys(call.target[call.args[0]], given, link, call)
    elif name == "insert" and type(given) is dict:
        at, _, _ = slice(call.args[0], None).indices(call.before)
        _note_keys(call.target[at], given, link, call)


def _note_keys(element: Any, given: Any, link: links.Link, call: HookedCall) -> None:
    note_keywords(fields_of(element), element, given, call.caller, (link.field.owner.name,))


def _note_removed(operation: str, call: HookedCall) -> None:
    links.forget(call.result)
    if link := links.by_id.get(id(call.target)):
        links.cancel_reads(link)
        if operation:
            link.field.note(operation, call.caller, False)


def _hand_out(link: links.Link, values: Any) -> None:
    if link.field.enum:
        link.field.note_enum(values)
    elif link.field.holds_messages:
        for value in values:
            links.attach(value, link)


def _hand_out_new(link: links.Link, call: HookedCall) -> None:
    """Filling a new element belongs to the line that made it."""
    maker = call.caller if call.caller.position and not link.field.opaque else link.fetcher
    links.attach(call.result, links.Link(link.field, link.parent, maker, True))


def _is_empty(values: Any) -> bool:
    return type(values) in (dict, list, tuple) and not values
