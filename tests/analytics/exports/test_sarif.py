"""SARIF against its schema and GitHub's limits, and the Markdown against the limit on a comment."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from dashboard_support import HOSTILE, audited_run

from protocov.analytics.exports import sarif
from protocov.analytics.model.verdicts import Difference, Verdict
from protocov.analytics.store.writer import write_run
from support import FIXTURES, require

RUN = FIXTURES / "format-3" / "run.protocov"


def document(project, *arguments, status=0):
    return json.loads(project.cli(*arguments, "--format", "sarif", status=status).stdout)


def test_it_is_valid_and_has_all_that_github_requires(project, runs):
    schema = json.loads(Path(require(os.environ.get("SARIF_SCHEMA"), "The schema that SARIF_SCHEMA names")).read_text())
    documents = [document(project, "gaps", run, "--all") for run in (RUN, runs / "java", runs / "python")]
    documents.append(document(project, "check", RUN, "--min", "field=100", status=1))
    documents.append(document(project, "check", runs / "pb2", "--min", "asserted=1", status=2))
    for each in documents:
        jsonschema.validate(each, schema)
        (run,) = each["runs"]
        rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
        assert all(0 < len(rule[part]["text"]) <= 1024 for rule in rules.values() for part in rule if part != "id")
        for result in run["results"]:
            (location,) = result["locations"]
            assert result["ruleId"] in rules and location["physicalLocation"]["artifactLocation"]["uri"]
    assert [each["runs"][0]["invocations"][0]["executionSuccessful"] for each in documents[-2:]] == [True, False]


def test_paths_lead_from_the_repositorys_root_and_text_stays_text(project):
    run = audited_run()
    loss = Difference("note", "dropped", "[x](1) {0}", "unset", "shop.Order.note", path="my shop/é.py", line=7)
    run.verdicts = [Verdict("shop.Order", "Order", "failed", findings=(loss,))]
    write_run(run, project.path / "run")
    (project.path.parent / ".git").mkdir()
    result = document(project, "gaps", "run")["runs"][0]["results"][0]
    assert r"sent \[x\](1) {{0}}," in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "project/my%20shop/%C3%A9.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 7},
    }


def test_it_keeps_the_most_important_results_and_says_so(project, monkeypatch):
    whole = document(project, "gaps", RUN)["runs"][0]
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    cut = document(project, "gaps", RUN)["runs"][0]
    assert cut["results"] == whole["results"][:2]
    assert f"The {len(whole['results']) - 2} least important" in json.dumps(cut["invocations"])


@pytest.mark.parametrize("text", [HOSTILE * 40, "`" + "@team " * 200 + "`", "` <b>"])
def test_the_comment_fits_and_users_text_stays_text(project, text):
    run = audited_run()
    losses = tuple(Difference(f"f{number}", "dropped", text, "unset") for number in range(500))
    run.verdicts, run.info.notes = [Verdict("shop.Order", "Order", "failed", findings=losses)], [text] * 100
    write_run(run, project.path / "run")
    comment = project.cli("check", "run", "--format", "markdown", status=1).stdout
    assert comment.startswith("### ❌ protocov: Gate failed: 500 violations.") and "| Fields |" in comment
    assert len(comment) < 65_536 and "more, which `protocov check` lists" in comment
    outside_code = "".join(part for line in comment.replace("\\`", "").splitlines() for part in line.split("`")[::2])
    assert not any(each in outside_code for each in ("<img", "<b>", "@team"))
