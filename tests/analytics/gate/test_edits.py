"""On seeded projects, no harmful edit passes the gate and no harmless one fails it. SEEDS=N tries more projects."""

import os
import shutil
from functools import cache

import pytest

from small_projects import HARMFUL, HARMLESS, commit_all, edited, plan_of, write_project
from support import PYTEST, QUICK, Project

SEEDS = range(int(os.environ.get("SEEDS", "1")))
pytestmark = pytest.mark.xdist_group("edits")


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    """Returns a function that gives a seed's project, with its baseline, on a new branch."""

    @cache
    def original(seed):
        project = Project(tmp_path_factory.mktemp("gated"))
        write_project(project, plan_of(seed))
        project.write("protocov.toml", 'baseline = "base.txt"\nsource = "."')
        project.run(*PYTEST, options=["--mutate"], env=QUICK)
        project.cli("check", "--update-baseline", "base.txt")
        shutil.rmtree(project.path / ".protocov")
        commit_all(project)
        return project.path

    return lambda seed: Project(shutil.copytree(original(seed), tmp_path_factory.mktemp("edited") / "project"))


def verdict_after(gated, seed, edit, edits, status):
    project, turn = gated(seed), seed + list(edits).index(edit)
    plan, name = edited(plan_of(seed), edits[edit], turn)
    write_project(project, plan)
    project.shell("git", "add", "-A")
    project.run(*PYTEST, options=["--mutate", *(["--since", "main"] if turn % 2 == 0 else [])], env=QUICK)
    return name, project.cli("check", status=status).stdout


@pytest.mark.parametrize("edit", HARMFUL)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_harmful_edit_fails_by_name(gated, seed, edit):
    name, output = verdict_after(gated, seed, edit, HARMFUL, status=1)
    assert any(name in line for line in output.splitlines() if line.startswith("FAIL")), output


@pytest.mark.parametrize("edit", HARMLESS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_harmless_edit_passes(gated, seed, edit):
    assert "Gate passed: the baseline." in verdict_after(gated, seed, edit, HARMLESS, status=0)[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_only_all_the_shards_together_pass(gated, seed):
    project = gated(seed)
    for number in (1, 2):
        project.run(*PYTEST, options=["--mutate", "--shard", f"{number}/2", "-o", f"s{number}"], env=QUICK)
        assert project.report(f"s{number}")["run"]["partial"] == f"shard {number} of 2"
    project.cli("combine", "s1", "s1", "-o", "twice")
    project.write("none.toml", "")
    for run in ("s1", "s2", "twice"):
        assert "protocov combine" in project.error("check", run)
        assert "protocov combine" in project.error("check", run, "--config", "none.toml", "--min", "asserted=1")
        project.cli("check", run, "--only", "run")
    project.cli("combine", "s2", "s1", "-o", "both")
    assert project.report("both")["run"]["partial"] is None
    project.cli("check", "both", "--min", "asserted=1")
