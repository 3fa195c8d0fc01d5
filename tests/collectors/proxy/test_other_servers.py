"""The proxy in front of gRPC's own libraries for Node, Go and Java. The truth is the compiled schema, and a direct call."""

import contextlib
import tempfile

import grpc
import pytest

from grpc_servers import Server
from protocov.codegen.schema import load_schema
from protocov.collectors.proxy.addresses import Address, Target
from protocov.collectors.proxy.outlines import FieldSeen, ValueSeen
from protocov.collectors.proxy.server import Proxy

pytestmark = pytest.mark.xdist_group("servers")
Code = grpc.StatusCode


@pytest.fixture(scope="module", params=["node", "go", "java"])
def server(request, tmp_path_factory):
    return Server(request.param, tmp_path_factory.mktemp("server"))


def only(*languages):
    return pytest.mark.parametrize("server", languages, indirect=True)


@contextlib.contextmanager
def proxied(target, schema=None):
    warnings = []
    proxy = Proxy(Target.parse(target), None, "protocov-test", warnings.append)
    proxy.warnings = warnings
    if schema:
        proxy.traffic.use_schema(schema)
    with proxy.listening(Address("127.0.0.1", 0)) as bound, grpc.insecure_channel(str(bound)) as channel:
        yield proxy, channel


def start(channel, code=Code.OK, delay=0, request=b"", path="/depot.Depot/One", **options):
    metadata = [("end", f"{code.value[0]} {delay}")]
    return channel.unary_unary(path).future(request, metadata=metadata, **{"timeout": 30, **options})


def meaning(schema):
    """Everything that a run stores of the schema, whichever file declares it."""
    files = schema.named_files()
    fields = {
        (message.full_name, each.name, each.number, each.declared_type, each.oneof, each.has_presence, each.deprecated)
        for file in files
        for message in file.all_messages()
        for each in message.fields
    }
    enums = {(enum.full_name, enum.values) for file in files for enum in file.all_enums()}
    return fields | enums | {rpc for file in files for rpc in file.rpcs}


def test_reflection_gives_the_schema_that_the_compiler_does(server, depot):
    job = depot.types.Job(spares={"a": depot.types.Part(sizes=["LARGE"])}, rank=0)
    job.extra.Pack(depot.types.Label(text="a"))
    with server.serving() as address, proxied(address) as (proxy, channel):
        assert depot.types.Job.FromString(start(channel, request=job.SerializeToString()).result()) == job
        start(channel, path="/grpc.health.v1.Health/Check").code()
    assert meaning(proxy.traffic.schema) == meaning(depot.schema)
    crossed = {FieldSeen("depot.Job", "rank"), FieldSeen("depot.Label", "text"), ValueSeen("depot.Size", 2)}
    assert crossed <= proxy.traffic.sightings.keys()
    assert not proxy.warnings and not proxy.traffic.unknown_methods.count


@only("node")
def test_nodes_own_way_to_describe_a_schema(server):
    with server.serving(protos=["awkward/shop.proto"]) as address, proxied(address) as (proxy, channel):
        start(channel, request=b"\x5a\x04\x1b\x08\x01\x1c", path="/shop.v1.Shop/One").result()
    compiled = load_schema([str(server.project.path / "awkward")], [server.project.path])
    assert meaning(proxy.traffic.schema) == meaning(compiled)
    assert FieldSeen("old.Old.Part", "size") in proxy.traffic.sightings


@only("node")
def test_node_renames_fields_unless_it_keeps_their_case(server):
    with server.serving(protos=["awkward/shop.proto"], CAMEL_CASE="1") as address, proxied(address) as (proxy, channel):
        start(channel, request=b"\x3a\x04\x08\x01\x10\x01", path="/shop.v1.Shop/One").result()
    assert {FieldSeen("shop.v1.Order", "sizesByAge"), ValueSeen("shop.money.Size", 1)} <= proxy.traffic.sightings.keys()


@pytest.mark.parametrize("is_first_call", [True, False])
def test_calls_in_flight_keep_their_status_after_goaway(server, depot, is_first_call):
    with server.serving(age=1000) as address, proxied(address, depot.schema) as (proxy, channel):
        with grpc.insecure_channel(address) as direct:  # Java is slow to answer its first call
            start(direct).result()
        if not is_first_call:
            start(channel).result()
        sent = (Code.OK, Code.UNAVAILABLE, Code.NOT_FOUND)
        calls = [start(channel, code, 2500) for code in sent] + [start(channel, delay=9000, timeout=2.5)]
        cancelled = start(channel, delay=9000)
        assert [each.code() for each in calls] == [*sent, Code.DEADLINE_EXCEEDED] and cancelled.cancel()
    statuses = proxy.traffic.statuses["/depot.Depot/One"]
    assert statuses.keys() == {"OK", "UNAVAILABLE", "NOT_FOUND", "DEADLINE_EXCEEDED", "CANCELLED"}
    assert not proxy.warnings and not proxy.traffic.undelivered_calls.count


def test_a_server_that_dies_did_not_answer_unavailable(server, depot):
    with contextlib.ExitStack() as later:
        with server.serving() as address:
            proxy, channel = later.enter_context(proxied(address, depot.schema))
            waiting = start(channel, delay=9000)
            start(channel, delay=200).result()
        assert waiting.code() is Code.UNAVAILABLE
    assert proxy.traffic.statuses["/depot.Depot/One"].keys() == {"OK"} and proxy.traffic.undelivered_calls.count == 1
    [warning] = proxy.warnings
    assert warning.startswith(f"Lost the connection to {address} (")


def test_a_timeout_that_grpc_lengthens_on_the_wire_still_runs_out(server, depot):
    with server.serving() as address, proxied(address, depot.schema) as (proxy, channel):
        start(channel, timeout=5).result()
        assert start(channel, delay=9000, timeout=4.88).code() is Code.DEADLINE_EXCEEDED
    assert proxy.traffic.statuses["/depot.Depot/One"].keys() == {"OK", "DEADLINE_EXCEEDED"}


@only("go")
def test_every_name_for_a_host(server):
    forms = ("dns:{}", "dns:///{}", "DNS:/{}", "passthrough:///{}", "passthrough:{}", "ipv4:{0},{0}", " {} ")
    with server.serving() as address:
        for form in forms:
            with proxied(form.format(address)) as (proxy, channel):
                start(channel).result()
            assert proxy.traffic.statuses["/depot.Depot/One"].keys() == {"OK"}


@only("node", "go")
def test_every_name_for_a_unix_socket(server, monkeypatch):
    # A socket's path may have about 100 characters, and pytest's own folders can be longer.
    with tempfile.TemporaryDirectory() as folder, server.serving(f"unix:{folder}/a.sock"):
        monkeypatch.chdir(folder)
        for form in ("unix:a.sock", "unix:{}/a.sock", "unix://{}/a.sock", "passthrough:///unix://{}/a.sock"):
            with proxied(form.format(folder)) as (proxy, channel):
                start(channel).result()
            assert proxy.traffic.statuses["/depot.Depot/One"].keys() == {"OK"}
