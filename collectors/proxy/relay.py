"""Passes each call on as bytes, and its answer back."""

from __future__ import annotations

import asyncio
import string
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import grpc

from protocov.collectors.probe.rpcs.statuses import status_when_abandoned
from protocov.collectors.proxy.traffic import Exchange, Traffic
from protocov.collectors.proxy.upstream import Route, Upstream

_PRINTABLE = string.punctuation + " "  # besides letters and digits
_SECONDS_FOR_CANCELLATION = 0.001


class Relay:
    """Handles every method of every service, as a generic handler of grpcio's."""

    def __init__(self, upstream: Upstream, traffic: Traffic, test_key: str) -> None:
        self.upstream = upstream
        self.traffic = traffic
        self.test_key = test_key
        self.open_calls: set[asyncio.Task[Any]] = set()
        self.is_stopping = False
        self.before_call: Callable[[], Awaitable[None]] | None = None

    def service(self, details: Any) -> Any:
        if task := asyncio.current_task():
            self.open_calls.add(task)
            task.add_done_callback(self.open_calls.discard)
        call = _Call(self, details.method, details.invocation_metadata)
        rpc = self.traffic.rpc_at(details.method)
        # On the wire every call is two streams. Treating a unary call as such would double its cost.
        if rpc and not rpc.streams_requests and not rpc.streams_responses:
            # grpcio's handler for one request never answers a client that sends none.
            return grpc.stream_unary_rpc_method_handler(call.pass_one)
        return grpc.stream_stream_rpc_method_handler(call.pass_streams)


class _Call:
    def __init__(self, relay: Relay, path: str, metadata: tuple[tuple[str, Any], ...]) -> None:
        self._relay = relay
        self._traffic = relay.traffic
        self._metadata = _sendable(metadata)
        test = next((value for key, value in metadata if key == relay.test_key), "")
        if isinstance(test, bytes):  # a key that ends in -bin, which is how a name outside ASCII may be sent
            test = test.decode(errors="replace")
        self._exchange = Exchange(path, test, relay.traffic.rpc_at(path))
        self._was_answered = False
        self._timeout: float | None = None
        self._route: Route

    async def pass_one(self, _: object, context: Any) -> bytes | None:
        self._timeout = context.time_remaining()
        call = await self._pass_only_request(context)
        response = None
        try:
            with suppress(grpc.RpcError):
                response = await call
        except asyncio.CancelledError:
            self._abandon(call, context)
            raise
        if response is not None:
            self._note(self._traffic.see_response, response)
        await self._finish(call, context, await call.initial_metadata())
        return response

    async def pass_streams(self, _: object, context: Any) -> None:
        self._timeout = context.time_remaining()
        if self._relay.before_call:
            await self._relay.before_call()
            self._exchange.rpc = self._traffic.rpc_at(self._exchange.path)
        method = self._channel().stream_stream(self._exchange.path)
        call = method(timeout=context.time_remaining(), metadata=self._metadata)
        requests = asyncio.create_task(self._pass_requests(call, context))
        try:
            await self._pass_responses(call, context)
        except (asyncio.CancelledError, grpc.aio.BaseError):
            self._abandon(call, context)
            raise
        finally:
            requests.cancel()
        await self._finish(call, context, ())

    def _channel(self) -> Any:
        self._route = self._relay.upstream.route()
        return self._route.channel

    async def _pass_only_request(self, context: Any) -> Any:
        request, path = await context.read(), self._exchange.path
        if request is grpc.aio.EOF:  # the server says what it makes of a call without one
            await _let_cancellation_arrive(context)
            method = self._channel().stream_unary(path)
            return method(iter(()), timeout=context.time_remaining(), metadata=self._metadata)
        method = self._channel().unary_unary(path)
        call = method(request, timeout=context.time_remaining(), metadata=self._metadata)
        self._note(self._traffic.see_request, request)
        return call

    async def _pass_requests(self, call: Any, context: Any) -> None:
        # Either side may end the call at any moment, and `_pass_responses` learns how.
        with suppress(grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError):
            await call.wait_for_connection()
            while (request := await context.read()) is not grpc.aio.EOF:
                self._note(self._traffic.see_request, request)
                # Not `call.write`: if the server has just ended the call, that replaces its status with INTERNAL.
                await call._cython_call.send_serialized_message(request)
            if self._exchange.rpc is None or self._exchange.rpc.streams_requests:
                await _let_cancellation_arrive(context)
            await call.done_writing()

    async def _pass_responses(self, call: Any, context: Any) -> None:
        headers = await call.initial_metadata()
        if headers or not call.done():
            await context.send_initial_metadata(_sendable(headers))
        with suppress(grpc.RpcError):
            async for response in call:
                self._was_answered = True
                self._note(self._traffic.see_response, response)
                await context.write(response)

    async def _finish(self, call: Any, context: Any, headers: Any) -> None:
        code, details, trailers = await call.code(), await call.details(), _sendable(await call.trailing_metadata())
        self._count(code.name, reached=await self._relay.upstream.reached(self._route, code, details))
        if headers:
            await context.send_initial_metadata(_sendable(headers))
        if code is not grpc.StatusCode.OK:
            await context.abort(code, details, trailers)
        context.set_details(details)
        context.set_trailing_metadata(trailers)

    def _abandon(self, call: Any, context: Any) -> None:
        call.cancel()
        status = "" if self._relay.is_stopping else status_when_abandoned(context, self._timeout)
        self._count(status, reached=self._route.had_connection)

    def _note(self, record: Callable[[Exchange, Any], None], what: bytes | str) -> None:
        """Records in order, but only once the bytes are on their way, so that decoding them delays neither side."""
        asyncio.get_running_loop().call_soon(record, self._exchange, what)

    def _count(self, status: str, reached: bool) -> None:
        if reached or self._was_answered:
            self._note(self._traffic.count, status)
        else:
            self._traffic.undelivered_calls.add(self._exchange.path)


def _sendable(metadata: Iterable[tuple[str, str | bytes]]) -> tuple[tuple[str, str | bytes], ...]:
    """Percent-encodes text that is not printable ASCII.

    grpcio accepts it from other libraries, but will not send it.
    """
    return tuple((key, quote(value, _PRINTABLE) if isinstance(value, str) else value) for key, value in metadata)


async def _let_cancellation_arrive(context: Any) -> None:
    """Waits, since a cancellation at first looks like the end of the requests, and half an upload like a whole one."""
    await context.read()  # queues up behind it
    await asyncio.sleep(_SECONDS_FOR_CANCELLATION)
