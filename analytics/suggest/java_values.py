"""Java expressions for the arguments of generated methods. Every class is named in full, so none needs an import."""

from __future__ import annotations

from collections.abc import Iterable

from protocov.analytics.model.code import Method
from protocov.analytics.model.items import Field, Message
from protocov.analytics.model.jvm_names import parameter_types
from protocov.analytics.suggest.calls import WRITER_OPERATIONS

_LITERALS = {"boolean": "true", "int": "1", "long": "1L", "float": "1.5f", "double": "1.5", "java.lang.String": '"x"'}


def value_of(java_type: str, value_kind: str) -> str:
    """Writes a value of a Java type. `value_kind` tells an enum from a message, which their names do not."""
    if java_type in _LITERALS:
        return _LITERALS[java_type]
    if is_byte_string(java_type):
        return f'{java_type}.copyFromUtf8("x")'
    return f"{java_type}.values()[0]" if value_kind == "enum" else f"{java_type}.getDefaultInstance()"


def is_scalar(java_type: str) -> bool:
    return java_type in _LITERALS or is_byte_string(java_type)


def is_byte_string(java_type: str) -> bool:
    """Tells whether a type is ByteString, in any package, since the runtime may be shaded."""
    return java_type.endswith(".ByteString")


def plain_writers(message: Message, builder_methods: Iterable[Method]) -> dict[Field, Method]:
    """Returns each field's `setX(value)`, `addX(value)` or `putX(key, value)`."""
    fields = {field.name: field for field in message.fields}
    writers: dict[Field, Method] = {}
    # Of `setX`, `setXBytes` and `setXValue`, the shortest name comes last and wins.
    for method in sorted(builder_methods, key=lambda method: len(method.name), reverse=True):
        field = fields.get(method.field)
        if field and method.operation == WRITER_OPERATIONS[field.label] and takes_one_value(method, field):
            writers[field] = method
    return writers


def takes_one_value(method: Method, field: Field) -> bool:
    """Tells whether a method takes one value, with its key for a map: no index, and no Builder."""
    types = parameter_types(method.signature)
    return len(types) == (2 if field.label == "map" else 1) and not types[-1].endswith(".Builder")
