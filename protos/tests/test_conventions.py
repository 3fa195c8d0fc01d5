"""What the round trips are told to ignore, checked by example."""

import pytest

from gen import yarn_protos_builders as protos
from yarn.mapping import from_proto, to_proto
from yarn.records.applications import ApplicationReport, ApplicationSubmissionContext
from yarn.records.client_protocol import GetApplicationsRequest
from yarn.records.containers import ContainerStatus
from yarn.records.enums import NodeState
from yarn.records.nodes import NodeReport
from yarn.records.resources import ApplicationResourceUsageReport, Resource, ResourceInformation


def test_resource_lists_memory_and_cores_before_the_others():
    resource = Resource(
        memory=2048, virtual_cores=2, others=(ResourceInformation(key="yarn.io/gpu", value=1, units=""),)
    )
    proto = to_proto(resource)
    listed = [(each.get_key(), each.get_value(), each.get_units()) for each in proto.get_resource_value_map_list()]
    assert listed == [("memory-mb", 2048, "Mi"), ("vcores", 2, ""), ("yarn.io/gpu", 1, "")]
    assert from_proto(Resource, proto) == resource


@pytest.mark.parametrize("key", ["memory-mb", "example.org/unregistered"])
def test_absent_scalars_win_and_unregistered_resources_are_dropped(key):
    listed = protos.ResourceInformationProto.new_builder().set_key(key).set_value(512)
    assert from_proto(Resource, protos.ResourceProto.new_builder().add_resource_value_map(listed).build()) == Resource()


def test_usage_scalars_win_over_the_maps():
    report = ApplicationResourceUsageReport(
        resource_seconds={"memory-mb": 5, "gpu": 7}, preempted_resource_seconds={"gpu": 3}
    )
    back = from_proto(ApplicationResourceUsageReport, to_proto(report).to_builder().set_memory_seconds(6).build())
    assert back.resource_seconds == {"memory-mb": 6, "vcores": 0, "gpu": 7}
    assert back.preempted_resource_seconds == {"memory-mb": 0, "vcores": 0, "gpu": 3}


@pytest.mark.parametrize(
    ("record", "kept"),
    [(ApplicationSubmissionContext, "etl"), (GetApplicationsRequest, "etl"), (ApplicationReport, "ETL")],
)
def test_case_of_tags(record, kept):
    assert record(application_tags=frozenset({"ETL"})).application_tags == {kept}


def test_unset_reads_as_none_despite_the_schemas_default():
    proto = protos.ApplicationSubmissionContextProto()
    assert proto.get_queue() == "default"
    assert from_proto(ApplicationSubmissionContext, proto).queue is None


def test_enum_prefix_is_stripped():
    assert to_proto(NodeReport(node_state=NodeState.LOST)).get_node_state() is protos.NodeStateProto.NS_LOST


def test_container_status_keeps_addresses_in_its_attributes():
    proto = to_proto(ContainerStatus(host="node-1", ips=("192.0.2.1", "192.0.2.2")))
    pairs = {each.get_key(): each.get_value() for each in proto.get_container_attributes_list()}
    assert pairs == {"HOST": "node-1", "IPS": "192.0.2.1,192.0.2.2"}
