"""The records' enums. Their members drop the prefix that keeps values apart in the schema."""

from enum import Enum, auto

from gen import yarn_protos_builders as protos
from gen import yarn_server_resourcemanager_service_protos_builders as admin
from gen import yarn_service_protos_builders as service
from yarn.mapping import maps_enum


@maps_enum(protos.ResourceTypesProto)
class ResourceTypes(Enum):
    COUNTABLE = auto()


@maps_enum(protos.ContainerStateProto, "C_")
class ContainerState(Enum):
    NEW = auto()
    RUNNING = auto()
    COMPLETE = auto()


@maps_enum(protos.ContainerSubStateProto, "CSS_")
class ContainerSubState(Enum):
    SCHEDULED = auto()
    RUNNING = auto()
    PAUSED = auto()
    COMPLETING = auto()
    DONE = auto()


@maps_enum(protos.YarnApplicationStateProto)
class YarnApplicationState(Enum):
    NEW = auto()
    NEW_SAVING = auto()
    SUBMITTED = auto()
    ACCEPTED = auto()
    RUNNING = auto()
    FINISHED = auto()
    FAILED = auto()
    KILLED = auto()


@maps_enum(protos.YarnApplicationAttemptStateProto, "APP_ATTEMPT_")
class YarnApplicationAttemptState(Enum):
    NEW = auto()
    SUBMITTED = auto()
    SCHEDULED = auto()
    ALLOCATED_SAVING = auto()
    ALLOCATED = auto()
    LAUNCHED = auto()
    FAILED = auto()
    RUNNING = auto()
    FINISHING = auto()
    FINISHED = auto()
    KILLED = auto()


@maps_enum(protos.FinalApplicationStatusProto, "APP_")
class FinalApplicationStatus(Enum):
    UNDEFINED = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    KILLED = auto()
    ENDED = auto()


@maps_enum(protos.LocalResourceVisibilityProto)
class LocalResourceVisibility(Enum):
    PUBLIC = auto()
    PRIVATE = auto()
    APPLICATION = auto()


@maps_enum(protos.LocalResourceTypeProto)
class LocalResourceType(Enum):
    ARCHIVE = auto()
    FILE = auto()
    PATTERN = auto()


@maps_enum(protos.LogAggregationStatusProto, "LOG_")
class LogAggregationStatus(Enum):
    DISABLED = auto()
    NOT_START = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    TIME_OUT = auto()
    RUNNING_WITH_FAILURE = auto()


@maps_enum(protos.NodeStateProto, "NS_")
class NodeState(Enum):
    NEW = auto()
    RUNNING = auto()
    UNHEALTHY = auto()
    DECOMMISSIONED = auto()
    LOST = auto()
    REBOOTED = auto()
    DECOMMISSIONING = auto()
    SHUTDOWN = auto()


@maps_enum(protos.NodeUpdateTypeProto)
class NodeUpdateType(Enum):
    NODE_USABLE = auto()
    NODE_UNUSABLE = auto()
    NODE_DECOMMISSIONING = auto()


@maps_enum(protos.NodeAttributeTypeProto)
class NodeAttributeType(Enum):
    STRING = auto()


@maps_enum(protos.ContainerTypeProto)
class ContainerType(Enum):
    APPLICATION_MASTER = auto()
    TASK = auto()


@maps_enum(protos.ExecutionTypeProto)
class ExecutionType(Enum):
    GUARANTEED = auto()
    OPPORTUNISTIC = auto()


@maps_enum(protos.AMCommandProto)
class AMCommand(Enum):
    AM_RESYNC = auto()
    AM_SHUTDOWN = auto()


@maps_enum(protos.RejectionReasonProto, "RRP_")
class RejectionReason(Enum):
    COULD_NOT_PLACE_ON_NODE = auto()
    COULD_NOT_SCHEDULE_ON_NODE = auto()


@maps_enum(protos.ApplicationTimeoutTypeProto, "APP_TIMEOUT_")
class ApplicationTimeoutType(Enum):
    LIFETIME = auto()


@maps_enum(protos.ApplicationAccessTypeProto, "APPACCESS_")
class ApplicationAccessType(Enum):
    VIEW_APP = auto()
    MODIFY_APP = auto()


@maps_enum(protos.QueueStateProto, "Q_")
class QueueState(Enum):
    STOPPED = auto()
    RUNNING = auto()
    DRAINING = auto()


@maps_enum(protos.QueueACLProto, "QACL_")
class QueueACL(Enum):
    SUBMIT_APPLICATIONS = auto()
    ADMINISTER_QUEUE = auto()


@maps_enum(protos.NodeAttributeOpCodeProto)
class NodeAttributeOpCode(Enum):
    NO_OP = auto()
    EQ = auto()
    NE = auto()


@maps_enum(protos.ReservationRequestInterpreterProto)
class ReservationRequestInterpreter(Enum):
    R_ANY = auto()
    R_ALL = auto()
    R_ORDER = auto()
    R_ORDER_NO_GAP = auto()


@maps_enum(protos.ContainerRetryPolicyProto)
class ContainerRetryPolicy(Enum):
    NEVER_RETRY = auto()
    RETRY_ON_ALL_ERRORS = auto()
    RETRY_ON_SPECIFIC_ERROR_CODES = auto()


@maps_enum(protos.PlacementConstraintTargetProto.TargetType)
class TargetType(Enum):
    NODE_ATTRIBUTE = auto()
    ALLOCATION_TAG = auto()
    SELF = auto()


@maps_enum(protos.TimedPlacementConstraintProto.DelayUnit)
class DelayUnit(Enum):
    MILLISECONDS = auto()
    OPPORTUNITIES = auto()


@maps_enum(protos.CompositePlacementConstraintProto.CompositeType)
class CompositeType(Enum):
    AND = auto()
    OR = auto()
    DELAYED_OR = auto()


@maps_enum(admin.DecommissionTypeProto)
class DecommissionType(Enum):
    NORMAL = auto()
    GRACEFUL = auto()
    FORCEFUL = auto()


@maps_enum(admin.AttributeMappingOperationTypeProto)
class AttributeMappingOperationType(Enum):
    REPLACE = auto()
    ADD = auto()
    REMOVE = auto()


@maps_enum(service.ContainerUpdateTypeProto)
class ContainerUpdateType(Enum):
    INCREASE_RESOURCE = auto()
    DECREASE_RESOURCE = auto()
    PROMOTE_EXECUTION_TYPE = auto()
    DEMOTE_EXECUTION_TYPE = auto()


@maps_enum(service.SchedulerResourceTypes)
class SchedulerResourceTypes(Enum):
    MEMORY = auto()
    CPU = auto()


@maps_enum(service.ApplicationsRequestScopeProto)
class ApplicationsRequestScope(Enum):
    ALL = auto()
    VIEWABLE = auto()
    OWN = auto()
