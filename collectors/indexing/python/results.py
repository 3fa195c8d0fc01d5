"""Finds what a function does with the results of its calls, whether or not their types are known.

Expressions that may denote the same thing are joined into one object, and a container is one with its items.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

from protocov.collectors.indexing.python.calls import BUILDER_WRITES, CHANGING, PARSING_INTO
from protocov.collectors.indexing.python.containers import PASSING_ON
from protocov.collectors.indexing.python.syntax import INDIFFERENT, Definition, last_name

_TAKING_ITEMS = frozenset(("append", "insert", "extend", "update", "setdefault", "CopyFrom", "MergeFrom"))
_GIVING_ITSELF = ("get", "pop", "values", "items", "copy", "clone", "to_builder", "build", "build_partial")
_PASSING_THROUGH = PASSING_ON | {"copy", "deepcopy", "cast", "run"}


@dataclass
class ResultUse:
    written: set[str] = field(default_factory=set)  # the attributes that the function changes
    written_below: set[str] = field(default_factory=set)  # those of its attributes, at any depth
    helpers: set[str] = field(default_factory=set)  # the functions that it is handed to
    is_merged: bool = False  # with other content, or changed by reflection
    is_returned: bool = False


@dataclass(eq=False)
class _Object:
    attributes: dict[str, _Object] = field(default_factory=dict)
    has_content: bool = False
    joined_to: _Object | None = None

    @property
    def root(self) -> _Object:
        found = self
        while found.joined_to:
            found = self.joined_to = found.joined_to
        return found

    def attribute(self, name: str) -> _Object:
        return self.root.attributes.setdefault(name, _Object())

    def join(self, other: _Object) -> _Object:
        pending = [(self, other)]
        while pending:
            ours, theirs = (each.root for each in pending.pop())
            if ours is not theirs:
                theirs.joined_to = ours
                ours.has_content |= theirs.has_content
                pending += [(ours.attributes.setdefault(name, each), each) for name, each in theirs.attributes.items()]
        return self.root


def result_uses(function: Definition) -> dict[str, list[ResultUse]]:
    """Returns, by the name that is called, what becomes of each result that is not just read."""
    try:
        return _Objects(function).uses()
    except RecursionError:  # a chain of hundreds of calls
        return {}


class _Objects:
    def __init__(self, function: Definition) -> None:
        self._variables: dict[str, _Object] = defaultdict(_Object)
        self._results: list[tuple[_Object, str]] = []
        self._assigned: list[tuple[_Object, str]] = []
        self._handed: list[tuple[_Object, str]] = []
        self._changed: list[_Object] = []
        self._merged: list[_Object] = []
        self._returned: list[_Object] = []
        self._of(function)

    def uses(self) -> dict[str, list[ResultUse]]:
        by_root: dict[_Object, ResultUse] = defaultdict(ResultUse)
        for each, name in self._assigned:
            by_root[each.root].written.add(name)
        for each, name in self._handed:
            by_root[each.root].helpers.add(name)
        for each in self._merged:
            by_root[each.root].is_merged = True
        changed = {*by_root, *(each.root for each in self._changed)}
        for each in self._returned:
            by_root[each.root].is_returned = True
        seen: set[_Object] = set()

        def complete(root: _Object) -> ResultUse:
            use = by_root[root]
            if root not in seen:
                seen.add(root)
                for name, each in root.attributes.items():
                    inner = complete(each.root)
                    use.written |= {name} if inner.written or each.root in changed else set()
                    use.written_below |= inner.written | inner.written_below
            return use

        uses: dict[str, list[ResultUse]] = defaultdict(list)
        for root, name in dict.fromkeys((each.root, name) for each, name in self._results):
            uses[name] += [use] if (use := complete(root)) != ResultUse() else []
        return uses

    def _of(self, node: ast.AST) -> _Object:
        match node:
            case ast.Name(name):
                return self._variables[name]
            case ast.arg(name):
                self._variables[name].has_content = True
            case ast.Attribute(value, name, context):
                holder = self._of(value)
                if isinstance(context, ast.Store):
                    self._assigned.append((holder, name))
                attribute = holder.attribute(name)
                self._results.append((attribute, name))  # it may be a property
                return attribute
            case ast.Subscript(value, index, context):
                self._of(index)
                container = self._of(value)
                if isinstance(context, ast.Store):
                    self._changed.append(container)
                return container
            case ast.Call():
                return self._call(node)
            case ast.Assign(targets, value):
                return self._joined(value, *targets)
            case ast.AnnAssign(target, value=value) | ast.NamedExpr(target, value) | ast.withitem(value, target):
                return self._joined(value, target)
            case ast.For(target, items) | ast.AsyncFor(target, items) | ast.comprehension(target, items):
                self._joined(items, target)
                self._visit([each for each in ast.iter_child_nodes(node) if each not in (target, items)])
                return _Object()
            case ast.Return(value) | ast.Yield(value) | ast.YieldFrom(value):
                self._returned.append(self._joined(value))
                return _Object()
            case ast.IfExp(test, one, other):
                self._of(test)
                return self._joined(one, other)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) | ast.DictComp(_, item, loops):
                self._visit(loops)
                return self._of(item)
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items) | ast.BoolOp(_, items):
                return self._joined(*items)
            case ast.If():
                rest: list[ast.stmt] = [node]
                while len(rest) == 1 and isinstance(branch := rest[0], ast.If):  # `elif` nests too deep to recurse
                    self._visit([branch.test, *branch.body])
                    rest = branch.orelse
                self._visit(rest)
                return _Object()
            case ast.Await(value) | ast.Starred(value):
                return self._of(value)
        self._visit(ast.iter_child_nodes(node))
        return _Object()

    def _visit(self, nodes: Iterable[ast.AST]) -> None:
        for each in nodes:
            self._of(each)

    def _joined(self, *nodes: ast.AST | None) -> _Object:
        return reduce(_Object.join, [*map(self._of, filter(None, nodes))] or [_Object()])

    def _call(self, node: ast.Call) -> _Object:
        name, arguments = last_name(node.func), list(map(self._of, node.args))
        keywords = {each.arg or "": self._of(each.value) for each in node.keywords}
        is_function = name.lstrip("_")[:1].islower()  # whose keywords need not be parts of its result
        result = _Object({} if is_function else dict(keywords), bool(arguments or keywords) or name[:1].islower())
        given = [*arguments, *keywords.values()]
        if isinstance(node.func, ast.Attribute):
            receiver = self._of(node.func.value)
            if self._changes(receiver, name, arguments):
                return receiver
            if name in _GIVING_ITSELF:
                result.join(receiver)
        self._results.append((result, last_name(node.args[0]) if name == "map" and node.args else name))
        if name in _PASSING_THROUGH:
            return reduce(_Object.join, [*arguments, result])
        if name in PARSING_INTO or name == "setattr":
            self._merged += given
        elif name not in INDIFFERENT and name[:1] == name[:1].lower():
            self._handed += [(each, name) for each in given]
            texts = [each.value for each in node.args if isinstance(each, ast.Constant) and isinstance(each.value, str)]
            self._assigned += [(each, text) for each in given for text in texts]  # as in `set_if(order, "note", note)`
        return result

    def _changes(self, receiver: _Object, method: str, arguments: list[_Object]) -> bool:
        """Notes what a method of a message, a builder or a container does, and tells if it is one that changes it."""
        if method.startswith(BUILDER_WRITES):
            self._assigned.append((receiver, method))
        elif not CHANGING.fullmatch(method):
            return False
        self._changed.append(receiver)
        if method.startswith(("Merge", "merge_from")) and receiver.root.has_content:
            self._merged.append(receiver)
        if method in _TAKING_ITEMS and arguments:
            receiver.join(arguments[-1]).has_content = True
        return True
