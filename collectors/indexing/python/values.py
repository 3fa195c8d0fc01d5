"""What an expression is known to be. None stands for anything else."""

from __future__ import annotations

import ast
import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from protocov.collectors.indexing.python.request import FieldType, MessageType

if TYPE_CHECKING:
    from protocov.collectors.indexing.python.modules import Class, Function


@dataclass(slots=True, eq=False)
class Fetch:
    """Of a container or a sub-message. What is done with that tells whether its field is read or written."""

    node: ast.expr
    owner: Message
    field: FieldType
    operations: set[str] = dataclasses.field(default_factory=set)


@dataclass(slots=True, frozen=True)
class Message:
    type: MessageType
    fetch: Fetch | None = None


@dataclass(slots=True, frozen=True)
class MessageClass:
    type: MessageType


@dataclass(slots=True, frozen=True)
class Collection:
    """For a mapping, `element` is each value. A well-known type counts as one, with nothing known in it."""

    element: Value
    is_mapping: bool = False
    fetch: Fetch | None = None


@dataclass(slots=True, frozen=True)
class Pair:
    """An item of `enumerate` or of a mapping, whose first part is never a message."""

    second: Value


@dataclass(slots=True, frozen=True)
class Imported:
    """A dotted name, which is looked up only when something depends on it."""

    name: str


@dataclass(slots=True, frozen=True)
class Record:
    """An instance of a class that is no message."""

    cls: Class | Imported


@dataclass(slots=True, frozen=True)
class Method:
    function: Function


@dataclass(slots=True, frozen=True)
class Untyped:
    """A variable, or an attribute of one, whose type the tracer or its attributes may yet tell."""

    key: tuple[object, ...]


@dataclass(slots=True, frozen=True)
class Marker:
    name: str


NONE = Marker("None")
OWN_DICT = Marker("a dict whose keys the function spells out")

_Known: TypeAlias = Message | MessageClass | Collection | Pair | Imported | Record | Method | Untyped | Marker
Value: TypeAlias = "_Known | Class | Function | None"


def either(one: Value, other: Value) -> Value:
    """Returns what is known of a value that may be the one or the other."""
    if one is other or other is NONE:
        return one
    if one is NONE:
        return other
    if isinstance(one, Message) and isinstance(other, Message):
        return one if one.type is other.type else None
    if isinstance(one, Collection) and isinstance(other, Collection):
        return Collection(either(one.element, other.element), one.is_mapping, one.fetch or other.fetch)
    return one if type(one) is type(other) and one == other else None
