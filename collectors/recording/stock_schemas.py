"""Sorts out which schemas the processes loaded. One schema may come by several ways, and two may share any name."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from protocov.analytics.measure.names import letters
from protocov.codegen.model import File
from protocov.collectors.probe.fields.traced_files import STOCK
from protocov.collectors.probe.runtime import Runtime


class Announcement(NamedTuple):
    """Holds a process's word that it has classes of a file."""

    key: str  # what its facts call the file
    descriptor: bytes
    module: str  # empty for classes that were made at run time
    path: str  # of the module, or of the code that made the classes; empty if that is not the project's
    runtime: str
    class_names: tuple[tuple[str, str], ...] = ()  # by message, where they differ from the schema's


@dataclass(eq=False)
class LoadedSchema:
    file: File
    module: str = ""
    path: str = ""
    runtime: str = STOCK
    class_names: dict[str, str] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)


def loaded_schemas(announcements: Iterable[Announcement]) -> list[LoadedSchema]:
    """Each of the project's modules is a schema of its own, unless a process found two to share their classes.

    A library's copy of such a schema, or one made at run time, is that schema.
    """
    by_key: dict[str, LoadedSchema] = {}
    by_path: dict[tuple[Hashable, str], LoadedSchema] = {}
    by_declarations: dict[Hashable, LoadedSchema] = {}
    for each in sorted(announcements, key=_precedence):
        file = File(FileDescriptorProto.FromString(each.descriptor))
        declared = _declarations(file)
        schema = by_path.get((declared, each.path)) or by_key.get(each.key)
        if schema is None and not (each.path and each.module):
            schema = by_declarations.get(declared)
        schema = schema or LoadedSchema(file, each.module, each.path, each.runtime, dict(each.class_names))
        # A key that stands for two modules makes them one schema.
        joined = by_key.get(each.key, schema)
        joined.keys |= {each.key, *schema.keys}
        by_key.update(dict.fromkeys(joined.keys, joined))
        by_declarations.setdefault(declared, joined)
        if each.path:
            by_path[declared, each.path] = joined
    return list(dict.fromkeys(by_key.values()))


def lacking(file: File, named: File, runtime: Runtime) -> set[str]:
    """Returns what `named` declares, and the classes of `file` do not have."""
    is_exact = runtime.has_descriptors
    spelled = str if is_exact else letters
    fields = {(message.full_name, spelled(each.name)) for message in file.all_messages() for each in message.fields}
    wanted = [each for each in named.all_messages() if is_exact or each.full_name in file.type_names]
    pairs = ((message.full_name, each.name) for message in wanted for each in message.fields)
    missing = {f"{message}.{name}" for message, name in pairs if (message, spelled(name)) not in fields}
    return missing | (_other_names(named) - _other_names(file) if is_exact else set())


def _other_names(file: File) -> set[str]:
    return {*file.declared_names, *(f"{rpc.service}.{rpc.name}" for rpc in file.rpcs)}


def _precedence(announcement: Announcement) -> tuple[bool, bool, str, str, Announcement]:
    """Sorts the project's own first, and a module before classes that were made at run time."""
    return not announcement.path, not announcement.module, announcement.path, announcement.module, announcement


def _declarations(file: File) -> Hashable:
    """Returns what the file declares, without what compilers and pools write in different ways."""
    fields = [
        (each.full_name, [(one.name, one.number, one.declared_type) for one in each.fields])
        for each in file.all_messages()
    ]
    values = [(each.full_name, [(one.name, one.number) for one in each.values]) for each in file.all_enums()]
    return file.name, repr(fields), repr(values)
