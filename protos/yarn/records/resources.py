"""Records that keep memory and cores twice: in scalars for old readers, and in a list with the other resources."""

from __future__ import annotations

from dataclasses import field

from gen import yarn_protos_builders as protos
from yarn.mapping import by_hand, from_proto, record, to_proto
from yarn.records.enums import ResourceTypes

MEMORY, CORES = "memory-mb", "vcores"
REGISTERED = ("yarn.io/gpu", "yarn.io/fpga")


@record(protos.ResourceInformationProto)
class ResourceInformation:
    key: str
    value: int | None = None
    units: str | None = None
    type: ResourceTypes | None = None
    tags: frozenset[str] = frozenset()
    attributes: dict[str, str] = field(default_factory=dict)


@record(protos.ResourceProto)
class Resource:
    """The scalars win on reading, even when absent. Resources that are not registered are dropped."""

    memory: int = by_hand(0)
    virtual_cores: int = by_hand(0)
    others: tuple[ResourceInformation, ...] = by_hand(())

    def write_rest(self, builder: protos.ResourceProto.Builder) -> None:
        builder.set_memory(self.memory).set_virtual_cores(self.virtual_cores)
        mirrored = [
            ResourceInformation(key=key, value=value, units=units, type=ResourceTypes.COUNTABLE)
            for key, value, units in ((MEMORY, self.memory, "Mi"), (CORES, self.virtual_cores, ""))
        ]
        builder.add_all_resource_value_map(map(to_proto, (*mirrored, *self.others)))

    @staticmethod
    def read_rest(proto: protos.ResourceProto) -> dict[str, object]:
        listed = (each for each in proto.get_resource_value_map_list() if each.get_key() in REGISTERED)
        others = tuple(from_proto(ResourceInformation, each) for each in listed)
        return {"memory": proto.get_memory(), "virtual_cores": proto.get_virtual_cores(), "others": others}


@record(protos.ApplicationResourceUsageReportProto)
class ApplicationResourceUsageReport:
    """Each map's memory and cores are mirrored into scalars, which win on reading."""

    num_used_containers: int | None = None
    num_reserved_containers: int | None = None
    used_resources: Resource | None = None
    reserved_resources: Resource | None = None
    needed_resources: Resource | None = None
    queue_usage_percentage: float | None = None
    cluster_usage_percentage: float | None = None
    resource_seconds: dict[str, int] = by_hand({})
    preempted_resource_seconds: dict[str, int] = by_hand({})

    def write_rest(self, builder: protos.ApplicationResourceUsageReportProto.Builder) -> None:
        used, preempted = self.resource_seconds, self.preempted_resource_seconds
        builder.set_memory_seconds(used.get(MEMORY, 0)).set_vcore_seconds(used.get(CORES, 0))
        builder.set_preempted_memory_seconds(preempted.get(MEMORY, 0))
        builder.set_preempted_vcore_seconds(preempted.get(CORES, 0))
        builder.add_all_application_resource_usage_map(_pairs(used))
        builder.add_all_application_preempted_resource_usage_map(_pairs(preempted))

    @staticmethod
    def read_rest(proto: protos.ApplicationResourceUsageReportProto) -> dict[str, object]:
        used = _seconds(proto.get_application_resource_usage_map_list())
        used |= {MEMORY: proto.get_memory_seconds(), CORES: proto.get_vcore_seconds()}
        preempted = _seconds(proto.get_application_preempted_resource_usage_map_list())
        preempted |= {MEMORY: proto.get_preempted_memory_seconds(), CORES: proto.get_preempted_vcore_seconds()}
        return {"resource_seconds": used, "preempted_resource_seconds": preempted}


def _pairs(seconds: dict[str, int]) -> list[protos.StringLongMapProto]:
    return [
        protos.StringLongMapProto.new_builder().set_key(key).set_value(value).build() for key, value in seconds.items()
    ]


def _seconds(pairs: list[protos.StringLongMapProto]) -> dict[str, int]:
    return {each.get_key(): each.get_value() for each in pairs}
