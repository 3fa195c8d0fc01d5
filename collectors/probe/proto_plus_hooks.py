"""Hooks on proto-plus, whose classes each wrap a stock message. What it does to that message inside does not count."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocov.collectors.probe import links
from protocov.collectors.probe.container_hooks import hook_container
from protocov.collectors.probe.keywords import note_keywords, note_nested
from protocov.collectors.probe.message_hooks import note_asked, note_assigned, note_fetched, note_listed
from protocov.collectors.probe.observing import Call, failed, observe
from protocov.collectors.probe.origins import find_caller
from protocov.collectors.probe.traced_fields import SKIPPED, fields_of
from protocov.collectors.probe.wrapping import Function, replace

__tracebackhide__ = True  # for pytest

_wrappers: set[type] = set()


def hook_proto_plus(package: Any) -> None:
    collections = package.marshal.collections
    _wrappers.update((package.Message, collections.Repeated, collections.MapComposite))
    replace(package.Message, "__init__", _constructing)
    observe(package.Message, "__getattr__", _note_fetched, unwrap=unwrapped)
    observe(package.Message, "__setattr__", _note_assigned, before=_set_fields, unwrap=unwrapped)
    observe(package.Message, "__contains__", note_asked, unwrap=unwrapped)
    observe(package.Message, "__dir__", note_listed, unwrap=unwrapped)
    # The subclass first, or it would inherit hooks and wrap them again.
    for container in (collections.RepeatedComposite, collections.Repeated, collections.MapComposite):
        hook_container(container, unwrapped)


def unwrapped(value: Any) -> Any:
    """The stock message or container inside proto-plus's. Anything else is returned as it is."""
    return value if _wrappers.isdisjoint(type(value).__mro__) else vars(value).get("_pb")


def _constructing(original: Function) -> Function:
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> None:
        caller = find_caller()
        if caller.mutant:
            _, args, kwargs = caller.mutant.redirect(caller, "__init__", self, args, kwargs)
        original(self, *args, **kwargs)
        try:
            if caller.origin:
                mapping = args[0] if args else kwargs.get("mapping")
                keywords = {name: value for name, value in kwargs.items() if name != "mapping"}
                if issubclass(type(mapping), Mapping):
                    keywords = {**mapping, **keywords}  # type: ignore[dict-item]
                note_keywords(unwrapped(self), keywords, caller)
        except Exception as error:
            failed(error)

    return hook


def _note_fetched(call: Call) -> None:
    if field := fields_of(call.target).spelled(call.name):
        note_fetched(call.target, field, call.result, call.caller)
        # A Timestamp and the like come as a Python value, which nothing can be written through.
        if field.opaque and not type(call.result).__module__.startswith("google."):
            links.read_through(links.by_id.get(id(call.result)))
            links.forget(call.result)


def _set_fields(message: Any) -> set[str]:
    return set() if message is None else {field.name for field, _ in fields_of(message).list_fields(message)}


def _note_assigned(call: Call) -> None:
    name, given = call.args
    field = None if name.startswith("_") else fields_of(call.target).spelled(name)
    if field is None:
        return
    if given is None and not field.is_set_in(call.target):
        field.note("clear", call.caller, False)
        field.note_idle(SKIPPED, call.caller)
        links.cancel_reads(links.by_id.get(id(call.target)))
        return
    note_assigned(call.target, field, call.caller, field.name in call.before)
    if field.holds_messages and type(given) in (dict, list, tuple):
        note_nested(field, field.value_in(call.target), given, call.caller, (field.owner.name,))
