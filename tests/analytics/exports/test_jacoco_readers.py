"""What the services that read JaCoCo XML need of our export."""

import json
import sys
import xml.etree.ElementTree as ET

import pytest

from support import PARCEL, Project

SHAPES = """
    import functools

    class Box:
        @property
        def size(self):
            return 1

        @size.deleter
        def size(self):
            pass

    @functools.singledispatch
    def area(shape):
        return 0

    @area.register(int)
    def _(shape):
        return shape

    @area.register(str)
    def _(shape):
        return len(shape)

    area(1)
"""


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("readers"))
    project.write("app/shapes.py", SHAPES)
    project.run(sys.executable, "app/shapes.py", options=["--source", "app", "-o", "python.run"])
    return project


def exported(project, run):
    project.cli("report", run, "--format", "jacoco", "-o", "jacoco.xml")
    return ET.parse(project.path / "jacoco.xml").getroot()


def test_jenkins_gets_no_two_methods_with_one_name_and_descriptor(measured):
    classes = exported(measured, "python.run").iter("class")
    methods = [
        (owner.get("name"), each.get("name"), each.get("desc")) for owner in classes for each in owner.iter("method")
    ]
    assert len(set(methods)) == len(methods) == 5


def test_gitlab_gets_no_group_to_put_into_its_paths(measured):
    measured.cli("import", PARCEL / "grouped.xml", "-o", "java.run")
    measured.cli("combine", "python.run", "java.run", "-o", "both.run")
    report = exported(measured, "both.run")
    assert not report.findall(".//group")
    assert report.findall("package[@name='app']/sourcefile[@name='shapes.py']")


def test_diff_cover_finds_the_missed_lines_given_the_root(measured):
    pytest.importorskip("diff_cover")
    exported(measured, "python.run")
    git = ("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid")
    for command in (("init", "-qb", "main"), ("commit", "-qm", "Begin", "--allow-empty"), ("add", "app")):
        measured.shell(*git, *command)

    def missed(*options):
        command = ("diff_cover.diff_cover_tool", "jacoco.xml", "--compare-branch=main", "--format", "json:diff.json")
        measured.shell(sys.executable, "-m", *command, *options)
        files = json.loads((measured.path / "diff.json").read_text())["src_stats"]
        return {path: each["violation_lines"] for path, each in files.items()}

    assert missed() == {}
    assert missed("--src-roots", ".") == {"app/shapes.py": [6, 10, 14, 22]}
