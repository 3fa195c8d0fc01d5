"""Lists the modules of a package without importing it."""

from __future__ import annotations

import re
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from protocov.codegen.marks import RUNTIME_MODULE
from protocov.collectors.probe.project_files import is_test_path

_PROGRAMS = frozenset(("setup", "noxfile", "manage"))
_SIGNS_OF_PROTOBUF = re.compile(rb"pb2|_pb\b|proto(?!col|typ)|_builders", re.IGNORECASE)
_SIGNS_OF_CONVERTERS = re.compile(rb"def (\w+_)?(to|from|serialize|encode|marshal|pack)[_(]")


class ModuleFile(NamedTuple):
    name: str
    path: str

    def mentions_protobuf(self) -> bool:
        return bool(_SIGNS_OF_PROTOBUF.search(Path(self.path).read_bytes()))

    def could_convert(self, message_names: set[bytes]) -> bool:
        """Tells whether it has a function, and names one of these classes or has a converter's name in it."""
        source = Path(self.path).read_bytes()
        is_named = b"def " in source and not message_names.isdisjoint(re.findall(rb"\w+", source))
        return is_named or bool(_SIGNS_OF_CONVERTERS.search(source))


def modules_of(name: str) -> list[ModuleFile] | None:
    """Returns the module, or those below the package that are worth importing, or None if there is no such name."""
    top, *rest = name.split(".")
    spec = find_spec(top)
    for part in rest:  # `find_spec` would import the packages on the way
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec and (folders := spec.submodule_search_locations):
        files = [(each, each.relative_to(folder)) for folder in folders for each in sorted(Path(folder).rglob("*.py"))]
        named = ((ModuleFile(dotted_name(name / below), str(each)), below.as_posix()) for each, below in files)
        return [module for module, below in named if is_importable(below, module.name)]
    file = spec.origin if spec else None
    return [ModuleFile(name, file)] if file and file.endswith(".py") and not name.endswith("__main__") else None


def is_importable(path: str, name: str) -> bool:
    """Tells whether the module of that name and relative path is no test, script or generated code."""
    parts = name.split(".")
    is_generated = name.endswith(("_pb2", "_pb2_grpc", RUNTIME_MODULE))
    is_program = "__main__" in parts or name in _PROGRAMS
    return all(map(str.isidentifier, parts)) and not (is_test_path(path) or is_generated or is_program)


def dotted_name(path: Path) -> str:
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")
