"""Keeps a connection to the real server, and tells whether a call got there."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from protocov.analytics.errors import InputError
from protocov.collectors.proxy.addresses import Target

# Limits are the client's and the server's to set, not ours.
_MAX_METADATA_BYTES = 16 * 2**20
NO_LIMITS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.max_metadata_size", _MAX_METADATA_BYTES),
    ("grpc.absolute_max_metadata_size", _MAX_METADATA_BYTES),
)
# What gRPC answers by itself when it has no connection.
_MADE_LOCALLY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)
# Only its words tell gRPC's own UNAVAILABLE for a broken connection from one that a server sent after GOAWAY.
_CONNECTION_LOST = re.compile(
    r"Stream removed|Socket closed|End of TCP stream|GOAWAY received|Cancelling all calls|(recv|send)msg:|ping timeout"
    r"|Connection reset|Broken pipe|failed to connect to all addresses"
)
_SECONDS_FOR_NEW_STATE = 0.1  # a channel's state changes a moment after its calls have failed
_SECONDS_FOR_OLD_CALLS = 24 * 3600  # grpcio closes a channel at once unless it is given a limit


class Route(NamedTuple):
    """Holds the channel of a call, whose state when the call ends does not say whether the call was sent."""

    channel: Any
    connecting: asyncio.Task[bool] | None  # None if it had a connection already

    @property
    def is_connected(self) -> bool:
        return self.channel.get_state() is grpc.ChannelConnectivity.READY

    @property
    def had_connection(self) -> bool:
        task = self.connecting
        return task is None or self.is_connected or (task.done() and not task.cancelled() and task.result())

    async def stays_connected(self) -> bool:
        with suppress(TimeoutError, grpc.aio.UsageError):  # the latter if the channel has been replaced
            change = self.channel.wait_for_state_change(grpc.ChannelConnectivity.READY)
            await asyncio.wait_for(change, _SECONDS_FOR_NEW_STATE)
        return self.is_connected


class Tls(NamedTuple):
    authorities: Path | None = None  # instead of the public ones
    certificate: Path | None = None
    key: Path | None = None
    server_name: str | None = None

    def credentials(self) -> Any:
        if bool(self.certificate) != bool(self.key):
            raise InputError("--tls-cert and --tls-key belong together. Pass both.")
        return grpc.ssl_channel_credentials(_pem(self.authorities), _pem(self.key), _pem(self.certificate))


def _pem(path: Path | None) -> bytes | None:
    content = path.read_bytes() if path else None
    if content is not None and b"-----BEGIN " not in content:
        raise InputError(f"{path} is not a PEM file. Pass one that has a line starting with -----BEGIN.")
    return content


class Upstream:
    """Connects to the server. Only the proxy's event loop may use it."""

    def __init__(self, target: Target, tls: Tls | None, warn: Callable[[str], None]) -> None:
        self.target = target
        self._warn = warn
        self._warned = False
        self._credentials = tls.credentials() if tls else None
        self._options: list[tuple[str, object]] = [*NO_LIMITS, ("grpc.use_local_subchannel_pool", 1)]
        if target.is_local:
            self._options.append(("grpc.enable_http_proxy", 0))
        if tls and tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))
        elif not target.addresses:  # grpcio would send the socket's path, which is no host name to other libraries
            self._options.append(("grpc.default_authority", "localhost"))
        self._route = Route(self._new_channel(), None)
        self._closing: set[asyncio.Task[None]] = set()

    def route(self) -> Route:
        """Returns the route for a call that is about to be made."""
        channel, connecting = self._route
        state = channel.get_state()
        if state is grpc.ChannelConnectivity.READY:
            return Route(channel, None)
        # A failed channel waits ever longer before it tries again. A server that has just started must not wait.
        if state is grpc.ChannelConnectivity.TRANSIENT_FAILURE:
            closing = asyncio.create_task(channel.close(_SECONDS_FOR_OLD_CALLS))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            channel, connecting = self._new_channel(), None
        if connecting is None or connecting.done():
            self._route = Route(channel, asyncio.create_task(_connects(channel)))
        return self._route

    async def reached(self, route: Route, code: Any, details: str) -> bool:
        """Returns whether a call came as far as the server, and warns once for each time that the server goes away."""
        is_unavailable = code is grpc.StatusCode.UNAVAILABLE
        if is_unavailable and _CONNECTION_LOST.match(details):
            is_reached = await route.stays_connected()  # if so, the server itself used those words
        else:
            is_reached = code not in _MADE_LOCALLY or route.had_connection
        if is_reached:
            self._warned = self._warned and not self._route.is_connected
            return True
        if is_unavailable and not self._warned:
            self._warned = True
            self._warn(self._trouble(route, details))
        return False

    def _trouble(self, route: Route, details: str) -> str:
        cause = " ".join(re.sub(r".*\b(ipv[46]|unix|unix-abstract):\S+: ", "", details).split())
        if route.had_connection:
            return f"Lost the connection to {self.target} ({cause}). Calls that it cut off unanswered are not counted."
        advice = "--to and the --tls options" if self._credentials else "--to, and pass --tls if it uses TLS"
        return (
            f"Cannot reach the server at {self.target} ({cause}). Start it, or check {advice}. "
            "Calls get UNAVAILABLE meanwhile, and are not counted."
        )

    async def close(self) -> None:
        if self._route.connecting:
            self._route.connecting.cancel()
        await self._route.channel.close()

    def _new_channel(self) -> Any:
        if self._credentials:
            return grpc.aio.secure_channel(self.target.uri, self._credentials, self._options)
        return grpc.aio.insecure_channel(self.target.uri, self._options)


async def _connects(channel: Any) -> bool:
    """Returns whether the next attempt connects. grpcio's `channel_ready` misses a connection that soon gets GOAWAY."""
    states = grpc.ChannelConnectivity
    state = channel.get_state(try_to_connect=True)
    if state is states.IDLE:
        await channel.wait_for_state_change(state)
        state = channel.get_state()
    if state is states.CONNECTING:
        await channel.wait_for_state_change(state)
    # Only a connection leads from there to anything but a failure.
    return channel.get_state() not in (states.TRANSIENT_FAILURE, states.SHUTDOWN)
