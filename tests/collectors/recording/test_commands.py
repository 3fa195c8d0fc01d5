"""Every way that tests are run, for builders and stock classes at once."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support import PROTOCOV, PYTEST, Project, environment

TOUCH = """
    import shop_pb2
    from gen import shop_builders

    def touch(name):
        setattr(shop_pb2.Order(), name, "x")
        getattr(shop_builders.Order.new_builder(), f"set_{name}")("x")
"""
SUITE = """
    import pytest
    from touch import touch

    @pytest.fixture(scope="session")
    def shared():
        touch("card")

    @pytest.mark.parametrize("name", ["id", "note"])
    @pytest.mark.parametrize("repeat", range(3))
    def test_touch(shared, name, repeat):
        touch(name)
"""
MULTIPROCESSING = """
import multiprocessing
if __name__ == "__main__":
    context = multiprocessing.get_context({!r})
    process = context.Process(target=touch, args=["id"])
    process.start(), process.join()
    with context.Pool(1) as pool:
        pool.map(touch, ["note"])
"""
WAYS = {
    "threads": "import threading; touch('id'); thread = threading.Thread(target=touch, args=['note']); thread.start()",
    "asyncio": "import asyncio\nasync def main():\n    touch('id'); await asyncio.to_thread(touch, 'note')\nasyncio.run(main())",
    "subprocess": "import subprocess, sys; touch('id'); subprocess.run([sys.executable, '-c', 'import touch; touch.touch(\"note\")'])",
    "fork": MULTIPROCESSING.format("fork"),
    "spawn": MULTIPROCESSING.format("spawn"),
    "_exit": "import os; touch('id'); touch('note'); os._exit(0)",
    "exec": "import os, sys; touch('id'); os.execv(sys.executable, [sys.executable, '-c', 'import touch; touch.touch(\"note\")'])",
    "sigterm": """
import subprocess, sys
touch("id")
server = subprocess.Popen([sys.executable, "-uc", "import touch, time; touch.touch('note'); print(); time.sleep(60)"], stdout=-1)
server.stdout.readline(), server.terminate()
assert server.wait() == -15
""",
}


@pytest.fixture
def both(project):
    project.with_pb2().with_builders().write("touch.py", TOUCH)
    project.write("test_touch.py", SUITE)
    return project


def assert_written(project, *names):
    for source in ("pb2", "python"):
        assert project.fields("written", source=source) == {f"Order.{name}" for name in names}, source


def measured(project, *arguments):
    return {key: value for key, value in project.report(*arguments).items() if key != "run"}


@pytest.mark.parametrize("way", WAYS)
def test_other_threads_and_processes(both, way):
    result = both.run_script("from touch import touch\n" + WAYS[way])
    assert "warning" not in result.stderr
    assert_written(both, "id", "note")


def test_make_that_resets_pythonpath(both):
    both.write("Makefile", b"all:\n\tPYTHONPATH=. python -c 'import touch; touch.touch(\"id\")'\n")
    both.run("make", env={"MAKEFLAGS": ""})
    assert_written(both, "id")


def test_unittest_names_its_tests(both):
    both.write(
        "check.py",
        "import touch, unittest\nclass Case(unittest.TestCase):\n    def test_id(self):\n        touch.touch('id')\n",
    )
    both.run(sys.executable, "-m", "unittest", "check")
    assert [each["tests"] for each in both.report()["fields"] if each["written"]] == [["check.Case.test_id"]] * 2


def test_xdist_and_the_plugin_give_the_same_result_as_a_serial_run(both):
    both.run(*PYTEST, options=["-o", "serial"])
    both.run(*PYTEST, "-n", "2", options=["-o", "spread"])
    output = both.shell(*PYTEST, "--protocov", "--protocov-output=plugin", "-W", "error").stdout
    both.shell(*PYTEST, "--protocov", "--protocov-output=spread-plugin", "-n", "2")
    assert "Fields" in output and "Saved plugin" in output
    assert [measured(both, run) for run in ("spread", "plugin", "spread-plugin")] == [measured(both, "serial")] * 3
    assert {len(each["tests"]) for each in both.report("serial")["fields"] if each["written"]} == {3, 0}


def test_the_plugin_does_nothing_unless_asked_and_tests_stay_light(both):
    both.write(
        "test_light.py",
        "import sys, touch\ndef test_light():\n    print(sorted(set(sys.modules) & {'pandas', 'dash', 'protocov.collectors.probe'}))\n",
    )
    assert "[]" in both.shell(*PYTEST, "-s", "test_light.py").stdout
    assert not (both.path / ".protocov").exists()
    assert "['protocov.collectors.probe']" in both.shell(*PYTEST, "-s", "--protocov", "test_light.py").stdout


def test_another_coverage_py_keeps_its_report_and_builders_are_refused(both):
    command = (*PYTEST, "--cov=touch", "--cov-report=json")
    both.shell(*command)
    alone = json.loads((both.path / "coverage.json").read_text())["files"]
    assert "--no-cov" in both.run(*command, status=2).stderr
    assert json.loads((both.path / "coverage.json").read_text())["files"] == alone
    assert (both.report()["methods"], both.fields("written")) == ([], {"Order.id", "Order.note", "Order.card"})
    assert "--no-cov" in both.error("check")
    both.run(*command, "--no-cov")
    assert_written(both, "id", "note", "card")


def test_stock_classes_are_traced_beside_another_coverage_py_and_sitecustomize(project):
    project.with_pb2().write("site/sitecustomize.py", "import builtins; builtins.SKU = 'x'")
    project.write("test_a.py", "import shop_pb2\ndef test_a():\n    assert shop_pb2.Item(sku=SKU)\n")
    path = os.pathsep.join(filter(None, ["site", os.environ.get("PYTHONPATH")]))
    assert "100%" in project.run(*PYTEST, "--cov=test_a", env={"PYTHONPATH": path}).stdout
    assert project.fields("written") == {"Item.sku"}


def test_a_failing_command_is_saved_marked_and_passed_on(both):
    both.run_script("import touch; touch.touch('id'); raise SystemExit(7)", status=7)
    assert both.report()["run"]["exit_code"] == 7
    assert_written(both, "id")


@pytest.mark.parametrize("whole_group", [True, False])
def test_an_interrupted_command_is_saved_and_marked(both, whole_group):
    command = [
        *PROTOCOV,
        "run",
        "--",
        sys.executable,
        "-uc",
        "import touch, time; touch.touch('id'); print(); time.sleep(60)",
    ]
    with subprocess.Popen(
        command,
        cwd=both.path,
        env=environment(),
        stdout=-1,
        stderr=-1,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert both.report()["run"]["interrupted"]
    assert_written(both, "id")


def test_an_interrupted_list_of_pairs_saves_no_run(project):
    interrupt = "import os, signal, time; os.kill(os.getppid(), signal.SIGINT); time.sleep(60)"
    command = [*PROTOCOV, "audit", "--list", "--", sys.executable, "-c", interrupt]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    assert subprocess.run(command, cwd=project.path, env=environment(), preexec_fn=restore).returncode == 130
    assert not list(project.path.rglob("*.protocov"))


def test_a_killed_process_keeps_its_fields_and_warns_of_its_lines(both):
    result = both.run_script("import os, touch; touch.touch('id'); os.kill(os.getpid(), 9)", status=137)
    assert "were killed" in result.stderr
    assert both.fields("written", source="pb2") == {"Order.id"}


def test_nothing_measured_names_the_cause(project):
    assert "loaded no protobuf message" in project.run_script("pass", status=2).stderr
    project.with_builders()
    assert "-E, -I and -S" in project.run(sys.executable, "-S", "-c", "pass", status=2).stderr
    assert "reached no Python" in project.run("true", status=2).stderr
    assert "Nothing was measured" in project.error("check")
    assert "Cannot run 'no-such-command'" in project.run("no-such-command", status=2).stderr


def test_shards_from_different_folders_combine_to_the_whole_run(both, tmp_path):
    elsewhere = Project(tmp_path / "other place é").with_pb2().with_builders()
    for name in ("touch.py", "test_touch.py", "gen/shop_builders.py", "shop.proto"):
        elsewhere.write(name, (both.path / name).read_bytes().replace(b"\n", b"\r\n"))
    source = ["--source", "touch.py"]
    both.run(*PYTEST, options=["-o", "whole", *source])
    both.run(*PYTEST, "-k", "id", options=["-o", "a", *source])
    elsewhere.run(*PYTEST, "-k", "not id", options=["-o", both.path / "b", *source])
    both.write("a-again", (both.path / "a").read_bytes())
    both.cli("combine", "a", "b", "-o", "ab")
    both.cli("combine", "b", "a", "a-again", "-o", "baa")
    assert measured(both, "ab") == measured(both, "baa") == measured(both, "whole") != measured(both, "a")


@pytest.mark.parametrize(("kind", "differing"), [("with_pb2", "shop.proto"), ("with_builders", "gen/shop_builders.py")])
def test_shards_of_different_versions_are_refused(project, kind, differing):
    for name, field in (("old", "a"), ("new", "b")):
        getattr(project, kind)(f'syntax = "proto3"; message M {{ int32 {field} = 1; }}')
        project.run_script("import shop_pb2" if kind == "with_pb2" else "pass", options=["-o", name])
    assert f"{differing} differs between old and new" in project.error("combine", "old", "new", "-o", "both")
    assert not (project.path / "both").exists()


def test_a_test_keeps_its_name_when_a_shared_fixture_changes_its_parameter(project):
    project.with_pb2().write(
        "test_it.py",
        """
        import pytest, shop_pb2

        @pytest.fixture(scope="module", params=["id", "note"])
        def name(request):
            return request.param

        def test_it(name):
            shop_pb2.Order(**{name: "a"})
        """,
    )
    project.run(*PYTEST)
    tests = {each["field"]: each["tests"] for each in project.report()["fields"] if each["written"]}
    assert tests == {"id": ["test_it.py::test_it[id]"], "note": ["test_it.py::test_it[note]"]}
