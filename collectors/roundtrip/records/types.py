"""How to build, read and edit the objects of a record class."""

from __future__ import annotations

import dataclasses
import datetime
import dis
import enum
import inspect
import re
import sys
import types
import typing
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, ClassVar

from protocov.collectors.copies import HoldsNoData
from protocov.collectors.message_classes import kind_of
from protocov.collectors.probe.runtime import module_of
from protocov.collectors.roundtrip.records.annotations import arms_of, hints_of, parameters_of, written_annotations
from protocov.collectors.roundtrip.values.tree import letters

ITEMS = "(items)"  # the attribute that stands for the content of a record which is itself a dict or a list
TYPED_DICT = "__total__"  # its mark; `typing.is_typeddict` does not know those of typing_extensions
_SETTER = re.compile(r"set(?:_(\w+)|([A-Z]\w*))")
_VALUE_TYPES = (enum.Enum, str, bytes, int, float, types.SimpleNamespace, datetime.date, datetime.timedelta, uuid.UUID)
# A class that is made at run time names one of these as its module.
_STANDARD_MODULES = sys.stdlib_module_names - {"types", "abc", "test"}


@dataclasses.dataclass(eq=False)
class Attribute:
    owner: RecordType = dataclasses.field(repr=False)
    name: str
    hint: Any
    getter: str  # an attribute, or a method to call
    parameter: str = ""  # of the constructor or factory
    is_required: bool = False
    defaults_to_none: bool = False
    setter: str = ""
    is_undeclared: bool = False  # so it may be no data, and only the extended search looks at it

    def read(self, record: Any) -> Any:
        if self.name == ITEMS:
            return dict(record) if isinstance(record, dict) else list(record)
        try:
            value = getattr(record, self.getter)
        except AttributeError:
            value = getattr(record, f"_{self.getter}")
        return value() if type(value) is types.MethodType else value

    def write(self, record: Any, value: Any) -> None:
        if self.name == ITEMS:
            record.clear()
            record.update(value) if isinstance(record, dict) else record.extend(value)
        elif self.setter:
            getattr(record, self.setter)(value)
        else:
            setattr(record, self.name, value)

    @property
    def is_merely_inherited(self) -> bool:
        """Tells whether it comes from a base class, and the constructor does not take it."""
        cls, names = self.owner.cls, {self.name, self.setter}
        return not (self.parameter or names & {ITEMS, *vars(cls), *written_annotations(cls), *_undeclared(cls)})


@dataclasses.dataclass(eq=False)
class RecordType(HoldsNoData):
    cls: type
    make: Callable[..., Any]  # the class itself, or a factory
    attributes: dict[str, Attribute] = dataclasses.field(default_factory=dict)

    @property
    def is_container(self) -> bool:
        return issubclass(self.cls, dict | list)

    def build(self, values: dict[str, Any]) -> Any:
        given = [(self.attributes[name], value) for name, value in values.items()]
        record = self.make(**{each.parameter: value for each, value in given if each.parameter})
        for each, value in given:
            if not each.parameter and value is not None:
                each.write(record, value)
        return record


@cache
def record_type(cls: Any, factory: Callable[..., Any] | None = None) -> RecordType | None:
    """Describes a class, or returns None for one that is a single value, such as `datetime`, an enum or a message."""
    if not isinstance(cls, type) or module_of(cls).partition(".")[0] in _STANDARD_MODULES:
        return None
    if issubclass(cls, _VALUE_TYPES) or hasattr(cls, TYPED_DICT) or kind_of(cls) or is_protobuf_container(cls):
        return None
    if hasattr(cls, "__array__") and hasattr(cls, "ndim") and hasattr(cls, "T"):  # an array or a table is one value
        return None
    makers: list[Any] = [factory] if factory else [cls, *_factories(cls)]
    found = [described for maker in makers if (described := _described(cls, maker))]
    # The constructor, unless a factory reaches more attributes.
    return max(found, key=lambda each: len(each.attributes), default=None)


def is_protobuf_container(cls: type) -> bool:
    """Tells whether it is the class of a repeated or map field, which a record may keep as it is."""
    return hasattr(cls, "__len__") and module_of(cls).startswith(("google._upb.", "google.protobuf.", "proto.marshal."))


def _described(cls: Any, make: Callable[..., Any]) -> RecordType | None:
    described = RecordType(cls, make)
    try:
        parameters = parameters_of(make)
    except (TypeError, ValueError):
        if not described.is_container:
            return None
        parameters = []  # it has the constructor of dict or list
    # pydantic has filled in the arguments of a generic model.
    pydantic_fields = getattr(cls, "__pydantic_fields__", {})
    fields = hints_of(cls) | {name: each.annotation for name, each in pydantic_fields.items()}
    hints = hints_of(cls.__init__ if make is cls else make, cls)
    # attrs and pydantic may name a parameter differently from its attribute.
    names = {each.alias: each.name for each in getattr(cls, "__attrs_attrs__", ())}
    names |= {each.alias: name for name, each in pydantic_fields.items()}
    members = {letters(name): name for name in (*dir(cls), *fields) if not name.startswith("_")}
    attributes = described.attributes
    for each in parameters:
        name, is_required = names.get(each.name, each.name), each.default is each.empty
        hint, getter = hints.get(each.name, Any), _getter(name, members)
        if hint is Any or isinstance(hint, typing.TypeVar):
            hint = fields.get(name, hint)
        # The message behind a proto-backed record is its storage, not one of its attributes.
        is_hidden_message = any(map(kind_of, typing.get_args(hint) or [hint])) and getter not in members.values()
        if name not in fields and (name in ("proto", "builder") or is_hidden_message):
            if is_required:
                return None
        elif is_required or not (name.startswith("_") and each.name == name):
            attributes[name] = Attribute(described, name, hint, getter, each.name, is_required, each.default is None)
    is_plain = {"__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__"}.isdisjoint(dir(cls))
    for name, hint, setter in _writable(cls, fields if is_plain else {}, members):
        if known := next((each for each in attributes.values() if letters(each.name) == letters(name)), None):
            known.setter = known.setter or setter
        else:
            attributes[name] = Attribute(described, name, hint, _getter(name, members), setter=setter)
    for base in cls.__mro__ if is_plain or cls.__setattr__ is object.__setattr__ else ():
        for name in (each for each in _undeclared(base) if letters(each) not in map(letters, attributes)):
            attributes[name] = Attribute(described, name, fields.get(name, Any), name, is_undeclared=True)
    # With nothing but its items, or but pydantic's extra fields, it is a single value.
    allows_extras = hasattr(cls, "__pydantic_extra__") and cls.model_config.get("extra") == "allow"
    if not attributes and (described.is_container or allows_extras):
        return None
    if described.is_container:
        attributes[ITEMS] = Attribute(described, ITEMS, dict if issubclass(cls, dict) else list, ITEMS)
    return described


def _getter(name: str, members: dict[str, str]) -> str:
    found = (members[key] for prefix in ("get", "", "is") if (key := prefix + letters(name)) in members)
    return name if name in members.values() or name.startswith("_") else next(found, name)


def _writable(cls: Any, fields: dict[str, Any], members: dict[str, str]) -> Iterator[tuple[str, Any, str]]:
    """Yields the name, annotation and setter of each attribute that can be set after the object is made."""
    for member in members.values():
        found, match = inspect.getattr_static(cls, member, None), _SETTER.fullmatch(member)
        if isinstance(found, property) and found.fset:
            yield member, _value_hint(found.fset, hints_of(found.fget).get("return", Any)), ""
        elif match and inspect.isfunction(found) and len(parameters_of(found)) == 2:
            name = match[1] or match[2][0].lower() + match[2][1:]
            if _getter(name, members) in members.values():
                yield name, _value_hint(found, Any), member
    for name, hint in fields.items():
        if not name.startswith("_") and (typing.get_origin(hint) or hint) not in (ClassVar, typing.Final):
            yield name, hint, ""


@cache
def _undeclared(cls: Any) -> list[str]:
    """Returns what its own constructor assigns, its slots and columns, and what it gives an empty default."""
    code = getattr(vars(cls).get("__init__"), "__code__", None)
    found = [each.argval for each in dis.get_instructions(code) if each.opname == "STORE_ATTR"] if code else []
    found += [key for key, one in vars(cls).items() if hasattr(type(one), "__set__") and not isinstance(one, property)]
    found += [name for name, each in vars(cls).items() if type(each) in (type(None), bool, int, str) and not each]
    return [name for name in found if name[0].islower() and module_of(cls).partition(".")[0] not in _STANDARD_MODULES]


def _value_hint(setter: Any, default: Any) -> Any:
    return next((hint for name, hint in hints_of(setter).items() if name != "return"), default)


def _factories(cls: type) -> Iterator[Callable[..., Any]]:
    """Yields the class and static methods that return the class, except for parsers."""
    for name, member in () if dataclasses.is_dataclass(cls) else vars(cls).items():
        is_factory = isinstance(member, classmethod | staticmethod) and not name.startswith(("_", "from", "parse"))
        if is_factory and hints_of(member.__func__, cls).get("return") is cls:
            yield getattr(cls, name)


def members_of(hint: Any) -> list[Any]:
    """Returns the values of the enums and the Literals among an annotation's arms."""
    arms = (typing.get_args(arm) if typing.get_origin(arm) is typing.Literal else arm for arm in arms_of(hint))
    return [each for arm in arms if isinstance(arm, tuple | enum.EnumType) for each in arm]
