"""Damaged files, full disks, odd paths and closed pipes."""

import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from support import FIXTURES, PARCEL, PROTOCOV, ROOT, Project, environment

FORMAT_1 = FIXTURES / "format-1"
RUN = FORMAT_1 / "run.protocov"
SCRIPT = "from gen.shop_builders import Order; Order.new_builder().set_{}('a')"


@pytest.mark.parametrize("command", ["report", "check", "gaps", "combine", "serve"])
def test_a_file_that_is_not_a_run_gets_one_line_that_says_which(project, command):
    project.write("empty", b"")
    project.write("truncated", RUN.read_bytes()[:9000])
    project.write("not a protocov run", "text")
    for name, statement in (("some other program", "CREATE TABLE t (a)"), ("newer", "PRAGMA user_version = 99")):
        project.write(name, RUN.read_bytes() * (name == "newer"))
        with closing(sqlite3.connect(project.path / name)) as database:
            database.execute(statement)
    for at, name in enumerate(("empty", "truncated", "not a protocov run", "some other program", "newer")):
        (line,) = project.error(command, (project.path / name).rename(project.path / str(at))).splitlines()
        assert name in line


@pytest.mark.parametrize("kind", ["xml", "baseline", "settings", "run", "descriptors"])
def test_damaged_input_never_gives_a_traceback(project, kind):
    project.with_pb2().protoc("--descriptor_set_out=shop.binpb", "shop.proto")
    sample, arguments = {
        "xml": (ROOT / "data" / "federation-jacoco.xml", ["import", "input", "-o", "out"]),
        "baseline": (FORMAT_1 / "baseline.txt", ["check", RUN, "--baseline", "input"]),
        "settings": (ROOT / "protos" / "protocov.toml", ["check", RUN, "--config", "input", "--baseline", RUN]),
        "run": (RUN, ["report", "input", "--format", "json"]),
        "descriptors": (project.path / "shop.binpb", ["generate", "input", "--out", "gen"]),
    }[kind]
    rng, statuses = random.Random(kind), set()
    for _ in range(60):
        data = bytearray(sample.read_bytes())
        for _ in range(rng.choice([1, 2, 8])):
            at = rng.randrange(len(data))
            data[at : at + 1] = rng.choice([b"0", b"-", b'"', b"[", b"\n", b"\xff", b"\0", b"=", b"x"])
        project.write("input", bytes(data))
        statuses.add(project.cli(*arguments, status=None).exit_code)
    assert 2 in statuses and statuses <= {0, 1, 2}


def test_a_full_disk_leaves_the_earlier_run_and_nothing_else(project):
    project.cli("import", PARCEL / "a.xml", "-o", "runs/run")
    before = (project.path / "runs" / "run").read_bytes()

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    for arguments in (["import", PARCEL / "a.xml"], ["report", RUN, "--format", "html"]):
        result = project.shell(*PROTOCOV, *arguments, "-o", "runs/run", status=2, preexec_fn=small_files_only)
        assert "Cannot write runs/run" in result.stderr and "Traceback" not in result.stderr
        assert [path.read_bytes() for path in (project.path / "runs").iterdir()] == [before]
    result = project.with_builders().run_script(SCRIPT.format("id"), status=2, preexec_fn=small_files_only)
    assert "Traceback" not in result.stderr


def test_a_save_that_is_killed_leaves_no_run(project):
    kill = "import os; os.replace = lambda *_: os._exit(9); from protocov.cli.main import main; main()"
    project.shell(sys.executable, "-c", kill, "import", PARCEL / "a.xml", status=9)
    assert len(list((project.path / ".protocov").iterdir())) == 1
    assert "There is no run" in project.error("report")


def test_an_unwritable_place_is_refused_before_the_command_runs(project):
    project.write("file", "")
    assert "Cannot write" in project.run("touch", "ran", options=["-o", "file/run"], status=2).stderr
    assert not (project.path / "ran").exists()


def test_two_runs_at_once_do_not_mix(project):
    project.with_builders()
    commands = [[*PROTOCOV, "run", "--", sys.executable, "-c", SCRIPT.format(name)] for name in ("id", "note")]
    processes = [subprocess.Popen(each, cwd=project.path, env=environment()) for each in commands]
    assert [each.wait() for each in processes] == [0, 0]
    assert sorted(sorted(project.fields("written", run)) for run in (project.path / ".protocov").iterdir()) == [
        ["Order.id"],
        ["Order.note"],
    ]


def test_odd_paths_links_a_subfolder_a_c_locale_and_no_git(tmp_path):
    real = Project(tmp_path / "prøject [1] $HOME %20?")
    real.write("sub dir/schéma.proto", 'syntax = "proto3";\n// Größe\nmessage Order { string id = 1; }')
    real.write(
        "sub dir/app.py",
        "def main():\n    from gen.schéma_builders import Order\n    Order.new_builder().set_id('é')\n",
    )
    (tmp_path / "link").symlink_to(real.path)
    linked = Project(tmp_path / "link")
    how = {"cwd": "sub dir", "env": {"LC_ALL": "C", "PATH": "/nowhere", "NO_COLOR": "1"}}
    linked.shell(*PROTOCOV, "generate", "schéma.proto", "--out", "gen", **how)
    linked.run(sys.executable, "-c", "import app; app.main()", options=["--source", "."], **how)
    report = json.loads(linked.shell(*PROTOCOV, "report", "--format", "json", **how).stdout)
    assert {each["file"] for each in report["methods"] if each["counters"]["method"]["covered"]} == {
        "sub dir/app.py",
        "sub dir/gen/schéma_builders.py",
    }
    text = linked.shell(*PROTOCOV, "gaps", **how).stdout
    assert "sub dir/schéma.proto:3" in text and "\x1b" not in text


def test_a_closed_pipe_is_quiet(project):
    project.cli("import", PARCEL / "a.xml")
    result = project.shell("sh", "-c", "protocov report --format json | head -1")
    assert (result.stdout, result.stderr) == ("{\n", "")


def test_progress_shows_on_a_terminal_only(project):
    command = [*PROTOCOV, "report", str(RUN), "-o", "out.txt"]
    on_terminal = project.shell(
        sys.executable, "-c", f"import pty; pty.spawn({command})", env={"TERM": "xterm"}, stdin=subprocess.DEVNULL
    )
    assert "Reporting" in on_terminal.stdout
    assert project.shell(*command).stderr == "Wrote out.txt\n"


def test_help_loads_neither_pandas_nor_dash(project):
    result = project.shell(sys.executable, "-X", "importtime", "-m", "protocov.cli", "--help")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"pandas", "dash"}


def test_the_wheel_holds_every_file_and_the_start_up_hook(project):
    folders = ("analytics", "cli", "codegen", "collectors", "dashboard", "data", "protos")
    skipped = shutil.ignore_patterns("__pycache__", "gen", ".*")
    for name in folders:
        shutil.copytree(ROOT / name, project.path / name, ignore=skipped)
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, project.path)
    expected = {
        f"protocov/{path.relative_to(project.path)}"
        for name in folders
        for path in (project.path / name).rglob("*")
        if path.is_file()
    }
    project.shell(sys.executable, "-m", "build", "--no-isolation")
    (wheel,) = project.path.glob("dist/*.whl")
    # `demo` does not run these, so they stay in the repository.
    expected -= {each for each in expected if each.startswith(("protocov/protos/lending/", "protocov/protos/parcels/"))}
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name}
    assert packed == expected - {"protocov/collectors/probe/boot/protocov.pth"} | {"protocov.pth"}
