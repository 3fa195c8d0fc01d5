"""Between a client and the resource manager."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.applications import (
    ApplicationAttemptReport,
    ApplicationReport,
    ApplicationSubmissionContext,
    QueueInfo,
    QueueUserACLInfo,
    YarnClusterMetrics,
)
from yarn.records.containers import ContainerReport
from yarn.records.enums import ApplicationsRequestScope, NodeState, YarnApplicationState
from yarn.records.ids import ApplicationAttemptId, ApplicationId, ContainerId, NodeId
from yarn.records.nodes import (
    NodeAttribute,
    NodeAttributeInfo,
    NodeAttributeKey,
    NodeLabel,
    NodeReport,
    NodeToAttributeValue,
    ResourceProfiles,
    ResourceTypeInfo,
)
from yarn.records.resources import Resource


@record(service.GetNewApplicationRequestProto)
class GetNewApplicationRequest:
    pass


@record(service.GetNewApplicationResponseProto)
class GetNewApplicationResponse:
    application_id: ApplicationId | None = None
    maximum_capability: Resource | None = None


@record(service.GetApplicationReportRequestProto)
class GetApplicationReportRequest:
    application_id: ApplicationId | None = None


@record(service.GetApplicationReportResponseProto)
class GetApplicationReportResponse:
    application_report: ApplicationReport | None = None


@record(service.SubmitApplicationRequestProto)
class SubmitApplicationRequest:
    application_submission_context: ApplicationSubmissionContext | None = None


@record(service.SubmitApplicationResponseProto)
class SubmitApplicationResponse:
    pass


@record(service.KillApplicationResponseProto)
class KillApplicationResponse:
    is_kill_completed: bool | None = None


@record(service.GetClusterMetricsRequestProto)
class GetClusterMetricsRequest:
    pass


@record(service.GetClusterMetricsResponseProto)
class GetClusterMetricsResponse:
    cluster_metrics: YarnClusterMetrics | None = None


@record(service.MoveApplicationAcrossQueuesRequestProto)
class MoveApplicationAcrossQueuesRequest:
    application_id: ApplicationId
    target_queue: str


@record(service.MoveApplicationAcrossQueuesResponseProto)
class MoveApplicationAcrossQueuesResponse:
    pass


@record(service.GetApplicationsRequestProto)
class GetApplicationsRequest:
    application_types: frozenset[str] = frozenset()
    application_states: frozenset[YarnApplicationState] = frozenset()
    users: frozenset[str] = frozenset()
    queues: frozenset[str] = frozenset()
    limit: int | None = None
    start_begin: int | None = None
    start_end: int | None = None
    finish_begin: int | None = None
    finish_end: int | None = None
    application_tags: frozenset[str] = frozenset()
    scope: ApplicationsRequestScope | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "application_tags", frozenset(tag.lower() for tag in self.application_tags))


@record(service.GetApplicationsResponseProto)
class GetApplicationsResponse:
    applications: tuple[ApplicationReport, ...] = ()


@record(service.GetClusterNodesRequestProto)
class GetClusterNodesRequest:
    node_states: frozenset[NodeState] = frozenset()


@record(service.GetClusterNodesResponseProto)
class GetClusterNodesResponse:
    node_reports: tuple[NodeReport, ...] = ()


@record(service.GetQueueInfoRequestProto)
class GetQueueInfoRequest:
    queue_name: str | None = None
    include_applications: bool | None = None
    include_child_queues: bool | None = None
    recursive: bool | None = None


@record(service.GetQueueInfoResponseProto)
class GetQueueInfoResponse:
    queue_info: QueueInfo | None = None


@record(service.GetQueueUserAclsInfoRequestProto)
class GetQueueUserAclsInfoRequest:
    pass


@record(service.GetQueueUserAclsInfoResponseProto)
class GetQueueUserAclsInfoResponse:
    queue_user_acls: tuple[QueueUserACLInfo, ...] = ()


@record(service.GetNodesToLabelsRequestProto)
class GetNodesToLabelsRequest:
    pass


@record(service.GetNodesToLabelsResponseProto)
class GetNodesToLabelsResponse:
    node_to_labels: dict[NodeId, frozenset[str]] = field(default_factory=dict)


@record(service.GetLabelsToNodesRequestProto)
class GetLabelsToNodesRequest:
    node_labels: frozenset[str] = frozenset()


@record(service.GetLabelsToNodesResponseProto)
class GetLabelsToNodesResponse:
    labels_to_nodes: dict[str, frozenset[NodeId]] = field(default_factory=dict)


@record(service.GetClusterNodeLabelsRequestProto)
class GetClusterNodeLabelsRequest:
    pass


@record(service.GetClusterNodeLabelsResponseProto)
class GetClusterNodeLabelsResponse:
    deprecated_node_labels: tuple[str, ...] = ()
    node_labels: tuple[NodeLabel, ...] = ()


@record(service.GetClusterNodeAttributesRequestProto)
class GetClusterNodeAttributesRequest:
    pass


@record(service.GetClusterNodeAttributesResponseProto)
class GetClusterNodeAttributesResponse:
    node_attributes: frozenset[NodeAttributeInfo] = frozenset()


@record(service.GetAttributesToNodesRequestProto)
class GetAttributesToNodesRequest:
    node_attributes: frozenset[NodeAttributeKey] = frozenset()


@record(service.GetAttributesToNodesResponseProto)
class GetAttributesToNodesResponse:
    attributes_to_nodes: dict[NodeAttributeKey, tuple[NodeToAttributeValue, ...]] = field(default_factory=dict)


@record(service.GetNodesToAttributesRequestProto)
class GetNodesToAttributesRequest:
    hostnames: frozenset[str] = frozenset()


@record(service.GetNodesToAttributesResponseProto)
class GetNodesToAttributesResponse:
    nodes_to_attributes: dict[str, tuple[NodeAttribute, ...]] = field(default_factory=dict)


@record(service.GetAllResourceProfilesResponseProto)
class GetAllResourceProfilesResponse:
    resource_profiles: ResourceProfiles


@record(service.GetResourceProfileRequestProto)
class GetResourceProfileRequest:
    profile: str


@record(service.GetResourceProfileResponseProto)
class GetResourceProfileResponse:
    resources: Resource


@record(service.GetAllResourceTypeInfoRequestProto)
class GetAllResourceTypeInfoRequest:
    pass


@record(service.GetAllResourceTypeInfoResponseProto)
class GetAllResourceTypeInfoResponse:
    resource_type_info: tuple[ResourceTypeInfo, ...] = ()


@record(service.GetApplicationAttemptReportRequestProto)
class GetApplicationAttemptReportRequest:
    application_attempt_id: ApplicationAttemptId | None = None


@record(service.GetApplicationAttemptReportResponseProto)
class GetApplicationAttemptReportResponse:
    application_attempt_report: ApplicationAttemptReport | None = None


@record(service.GetApplicationAttemptsRequestProto)
class GetApplicationAttemptsRequest:
    application_id: ApplicationId | None = None


@record(service.GetApplicationAttemptsResponseProto)
class GetApplicationAttemptsResponse:
    application_attempts: tuple[ApplicationAttemptReport, ...] = ()


@record(service.GetContainerReportRequestProto)
class GetContainerReportRequest:
    container_id: ContainerId | None = None


@record(service.GetContainerReportResponseProto)
class GetContainerReportResponse:
    container_report: ContainerReport | None = None


@record(service.GetContainersRequestProto)
class GetContainersRequest:
    application_attempt_id: ApplicationAttemptId | None = None


@record(service.GetContainersResponseProto)
class GetContainersResponse:
    containers: tuple[ContainerReport, ...] = ()
