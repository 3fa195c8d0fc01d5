"""Recognizes generated classes by their methods' names, which shading the runtime does not change."""

from __future__ import annotations

import re
from collections.abc import Mapping

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import Field, Message, SchemaFile
from protocov.analytics.model.jvm_names import source_name
from protocov.codegen.names import snake_case
from protocov.collectors.indexing.jvm.java_names import BUILDER

_OF_A_MESSAGE = {"getDefaultInstance", "parseFrom", "newBuilder"}
_OF_A_BUILDER = {"buildPartial", "getDefaultInstanceForType"}
_BUILDER_TAKEN = re.compile(r"\(L([^;]*)\$Builder;\)V")
_LAST_CLASS_TAKEN = re.compile(r"L([^;]*);\)")


def is_message(binary_name: str, classes: Mapping[str, Class]) -> bool:
    own, builder = classes.get(binary_name), classes.get(binary_name + BUILDER)
    return _names(own) >= _OF_A_MESSAGE or _names(builder) >= _OF_A_BUILDER


def is_other_generated(each: Class) -> bool:
    """Returns whether the class is a generated outer class or enum, or Kotlin's DSL."""
    is_outer_or_enum = any(method.name in ("registerAllExtensions", "internalGetValueMap") for method in each.methods)
    return is_outer_or_enum or bool(message_of_dsl(each))


def message_of_dsl(each: Class) -> str:
    """Returns the binary name of the message that this class of Kotlin's DSL builds, or else ""."""
    made_from = (method.signature for method in each.methods if method.name == "<init>")
    builders = (_BUILDER_TAKEN.fullmatch(one) for one in made_from) if each.binary_name.endswith("Kt$Dsl") else ()
    return next((match[1] for match in builders if match), "")


def inferred_message(
    schema: SchemaFile, binary_name: str, has_outer_class: bool, builder: Class | None, classes: Mapping[str, Class]
) -> tuple[Message, dict[str, str]]:
    """Returns the message, and the stem of each field's accessors. `classes` are those of the whole report."""
    package, _, path = binary_name.rpartition("/")
    class_name = source_name(path.partition("$")[2] if has_outer_class else path)
    message = Message(schema, source_name(f"{package}/{class_name}") if package else class_name, class_name)
    # Of overloads, the first is kept: protoc puts the plainest first.
    methods = {method.name: method for method in reversed(builder.methods)} if builder else {}
    stems = _stems(builder, methods) if builder else []
    numbered = _numbered(stems)
    stem_by_name: dict[str, str] = {}
    for stem in stems:
        plain, number = numbered.get(stem, (stem, 0))
        name = snake_case(plain)
        if name in stem_by_name:
            name = stem
        stem_by_name[name] = stem
        label, kind = _label(stem, methods), _kind_by_names(stem, methods, stems)
        field = Field(
            schema=schema,
            owner=message.name,
            name=name,
            number=number,
            type=kind if label == "singular" else f"{label} {kind}".strip(),
            label=label,
            value_kind=kind or _kind_by_types(stem, label, methods, classes),
            has_presence=f"has{stem}" in methods,
        )
        message.fields.append(field)
    return message, stem_by_name


def _stems(builder: Class, methods: Mapping[str, Method]) -> list[str]:
    """Returns the stem of each field's accessors. A oneof can be cleared too, but only a field can be written."""
    cleared = (
        method.name.removeprefix("clear")
        for method in builder.methods
        if method.name.startswith("clear") and method.signature.startswith("()")
    )
    return [stem for stem in cleared if any(verb + stem in methods for verb in ("set", "put", "getMutable"))]


def _label(stem: str, methods: Mapping[str, Method]) -> str:
    if f"contains{stem}" in methods:
        return "map"
    return "repeated" if f"addAll{stem}" in methods else "singular"


def _kind_by_names(stem: str, methods: Mapping[str, Method], stems: list[str]) -> str:
    for kind, ending in (("string", "Bytes"), ("enum", "Value"), ("message", "OrBuilder")):
        # `getNoteBytes` says nothing of `note` if there is a field `note_bytes`.
        if f"get{stem}{ending}" in methods and stem + ending not in stems:
            return kind
    return "message" if f"merge{stem}" in methods and stem != "From" else ""


def _kind_by_types(stem: str, label: str, methods: Mapping[str, Method], classes: Mapping[str, Class]) -> str:
    """Guesses the kind of a closed enum, a map's values or a lite list of messages. Returns "" for a scalar."""
    writer = methods.get(f"put{stem}" if label == "map" else f"set{stem}")
    taken = _LAST_CLASS_TAKEN.search(writer.signature) if writer else None
    if writer is None or taken is None or taken[1].endswith(("java/lang/String", "/ByteString")):
        return ""
    if label == "map":
        is_enum = "internalGetValueMap" in _names(classes.get(taken[1]))
        return "enum" if is_enum else "message"
    takes_builder = any(each.name == writer.name and f"{BUILDER};)" in each.signature for each in writer.owner.methods)
    return "message" if takes_builder else "enum"


def _numbered(stems: list[str]) -> dict[str, tuple[str, int]]:
    """Finds the stems that protoc numbered to keep apart, as `Item7` and `ItemCount8` for `item` and `item_count`."""
    split = {stem: (match[1], int(match[2])) for stem in stems if (match := re.fullmatch(r"(.*\D)(\d{1,9})", stem))}
    plain = {name for name, _ in split.values()}
    lists = {name for name in plain if plain & {f"{name}Count", f"{name}List"}}
    conflicting = lists | {name + suffix for name in lists for suffix in ("Count", "List")}
    return {stem: (name, number) for stem, (name, number) in split.items() if name in conflicting}


def _names(each: Class | None) -> set[str]:
    return {method.name for method in each.methods} if each else set()
