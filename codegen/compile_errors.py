"""Words buf's errors in the user's own paths, with what to do about them."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from protocov.codegen.proto_text import imports_of

_ERRORS_SHOWN = 10
# Of what buf refuses, these are what protoc lets pass.
_ACCEPTED_BY_PROTOC = ("have the same JSON name", "expected 64-bit integer type")
_USE_PROTOC = (
    "If protoc accepts this, run `protoc --include_imports --descriptor_set_out=schema.binpb` on the schema, "
    "and pass schema.binpb instead."
)


class _Problem(NamedTuple):
    file: str  # by its import name
    place: str
    message: str

    @property
    def is_missing_import(self) -> bool:
        return "does not exist" in self.message and "import" in self.message


def explain(output: str, sources: Mapping[str, Path], available: Collection[str]) -> str:
    """Returns the error to show for buf's output. `available` has the import name of every file that buf was given."""
    problems = [_problem(line, sources) for line in output.splitlines()]
    # Every type of a missing file is reported as unknown too, which would hide the cause.
    places: dict[str, str] = {}
    for problem in problems:
        if problem.is_missing_import and problem.file in sources:
            places.setdefault(problem.file, problem.place)
    if places:
        lines = [f"{place}cannot import {_missing(sources[file], available)}" for file, place in places.items()]
        advice = [_import_advice(sources[next(iter(places))])]
    else:
        lines = [problem.place + problem.message for problem in problems]
        advice = [_USE_PROTOC] if any(text in output for text in _ACCEPTED_BY_PROTOC) else []
    if len(lines) > _ERRORS_SHOWN:
        lines[_ERRORS_SHOWN:] = [f"and {len(lines) - _ERRORS_SHOWN} more"]
    return "\n".join(["The schema does not compile:", *lines, *advice])


def _problem(line: str, sources: Mapping[str, Path]) -> _Problem:
    if not line.startswith("{"):
        return _Problem("", "", line)
    error = json.loads(line)
    name = error.get("path", "")
    place = f"{sources.get(name, name)}:{error.get('start_line', 1)}:{error.get('start_column', 1)}: "
    return _Problem(name, place, error["message"])


def _missing(source: Path, available: Collection[str]) -> str:
    absent = [name for name in imports_of(source) if name not in available]
    # buf brings protobuf's own files with it.
    return ", ".join([name for name in absent if not name.startswith("google/protobuf/")] or absent)


def _import_advice(source: Path) -> str:
    for folder in source.absolute().parents:
        settings = folder / "buf.yaml"
        if settings.is_file() and b"deps:" in settings.read_bytes():
            return (
                f"{settings} lists dependencies, which protocov does not download. "
                "Run `buf build -o schema.binpb` in that folder, and pass schema.binpb instead."
            )
    return "Pass the folder that the import is relative to with -I."
