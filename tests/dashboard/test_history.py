"""History compares like with like, and Compare shows what `diff` does."""

import sys

import pytest
from dashboard_support import HOSTILE, Dashboard, audited_run, go_run, info, named, traced_run

from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import DESELECTED, OUTSIDE, SHARD, SINCE, UNREAD, Scope
from support import FIXTURES, PARCEL


def run_with(label, *fields):
    run = traced_run(label)
    for name in fields:
        named(run, f"shop.Order.{name}").add_use("set")
    return run


def empty_run(label):
    return Run(info(label), Scope({"run"}))


def lines(figure):
    return {trace["name"]: dict(zip(trace["x"], trace["y"], strict=True)) for trace in figure["data"]}


def has_a_change(page):
    return "▲" in page.text or "▼" in page.text


PARTIAL = {
    "exit status 2": lambda run: setattr(run.info, "exit_code", 2),
    "interrupted": lambda run: setattr(run.info, "interrupted", True),
    "some tests were left out": lambda run: run.scope.omit("run", DESELECTED, ["test_a"]),
    "changed since main": lambda run: run.scope.omit("run", SINCE, ["main"]),
    "shard 1 of 2": lambda run: run.scope.omit("run", SHARD, ["1/2"]),
    "could not read a.py": lambda run: run.scope.omit("run", UNREAD, ["a.py"]),
    "nothing was measured": lambda run: run.schemas.clear(),
}


@pytest.mark.parametrize("why", PARTIAL)
def test_a_partial_run_is_marked_and_makes_no_rise_or_fall(project, why):
    first, partial = traced_run("first"), run_with(HOSTILE.replace("/", ""), "coupon", "item")
    PARTIAL[why](partial)
    dashboard = Dashboard(project, first, partial)
    history = dashboard.open("/history")
    assert why in history.names()[0] and lines(history.figures[0])["Fields"] == {0: 62.5}
    assert not has_a_change(history) and not has_a_change(dashboard.open("/"))
    assert "<img" not in str(history.figures)
    dashboard.add(run_with("last", "coupon"))
    (trend,) = map(lines, dashboard.open("/history").figures)
    assert (trend["Fields"], list(trend["Partial run, left out"])) == ({0: 62.5, 2: 75}, [1])
    assert "Fields 75.0% ▲ 12.5 pt" in dashboard.open("/").text
    assert "changes are since first" in dashboard.open("/").text


def test_real_runs_that_fail_to_collect_or_choose_tests_make_no_change(project):
    project.with_pb2().write(
        "test_a.py", "import shop_pb2\ndef test_id(): shop_pb2.Order(id='a')\ndef test_other(): pass"
    )
    pytest_ = (sys.executable, "-m", "pytest", "-p", "no:dash")
    broken = project.write("test_b.py", "import missing")
    project.run(*pytest_, options=["-o", "runs/broken.protocov"], status=2)
    broken.unlink()
    project.run(*pytest_, options=["-o", "runs/whole.protocov"])
    project.run(*pytest_, "-k", "other", options=["-o", "runs/chosen.protocov"])
    dashboard = Dashboard(project)
    assert ["Partial" in each for each in dashboard.open("/history").names()] == [True, False, True]
    assert not any(has_a_change(dashboard.open(each)) for each in ("/", "/?run=whole", "/history"))


def test_each_kind_of_run_has_its_own_trend_and_each_row_says_what_made_it(project):
    first = traced_run()
    mutated = [run_with("mutated"), run_with("mutated again", "item")]
    for run in mutated:
        run.scope.kinds.add("mutate")
    page = Dashboard(project, first, *mutated, audited_run(), run_with("last", "coupon", "item")).open("/history")
    assert [row[1] for row in page.rows()] == [
        "run · Traced",
        "run + audit · Traced round trips: 1 failed, 1 passed, 1 skipped",
        *["run + mutate · Traced"] * 2,
        "run · Traced",
    ]
    assert "last.protocov" in page.names()[0]
    assert [lines(each)["Fields"] for each in page.figures] == [{0: 62.5, 1: 87.5}, {0: 62.5, 1: 75}]


def test_unrelated_reports_are_not_compared_unless_asked(project):
    for name, report in (("a", PARCEL / "a.xml"), ("till", FIXTURES / "till" / "jacoco.xml")):
        project.cli("import", report, "-o", f"runs/{name}.protocov")
    dashboard = Dashboard(project)
    assert not has_a_change(dashboard.open("/")) and not has_a_change(dashboard.open("/history"))
    assert "No earlier run measured what this one did" in dashboard.open("/compare").text
    assert "did not measure the same things" in dashboard.open("/compare?base=a").text
    project.cli("import", PARCEL / "a.xml", "-o", "runs/again.protocov")
    assert "(a.protocov) to" in dashboard.open("/compare").text


def test_a_run_with_source_is_not_compared_with_one_without(project):
    project.with_builders().write("app/code.py", "def used():\n    return 1\n")
    script = "import app.code, gen.shop_builders; app.code.used()"
    project.run_script(script, options=["--source", "app", "-o", "runs/with.protocov"])
    project.run_script(script, options=["-o", "runs/without.protocov"])
    dashboard = Dashboard(project)
    assert not has_a_change(dashboard.open("/"))
    assert "No earlier run measured what this one did" in dashboard.open("/compare").text


def test_a_run_that_was_not_asked_to_look_at_a_message_is_not_compared_with_one_that_was(project):
    whole, narrowed, shrunk = traced_run("whole"), traced_run("narrowed"), traced_run("shrunk")
    for run in (narrowed, shrunk):
        run.schemas[0].messages.pop()
    narrowed.scope.omit("run", OUTSIDE, ["shop.Tag"])
    assert not has_a_change(Dashboard(project, whole, narrowed).open("/"))
    (project.path / "runs" / "narrowed.protocov").unlink()
    assert has_a_change(Dashboard(project, shrunk).open("/"))


def test_compare_has_every_line_of_diff_and_leaves_the_tab_on_the_newest(project):
    project.write("protocov.toml", '[[exclude]]\nfield = "count"\nreason = "always one"')
    dashboard = Dashboard(project, run_with("old", "coupon"), run_with("new", "item"), audited_run("newest"))
    page = dashboard.open(dashboard.open("/history").link("Compare"))
    assert page.followed.startswith("newest")
    printed = project.cli("diff", "runs/old.protocov", "runs/new.protocov").stdout.splitlines()
    assert len(printed) > 20
    assert all(" ".join(line.split()) in page.text for line in printed if not line.startswith("---"))


def test_a_comparison_that_is_backwards_or_whose_base_is_gone_says_so(project):
    dashboard = Dashboard(project, run_with("old", "coupon"), traced_run("new"))
    swap = dashboard.open("/compare?base=new&run=old").link("Swap them")
    assert dashboard.open(swap).rows()[0] == ["Fields", "75.0%", "6 of 8", "62.5%", "5 of 8", "-12.5 pt"]
    (dashboard.folder / "old.protocov").unlink()
    assert "is not here any more" in dashboard.open("/compare?base=old").text


@pytest.mark.parametrize(("base", "refusal"), [("go", "have nothing to compare"), ("empty", "is empty")])
def test_it_refuses_what_diff_refuses(project, base, refusal):
    dashboard = Dashboard(project, go_run(), empty_run("empty"), traced_run())
    assert refusal in project.error("diff", f"runs/{base}.protocov", "runs/traced.protocov")
    for address in (f"/compare?base={base}", f"/compare?base=traced&run={base}"):
        assert refusal in dashboard.open(address).text
        assert dashboard.open(address).rows() == []
