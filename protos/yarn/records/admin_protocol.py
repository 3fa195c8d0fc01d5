"""Between an administrator and the resource manager."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_server_resourcemanager_service_protos_builders as admin
from yarn.mapping import record
from yarn.records.enums import AttributeMappingOperationType, DecommissionType
from yarn.records.ids import NodeId
from yarn.records.nodes import NodeLabel, NodeToAttributes, ResourceOption


@record(admin.RefreshQueuesRequestProto)
class RefreshQueuesRequest:
    pass


@record(admin.RefreshQueuesResponseProto)
class RefreshQueuesResponse:
    pass


@record(admin.RefreshNodesRequestProto)
class RefreshNodesRequest:
    decommission_type: DecommissionType | None = None
    decommission_timeout: int | None = None


@record(admin.RefreshNodesResponseProto)
class RefreshNodesResponse:
    pass


@record(admin.RefreshSuperUserGroupsConfigurationRequestProto)
class RefreshSuperUserGroupsConfigurationRequest:
    pass


@record(admin.RefreshSuperUserGroupsConfigurationResponseProto)
class RefreshSuperUserGroupsConfigurationResponse:
    pass


@record(admin.RefreshUserToGroupsMappingsRequestProto)
class RefreshUserToGroupsMappingsRequest:
    pass


@record(admin.RefreshUserToGroupsMappingsResponseProto)
class RefreshUserToGroupsMappingsResponse:
    pass


@record(admin.RefreshAdminAclsRequestProto)
class RefreshAdminAclsRequest:
    pass


@record(admin.RefreshAdminAclsResponseProto)
class RefreshAdminAclsResponse:
    pass


@record(admin.RefreshServiceAclsRequestProto)
class RefreshServiceAclsRequest:
    pass


@record(admin.RefreshServiceAclsResponseProto)
class RefreshServiceAclsResponse:
    pass


@record(admin.UpdateNodeResourceRequestProto)
class UpdateNodeResourceRequest:
    node_resource_map: dict[NodeId, ResourceOption] = field(default_factory=dict)


@record(admin.UpdateNodeResourceResponseProto)
class UpdateNodeResourceResponse:
    pass


@record(admin.RefreshNodesResourcesRequestProto)
class RefreshNodesResourcesRequest:
    pass


@record(admin.RefreshNodesResourcesResponseProto)
class RefreshNodesResourcesResponse:
    pass


@record(admin.AddToClusterNodeLabelsRequestProto)
class AddToClusterNodeLabelsRequest:
    deprecated_node_labels: tuple[str, ...] = ()
    node_labels: tuple[NodeLabel, ...] = ()


@record(admin.AddToClusterNodeLabelsResponseProto)
class AddToClusterNodeLabelsResponse:
    pass


@record(admin.RemoveFromClusterNodeLabelsRequestProto)
class RemoveFromClusterNodeLabelsRequest:
    node_labels: frozenset[str] = frozenset()


@record(admin.RemoveFromClusterNodeLabelsResponseProto)
class RemoveFromClusterNodeLabelsResponse:
    pass


@record(admin.ReplaceLabelsOnNodeRequestProto)
class ReplaceLabelsOnNodeRequest:
    node_to_labels: dict[NodeId, frozenset[str]] = field(default_factory=dict)
    fail_on_unknown_nodes: bool | None = None


@record(admin.ReplaceLabelsOnNodeResponseProto)
class ReplaceLabelsOnNodeResponse:
    pass


@record(admin.CheckForDecommissioningNodesRequestProto)
class CheckForDecommissioningNodesRequest:
    pass


@record(admin.CheckForDecommissioningNodesResponseProto)
class CheckForDecommissioningNodesResponse:
    decommissioning_nodes: frozenset[NodeId] = frozenset()


@record(admin.NodesToAttributesMappingRequestProto)
class NodesToAttributesMappingRequest:
    operation: AttributeMappingOperationType | None = None
    node_to_attributes: tuple[NodeToAttributes, ...] = ()
    fail_on_unknown_nodes: bool | None = None
