"""What only a browser can show: the scripts and the layout. What pages say is tested without one."""

import pytest
from browser import chromium, serving
from dashboard_support import ODD, Dashboard, audited_run, built_run, named, traced_run
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("demo")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a dialog, or a request to another host."""
    opened, problems = browser.new_page(viewport={"width": 1440, "height": 900}), []
    opened.on("console", lambda message: message.type == "error" and problems.append(message.text))
    opened.on("pageerror", lambda error: problems.append(str(error)))
    opened.on("dialog", lambda dialog: problems.append("dialog") or dialog.dismiss())
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    opened.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
    opened.problems = problems
    yield opened
    opened.close()
    assert problems == []


def whole_run():
    """With something for every page."""
    run, built = audited_run(), built_run()
    run.files, run.schemas = built.files, run.schemas + built.schemas
    return run


def click(page, name, title=None):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page.locator("h1")).to_have_text(title or name)


def names(page):
    return page.locator(".grid tbody tr:visible td:first-child")


def test_clicking_down_to_the_untested_builder_and_back(page, demo):
    with serving(demo) as address:
        page.goto(address)
        expect(page.locator(".top-gaps li").first).to_contain_text("priority")
        tiles = page.locator("#chart .slice", has_text="missed")
        expect(tiles).to_have_count(12)
        tiles.first.click(force=True)
        expect(page.locator("h1")).to_have_text("ApplicationReportProto.Builder")
        click(page, "hadoop.yarn")
        builder = page.get_by_role("link", name="FederationSubClusterProto.Builder")
        builder.scroll_into_view_if_needed()
        expect(page.locator("thead")).to_be_in_viewport()
        scrolled = page.evaluate("scrollY")
        assert scrolled > 500
        click(page, "FederationSubClusterProto.Builder")
        expect(names(page)).to_have_count(36)
        click(page, "set_sub_cluster_id(str)", "gen/yarn_protos_builders.py")
        expect(page.locator("tr.target")).to_contain_text("def set_sub_cluster_id")
        expect(page.locator("tr.target")).to_be_in_viewport()
        page.evaluate("history.go(-2)")
        expect(page.locator("h1")).to_have_text("hadoop.yarn")
        assert page.evaluate("scrollY") == scrolled


def test_no_page_scrolls_sideways_on_a_phone(page, project):
    dashboard = Dashboard(project, traced_run("an earlier run, with a long label " * 3), whole_run())
    by_title = {shown.title: address for address, shown in dashboard.crawl().items()}
    of_each_kind = {(address.count("/"), address.split("/")[1][:4]): title for title, address in by_title.items()}
    page.set_viewport_size({"width": 390, "height": 800})
    with serving(project, "runs") as url:
        page.goto(url + by_title[ODD])
        expect(page.locator("h1")).to_have_text(ODD)
        for title in of_each_kind.values():
            page.evaluate("address => protocov.go(address)", by_title[title])
            expect(page.locator("h1")).to_have_text(title)
            assert page.evaluate("document.documentElement.scrollWidth") == 390, title


def test_filters_and_search_work_from_the_keyboard_and_live_in_the_url(page, project):
    Dashboard(project, whole_run())
    with serving(project, "runs") as url:
        page.goto(f"{url}/code?show=methods")
        page.get_by_role("link", name="Element").click()
        expect(names(page).first).to_have_text("clear_sku()")
        page.get_by_label("Filter methods").press_sequentially("sku item", delay=60)
        expect(names(page)).to_have_count(3)
        expect(page.get_by_label("Filter methods")).to_be_focused()
        page.get_by_label("Untested only").check()
        expect(names(page)).to_have_count(2)
        page.reload()
        expect(names(page)).to_have_text(["clear_sku()", "get_sku()"])
        page.keyboard.press("/")
        page.keyboard.type("orders shop")
        expect(page.locator(".results a")).to_have_text(["shop.Orders.Place", "shop.Orders.Watch"])
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("tr.target")).to_contain_text("Watch")


def test_a_tab_follows_new_runs_a_link_keeps_its_own_and_a_stopped_server_is_noticed(page, project):
    dashboard, total = Dashboard(project, traced_run("first")), page.locator("tfoot .bar")
    second = traced_run("second")
    named(second, "shop.Order.coupon").add_use("set")
    with serving(project, "runs") as url:
        page.goto(f"{url}/messages?q=order")
        expect(total).to_have_text("2 of 5")
        copied = page.url
        dashboard.add(second)
        expect(total).to_have_text("1 of 5")
        page.goto(copied)
        expect(total).to_have_text("2 of 5")
        page.get_by_label("Run", exact=True).select_option("")
        expect(total).to_have_text("1 of 5")
    page.get_by_label("Run", exact=True).select_option(index=2)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.get_by_label("Run", exact=True)).to_have_value("")
    with serving(project, "runs", port=url.rpartition(":")[2]):
        expect(total).to_have_text("2 of 5")
        expect(page.get_by_role("alert")).to_be_hidden()
        page.goto("about:blank")
    page.problems.clear()  # the requests that failed


def test_the_static_report_filters_sums_and_sorts_as_the_app_does(page, project):
    dashboard = Dashboard(project, whole_run())
    project.cli("report", "runs", "--format", "html", "-o", "report.html")
    report = (project.path / "report.html").as_uri()
    for path, words, sort, title in (
        ("/messages", "shop. a", "name", "Message"),
        ("/messages", "r", "field-ratio", "Cov."),
        ("/code/shop/Order.Builder", "SET_ t", "name", "Element"),
    ):
        served = dashboard.open(f"{path}?q={words}&sort={sort}")
        page.goto(f"{report}#{path}")
        expect(page.locator("h1")).to_have_text(served.title)
        page.locator("[name=q]").fill(words)
        page.get_by_role("button", name=title, exact=True).click()
        assert sorted(names(page).all_text_contents()) == sorted(served.names())
        assert names(page).first.text_content() == served.names()[0]
        expect(page.locator("tfoot td")).to_have_text(served.rows("tfoot")[0])
        expect(page.locator(".pager")).to_contain_text(f"{len(served.names())} row")
        missed = page.evaluate("document.getElementById('figure').data[1].y")
        assert sum(missed) == sum(served.figure["data"][1]["y"])
    page.locator("[name=q]").fill("100")
    expect(page.locator("[data-nothing]")).to_be_visible()
    page.locator("[name=q]").fill("set id")
    page.keyboard.press("Enter")
    expect(page.locator("tr.target")).to_contain_text("def set_id")
    page.get_by_role("link", name="4 tests").first.click()
    expect(page.locator("dialog li")).to_have_count(4)
    expect(page.locator("dialog li").first).to_have_text(ODD)
    page.goto("about:blank")
    page.goto(f"{report}#/search")
    page.locator("[name=q]").fill("sku clear")
    page.keyboard.press("Enter")
    expect(page.locator("tr.target")).to_contain_text("def clear_sku")
