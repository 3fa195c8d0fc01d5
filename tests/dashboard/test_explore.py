"""Explore's charts, against the JSON report's own rows, and the grids of converters."""

import collections
import json
import random

import pytest
from dashboard_support import HOSTILE, Dashboard, audited_run, built_run, named

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.flow import Flow, flow_hits
from protocov.analytics.store.project import newest_run
from protocov.analytics.store.reader import read_run


def large_run(classes):
    """Its methods have random sizes, operations and coverage."""
    rng, run = random.Random(5), built_run()
    (file,) = run.files
    for number in range(classes):
        owner = Class(file, f"M{number}.Builder", message=f"shop.M{number}", generated=True)
        for at in range(rng.randint(1, 12)):
            lines, operation = rng.randint(1, 6), rng.choice(["set", "get", "has", "clear", "other"])
            ran = rng.getrandbits(lines)
            hits = flow_hits(Flow(tuple(range(lines)), ((0, 1), (0, None)) * (at % 2)), ran, 0, bool(ran), ())
            owner.methods.append(Method(owner, f"m{at}", f"m{at}()", 1, hits, "", operation, f"f{at % 3}"))
        file.classes.append(owner)
    file.sum_methods()
    return run


def traces(page):
    return [figure["data"][0] for figure in page.figures]


def cells(page):
    heat, axes = page.figures[1]["data"][0], page.figures[1]["layout"]
    return {
        (row, column): (heat["text"][y][x], heat["customdata"][y][x])
        for y, row in enumerate(axes["yaxis"]["ticktext"])
        for x, column in enumerate(axes["xaxis"]["ticktext"])
        if heat["text"][y][x]
    }


@pytest.mark.parametrize("classes", [3, 700])
@pytest.mark.parametrize("operation", ["", "set"])
def test_the_charts_add_up_to_the_reports_methods(project, classes, operation):
    dashboard = Dashboard(project, large_run(classes))
    page, every = dashboard.open(f"/explore?kind={operation}"), project.report("runs")["methods"]
    methods = [each for each in every if operation in ("", each["operation"])]
    sizes, lines = collections.Counter(), collections.defaultdict(collections.Counter)
    for each in methods:
        sizes[each["message"]] += sum(each["counters"]["complexity"].values())
    for each in every:
        lines[each["message"].removeprefix("shop."), each["operation"]].update(each["counters"]["line"])
    treemap, _, scatter = traces(page)
    if classes == 3:
        assert sum(treemap["values"]) == sizes.total()
    else:
        tiles = {hover.partition("<br>")[0]: size for hover, size in zip(treemap["hovertext"], treemap["values"], strict=True) if size}  # fmt: skip
        assert len(tiles) == 100 and tiles.items() <= sizes.items()
        assert page.figures[0]["layout"]["title"]["text"].startswith(f"The worst 100 of {len(sizes)} messages")
    assert all(
        sizes[hover.partition("<br>")[0]] == x for hover, x in zip(scatter["hovertext"], scatter["x"], strict=True)
    )
    assert all(text == f"{lines[at]['covered']}/{lines[at].total()}" for at, (text, _) in cells(page).items())
    assert len(page.downloaded()) == len(methods)
    assert len(json.dumps(page.figures)) + len(page.html) < 200_000


def test_a_single_large_message_is_drawn_by_its_methods(project):
    run = large_run(40)
    for owner in run.classes():
        owner.message = "shop.Order"
    title = Dashboard(project, run).open("/explore").figures[0]["layout"]["title"]["text"]
    assert title == f"The worst 100 of {len(list(run.methods()))} methods, sized by complexity"


def test_a_click_narrows_the_other_charts_and_the_rows_and_a_second_lets_go(project):
    dashboard = Dashboard(project, built_run())
    whole = dashboard.open("/explore?sort=name")
    page = dashboard.click(whole, cells(whole)["Order", "set"][1])
    assert page.names() == ["set_id(str)", "set_item(Item)", "set_note(str)"]
    assert [row["display"] for row in page.downloaded()] == page.names()
    treemap, _, scatter = traces(page)
    assert (len(treemap["ids"]), sorted(scatter["y"])) == (4, [0, 0, 100])
    assert dashboard.click(page, treemap["customdata"][0]).names() == ["set_id(str)", "set_item(Item)", "set_note(str)", "set_sku(str)"]  # fmt: skip
    assert dashboard.click(page, cells(page)["id", "get"][1]).names() == ["get_id()"]
    assert len(dashboard.open(page.link("Show everything")).names()) == 7


@pytest.mark.parametrize("query", ["q=nothing", "message=shop.Gone", "kind=put", "package=shop&field=x&q=a"])
def test_an_empty_selection_says_so(project, query):
    dashboard = Dashboard(project, built_run())
    page = dashboard.open(f"/explore?{query}")
    assert not page.figures
    assert len(dashboard.open(page.link("Clear the filters")).names()) == 7


def test_a_run_without_methods_is_explored_by_its_fields(project):
    page = Dashboard(project, audited_run()).open("/explore")
    assert [cells(page)["Order", fact][0] for fact in ("written", "read", "asserted", "survives")] == ["3/5", "1/5", "1/2", "1/2"]  # fmt: skip
    assert page.rows()[0][:2] == ["shop.Order.note", "✗ lost in a round trip"]
    assert sum(traces(page)[0]["values"]) == sum(int(text.partition("/")[2]) for text, _ in cells(page).values())
    assert page.downloaded()[0].items() >= {"field": "note", "written": "yes", "round_trip": "lost"}.items()


@pytest.mark.parametrize("show", ["methods", "fields"])
def test_users_text_stays_text_in_charts_and_downloads(project, show):
    run, name = built_run(), f"={HOSTILE}%{{x}}"
    owner = run.files[0].classes[0]
    run.files[0].package = run.schemas[0].package = owner.name = owner.message = name
    owner.methods[0].display = owner.methods[0].field = named(run, "shop.Order.id").owner = name
    run.schemas[0].messages[0].fields[0].name = name
    dashboard = Dashboard(project, run)
    whole = dashboard.open(f"/explore?show={show}")
    for page in (whole, *(dashboard.click(whole, link) for link in traces(whole)[2]["customdata"])):
        assert "<" not in json.dumps(page.figures).replace("<br>", "") and "<img" not in page.html
    assert "&lt;img" in json.dumps(whole.figures)
    downloaded = {cell for row in whole.downloaded() for cell in row.values()}
    assert f"'{name}" in downloaded and name not in downloaded


CONVERT = """
import dataclasses
from shop_pb2 import Box

@dataclasses.dataclass
class Record:
    width: int = 0
    height: int = 0
    depth: int = 0
    label: str = ""
    note: str = ""

def to_proto(record: Record) -> Box:
    box = Box(width=record.width, height=record.height, depth=record.depth)
    if record.note:
        box.note = record.note
    return box

def from_proto(box: Box) -> Record:
    return Record(
        width=box.width,
        height=box.height,
        depth=box.depth,
        label=box.label,
        note=box.note,
    )

def describe(box: Box) -> str:
    return box.label
"""
BOX = 'syntax = "proto3"; message Box { int32 width = 1; int32 height = 2; int32 depth = 3; string label = 4; string note = 5; }'


@pytest.fixture
def boxes(project):
    project.with_pb2(BOX).write("app/convert.py", CONVERT)
    project.write("app/__init__.py", "")
    return project


def test_a_files_misuses_are_marked_and_its_unreached_sites_are_counted_apart(boxes):
    app = "from shop_pb2 import Box\ndef size(box: Box):\n    return box.width is None\ndef spare(box: Box):\n"
    boxes.write("app/convert.py", app + "    return box.height + box.depth\n")
    boxes.run_script("from app.convert import *; size(Box(width=1))", options=["-o", "runs/a.protocov"])
    dashboard = Dashboard(boxes)
    assert dashboard.open("/source").rows()[0] == ["app/convert.py 1 misuse", "3", "2", "0"]
    assert dashboard.open("/source/app/convert.py").gutter() == {3: "missed", 5: "missed"}


def test_a_converters_grid_shows_a_forgotten_field_as_a_hole_that_leads_to_its_line(boxes):
    script = "from app.convert import *; from_proto(to_proto(Record(1, 2, 0)))"
    boxes.run_script(script, options=["-o", "runs/a.protocov"])
    dashboard = Dashboard(boxes)
    page = dashboard.open("/converters")
    assert page.rows("thead") == [["Field", "to_proto writes from Record", "from_proto reads into Record", "describe reads"]]  # fmt: skip
    assert page.rows() == [
        ["width", "written", "read", ""],
        ["height", "written", "read", ""],
        ["depth", "only default", "only default", ""],
        ["label", "left out", "only default", "not reached"],
        ["note", "not reached", "only default", ""],
    ]
    assert page.link("left out") == "/source/app/convert.py#L12" and 'class="mark hole" href' in page.html
    assert "Box.label: never written" in dashboard.open(page.link("left out")).rows()[11][2]
    assert [link[-3:] for label, link in page.links if label == "not reached"] == ["L28", "L15"]
    assert dashboard.open("/converters?q=describe").rows() == page.rows()
    assert dashboard.open("/converters?q=other").rows() == []


@pytest.mark.xdist_group("demo")
def test_a_forgotten_field_shows_in_the_lists_where_every_field_is_touched(boxes):
    script = "from app.convert import *; from_proto(to_proto(Record(1, 2, 3, 'a', 'b')))"
    boxes.run_script(script, options=["-o", "runs/a.protocov"])
    dashboard = Dashboard(boxes)
    assert dashboard.open("/messages?untested=1").names() == ["Box a converter leaves out label"]
    assert dashboard.open("/schema?untested=1").names() == ["shop.proto 1 field left out by a converter"]


def test_a_grid_shows_what_mutation_and_round_trips_found(project, orders):
    dashboard = Dashboard(project, read_run(newest_run(orders.path / ".protocov")))
    rows = {name: rest for name, *rest in dashboard.open("/converters?untested=1").rows()}
    assert (rows["coupon"][:2], rows["gift_note"][:2]) == (["not asserted", "read"], ["left out", "lost"])


def test_a_bare_audits_loss_leads_to_its_code(boxes):
    boxes.shell("protocov", "audit", "-o", "runs/a.protocov", status=1)
    dashboard = Dashboard(boxes)
    for address in ("/", "/gaps", "/roundtrips"):
        page = dashboard.open(address)
        assert "app/convert.py:12 def to_proto(record: Record) -> Box:" in page.text
        assert dashboard.open(page.link("app/convert.py:12")).gutter() == {12: "missed"}
    for address, page in dashboard.crawl().items():
        assert not any(hint in page.text for hint in ("JaCoCo", "protocov import", "protocov mutate")), address
    assert "protocov run --audit" in dashboard.open("/messages").text
    found = dashboard.open("/search?q=label")
    assert found.marks() == {"Box.label": "✗ lost in a round trip"}
    assert "Lost 1 Box.label" in dashboard.open(found.link("Box.label")).text
