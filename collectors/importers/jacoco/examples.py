"""Writes Java expressions for the values that take a schema, since a method's descriptor cannot suggest them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from protocov.analytics.model.code import Method
from protocov.analytics.model.items import Field
from protocov.analytics.model.jvm_names import parameter_types
from protocov.analytics.suggest.java_values import plain_writers, value_of
from protocov.codegen.model import File
from protocov.collectors.importers.jacoco.message_code import MessageCode

# protoc renames a constant that is one of Java's keywords, and those are in lower case.
_KEPT_NAME = re.compile(r"[A-Z]\w*")
_MAX_DEPTH = 4  # required fields can multiply at every level, or form a cycle


class JavaExamples:
    """Spells an enum's constant by name, and a message with its required fields set so that `build` accepts it."""

    def __init__(self, files: Iterable[File], messages: Sequence[MessageCode]) -> None:
        self._constants = {}
        for file in files:
            for enum in file.all_enums():
                chosen = next((each for each in enum.values if each.number), enum.values[0])
                self._constants[enum.full_name] = chosen.name
        self._messages = {code.message.name: code.message for code in messages}
        self._writers: dict[Field, Method] = {}
        for code in messages:
            self._writers |= plain_writers(code.message, code.builder_methods)

    def add(self) -> None:
        for field in self._writers:
            field.example = self._example(field, _MAX_DEPTH)

    def _example(self, field: Field, depth: int) -> str:
        if field.value_kind == "enum":
            constant = self._constants.get(field.type_name, "")
            return f"{self._type_of(field)}.{constant}" if _KEPT_NAME.fullmatch(constant) else ""
        message = self._messages.get(field.type_name)
        required = [each for each in message.fields if each.required and each in self._writers] if message else []
        if not (required and depth):
            return ""
        setters = "".join(f".{self._writers[each].name}({self._value(each, depth - 1)})" for each in required)
        return f"{self._type_of(field)}.newBuilder(){setters}.buildPartial()"

    def _value(self, field: Field, depth: int) -> str:
        return self._example(field, depth) or value_of(self._type_of(field), field.value_kind)

    def _type_of(self, field: Field) -> str:
        return parameter_types(self._writers[field].signature)[-1]
