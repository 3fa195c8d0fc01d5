"""Where YARN's records lose data on purpose, stated once for each field, wherever that field occurs."""

import dataclasses

from gen.yarn_protos_builders import StringStringMapProto
from yarn.mapping import PROTOS, links_of
from yarn.records.resources import REGISTERED


def attribute(key, value):
    return StringStringMapProto.new_builder().set_key(key).set_value(value).build()


MIRRORED = "memory and cores are added to it from the scalars; test_conventions.py checks the rest"
ABSENT_IS_ZERO = "the scalar wins on reading, even when absent"
IS_DEFAULT = "the record leaves its default unset"
IGNORE = {
    "ContainerIdProto.app_id": "never written: the attempt id holds it",
    "ResourceProto.resource_value_map": MIRRORED,
    "ResourceProto.memory:unset_to_zero": ABSENT_IS_ZERO,
    "ResourceProto.virtual_cores:unset_to_zero": ABSENT_IS_ZERO,
    "ApplicationResourceUsageReportProto.application_resource_usage_map": MIRRORED,
    "ApplicationResourceUsageReportProto.application_preempted_resource_usage_map": MIRRORED,
    "ApplicationResourceUsageReportProto.memory_seconds:unset_to_zero": ABSENT_IS_ZERO,
    "ApplicationResourceUsageReportProto.vcore_seconds:unset_to_zero": ABSENT_IS_ZERO,
    "ApplicationResourceUsageReportProto.preempted_memory_seconds:unset_to_zero": ABSENT_IS_ZERO,
    "ApplicationResourceUsageReportProto.preempted_vcore_seconds:unset_to_zero": ABSENT_IS_ZERO,
    "LocalResourceProto.should_be_uploaded_to_shared_cache:zero_to_unset": IS_DEFAULT,
    "NodeReportProto.numContainers:zero_to_unset": IS_DEFAULT,
    "ResourceRequestProto.relax_locality:zero_to_unset": IS_DEFAULT,
    "ResourceRequestProto.allocation_request_id:zero_to_unset": IS_DEFAULT,
}
LOWER_CASE_TAGS = ["nightly", "étl", "team=search"]
VALUES = {
    "ApplicationSubmissionContextProto.applicationTags": LOWER_CASE_TAGS,
    "GetApplicationsRequestProto.applicationTags": LOWER_CASE_TAGS,
    # The record trims it.
    "ResourceRequestProto.node_label_expression": ["gpu && ssd", "Zoë", ""],
    # Other names are dropped.
    "ResourceInformationProto.key": list(REGISTERED),
    # JSON text.
    "ContainerProto.exposed_ports": ['{"8080/tcp": [{"HostIp": "0.0.0.0", "HostPort": "32768"}]}', "{}"],
    # The only three keys that the record keeps.
    "ContainerStatusProto.container_attributes": [
        [attribute("HOST", "node-1"), attribute("IPS", "192.0.2.1,192.0.2.2"), attribute("PORTS", "{}")],
        [attribute("HOST", "node-2"), attribute("IPS", "192.0.2.3"), attribute("PORTS", '{"80/tcp": []}')],
        [attribute("HOST", "")],
        [attribute("IPS", "")],
    ],
}


def options_for(record):
    """Returns the arguments of RoundTrip that concern the fields which this record's message can reach."""
    reachable = fields_below(PROTOS[record].get_descriptor())
    unordered, unique = {}, {}
    for link in all_links():
        if link.collection is frozenset:
            unordered[link.field.full_name] = unique[link.field.full_name] = "the record holds a set"
        elif link.collection is dict:
            unique[link.field.full_name] = "the record holds a dict"
            if not link.entry[0].collection:
                unique[link.entry[0].field.full_name] = "the key of a dict"
    qualified = [{f"hadoop.yarn.{key}": value for key, value in each.items()} for each in (IGNORE, VALUES)]
    options = dict(zip(("ignore", "values", "unordered", "unique"), (*qualified, unordered, unique), strict=True))
    return {
        name: {key: value for key, value in each.items() if key.partition(":")[0] in reachable}
        for name, each in options.items()
    }


def all_links():
    for record in filter(dataclasses.is_dataclass, PROTOS):
        for link in links_of(record):
            yield from (link, *link.entry)


def fields_below(descriptor):
    names, pending = set(), [descriptor]
    while pending:
        for field in pending.pop().fields:
            if field.full_name not in names:
                names.add(field.full_name)
                pending.extend(filter(None, [field.message_type]))
    return names
