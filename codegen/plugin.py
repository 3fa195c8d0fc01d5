"""Runs the generator as `protoc-gen-protocov`, a plugin for protoc and buf."""

from __future__ import annotations

import sys

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import EDITION_2024, EDITION_PROTO2
from google.protobuf.message import DecodeError

from protocov.codegen.emit_module import emit_files
from protocov.codegen.errors import SchemaError
from protocov.codegen.schema import checked_schema


def respond(request: CodeGeneratorRequest) -> CodeGeneratorResponse:
    """Writes no `__init__.py`: a plugin cannot see whether the user already has one."""
    response = CodeGeneratorResponse(
        supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL
        | CodeGeneratorResponse.FEATURE_SUPPORTS_EDITIONS,
        minimum_edition=EDITION_PROTO2,
        maximum_edition=EDITION_2024,
    )
    try:
        files = dict(emit_files(checked_schema(request.proto_file, request.file_to_generate)))
    except SchemaError as error:
        response.error = str(error)
        return response
    for name, text in files.items():
        response.file.add(name=name, content=text)
    return response


def main() -> int:
    try:
        request = CodeGeneratorRequest.FromString(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
    except DecodeError:
        request = CodeGeneratorRequest()
    if not request.file_to_generate:
        print("This is a protoc plugin. Run `protoc --protocov_out=DIR FILE.proto`.", file=sys.stderr)
        return 2
    sys.stdout.buffer.write(respond(request).SerializeToString())
    return 0
