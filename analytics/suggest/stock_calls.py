"""Writes the calls that would close a gap in stock `_pb2` classes."""

from __future__ import annotations

import keyword

from protocov.analytics.model.items import EnumValue, Field
from protocov.analytics.suggest.calls import PythonCalls, example_key


class StockCalls(PythonCalls):
    def use(self) -> list[str]:
        first = next(iter(self.fields.values()), None)
        return self.write(first) + self.read(first) if first else [f"{self.cls}()"]

    def write(self, field: Field) -> list[str]:
        if field.value_kind == "message":
            ending = {
                "singular": ".SetInParent()",
                "repeated": ".add()",
                "map": f"[{example_key(field)}].SetInParent()",
            }
            return [self._fetch(field) + ending[field.label]]
        return [self._made_with(field, field.example)]

    def write_values(self, field: Field, values: list[EnumValue]) -> list[str]:
        return [self._made_with(field, f'"{value.name}"') for value in values]

    def read(self, field: Field) -> list[str]:
        if field.label != "singular":
            return [f"len({self._fetch(field)})"]
        return [f'{self.cls}().HasField("{field.name}")' if field.value_kind == "message" else self._fetch(field)]

    def _made_with(self, field: Field, value: str) -> str:
        whole = {"singular": value, "repeated": f"[{value}]", "map": f"{{{example_key(field)}: {value}}}"}[field.label]
        name = field.name
        return f'{self.cls}(**{{"{name}": {whole}}})' if keyword.iskeyword(name) else f"{self.cls}({name}={whole})"

    def _fetch(self, field: Field) -> str:
        name = field.name
        return f'getattr({self.cls}(), "{name}")' if keyword.iskeyword(name) else f"{self.cls}().{name}"
