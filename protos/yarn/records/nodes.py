"""Nodes, their labels and their attributes."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_protos_builders as protos
from yarn.mapping import record
from yarn.records.enums import NodeAttributeType, NodeState, NodeUpdateType, ResourceTypes
from yarn.records.ids import NodeId
from yarn.records.resources import Resource


@record(protos.ResourceTypeInfoProto)
class ResourceTypeInfo:
    name: str
    units: str | None = None
    type: ResourceTypes | None = None


@record(protos.ResourceUtilizationProto)
class ResourceUtilization:
    pmem: int | None = None
    vmem: int | None = None
    cpu: float | None = None
    custom_resources: dict[str, float] = field(default_factory=dict)


@record(protos.ResourceOptionProto)
class ResourceOption:
    resource: Resource | None = None
    over_commit_timeout: int | None = None


@record(protos.ResourceProfilesProto)
class ResourceProfiles:
    resource_profiles_map: dict[str, Resource] = field(default_factory=dict)


@record(protos.NodeReportProto)
class NodeReport:
    node_id: NodeId | None = None
    http_address: str | None = None
    rack_name: str | None = None
    used: Resource | None = None
    capability: Resource | None = None
    num_containers: int = 0
    node_state: NodeState | None = None
    health_report: str | None = None
    last_health_report_time: int | None = None
    node_labels: frozenset[str] = frozenset()
    containers_utilization: ResourceUtilization | None = None
    node_utilization: ResourceUtilization | None = None
    decommissioning_timeout: int | None = None
    node_update_type: NodeUpdateType | None = None
    node_attributes: frozenset[NodeAttribute] = frozenset()


@record(protos.NodeLabelProto)
class NodeLabel:
    name: str | None = None
    is_exclusive: bool | None = None


@record(protos.NodeAttributeKeyProto)
class NodeAttributeKey:
    attribute_prefix: str | None = None
    attribute_name: str


@record(protos.NodeAttributeProto)
class NodeAttribute:
    attribute_key: NodeAttributeKey
    attribute_type: NodeAttributeType | None = None
    attribute_value: str | None = None


@record(protos.NodeAttributeInfoProto)
class NodeAttributeInfo:
    attribute_key: NodeAttributeKey
    attribute_type: NodeAttributeType


@record(protos.NodeToAttributeValueProto)
class NodeToAttributeValue:
    hostname: str
    attribute_value: str


@record(protos.NodeToAttributesProto)
class NodeToAttributes:
    node: str | None = None
    node_attributes: tuple[NodeAttribute, ...] = ()
