"""JaCoCo's table, its download, and source with line coverage."""

from xml.etree import ElementTree

import pytest
from dashboard_support import Dashboard, built_run, go_run

from support import FIXTURES, PARCEL, table


@pytest.fixture
def dashboard(project):
    return Dashboard(project, built_run())


def columns(figure):
    covered, missed = figure["data"]
    return dict(zip(covered["x"], zip(covered["y"], missed["y"], strict=True), strict=True))


@pytest.mark.parametrize(
    ("address", "methods"),
    [
        ("/code?untested=1", ["set_note", "set_item", "get_sku", "clear_sku"]),
        ("/code?q=nothing", []),
        ("/code/shop?untested=1&sort=name", ["get_sku", "clear_sku", "set_note", "set_item"]),
        ("/code/shop?q=item&operation=set", ["set_sku"]),
        ("/code/shop/Item.Builder?sort=-name", ["set_sku", "get_sku", "clear_sku"]),
    ],
)
def test_the_download_has_the_pages_methods_in_its_order(dashboard, address, methods):
    assert [row["name"] for row in dashboard.open(address).downloaded()] == methods


def test_a_filter_ignores_parameter_types(project):
    run = built_run(ran=("set_item",))
    run.files[0].classes[0].methods[2].display = "set_note(Item)"
    dashboard = Dashboard(project, run)
    found = dashboard.open("/code?show=methods&q=item&sort=name").names()
    assert found == ["clear_sku()", "get_sku()", "set_item(Item)", "set_sku(str)"]
    assert "set_note" not in dashboard.open("/search?q=item").text + dashboard.open("/gaps?q=item+note").text


def test_the_chart_counts_the_filtered_methods_by_operation(dashboard):
    assert columns(dashboard.open("/code").figures[0]) == {"set": (2, 2), "get": (1, 1), "clear": (0, 1)}
    page = dashboard.open("/code/shop/Order.Builder?q=id")
    assert columns(page.figures[0]) == {"set": (1, 0), "get": (1, 0)}
    assert page.rows("tfoot")[0][1:5] == ["0 of 4", "100%", "2 of 4", "50%"]
    assert dashboard.click(page, page.figures[0]["data"][0]["customdata"][1]).names() == ["get_id()"]


def test_a_column_of_the_chart_keeps_the_sort_and_the_filter(dashboard):
    page = dashboard.open("/code?show=methods&sort=-name&q=i")
    assert page.figures == dashboard.open("/code?show=methods&q=i").figures  # so a sort need not draw them again
    assert dashboard.click(page, page.figures[0]["data"][0]["customdata"][0]).names() == ["set_sku(str)", "set_note(str)", "set_item(Item)", "set_id(str)"]  # fmt: skip


def test_a_filter_is_offered_only_where_it_can_find_something(project):
    run = go_run()
    for method in run.methods():
        method.operation = ""
    dashboard = Dashboard(project, run, built_run())
    offered = [{each.key for each in dashboard.open(address).page.controls} for address in ("/code", "/code?run=go")]
    assert offered[0] - offered[1] == {"builders", "operation"}


def test_a_source_that_counts_no_methods_still_tells_which_ran(project):
    run = go_run()
    for counted in (*run.methods(), *run.classes(), *run.files):
        del counted.counts["method"]
    dashboard = Dashboard(project, run)
    assert dashboard.open("/code?show=methods&untested=1").names() == ["SetNote()"]
    marks = dashboard.open("/search?q=order").marks()
    assert [marks[f"shop.Order{name}"] for name in ("", ".SetId()", ".SetNote()")] == ["◐ 1 of 2 methods run", "✓ run", "✗ never run"]  # fmt: skip


def test_a_function_on_one_line_is_not_covered_by_its_definition(project):
    project.write("app/tiny.py", "def called(): return 1\ndef forgotten(): return 2\n")
    project.run_script("import app.tiny; app.tiny.called()", options=["--source", "app", "-o", "runs/a.protocov"])
    dashboard = Dashboard(project)
    page = dashboard.open("/source/app/tiny.py")
    assert page.gutter()[2] == "missed" != page.gutter()[1]
    assert page.rows()[1][2] == "forgotten is defined, but never run"
    assert dashboard.open("/code?show=methods&sort=name").names() == ["called()", "forgotten() never run"]


def test_a_line_says_which_ways_it_never_went_and_which_tests_ran_it(dashboard):
    page = dashboard.open("/source/gen/shop_builders.py")
    assert page.rows()[1][2] == "never went out of the function · 4 tests"
    assert len(dashboard.open(page.link("4 tests")).names()) == 4


def test_the_table_is_in_jacocos_own_order(project):
    project.cli("import", PARCEL / "a.xml", "-o", "runs/a.protocov")
    page = Dashboard(project).open("/code/com.example.parcel.shipping/Shipment.Builder")
    expected = [row for row in table(PARCEL / "expected-a.tsv") if row["class_display"] == "Shipment.Builder"]
    assert page.names() == [row["element"] for row in expected]


def test_a_real_jacoco_report_with_its_sources(project):
    till = FIXTURES / "till"
    options = ("--schema", till / "till.proto", "--source", till / "src", "-o", "runs/a.protocov")
    project.cli("import", till / "jacoco.xml", *options)
    dashboard = Dashboard(project)
    for file in ElementTree.parse(till / "jacoco.xml").iter("sourcefile"):
        states = {}
        for line in file.iter("line"):
            is_whole = line.get("mi") == line.get("mb") == "0"
            states[int(line.get("nr"))] = "missed" if line.get("ci") == "0" else "covered" if is_whole else "partly"
        parts = [dashboard.open(f"/source/till/{file.get('name')}#L{line}") for line in (min(states), max(states))]
        assert {line: state for page in parts for line, state in page.gutter().items()} == states
    checkout = dashboard.open("/source/till/Checkout.java")
    assert checkout.rows()[7] == ["8", "if (discount > 0) {", "1 of 2 branches missed"]
    facts = {name: mark for name, mark, _ in dashboard.open("/fields/till.Receipt.discount").rows()}
    assert facts == {"Written": "✗ no", "Read": "◐ inferred"}
    assert dashboard.open("/schema/till.proto").gutter() == {8: "covered", 9: "covered", 10: "partly", 11: "partly"}
