"""Sees a field being fetched or assigned. These hooks are the hottest, so they are spelled out."""

from __future__ import annotations

from typing import Any

from protocov.collectors.probe import origins
from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.links import by_id, listed
from protocov.collectors.probe.fields.observing import HookedCall, failed
from protocov.collectors.probe.fields.plain_containers import attach_plain
from protocov.collectors.probe.fields.traced_fields import FETCHED, SKIPPED, TracedField, TracedMessage, by_class
from protocov.collectors.probe.origins import Caller, find_caller
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.wrapping import Function

__tracebackhide__ = True  # for pytest

_SCALARS = frozenset((str, int, bool, bytes, float))


def getting(runtime: Runtime, kind: type[TracedMessage], original: Function) -> Function:
    def hook(self: Any, name: str, /) -> Any:
        fields = by_class.get(id(type(self)))
        if fields is None:
            if origins.only_the_mutant and not find_caller().origin:
                return original(self, name)
            fields = kind.of(self)
        field = fields.get(name)
        if field is None:
            return original(self, name)
        caller = find_caller()
        if caller.mutant:
            self, _, _ = caller.mutant.redirect(caller, runtime, "__getattribute__", self, (name,), {})
        value = original(self, name)
        try:
            if not caller.origin:
                if field.is_composite:
                    _drop_stale_link(value, field)
            elif field.is_plain and not listed and type(value) in _SCALARS and value:
                field.note("get", caller, True)
                if link := by_id.get(id(self)):
                    links.read_through(link)
            else:
                note_fetched(self, field, value, caller)
        except Exception as error:
            failed(error)
        return value

    return hook


def setting(runtime: Runtime, kind: type[TracedMessage], original: Function) -> Function:
    def hook(self: Any, name: str, value: Any, /) -> None:
        field = kind.of(self).get(name)
        if field is None:
            original(self, name, value)
            return
        caller = find_caller()
        if caller.mutant:
            self, _, _ = caller.mutant.redirect(caller, runtime, "__setattr__", self, (name, value), {})
        # Assigning the default changes a message that had another value.
        may_reset = caller.position and not (field.is_plain and type(value) in _SCALARS and value)
        was_set = bool(may_reset) and field.is_set_in(self)
        original(self, name, value)
        try:
            if caller.origin and value is None:
                note_given_none(self, field, caller)
            elif caller.origin:
                note_assigned(self, field, caller, was_set)
        except Exception as error:
            failed(error)

    return hook


def note_fetched(message: Any, field: TracedField, value: Any, caller: Caller) -> None:
    if listed and _is_loop_over_dir(message, field, caller):
        _drop_stale_link(value, field)
    elif field.is_composite and value is not None:
        field.note_idle(FETCHED, caller)
        if not field.is_plain_container:
            pending = links.Link(field, by_id.get(id(message)), caller, field.is_set_in(message))
            links.attach_pending(value, pending)
        elif isinstance(value, list | dict):
            attach_plain(value, field, message, caller)
        else:  # a tuple, or an array
            field.note("get", caller, len(value) > 0)
    else:
        field.note("get", caller, field.is_set_in(message))
        if field.enum:
            field.note_enum((value,))
        if link := by_id.get(id(message)):
            links.read_through(link)


def note_assigned(message: Any, field: TracedField, caller: Caller, was_set: bool) -> None:
    field.note(field.write_operation, caller, was_set or field.is_set_in(message))
    if field.enum:
        field.note_enum(field.elements(field.value_in(message)))
    if link := by_id.get(id(message)):
        links.write_through(link, caller)


def note_given_none(message: Any, field: TracedField, caller: Caller) -> None:
    field.note("clear", caller, False)
    field.note_idle(SKIPPED, caller)
    links.cancel_reads(by_id.get(id(message)))


def note_listed(call: HookedCall) -> None:
    listed.add(id(call.target))


def _is_loop_over_dir(message: Any, field: TracedField, caller: Caller) -> bool:
    return not listed.isdisjoint((id(message), id(type(message)))) and not caller.spells(field.name)


def _drop_stale_link(value: Any, field: TracedField) -> None:
    link = by_id.get(id(value))
    if link and link.field is not field:
        links.forget(value)
