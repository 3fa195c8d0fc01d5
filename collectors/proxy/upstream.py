"""The connection to the real server."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from protocov.analytics.errors import InputError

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
_SECONDS_FOR_OLD_CALLS = 24 * 3600


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, option: str) -> Address:
        """The host may be left out. An IPv6 address stands in brackets."""
        host, _, port = text.strip().rpartition(":")
        is_host = "/" not in host and (":" not in host or (host.startswith("[") and host.endswith("]")))
        if not (is_host and port.isascii() and port.isdigit() and int(port) < 2**16):
            raise InputError(f"{option} {text}: expected HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051.")
        return cls(host.lower() or "127.0.0.1", int(port))

    @property
    def is_loopback(self) -> bool:
        return self.host in ("localhost", "[::1]") or self.host.startswith("127.")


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
    """Used only on the proxy's event loop."""

    def __init__(self, address: Address, tls: Tls | None, warn: Callable[[str], None]) -> None:
        self.address = address
        self._warn = warn
        self._warned = False
        self._credentials = tls.credentials() if tls else None
        self._options: list[tuple[str, object]] = [*NO_LIMITS, ("grpc.use_local_subchannel_pool", 1)]
        if address.is_loopback:
            self._options.append(("grpc.enable_http_proxy", 0))
        if tls and tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))
        self._channel = self._connect()
        self._closing: set[asyncio.Task[None]] = set()

    def channel(self) -> Any:
        """A failed channel waits ever longer before it tries again. A server that has just started must not wait."""
        if self._channel.get_state() is grpc.ChannelConnectivity.TRANSIENT_FAILURE:
            closing = asyncio.create_task(self._channel.close(_SECONDS_FOR_OLD_CALLS))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            self._channel = self._connect()
        return self._channel

    def reached(self, code: Any, details: str) -> bool:
        """Whether a call that got no reply came as far as the server. Warns once for each time the server goes away."""
        if code not in _MADE_LOCALLY or self._channel.get_state() is grpc.ChannelConnectivity.READY:
            self._warned = False
            return True
        if code is grpc.StatusCode.UNAVAILABLE and not self._warned:
            self._warned = True
            self._warn(f"{self._unreachable(details)} Calls get UNAVAILABLE meanwhile, and are not counted.")
        return False

    def _unreachable(self, details: str) -> str:
        cause = " ".join(details.rpartition(f":{self.address.port}: ")[2].split())
        advice = "--to and the --tls options" if self._credentials else "--to, and pass --tls if it uses TLS"
        return f"Cannot reach the server at {self.address} ({cause}). Start it, or check {advice}."

    async def close(self) -> None:
        await self._channel.close()

    def _connect(self) -> Any:
        # Without a scheme, gRPC would take a host called `unix` or `xds` for one.
        target = f"dns:///{self.address}"
        if self._credentials:
            return grpc.aio.secure_channel(target, self._credentials, self._options)
        return grpc.aio.insecure_channel(target, self._options)
