"""Describes what an expression is known to be. None stands for anything else.

No value is ever changed, but a frozen dataclass would take twice as long to make.
"""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from protocov.collectors.indexing.python.request import FieldType, IndexedMessage

if TYPE_CHECKING:
    from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction

Located = ast.expr | ast.keyword | ast.pattern


@dataclass(slots=True, eq=False)
class Fetch:
    """Stands for fetching a container or a sub-message, whose use tells whether its field is read or written."""

    node: Located
    owner: MessageValue
    field: FieldType
    operations: set[str] = dataclasses.field(default_factory=set)


@dataclass(slots=True, unsafe_hash=True)
class MessageValue:
    type: IndexedMessage
    fetch: Fetch | None = None

    @property
    def cls(self) -> MessageClass:
        return MessageClass(self.type)

    @property
    def is_recursion(self) -> bool:
        """Tells if it lies inside a message of its own type. What becomes of it says nothing of the outer one."""
        outer = self
        while outer.fetch:
            if (outer := outer.fetch.owner).type is self.type:
                return True
        return False


@dataclass(slots=True, unsafe_hash=True)
class MessageClass:
    type: IndexedMessage


@dataclass(slots=True, unsafe_hash=True)
class Collection:
    """Stands for a list, a mapping's values, or a well-known type, which has nothing known in it."""

    element: Value
    is_mapping: bool = False
    fetch: Fetch | None = None
    parts: tuple[Value, ...] = ()  # of a tuple, by position


@dataclass(slots=True, unsafe_hash=True)
class Names:
    """Stands for a string that is one of these, as in a loop over a list of fields."""

    texts: tuple[str, ...]
    arms_of: IndexedMessage | None = None  # its `WhichOneof` gave it, so the code does not spell them out


@dataclass(slots=True, unsafe_hash=True)
class Choice:
    """Stands for the arm of a oneof that has one of those names."""

    names: Names
    values: tuple[Value, ...]


@dataclass(slots=True, unsafe_hash=True)
class CallableValue:
    """Stands for an RPC, or anything else of which only the result is known."""

    result: Value


@dataclass(slots=True, unsafe_hash=True)
class NamedType:
    """Stands for an alias of an annotation, or for a type variable with its bound."""

    instance: Value
    is_variable: bool = False


class DictEntry(NamedTuple):
    name: str
    key: ast.expr | ast.keyword | None  # None if the name is one of `Names`
    source: ast.expr | None


@dataclass(slots=True, unsafe_hash=True)
class SpelledDict:
    """Stands for a dict whose keys the function spells out. It may have any of them, and no other."""

    entries: tuple[DictEntry, ...] = ()

    def literal(self, call: ast.Call) -> ast.Dict:
        """Returns it as if it were written in the call, with each key where it was last given."""
        last = {each.name: each for each in self.entries}.values()
        keys = [ast.copy_location(ast.Constant(each.name), each.key or call) for each in last]
        return ast.Dict([*keys], [each.source or call for each in last])


@dataclass(slots=True, unsafe_hash=True)
class Imported:
    """Stands for a dotted name, which is looked up only when something depends on it."""

    name: str


@dataclass(slots=True, unsafe_hash=True)
class RecordValue:
    """Stands for an instance of a class that is no message."""

    cls: PythonClass | Imported


@dataclass(slots=True, unsafe_hash=True)
class BoundMethod:
    function: PythonFunction
    known: TypeArguments | None = dataclasses.field(default=None, compare=False)  # of its class


@dataclass(slots=True, unsafe_hash=True)
class Untyped:
    """Stands for a variable, or an attribute of one, whose type the tracer or its attributes may yet tell."""

    key: tuple[object, ...]  # a variable's name, line and column, or else a record, and then each attribute
    types: tuple[ast.expr, ...] = ()  # of a union with a message in it, less those that conditions have ruled out

    @property
    def attributes(self) -> list[str]:
        """Returns the names of a chain that begins with such a variable, as in `target.location.start`."""
        return list(map(str, self.key[3:])) if isinstance(self.key[0], str) else []


@dataclass(slots=True, unsafe_hash=True)
class Marker:
    name: str


FETCHED = (MessageValue, Collection)  # what a `Fetch` may have given
NONE = Marker("None")
ANY_DICT = Marker("the dicts that a function spells out")

_Data: TypeAlias = MessageValue | Collection | SpelledDict | Names | Choice | RecordValue | Untyped | Marker
_Code: TypeAlias = "MessageClass | NamedType | CallableValue | BoundMethod | PythonClass | PythonFunction"
Value: TypeAlias = "_Data | _Code | Imported | None"
TypeArguments: TypeAlias = "dict[str, Value]"  # what each type variable stands for


def either(one: Value, other: Value) -> Value:
    """Returns what is known of a value that may be the one or the other."""
    if one is other or other is NONE:
        return one
    if one is NONE:
        return other
    if isinstance(one, MessageValue) and isinstance(other, MessageValue):
        return one if one.type is other.type else None
    if isinstance(one, Collection) and isinstance(other, Collection):
        parts = tuple(map(either, one.parts, other.parts)) if len(one.parts) == len(other.parts) else ()
        return Collection(either(one.element, other.element), one.is_mapping, one.fetch or other.fetch, parts)
    if isinstance(one, SpelledDict) and isinstance(other, SpelledDict):
        return SpelledDict(tuple(dict.fromkeys((*one.entries, *other.entries))))
    return one if type(one) is type(other) and one == other else None


def any_of(values: Iterable[Value]) -> Value:
    known: Value = NONE
    for each in values:
        known = either(known, each)
    return known


def tuple_of(*parts: Value) -> Collection:
    return Collection(any_of(parts), parts=parts)


def spelled_names(node: ast.expr) -> Collection | None:
    """Returns a list, a tuple or a set of string literals."""
    match node:
        case ast.Call(ast.Name("frozenset"), [inner]):
            node = inner
    if not (isinstance(node, ast.List | ast.Tuple | ast.Set) and node.elts):
        return None
    texts = [each.value for each in node.elts if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    return Collection(Names(tuple(texts))) if len(texts) == len(node.elts) else None


def message_in(value: Value) -> MessageValue | None:
    """Returns the message that it is, or that it is a collection of."""
    value = value.element if isinstance(value, Collection) else value
    return value if isinstance(value, MessageValue) else None


def messages_in(value: Value) -> list[MessageValue]:
    """Returns that message, or those among the parts of a tuple."""
    if isinstance(value, Collection):
        return [each for part in value.parts or [value.element] for each in messages_in(part)]
    return [value] if isinstance(value, MessageValue) else []
