"""Finds the lines of one function that protobuf refuses, or that cannot do what they say."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from protocov.collectors.indexing.python.request import FieldType, IndexedMessage, IndexedSite
from protocov.collectors.indexing.python.syntax import last_name, root_name
from protocov.collectors.indexing.python.values import Located, MessageValue

# The runtime takes a datetime, a timedelta, a dict or a list for these.
_ASSIGNABLE = frozenset(f"google.protobuf.{name}" for name in ("Timestamp", "Duration", "Struct", "ListValue"))
_FILLING_IN_PLACE = re.compile(
    r"CopyFrom|MergeFrom|GetCurrentTime|Pack|From(Datetime|Timedelta|JsonString|(Nano|Micro|Milli)seconds|Seconds)"
)
_REFUSALS = frozenset(("AttributeError", "ValueError", "TypeError"))


class Suspect(NamedTuple):
    node: Located
    message: IndexedMessage
    name: str
    rule: str  # as `Misuse` has it
    doubted: str = ""  # the variable, if its type rests on an annotation, which may be what is wrong


class Misuses:
    def __init__(self) -> None:
        self.asked: set[tuple[int, str]] = set()  # the fields and oneofs whose presence it asks for, by message
        self.made: list[MessageValue] = []
        self._suspects: list[Suspect] = []

    def add_unknown(self, node: Located, message: MessageValue, name: str, rule: str = "unknown") -> None:
        if name[:1].islower():  # others may be methods, nested types, enum values, and an optional field's own oneof
            is_sure = message.fetch or any(each is message for each in self.made)
            holder = node.func if isinstance(node, ast.Call) else node
            self._suspects.append(Suspect(node, message.type, name, rule, "" if is_sure else root_name(holder)))

    def check_assignment(self, node: ast.expr, message: IndexedMessage, name: str, source: ast.expr | None) -> None:
        if not isinstance(node, ast.Attribute):  # `setattr` may get only some of a list's names
            return
        field = message.fields[name]
        if field.label != "singular" or (field.holds_messages and field.type_name not in _ASSIGNABLE):
            self._suspects.append(Suspect(node, message, name, "assigned"))
        elif isinstance(source, ast.Constant) and source.value is None:
            self._suspects.append(Suspect(node, message, name, "none"))

    def check_value(self, node: Located, message: IndexedMessage, field: FieldType, source: ast.Call) -> None:
        match source.func:
            # A class of the project may have a factory of that name.
            case ast.Attribute(ast.Name(holder) | ast.Attribute(attr=holder), _) if holder[0].isupper():
                pass
            case ast.Attribute(holder, method) if _FILLING_IN_PLACE.fullmatch(method) or (
                (last_name(holder), method) == ("Struct", "update")
            ):
                self._suspects.append(Suspect(node, message, field.name, "no_result"))

    def check_question(self, node: ast.Call, message: MessageValue, method: str, name: str) -> None:
        """Looks at a call of `HasField`, `ClearField` or `WhichOneof`."""
        self.asked.update([(message.type.number, name)] if method != "ClearField" else ())
        fields = message.type.fields
        if name in fields and method != "WhichOneof":
            if method == "HasField" and not fields[name].has_presence:
                self._suspects.append(Suspect(node, message.type, name, "no_presence"))
        elif not any(each.oneof == name for each in fields.values()):
            self.add_unknown(node, message, name, "oneof" if method == "WhichOneof" else "unknown")

    def check_arms(self, node: Located, message: IndexedMessage, names: Iterable[str]) -> None:
        """Looks at the names that a result of `WhichOneof` is compared with."""
        unknown = (each for each in names if each and not (each in message.fields and message.fields[each].oneof))
        self._suspects += [Suspect(node, message, each, "arm") for each in unknown]

    def found(
        self, body: Sequence[ast.stmt], sites: Sequence[IndexedSite], holders: Iterable[tuple[int, str, str, str]]
    ) -> Iterator[Suspect]:
        if not self._suspects:
            return
        nodes = [node for statement in body for node in ast.walk(statement)]
        probed, tried = set(_probed_names(nodes)), set(_tried_lines(nodes))
        known = Counter(number for number, _ in {(each.message, each.field) for each in sites})
        unknown = Counter(one.number for one, _ in {(e.message, e.name) for e in self._suspects if e.doubted})
        # An annotation is believed if the variable has real fields too, and the function no fewer of those.
        believed = {(number, variable) for number, _, variable, _ in holders if known[number] >= unknown[number]}
        for each in self._suspects:
            is_meant = each.name in probed or (each.node.lineno in tried and each.rule not in ("arm", "no_result"))
            is_sure = not each.doubted or (each.message.number, each.doubted) in believed
            if each.message.is_stock and is_sure and not is_meant:
                yield each


def _probed_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Code for several versions of a schema asks whether a name exists."""
    for node in nodes:
        match node:
            case ast.Call(ast.Name("hasattr" | "getattr"), [_, ast.Constant(str(name)), *_]):
                yield name
            case ast.Compare(ast.Constant(str(name)), [ast.In() | ast.NotIn()], [table]) if "DESCRIPTOR" in ast.dump(
                table
            ):
                yield name


def _tried_lines(nodes: Iterable[ast.AST]) -> Iterator[int]:
    """Yields those whose refusal the code expects."""
    for node in nodes:
        match node:
            case ast.Try(body, handlers):
                caught = [each.type for each in handlers if each.type]
            case ast.With([ast.withitem(ast.Call() as call)], body) if last_name(call) == "suppress":
                caught = call.args
            case _:
                continue
        if not _REFUSALS.isdisjoint(last_name(one) for each in caught for one in ast.walk(each)):
            yield from range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
