"""Asks a server for its schema, through gRPC's reflection service."""

from __future__ import annotations

from functools import cache
from typing import Any

import grpc
from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from protocov.codegen.errors import SchemaError
from protocov.codegen.model import File
from protocov.codegen.schema import Schema, checked_schema
from protocov.collectors.proxy.node_descriptors import FILE_WITHOUT_PACKAGE, as_compiled, may_be_from_node
from protocov.collectors.proxy.traffic import is_grpcs_own
from protocov.collectors.proxy.upstream import Upstream

_SECONDS_TO_ANSWER = 10
# The fields that we use of grpc/reflection/v1/reflection.proto. Its package on PyPI would pin the user's protobuf.
_PROTOCOL = """
    name: "reflection.proto"
    message_type {
      name: "Request"
      field { name: "file_by_filename" number: 3 type: TYPE_STRING }
      field { name: "file_containing_symbol" number: 4 type: TYPE_STRING }
      field { name: "list_services" number: 7 type: TYPE_STRING }
    }
    message_type {
      name: "Response"
      field { name: "files" number: 4 type: TYPE_MESSAGE type_name: ".Files" }
      field { name: "services" number: 6 type: TYPE_MESSAGE type_name: ".Services" }
    }
    message_type { name: "Files" field { name: "file" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
    message_type {
      name: "Services"
      field { name: "service" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Service" }
    }
    message_type { name: "Service" field { name: "name" number: 1 type: TYPE_STRING } }
"""


async def reflected_schema(upstream: Upstream) -> Schema | None:
    """Returns the server's schema, or None while the server cannot be reached."""
    cause = "it has no reflection service"
    for version in ("v1", "v1alpha"):
        # One question for each call, which grpcio ends more reliably than a stream of them.
        route = upstream.route()
        method = route.channel.unary_stream(f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
        try:
            return await _schema(method)
        except grpc.RpcError as error:
            if not await upstream.reached(route, error.code(), error.details()):
                return None
            if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                cause = f"its reflection service answered {error.code().name}"
        except (DecodeError, SchemaError) as error:
            cause = str(error).rstrip(".")
    raise SchemaError(f"The server at {upstream.target} did not tell its schema: {cause}. Pass it with --schema.")


async def _schema(method: Any) -> Schema:
    listed = (await _ask(method, list_services="*")).services.service
    services = {each.name for each in listed if not is_grpcs_own(each.name)}
    if not services:
        raise SchemaError("it lists no service")
    protos: dict[str, FileDescriptorProto] = {}

    async def fetch(**question: str) -> None:
        files = map(FileDescriptorProto.FromString, (await _ask(method, **question)).files.file)
        protos.update({file.name: file for file in files})

    for service in sorted(services):
        await fetch(file_containing_symbol=service)
    if may_be_from_node(protos.values()):  # which leaves this file out when it sends those that use it
        await fetch(file_by_filename=FILE_WITHOUT_PACKAGE)
    while missing := {name for proto in protos.values() for name in proto.dependency} - protos.keys():
        name = min(missing)
        await fetch(file_by_filename=name)
        if name not in protos:
            raise SchemaError(f"it lacks the imported file {name}")
    told = list(protos.values())
    files = checked_schema(as_compiled(told) if may_be_from_node(told) else told, ()).files
    return Schema(files, _api_files(list(files.values()), services))


def _api_files(files: list[File], services: set[str]) -> frozenset[str]:
    """Returns the files of the services and of the types that their calls can carry, but not Google's common types."""
    homes = {name: file for file in files for name in file.declared_names}
    messages = {message.full_name: message for file in files for message in file.all_messages()}
    rpcs = [rpc for file in files for rpc in file.rpcs if rpc.service in services]
    carried: set[str] = set()
    pending = [name for rpc in rpcs for name in (rpc.request, rpc.response)]
    while pending:
        name = pending.pop()
        if name in messages and name not in carried:
            pending.extend(field.type_name for field in messages[name].fields if field.type_name)
        carried.add(name)
    packages = {homes[rpc.service].package for rpc in rpcs}
    reached = {homes[name] for name in carried | services if name in homes}
    return frozenset(file.name for file in reached if file.package in packages or not file.name.startswith("google/"))


async def _ask(method: Any, **question: str) -> Any:
    request = _message("Request")(**question).SerializeToString()
    answers = [answer async for answer in method(request, timeout=_SECONDS_TO_ANSWER)]
    return _message("Response").FromString(b"".join(answers))


@cache
def _message(name: str) -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(text_format.Parse(_PROTOCOL, FileDescriptorProto()).SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
