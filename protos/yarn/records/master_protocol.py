"""Between an application master and the resource manager."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.containers import Container, ContainerStatus
from yarn.records.enums import AMCommand, ApplicationAccessType, FinalApplicationStatus, SchedulerResourceTypes
from yarn.records.ids import ContainerId, Priority
from yarn.records.mutable import ResourceBlacklistRequest
from yarn.records.nodes import NodeReport, ResourceProfiles, ResourceTypeInfo
from yarn.records.resources import Resource
from yarn.records.scheduling import (
    PlacementConstraint,
    PreemptionMessage,
    RejectedSchedulingRequest,
    ResourceRequest,
    SchedulingRequest,
    UpdateContainerError,
    UpdateContainerRequest,
    UpdatedContainer,
)
from yarn.records.security import CollectorInfo, NMToken, Token


@record(service.RegisterApplicationMasterRequestProto)
class RegisterApplicationMasterRequest:
    host: str | None = None
    rpc_port: int | None = None
    tracking_url: str | None = None
    placement_constraints: dict[frozenset[str], PlacementConstraint] = field(default_factory=dict)


@record(service.RegisterApplicationMasterResponseProto)
class RegisterApplicationMasterResponse:
    maximum_capability: Resource | None = None
    client_to_am_token_master_key: bytes | None = None
    application_acls: dict[ApplicationAccessType, str] = field(default_factory=dict)
    containers_from_previous_attempts: tuple[Container, ...] = ()
    queue: str | None = None
    nm_tokens_from_previous_attempts: tuple[NMToken, ...] = ()
    scheduler_resource_types: frozenset[SchedulerResourceTypes] = frozenset()
    resource_profiles: ResourceProfiles | None = None
    resource_types: tuple[ResourceTypeInfo, ...] = ()


@record(service.FinishApplicationMasterRequestProto)
class FinishApplicationMasterRequest:
    diagnostics: str | None = None
    tracking_url: str | None = None
    final_application_status: FinalApplicationStatus | None = None


@record(service.FinishApplicationMasterResponseProto)
class FinishApplicationMasterResponse:
    is_unregistered: bool | None = None


@record(service.AllocateRequestProto)
class AllocateRequest:
    ask: tuple[ResourceRequest, ...] = ()
    release: tuple[ContainerId, ...] = ()
    blacklist_request: ResourceBlacklistRequest | None = None
    response_id: int | None = None
    progress: float | None = None
    update_requests: tuple[UpdateContainerRequest, ...] = ()
    scheduling_requests: tuple[SchedulingRequest, ...] = ()
    tracking_url: str | None = None


@record(service.AllocateResponseProto)
class AllocateResponse:
    a_m_command: AMCommand | None = None
    response_id: int | None = None
    allocated_containers: tuple[Container, ...] = ()
    completed_container_statuses: tuple[ContainerStatus, ...] = ()
    limit: Resource | None = None
    updated_nodes: tuple[NodeReport, ...] = ()
    num_cluster_nodes: int | None = None
    preempt: PreemptionMessage | None = None
    nm_tokens: tuple[NMToken, ...] = ()
    am_rm_token: Token | None = None
    application_priority: Priority | None = None
    collector_info: CollectorInfo | None = None
    update_errors: tuple[UpdateContainerError, ...] = ()
    updated_containers: tuple[UpdatedContainer, ...] = ()
    containers_from_previous_attempts: tuple[Container, ...] = ()
    rejected_scheduling_requests: tuple[RejectedSchedulingRequest, ...] = ()
