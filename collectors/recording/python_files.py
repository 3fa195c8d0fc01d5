"""Turns a Python file and its arcs into classes and methods with counters."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.flow import flow_counts, mask, parse_flow
from protocov.analytics.run import Class, Method, SourceFile
from protocov.codegen.model import File
from protocov.codegen.module_files import embedded_descriptor, read_map
from protocov.codegen.names import FileNames
from protocov.codegen.printer import PrintedMethod
from protocov.collectors.recording.arcs import Arcs, tests_by_line
from protocov.collectors.recording.discovery import module_name, relative_path


@dataclass(frozen=True)
class BuilderModule:
    schema: File
    names: FileNames
    module: str
    code: SourceFile


def measure_builders(path: Path, content: bytes, root: Path, arcs: Arcs) -> BuilderModule:
    text = _decoded(path, content)
    if line_map := read_map(path, text):
        schema, methods = File(line_map.descriptor), _measure_by_map(line_map.methods, arcs)
    else:
        tree = _parsed(path, text)
        schema, methods = File(embedded_descriptor(path, tree)), _measure_by_parsing(path, text, tree, arcs)
    names = FileNames(schema)
    code = _source_file(path, root, schema.package, text, methods)
    messages = {names.classes[name] + suffix: name for name in names.methods for suffix in ("", ".Builder")}
    for each in code.classes:
        each.message, each.generated = messages.get(each.name, ""), each.name in messages
        roles = names.methods[each.message].roles if each.generated else {}
        for method in each.methods:
            if role := roles.get(method.name):
                method.operation, method.field = role.operation, role.field or ""
                method.part = role.field or role.oneof or ""
            elif each.generated:
                method.operation = "other"
    return BuilderModule(schema, names, module_name(path, root), code)


def measure_handwritten(path: Path, content: bytes, root: Path, arcs: Arcs) -> SourceFile:
    text = _decoded(path, content)
    methods = _measure_by_parsing(path, text, _parsed(path, text), arcs)
    return _source_file(path, root, module_name(path, root), text, methods)


def _measure_by_map(printed: list[PrintedMethod], arcs: Arcs) -> Iterator[tuple[str, Method]]:
    """Every generated statement is one line, so coverage.py's raw arcs need no translating."""
    tests = tests_by_line(arcs)
    for owner, name, display, line, flow in printed:
        statements, branches, _ = parse_flow(flow)
        method = Method(name, display, line, (), flow=flow)
        if line + statements[0] in tests:
            method.lines_hit = mask([line + each in tests for each in statements])
            method.branches_hit = mask([(line + start, line + (end or 0)) in arcs for start, end in branches])
            method.tests = tuple([(each, ran) for each in statements if (ran := tests.get(line + each))])
        method.counts = flow_counts(flow, method.lines_hit, method.branches_hit, method.lines_hit > 0)
        yield owner, method


def _measure_by_parsing(path: Path, text: str, tree: ast.Module, arcs: Arcs) -> Iterator[tuple[str, Method]]:
    # Imported here because a run of unedited builders never needs coverage.py's reporting.
    from protocov.collectors.recording.python_source import measure_by_parsing

    return measure_by_parsing(path, text, tree, arcs)


def _source_file(path: Path, root: Path, package: str, text: str, methods: Iterable[tuple[str, Method]]) -> SourceFile:
    classes: dict[str, Class] = {}
    for owner, method in methods:
        if owner not in classes:
            # Functions outside any class stand under their module's name.
            classes[owner] = Class(owner or module_name(path, root).rpartition(".")[2], [])
        classes[owner].methods.append(method)
    digest = hashlib.sha256(text.encode()).hexdigest()
    file = SourceFile("python", package, relative_path(path, root), digest, list(classes.values()), text=text)
    file.sum_methods()
    return file


def _decoded(path: Path, content: bytes) -> str:
    try:
        return decode_source(content)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Python ({error}), so it was not measured.") from error


def _parsed(path: Path, text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid Python ({error}), so it was not measured.") from error
