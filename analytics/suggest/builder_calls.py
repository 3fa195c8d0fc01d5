"""Writes the calls that would close a gap in generated builders, down to each branch."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from protocov.analytics.model.code import Method
from protocov.analytics.model.items import EnumValue, Field
from protocov.analytics.model.lines import method_lines
from protocov.analytics.suggest.calls import WRITER_OPERATIONS, PythonCalls, example_key


class _Parameters(NamedTuple):
    number: int
    take_collection: bool
    take_bytes: bool


class BuilderCalls(PythonCalls):
    def use(self) -> list[str]:
        return [f"{self._filled(list(self.fields.values())[:1])}.build_partial().to_bytes()"]

    def write(self, field: Field, value: str = "") -> list[str]:
        step = self._writing_step(field, value)
        return [f"{self.cls}.new_builder(){step}"] if step else []

    def write_values(self, field: Field, values: list[EnumValue]) -> list[str]:
        return [f"{line}  # {value.name}" for value in values for line in self.write(field, str(value.number))]

    def read(self, field: Field) -> list[str]:
        reader = self.accessor(field, "get", "has") if field.label == "singular" else self.accessor(field, "count")
        return [f"{self.cls}().{reader.name}()"] if reader else []

    def call(self, method: Method) -> list[str]:
        field = self.fields.get(method.field)
        if field is None:
            return self._whole_message_calls(method)
        if not field.example:
            return []
        arguments = ", ".join(self._arguments(method, field))
        needs_element = field.label != "singular" and arguments and method.operation not in ("add", "put")
        states = [[field]] if needs_element else [[]]
        if needs_element and field.label == "map":
            states.append([])
        return [f"{self._receiver(method, state)}.{method.name}({arguments})" for state in states]

    def take_branches(self, method: Method, source_lines: list[str]) -> list[str]:
        targets = [target for status in method_lines(method).values() for target in status.not_taken]
        raising = [each for each in targets if source_lines[each - 1].lstrip().startswith("raise ")]
        ordinary_calls = self.call(method) if len(raising) < len(targets) else []
        return ordinary_calls + (self._provoke(method) if raising else [])

    def _provoke(self, method: Method) -> list[str]:
        """Writes the calls that take a method's paths that raise."""
        receiver = self._receiver(method, [])
        if method.name == "build":
            return [_raises("ValueError", f"{receiver}.build()")] if self._required() else []
        return [_raises("TypeError", f"{receiver}.{method.name}({each})") for each in self._wrong_arguments(method)]

    def _wrong_arguments(self, method: Method) -> list[str]:
        field, parameters = self.fields.get(method.field), _parameters(method.display)
        if field is None:
            return ["None"]
        if parameters.take_collection:
            return ["{None: None}", f"{{{example_key(field)}: None}}"] if field.label == "map" else ["[None]"]
        if parameters.number < 2:
            return ["None"]
        if field.label == "repeated":
            return ["0, None"]
        return ["None, None"] if method.operation == "get" else ["None, None", f"{example_key(field)}, None"]

    def _arguments(self, method: Method, field: Field, value: str = "") -> list[str]:
        parameters = _parameters(method.display)
        key = example_key(field) if field.label == "map" else "0"
        value = 'b"x"' if parameters.take_bytes else value or field.example
        if not parameters.number:
            return []
        if parameters.take_collection:
            return [f"{{{key}: {value}}}" if field.label == "map" else f"[{value}]"]
        if field.label == "singular" or method.operation == "add":
            return [value]
        if parameters.number == 1:
            return [key]
        return [key, value if method.operation in ("set", "put") else "None"]

    def _whole_message_calls(self, method: Method) -> list[str]:
        name, fields, parameters = method.name, list(self.fields.values()), _parameters(method.display)
        receiver = self._receiver(method, [])
        stock = f"message_factory.GetMessageClass({self.cls}.get_descriptor())"
        if name == "__init__":
            return [receiver]
        if name == "build":
            return [f"{self._filled(self._required())}.build()"]
        if name == "merge_from":
            states = [[], [each for each in fields if not each.oneof], *([each] for each in fields if each.oneof)]
            return [f"{receiver}.merge_from({self._filled(state)}.build_partial())" for state in states]
        if method.operation == "reflect" and name != "get_descriptor":
            if arguments := self._reflective_arguments(name):
                state = self._lists()[:1] if name == "set_repeated_field" else []
                return [f"{self._filled(state)}.{name}({arguments})"]
            # The message has nothing of the kind, so the method can only refuse.
            arguments = ", ".join(['"no_such_name"', "0", "0"][: parameters.number])
            return [_raises("ValueError", f"{receiver}.{name}({arguments})")]
        known = {"from_pb2": f"{stock}()", "merge_from_pb2": f"{stock}()", "to_pb2": stock}
        arguments = known.get(name, 'b""' if parameters.take_bytes else "")
        return [f"{receiver}.{name}({arguments})"]

    def _reflective_arguments(self, name: str) -> str:
        fields = [each for each in self.fields.values() if each.example]
        if name == "clear_oneof":
            return next((f'"{each.oneof}"' for each in fields if each.oneof), "")
        field = next(iter(self._lists() if "repeated" in name else fields), None)
        if field is None:
            return ""
        value = {"singular": field.example, "repeated": "[]", "map": "{}"}[field.label]
        rest = {"set_field": [value], "set_repeated_field": ["0", field.example], "add_repeated_field": [field.example]}
        return ", ".join([f'"{field.name}"', *rest.get(name, [])])

    def _lists(self) -> list[Field]:
        return [each for each in self.fields.values() if each.label == "repeated" and each.example]

    def _required(self) -> list[Field]:
        return [each for each in self.fields.values() if each.required]

    def _writing_step(self, field: Field, value: str = "") -> str:
        writer = self.accessor(field, WRITER_OPERATIONS[field.label])
        if not (writer and field.example):
            return ""
        return f".{writer.name}({', '.join(self._arguments(writer, field, value))})"

    def _filled(self, fields: list[Field]) -> str:
        return f"{self.cls}.new_builder()" + "".join(map(self._writing_step, fields))

    def _receiver(self, method: Method, fields: list[Field]) -> str:
        if method.owner.name != self.cls:
            return self._filled(fields)
        return f"{self._filled(fields)}.build_partial()" if fields else f"{self.cls}()"


@cache
def _parameters(display: str) -> _Parameters:
    """Reads the types in `name(type, type)`, which is all that a run has. A collection is always the only one."""
    types = display.partition("(")[2].removesuffix(")")
    if "[" in types:
        return _Parameters(1, take_collection=True, take_bytes=False)
    return _Parameters(len(types.split(", ")) if types else 0, take_collection=False, take_bytes=types == "bytes")


def _raises(error: str, statement: str) -> str:
    return f"with pytest.raises({error}):\n    {statement}"
