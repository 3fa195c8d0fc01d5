from types import SimpleNamespace

import pytest

from depot import with_depot
from protocov.codegen.schema import load_schema
from support import Project


@pytest.fixture(scope="session")
def depot(tmp_path_factory):
    home = with_depot(Project(tmp_path_factory.mktemp("depot")))
    home.imported("depot_pb2")  # for the reflection service to find
    return SimpleNamespace(
        path=home.path,
        schema=load_schema([str(home.path)]),
        servers=home.imported("depot_servers"),
        types=home.imported("depot_types_pb2"),
        Stub=home.imported("depot_pb2_grpc").DepotStub,
    )
