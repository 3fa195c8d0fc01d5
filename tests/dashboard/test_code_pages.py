"""JaCoCo's table, its download, and source with line coverage."""

import csv
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from dashboard_support import Dashboard, built_run

from protocov.dashboard.app import create_app
from support import PARCEL, require, table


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
    client = create_app(dashboard.library).server.test_client()
    text = client.get(dashboard.open(address).link("Download CSV")).text
    assert [row["name"] for row in csv.DictReader(text.splitlines())] == methods


def test_a_filter_ignores_parameter_types(project):
    run = built_run(ran=("set_item",))
    run.files[0].classes[0].methods[2].display = "set_note(Item)"
    dashboard = Dashboard(project, run)
    found = dashboard.open("/code?show=methods&q=item&sort=name").names()
    assert found == ["clear_sku()", "get_sku()", "set_item(Item)", "set_sku(str)"]
    assert "set_note" not in dashboard.open("/search?q=item").text + dashboard.open("/gaps?q=item+note").text


def test_the_chart_counts_the_filtered_methods_by_operation(dashboard):
    assert columns(dashboard.open("/code").figure) == {"set": (2, 2), "get": (1, 1), "clear": (0, 1)}
    page = dashboard.open("/code/shop/Order.Builder?q=id")
    assert columns(page.figure) == {"set": (1, 0), "get": (1, 0)}
    assert page.rows("tfoot")[0][1:5] == ["0 of 4", "100%", "2 of 4", "50%"]
    assert dashboard.open(page.figure["data"][0]["customdata"][1]).names() == ["get_id()"]


def test_a_line_says_which_ways_it_never_went_and_which_tests_ran_it(dashboard):
    page = dashboard.open("/source/gen/shop_builders.py")
    assert page.rows()[1][2] == "never went out of the function · 4 tests"
    assert len(dashboard.open(page.link("4 tests")).names()) == 4


def test_a_real_jacoco_report_with_its_sources(project):
    protoc = require(shutil.which("protoc"), "protoc")
    if "3.21.12" not in subprocess.check_output([protoc, "--version"], text=True):
        pytest.skip("the report's line numbers are those of protoc 3.21.12")
    (project.path / "java").mkdir()
    project.shell(protoc, "-I", PARCEL, "--java_out=java", *PARCEL.glob("*.proto"))
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL, "--source", "java", "-o", "runs/a.protocov")
    dashboard = Dashboard(project)

    page = dashboard.open("/code/com.example.parcel.shipping/Shipment.Builder")
    expected = [row for row in table(PARCEL / "expected-a.tsv") if row["class_display"] == "Shipment.Builder"]
    assert page.names() == [row["element"] for row in expected]

    link = page.link("putFeesCents(String, int)")
    source = dashboard.open(link)
    code = {int(number): text for number, text, _ in source.rows()}
    start = int(link.rpartition("#L")[2])
    assert any("public Builder putFeesCents(" in code[start - back] for back in range(1, 5))
    report = ElementTree.parse(PARCEL / "a.xml")
    states = {}
    for line in report.iterfind(".//sourcefile[@name='Shipment.java']/line"):
        is_whole = line.get("mi") == line.get("mb") == "0"
        if int(line.get("nr")) in code:
            states[int(line.get("nr"))] = "missed" if line.get("ci") == "0" else "covered" if is_whole else "partly"
    assert source.gutter() == states
    assert set(states.values()) == {"missed", "partly", "covered"}
