"""Lists a run's RPCs, and attaches what the hooks on gRPC saw of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.model.facts import facts_of
from protocov.analytics.model.items import Rpc, SchemaFile
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import UNRECORDED
from protocov.codegen.model import File
from protocov.codegen.proto_text import declaration_lines
from protocov.collectors.probe.rpcs import events
from protocov.collectors.probe.rpcs.statuses import OK
from protocov.collectors.sources import STOCK


class RpcEvent(NamedTuple):
    kind: str  # see events.py
    path: str
    detail: str


def declared_rpcs(file: File, schema: SchemaFile, lines: Mapping[str, int]) -> list[Rpc]:
    if "called" not in schema.source.facts:
        return []
    return [
        Rpc(
            schema=schema,
            owner=each.service,
            name=each.name,
            line=lines.get(f"{each.service}.{each.name}", 0),
            deprecated=each.deprecated,
            request=each.request,
            response=each.response,
            streams_requests=each.streams_requests,
            streams_responses=each.streams_responses,
        )
        for each in file.rpcs
    ]


def add_status(rpc: Rpc, status: str, tests: Iterable[str]) -> None:
    rpc.add_use("succeeded" if status == OK else "failed", status, tests)


def add_named_services(run: Run, named: Iterable[File], text_paths: Mapping[str, Path]) -> None:
    """proto-plus leaves services out of its descriptors, but --schema has them."""
    listed = {rpc.owner for rpc in run.rpcs()}
    homes = {message.name: message.schema for message in run.messages()}
    for file in named:
        schema = next((homes[name] for name in sorted(file.type_names) if name in homes), None)
        if schema and any(rpc.service not in listed for rpc in file.rpcs):
            lines = declaration_lines(text_paths[file.name]) if schema.path and file.name in text_paths else {}
            schema.rpcs = declared_rpcs(file, schema, lines)


def add_rpc_facts(run: Run, seen: Mapping[RpcEvent, set[str]]) -> None:
    _list_each_service_once(run)
    _add_services_known_by_stubs(run, [event for event in seen if event.kind == events.STUB])
    by_path = defaultdict(list)
    for rpc in run.rpcs():
        by_path[f"/{rpc.owner}/{rpc.name}"].append(rpc)
    called = {event.path for event in seen if event.kind == events.CALLED}
    for event, tests in seen.items():
        for rpc in by_path.get(event.path, ()):
            if event.kind in (events.CALLED, events.HANDLED):
                rpc.add_use(event.kind, tests=tests - {""})
            elif event.kind == events.ENDED or (event.kind == events.ANSWERED and event.path not in called):
                add_status(rpc, event.detail, tests - {""})
    untraced = next((event for event in seen if event.kind in (events.UNTRACED, events.FAILED)), None)
    if untraced and by_path:
        run.info.notes.append(
            f"RPCs could not be traced in {untraced.path} ({untraced.detail}), so those not seen are not counted. "
            "`protocov proxy` sees the calls of any gRPC library."
        )
        if any(event.kind == events.FAILED for event in seen):
            run.scope.omit("run", UNRECORDED, run.info.notes[-1:])
        for rpc in run.rpcs():
            rpc.unknown = frozenset(fact.name for fact in facts_of("rpc"))


def _list_each_service_once(run: Run) -> None:
    """Builders and stock classes of one file each have their fields, but there is only one service."""
    with_stock_classes = {rpc.owner for rpc in run.rpcs() if rpc.source == STOCK}
    for schema in run.schemas:
        if schema.source != STOCK:
            schema.rpcs = [rpc for rpc in schema.rpcs if rpc.owner not in with_stock_classes]


def _add_services_known_by_stubs(run: Run, stubs: list[RpcEvent]) -> None:
    """Without --schema, a proto-plus service is listed with the file that has most of its requests."""
    declared = {rpc.owner for rpc in run.rpcs()}
    homes = {message.name: message.schema for message in run.messages()}
    services: dict[str, dict[str, events.StubMethod]] = defaultdict(dict)
    # A method's longest description is the one that knows its types.
    for event in sorted(stubs, key=lambda event: (event.path, len(event.detail))):
        service, _, method = event.path.removeprefix("/").rpartition("/")
        if service not in declared:
            services[service][method] = events.StubMethod(*event.detail.split(","))
    for service, methods in services.items():
        files = (homes[stub.request] for stub in methods.values() if stub.request in homes)
        candidates = Counter(file for file in files if file.package == service.rpartition(".")[0])
        for schema, _ in candidates.most_common(1):
            schema.rpcs.extend(_stub_rpc(schema, service, method, stub) for method, stub in methods.items())


def _stub_rpc(schema: SchemaFile, service: str, method: str, stub: events.StubMethod) -> Rpc:
    return Rpc(
        schema=schema,
        owner=service,
        name=method,
        request=stub.request,
        response=stub.response,
        streams_requests=stub.kind.startswith("stream"),
        streams_responses=stub.kind.endswith("stream"),
    )
