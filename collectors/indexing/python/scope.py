"""Collects what one function does with messages, as it comes to light while its code is followed."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from protocov.analytics.model.items import LEAST_FIELDS, Misuse
from protocov.collectors.indexing.python.misuses import Misuses
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction, PythonModule
from protocov.collectors.indexing.python.pasted import Copy, crossed_names
from protocov.collectors.indexing.python.request import End, FileIndex, IndexedMessage, IndexedSite
from protocov.collectors.indexing.python.syntax import Definition, is_default, is_none, last_name, line_of, root_name
from protocov.collectors.indexing.python.values import (
    ANY_DICT,
    FETCHED,
    NONE,
    BoundMethod,
    Choice,
    Collection,
    DictEntry,
    Fetch,
    Imported,
    Located,
    MessageClass,
    MessageValue,
    Names,
    RecordValue,
    SpelledDict,
    TypeArguments,
    Untyped,
    Value,
    either,
    messages_in,
)

Variables = dict[str, Value]
READ, WRITE = "read", "write"
_NAMESPACES, _OBJECTS = (Imported, PythonClass, MessageClass), (RecordValue, Untyped)
_MOST_KEYS = 500  # a longer dict is a table and no message's keywords, and each further key would copy it


class Condition(NamedTuple):
    test: ast.expr
    if_true: Sequence[ast.AST]
    if_false: Sequence[ast.AST]


@dataclass(eq=False)
class FunctionFacts:
    """Holds what one function does. A message type goes by its number."""

    name: str
    line: int
    owner: PythonClass | None = None
    sites: list[IndexedSite] = field(default_factory=list)
    # By operation, the names that it may handle as fields of something whose type is not known.
    named: dict[str, set[str]] = field(default_factory=lambda: {READ: set(), WRITE: set()})
    whole: set[tuple[int, str]] = field(default_factory=set)  # it may handle any field, as `CopyFrom` does
    made: set[int] = field(default_factory=set)
    built: set[PythonClass] = field(default_factory=set)  # the records that it makes
    passed: set[tuple[PythonFunction | str, int]] = field(default_factory=set)  # to a function, or one of that name
    told: set[PythonFunction | str] = field(default_factory=set)  # those that it also passes the name of a field
    received: set[tuple[PythonFunction, int]] = field(default_factory=set)
    held: set[tuple[PythonClass, int]] = field(default_factory=set)  # it makes such a record of such a message
    handed: list[tuple[PythonFunction, Variables]] = field(default_factory=list)  # what each call gives parameters
    untyped: dict[str, Untyped] = field(default_factory=dict)  # its parameters of which nothing is known
    filled: set[str] = field(default_factory=set)  # the parameters that it changes, at any depth
    escaped: set[str] = field(default_factory=set)  # those that it keeps or hands on, so that other code may
    callees: set[PythonFunction | str] = field(default_factory=set)  # what it calls or hands on, or else the name
    indirect: set[str] = field(default_factory=set)  # the variables and tables that it calls through
    taken: dict[Any, set[str]] = field(default_factory=lambda: defaultdict(set))  # the attributes of each value
    given: dict[Any, set[str]] = field(default_factory=lambda: defaultdict(set))  # those that get more than a constant
    holders: set[tuple[int, str, str, str]] = field(default_factory=set)  # the first and last name before a field
    copies: list[Copy] = field(default_factory=list)
    crossed: set[str] = field(default_factory=set)  # the names that pasted lines get wrong
    astray: set[IndexedSite] = field(default_factory=set)  # those whose value goes nowhere, or is another field's
    misuses: list[tuple[int, Misuse]] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    used_names: set[str] = field(default_factory=set)
    own_attributes: Variables = field(default_factory=dict)  # as it assigns them to `self`
    result: Value = NONE

    def fields(self, message: int, operation: str) -> set[str]:
        found = (each for each in self.sites if (each.message, each.operation) == (message, operation))
        return {each.field for each in found if not (self.astray and each in self.astray)}

    def holders_of(self, message: int, operation: str) -> set[tuple[str, str]]:
        return {each[2:] for each in self.holders if each[:2] == (message, operation)}

    def may_handle(self, message: int, operation: str) -> set[str]:
        """Returns its sites' fields, and the names that it uses on any object but one that mirrors the message."""
        fields, named = self.fields(message, operation), self.named[operation]
        if named <= fields:
            return fields
        mirrored, others = set[str](), set[str]()
        for holder, names in (self.taken if operation == READ else self.given).items():
            if isinstance(holder, _OBJECTS):
                # The message's own variable may have lost its type.
                is_own = isinstance(holder, Untyped) and any(each[2] == holder.key[0] for each in self.holders)
                (others if is_own or len(names & fields) < LEAST_FIELDS else mirrored).update(names)
        return fields | (named - (mirrored - others))

    @property
    def only_checks(self) -> bool:
        return self.result is NONE and not (any(self.filled) or self.own_attributes or self.handed or self.made)

    def is_used_as(self, value: Value, message: IndexedMessage) -> bool:
        """Tells if all that it takes from the value, or gives it, is a field of that message or one of its methods."""
        names = (*self.taken.get(value, ()), *self.given.get(value, ()))
        return all(name in message.fields or name[0].isupper() for name in names)


class FunctionScope:
    """`traced` has the message that the tracer saw at each expression, and `seeds` what that says of variables."""

    def __init__(
        self,
        module: PythonModule,
        facts: FunctionFacts,
        file: FileIndex,
        traced: Mapping[End, Mapping[str, IndexedMessage]],
        facts_of: Callable[[PythonFunction], FunctionFacts | None],
        seeds: Mapping[Value, IndexedMessage],
    ) -> None:
        self.module, self.project, self.facts, self.file = module, module.project, facts, file
        self.traced, self.facts_of, self._seeds = traced, facts_of, seeds
        self.variables: Variables = {}
        self.parameters: dict[int, tuple[str, Value]] = {}  # by the `id` of a typed one's value
        self.nested: list[Definition | ast.ClassDef] = []
        self._observed: dict[Value, set[int]] = defaultdict(set)
        self._fetches: list[Fetch] = []
        self.overwritten: set[tuple[int, str]] = set()  # the sub-messages that it copies into, each with its last name
        self.idle_lines: set[int] = set()  # what they read is only logged or checked
        self.misuses = Misuses()
        self.conditions: list[Condition] = []
        self.fetched_into: list[tuple[str, ast.Attribute]] = []  # each variable that is given an attribute

    def finish(self) -> None:
        facts = self.facts
        for number, name in self.overwritten:
            # Copying into `node.left` adds nothing to a node that the function makes.
            is_filled_further = any(name == last for _, last in facts.holders_of(number, WRITE))
            is_filled_further |= any(number == each for _, each in facts.passed)
            if is_filled_further or number not in facts.made:
                facts.whole.add((number, WRITE))
        for fetch in self._fetches:
            for operation in sorted(fetch.operations or [READ]):
                self.add_site(fetch.node, fetch.owner.type, fetch.field.name, operation)
        if len(facts.sites) < LEAST_FIELDS:
            return
        facts.crossed = crossed_names(facts.copies, self.module.lines)
        if "locals" not in facts.used_names:
            self.idle_lines.update(each.lineno for name, each in self.fetched_into if name not in facts.used_names)
        for site in facts.sites if facts.crossed or self.idle_lines else ():
            if site.line in self.idle_lines if site.operation == READ else site.field in facts.crossed:
                facts.astray.add(site)
        self.file.astray.update((each.line, each.field, each.operation) for each in facts.astray)

    def seeds(self) -> dict[Value, IndexedMessage]:
        """Returns the variables that the tracer saw hold one type, and that are used as no other."""
        found = {}
        for value, (number, *others) in self._observed.items():
            seen = self.project.request.messages[number]
            if not others and self.facts.is_used_as(value, seen):
                found[value] = seen
        return found

    def spell(self, start: Value, entries: Iterable[DictEntry]) -> SpelledDict | None:
        """Returns the dict with these entries too, if all its keys are known."""
        entries = tuple(entries)
        for names in (self.facts.named[WRITE], self.facts.given[ANY_DICT]):
            names.update(each.name for each in entries)
        is_known = isinstance(start, SpelledDict) and len(entries := (*start.entries, *entries)) <= _MOST_KEYS
        return SpelledDict(entries) if is_known else None

    def lookup(self, name: str) -> Value:
        return self.variables[name] if name in self.variables else self.module.lookup(name)

    def rebind(self, node: ast.AST, value: Value) -> None:
        if isinstance(node, ast.Name):
            self.variables[node.id] = value

    def store(self, holder: Value, name: str, node: ast.expr, value: Value, source: ast.expr | None) -> None:
        holder = self.as_traced(holder, node, name)
        if isinstance(holder, MessageValue) and name in holder.type.fields:
            if type(node) is ast.Attribute:  # `setattr` may get only some of a list's names
                self.misuses.check_assignment(node, holder.type, value, source)
            self.write_field(holder.type, name, node, source)
        else:
            if isinstance(holder, MessageValue):
                self.misuses.check_name(node, holder, name)
            self.keep(value)
            if is_default(source):  # the tracer may have seen several types here
                self.file.literals.add((node.end_lineno or node.lineno, name))
            if holder and not isinstance(source, ast.Constant):
                self.facts.given[holder].add(name)
                self.facts.copies.append((holder, name, source))
            if isinstance(holder, RecordValue) and holder == self.variables.get("self"):
                self.facts.own_attributes[name] = either(self.facts.own_attributes.get(name, NONE), value)
            else:
                self.facts.named[WRITE].add(name)
        self.change(holder, node.value if isinstance(node, ast.Attribute) else None)

    def write_field(
        self, owner: IndexedMessage, name: str, node: ast.expr | ast.keyword, source: ast.expr | None
    ) -> None:
        declared = owner.fields[name]
        if is_none(source):  # it writes nothing, and says so
            self.facts.named[WRITE].add(name)
            return
        site = self.add_site(node, owner, declared.name, WRITE)
        if is_default(source):
            self.file.literals.add((site.line, declared.name))
        if declared.holds_messages and isinstance(source, ast.Call):
            self.misuses.check_value(node, owner, declared, source)
        if not isinstance(source, ast.Constant):
            self.facts.given[cls := MessageClass(owner)].add(declared.name)
            self.facts.copies.append((cls, declared.name, source))
        if declared.message is not None and source and not owner.has_builder:
            for each in _dicts_in(source, declared.label):
                self.write_keys(self.project.request.messages[declared.message], each)

    def write_keys(self, owner: IndexedMessage, node: ast.Dict) -> None:
        self.facts.made.add(owner.number)
        for key, source in zip(node.keys, node.values, strict=True):
            if not isinstance(key, ast.Constant):
                self.facts.whole.add((owner.number, WRITE))
            elif key.value in owner.fields:
                self.write_field(owner, str(key.value), key, source)
            elif (key.end_lineno, key.end_col_offset) not in self.file.reflective:  # a loop may skip some of its names
                self.misuses.check_key(key, owner)

    def add_site(self, node: Located, owner: IndexedMessage, name: str, operation: str) -> IndexedSite:
        named = node.func if isinstance(node, ast.Call) else node
        line = line_of(named)
        site = IndexedSite(line, (node.end_lineno, node.end_col_offset), self.facts.name, owner.number, name, operation)
        self.facts.sites.append(site)
        reflected = node.args[0] if isinstance(node, ast.Call) and node.args else None  # as `getattr` has it
        if holder := named.value if isinstance(named, ast.Attribute) else reflected:
            self.facts.holders.add((owner.number, operation, root_name(holder), last_name(holder)))
        return site

    def change(self, value: Value, node: ast.expr | None) -> None:
        """A change to a sub-message or a container writes each field on the way to it."""
        self.facts.filled.add(self.parameter_behind(value))
        if isinstance(value, FETCHED) and value.fetch:
            self.through(value, WRITE)
            return
        if isinstance(value, Untyped):  # a variable may stand for the chain, as after `meta = target.meta`
            self.facts.named[WRITE].update(value.attributes)
        while isinstance(node, ast.Attribute | ast.Subscript):
            self.facts.named[WRITE].update([node.attr] if isinstance(node, ast.Attribute) else ())
            node = node.value
        if isinstance(node, ast.Name):
            self.facts.filled.add(self.parameter_behind(self.variables.get(node.id)))

    def parameter_behind(self, value: Value) -> str:
        """Returns the variable that the value is, or lies in, if that is a parameter or has no type, and else ""."""
        if isinstance(value, Untyped):
            return value.key[0] if isinstance(value.key[0], str) else ""
        while isinstance(value, FETCHED) and value.fetch:
            value = value.fetch.owner
        return self.parameters[id(value)][0] if id(value) in self.parameters else ""

    def keep(self, value: Value) -> None:
        """A message that is kept somewhere may have any field read later."""
        if not value:
            return
        self.facts.escaped.add(self.parameter_behind(value))
        for message in messages_in(value):
            if not message.is_recursion:
                self.facts.whole.add((message.type.number, READ))

    def as_traced(self, value: Value, node: Located, name: str) -> Value:
        """Returns the message that the tracer saw this expression touch a field of, or else the value."""
        seen = self.traced.get((node.end_lineno, node.end_col_offset))
        owner = seen and (seen.get(name) or seen.get(f"{name}_"))
        if not owner or owner.has_builder or (isinstance(value, MessageValue) and value.type is owner):
            return value
        if isinstance(value, Untyped):
            self._observed[value].add(owner.number)
        elif isinstance(value, MessageValue):
            self.misuses.refuted.add(value.type)
        return MessageValue(owner)

    def load(self, holder: Value, name: str, node: Located) -> Value:
        if isinstance(holder, _NAMESPACES):
            return self.project.member(holder, name)
        holder = self.as_traced(holder, node, name)
        if isinstance(holder, MessageValue):
            return self._field(holder, name, node)
        if not isinstance(holder, _OBJECTS):
            self.through(holder, READ)
            self.facts.named[READ].add(name)
            return None
        self.facts.taken[holder].add(name)
        if isinstance(holder, Untyped):
            self.facts.named[READ].add(name)
            return self.untyped(*holder.key, name)
        return self._attribute_of(holder.cls, name) or self.untyped(holder, name)

    def result_of(self, function: PythonFunction, known: TypeArguments | None = None) -> Value:
        declared = function.module.annotated(function.node.returns, known)
        facts = None if declared else self.facts_of(function)
        result = facts.result if facts else declared
        self.facts.callees.add(function)
        self.facts.received.update((function, each.type.number) for each in messages_in(result))
        if facts and result is None:  # it may return any message that it makes
            self.facts.received.update((function, each) for each in facts.made)
        elif facts and isinstance(result, SpelledDict):  # as for `Order(**routing())`
            self.facts.named[WRITE].update(facts.named[WRITE])
            return SpelledDict()
        return None if result is NONE else detached(result)

    def untyped(self, *key: object) -> Value:
        value = Untyped(key)
        return MessageValue(self._seeds[value]) if self._seeds and value in self._seeds else value

    def through(self, value: Value, operation: str) -> None:
        while isinstance(value, FETCHED) and value.fetch:
            value.fetch.operations.add(operation)
            value = value.fetch.owner

    def _field(self, holder: MessageValue, name: str, node: Located) -> Value:
        declared = holder.type.fields.get(name)
        if declared is None:
            self.misuses.check_name(node, holder, name)
        if declared is None or holder.type.has_builder:
            for names in self.facts.named.values() if declared else ():  # an accessor, which is called elsewhere
                names.add(name)
            return holder if name == "_pb" else holder.cls if name == "__class__" else None
        self.facts.taken[MessageClass(holder.type)].add(declared.name)
        if declared.label == "singular" and not declared.holds_messages:
            self.add_site(node, holder.type, declared.name, READ)
            self.through(holder, READ)
            return None
        self._fetches.append(fetch := Fetch(node, holder, declared))
        inner = (
            None if declared.message is None else MessageValue(self.project.request.messages[declared.message], fetch)
        )
        return inner if inner and declared.label == "singular" else Collection(inner, declared.label == "map", fetch)

    def _attribute_of(self, cls: PythonClass | Imported, name: str) -> Value:
        if not isinstance(cls, PythonClass):
            return None
        declared = cls.attribute(name)
        if isinstance(declared, BoundMethod) and declared.function.is_property:
            return self.result_of(declared.function, declared.known)
        for each, method in () if declared else product(cls.lineage, ("__init__", "__post_init__")):
            constructor = each.own.get(method)
            facts = self.facts_of(constructor) if isinstance(constructor, PythonFunction) else None
            if facts and isinstance(constructor, PythonFunction) and name in facts.own_attributes:
                value, known = facts.own_attributes[name], cls.type_arguments.get(each)
                for parameter in constructor.parameters if known else ():
                    if facts.untyped.get(parameter.arg, NONE) is value:
                        return each.module.annotated(parameter.annotation, known)
                return None if value is NONE else detached(value)
        return declared


def detached(value: Value) -> Value:
    """Returns what another function's value means here, where its variables and fetches do not."""
    if isinstance(value, Collection):
        return Collection(detached(value.element), value.is_mapping, parts=tuple(map(detached, value.parts)))
    if isinstance(value, MessageValue):
        return MessageValue(value.type)
    return None if isinstance(value, Untyped | SpelledDict | Names | Choice) else value


def _dicts_in(node: ast.expr, label: str) -> Iterable[ast.Dict]:
    """Yields the literals that stand for sub-messages in the value of a field."""
    match node, label:
        case ast.IfExp(body=one, orelse=other), _:
            return [*_dicts_in(one, label), *_dicts_in(other, label)]
        case ast.Dict() as literal, "singular":
            return [literal]
        case (ast.Dict(values=elements), "map") | (ast.List(elements) | ast.Tuple(elements), "repeated"):
            return [each for each in elements if isinstance(each, ast.Dict)]
        case (ast.ListComp(ast.Dict() as literal), "repeated") | (ast.DictComp(value=ast.Dict() as literal), "map"):
            return [literal]
    return []
