"""Knows the servers that the user has allowed, by name and by address, and reads the names in DNS queries."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from contextlib import suppress

from protocov.collectors.isolation.policy import AllowedServer

DNS_PORT = 53
_QUESTION_AT = 12


class AllowedServers:
    def __init__(self, servers: Sequence[AllowedServer]) -> None:
        self._servers = [each for each in servers if not each.is_unix]
        self._addresses: set[AllowedServer] = set()
        self._has_names = any(not _addresses(each.host, socket.AI_NUMERICHOST) for each in self._servers)

    def holds(self, host: str, port: int) -> bool:
        if port == DNS_PORT and self._has_names and host in _resolver_settings("nameserver"):
            return True
        wanted = {AllowedServer(host), AllowedServer(host, port)}
        if wanted.isdisjoint(self._addresses):  # a name may have other addresses by now
            candidates = [each for each in self._servers if each.port in (None, port)]
            self._addresses |= {
                AllowedServer(found, each.port) for each in candidates for found in _addresses(each.host)
            }
        return not wanted.isdisjoint(self._addresses)


def asked_name(query: bytes) -> str:
    """Returns the host that a query asks for. Empty if it is this machine, which servers look up as they start."""
    labels, rest = [], query[_QUESTION_AT:]
    while rest and rest[0]:
        labels.append(rest[1 : 1 + rest[0]].decode(errors="replace").lower())
        rest = rest[1 + rest[0] :]
    name = ".".join(label for label in labels if not label.startswith("_"))  # those name a service of the host
    for domain in _resolver_settings("search"):
        name = name.removesuffix(f".{domain}")
    return "" if name in ("localhost", socket.gethostname().lower()) or name.endswith(".arpa") else name


def _addresses(host: str, flags: int = 0) -> set[str]:
    with suppress(OSError, UnicodeError):
        return {str(each[4][0]) for each in socket.getaddrinfo(host, None, flags=flags)}
    return set()


def _resolver_settings(keyword: str) -> list[str]:
    with suppress(OSError), open("/etc/resolv.conf", encoding="utf-8", errors="replace") as file:
        return [word for line in file if line.split()[:1] == [keyword] for word in line.split()[1:]]
    return []
