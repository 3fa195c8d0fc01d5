"""`protocov proxy`, with `buf curl` as a client that is not Python."""

import base64
import contextlib
import json
import re
import shutil
import signal
import socket
import subprocess
import sys

import grpc
import pytest

from depot import closed_port, rpcs, with_depot
from support import PROTOCOV, environment, require

CURL = """
call() {
  method=$1; shift
  buf curl --protocol grpc --http2-prior-knowledge "http://$PROTOCOV_PROXY/depot.Depot/$method" "$@"
}
"""


def proxy(project, address, script, *options, **how):
    return project.shell(*PROTOCOV, "proxy", "--to", address, *options, "--", "sh", "-c", CURL + script, **how)


@contextlib.contextmanager
def started(project, *options):
    command = [*PROTOCOV, "proxy", *map(str, options)]
    with subprocess.Popen(command, cwd=project.path, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[1] for line in process.stderr if (found := re.search(r"calls from (\S+)", line)))
            with grpc.insecure_channel(address) as channel:
                yield process, channel
        finally:
            process.kill()


def reflecting(depot, version="v1", service="depot.Depot"):
    """Handlers of the reflection service, as its makers wrote them."""
    module = pytest.importorskip("grpc_reflection.v1alpha.reflection")
    from grpc_reflection.v1alpha import reflection_pb2

    handler = grpc.stream_stream_rpc_method_handler(
        module.ReflectionServicer([service, module.SERVICE_NAME]).ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    service = f"grpc.reflection.{version}.ServerReflection"
    return [grpc.method_handlers_generic_handler(service, {"ServerReflectionInfo": handler})]


def test_records_what_crossed_and_ends_with_its_command(project, depot):
    script = f"""
        call One --schema {depot.path} -H 'protocov-test: TestÖne' -H 'token: hush-1' -d '{{"act": "hush-2", "parts": [{{}}, {{"sizes": ["LARGE"]}}]}}'
        call One --schema {depot.path} -H 'Protocov-Test: TestMissing' -d '{{"act": "abort"}}'
        call Both --schema {depot.path} -d '{{"rank": 0}} {{"size": "SMALL"}}'
        call Unwritten --schema {depot.path}
        exit 7
    """
    with depot.servers.serving() as address:
        result = proxy(project, address, script, "--schema", depot.path, "-o", "wire.protocov", status=7)
    assert '"act": "hush-2"' in result.stdout and '"code": "not_found"' in result.stderr
    report = project.report("wire.protocov")
    found = {
        name: (each["called"], each["handled"], each["statuses"], each["tests"])
        for name, each in rpcs(project, "wire.protocov").items()
    }
    assert found == {
        "One": (True, True, ["OK", "NOT_FOUND"], ["TestMissing", "TestÖne"]),
        "Both": (True, True, ["OK"], []),
        "Unwritten": (True, False, ["UNIMPLEMENTED"], []),
        **dict.fromkeys(["Down", "Up", "Unused"], (False, False, [], [])),
    }
    crossed = {"Job.act", "Job.parts", "Job.rank", "Job.size", "Part.sizes"}
    assert project.fields("serialized", "wire.protocov") == project.fields("parsed", "wire.protocov") == crossed
    assert {(each["source"], each["written"], each["read"]) for each in report["fields"]} == {("wire", None, None)}
    assert project.seen("wire.protocov") == {"SMALL", "LARGE"}
    assert report["totals"]["field"] == {"missed": 8, "covered": 5} and report["run"]["exit_code"] == 7
    del report["run"]["command"]
    assert "hush" not in json.dumps(report)
    assert "depot.Depot.Unused" in project.cli("gaps", "wire.protocov", "--format", "json").stdout


def test_combined_with_a_python_run_each_rpc_counts_once(project, depot):
    with_depot(project).run_script(
        "import depot_servers, depot_types_pb2 as pb; list(depot_servers.Depot().Down(pb.Job(), None))",
        options=["--schema", ".", "-o", "python"],
    )
    with depot.servers.serving() as address:
        proxy(project, address, "call One --schema .", "--schema", ".", "-o", "wire")
    project.cli("combine", "wire", "python", "-o", "both")
    project.cli("combine", "both", "wire", "-o", "again")
    for run in ("both", "again"):
        report = project.report(run)
        assert report["totals"]["rpc"] == {"missed": 4, "covered": 2}
        assert [each["method"] for each in report["rpcs"] if each["handled"]] == ["One", "Down"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_without_a_command_it_saves_on_a_signal(project, depot, number):
    with depot.servers.serving() as address:
        options = "--to", address, "--schema", depot.path, "--test-key", "X-Case", "-o", "wire.protocov"
        with started(project, *options) as (process, channel):
            depot.Stub(channel).One(depot.types.Job(act="hush"), metadata=[("x-case", "a"), ("token", "hush")])
            for path, request in (("/depot.Depot/One", b"\xff"), ("/other.Service/Get", b"")):
                with pytest.raises(grpc.RpcError):
                    channel.unary_unary(path)(request)
            process.send_signal(number)
            said = process.stderr.read()
            assert process.wait() == 0
    assert "1 call, such as to /other.Service/Get" in said and "1 message, such as to /depot.Depot/One" in said
    assert rpcs(project, "wire.protocov")["One"]["tests"] == ["a"]
    assert b"hush" not in (project.path / "wire.protocov").read_bytes()
    project.cli("check", "wire.protocov", "--min", "rpc=16")


@pytest.mark.newest_protobuf
@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_the_schema_comes_from_reflection(project, depot, version):
    with depot.servers.serving(handlers=reflecting(depot, version)) as address:
        result = proxy(project, address, """call One -d '{"size": "HUGE"}'""")
    assert "warning" not in result.stderr
    assert len(rpcs(project)) == 6 and project.seen() == {"HUGE"}
    assert {each["message"] for each in project.report()["fields"]} == {"depot.Job", "depot.Part", "depot.Label"}


@pytest.mark.newest_protobuf
def test_reflection_waits_for_a_server_that_starts_later(project, depot):
    port = closed_port()
    with started(project, "--to", f"127.0.0.1:{port}") as (process, channel):
        with depot.servers.serving(port=port, handlers=reflecting(depot)):
            depot.Stub(channel).One(depot.types.Job(size="HUGE"))
        process.terminate()
        assert process.wait() == 0
    assert rpcs(project)["One"]["statuses"] == ["OK"] and project.seen() == {"HUGE"}


@pytest.mark.newest_protobuf
def test_a_service_in_a_package_below_grpc_is_measured_by_the_proxy_and_in_python(project, depot):
    schema = 'syntax = "proto3"; package grpc.testing; message Ping { int32 n = 1; } service Echo { rpc One(Ping) returns (Ping); }'
    project.write("echo.proto", schema)
    project.protoc("--python_out=.", "--grpc_python_out=.", "echo.proto")
    project.imported("echo_pb2")
    echo = grpc.method_handlers_generic_handler(
        "grpc.testing.Echo", {"One": grpc.unary_unary_rpc_method_handler(lambda request, _: request)}
    )
    script = "import sys, grpc, echo_pb2, echo_pb2_grpc; echo_pb2_grpc.EchoStub(grpc.insecure_channel(sys.argv[1])).One(echo_pb2.Ping(n=1))"
    with depot.servers.serving(handlers=[echo, *reflecting(depot, service="grpc.testing.Echo")]) as address:
        proxy(project, address, f"python -c '{script}' $PROTOCOV_PROXY", "-o", "wire")
        project.run(sys.executable, "-c", script, address, options=["-o", "python"])
    for run in ("wire", "python"):
        [rpc] = project.report(run)["rpcs"]
        assert (rpc["service"], rpc["statuses"]) == ("grpc.testing.Echo", ["OK"])
        assert project.fields("serialized", run) == {"Ping.n"}


def test_without_a_schema_or_reflection_the_command_is_not_started(project, depot):
    with depot.servers.serving() as address:
        result = proxy(project, address, "echo started", status=2)
    assert "no reflection service. Pass it with --schema" in result.stderr and not result.stdout


def test_it_names_a_file_whose_messages_crossed_but_do_not_count(project, depot):
    call = f"call One --schema {depot.path}"
    with depot.servers.serving() as address:
        assert "warning" not in proxy(project, address, call, "--schema", depot.path).stderr
        said = proxy(project, address, call, "--schema", depot.path / "depot.proto").stderr
    assert "Messages of depot_types.proto crossed, but do not count." in said


def test_a_binary_key_can_name_the_test(project, depot):
    call = f"call One --schema {depot.path} -H 'case-bin: {base64.b64encode('TestÖne'.encode()).decode()}'"
    with depot.servers.serving() as address:
        proxy(project, address, call, "--schema", depot.path, "--test-key", "case-bin")
    assert rpcs(project)["One"]["tests"] == ["TestÖne"]


def test_a_server_that_is_down(project, depot):
    script = f"call One --schema {depot.path}; call Down --schema {depot.path}; true"
    result = proxy(project, f"127.0.0.1:{closed_port()}", script, "--schema", depot.path, status=2)
    assert result.stderr.count('"code": "unavailable"') == 2 and result.stderr.count("warning:") == 1
    assert "Nothing was measured: no call reached the server" in result.stderr


def test_tls(project, depot):
    require(shutil.which("openssl"), "openssl")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem"
    project.shell("openssl", *request.split(), "-subj", "/CN=depot.test", "-addext", "subjectAltName=DNS:depot.test")
    key, certificate = ((project.path / name).read_bytes() for name in ("key.pem", "cert.pem"))
    credentials = grpc.ssl_server_credentials([(key, certificate)], certificate, require_client_auth=True)
    script, options = f"call One --schema {depot.path} || true", ["--schema", depot.path, "--tls-name", "depot.test"]
    with depot.servers.serving(credentials=credentials) as address:
        untrusted = proxy(project, address, script, *options, status=2)
        proxy(
            project, address, script, *options, "--tls-ca", "cert.pem", "--tls-cert", "cert.pem", "--tls-key", "key.pem"
        )
    assert "CERTIFICATE_VERIFY_FAILED" in untrusted.stderr
    assert rpcs(project)["One"]["statuses"] == ["OK"]


def test_bad_options(project, depot):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy, free = f"127.0.0.1:{taken.getsockname()[1]}", f"127.0.0.1:{closed_port()}"
        for options, problem in (
            (["--to", "http://127.0.0.1:1"], "expected HOST:PORT"),
            (["--to", "127.0.0.1:70000"], "expected HOST:PORT"),
            (["--to", free, "--listen", busy], f"Cannot listen on {busy}"),
            (["--to", free, "--listen", free], "the server's own address"),
            (["--to", f"dns:///{free}", "--listen", free], "the server's own address"),
            (["--to", free, "--tls-ca", "protocov.toml"], "not a PEM file"),
            (["--to", free, "--tls-ca", "missing.pem"], "missing.pem: No such file"),
            (["--to", free, "--tls-key", "protocov.toml"], "belong together"),
        ):
            result = project.shell(*PROTOCOV, "proxy", "--schema", depot.path, *options, "--", sys.executable, status=2)
            assert problem in result.stderr and len(result.stderr.splitlines()) == 1
