"""Finds the lines of one function that protobuf refuses, or that cannot do what they say."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from protocov.analytics.measure.names import letters, meant_by
from protocov.collectors.indexing.python.modules import PythonModule
from protocov.collectors.indexing.python.request import FieldType, IndexedMessage
from protocov.collectors.indexing.python.syntax import is_none, last_name, nodes_in
from protocov.collectors.indexing.python.values import Collection, Fetch, Located, MessageValue, Names, Value

# The runtime takes a datetime or a timedelta for the first two, and a dict or a list for the others.
_TIMES = ("google.protobuf.Timestamp", "google.protobuf.Duration")
WITH_A_LENGTH = ("google.protobuf.Struct", "google.protobuf.ListValue")
_FILLING_IN_PLACE = re.compile(
    r"CopyFrom|MergeFrom|GetCurrentTime|Pack|From(Datetime|Timedelta|JsonString|(Nano|Micro|Milli)seconds|Seconds)"
)
_RAISING = ("unknown", "oneof", "assigned", "item", "none", "no_presence")
_REFUSALS = frozenset(("AttributeError", "ValueError", "TypeError"))
_EXTENDING = re.compile(r"\.(Extensions\[|(Has|Clear)Extension\()")


class Suspect(NamedTuple):
    node: Located
    message: IndexedMessage
    name: str
    rule: str  # as `Misuse` has it
    is_sure: bool = False  # of the message's type; otherwise an annotation may be what is wrong


class Misuses:
    def __init__(self) -> None:
        self.suspects: list[Suspect] = []
        self.asked: set[tuple[int, str]] = set()  # the fields and oneofs whose presence it asks for, by message
        self.made: list[MessageValue] = []
        self.refuted: set[IndexedMessage] = set()  # the tracer saw another type where the code says this one

    def check_name(self, node: Located, message: MessageValue, name: str, rule: str = "unknown") -> None:
        """Takes a name that is no field. It may be a method, a nested type, or an optional field's own oneof."""
        if name[:1].islower() and not isinstance(node, ast.pattern):
            is_sure = bool(message.fetch) or any(each is message for each in self.made)
            self.suspects.append(Suspect(node, message.type, name, rule, is_sure))

    def check_key(self, node: ast.Constant, message: IndexedMessage) -> None:
        """Takes a key, of a dict that stands for a message, that is no field."""
        self.suspects.append(Suspect(node, message, str(node.value), "unknown", is_sure=True))

    def check_comparison(self, node: ast.Compare, value: MessageValue | Collection) -> None:
        match value.fetch, node.ops, node.comparators:
            case Fetch(owner=owner, field=field), [ast.Eq() | ast.NotEq()], [ast.Constant(int() | float() | str())]:
                if field.label == "singular":
                    self.suspects.append(Suspect(node, owner.type, field.name, "never_equal"))

    def check_assignment(
        self, node: ast.Attribute, message: IndexedMessage, value: Value, source: ast.expr | None
    ) -> None:
        field = message.fields[node.attr]
        if field.label != "singular" or (field.holds_messages and not _takes(field.type_name, value, source)):
            self.suspects.append(Suspect(node, message, node.attr, "assigned"))
        elif _may_be_none(source):
            self.suspects.append(Suspect(node, message, node.attr, "none"))

    def check_item_assignment(self, node: ast.Subscript, container: Collection) -> None:
        if (fetch := container.fetch) and fetch.field.holds_messages and fetch.field.label != "singular":
            self.suspects.append(Suspect(node, fetch.owner.type, fetch.field.name, "item"))

    def check_value(self, node: Located, message: IndexedMessage, field: FieldType, source: ast.Call) -> None:
        # A class of the project may have a factory of such a name.
        if isinstance(method := source.func, ast.Attribute):
            holder = last_name(method.value)
            is_class = holder[:1].isupper() and not isinstance(method.value, ast.Call)
            if not is_class and (
                _FILLING_IN_PLACE.fullmatch(method.attr) or (holder, method.attr) == ("Struct", "update")
            ):
                self.suspects.append(Suspect(node, message, field.name, "no_result"))

    def check_question(self, node: ast.Call, message: MessageValue, method: str, name: str) -> None:
        """Looks at a call of `HasField`, `ClearField` or `WhichOneof`."""
        self.asked.update([(message.type.number, name)] if method != "ClearField" else ())
        fields = message.type.fields
        if name in fields and method != "WhichOneof":
            if method == "HasField" and not fields[name].has_presence:
                self.suspects.append(Suspect(node, message.type, name, "no_presence"))
        elif not any(each.oneof == name for each in fields.values()):
            self.check_name(node, message, name, "oneof" if method == "WhichOneof" else "unknown")

    def check_arms(self, node: Located, arms: Names, compared: ast.expr) -> None:
        """Looks at what a result of `WhichOneof` is compared with."""
        if (message := arms.arms_of) and arms.texts:
            given = (each.value for each in getattr(compared, "elts", [compared]) if isinstance(each, ast.Constant))
            names = [each for each in given if each and isinstance(each, str)]
            # Code may accept two spellings, as in `("gift_card", "giftCard")`.
            right = {letters(each) for each in names if each in message.fields and message.fields[each].oneof}
            self.suspects += [Suspect(node, message, each, "arm") for each in names if letters(each) not in right]

    def confirmed(self, body: Sequence[ast.stmt], module: PythonModule) -> Iterator[Suspect]:
        """Yields the suspects but those that the code expects, and those whose type is in doubt."""
        suspects = [each for each in self.suspects if each.message.is_stock and each.message not in self.refuted]
        if not suspects:
            return
        nodes = nodes_in(body)
        tried, chosen = set(_tried_lines(nodes)), set(_lines_for_one_schema(nodes))
        uses: dict[str, set[str]] = {}
        for node in set(nodes).difference(each.node for each in suspects if each.rule == "assigned"):
            holder, name = _holder_and_name(node)
            uses.setdefault(holder, set()).update([name] if holder else ())
        for each in suspects:
            line, holder = each.node.lineno, _holder_and_name(each.node)[0]
            is_chosen = (line, holder) in chosen or (line, f".{each.name}") in chosen
            is_doubtful = is_chosen or _may_be_rebound(holder.partition(".")[0], line, nodes)
            is_meant = each.rule in _RAISING and (line in tried or is_doubtful or _is_probed(each, module))
            if each.name.isprintable() and not is_meant and (each.is_sure or _fits(each, uses.get(holder, set()))):
                yield each


def _takes(type_name: str, value: Value, source: ast.expr | None) -> bool:
    """Tells if `=` may fill a field of that message type with this."""
    if type_name not in _TIMES:
        return type_name in WITH_A_LENGTH
    is_fetched = isinstance(value, Collection) and value.fetch and value.fetch.field.type_name == type_name
    is_made = isinstance(source, ast.Call) and not source.args and type_name.endswith(f".{last_name(source)}")
    return not (is_fetched or is_made)


def _may_be_none(node: ast.expr | None) -> bool:
    if type(node) is ast.IfExp:
        return _may_be_none(node.body) or _may_be_none(node.orelse)
    return is_none(node.values[-1] if type(node) is ast.BoolOp else node)


def _holder_and_name(node: ast.AST) -> tuple[str, str]:
    match node:
        case ast.Call(ast.Attribute(holder, "HasField" | "ClearField" | "WhichOneof"), [ast.Constant(str(name))]):
            return ast.unparse(holder), name
        case ast.Attribute(ast.Name() | ast.Attribute() as holder, name) if name[0].islower():
            return ast.unparse(holder), name
    return "", ""


def _fits(suspect: Suspect, used: set[str]) -> bool:
    """Tells if the names that the function uses on that variable bear out its type."""
    fields = suspect.message.fields
    declared = {*fields, *(each.oneof for each in fields.values())}
    used = used | {suspect.name} if suspect.rule in ("unknown", "oneof") else used
    strange = [each for each in used - declared if not meant_by(each, declared)]
    return 2 * len(strange) <= len(used)


def _may_be_rebound(variable: str, line: int, nodes: Sequence[ast.AST]) -> bool:
    """Tells if the line may see a value that a later line of its loop, or an inner function, gives the variable."""
    loops = (each for each in nodes if isinstance(each, ast.For | ast.AsyncFor | ast.While))
    for loop in (each for each in loops if each.lineno <= line <= (each.end_lineno or 0)):
        names = (each for each in ast.walk(loop) if isinstance(each, ast.Name) and each.id == variable)
        stores = [each.lineno for each in names if isinstance(each.ctx, ast.Store)]
        if stores and min(stores) > line:
            return True
    return any(isinstance(each, ast.Nonlocal) and variable in each.names for each in nodes)


def _is_probed(suspect: Suspect, module: PythonModule) -> bool:
    """Tells if the file asks whether the name exists, or the line takes it for an extension, which is no field."""
    return suspect.name.lower() in module.probed_names or bool(_EXTENDING.search(module.lines[suspect.node.lineno - 1]))


def _lines_for_one_schema(nodes: Iterable[ast.AST]) -> Iterator[tuple[int, str]]:
    """Yields the lines of `if hasattr(order, ...)` with "order", and of `if isinstance(it.id, int)` with ".id"."""
    for node in (each for each in nodes if isinstance(each, ast.If)):
        for call in ast.walk(node.test):
            match call:
                case ast.Call(ast.Name("hasattr"), [holder, _]):
                    asked = ast.unparse(holder)
                case ast.Call(ast.Name("isinstance"), [ast.Attribute(attr=name), ast.Name("int" | "str")]):
                    asked = f".{name}"
                case _:
                    continue
            yield from ((line, asked) for line in range(node.lineno, (node.end_lineno or 0) + 1))


def _tried_lines(nodes: Iterable[ast.AST]) -> Iterator[int]:
    """Yields those whose refusal the code expects: it names such an error, or catches what one statement raises."""
    for node in nodes:
        match node:
            case ast.Try(body, [_, *_] as handlers):
                caught = [each.type for each in handlers if each.type]
            case ast.With([ast.withitem(ast.Call() as call)], body) if re.search("suppress|[rR]aises", last_name(call)):
                caught = call.args
            case _:
                continue
        is_single = len(body) == 1 and not hasattr(body[0], "body")
        if is_single or not _REFUSALS.isdisjoint(last_name(one) for each in caught for one in ast.walk(each)):
            yield from range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
