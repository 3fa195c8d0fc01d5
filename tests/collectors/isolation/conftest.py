"""Every attempt in these tests is aimed at a file, a server or a process that the test itself has made."""

import json
import os
import stat
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from restricted import CONTAINER, hand_over, restricted

from protocov.collectors.isolation.snapshot import remove
from support import Project, require

DRIVER = """
import json, os, pathlib, sys, tempfile
from protocov.collectors.isolation.policy import Policy, parse_server
from protocov.collectors.isolation.sandbox import Sandbox
program, servers, writable = json.loads(sys.argv[1])
with tempfile.TemporaryDirectory() as shared:
    sandbox = Sandbox(Policy(True, tuple(map(parse_server, servers)), tuple(writable)), pathlib.Path(shared))
    sandbox.start(["sh", "-c", f'exec "$0" -c "$1" >{shared}/output 2>&1', sys.executable, program], dict(os.environ))
    status = sandbox.wait(120)
    print(json.dumps([status, pathlib.Path(shared, "output").read_text(), sandbox.refusals.between(0)]))
    sandbox.close()
"""


class Machine(Project):
    """A project on this machine as it is, or on the strictest one that isolation must work on."""

    def __init__(self, path, prefix):
        super().__init__(path)
        self.prefix = prefix
        self.options = []  # that would allow what the last program was refused

    def launch(self, *command, **how):
        if self.prefix:
            hand_over(self.path.parent)
        return self.shell(*self.prefix, *command, **how)

    def isolated(self, program, servers=(), writable=()):
        """Returns what the Python program prints."""
        request = json.dumps([textwrap.dedent(program), list(map(str, servers)), list(map(str, writable))])
        status, output, refusals = json.loads(self.launch(sys.executable, "-c", DRIVER, request).stdout)
        assert status == 0, output
        self.options = [option for _, option in refusals]
        return output

    def state(self):
        """Returns all that can be changed about the files in and around the project."""
        if self.prefix:
            hand_over(self.path.parent)
        return {path: _state_of(path) for path in self.path.parent.rglob("*")}


def _state_of(path):
    status = path.lstat()
    content = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
    attributes = os.listxattr(path, follow_symlinks=False)
    return status.st_mode, status.st_uid, status.st_nlink, status.st_mtime_ns, attributes, content


@pytest.fixture(params=["this machine", "a container"])
def machine(request):
    require(sys.platform == "linux", "Linux")
    home = Path(tempfile.mkdtemp()).resolve()  # only its owner can enter pytest's own folder
    yield Machine(home / "project", restricted(*CONTAINER) if request.param == "a container" else ())
    remove(str(home))
