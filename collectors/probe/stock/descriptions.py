"""Makes descriptors and stock classes for a runtime that has none, from what its own classes tell."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

WELL_KNOWN = "google.protobuf."
_WELL_KNOWN_FILES = "any api descriptor duration empty field_mask source_context struct timestamp type wrappers"

Keywords = dict[str, Any]  # of a message of descriptor.proto


class FieldShape(NamedTuple):
    name: str
    number: int
    kind: str  # of its values: "message", "enum", or a scalar type as a .proto file spells it
    type_name: str = ""  # the full name of that message or enum
    is_list: bool = False
    key_kind: str = ""  # if it is a map
    oneof: str = ""
    has_presence: bool = False


class SchemaTypes(NamedTuple):
    """Holds messages and enums, each by its full name."""

    messages: dict[str, list[FieldShape]]
    enums: dict[str, dict[str, int]]


def file_keywords(name: str, package: str, types: SchemaTypes) -> Keywords:
    """Returns the keywords of a FileDescriptorProto. This needs no protobuf."""
    file: Keywords = {"name": name, "syntax": "proto3", **({"package": package} if package else {})}
    scopes = {package: file}

    def scope(full_name: str) -> Keywords:
        if full_name not in scopes:
            outer, _, own = full_name.rpartition(".")
            siblings = scope(outer).setdefault("message_type" if outer == package else "nested_type", [])
            siblings.append(scopes.setdefault(full_name, {"name": own}))
        return scopes[full_name]

    for full_name, fields in types.messages.items():
        _add_fields(scope(full_name), full_name, fields)
    for full_name, values in types.enums.items():
        outer, _, own = full_name.rpartition(".")
        listed = [{"name": name, "number": number} for name, number in values.items()]
        scope(outer).setdefault("enum_type", []).append({"name": own, "value": listed})
    return file


def stock_classes(types: SchemaTypes) -> Callable[[str], Any]:
    """Returns a function that gives the stock class of a full name.

    Packages may import each other in a circle, and files may not. So all types are in one file, where an empty message
    stands for each part of a package's name.
    """
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    pool = descriptor_pool.DescriptorPool()
    well_known = [import_module(f"{WELL_KNOWN}{name}_pb2").DESCRIPTOR for name in _WELL_KNOWN_FILES.split()]
    for file in sorted(well_known, key=_depth):
        pool.AddSerializedFile(file.serialized_pb)
    own = SchemaTypes({name: each for name, each in types.messages.items() if not name.startswith(WELL_KNOWN)}, {})
    taken: set[str] = set()
    for name, values in types.enums.items():
        if not name.startswith(WELL_KNOWN):
            own.enums[name] = _valid_values(name, values, taken)
    keywords = file_keywords("protocov_storage.proto", "", own)
    keywords["dependency"] = [each.name for each in well_known]
    pool.AddSerializedFile(descriptor_pb2.FileDescriptorProto(**keywords).SerializeToString())
    return cache(lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)))


def _depth(file: Any) -> int:
    return 1 + max(map(_depth, file.dependencies), default=0)


def _valid_values(enum: str, values: dict[str, int], taken: set[str]) -> dict[str, int]:
    """proto3 wants a zero first, and no two values of one name in a scope, which nested enums now share."""
    scope, _, own = enum.rpartition(".")
    with_zero = values if 0 in values.values() else {**values, "UNSET": 0}
    is_clash = any(f"{scope}.{name}" in taken for name in with_zero)
    ordered = sorted(with_zero.items(), key=lambda each: each[1] != 0)
    valid = {f"{own}_{name}" if is_clash else name: number for name, number in ordered}
    taken.update(f"{scope}.{name}" for name in valid)
    return valid


def _add_fields(message: Keywords, full_name: str, fields: list[FieldShape]) -> None:
    optional = [each.name for each in fields if each.has_presence and not each.oneof and each.kind != "message"]
    # Each optional field has a oneof of its own, and those come last.
    oneofs = [*dict.fromkeys(each.oneof for each in fields if each.oneof), *(f"_{name}" for name in optional)]
    message["oneof_decl"] = [{"name": name} for name in oneofs]
    message["field"] = []
    for each in fields:
        if each.key_kind:
            name = each.name.title().replace("_", "") + "Entry"
            entry = [_field(FieldShape("key", 1, each.key_kind)), _field(each._replace(name="value", number=2))]
            message.setdefault("nested_type", []).append({"name": name, "field": entry, "options": {"map_entry": True}})
            each = FieldShape(each.name, each.number, "message", f"{full_name}.{name}", is_list=True)
        field = _field(each)
        if each.oneof or each.name in optional:
            field |= {"oneof_index": oneofs.index(each.oneof or f"_{each.name}"), "proto3_optional": not each.oneof}
        message["field"].append(field)


def _field(shape: FieldShape) -> Keywords:
    label = "LABEL_REPEATED" if shape.is_list else "LABEL_OPTIONAL"
    keywords = {"name": shape.name, "number": shape.number, "type": f"TYPE_{shape.kind.upper()}", "label": label}
    return keywords | ({"type_name": f".{shape.type_name}"} if shape.type_name else {})
