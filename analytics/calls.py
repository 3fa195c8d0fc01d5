"""Writes the calls that would close a gap: runnable Python for `_pb2` classes, and a sketch for Java."""

from __future__ import annotations

import keyword
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from protocov.analytics.tables import Row

KEYS = {"string": '"x"', "bool": "True"}
WRITER_OPERATIONS = {"singular": "set", "repeated": "add", "map": "put"}


@dataclass(frozen=True)
class Calls(ABC):
    """For one message. A method that returns a list gives statements; `snippet` adds their imports."""

    message: Row
    fields: dict[str, Row]
    accessors: dict[str, list[Row]]  # by field

    @property
    def cls(self) -> str:
        return str(self.message["class_name"])

    @abstractmethod
    def use(self) -> list[str]:
        """Something to do with a message that no test uses."""

    @abstractmethod
    def write(self, field: Row, value: str = "") -> list[str]:
        """`value` replaces the example."""

    @abstractmethod
    def read(self, field: Row) -> list[str]:
        """Asks for the field on a default instance."""

    def call(self, method: Row) -> list[str]:
        """Its ordinary paths, the plainest first."""
        return []

    def provoke(self, method: Row) -> list[str]:
        """Its paths that raise."""
        return []

    def snippet(self, statements: Iterable[str]) -> str:
        body = "\n".join(dict.fromkeys(statements))
        if not body:
            return ""
        imports = {f"from {self.message['module']} import {self.cls.partition('.')[0]}"}
        imports.update(
            *(each["example_imports"].splitlines() for each in self.fields.values() if each["example"] in body)
        )
        marks = {"pytest.": "import pytest", "message_factory.": "from google.protobuf import message_factory"}
        imports.update(line for mark, line in marks.items() if mark in body)
        merged: dict[str, list[str]] = {}
        for line in sorted(imports, key=lambda line: (line[0] != "i", line)):
            start, _, name = line.rpartition(" ")
            merged.setdefault(start, []).append(name)
        return "".join(f"{start} {', '.join(names)}\n" for start, names in merged.items()) + f"\n{body}"

    def _accessor(self, field: Row, *operations: str) -> Row | None:
        found = (each for each in self.accessors.get(field["name"], ()) if each["operation"] in operations)
        return min(found, key=lambda each: (operations.index(each["operation"]), len(each["name"])), default=None)


class StockCalls(Calls):
    def use(self) -> list[str]:
        first = next(iter(self.fields.values()), None)
        return self.write(first) + self.read(first) if first else [f"{self.cls}()"]

    def write(self, field: Row, value: str = "") -> list[str]:
        key, value = KEYS.get(field["key_kind"], "1"), value or field["example"]
        if field["kind"] == "message":
            ending = {"singular": ".SetInParent()", "repeated": ".add()", "map": f"[{key}].SetInParent()"}
            return [self._fetch(field) + ending[field["label"]]]
        whole = {"singular": value, "repeated": f"[{value}]", "map": f"{{{key}: {value}}}"}[field["label"]]
        name = field["name"]
        return [f'{self.cls}(**{{"{name}": {whole}}})' if keyword.iskeyword(name) else f"{self.cls}({name}={whole})"]

    def read(self, field: Row) -> list[str]:
        if field["label"] != "singular":
            return [f"len({self._fetch(field)})"]
        return [f'{self.cls}().HasField("{field["name"]}")' if field["kind"] == "message" else self._fetch(field)]

    def _fetch(self, field: Row) -> str:
        name = field["name"]
        return f'getattr({self.cls}(), "{name}")' if keyword.iskeyword(name) else f"{self.cls}().{name}"


class JavaCalls(Calls):
    def use(self) -> list[str]:
        first = next(iter(self.fields.values()), None)
        return self.write(first) if first else [f"{self.cls}.newBuilder().build();"]

    def write(self, field: Row, value: str = "") -> list[str]:
        return self._sketch(self._accessor(field, WRITER_OPERATIONS[field["label"]]))

    def read(self, field: Row) -> list[str]:
        return self._sketch(self._accessor(field, "get"))

    def call(self, method: Row) -> list[str]:
        is_public = method["field"] or method["name"] in (
            "build",
            "buildPartial",
            "clear",
            "clone",
            "mergeFrom",
            "toBuilder",
        )
        return self._sketch(method) if is_public else []

    def snippet(self, statements: Iterable[str]) -> str:
        return "\n".join(dict.fromkeys(statements))

    def _sketch(self, method: Row | None) -> list[str]:
        if method is None:
            return []
        receiver = "newBuilder()" if method["class"].endswith(".Builder") else "getDefaultInstance()"
        types = method["display"].partition("(")[2].rstrip(")")
        return [f"{self.cls}.{receiver}.{method['name']}({f'/* {types} */' if types else ''});"]
