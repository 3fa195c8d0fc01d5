"""Decides how a schema's types are spelled, checked and converted in one generated module."""

from __future__ import annotations

from dataclasses import dataclass

from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.names import FileNames, module_path
from protocov.codegen.pb2_source import pb2_module_name
from protocov.codegen.schema import Schema


@dataclass(frozen=True)
class ValueType:
    """Holds the code for one kind of value, in which `{}` stands for the value."""

    hint: str
    accepts: str
    is_wrong: str
    store: str = "{}"
    load: str = "{}"
    load_copy: str = ""  # for a Builder, whose later edits must not reach what it handed out

    def loader(self, in_builder: bool) -> str:
        return self.load_copy if in_builder and self.load_copy else self.load


_INTEGER = ValueType("int", "int", "not isinstance({0}, int) or isinstance({0}, bool)")
_FLOAT = ValueType("float", "float", "not isinstance({0}, (float, int)) or isinstance({0}, bool)")
_SCALARS = {
    "bool": ValueType("bool", "bool", "not isinstance({}, bool)"),
    "bytes": ValueType("bytes", "bytes", "not isinstance({}, bytes)"),
    "string": ValueType("str", "str", "not isinstance({}, str)"),
    "float": _FLOAT,
    "double": _FLOAT,
}
_UNCHECKED_TEXT = ValueType("str", "str", "not isinstance({}, str)", load="_rt.text({})")


class SchemaNames:
    """Knows which module and class each message and enum of a schema becomes."""

    def __init__(self, schema: Schema) -> None:
        self.files = {name: FileNames(file) for name, file in schema.files.items()}
        self.file_of = {full_name: name for name, names in self.files.items() for full_name in names.classes}


class ModuleTypes:
    """Spells types for one module, and remembers the imports and aliases that this takes."""

    def __init__(self, file: File, names: SchemaNames) -> None:
        self.file = file
        self.names = names
        self.own = names.files[file.name]
        self.checks_utf8 = file.proto.syntax == "proto3"
        self.imports: dict[str, str] = {}
        self.hidden: set[str] = set()
        self._nested_names = {part for path in self.own.classes.values() for part in path.split(".")[1:]}
        for dependency in file.proto.dependency:
            self.alias(dependency)

    def alias(self, proto_name: str) -> str:
        if proto_name not in self.imports:
            stock = proto_name in WELL_KNOWN_FILES
            alias = "_" + (pb2_module_name(proto_name).split(".") if stock else module_path(proto_name))[-1].lstrip("_")
            while alias in self.imports.values():
                alias += "_"
            self.imports[proto_name] = alias
        return self.imports[proto_name]

    def own_class(self, full_name: str) -> str:
        path = self.own.classes[full_name]
        top = path.partition(".")[0]
        if top not in self._nested_names:
            return path
        # In an annotation, a nested class of the same name would be found first.
        self.hidden.add(top)
        return f"_top_{path}"

    def value_type(self, kind: str, type_name: str = "") -> ValueType:
        if kind == "string" and not self.checks_utf8:
            return _UNCHECKED_TEXT
        if not type_name:
            return _SCALARS.get(kind, _INTEGER)
        home = self.names.file_of[type_name]
        path = self.names.files[home].classes[type_name]
        if home in WELL_KNOWN_FILES:
            if kind == "enum":
                return _INTEGER
            cls = f"{self.alias(home)}.{path}"
            return ValueType(cls, cls, f"not isinstance({{}}, {cls})", "_rt.from_pb2({})", f"_rt.to_pb2({cls}, {{}})")
        cls = self.own_class(type_name) if home == self.file.name else f"{self.alias(home)}.{path}"
        if kind == "enum":
            member = f"_rt.member({cls}, {{}})"
            return ValueType(cls, f"{cls} | int", f"not _rt.is_enum({{}}, {cls})", member, member)
        return ValueType(
            hint=cls,
            accepts=f"{cls} | {cls}.Builder",
            is_wrong=f"not isinstance({{}}, ({cls}, {cls}.Builder))",
            store="{}._data",
            load=f"{cls}._wrap({{}})",
            load_copy=f"{cls}._wrap(_rt.copy({{}}))",
        )
