"""Writes values and a pair's calls as Python source.

The audit runs this very source, so a script or a test that is made of it does what the audit did.
"""

from __future__ import annotations

import datetime
import decimal
import enum
import inspect
import keyword
import math
import pathlib
import sys
import uuid
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

from protocov.collectors.audit.converters import METHOD, PROPERTY, PairedFunction, resolve
from protocov.collectors.audit.pairs import Pair
from protocov.collectors.audit.plan import import_lines
from protocov.collectors.copies import pickled
from protocov.collectors.message_classes import BUILDER, kind_of, runtime_for, storage_of
from protocov.collectors.probe.fields.traced_files import STOCK
from protocov.collectors.roundtrip import SetupError
from protocov.collectors.roundtrip.records.annotations import allows_none, classes_in, container_of
from protocov.collectors.roundtrip.records.snapshots import Items, Parent, RecordTypes, Snapshot, build, is_empty
from protocov.collectors.roundtrip.records.types import record_type
from protocov.collectors.roundtrip.values.tree import words

_ASKS_FOR_DATA = frozenset(("include", "with", "keep", "emit", "add", "full"))  # as in `include_types`
_VARIABLES = ("record", "message", "sent", "back", "write", "read", "RoundTrip")
# The repr of these is source, given this import.
_IMPORTS_FOR_REPR = {
    **dict.fromkeys((datetime.date, datetime.time, datetime.timedelta), "import datetime"),
    decimal.Decimal: "from decimal import Decimal",
    uuid.UUID: "from uuid import UUID",
}


class SourceWriter:
    def __init__(self, imports: dict[str, str] | None = None) -> None:
        self.imports = dict(imports or {})  # the statement that binds each name

    def run(self, lines: list[str]) -> dict[str, Any]:
        """Runs the imports and the lines, and returns the names that they define."""
        namespace: dict[str, Any] = {}
        exec("\n".join([*import_lines(self.imports.values()), *lines]), namespace)
        return namespace

    def name(self, module: str, qualified: str) -> str:
        """Adds an import, and returns how to spell the name. Records and messages often share one."""
        if module == "builtins":
            return qualified
        top, dot, rest = qualified.partition(".")
        parts = [part.strip("_") for part in module.split(".")]
        for alias in [top, *("_".join([*parts[-count:], top]) for count in range(1, len(parts) + 1))]:
            line = f"from {module} import {top}" + ("" if alias == top else f" as {alias}")
            if alias not in _VARIABLES and self.imports.setdefault(alias, line) == line:
                break
        return alias + dot + rest

    def module(self, name: str) -> str:
        package, _, module = name.rpartition(".")
        if not package:
            self.imports[module] = f"import {module}"
        return self.name(package, module) if package else module

    def cls(self, cls: Any) -> str:
        if kind_of(cls) != STOCK:
            return self.name(cls.__module__, cls.__qualname__)
        home, qualified = _home_of(cls)
        return f"{self.module(home)}.{qualified}"

    def message(self, cls: Any, data: Any) -> str:
        """Returns the stock message `data` as an instance of `cls`."""
        name = self.cls(cls)
        return runtime_for(cls).source_of(name, data, self.name) if data.ListFields() else f"{name}()"

    def value(self, value: Any) -> str:
        """Returns a plain value, or what would be built of a snapshot."""
        if value is None or type(value) in (bool, int, str, bytes, bytearray, float):
            return f"float('{value}')" if type(value) is float and not math.isfinite(value) else repr(value)
        if isinstance(value, type):
            return self.cls(value)
        if isinstance(value, enum.Enum):
            return f"{self.cls(type(value))}[{value.name!r}]"
        if isinstance(value, Snapshot | Parent):
            return self._record(value) if isinstance(value, Snapshot) else self._argument(value.value)
        if isinstance(value, Items) and value.cls is dict:
            return "{" + ", ".join(f"{self.value(key)}: {self.value(item)}" for key, item in value.items) + "}"
        if isinstance(value, Items):
            listed = "[" + ", ".join(map(self.value, value.items)) + "]"
            return listed if value.cls is list else f"{value.cls.__name__}({listed})"
        if kind_of(type(value)):
            return self.message(type(value), storage_of(value))
        if isinstance(value, pathlib.PurePath):
            return f"{self.name('pathlib', 'Path')}({str(value)!r})"
        for cls, line in _IMPORTS_FOR_REPR.items():
            if isinstance(value, cls) and type(value).__module__ == cls.__module__ and "zoneinfo" not in repr(value):
                self.imports[line.split()[-1]] = line
                return repr(value)
        return self._pickle(build(value))

    def _pickle(self, value: Any) -> str:
        return f"{self.name('pickle', 'loads')}({pickled(value)[0]!r})"

    def _argument(self, value: Any) -> str:
        """Returns a constructor's call if that gives an equal object, since a pickle tells a reader nothing."""
        with suppress(Exception):
            trial = SourceWriter(self.imports)
            made = trial.run([f"made = {(text := trial.value(RecordTypes().snapshot(value)))}"])["made"]
            if type(made) is type(value) and (made == value or pickled(vars(made)) == pickled(vars(value))):
                self.imports = trial.imports
                return text
        return self._pickle(value)

    def _record(self, snapshot: Snapshot) -> str:
        record, keywords = snapshot.type, []
        for attribute, value in ((record.attributes[name], each) for name, each in snapshot.values.items()):
            if not (name := attribute.parameter) and not is_empty(value):
                return self._pickle(build(snapshot))
            if name and not (value is None and attribute.defaults_to_none):
                is_plain = name.isidentifier() and not keyword.iskeyword(name)
                keywords.append(f"{name}={self.value(value)}" if is_plain else f"**{{{name!r}: {self.value(value)}}}")
        factory = "" if record.make is record.cls else f".{record.make.__name__}"
        return f"{self.cls(record.cls)}{factory}({', '.join(keywords)})"

    def functions(self, pair: Pair) -> list[str]:
        """Returns the definitions of `write` and `read`."""
        lines = []
        writing, reading = self.writing(pair, "record", "message"), self.reading(pair, "message", "record")
        # The reader may also make siblings of the class that the writer is declared for.
        function, name, taken = pair.writer.function, pair.writer.record_parameter, pair.writer.records
        is_declared = name != "self" and not function.dispatches and taken & {*classes_in(function.hints[name])}
        if is_declared and all(map(record_type, taken)) and any(taken.isdisjoint(e.__mro__) for e in pair.records):
            writing.insert(0, f"assert isinstance(record, {' | '.join(sorted(map(self.cls, taken)))}), type(record)")
        for head, result, body in ("def write(record):", "message", writing), ("def read(message):", "record", reading):
            body = [*body, f"return {result}"] if body[1:] else [f"return {body[0].partition(' = ')[2]}"]
            lines += [head, *(f"    {line}" for line in body), ""]
        return lines

    def writing(self, pair: Pair, record: str, message: str) -> list[str]:
        """Returns the statements that convert the variable `record` into the variable `message`."""
        writer = pair.writer
        call = self._call(writer, record, message)
        if writer.is_of_bytes:
            call = runtime_for(pair.message).parsing.format(cls=self.cls(pair.message), wire=call)
        if not writer.fills:
            return [f"{message} = {call}"]
        built = [f"{message} = {message}.build_partial()"] if kind_of(writer.message) == BUILDER else []
        return [f"{message} = {self.cls(writer.message or pair.message)}()", call, *built]

    def reading(self, pair: Pair, message: str, record: str) -> list[str]:
        """Returns the statements that convert the variable `message` into the variable `record`."""
        reader = pair.reader
        form = "{message}.to_builder()" if kind_of(reader.message) == BUILDER else "{message}"
        form = runtime_for(pair.message).serializing if reader.is_of_bytes else form
        call = self._call(reader, record, form.format(message=message))
        blank = [f"{record} = {self.cls(cls)}()" for cls in reader.records if reader.fills]
        return [blank[0], call] if blank else [f"{record} = {call}"]

    def _call(self, converter: PairedFunction, record: str, message: str) -> str:
        function, written, is_positional = converter.function, [], True
        given = {converter.record_parameter: record, converter.message_parameter: message}
        needed = converter.needed_arguments()
        for each in function.parameters:
            if each.name in given or each.name in needed:
                text = given.get(each.name) or self._argument(needed[each.name])
            elif each.default is not each.empty:
                is_positional = False
                continue
            else:
                is_none = allows_none(function.hints[each.name]) or each.name in converter.arguments
                text = "None" if is_none else self._invented(converter, each.name)
            written.append(text if is_positional and each.kind is not each.KEYWORD_ONLY else f"{each.name}={text}")
        if function.binding in (METHOD, PROPERTY):
            called = f"{written.pop(0)}.{function.own_name}"
        else:
            called = self.name(function.module, function.name.removesuffix(".__init__"))
        call = called if function.binding == PROPERTY else f"{called}({', '.join(written)})"
        return f"{self.module('asyncio')}.run({call})" if inspect.iscoroutinefunction(function.plain) else call

    def _invented(self, converter: PairedFunction, parameter: str) -> str:
        if "_pb2" in parameter and (modules := [e for e in list(sys.modules) if e.rpartition(".")[2] == parameter]):
            return self.module(modules[0])
        for cls in classes_in(converter.function.hints[parameter]):
            if cls is bool and not _ASKS_FOR_DATA.isdisjoint(words(parameter)):
                return "True"
            if (container := container_of(cls)) or cls in (str, bytes, int, float, bool):
                return repr((container or cls)())
            if isinstance(cls, enum.EnumType) and len(cls):
                return self.value(next(iter(cls)))
            record = None if inspect.isabstract(cls) else record_type(cls)
            if record and record.make is cls and not any(each.is_required for each in record.attributes.values()):
                return f"{self.cls(cls)}()"
        needed = "an instance" if parameter == "self" else f"`{parameter}`"
        raise SetupError(f"{converter.function.own_name} needs {needed}, which only a test that calls it could supply")


@cache
def _home_of(cls: Any) -> tuple[str, str]:
    """Returns its module and its name there. A stock class names the module that protoc meant, which may be wrong."""
    file = cls.DESCRIPTOR.file
    qualified = cls.DESCRIPTOR.full_name.removeprefix(f"{file.package}.")
    # Through `vars`, so as not to wake a module that imports lazily.
    modules = {name: vars(each) for name, each in list(sys.modules.items()) if type(each) is ModuleType}
    homes = [name for name, namespace in modules.items() if namespace.get("DESCRIPTOR") is file]
    for home in sorted(homes, key=lambda name: not name.endswith("_pb2")):
        if resolve(home, qualified) is cls:
            return home, qualified
    raise SetupError(f"no module has the class of {cls.DESCRIPTOR.full_name}")
