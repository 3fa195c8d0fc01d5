"""Reads where to listen, and the server's name in any form that gRPC's clients take (gRPC's doc/naming.md)."""

from __future__ import annotations

import ipaddress
import re
from typing import NamedTuple

from protocov.analytics.errors import InputError

_DEFAULT_PORT = 443  # gRPC's, for a name with a scheme
_URI = re.compile(r"(?P<scheme>[a-z][a-z\d+.-]*):(?://(?P<authority>[^/]*))?(?P<path>.*)", re.IGNORECASE)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, option: str) -> Address:
        if address := _address(text.strip()):
            return address
        raise InputError(f"{option} {text}: expected HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051.")

    @property
    def is_loopback(self) -> bool:
        return self.host in ("localhost", "[::1]") or self.host.startswith("127.")


class Target(NamedTuple):
    name: str  # as messages show it
    uri: str  # as grpcio takes it
    addresses: tuple[Address, ...] = ()  # none for a Unix socket

    def __str__(self) -> str:
        return self.name

    @classmethod
    def parse(cls, text: str) -> Target:
        if target := _target(text.strip()):
            return target
        raise InputError(
            f"--to {text}: expected HOST:PORT, such as 127.0.0.1:50051, "
            "or a gRPC name such as dns:///HOST:PORT, unix:PATH or passthrough:///HOST:PORT."
        )

    @property
    def is_local(self) -> bool:
        return all(each.is_loopback for each in self.addresses)


def _target(text: str) -> Target | None:
    if address := _address(text):
        # Without a scheme, gRPC would take a host called `unix` or `xds` for one.
        return Target(str(address), f"dns:///{address}", (address,))
    if not (uri := _URI.fullmatch(text)):
        return None
    scheme, authority, path = uri["scheme"].lower(), uri["authority"] or "", uri["path"]
    name = path.removeprefix("/")
    if scheme == "passthrough":  # Go's, which hands the rest to its dialer
        return _target(name)
    if scheme in ("unix", "unix-abstract") and name and not authority:
        return Target(text, f"{scheme}:{path}")
    if scheme == "dns" and (address := _with_port(name)):
        return Target(text, f"dns://{authority}/{address}", (address,))
    if scheme in ("ipv4", "ipv6") and not authority:
        addresses = [each for part in name.split(",") if (each := _numeric_address(part, scheme))]
        if len(addresses) == name.count(",") + 1:
            return Target(text, f"{scheme}:{','.join(map(str, addresses))}", tuple(addresses))
    return None


def _address(text: str) -> Address | None:
    """Reads HOST:PORT. The host may be left out, and an IPv6 address stands in brackets."""
    host, _, port = text.rpartition(":")
    is_host = "/" not in host and (":" not in host or (host.startswith("[") and host.endswith("]")))
    is_port = port.isascii() and port.isdigit() and int(port) < 2**16
    return Address(host.lower() or "127.0.0.1", int(port)) if is_host and is_port else None


def _with_port(name: str) -> Address | None:
    host = f"[{name}]" if name.count(":") > 1 and not name.startswith("[") else name  # a bare IPv6 address
    return (_address(name) or _address(f"{host}:{_DEFAULT_PORT}")) if name else None


def _numeric_address(text: str, scheme: str) -> Address | None:
    address = _with_port(text)
    try:
        return address if address and scheme == f"ipv{ipaddress.ip_address(address.host.strip('[]')).version}" else None
    except ValueError:
        return None
