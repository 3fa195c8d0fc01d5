"""The proxy beside direct calls and a bare relay, and its memory over many calls. As a script, it is the two servers."""

import asyncio
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import grpc
from measure import ENVIRONMENT, median_turn, row

TESTS = Path(__file__).parents[1]
ONE, BOTH = "/depot.Depot/One", "/depot.Depot/Both"
TURNS = 11


@contextlib.contextmanager
def proxied():
    """The proxy, its server, and a function that makes requests of so many parts."""
    sys.path.insert(0, str(TESTS))
    from depot import with_depot
    from support import Project

    with tempfile.TemporaryDirectory() as folder:
        job = with_depot(Project(Path(folder))).imported("depot_types_pb2").Job
        part = {"name": "bolt", "sizes": [1, 2], "maker": "acme"}
        with (
            listening(sys.executable, __file__) as server,
            listening("protocov", "proxy", "--to", server.address, "--schema", folder, cwd=folder) as ours,
        ):
            yield ours, server, lambda parts, load=b"": job(size=1, parts=[part] * parts, load=load).SerializeToString()


def proxy():
    with proxied() as (ours, server, request), listening(sys.executable, __file__, server.address) as relay:
        for work, timed, message, times in (
            ("a call of 60 bytes", unary, request(3), 400),
            ("a call of 1 MB of bytes", unary, request(3, bytes(10**6)), 50),
            ("a call of 90 kB with 5,000 sub-messages", unary, request(5000), 100),
            ("a message of a stream", stream, request(3), 1000),
        ):
            turns = [[timed(each.address, message, times) for each in (ours, relay, server)] for _ in range(TURNS)]
            turn = median_turn(turns, lambda through_us, relayed, _: through_us / relayed)
            through_us, relayed, direct = (seconds * 1e6 for seconds in turn)
            for peer, theirs in (("a bare grpc.aio relay", relayed), ("no proxy", direct)):
                ratio = f"{through_us / theirs:.2f}× the time"
                row(f"Proxy: {work}; peer: {peer}", f"{through_us:.0f} µs", f"{theirs:.0f} µs", ratio)


def proxy_memory():
    with proxied() as (ours, _, request):
        early, late = (megabytes_after(ours, request(3), calls) for calls in (10_000, 90_000))
    work = "Proxy: memory after 100,000 calls; peer: after 10,000"
    row(work, f"{late:.1f} MB", f"{early:.1f} MB", f"{late / early:.2f}× the memory")


class Listener(NamedTuple):
    pid: int
    address: str


@contextlib.contextmanager
def listening(*command, cwd=None):
    with subprocess.Popen(command, cwd=cwd, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Listener(process.pid, re.search(r"127\.0\.0\.1:\d+", process.stderr.readline())[0])
        finally:
            process.terminate()
            process.communicate()


def unary(address, request, calls):
    with grpc.insecure_channel(address) as channel:
        call = channel.unary_unary(ONE)
        call(request)
        start = time.perf_counter()
        for _ in range(calls):
            assert call(request) == request
        return (time.perf_counter() - start) / calls


def stream(address, request, messages):
    with grpc.insecure_channel(address) as channel:
        start = time.perf_counter()
        assert len(list(channel.stream_stream(BOTH)(iter([request] * messages)))) == messages
        return (time.perf_counter() - start) / messages


def megabytes_after(listener, request, calls, at_once=50):
    async def send():
        async with grpc.aio.insecure_channel(listener.address) as channel:
            call = channel.unary_unary(ONE)
            for batch in range(calls // at_once):
                metadata = [("protocov-test", f"test {batch % 100}")]
                await asyncio.gather(*(call(request, metadata=metadata) for _ in range(at_once)))

    asyncio.run(send())
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(listener.pid)])) / 1024


async def serve(upstream=None):
    """Echoes or, given a server, passes the bytes on and nothing else."""
    if upstream:
        channel = grpc.aio.insecure_channel(upstream)
        answer, answers = channel.unary_unary(ONE), channel.stream_stream(BOTH)

    async def one(request, context):
        return await answer(request) if upstream else request

    async def both(requests, context):
        async for response in answers(requests) if upstream else requests:
            await context.write(response)

    handlers = {"One": grpc.unary_unary_rpc_method_handler(one), "Both": grpc.stream_stream_rpc_method_handler(both)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("depot.Depot", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", file=sys.stderr, flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
