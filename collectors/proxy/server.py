"""Listens, on a thread of its own, so that the main thread can wait for a command or a signal."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import grpc

from protocov.analytics.errors import InputError
from protocov.codegen.errors import SchemaError
from protocov.collectors.proxy.addresses import Address, Target
from protocov.collectors.proxy.reflection import reflected_schema
from protocov.collectors.proxy.relay import Relay
from protocov.collectors.proxy.traffic import Traffic
from protocov.collectors.proxy.upstream import NO_LIMITS, Tls, Upstream

_OPTIONS = (
    *NO_LIMITS,
    ("grpc.so_reuseport", 0),  # or a second listener would silently take half the calls
    ("grpc.http2.max_ping_strikes", 0),  # however often the client pings
    # A burst of calls waits its turn. By default, gRPC starts to refuse them at a thousand.
    ("grpc.server.max_pending_requests", 2**30),
    ("grpc.server.max_pending_requests_hard_limit", 2**30),
)
_SECONDS_FOR_LAST_CALLS = 0.5  # an open stream must not hold up the exit for long


@dataclass
class Proxy:
    target: Target
    tls: Tls | None
    test_key: str
    warn: Callable[[str], None]
    traffic: Traffic = field(default_factory=Traffic)
    schema_problem: str = ""  # found only after the proxy had started

    @contextmanager
    def listening(self, address: Address) -> Iterator[Address]:
        """Serves until the block ends, and yields the address with its real port."""
        started: Future[Address] = Future()
        stop: Future[None] = Future()

        async def serve() -> None:
            try:
                async with self._serving(address) as bound:
                    started.set_result(bound)
                    await asyncio.wrap_future(stop)
            except Exception as error:  # raised again on the main thread
                started.set_exception(error)

        thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        thread.start()
        bound = started.result()
        try:
            yield bound
        finally:
            stop.set_result(None)
            thread.join()

    @asynccontextmanager
    async def _serving(self, address: Address) -> AsyncIterator[Address]:
        upstream = Upstream(self.target, self.tls, self.warn)
        relay = Relay(upstream, self.traffic, self.test_key)
        try:
            if self.traffic.schema is None and not await self._reflect(upstream):
                self._reflect_before_next_call(relay)
            server = grpc.aio.server(handlers=[relay], options=_OPTIONS)
            bound = self._bind(server, address)
            await server.start()
            yield bound
            await _stop(server, relay)
        finally:
            await upstream.close()

    def _bind(self, server: grpc.aio.Server, address: Address) -> Address:
        same_port = (each for each in self.target.addresses if each.port == address.port)
        if any(each.host == address.host or each.is_loopback for each in same_port):
            raise InputError(f"--listen {address} is the server's own address. Listen on another port.")
        try:
            return Address(address.host, server.add_insecure_port(str(address)))
        except RuntimeError as error:
            raise InputError(
                f"Cannot listen on {address}: the port is taken, or the host is not this machine. Change --listen."
            ) from error

    async def _reflect(self, upstream: Upstream) -> bool:
        if schema := await reflected_schema(upstream):
            self.traffic.use_schema(schema)
        return schema is not None

    def _reflect_before_next_call(self, relay: Relay) -> None:
        """Asks for the schema again before each call until it has one, since the command may start the server."""
        one_at_a_time = asyncio.Lock()

        async def reflect() -> None:
            async with one_at_a_time:
                try:
                    if relay.before_call and await self._reflect(relay.upstream):
                        relay.before_call = None
                except SchemaError as error:
                    self.schema_problem, relay.before_call = str(error), None

        relay.before_call = reflect


async def _stop(server: grpc.aio.Server, relay: Relay) -> None:
    """Stops after the last calls, since a client may have its status before the proxy has counted the call."""
    await _last_calls(relay)
    relay.is_stopping = True
    await server.stop(None)
    await _last_calls(relay)


async def _last_calls(relay: Relay) -> None:
    if relay.open_calls:
        await asyncio.wait(relay.open_calls, timeout=_SECONDS_FOR_LAST_CALLS)
