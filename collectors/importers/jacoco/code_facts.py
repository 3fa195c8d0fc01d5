"""Puts what the classes hold into a run: sites, converters, RPCs and the calls of each generated method."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from pathlib import Path

from protocov.analytics.model.items import NOWHERE, Handler, Message, MethodCall, Place
from protocov.analytics.model.jvm_names import class_title, method_title
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.collectors.importers.jacoco.coverage import Coverage
from protocov.collectors.importers.jacoco.project import LONGEST_SIGNATURE, Sources, module_of
from protocov.collectors.indexing.facts import Facts
from protocov.collectors.indexing.jvm.class_file import BRIDGE, PUBLIC, STATIC, Reference
from protocov.collectors.indexing.jvm.functions import Call, Function
from protocov.collectors.indexing.jvm.generated import OR_BUILDER, GeneratedMethod
from protocov.collectors.indexing.jvm.handlers import Handlers
from protocov.collectors.indexing.jvm.indexer import Index
from protocov.collectors.indexing.jvm.java_names import BUILDER
from protocov.collectors.recording.discovery import relative_path


class CodeFacts:
    def __init__(self, run: Run, index: Index, sources: Sources, root: Path) -> None:
        self._run, self._index, self._sources, self._root = run, index, sources, root
        self._coverage, self._facts = Coverage(run, index.classes), Facts()
        self._source = cache(lambda file, origin: sources.find(file, module_of(origin)))
        self._lists_calls = "import" in run.scope.kinds

    def add(self) -> None:
        index = self._index
        self._tell_overloads_apart()
        for rpc, function in index.handled:
            self._facts.add_rpc_use(rpc, "handled", self._coverage.of_method(function.method, function.entry))
        for is_test, functions in ((False, index.functions), (True, index.tests)):
            for function in functions:
                with index.classes.skipping(function.entry):
                    self._add_function(function, is_test)
        self._facts.finish()
        for message, function, handler in Handlers(index).all():
            message.handlers.append(handler._replace(path=self._path(function), line=self._declared(function, handler)))
        for binary_name, message in index.generated.binary_names.items() if self._lists_calls else ():
            self._add_uncalled(binary_name + BUILDER, message)
        for schema in index.schemas:
            # A schema's service may be served over REST, or by another RPC library.
            schema.rpcs = [e for e in schema.rpcs if e.uses or e.unknown or e.owner.rpartition(".")[2] in index.served]

    def _tell_overloads_apart(self) -> None:
        """Renames the overloads that handle one message in one direction. All other names stay short."""

        def work(function: Function) -> set[tuple[object, ...]]:
            accesses = self._index.accesses(function)
            return {(function.entry, function.name, its.message, its.operation) for _, its in accesses if its.operation}

        works = {function: work(function) for function in self._index.functions}
        counts = Counter(each for its in works.values() for each in its)
        for function, its in works.items():
            if any(counts[each] > 1 for each in its):
                function.name += method_title("", "", function.method.descriptor)

    def _add_function(self, function: Function, is_test: bool) -> None:
        for call, access in self._index.accesses(function):
            ran = self._ran(call, function, is_test)
            message, field, verb = access
            message.used |= ran is not False
            place = Place(self._path(function), call.line)
            if field and verb and is_test:
                self._facts.add_use(message, field, verb, "tests", ran)
            elif field and verb:
                self._facts.add_site(message, field, place, function.name, verb, ran)
                self._keep_source(function)
            if self._lists_calls:
                self._add_call(call.target, access, place, ran)
        for call in (each for each in function.calls if "Grpc" in each.target.owner):
            if rpc := self._index.generated.rpc_of(call.target.owner, call.target.name, is_call=True):
                self._index.served.add(rpc.owner.rpartition(".")[2])
                ran = self._ran(call, function, is_test)
                self._facts.add_rpc_use(
                    rpc, "called", (rpc.fact("handled") or None) if is_test and ran is None else ran
                )

    def _ran(self, call: Call, function: Function, is_test: bool) -> bool | None:
        """Returns whether a call ran.

        Reports seldom cover tests, so a test's call ran if the method that it calls did.
        """
        ran = self._coverage.of_call(call, function.entry)
        return self._coverage.of_accessor(call.target, function.entry) if ran is None and is_test else ran

    def _add_call(self, target: Reference, access: GeneratedMethod, place: Place, ran: bool | None) -> None:
        """Records a call.

        One through OrBuilder may be of either class, and one of Kotlin's DSL leads to the Builder.
        """
        own = self._index.generated.own_class(target.owner)
        if target.owner.endswith("$Dsl"):
            targets = self._index.generated.behind_dsl(target)
        else:
            is_either = target.owner not in (own, own + BUILDER) and target.owner.endswith(OR_BUILDER)
            targets = [target._replace(owner=each) for each in (own, own + BUILDER)] if is_either else [target]
        for each in targets if own else ():
            access.message.calls.add(_call(each, place, ran))

    def _add_uncalled(self, builder: str, message: Message) -> None:
        cls, called = self._index.classes.find(builder), {each[:2] for each in message.calls}
        for method in cls.methods if cls else ():
            target = Reference(builder, method.name, method.descriptor)
            if method.flags & (PUBLIC | STATIC | BRIDGE) == PUBLIC and (call := _call(target))[:2] not in called:
                message.calls.add(call)

    def _path(self, function: Function) -> str:
        source = self._source(function.file, function.entry.origin)
        return relative_path(source, self._root) if source else function.file

    def _declared(self, function: Function, handler: Handler) -> int:
        """Returns the line that declares a function.

        A class file knows only its first line with code, a little below.
        """
        source = self._source(function.file, function.entry.origin)
        lines = self._sources.lines(source) if source else []
        name = re.escape(handler.function.partition("(")[0].rpartition(".")[2])
        above = range(min(handler.line, len(lines)), max(handler.line - LONGEST_SIGNATURE, 0), -1)
        is_declaration = re.compile(rf"(\bfun .*|[\w>\]](?<!return)(?<!new)(?<!->) )\b{name}\b(?!\.)").search
        # Formatters leave a long return type on the line above, so each line is read after that one's end.
        joined = ((at, f"{lines[at - 2].rstrip()[-len('return') :]} {lines[at - 1].lstrip()}") for at in above)
        return next((at for at, text in joined if is_declaration(text)), handler.line)

    def _keep_source(self, function: Function) -> None:
        source = self._source(function.file, function.entry.origin)
        if source and (path := self._path(function)) not in self._run.site_files:
            self._run.site_files[path] = pack(self._sources.text(source))


def _call(target: Reference, place: Place = NOWHERE, ran: bool | None = False) -> MethodCall:
    return MethodCall(class_title(target.owner), method_title(*target), place.path, place.line, ran)
