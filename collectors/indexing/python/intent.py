"""Reads from a function's own code which fields it leaves out on purpose: in a copy, a mask or a test of arms."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from protocov.analytics.model.items import LEAST_FIELDS
from protocov.collectors.indexing.python.modules import PythonFunction
from protocov.collectors.indexing.python.request import IndexedMessage
from protocov.collectors.indexing.python.scope import READ, WRITE, FunctionFacts
from protocov.collectors.indexing.python.syntax import nodes_in
from protocov.collectors.indexing.python.values import RecordValue, Untyped


def copied(facts: FunctionFacts, message: int) -> set[str]:
    """Returns the fields that it takes from one such message into another, rather than updates in place."""
    if not facts.holders_of(message, READ) - facts.holders_of(message, WRITE):
        return set()
    read, written = facts.fields(message, READ), facts.fields(message, WRITE)
    between = (each for each in facts.given if isinstance(each, RecordValue | Untyped) and each in facts.taken)
    if any(len(facts.given[each] & facts.taken[each] & read & written) >= LEAST_FIELDS for each in between):
        return set()  # it stores one in a record, and answers from that
    # A function that gets most of its fields elsewhere makes no copy.
    return read & written if 2 * len(read & written) >= len(written) else set()


def replaced_in_a_copy(facts: FunctionFacts, message: int) -> set[str]:
    """Returns what a copy sets or clears, which needs no reading. A message that is there already has its id."""
    identity = set() if message in facts.made else {"id"}
    return facts.fields(message, WRITE) | facts.named[WRITE] | identity if copied(facts, message) else set()


def arms_passed_on(function: PythonFunction, facts: FunctionFacts, message: IndexedMessage) -> set[str]:
    """Returns the arms, if it copies some messages and passes others on as they are."""
    sources = {root for root, _ in facts.holders_of(message.number, READ) - facts.holders_of(message.number, WRITE)}
    arms = _arms_of(message)
    return arms if arms and sources and not sources.isdisjoint(_passed_on(function)) else set()


def _passed_on(function: PythonFunction) -> Iterator[str]:
    """Yields the variables that it returns, yields or appends as they are."""
    for node in ast.walk(function.node):
        match node:
            case ast.Return(ast.Name(name)) | ast.Yield(ast.Name(name)) | ast.IfExp(orelse=ast.Name(name)):
                yield name
            case ast.Call(ast.Attribute(attr="append"), [ast.Name(name)]):
                yield name


def _arms_of(message: IndexedMessage) -> set[str]:
    return {name for name, each in message.fields.items() if each.oneof}


def in_a_mask(function: PythonFunction, message: IndexedMessage) -> frozenset[str]:
    """Returns the fields that it spells out as the paths of a FieldMask."""
    paths: list[ast.expr] = []
    for node in ast.walk(function.node):
        match node:
            case ast.keyword("paths", value) | ast.Dict([ast.Constant("paths")], [value]):
                paths.append(value)
            case ast.Call(ast.Attribute(ast.Attribute(attr="paths"), "append" | "extend"), [value]):
                paths.append(value)
    texts = (str(each.value) for each in nodes_in(paths) if isinstance(each, ast.Constant))
    return frozenset(name for each in texts for name in each.split(".") if name in message.fields)


def arms_asked_for(function: PythonFunction, message: IndexedMessage) -> set[str]:
    """Returns the arms whose names it compares with `WhichOneof`. An empty one has no more to read."""
    arms = _arms_of(message)
    if not arms or "WhichOneof" not in function.words:
        return set()
    return arms & {each.value for each in ast.walk(function.node) if isinstance(each, ast.Constant)}


def edits_in_place(facts: FunctionFacts, message: int) -> bool:
    """Tells if it puts back half or more of the fields that it touches, so that the rest stay as they are."""
    is_one_object = facts.holders_of(message, READ) == facts.holders_of(message, WRITE) and message not in facts.made
    read, written = facts.fields(message, READ), facts.fields(message, WRITE)
    return is_one_object and 2 * len(read & written) >= len(read | written)
