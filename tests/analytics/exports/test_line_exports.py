"""LCOV and Cobertura, read back by the tools that they are for."""

import json
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from dashboard_support import PROTO, built_run, named, tapped_run, traced_run

from protocov.analytics.store.writer import write_run
from support import FIXTURES, PARCEL, require

# `sku` is touched, but shares line 11 with `count`, which is not.
COVERED, MISSED = [5, 6, 7, 13, 16, 20], [8, 9, 11, 17, 21]


def saved(project, run):
    write_run(run, project.path / "a.run")
    project.write("protos/shop.proto", PROTO)
    for file in run.files:
        project.write(file.path, file.text.text())
    return "a.run"


def lcov_lines(text):
    return dict(map(int, line[3:].split(",")) for line in text.splitlines() if line.startswith("DA:"))


def test_a_proto_file_has_a_line_for_each_field_value_and_rpc(project):
    text = project.cli("report", saved(project, traced_run()), "--format", "lcov").stdout
    assert "SF:protos/shop.proto\n" in text
    assert lcov_lines(text) == dict.fromkeys(COVERED, 1) | dict.fromkeys(MISSED, 0)


def test_two_sources_of_one_file_share_its_lines(project):
    run, other = traced_run(), built_run(ran=())
    named(other, "shop.Order.coupon").add_use("set")
    run.schemas += other.schemas
    text = project.cli("report", saved(project, run), "--format", "lcov").stdout
    assert text.count("SF:") == 1
    assert [line for line, hits in lcov_lines(text).items() if hits] == sorted([*COVERED, 9])


def test_genhtml_counts_what_we_count(project):
    genhtml = require(shutil.which("genhtml"), "genhtml")
    project.cli("report", saved(project, built_run()), "--format", "lcov", "-o", "lcov.info")
    result = project.shell(genhtml, "--branch-coverage", "lcov.info", "-o", "html")
    # 6 of the code's 14 lines, and 1 of the schema's 9.
    for figure in ("(7 of 23 lines)", "(3 of 7 functions)", "(3 of 14 branches)"):
        assert figure in result.stdout
    assert "WARNING" not in result.stderr


def test_diff_cover_finds_the_untested_field_that_a_change_added(project):
    pytest.importorskip("diff_cover")
    project.cli("report", saved(project, traced_run()), "--format", "cobertura", "-o", "coverage.xml")
    git = ("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-C", project.path.parent)
    project.write("protos/shop.proto", PROTO.replace("  string coupon = 5;\n", "").replace("string id", "bytes id"))
    for command in (("init", "-qb", "main"), ("add", "project/protos"), ("commit", "-qm", "Begin")):
        project.shell(*git, *command)
    project.write("protos/shop.proto", PROTO)
    options = ("--compare-branch=main", "--format", "json:diff.json")
    project.shell(sys.executable, "-m", "diff_cover.diff_cover_tool", "coverage.xml", *options)
    found = json.loads((project.path / "diff.json").read_text())["src_stats"]["project/protos/shop.proto"]
    assert (found["covered_lines"], found["violation_lines"]) == ([5], [9])


def test_java_files_go_by_their_path_in_the_project(project):
    shutil.copytree(FIXTURES / "till", project.path / "till")
    project.write("other/till/CheckoutTest.java", "")
    project.cli("import", "till/jacoco.xml", "--schema", "till/till.proto")
    assert set(re.findall("SF:(.*)", project.cli("report", "--format", "lcov").stdout)) == {
        "till/till.proto",
        "till/src/till/Checkout.java",
        "till/src/till/TillProtos.java",
        "till/CheckoutTest.java",  # either of two
    }


def test_java_keeps_jacocos_own_totals(project):
    project.cli("import", PARCEL / "a.xml", "-o", "java.run")
    result = project.cli("report", "java.run", "--format", "cobertura")
    ours = ElementTree.fromstring(result.stdout)
    theirs = {each.get("type"): each for each in ElementTree.parse(PARCEL / "a.xml").getroot().findall("counter")}
    for name, counter in (("lines", theirs["LINE"]), ("branches", theirs["BRANCH"])):
        assert ours.get(f"{name}-covered") == counter.get("covered")
        assert int(ours.get(f"{name}-valid")) == int(counter.get("covered")) + int(counter.get("missed"))
    assert "are left out" in result.stderr


@pytest.mark.parametrize("format_", ["lcov", "cobertura"])
def test_a_report_without_any_line_is_refused(project, format_):
    error = project.error("report", saved(project, tapped_run()), "--format", format_, "-o", "out")
    assert "shop.proto are left out" in error
    assert not (project.path / "out").exists()
