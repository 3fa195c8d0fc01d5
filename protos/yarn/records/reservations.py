"""Reservations of future capacity."""

from __future__ import annotations

from gen import yarn_protos_builders as protos
from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.enums import ReservationRequestInterpreter
from yarn.records.ids import Priority, ReservationId
from yarn.records.resources import Resource


@record(protos.ReservationRequestProto)
class ReservationRequest:
    capability: Resource | None = None
    num_containers: int | None = None
    concurrency: int | None = None
    duration: int | None = None


@record(protos.ReservationRequestsProto)
class ReservationRequests:
    reservation_resources: tuple[ReservationRequest, ...] = ()
    interpreter: ReservationRequestInterpreter | None = None


@record(protos.ReservationDefinitionProto)
class ReservationDefinition:
    reservation_requests: ReservationRequests | None = None
    arrival: int | None = None
    deadline: int | None = None
    reservation_name: str | None = None
    recurrence_expression: str | None = None
    priority: Priority | None = None


@record(protos.ResourceAllocationRequestProto)
class ResourceAllocationRequest:
    start_time: int | None = None
    end_time: int | None = None
    resource: Resource | None = None


@record(protos.ReservationAllocationStateProto)
class ReservationAllocationState:
    reservation_definition: ReservationDefinition | None = None
    allocation_requests: tuple[ResourceAllocationRequest, ...] = ()
    start_time: int | None = None
    end_time: int | None = None
    user: str | None = None
    contains_gangs: bool | None = None
    acceptance_time: int | None = None
    reservation_id: ReservationId | None = None


@record(service.ReservationSubmissionRequestProto)
class ReservationSubmissionRequest:
    queue: str | None = None
    reservation_definition: ReservationDefinition | None = None
    reservation_id: ReservationId | None = None


@record(service.ReservationSubmissionResponseProto)
class ReservationSubmissionResponse:
    pass


@record(service.ReservationUpdateRequestProto)
class ReservationUpdateRequest:
    reservation_definition: ReservationDefinition | None = None
    reservation_id: ReservationId | None = None


@record(service.ReservationUpdateResponseProto)
class ReservationUpdateResponse:
    pass


@record(service.ReservationDeleteRequestProto)
class ReservationDeleteRequest:
    reservation_id: ReservationId | None = None


@record(service.ReservationDeleteResponseProto)
class ReservationDeleteResponse:
    pass


@record(service.ReservationListRequestProto)
class ReservationListRequest:
    queue: str | None = None
    reservation_id: str | None = None
    start_time: int | None = None
    end_time: int | None = None
    include_resource_allocations: bool | None = None


@record(service.ReservationListResponseProto)
class ReservationListResponse:
    reservations: tuple[ReservationAllocationState, ...] = ()
