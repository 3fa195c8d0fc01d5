import json

import pytest

from support import FIXTURES, PARCEL, SHOP


def gaps(project, *arguments):
    return json.loads(project.cli("gaps", "--format", "json", *arguments).stdout)["gaps"]


def test_gaps_are_ranked_grouped_and_placed(project):
    project.with_builders().run_script(
        """
        from gen.shop_builders import Item, Order
        from protocov.collectors.roundtrip import RoundTrip
        Order.new_builder().set_id("a").set_card("c").set_status(1).get_id()
        RoundTrip(Item, lambda sku: Item.new_builder().set_sku(sku).build(), Item.get_sku).verify()
        """,
        status=1,
    )
    found = gaps(project)
    assert list(dict.fromkeys(each["kind"] for each in found)) == [
        "lost",
        "message",
        "field",
        "oneof_arm",
        "enum_value",
        "method",
        "branch",
    ]
    (refund,) = [each for each in found if each["message"] == "shop.Refund"]
    assert (refund["file"], refund["line"]) == ("shop.proto", SHOP.splitlines().index("message Refund {") + 1)
    problems = {each["name"]: each["problem"] for each in found if each["kind"] in ("field", "oneof_arm")}
    assert [problems.get(f"shop.Order.{name}") for name in ("id", "card", "note", "invoice")] == [
        None,
        "never read",
        "never written or read",
        "never the arm of payment",
    ]
    narrowed = gaps(project, "--message", "Item", "--operation", "SET")
    assert [(each["name"], each["items"]) for each in narrowed] == [
        ("shop.Item.quantity", []),
        ("shop.Item.Builder", ["set_sku_bytes(bytes)", "set_quantity(int)"]),
        ("shop.Item.Builder", ["set_sku(str)"]),
    ]
    assert project.cli("gaps").stdout.count("shop.Refund") == 1
    assert "No message" in project.error("gaps", "--message", "Nope")


@pytest.mark.parametrize("kind", ["builders", "pb2"])
def test_running_the_suggested_calls_closes_every_gap(project, kind):
    project.write("shop.proto", SHOP)
    for name in ("names/names.proto", "kinds/legacy.proto", "kinds/modern.proto"):
        project.write(name.partition("/")[2], (FIXTURES / "schemas" / name).read_bytes())
    schemas = sorted(path.name for path in project.path.glob("*.proto"))
    project.cli("generate", *schemas, "--out", "gen") if kind == "builders" else project.protoc(
        "--python_out=.", *schemas
    )
    script, history = "", []
    # Closing an unused message uncovers its fields, and running a method uncovers its branches.
    for _ in range(4):
        project.run_script(script, options=["--schema", "."])
        history.append(gaps(project))
        script += "\n".join(each["call"] for each in history[-1]) + "\n"
    assert history[0] and history[-1] == []


def test_java_gaps_sketch_java_calls(project):
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL)
    found = {each["name"]: each for each in gaps(project)}
    assert found["parcel.shipping.Refund"]["kind"] == "message"
    assert "Address.newBuilder().setPostalCode(" in found["parcel.core.Address.postal_code"]["call"]
    assert "| parcel.shipping.Refund | never used" in project.cli("gaps", "--format", "markdown").stdout


def test_diff(project):
    project.with_builders().run_script(
        "from gen.shop_builders import *; Order.new_builder().set_id('a').set_note('b')", options=["-o", "old"]
    )
    changed = (
        SHOP.replace("string note = 2;", "string remark = 2; string coupon = 30;")
        .replace("bool gift = 14;", "")
        .replace("PAID", "SETTLED")
    )
    project.with_builders(changed).run_script(
        "from gen.shop_builders import *; Order.new_builder().set_remark('b').set_cents(1)"
    )
    diff = json.loads(project.cli("diff", "old", "--format", "json").stdout)
    assert {(each["change"], each["name"], each["tested"]) for each in diff["changes"]} == {
        ("lost", "shop.Order.id", False),
        ("lost", "shop.Order.Builder.set_id", False),
        ("gained", "shop.Order.cents", True),
        ("gained", "shop.Order.Builder.set_cents", True),
        ("renamed", "shop.Order.remark", True),
        ("added", "shop.Order.coupon", False),
        ("removed", "shop.Order.gift", False),
        ("renamed", "shop.Status.SETTLED", False),
    }
    assert diff["counters"]["field"]["before"] == project.report("old")["totals"]["field"]
    assert (
        "| field | shop.Order.coupon | string = 30 | added | NO |"
        in project.cli("diff", "old", "--format", "markdown").stdout
    )
    assert "Nothing was gained" in project.cli("diff", "old", "old").stdout
