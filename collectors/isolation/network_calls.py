"""Lets a command connect and send only to sockets that it has made itself, and to the servers that are allowed."""

from __future__ import annotations

import errno
import os
import shlex
import socket
import stat
import struct
from collections.abc import Sequence
from contextlib import suppress

from protocov.collectors.isolation.calls import CallRule, Flag, Refused, SystemCall
from protocov.collectors.isolation.file_calls import FileCalls
from protocov.collectors.isolation.inside import Refusal
from protocov.collectors.isolation.kernel import failure
from protocov.collectors.isolation.layer import Layer
from protocov.collectors.isolation.listeners import ANY_HOST, abstract_inodes, host_name, is_local, listeners, receivers
from protocov.collectors.isolation.name_lookups import DNS_PORT, AllowedServers, asked_name
from protocov.collectors.isolation.policy import AllowedServer

_PROTOCOLS = {"TCP": socket.IPPROTO_TCP, "UDP": socket.IPPROTO_UDP}
_WITHIN_KERNEL = ("NETLINK", "ALG")
_LOOPBACK = dict(zip(ANY_HOST, ("127.0.0.1", "::1"), strict=True))
_LONGEST_ADDRESS, _LONGEST_SOCKET_PATH, _LONGEST_QUERY = 128, 107, 512
_MESSAGE = struct.Struct("PIPN24s")  # struct msghdr: the address, its size, the buffers, their count, and the rest
# The C library asks these for every user or host name, and does well without them.
_NAME_CACHES = ("/run/nscd/", "/var/run/nscd/", "/run/systemd/userdb/", "/run/systemd/resolve/", "/var/lib/sss/pipes/")


class NetworkCalls:
    def __init__(self, layer: Layer, files: FileCalls, servers: Sequence[AllowedServer], shortcuts: str) -> None:
        """Takes `shortcuts`, a folder for links to places in the layer whose paths are too long for a socket."""
        self._layer = layer
        self._files = files
        self._allowed = AllowedServers(servers)
        self._allowed_unix = {each.host for each in servers if each.is_unix}
        self._shortcuts = shortcuts
        self._sockets: set[int] = set()  # the command's own, by inode
        self._socket_files: set[tuple[int, ...]] = set()  # of those that have a path
        self._resolvers: set[int] = set()  # the sockets that believe that they are connected to a name server

    def rules(self) -> dict[str, CallRule]:
        # Resolvers send with MSG_NOSIGNAL. Python does not, and so sends on its connections without a stop.
        addressed = (Flag(5, 0xFFFFFFFF), Flag(3, socket.MSG_NOSIGNAL))
        return {
            "bind": CallRule(self._bind),
            "listen": CallRule(self._listen),
            "connect": CallRule(self._connect),
            "sendto": CallRule(self._send_to, only_with=addressed),
            "sendmsg": CallRule(self._send_message),
            "sendmmsg": CallRule(self._send_messages),
        }

    def _listen(self, call: SystemCall) -> None:
        self._adopt(call)

    def _adopt(self, call: SystemCall) -> tuple[str, int]:
        """Notes the call's socket as the command's own. Returns its protocol, such as "TCP", and its inode."""
        link = call.descriptor(call.integer(0))
        try:
            protocol = os.getxattr(link, "system.sockprotoname").rstrip(b"\0").decode()
        except OSError as error:
            raise failure(errno.EBADF if error.errno == errno.ENOENT else errno.ENOTSOCK) from None
        inode = os.stat(link).st_ino
        self._sockets.add(inode)
        return protocol.removesuffix("v6").partition("-")[0], inode

    def _bind(self, call: SystemCall) -> None:
        (protocol, _), address = self._adopt(call), _address(call, *call.arguments[1:3])
        if protocol == "UNIX" and address[2:3].strip(b"\0"):
            found = self._files.find(call, _socket_path(address), follows=False)
            self._files.claim_new(found.path)
            location = self._layer.location(found.path)
            if found.is_diverted or location != found.path:
                _readdress(call, 1, self._unix_address(location))
            call.on_success = lambda _: self._socket_files.add(_identity(location))
        elif protocol in _PROTOCOLS and (server := _internet_address(address)).port:
            # With SO_REUSEPORT, which gRPC sets, it would get a share of another server's clients.
            for other in listeners(_PROTOCOLS[protocol], server.port):
                overlaps = other.host == server.host or other.host in ANY_HOST or server.host in ANY_HOST
                if overlaps and other.inode not in self._sockets:
                    raise failure(errno.EADDRINUSE)

    def _connect(self, call: SystemCall) -> None:
        (protocol, inode), address = self._adopt(call), _address(call, *call.arguments[1:3])
        if not address[:2].strip(b"\0"):  # AF_UNSPEC, which disconnects
            return
        if protocol == "UDP" and self._is_name_server(_internet_address(address)):
            self._resolvers.add(inode)  # its query will tell which host the user could allow
            call.answer(0)
        elif changed := self._route(call, protocol, address):
            _readdress(call, 1, changed)

    def _send_to(self, call: SystemCall) -> None:
        if changed := self._send(call, _address(call, *call.arguments[4:6]), [(call.arguments[1], call.arguments[2])]):
            _readdress(call, 4, changed)

    def _send_message(self, call: SystemCall) -> None:
        if changed := self._send_described(call):
            _, _, *rest = _MESSAGE.unpack(call.read(call.arguments[1], _MESSAGE.size))
            call.change(1, _MESSAGE.pack(call.place(changed), len(changed), *rest))

    def _send_messages(self, call: SystemCall) -> None:
        """Sends only the first, as the kernel may. The caller then comes back with the others."""
        if call.integer(2):
            if self._send_described(call, may_drop=False):
                raise failure(errno.ENOSYS)
            call.change(2, 1)

    def _send_described(self, call: SystemCall, may_drop: bool = True) -> bytes | None:
        address, size, buffers, count, _ = _MESSAGE.unpack(call.read(call.arguments[1], _MESSAGE.size))
        if not address and not self._resolvers:
            return None
        parts = list(struct.iter_unpack("PN", call.read(buffers, 16 * min(count, os.sysconf("SC_IOV_MAX")))))
        return self._send(call, _address(call, address, size), parts, may_drop)

    def _send(
        self, call: SystemCall, address: bytes, parts: list[tuple[int, int]], may_drop: bool = True
    ) -> bytes | None:
        """Returns the address to use instead, if there is one. `parts` are the places and sizes of the data."""
        if not address and not self._resolvers:
            return None
        protocol, inode = self._adopt(call)
        server = _internet_address(address) if address and protocol == "UDP" else None
        if self._is_name_server(server) if server else inode in self._resolvers:
            if name := asked_name(b"".join(call.read(start, min(size, _LONGEST_QUERY)) for start, size in parts)):
                raise _refused(name)
            raise failure(errno.ECONNREFUSED)
        try:
            return self._route(call, protocol, address, is_sending=True) if address else None
        except (Refused, ConnectionRefusedError) as error:
            if not (server and may_drop):
                raise
            sent = sum(size for _, size in parts)  # a datagram may get lost, and its sender is not told
            if isinstance(error, Refused):
                raise Refused(error.refusal, sent) from None
            call.answer(sent)
            return None

    def _is_name_server(self, server: AllowedServer) -> bool:
        """Returns whether the address is a name server that the command may not ask."""
        if server.port != DNS_PORT or self._allowed.holds(server.host, DNS_PORT):
            return False
        found = receivers(socket.IPPROTO_UDP, server.host, DNS_PORT)
        return not (found and is_local(server.host) and all(each.inode in self._sockets for each in found))

    def _route(self, call: SystemCall, protocol: str, address: bytes, is_sending: bool = False) -> bytes | None:
        """Refuses what may not be reached. Returns the address to use instead, if there is one."""
        if protocol == "UNIX":
            return self._route_unix(call, address)
        if protocol in _PROTOCOLS:
            self._check_internet(protocol, _internet_address(address), is_sending)
        elif protocol not in _WITHIN_KERNEL:
            raise Refused(Refusal(f"use a socket of the kind {protocol}"), -errno.ECONNREFUSED)
        return None

    def _check_internet(self, protocol: str, server: AllowedServer, is_sending: bool) -> None:
        host, port = _LOOPBACK.get(server.host, server.host), server.port or 0
        found = receivers(_PROTOCOLS[protocol], host, port) if (is_here := is_local(host)) else []
        if (found and all(each.inode in self._sockets for each in found)) or self._allowed.holds(host, port):
            return
        if found or not is_here:
            raise _refused(str(AllowedServer(host, port)))
        # Nobody listens, as when a test waits for its server. The kernel might still forward it, to a container.
        if protocol == "TCP" or is_sending:
            raise failure(errno.ECONNREFUSED)

    def _route_unix(self, call: SystemCall, address: bytes) -> bytes | None:
        if address[2:3] == b"\0":
            name = address[2:].replace(b"\0", b"@")
            inodes = abstract_inodes(name)
            if inodes and self._sockets.isdisjoint(inodes) and os.fsdecode(name) not in self._allowed_unix:
                raise _refused(os.fsdecode(name))
            return None
        found = self._files.find(call, _socket_path(address), follows=True)
        location = self._layer.location(found.path)
        is_foreign = location == found.path and _identity(location) not in self._socket_files
        if is_foreign and found.path not in self._allowed_unix:
            if stat.S_ISSOCK(self._layer.mode(found.path)) and not found.path.startswith(_NAME_CACHES):
                raise _refused(found.path)
            raise failure(errno.ECONNREFUSED)
        return self._unix_address(location) if found.is_diverted else None

    def _unix_address(self, location: str) -> bytes:
        if len(os.fsencode(location)) > _LONGEST_SOCKET_PATH:
            folder, name = os.path.split(location)
            shortcut = os.path.join(self._shortcuts, f"{hash(folder) % 2**40:x}")
            with suppress(FileExistsError):
                os.symlink(folder, shortcut)
            location = os.path.join(shortcut, name)
        return struct.pack("H", socket.AF_UNIX) + os.fsencode(location)


def _refused(server: str) -> Refused:
    return Refused(Refusal(f"reach {server}", f"--allow-network {shlex.quote(server)}"), -errno.ECONNREFUSED)


def _address(call: SystemCall, start: int, size: int) -> bytes:
    return call.read(start, min(size % 2**32, _LONGEST_ADDRESS)) if start else b""


def _readdress(call: SystemCall, argument: int, address: bytes) -> None:
    call.change(argument, address)
    call.change(argument + 1, len(address))


def _internet_address(address: bytes) -> AllowedServer:
    is_v6 = address[:2] == struct.pack("H", socket.AF_INET6)
    if len(address) < (24 if is_v6 else 8):
        raise failure(errno.EINVAL)
    host = host_name(socket.AF_INET6, address[8:]) if is_v6 else host_name(socket.AF_INET, address[4:])
    return AllowedServer(host, int.from_bytes(address[2:4]))


def _socket_path(address: bytes) -> str:
    return os.fsdecode(address[2:].partition(b"\0")[0])


def _identity(path: str) -> tuple[int, ...]:
    """Identifies a file by its inode and its time, because a later file may get the same inode."""
    status = os.lstat(path)
    return status.st_dev, status.st_ino, status.st_mtime_ns
