"""Runs, settings and baselines that change under a running dashboard."""

import contextlib
import json
import random

import pytest
from dashboard_support import Dashboard, audited_run, built_run, info, named, traced_run

from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import Scope
from protocov.dashboard.library import Library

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


@pytest.mark.parametrize("limit", ["1%", "99%"])
def test_a_verdict_has_every_caveat_and_violation_of_check(project, limit):
    dashboard = Dashboard(project, traced_run())
    project.cli("check", "runs", "--update-baseline", "base.txt")
    dashboard.add(audited_run())
    project.write("protocov.toml", f'baseline = "base.txt"\nfail_under = "{limit}"')
    checked = json.loads(project.cli("check", "runs", "--format", "json", status=None).stdout)
    said = [*checked["notes"], *(each["text"] for each in checked["violations"])]
    assert "does not judge" in said[0]
    shown = dashboard.open("/").text.replace(f"{project.path}/", "")
    assert [each for each in said if each.replace("`", "") not in shown] == []


def test_a_run_that_the_project_has_outgrown_is_refused_as_check_refuses_it(project):
    dashboard = Dashboard(project, traced_run())
    dashboard.folder.rename(project.path / ".protocov")
    with contextlib.chdir(project.path):
        dashboard.library = Library([])
    assert "Gate passed" in dashboard.open("/").text
    project.write("shop/convert.py", "changed = True")
    assert "shop/convert.py has changed since" in project.error("check")
    assert "The gate cannot judge this run. shop/convert.py has changed since" in dashboard.open("/").text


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
    copied = dashboard.open(f"/messages?q=order&run={first.followed}")
    assert (copied.followed, copied.rows()) == ("", first.rows())
    assert all(first.followed in link for label, link in copied.links if label != "Show the newest")
    newest = dashboard.open(copied.link("Show the newest"))
    assert (newest.followed[:6], [each.split()[0] for each in newest.names()], newest.rows()[0][1]) == (
        "second",
        ["shop.Order"],
        "1 of 5",
    )


def test_an_address_never_shows_another_run_that_took_its_name(project):
    dashboard = Dashboard(project, traced_run("last"))
    address = f"/?run={dashboard.open('/').followed}"
    dashboard.add(better_run("last"))
    gone = dashboard.open(address)
    assert "is not here any more" in gone.text
    assert "75.0%" in dashboard.open(gone.link("Show the newest run")).text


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
    assert "is truncated" in project.error("check", "runs")
    text = dashboard.open("/").text
    assert "The newest run cannot be read, so this is an older one." in text
    assert "The gate cannot judge this run." in text and "Gate passed" not in text
    assert "Gate passed" in dashboard.open("/?run=traced").text
    assert "is truncated" in dashboard.open("/?run=newer").text
