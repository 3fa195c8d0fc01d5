"""The schema files that this process has classes of. Each goes into the journal, under a key that facts refer to."""

from __future__ import annotations

from binascii import b2a_base64, crc32
from sys import modules
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import project_path

PB2 = "pb2"
BUILDERS = "python"
PROTO_PLUS = "proto-plus"

builder_pools: list[Any] = []


class TracedFile:
    def __init__(self, serialized: bytes, of_builders: bool) -> None:
        self.of_builders = of_builders
        self._serialized = serialized
        self._key = BUILDERS if of_builders else ""
        self._announced: set[tuple[str, str | None]] = set()

    @property
    def key(self) -> str:
        """Names would not do: other pools and other processes may give them to other schemas."""
        if not self._key:
            self.announce()
        return self._key

    @property
    def has_module(self) -> bool:
        return any(module for module, _ in self._announced)

    def announce(self, module: str = "", filename: str = "", dialect: str = "stock", made_by: str = "") -> None:
        """A class made at run time has no module, and `made_by` is the project's file that asked for it, if one did."""
        path = made_by or project_path(filename)
        if self.of_builders or (module, path) in self._announced:
            return
        self._announced.add((module, path))
        self._key = self._key or f"{PB2} {crc32(ascii(path).encode(), crc32(self._serialized)):x}"
        descriptor = b2a_base64(self._serialized, newline=False).decode()
        journal.record("schema", self._key, descriptor, module, path or "", dialect)


_by_content: dict[tuple[bytes, bool], TracedFile] = {}
_by_descriptor: dict[Any, TracedFile] = {}


def traced_file(file: Any) -> TracedFile | None:
    """None for a file that does not count, as protobuf's own never do."""
    if file.name.startswith("google/protobuf/"):
        return None
    if known := _by_descriptor.get(file):
        return known
    of_builders = file.pool in builder_pools
    content = (file.serialized_pb, of_builders)
    if not content[0]:
        journal.report_failure("the fields of messages from MakeDescriptor", ValueError("they have no schema file"))
        return None
    traced = _by_content.setdefault(content, TracedFile(*content))
    # Any other pool must be free to die.
    if of_builders or file.pool is modules["google.protobuf.descriptor_pool"].Default():
        _by_descriptor[file] = traced
    return traced
