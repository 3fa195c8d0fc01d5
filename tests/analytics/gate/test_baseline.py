"""A baseline fails on what is newly untested, and on nothing else."""

import shutil

import pytest

from protocov.analytics.model.verdicts import Difference, Verdict
from stored_runs import TOUCH, as_if_audited, as_if_mutated, edited, failures, gaps
from support import SHOP

GROWN = SHOP.replace("  double weight = 17;", "  double weight = 17;\n  string coupon = 18;")


@pytest.mark.parametrize("kind", TOUCH)
def test_a_new_field_fails_the_gate_until_it_is_tested(project, kind):
    script = TOUCH[kind] + "touch('id', 'a')\n"
    getattr(project, kind)().run_script(script, options=["-o", "old"])
    project.cli("check", "old", "--update-baseline", "baseline.txt")
    lines = (project.path / "baseline.txt").read_text().splitlines()[3:]
    assert lines == sorted(lines)
    project.cli("check", "old", "--baseline", "baseline.txt")

    getattr(project, kind)("// Moved down.\n" + GROWN).run_script(script)
    summary = project.path / "summary.md"
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_WORKSPACE": str(project.path.parent),
    }
    for baseline in ("baseline.txt", "old"):
        failure, headline, annotation, *_ = project.cli(
            "check", "--baseline", baseline, status=1, env=github
        ).stdout.splitlines()
        assert (
            failure.startswith("FAIL field shop.Order.coupon is untested") and headline == "Gate failed: 1 violation."
        )
        assert annotation.startswith(
            f"::error file=project/shop.proto,line={GROWN.splitlines().index('  string coupon = 18;') + 2},"
        )
    assert "shop.Order.coupon" in summary.read_text()

    project.run_script(script + "touch('coupon', 'x'); touch('note', 'x')")
    assert "could be tightened" in project.cli("check", "--baseline", "baseline.txt").stdout
    strict = project.cli(
        "check", "--baseline", "baseline.txt", "--strict-new-methods", status=int(kind == "with_builders")
    )
    assert ("Builder.clear_coupon" in strict.stdout) == (kind == "with_builders")


def test_a_method_of_a_fully_tested_field_cannot_slip_back(project):
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; }')
    script = "from gen.shop_builders import M\nM().get_a(), M.new_builder().set_a(1).get_a()\n"
    project.run_script(script + "M.new_builder().clear_a()")
    project.cli("check", "--update-baseline", "baseline.txt")
    project.write(
        "baseline.txt", b"\xef\xbb\xbf" + (project.path / "baseline.txt").read_bytes().replace(b"\n", b" \r\n")
    )
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; } message New { int32 b = 1; int32 c = 2; }')
    project.run_script(script)
    failures = project.cli("check", "--baseline", "baseline.txt", status=1).stdout.splitlines()[:-1]
    assert [line.partition(" is ")[0] for line in failures] == ["FAIL message New", "FAIL method M.Builder.clear_a"]


def test_a_java_baseline_accepts_its_own_run_and_no_other_file_is_overwritten(project, runs):
    project.cli("check", runs / "java", "--update-baseline", "baseline.txt")
    project.cli("check", runs / "java", "--baseline", "baseline.txt", "--strict-new-methods")
    project.write("notes.txt", "mine")
    assert "left alone" in project.error("check", runs / "java", "--update-baseline", "notes.txt")
    project.write("baseline.txt", "<<<<<<< HEAD\n")
    assert "baseline.txt:1: an unresolved merge conflict" in project.error(
        "check", runs / "java", "--baseline", "baseline.txt"
    )


def encoder(*keywords, above=""):
    return f"{above}import shop_pb2\ndef encode():\n    return shop_pb2.Order({', '.join(keywords)})\nencode()"


def test_a_site_is_known_by_function_and_field_and_annotated_on_its_line(project):
    project.with_pb2().run_script(encoder("id='a'", "note='b'"), options=["-o", "old"])
    as_if_mutated(project.path / "old", unasserted=["note"])
    assert "1 unasserted site" in project.cli("check", "old", "--update-baseline", "b.txt").stdout
    project.run_script(encoder("id='a'", "note='b'", above="import os\n"), options=["-o", "plain"])
    for name, unasserted in (("moved", ["note"]), ("worse", ["note", "id"])):
        shutil.copy(project.path / "plain", project.path / name)
        as_if_mutated(project.path / name, unasserted)
    for baseline in ("b.txt", "old"):
        for run in (["moved"], ["plain", "--only", "run"]):
            assert "tightened" not in project.cli("check", *run, "--baseline", baseline).stdout
        (failure,) = failures(project, "worse", "--baseline", baseline)
        assert failure.startswith("the write of shop.Order.id in encode is unasserted") and "(script.py:4)" in failure
    for arguments in (["--baseline", "b.txt"], ["--min", "asserted=100"]):
        output = project.cli("check", "worse", *arguments, status=1, env={"GITHUB_ACTIONS": "true"}).stdout
        assert "::error file=script.py,line=4," in output
    both = ("--baseline", "b.txt", "--min", "asserted=100")
    assert project.cli("check", "worse", *both, status=1, env={"GITHUB_ACTIONS": "true"}).stdout.count("line=4,") == 1
    for arguments in (["--baseline", "b.txt"], ["--min", "asserted=1"]):
        assert "`protocov run --mutate -- COMMAND`" in project.error("check", "plain", *arguments)


def test_a_quick_run_keeps_what_a_thorough_one_wrote_in_the_baseline(project):
    project.with_pb2().run_script(encoder("id='a'", "note='b'", "cents=1"), options=["-o", "plain"])
    for name, verdicts in (("whole", (["note"], [])), ("partial", ([], ["note", "id"]))):
        shutil.copy(project.path / "plain", project.path / name)
        as_if_mutated(project.path / name, *verdicts)
    edited(project.path / "partial", lambda run: run.scope.omit("mutate", "shard", ["1/2"]))
    project.cli("check", "whole", "--update-baseline", "b.txt")
    before = (project.path / "b.txt").read_text()
    for run in ("plain", "partial"):
        project.cli("check", run, "--update-baseline", "b.txt")
        assert (project.path / "b.txt").read_text() == before


def test_a_baseline_judges_only_what_it_measured(project):
    project.with_pb2().run_script(encoder("id='a'", "note='b'"), options=["-o", "old"])
    project.cli("check", "old", "--update-baseline", "b.txt")
    lines = (project.path / "b.txt").read_text().splitlines(keepends=True)
    project.write("format-1.txt", "".join(line for line in lines if line.startswith("field")))
    project.run_script(encoder("id='a'", "note=''", "cents=0"), options=["-o", "new"])
    as_if_mutated(project.path / "new", unasserted=["id", "note", "cents"])
    (failure,) = failures(project, "new", "--baseline", "b.txt")
    assert failure.startswith("field shop.Order.note is only ever the default")
    output = project.cli("check", "new", "--baseline", "format-1.txt").stdout
    assert "does not judge forgotten fields, left-out fields, misused fields, unasserted sites, " in output
    assert "Add them with `protocov check --update-baseline format-1.txt`" in output


def test_a_baseline_accepts_what_audit_found_and_never_a_failed_test(project, runs):
    def with_losses(name, audited, *fields):
        findings = tuple(Difference(each, "dropped", "1", "unset", f"shop.Order.{each}") for each in fields)
        note = Difference("gift", "not_carried", "True", "unset", severity="note")
        verdict = Verdict(
            "shop.Order", "Order", "failed", to_proto="app:f", audited=audited, findings=(*findings, note)
        )
        as_if_audited(shutil.copy(runs / "pb2", project.path / name), verdict)

    with_losses("today", True, "note")
    with_losses("later", True, "note", "cents")
    with_losses("tested", False, "note")
    assert len(failures(project, "today")) == 1
    project.cli("check", "today", "--update-baseline", "b.txt")
    project.cli("check", "today", "--baseline", "b.txt")
    assert ["Order.cents loses data" in each for each in failures(project, "later", "--baseline", "b.txt")] == [True]
    assert ["Order.note loses data" in each for each in failures(project, "tested", "--baseline", "b.txt")] == [True]


def test_github_gets_the_ten_annotations_that_matter(project):
    script = TOUCH["with_builders"] + "touch('id', 'a')\n"
    project.with_builders().run_script(script + "touch('note', 'a')")
    project.cli("check", "--update-baseline", "b.txt")
    project.write("protocov.toml", 'rules = [{element = "method", minimum = "100%"}]')
    project.run_script(script)
    output = project.cli("check", "--baseline", "b.txt", status=1, env={"GITHUB_ACTIONS": "true"}).stdout
    annotations = [line for line in output.splitlines() if line.startswith("::error")]
    assert len({line.partition(",title")[0] for line in annotations}) == len(annotations) == 10
    assert "field shop.Order.note is untested" in annotations[0]


def test_a_module_that_is_no_longer_loaded_fails_while_it_is_in_the_project(project):
    project.with_pb2().write(
        "extra.proto", 'syntax = "proto3"; package t; message T { int32 a = 1; E e = 2; } enum E { Z = 0; }'
    )
    project.protoc("--python_out=.", "extra.proto")
    project.write("old_copy/shop_pb2.py", (project.path / "shop_pb2.py").read_bytes())
    project.run_script("import shop_pb2, extra_pb2; extra_pb2.T(a=1)", options=["-o", "old"])
    project.cli("check", "old", "--update-baseline", "b.txt")
    lines = (project.path / "b.txt").read_text().splitlines(keepends=True)
    project.write("format-1.txt", "".join(line for line in lines if line.startswith("field")))
    project.run_script("import shop_pb2")
    for baseline in ("b.txt", "format-1.txt", "old"):
        (failure,) = failures(project, "--baseline", baseline)
        assert failure.startswith("t.T is never loaded") and "(extra_pb2.py)" in failure
    assert "tightened" not in project.cli("check", "--baseline", "b.txt", status=1).stdout
    diff = project.cli("diff", "old").stdout
    assert "no longer loaded" in diff and diff.count("t.T") == 1 and "removed" not in diff

    project.write("excluded.toml", 'exclude = [{message = "t.*", reason = "retired"}]')
    assert "matches nothing" not in project.cli("check", "--baseline", "b.txt", "--config", "excluded.toml").stderr
    (project.path / "extra_pb2.py").unlink()
    project.run_script("import shop_pb2")
    project.cli("check", "--baseline", "b.txt")
    assert "removed" in project.cli("diff", "old").stdout


def test_one_fault_that_audit_found_through_several_converters_counts_once(project, runs):
    def through(message, field):
        finding = Difference(field, "dropped", "'a'", "unset", "shop.Address.zip", path="app.py", line=7)
        return Verdict(
            f"shop.{message}", message, "failed", to_proto=f"app:{message}", audited=True, findings=(finding,)
        )

    inner, outer = through("Address", "zip"), through("Order", "address.zip")
    for name, verdicts in (("today", [inner]), ("later", [outer, inner])):
        as_if_audited(shutil.copy(runs / "pb2", project.path / name), *verdicts)
    assert [each["name"] for each in gaps(project, "later") if each["kind"] == "lost"] == ["shop.Address.zip"]
    assert len(failures(project, "later")) == 1
    project.cli("check", "later", "--baseline", "today")
