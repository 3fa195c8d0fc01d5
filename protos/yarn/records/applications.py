"""Applications and the queues that they run in."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_protos_builders as protos
from yarn.mapping import record
from yarn.records.containers import ContainerLaunchContext, LogAggregationContext
from yarn.records.enums import (
    ApplicationTimeoutType,
    FinalApplicationStatus,
    LogAggregationStatus,
    QueueACL,
    QueueState,
    YarnApplicationAttemptState,
    YarnApplicationState,
)
from yarn.records.ids import ApplicationAttemptId, ApplicationId, ContainerId, Priority, ReservationId
from yarn.records.resources import ApplicationResourceUsageReport, Resource
from yarn.records.scheduling import ResourceRequest
from yarn.records.security import Token


@record(protos.ApplicationReportProto)
class ApplicationReport:
    application_id: ApplicationId | None = None
    user: str | None = None
    queue: str | None = None
    name: str | None = None
    host: str | None = None
    rpc_port: int | None = None
    client_to_am_token: Token | None = None
    yarn_application_state: YarnApplicationState | None = None
    tracking_url: str | None = None
    diagnostics: str | None = None
    start_time: int | None = None
    finish_time: int | None = None
    final_application_status: FinalApplicationStatus | None = None
    app_resource_usage: ApplicationResourceUsageReport | None = None
    original_tracking_url: str | None = None
    current_application_attempt_id: ApplicationAttemptId | None = None
    progress: float | None = None
    application_type: str | None = None
    am_rm_token: Token | None = None
    application_tags: frozenset[str] = frozenset()
    log_aggregation_status: LogAggregationStatus | None = None
    unmanaged_application: bool | None = None
    priority: Priority | None = None
    app_node_label_expression: str | None = None
    am_node_label_expression: str | None = None
    app_timeouts: dict[ApplicationTimeoutType, ApplicationTimeout] = field(default_factory=dict)
    launch_time: int | None = None
    submit_time: int | None = None


@record(protos.ApplicationTimeoutProto)
class ApplicationTimeout:
    application_timeout_type: ApplicationTimeoutType
    expire_time: str | None = None
    remaining_time: int | None = None


@record(protos.ApplicationAttemptReportProto)
class ApplicationAttemptReport:
    application_attempt_id: ApplicationAttemptId | None = None
    host: str | None = None
    rpc_port: int | None = None
    tracking_url: str | None = None
    diagnostics: str | None = None
    yarn_application_attempt_state: YarnApplicationAttemptState | None = None
    am_container_id: ContainerId | None = None
    original_tracking_url: str | None = None
    start_time: int | None = None
    finish_time: int | None = None


@record(protos.ApplicationSubmissionContextProto)
class ApplicationSubmissionContext:
    application_id: ApplicationId | None = None
    application_name: str | None = None
    queue: str | None = None
    priority: Priority | None = None
    am_container_spec: ContainerLaunchContext | None = None
    cancel_tokens_when_complete: bool | None = None
    unmanaged_am: bool | None = None
    max_app_attempts: int | None = None
    resource: Resource | None = None
    application_type: str | None = None
    keep_containers_across_application_attempts: bool | None = None
    application_tags: frozenset[str] = frozenset()
    attempt_failures_validity_interval: int | None = None
    log_aggregation_context: LogAggregationContext | None = None
    reservation_id: ReservationId | None = None
    node_label_expression: str | None = None
    am_container_resource_request: tuple[ResourceRequest, ...] = ()
    application_timeouts: dict[ApplicationTimeoutType, int] = field(default_factory=dict)
    application_scheduling_properties: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "application_tags", frozenset(tag.lower() for tag in self.application_tags))


@record(protos.YarnClusterMetricsProto)
class YarnClusterMetrics:
    num_node_managers: int | None = None
    num_decommissioned_nms: int | None = None
    num_active_nms: int | None = None
    num_lost_nms: int | None = None
    num_unhealthy_nms: int | None = None
    num_rebooted_nms: int | None = None


@record(protos.QueueStatisticsProto)
class QueueStatistics:
    num_apps_submitted: int | None = None
    num_apps_running: int | None = None
    num_apps_pending: int | None = None
    num_apps_completed: int | None = None
    num_apps_killed: int | None = None
    num_apps_failed: int | None = None
    num_active_users: int | None = None
    available_memory_mb: int | None = None
    allocated_memory_mb: int | None = None
    pending_memory_mb: int | None = None
    reserved_memory_mb: int | None = None
    available_v_cores: int | None = None
    allocated_v_cores: int | None = None
    pending_v_cores: int | None = None
    reserved_v_cores: int | None = None
    allocated_containers: int | None = None
    pending_containers: int | None = None
    reserved_containers: int | None = None


@record(protos.QueueInfoProto)
class QueueInfo:
    queue_name: str | None = None
    capacity: float | None = None
    maximum_capacity: float | None = None
    current_capacity: float | None = None
    state: QueueState | None = None
    child_queues: tuple[QueueInfo, ...] = ()
    applications: tuple[ApplicationReport, ...] = ()
    accessible_node_labels: frozenset[str] = frozenset()
    default_node_label_expression: str | None = None
    queue_statistics: QueueStatistics | None = None
    preemption_disabled: bool | None = None
    queue_configurations_map: dict[str, QueueConfigurations] = field(default_factory=dict)
    intra_queue_preemption_disabled: bool | None = None


@record(protos.QueueConfigurationsProto)
class QueueConfigurations:
    capacity: float | None = None
    absolute_capacity: float | None = None
    max_capacity: float | None = None
    absolute_max_capacity: float | None = None
    max_am_percentage: float | None = None
    effective_min_capacity: Resource | None = None
    effective_max_capacity: Resource | None = None
    configured_min_capacity: Resource | None = None
    configured_max_capacity: Resource | None = None


@record(protos.QueueUserACLInfoProto)
class QueueUserACLInfo:
    queue_name: str | None = None
    user_acls: tuple[QueueACL, ...] = ()
