"""What only a browser can show: the callbacks, the scripts and the layout. What pages say is tested without one.

Each browser is started once, and all but one test share a server and its static report.
"""

import csv
import shutil
from urllib.parse import parse_qsl, urlsplit

import pytest
from browser import BROWSERS, launched, serving, until
from dashboard_support import HOSTILE, ODD, Dashboard, audited_run, built_run, named, traced_run
from selenium.webdriver import Keys

from support import Project

pytestmark = pytest.mark.xdist_group("browser")
NAMES, TOTAL = ".grid tbody td:first-child a", "tfoot .bar"
LONG = "GetApplicationAttemptContainerResourceUsageReportResponseProto"


def whole_run():
    """It has something for every page, with long names and with a user's markup."""
    run, built = audited_run("whole"), built_run()
    run.files, run.schemas = built.files, run.schemas + built.schemas
    order, item = run.files[0].classes
    order.methods[3].display = f"set_item({LONG}.Builder, {LONG})"
    item.name = f"{LONG}.Builder"
    order.methods[2].display = f"set_note({HOSTILE}<b>)"
    for status in ("FAILED_PRECONDITION", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED"):
        named(run, "shop.Orders.Place").add_use("failed", status)
    run.info.command += [HOSTILE]
    return run


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("served"))
    earlier = traced_run("an earlier run, with a long label " * 3)
    named(earlier, "shop.Order.coupon").add_use("set")
    dashboard = Dashboard(project, earlier, whole_run())
    project.cli("report", "runs", "--format", "html", "-o", "report.html")
    with serving(project, "runs") as dashboard.url:
        yield dashboard


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    with launched(request.param, tmp_path_factory.mktemp("downloads")) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """Fails the test on an error in a script, on a user's markup, and on a request to another host."""
    yield browser
    assert browser.run("return errors") == []
    assert browser.run("return document.querySelector('img')") is None
    loaded = browser.run("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(each.startswith(("http://127.0.0.1:", "data:")) for each in loaded)


@pytest.fixture(params=["app", "report"])
def either(request, dashboard):
    """What an address comes after, in the app and in the static report opened from disk."""
    return dashboard.url if request.param == "app" else report(dashboard)


def report(dashboard):
    return f"{(dashboard.project.path / 'report.html').as_uri()}#"


def query(tab):
    url = urlsplit(tab.driver.current_url)
    found = dict(parse_qsl(urlsplit(url.fragment).query if url.scheme == "file" else url.query))
    return {key: value for key, value in found.items() if key != "run"}


def value(tab, box):
    return lambda: tab.find(box).get_property("value")


def test_the_sort_and_the_filters_live_in_the_address(tab, either):
    tab.open(f"{either}/code/shop/Order.Builder", "Order.Builder")
    tab.click("#filter")
    tab.type("_ID")
    tab.click("thead a", "Element")  # before the page has caught up with the typing
    tab.shows(NAMES, ["get_id()", "set_id(str)"])
    tab.click("thead a", "Element")
    tab.shows(NAMES, ["set_id(str)", "get_id()"])
    tab.click("#controls input")
    tab.shows("[data-nothing]", True)
    assert query(tab) == {"q": "_ID", "sort": "-name", "untested": "1"}
    tab.driver.back()
    tab.shows(NAMES, ["set_id(str)", "get_id()"])
    until(lambda: tab.find("#controls input").is_selected(), False)
    shared = tab.driver.current_url
    tab.click(NAMES, "get_id")
    tab.shows("tr.target td:nth-child(2)", ["def get_id(self, value):"])
    tab.driver.back()
    for _ in range(2):
        tab.shows(NAMES, ["set_id(str)", "get_id()"])
        until(value(tab, "#filter"), "_ID")
        tab.open(shared, "Order.Builder")


def test_search_works_from_the_keyboard_again_and_again(tab, either):
    tab.open(f"{either}/gaps", "Gaps")
    tab.type("/", "shop.Orders/Watch", Keys.ENTER)
    assert tab.find("tr.target").get_attribute("id") == "shop.Orders.Watch"
    tab.type("/", "clear_sku(str)", Keys.ENTER)
    tab.shows("tr.target td:nth-child(2)", ["def clear_sku(self, value):"])
    tab.type("/", "note")
    until(lambda: tab.texts(".results a")[:1], ["shop.Order.note"])
    tab.type("/")  # inside a name it is a letter like any other
    until(value(tab, "#search"), "note/")
    tab.type(*[Keys.BACKSPACE] * 5, "status")
    until(lambda: tab.texts(".results a")[:2], ["shop.Status", "shop.Status"])
    tab.type(*[Keys.DOWN] * 3, Keys.ENTER)
    tab.shows("h1", ["shop.Tag.status"])


def test_a_chart_keeps_the_sort_and_a_download_has_what_was_just_typed(tab, dashboard):
    tab.open(f"{dashboard.url}/code", "Code")
    tab.click(".tabs label", "Methods")
    tab.shows("thead th:nth-child(2)", ["Class"])
    tab.click("thead a", "Element")
    until(lambda: tab.texts(NAMES)[0], "clear_sku()")
    tab.point_at(".chart .point path")
    until(lambda: len(tab.texts(NAMES)), 4)
    assert query(tab) == {"show": "methods", "sort": "name", "operation": "set"}
    tab.choose(".menu.operation", "Any operation")
    until(lambda: len(tab.texts(NAMES)), 7)
    tab.click("#filter")
    tab.type("sku")
    tab.click("#download")
    file = tab.downloads / "methods.csv"
    until(lambda: [row["name"] for row in csv.DictReader(file.read_text().splitlines())] if file.exists() else [], ["clear_sku", "get_sku", "set_sku"])  # fmt: skip


def test_a_click_in_one_of_explores_charts_narrows_the_others(tab, dashboard):
    tab.open(f"{dashboard.url}/explore", "Explore")
    tab.point_at(".chart .slice", "onerror", clicks=False)
    until(lambda: HOSTILE in "".join(tab.texts(".hovertext")))
    tab.point_at(".chart .scatterlayer .point:last-child")
    tab.shows(".chip b", ["shop.Order"])
    tab.shows(".chart:nth-child(2) .ytick", ["item", "note", "id"])
    until(lambda: "shop" not in tab.texts(".slicetext"))
    tab.point_at(".chart .heatmap-label", "0/2")
    until(lambda: query(tab), {"message": "shop.Order", "field": "item", "kind": "set"})
    until(lambda: len(tab.texts(NAMES)), 1)
    tab.driver.refresh()
    tab.watch("Explore")
    tab.click("a", "Show everything")
    until(lambda: len(tab.texts(NAMES)), 7)
    tab.point_at(".chart .slice", "Builder.get_sku")
    tab.shows("tr.target td:nth-child(2)", ["def get_sku(self, value):"])
    tab.driver.back()
    tab.point_at(".chart .slice", "shop", at=(0.5, 0.04))
    tab.shows(".chip b", ["shop"])
    until(lambda: len(tab.texts(".slice")), 10)


def test_nothing_is_cut_off_on_a_laptop_or_a_phone(tab, dashboard):
    earlier = list(dashboard.open("/").runs)[-1]
    addresses = {(each.count("/"), each.split("/")[1][:4]): each for each in dashboard.crawl() if "run=" not in each}
    addresses = [*addresses.values(), "/code?show=methods", f"/compare?base={earlier}"]
    # These may scroll in a box of their own.
    is_cut_off = """return [...document.querySelectorAll('header *, main *')]
        .filter(e => e.checkVisibility() && !e.closest('svg, .source, .matrix:not(.rpcs), .converter, pre, .label, .dash-dropdown-value'))
        .filter(e => e.getBoundingClientRect().right > document.documentElement.clientWidth + 1).map(e => e.outerHTML.slice(0, 80))"""
    for width in (1280, 390):
        tab.open(f"{dashboard.url}/search", "Search", width)
        for address in addresses:
            tab.run("protocov.go(protocov.parse(arguments[0]))", address)
            tab.shows("h1", [dashboard.open(address).title])
            until(lambda: tab.run(is_cut_off), [])
    until(lambda: tab.find("#runs button").size["width"] > 340)


def test_a_tab_follows_new_runs_and_a_link_keeps_its_own(tab, project):
    dashboard = Dashboard(project, traced_run("first"), traced_run("second"))

    def record(label, *fields):
        run = traced_run(label)
        for name in fields:
            named(run, f"shop.Order.{name}").add_use("set")
        dashboard.add(run)

    with serving(project, "runs") as url:
        tab.open(f"{url}/messages?q=order", "Messages")
        tab.shows(TOTAL, ["2 of 5"])
        copied = tab.driver.current_url
        tab.click("nav a", "History")
        tab.click("tbody a", "Compare")
        tab.shows("h1", ["Compare"])
        record("third", "coupon")
        tab.shows("#runs button", ["Newest: third"])
        tab.run("history.go(-2)")
        tab.shows(TOTAL, ["1 of 5"])
        tab.open(copied, "Messages")
        tab.shows(TOTAL, ["2 of 5"])
        tab.choose("#runs", "Newest")
        tab.shows(TOTAL, ["1 of 5"])
        tab.driver.refresh()
        tab.watch("Messages")
        tab.shows("#runs button", ["Newest: third"])
    assert "is not answering" in tab.find("#offline").text
    record("fourth", "coupon", "item")
    with serving(project, "runs", port=url.rpartition(":")[2]):
        tab.shows(TOTAL, ["0 of 5"])
        tab.shows("#offline", [])
        shutil.rmtree(dashboard.folder)
        tab.shows(".empty code", ["protocov run -- pytest"])
        tab.run("errors.length = 0")  # the requests that failed


def test_back_returns_to_the_same_place(tab, either):
    tab.open(f"{either}/gaps?all=1", "Gaps")
    link = tab.run("const link = [...document.querySelectorAll('.gap a')].at(-1); link.scrollIntoView(); return link")
    scrolled = tab.run("return scrollY")
    assert scrolled > 200
    link.click()
    until(lambda: tab.texts("h1") != ["Gaps"])
    tab.driver.back()
    tab.shows("h1", ["Gaps"])
    until(lambda: tab.run("return scrollY"), scrolled)


def test_the_static_report_filters_sums_and_sorts_as_the_app_does(tab, dashboard):
    for address in (
        "/messages?q=shop.+a&sort=name",
        "/messages?q=r&sort=field-ratio",
        "/code/shop/Order.Builder?q=SET_+t(int)&sort=-name",
    ):
        served = dashboard.open(address)
        tab.open(report(dashboard) + address, served.title)
        until(lambda: sorted(tab.texts(".grid tbody td:first-child")), sorted(served.names()))
        assert tab.texts(".grid tbody td:first-child")[0] == served.names()[0]
        assert tab.texts("tfoot td") == served.rows("tfoot")[0]
        missed = "return document.querySelector('.chart > div').data?.[1].y.reduce((a, b) => a + b)"
        until(lambda: tab.run(missed), sum(served.figures[0]["data"][1]["y"]))  # noqa: B023


def test_the_static_report_has_a_page_for_a_wrong_address_and_closes_its_dialog(tab, dashboard):
    tab.open(f"{report(dashboard)}/messages/shop.Nothing", "Nothing to show")
    for address, title in (("/%ZZ", "Nothing to show"), ("/", "Overview"), ("/explore", "Explore")):
        tab.run("location.hash = arguments[0]", address)
        tab.shows("h1", [title])
    tab.point_at(".chart .slice", "Builder.set_id")
    tab.click("[data-tests]", "4 tests")
    until(lambda: tab.texts("dialog li")[:1], [ODD])
    tab.driver.back()
    tab.shows("h1", ["Explore"])
    assert tab.texts("dialog") == []
