"""The gate judges the run that was recorded last, and no older one after a recording that failed."""

import os
import resource

import pytest

from support import PARCEL, PROTOCOV, ROOT


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def test_the_newest_run_is_the_one_recorded_last_whatever_its_name_and_date(project):
    project.cli("import", PARCEL / "a.xml", "--label", "first", "-o", ".protocov/z.protocov")
    project.cli("import", ROOT / "data" / "federation-jacoco.xml", "--label", "second", "-o", ".protocov/a.protocov")
    os.utime(project.path / ".protocov" / "a.protocov", (0, 0))
    assert project.report()["run"]["label"] == "second"
    named = project.cli("check", "--fail-under", "10", status=1).stderr
    assert named.startswith("Judging .protocov/a.protocov (second), recorded ") and " ago." in named
    project.cli("combine", ".protocov/z.protocov", "--label", "third")
    assert project.report()["run"]["label"] == "third"


def test_a_damaged_new_run_is_not_passed_over(project):
    project.cli("import", PARCEL / "a.xml")
    project.write(".protocov/0.protocov", "half a run")
    assert "not a protocov run" in project.error("check")


@pytest.mark.parametrize("output", [[], ["-o", "out/run"]])
@pytest.mark.parametrize(
    "failing",
    [["run", "--", "no-such-command"], ["run", "--source", "nowhere", "--", "true"], ["import", "nothing.xml"]],
)
def test_no_pass_on_an_older_run_after_a_recording_that_could_not_start(project, failing, output):
    project.cli("import", PARCEL / "a.xml", *output)
    project.cli("check", *output[1:])
    project.error(failing[0], *output, *failing[1:])
    assert "could not start or save" in project.error("check", *output[1:])
    project.cli("import", PARCEL / "a.xml", *output)
    project.cli("check", *output[1:])
    assert not list(project.path.glob(".protocov/unfinished*"))


def test_nor_after_one_that_could_not_save(project):
    project.cli("import", PARCEL / "a.xml")
    project.cli("import", PARCEL / "a.xml", "-o", "other")
    project.shell(*PROTOCOV, "import", PARCEL / "a.xml", status=2, preexec_fn=small_files_only)
    assert "could not start or save" in project.error("check")
    project.cli("check", "other")
