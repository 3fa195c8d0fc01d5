"""What the calls showed. It holds names only, so it grows with the schema and the tests, never with the calls."""

from __future__ import annotations

import sys
from collections import defaultdict
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from protocov.codegen.model import Rpc
from protocov.codegen.schema import Schema
from protocov.collectors.proxy.outlines import Outlines, Sighting

# Clients such as `buf curl` ask for the schema before each call. That is no part of the API under test.
_REFLECTION = "/grpc.reflection."
_NAMES_KEPT = 3


@dataclass(slots=True)
class Exchange:
    """One call, which counts only once it is known to have reached the server."""

    path: str
    test: str
    rpc: Rpc | None  # None if the schema lacks it
    seen: set[Sighting] = field(default_factory=set)
    undecoded: int = 0


@dataclass
class Tally:
    """How often something happened, and to the first few methods."""

    count: int = 0
    paths: list[str] = field(default_factory=list)

    def add(self, path: str, count: int = 1) -> None:
        self.count += count
        if path not in self.paths and len(self.paths) < _NAMES_KEPT:
            self.paths.append(path)


class Traffic:
    def __init__(self) -> None:
        self.schema: Schema | None = None
        self.sightings: dict[Sighting, set[str]] = defaultdict(set)  # to their tests
        # By path and then status, which is empty for a call that outlived the proxy.
        self.statuses: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self.unknown_methods = Tally()
        self.undecoded_messages = Tally()
        self.undelivered_calls = Tally()
        self._rpcs: dict[str, Rpc] = {}
        self._outlines = Outlines(())

    def use_schema(self, schema: Schema) -> None:
        self.schema = schema
        self._rpcs = {rpc.path: rpc for file in schema.files.values() for rpc in file.rpcs}
        self._outlines = Outlines(schema.files.values())

    def rpc_at(self, path: str) -> Rpc | None:
        return self._rpcs.get(path)

    def see_request(self, exchange: Exchange, data: bytes) -> None:
        if exchange.rpc:
            self._see(exchange, exchange.rpc.request, data)

    def see_response(self, exchange: Exchange, data: bytes) -> None:
        if exchange.rpc:
            self._see(exchange, exchange.rpc.response, data)

    def count(self, exchange: Exchange, status: str) -> None:
        if exchange.rpc:
            tests = {sys.intern(exchange.test)} if exchange.test else set()
            self.statuses[exchange.path][status] |= tests
            for sighting in exchange.seen:
                self.sightings[sighting] |= tests
        elif not exchange.path.startswith(_REFLECTION):
            self.unknown_methods.add(exchange.path)
        if exchange.undecoded:
            self.undecoded_messages.add(exchange.path, exchange.undecoded)

    def _see(self, exchange: Exchange, message: str, data: bytes) -> None:
        try:
            exchange.seen |= self._outlines.sightings(message, data)
        except DecodeError:
            exchange.undecoded += 1
