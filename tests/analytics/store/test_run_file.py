"""A run comes back from its file as it went in, and any change to the file is noticed."""

import random
import shutil

import pytest

from protocov.analytics.store.reader import read_run
from stored_runs import edited


@pytest.mark.parametrize("name", ["python", "pb2", "java"])
def test_saving_a_run_again_changes_nothing(project, runs, name):
    project.cli("combine", runs / name, "-o", "copy")
    assert project.report("copy") == project.report(runs / name)


def test_every_changed_byte_is_refused(project, runs):
    rng, whole = random.Random(1), (runs / "python").read_bytes()
    for _ in range(40):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        project.write("changed", bytes(data))
        assert len(project.error("check", "changed").splitlines()) == 1


def test_methods_are_read_on_demand_even_after_the_file_is_gone(project, runs):
    run = read_run(shutil.copy(runs / "python", project.path / "run"))
    (project.path / "run").unlink()
    assert not any("methods" in vars(each) for each in run.classes())
    assert len(list(run.methods())) == len(project.report(runs / "python")["methods"])


def test_a_note_may_quote_a_path_that_is_not_text(project, runs):
    edited(
        shutil.copy(runs / "pb2", project.path / "run"), lambda run: run.info.notes.append("caf\udce9.py was skipped")
    )
    assert project.report("run")["run"]["notes"] == ["caf?.py was skipped"]
