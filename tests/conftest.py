import shutil

import pytest

from support import FIXTURES, PROTOCOV, ROOT, SHOP, Project, require

# `make quick` runs these, which touch each part and start few processes. Every other test is marked slow.
QUICK = (
    "analytics/exports/test_line_exports.py",
    "analytics/findings/test_new_kind.py",
    "analytics/gate/test_rules.py",
    "analytics/gate/test_se*.py",
    "analytics/store/test_run_file.py",
    "analytics/test_new_source.py",
    "codegen/test_builders.py",
    "codegen/test_proto_printer.py",
    "collectors/audit/test_settings.py",
    "collectors/importers/test_jacoco*.py",
    "collectors/isolation/test_processes.py",
    "collectors/probe/test_sites.py",
    "collectors/proxy/test_addresses.py",
    "collectors/proxy/test_outlines.py",
    "collectors/roundtrip/*.py",
    "dashboard/test_*_pages.py",
)
SLOW_FIXTURES = {"demo", "lending"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def shop_pb2(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("pb2")).with_pb2().imported("shop_pb2")


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("builders")).with_builders()
    return home.load("shop.proto")("shop_builders")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The real demo, once: its tests share an xdist group."""
    parent = Project(tmp_path_factory.mktemp("demo"))
    output = parent.shell(*PROTOCOV, "demo", "--no-serve", "--with-bug").stdout
    project = Project(parent.path / "protocov-demo")
    project.output = output
    return project


@pytest.fixture(scope="session")
def orders(tmp_path_factory):
    parent = Project(tmp_path_factory.mktemp("orders"))
    output = parent.shell(*PROTOCOV, "demo", "--example", "orders", "--no-serve").stdout
    project = Project(parent.path / "protocov-orders")
    project.output = output
    return project


@pytest.fixture(scope="session")
def lending(tmp_path_factory):
    """The Maven example, built and tested, with one more module of every kind of call in Java and Kotlin."""
    require(all(map(shutil.which, ("mvn", "javac"))), "Maven, with a JDK,")
    project = Project(shutil.copytree(ROOT / "protos" / "lending", tmp_path_factory.mktemp("maven") / "lending"))
    shutil.copytree(FIXTURES / "kinds", project.path / "kinds")
    project.write("kinds/src/main/protobuf/shop.proto", SHOP)
    project.write(
        "pom.xml", (project.path / "pom.xml").read_text().replace("</modules>", "<module>kinds</module></modules>")
    )
    built = project.shell("mvn", "--batch-mode", "--quiet", "test", status=None)
    require("Could not transfer" not in built.stdout, "What Maven needs to download")
    assert built.returncode == 0, built.stdout
    return project


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "demo" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("demo"))
        if SLOW_FIXTURES.intersection(item.fixturenames) or not any(map(item.path.match, QUICK)):
            item.add_marker(pytest.mark.slow)
