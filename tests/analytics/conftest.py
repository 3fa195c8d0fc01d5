import shutil

import pytest

from stored_runs import TOUCH
from support import PARCEL, Project


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A folder with one run of each source."""
    home = Project(tmp_path_factory.mktemp("runs")).with_builders()
    home.run_script(TOUCH["with_builders"] + "touch('id', 'a'); touch('status', 1)", options=["-o", "python"])
    shutil.rmtree(home.path / "gen")
    home.with_pb2().run_script(TOUCH["with_pb2"] + "touch('id', 'a'); touch('status', 1)", options=["-o", "pb2"])
    home.cli("import", PARCEL / "a.xml", "--schema", PARCEL, "-o", "java")
    return home.path
