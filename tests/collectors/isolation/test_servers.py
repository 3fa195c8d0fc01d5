"""An isolated command reaches the servers that it starts, and none that was already there."""

import os
import socket
import struct
import uuid
from contextlib import suppress

import pytest

from protocov.collectors.isolation.name_lookups import asked_name
from protocov.collectors.isolation.policy import AllowedServer, parse_server
from support import require

STREAM, DATAGRAM = socket.SOCK_STREAM, socket.SOCK_DGRAM
# The family, the type, where the server listens, and the host that the client names.
KINDS = {
    "tcp": (socket.AF_INET, STREAM, "127.0.0.1", "127.0.0.1"),
    "tcp, every address": (socket.AF_INET, STREAM, "0.0.0.0", "127.0.0.2"),
    "tcp6": (socket.AF_INET6, STREAM, "::1", "::1"),
    "tcp6, mapped": (socket.AF_INET6, STREAM, "::", "::ffff:127.0.0.1"),
    "udp": (socket.AF_INET, DATAGRAM, "127.0.0.1", "127.0.0.1"),
    "udp6": (socket.AF_INET6, DATAGRAM, "::1", "::1"),
    "unix": (socket.AF_UNIX, STREAM, "path", None),
    "unix datagrams": (socket.AF_UNIX, DATAGRAM, "path", None),
    "abstract": (socket.AF_UNIX, STREAM, "abstract", None),
    "abstract datagrams": (socket.AF_UNIX, DATAGRAM, "abstract", None),
}
CLIENT = """
import socket
from contextlib import suppress
def send(family, kind, address):
    ways = [lambda client: (client.connect(address), client.send(b"x"))]
    if kind == socket.SOCK_DGRAM:
        ways += [lambda client: client.sendto(b"x", address), lambda client: client.sendmsg([b"x"], [], 0, address)]
    for way in ways:
        with suppress(OSError):
            way(socket.socket(family, kind))
    return len(ways)
"""


def place_for(machine, where):
    return {"path": str(machine.path / "socket"), "abstract": f"\0{uuid.uuid4().hex}"}.get(where, (where, 0))


def arrivals(server):
    count = 0
    server.setblocking(False)
    with suppress(BlockingIOError):
        while server.accept()[0].close() is None if server.type == STREAM else server.recv(1):
            count += 1
    return count


@pytest.mark.parametrize("name", KINDS)
def test_a_server_that_was_there_gets_nothing_until_it_is_allowed(machine, name):
    family, kind, where, host = KINDS[name]
    with socket.socket(family, kind) as server:
        server.bind(address := place_for(machine, where))
        if kind == STREAM:
            server.listen()
        address = (host, server.getsockname()[1]) if host else address
        program = f"{CLIENT}print(send({family}, {kind}, {address!r}))"
        machine.isolated(program)
        assert arrivals(server) == 0
        (option,) = machine.options
        sent = machine.isolated(program, servers=[option.removeprefix("--allow-network ").strip("'")])
        assert arrivals(server) == int(sent)


@pytest.mark.parametrize("name", KINDS)
def test_its_own_server_is_reached_from_another_process(machine, name):
    family, kind, where, host = KINDS[name]
    program = f"""{CLIENT}
import os
server = socket.socket({family}, {kind})
server.bind(address := {place_for(machine, where)!r})
server.settimeout(20)
if {kind == STREAM}:
    server.listen()
if not os.fork():
    os._exit(send({family}, {kind}, ({host!r}, server.getsockname()[1]) if {host!r} else address))
for _ in range(os.waitstatus_to_exitcode(os.wait()[1])):
    print((server.accept()[0] if {kind == STREAM} else server).recv(1).decode())
"""
    assert machine.isolated(program).split() == ["x"] * (1 if kind == STREAM else 3)
    assert machine.options == []
    assert not (machine.path / "socket").exists()


def test_a_socket_may_have_the_longest_path(machine):
    folder = machine.path / ("d" * (100 - len(str(machine.path))))
    folder.mkdir()
    program = f"""
        import socket
        server = socket.create_server("{folder}/sock", family=socket.AF_UNIX)
        socket.socket(socket.AF_UNIX).connect("{folder}/sock")
        print(server.accept()[0].family.name)
    """
    assert machine.isolated(program) == "AF_UNIX\n"


def test_allowing_a_folder_does_not_allow_the_servers_in_it(machine):
    with socket.create_server(str(machine.path / "theirs"), family=socket.AF_UNIX) as server:
        program = f"""{CLIENT}
own = socket.create_server("own", family=socket.AF_UNIX)
send(socket.AF_UNIX, socket.SOCK_STREAM, "theirs"), send(socket.AF_UNIX, socket.SOCK_STREAM, "own")
print(own.accept()[0].recv(1))
"""
        assert machine.isolated(program, writable=[machine.path]) == "b'x'\n"
        assert arrivals(server) == 0


def test_a_name_allows_its_addresses_and_a_port_no_other(machine):
    with socket.create_server(("127.0.0.1", 0)) as allowed, socket.create_server(("127.0.0.1", 0)) as other:
        program = f"{CLIENT}for each in {[allowed.getsockname(), other.getsockname()]}: send(2, 1, each)"
        machine.isolated(program, servers=[f"localhost:{allowed.getsockname()[1]}"])
        assert (arrivals(allowed), arrivals(other)) == (1, 0)
        machine.isolated(program, servers=["localhost"])
        assert (arrivals(allowed), arrivals(other)) == (1, 1)


def test_it_cannot_share_the_port_of_another_server(machine):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as server:
        program = f"""
            import errno, socket
            try:
                socket.create_server({server.getsockname()}, reuse_port=True)
            except OSError as error:
                print(errno.errorcode[error.errno])
        """
        assert machine.isolated(program) == "EADDRINUSE\n"


def test_grpc_serves_and_calls_with_its_threads(machine):
    program = """
        import grpc
        from concurrent.futures import ThreadPoolExecutor
        echo = grpc.method_handlers_generic_handler("s", {"m": grpc.unary_unary_rpc_method_handler(lambda x, _: x)})
        server = grpc.server(ThreadPoolExecutor(2), [echo])
        targets = [f"localhost:{server.add_insecure_port('localhost:0')}", "unix:grpc.sock"]
        server.add_insecure_port("unix:grpc.sock")
        server.start()
        for target in targets:
            print(grpc.insecure_channel(target).unary_unary("/s/m")(b"hello", timeout=20))
    """
    assert machine.isolated(program).split()[-2:] == ["b'hello'"] * 2
    assert machine.options == []


def query(*labels):
    return bytes(12) + b"".join(bytes([len(each)]) + each.encode() for each in labels) + struct.pack("!BHH", 0, 1, 1)


@pytest.mark.xdist_group("port 53")
def test_a_lookup_is_reported_by_the_name_that_it_asks_for(machine):
    program = f"""
        import socket
        resolver = socket.socket(type=socket.SOCK_DGRAM)
        resolver.connect(("127.0.0.77", 53))
        try:
            resolver.send({query("db", "test")!r}, socket.MSG_NOSIGNAL)
        except ConnectionRefusedError:
            print("refused")
    """
    require(os.geteuid() == 0, "a name server on port 53, which takes root,")
    with socket.socket(type=DATAGRAM) as name_server:
        name_server.bind(("127.0.0.77", 53))
        assert (machine.isolated(program), machine.options) == ("refused\n", ["--allow-network db.test"])
        assert arrivals(name_server) == 0
    assert asked_name(query("_grpclb", "_tcp", "localhost")) == asked_name(query("1", "in-addr", "arpa")) == ""


@pytest.mark.parametrize(
    ("text", "server"),
    [
        ("DB.test:5432", AllowedServer("db.test", 5432)),
        ("[::1]:80", AllowedServer("::1", 80)),
        ("::1", AllowedServer("::1")),
        ("/run/a.sock", AllowedServer("/run/a.sock")),
        *((text, None) for text in ("", "5432", "db:0", "db:99999", "db:http", "https://db", "db/x", "*")),
    ],
)
def test_what_names_a_server(text, server):
    assert parse_server(text) == server
