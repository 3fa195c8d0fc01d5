"""What an application asks of the scheduler, and what the scheduler asks back."""

from __future__ import annotations

from gen import yarn_protos_builders as protos
from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.containers import Container
from yarn.records.enums import (
    CompositeType,
    ContainerUpdateType,
    DelayUnit,
    ExecutionType,
    NodeAttributeOpCode,
    RejectionReason,
    TargetType,
)
from yarn.records.ids import ContainerId, Priority
from yarn.records.resources import Resource


@record(protos.ResourceRequestProto)
class ResourceRequest:
    priority: Priority | None = None
    resource_name: str | None = None
    capability: Resource | None = None
    num_containers: int | None = None
    relax_locality: bool = True
    node_label_expression: str | None = None
    execution_type_request: ExecutionTypeRequest | None = None
    allocation_request_id: int = -1

    def __post_init__(self) -> None:
        if self.node_label_expression is not None:
            object.__setattr__(self, "node_label_expression", self.node_label_expression.strip())


@record(protos.ExecutionTypeRequestProto)
class ExecutionTypeRequest:
    execution_type: ExecutionType | None = None
    enforce_execution_type: bool | None = None


@record(protos.SchedulingRequestProto)
class SchedulingRequest:
    allocation_request_id: int | None = None
    priority: Priority | None = None
    execution_type: ExecutionTypeRequest | None = None
    allocation_tags: frozenset[str] = frozenset()
    resource_sizing: ResourceSizing | None = None
    placement_constraint: PlacementConstraint | None = None


@record(protos.ResourceSizingProto)
class ResourceSizing:
    num_allocations: int | None = None
    resources: Resource | None = None


@record(protos.RejectedSchedulingRequestProto)
class RejectedSchedulingRequest:
    reason: RejectionReason
    request: SchedulingRequest


@record(protos.PreemptionMessageProto)
class PreemptionMessage:
    strict_contract: StrictPreemptionContract | None = None
    contract: PreemptionContract | None = None


@record(protos.StrictPreemptionContractProto)
class StrictPreemptionContract:
    container: frozenset[PreemptionContainer] = frozenset()


@record(protos.PreemptionContractProto)
class PreemptionContract:
    resource: tuple[PreemptionResourceRequest, ...] = ()
    container: frozenset[PreemptionContainer] = frozenset()


@record(protos.PreemptionContainerProto)
class PreemptionContainer:
    id: ContainerId | None = None


@record(protos.PreemptionResourceRequestProto)
class PreemptionResourceRequest:
    resource: ResourceRequest | None = None


@record(protos.PlacementConstraintProto)
class PlacementConstraint:
    simple_constraint: SimplePlacementConstraint | None = None
    composite_constraint: CompositePlacementConstraint | None = None


@record(protos.SimplePlacementConstraintProto)
class SimplePlacementConstraint:
    scope: str
    target_expressions: frozenset[PlacementConstraintTarget] = frozenset()
    min_cardinality: int | None = None
    max_cardinality: int | None = None
    attribute_op_code: NodeAttributeOpCode | None = None


@record(protos.PlacementConstraintTargetProto)
class PlacementConstraintTarget:
    target_type: TargetType
    target_key: str | None = None
    target_values: frozenset[str] = frozenset()


@record(protos.TimedPlacementConstraintProto)
class TimedPlacementConstraint:
    placement_constraint: PlacementConstraint
    scheduling_delay: int
    delay_unit: DelayUnit | None = None


@record(protos.CompositePlacementConstraintProto)
class CompositePlacementConstraint:
    composite_type: CompositeType
    child_constraints: tuple[PlacementConstraint, ...] = ()
    timed_child_constraints: tuple[TimedPlacementConstraint, ...] = ()


@record(service.UpdateContainerRequestProto)
class UpdateContainerRequest:
    container_version: int
    container_id: ContainerId
    update_type: ContainerUpdateType
    capability: Resource | None = None
    execution_type: ExecutionType | None = None


@record(service.UpdateContainerErrorProto)
class UpdateContainerError:
    reason: str | None = None
    update_request: UpdateContainerRequest | None = None
    current_container_version: int | None = None


@record(service.UpdatedContainerProto)
class UpdatedContainer:
    update_type: ContainerUpdateType
    container: Container
