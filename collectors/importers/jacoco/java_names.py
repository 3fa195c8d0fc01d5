"""The names that protoc gives to Java classes and accessors."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from protocov.analytics.model.items import Field
from protocov.codegen.model import File


class Accessor(NamedTuple):
    operation: str
    use: str  # what a hit says of the field; empty for a helper
    is_certain: bool  # generated code never calls it, so a hit is the user's


_HELPER = Accessor("other", "", False)


def camel_case(name: str) -> str:
    """A letter is capitalized after anything that is not a letter: `line2_text` gives `Line2Text`."""
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z]+|\d+", name))


def class_prefixes(file: File) -> list[str]:
    """What may stand before a message's own name in its binary name. Versions of protoc differ on the default."""
    options = file.proto.options
    package = (options.java_package if options.HasField("java_package") else file.package).replace(".", "/")
    folder = f"{package}/" if package else ""
    if options.java_multiple_files:
        return [folder]
    default = camel_case(file.name.rpartition("/")[2].removesuffix(".proto"))
    outers = [options.java_outer_classname or default + suffix for suffix in ("", "OuterClass", "Proto")]
    # From edition 2024 each message chooses whether it is nested in the outer class.
    return [f"{folder}{outer}$" for outer in outers] + [folder] * (file.proto.syntax == "editions")


def stem_of(field: Field, methods: Collection[str]) -> str:
    """protoc marks a reserved name with `_`, and both sides of a conflict with their numbers.

    Which names those are has changed between its versions, so the class itself is asked.
    """
    names = [camel_case(field.name)]
    if field.name == (group := field.type_name.rpartition(".")[2]).lower():
        names.append(camel_case(group))
    suffixes = ("", "_", str(field.number), f"_{field.number}")
    stems = [prefix + name + suffix for name in names for suffix in suffixes for prefix in ("", "_")]
    getter = "get{}" if field.label == "singular" else "get{}Count"
    found = (stem for pattern in ("clear{}", getter) for stem in stems if pattern.format(stem) in methods)
    return next(found, stems[0])


def accessors(field: Field, stem: str) -> Iterator[tuple[str, Accessor]]:
    for pattern, accessor in _patterns(field.label, field.value_kind).items():
        yield pattern.format(stem), accessor


@cache
def _patterns(label: str, kind: str) -> dict[str, Accessor]:
    """Which calls are certain follows from what equals, toString, mergeFrom and TextFormat call themselves."""
    table: dict[str, Accessor] = {"clear{}": Accessor("clear", "clear", False)}

    def add(operation: str, patterns: str, certain: bool = False, use: str = "") -> None:
        table.update(dict.fromkeys(patterns.split(), Accessor(operation, use or operation, certain)))

    if label == "map":
        add("get", "get{} get{}Map get{}OrDefault get{}OrThrow", certain=True)
        add("get", "getMutable{} getMutable{}Map", certain=True, use="put")
        add("count", "get{}Count")
        add("contains", "contains{}", certain=True)
        add("put", "put{} putAll{} put{}BuilderIfAbsent", certain=True)
        add("remove", "remove{}", certain=True)
        if kind == "enum":
            add("get", "get{}Value get{}ValueMap get{}ValueOrDefault get{}ValueOrThrow", certain=True)
            add("get", "getMutable{}Value getMutable{}ValueMap", certain=True, use="put")
            add("put", "put{}Value putAll{}Value", certain=True)
        return table | dict.fromkeys(("internalGet{}", "internalGetMutable{}"), _HELPER)
    add("get", "get{}")
    add("set", "set{}")
    if label == "repeated":
        add("get", "get{}List")
        add("count", "get{}Count")
        add("add", "add{}")
        add("add", "addAll{}", certain=True)
        add("remove", "remove{}", certain=True)
        table["ensure{}IsMutable"] = _HELPER
    else:
        add("has", "has{}")
    if kind == "string":
        add("get", "get{}Bytes")
        add("set", "set{}Bytes", certain=True)
        add("add", "add{}Bytes", certain=True)
    elif kind == "enum":
        add("get", "get{}Value get{}ValueList")
        add("set", "set{}Value")
        add("add", "add{}Value addAll{}Value")
    elif kind == "message":
        add("get", "get{}OrBuilder get{}OrBuilderList")
        add("get", "get{}Builder get{}BuilderList", use="merge")
        add("add", "add{}Builder")
        add("merge", "merge{}")
        table |= dict.fromkeys(("get{}FieldBuilder", "internalGet{}FieldBuilder"), _HELPER)
    return table


def whole_message_operation(name: str, descriptor: str) -> str:
    if name.startswith("buildPartial") or name == "build":
        return "build"
    if name.startswith("parse") or (name == "mergeFrom" and "CodedInputStream;" in descriptor):
        return "parse"
    if name in ("mergeFrom", "mergeUnknownFields"):
        return "merge"
    if name in ("writeTo", "getSerializedSize"):
        return "serialize"
    if "Descriptors$" in descriptor:
        return "reflect"
    return "clear" if name.startswith("clear") else "other"
