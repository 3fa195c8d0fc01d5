"""Asks the indexer about the project's Python, in terms of a run's messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Method
from protocov.analytics.model.facts import READS, WRITES
from protocov.analytics.model.flow import Tests
from protocov.analytics.model.items import Message
from protocov.analytics.model.run import Run
from protocov.collectors.indexing.python.indexer import index_project
from protocov.collectors.indexing.python.request import (
    FieldType,
    FileIndex,
    IndexedMessage,
    IndexRequest,
    RpcMessage,
    RpcMessages,
    TouchedField,
)
from protocov.collectors.probe.fields.traced_files import STOCK as STOCK_CLASSES
from protocov.collectors.probe.project_files import is_test_path
from protocov.collectors.probe.runtimes import RUNTIMES
from protocov.collectors.recording.discovery import PROGRAM_FOLDERS
from protocov.collectors.recording.project_python import ProjectPython
from protocov.collectors.sources import BUILDERS, STOCK

_STUBS = ("_pb2.py", "_pb2_grpc.py")


class ProjectCode(NamedTuple):
    """Holds the project's Python files, and what ran them."""

    root: Path
    paths: Sequence[str]
    import_path: Iterable[Path]
    python: ProjectPython
    accessors: frozenset[str]  # the names that it calls, and that builders may have
    lines: Mapping[str, Mapping[int, Tests]]  # those that ran, in each file that calls such a name


def index_code(run: Run, code: ProjectCode, accesses: dict[str, list[TouchedField]]) -> dict[str, FileIndex]:
    """Messages go by their place in `run.messages()`."""
    messages = list(run.messages())
    types = _Types(messages, _accessors(run, code.accessors))
    paths = sorted({*code.paths, *accesses})
    known = set(paths)
    request = IndexRequest(
        str(code.root),
        paths,
        frozenset(each for each in code.paths if _is_application(each, known) and types.has_any),
        sorted(map(str, code.import_path)),
        [types.describe(number, each) for number, each in enumerate(messages)],
        types.rpcs(run),
        accesses,
    )
    return code.python.call(index_project, request)


def mark_unserved(run: Run, code: ProjectCode) -> None:
    """A schema's service may be served over REST, or by another project."""
    unused = {rpc.owner for rpc in run.rpcs()} - {rpc.owner for rpc in run.rpcs() if rpc.tested is not False}
    endings = r"(?:Stub|Servicer|Base|Client|AsyncClient)"
    for path in code.paths:
        if not unused:
            return
        if not path.endswith(_STUBS):
            with suppress(OSError):
                text = (code.root / path).read_text(encoding="utf-8", errors="replace")
                named = ((each, each.rpartition(".")[2]) for each in unused)
                # Without gRPC, a service's full name is part of a path, as for Connect and Twirp.
                unused -= {full for full, short in named if short in text and re.search(short + endings, text)}
                unused -= {full for full in unused if full in text and "grpc" in text}
    for rpc in run.rpcs():
        if rpc.owner in unused:
            rpc.add_use("unserved")


class _Types:
    def __init__(self, messages: list[Message], accessors: dict[str, list[Method]]) -> None:
        self._messages, self._accessors = messages, accessors
        self._numbers: dict[tuple[object, str], list[int]] = {}
        for number, each in enumerate(messages):
            for scope in (each.schema, each.source):
                self._numbers.setdefault((scope, each.name), []).append(number)
        self.has_any = any(map(self._is_indexed, messages))

    def describe(self, number: int, message: Message) -> IndexedMessage:
        fields = {}
        for each in message.fields if self._is_indexed(message) else ():
            inner = self._number(each.type_name, message.schema, message.source)
            fields[each.name] = FieldType(
                each.name,
                each.label,
                each.value_kind == "message",
                inner,
                each.oneof,
                each.type_name,
                each.has_presence,
            )
        for runtime in (each for each in RUNTIMES if each.calls == message.schema.dialect):
            fields = {other: each for name, each in fields.items() for other in runtime.spellings(name)} | fields
        schema, has_builder = message.schema, message.source.name == BUILDERS.name
        methods = self._accessors.get(message.name, ()) if has_builder else ()
        fields |= {each.name: fields[each.field]._replace(verb=each.operation) for each in methods}
        module, path = (schema.module, schema.module_path) if self._is_indexed(message) else ("", "")
        class_name, is_stock = message.class_name if module else "", bool(module) and schema.dialect == STOCK_CLASSES
        return IndexedMessage(number, message.name, module, path, class_name, fields, has_builder, is_stock)

    def rpcs(self, run: Run) -> dict[str, RpcMessages]:
        found: dict[str, RpcMessages] = {}
        for rpc in run.rpcs():
            request, response = (self._number(name, rpc.schema, rpc.source) for name in (rpc.request, rpc.response))
            types = (
                None if request is None else RpcMessage(request, rpc.streams_requests),
                None if response is None else RpcMessage(response, rpc.streams_responses),
            )
            method = f"{rpc.owner.rpartition('.')[2]}.{rpc.name}"
            for key in (rpc.name, method, f"{rpc.schema.module}_grpc.{method}", f"{request}.{rpc.name}"):
                found[key] = types if found.get(key, types) == types else (None, None)
        return found if self.has_any else {}

    def _number(self, name: str, *scopes: object) -> int | None:
        unique = (found[0] for scope in scopes if len(found := self._numbers.get((scope, name), [])) == 1)
        return next((each for each in unique if self._is_indexed(self._messages[each])), None)

    def _is_indexed(self, message: Message) -> bool:
        return message.source.name == STOCK.name or bool(self._accessors)


def _accessors(run: Run, called: frozenset[str]) -> dict[str, list[Method]]:
    """Returns, by message, the generated accessors that have one of those names."""
    methods = (each for cls in (run.classes() if called else ()) for each in cls.methods if each.name in called)
    found = (each for each in methods if each.field and each.operation in (*WRITES, *READS))
    return grouped(found, lambda each: each.owner.message)


def _is_application(path: str, paths: set[str]) -> bool:
    folders = path.split("/")[:-1]
    outside = (name for at, name in enumerate(folders) if "/".join([*folders[:at], "__init__.py"]) not in paths)
    is_generated = path.endswith(_STUBS)
    return not (is_generated or is_test_path(path) or PROGRAM_FOLDERS.intersection(outside))
