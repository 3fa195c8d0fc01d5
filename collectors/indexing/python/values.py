"""Describes what an expression is known to be. None stands for anything else."""

from __future__ import annotations

import ast
import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from protocov.collectors.indexing.python.request import FieldType, IndexedMessage

if TYPE_CHECKING:
    from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction


@dataclass(slots=True, eq=False)
class Fetch:
    """Stands for fetching a container or a sub-message, whose use tells whether its field is read or written."""

    node: ast.expr
    owner: MessageValue
    field: FieldType
    operations: set[str] = dataclasses.field(default_factory=set)


@dataclass(slots=True, frozen=True)
class MessageValue:
    type: IndexedMessage
    fetch: Fetch | None = None


@dataclass(slots=True, frozen=True)
class MessageClass:
    type: IndexedMessage


@dataclass(slots=True, frozen=True)
class Collection:
    """Stands for a list, a mapping's values, or a well-known type, which has nothing known in it."""

    element: Value
    is_mapping: bool = False
    fetch: Fetch | None = None


@dataclass(slots=True, frozen=True)
class KeyedItem:
    """Stands for an item of `enumerate` or of a mapping, whose first part is never a message."""

    second: Value


@dataclass(slots=True, frozen=True)
class Imported:
    """Stands for a dotted name, which is looked up only when something depends on it."""

    name: str


@dataclass(slots=True, frozen=True)
class RecordValue:
    """Stands for an instance of a class that is no message."""

    cls: PythonClass | Imported


@dataclass(slots=True, frozen=True)
class BoundMethod:
    function: PythonFunction


@dataclass(slots=True, frozen=True)
class Untyped:
    """Stands for a variable, or an attribute of one, whose type the tracer or its attributes may yet tell."""

    key: tuple[object, ...]  # a variable's name, line and column, or else a record, and then each attribute

    @property
    def attributes(self) -> list[str]:
        """Returns the names of a chain that begins with such a variable, as in `target.location.start`."""
        return list(map(str, self.key[3:])) if isinstance(self.key[0], str) else []


@dataclass(slots=True, frozen=True)
class Marker:
    name: str


NONE = Marker("None")
OWN_DICT = Marker("a dict whose keys the function spells out")

_Known: TypeAlias = (
    MessageValue | MessageClass | Collection | KeyedItem | Imported | RecordValue | BoundMethod | Untyped | Marker
)
Value: TypeAlias = "_Known | PythonClass | PythonFunction | None"


def either(one: Value, other: Value) -> Value:
    """Returns what is known of a value that may be the one or the other."""
    if one is other or other is NONE:
        return one
    if one is NONE:
        return other
    if isinstance(one, MessageValue) and isinstance(other, MessageValue):
        return one if one.type is other.type else None
    if isinstance(one, Collection) and isinstance(other, Collection):
        return Collection(either(one.element, other.element), one.is_mapping, one.fetch or other.fetch)
    return one if type(one) is type(other) and one == other else None
