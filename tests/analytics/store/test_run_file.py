"""A run comes back from its file as it went in, and any change to the file is noticed."""

import gc
import random
import shutil
import weakref

import pytest

from protocov.analytics.store.merge import merge_runs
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


def test_a_merged_shard_is_freed_before_the_next_is_read(runs):
    classes = []

    def shard():
        assert [each() for each in classes[1:]] == [None] * len(classes[1:])
        run = read_run(runs / "python")
        classes.append(weakref.ref(next(iter(run.classes()))))
        return run

    gc.disable()  # the command line all but does
    try:
        merge_runs((f"shard {at}", shard()) for at in range(4))
    finally:
        gc.enable()
    assert len(classes) == 4


def test_a_note_may_quote_a_path_that_is_not_text(project, runs):
    edited(
        shutil.copy(runs / "pb2", project.path / "run"), lambda run: run.info.notes.append("caf\udce9.py was skipped")
    )
    assert project.report("run")["run"]["notes"] == ["caf?.py was skipped"]
