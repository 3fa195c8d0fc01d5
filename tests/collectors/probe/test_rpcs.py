"""fixtures/depot/scenarios.py is a suite whose tests assert the status that they get. Here it is run, and compared."""

import shutil

import pytest

from depot import closed_port, rpcs, with_depot
from protocov.analytics.store.reader import read_run
from support import PYTEST, PYTHON, Project

METHODS = ["One", "Down", "Up", "Both"]
STATUSES = ["OK", "NOT_FOUND", "ALREADY_EXISTS", "UNKNOWN", "DEADLINE_EXCEEDED"]
pytestmark = pytest.mark.xdist_group("rpcs")


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = with_depot(Project(tmp_path_factory.mktemp("rpcs")))
    project.run(*PYTEST, "-W", "error", "scenarios.py", options=["-o", "suite.protocov"])
    return project


@pytest.fixture(scope="module")
def seen_by(suite):
    """A test's name to what it showed, such as {"One called", "One OK"}."""
    run = read_run(suite.path / "suite.protocov")
    uses = [
        (f"{rpc.name} {use.detail or use.operation}", tests) for rpc in run.rpcs() for use, tests in rpc.uses.items()
    ]
    return lambda test: {what for what, tests in uses if f"scenarios.py::{test}" in tests}


@pytest.fixture
def depot(suite, tmp_path):
    return Project(shutil.copytree(suite.path, tmp_path / "depot"))


@pytest.mark.parametrize("style", ["blocking", "aio"])
def test_each_kind_of_call_has_the_status_that_the_client_got(seen_by, style):
    for method in METHODS:
        for status in STATUSES:
            expected = {f"{method} {what}" for what in ("called", "handled", status)}
            assert seen_by(f"test_{style}[{method}-{status}]") == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("test_plain_call_and_with_call", "One called, One handled, One OK, Up called, Up handled, Up OK"),
        ("test_cancel", "Down called, Down handled, Down CANCELLED"),
        ("test_aio_cancel", "Down called, Down handled, Down CANCELLED"),
        ("test_generated_default", "Unwritten called, Unwritten UNIMPLEMENTED"),
        ("test_interceptor[wrong]", "One called, One UNAUTHENTICATED"),
        ("test_interceptor[right]", "One called, One handled, One INVALID_ARGUMENT"),
        ("test_servicer_that_is_no_subclass", "One called, One handled, One OK"),
        ("test_direct_streams", "Down handled, Down OK, One handled, One NOT_FOUND, Both handled"),
        ("test_direct_without_self_or_context", "One handled, One OK, Up handled, Up OK, Down handled, Down OK"),
        ("test_direct_with_a_mock_for_self", "One handled, One OK"),
        ("test_one_handler_using_another", "One handled, One UNKNOWN"),
    ],
)
def test_scenario(seen_by, test, expected):
    assert seen_by(test) == set(expected.split(", "))


def test_a_mock_is_no_call(seen_by):
    assert seen_by("test_mocks") == set()


@pytest.mark.parametrize("mocking", ["bare", "spec", "spec_set", "autospec"])
def test_a_mock_of_any_style_is_no_handler_and_shows_the_status_that_it_was_given(seen_by, mocking):
    assert seen_by(f"test_mocks_in_classes_stay_the_tests_own[{mocking}]") == {"One handled", "One ALREADY_EXISTS"}
    for on_class in (False, True):
        assert seen_by(f"test_a_server_with_a_mock_for_a_handler[{on_class}-{mocking}]") == {"One called", "One OK"}


@pytest.mark.parametrize("context", ["mock", "fake"])
def test_a_direct_call_has_the_status_that_it_gave_its_context(seen_by, context):
    for status in STATUSES[:4]:
        assert seen_by(f"test_direct[{status}-{context}]") == {"One handled", f"One {status}"}


def test_every_method_is_listed_with_its_line(suite):
    run = read_run(suite.path / "suite.protocov")
    lines = (suite.path / "depot.proto").read_text().splitlines()
    assert [rpc.name for rpc in run.rpcs() if f"rpc {rpc.name}(" in lines[rpc.line - 1]] == [
        *METHODS,
        "Unwritten",
        "Unused",
    ]
    assert {rpc.place.path for rpc in run.rpcs()} == {"depot.proto"}
    assert [rpc.name for rpc in run.rpcs() if rpc.deprecated] == ["Both"]
    assert suite.report("suite.protocov")["totals"]["rpc"] == {"missed": 1, "covered": 5}


@pytest.mark.parametrize("imported", ["depot_types_pb2", "depot_pb2"])
def test_a_named_service_is_listed_once_whether_loaded_or_not(depot, imported):
    depot.run_script(f"import sys, {imported}; assert 'grpc' not in sys.modules", options=["--schema", "."])
    assert depot.report()["totals"]["rpc"] == {"missed": 6, "covered": 0}


def test_builders_beside_stock_classes_do_not_double_a_service(depot):
    depot.cli("generate", ".", "--out", "gen")
    depot.run_script("import depot_servers, depot_types_pb2 as pb; depot_servers.Depot().One(pb.Job(), None)")
    assert depot.report()["totals"]["rpc"] == {"missed": 5, "covered": 1}


def test_a_server_alone_knows_how_another_languages_calls_ended(depot):
    depot.run_script(
        """
        import asyncio, subprocess, depot_servers

        def curl(address, method, act):
            command = f"buf curl --protocol grpc --http2-prior-knowledge --schema . http://{address}/depot.Depot/{method}"
            subprocess.run([*command.split(), "-d", '{"act": "%s"}' % act])

        async def main():
            async with depot_servers.serving_async() as address:
                for act in ("", "abort", "set_code", "raise"):
                    await asyncio.to_thread(curl, address, "Down", act)

        asyncio.run(main())
        with depot_servers.serving() as address:
            for act in ("", "abort", "set_code", "raise"):
                curl(address, "One", act)
        """
    )
    for method in ("One", "Down"):
        found = rpcs(depot)[method]
        assert (found["called"], found["handled"], set(found["statuses"])) == (False, True, set(STATUSES[:4]))


def test_an_unknown_grpcio_gives_a_warning_and_no_zero(depot):
    depot.write("grpc/__init__.py", "")
    depot.write("grpc/_channel.py", "")
    result = depot.run(PYTHON, "-c", "import grpc._channel, depot_pb2")
    assert "RPCs could not be traced in grpc._channel" in result.stderr
    assert rpcs(depot)["One"]["called"] is None
    assert depot.report()["run"]["partial"]


@pytest.mark.newest_protobuf
@pytest.mark.parametrize("options", [[], ["--schema", "topics.proto"]])
@pytest.mark.parametrize("interceptors", ["[]", "[Passing()]"])
def test_a_proto_plus_client_has_its_service(project, options, interceptors):
    project.write(
        "topics.proto",
        """
        syntax = "proto3"; package news.v1;
        message Topic { string name = 1; }
        service Topics { rpc Get(Topic) returns (Topic); rpc Watch(Topic) returns (stream Topic); }
        """,
    )
    project.run_script(
        f"""
        import grpc, proto
        __protobuf__ = proto.module(package="news.v1", manifest=["Topic"])
        class Topic(proto.Message):
            name = proto.Field(proto.STRING, number=1)
        class Passing(grpc.UnaryUnaryClientInterceptor):
            def intercept_unary_unary(self, go_on, details, request): return go_on(details, request)
        channel = grpc.intercept_channel(grpc.insecure_channel("127.0.0.1:{closed_port()}"), *{interceptors})
        codecs = dict(request_serializer=Topic.serialize, response_deserializer=Topic.deserialize)
        channel.unary_stream("/news.v1.Topics/Watch", **codecs)
        channel.unary_unary("/other.v1.Mixin/Get", **codecs)
        channel.unary_unary("/news.v1.Topics/Get", **codecs).future(Topic()).exception()
        """,
        options=options,
    )
    assert {name: each["statuses"] for name, each in rpcs(project).items()} == {"Get": ["UNAVAILABLE"], "Watch": []}
    assert project.report()["totals"]["rpc"] == {"missed": 1, "covered": 1}
