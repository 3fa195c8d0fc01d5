"""Closing the terminal saves what is known, as Ctrl-C does."""

import os
import pty
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from protocov.analytics.store.reader import read_run
from support import PROTOCOV, PYTEST, environment

APP = """
import dataclasses, time, shop_pb2
def wait():
    open("waiting", "w").close()
    time.sleep(60)
@dataclasses.dataclass
class Item:
    sku: str
def to_proto(item: Item) -> shop_pb2.Item:
    return shop_pb2.Item(sku=item.sku)
def from_proto(message: shop_pb2.Item) -> Item:
    message.sku == "a" or wait()
    return Item(message.sku)
"""
TESTS = "import app\ndef test_1():\n    app.from_proto(app.to_proto(app.Item('a')))\n"


@pytest.mark.parametrize("step", ["run", "mutate", "audit"])
def test_the_run_is_saved(project, step):
    project.with_pb2().write("app.py", APP)
    project.write("test_app.py", TESTS + ("def test_2():\n    app.wait()\n" if step == "run" else ""))
    options = ["--source", "app.py"] if step == "run" else ["--allow-write", "waiting"]
    window, terminal = pty.openpty()
    with subprocess.Popen(
        [*PROTOCOV, step, "-o", "out", *options, "--", *PYTEST],
        cwd=project.path,
        env=environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"),
        # Under nohup, it would inherit an ignored SIGHUP.
        preexec_fn=lambda: (os.login_tty(terminal), signal.signal(signal.SIGHUP, signal.SIG_DFL)),
    ) as process:
        os.close(terminal)
        os.set_blocking(window, False)
        while not (project.path / "waiting").exists() and process.poll() is None:
            with suppress(OSError):
                os.read(window, 2**16)
            time.sleep(0.02)
        os.close(window)
    run = read_run(project.path / "out")
    assert (run.info.interrupted, process.returncode) == (True, 129 if step == "run" else 130)
    assert {test for site in run.sites() for test in site.tests("populated")} == {"test_app.py::test_1"}
    assert not [note for note in run.info.notes if "could not be saved" in note]


def test_an_audit_that_is_ended_early_says_so(project):
    project.with_pb2().write("app.py", APP)
    command = [*PROTOCOV, "audit", "--allow-write", "waiting"]
    with subprocess.Popen(command, cwd=project.path, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        while not (project.path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.stderr.read().endswith("Interrupted before every pair was tried.\n")
    assert process.returncode == 130
