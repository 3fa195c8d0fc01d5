"""Hadoop's BuilderUtils. Each name is one function, whose keywords cover all its overloads.

Java's unused `recordFactory` argument is left out. Nothing here looks up a host name.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from gen.Security_builders import CredentialsProto
from gen.yarn_protos_builders import StringStringMapProto
from gen.yarn_security_token_builders import ContainerTokenIdentifierProto
from yarn.mapping import from_proto, to_proto
from yarn.records import enums
from yarn.records.applications import ApplicationReport, ApplicationSubmissionContext
from yarn.records.containers import (
    URL,
    Container,
    ContainerLaunchContext,
    ContainerStatus,
    ContainerTokenIdentifier,
    LocalResource,
)
from yarn.records.ids import ApplicationAttemptId, ApplicationId, ContainerId, NodeId, Priority
from yarn.records.master_protocol import AllocateResponse
from yarn.records.nodes import NodeAttribute, NodeReport, ResourceUtilization
from yarn.records.resources import CORES, MEMORY, ApplicationResourceUsageReport, Resource
from yarn.records.scheduling import ExecutionTypeRequest, PreemptionMessage, ResourceRequest
from yarn.records.security import Token

TokenT = TypeVar("TokenT", bound=Token)
_CONTAINER_TOKEN = "ContainerToken"
_PROTOBUF_CREDENTIALS = b"HDTS\x01"
_GUARANTEED = enums.ExecutionType.GUARANTEED


class Credentials(NamedTuple):
    tokens: dict[str, Token]
    secrets: dict[str, bytes]


def new_application_id(cluster_timestamp: int, id: int | str) -> ApplicationId:
    if isinstance(id, str) and not (re.fullmatch(r"[+-]?[0-9]+", id) and -(2**31) <= int(id) < 2**31):
        raise ValueError(f"{id!r} is not a decimal 32-bit integer")
    return ApplicationId(cluster_timestamp=cluster_timestamp, id=int(id))


def convert(cluster_timestamp: int, id: str) -> ApplicationId:
    return new_application_id(cluster_timestamp, id)


def new_application_attempt_id(app_id: ApplicationId, attempt_id: int) -> ApplicationAttemptId:
    return ApplicationAttemptId(application_id=app_id, attempt_id=attempt_id)


def new_container_id(
    app_attempt_id: ApplicationAttemptId | int,
    container_id: int,
    *,
    app_id: ApplicationId | int | None = None,
    timestamp: int | None = None,
) -> ContainerId:
    # An attempt's number needs `app_id` and `timestamp` beside it. With a whole attempt id, `app_id` is unused.
    if isinstance(app_attempt_id, int):
        if not isinstance(app_id, int) or timestamp is None:
            raise TypeError("an attempt number needs app_id and timestamp, both numbers")
        app_attempt_id = new_application_attempt_id(new_application_id(timestamp, app_id), app_attempt_id)
    return ContainerId(app_attempt_id=app_attempt_id, id=container_id)


def new_node_id(host: str, port: int) -> NodeId:
    return NodeId(host=host, port=port)


def new_priority(p: int) -> Priority:
    return Priority(priority=p)


def new_resource(memory: int, v_cores: int) -> Resource:
    return Resource(memory=memory, virtual_cores=v_cores)


def new_empty_resource() -> Resource:
    return new_resource(0, 0)


def new_url(scheme: str, host: str, port: int, file: str) -> URL:
    return URL(scheme=scheme, host=host, port=port, file=file)


def new_local_resource(
    url: URL | None = None,
    *,
    uri: str | None = None,
    type: enums.LocalResourceType,
    visibility: enums.LocalResourceVisibility,
    size: int,
    timestamp: int,
    should_be_uploaded_to_shared_cache: bool = False,
) -> LocalResource:
    """A `uri` loses its query and fragment."""
    if (url is None) == (uri is None):
        raise TypeError("give either url or uri")
    if uri is not None:
        parts = urlsplit(uri)
        user, _, address = parts.netloc.rpartition("@")
        port = -1 if parts.port is None else parts.port
        host = re.sub(r":\d*$", "", address)
        url = URL(
            scheme=parts.scheme or None,
            host=host or None,
            port=port,
            file=unquote(parts.path),
            user_info=unquote(user) or None,
        )
    return LocalResource(
        resource=url,
        type=type,
        visibility=visibility,
        size=size,
        timestamp=timestamp,
        should_be_uploaded_to_shared_cache=should_be_uploaded_to_shared_cache,
    )


def new_token(token_class: type[TokenT], identifier: bytes, kind: str, password: bytes, service: str) -> TokenT:
    if identifier is None or password is None:
        raise TypeError("a token needs an identifier and a password")
    return token_class(identifier=identifier, kind=kind, password=password, service=service)


def new_delegation_token(identifier: bytes, kind: str, password: bytes, service: str) -> Token:
    return new_token(Token, identifier, kind, password, service)


# In Hadoop too, only the caller's `kind` tells the three apart.
new_client_to_am_token = new_amrm_token = new_delegation_token


def new_container_token(
    *,
    password: bytes,
    node_id: NodeId | None = None,
    token_identifier: ContainerTokenIdentifier | None = None,
    container_id: ContainerId | None = None,
    container_version: int = 0,
    host: str | None = None,
    port: int = 0,
    user: str | None = None,
    resource: Resource | None = None,
    expiry_time: int = 0,
    master_key_id: int = -1,
    rm_identifier: int = 0,
) -> Token:
    """Makes a token from `node_id` and `token_identifier`, or their parts. Its service is host:port in lower case."""
    if node_id is None or token_identifier is None:
        if container_id is None or host is None:
            raise TypeError("give node_id and token_identifier, or container_id, host and the other parts")
        node_id = new_node_id(host, port)
        token_identifier = ContainerTokenIdentifier(
            container_id=container_id,
            version=container_version,
            nm_host_addr=str(node_id),
            app_submitter=user,
            resource=resource,
            expiry_time_stamp=expiry_time,
            master_key_id=master_key_id,
            rm_identifier=rm_identifier,
            priority=new_priority(0),
            creation_time=0,
            node_label_expression="",
            container_type=enums.ContainerType.TASK,
            execution_type=_GUARANTEED,
            allocation_request_id=-1,
        )
    return new_token(Token, to_proto(token_identifier).to_bytes(), _CONTAINER_TOKEN, password, str(node_id).lower())


def new_container_token_identifier(container_token: Token) -> ContainerTokenIdentifier | None:
    """Returns a container token's identifier, or None for a token of another kind. It checks no password."""
    if container_token.kind != _CONTAINER_TOKEN:
        return None
    return from_proto(ContainerTokenIdentifier, ContainerTokenIdentifierProto.parse_from(container_token.identifier))


def new_node_report(
    node_id: NodeId,
    node_state: enums.NodeState,
    http_address: str,
    rack_name: str,
    used: Resource,
    capability: Resource,
    num_containers: int,
    health_report: str,
    last_health_report_time: int,
    *,
    node_labels: Iterable[str] | None = None,
    containers_utilization: ResourceUtilization | None = None,
    node_utilization: ResourceUtilization | None = None,
    decommissioning_timeout: int | None = None,
    node_update_type: enums.NodeUpdateType | None = None,
    attrs: Iterable[NodeAttribute] | None = None,
) -> NodeReport:
    """A negative timeout means none."""
    return NodeReport(
        node_id=node_id,
        node_state=node_state,
        http_address=http_address,
        rack_name=rack_name,
        used=used,
        capability=capability,
        num_containers=num_containers,
        health_report=health_report,
        last_health_report_time=last_health_report_time,
        node_labels=frozenset(node_labels or ()),
        containers_utilization=containers_utilization,
        node_utilization=node_utilization,
        decommissioning_timeout=None if (decommissioning_timeout or 0) < 0 else decommissioning_timeout,
        node_update_type=node_update_type,
        node_attributes=frozenset(attrs or ()),
    )


def new_container_status(
    container_id: ContainerId,
    container_state: enums.ContainerState,
    diagnostics: str,
    exit_status: int,
    capability: Resource,
    execution_type: enums.ExecutionType = _GUARANTEED,
) -> ContainerStatus:
    if diagnostics is None:
        raise TypeError("diagnostics must not be None")
    return ContainerStatus(
        container_id=container_id,
        state=container_state,
        diagnostics=diagnostics,
        exit_status=exit_status,
        capability=capability,
        execution_type=execution_type,
    )


def new_container(
    container_id: ContainerId,
    node_id: NodeId,
    node_http_address: str,
    resource: Resource,
    priority: Priority,
    container_token: Token | None,
    *,
    execution_type: enums.ExecutionType = _GUARANTEED,
    allocation_request_id: int = 0,
) -> Container:
    """The request id defaults to 0, although the schema's default is -1."""
    return Container(
        id=container_id,
        node_id=node_id,
        node_http_address=node_http_address,
        resource=resource,
        priority=priority,
        container_token=container_token,
        execution_type=execution_type,
        allocation_request_id=allocation_request_id,
    )


def new_container_launch_context(
    local_resources: Mapping[str, LocalResource] | None = None,
    environment: Mapping[str, str] | None = None,
    commands: Iterable[str] | None = None,
    service_data: Mapping[str, bytes] | None = None,
    tokens: bytes | None = None,
    acls: Mapping[enums.ApplicationAccessType, str] | None = None,
) -> ContainerLaunchContext:
    return ContainerLaunchContext(
        local_resources=dict(local_resources or {}),
        environment=dict(environment or {}),
        command=tuple(commands or ()),
        service_data=dict(service_data or {}),
        tokens=tokens,
        application_acls=dict(acls or {}),
    )


def new_resource_request(
    priority: Priority, host_name: str, capability: Resource, num_containers: int, label: str | None = None
) -> ResourceRequest:
    return ResourceRequest(
        priority=priority,
        resource_name=host_name,
        capability=capability,
        num_containers=num_containers,
        node_label_expression=label,
        execution_type_request=ExecutionTypeRequest(execution_type=_GUARANTEED, enforce_execution_type=False),
    )


def new_application_report(
    *,
    application_id: ApplicationId,
    application_attempt_id: ApplicationAttemptId,
    user: str,
    queue: str,
    name: str,
    host: str,
    rpc_port: int,
    client_to_am_token: Token | None,
    state: enums.YarnApplicationState,
    diagnostics: str,
    url: str,
    start_time: int,
    launch_time: int,
    finish_time: int,
    final_status: enums.FinalApplicationStatus,
    app_resources: ApplicationResourceUsageReport | None,
    orig_tracking_url: str,
    progress: float,
    app_type: str,
    am_rm_token: Token | None,
    tags: Iterable[str] | None,
    priority: Priority | None,
) -> ApplicationReport:
    return ApplicationReport(
        application_id=application_id,
        current_application_attempt_id=application_attempt_id,
        user=user,
        queue=queue,
        name=name,
        host=host,
        rpc_port=rpc_port,
        client_to_am_token=client_to_am_token,
        yarn_application_state=state,
        diagnostics=diagnostics,
        tracking_url=url,
        start_time=start_time,
        launch_time=launch_time,
        finish_time=finish_time,
        final_application_status=final_status,
        app_resource_usage=app_resources,
        original_tracking_url=orig_tracking_url,
        progress=progress,
        application_type=app_type,
        am_rm_token=am_rm_token,
        application_tags=frozenset(tags or ()),
        priority=priority,
    )


def new_application_submission_context(
    application_id: ApplicationId,
    application_name: str,
    queue: str,
    priority: Priority,
    am_container: ContainerLaunchContext,
    is_unmanaged_am: bool,
    cancel_tokens_when_complete: bool,
    max_app_attempts: int,
    resource: Resource,
    application_type: str | None = None,
) -> ApplicationSubmissionContext:
    return ApplicationSubmissionContext(
        application_id=application_id,
        application_name=application_name,
        queue=queue,
        priority=priority,
        am_container_spec=am_container,
        unmanaged_am=is_unmanaged_am,
        cancel_tokens_when_complete=cancel_tokens_when_complete,
        max_app_attempts=max_app_attempts,
        resource=resource,
        application_type=application_type,
    )


def new_application_resource_usage_report(
    num_used_containers: int,
    num_reserved_containers: int,
    used_resources: Resource,
    reserved_resources: Resource,
    needed_resources: Resource,
    resource_seconds_map: Mapping[str, int] | None,
    preempted_resource_seconds_map: Mapping[str, int] | None,
) -> ApplicationResourceUsageReport:
    """A map gains memory and cores where it lacks them. Unlike Hadoop, this leaves the caller's map alone."""
    used, preempted = (
        {} if each is None else {MEMORY: 0, CORES: 0, **each}
        for each in (resource_seconds_map, preempted_resource_seconds_map)
    )
    return ApplicationResourceUsageReport(
        num_used_containers=num_used_containers,
        num_reserved_containers=num_reserved_containers,
        used_resources=used_resources,
        reserved_resources=reserved_resources,
        needed_resources=needed_resources,
        resource_seconds=used,
        preempted_resource_seconds=preempted,
    )


def new_allocate_response(
    response_id: int,
    completed_containers: Iterable[ContainerStatus],
    allocated_containers: Iterable[Container],
    updated_nodes: Iterable[NodeReport],
    avail_resources: Resource,
    command: enums.AMCommand | None,
    num_cluster_nodes: int,
    preempt: PreemptionMessage | None,
) -> AllocateResponse:
    return AllocateResponse(
        response_id=response_id,
        completed_container_statuses=tuple(completed_containers),
        allocated_containers=tuple(allocated_containers),
        updated_nodes=tuple(updated_nodes),
        limit=avail_resources,
        a_m_command=command,
        num_cluster_nodes=num_cluster_nodes,
        preempt=preempt,
    )


def parse_credentials(application: ApplicationSubmissionContext) -> Credentials:
    """Reads protobuf bytes only: Hadoop's format 1, a length-prefixed CredentialsProto. Format 0 is refused."""
    data = _launch_context(application).tokens
    if not data:
        return Credentials({}, {})
    if not data.startswith(_PROTOBUF_CREDENTIALS):
        raise ValueError("only protobuf credentials can be read: the bytes HDTS, then format 1")
    proto = CredentialsProto.parse_from(next(_length_prefixed(data.removeprefix(_PROTOBUF_CREDENTIALS)), b""))
    return Credentials(
        {each.get_alias(): from_proto(Token, each.get_token()) for each in proto.get_tokens_list()},
        {each.get_alias(): each.get_secret() for each in proto.get_secrets_list()},
    )


def parse_tokens_conf(context: ApplicationSubmissionContext) -> dict[str, str] | None:
    """Reads protobuf bytes only: length-prefixed StringStringMapProto entries. Hadoop's own layout is not protobuf."""
    data = _launch_context(context).tokens_conf
    if not data:
        return None
    return {each.get_key(): each.get_value() for each in map(StringStringMapProto.parse_from, _length_prefixed(data))}


def _launch_context(context: ApplicationSubmissionContext) -> ContainerLaunchContext:
    if context.am_container_spec is None:
        raise ValueError("the application has no container spec")
    return context.am_container_spec


def _length_prefixed(data: bytes) -> Iterator[bytes]:
    stream = io.BytesIO(data)
    length = shift = 0
    while byte := stream.read(1):
        length, shift = length | (byte[0] & 0x7F) << shift, shift + 7
        if byte[0] < 0x80:
            if length > len(data) - stream.tell():
                break
            yield stream.read(length)
            length = shift = 0
    if shift:
        raise ValueError("only length-prefixed protobuf messages can be read, and these bytes end inside one")
