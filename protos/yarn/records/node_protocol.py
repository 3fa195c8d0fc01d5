"""Between an application master and a node manager."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.containers import ContainerLaunchContext, ContainerStatus, LocalResource, SerializedException
from yarn.records.ids import ContainerId
from yarn.records.security import Token


@record(service.StartContainerRequestProto)
class StartContainerRequest:
    container_launch_context: ContainerLaunchContext | None = None
    container_token: Token | None = None


@record(service.ResourceLocalizationRequestProto)
class ResourceLocalizationRequest:
    container_id: ContainerId | None = None
    local_resources: dict[str, LocalResource] = field(default_factory=dict)


@record(service.ResourceLocalizationResponseProto)
class ResourceLocalizationResponse:
    pass


@record(service.StartContainersRequestProto)
class StartContainersRequest:
    start_container_request: tuple[StartContainerRequest, ...] = ()


@record(service.StartContainersResponseProto)
class StartContainersResponse:
    services_meta_data: dict[str, bytes] = field(default_factory=dict)
    succeeded_requests: tuple[ContainerId, ...] = ()
    failed_requests: dict[ContainerId, SerializedException] = field(default_factory=dict)


@record(service.StopContainersResponseProto)
class StopContainersResponse:
    succeeded_requests: tuple[ContainerId, ...] = ()
    failed_requests: dict[ContainerId, SerializedException] = field(default_factory=dict)


@record(service.GetContainerStatusesRequestProto)
class GetContainerStatusesRequest:
    container_id: tuple[ContainerId, ...] = ()


@record(service.GetContainerStatusesResponseProto)
class GetContainerStatusesResponse:
    status: tuple[ContainerStatus, ...] = ()
    failed_requests: dict[ContainerId, SerializedException] = field(default_factory=dict)


@record(service.IncreaseContainersResourceRequestProto)
class IncreaseContainersResourceRequest:
    increase_containers: tuple[Token, ...] = ()


@record(service.IncreaseContainersResourceResponseProto)
class IncreaseContainersResourceResponse:
    succeeded_requests: tuple[ContainerId, ...] = ()
    failed_requests: dict[ContainerId, SerializedException] = field(default_factory=dict)
