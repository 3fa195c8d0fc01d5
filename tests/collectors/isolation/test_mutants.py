"""`mutate` changes nothing outside its trials, and gives no verdict that isolation has bent."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing, suppress

import pytest
from restricted import restricted, running

from protocov.analytics.store.reader import read_run
from support import PROTOCOV, PYTEST, environment

NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
APP = """
from shop_pb2 import Order

def build():
    return Order(
        id="a",
        note="fragile",
    )
"""
LOCAL_TEST = "import app\ndef test_id():\n    assert app.build().id == 'a'\n"
CLIENT = """
import os, socket, unittest, pytest, app
def echo(text):
    with socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))) as server:
        server.sendall(text.encode() + b".")
        return server.recv(99).decode()
def is_up():
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", int(os.environ["PORT"])))
"""
CHECK = "assert echo(app.build().note) == 'fragile.'"
NEEDS_THE_SERVER = {
    "fails": f"def test_note():\n    {CHECK}",
    "skips": f"def test_note():\n    is_up() or pytest.skip()\n    {CHECK}",
    "skips on import": f"@pytest.mark.skipif(not is_up(), reason='')\ndef test_note():\n    {CHECK}",
    "gives up": f"def test_note():\n    if is_up():\n        {CHECK}",
    "in a fixture": f"@pytest.fixture(scope='session')\ndef up():\n    echo('')\ndef test_note(up):\n    {CHECK}",
    "on import": f"echo('')\ndef test_note():\n    {CHECK}",
}


@pytest.fixture
def shop(project):
    project.with_pb2().write("app.py", APP)
    project.write("test_local.py", LOCAL_TEST)
    return project


@pytest.fixture
def server():
    """Echoes, and keeps what it got."""

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    received.add(data := client.recv(99))
                    client.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        received = set()
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", received
        listener.shutdown(socket.SHUT_RDWR)


def mutate(project, *options, command=PYTEST, address=":", shell=None):
    variables = {**NO_PLUGINS, "PORT": address.partition(":")[2]}
    return (shell or project.shell)(*PROTOCOV, "mutate", "-o", "run", *options, "--", *command, env=variables).stderr


def verdicts(project):
    sites = read_run(project.path / "run").sites()
    return {site.name: site.fact("asserted") for site in sites if site.operation == "write"}


@pytest.mark.parametrize("opened", ["for each test", "on import"])
def test_each_trial_finds_the_database_whole_and_leaves_it_so(machine, opened):
    database = machine.path.parent / "dev.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("create table users as select 'keep' as name")
    machine.with_pb2().write("app.py", APP)
    machine.write(
        "test_purge.py",
        f"""
        import sqlite3, app
        shared = sqlite3.connect("../dev.db") if {opened == "on import"} else None
        def test_purge():
            with shared or sqlite3.connect("../dev.db") as db:
                assert db.execute("select count(*) from users").fetchone() == (1,)
                assert db.execute("delete from users where name like ?", [app.build().id + "%"]).rowcount == 0
        """,
    )
    assert "warning" not in mutate(machine, shell=machine.launch)
    assert verdicts(machine) == {"id": True, "note": False}
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("select * from users").fetchall() == [("keep",)]


def test_a_file_that_is_open_since_collection_is_put_back_for_each_trial(shop):
    shop.write(
        "test_local.py",
        """
        import app
        log = open("log", "w", buffering=1)
        log.write("start ")
        def test_log():
            log.write(f"{app.build().id}\\n")
            assert open("log").read() == "start a\\n"
        """,
    )
    output = mutate(shop)
    assert ("warning" in output, "anew" in output, verdicts(shop)) == (False, False, {"id": True, "note": False})


@pytest.mark.parametrize("kind", NEEDS_THE_SERVER)
def test_a_test_that_needs_a_running_server_leaves_its_sites_unknown(shop, server, kind):
    address, received = server
    shop.write("test_remote.py", CLIENT + NEEDS_THE_SERVER[kind])
    output = mutate(shop, address=address)
    assert received - {b"", b"."} == {b"fragile."}
    assert verdicts(shop) == {"id": True, "note": None}
    assert f"test_remote.py::test_note tried to reach {address}, which isolation prevents" in output
    assert f"pass --allow-network {address}." in output


@pytest.mark.parametrize("how", ["option", "setting", "no isolation"])
def test_an_allowed_server_gets_the_mutants_and_the_verdict_is_known(shop, server, how):
    address, received = server
    shop.write("test_remote.py", CLIENT + NEEDS_THE_SERVER["fails"])
    shop.write("protocov.toml", f'allow_network = ["{address}"]' if how == "setting" else "")
    options = {"option": ("--allow-network", address), "setting": (), "no isolation": ("--no-isolation",)}
    assert "warning" not in mutate(shop, *options[how], address=address)
    assert (verdicts(shop), received) == ({"id": True, "note": True}, {b"fragile.", b"."})


def test_a_test_that_only_the_mutant_sends_to_a_server_has_not_noticed_it(shop, server):
    address, received = server
    shop.write("test_remote.py", CLIENT + "def test_note():\n    app.build().note or echo('fallback')")
    assert f"--allow-network {address}" in mutate(shop, address=address)
    assert (verdicts(shop), received) == ({"id": True, "note": None}, set())


def test_unittest_goes_on_without_the_test_that_needs_a_server(shop, server):
    address, _ = server
    cases = f"class Tests(unittest.TestCase):\n    def test_id(self):\n        assert app.build().id\n    def test_note(self):\n        {CHECK}"
    shop.write("test_remote.py", CLIENT + cases)
    output = mutate(shop, command=[sys.executable, "-m", "unittest", "test_remote"], address=address)
    assert f"test_remote.Tests.test_note tried to reach {address}" in output
    assert verdicts(shop) == {"id": True, "note": None}


def test_a_suite_that_cannot_start_without_a_server_gives_no_verdict(shop, server):
    address, _ = server
    shop.write("conftest.py", CLIENT + "echo('')")
    assert f"pass --allow-network {address}" in mutate(shop, address=address)
    assert verdicts(shop) == {"id": None, "note": None}


def test_a_write_that_another_program_must_see_is_named(shop):
    spool = shop.write("spool/keep", "").parent
    shop.write(
        "test_spool.py",
        """
        import pathlib, time, app
        def test_note():
            pathlib.Path("spool/job").write_text(app.build().note)
            time.sleep(0.5)
            assert not pathlib.Path("spool/job").exists() and app.build().note
        """,
    )
    consumer = "import os, time\nwhile not time.sleep(0.1): os.path.exists('job') and os.remove('job')"
    with subprocess.Popen([sys.executable, "-c", consumer], cwd=spool) as process:
        try:
            assert f"--allow-write {spool / 'job'}" in mutate(shop)
        finally:
            process.kill()
    assert verdicts(shop) == {"id": True, "note": None}


@pytest.mark.parametrize("started", ["in a fixture", "on import"])
def test_a_server_that_the_tests_start_serves_each_trial_afresh(shop, started):
    shop.write(
        "counter.py",
        """
        import itertools, socket, sys
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        for number in itertools.count():
            with listener.accept()[0] as client:
                client.sendall(b"%d %b" % (number, client.recv(99)))
        """,
    )
    shop.write(
        "test_local.py",
        f"""
        import atexit, socket, subprocess, sys, pytest, app
        def start():
            process = subprocess.Popen([sys.executable, "counter.py"], stdout=subprocess.PIPE)
            atexit.register(process.kill)
            return int(process.stdout.readline())
        early = {started == "on import"} and start()
        @pytest.fixture
        def port(tmp_path):
            (tmp_path / "mine").touch(exist_ok=False)
            return early or start()
        def test_id(port):
            with socket.create_connection(("127.0.0.1", port)) as server:
                server.sendall(app.build().id.encode() + b".")
                assert server.recv(99) == b"0 a."
        """,
    )
    assert "warning" not in mutate(shop)
    assert verdicts(shop) == {"id": True, "note": False}


@pytest.mark.parametrize(("options", "starts_a_daemon"), [((), True), (("--no-isolation",), False)], ids=str)
def test_kill_9_leaves_no_process_and_no_change(shop, tmp_path, options, starts_a_daemon):
    shop.write(
        "test_local.py",
        f"""
        import os, subprocess, time, app
        def test_id():
            if not app.build().id:
                subprocess.Popen(["sh", "-c", "sleep 300 &"], start_new_session={starts_a_daemon}).wait()
                open("waiting", "w").close()
                time.sleep(300)
        """,
    )
    mark = uuid.uuid4().hex
    (scratch := tmp_path / "scratch").mkdir()
    command = [*PROTOCOV, "mutate", "--allow-write", "waiting", *options, "--", *PYTEST]
    variables = environment(**NO_PLUGINS, MARK=mark, TMPDIR=str(scratch))
    with subprocess.Popen(command, cwd=shop.path, env=variables, stdout=subprocess.DEVNULL) as process:
        while not (shop.path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        assert len(running(mark)) >= 5  # protocov, the warden, pytest, its fork and the sleeper
        process.kill()
    deadline = time.monotonic() + 10
    while (left := running(mark)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for each in left:
        os.kill(each, signal.SIGKILL)
    assert (left, list(scratch.glob("*/files"))) == ([], [])


@pytest.mark.parametrize("lack", ["ptrace", "seccomp"])
@pytest.mark.parametrize("command", [("mutate",), ("audit",), ("run", "--audit")], ids=" ".join)
def test_a_machine_that_cannot_isolate_is_refused_before_the_tests_run(shop, lack, command):
    result = shop.shell(*restricted(lack), *PROTOCOV, *command, "--", "touch", "ran", status=2)
    (line,) = result.stderr.splitlines()
    assert (lack in line, "--no-isolation" in line, (shop.path / "ran").exists()) == (True, True, False)


def test_the_setting_lets_such_a_machine_mutate(shop):
    shop.write("protocov.toml", "no_isolation = true")
    mutate(shop, shell=lambda *words, **how: shop.shell(*restricted("ptrace"), *words, **how))
    assert verdicts(shop) == {"id": True, "note": False}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("mutate", "--allow-network", "https://db/x"), "give a host, with or without a port"),
        (("mutate", "--allow-write", "no/such/file"), "the folder that should hold it does not exist"),
        (("mutate", "--allow-write", ""), "--allow-write is empty"),
        (("run", "--allow-write", "."), "Add --mutate or --audit"),
    ],
)
def test_a_wrong_opening_is_one_clear_error(project, arguments, expected):
    assert expected in project.error(*arguments, "--", "no-such-command")


def test_an_empty_path_in_the_settings_opens_nothing(project):
    project.write("protocov.toml", 'allow_write = [" "]')
    assert "allow_write has an empty path" in project.error("mutate", "--", "no-such-command")
