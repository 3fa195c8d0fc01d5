"""Writes a generated module's map of lines and branches, with its schema, and reads it back."""

from __future__ import annotations

import ast
import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from protocov.codegen.errors import SchemaError
from protocov.codegen.marks import MAP_SUFFIX, MARK, ONLY_IMPORTED
from protocov.codegen.printer import PrintedMethod, Shape

_MAP_FORMAT = 2


@dataclass(frozen=True)
class LineMap:
    descriptor: FileDescriptorProto
    shapes: list[Shape]
    methods: list[tuple[str, str, str, int, int]]  # class, name, display name, line, and the index of its shape


def map_text(source: str, descriptor: bytes, methods: Iterable[PrintedMethod]) -> str:
    shapes: dict[Shape, int] = {}
    rows = ",\n".join(
        json.dumps((each.owner, each.name, each.display, each.line, shapes.setdefault(each.shape, len(shapes))))
        for each in methods
    )
    head = {
        "about": f"{MARK}: the lines and branches of each method, so that a run need not parse the module.",
        "format": _MAP_FORMAT,
        "sha256": _digest(source),
        "descriptor": base64.b64encode(descriptor).decode(),
        "shapes": list(shapes),
    }
    return f'{json.dumps(head)[:-1]}, "methods": [\n{rows}\n]}}\n'


def read_map(module: Path, source: str) -> LineMap | None:
    """Returns the module's map, or None unless it describes exactly this source."""
    try:
        stored = json.loads(module.with_suffix(MAP_SUFFIX).read_bytes())
        if stored["format"] != _MAP_FORMAT or stored["sha256"] != _digest(source):
            return None
        descriptor = FileDescriptorProto.FromString(base64.b64decode(stored["descriptor"]))
        shapes = [Shape(tuple(statements), tuple(map(tuple, branches))) for statements, branches in stored["shapes"]]
        return LineMap(descriptor, shapes, stored["methods"])
    except (OSError, ValueError, KeyError, TypeError, DecodeError):
        return None


def embedded_descriptor(module: Path, tree: ast.Module) -> FileDescriptorProto:
    for node in tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="_DESCRIPTOR")], value=ast.Constant(value=bytes(wire))):
                try:
                    return FileDescriptorProto.FromString(wire)
                except DecodeError:
                    break
    raise SchemaError(f"{module} was edited and has lost its schema. Run `protocov generate` again.")


def _digest(source: str) -> str:
    return hashlib.sha256(source.replace(ONLY_IMPORTED, "", 1).encode()).hexdigest()
