"""Drops one site's write, or lets its read give the default. The hooks ask it before each call from that site.

A keyword is taken out of the arguments. Every other call still happens, but to a stand-in that nobody else holds:
an empty one for a read, and a copy for a write.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from protocov.collectors.mutation.orders import Target, report
from protocov.collectors.probe import journal, links
from protocov.collectors.probe.container_hooks import READING, WRITING
from protocov.collectors.probe.keywords import LAST_INDEX
from protocov.collectors.probe.origins import Caller
from protocov.collectors.probe.proto_plus_hooks import unwrapped
from protocov.collectors.probe.traced_fields import Steps, TracedField, fields_of

_FETCHES = ("__getattribute__", "__getattr__")
# The methods that take a field's name, and those that act on the field's own sub-message or container.
_BY_NAME = {"read": (*_FETCHES, "HasField", "__contains__"), "write": (*_FETCHES, "__setattr__", "ClearField")}
_ON_VALUE = {
    "read": (*READING, "__getitem__"),
    "write": (*WRITING, "__getitem__", "CopyFrom", "SetInParent", "ParseFromString", "MergeFromString"),
}

_Arguments = tuple[Any, ...]
_Keywords = dict[str, Any]


class Mutants:
    """Those of one trial. Only a sweep has more than one."""

    def __init__(self, targets: Iterable[Target]) -> None:
        self.positions: dict[Any, list[tuple[_Mutant, Steps]]] = {}
        self.needs_links = False
        self._was_reached = False
        for target in targets:
            for position, steps in target.ways:
                self.positions.setdefault(position, []).append((_Mutant(target), steps))
                self.needs_links |= not steps  # a keyword names its field

    def redirect(
        self, caller: Caller, method: str, receiver: Any, args: _Arguments, kwargs: _Keywords
    ) -> tuple[Any, _Arguments, _Keywords]:
        try:
            if not self._was_reached:
                self._was_reached = True
                report(journal.folder, "reached")
            for mutant, steps in self.positions[caller.position]:
                if not steps:
                    receiver = mutant.receiver(method, receiver, args or tuple(kwargs.values()))
                elif _message_name(method, receiver) in (steps[0], None):
                    args = tuple(_without(each, steps[1:]) for each in args)
                    kwargs = _without(kwargs, steps[1:])
                    if "mapping" in kwargs:  # proto-plus's
                        kwargs = _without(kwargs, ("mapping", *steps[1:]))
        except Exception as error:  # a test that failed of this would pass for one that noticed
            report(journal.folder, "broken", f"{type(error).__name__}: {error}")
        return receiver, args, kwargs


class _Mutant:
    def __init__(self, target: Target) -> None:
        self._target = target

    def receiver(self, method: str, receiver: Any, args: _Arguments) -> Any:
        if method == "__init__":
            return receiver
        inner = unwrapped(receiver)
        stand_in = self._for_message(method, inner, args) if _is_message(inner) else self._for_container(method, inner)
        if stand_in is None:
            return receiver
        links.forget(stand_in)
        if inner is receiver:
            return stand_in
        wrapper = object.__new__(type(receiver))
        vars(wrapper).update(vars(receiver), _pb=stand_in)
        return wrapper

    def _for_message(self, method: str, message: Any, args: _Arguments) -> Any:
        fields, operation = fields_of(message), self._target.operation
        if method in _BY_NAME[operation]:
            field = fields.spelled(args[0]) if args and isinstance(args[0], str) else None
            if field is None or not self._is_target(field):
                return None
            if operation == "read" or method not in _FETCHES:
                return type(message)()
            return _holding(field, field.value_in(message)) if field.is_composite else None
        if operation == "read" and fields.name == self._target.message:
            if method == "WhichOneof" and message.WhichOneof(*args) == self._target.field:
                return type(message)()
            if method == "ListFields":
                rest = type(message)()
                rest.CopyFrom(message)
                rest.ClearField(self._target.field)
                return rest
        if operation == "write" and self._is_linked(method, message):
            return type(message)()
        return None

    def _for_container(self, method: str, container: Any) -> Any:
        if not self._is_linked(method, container):
            return None
        field = links.by_id[id(container)].field
        if field.opaque:  # its fetch is mutated instead
            return None
        return field.value_in(_holding(field, container if self._target.operation == "write" else None))

    def _is_linked(self, method: str, value: Any) -> bool:
        link = links.by_id.get(id(value))
        return method in _ON_VALUE[self._target.operation] and link is not None and self._is_target(link.field)

    def _is_target(self, field: TracedField) -> bool:
        return (field.owner.name, field.name) == (self._target.message, self._target.field)


def _is_message(value: Any) -> bool:
    return hasattr(type(value), "ListFields")


def _holding(field: TracedField, value: Any) -> Any:
    """A new message with a copy of the value in this field."""
    cls: Any = field.owner.cls()
    message = cls()
    if value is not None:
        field.value_in(message).MergeFrom(value)
    return message


def _message_name(method: str, receiver: Any) -> str | None:
    """Of the message that the steps of a keyword begin at. None for a container, which does not tell."""
    if method == "__init__":
        wraps = hasattr(type(receiver), "_meta")
        return str(type(receiver)._meta.full_name if wraps else fields_of(receiver).name)
    inner = unwrapped(receiver)
    return fields_of(inner).name if _is_message(inner) else None


def _without(value: Any, steps: Steps) -> Any:
    """The caller's dicts and lists are copied on the way, never changed."""
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        if not isinstance(value, Mapping) or step not in value:
            return value
        if rest:
            return {**value, step: _without(value[step], rest)}
        return {key: each for key, each in value.items() if key != step}

    def element(index: int, each: Any) -> Any:
        return _without(each, rest) if min(index, LAST_INDEX) == step else each

    if type(value) is dict:
        return {key: element(index, each) for index, (key, each) in enumerate(value.items())}
    if type(value) in (list, tuple):
        return [element(index, each) for index, each in enumerate(value)]
    return value
