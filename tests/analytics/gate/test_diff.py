import json
import shutil

from stored_runs import as_if_mutated
from support import SHOP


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


def changes(project, *runs):
    found = json.loads(project.cli("diff", *runs, "--format", "json").stdout)["changes"]
    return [(each["change"], each["name"], each["detail"]) for each in found]


def test_a_site_that_became_unasserted_is_lost_and_moving_it_is_no_change(project):
    code = "import shop_pb2\ndef encode():\n    return shop_pb2.Item(sku='a', quantity=1)\nencode()"
    project.with_pb2().run_script(code, options=["-o", "old"])
    project.run_script("\n\nimport os\n" + code, options=["-o", "new"])
    shutil.copy(project.path / "new", project.path / "plain")
    as_if_mutated(project.path / "old", unasserted=["quantity"])
    as_if_mutated(project.path / "new", unasserted=["quantity", "sku"])
    assert changes(project, "old", "new") == [
        ("lost", "shop.Item.sku", "no test fails if this write is dropped, in encode at script.py:4")
    ]
    assert changes(project, "old", "plain") == [
        ("unmeasured", "1 unasserted site", "write of shop.Item.quantity in encode")
    ]
    assert {change for change, _, _ in changes(project, "plain", "new")} == {"measured"}


def test_runs_of_different_sources_are_not_compared(project, runs):
    assert "nothing to compare" in project.error("diff", runs / "java", runs / "python")
