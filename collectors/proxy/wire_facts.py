"""Describes the schema for a run, with what the traffic showed of it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from protocov.analytics.model.items import SchemaFile
from protocov.analytics.text import listing
from protocov.codegen.model import WELL_KNOWN_FILES
from protocov.collectors.proxy.outlines import FieldSeen, MessageSeen, ValueSeen
from protocov.collectors.proxy.traffic import Tally, Traffic
from protocov.collectors.recording.discovery import files_below
from protocov.collectors.recording.rpc_facts import add_status
from protocov.collectors.recording.schema_facts import ProtoFinder, describe
from protocov.collectors.sources import WIRE


def wire_schemas(traffic: Traffic, root: Path) -> list[SchemaFile]:
    if traffic.schema is None:
        return []
    finder = ProtoFinder(traffic.schema.paths, files_below(Path.cwd(), ".proto"))
    files = [file for file in traffic.schema.named_files() if file.name not in WELL_KNOWN_FILES]
    schemas = [describe(file, WIRE, "", finder.find(file.name), root) for file in files]
    for schema in schemas:
        _add_sightings(schema, traffic)
        _add_calls(schema, traffic)
    return sorted(schemas, key=lambda schema: schema.name)


def traffic_notes(traffic: Traffic) -> Iterator[str]:
    if traffic.schema and traffic.unknown_methods.count:
        calls = _told(traffic.unknown_methods, "call")
        yield f"Passed on but not measured, since the schema lacks the method: {calls}."
    if traffic.undecoded_messages.count:
        messages = _told(traffic.undecoded_messages, "message")
        yield f"Passed on but not measured, since the schema does not fit the bytes: {messages}."
    if unnamed := _files_not_named(traffic):
        yield f"Messages of {listing(unnamed, 3)} crossed, but do not count. To count them, add the files to --schema."
    if traffic.undelivered_calls.count and traffic.statuses:
        yield f"Not counted, since the server was out of reach: {_told(traffic.undelivered_calls, 'call')}."


def _files_not_named(traffic: Traffic) -> list[str]:
    """Returns the files whose messages crossed but do not count, except Google's common types."""
    if traffic.schema is None:
        return []
    named = {file.name for file in traffic.schema.named_files()}
    crossed = {each.message for each in traffic.sightings if isinstance(each, MessageSeen)}
    others = (file for name, file in traffic.schema.files.items() if name not in named)
    return sorted(file.name for file in others if not file.name.startswith("google/") and crossed & file.type_names)


def _add_sightings(schema: SchemaFile, traffic: Traffic) -> None:
    seen = traffic.sightings
    for message in schema.messages:
        message.used = MessageSeen(message.name) in seen
        for field in message.fields:
            if (tests := seen.get(FieldSeen(message.name, field.name))) is not None:
                # One side wrote it to the wire, and the other took it from there.
                field.add_use("serialized", tests=tests)
                field.add_use("parsed", tests=tests)
    for value in schema.enum_values:
        if (tests := seen.get(ValueSeen(value.owner, value.number))) is not None:
            value.add_use("seen", tests=tests)


def _add_calls(schema: SchemaFile, traffic: Traffic) -> None:
    for rpc in schema.rpcs:
        for status, tests in traffic.statuses.get(f"/{rpc.owner}/{rpc.name}", {}).items():
            rpc.add_use("called", tests=tests)
            if status != "UNIMPLEMENTED":
                rpc.add_use("handled", tests=tests)
            if status:
                add_status(rpc, status, tests)


def _told(tally: Tally, noun: str) -> str:
    return f"{tally.count:,} {noun}{'' if tally.count == 1 else 's'}, such as to {', '.join(tally.paths)}"
