"""Hooks on messages. Fetching, assigning and constructing are the hottest, so those three are spelled out."""

from __future__ import annotations

from functools import partial, wraps
from typing import Any

from protocov.collectors.probe import links
from protocov.collectors.probe.keywords import note_keywords
from protocov.collectors.probe.observing import Call, failed, forgetting_result, observe
from protocov.collectors.probe.origins import Caller, find_caller
from protocov.collectors.probe.traced_fields import FETCHED, TracedField, by_class, fields_of, note_wire, seen
from protocov.collectors.probe.traced_files import PB2
from protocov.collectors.probe.wrapping import Function, replace

__tracebackhide__ = True  # for pytest


def hook_methods(cls: Any) -> None:
    """All but assignment. `cls` is upb's base class, or one class of the pure-Python runtime."""
    replace(cls, "__getattribute__", _getting)
    replace(cls, "__init__", _constructing)
    replace(cls, "__deepcopy__", forgetting_result)
    observe(cls, "HasField", note_asked)
    observe(cls, "__contains__", note_asked)
    observe(cls, "WhichOneof", _note_arm)
    observe(cls, "ListFields", _note_all_read)
    observe(cls, "ClearField", _note_cleared)
    observe(cls, "Clear", lambda call: links.cancel_reads(links.by_id.get(id(call.target))))
    for name, operation in (("CopyFrom", "set"), ("SetInParent", "set"), ("MergeFrom", "merge")):
        observe(cls, name, partial(_note_changed, operation))
    for name in ("SerializeToString", "SerializePartialToString"):
        observe(cls, name, lambda call: note_wire(PB2, call.target, "serialized"))
    observe(cls, "ParseFromString", _note_parsed)
    observe(cls, "MergeFromString", _note_parsed, before=has_content)
    _hook_from_string(cls)


def hook_assignment(cls: Any) -> None:
    """Python lets upb's `__setattr__` be called only while its own class still has it, so each class is hooked."""
    replace(cls, "__setattr__", _setting)


def has_content(message: Any) -> bool:
    return bool(fields_of(message).list_fields(message))


def note_fetched(message: Any, field: TracedField, value: Any, caller: Caller) -> None:
    if links.listed and _is_loop_over_dir(message, field, caller):
        _drop_stale_link(value, field)
    elif field.is_composite:
        field.note_idle(FETCHED, caller)
        links.attach_fetched(value, field, message, caller)
    else:
        if (field, "get", caller, True, ()) not in seen:
            field.note("get", caller, field.is_set_in(message))
        if field.enum:
            field.note_enum((value,))
        if link := links.by_id.get(id(message)):
            links.read_through(link)


def would_be_reset(message: Any, field: TracedField, caller: Caller) -> bool:
    """Tells whether assigning the default would change the message, as far as that is still news."""
    return bool(caller.position) and (field, "set", caller, True, ()) not in seen and field.is_set_in(message)


def note_assigned(message: Any, field: TracedField, caller: Caller, was_set: bool) -> None:
    if (field, field.write_operation, caller, True, ()) not in seen:
        field.note(field.write_operation, caller, was_set or field.is_set_in(message))
    if field.enum:
        field.note_enum(field.elements(field.value_in(message)))
    if link := links.by_id.get(id(message)):
        links.write_through(link, caller)


def note_asked(call: Call) -> None:
    if field := fields_of(call.target).get(call.name):
        field.note("has", call.caller, bool(call.result))
    links.read_through(links.by_id.get(id(call.target)))


def note_listed(call: Call) -> None:
    links.listed.add(id(call.target))


def _getting(original: Function) -> Function:
    def hook(self: Any, name: str, /) -> Any:
        fields = by_class.get(id(type(self)))
        field = (fields_of(self) if fields is None else fields).get(name)
        if field is None:
            return original(self, name)
        caller = find_caller()
        if caller.mutant:
            self, _, _ = caller.mutant.redirect(caller, "__getattribute__", self, (name,), {})
        value = original(self, name)
        try:
            if caller.origin:
                note_fetched(self, field, value, caller)
            elif field.is_composite:
                _drop_stale_link(value, field)
        except Exception as error:
            failed(error)
        return value

    return hook


def _setting(original: Function) -> Function:
    def hook(self: Any, name: str, value: Any, /) -> None:
        field = fields_of(self).get(name)
        if field is None:
            original(self, name, value)
            return
        caller = find_caller()
        if caller.mutant:
            self, _, _ = caller.mutant.redirect(caller, "__setattr__", self, (name, value), {})
        was_set = would_be_reset(self, field, caller)
        original(self, name, value)
        try:
            if caller.origin:
                note_assigned(self, field, caller, was_set)
        except Exception as error:
            failed(error)

    return hook


def _constructing(original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> None:
        caller = find_caller()
        if caller.mutant:
            _, args, kwargs = caller.mutant.redirect(caller, "__init__", self, args, kwargs)
        original(self, *args, **kwargs)
        try:
            links.forget(self)
            if caller.origin:
                note_keywords(self, kwargs, caller)
        except Exception as error:
            failed(error)

    return hook


def _hook_from_string(owner: Any) -> None:
    # upb's is a class method, and the pure-Python runtime's a static one.
    original = vars(owner)["FromString"]
    is_static = isinstance(original, staticmethod)

    @wraps(original)
    def hook(*args: Any, **kwargs: Any) -> Any:
        message = original(*args, **kwargs)
        try:
            links.forget(message)
            if find_caller().origin:
                note_wire(PB2, message, "parsed")
        except Exception as error:
            failed(error)
        return message

    owner.FromString = staticmethod(hook) if is_static else classmethod(hook)


def _is_loop_over_dir(message: Any, field: TracedField, caller: Caller) -> bool:
    return not links.listed.isdisjoint((id(message), id(type(message)))) and not caller.spells(field.name)


def _drop_stale_link(value: Any, field: TracedField) -> None:
    link = links.by_id.get(id(value))
    if link and link.field is not field:
        links.forget(value)


def _note_arm(call: Call) -> None:
    """WhichOneof counts as asking for the arm that is set."""
    if field := fields_of(call.target).get(call.result):
        field.note("has", call.caller, True)
    links.read_through(links.by_id.get(id(call.target)))


def _note_all_read(call: Call) -> None:
    fields, parent = fields_of(call.target), links.by_id.get(id(call.target))
    for descriptor, value in call.result:
        field = None if descriptor.is_extension else fields.get(descriptor.name)
        if field is None:
            links.forget(value)
            continue
        field.note("get", call.caller, True)
        if field.enum:
            field.note_enum(field.elements(value))
        if field.is_composite:
            links.attach(value, links.Link(field, parent, call.caller, True))
    links.read_through(parent)


def _note_cleared(call: Call) -> None:
    if field := fields_of(call.target).get(call.name):
        field.note("clear", call.caller, False)
    links.cancel_reads(links.by_id.get(id(call.target)))


def _note_changed(operation: str, call: Call) -> None:
    if link := links.by_id.get(id(call.target)):
        links.write(link, "put" if link.field.is_map else operation, call.caller, True)
        fields_of(call.target).note_used()


def _note_parsed(call: Call) -> None:
    parsed = call.target
    if call.before:
        # Parsed again into an empty message, to tell what came from the bytes.
        parsed = type(parsed)()
        parsed.MergeFromString(*call.args, **call.kwargs)
    note_wire(PB2, parsed, "parsed")
    if link := links.by_id.get(id(call.target)):
        links.write(link, link.field.write_operation, call.caller, True)
