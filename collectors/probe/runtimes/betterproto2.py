"""Supports betterproto2, whose messages are dataclasses with plain lists and dicts. It needs no protobuf.

It has no descriptors, so the schema of each module is told from its classes. Its one private name that is used here is
`_COMPILER_VERSION`, since nothing else marks a loaded module as generated.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from types import CodeType
from typing import Any, get_args, get_type_hints

from protocov.collectors.probe import journal
from protocov.collectors.probe.fields import links, traced_fields
from protocov.collectors.probe.fields.attribute_hooks import getting, note_listed, setting
from protocov.collectors.probe.fields.keywords import note_keywords
from protocov.collectors.probe.fields.observing import HookedCall, failed, observe
from protocov.collectors.probe.fields.traced_fields import TracedField, TracedMessage, note_on_wire
from protocov.collectors.probe.fields.traced_files import PB2, TracedFile
from protocov.collectors.probe.imports import Hooks
from protocov.collectors.probe.origins import HELPER, INTERNAL, find_caller
from protocov.collectors.probe.project_files import is_test_path, loaded_file, project_path
from protocov.collectors.probe.runtime import Declaration, Drop, Runtime, module_of
from protocov.collectors.probe.stock.descriptions import (
    WELL_KNOWN,
    FieldShape,
    SchemaTypes,
    file_keywords,
    stock_classes,
)
from protocov.collectors.probe.unmocked import os, read_bytes
from protocov.collectors.probe.wrapping import Function, replace, require

__tracebackhide__ = True  # for pytest

_LIBRARY = "betterproto2"
# These act for their caller, by way of a method that is hooked.
_HELPERS = frozenset(("SerializeToString", "dump", "to_json", "FromString", "parse", "from_json", "pack", "unpack"))
_CLASS = r'(?ms)^class \w+\(betterproto2\.Message\):(.*?)^default_message_pool\.register_message\(\s*"(.*?)",\s*"(.*?)"'
_FIELD = r'(?m)^    (\w+): "[^"]*" = \(?\s*betterproto2\.field\('


class Betterproto2(Runtime):
    name = _LIBRARY
    has_descriptors = False
    calls = "dataclass"
    parsing = "{cls}.parse({wire})"
    serializing = "bytes({message})"

    def import_hooks(self) -> Hooks:
        return ((_LIBRARY, self._hook),)

    def _hook(self, library: Any) -> None:
        base = require(library, "Message", "__bytes__", "to_dict", "load", "from_dict", "is_set")
        require(library, "FieldMetadata", "get", "unwrap", "repeated", "map_meta")
        replace(base, "__getattribute__", partial(getting, self, _Message))
        replace(base, "__setattr__", partial(setting, self, _Message))
        replace(library, "which_one_of", self._finding_arm)
        observe(base, "is_set", lambda call: _note_asked(call.target, call.name, call.result, call.caller), self)
        observe(base, "__dir__", note_listed, self)
        for name, operation in (("__bytes__", "serialized"), ("to_dict", "serialized"), ("load", "parsed")):
            observe(base, name, partial(_note_crossing, operation), self)
        base.from_dict = classmethod(_parsing_dict(base.from_dict.__func__))
        base.__new__ = self._new

    def _new(self, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
        """A class gets its constructor after it is made, and under pydantic again later, so that is hooked here."""
        message = object.__new__(cls)
        links.forget(message)
        declaring = _declaring(cls)
        if not hasattr(declaring.__init__, "is_protocovs") and _Message.of(message).file:
            replace(declaring, "__init__", self._constructing)
            declaring.__init__.is_protocovs = True
        return message

    def _constructing(self, original: Function) -> Function:
        def hook(message: Any, /, *args: Any, **kwargs: Any) -> None:
            caller, fields = find_caller(), _Message.of(message)
            keywords = dict(zip(fields, args, strict=False), **kwargs) if args else kwargs
            if caller.mutant and len(keywords) == len(args) + len(kwargs):
                _, args, kwargs = caller.mutant.redirect(caller, self, "__init__", message, (), keywords)
            original(message, *args, **kwargs)
            try:
                if caller.origin:
                    note_keywords(fields, message, keywords, caller)
            except Exception as error:
                failed(error)

        return hook

    def _finding_arm(self, original: Function) -> Function:
        def hook(message: Any, group_name: str) -> Any:
            caller = find_caller()
            if caller.mutant:
                message, _, _ = caller.mutant.redirect(caller, self, "which_one_of", message, (group_name,), {})
            arm, value = original(message, group_name)
            if caller.origin and self.owns(type(message)):
                journal.attempt("some uses of fields", _note_asked, message, arm, True, caller)
            return arm, value

        return hook

    def origin_of(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        module, function = str(namespace.get("__name__")), code.co_name
        if _LIBRARY not in sys.modules:
            return None
        if module.partition(".")[0] == _LIBRARY or ("_COMPILER_VERSION" in namespace and _LIBRARY in namespace):
            return HELPER if function in _HELPERS else INTERNAL
        is_constructor = function == "__init__" and code.co_filename.startswith("<")  # as `dataclass` writes it
        return INTERNAL if is_constructor or (module == "dataclasses" and function.endswith("replace")) else None

    def before_saving(self) -> None:
        """Announces the modules whose classes were never used."""
        if _LIBRARY in sys.modules and not traced_fields.muted:
            library = sys.modules[_LIBRARY]
            for cls in (*library.Message.__subclasses__(), *library.Enum.__subclasses__()):
                _file_of(cls)

    def stand_in(self, drop: Drop, method: str, receiver: Any, args: tuple[Any, ...]) -> Any:
        from copy import deepcopy

        field: Any = _Message.of(receiver).get(drop.field)
        is_named = args[:1] == (drop.field,) or (method == "which_one_of" and field and args == (field.shape.oneof,))
        if not (field and is_named and field.is_dropped_by(drop)):
            return None
        if drop.operation == "write":
            return _with(receiver, field.name, deepcopy(field.value_in(receiver)))
        return None if method == "__setattr__" else _with(receiver, field.name, field.default())  # `+=` does both

    def name_of(self, receiver: Any) -> str | None:
        return _Message.of(receiver).name

    def owns(self, cls: type) -> bool:
        base = getattr(sys.modules.get(_LIBRARY), "Message", None)
        return base in cls.__mro__[1:] and hasattr(cls, "__dataclass_fields__")

    def full_name(self, cls: Any) -> str:
        return _full_name(_declaring(cls))

    def storage_class(self, cls: Any) -> Any:
        return _storage_classes(_modules_reached(_declaring(cls).__module__))(self.full_name(cls))

    def storage_of(self, message: Any) -> Any:
        return self.storage_class(type(message)).FromString(bytes(message))

    def wrapped(self, cls: Any, storage: Any) -> Any:
        return cls.parse(storage.SerializePartialToString())

    def can_pass_on(self, cls: Any, value: Any) -> bool:
        """betterproto2 turns times and wrappers into Python's own types, which do not hold every value."""
        modules = _modules_reached(_declaring(cls).__module__)
        own = {_full_name(each): each for module in modules for each in _classes_in(module)}[value.DESCRIPTOR.full_name]
        try:
            parsed = own.parse(value.SerializeToString())
            back = own.from_wrapped(parsed.to_wrapped()) if hasattr(own, "to_wrapped") else parsed
            return bool(type(value).FromString(bytes(back)) == value)
        except (ValueError, OverflowError):
            return False

    def note_round_trip(self, message: Any) -> None:
        _note_wire(message, "serialized", "parsed")

    def declarations_in(self, text: str) -> Iterator[Declaration]:
        for body, package, name in re.findall(_CLASS, text) if "# plugin: python-betterproto2" in text else ():
            owner = f"{package}.{name}".lstrip(".")
            yield from ((owner, member) for member in ("", *re.findall(_FIELD, body)))

    def field_comments(self, text: str) -> Iterator[tuple[str, str, str]]:
        for body, _, name in re.findall(_CLASS, text):
            parts = re.split(_FIELD, body)
            for field, rest in zip(parts[1::2], parts[2::2], strict=True):
                yield name.rpartition(".")[2], field, rest.partition('"""')[2].strip()


class _Field(TracedField):
    def __init__(self, owner: _Message, shape: FieldShape, held: Any, default: Function) -> None:
        super().__init__(owner, shape.name, shape.is_list, bool(shape.key_kind), shape.kind == "message")
        self.shape, self.default = shape, default
        self.opaque = shape.type_name.startswith(WELL_KNOWN)
        self.is_plain_container = self.is_list or self.is_map
        self.is_composite = self.is_plain_container or (self.holds_messages and not self.opaque)
        if shape.kind == "enum":
            self.enum, self.enum_file, self.is_plain = shape.type_name, _file_of(held), False

    def value_in(self, message: Any) -> Any:
        return vars(message).get(self.name)

    def is_set_in(self, message: Any) -> bool:
        value = self.value_in(message)
        return value is not None and (self.shape.has_presence or bool(value))


class _Message(TracedMessage):
    def __init__(self, cls: Any) -> None:
        super().__init__(cls)
        declaring = _declaring(cls)
        self.name, self.file = _full_name(declaring), _file_of(declaring)
        if self.file:
            self.update({each[0].name: _Field(self, *each) for each in _fields(declaring)})
        elif _declares_fields(declaring) and declaring not in _files:
            path = project_path(str(getattr(sys.modules.get(declaring.__module__), "__file__", "")))
            if path and not is_test_path(path):
                journal.report_failure(
                    f"the fields of {cls.__qualname__}", TypeError("it is inside a function or a class")
                )


def _with(message: Any, name: str, value: Any) -> Any:
    copy = object.__new__(type(message))
    vars(copy).update(vars(message), **{name: value})
    links.forget(copy)
    return copy


def _note_asked(message: Any, name: str, is_set: bool, caller: Any) -> None:
    if field := _Message.of(message).get(name):
        field.note("has", caller, bool(is_set))
        if is_set and field.enum:
            field.note_enum(field.elements(field.value_in(message)))
    links.read_through(links.by_id.get(id(message)))


def _note_crossing(operation: str, call: HookedCall) -> None:
    _note_wire(call.target, operation)


def _parsing_dict(original: Function) -> Function:
    def from_dict(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
        message = original(cls, *args, **kwargs)
        if find_caller().origin:
            journal.attempt("some uses of fields", _note_wire, message, "parsed")
        return message

    return from_dict


def _note_wire(message: Any, *operations: str) -> None:
    pending = [message]
    found: set[TracedField | TracedMessage] = set()
    while pending:
        found.add(fields := _Message.of(message := pending.pop()))
        for field in (each for each in fields.values() if each.is_set_in(message)):
            found.add(field)
            if field.enum:
                field.note_enum(set(field.elements(field.value_in(message))))
            elif field.holds_messages and not field.opaque:
                pending += field.elements(field.value_in(message))
    note_on_wire(found, PB2, operations)


def _declaring(cls: type) -> Any:
    """Returns the generated class that a project's own subclass comes from, and any other class itself."""
    return next(filter(_declares_fields, cls.__mro__), cls)


def _classes_in(module: str) -> list[Any]:
    """Returns the messages and enums that a module has defined so far."""
    library, values = sys.modules[_LIBRARY], list(vars(sys.modules[module]).values()) if module in sys.modules else []
    classes = (each for each in values if issubclass(type(each), type) and module_of(each) == module)
    return list(dict.fromkeys(each for each in classes if library.Enum in each.__bases__ or _declares_fields(each)))


def _declares_fields(cls: type) -> bool:
    return sys.modules[_LIBRARY].Message in cls.__bases__ and "__dataclass_fields__" in vars(cls)


def _registered_names(module: str) -> dict[type, str]:
    """Returns the type URL of each message. A class that was written by hand may have none."""
    return getattr(getattr(sys.modules.get(module), "default_message_pool", None), "type_to_url", {})


def _full_name(cls: type) -> str:
    """An enum is not registered, so a nested one goes by its class's name, as in `shop.OrderKind`."""
    url = _registered_names(cls.__module__).get(cls)
    return (url.rpartition("/")[2] if url else f"{_package(cls.__module__)}.{cls.__name__}").lstrip(".")


def _package(module: str) -> str:
    """A generated package lies below the folder that has `message_pool.py`, as the schema's package names it."""
    parts = module.split(".")
    tops = (at for at in range(len(parts), 0, -1) if ".".join([*parts[:at], "message_pool"]) in sys.modules)
    is_generated = hasattr(sys.modules.get(module), "_COMPILER_VERSION")
    return ".".join(parts[next(tops, 0) :]) if is_generated else ""


def _fields(cls: type) -> Iterator[tuple[FieldShape, Any, Function]]:
    """Yields each field's shape, the message or enum class that it holds, if any, and the maker of its default."""
    from dataclasses import fields

    library = sys.modules[_LIBRARY]
    hints = cache(lambda: get_type_hints(cls, vars(sys.modules[cls.__module__]), {}))
    for field in fields(cls):
        meta = library.FieldMetadata.get(field)
        key, element = meta.map_meta or (None, meta)
        held = None
        if element.proto_type in ("message", "enum"):
            held = element.unwrap() if element.unwrap else _held_by(hints()[field.name])
        shape = FieldShape(
            name=field.name,
            number=meta.number,
            kind=element.proto_type,
            type_name=_full_name(_declaring(held)) if held else "",
            is_list=bool(meta.repeated),
            key_kind=key.proto_type if key else "",
            oneof=meta.group or "",
            has_presence=bool(meta.optional or meta.group or meta.proto_type == "message") and not meta.repeated,
        )
        yield shape, held, field.default_factory  # type: ignore[misc]


def _held_by(hint: Any) -> Any:
    arguments = [each for each in get_args(hint) if each is not type(None)]
    return _held_by(arguments[-1]) if arguments else hint


def _types(classes: Iterable[Any]) -> SchemaTypes:
    types = SchemaTypes({}, {})
    for cls in classes:
        if issubclass(cls, int):
            renamed = cls.betterproto_value_to_renamed_proto_names()
            types.enums[_full_name(cls)] = {renamed.get(each.value, each.name): each.value for each in cls}
        else:
            types.messages[_full_name(cls)] = [shape for shape, _, _ in _fields(cls)]
    return types


_files: dict[type, TracedFile | None] = {}


def _file_of(cls: Any) -> TracedFile | None:
    """Announces the class's module the first time. It is None for a well-known type, and for a local class."""
    if cls not in _files and cls in (classes := _classes_in(cls.__module__)):
        new = [each for each in classes if each not in _files]
        _files.update(dict.fromkeys(new))
        if not _full_name(cls).startswith(WELL_KNOWN):
            journal.attempt(f"the messages of {cls.__module__}", _announce, cls.__module__, new)
    return _files.get(cls)


def _announce(module: str, classes: list[type]) -> None:
    filename, package = str(getattr(sys.modules[module], "__file__", "")), _package(module)
    path = loaded_file(filename)
    sources = re.search(rb"(?m)^# sources: (\S+\.proto)\r?$", read_bytes(path)) if os.path.isfile(path) else None
    name = sources[1].decode() if sources else "/".join([*(package or module).split("."), "*.proto"])
    file = TracedFile(file_keywords(name, package, _types(classes)))
    file.class_names = {_full_name(each): each.__name__ for each in classes}
    file.announce(module, filename, _LIBRARY)
    _files.update(dict.fromkeys(classes, file))


@cache
def _modules_reached(module: str) -> frozenset[str]:
    """Returns the module, and those whose classes its messages hold, at any depth."""
    found, pending = set(), [module]
    while pending:
        found.add(name := pending.pop())
        messages = (each for each in _classes_in(name) if not issubclass(each, int))
        pending += {_declaring(held).__module__ for each in messages for _, held, _ in _fields(each) if held} - found
    return frozenset(found)


@cache
def _storage_classes(modules: frozenset[str]) -> Function:
    return stock_classes(_types(each for module in sorted(modules) for each in _classes_in(module)))
