"""WRONG ON PURPOSE. A hand-written converter with a bug that Hadoop once had: the priority is never serialized.

Every line of it runs, so line coverage says 100%. Run `pytest --with-bug` to see the round trip name the field.
"""

from gen.yarn_protos_builders import ResourceRequestProto
from yarn.mapping import to_proto
from yarn.records.scheduling import ResourceRequest


def resource_request_to_proto(request: ResourceRequest) -> ResourceRequestProto:
    builder = ResourceRequestProto.new_builder()
    if request.resource_name is not None:
        builder.set_resource_name(request.resource_name)
    if request.capability is not None:
        builder.set_capability(to_proto(request.capability))
    if request.num_containers is not None:
        builder.set_num_containers(request.num_containers)
    if not request.relax_locality:
        builder.set_relax_locality(False)
    if request.node_label_expression is not None:
        builder.set_node_label_expression(request.node_label_expression)
    if request.execution_type_request is not None:
        builder.set_execution_type_request(to_proto(request.execution_type_request))
    if request.allocation_request_id != -1:
        builder.set_allocation_request_id(request.allocation_request_id)
    return builder.build()
