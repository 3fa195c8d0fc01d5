"""Hooks on one generated message class. Each calls the original first and changes nothing that it returns."""

from __future__ import annotations

from functools import partial
from typing import Any

from protocov.collectors.probe import journal, links
from protocov.collectors.probe.origins import caller_origin
from protocov.collectors.probe.traced_fields import PB2, TracedField, fields_of, note_keywords, note_wire, traced
from protocov.collectors.probe.wrapping import Function, replace

_Fields = dict[str, TracedField]


def hook_message(cls: Any) -> None:
    fields = fields_of(cls.DESCRIPTOR)
    for name, wrap in (("__getattribute__", _getting), ("__setattr__", _setting), ("ClearField", _clearing_field)):
        replace(cls, name, partial(wrap, fields))
    for name in ("HasField", "__contains__", "WhichOneof"):
        replace(cls, name, partial(_asking, fields, name == "WhichOneof"))
    for name, operation in (("CopyFrom", "set"), ("SetInParent", "set"), ("MergeFrom", "merge"), ("Clear", "")):
        replace(cls, name, partial(_changing, operation))
    for name in ("SerializeToString", "SerializePartialToString"):
        replace(cls, name, _serializing)
    replace(cls, "ParseFromString", partial(_parsing, False))
    replace(cls, "MergeFromString", partial(_parsing, True))
    replace(cls, "ListFields", _listing)
    replace(cls, "__init__", _constructing)
    _hook_from_string(cls)


def _getting(fields: _Fields, original: Function) -> Function:
    # The hottest hook, so it spells out what the others leave to helpers.
    find, linked, current = fields.get, links.by_id, journal.current

    def hook(self: Any, name: str, /) -> Any:
        value = original(self, name)
        field = find(name)
        if field is not None and (origin := caller_origin()):
            if field.is_composite:
                links.attach(value, field, self, origin)
                return value
            if (PB2, field.message, name, "get", origin) not in current:
                field.note("get", origin)
            if field.enum:
                field.note_enum((value,))
            if id(self) in linked:
                links.read_through(linked.get(id(self)))
        return value

    return hook


def _setting(fields: _Fields, original: Function) -> Function:
    def hook(self: Any, name: str, value: Any, /) -> None:
        original(self, name, value)
        field = fields.get(name)
        if field is not None and (origin := caller_origin()):
            field.note("set", origin)
            if field.enum:
                field.note_enum((value,))
            if link := links.by_id.get(id(self)):
                links.write_through(link, origin)

    return hook


def _constructing(original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        if origin := caller_origin():
            note_keywords(self, kwargs, origin)

    return hook


def _asking(fields: _Fields, returns_name: bool, original: Function) -> Function:
    """WhichOneof counts as asking for the arm that is set."""

    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        answer = original(self, *args, **kwargs)
        if origin := caller_origin():
            if field := fields.get(answer if returns_name else _first(args, kwargs)):
                field.note("has", origin)
            links.read_through(links.by_id.get(id(self)))
        return answer

    return hook


def _listing(original: Function) -> Function:
    def hook(self: Any, /) -> Any:
        listed = original(self)
        if origin := caller_origin():
            for descriptor, value in listed:
                if field := traced(descriptor):
                    field.note("get", origin)
                    if field.enum:
                        field.note_enum(field.elements(value))
                    if field.is_composite:
                        links.attach(value, field, self)
            links.read_through(links.by_id.get(id(self)))
        return listed

    return hook


def _clearing_field(fields: _Fields, original: Function) -> Function:
    oneof_messages = {name for name, field in fields.items() if field.holds_messages and field.in_oneof}

    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = _first(args, kwargs)
        if name in oneof_messages and id(getattr(self, name)) in links.by_id:
            # While anybody holds an unset arm, upb selects that arm before clearing it, and the set arm is lost.
            links.sweep()
        result = original(self, *args, **kwargs)
        if origin := caller_origin():
            if field := fields.get(name):
                field.note("clear", origin)
            links.cancel_reads(links.by_id.get(id(self)))
        return result

    return hook


def _changing(operation: str, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        link = links.by_id.get(id(self))
        if link and (origin := caller_origin()):
            if operation:
                links.write_through(link, origin, "" if link.field.is_map else operation)
                journal.note((PB2, type(self).DESCRIPTOR.full_name, "", "", ""))
            else:
                links.cancel_reads(link)
        return result

    return hook


def _serializing(original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        wire = original(self, *args, **kwargs)
        if caller_origin():
            note_wire(PB2, self, "serialized")
        return wire

    return hook


def _parsing(keeps_content: bool, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        origin = caller_origin()
        had_content = origin and keeps_content and self.ListFields()
        result = original(self, *args, **kwargs)
        if origin:
            parsed = self
            if had_content:
                parsed = type(self)()
                original(parsed, *args, **kwargs)
            note_wire(PB2, parsed, "parsed")
            links.write_through(links.by_id.get(id(self)), origin)
        return result

    return hook


def _hook_from_string(cls: Any) -> None:
    original = cls.FromString

    def FromString(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
        message = original(*args, **kwargs)
        if caller_origin():
            note_wire(PB2, message, "parsed")
        return message

    cls.FromString = classmethod(FromString)


def _first(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    value = args[0] if args else next(iter(kwargs.values()), "")
    return value if isinstance(value, str) else ""
