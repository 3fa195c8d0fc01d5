import csv
import io
import re
import shutil
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path

import duckdb
import pytest

from protocov.analytics import load_frames
from support import PARCEL, ROOT, Project, require

JACOCO_JAR = Path("/usr/share/java/org.jacoco.report.jar")
COUNTERS = ("line", "branch", "complexity", "method")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("runs")).with_builders()
    script = "from gen.shop_builders import *\ndef main(a: dict[str, int], *rest): Order.new_builder().set_id('a').put_fees('k', 1).build()\nmain({})"
    home.run_script(script, options=["-o", "python", "--source", "script.py", "--label", "<b>|@team"])
    for name in ("a", "grouped", "nodebug"):
        home.cli("import", PARCEL / f"{name}.xml", "--schema", PARCEL, "-o", name)
    home.cli("combine", "python", "grouped", "-o", "mixed")
    return home


@pytest.mark.parametrize("run", ["python", "a", "grouped", "nodebug", "mixed"])
def test_jacoco_xml_imports_with_the_same_counters(runs, run):
    runs.cli("report", run, "--format", "jacoco", "-o", f"{run}.xml")
    runs.cli("import", f"{run}.xml", "-o", "again")
    before, after = runs.report(run), runs.report("again")

    def by_method(report):
        return sorted(
            (each["class"], each["name"], each["line"], repr([each["counters"][name] for name in COUNTERS]))
            for each in report["methods"]
        )

    assert by_method(after) == by_method(before)
    assert [after["totals"][name] for name in COUNTERS] == [before["totals"][name] for name in COUNTERS]


@pytest.mark.parametrize("run", ["python", "mixed", "nodebug"])
def test_jacoco_xml_is_valid_against_jacocos_dtd(runs, run):
    require(JACOCO_JAR.exists() and shutil.which("xmllint"), "libjacoco-java or xmllint")
    runs.write("report.dtd", zipfile.ZipFile(JACOCO_JAR).read("org/jacoco/report/xml/report.dtd"))
    runs.cli("report", run, "--format", "jacoco", "-o", "valid.xml")
    runs.shell("xmllint", "--noout", "--nonet", "--dtdvalid", "report.dtd", "valid.xml")


def test_a_python_files_path_is_its_package_and_name_and_its_lines_add_up(runs):
    root = ET.fromstring(runs.cli("report", "python", "--format", "jacoco").stdout)
    file = root.find("package[@name='gen']/sourcefile[@name='shop_builders.py']")
    assert (
        sum(int(line.get("ci")) for line in file.iter("line"))
        == int(file.find("counter[@type='INSTRUCTION']").get("covered"))
        > 0
    )


def test_csv_has_a_row_for_each_method_and_no_formula(project):
    project.cli("import", project.write("r.xml", (PARCEL / "a.xml").read_text().replace('name="book"', 'name="=1+1"')))
    rows = list(csv.DictReader(io.StringIO(project.cli("report", "--format", "csv").stdout)))
    assert len(rows) == len(project.report()["methods"])
    assert next(row for row in rows if "1+1" in row["name"])["display"] == "'=1+1()"


def test_markdown_fits_a_comment_and_keeps_text_as_text(runs):
    runs.cli("combine", "python", "a", "-o", "labelled", "--label", "<b>|@team")
    text = runs.cli("report", "labelled", "--format", "markdown").stdout
    assert len(text) < 65_536 and "&lt;b&gt;\\|@&#8203;team" in text


def test_the_badge_shows_the_floored_line_ratio(runs):
    line = runs.report("a")["totals"]["line"]
    badge = ET.fromstring(runs.cli("report", "a", "--format", "badge").stdout)
    assert badge.get("aria-label") == f"proto lines: {100 * line['covered'] // sum(line.values())}%"


def test_the_manuals_duckdb_query_runs_over_a_folder_of_runs(runs, monkeypatch):
    for run in ("python", "a", "python"):
        runs.cli("report", run, "--format", "parquet", "-o", "runs")
    monkeypatch.chdir(runs.path)
    query = re.search(r"```sql\n(.*?)```", (ROOT / "docs" / "reports.md").read_text(), re.S)[1]
    untouched = {
        (each["message"], each["field"])
        for run in ("python", "a")
        for each in runs.report(run)["fields"]
        if not each["written"] and not each["read"]
    }
    assert {row[:2] for row in duckdb.sql(query).fetchall()} == untouched
    assert {len(list(table.iterdir())) for table in (runs.path / "runs").iterdir()} == {2}
    by_run = duckdb.sql("SELECT count(*) FROM 'runs/methods/*.parquet' GROUP BY run_id").fetchall()
    assert sorted(count for (count,) in by_run) == sorted(len(runs.report(run)["methods"]) for run in ("python", "a"))


def test_different_combinations_of_runs_have_different_ids(runs):
    for other in ("python", "a"):
        runs.cli("combine", other, "nodebug" if other == "python" else "python", "-o", f"with-{other}")
    names = ("with-python", "with-a", "mixed", "python", "nodebug")
    assert len({load_frames(runs.path / name)["totals"]["run_id"][0] for name in names}) == len(names)


def test_frames_agree_with_the_json_report(runs):
    frames, report = load_frames(runs.path / "mixed"), runs.report("mixed")
    assert frames["methods"]["line_covered"].tolist() == [
        each["counters"]["line"]["covered"] for each in report["methods"]
    ]
    assert frames["fields"]["serialized"].isna().tolist() == [each["serialized"] is None for each in report["fields"]]
    assert dict(zip(frames["totals"]["counter"], frames["totals"]["missed"], strict=True)) == {
        name: each["missed"] for name, each in report["totals"].items()
    }
