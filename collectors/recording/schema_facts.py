"""Describes a .proto file for a run, and attaches what was seen of its fields."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.facts import WRITES
from protocov.analytics.model.flow import NO_TESTS
from protocov.analytics.model.items import EnumValue, Field, Message, SchemaFile
from protocov.analytics.model.packed import pack
from protocov.analytics.model.sources import Source
from protocov.codegen.model import File
from protocov.codegen.proto_printer import proto_source
from protocov.codegen.proto_text import declaration_lines
from protocov.collectors.recording.discovery import relative_path
from protocov.collectors.recording.rpc_facts import declared_rpcs


def describe(file: File, source: Source, dialect: str, text_path: Path | None, root: Path) -> SchemaFile:
    lines = declaration_lines(text_path) if text_path else {}
    schema = SchemaFile(source, file.name, file.package, dialect=dialect)
    prefix = f"{file.package}." if file.package else ""
    for declared in file.all_messages():
        name = declared.full_name
        message = Message(schema, name, name.removeprefix(prefix), lines.get(name, 0), declared.deprecated)
        message.fields = [
            Field(
                schema=schema,
                owner=name,
                name=each.name,
                number=each.number,
                line=lines.get(f"{name}.{each.name}", 0),
                deprecated=each.deprecated,
                type=each.declared_type,
                label=each.label,
                value_kind=each.kind,
                type_name=each.type_name,
                key_kind=each.key_kind,
                oneof=each.oneof or "",
                has_presence=each.has_presence,
                required=each.required,
            )
            for each in declared.fields
        ]
        schema.messages.append(message)
    schema.enum_values = [
        EnumValue(
            schema=schema,
            owner=enum.full_name,
            name=each.name,
            number=each.number,
            line=lines.get(f"{enum.full_name}.{each.name}", 0),
            deprecated=each.deprecated,
        )
        for enum in file.all_enums()
        for each in enum.values
    ]
    schema.rpcs = declared_rpcs(file, schema, lines)
    schema.digest = digest_of(schema)
    # A file of the same name may be another schema altogether.
    is_this_schema = any(message.line for message in schema.messages) or any(item.line for item in schema.items())
    if text_path and is_this_schema:
        schema.path = relative_path(text_path.resolve(), root)
        schema.text = pack(text_path.read_text(encoding="utf-8-sig", errors="replace"))
    else:
        schema.text = pack(proto_source(file))
    return schema


def digest_of(schema: SchemaFile) -> str:
    """Hashes messages and enums alone, as stored runs have it. Comments, options and the compiler do not matter."""
    declared = (
        [
            (each.name, [(field.name, field.number, field.type, field.oneof) for field in each.fields])
            for each in schema.messages
        ],
        [(each.owner, each.name, each.number) for each in schema.enum_values],
    )
    return hashlib.sha256(repr(declared).encode()).hexdigest()


class ProtoFinder:
    """Guesses which of the project's .proto files an import name stands for."""

    def __init__(self, known: Mapping[str, Path], candidates: Iterable[Path]) -> None:
        self._known = known
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in candidates:
            self._by_name[path.name].append(path)

    def find(self, name: str, near: Path = Path()) -> Path | None:
        """Returns the file of that name that is closest to `near`, which is where its classes are."""

        def distance(path: Path) -> tuple[int, int]:
            return -len(set(path.parents) & set(near.parents)), len(path.parts)

        matches = (path for path in self._by_name[name.rpartition("/")[2]] if path.as_posix().endswith(f"/{name}"))
        return self._known.get(name) or min(matches, key=distance, default=None)


def add_accessor_facts(schema: SchemaFile, code: SourceFile) -> None:
    """A generated accessor is called by nobody but the user, so its coverage is the user's use of the field."""
    messages = {message.name: message for message in schema.messages}
    for each in code.classes:
        message = messages.get(each.message)
        if message is None:
            continue
        fields = {field.name: field for field in message.fields}
        for method in each.methods:
            hits = method.hits
            if not hits.statements:
                continue
            message.used = True
            # A setter that refused its value wrote nothing: it must have reached its last statement.
            at = len(hits.flow.statements) - 1 if method.operation in WRITES else 0
            if method.field in fields and hits.statements >> at & 1:
                tests = dict(hits.tests).get(hits.flow.statements[at], NO_TESTS)
                fields[method.field].add_use(method.operation, tests=tests)
