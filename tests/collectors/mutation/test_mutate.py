"""`protocov mutate`: that its verdicts hold for awkward suites, and its options."""

import signal
import subprocess
import sys
import time

import pytest
from environments import with_pytest

from protocov.analytics.store.project import run_or_newest
from protocov.analytics.store.reader import read_run
from support import PROTOCOV, PYTEST, SHOP, environment

APP = """
from shop_pb2 import Order

def build():
    return Order(
        id="a",
        note="fragile",
        cents=0,
    )
"""
TESTS = "import app\ndef test_id():\n    assert app.build().id == 'a'\n"
VERDICTS = {"id": True, "note": False, "cents": False}
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture
def shop(project):
    project.with_pb2().write("app.py", APP)
    project.write("test_app.py", TESTS)
    return project


def mutate(project, *options, command=PYTEST, status=0, env=NO_PLUGINS):
    return project.shell(*PROTOCOV, "mutate", "-o", "run", *options, "--", *command, status=status, env=env)


def verdicts(project, name="run"):
    return {site.name: site.fact("asserted") for site in read_run(run_or_newest(project.path / name)).sites()}


def test_it_ends_with_the_unasserted_lines(shop):
    shop.write("conftest.py", "with open('collections', 'a') as file:\n    file.write('.')\n")
    result = mutate(shop, "--allow-write", "collections")
    assert verdicts(shop) == VERDICTS
    assert result.stdout.splitlines()[-6:] == [
        "No test asserts 2 sites:",
        "  app.py:6: every test passes without writing Order.note",
        '      note="fragile",',
        "  app.py:7: no test writes a value to Order.cents",
        "      cents=0,",
        "",
    ]
    assert (shop.path / "collections").read_text() == ".."  # the clean run, and once for all trials


def test_nothing_is_tried_if_the_clean_run_fails(shop):
    shop.write("test_broken.py", "def test_broken():\n    assert False\n")
    assert "no site was tried" in mutate(shop, status=1).stderr
    assert set(verdicts(shop).values()) == {None}


def test_another_runner_runs_again_for_each_site(shop):
    result = mutate(shop, command=[sys.executable, "-c", "import test_app; test_app.test_id()"])
    assert (verdicts(shop), "slower" in result.stderr) == (VERDICTS, True)


def test_a_command_that_passes_only_once_gives_no_verdict(shop):
    once = "import os, app; app.build(); os.mkdir('ran')"
    assert "fails when it is run again" in mutate(shop, command=[sys.executable, "-c", once]).stderr
    assert verdicts(shop) == {"id": None, "note": None, "cents": False}


def test_a_site_that_the_tests_no_longer_reach_gets_no_verdict(shop):
    shop.write(
        "test_app.py",
        """
        import pathlib, app
        def test_id():
            cache = pathlib.Path("cache")
            if not cache.exists():
                cache.write_text(app.build().id)
            assert cache.read_text() == "a"
        """,
    )
    assert "2 sites could not be tried, because the command no longer gets there" in mutate(shop).stderr
    assert verdicts(shop) == {"id": None, "note": None, "cents": False}


AWKWARD_TESTS = {
    "needs the test before it": "ran = []\ndef test_1():\n    ran.append(1)\ndef test_2():\n    app.build()\n    assert ran\n",
    "passes only once": "def test_once():\n    app.build()\n    os.mkdir('ran')\n",
    "passes every other time": "def test_toggle():\n    app.build()\n    if os.path.exists('ran'):\n        os.rmdir('ran')\n        assert False\n    os.mkdir('ran')\n",
    "changes its name": "@pytest.mark.parametrize('name', [os.urandom(4).hex()])\ndef test_named(name):\n    app.build()\n",
}


@pytest.mark.parametrize("kind", AWKWARD_TESTS)
def test_a_test_that_fails_without_a_mutant_notices_nothing(shop, kind):
    shop.write("test_awkward.py", "import os, pytest, app\n" + AWKWARD_TESTS[kind])
    assert "also failed without a mutant" in mutate(shop, "--allow-write", "ran").stderr
    assert verdicts(shop) == VERDICTS


FLAKY = """
import os, app
def test_flaky():
    order = app.build()
    with open("runs", "a") as file:
        file.write(".")
    assert os.path.getsize("runs") not in {}
"""


@pytest.mark.parametrize("runs_that_fail", [[2], [2, 5], [2, 4, 6, 8], [3, 7, 11]], ids=str)
def test_a_test_that_fails_by_chance_notices_nothing(shop, runs_that_fail):
    shop.write("test_a_flaky.py", FLAKY.format(runs_that_fail))
    shop.write("test_app.py", "import app\ndef test_build():\n    app.build()\n")
    mutate(shop, "--allow-write", "runs")
    assert set(verdicts(shop).values()) == {False}


@pytest.mark.parametrize("runs_that_fail", [[2], [2, 3, 6]], ids=str)
def test_a_command_that_fails_by_chance_notices_nothing(shop, runs_that_fail):
    shop.write("flaky.py", FLAKY.format(runs_that_fail) + "test_flaky()\n")
    mutate(shop, "--allow-write", "runs", command=[sys.executable, "flaky.py"])
    assert set(verdicts(shop).values()) == {False}


@pytest.mark.parametrize("check", ["sent[0].note", "all(each.note for each in sent)"])
def test_a_test_notices_what_an_earlier_one_left_for_it(shop, check):
    shop.write("outbox.py", "sent = []")
    shop.write("test_send.py", "import app, outbox\ndef test_send():\n    outbox.sent.append(app.build())\n")
    shop.write("test_sent.py", f"from outbox import sent\ndef test_sent():\n    assert {check}\n")
    shop.write("test_app.py", "import app\ndef test_build():\n    app.build()\n")
    assert "Trying 1 site, each against the whole command" in mutate(shop).stderr
    assert verdicts(shop) == {"id": False, "note": True, "cents": False}


def test_two_lines_that_stand_in_for_each_other_are_both_unasserted(shop):
    shop.write("test_app.py", "import app\ndef test_either():\n    assert app.build().id or app.build().note\n")
    assert "whole command" not in mutate(shop).stderr
    assert set(verdicts(shop).values()) == {False}


def test_no_mutant_leaves_state_for_the_next(shop):
    shop.write(
        "test_app.py",
        "import app\nbuilt = []\ndef test_id():\n    built.append(app.build())\n    assert [each.id for each in built] == ['a']\n",
    )
    assert "warning" not in mutate(shop, "--jobs", "2").stderr
    assert verdicts(shop) == VERDICTS


@pytest.mark.parametrize("options", [(), ("--no-isolation",)], ids=str)
def test_a_hang_and_a_crash_are_noticed_and_fixtures_are_torn_down(shop, options):
    shop.write(
        "test_app.py",
        """
        import os, time, pytest, app

        @pytest.fixture
        def lock():
            os.mkdir("lock")
            yield
            os.rmdir("lock")

        def test_crash():
            if not app.build().note:
                os.kill(os.getpid(), 9)

        def test_hang(lock):
            while not app.build().id:
                time.sleep(0.1)
        """,
    )
    assert "warning" not in mutate(shop, *options).stderr
    assert verdicts(shop) == {"id": True, "note": True, "cents": False}


def test_a_site_in_a_child_process_is_mutated_there(shop):
    child = "import app; print(app.build().id)"
    shop.write(
        "test_app.py",
        f"import subprocess, sys\ndef test_id():\n    assert subprocess.check_output([sys.executable, '-c', {child!r}]).strip() == b'a'\n",
    )
    mutate(shop)
    assert verdicts(shop) == VERDICTS


def test_a_grpc_server_that_starts_on_import_is_not_forked(shop):
    shop.write("shop.proto", SHOP + "service Shop { rpc Get(Refund) returns (Order); }")
    shop.protoc("--python_out=.", "--grpc_python_out=.", "shop.proto")
    shop.write(
        "test_app.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        import grpc, app, shop_pb2, shop_pb2_grpc

        class Shop(shop_pb2_grpc.ShopServicer):
            def Get(self, request, context):
                return app.build()

        server = grpc.server(ThreadPoolExecutor(1))
        shop_pb2_grpc.add_ShopServicer_to_server(Shop(), server)
        channel = grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", [("grpc.enable_http_proxy", 0)])
        server.start()

        def test_id():
            assert shop_pb2_grpc.ShopStub(channel).Get(shop_pb2.Refund(), timeout=30).id == "a"
        """,
    )
    assert "each trial starts it anew" in mutate(shop).stderr
    assert verdicts(shop) == VERDICTS


@pytest.mark.parametrize(("owner", "forks"), [("pytest_rerunfailures", True), ("workers", False)])
def test_only_a_thread_that_tests_may_need_rules_out_forks(shop, owner, forks):
    shop.write(f"{owner}.py", "import threading\ndef wait():\n    threading.Event().wait()\n")
    shop.write("conftest.py", f"import threading, {owner}\nthreading.Thread(target={owner}.wait, daemon=True).start()")
    assert ("starts it anew" not in mutate(shop).stderr) == forks


def test_an_object_that_only_poses_as_a_module_does_not_rule_out_forks(shop):
    poser = "class Lib:\n    __slots__ = ()\n    __class__ = type(sys)"  # as cffi's libraries are
    shop.write("conftest.py", f"import sys\n{poser}\nsys.modules['native.lib'] = Lib()")
    assert "starts it anew" not in mutate(shop).stderr
    assert verdicts(shop) == VERDICTS


def test_a_suite_that_fails_in_a_fork_is_started_anew(shop):
    shop.write(
        "test_app.py", "import os\nIMPORTED_BY = os.getpid()\n" + TESTS + "    assert os.getpid() == IMPORTED_BY\n"
    )
    result = mutate(shop)
    assert (verdicts(shop), "warning" in result.stderr, "starts it anew" in result.stderr) == (VERDICTS, False, True)


def test_it_works_in_an_environment_that_lacks_protocov(shop, tmp_path):
    mutate(shop, command=[with_pytest(tmp_path / "venv").pytest])
    assert verdicts(shop) == VERDICTS


def test_the_plugins_of_the_real_run_do_not_spoil_trials_or_get_spoiled(shop):
    plugins = [
        "-p",
        "xdist",
        "-p",
        "pytest_cov",
        "-n",
        "1",
        "--cov=app",
        "--cov-fail-under=100",
        "--junitxml=junit.xml",
    ]
    result = mutate(shop, command=[sys.executable, "-m", "pytest", *plugins])
    assert (verdicts(shop), "whole command" in result.stderr) == (VERDICTS, False)
    assert 'failures="0" skipped="0" tests="1"' in (shop.path / "junit.xml").read_text()
    assert not (shop.path / ".pytest_cache/v/cache/lastfailed").exists()


def test_shards_combine_to_the_whole(shop):
    parts = []
    for number in (1, 2):
        shop.shell(*PROTOCOV, "mutate", "-o", number, "--shard", f"{number}/2", "--", *PYTEST, env=NO_PLUGINS)
        parts.append({name for name, verdict in verdicts(shop, str(number)).items() if verdict is not None})
    shop.cli("combine", "1", "2", "-o", "both")
    assert (verdicts(shop, "both"), parts[0] & parts[1]) == (VERDICTS, set())


def test_since_tries_the_lines_that_the_branch_changed(shop):
    git = "git -c user.name=a -c user.email=a@example.com"
    shop.shell("sh", "-ec", f"git init -qb main; git add .; {git} commit -qm a; git checkout -qb change")
    shop.write("app.py", "# moved down\n" + APP.replace("fragile", "handle with care"))
    mutate(shop, "--since", "main")
    assert verdicts(shop) == {"id": None, "note": False, "cents": None}
    assert "--since nowhere" in shop.error("mutate", "--since", "nowhere", "--", "true")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b"])
def test_a_wrong_shard_is_refused_before_the_tests_run(project, shard):
    assert "from 1/4 to 4/4" in project.error("mutate", "--shard", shard, "--", "no-such-command")


def test_ctrl_c_keeps_what_is_known(shop):
    waiting = (
        "def test_note():\n    if not app.build().note:\n        open('waiting', 'w').close()\n        time.sleep(60)\n"
    )
    shop.write("test_app.py", "import time\n" + TESTS + waiting)
    command = [*PROTOCOV, "mutate", "-o", "run", "--allow-write", "waiting", "--", *PYTEST]
    with subprocess.Popen(command, cwd=shop.path, env=environment(**NO_PLUGINS), stdout=subprocess.DEVNULL) as process:
        while not (shop.path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, verdicts(shop)) == (130, {"id": True, "note": None, "cents": False})


def test_a_write_that_resets_a_field_can_be_asserted(shop):
    shop.write("app.py", "def redact(order):\n    order.note = ''\n    order.cents -= 1\n    order.id = ''")
    shop.write(
        "test_app.py",
        """
        import app, shop_pb2
        def test_redact():
            app.redact(order := shop_pb2.Order(id="a", note="secret", cents=1))
            assert order.note == "" and order.cents == 0
        """,
    )
    mutate(shop)
    assert verdicts(shop) == {"note": True, "cents": True, "id": False}


@pytest.mark.parametrize(
    ("field", "comparison"),
    [
        ("note", "app.old() == app.new()"),
        ("note", "app.old().note == app.new().note"),
        ("id", "app.old().note == app.new().id"),
    ],
)
def test_cached_functions_whose_results_are_compared_are_both_asserted(shop, field, comparison):
    cached = "@functools.cache\ndef %s():\n    return shop_pb2.Order(%s='n')\n"
    shop.write("app.py", "import functools, shop_pb2\n" + cached % ("old", "note") + cached % ("new", field))
    warm = "def test_warm():\n    app.old(), app.new()\n"
    shop.write("test_app.py", f"import app\n{warm}def test_same():\n    assert {comparison}")
    mutate(shop)
    assert [each["asserted"] for each in shop.report("run")["sites"]] == [True, True]
