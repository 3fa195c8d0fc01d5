"""The pages of a schema, its messages, fields, enums and RPCs, and of the code that handles them."""

import re

import pytest
from dashboard_support import (
    HOSTILE,
    ODD,
    PROTO,
    READER,
    WRITER,
    Dashboard,
    add_site,
    audited_run,
    named,
    tapped_run,
    traced_run,
)

from protocov.analytics.model.packed import pack
from protocov.analytics.model.verdicts import Outcome
from support import FIXTURES


@pytest.fixture
def dashboard(project):
    return Dashboard(project, audited_run())


def test_the_schema_is_the_projects_text_with_each_item_marked(dashboard):
    page = dashboard.open("/schema/shop.proto")
    assert [row[1] for row in page.rows()] == [line.strip() for line in PROTO.splitlines()]
    assert page.gutter() == {
        **dict.fromkeys((5, 13, 16, 20), "covered"),
        7: "partly",
        **dict.fromkeys((6, 8, 9, 11, 17, 21), "missed"),
    }
    assert page.rows()[5][2] == "note lost in a round trip"
    targets = [dashboard.open(page.link(name)).title for name in ("coupon", "PAID", "Watch")]
    assert targets == ["shop.Order.coupon", "shop.Status", "Services"]


def marked_code(page):
    return {page.rows()[line - 1][1]: state for line, state in page.gutter().items()}


def test_a_schema_without_text_is_printed_from_the_run(project):
    page = Dashboard(project, tapped_run()).open("/schema/shop.proto")
    marked = marked_code(page)
    assert len(marked) == 12
    assert [code for code, state in marked.items() if state == "covered"] == [
        "string id = 1;",
        "rpc Place(Order) returns (Item);",
    ]
    assert marked["rpc Watch(Item) returns (stream Order);"] == "missed"
    assert "protos/" not in page.text


def test_a_schema_that_the_project_lacks_is_printed_from_its_descriptor(project):
    project.with_pb2(
        """
        syntax = "proto2";
        message Box {
          message Lid { optional string message = 1 [default = "a = 2; }"]; }
          oneof top { Lid lid = 1; int32 option = 2; }
          map<string, Lid> spare = 3;
          reserved 9;
        }
        """
    )
    (project.path / "shop.proto").unlink()
    project.run_script("import shop_pb2; shop_pb2.Box(option=1)", options=["-o", "runs/a.protocov"])
    page = Dashboard(project).open("/schema/shop.proto")
    assert marked_code(page) == {
        'optional string message = 1 [default = "a = 2; }"];': "missed",
        "Box.Lid lid = 1;": "missed",
        "int32 option = 2;": "covered",
        "map<string, Box.Lid> spare = 3;": "missed",
    }


def test_a_format_1_run_has_every_item_marked(project):
    project.write("runs/old.protocov", (FIXTURES / "format-1" / "run.protocov").read_bytes())
    dashboard, report = Dashboard(project), project.report("runs")
    files = [dashboard.open(link) for _, link in dashboard.open("/schema").links if link.startswith("/schema/")]
    assert sum(len(page.gutter()) for page in files) == len(report["fields"]) + len(report["enum_values"])


def test_what_an_edited_text_lacks_is_still_shown(project):
    run = traced_run()
    run.schemas[0].text = pack(PROTO.replace("  string coupon = 5;", ""))
    named(run, "shop.Order.coupon").line = 0
    assert "They also have ✗ shop.Order.coupon" in Dashboard(project, run).open("/schema/shop.proto").text


def test_a_fields_page_has_its_facts_tests_and_sites(dashboard):
    page = dashboard.open("/fields/shop.Order.id")
    facts = {name: rest for name, *rest in page.rows()}
    assert facts["Written"] == ["✓ yes", f"In 1 test: {WRITER}"]
    assert facts["Read"] == ["✓ yes", f"In 1 test: {READER}"]
    assert [facts[name][0] for name in ("Parsed", "Populated", "Asserted", "Survives")] == ["✗ no", *["✓ yes"] * 3]
    assert "Write in to_proto shop/convert.py:3 id=order.id, ✓ asserted" in page.text
    by_link = [dashboard.open(link).names() for label, link in page.links if label == "1 test"]
    assert (by_link[:2], by_link[-2:]) == ([[WRITER], [READER]], [[WRITER], [READER]])
    lost = {name: mark for name, mark, _ in dashboard.open("/fields/shop.Order.note").rows()}
    assert [lost[name] for name in ("Written", "Populated", "Asserted", "Survives")] == ["✓ yes", *["✗ no"] * 3]


def test_a_field_that_only_a_shared_fixture_wrote_says_so(dashboard):
    for address in ("/fields/shop.Item.sku", "/tests?field=shop.Item.sku"):
        assert "in a fixture that several tests share" in dashboard.open(address).text
    assert "neither did anything else" in dashboard.open("/tests?field=shop.Item.count").text


def test_the_projects_own_file_has_its_unasserted_sites_marked(dashboard):
    assert dashboard.open("/source").rows() == [["shop/convert.py 1 loss, 3 fields left out", "3", "1", "1"]]
    page = dashboard.open("/source/shop/convert.py")
    assert page.gutter() == {3: "covered", 4: "missed", 7: "missed", 8: "covered"}
    assert page.rows()[3][2] == "writes Order.note: lost in a round trip · 1 test"
    assert dashboard.open(page.link("1 test")).names() == [WRITER]


def test_a_site_that_was_not_tried_is_not_shown_as_asserted(project):
    run = traced_run()
    (site,) = named(run, "shop.Order.note").sites
    site.add_use("populated")
    site.unknown = frozenset({"asserted"})
    dashboard = Dashboard(project, run)
    assert dashboard.open("/source/shop/convert.py").gutter()[4] == "unknown"
    assert "Asserted ? not measured" in dashboard.open("/fields/shop.Order.note").text


def test_rpcs_stand_against_their_statuses(dashboard):
    page = dashboard.open("/services")
    assert page.rows("thead") == [["RPC", "Called", "Handled", "OK", "NOT_FOUND", "Any error", "Tests"]]
    assert page.rows() == [
        ["Place Order → Item", "✓", "✓", "✓", "✓", "✓", "1 test"],
        ["Watch Item → stream Order", "✗", "✗", "✗", "", "✗", ""],
    ]
    assert dashboard.open("/services?untested=1").names() == ["Watch Item → stream Order"]
    assert dashboard.open("/services?q=not_found+orders").names() == ["Place Order → Item"]


def test_a_status_leads_to_the_tests_that_saw_it(project):
    run = traced_run()
    named(run, "shop.Orders.Place").add_use("failed", "ABORTED", [WRITER])
    dashboard = Dashboard(project, run)
    ok, aborted, _ = (link for label, link in dashboard.open("/services").links if label == "✓")
    assert (dashboard.open(ok).names(), dashboard.open(aborted).names()) == ([READER], [WRITER])
    assert ["shop.Orders.Place", "RPC", "ABORTED"] in dashboard.open(f"/tests/{WRITER}").rows()


def test_round_trips_lead_with_losses_and_name_converters_and_tests(dashboard):
    page = dashboard.open("/roundtrips")
    assert page.text.index("shop.Order.note dropped") < page.text.index("shop.Order.coupon dropped")
    assert f"Sent {HOSTILE} Received unset" in page.text
    assert page.rows("thead")[-1][-1] == "Ignore rules"
    assert [row[:4] for row in page.rows()] == [
        ["shop.Order through Record", "✗ failed", "shop.convert:to_proto shop.convert:from_proto", WRITER],
        ["shop.Tag through Label", "? skipped it needs a connection", "", ""],
        ["shop.Item through Article", "✓ passed", "", READER],
    ]
    assert dashboard.open("/roundtrips?q=order+coupon").names() == ["shop.Order through Record"]


def test_a_fault_that_audit_finds_through_two_converters_is_shown_once(project):
    run = audited_run()
    inner = run.verdicts[1]._replace(audited=True)
    outer = inner._replace(
        message="shop.Tag", record="Basket", findings=(inner.losses[0]._replace(field="order.note"),)
    )
    run.verdicts = [outer, inner]
    dashboard = Dashboard(project, run)
    for address in ("/roundtrips", "/roundtrips?q=basket"):
        text = dashboard.open(address).text
        assert "Lost 1 shop.Order.note dropped" in text and "Also through Basket" in text
    assert dashboard.open("/fields/shop.Order.note").text.count("Smallest input") == 1


def test_a_field_that_audit_only_noted_is_not_called_ignored(project):
    run = audited_run()
    run.verdicts = [run.verdicts[1]._replace(audited=True, outcomes=(Outcome("shop.Order.coupon", "ignored"),))]
    text = Dashboard(project, run).open("/fields/shop.Order.coupon").text
    assert "Survives ◐ with a note Changed, but not counted as a loss, in a round trip through Record." in text


def test_an_unseen_enum_value_is_a_gap_of_a_message_and_the_total_follows_the_filter(dashboard):
    def enum_total(address):
        page = dashboard.open(address)
        return page.rows("tfoot")[0][page.rows("thead")[0].index("Enum values")]

    assert "shop.Tag" in dashboard.open("/messages?untested=1").names()
    assert dashboard.open("/messages?q=tag").rows("tfoot")[0][1] == "0 of 1"
    assert (enum_total("/messages?q=item"), enum_total("/messages?q=tag")) == ("n/a", "50%")


@pytest.mark.parametrize(
    ("words", "found", "title"),
    [
        ("status+shop", "shop.Status", "shop.Status"),
        ("paid+status", "shop.Status.PAID", "shop.Status"),
        ("watch+ORDERS", "shop.Orders.Watch", "Services"),
        ("cou_pon", "shop.Order.coupon", "shop.Order.coupon"),
        ("/shop.Orders/Place", "shop.Orders.Place", "Services"),
        ("not_found", "shop.Orders.Place NOT_FOUND", "Services"),
        ("shop/convert.py:4", "shop/convert.py", "shop/convert.py"),
        ("shop.proto", "protos/shop.proto", "protos/shop.proto"),
        ("from_proto(message)", "shop/convert.py:from_proto", "shop/convert.py"),
        (WRITER, WRITER, WRITER),
        ("article", "shop.Item through Article", "Round trips"),
    ],
)
def test_search_finds_by_several_words(dashboard, words, found, title):
    label, link = dashboard.open(f"/search?q={words}").links[0]
    assert (label, dashboard.open(link).title) == (found, title)


def test_search_puts_the_exact_name_before_those_that_contain_it(project):
    run = traced_run()
    run.schemas[0].rpcs[0].name = "Tag"
    run.schemas[0].messages[2].name = "shop.TagRequest"
    assert list(Dashboard(project, run).open("/search?q=tag").marks())[:2] == ["shop.Orders.Tag", "shop.TagRequest"]


def test_a_lost_field_is_green_nowhere(project):
    run = audited_run()
    (site,) = named(run, "shop.Order.note").sites
    for item in (site, named(run, "shop.Order.note")):
        for use in ("populated", "asserted", "get"):
            item.add_use(use)
    dashboard = Dashboard(project, run)
    marks = dashboard.open("/search?q=order").marks()
    assert (marks["shop.Order.note"], marks["shop.Order"]) == ("✗ lost in a round trip", "✗ loses note in a round trip")
    assert "shop.Order loses note in a round trip" in dashboard.open("/messages").names()
    assert "note lost" in dashboard.open("/messages/shop.Order").text
    assert dashboard.open("/schema").names() == ["protos/shop.proto 1 field lost in a round trip"]
    source = dashboard.open("/source/shop/convert.py")
    assert source.gutter()[4] == source.gutter()[7] == "missed"
    assert source.rows()[6][2].startswith("shop.Order.note: dropped by Record")


def test_a_field_that_nothing_writes_is_not_called_tested(project):
    run = traced_run()
    add_site(named(run, "shop.Order.coupon"), 8, "from_proto", "read", READER, "populated", "asserted")
    named(run, "shop.Item.count").add_use("get", "tests")
    named(run, "shop.Item.count").add_use("populated", "tests")
    dashboard = Dashboard(project, run)
    for name in ("shop.Order.coupon", "shop.Item.count"):
        mark = dashboard.open(f"/search?q={name}").marks()[name]
        assert mark.startswith("◐ read") and "never written" in mark
    assert dashboard.open("/schema/shop.proto").gutter()[9] == "partly"


def test_a_field_that_a_stale_class_lacks_is_marked(project):
    schema = 'syntax = "proto3";\nmessage Box {\n  int32 size = 1;\n}\n'
    project.with_pb2(schema).write("shop.proto", schema.replace("}", "  string label = 2;\n}"))
    project.run_script("import shop_pb2; shop_pb2.Box(size=1).size", options=["-o", "runs/a.protocov"])
    dashboard = Dashboard(project)
    assert dashboard.open("/schema/shop.proto").gutter() == {3: "covered", 4: "missed"}
    assert dashboard.open("/schema?untested=1").names() == ["shop.proto 1 declaration not loaded"]
    assert dashboard.open("/messages?untested=1").names() == ["Box its class lacks label"]
    for address in ("/schema/shop.proto", "/messages/Box", "/search?q=label"):
        assert "is in no class that the tests loaded" in dashboard.open(address).text


@pytest.mark.parametrize(
    ("exclusion", "addresses"),
    [
        ('field = "coupon"', ["/schema/shop.proto", "/messages/shop.Order", "/fields/shop.Order.coupon", "/converters", "/search?q=coupon"]),
        ('message = "shop.Tag"', ["/schema/shop.proto", "/messages/shop.Tag", "/fields/shop.Tag.status", "/search?q=tag"]),
        ('rpc = "Watch"', ["/schema/shop.proto", "/services", "/search?q=watch"]),
        ('enum_value = "*.PAID"', ["/schema/shop.proto", "/enums/shop.Status", "/search?q=paid"]),
        ('function = "from_proto"', ["/source/shop/convert.py"]),
    ],
)  # fmt: skip
def test_what_is_excluded_is_shown_with_its_reason(dashboard, exclusion, addresses):
    dashboard.project.write("protocov.toml", f'[[exclude]]\n{exclusion}\nreason = "for the <next> release"')
    for address in addresses:
        assert re.search("excluded( by the settings)?: for the <next> release", dashboard.open(address).text), address


def test_a_source_that_cannot_know_statuses_shows_none(project):
    run = traced_run()
    run.schemas[0].source = run.schemas[0].source._replace(facts=run.schemas[0].source.facts - {"failed"})
    assert Dashboard(project, run).open("/services").rows("thead") == [["RPC", "Called", "Handled"]]


def test_the_gaps_filter_looks_inside_a_gap(dashboard):
    page = dashboard.open("/gaps?q=paid+shop")
    assert "shop.Status: 1 of 2 values never seen PAID" in page.text
    assert dashboard.open(page.link("protos/shop.proto:17")).gutter()[17] == "missed"
    assert "shop.Order.note" not in page.text


def test_the_overview_leads_with_what_to_fix(dashboard):
    text = dashboard.open("/").text
    assert text.index("lost shop.Order.note") < text.index("note=order.note,") < text.index("Fields 62.5%")


def test_a_run_without_a_label_goes_by_its_command_without_the_programs_folder(project):
    run = traced_run()
    run.info.label, run.info.command = None, ["/a/long/way/bin/pytest", "tests/unit"]
    assert Dashboard(project, run).open("/").runs[""] == "Newest: pytest tests/unit"


def test_a_test_whose_id_looks_like_a_path_opens(dashboard):
    link = dashboard.open("/tests").link(ODD)
    assert link.count("/") == 2
    assert dashboard.open(link).rows() == [["shop.Order.status", "field", "set"]]
