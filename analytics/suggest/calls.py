"""What every dialect of suggested calls shares. A method that returns a list gives statements."""

from __future__ import annotations

from collections.abc import Iterable

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import EnumValue, Field, Message
from protocov.analytics.text import printable

WRITER_OPERATIONS = {"singular": "set", "repeated": "add", "map": "put"}
_KEYS = {"string": '"x"', "bool": "True"}


class Calls:
    """Writes the calls that close one message's gaps. This base, for code that we cannot write, has none."""

    def __init__(self, message: Message, classes: list[Class]) -> None:
        self.message = message
        self.cls = message.class_name
        self.fields = {field.name: field for field in message.fields}
        self._accessors = grouped((method for each in classes for method in each.methods), lambda each: each.field)

    def use(self) -> list[str]:
        """Writes the first lines for a message that no test uses. Writing and reading each field follows."""
        return []

    def write(self, field: Field) -> list[str]:
        return []

    def read(self, field: Field) -> list[str]:
        return []

    def write_values(self, field: Field, values: list[EnumValue]) -> list[str]:
        return []

    def call(self, method: Method) -> list[str]:
        """Writes the calls that take a method's ordinary paths, the plainest first."""
        return []

    def take_branches(self, method: Method, source_lines: list[str]) -> list[str]:
        return self.call(method)[:1]

    def snippet(self, statements: Iterable[str]) -> str:
        return "\n".join(dict.fromkeys(statements))

    def accessor(self, field: Field, *operations: str) -> Method | None:
        """Returns the plainest accessor, of the first of these operations that the field has."""
        found = (each for each in self._accessors[field.name] if each.operation in operations)
        return min(found, key=lambda each: (operations.index(each.operation), len(each.name)), default=None)


class PythonCalls(Calls):
    def use(self) -> list[str]:
        return [] if self.fields else [f"{self.cls}()"]

    def snippet(self, statements: Iterable[str]) -> str:
        """Joins lines with the imports that they need, so that they run as they stand."""
        body = super().snippet(statements)
        if not body:
            return ""
        imports = {f"from {self.message.schema.module} import {self.cls.partition('.')[0]}"}
        imports.update(*(each.example_imports.splitlines() for each in self.fields.values() if each.example in body))
        marks = {"pytest.": "import pytest", "message_factory.": "from google.protobuf import message_factory"}
        imports.update(line for mark, line in marks.items() if mark in body)
        merged: dict[str, list[str]] = {}
        for line in sorted(imports, key=lambda line: (line.startswith("from "), line)):
            start, _, name = line.rpartition(" ")
            merged.setdefault(start, []).append(name)
        return "".join(f"{start} {', '.join(names)}\n" for start, names in merged.items()) + f"\n{body}"


def example_key(field: Field) -> str:
    """Returns a valid key of a map, in Python."""
    return _KEYS.get(field.key_kind, "1")


def comments(*lines: str) -> str:
    return "\n".join(f"# {printable(line)}" for line in lines)
