"""The parcels example, built and measured, through every view."""

import json
import shutil

import pytest

from golang import go
from stored_runs import failures, gaps
from support import ROOT, Project


@pytest.fixture
def parcels(tmp_path):
    project = Project(shutil.copytree(ROOT / "protos" / "parcels", tmp_path / "parcels"))
    go(project.path, "mod", "download")
    measure(project, "-o", "before")
    return project


def measure(project, *options):
    go(project.path, "test", "-coverpkg=./...", "-coverprofile=cover.out", "./...")
    project.cli("import", *options)


def edit(project, old, new):
    path = project.path / "convert.go"
    path.write_text(path.read_text().replace(old, new))


def test_its_three_faults_are_found(parcels):
    assert [(each["kind"], each["name"], each["function"]) for each in gaps(parcels, "before")] == [
        ("field", "parcels.Parcel.fragile", "ToProto"),
        ("site", "parcels.Parcel.locker", "ToProto"),
        ("site", "parcels.ParcelId.id", "Service.Recall"),
        ("rpc", "parcels.Parcels.Recall", None),
    ]
    assert len(failures(parcels, "before")) == 3
    assert "though example.com/parcels.Parcel has Fragile" in " ".join(parcels.cli("audit").stdout.split())
    first = json.loads(parcels.cli("gaps", "before", "--format", "sarif").stdout)["runs"][0]["results"][0]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "convert.go"


def test_every_export(parcels):
    for name in ("table", "json", "markdown", "csv", "lcov", "cobertura", "jacoco", "badge", "html"):
        assert parcels.cli("report", "before", "--format", name).stdout
    assert "DA:23,0\nDA:25,1" in parcels.cli("report", "before", "--format", "lcov").stdout


def test_the_baseline_survives_moving_code_and_fails_on_a_newly_forgotten_field(parcels):
    parcels.write("protocov.toml", 'baseline = "baseline.txt"')
    parcels.cli("check", "before", "--update-baseline", "baseline.txt")
    edit(parcels, "func ToProto", "\n\nfunc ToProto")
    measure(parcels)
    parcels.cli("check")
    edit(parcels, "Fragile: message.GetFragile(),", "")
    measure(parcels)
    assert any("read of parcels.Parcel.fragile in FromProto" in each for each in failures(parcels))
    changes = json.loads(parcels.cli("diff", "before", "--format", "json").stdout)["changes"]
    assert any(each["change"] == "lost" and "fragile" in each["key"] for each in changes)
