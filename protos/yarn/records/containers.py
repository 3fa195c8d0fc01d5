"""Containers, and what it takes to launch one."""

from __future__ import annotations

import json
from dataclasses import field

from gen import yarn_protos_builders as protos
from gen import yarn_security_token_builders as tokens
from yarn.mapping import by_hand, record
from yarn.records.enums import (
    ApplicationAccessType,
    ContainerRetryPolicy,
    ContainerState,
    ContainerSubState,
    ContainerType,
    ExecutionType,
    LocalResourceType,
    LocalResourceVisibility,
)
from yarn.records.ids import ContainerId, NodeId, Priority
from yarn.records.resources import Resource
from yarn.records.security import Token


@record(protos.SerializedExceptionProto)
class SerializedException:
    message: str | None = None
    trace: str | None = None
    class_name: str | None = None
    cause: SerializedException | None = None


@record(protos.ContainerProto)
class Container:
    id: ContainerId | None = None
    node_id: NodeId | None = None
    node_http_address: str | None = None
    resource: Resource | None = None
    priority: Priority | None = None
    container_token: Token | None = None
    execution_type: ExecutionType | None = None
    allocation_request_id: int | None = None
    version: int | None = None
    allocation_tags: frozenset[str] = frozenset()
    exposed_ports: dict[str, list[dict[str, str]]] | None = by_hand(None)

    def write_rest(self, builder: protos.ContainerProto.Builder) -> None:
        if self.exposed_ports is not None:
            builder.set_exposed_ports(json.dumps(self.exposed_ports))

    @staticmethod
    def read_rest(proto: protos.ContainerProto) -> dict[str, object]:
        return {"exposed_ports": json.loads(proto.get_exposed_ports()) if proto.has_exposed_ports() else None}


@record(protos.ContainerReportProto)
class ContainerReport:
    container_id: ContainerId | None = None
    resource: Resource | None = None
    node_id: NodeId | None = None
    priority: Priority | None = None
    creation_time: int | None = None
    finish_time: int | None = None
    diagnostics_info: str | None = None
    log_url: str | None = None
    container_exit_status: int | None = None
    container_state: ContainerState | None = None
    node_http_address: str | None = None
    execution_type: ExecutionType | None = None
    exposed_ports: str | None = None


@record(protos.URLProto)
class URL:
    scheme: str | None = None
    host: str | None = None
    port: int | None = None
    file: str | None = None
    user_info: str | None = None


@record(protos.LocalResourceProto)
class LocalResource:
    resource: URL | None = None
    size: int | None = None
    timestamp: int | None = None
    type: LocalResourceType | None = None
    visibility: LocalResourceVisibility | None = None
    pattern: str | None = None
    should_be_uploaded_to_shared_cache: bool = False


@record(protos.LogAggregationContextProto)
class LogAggregationContext:
    include_pattern: str | None = None
    exclude_pattern: str | None = None
    rolled_logs_include_pattern: str | None = None
    rolled_logs_exclude_pattern: str | None = None
    log_aggregation_policy_class_name: str | None = None
    log_aggregation_policy_parameters: str | None = None


@record(protos.ContainerLaunchContextProto)
class ContainerLaunchContext:
    local_resources: dict[str, LocalResource] = field(default_factory=dict)
    tokens: bytes | None = None
    service_data: dict[str, bytes] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    application_acls: dict[ApplicationAccessType, str] = field(default_factory=dict)
    container_retry_context: ContainerRetryContext | None = None
    tokens_conf: bytes | None = None


@record(protos.ContainerStatusProto)
class ContainerStatus:
    container_id: ContainerId | None = None
    state: ContainerState | None = None
    diagnostics: str | None = None
    exit_status: int | None = None
    capability: Resource | None = None
    execution_type: ExecutionType | None = None
    host: str | None = by_hand(None)
    ips: tuple[str, ...] | None = by_hand(None)
    exposed_ports: str | None = by_hand(None)
    container_sub_state: ContainerSubState | None = None

    def write_rest(self, builder: protos.ContainerStatusProto.Builder) -> None:
        ips = None if self.ips is None else ",".join(self.ips)
        for key, value in (("HOST", self.host), ("IPS", ips), ("PORTS", self.exposed_ports)):
            if value is not None:
                builder.add_container_attributes(
                    protos.StringStringMapProto.new_builder().set_key(key).set_value(value)
                )

    @staticmethod
    def read_rest(proto: protos.ContainerStatusProto) -> dict[str, object]:
        found = {each.get_key(): each.get_value() for each in proto.get_container_attributes_list()}
        ips = tuple(filter(None, found["IPS"].split(","))) if "IPS" in found else None
        return {"host": found.get("HOST"), "ips": ips, "exposed_ports": found.get("PORTS")}


@record(protos.ContainerRetryContextProto)
class ContainerRetryContext:
    retry_policy: ContainerRetryPolicy | None = None
    error_codes: frozenset[int] = frozenset()
    max_retries: int | None = None
    retry_interval: int | None = None
    failures_validity_interval: int | None = None


@record(tokens.ContainerTokenIdentifierProto)
class ContainerTokenIdentifier:
    container_id: ContainerId | None = None
    nm_host_addr: str | None = None
    app_submitter: str | None = None
    resource: Resource | None = None
    expiry_time_stamp: int | None = None
    master_key_id: int | None = None
    rm_identifier: int | None = None
    priority: Priority | None = None
    creation_time: int | None = None
    log_aggregation_context: LogAggregationContext | None = None
    node_label_expression: str | None = None
    container_type: ContainerType | None = None
    execution_type: ExecutionType | None = None
    version: int | None = None
    allocation_request_id: int | None = None
    allocation_tags: frozenset[str] = frozenset()
