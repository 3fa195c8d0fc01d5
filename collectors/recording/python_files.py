"""Turns a Python file and its arcs into classes and methods with counters."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.flow import Flow, flow_hits, mask
from protocov.analytics.model.packed import pack
from protocov.codegen.model import File
from protocov.codegen.module_files import embedded_descriptor, read_map
from protocov.codegen.names import FileNames
from protocov.collectors.recording.arcs import Arcs, tests_by_line
from protocov.collectors.recording.discovery import module_name, relative_path
from protocov.collectors.recording.project_python import ProjectPython
from protocov.collectors.recording.python_source import MeasuredFunction, measure_by_parsing
from protocov.collectors.sources import BUILDERS


@dataclass(frozen=True)
class BuilderModule:
    schema: File
    names: FileNames
    module: str
    code: SourceFile
    content_digest: bytes


def unedited_builders(path: Path, content: bytes, root: Path) -> BuilderModule | None:
    """Reads the map that `generate` wrote, as if nothing had run. That needs no arcs, so it can be done early."""
    text = _decoded(path, content)
    line_map = read_map(path, text)
    if line_map is None:
        return None
    never_run = [flow_hits(Flow(*shape), 0, 0, False, ()) for shape in line_map.shapes]
    functions = ((owner, name, display, line, never_run[at]) for owner, name, display, line, at in line_map.methods)
    return _builder_module(path, content, root, text, File(line_map.descriptor), functions)


def measure_builders(
    path: Path, content: bytes, root: Path, arcs: Arcs, python: ProjectPython, read_early: BuilderModule | None = None
) -> BuilderModule:
    is_current = read_early and read_early.content_digest == hashlib.sha256(content).digest()
    if module := read_early if is_current else unedited_builders(path, content, root):
        _add_arcs(module.code, arcs)
    else:
        text = _decoded(path, content)
        functions, descriptor = python.call(measure_by_parsing, str(path), text, arcs)
        module = _builder_module(path, content, root, text, File(embedded_descriptor(path, descriptor)), functions)
    module.code.sum_methods()
    return module


def measure_handwritten(path: Path, content: bytes, root: Path, arcs: Arcs, python: ProjectPython) -> SourceFile:
    text = _decoded(path, content)
    functions, _ = python.call(measure_by_parsing, str(path), text, arcs)
    file = _source_file(path, root, module_name(path, root), text, functions)
    file.sum_methods()
    return file


def _builder_module(
    path: Path, content: bytes, root: Path, text: str, schema: File, functions: Iterable[MeasuredFunction]
) -> BuilderModule:
    names = FileNames(schema)
    code = _source_file(path, root, schema.package, text, functions)
    messages = {names.classes[name] + suffix: name for name in names.methods for suffix in ("", ".Builder")}
    for each in code.classes:
        if each.name not in messages:
            continue
        each.message, each.generated = messages[each.name], True
        roles = names.methods[each.message].roles
        for method in each.methods:
            if role := roles.get(method.name):
                method.operation, method.field = role.operation, role.field or ""
                method.part = role.field or role.oneof or ""
            else:
                method.operation = "other"
    return BuilderModule(schema, names, module_name(path, root), code, hashlib.sha256(content).digest())


def _add_arcs(code: SourceFile, arcs: Arcs) -> None:
    """Every generated statement is one line, so coverage.py's raw arcs need no translating."""
    tests = tests_by_line(arcs)
    shared_hits = cache(flow_hits)
    for each in code.classes:
        for method in each.methods:
            line, flow = method.line, method.hits.flow
            if line + flow.statements[0] in tests:
                method.hits = shared_hits(
                    flow,
                    mask([line + offset in tests for offset in flow.statements]),
                    mask([(line + start, line + (end or 0)) in arcs for start, end in flow.branches]),
                    True,
                    tuple([(offset, ran) for offset in flow.statements if (ran := tests.get(line + offset))]),
                )


def _source_file(path: Path, root: Path, package: str, text: str, functions: Iterable[MeasuredFunction]) -> SourceFile:
    digest = hashlib.sha256(text.encode()).hexdigest()
    file = SourceFile(BUILDERS, package, relative_path(path, root), digest, text=pack(text))
    classes: dict[str, Class] = {}
    for class_name, name, display, line, hits in functions:
        owner = classes.get(class_name)
        if owner is None:
            # Functions outside any class stand under their module's name.
            owner = classes[class_name] = Class(file, class_name or module_name(path, root).rpartition(".")[2])
        owner.methods.append(Method(owner, name, display, line, hits))
    file.classes = list(classes.values())
    return file


def _decoded(path: Path, content: bytes) -> str:
    try:
        return decode_source(content)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Python ({error}), so it was not measured.") from error
