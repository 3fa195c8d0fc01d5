"""Recognizes generated classes by their methods' names, which shading the runtime does not change."""

from __future__ import annotations

import re
from collections.abc import Mapping

from protocov.analytics.model.code import Class
from protocov.analytics.model.items import Field, Message, SchemaFile
from protocov.codegen.names import snake_case

BUILDER = "$Builder"


def is_message(binary_name: str, classes: Mapping[str, Class]) -> bool:
    own, builder = (_names(classes.get(binary_name + suffix)) for suffix in ("", BUILDER))
    return {"getDefaultInstance", "parseFrom", "newBuilder"} <= own or {
        "buildPartial",
        "getDefaultInstanceForType",
    } <= builder


def is_other_generated(each: Class) -> bool:
    """An outer class or an enum."""
    return any(method.name in ("registerAllExtensions", "internalGetValueMap") for method in each.methods)


def inferred_message(
    schema: SchemaFile, binary_name: str, is_top_a_message: bool, builder: Class | None
) -> tuple[Message, dict[str, str]]:
    """The message, and the stem of each of its fields' accessors."""
    package, _, path = binary_name.rpartition("/")
    class_name = ".".join(path.split("$")[0 if is_top_a_message else 1 :])
    full_name = ".".join(filter(None, (package.replace("/", "."), class_name)))
    methods = _names(builder)
    cleared = (
        [m.name[5:] for m in builder.methods if m.name.startswith("clear") and m.signature[:2] == "()"]
        if builder
        else []
    )
    stems = [stem for stem in cleared if methods & {f"set{stem}", f"put{stem}", f"getMutable{stem}"}]
    numbered = _numbered(stems)
    fields: dict[str, Field] = {}
    stem_by_name = {}
    for stem in stems:
        plain, number = numbered.get(stem, (stem, 0))
        name = snake_case(plain) if snake_case(plain) not in fields else stem
        label = "map" if f"contains{stem}" in methods else "repeated" if f"addAll{stem}" in methods else "singular"
        marks = {"string": f"get{stem}Bytes", "enum": f"get{stem}Value", "message": f"get{stem}OrBuilder"}
        kind = next((kind for kind, mark in marks.items() if mark in methods and mark[3:] not in stems), "")
        kind = kind or ("message" if f"merge{stem}" in methods and stem != "From" else "")
        declared = kind if label == "singular" else f"{label} {kind}".strip()
        fields[name] = Field(
            schema=schema,
            owner=full_name,
            name=name,
            number=number,
            type=declared,
            label=label,
            value_kind=kind,
            has_presence=f"has{stem}" in methods,
        )
        stem_by_name[name] = stem
    return Message(schema, full_name, class_name, fields=list(fields.values())), stem_by_name


def _numbered(stems: list[str]) -> dict[str, tuple[str, int]]:
    """`Item7` beside `ItemCount8` is protoc keeping `item` and `item_count` apart."""
    split = {stem: (match[1], int(match[2])) for stem in stems if (match := re.fullmatch(r"(.*\D)(\d{1,9})", stem))}
    plain = {name for name, _ in split.values()}
    lists = {name for name in plain if plain & {f"{name}Count", f"{name}List"}}
    conflicting = lists | {name + suffix for name in lists for suffix in ("Count", "List")}
    return {stem: parts for stem, parts in split.items() if parts[0] in conflicting}


def _names(each: Class | None) -> set[str]:
    return {method.name for method in each.methods} if each else set()
