"""Collects what the calls showed. It holds names only, so it grows with the schema and the tests, not the calls."""

from __future__ import annotations

import sys
from collections import defaultdict
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from protocov.codegen.model import Rpc
from protocov.codegen.schema import Schema
from protocov.collectors.proxy.outlines import Outlines, Sighting

# What gRPC's libraries add to a server. Other packages below `grpc.`, such as `grpc.testing`, are anybody's.
_GRPCS_OWN = (
    "grpc.reflection.",
    "grpc.health.",
    "grpc.channelz.",
    "envoy.service.status.v3.",
)
_NAMES_KEPT = 3  # enough for a warning


def is_grpcs_own(service: str) -> bool:
    return service.startswith(_GRPCS_OWN)


@dataclass(slots=True)
class Exchange:
    """Holds what one call showed, which counts only once it is known to have reached the server."""

    path: str
    test: str
    rpc: Rpc | None  # None if the schema lacks it
    seen: set[Sighting] = field(default_factory=set)
    undecoded: int = 0


@dataclass
class Tally:
    """Counts how often something happened, and keeps the first few methods that it happened to."""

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
        elif not is_grpcs_own(exchange.path.removeprefix("/")):
            self.unknown_methods.add(exchange.path)
        if exchange.undecoded:
            self.undecoded_messages.add(exchange.path, exchange.undecoded)

    def _see(self, exchange: Exchange, message: str, data: bytes) -> None:
        try:
            exchange.seen |= self._outlines.sightings(message, data)
        except DecodeError:
            exchange.undecoded += 1
