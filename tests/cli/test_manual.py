"""The commands and code in the manual run as written."""

import re
import shutil
import sys

import pytest

from protocov.analytics.gate.settings import load_settings
from support import PYTEST, ROOT, Project

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["builders.md", "measuring.md", "gate.md", "jacoco.md", "reports.md", "dashboard.md"])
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
