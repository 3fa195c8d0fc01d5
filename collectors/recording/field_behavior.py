"""Finds the fields that only a server sets, or only a client, by Google's conventions for APIs."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldOptions
from google.protobuf.unknown_fields import UnknownFieldSet

from protocov.analytics.model.items import SchemaFile
from protocov.codegen.descriptors import FIELD_BEHAVIOR, SETTERS
from protocov.codegen.model import File
from protocov.collectors.probe.runtime import Runtime

_BY_WORD = {"output": "server", "input": "client", "identifier": "server"}
_WORDS = r"(output(?=[ _-]only)|input(?=[ _-]only)|identifier(?=\.))"
_IN_COMMENT = re.compile(rf"//\W*(?:\w+\. )?{_WORDS}", re.IGNORECASE)
_IN_MODULE = re.compile(rf"(?:\w+\. )?{_WORDS}", re.IGNORECASE)


def add_setters(schema: SchemaFile, file: File, root: Path, runtime: Runtime | None = None) -> None:
    lacks_options = runtime and not runtime.has_descriptors and schema.module_path
    found = _in_module(root / schema.module_path, runtime) if runtime and lacks_options else {}
    for message in file.all_messages():
        options = ((each.name, each.options) for each in message.proto.field if each.HasField("options"))
        found.update({(message.name, name): setter for name, each in options if (setter := _in_options(each))})
    lines = schema.text.lines() if schema.path and "nly" in schema.text.text() else []
    for field in (field for message in schema.messages for field in message.fields) if found or lines else ():
        field.set_by = found.get((field.owner.rpartition(".")[2], field.name)) or _in_comment(lines, field.line)


def _in_options(options: FieldOptions) -> str:
    unknown = UnknownFieldSet(options)
    given = (each.data for each in map(unknown.__getitem__, range(len(unknown))) if each.field_number == FIELD_BEHAVIOR)
    numbers = (number for data in given for number in (data if isinstance(data, bytes) else [data]))
    return next((SETTERS[each] for each in numbers if each in SETTERS), "")


def _in_comment(lines: list[str], line: int) -> str:
    """Goes by the beginning of the comment above that line, or of the one on it."""
    first = line - 1
    while 0 < first <= len(lines) and lines[first - 1].lstrip().startswith("//"):
        first -= 1
    match = _IN_COMMENT.search(lines[first]) if 0 <= first < len(lines) else None
    return _BY_WORD[match[1].lower()] if match else ""


def _in_module(path: Path, runtime: Runtime) -> dict[tuple[str, str], str]:
    with suppress(OSError):
        comments = runtime.field_comments(path.read_text(encoding="utf-8", errors="replace"))
        matches = ((owner, name, _IN_MODULE.match(comment)) for owner, name, comment in comments)
        return {(owner, name): _BY_WORD[match[1].lower()] for owner, name, match in matches if match}
    return {}
