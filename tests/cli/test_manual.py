"""The commands and code in the manual run as written."""

import re
import shutil
import sys
from itertools import chain

import pytest

from protocov.analytics.gate.settings import load_settings
from support import PYTEST, ROOT, Project, require

DOCS = ROOT / "docs"
SESSIONS = {
    "orders": ["start.md", "gaps.md", "audit.md", "mutation.md"],
    "others": ["reports.md", "jacoco.md", "go.md"],
    "servers, which have tests of their own": ["dashboard.md", "services.md", "measuring.md"],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def assert_real(project, session):
    """Runs each `$` line, and finds the lines after it in its output, in order. `...` stands for any text."""
    for command, _, shown in (step.partition("\n") for step in re.split(r"^\$ ", session, flags=re.M)[1:]):
        result = project.shell("bash", "-c", f"{{ {command}\n}} 2>&1", status=None)
        assert result.returncode == int("FAIL" in shown or "with a loss" in shown), result.stdout
        pattern = ".*".join(re.escape(_plain(part)) for part in shown.split("..."))
        assert re.search(pattern, _plain(result.stdout)), f"$ {command}\n{result.stdout}"


def _plain(text):
    """Leaves out what depends on a table's width, the clock or chance."""
    return " ".join(re.sub(r"-{3,}|\d{8}-\d{6}-\w+", " ", text).split())


def example(name, tmp_path):
    return Project(shutil.copytree(ROOT / "protos" / name, tmp_path / name))


@pytest.mark.parametrize("page", SESSIONS["orders"])
def test_outputs_of_the_orders_example(page, tmp_path):
    project = example("orders", tmp_path)
    project.write("protocov.toml", "")
    for session in blocks(page, "console"):
        assert_real(project, session)


def test_outputs_after_the_orders_demo(orders, tmp_path):
    copy = Project(shutil.copytree(orders.path, tmp_path / "orders"))
    assert_real(copy, *blocks("../README.md", "console"))
    copy.shell(
        "bash", "-ec", "git init -q -b main; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m empty"
    )
    copy.shell("bash", "-ec", "git update-ref refs/remotes/origin/main HEAD; git add shop")
    assert_real(copy, blocks("reports.md", "console")[1])


def test_outputs_of_the_demo(demo):
    assert_real(demo, blocks("reports.md", "console")[0])


def test_outputs_of_the_maven_example(lending, tmp_path):
    copy = Project(shutil.copytree(lending.path, tmp_path / "lending", ignore=shutil.ignore_patterns("kinds")))
    shutil.copy(ROOT / "protos" / "lending" / "pom.xml", copy.path)
    for session in blocks("jacoco.md", "console"):
        assert_real(copy, session.replace("$ mvn ", "$ mvn --offline "))


def test_outputs_of_the_go_example(tmp_path):
    require(shutil.which("go"), "Go")
    assert_real(example("parcels", tmp_path), *blocks("go.md", "console"))


def test_no_output_in_the_manual_goes_unchecked():
    assert {each.name for each in DOCS.glob("*.md") if blocks(each.name, "console")} == {*chain(*SESSIONS.values())}


@pytest.mark.parametrize(
    "page", ["builders.md", "measuring.md", "gate.md", "gaps.md", "jacoco.md", "reports.md", "dashboard.md"]
)
def test_commands_run_in_the_demo(demo, tmp_path, page):
    copy = Project(shutil.copytree(demo.path, tmp_path / "demo"))
    # The demo's last run has the planted bug in it, and the manual's reader has fixed theirs.
    copy.write(
        "protocov.toml",
        (demo.path / "protocov.toml")
        .read_text()
        .replace("baseline =", "warn_only = true\nallow_failed_tests = true\nbaseline ="),
    )
    scripts = [("bash", "-ec", each) for each in blocks(page, "sh")] + [
        (sys.executable, "-c", each) for each in blocks(page, "python")
    ]
    assert scripts
    for script in scripts:
        copy.shell(*script)


def test_the_round_trip_tutorial_gives_the_finding_that_it_shows(project):
    project.write("item.proto", blocks("round-trips.md", "proto")[0])
    project.protoc("--python_out=.", "item.proto")
    project.write("test_item.py", blocks("round-trips.md", "python")[0])
    output = project.shell(*PYTEST, status=1).stdout
    assert all(line.strip() in output for line in blocks("round-trips.md", "text")[0].splitlines())
    shutil.copytree(ROOT / "protos" / "schema", project.path / "schema")
    assert "passed" in project.shell("bash", "-ec", blocks("round-trips.md", "sh")[0]).stdout


def test_the_sample_settings_are_valid(project):
    settings = load_settings(project.write("pyproject.toml", blocks("gate.md", "toml")[0]))
    assert (len(settings.rules), len(settings.exclusions), settings.exclude_deprecated) == (1, 1, True)


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
            linked = page.parent / target
            assert linked.exists(), (page.name, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower(), (page.name, anchor)
