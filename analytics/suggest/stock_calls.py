"""Writes the calls that would close a gap in stock `_pb2` and proto-plus classes. Each gives the field a value."""

from __future__ import annotations

import keyword

from protocov.analytics.model.items import EnumValue, Field
from protocov.analytics.suggest.calls import PythonCalls, example_key

# proto-plus takes a list of these for a single one, so they are appended.
_JSON_TYPES = ("google.protobuf.Struct", "google.protobuf.Value")


class ProtoPlusCalls(PythonCalls):
    def write(self, field: Field) -> list[str]:
        if _must_be_appended(field):
            return [f"{_attribute(f'{self.cls}()', field)}.append({field.example})"]
        return [self._made_with(field, self._example(field))]

    def write_values(self, field: Field, values: list[EnumValue]) -> list[str]:
        if len(values) == 1:
            return [self._made_with(field, f'"{values[0].name}"')]
        names = ", ".join(f'"{value.name}"' for value in values)
        return [f"for value in ({names}):\n    {self._made_with(field, 'value')}"]

    def read(self, field: Field) -> list[str]:
        if _must_be_appended(field):
            values = _attribute("message", field)
            return [f"message = {self.cls}()\n{values}.append({field.example})\nlen({values})"]
        value = _attribute(self._made_with(field, self._example(field)), field)
        return [value if field.label == "singular" else f"len({value})"]

    def _example(self, field: Field) -> str:
        return field.example or "{}"

    def _made_with(self, field: Field, value: str) -> str:
        whole = {"singular": value, "repeated": f"[{value}]", "map": f"{{{example_key(field)}: {value}}}"}[field.label]
        name = field.name
        return f'{self.cls}(**{{"{name}": {whole}}})' if keyword.iskeyword(name) else f"{self.cls}({name}={whole})"


class StockCalls(ProtoPlusCalls):
    """Calls for `_pb2` classes. They fill sub-messages in place, since versions differ on a dict argument."""

    def write(self, field: Field) -> list[str]:
        return [_filling(f"{self.cls}()", field)] if field.value_kind == "message" else super().write(field)

    def read(self, field: Field) -> list[str]:
        if field.value_kind != "message":
            return super().read(field)
        is_singular = field.label == "singular"
        asking = f'message.HasField("{field.name}")' if is_singular else f"len({_attribute('message', field)})"
        return [f"message = {self.cls}()\n{_filling('message', field)}\n{asking}"]


def _must_be_appended(field: Field) -> bool:
    return field.label == "repeated" and field.type_name in _JSON_TYPES


def _filling(message: str, field: Field) -> str:
    endings = {"singular": ".SetInParent()", "repeated": ".add()", "map": f"[{example_key(field)}].SetInParent()"}
    return _attribute(message, field) + endings[field.label]


def _attribute(message: str, field: Field) -> str:
    return f'getattr({message}, "{field.name}")' if keyword.iskeyword(field.name) else f"{message}.{field.name}"
