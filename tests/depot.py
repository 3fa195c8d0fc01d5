"""The gRPC service in fixtures/depot, compiled into a scratch project."""

import shutil
import socket

from support import FIXTURES


def with_depot(project):
    shutil.copytree(FIXTURES / "depot", project.path, dirs_exist_ok=True)
    project.protoc("--python_out=.", "--grpc_python_out=.", "depot.proto", "depot_types.proto")
    return project


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def rpcs(project, *arguments):
    """What the JSON report says of each method."""
    return {each["method"]: each for each in project.report(*arguments)["rpcs"]}
