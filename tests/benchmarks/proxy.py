"""The proxy beside direct calls and a bare relay, and its memory over many calls. As a script, it is the two servers."""

import asyncio
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc
from measure import ENVIRONMENT, row

TESTS = Path(__file__).parents[1]
ONE, BOTH = "/depot.Depot/One", "/depot.Depot/Both"
TURNS = 5


def proxy():
    sys.path.insert(0, str(TESTS))
    from depot import with_depot
    from support import Project

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        job = with_depot(Project(Path(folder))).imported("depot_types_pb2").Job
        part = {"name": "bolt", "sizes": [1, 2], "maker": "acme"}
        small, large = (job(act="a", size=1, parts=[part] * count).SerializeToString() for count in (3, 5000))
        _, server = stack.enter_context(listening(folder, sys.executable, __file__))
        _, relay = stack.enter_context(listening(folder, sys.executable, __file__, server))
        process, ours = stack.enter_context(listening(folder, "protocov", "proxy", "--to", server, "--schema", "."))
        for work, timed in (
            ("a call of 60 bytes", lambda address: unary(address, small, 400)),
            ("a call of 90 kB", lambda address: unary(address, large, 100)),
            ("a message of a stream", lambda address: stream(address, small, 1000)),
        ):
            turns = [[timed(address) for address in (ours, relay, server)] for _ in range(TURNS)]
            proxied, relayed, direct = (min(times) * 1e6 for times in zip(*turns, strict=True))
            for peer, theirs in (("a bare grpc.aio relay", relayed), ("no proxy", direct)):
                row(
                    f"Proxy: {work}; peer: {peer}",
                    f"{proxied:.0f} µs",
                    f"{theirs:.0f} µs",
                    f"{proxied / theirs:.2f}× the time",
                )
        early, late = (megabytes_after(process, ours, small, calls) for calls in (10_000, 90_000))
        row(
            "Proxy: memory after 100,000 calls; peer: after 10,000",
            f"{late:.1f} MB",
            f"{early:.1f} MB",
            f"{late / early:.2f}× the memory",
        )


@contextlib.contextmanager
def listening(folder, *command):
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"127\.0\.0\.1:\d+", process.stderr.readline())[0]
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


def megabytes_after(process, address, request, calls, at_once=50):
    async def send():
        async with grpc.aio.insecure_channel(address) as channel:
            call = channel.unary_unary(ONE)
            for batch in range(calls // at_once):
                metadata = [("protocov-test", f"test {batch % 100}")]
                await asyncio.gather(*(call(request, metadata=metadata) for _ in range(at_once)))

    asyncio.run(send())
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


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
