"""What a release stored opens whole. The expected outputs in the fixtures are that release's own."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest

from protocov.analytics import load_frames
from protocov.analytics.store import reader
from protocov.analytics.store.writer import write_run
from support import FIXTURES, PARCEL, ROOT

FORMAT_1 = FIXTURES / "format-1"
RUN = FORMAT_1 / "run.protocov"
IDS = {"run": "b8246a3f903f77a7", "stock": "d0a5c6c479259d27", "java": "57e4f9d073053576"}


@pytest.mark.parametrize("folder", [FORMAT_1, FIXTURES / "format-2", FIXTURES / "format-3"])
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


def test_a_baseline_in_format_3_accepts_its_own_run_exactly(project):
    folder = FIXTURES / "format-3"
    output = project.cli("check", folder / "run.protocov", "--baseline", folder / "baseline.txt").stdout
    assert output == "Gate passed: no new loss in 1 round trip, the baseline.\n"


@pytest.mark.parametrize(
    ("run", "kinds"),
    [
        ("format-1/run", ["run", "import"]),
        ("format-1/stock", ["run"]),
        ("format-1/java", ["import"]),
        ("format-2/run", ["run", "mutate", "audit", "import", "proxy"]),
    ],
)
def test_an_old_run_learns_its_kinds_and_keeps_all_else_when_it_is_saved_again(project, run, kinds):
    old = FIXTURES / f"{run}.protocov"
    write_run(reader.read_run(old), project.path / "saved")
    assert project.report(old)["run"]["kinds"] == kinds
    assert project.report("saved") == project.report(old)


def test_an_old_baseline_is_rewritten_without_losing_what_the_run_cannot_tell(project):
    shutil.copy(FIXTURES / "format-2" / "baseline.txt", project.path / "b.txt")
    project.cli("import", ROOT / "data" / "federation-jacoco.xml", "--schema", ROOT / "data" / "federation.proto")
    project.cli("check", "--update-baseline", "b.txt")
    output = project.cli("check", FIXTURES / "format-2" / "run.protocov", "--baseline", "b.txt", status=1).stdout
    assert output.count("FAIL") == output.count("FAIL round trip") == 1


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


def test_builders_of_the_first_release_are_measured_as_new_ones_are(project):
    with tarfile.open(FORMAT_1 / "builders.tar.gz") as archive:
        archive.extractall(project.path, filter="data")
    script = "from gen.item_builders import Item; Item.parse_from(Item.new_builder().add_sizes(1).build().to_bytes())"
    project.run_script(script, options=["-o", "parsed"])
    project.cli("generate", "item.proto", "--out", "gen")
    project.run_script(script, options=["-o", "mapped"])
    old, new = (
        {each["display"] for each in project.report(run)["methods"] if each["counters"]["method"]["covered"]}
        for run in ("parsed", "mapped")
    )
    assert old == new and "add_sizes(int)" in old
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
