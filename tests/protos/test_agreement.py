"""`gaps`, `check`, `diff`, SARIF and the dashboard show the same findings of both examples."""

import html
import json
import re
import shutil

import pytest
from dashboard_support import Dashboard

from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.store.project import newest_run
from protocov.analytics.store.reader import read_run
from stored_runs import edited, gaps
from support import Project

pytestmark = pytest.mark.xdist_group("demo")


@pytest.fixture(params=["demo", "orders"])
def example(request, tmp_path):
    """The example's last run, as `run`, without its settings."""
    project = Project(tmp_path / "project")
    shutil.copy(newest_run(request.getfixturevalue(request.param).path), project.path / "run")
    project.write("protocov.toml", "allow_failed_tests = true")
    project.keys = [each["key"] for each in gaps(project, "run")]
    assert len(set(project.keys)) == len(project.keys) >= 3
    return project


def fingerprints(output):
    return [each["partialFingerprints"]["primaryLocationLineHash"] for each in json.loads(output)["runs"][0]["results"]]


def baseline_lines(project):
    project.cli("check", "run", "--update-baseline", "b.txt", status=None)
    return (project.path / "b.txt").read_text().splitlines()


def failing_keys(project, lines):
    project.write("b.txt", "\n".join(lines))
    output = project.cli("check", "run", "--baseline", "b.txt", "--format", "json", status=None).stdout
    return [each["key"] for each in json.loads(output)["violations"]]


def test_sarif_and_the_dashboard_list_them(example):
    assert fingerprints(example.cli("gaps", "run", "--format", "sarif").stdout) == example.keys
    dashboard, shown = Dashboard(example, read_run(example.path / "run")), []
    for kind in dict.fromkeys(each["kind"] for each in gaps(example, "run")):
        for page in range(1, len(example.keys) // 100 + 2):
            shown += re.findall(r'data-key="([^"]*)"', dashboard.open(f"/gaps?kind={kind}&page={page}").html)
    assert set(map(html.unescape, shown)) == set(example.keys)


def test_check_fails_on_just_those_whose_keys_are_not_in_the_baseline(example):
    lines = baseline_lines(example)
    never_accepted = [key for key in example.keys if key.startswith("failed ")]
    assert failing_keys(example, lines) == never_accepted
    assert set(example.keys) - set(lines) == set(never_accepted)
    bare = [line for line in lines if line.startswith(("judges", "known"))]
    assert failing_keys(example, bare) == example.keys
    sarif = example.cli("check", "run", "--baseline", "b.txt", "--format", "sarif", status=1).stdout
    assert fingerprints(sarif) == example.keys
    everything = [each["key"] for each in gaps(example, "run", "--all")]
    assert failing_keys(example, bare + everything) == never_accepted


def test_diff_from_a_run_in_which_all_is_tested_shows_them(example):
    def test_all(run):
        for message in run.messages():
            message.used, message.handlers = True, []
        for item in run.items():
            for operation in ("set", "get", "populated", "asserted", "seen", "called", "failed"):
                item.add_use(operation, "application")
            item.add_use("reached")
        for method in run.methods():
            method.hits = Hits(Counts(method=Counter(0, 1)))
        run.verdicts = [each._replace(findings=()) for each in run.verdicts]

    edited(shutil.copy(example.path / "run", example.path / "tested"), test_all)
    assert gaps(example, "tested") == []
    everything = {each["key"] for each in gaps(example, "run", "--all")}
    for runs, change in ((["tested", "run"], "lost"), (["run", "tested"], "gained")):
        changes = json.loads(example.cli("diff", *runs, "--format", "json").stdout)["changes"]
        assert {each["change"] for each in changes} == {change}
        assert set(example.keys) <= {each["key"] for each in changes} - {None} <= everything
