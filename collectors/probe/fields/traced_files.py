"""Puts each schema file that this process has classes of into the journal, under a key that facts refer to."""

from __future__ import annotations

from binascii import b2a_base64, crc32
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import project_path

# The sources of a run, as collectors/sources.py names them.
PB2 = "pb2"
BUILDERS = "python"
STOCK = "stock"  # the name of Google's own runtime


class TracedFile:
    def __init__(self, descriptor: bytes | dict[str, Any], of_builders: bool = False) -> None:
        """The descriptor is a FileDescriptorProto: serialized or, where there may be no protobuf, as its keywords."""
        self.of_builders = of_builders
        self.class_names: dict[str, str] = {}  # by message, where they differ from the schema's
        self._descriptor = descriptor
        self._key = BUILDERS if of_builders else ""
        self._announced: set[tuple[str, str | None]] = set()

    @property
    def key(self) -> str:
        """Names would not do as keys: other pools and other processes may give them to other schemas."""
        if not self._key:
            self.announce()
        return self._key

    @property
    def has_module(self) -> bool:
        return any(module for module, _ in self._announced)

    def announce(self, module: str = "", filename: str = "", runtime: str = STOCK, made_by: str = "") -> None:
        """A class made at run time has no module, and `made_by` is the project's file that asked for it, if one did."""
        path = made_by or project_path(filename)
        if self.of_builders or (module, path) in self._announced:
            return
        self._announced.add((module, path))
        given = self._descriptor
        descriptor = b2a_base64(given, newline=False).decode() if isinstance(given, bytes) else given
        self._key = self._key or f"{PB2} {crc32(ascii((path, descriptor)).encode()):x}"
        journal.record("schema", self._key, descriptor, module, path or "", runtime, self.class_names)
