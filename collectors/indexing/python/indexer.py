"""Chooses the files that can hold sites, and follows each function in them."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

from protocov.collectors.indexing.python.annotations import alternatives
from protocov.collectors.indexing.python.arguments import GivenArguments
from protocov.collectors.indexing.python.handlers import PythonHandlers
from protocov.collectors.indexing.python.keyword_lines import lines_of
from protocov.collectors.indexing.python.modules import PythonClass, PythonFunction, PythonModule, PythonProject
from protocov.collectors.indexing.python.request import End, FileIndex, IndexedMessage, IndexRequest
from protocov.collectors.indexing.python.scope import FunctionFacts, Variables
from protocov.collectors.indexing.python.statements import Statements
from protocov.collectors.indexing.python.syntax import Definition, words_in
from protocov.collectors.indexing.python.values import Collection, RecordValue, Untyped, Value, message_in, messages_in

_DEEPEST_CALL = 12  # followed for its result; Python's stack allows not many more
_DEEPEST_HELPER = 4  # that learns a parameter's type from a caller which learned it so
_HEAD = 4096
_GENERATED = re.compile(
    r"""^(?:\#|"{3})\W*(?:this\ )?(?:(?:file|code|module)\ )?(?:is\ |was\ |has\ been\ )?(?:auto\w*[- ]?)?generated\b
    |^\#\W*do\ not\ edit\W*$ | ^\#.*@generated
    |^\#(?=.*do\ not\ (?:edit|modify)).*generated(?:\ (?:by|from|with)\b|[.,!]|$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Google's generator of clients marks nothing.
_GOOGLES_CLIENT = re.compile(r"(^|/)services/\w+/(client|async_client|pagers|transports/\w+)\.py$")


def index_project(request: IndexRequest) -> dict[str, FileIndex]:
    """Returns, by path, each file that the tracer saw or that can get at a message."""
    indexer = _Indexer(request)
    indexer.search_all()
    return indexer.files


class _Indexer:
    def __init__(self, request: IndexRequest) -> None:
        self.files: dict[str, FileIndex] = {}
        self._request = request
        self._project = PythonProject(request)
        self._facts: dict[PythonFunction, FunctionFacts] = {}
        self._following: list[PythonFunction] = []
        self._too_early: dict[PythonFunction, None] = {}  # followed from a constructor whose attributes they use
        self._given: dict[PythonFunction, Variables] = {}
        self._traced = cache(self._traced_in)

    def search_all(self) -> None:
        request, modules = self._request, self._project.by_path
        telling, chosen = self._project.class_names | request.rpcs.keys(), [*request.accesses]
        words: dict[str, frozenset[str]] = {}  # of the other files
        for path in sorted(request.application - request.accesses.keys()):
            if telling.isdisjoint(its_words := words_in(modules[path].text or "")):
                words[path] = frozenset(its_words)
            else:
                chosen.append(path)
        self._search(chosen)
        aliases = {name for path in list(self.files) for name in modules[path].aliases_of(self._project.class_names)}
        self._search([path for path in words if not aliases.isdisjoint(words[path])])
        # A file may get all its messages from functions of those.
        makers = defaultdict(set)
        for function in (each for each, facts in self._facts.items() if message_in(facts.result)):
            makers[function.module.name.rpartition(".")[2]].add(function.node.name)
        self._search([path for path, its in words.items() if any(makers[each] & its for each in its & makers.keys())])
        self._follow_with_arguments(given := GivenArguments(self._facts))
        handlers = PythonHandlers(self._project, self._facts, given)
        for function, facts in self._facts.items():
            self.files[function.module.path].sites += facts.sites
            self.files[function.module.path].misuses += facts.misuses
            self.files[function.module.path].handlers += handlers.of(function)

    def _follow_with_arguments(self, given: GivenArguments) -> None:
        """Goes again over each function that has a parameter whose type other code tells."""
        self._follow_again([each for each in self._too_early if each.is_global and each in self._facts])
        callers = list(self._facts)
        for _ in range(_DEEPEST_HELPER):
            callees = given.add(callers)
            self._search([each.module.path for each in callees if each.module.path in self._request.application])
            callers = []
            for function in filter(self._facts.__contains__, callees):
                if function.is_global and (values := given.to(function)):
                    self._given[function] = self._given.get(function, {}) | values
                    callers += [function, *self._users_of_attributes(function)]
            self._follow_again(callers := list(dict.fromkeys(callers)))

    def _follow_again(self, functions: list[PythonFunction]) -> None:
        for function in functions:
            with suppress(RecursionError):  # in a function that it calls
                self._facts[function] = self._follow_function(function, {}).facts

    def _users_of_attributes(self, function: PythonFunction) -> list[PythonFunction]:
        """Returns, for a constructor, the other methods of its class."""
        methods = function.owner.definitions() if function.owner and function.node.name == "__init__" else ()
        return [each for each in methods if isinstance(each, PythonFunction) and each in self._facts]

    def _search(self, paths: list[str]) -> None:
        modules = (self._project.by_path[path] for path in dict.fromkeys(paths) if path not in self.files)
        # A test may have written a script and removed it.
        readable = [each for each in modules if each.text is not None]
        for module in readable:
            text = module.text or ""
            is_generated = _GENERATED.search(text, 0, _HEAD) or (
                _GOOGLES_CLIENT.search(module.path) and "gapic" in text
            )
            self.files[module.path] = FileIndex(text, is_generated=bool(is_generated))
            module.is_searched = not is_generated
        for module in readable:
            with suppress(RecursionError):  # a sum of a thousand terms, for one
                self._search_module(module, self.files[module.path])

    def _search_module(self, module: PythonModule, file: FileIndex) -> None:
        accesses = self._request.accesses.get(module.path, [])
        if not (module.is_searched or accesses) or not module.tree:
            file.is_parsed = not (module.is_searched or accesses)
            return
        if module.is_searched:
            top = self._follow(module, FunctionFacts("<module>", 1), module.tree.body, {})
            file.sites += top.facts.sites
            file.misuses += top.facts.misuses
            self._search_nested(module, top.nested, "", {})
        calls = [(each.line, *each.end, each.steps) for each in accesses]
        file.lines = lines_of(module.tree, module.lines, calls, module.spread_dicts)
        file.is_parsed = True

    def _search_nested(
        self, module: PythonModule, nodes: list[Definition | ast.ClassDef], prefix: str, outer: Variables
    ) -> None:
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                self._search_class(self._project.cls(module, node, prefix + node.name, is_global=not prefix), outer)
            else:
                self._facts_of(self._project.function(module, node, prefix + node.name), outer)

    def _search_class(self, cls: PythonClass, outer: Variables) -> None:
        for member in cls.definitions():
            if isinstance(member, PythonClass):
                self._search_class(member, outer)
            else:
                self._facts_of(member, outer)

    def _facts_of(self, function: PythonFunction, outer: Variables | None = None) -> FunctionFacts | None:
        """Returns None for a function that is not to be followed, or not from here."""
        if function in self._following and function.node.name == "__init__":
            self._too_early.update(dict.fromkeys(self._following[self._following.index(function) + 1 :]))
        is_ready = outer is not None or function.is_global
        is_busy = function in self._following or len(self._following) > _DEEPEST_CALL
        if function not in self._facts and function.module.is_searched and is_ready and not is_busy:
            done = self._follow_function(function, outer or {})
            self._facts[function] = done.facts
            self._search_nested(function.module, done.nested, f"{function.name}.", done.variables)
        return self._facts.get(function)

    def _follow_function(self, function: PythonFunction, outer: Variables) -> Statements:
        self._following.append(function)
        try:
            facts = FunctionFacts(function.name, function.node.lineno, function.owner)
            return self._follow(function.module, facts, function.node.body, outer, function)
        finally:
            self._following.pop()

    def _follow(
        self,
        module: PythonModule,
        facts: FunctionFacts,
        body: list[ast.stmt],
        outer: Variables,
        function: PythonFunction | None = None,
        seeds: dict[Value, IndexedMessage] | None = None,
    ) -> Statements:
        """Goes over it a second time if the tracer has told the type of a variable."""
        file, traced = self.files[module.path], self._traced(module.path)
        statements = Statements(module, facts, file, traced, self._facts_of, seeds or {})
        statements.variables.update(outer)
        if function:
            self._bind_parameters(statements, function)
        statements.run(body)
        if seeds is None and (found := statements.seeds()):
            return self._follow(
                module, FunctionFacts(facts.name, facts.line, facts.owner), body, outer, function, found
            )
        return statements

    def _bind_parameters(self, statements: Statements, function: PythonFunction) -> None:
        arguments, owner = function.node.args, function.owner
        values = [function.module.annotated(each.annotation) for each in function.parameters]
        if owner and function.is_bound:
            values[0] = owner if "classmethod" in function.decorators else RecordValue(owner)
            if owner.services and len(values) > 1:
                request, _ = self._project.rpc_values(function.node.name, *owner.services)
                values[1] = request or values[1]
        given = self._given.get(function, {})
        for parameter, value in zip(function.parameters, values, strict=True):
            statements.bind(parameter, value or given.get(parameter.arg))
            if isinstance(bound := statements.variables[parameter.arg], Untyped):
                types = alternatives(parameter.annotation)
                if len(types) > 1 and any(message_in(function.module.annotated(each)) for each in types):
                    statements.variables[parameter.arg] = Untyped(bound.key, tuple(types))
                else:
                    statements.facts.untyped[parameter.arg] = bound
            else:
                statements.parameters |= {id(each): (parameter.arg, each) for each in (bound, *messages_in(bound))}
        if arguments.vararg:
            statements.bind(arguments.vararg, Collection(function.module.annotated(arguments.vararg.annotation)))
        if arguments.kwarg:
            statements.bind(arguments.kwarg, None)
        statements.facts.arguments = [each.arg for each in function.parameters[function.is_bound :]]

    def _traced_in(self, path: str) -> dict[End, dict[str, IndexedMessage]]:
        """Returns, for each expression, the one message of each field that it touched, and under "" what it made."""
        seen: dict[tuple[End, str], set[int]] = defaultdict(set)
        for each in self._request.accesses.get(path, ()):
            if len(each.steps) <= 2:  # not a key of a nested dict
                seen[each.end, "" if each.steps else each.field].add(each.message)
        traced: dict[End, dict[str, IndexedMessage]] = defaultdict(dict)
        for (end, name), (number, *others) in seen.items():
            if not others:
                traced[end][name] = self._request.messages[number]
        return traced
