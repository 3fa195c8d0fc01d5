"""Writes a valid value for each field, as Python source, for the calls that `gaps` suggests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from importlib import import_module

from protocov.analytics.model.items import SchemaFile
from protocov.codegen.model import WELL_KNOWN_FILES, Field, File
from protocov.codegen.names import FileNames
from protocov.codegen.pb2_source import pb2_module_name

_SCALARS = {"string": '"x"', "bytes": 'b"x"', "bool": "True", "float": "1.5", "double": "1.5"}
_TIMES = {"Timestamp": "datetime.datetime.now(datetime.UTC)", "Duration": "datetime.timedelta(seconds=1)"}


class ExampleValues:
    """Knows the types of every file that is given, each with the module of its builders or of its `_pb2` classes."""

    def __init__(
        self, modules: Iterable[tuple[File, FileNames | None, str]], dataclasses: Mapping[str, tuple[str, str]] = {}
    ) -> None:
        """`dataclasses` has the module and the name of each message's class, where a runtime makes such classes."""
        self._dataclasses = dataclasses
        self._messages = {}
        self._enum_numbers = {}
        for file, names, module in modules:
            self._messages.update({each.full_name: (each, names, module) for each in file.all_messages()})
            for enum in file.all_enums():
                self._enum_numbers[enum.full_name] = next((each.number for each in enum.values if each.number), 0)

    def add_to(self, schema: SchemaFile, file: File) -> None:
        for message, declared in zip(schema.messages, file.all_messages(), strict=True):
            for field, model in zip(message.fields, declared.fields, strict=True):
                if schema.dialect == "dataclass" and model.kind == "message":
                    field.example, field.example_imports = self._dataclass_value(model.type_name)
                # A `_pb2` sub-message is filled in place, and needs no value.
                elif schema.dialect != "stock" or model.kind != "message":
                    imports: set[str] = set()
                    # proto-plus takes a dict for a message.
                    stand_in = "" if schema.dialect == "builders" else "{}"
                    field.example = self._value(model, imports, (message.name,)) or stand_in
                    field.example_imports = "\n".join(sorted(imports))

    def _dataclass_value(self, type_name: str) -> tuple[str, str]:
        """Returns a value and its import. Both are empty for a type whose class is not known."""
        if type_name in self._dataclasses:
            module, cls = self._dataclasses[type_name]
            return f"{cls}()", f"from {module} import {cls}"
        name = type_name.removeprefix("google.protobuf.")
        if name in _TIMES:
            return _TIMES[name], "import datetime"
        is_wrapper = name.endswith("Value") and name not in ("Value", "ListValue") and name != type_name
        return _SCALARS.get(name.removesuffix("Value").lower(), "1") if is_wrapper else "", ""

    def _value(self, field: Field, imports: set[str], within: tuple[str, ...]) -> str:
        if field.kind == "enum":
            return str(self._enum_numbers.get(field.type_name, 0))
        if field.kind != "message":
            return _SCALARS.get(field.kind, "1")
        if field.type_name.startswith("google.protobuf."):
            return _well_known(field.type_name, imports)
        message, names, module = self._messages.get(field.type_name, (None, None, ""))
        if message is None or names is None:
            return ""
        cls = names.classes[message.full_name]
        imports.add(f"from {module} import {cls.partition('.')[0]}")
        stems = names.methods[message.full_name].stems
        required = [each for each in message.fields if each.required and each.type_name not in within]
        setters = "".join(
            f".set_{stems[each.name]}({self._value(each, imports, (*within, message.full_name))})" for each in required
        )
        return f"{cls}.new_builder(){setters}.build_partial()" if setters else f"{cls}()"


def _well_known(type_name: str, imports: set[str]) -> str:
    path = type_name.removeprefix("google.protobuf.").removeprefix("compiler.")
    for name in sorted(map(pb2_module_name, WELL_KNOWN_FILES)):
        if hasattr(import_module(name), path.partition(".")[0]):
            package, _, module = name.rpartition(".")
            imports.add(f"from {package} import {module}")
            # A Value without a kind cannot be read.
            return f"{module}.{path}({'number_value=1' if path == 'Value' else ''})"
    return ""
