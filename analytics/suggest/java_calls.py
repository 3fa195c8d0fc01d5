"""Sketches the Java calls that would close a gap."""

from __future__ import annotations

from protocov.analytics.model.code import Method
from protocov.analytics.model.items import Field
from protocov.analytics.suggest.calls import WRITER_OPERATIONS, Calls

_PUBLIC = ("build", "buildPartial", "clear", "clone", "mergeFrom", "toBuilder")


class JavaCalls(Calls):
    def use(self) -> list[str]:
        first = next(iter(self.fields.values()), None)
        return self.write(first) if first else [f"{self.cls}.newBuilder().build();"]

    def write(self, field: Field) -> list[str]:
        return self._sketch(self.accessor(field, WRITER_OPERATIONS[field.label]))

    def read(self, field: Field) -> list[str]:
        return self._sketch(self.accessor(field, "get"))

    def call(self, method: Method) -> list[str]:
        return self._sketch(method) if method.field or method.name in _PUBLIC else []

    def _sketch(self, method: Method | None) -> list[str]:
        if method is None:
            return []
        receiver = "newBuilder()" if method.owner.is_builder else "getDefaultInstance()"
        types = method.display.partition("(")[2].rstrip(")")
        return [f"{self.cls}.{receiver}.{method.name}({f'/* {types} */' if types else ''});"]
