"""Asks the kernel which sockets would receive what is sent to an address of this machine."""

from __future__ import annotations

import os
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from protocov.collectors.isolation.kernel import failure

# See sock_diag(7). Reading /proc/net/tcp instead takes milliseconds, since it walks a table of all connections.
_SOCK_DIAG, _BY_FAMILY, _DUMP_REQUEST = 4, 20, 0x301
_ERROR, _DONE = 2, 3
_LISTENING, _ANY_STATE = 1 << 10, 0xFFFFFFFF
_HEADER = struct.Struct("IHHII")
_PORT_AT, _HOST_AT, _INODE_AT = 4, 8, 68
ANY_HOST = ("0.0.0.0", "::")


class Listener(NamedTuple):
    host: str
    inode: int


def listeners(protocol: int, port: int) -> list[Listener]:
    return [
        Listener(host_name(family, entry[_HOST_AT:]), *struct.unpack_from("I", entry, _INODE_AT))
        for family in (socket.AF_INET, socket.AF_INET6)
        for entry in _dump(family, protocol)
        if int.from_bytes(entry[_PORT_AT : _PORT_AT + 2]) == port
    ]


def receivers(protocol: int, host: str, port: int) -> list[Listener]:
    """Returns the sockets that are bound to that very address or, without any, those bound to every address."""
    bound = listeners(protocol, port)
    wildcards = ("::",) if ":" in host else ANY_HOST
    return [each for each in bound if each.host == host] or [each for each in bound if each.host in wildcards]


def abstract_inodes(name: bytes) -> list[int]:
    """Returns the sockets that have this abstract name, as /proc spells it: with "@" for each zero byte."""
    with open("/proc/net/unix", "rb") as table:
        rows = [line.rstrip(b"\n").split(None, 7) for line in table]
    return [int(row[6]) for row in rows if row[7:] == [name]]


def host_name(family: int, packed: bytes) -> str:
    """Spells an address, and one of IPv4 that is mapped into IPv6 as the former."""
    if family == socket.AF_INET6 and not packed.startswith(b"\0" * 10 + b"\xff\xff"):
        return socket.inet_ntop(family, packed[:16])
    return socket.inet_ntoa(packed[12:16] if family == socket.AF_INET6 else packed[:4])


def is_local(host: str) -> bool:
    if host.startswith("127.") or host == "::1":
        return True
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    first = socket.inet_pton(family, host)[0]
    if first == 0xFF or (family == socket.AF_INET and first >= 224):  # multicast, which can be bound to as well
        return False
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.bind((host, 0))
    except OSError:
        return False
    return True


def _dump(family: int, protocol: int) -> Iterator[bytes]:
    request = struct.pack("BBxxI48x", family, protocol, _LISTENING if protocol == socket.IPPROTO_TCP else _ANY_STATE)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(request), _BY_FAMILY, _DUMP_REQUEST, 0, os.getpid()) + request)
        while True:
            data = kernel.recv(2**16)
            while data:
                size, kind, *_ = _HEADER.unpack_from(data)
                entry, data = data[_HEADER.size : size], data[(size + 3) // 4 * 4 :]
                if kind not in (_ERROR, _DONE):
                    yield entry
                elif error := struct.unpack_from("i", entry)[0]:
                    raise failure(-error)
                else:
                    return
