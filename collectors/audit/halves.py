"""One half of a pair: a function that turns a record into a message, or a message into a record."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from protocov.collectors.message_classes import BUILDER, kind_of, storage_class
from protocov.collectors.roundtrip.calls import names_in
from protocov.collectors.roundtrip.hints import arms_of

FUNCTION, METHOD, CLASS_METHOD, CONSTRUCTOR, PROPERTY = "function", "method", "class method", "constructor", "property"


@dataclass(frozen=True)
class Function:
    """As users call it, with the plain function behind any decorators."""

    module: str
    name: str  # qualified
    plain: Any
    owner: type | None = None
    binding: str = FUNCTION  # a static method is called as a function is

    @property
    def code(self) -> CodeType:
        code: CodeType = self.plain.__code__
        return code

    @property
    def title(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_private(self) -> bool:
        return any(part.startswith("_") and not part.endswith("__") for part in self.name.split("."))

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """Those that a caller provides. The object of a method is one."""
        found = list(inspect.signature(self.plain).parameters.values())
        named = [each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        return named[1:] if self.binding in (CLASS_METHOD, CONSTRUCTOR) else named

    @cached_property
    def names_used(self) -> frozenset[str]:
        return frozenset(names_in(self.code))


@dataclass(eq=False)
class Half:
    function: Function
    role: str
    message: Any  # its class; None until the other half tells
    records: frozenset[type]  # empty if unknown
    # The parameters that take them. A reader that has one for the record fills it, and so does a writer its message.
    message_parameter: str
    record_parameter: str
    hints: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)  # the others, as the tests gave them
    defaulted: set[str] = field(default_factory=set)  # those that some test left at their default, or gave None
    wires: list[bytes] = field(default_factory=list)  # valid messages
    examples: list[Any] = field(default_factory=list)  # valid records

    @property
    def fills(self) -> bool:
        return bool(self.message_parameter and self.record_parameter)

    @property
    def descriptor(self) -> Any:
        return storage_class(self.message).DESCRIPTOR if self.message else None

    @property
    def class_arguments(self) -> frozenset[type]:
        """With another class, a function such as `from_proto(Order, message)` is another converter."""
        given = (self.arguments.get(each.name) for each in self.others())
        return frozenset(each for each in given if isinstance(each, type))

    def others(self) -> list[inspect.Parameter]:
        return [
            each
            for each in self.function.parameters
            if each.name not in (self.message_parameter, self.record_parameter)
        ]


def functions_of(module: ModuleType) -> Iterator[Function]:
    """Those that the module itself defines, with the methods of its classes."""
    yield from _members(module.__name__, module, None)


def _members(module: str, holder: Any, owner: type | None) -> Iterator[Function]:
    prefix = f"{owner.__qualname__}." if owner else ""
    for name, member in list(vars(holder).items()):
        if issubclass(type(member), type):
            if member.__module__ == module and member.__qualname__ == prefix + name and not kind_of(member):
                yield from _members(module, member, member)
            continue
        binding = FUNCTION if owner is None else CONSTRUCTOR if name == "__init__" else METHOD
        if type(member) in (staticmethod, classmethod):
            binding, member = CLASS_METHOD if type(member) is classmethod else FUNCTION, member.__func__
        elif type(member) is property:
            binding, member = PROPERTY, member.fget
        if name.startswith("__") and binding != CONSTRUCTOR:
            continue
        for plain in _plain_functions(member):
            is_alias = plain.__name__ != name and plain.__name__ in vars(holder) and plain is member
            if plain.__module__ == module and not is_alias and not getattr(member, "__isabstractmethod__", False):
                yield Function(module, prefix + name, plain, owner, binding)


def _plain_functions(member: Any) -> list[Any]:
    """Several for a `functools.singledispatch`. Asks no object of a project's own class, which could do anything."""
    if type(member) is not FunctionType and type(member).__module__ != "functools":
        return []
    registry = getattr(getattr(member, "dispatcher", member), "registry", None)
    unwrapped = map(inspect.unwrap, dict.fromkeys(registry.values()) if registry else [member])
    return [each for each in unwrapped if type(each) is FunctionType and not each.__code__.co_flags & _NOT_PLAIN]


_NOT_PLAIN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def classes_in(hint: Any) -> list[Any]:
    """The arms of an annotation, without None and without their arguments."""
    return [typing.get_origin(arm) or arm for arm in arms_of(hint) if arm is not type(None)]


def is_audited_message(cls: Any) -> bool:
    """protobuf's own types are tried as fields of others, where each is one value."""
    return bool(kind_of(cls)) and not storage_class(cls).DESCRIPTOR.file.name.startswith("google/protobuf/")


def built_class(cls: Any) -> Any:
    """For a Builder, the class of its messages."""
    if kind_of(cls) != BUILDER:
        return cls
    return resolve(cls.__module__, cls.__qualname__.rpartition(".")[0])


def resolve(module: str, name: str) -> Any:
    """None if no loaded module has it."""
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found
