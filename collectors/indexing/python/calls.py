"""Works out what a call does to the messages in it, and what it returns."""

from __future__ import annotations

import ast
import re

from protocov.analytics.model.facts import WRITES
from protocov.collectors.indexing.python.containers import GIVING_AN_ELEMENT, PASSING_ON, element_of, passed_on
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction
from protocov.collectors.indexing.python.own_calls import OwnCall
from protocov.collectors.indexing.python.request import IndexedMessage
from protocov.collectors.indexing.python.scope import READ, WRITE
from protocov.collectors.indexing.python.syntax import INDIFFERENT, is_default, last_name, root_name
from protocov.collectors.indexing.python.values import (
    BoundMethod,
    CallableValue,
    Choice,
    Collection,
    DictEntry,
    Imported,
    Marker,
    MessageClass,
    MessageValue,
    Names,
    RecordValue,
    SpelledDict,
    Untyped,
    Value,
    either,
    tuple_of,
)

_FILLING = frozenset(("CopyFrom", "MergeFrom", "ParseFromString", "MergeFromString"))
# With those of the well-known types, such as `FromDatetime`.
CHANGING = re.compile(
    r"append|add|add_\w+|insert|extend|update|setdefault|get_or_create\w*|From[A-Z]\w+|GetCurrentTime|Pack|SetInParent"
    r"|CopyFrom|MergeFrom\w*|ParseFromString"
)
_MAKING = frozenset(("FromString", "deserialize", "from_json", "wrap", "pb"))
_MAKING_BUILDERS = frozenset(("new_builder", "parse_from", "from_pb2"))
BUILDER_WRITES = ("set_", "add_", "put_", "merge_")
_FILLING_BUILDERS = re.compile(r"parse_from|from_pb2|to_builder|clone|merge_from\w*|(set|add)_(repeated_)?field")
PARSING_INTO = frozenset(("Parse", "ParseDict", "Merge", "copy_from", "Unpack"))
_OF_A_STUB = (None, "request", "request_iterator", "metadata")  # keywords; a stream may be opened without a request
_SAME_VALUE = frozenset(("copy", "deepcopy"))
_REPLACING = frozenset(("replace", "evolve"))  # of dataclasses and attrs
_VALIDATING = frozenset(("model_validate", "model_construct", "parse_obj"))  # of pydantic
_STORING = frozenset(("create", "acreate"))  # of Django, peewee and Tortoise
_OF_AN_ORM = _STORING | {"get", "aget"}


class SourceCall(OwnCall):
    def of(self, callee: Value) -> Value:
        scope = self._scope
        if isinstance(callee, Imported):
            callee = scope.project.resolved(callee)
        if self._keywords and isinstance(cls := scope.project.resolved(self._first), PythonClass):
            self._give(cls, [])  # as `construct(Order, id=...)` does
        if isinstance(callee, MessageClass):
            return self._construct(callee.type)
        if type(callee) is PythonFunction and callee.is_filter:
            return self._with_entries(SpelledDict())
        if isinstance(callee, BoundMethod | PythonFunction):
            return self._call_function(callee)
        if isinstance(callee, CallableValue):
            self._keep_all()
            return callee.result
        if isinstance(callee, PythonClass):
            return self._build(callee)
        if made := self._traced_construction():
            return self._construct(made)
        self._facts.callees.add(self._name)
        if _is_indirect(self._node.func, callee):
            self._facts.indirect.add(self._name)
        return self._unknown(callee)

    def of_method(self, receiver: Value) -> Value:
        scope, name, function = self._scope, self._name, self._node.func
        assert isinstance(function, ast.Attribute)
        owner = scope.project.resolved(receiver) if name in _MAKING_BUILDERS else None
        if isinstance(owner, MessageClass) and owner.type.has_builder:
            receiver = self._construct(owner.type) if name == "new_builder" else MessageValue(owner.type)
        if isinstance(receiver, MessageValue) and receiver.type.has_builder:
            return self._on_builder(receiver.type)
        if name.startswith(BUILDER_WRITES):
            self._facts.named[WRITE].add(name)
        if field := self._spelled(0) if name == "HasField" else None:
            receiver = scope.as_traced(receiver, self._node, field)
        if name in ("HasField", "WhichOneof", "ListFields") and not field:
            scope.file.reflective.add(self._end)
        if CHANGING.fullmatch(name) and not isinstance(receiver, Imported | PythonClass):
            scope.change(receiver, function.value)
        if isinstance(receiver, MessageValue):
            return self._on_message(receiver, function.value)
        if isinstance(receiver, Collection):
            return self._on_collection(receiver, function.value)
        if isinstance(receiver, SpelledDict) and name in ("update", "setdefault", "pop", "copy"):
            return self._on_dict(receiver, function.value)
        if name in _VALIDATING and isinstance(cls := scope.project.resolved(receiver), PythonClass):
            self._give(cls, [None])
            return RecordValue(cls)
        if name in _OF_AN_ORM and (row := self._row(function.value)):
            self._keep_all()
            return row
        if isinstance(receiver, RecordValue) and name == "get" and self._spelled(0):  # a TypedDict
            self._facts.taken[receiver].add(self._spelled(0))
        callee = self._inherited(function.value) or scope.load(receiver, name, function)
        owner = scope.project.resolved(receiver) if name in _MAKING else None
        if isinstance(owner, MessageClass):
            if name != "pb" or self._arguments:
                self._facts.whole.update([(owner.type.number, WRITE)] if name not in ("pb", "wrap") else ())
                return self._first if isinstance(self._first, MessageValue) else MessageValue(owner.type)
            return owner
        return self.of(callee)

    def _row(self, receiver: ast.expr) -> Value:
        """Returns the record of `Account.create(...)`, `Account.objects.get(...)` or `session.get(Account, ...)`."""
        model = receiver.value if isinstance(receiver, ast.Attribute) and receiver.attr == "objects" else receiver
        if self._name in _STORING or model is not receiver:
            found = self._scope.module.reference(model)
        else:
            found = self._first if last_name(receiver).endswith("session") else None
        if not isinstance(cls := self._scope.project.resolved(found), PythonClass) or cls.find(self._name):
            return None
        if self._name in _STORING:
            self._give(cls, [])
        return RecordValue(cls)

    def _inherited(self, receiver: ast.expr) -> BoundMethod | None:
        """Returns the method that a call on `super()` reaches."""
        if not (isinstance(receiver, ast.Call) and last_name(receiver) == "super" and self._facts.owner):
            return None
        return next(map(BoundMethod, self._facts.owner.inherited(self._name)), None)

    def _construct(self, made: IndexedMessage) -> MessageValue:
        scope, node = self._scope, self._node
        self._facts.made.add(made.number)
        scope.misuses.made.append(result := MessageValue(made))
        if not scope.project.patched.isdisjoint((self._name, root_name(node.func))):
            scope.file.patched.add(self._facts.name)
        given: list[tuple[ast.expr, Value]] = list(zip(node.args, self._arguments, strict=True))
        for keyword, value in zip(node.keywords, self._keywords, strict=True):
            if keyword.arg in made.fields:
                scope.write_field(made, keyword.arg, keyword, keyword.value)
                scope.through(value, READ)
                scope.keep(value)
            elif keyword.arg in (None, "mapping"):
                given.append((keyword.value, value))
            else:
                scope.misuses.check_name(keyword, result, str(keyword.arg))
        spread: list[DictEntry] = []
        for source, value in given:
            if isinstance(value, SpelledDict):
                spread += value.entries
            elif isinstance(source, ast.Dict):
                scope.write_keys(made, source)
                scope.file.reflective.update(self._end for each in source.keys if not isinstance(each, ast.Constant))
            else:
                self._facts.whole.add((made.number, WRITE))
                scope.file.reflective.add(self._end)
                scope.keep(value)
        if spread:
            keys = scope.module.spread_dicts[self._end] = SpelledDict(tuple(spread)).literal(node)
            scope.file.reflective.update(self._end for each in spread if not each.key)
            scope.write_keys(made, keys)
        return result

    def _traced_construction(self) -> IndexedMessage | None:
        """Returns the class that the tracer saw this call give keywords to."""
        seen = self._node.keywords and self._scope.traced.get(self._end, {}).get("")
        if not seen:
            return None
        names = {each.arg for each in self._node.keywords} - {None}
        return seen if names and names <= seen.fields.keys() else None

    def _on_dict(self, known: SpelledDict, node: ast.expr) -> Value:
        key, changed = self._spelled(0), None
        if self._name == "copy":
            return known
        if self._name == "update":
            changed = self._with_entries(known)
        elif key and self._name == "pop":
            changed = SpelledDict(tuple(each for each in known.entries if each.name != key))
        elif key:
            changed = self._scope.spell(known, [DictEntry(key, self._node.args[0], None)])
        self._scope.rebind(node, changed)
        return None

    def _with_entries(self, start: SpelledDict) -> SpelledDict | None:
        """Returns what `dict` or `update` makes of its arguments."""
        self._keep_all()
        keywords = list(zip(self._node.keywords, self._keywords, strict=True))
        dicts = [*self._arguments, *(value for each, value in keywords if not each.arg)]
        entries = [entry for each in dicts if isinstance(each, SpelledDict) for entry in each.entries]
        entries += [DictEntry(each.arg, each, each.value) for each, _ in keywords if each.arg]
        return self._scope.spell(start if all(isinstance(each, SpelledDict) for each in dicts) else None, entries)

    def _on_message(self, message: MessageValue, node: ast.expr) -> Value:
        owner, name, field = message.type, self._name, self._spelled(0)
        if field and name in ("HasField", "ClearField", "WhichOneof"):
            self._scope.misuses.check_question(self._node, message, name, field)
        if name == "HasField" and field in owner.fields:
            self._scope.add_site(self._node, owner, owner.fields[field].name, READ)
            self._scope.through(message, READ)
        elif name == "__class__":
            return self._construct(owner)
        elif name == "WhichOneof" and field:
            return Names(tuple(key for key, each in owner.fields.items() if each.oneof == field), owner)
        elif name == "ClearField":
            self._facts.named[WRITE].add(field)
        elif name in _FILLING:
            if message.fetch:
                self._scope.overwritten.add((owner.number, last_name(node)))
            elif list(map(last_name, self._node.args)) != [owner.class_name]:  # else its keywords are all that it gets
                self._facts.whole.add((owner.number, WRITE))
            self._keep_all()
        elif name.startswith(("Serialize", "ListFields")):
            self._scope.keep(message)
        return None

    def _on_builder(self, owner: IndexedMessage) -> Value:
        """A message and its Builder count as one type."""
        scope, name, node = self._scope, self._name, self._node
        self._keep_all()
        declared = owner.fields.get(name)
        if declared and declared.verb in WRITES:
            scope.write_field(owner, name, node, node.args[-1] if node.args else None)
        elif declared and declared.verb:
            scope.add_site(node, owner, declared.name, READ)
            self._facts.taken[MessageClass(owner)].add(declared.name)
            if declared.verb != "get" or declared.message is None:
                return None
            inner = MessageValue(scope.project.request.messages[declared.message])
            is_one = declared.label == "singular" or node.args
            return inner if is_one else Collection(inner, declared.label == "map")
        elif _FILLING_BUILDERS.fullmatch(name):
            self._facts.whole.add((owner.number, WRITE))
        elif not name.startswith(("new_builder", "build", "clear", "remove_")):
            is_harmless = name.endswith("_case") or name == "is_initialized"
            scope.keep(None if is_harmless else MessageValue(owner))
            return None
        return MessageValue(owner)

    def _on_collection(self, collection: Collection, node: ast.expr) -> Value:
        element, name = collection.element, self._name
        if name == "add" and collection.fetch and isinstance(element, MessageValue):
            self._construct(element.type)
            return element
        if name in ("append", "insert", "extend") and self._arguments:
            added = element_of(self._first) if name == "extend" else self._arguments[-1]
            if collection.fetch:
                self._keep_all()
                self._facts.copies.append(
                    (collection.fetch.owner.cls, collection.fetch.field.name, self._node.args[-1])
                )
                if name == "extend" and is_default(self._node.args[0]):
                    self._scope.file.literals.add((node.end_lineno or 0, collection.fetch.field.name))
                if isinstance(element, MessageValue) and isinstance(literal := self._node.args[-1], ast.Dict):
                    self._scope.write_keys(element.type, literal)
            elif isinstance(node, ast.Name):
                self._scope.variables[node.id] = Collection(either(element, added))
        elif name in GIVING_AN_ELEMENT:
            return element
        elif name in ("values", "items"):
            return Collection(element if name == "values" else tuple_of(None, element))
        return None

    def _unknown(self, callee: Value) -> Value:
        scope, name, first = self._scope, self._name, self._first
        if name in ("getattr", "setattr") and len(self._arguments) > 1:
            return self._reflect()
        if name == "dict" and isinstance(first, Collection) and first.is_mapping:
            self._keep_all()
            return Collection(first.element, is_mapping=True)
        if name == "dict":
            return self._with_entries(SpelledDict())
        if name == "map" and isinstance(first, PythonFunction | BoundMethod | CallableValue):
            self._arguments = list(map(element_of, self._arguments[1:]))
            return Collection(self.of(first))
        if name in PASSING_ON and (isinstance(self._node.func, ast.Name) or isinstance(callee, Imported)):
            if name == "to_thread" and isinstance(first, PythonFunction | BoundMethod):
                function, *rest = self._node.args
                call = ast.copy_location(ast.Call(function, rest, self._node.keywords), self._node)
                return SourceCall(scope, call, self._arguments[1:], self._keywords).of(first)
            if name == "to_thread":
                self._pass_to("")
                self._keep_all()
            return passed_on(name, self._callables())
        if name == "type" and isinstance(first, MessageValue):
            return first.cls
        if name in _REPLACING and isinstance(first, RecordValue) and isinstance(first.cls, PythonClass):
            self._give(first.cls, [])
            self._keep_all()
            return first
        if name == "cast" and self._arguments:
            return scope.module.annotated(self._node.args[0]) or self._arguments[-1]
        if name in _SAME_VALUE or name in PARSING_INTO:
            target = next(
                (each for each in (*self._arguments, *self._keywords) if isinstance(each, MessageValue)), None
            )
            if target:
                self._facts.whole.add((target.type.number, WRITE))
                if name in PARSING_INTO:
                    scope.change(target, None)
                else:
                    scope.keep(target)
            return target and MessageValue(target.type)
        if name not in INDIFFERENT:
            self._facts.named[READ].add(self._spelled(0) if name in ("HasField", "attrgetter") else "")
            self._pass_to("" if isinstance(callee, Imported) or name in scope.project.request.rpcs else name)
            self._keep_all()
        if isinstance(callee, Imported | Marker) or not isinstance(function := self._node.func, ast.Attribute):
            return None
        if name in ("with_call", "future") and (response := self._response(function.value, callee)):
            return tuple_of(response, None) if name == "with_call" else Collection(response)
        response = self._response(function, callee)
        return response if response and self._may_send_a_request() else None

    def _may_send_a_request(self) -> bool:
        """Tells a stub from a client's method that is named for the RPC, and takes the request's parts."""
        if not self._node.args:
            request, _ = self._scope.project.rpc_values(self._name)
            is_given = any(each.arg in _OF_A_STUB for each in self._node.keywords)
            return not self._keywords or is_given or (request is not None and request in self._keywords)
        is_text = isinstance(self._node.args[0], ast.Constant | ast.JoinedStr)
        return not (is_text or (isinstance(self._first, RecordValue) and isinstance(self._first.cls, PythonClass)))

    def _reflect(self) -> Value:
        holder, name, node = self._first, self._spelled(1), self._node
        if name and self._name == "getattr":
            return self._scope.load(holder, name, node)
        if name:
            self._scope.store(holder, name, node, self._arguments[-1], node.args[-1])
            return None
        self._scope.file.reflective.add(self._end)
        self._facts.escaped.add(self._scope.parameter_behind(holder))
        names = self._arguments[1]
        if isinstance(names, Names) and names.arms_of:
            return self._reflect_arms(names)
        if isinstance(names, Names):
            for name in names.texts:
                if self._name == "getattr":
                    self._scope.load(holder, name, node)
                else:
                    self._scope.store(holder, name, node, self._arguments[-1], node.args[-1])
            self._facts.named[WRITE].update(() if isinstance(holder, RecordValue) else names.texts)
            return None
        seen = self._scope.traced.get(self._end, {})
        for each in [holder.type] if isinstance(holder, MessageValue) else seen.values():
            # `getattr(message, name).extend(...)` writes.
            self._facts.whole.update(
                (each.number, one) for one in ((READ, WRITE) if self._name == "getattr" else [WRITE])
            )
        if isinstance(holder, RecordValue) and isinstance(holder.cls, PythonClass):
            self._facts.given[holder].update(holder.cls.members)
        return None

    def _reflect_arms(self, names: Names) -> Value:
        """Only the tracer can tell which arms the line touches, so they get no sites."""
        for handled in self._facts.named.values():
            handled.update(names.texts)
        holder, messages = self._first, self._scope.project.request.messages
        if not isinstance(holder, MessageValue):
            self._facts.taken[holder].update(names.texts)
            self._facts.given[holder].update(names.texts)
            return None
        numbers = (each.message if (each := holder.type.fields.get(name)) else None for name in names.texts)
        values = tuple(None if each is None else MessageValue(messages[each]) for each in numbers)
        return values[0] if len(values) == 1 else Choice(names, values)


def _is_indirect(node: ast.expr, callee: Value) -> bool:
    is_variable = isinstance(node, ast.Name) and isinstance(callee, Untyped)
    return is_variable or isinstance(node, ast.Subscript | ast.Call)
