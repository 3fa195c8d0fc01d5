"""Describes a .proto file for a run, and attaches what was seen of its fields."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from protocov.analytics.flow import parse_flow
from protocov.analytics.run import NO_TESTS, WRITES, EnumValue, Field, Message, SchemaFile, SourceFile
from protocov.codegen.model import File
from protocov.codegen.proto_text import declaration_lines
from protocov.collectors.recording.discovery import relative_path


def describe(file: File, source: str, text_path: Path | None, root: Path) -> SchemaFile:
    lines = declaration_lines(text_path) if text_path else {}
    prefix = f"{file.package}." if file.package else ""
    messages = [
        Message(
            name=message.full_name,
            class_name=message.full_name.removeprefix(prefix),
            line=lines.get(message.full_name, 0),
            deprecated=message.deprecated,
            fields=[
                Field(
                    name=each.name,
                    number=each.number,
                    type=each.declared_type,
                    label=each.label,
                    kind=each.kind,
                    type_name=each.type_name,
                    key_kind=each.key_kind,
                    oneof=each.oneof or "",
                    has_presence=each.has_presence,
                    required=each.required,
                    deprecated=each.deprecated,
                    line=lines.get(f"{message.full_name}.{each.name}", 0),
                )
                for each in message.fields
            ],
        )
        for message in file.all_messages()
    ]
    values = [
        EnumValue(
            enum.full_name, each.name, each.number, lines.get(f"{enum.full_name}.{each.name}", 0), each.deprecated
        )
        for enum in file.all_enums()
        for each in enum.values
    ]
    # A file of the same name may be another schema altogether.
    is_this_schema = any(message.line for message in messages) or any(value.line for value in values)
    path = relative_path(text_path.resolve(), root) if text_path and is_this_schema else ""
    return SchemaFile(source, file.name, file.package, digest_of(messages, values), messages, values, path)


def digest_of(messages: list[Message], values: list[EnumValue]) -> str:
    """Of the declarations alone: comments, options and the compiler do not matter."""
    declared = (
        [
            (each.name, [(field.name, field.number, field.type, field.oneof) for field in each.fields])
            for each in messages
        ],
        [(each.enum, each.name, each.number) for each in values],
    )
    return hashlib.sha256(repr(declared).encode()).hexdigest()


class ProtoFinder:
    """Guesses which of the project's .proto files an import name stands for."""

    def __init__(self, known: Mapping[str, Path], candidates: Iterable[Path]) -> None:
        self._known = known
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in candidates:
            self._by_name[path.name].append(path)

    def find(self, name: str) -> Path | None:
        matches = (path for path in self._by_name[name.rpartition("/")[2]] if path.as_posix().endswith(f"/{name}"))
        return self._known.get(name) or min(matches, key=lambda path: len(path.parts), default=None)


def add_traced_facts(schemas: list[SchemaFile], facts: Mapping[tuple[Any, ...], set[str]]) -> None:
    messages = {(schema.source, each.name): each for schema in schemas for each in schema.messages}
    fields = {(*key, field.name): field for key, message in messages.items() for field in message.fields}
    for fact, tests in facts.items():
        if len(fact) == 5 and (message := messages.get(fact[:2])):
            message.used = True
            if field := fields.get(fact[:3]):
                field.uses[fact[3:]] = field.uses.get(fact[3:], NO_TESTS) | tests
    for schema in schemas:
        for value in schema.enum_values:
            seen_by = facts.get((schema.source, value.enum, value.number))
            value.seen, value.tests = seen_by is not None, frozenset(seen_by or ())


def add_accessor_facts(schema: SchemaFile, code: SourceFile) -> None:
    """A generated accessor is called by nobody but the user, so its coverage is the user's use of the field."""
    messages = {message.name: message for message in schema.messages}
    for each in code.classes:
        message = messages.get(each.message)
        if message is None:
            continue
        fields = {field.name: field for field in message.fields}
        for method in each.methods:
            if not method.lines_hit:
                continue
            message.used = True
            if method.field not in fields:
                continue
            statements = parse_flow(method.flow).statements
            # A setter that refused its value wrote nothing: it must have reached its last statement.
            at = len(statements) - 1 if method.operation in WRITES else 0
            if method.lines_hit >> at & 1:
                uses, use = fields[method.field].uses, (method.operation, "")
                uses[use] = uses.get(use, NO_TESTS) | dict(method.tests).get(statements[at], NO_TESTS)
