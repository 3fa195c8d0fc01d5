"""How to build, read and edit a record class, from its annotations."""

from __future__ import annotations

import dataclasses
import datetime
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

from protocov.collectors.message_classes import kind_of
from protocov.collectors.roundtrip.tree import letters

_SETTER = re.compile(r"set(?:_(\w+)|([A-Z]\w*))")
_VALUE_TYPES = (
    enum.Enum,
    str,
    bytes,
    int,
    float,
    dict,
    list,
    types.SimpleNamespace,
    datetime.date,
    datetime.timedelta,
    uuid.UUID,
)


@dataclasses.dataclass
class Attribute:
    name: str
    hint: Any
    reader: str  # an attribute, or a getter to call
    parameter: str = ""  # of the constructor or factory
    setter: str = ""
    required: bool = False

    def read(self, record: Any) -> Any:
        value = getattr(record, self.reader if hasattr(record, self.reader) else f"_{self.reader}")
        return value() if inspect.ismethod(value) else value

    def write(self, record: Any, value: Any) -> None:
        if self.setter:
            getattr(record, self.setter)(value)
        else:
            setattr(record, self.name, value)


@dataclasses.dataclass(eq=False)
class Shape:
    cls: type
    make: Callable[..., Any]
    attributes: dict[str, Attribute]

    def build(self, values: dict[str, Any]) -> Any:
        given = [(self.attributes[name], value) for name, value in values.items()]
        record = self.make(**{each.parameter: value for each, value in given if each.parameter})
        for each, value in given:
            if not each.parameter and value is not None:
                each.write(record, value)
        return record


@cache
def shape_of(cls: Any, factory: Callable[..., Any] | None = None) -> Shape | None:
    """None for a type that is one value, such as `datetime`, an enum or a protobuf message."""
    if not isinstance(cls, type) or cls.__module__.partition(".")[0] in sys.stdlib_module_names - {
        "types",
        "abc",
        "test",
    }:
        return None
    if issubclass(cls, _VALUE_TYPES) or _is_protobuf(cls) or is_protobuf_container(cls):
        return None
    makers: list[Any] = [factory] if factory else [cls, *_factories(cls)]
    shapes = [shape for maker in makers if (shape := _shape(cls, maker))]
    # The constructor, unless a factory reaches more attributes.
    return max(shapes, key=lambda shape: len(shape.attributes), default=None)


def hints_of(annotated: Any) -> dict[str, Any]:
    """Each is resolved apart, since one name that is local to a function would otherwise lose them all."""
    hints = {}
    for owner in reversed(annotated.__mro__) if isinstance(annotated, type) else [annotated]:
        namespace = vars(sys.modules.get(getattr(owner, "__module__", ""), typing))
        try:
            annotations = inspect.get_annotations(owner)
        except (NameError, TypeError):
            continue
        for name, annotation in annotations.items():
            holder = types.SimpleNamespace(__annotations__={name: annotation})
            try:
                hints[name] = typing.get_type_hints(holder, namespace, {owner.__name__: owner})[name]
            except Exception:  # evaluating an annotation can raise anything
                hints[name] = ClassVar if "ClassVar" in str(annotation) else Any
    return hints


def _shape(cls: Any, make: Callable[..., Any]) -> Shape | None:
    try:
        parameters = inspect.signature(make).parameters.values()
    except (TypeError, ValueError):
        return None
    # pydantic has filled in the arguments of a generic model.
    fields = hints_of(cls) | {name: each.annotation for name, each in getattr(cls, "__pydantic_fields__", {}).items()}
    hints = hints_of(cls.__init__ if make is cls else make)
    names = _names_by_parameter(cls)
    members = {letters(name): name for name in (*dir(cls), *fields) if not name.startswith("_")}
    attributes = {}
    for parameter in parameters:
        name, required = names.get(parameter.name, parameter.name), parameter.default is parameter.empty
        hint = hints.get(parameter.name, Any)
        if hint is Any or isinstance(hint, typing.TypeVar):
            hint = fields.get(name, hint)
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        # The message behind a proto-backed record is its storage, not one of its attributes.
        if name not in fields and (
            name in ("proto", "builder") or (_is_protobuf(hint) and not _has_reader(name, members))
        ):
            if required:
                return None
        elif required or not (name.startswith("_") and parameter.name == name):
            attributes[name] = Attribute(name, hint, _reader(name, members), parameter.name, required=required)
    for name, hint, setter in _writable(cls, fields, members):
        known = next((each for each in attributes.values() if letters(each.name) == letters(name)), None)
        if known:
            known.setter = known.setter or setter
        else:
            attributes[name] = Attribute(name, hint, _reader(name, members), setter=setter)
    return Shape(cls, make, attributes)


def _names_by_parameter(cls: Any) -> dict[str, str]:
    """attrs and pydantic may name a parameter differently from its attribute."""
    names = {each.alias: each.name for each in getattr(cls, "__attrs_attrs__", ())}
    return names | {each.alias: name for name, each in getattr(cls, "__pydantic_fields__", {}).items()}


def _reader(name: str, members: dict[str, str]) -> str:
    found = (members[key] for prefix in ("get", "", "is") if (key := prefix + letters(name)) in members)
    return name if name in members.values() or name.startswith("_") else next(found, name)


def _has_reader(name: str, members: dict[str, str]) -> bool:
    return _reader(name, members) in members.values()


def _writable(cls: Any, fields: dict[str, Any], members: dict[str, str]) -> Iterator[tuple[str, Any, str]]:
    """Setters with a getter, properties with a setter, and the annotated attributes of a plain class."""
    for member in members.values():
        found = inspect.getattr_static(cls, member, None)
        match = _SETTER.fullmatch(member)
        if isinstance(found, property) and found.fset:
            yield member, _value_hint(found.fset, hints_of(found.fget).get("return", Any)), ""
        elif match and inspect.isfunction(found) and len(inspect.signature(found).parameters) == 2:
            name = match[1] or match[2][0].lower() + match[2][1:]
            if _has_reader(name, members):
                yield name, _value_hint(found, Any), member
    declares_fields = dataclasses.is_dataclass(cls) or any(
        hasattr(cls, each) for each in ("__attrs_attrs__", "__pydantic_fields__")
    )
    for name, hint in {} if declares_fields else fields.items():
        if not name.startswith("_") and (typing.get_origin(hint) or hint) not in (ClassVar, typing.Final):
            yield name, hint, ""


def _value_hint(setter: Any, default: Any) -> Any:
    return next((hint for name, hint in hints_of(setter).items() if name != "return"), default)


def _factories(cls: type) -> Iterator[Callable[..., Any]]:
    """Class and static methods that return the class, except for parsers."""
    for name, member in vars(cls).items():
        if isinstance(member, classmethod | staticmethod) and not name.startswith("_"):
            hints = hints_of(member.__func__)
            returns = inspect.get_annotations(member.__func__).get("return")
            is_own = hints.get("return") in (cls, typing.Self) or returns == cls.__name__
            if is_own and not name.startswith(("from", "parse")) and not dataclasses.is_dataclass(cls):
                yield getattr(cls, name)


def _is_protobuf(hint: Any) -> bool:
    options = typing.get_args(hint) or [hint]
    return any(map(kind_of, options))


def is_protobuf_container(cls: type) -> bool:
    """A repeated or map field, which a record may keep as it is."""
    return cls.__module__.startswith(("google._upb.", "google.protobuf.", "proto.marshal.")) and hasattr(cls, "__len__")
