import itertools
import json
import shutil

from stored_runs import as_if_mutated
from support import PROTOCOV, PYTEST, QUICK, SHOP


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


def test_on_unchanged_code_other_evidence_removes_and_loses_nothing(project):
    project.with_pb2('syntax = "proto3"; package shop; message Item { string sku = 1; }')
    converters = """
        from dataclasses import dataclass
        import shop_pb2
        @dataclass
        class Item: sku: str
        def to_proto(item: Item) -> shop_pb2.Item: return shop_pb2.Item()
        def from_proto(message: shop_pb2.Item) -> Item: return Item(message.sku)
    """
    project.write("convert.py", converters)
    project.write("test_a.py", "import convert\ndef test_a(): convert.from_proto(convert.to_proto(convert.Item('a')))")
    project.run(*PYTEST, options=["-o", "run"], env=QUICK)
    project.run(*PYTEST, options=["-o", "all", "--audit", "--mutate"], env=QUICK)
    project.shell(*PROTOCOV, "audit", "-o", "bare", status=1)
    for runs in itertools.permutations(["run", "all", "bare"], 2):
        assert {change for change, _, _ in changes(project, *runs)} in (
            {"measured"},
            {"unmeasured"},
            {"measured", "unmeasured"},
        )
    text = project.cli("diff", "run", "bare").stdout
    assert "No longer measured" in text and "Only the later run has the evidence of audit." in text
    assert "removed" not in text and "Lost" not in text


def test_changed_exclusions_are_named(project):
    project.with_pb2().write("protocov.toml", 'exclude = [{field = "note", reason = "old"}]')
    project.run_script("import shop_pb2", options=["-o", "old"])
    assert changes(project, "old", "old") == []
    project.write("protocov.toml", 'exclude = [{message = "*.Refund", reason = "retired"}]')
    project.run_script("import shop_pb2")
    assert changes(project, "old") == [
        ("included", "field note", "dropped: old"),
        ("excluded", "message *.Refund", "new: retired; it hides 1 name in both runs"),
    ]


# Each is an earlier and a later declaration, and whether the change breaks the wire.
EDITS = [
    ("int32 a = 1;", "int64 a = 1;", False),
    ("int32 a = 1;", "E a = 1;", False),
    ("string a = 1;", "bytes a = 1;", False),
    ("string a = 1;", "repeated string a = 1;", False),
    ("string a = 1;", "string b = 1;", False),
    ("string a = 1;", "string b = 2;", False),
    ("One a = 1;", "Same a = 1;", False),
    ("string a = 1;", "oneof o { string a = 1; string b = 2; }", False),
    ("int32 a = 1;", "sint32 a = 1;", True),
    ("int32 a = 1;", "string a = 1;", True),
    ("float a = 1;", "double a = 1;", True),
    ("int32 a = 1;", "repeated int32 a = 1;", True),
    ("map<string, int32> a = 1;", "map<int32, int32> a = 1;", True),
    ("One a = 1;", "Other a = 1;", True),
    ("string a = 1;", "string a = 2;", True),
    ("int32 a = 1;", "bool b = 1;", True),
    ("string a = 1; string b = 2;", "string a = 2; string b = 1;", True),
    ("string a = 1; string b = 2;", "oneof o { string a = 1; string b = 2; }", True),
    ("enum N { X = 0; Y = 1; }", "enum N { X = 0; Y = 2; Z = 1; }", True),
    ("enum N { X = 0; }", "enum N { X = 0; Y = 1; }", False),
]


def test_a_change_that_breaks_the_wire_says_so(project):
    shared = 'syntax = "proto3"; enum E { Z0 = 0; } message One { int32 n = 1; } message Same { int32 n = 1; } message Other { string s = 1; }'
    for side, rpc in enumerate(("One", "stream One")):
        messages = "".join(f"message M{at} {{ {edit[side]} }}" for at, edit in enumerate(EDITS))
        project.with_pb2(f"{shared} {messages} service S {{ rpc R({rpc}) returns (One); }}")
        project.run_script("import shop_pb2", options=["-o", str(side)])
    found = json.loads(project.cli("diff", "0", "1", "--format", "json").stdout)["changes"]
    assert {each["name"].partition(".")[0] for each in found} >= {"S", *(f"M{at}" for at in range(len(EDITS)))}
    breaking = {each["name"].partition(".")[0] for each in found if each["breaks_wire"]}
    assert breaking == {"S", *(f"M{at}" for at, edit in enumerate(EDITS) if edit[2])}
    text = project.cli("diff", "0", "1").stdout
    assert "Changes that break the wire" in text and "reuses the number 1 of int32 a" in text
