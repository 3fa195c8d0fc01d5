"""Writes the calls that would close a gap in generated builders, down to each branch."""

from __future__ import annotations

from protocov.analytics.calls import KEYS, WRITER_OPERATIONS, Calls
from protocov.analytics.tables import Row


class BuilderCalls(Calls):
    def use(self) -> list[str]:
        first = next(iter(self.fields.values()), None)
        return [f"{self._filled([first] if first else [])}.build_partial().to_bytes()"]

    def write(self, field: Row, value: str = "") -> list[str]:
        step = self._writing_step(field, value)
        return [f"{self.cls}.new_builder(){step}"] if step else []

    def read(self, field: Row) -> list[str]:
        reader = self._accessor(field, "get", "has") if field["label"] == "singular" else self._accessor(field, "count")
        return [f"{self.cls}().{reader['name']}()"] if reader else []

    def call(self, method: Row) -> list[str]:
        field = self.fields.get(method["field"])
        if field is None:
            return self._whole_message_calls(method)
        arguments = ", ".join(self._arguments(method, field))
        needs_element = field["label"] != "singular" and arguments and method["operation"] not in ("add", "put")
        states = [[field]] if needs_element else [[]]
        if needs_element and field["label"] == "map":
            states.append([])
        return [
            f"{self._receiver(method, state)}.{method['name']}({arguments})" for state in states if field["example"]
        ]

    def provoke(self, method: Row) -> list[str]:
        name, field = method["name"], self.fields.get(method["field"])
        receiver = self._receiver(method, [])
        if name == "build":
            return [_raises("ValueError", f"{receiver}.build()")] * any(
                each["required"] for each in self.fields.values()
            )
        wrong = ["None"]
        if field:
            key = KEYS.get(field["key_kind"], "1")
            if "Mapping[" in method["display"]:
                wrong = ["{None: None}", f"{{{key}: None}}"]
            elif "Iterable[" in method["display"]:
                wrong = ["[None]"]
            elif ", " in method["display"]:
                wrong = ["0, None"] if field["label"] == "repeated" else ["None, None", f"{key}, None"]
                wrong = wrong[:1] if method["operation"] == "get" else wrong
        return [_raises("TypeError", f"{receiver}.{name}({each})") for each in wrong]

    def _arguments(self, method: Row, field: Row, value: str = "") -> list[str]:
        display, operation = method["display"], method["operation"]
        key = KEYS.get(field["key_kind"], "1") if field["label"] == "map" else "0"
        value = 'b"x"' if display.endswith("(bytes)") else value or field["example"]
        if display.endswith("()"):
            return []
        if "[" in display:
            return [f"{{{key}: {value}}}" if field["label"] == "map" else f"[{value}]"]
        if field["label"] == "singular" or operation == "add":
            return [value]
        return [key, value if operation in ("set", "put") else "None"] if ", " in display else [key]

    def _whole_message_calls(self, method: Row) -> list[str]:
        name, fields = method["name"], list(self.fields.values())
        receiver = self._receiver(method, [])
        stock = f"message_factory.GetMessageClass({self.cls}.get_descriptor())"
        if name == "__init__":
            return [receiver]
        if name == "build":
            return [f"{self._filled([each for each in fields if each['required']])}.build()"]
        if name == "merge_from":
            states = [[], [each for each in fields if not each["oneof"]], *([each] for each in fields if each["oneof"])]
            return [f"{receiver}.merge_from({self._filled(state)}.build_partial())" for state in states]
        if method["operation"] == "reflect" and name != "get_descriptor":
            if arguments := self._reflective_arguments(name):
                state = [self._first_list()] if name == "set_repeated_field" else []
                return [f"{self._filled(state)}.{name}({arguments})"]
            # The message has nothing of the kind, so the method can only refuse.
            arguments = ", ".join(['"no_such_name"', "0", "0"][: method["display"].count(",") + 1])
            return [_raises("ValueError", f"{receiver}.{name}({arguments})")]
        known = {"from_pb2": f"{stock}()", "merge_from_pb2": f"{stock}()", "to_pb2": stock}
        arguments = known.get(name, 'b""' if method["display"].endswith("(bytes)") else "")
        return [f"{receiver}.{name}({arguments})"]

    def _reflective_arguments(self, name: str) -> str:
        fields = [each for each in self.fields.values() if each["example"]]
        if name == "clear_oneof":
            return next((f'"{each["oneof"]}"' for each in fields if each["oneof"]), "")
        field = self._first_list() if "repeated" in name else next(iter(fields), None)
        if not field:
            return ""
        value = {"singular": field["example"], "repeated": "[]", "map": "{}"}[field["label"]]
        rest = {
            "set_field": [value],
            "set_repeated_field": ["0", field["example"]],
            "add_repeated_field": [field["example"]],
        }
        return ", ".join([f'"{field["name"]}"', *rest.get(name, [])])

    def _first_list(self) -> Row:
        return next((each for each in self.fields.values() if each["label"] == "repeated" and each["example"]), {})

    def _writing_step(self, field: Row, value: str = "") -> str:
        writer = self._accessor(field, WRITER_OPERATIONS[field["label"]])
        return (
            f".{writer['name']}({', '.join(self._arguments(writer, field, value))})"
            if writer and field["example"]
            else ""
        )

    def _filled(self, fields: list[Row]) -> str:
        return f"{self.cls}.new_builder()" + "".join(map(self._writing_step, fields))

    def _receiver(self, method: Row, fields: list[Row]) -> str:
        if method["class"] != self.cls:
            return self._filled(fields)
        return f"{self._filled(fields)}.build_partial()" if fields else f"{self.cls}()"


def _raises(error: str, statement: str) -> str:
    return f"with pytest.raises({error}):\n    {statement}"
