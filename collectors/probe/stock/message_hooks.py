"""Hooks the methods of stock messages."""

from __future__ import annotations

from functools import partial, wraps
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.attribute_hooks import getting, setting
from protocov.collectors.probe.fields.keywords import note_keywords
from protocov.collectors.probe.fields.observing import HookedCall, failed, forgetting_result, observe
from protocov.collectors.probe.fields.traced_files import PB2
from protocov.collectors.probe.origins import find_caller
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.stock.messages import StockMessage, fields_of, note_wire
from protocov.collectors.probe.wrapping import Function, replace

__tracebackhide__ = True  # for pytest


def hook_methods(cls: Any, runtime: Runtime) -> None:
    """Hooks all but assignment. `cls` is upb's base class, or one class of the pure-Python runtime."""
    replace(cls, "__getattribute__", partial(getting, runtime, StockMessage))
    replace(cls, "__init__", partial(_constructing, runtime))
    replace(cls, "__deepcopy__", forgetting_result)
    observe(cls, "HasField", note_asked, runtime)
    observe(cls, "__contains__", note_asked, runtime)
    observe(cls, "WhichOneof", _note_arm, runtime)
    observe(cls, "ListFields", _note_all_read, runtime)
    observe(cls, "ClearField", _note_cleared, runtime)
    observe(cls, "Clear", lambda call: links.cancel_reads(links.by_id.get(id(call.target))), runtime)
    for name, operation in (("CopyFrom", "set"), ("SetInParent", "set"), ("MergeFrom", "merge")):
        observe(cls, name, partial(_note_changed, operation), runtime)
    for name in ("SerializeToString", "SerializePartialToString"):
        observe(cls, name, lambda call: note_wire(PB2, call.target, "serialized"), runtime)
    observe(cls, "ParseFromString", _note_parsed, runtime)
    observe(cls, "MergeFromString", _note_parsed, runtime, before=has_content)
    _hook_from_string(cls)


def hook_assignment(cls: Any, runtime: Runtime) -> None:
    """Python lets upb's `__setattr__` be called only while its own class still has it, so each class is hooked."""
    replace(cls, "__setattr__", partial(setting, runtime, StockMessage))


def has_content(message: Any) -> bool:
    return bool(fields_of(message).list_fields(message))


def note_asked(call: HookedCall) -> None:
    if field := fields_of(call.target).get(call.name):
        field.note("has", call.caller, bool(call.result))
    links.read_through(links.by_id.get(id(call.target)))


def _constructing(runtime: Runtime, original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> None:
        caller = find_caller()
        if caller.mutant:
            _, args, kwargs = caller.mutant.redirect(caller, runtime, "__init__", self, args, kwargs)
        original(self, *args, **kwargs)
        try:
            links.forget(self)
            if caller.origin:
                note_keywords(fields_of(self), self, kwargs, caller)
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


def _note_arm(call: HookedCall) -> None:
    """WhichOneof counts as asking for the arm that is set."""
    if field := fields_of(call.target).get(call.result):
        field.note("has", call.caller, True)
    links.read_through(links.by_id.get(id(call.target)))


def _note_all_read(call: HookedCall) -> None:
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


def _note_cleared(call: HookedCall) -> None:
    if field := fields_of(call.target).get(call.name):
        field.note("clear", call.caller, False)
    links.cancel_reads(links.by_id.get(id(call.target)))


def _note_changed(operation: str, call: HookedCall) -> None:
    if link := links.by_id.get(id(call.target)):
        links.write(link, "put" if link.field.is_map else operation, call.caller, True)
        fields_of(call.target).note_used()


def _note_parsed(call: HookedCall) -> None:
    parsed = call.target
    if call.before:
        # Parsed again into an empty message, to tell what came from the bytes.
        parsed = type(parsed)()
        parsed.MergeFromString(*call.args, **call.kwargs)
    note_wire(PB2, parsed, "parsed")
    if link := links.by_id.get(id(call.target)):
        links.write(link, link.field.write_operation, call.caller, True)
