"""Whatever a test does to the process, the probe stays out of it, and the run is saved and says what it lacks."""

import importlib.util
import platform
import random

import pytest

from support import PYTEST, PYTHON, require

WORK = """
    import shop_pb2

    def work():
        order = shop_pb2.Order(id="x")
        return order.id
"""
SOURCE = ["--source", "work.py"]
MOCKED = [
    *(
        f"os.{name}"
        for name in [
            "open",
            "write",
            "close",
            "stat",
            "lstat",
            "getcwd",
            "getpid",
            "kill",
            "listdir",
            "unlink",
            "urandom",
            "readlink",
        ]
    ),
    *(
        f"os.path.{name}"
        for name in ["exists", "isdir", "isfile", "abspath", "realpath", "join", "basename", "dirname"]
    ),
    *(["json.dumps", "json.loads", "json.JSONEncoder", "builtins.open", "io.open", "time.time", "time.monotonic"]),
    *(
        [
            "sqlite3.connect",
            "hashlib.sha256",
            "base64.b64encode",
            "pathlib.Path.read_bytes",
            "signal.signal",
            "threading.get_ident",
        ]
    ),
]


@pytest.fixture
def working(project):
    project.with_pb2().write("work.py", WORK)
    return project


def assert_all_measured(project, result, tests=None):
    report = project.report()
    assert "warning" not in result.stderr
    assert project.fields("written") == project.fields("read") == {"Order.id"}
    assert report["totals"]["line"] == {"missed": 0, "covered": 2}
    assert tests is None or report["methods"][0]["tests"] == tests


def test_no_mock_is_called_from_the_first_import_to_the_exit(working):
    """unittest itself calls none of these, and the mocks are never stopped."""
    result = working.run_script(
        f"""
        import atexit, os, unittest
        import google.protobuf.internal.builder, google.protobuf.symbol_database, google.protobuf.timestamp_pb2
        from unittest import mock

        class Case(unittest.TestCase):
            id = "a test may have its own use for this name"

            def test_work(self):
                import work
                work.work()

        patchers = [mock.patch(name, side_effect=AssertionError(name)) for name in {MOCKED}]
        [patcher.getter() for patcher in patchers]
        mocks = [patcher.start() for patcher in patchers]
        os.environ.clear()
        outcome = Case("test_work").run(unittest.TestResult())
        assert not (outcome.errors or outcome.failures or [each for each in mocks if each.called]), [each.side_effect for each in mocks if each.called]
        """,
        options=SOURCE,
    )
    assert_all_measured(working, result, ["__main__.Case.test_work"])


def test_a_fake_file_system_that_outlasts_a_test(working):
    require(importlib.util.find_spec("pyfakefs"), "pyfakefs")
    working.write(
        "test_fake.py",
        """
        import os, pytest, signal, work

        @pytest.mark.parametrize("number", [1, 2])
        def test_fake(fs_session, number):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            work.work()
            assert os.listdir("/") == ["tmp"] and not any(files for _, _, files in os.walk("/"))
        """,
    )
    result = working.run(*PYTEST, options=SOURCE)
    assert_all_measured(working, result, ["test_fake.py::test_fake[1]", "test_fake.py::test_fake[2]"])


@pytest.mark.parametrize(
    "trouble",
    [
        "with tempfile.TemporaryDirectory() as folder: os.chdir(folder)\nexec(compile('pass', 'relative.py', 'exec'))",
        "os.closerange(3, 1000); signal.signal(signal.SIGUSR1, lambda *_: 0); os.kill(os.getpid(), signal.SIGUSR1)",
        "limit = resource.getrlimit(resource.RLIMIT_NOFILE); resource.setrlimit(resource.RLIMIT_NOFILE, (3, limit[1]))\n"
        "atexit.register(resource.setrlimit, resource.RLIMIT_NOFILE, limit)",
    ],
    ids=["deleted folder", "closed descriptors", "no descriptor left"],
)
def test_a_process_in_trouble(working, trouble):
    script = f"import atexit, os, resource, signal, tempfile, work\n{trouble}\nassert work.work() == 'x'"
    result = working.run_script(script, options=SOURCE)
    assert "Exception" not in result.stderr
    assert_all_measured(working, result)


def test_a_removed_tracer_is_named_and_put_back(working):
    working.write(
        "test_a.py",
        "import sys, work\ndef test_a():\n    sys.settrace(None); work.work()\ndef test_b():\n    work.work()",
    )
    is_named = "Could not record the last lines of test_a.py::test_a" in working.run(*PYTEST, options=SOURCE).stderr
    # From Python 3.14 there is no trace function to remove, and nothing is lost.
    assert working.report()["methods"][0]["tests"] == ["test_a.py::test_a", "test_a.py::test_b"][is_named:]


def test_a_garbled_journal_loses_only_what_is_garbled(working):
    generator = random.Random(7)
    entries = [
        b'["tests",[["t",[999]]]]',
        b'["fact",1]',
        b'["schema","?",1,2]',
        b'["arcs","t",{"f":[1]}]',
        b"[" * 10**5 + b"]",
        b"3",
    ]
    entries += [generator.randbytes(30) + b"]" for _ in range(20)]
    working.write("garbage", b"\n".join(entries) + b"\n")
    result = working.run_script(
        """
        import glob, os, work
        for path in glob.glob(os.environ["PROTOCOV_SESSION"] + "/*.journal"):
            with open(path, "ab") as journal, open("garbage", "rb") as garbage:
                journal.write(garbage.read())
        work.work()
        """
    )
    assert "entries were damaged" in result.stderr
    assert working.fields("written") == {"Order.id"}


BUSY_CHILD = """
    import multiprocessing, sys, work

    def busy(ready):
        work.work()
        ready.send(1)
        sum(range(10**12))

    def test_busy():
        ours, theirs = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=busy, args=[theirs])
        child.start(), ours.recv(), child.join(0.3), child.terminate(), child.join(30)
        status = child.exitcode
        child.kill()
        assert status == {status}
"""


@pytest.mark.parametrize("as_plugin", [False, True])
def test_a_child_that_is_busy_in_c_dies_and_its_lines_are_named(working, as_plugin):
    working.write("test_busy.py", BUSY_CHILD.format(status=-15 if platform.libc_ver()[0] == "glibc" else -9))
    if as_plugin:
        output = working.shell("pytest", "-p", "no:dash", "--protocov", "--protocov-source=work.py").stdout
    else:
        output = working.run(*PYTEST, options=SOURCE).stderr
    assert "Some lines of work.py could not be saved" in output and "in test_busy.py::test_busy" in output
    assert working.fields("written") == {"Order.id"}


def test_the_program_finds_its_signals_as_they_would_be(working):
    script = """
        import asyncio, os, signal, time, work
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL and signal.set_wakeup_fd(-1) == -1
        seen = []
        previous = signal.signal(signal.SIGTERM, lambda *_: seen.append("handler"))
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(1.2)  # the watchdog would have struck by now

        async def main():
            asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, seen.append, "loop")
            os.kill(os.getpid(), signal.SIGUSR1)
            while len(seen) < 2:
                await asyncio.sleep(0.01)

        asyncio.run(main())
        signal.signal(signal.SIGTERM, previous)
        print(previous.name, *seen, work.work(), flush=True)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    """
    result = working.run_script(script, options=SOURCE, status=143)
    assert result.stdout.startswith("SIG_DFL handler loop x")
    assert_all_measured(working, result)


@pytest.mark.parametrize("library", ["greenlet", "gevent"])
def test_lines_after_a_greenlet_switch_count(project, library):
    require(importlib.util.find_spec(library), library)
    project.with_pb2().write("work.py", "def work(wait):\n    wait()\n    return 1\n")
    scripts = {
        "greenlet": "import greenlet, work\nwork.work(greenlet.greenlet(lambda main=greenlet.getcurrent(): main.switch()).switch)",
        "gevent": "from gevent import monkey; monkey.patch_all()\nimport threading, time, work\n"
        "thread = threading.Thread(target=work.work, args=[lambda: time.sleep(0.01)]); thread.start(); thread.join()",
    }
    project.write("script.py", scripts[library])
    result = project.run(PYTHON, "-W", "error", "script.py", options=SOURCE)
    assert "warning" not in result.stderr.lower()
    assert project.report()["totals"]["line"] == {"missed": 0, "covered": 2}
