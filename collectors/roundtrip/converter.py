"""The user's two functions, with real bytes between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from protocov.collectors.probe import journal
from protocov.collectors.probe.traced_fields import note_wire
from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.plain import Plain, fill, storage_of, to_plain
from protocov.collectors.roundtrip.tree import Node


def storage_class(message: Any) -> Any:
    if isinstance(message, type) and issubclass(message, Message):
        return message
    if isinstance(message, type) and hasattr(message, "_new_data") and hasattr(message, "new_builder"):
        return type(message._new_data())
    raise SetupError(f"RoundTrip takes a _pb2 class or a generated message class, not {message!r}.")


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
        self.record_type: type | None = None

    def record_of(self, plain: Plain) -> Any:
        return self._read(fill(self._storage(), self._root, plain).SerializePartialToString())

    def plain_of(self, record: Any) -> Plain:
        return to_plain(self._storage.FromString(self._write(record)), self._root)

    def there_and_back(self, record: Any) -> Any:
        return self._read(self._write(record))

    def _read(self, wire: bytes) -> Any:
        data = self._storage.FromString(wire)
        record = self._from_proto(data if self._message is self._storage else self._message._wrap(data))
        self.record_type = self.record_type or type(record)
        return record

    def _write(self, record: Any) -> bytes:
        result = self._to_proto(record)
        data = storage_of(result)
        if data is None or data.DESCRIPTOR.full_name != self._root.descriptor.full_name:
            raise SetupError(f"to_proto must return a {self._root.descriptor.full_name}, not {type(result).__name__}.")
        wire: bytes = data.SerializePartialToString()
        # Only what the converter wrote counts as having crossed the wire. The engine's own samples do not.
        if journal.folder and hash(wire) not in self._reported:
            self._reported.add(hash(wire))
            note_wire("pb2" if data is result else "python", data, "serialized", "parsed")
        return wire
