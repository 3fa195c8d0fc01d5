"""A library that has lost a private name which the probe uses. The program goes on, and the run says what it lacks."""

import pytest
from environments import Environment

USE = "import shop_pb2; print(shop_pb2.Order(id='ran').id)"
# What is put into the environment, what the program then imports, and what the run must say.
CASES = {
    "proto-plus": (
        {"proto/__init__.py": "import types\nMapField = Marshal = 1\nmarshal = types.SimpleNamespace(collections=1)"},
        "import proto",
        "Could not record the use of proto (AttributeError",
    ),
    "betterproto2": (
        {"betterproto2.py": "class Message: pass\nclass Enum: pass"},
        "import betterproto2",
        "Could not record the use of betterproto2 (AttributeError",
    ),
    "pytest": (
        {"_pytest/__init__.py": "", "_pytest/config.py": ""},
        "import _pytest.config",
        "Could not record the use of _pytest.config (AttributeError",
    ),
    "protobuf": (
        {},
        "import atexit, sys; atexit.register(sys.modules.pop, 'google.protobuf.internal.builder')",
        "this version of protobuf lacks google.protobuf.internal.builder",
    ),
}


@pytest.mark.parametrize("library", CASES)
def test_the_run_is_partial_and_names_the_cause(project, tmp_path, library):
    files, program, warning = CASES[library]
    environment = Environment(tmp_path / "env", "google.protobuf")
    for name, text in files.items():
        environment.write(name, text)
    result = project.with_pb2().run(environment.python, "-c", f"{program}; {USE}")
    assert result.stdout.startswith("ran") and warning in result.stderr
    assert project.report()["run"]["partial"]
    assert project.fields("written") == {"Order.id"}


def test_a_coverage_py_without_our_names_measures_no_lines(project, tmp_path):
    environment = Environment(tmp_path / "env", "google.protobuf", "coverage")
    environment.write("lost.pth", "import coverage.collector; del coverage.collector.Collector.flush_data")
    project.with_pb2().write("work.py", f"def work():\n    {USE}")
    result = project.run(
        environment.python, "-c", "import work; work.work()", options=["--source", "work.py"], status=2
    )
    assert result.stdout.startswith("ran")
    assert "Lines and methods were not measured: coverage.py failed" in result.stderr
