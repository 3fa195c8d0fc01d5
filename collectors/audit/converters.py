"""Finds the functions that turn a record into a message, or a message into a record, without calling any."""

from __future__ import annotations

import inspect
import pickle
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import Message

from protocov.collectors.audit import names
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.watcher import Sighting
from protocov.collectors.message_classes import PARSING, SERIALIZING, kind_of, storage_class
from protocov.collectors.probe.runtime import module_of
from protocov.collectors.roundtrip.records.annotations import arms_of, classes_in, hints_of, parameters_of
from protocov.collectors.roundtrip.tracing import names_in, plain_functions, returns_something

FUNCTION, METHOD, CLASS_METHOD, CONSTRUCTOR, PROPERTY = "function", "method", "class method", "constructor", "property"
_NONE = ("builtins", "NoneType")
_GENERATORS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


@dataclass(frozen=True)
class Function:
    """A function as users call it, with the plain function behind any decorators."""

    module: str
    name: str  # qualified
    plain: Any = field(compare=False)  # the overloads of a `singledispatch` are one function
    owner: type | None = None
    binding: str = FUNCTION  # a static method is called as a function is
    dispatches: bool = False  # to `plain`, among other overloads

    @property
    def code(self) -> CodeType:
        return typing.cast(CodeType, self.plain.__code__)

    @property
    def title(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    def belongs_to(self, cls: type) -> bool:
        return self.owner is next((each for each in cls.__mro__ if self.own_name in vars(each)), None)

    def bound_to(self, cls: type) -> Function:
        return replace(self, owner=cls, module=cls.__module__, name=f"{cls.__qualname__}.{self.own_name}")

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """Returns the parameters that a caller provides. The object of a method is one."""
        return parameters_of(self.plain)[self.binding in (CLASS_METHOD, CONSTRUCTOR) :]

    @cached_property
    def required(self) -> list[str]:
        return [each.name for each in self.parameters if each.default is each.empty]

    @property
    def takes_a_parent(self) -> bool:
        """Tells whether it is a constructor that needs more than a message."""
        return self.binding == CONSTRUCTOR and len(self.required) > 1

    @cached_property
    def hints(self) -> dict[str, Any]:
        """Returns the annotation of each parameter and of the result, which is `Any` where there is none."""
        hints: dict[str, Any] = dict.fromkeys(["return", *(each.name for each in self.parameters)], Any)
        # The base class of all messages says no more than a missing annotation does.
        hints |= {name: hint for name, hint in hints_of(self.plain, self.owner).items() if hint is not Message}
        if self.binding in (METHOD, PROPERTY) and self.parameters:
            hints[self.parameters[0].name] = self.owner
        return hints | {"return": self.owner} if self.binding == CONSTRUCTOR else hints

    @cached_property
    def messages_named(self) -> list[Any]:
        """Returns the message classes that its code names, directly or through a module or another message."""
        used, namespace = names_in(self.code), self.plain.__globals__
        found = [namespace[name] for name in used if name in namespace]
        found += [inspect.getattr_static(self.owner, name, None) for name in used if self.owner]
        for _ in range(3):  # as in `package.module.Outer.Inner`
            holders = [each for each in found if type(each) is ModuleType or kind_of(each)]
            found += [getattr(each, name) for each in holders for name in sorted(set(used).intersection(dir(each)))]
        return list(dict.fromkeys(filter(_is_audited, found)))

    @property
    def messages_in_package(self) -> list[Any]:
        """Returns its package's message classes whose names its code has, as after an import inside the function."""
        package = self.module.partition(".")[0] + "."
        own = [vars(each) for name, each in sys.modules.copy().items() if name.startswith(package) and "_pb2" in name]
        return [each[name] for each in own for name in names_in(self.code) if _is_audited(each.get(name))]

    def fields_used(self, message: Any) -> int:
        return len(set(names_in(self.code)).intersection(storage_class(message).DESCRIPTOR.fields_by_name))

    def record_parameters(self, message_parameter: str) -> list[str]:
        """Returns the parameters that could take the record, and no schema's module: those required, or the first."""
        others = [each.name for each in self.parameters if each.name != message_parameter]
        others = [name for name in others if not (name.endswith(("_module", "_pb2")) and self.hints[name] is Any)]
        return [name for name in others if name in self.required] or others[:1]


@dataclass(eq=False)
class PairedFunction:
    """A function in the role of a writer or a reader."""

    function: Function
    role: str
    message: Any  # its class; None until its partner tells
    records: frozenset[type]  # empty if unknown
    # The parameters that take them. A reader that has one for the record fills it, and so does a writer its message.
    message_parameter: str
    record_parameter: str
    is_of_bytes: bool = False  # it serializes or parses the message itself
    arguments: dict[str, Any] = field(default_factory=dict)  # the others, as the tests gave them
    defaulted: set[str] = field(default_factory=set)  # those that some test left at their default, or gave None
    rebuilt: set[str] = field(default_factory=set)  # those that could not be copied as they were
    wires: list[bytes] = field(default_factory=list)  # valid messages
    examples: list[Any] = field(default_factory=list)  # valid records

    @property
    def fills(self) -> bool:
        return bool(self.message_parameter and self.record_parameter)

    @property
    def descriptor(self) -> Any:
        return storage_class(self.message).DESCRIPTOR if self.message else None

    @property
    def others(self) -> list[str]:
        own = self.message_parameter, self.record_parameter
        return [each.name for each in self.function.parameters if each.name not in own]

    @property
    def identity(self) -> tuple[Any, ...]:
        # With another class, a function such as `from_proto(Order, message)` is another converter.
        classes = frozenset(each for each in map(self.arguments.get, self.others) if isinstance(each, type))
        return self.function, self.role, classes

    def needed_arguments(self) -> dict[str, Any]:
        """Returns the arguments that no test did without. A record to update would bring a test's data along."""
        given = {name: each for name, each in self.arguments.items() if name not in self.defaulted}
        optional = {name for name in given if type(None) in arms_of(self.function.hints.get(name))}
        return {name: each for name, each in given.items() if name not in optional or type(each) not in self.records}


def functions_of(module: str, holder: Any, owner: type | None = None) -> Iterator[Function]:
    """Yields the functions that a module or a class itself defines, with the methods of its classes."""
    prefix = f"{owner.__qualname__}." if owner else ""
    for name, member in list(vars(holder).items()):
        if issubclass(type(member), type):
            is_own = f"{module}.".startswith(f"{module_of(member)}.")  # it may name the package that exports it
            if is_own and member.__qualname__ == prefix + name and not kind_of(member):
                yield from functions_of(module, member, member)
            continue
        binding = FUNCTION if owner is None else CONSTRUCTOR if name == "__init__" else METHOD
        if type(member) in (staticmethod, classmethod):
            binding, member = CLASS_METHOD if type(member) is classmethod else FUNCTION, member.__func__
        elif type(member) is property:
            binding, member = PROPERTY, member.fget
        plains = plain_functions(member) if name in ("__init__", "__bytes__") or name[:2] != "__" else []
        plains = [each for each in plains if not each.__code__.co_flags & _GENERATORS]
        is_own = bool(plains) and plains[0].__globals__.get("__name__") == module  # overloads may be elsewhere
        is_alias = is_own and plains[0] is member and member.__name__ != name and member.__name__ in vars(holder)
        if is_own and not is_alias and not getattr(member, "__isabstractmethod__", False):
            yield from (Function(module, prefix + name, each, owner, binding, len(plains) > 1) for each in plains)


def declared_converters(function: Function, role: str = "") -> Iterator[PairedFunction]:
    """Yields each role that its annotations and its name allow. `role` is the one that the settings give it."""
    hints, direction = function.hints, role or names.direction(function.name)
    result, returned = hints["return"], _messages(hints["return"])
    taken = {each.name: found for each in function.parameters if (found := _messages(hints[each.name]))}
    if function.takes_a_parent and not role:
        return  # the message is then only a part of the object, unless a test shows a parent beside it
    if len(taken) > 1 or (taken and returned and returned != next(iter(taken.values()))):
        return
    for parameter, message in ((name, each) for name, messages in taken.items() for each in messages):
        if not classes_in(result) or returned or (result is Any and direction == WRITER):
            # Many functions take a record and a message, and only the name tells one that fills the message.
            if direction != READER and (role or names.says_it_converts(function.name)):
                yield from _writers(function, message, parameter)
            if direction == READER and not returned:
                yield from _readers(function, message, parameter, fills=True)
        elif not _holds_messages(result):
            yield from _readers(function, message, parameter)
    for message in () if taken else returned:
        yield from _writers(function, message, "")
    if not (taken or returned):
        yield from list(_of_bytes(function)) or _named(function, direction or names.mirrored_direction(function.name))


def _of_bytes(function: Function) -> Iterator[PairedFunction]:
    """Yields it as a reader if it parses its argument, or as a writer if it serializes a message and returns bytes."""
    hints, result = function.hints, classes_in(function.hints["return"])
    helpers = map(function.plain.__globals__.get, names_in(function.code) if bytes in hints.values() else ())
    parts = [function, *(replace(function, plain=each) for each in helpers if type(each) is FunctionType)]
    used = {name for each in parts for name in names_in(each.code)}
    messages = [message for each in parts for message in each.messages_named]
    found: Iterable[PairedFunction] = ()
    if used & PARSING and messages:
        given = [name for name in function.required if {bytes, Any}.intersection(classes_in(hints[name]))]
        given = [name for name in given if hints[name] is not Any or not names.is_a_path(name)]
        given.sort(key=lambda name: (hints[name] is Any, not names.is_message_like(name)))
        if given and result != [bytes] and not _holds_messages(hints["return"]):
            found = _readers(function, max(messages, key=function.fields_used), given[0])
    elif used & SERIALIZING and result in ([bytes], [Any]) and (messages or "SerializeToString" in used):
        found = _writers(function, None, "")
    return (replace(each, is_of_bytes=True) for each in found)


def _named(function: Function, direction: str) -> Iterator[PairedFunction]:
    """Yields it by its name alone. Only a parameter or a result without an annotation could be the message."""
    result = function.hints["return"]
    unknown = [name for name in function.required if not _records(function.hints[name])]
    likely = [name for name in unknown if names.is_message_like(name)]
    if not names.OTHER_ENCODINGS.isdisjoint(names_in(function.code)):
        return
    if direction == READER and unknown and not names.is_a_path((likely or unknown)[0]):
        yield from _readers(function, None, (likely or unknown)[0])
    elif direction == WRITER and result is Any and returns_something(function.code):
        yield from _writers(function, None, "")
    elif direction == WRITER and not _records(result) and len(function.required) > 1 and unknown:
        yield from _writers(function, None, likely[0] if likely else unknown[-1])


def _readers(function: Function, message: Any, parameter: str, fills: bool = False) -> Iterator[PairedFunction]:
    result = function.hints["return"]
    if not (fills or (result is Any and function.binding == METHOD and not returns_something(function.code))):
        yield PairedFunction(function, READER, message, _records(result), parameter, "")
        return
    for name in function.record_parameters(parameter):
        if records := _records(function.hints[name]):
            yield PairedFunction(function, READER, message, records, parameter, name)


def _writers(function: Function, message: Any, parameter: str) -> Iterator[PairedFunction]:
    for name in function.record_parameters(parameter):
        if not _holds_messages(function.hints[name]) and function.binding != CONSTRUCTOR:
            yield PairedFunction(function, WRITER, message, _records(function.hints[name]), parameter, name)


def watched_converters(sighting: Sighting, function: Function) -> Iterator[PairedFunction]:
    """Yields the roles that the function had in one call of a test's, with what it was given."""
    values, first = {}, function.code.co_varnames[0]
    for name, pickled in sighting.pickles.items():
        with suppress(Exception):  # it may be of a class that only the tests have
            values[name] = pickle.loads(pickled)
    if function.binding == CLASS_METHOD and isinstance(cls := values.get(first), type):  # it may be inherited
        function = function.bound_to(cls)
    copied = ((each.name, values[each.name], each.default) for each in function.parameters if each.name in values)
    defaulted = {key for key, one, its in copied if one is None or (type(one) is type(its) and repr(one) == repr(its))}
    message, roles = _message_class(sighting), []
    if sighting.is_filled or not sighting.parameter:
        given = (name for name in function.record_parameters(sighting.parameter) if function.binding != CONSTRUCTOR)
        roles = [(WRITER, name, resolve(*sighting.types[name])) for name in given if sighting.types[name] != _NONE]
    elif function.binding == CONSTRUCTOR or sighting.result != _NONE:
        roles = [(READER, "", function.owner if function.binding == CONSTRUCTOR else resolve(*sighting.result))]
    elif function.binding == METHOD and names.direction(function.name) == READER:
        # One that can return a record has raised or found none. It does not fill its own object.
        roles = [] if returns_something(function.code) else [(READER, first, function.owner)]
    for role, record, cls in roles:
        like = None if sighting.message else next((each for each in _of_bytes(function) if each.role == role), None)
        if like or _is_audited(message):
            records = frozenset([cls] if isinstance(cls, type) else ())
            converted = like.message if like else message
            found = PairedFunction(function, role, converted, records, sighting.parameter, record)
            found.is_of_bytes, found.defaulted, found.rebuilt = bool(like), set(defaulted), set(sighting.rebuilt)
            found.arguments = {name: value for name, value in values.items() if name != record}
            found.wires = [sighting.wire] if sighting.wire else []
            found.examples = [values[record]] if role == WRITER and record in values else []
            yield found


def on_subclasses(watched: list[PairedFunction], declared: list[PairedFunction]) -> Iterator[PairedFunction]:
    """Gives inherited converters to each subclass that the tests use, since `Base.from_proto` would build a `Base`."""
    used = dict.fromkeys(cls for each in watched for cls in each.records)
    readers = {each.function for each in declared if (each.role, each.function.binding) == (READER, CLASS_METHOD)}
    bases = {each.owner for each in readers - {one.function for one in watched} if returns_something(each.code)}
    for each, classes in [*((one, one.records) for one in watched), *((one, used) for one in declared)]:
        is_of_its_class = each.function.owner in bases and all(map(each.function.belongs_to, each.records))
        heirs = filter(each.function.belongs_to, classes) if is_of_its_class else ()
        bound = [replace(each, function=each.function.bound_to(cls), records=frozenset([cls])) for cls in heirs]
        yield from bound or [each]


def _message_class(sighting: Sighting) -> Any:
    """Returns the class. A stock one names the module that protoc meant it for, which need not be where it is."""
    if kind_of(found := resolve(*sighting.message_class)) or not sighting.message:
        return found
    with suppress(KeyError):  # its module could not be imported
        return message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(sighting.message))
    return None


def resolve(module: str, name: str) -> Any:
    """Returns what a loaded module has under a dotted name, or None."""
    return reduce(lambda found, part: getattr(found, part, None), name.split("."), sys.modules.get(module))


def is_protocol(cls: type) -> bool:
    return bool(getattr(cls, "_is_protocol", False))


def _is_audited(cls: Any) -> bool:
    """Tells if it is a message class. protobuf's own are tried only as fields of others, where each is one value."""
    return bool(kind_of(cls)) and not storage_class(cls).DESCRIPTOR.file.name.startswith("google/protobuf/")


def _messages(hint: Any) -> list[Any]:
    return classes if all(map(_is_audited, classes := classes_in(hint))) else []


def _records(hint: Any) -> frozenset[type]:
    """Returns no class if the annotation does not say. A protocol does not, since no class need inherit from it."""
    classes = classes_in(hint)
    is_vague = any(not isinstance(each, type) or each in (Any, object) or is_protocol(each) for each in classes)
    return frozenset(() if is_vague else classes)


def _holds_messages(hint: Any) -> bool:
    """Tells whether it is a message or a list of them, which is no record. A dict may keep one beside other things."""
    lists = [typing.get_args(arm) for arm in arms_of(hint) if len(typing.get_args(arm)) == 1]
    return any(map(kind_of, classes_in(hint))) or any(_holds_messages(arguments[0]) for arguments in lists)
