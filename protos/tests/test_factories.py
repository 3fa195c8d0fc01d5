import pytest

from gen.Security_builders import CredentialsKVProto, CredentialsProto
from gen.yarn_protos_builders import StringStringMapProto
from yarn import factories as make
from yarn.mapping import to_proto
from yarn.records import enums
from yarn.records.applications import ApplicationSubmissionContext
from yarn.records.containers import URL, ContainerLaunchContext
from yarn.records.nodes import NodeAttribute, NodeAttributeKey, ResourceUtilization
from yarn.records.security import Token

APP = make.new_application_id(1000, 7)
ATTEMPT = make.new_application_attempt_id(APP, 2)
CONTAINER = make.new_container_id(ATTEMPT, 3)
NODE = make.new_node_id("Node-1.invalid", 8041)
SMALL, LARGE = make.new_resource(1024, 1), make.new_resource(8192, 4)
PRIORITY = make.new_priority(5)
TOKEN = Token(identifier=b"id", password=b"secret", kind="kind", service="service")
FILE = {
    "type": enums.LocalResourceType.FILE,
    "visibility": enums.LocalResourceVisibility.PUBLIC,
    "size": 1,
    "timestamp": 2,
}


def launching(**values):
    return ApplicationSubmissionContext(am_container_spec=ContainerLaunchContext(**values))


def length_prefixed(proto):
    return bytes([len(proto.to_bytes())]) + proto.to_bytes()


@pytest.mark.parametrize("factory", [make.new_application_id, make.convert])
def test_application_id_from_text(factory):
    assert factory(1000, "0007") == APP
    for text in ("application_1000_0007", "7.0", "", str(2**31)):
        with pytest.raises(ValueError, match="32-bit"):
            factory(1000, text)


def test_container_id_three_ways():
    assert (
        make.new_container_id(2, 3, app_id=7, timestamp=1000)
        == make.new_container_id(ATTEMPT, 3, app_id=APP)
        == CONTAINER
    )
    assert not to_proto(CONTAINER).has_app_id()
    with pytest.raises(TypeError):
        make.new_container_id(2, 3)


def test_empty_resource_writes_its_zeros():
    proto = to_proto(make.new_empty_resource())
    assert (proto.has_memory(), proto.has_virtual_cores(), proto.get_resource_value_map_count()) == (True, True, 2)


def test_local_resource_from_url():
    url = make.new_url("hdfs", "name-node", 8020, "/a.jar")
    proto = to_proto(make.new_local_resource(url, **FILE))
    assert (proto.get_resource().get_file(), proto.get_resource().has_user_info()) == ("/a.jar", False)
    assert not proto.has_should_be_uploaded_to_shared_cache()
    with pytest.raises(TypeError):
        make.new_local_resource(**FILE)


@pytest.mark.parametrize(
    ("uri", "url"),
    [
        ("hdfs://me@Host:8020/a%20b?q#f", URL(scheme="hdfs", host="Host", port=8020, file="/a b", user_info="me")),
        ("file:///a", URL(scheme="file", port=-1, file="/a")),
    ],
)
def test_local_resource_from_uri(uri, url):
    assert make.new_local_resource(uri=uri, **FILE).resource == url


@pytest.mark.parametrize("factory", [make.new_delegation_token, make.new_client_to_am_token, make.new_amrm_token])
def test_tokens(factory):
    assert (
        factory(b"id", "kind", b"secret", "service")
        == make.new_token(Token, b"id", "kind", b"secret", "service")
        == TOKEN
    )
    with pytest.raises(TypeError):
        factory(None, "kind", b"secret", "service")


def test_container_token_from_parts_or_from_an_identifier():
    token = make.new_container_token(
        container_id=CONTAINER, host=NODE.host, port=NODE.port, user="me", resource=SMALL, password=b"p"
    )
    identifier = make.new_container_token_identifier(token)
    assert (token.kind, token.service) == ("ContainerToken", "node-1.invalid:8041")
    assert (identifier.container_id, identifier.nm_host_addr, identifier.resource) == (
        CONTAINER,
        "Node-1.invalid:8041",
        SMALL,
    )
    assert (identifier.container_type, identifier.allocation_request_id) == (enums.ContainerType.TASK, -1)
    assert make.new_container_token(node_id=NODE, token_identifier=identifier, password=b"p") == token
    assert make.new_container_token_identifier(TOKEN) is None
    with pytest.raises(TypeError):
        make.new_container_token(password=b"p")


def test_node_report():
    basics = (NODE, enums.NodeState.RUNNING, "node:80", "/rack", SMALL, LARGE, 0, "fine", 9)
    bare = to_proto(make.new_node_report(*basics, decommissioning_timeout=-1))
    assert (bare.has_num_containers(), bare.has_decommissioning_timeout(), bare.get_used().get_memory()) == (
        False,
        False,
        1024,
    )
    attribute = NodeAttribute(attribute_key=NodeAttributeKey(attribute_name="os"))
    full = make.new_node_report(
        *basics,
        node_labels=["gpu"],
        node_utilization=ResourceUtilization(pmem=1),
        decommissioning_timeout=0,
        attrs=[attribute],
    )
    assert (full.node_labels, full.node_utilization.pmem, full.decommissioning_timeout, full.node_attributes) == (
        {"gpu"},
        1,
        0,
        {attribute},
    )


def test_container_status():
    status = make.new_container_status(CONTAINER, enums.ContainerState.COMPLETE, "done", 0, SMALL)
    assert (status.execution_type, status.exit_status) == (enums.ExecutionType.GUARANTEED, 0)
    with pytest.raises(TypeError):
        make.new_container_status(CONTAINER, enums.ContainerState.COMPLETE, None, 0, SMALL)


def test_container():
    basics = (CONTAINER, NODE, "node:80", SMALL, PRIORITY, TOKEN)
    proto = to_proto(make.new_container(*basics))
    assert (proto.get_allocation_request_id(), proto.has_version()) == (0, False)
    other = make.new_container(*basics, execution_type=enums.ExecutionType.OPPORTUNISTIC, allocation_request_id=4)
    assert (other.execution_type.name, other.allocation_request_id) == ("OPPORTUNISTIC", 4)


def test_container_launch_context():
    assert to_proto(make.new_container_launch_context()).to_bytes() == b""
    proto = to_proto(
        make.new_container_launch_context(
            environment={"A": "1"}, commands=["run"], acls={enums.ApplicationAccessType.VIEW_APP: "*"}
        )
    )
    assert (
        proto.get_environment(0).get_value(),
        proto.get_command_list(),
        proto.get_application_acls(0).get_acl(),
    ) == ("1", ["run"], "*")


def test_resource_request():
    request = make.new_resource_request(PRIORITY, "*", SMALL, 3, label=" gpu ")
    assert (request.relax_locality, request.allocation_request_id, request.node_label_expression) == (True, -1, "gpu")
    proto = to_proto(request)
    assert (proto.has_relax_locality(), proto.has_allocation_request_id(), proto.has_execution_type_request()) == (
        False,
        False,
        True,
    )


def test_application_report():
    report = make.new_application_report(
        application_id=APP,
        application_attempt_id=ATTEMPT,
        user="me",
        queue="q",
        name="job",
        host="h",
        rpc_port=1,
        client_to_am_token=TOKEN,
        state=enums.YarnApplicationState.RUNNING,
        diagnostics="",
        url="proxy",
        start_time=2,
        launch_time=3,
        finish_time=4,
        final_status=enums.FinalApplicationStatus.UNDEFINED,
        app_resources=None,
        orig_tracking_url="origin",
        progress=0.5,
        app_type="MR",
        am_rm_token=None,
        tags=["ETL"],
        priority=PRIORITY,
    )
    assert (report.tracking_url, report.original_tracking_url, report.application_tags) == ("proxy", "origin", {"ETL"})
    assert (report.start_time, report.launch_time, report.finish_time, report.current_application_attempt_id) == (
        2,
        3,
        4,
        ATTEMPT,
    )


def test_application_submission_context():
    basics = (APP, "job", "q", PRIORITY, make.new_container_launch_context(), True, False, 2, SMALL)
    context = make.new_application_submission_context(*basics)
    assert (context.unmanaged_am, context.cancel_tokens_when_complete, context.application_type) == (True, False, None)
    assert make.new_application_submission_context(*basics, "MR").application_type == "MR"


def test_application_resource_usage_report():
    proto = to_proto(make.new_application_resource_usage_report(1, 2, SMALL, SMALL, LARGE, {"vcores": 8}, None))
    assert (
        proto.get_memory_seconds(),
        proto.get_vcore_seconds(),
        proto.get_application_resource_usage_map_count(),
    ) == (0, 8, 2)
    assert (proto.has_preempted_memory_seconds(), proto.get_application_preempted_resource_usage_map_count()) == (
        True,
        0,
    )


def test_allocate_response():
    proto = to_proto(make.new_allocate_response(1, [], [], [], LARGE, None, 10, None))
    assert (proto.get_limit().get_memory(), proto.has_a_m_command(), proto.get_num_cluster_nodes()) == (8192, False, 10)


def test_parse_credentials():
    proto = (
        CredentialsProto.new_builder()
        .add_tokens(CredentialsKVProto.new_builder().set_alias("t").set_token(to_proto(TOKEN)))
        .add_secrets(CredentialsKVProto.new_builder().set_alias("s").set_secret(b"key"))
        .build()
    )
    assert make.parse_credentials(launching(tokens=b"HDTS\x01" + length_prefixed(proto))) == (
        {"t": TOKEN},
        {"s": b"key"},
    )
    assert make.parse_credentials(launching()) == ({}, {})
    with pytest.raises(ValueError, match="only protobuf"):
        make.parse_credentials(launching(tokens=b"HDTS\x00\x00\x00"))
    with pytest.raises(ValueError, match="no container spec"):
        make.parse_credentials(ApplicationSubmissionContext())


def test_parse_tokens_conf():
    entries = b"".join(
        length_prefixed(StringStringMapProto.new_builder().set_key(key).set_value("1").build()) for key in "ab"
    )
    assert make.parse_tokens_conf(launching(tokens_conf=entries)) == {"a": "1", "b": "1"}
    assert make.parse_tokens_conf(launching()) is None
    with pytest.raises(ValueError, match="only length-prefixed protobuf"):
        make.parse_tokens_conf(launching(tokens_conf=entries[:-1]))
