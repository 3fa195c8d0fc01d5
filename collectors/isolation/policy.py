"""Describes how far the user has opened the isolation."""

from __future__ import annotations

import re
from typing import NamedTuple

_SERVER = re.compile(r"(?:\[(?P<bracketed>[\da-fA-F:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?", re.ASCII)
_BARE_IPV6 = re.compile(r"[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*")


class Unavailable(Exception):
    """The machine cannot uphold a policy. The text says what it lacks."""


class AllowedServer(NamedTuple):
    host: str  # a name, an address, the absolute path of a Unix socket, or "@" and an abstract socket's name
    port: int | None = None  # None for every port

    def __str__(self) -> str:
        if self.port is None:
            return self.host
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_unix(self) -> bool:
        return self.host.startswith(("/", "@"))


class Policy(NamedTuple):
    isolates: bool = True
    servers: tuple[AllowedServer, ...] = ()
    writable: tuple[str, ...] = ()  # absolute, and without symbolic links


def parse_server(text: str) -> AllowedServer | None:
    """Reads HOST[:PORT], or a Unix socket. Returns None for anything else."""
    if text.startswith(("/", "@")) or _BARE_IPV6.fullmatch(text):
        return AllowedServer(text)
    match = _SERVER.fullmatch(text)
    if not match or (match["host"] or "").isdigit() or not 0 < int(match["port"] or 1) < 2**16:
        return None
    return AllowedServer((match["host"] or match["bracketed"]).lower(), int(match["port"]) if match["port"] else None)
