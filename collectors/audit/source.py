"""Writes classes and values as Python source, and keeps the imports that they need."""

from __future__ import annotations

import datetime
import decimal
import enum
import keyword
import math
import pathlib
import pickle
import sys
import uuid
from functools import cache
from types import ModuleType
from typing import Any

from google.protobuf import text_format

from protocov.collectors.audit.halves import resolve
from protocov.collectors.audit.import_lines import import_lines
from protocov.collectors.message_classes import BUILDER, GENERATED, PROTO_PLUS, STOCK, kind_of, storage_of
from protocov.collectors.roundtrip.drafts import Collection, Draft, Drafting, build, is_empty

_VARIABLES = ("record", "message", "sent", "back", "write", "read", "RoundTrip")
# The repr of these is source, given this import.
_IMPORTS_FOR_REPR = {
    **dict.fromkeys((datetime.date, datetime.time, datetime.timedelta), "import datetime"),
    decimal.Decimal: "from decimal import Decimal",
    uuid.UUID: "from uuid import UUID",
}


class CannotCall(Exception):
    pass


class Source:
    def __init__(self, imports: dict[str, str] | None = None) -> None:
        self.imports = {} if imports is None else imports  # the statement that binds each name

    def import_lines(self) -> list[str]:
        return import_lines(self.imports.values())

    def name(self, module: str, qualified: str) -> str:
        """How to spell it, which adds an import. Records and messages often share a name."""
        if module == "builtins":
            return qualified
        top, dot, rest = qualified.partition(".")
        parts = [part.strip("_") for part in module.split(".")]
        for alias in [top, *("_".join([*parts[-count:], top]) for count in range(1, len(parts) + 1))]:
            line = f"from {module} import {top}" + ("" if alias == top else f" as {alias}")
            if alias not in _VARIABLES and self.imports.setdefault(alias, line) == line:
                break
        return alias + dot + rest

    def cls(self, cls: Any) -> str:
        if kind_of(cls) != STOCK:
            return self.name(cls.__module__, cls.__qualname__)
        home, qualified = _home_of(cls)
        package, _, module = home.rpartition(".")
        if not package:
            self.imports[module] = f"import {module}"
        return f"{self.name(package, module) if package else module}.{qualified}"

    def message(self, cls: Any, data: Any) -> str:
        """The stock message `data`, as an instance of `cls`."""
        name, kind = self.cls(cls), kind_of(cls)
        if not data.ListFields():
            return f"{name}()"
        if kind in (GENERATED, BUILDER):
            return f"{name}.parse_from({data.SerializePartialToString()!r})"
        text = text_format.MessageToString(data, as_one_line=True, as_utf8=True)
        parse = self.name("google.protobuf", "text_format.Parse")
        return (
            f"{name}.wrap({parse}({text!r}, {name}.pb()()))" if kind == PROTO_PLUS else f"{parse}({text!r}, {name}())"
        )

    def value(self, value: Any) -> str:
        """Of a plain value, or of a draft."""
        if value is None or type(value) in (bool, int, str, bytes, bytearray):
            return repr(value)
        if type(value) is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if isinstance(value, type):
            return self.cls(value)
        if isinstance(value, enum.Enum):
            return f"{self.cls(type(value))}[{value.name!r}]"
        if isinstance(value, Draft):
            return self._record(value)
        if isinstance(value, Collection):
            return self._collection(value)
        if kind_of(type(value)):
            return self.message(type(value), storage_of(value))
        if isinstance(value, pathlib.PurePath):
            return f"{self.name('pathlib', 'Path')}({str(value)!r})"
        for cls, line in _IMPORTS_FOR_REPR.items():
            if isinstance(value, cls) and type(value).__module__ == cls.__module__ and "zoneinfo" not in repr(value):
                self.imports[line.split()[-1]] = line
                return repr(value)
        return f"{self.name('pickle', 'loads')}({pickle.dumps(value)!r})"

    def argument(self, value: Any) -> str:
        """As a constructor's call if that gives an equal object, since a pickle tells a reader nothing."""
        try:
            trial = Source(dict(self.imports))
            text = trial.value(Drafting(None).snapshot(value))
            made = eval(text, trial.namespace())
            if type(made) is type(value) and (made == value or vars(made) == vars(value)):
                self.imports.update(trial.imports)
                return text
        except Exception:
            pass  # the pickle will do
        return f"{self.name('pickle', 'loads')}({pickle.dumps(value)!r})"

    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {}
        exec("\n".join(self.import_lines()), namespace)
        return namespace

    def _record(self, draft: Draft) -> str:
        shape = draft.shape
        maker = self.cls(shape.cls) + ("" if shape.make is shape.cls else f".{shape.make.__name__}")
        given = [(shape.attributes[name], value) for name, value in draft.values.items()]
        if any(not each.parameter and not is_empty(value) for each, value in given):
            return f"{self.name('pickle', 'loads')}({pickle.dumps(build(draft))!r})"
        needed = [
            (each.parameter, value) for each, value in given if each.parameter and (each.required or value is not None)
        ]
        keywords = [
            f"{name}={self.value(value)}"
            if name.isidentifier() and not keyword.iskeyword(name)
            else f"**{{{name!r}: {self.value(value)}}}"
            for name, value in needed
        ]
        return f"{maker}({', '.join(keywords)})"

    def _collection(self, collection: Collection) -> str:
        if collection.cls is dict:
            return "{" + ", ".join(f"{self.value(key)}: {self.value(item)}" for key, item in collection.items) + "}"
        listed = "[" + ", ".join(map(self.value, collection.items)) + "]"
        return listed if collection.cls is list else f"{collection.cls.__name__}({listed})"


@cache
def _home_of(cls: Any) -> tuple[str, str]:
    """Its module and its name there. A stock class names the module that protoc meant it for, which may be wrong."""
    file = cls.DESCRIPTOR.file
    qualified = cls.DESCRIPTOR.full_name.removeprefix(f"{file.package}.")
    # Through `vars`, so as not to wake a module that imports lazily.
    modules = {name: vars(each) for name, each in list(sys.modules.items()) if type(each) is ModuleType}
    homes = [name for name, namespace in modules.items() if namespace.get("DESCRIPTOR") is file]
    for home in sorted(homes, key=lambda name: not name.endswith("_pb2")):
        if resolve(home, qualified) is cls:
            return home, qualified
    raise CannotCall(f"no module has the class of {cls.DESCRIPTOR.full_name}")
