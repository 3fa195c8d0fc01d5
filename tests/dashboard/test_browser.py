"""The dashboard and the static report in a real browser."""

import csv
import http.client
import shutil
import socket

import pytest
from browser import chromium, serving
from playwright.sync_api import expect

from support import FIXTURES, PARCEL, PYTEST, Project, table

HOSTILE = "<img src=x onerror=alert(1)></script>"
MENUS = {
    "python": ["Overview", "Messages", "Code", "Source", "Round trips", "Gaps", "Tests", "History"],
    "pb2": ["Overview", "Messages", "Round trips", "Gaps", "Tests", "History"],
    "java": ["Overview", "Messages", "Code", "Source", "Gaps", "History"],
}
pytestmark = pytest.mark.xdist_group("demo")
expect.set_options(timeout=20_000)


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
    yield opened
    opened.close()
    assert problems == []


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A run of each source, with HTML in every text that a user controls, and a damaged file."""
    project = Project(tmp_path_factory.mktemp("runs"))
    schema = (FIXTURES / "shop.proto").read_text().replace("  string id = 1;", f"  // {HOSTILE}\n  string id = 1;")
    calls = {
        "pb2": "from shop_pb2 import *; Order(id='a', card='c', status=PAID); write, read = (lambda sku: Item(sku=sku)), (lambda item: item.sku)",
        "python": "from gen.shop_builders import *; Order.new_builder().set_id('a'); write, read = (lambda sku: Item.new_builder().set_sku(sku)), Item.get_sku",
    }
    for source, code in calls.items():
        (project.with_pb2 if source == "pb2" else project.with_builders)(schema)
        project.write(
            "test_shop.py",
            f"""
            import pytest
            from protocov.collectors.roundtrip import RoundTrip

            @pytest.mark.parametrize("text", [{HOSTILE!r}])
            def test_trip(text):
                exec({code!r}, globals())
                RoundTrip(Item, write, read, values={{"sku": [text]}}, ignore={{"sku:changed": text}}).verify()
            """,
        )
        project.run(*PYTEST, options=["-o", f"runs/{source}.protocov", "--label", HOSTILE], status=1)
    project.write("java/com/example/parcel/app/Driver.java", f"// {HOSTILE}\n" + "int x = 1;\n" * 70)
    project.write("r.xml", (PARCEL / "a.xml").read_text().replace('name="book"', 'name="&lt;img src=x&gt;"'))
    project.cli("import", "r.xml", "--schema", PARCEL, "--source", "java", "-o", "runs/java.protocov")
    project.write("runs/damaged.protocov", (project.path / "runs" / "java.protocov").read_bytes()[:5000])
    return project


@pytest.fixture(scope="module")
def url(home):
    with serving(home, "runs") as address:
        yield address


def click(page, name, title=None):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page.locator("h1")).to_have_text(title or name)


def names(page):
    return page.locator(".grid tbody td:first-child")


def test_clicking_down_to_the_untested_builder_and_its_source(page, demo):
    with serving(demo) as address:
        page.goto(address)
        expect(page.locator("#top")).to_contain_text("priority")
        for name in ("Code", "hadoop.yarn", "FederationSubClusterProto.Builder"):
            click(page, name)
            expect(page.locator("#chart .bars").first).to_be_attached()
        expect(names(page)).to_have_count(36)
        expect(page.locator("tfoot")).to_contain_text("0%")
        click(page, "set_sub_cluster_id(str)", "gen/yarn_protos_builders.py")
        expect(page.locator("tr.target")).to_contain_text("def set_sub_cluster_id")
        expect(page.locator("tr.target")).to_be_in_viewport()
        expect(page.locator("tr.target + tr")).to_have_class("missed")
        page.go_back()
        expect(page.locator("h1")).to_have_text("FederationSubClusterProto.Builder")


@pytest.mark.parametrize("source", MENUS)
def test_every_page_of_every_source(page, url, source):
    page.set_viewport_size({"width": 800, "height": 900})
    page.goto(f"{url}/?run={source}")
    expect(page.locator("header nav a")).to_have_text(MENUS[source])
    for name in reversed(MENUS[source]):
        click(page, name)
        # Down through each level of tables, as far as they lead.
        for _ in range(3):
            assert page.locator("main img").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 800
            link, title = page.locator("#main .grid tbody a").first, page.locator("h1").text_content()
            if name == "History" or not link.count():
                break
            link.click()
            expect(page.locator("h1")).not_to_have_text(title)
            expect(page.locator("h1")).not_to_have_text("Nothing to show")


def test_the_table_is_jacocos_and_the_url_restores_sort_and_filters(page, url):
    page.goto(f"{url}/code/com.example.parcel.shipping/Shipment.Builder?run=java")
    expected = [
        row["element"] for row in table(PARCEL / "expected-a.tsv") if row["class_display"] == "Shipment.Builder"
    ]
    expect(names(page)).to_have_text(expected)
    page.get_by_role("link", name="Element").click()
    expect(names(page)).to_have_text(sorted(expected, key=str.lower))
    page.get_by_label("Filter methods").press_sequentially("feescents", delay=60)
    expect(names(page)).to_have_count(sum("FeesCents" in name for name in expected))
    expect(page.get_by_label("Filter methods")).to_be_focused()
    page.get_by_label("Any operation").select_option("put")
    expect(names(page)).to_have_count(2)
    page.get_by_label("Untested only").check()
    expect(names(page)).to_have_text(["putAllFeesCents(Map)"])
    page.reload()
    expect(names(page)).to_have_text(["putAllFeesCents(Map)"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert [row["name"] for row in csv.DictReader(download.value.path().read_text().splitlines())] == [
        "putAllFeesCents"
    ]


def test_search_leads_to_the_matrix_and_on_to_the_tests(page, url):
    page.goto(f"{url}/?run=pb2")
    expect(page.locator("h1")).to_have_text("Overview")
    page.keyboard.press("/")
    page.keyboard.type("order.card")
    click(page, "shop.Order.card", "shop.Order")
    expect(page.locator("tr.target")).to_contain_text("card")
    expect(page.locator(".matrix .oneof")).to_have_text("oneof payment")
    expect(page.locator("#field-status + tr .yes")).to_have_text("✓ PAID")
    expect(page.locator("#field-note")).to_contain_text("untouched")
    click(page, "card", "Tests that touch shop.Order.card")
    expect(names(page)).to_have_text([f"test_shop.py::test_trip[{HOSTILE}]"])


def test_a_partly_covered_line_names_its_branch_and_its_tests(page, url):
    page.goto(f"{url}/code/shop/Order.Builder?run=python")
    click(page, "set_id(str)", "gen/shop_builders.py")
    expect(page.locator("tr.target + tr.partly")).to_contain_text("never went to line")
    page.locator("tr.target + tr a").click()
    expect(names(page)).to_have_count(1)


def test_the_treemap_drills_down(page, url):
    page.goto(f"{url}/?run=python")
    page.locator("#chart .slice", has_text="Order.Builder").click(force=True)
    expect(page.locator("h1")).to_have_text("Order.Builder")


def test_a_new_run_appears_beside_a_damaged_one_and_can_be_compared(page, home, tmp_path):
    for name in ("damaged", "pb2"):
        shutil.copy(home.path / "runs" / f"{name}.protocov", tmp_path)
    with serving(home, tmp_path) as address:
        page.goto(f"{address}/history")
        expect(page.locator(".banner")).to_contain_text("damaged.protocov is truncated")
        shutil.copy(home.path / "runs" / "python.protocov", tmp_path)
        expect(names(page)).to_have_count(2)
        click(page, "Compare")
        expect(page.locator("#main")).to_contain_text("Added, removed and changed")
        page.goto(f"{address}/code/nothing")
        expect(page.locator(".empty")).to_contain_text("no package or class called nothing")


@pytest.mark.parametrize("source", MENUS)
def test_the_static_report_opens_from_disk(page, home, source):
    home.cli("report", f"runs/{source}.protocov", "--format", "html", "-o", f"{source}.html")
    page.goto((home.path / f"{source}.html").as_uri())
    expect(page.locator("#chart .slice").first).to_be_attached()
    for name in set(MENUS[source]) - {"Tests", "History"}:
        click(page, name)
    click(page, "Messages")
    page.get_by_role("button", name="Message", exact=True).click()
    assert names(page).all_text_contents() == sorted(names(page).all_text_contents())
    names(page).last.get_by_role("link").click()
    expect(page.locator(".matrix")).to_be_visible()
    if source == "python":
        page.locator(".matrix a.mark[href*=source]").first.click()
        expect(page.locator("tr.target")).to_contain_text("def set_reason")


def test_it_answers_only_to_its_own_name_and_serves_no_other_file(url):
    def status(path, host):
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", path, headers={"Host": host})
        response = connection.getresponse()
        return response.status, b"class Order" in response.read()

    assert [
        status("/", host)[0] for host in ("localhost:1", "127.0.0.1", "example.invalid", "localhost.example.invalid")
    ] == [200, 200, 403, 403]
    assert (
        status("/assets/../app.py", "localhost")
        == status("/download/?run=../gen/shop_builders.py", "localhost")
        == (404, False)
    )


def test_a_busy_port(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in home.error("serve", "runs", "--port", taken.getsockname()[1])
