"""protocov is installed in one place, and the project's tests run in another."""

import importlib.util
import shutil
import sys

import pytest
from environments import Environment, with_pytest

from support import PYTEST, require

SUITE = """
    import importlib.util
    import shop_pb2

    def test_id():
        assert importlib.util.find_spec("click") is None, "a dependency of protocov's was lent"
        shop_pb2.Order(id="x")

    def test_note():
        shop_pb2.Order(note="x")
"""
TESTS_BY_FIELD = {"id": ["test_shop.py::test_id"], "note": ["test_shop.py::test_note"]}
WRITE = "import shop_pb2; shop_pb2.Order(id='x')"
CONVERT = "from shop.shop_pb2 import Order\n\ndef make():\n    return Order(id='x')\n\ndef unused():\n    return 1\n"


@pytest.fixture
def stranger(project):
    project.with_pb2().write("test_shop.py", SUITE)
    project.environment = with_pytest(project.path / ".venv")
    return project


def tests_by_field(project):
    return {each["field"]: each["tests"] for each in project.report()["fields"] if each["written"]}


tests_by_field.__test__ = False


def test_a_project_without_protocov_is_measured_and_left_as_it_was(stranger):
    before = set(stranger.environment.path.rglob("*"))
    result = stranger.run(".venv/bin/pytest", "-W", "error", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert tests_by_field(stranger) == TESTS_BY_FIELD
    assert "warning" not in result.stderr
    assert set(stranger.environment.path.rglob("*")) == before


def test_the_round_trip_engine_is_lent(stranger):
    stranger.write(
        "test_trip.py",
        """
        from protocov.collectors.roundtrip import RoundTrip
        from shop_pb2 import Item

        def test_trip():
            RoundTrip(Item, to_proto=Item.FromString, from_proto=Item.SerializeToString).verify()
        """,
    )
    stranger.run(".venv/bin/pytest", "test_trip.py")
    assert [each["status"] for each in stranger.report()["roundtrip"]] == ["passed"]


@pytest.mark.parametrize("flags", ["", " -E"], ids=["installed by pip", "installed by pipx"])
def test_tox_cleans_the_environment_and_sets_its_own_path(stranger, flags):
    require(importlib.util.find_spec("tox"), "tox")
    stranger.write(
        "tox.ini",
        "[testenv]\nskip_install = true\nset_env = PYTHONPATH = src\nallowlist_externals = sh\ncommands = sh -c .venv/bin/pytest\n",
    )
    tox = stranger.write("tox", f"#!{sys.executable}{flags}\nimport tox.run; tox.run.run()\n")
    tox = tox.rename(stranger.path / "run-tox")
    tox.chmod(0o755)
    stranger.run(tox, env={"VIRTUALENV_NO_SEED": "1"})
    assert tests_by_field(stranger) == TESTS_BY_FIELD


def test_nox_without_the_outer_environment(stranger):
    require(importlib.util.find_spec("nox"), "nox")
    stranger.write(
        "noxfile.py",
        "import nox\n@nox.session(python=False)\ndef tests(session):\n    session.run('.venv/bin/pytest', include_outer_env=False)\n",
    )
    stranger.run(sys.executable, "-m", "nox")
    assert tests_by_field(stranger) == TESTS_BY_FIELD


def test_env_may_set_the_path(stranger):
    stranger.run("env", "PYTHONPATH=src", ".venv/bin/pytest")
    assert tests_by_field(stranger) == TESTS_BY_FIELD


def test_a_child_is_measured_and_sees_only_the_environment_that_it_was_given(stranger):
    stranger.environment.script(
        "serve",
        "import os, sys; sys.path.append(''); import shop_pb2; shop_pb2.Order(note='x'); print(dict(os.environ))",
    )
    stranger.write(
        "test_child.py",
        f"""
        import os, subprocess, sys
        from unittest import mock

        GIVEN = {{"LC_ALL": "C.UTF-8", "PYTHONPATH": "elsewhere"}}

        def test_given():
            assert subprocess.check_output([".venv/bin/serve"], env=GIVEN, text=True).strip() == repr(GIVEN)
            assert subprocess.check_output(["/usr/bin/env"], env={{}}) == b""

        def test_cleared():
            with mock.patch.dict(os.environ, clear=True):
                subprocess.run([sys.executable, "-c", {WRITE!r}], check=True)
        """,
    )
    stranger.run(".venv/bin/pytest", "test_child.py")
    assert tests_by_field(stranger) == {"id": ["test_child.py::test_cleared"], "note": ["test_child.py::test_given"]}


def test_another_version_of_protocov_in_the_project_gives_way(stranger):
    stranger.environment.write("protocov/collectors/__init__.py", "")
    stranger.environment.write("protocov/collectors/probe/__init__.py", "")
    stranger.environment.write("protocov/collectors/probe/startup.py", "def start(): pass")
    stranger.environment.write("protocov.pth", "import protocov.collectors.probe.startup as startup; startup.start()")
    stranger.run(".venv/bin/pytest")
    assert tests_by_field(stranger) == TESTS_BY_FIELD


@pytest.mark.parametrize(
    ("pretend", "cause"),
    [
        ("import sys; sys.version_info = (3, 10, 13)", "is Python 3.10, and protocov needs 3.11 or later"),
        (
            "import google.protobuf as p; p.__version__ = '3.20.3'",
            "has protobuf 3.20.3, and protocov needs 4.25 or later",
        ),
        ("import _pytest; _pytest.__version__ = '6.2.5'", "has pytest 6.2.5, and protocov needs 7.0 or later"),
    ],
)
def test_what_is_too_old_runs_unmeasured_and_is_named(stranger, pretend, cause):
    stranger.environment.write("old.pth", pretend)
    program = f"{WRITE}; import _pytest.config; _pytest.config.PytestPluginManager(); print('ran')"
    if "Python" in cause:  # pytest would believe it too
        program = f"{WRITE}; print('ran')"
    result = stranger.run(".venv/bin/python", "-c", program, status=2)
    assert result.stdout.startswith("ran") and cause in result.stderr
    assert "Nothing was measured" in stranger.error("check")
    beside = f"import subprocess; {WRITE}; subprocess.run(['.venv/bin/python', '-c', {program!r}])"
    assert f"Part of the command was not measured: {stranger.environment.python}" in stranger.run_script(beside).stderr


@pytest.mark.parametrize("version", [None, (5, 5)])
def test_lines_need_the_projects_coverage_py(stranger, version):
    if version:
        stranger.environment.write("coverage.py", f"version_info = {version}; __version__ = '5.5'")
    stranger.write("script.py", f"def main():\n    {WRITE}\nmain()")
    result = stranger.run(".venv/bin/python", "script.py", options=["--source", "script.py"], status=2)
    (line,) = [line for line in result.stderr.splitlines() if "coverage.py" in line]
    assert ("has coverage.py 5.5" if version else "has no coverage.py") in line
    assert (stranger.report()["methods"], stranger.fields("written")) == ([], {"Order.id"})


@pytest.mark.parametrize("options", [[], ["--schema", "shop.proto"]])
def test_another_runtime_is_named_and_never_shown_as_zeros(stranger, options):
    stranger.environment.write("betterproto/__init__.py", "class Message: pass")
    stranger.write("shop.proto", 'syntax = "proto3"; message Invoice { string id = 1; }')
    stranger.write("models.py", "import betterproto\nclass Invoice(betterproto.Message): pass")
    alone = stranger.run(".venv/bin/python", "-c", "import models", options=options, status=2)
    assert "The betterproto messages in models.py were not measured" in alone.stderr
    assert "is empty" in stranger.error("report")
    if not options:
        beside = stranger.run(".venv/bin/python", "-c", f"import models; {WRITE}")
        assert "warning: The betterproto messages in models.py" in beside.stderr


@pytest.fixture
def packaged(project):
    """A src layout, with a message of the tests' own that must not push the package's out."""
    project.with_pb2().write("src/shop/__init__.py", "")
    project.write("src/shop/convert.py", CONVERT)
    shutil.move(project.path / "shop_pb2.py", project.path / "src/shop")
    project.cli("generate", "shop.proto", "--out", "src/shop/gen")
    project.write("fixture.proto", 'syntax = "proto3"; message Fixture { string text = 1; }')
    project.protoc("--python_out=.", "fixture.proto")
    project.write(
        "script.py",
        "import fixture_pb2\nfrom shop import convert\nfrom shop.gen import shop_builders\n"
        "convert.make(); shop_builders.Order.new_builder().set_note('x')",
    )
    project.environment = Environment(project.path / ".venv", "google.protobuf", "coverage")
    return project


def measure(project, **how):
    result = project.run(".venv/bin/python", "script.py", options=["--source", "src/shop/convert.py"], **how)
    return result, {key: value for key, value in project.report().items() if key != "run"}


@pytest.mark.parametrize("place", ["site-packages", "build/lib"])
def test_an_installed_copy_gives_the_same_result_as_the_checkout(packaged, place):
    _, from_checkout = measure(packaged, env={"PYTHONPATH": "src"})
    assert packaged.fields("written") == {"Order.id", "Order.note"}
    target = packaged.environment.site_packages if place == "site-packages" else packaged.path / place
    shutil.copytree(packaged.path / "src/shop", target / "shop")
    assert measure(packaged, env={"PYTHONPATH": str(target)})[1] == from_checkout


def test_a_python_without_coverage_py_beside_one_with_it_is_only_noted(packaged):
    builder = Environment(packaged.path / ".build", "google.protobuf")
    command = f"{builder.python} -c 'import shop.convert' && .venv/bin/python script.py"
    result = packaged.run("sh", "-c", command, options=["--source", "src/shop/convert.py"], env={"PYTHONPATH": "src"})
    assert f"warning: Some lines of src/shop/convert.py were not measured: {builder.python} has no" in result.stderr


def test_a_pb2_module_that_only_the_build_makes_is_the_projects(packaged):
    shutil.copytree(packaged.path / "src/shop", packaged.environment.site_packages / "shop")
    (packaged.path / "src/shop/shop_pb2.py").unlink()
    measure(packaged)
    assert packaged.fields("written", source="pb2") == {"Order.id"}


def test_an_installed_copy_that_is_out_of_date_is_refused(packaged):
    shutil.copytree(packaged.path / "src/shop", packaged.environment.site_packages / "shop")
    packaged.write("src/shop/convert.py", "# A new first line.\n" + CONVERT)
    assert "install the project again" in measure(packaged, status=2)[0].stderr


@pytest.mark.parametrize("arguments", [[], ["-n", "1"]])
def test_installed_in_the_project_it_keeps_dash_out_of_pytest(project, arguments):
    project.write(
        "test_light.py",
        "import sys\ndef test_light():\n    assert not [m for m in sys.modules if m.startswith('dash')]",
    )
    project.shell(*PYTEST[:4], *arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no /proc")
@pytest.mark.parametrize(
    ("start", "is_named"),
    [("PYTHONPATH=src {}", True), ("{} -E", True), ("{}", False), ("PROTOCOV_SESSION= {}", False)],
)
def test_a_python_that_was_missed_beside_a_measured_one_is_named(stranger, start, is_named):
    stranger.write("second.py", "import shop_pb2, time; time.sleep(1.5)")
    python = ".venv/bin/python"
    result = stranger.run("sh", "-ec", f'{python} -c "{WRITE}"; {start.format(python)} second.py; true')
    assert ("second.py` used protobuf and could not be measured" in result.stderr) == is_named
