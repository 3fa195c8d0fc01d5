"""What a release stored opens whole. The expected outputs in the fixtures are that release's own."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest

from protocov.analytics import load_frames
from protocov.analytics.store import reader
from support import FIXTURES, PARCEL

FORMAT_1 = FIXTURES / "format-1"
RUN = FORMAT_1 / "run.protocov"
IDS = {"run": "b8246a3f903f77a7", "stock": "d0a5c6c479259d27", "java": "57e4f9d073053576"}


@pytest.mark.parametrize("folder", [FORMAT_1, FIXTURES / "format-2"])
def test_the_json_report_keeps_every_value(project, folder):
    expected, report = json.loads((folder / "report.json").read_text()), project.report(folder / "run.protocov")
    assert report["format"] == expected.pop("format")

    def holds(new, old):
        """Later releases may add keys, and must keep these."""
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old

    assert [key for key in expected if not holds(report[key], expected[key])] == []


@pytest.mark.parametrize("name", IDS)
def test_the_table_and_the_parquet_id_are_the_same_also_after_saving_in_the_new_format(project, name):
    project.cli("combine", FORMAT_1 / f"{name}.protocov", "-o", "saved")
    for run in (FORMAT_1 / f"{name}.protocov", project.path / "saved"):
        assert project.cli("report", run).stdout == (FORMAT_1 / f"{name}.report.txt").read_text()
        assert set(load_frames(run)["totals"]["run_id"]) == {IDS[name]}


def test_an_old_run_keeps_its_gaps(project):
    ours = project.cli("gaps", FORMAT_1 / "stock.protocov").stdout
    theirs = (FORMAT_1 / "stock.gaps.txt").read_text()
    assert [line for line in ours.splitlines() if "try:" not in line] == [
        line for line in theirs.splitlines() if "try:" not in line
    ]


@pytest.mark.parametrize("folder", [FORMAT_1, FIXTURES / "format-2"])
def test_an_old_baseline_accepts_its_own_run_exactly(project, folder):
    arguments = (folder / "run.protocov", "--baseline", folder / "baseline.txt", "--strict-new-methods")
    output = project.cli("check", *arguments, status=1).stdout
    assert output.count("FAIL") == output.count("FAIL round trip") == 1 and "tightened" not in output


def test_an_old_stock_run_combines_and_compares_with_a_new_one(project):
    old = FORMAT_1 / "stock.protocov"
    project.with_pb2().run_script("import shop_pb2; shop_pb2.Order(id='a', note='b')", options=["-o", "new"])
    project.cli("combine", old, "new", "-o", "both")
    assert project.fields("written", "both") == project.fields("written", old) | {"Order.note"}
    changes = json.loads(project.cli("diff", old, "new", "--format", "json").stdout)["changes"]
    assert [(each["name"], each["detail"]) for each in changes if each["change"] == "gained"] == [
        ("shop.Order.note", "was: never written or read")
    ]
    for baseline in (old, FORMAT_1 / "stock.baseline.txt"):
        project.cli("check", "both", "--baseline", baseline)
        assert "shop.Order.card is untested" in project.cli("check", "new", "--baseline", baseline, status=1).stdout


def test_an_old_java_run_combines_with_a_new_one(project):
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL, "-o", "new")
    project.cli("combine", FORMAT_1 / "java.protocov", "new", "-o", "both")
    assert project.report("both")["totals"] == project.report("new")["totals"]


def test_builders_of_the_first_release_are_measured_by_their_map_as_by_parsing(project):
    with tarfile.open(FORMAT_1 / "builders.tar.gz") as archive:
        archive.extractall(project.path, filter="data")
    script = "from gen.item_builders import Item; Item.parse_from(Item.new_builder().add_sizes(1).build().to_bytes())"
    project.run_script(script, options=["-o", "mapped"])
    (project.path / "gen" / "item_builders.map.json").unlink()
    project.run_script(script, options=["-o", "parsed"])
    assert project.report("mapped")["methods"] == project.report("parsed")["methods"]
    assert project.fields("written", "mapped") == project.fields("parsed", "mapped") == {"Item.sizes"}


def test_an_added_table_is_no_damage_and_an_unknown_source_is(project):
    shutil.copy(FORMAT_1 / "java.protocov", project.path / "run")
    with closing(sqlite3.connect(project.path / "run", isolation_level=None)) as database:
        database.execute("CREATE TABLE remarks (text)")
        project.cli("check", "run", "--fail-under", "50", status=1)
        database.execute("UPDATE files SET source = 'go'")
        assert "refers to none of its sources" in project.error("check", "run", "--fail-under", "50")


def test_a_bug_of_ours_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(reader, "declared_columns", dict)
    with pytest.raises(KeyError):
        reader.read_run(RUN)
