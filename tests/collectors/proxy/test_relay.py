"""The truth is the same call made without the proxy."""

import contextlib
import itertools
import json
import queue
import random
import threading
from concurrent import futures
from unittest import mock

import grpc
import pytest

from depot import closed_port
from protocov.collectors.probe.rpcs.statuses import status_when_abandoned
from protocov.collectors.proxy.addresses import Address, Target
from protocov.collectors.proxy.server import Proxy
from protocov.collectors.proxy.upstream import NO_LIMITS

METHODS = ["One", "Down", "Up", "Both", "NotInTheSchema"]
METADATA = (("who", "a"), ("who", "b"), ("key-bin", b"\x00\xff"), ("long", "x" * 7000))


@contextlib.contextmanager
def proxied(depot, address, options=NO_LIMITS):
    warnings = []
    proxy = Proxy(Target.parse(address), None, "protocov-test", warnings.append)
    proxy.traffic.use_schema(depot.schema)
    proxy.warnings = warnings
    with proxy.listening(Address("127.0.0.1", 0)) as bound, grpc.insecure_channel(str(bound), options) as channel:
        yield proxy, channel


@contextlib.contextmanager
def answering(depot, behavior, options=NO_LIMITS):
    """Channels to a server of bytes: a direct one, and one through the proxy."""

    class Every(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.stream_stream_rpc_method_handler(behavior)

    server = grpc.server(futures.ThreadPoolExecutor(8), [Every()], options=NO_LIMITS)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        with grpc.insecure_channel(address, options) as direct, proxied(depot, address, options) as (proxy, channel):
            yield direct, channel, proxy
    finally:
        server.stop(0)


def start(channel, method, requests, **options):
    return channel.stream_stream(f"/depot.Depot/{method}")(iter(requests), **{"timeout": 20, **options})


def outcome(call):
    responses = []
    with contextlib.suppress(grpc.RpcError):
        responses.extend(call)
    return responses, call.code(), call.details(), call.initial_metadata(), call.trailing_metadata()


def statuses(proxy):
    return {(path.rpartition("/")[2], status) for path, found in proxy.traffic.statuses.items() for status in found}


def test_bytes_metadata_and_every_status_arrive_as_they_would_directly(depot):
    codes = list(grpc.StatusCode)

    def behavior(requests, context):
        request = next(requests)
        code = codes[request[0]]
        received = [each for each in context.invocation_metadata() if each.key != "user-agent"]
        context.send_initial_metadata(received)
        context.set_trailing_metadata([*received, ("grpc-status-details-bin", b"\x08\x05")])
        context.set_code(code)
        context.set_details("100% né\n" * request[0])
        if code is grpc.StatusCode.OK:
            yield request

    with answering(depot, behavior) as (direct, channel, proxy):
        for method in METHODS:
            for index in range(len(codes)):
                request = [bytes([index]) + random.Random(index).randbytes(50)]
                expected = outcome(start(direct, method, request, metadata=METADATA))
                assert outcome(start(channel, method, request, metadata=METADATA)) == expected
                assert expected[1] is codes[index] and expected[3] == METADATA
    assert statuses(proxy) == {(method, code.name) for method in METHODS[:4] for code in codes}
    assert proxy.traffic.unknown_methods.count == len(codes)
    assert proxy.traffic.undecoded_messages.count and not proxy.warnings


@pytest.mark.parametrize("size", [0, 20 * 2**20])
def test_empty_and_large_messages(depot, size):
    request = depot.types.Job(load=bytes(size)).SerializeToString()
    with answering(depot, lambda requests, context: requests) as (_, channel, _):
        for method in ("One", "Both"):
            assert list(start(channel, method, [request])) == [request]


def test_a_unary_call_without_a_request_gets_the_servers_answer(depot):
    def behavior(requests, context):
        context.abort(grpc.StatusCode.INTERNAL, f"{len(list(requests))} requests")

    with answering(depot, behavior) as (_, channel, _):
        assert outcome(start(channel, "One", []))[:3] == ([], grpc.StatusCode.INTERNAL, "0 requests")


def test_streams_interleave_and_headers_come_before_any_message(depot):
    def behavior(requests, context):
        context.send_initial_metadata([("ready", "yes")])
        yield b"first"
        yield from requests
        yield b"last"

    with answering(depot, behavior) as (_, channel, _):
        outboxes = [queue.Queue() for _ in range(3)]
        calls = [start(channel, "Both", iter(outbox.get, None)) for outbox in outboxes]
        assert {(call.initial_metadata(), next(call)) for call in calls} == {((("ready", "yes"),), b"first")}
        for turn in range(30):
            outboxes[turn % 3].put(bytes([turn]))
            assert next(calls[turn % 3]) == bytes([turn])
        for outbox, call in zip(outboxes, calls, strict=True):
            outbox.put(None)
            assert list(call) == [b"last"]


def test_a_server_that_refuses_while_the_client_is_still_sending(depot):
    def behavior(requests, context):
        yield b"before"
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who?")

    with answering(depot, behavior) as (_, channel, _):
        for _ in range(100):
            found = outcome(start(channel, "Both", [b""] * 50))
            assert found[:3] == ([b"before"], grpc.StatusCode.UNAUTHENTICATED, "who?")


@pytest.mark.parametrize("method", ["One", "Both"])
def test_deadlines_and_cancellation_reach_the_server(depot, method):
    remaining, gone = queue.Queue(), queue.Queue()

    def behavior(requests, context):
        ended = threading.Event()
        context.add_callback(ended.set)
        remaining.put(context.time_remaining())
        gone.put(ended.wait(10))
        return iter(())

    with answering(depot, behavior) as (_, channel, proxy):
        call = start(channel, method, [b""], timeout=1000)
        assert 990 < remaining.get(timeout=10) < 1030 and call.cancel() and gone.get(timeout=10)
        assert start(channel, method, [b""], timeout=0.5).code() is grpc.StatusCode.DEADLINE_EXCEEDED
        assert gone.get(timeout=10)
    assert statuses(proxy) == {(method, "CANCELLED"), (method, "DEADLINE_EXCEEDED")}


@pytest.mark.parametrize(("earlier", "timeout"), [(1, 100.3), (5, 4.88), (1, 1001), (103, 100.1), (3600, 3495)])
def test_the_slack_for_a_deadline_covers_what_grpc_adds_to_it(earlier, timeout):
    """The real header is measured, so that no test has to wait for these to run out."""
    arrived = []

    def behavior(request, context):
        arrived.append(context.time_remaining())
        return request

    handler = grpc.method_handlers_generic_handler("a", {"b": grpc.unary_unary_rpc_method_handler(behavior)})
    server = grpc.server(futures.ThreadPoolExecutor(1), [handler])
    with grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}") as channel:
        server.start()
        grpc.channel_ready_future(channel).result(10)
        for each in (earlier, timeout):
            channel.unary_unary("/a/b")(b"", timeout=each)
    server.stop(0)
    for waited, status in ((timeout, "DEADLINE_EXCEEDED"), (0.9 * timeout, "CANCELLED")):
        context = mock.Mock(**{"time_remaining.return_value": arrived[1] - waited})
        assert status_when_abandoned(context, arrived[1]) == status


def test_a_cancelled_upload_does_not_pass_for_a_finished_one(depot, monkeypatch):
    """Watched in the proxy, because grpcio's own server often takes a cancellation for the end of the requests."""
    got_one, done_writing = queue.Queue(), mock.AsyncMock()
    monkeypatch.setattr(grpc.aio._call.StreamStreamCall, "done_writing", done_writing)

    def behavior(requests, context):
        for request in requests:
            got_one.put(request)
        return iter([b""])

    with answering(depot, behavior) as (_, channel, proxy):
        for _ in range(50):
            outbox = queue.Queue()
            outbox.put(b"")
            call = start(channel, "Up", iter(outbox.get, None))
            got_one.get(timeout=10)
            call.cancel()
            outbox.put(None)
    # More than half would without the proxy's pause, which a busy machine can still outlast.
    assert done_writing.call_count < 5 and ("Up", "CANCELLED") in statuses(proxy)


@pytest.mark.parametrize("method", ["One", "Down"])
def test_a_clients_retry_policy_still_works(depot, method):
    """A client retries only if the failure came before any headers, so the proxy must send none of its own."""
    attempts = itertools.count(1)
    policy = {
        "maxAttempts": 2,
        "initialBackoff": "0.05s",
        "maxBackoff": "0.05s",
        "backoffMultiplier": 1,
        "retryableStatusCodes": ["ABORTED"],
    }
    config = json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": policy}]})

    def behavior(requests, context):
        request = next(requests)
        if next(attempts) % 2:
            context.abort(grpc.StatusCode.ABORTED, "again")
        yield request

    with answering(depot, behavior, [("grpc.service_config", config)]) as (direct, channel, _):
        for each in [direct, channel] * 3:
            assert each.unary_unary(f"/depot.Depot/{method}")(b"x", timeout=10) == b"x"


def test_a_server_that_is_down_and_then_starts(depot):
    port = closed_port()
    with proxied(depot, f"127.0.0.1:{port}") as (proxy, channel):
        for method in METHODS * 2:
            assert start(channel, method, [b"\x0a\x01x"]).code() is grpc.StatusCode.UNAVAILABLE
        assert not proxy.traffic.sightings and not proxy.traffic.unknown_methods.count
        with depot.servers.serving(port=port):
            depot.Stub(channel).One(depot.types.Job())
    assert statuses(proxy) == {("One", "OK")}
    [warning] = proxy.warnings
    assert f"Cannot reach the server at 127.0.0.1:{port}" in warning and "refused" in warning and "\n" not in warning


@pytest.mark.parametrize("method", ["One", "Both"])
@pytest.mark.parametrize("ending", ["UNAVAILABLE", "CANCELLED", "cut off"])
def test_a_call_in_flight_while_the_server_drains_and_refuses_new_ones(depot, method, ending):
    arrived, released = threading.Event(), threading.Event()

    def behavior(requests, context):
        arrived.set()
        released.wait(10)
        context.abort(grpc.StatusCode.UNAVAILABLE, "draining")

    handlers = {method: grpc.stream_stream_rpc_method_handler(behavior)}
    server = grpc.server(futures.ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("depot.Depot", handlers)])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with proxied(depot, address) as (proxy, channel):
        call = start(channel, method, [b""])
        assert arrived.wait(10)
        server.stop(10)
        while proxy.traffic.undelivered_calls.count < 3:
            start(channel, "NotInTheSchema", [b""]).code()
        {"UNAVAILABLE": released.set, "CANCELLED": call.cancel, "cut off": lambda: server.stop(0)}[ending]()
        assert call.code().name == ending.replace("cut off", "UNAVAILABLE")
    released.set()
    assert statuses(proxy) == (set() if ending == "cut off" else {(method, ending)})


def test_a_server_may_use_the_words_of_a_broken_connection(depot):
    def behavior(requests, context):
        context.abort(grpc.StatusCode.UNAVAILABLE, "Socket closed")

    with answering(depot, behavior) as (_, channel, proxy):
        assert start(channel, "One", [b""]).details() == "Socket closed"
    assert statuses(proxy) == {("One", "UNAVAILABLE")} and not proxy.warnings


def test_a_stream_that_outlives_the_proxy_has_no_status(depot):
    with depot.servers.serving() as address, contextlib.ExitStack() as later:
        proxy = Proxy(Target.parse(address), None, "protocov-test", print)
        proxy.traffic.use_schema(depot.schema)
        with proxy.listening(Address("127.0.0.1", 0)) as bound:
            call = depot.Stub(later.enter_context(grpc.insecure_channel(str(bound)))).Down(depot.types.Job(act="wait"))
            next(call)
    assert statuses(proxy) == {("Down", "")}
