"""Runs, settings and baselines that change under a running dashboard."""

import random

import pytest
from dashboard_support import Dashboard, built_run, go_run, info, named, traced_run

from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import Scope

PAGE_BYTES = 4096


def better_run(label):
    run = traced_run(label)
    named(run, "shop.Order.coupon").add_use("set")
    return run


def test_the_verdict_is_checks_as_the_settings_change(project):
    dashboard = Dashboard(project, traced_run())
    for settings, status, verdict in (
        ("", 0, "Gate passed, but it has no limits yet."),
        ('fail_under = "70%"', 1, "Gate failed: 1 violation."),
        ('fail_under = "70%"\n[[exclude]]\nfield = "coupon"\nreason = "unused"', 0, "Gate passed: 1 limit."),
        ("fail_under = [", 2, "is not valid TOML"),
    ):
        stamp = dashboard.library.stamp()
        project.write("protocov.toml", settings)
        assert verdict in project.cli("check", "runs", status=status).output
        assert verdict in dashboard.open("/").text
        assert "--" not in dashboard.open("/").text
        assert (dashboard.library.stamp() != stamp) == bool(settings)


def test_the_verdict_follows_the_baseline(project):
    dashboard = Dashboard(project, better_run("first"))
    project.cli("check", "runs", "--update-baseline", "base.txt")
    project.write("protocov.toml", 'baseline = "base.txt"')
    dashboard.add(traced_run("second"))
    assert "Gate failed: 1 violation." in dashboard.open("/").text
    stamp = dashboard.library.stamp()
    project.cli("check", "runs", "--update-baseline", "base.txt")
    assert dashboard.library.stamp() != stamp
    assert "Gate passed: the baseline." in dashboard.open("/").text
    assert "Run protocov check --update-baseline" in dashboard.open("/?run=first").text


def test_it_waits_for_the_first_run(project):
    dashboard = Dashboard(project)
    dashboard.folder.rmdir()
    assert "There is no run in" in dashboard.open("/").text
    dashboard.add(traced_run())
    assert dashboard.open("/").title == "Overview"


def test_an_empty_run_is_not_called_tested(project):
    dashboard = Dashboard(project, Run(info("empty"), Scope({"run"})))
    assert "an empty gate never passes" in dashboard.open("/").text
    assert all("Nothing was measured." in dashboard.open(address).text for address in ("/", "/gaps"))


def test_an_address_keeps_its_run_and_offers_the_newest(project):
    dashboard = Dashboard(project, traced_run("first"))
    first = dashboard.open("/messages?q=order")
    dashboard.add(better_run("second"))
    copied = dashboard.open(first.address)
    assert (first.follows, copied.follows, copied.rows()) == (True, False, first.rows())
    newest = dashboard.open(copied.link("Show the newest"))
    assert (newest.follows, newest.names(), newest.rows()[0][1]) == (True, ["shop.Order"], "1 of 5")


def test_an_address_never_shows_another_run_that_took_its_name(project):
    dashboard = Dashboard(project, traced_run("last"))
    address = dashboard.open("/").address
    dashboard.add(better_run("last"))
    gone = dashboard.open(address)
    assert "is not here any more" in gone.text
    assert "75.0%" in dashboard.open(gone.link("Show the newest run")).text


def test_runs_of_one_second_are_told_apart(project):
    runs = traced_run("a"), traced_run("b")
    dashboard = Dashboard(project)
    dashboard.add(*runs)
    assert all(run.info.id[:6] in dashboard.open("/").header for run in runs)
    assert all(run.info.id[:6] in dashboard.open("/history").text for run in runs)


@pytest.mark.parametrize("shown", ["old", "new"])
def test_history_compares_the_older_with_the_newer(project, shown):
    dashboard = Dashboard(project, better_run("old"), traced_run("new"))
    page = dashboard.open(dashboard.open(f"/history?run={shown}").link("Compare"))
    assert page.rows()[0] == ["Fields", "75.0%", "6 of 8", "62.5%", "5 of 8", "-12.5 pt"]


def test_a_comparison_that_is_backwards_says_so(project):
    dashboard = Dashboard(project, better_run("old"), traced_run("new"))
    swapped = dashboard.open(dashboard.open("/compare?base=new&run=old").link("Swap them"))
    assert swapped.rows()[0][-1] == "-12.5 pt"


def test_a_comparison_says_when_its_base_is_gone(project):
    dashboard = Dashboard(project, traced_run("oldest"), better_run("old"), traced_run("new"))
    opened = dashboard.open("/compare")
    assert not opened.follows
    (dashboard.folder / "old.protocov").unlink()
    page = dashboard.open(opened.address)
    assert "is not here any more" in page.text
    assert page.rows() == []


@pytest.mark.parametrize(("base", "refusal"), [("go", "have nothing to compare"), ("empty", "is empty")])
def test_it_refuses_what_diff_refuses(project, base, refusal):
    dashboard = Dashboard(project, go_run(), Run(info("empty"), Scope({"run"})), traced_run())
    assert refusal in project.error("diff", f"runs/{base}.protocov", "runs/traced.protocov")
    for address in (f"/compare?base={base}", f"/compare?base=traced&run={base}"):
        assert refusal in dashboard.open(address).text
        assert dashboard.open(address).rows() == []
    assert "No earlier run measured what this one did" in dashboard.open("/compare").text


def test_a_run_with_any_page_zeroed_is_listed_as_damaged_and_affects_no_other(project):
    middle = built_run("middle")
    middle.files[0].text = pack(random.Random(1).randbytes(3 * PAGE_BYTES).hex())
    dashboard = Dashboard(project, built_run("first", ran=("set_id",)), middle, built_run("last"))
    path = dashboard.folder / "middle.protocov"
    whole = path.read_bytes()
    for start in range(0, len(whole), PAGE_BYTES):
        path.write_bytes(whole[:start] + bytes(PAGE_BYTES) + whole[start + PAGE_BYTES :])
        history = dashboard.open("/history")
        assert [name.split()[0] for name in history.names()] == ["last", "first"], start
        assert "Cannot be read" in history.text
    assert "changes are since first" in dashboard.open("/").text


def test_a_damaged_newest_run_is_not_passed_over_in_silence(project):
    dashboard = Dashboard(project, traced_run())
    project.write("runs/newer.protocov", (dashboard.folder / "traced.protocov").read_bytes()[:5000])
    assert "The newest run cannot be read, so this is an older one." in dashboard.open("/").text
    assert "is truncated" in dashboard.open("/?run=newer").text
