"""Derives the names that protoc gives to Java classes and accessors."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from protocov.analytics.model.items import Field
from protocov.codegen.model import File

BUILDER = "$Builder"


class Accessor(NamedTuple):
    pattern: str  # its name, with {} for the field's stem
    operation: str
    use: str  # what a hit says of the field; empty for a helper


def _named(patterns: str, operation: str, use: str = "") -> list[Accessor]:
    return [Accessor(pattern, operation, use or operation) for pattern in patterns.split()]


def _helpers(patterns: str) -> list[Accessor]:
    return [Accessor(pattern, "other", "") for pattern in patterns.split()]


_OF_A_VALUE = [*_named("get{}", "get"), *_named("set{}", "set"), *_named("clear{}", "clear")]
_BY_LABEL = {
    "singular": [*_OF_A_VALUE, *_named("has{}", "has")],
    "repeated": [
        *_OF_A_VALUE,
        *_named("get{}List", "get"),
        *_named("get{}Count", "count"),
        *_named("add{} addAll{}", "add"),
        *_named("remove{}", "remove"),
        *_helpers("ensure{}IsMutable"),
    ],
    "map": [
        *_named("get{} get{}Map get{}OrDefault get{}OrThrow", "get"),
        *_named("getMutable{} getMutable{}Map", "get", use="put"),
        *_named("get{}Count", "count"),
        *_named("contains{}", "contains"),
        *_named("put{} putAll{} put{}BuilderIfAbsent", "put"),
        *_named("remove{}", "remove"),
        *_named("clear{}", "clear"),
        *_helpers("internalGet{} internalGetMutable{}"),
    ],
}
_BY_KIND = {
    "string": [*_named("get{}Bytes", "get"), *_named("set{}Bytes", "set"), *_named("add{}Bytes", "add")],
    "enum": [
        *_named("get{}Value get{}ValueList", "get"),
        *_named("set{}Value", "set"),
        *_named("add{}Value addAll{}Value", "add"),
    ],
    "message": [
        *_named("get{}OrBuilder get{}OrBuilderList", "get"),
        *_named("get{}Builder get{}BuilderList", "get", use="merge"),
        *_named("add{}Builder", "add"),
        *_named("merge{}", "merge"),
        *_helpers("get{}FieldBuilder internalGet{}FieldBuilder"),
    ],
}
_BY_KIND_OF_MAP = {
    "enum": [
        *_named("get{}Value get{}ValueMap get{}ValueOrDefault get{}ValueOrThrow", "get"),
        *_named("getMutable{}Value getMutable{}ValueMap", "get", use="put"),
        *_named("put{}Value putAll{}Value", "put"),
        *_helpers("internalGetAdapted{}Map"),
    ]
}


def camel_case(name: str) -> str:
    """Capitalizes each letter that follows anything but a letter: `line2_text` gives `Line2Text`."""
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z]+|\d+", name))


def class_prefixes(file: File) -> list[str]:
    """Returns what may stand before a message's own name in its binary name.

    Versions of protoc differ on the default.
    """
    options = file.proto.options
    package = (options.java_package if options.HasField("java_package") else file.package).replace(".", "/")
    folder = f"{package}/" if package else ""
    if options.java_multiple_files:
        return [folder]
    default = camel_case(file.name.rpartition("/")[2].removesuffix(".proto"))
    outers = [options.java_outer_classname or default + suffix for suffix in ("", "OuterClass", "Proto")]
    prefixes = [f"{folder}{outer}$" for outer in outers]
    if file.proto.syntax == "editions":  # from 2024, each message chooses whether it is nested in the outer class
        prefixes.append(folder)
    return prefixes


def stem_of(field: Field, methods: Collection[str]) -> str:
    """Returns the stem of a field's accessors. protoc marks a reserved name with `_`, and a conflict with numbers.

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
    """Yields every method that some version of protoc generates for the field, with its name."""
    by_kind = _BY_KIND_OF_MAP if field.label == "map" else _BY_KIND
    for accessor in _BY_LABEL[field.label] + by_kind.get(field.value_kind, []):
        yield accessor.pattern.format(stem), accessor


@lru_cache(maxsize=4096)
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


def classes_of(file: File, present: Collection[str], prefixes: list[str]) -> dict[str, str]:
    """Returns the binary name of each message that has a class among these, by the message's full name.

    A class may have been moved to a package that ends like its own, by shading or by buf's managed mode.
    """
    paths = {
        each.full_name: each.full_name.removeprefix(f"{file.package}.").replace(".", "$")
        for each in file.all_messages()
    }
    found = {
        name: prefix + path for prefix in reversed(prefixes) for name, path in paths.items() if prefix + path in present
    }
    endings = tuple(f"/{each.replace('.', '/')}/" for each in (file.package, file.proto.options.java_package) if each)
    if found or not endings:
        return found
    moved = (each for each in present if f"/{each.rpartition('/')[0]}/".endswith(endings))
    by_path: dict[str, list[str]] = {}
    for binary_name in moved:
        path = binary_name.rpartition("/")[2]
        has_outer_class = "$" in path and binary_name[: -len(path)] + path.partition("$")[0] not in present
        by_path.setdefault(path.partition("$")[2] if has_outer_class else path, []).append(binary_name)
    return {name: by_path[path][0] for name, path in paths.items() if len(by_path.get(path, ())) == 1}
