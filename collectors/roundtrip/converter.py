"""The user's two functions, with real bytes between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from protocov.collectors.message_classes import (
    BUILDER,
    GENERATED,
    kind_of,
    message_name,
    storage_class,
    storage_of,
    wrapped,
)
from protocov.collectors.probe import journal
from protocov.collectors.probe.traced_fields import note_wire
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.plain import Plain, fill, to_plain
from protocov.collectors.roundtrip.tree import Node


class Converter:
    def __init__(
        self, message: Any, root: Node, to_proto: Callable[[Any], Any], from_proto: Callable[[Any], Any]
    ) -> None:
        self._message = message
        self._storage = storage_class(message)
        self._root = root
        self._to_proto = to_proto
        self._from_proto = from_proto
        self._reported: set[int] = set()
        self.may_reject = False  # by returning None, or a message of another type
        self.record_type: type | None = None

    def record_of(self, plain: Plain) -> Any:
        return self._read(self.message_of(plain).SerializePartialToString())

    def message_of(self, plain: Plain) -> Any:
        return fill(self._storage(), self._root, plain)

    def plain_of(self, record: Any) -> Plain:
        return to_plain(self._storage.FromString(self._write(record)), self._root)

    def there_and_back(self, record: Any) -> Any:
        return self._read(self._write(record))

    def plain_of_example(self, example: Any) -> Plain:
        """Of a message, or of a record."""
        return to_plain(storage_of(example), self._root) if message_name(example) else self.plain_of(example)

    def _read(self, wire: bytes) -> Any:
        data = self._storage.FromString(wire)
        record = self._from_proto(wrapped(self._message, data))
        self.record_type = self.record_type or type(record)
        return record

    def _write(self, record: Any) -> bytes:
        result = self._to_proto(record)
        data = storage_of(result)
        if data is None or data.DESCRIPTOR.full_name != self._root.descriptor.full_name:
            error = TypeError if self.may_reject else SetupError
            raise error(f"to_proto must return a {self._root.descriptor.full_name}, not {type(result).__name__}.")
        wire: bytes = data.SerializePartialToString()
        # Only what the converter wrote counts as having crossed the wire. The engine's own samples do not.
        if journal.folder and hash(wire) not in self._reported:
            self._reported.add(hash(wire))
            is_builder = kind_of(type(result)) in (GENERATED, BUILDER)
            note_wire("python" if is_builder else "pb2", data, "serialized", "parsed")
        return wire
