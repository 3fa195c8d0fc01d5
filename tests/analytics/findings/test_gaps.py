import shutil

import pytest

from stored_runs import as_if_mutated, failures, gaps
from support import PYTEST, SHOP, Project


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


ENCODER = """
    from shop_pb2 import Address, Item, Order

    def encode_address(street):
        return Address(
            street=street,
        )

    def encode_item(sku, quantity):
        item = Item(sku=sku)
        if quantity:
            item.quantity = quantity
        return item

    def encode_payment(card, note):
        return Order(card=card, status=1, note=note)
"""
ENCODER_TESTS = """
    from encoder import *

    def test_all():
        assert encode_address("a").street and encode_item("s", 0).sku and encode_payment("c", "").card
"""


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("encoder")).with_pb2(SHOP + "message Spare { int32 a = 1; }")
    home.write("encoder.py", ENCODER)
    home.write("test_encoder.py", ENCODER_TESTS)
    home.run(*PYTEST, options=["-o", "run"])
    return home


def test_gaps_lead_to_the_applications_own_lines_the_likeliest_bug_first(encoder):
    found = gaps(encoder, "run")
    shown = {
        each["name"]: (each["function"], each["sites"][0]["line"], each["problem"]) for each in found if each["sites"]
    }
    assert [each["name"] for each in found[:2]] == ["shop.Item.quantity", "shop.Order.note"]
    assert shown["shop.Address.zip"] == (
        "encode_address",
        5,
        "never written, though encode_address writes 1 of the message's 2 fields",
    )
    assert shown["shop.Item.quantity"] == ("encode_item", 11, "no test reaches this write")
    assert shown["shop.Order.note"] == ("encode_payment", 15, "only ever written with the default here")
    assert list(dict.fromkeys(each["kind"] for each in found)) == [
        "site",
        "oneof_arm",
        "enum_value",
        "field",
        "message",
    ]
    assert (found[-1]["name"], found[-1]["items"]) == ("shop", ["shop.Refund", "shop.Spare"])


def test_a_direction_that_the_application_never_uses_is_folded_away(encoder):
    assert not [each for each in gaps(encoder, "run") if "read" in each["problem"]]
    folded = {each["name"]: each["problem"] for each in gaps(encoder, "run", "--all") if each["folded"]}
    assert folded == {
        "shop.Item.quantity": "never written or read",
        "shop.Order.note": "never read",
        "shop.Order.status": "never read",
        "shop.Refund": "never used: 2 fields",
        "shop.Spare": "never used: 1 field",
    }
    assert [each["name"] for each in gaps(encoder, "run", "--message", "Spare")] == ["shop.Spare"]


def test_the_table_groups_by_function_and_shows_the_code(encoder):
    text = encoder.cli("gaps", "run").stdout
    assert "  In encode_address:\n    encoder.py:5  street=street,\n        shop.Address.zip: never written" in text
    assert text.count("In encode_payment:") == 4 and "5 more gaps. See them with --all." in text
    assert "try:" not in text


def test_an_unasserted_line_comes_before_one_that_held_no_value(encoder):
    shutil.copy(encoder.path / "run", encoder.path / "mutated")
    as_if_mutated(encoder.path / "mutated", unasserted=["status", "note"])
    assert [(each["name"], each["problem"]) for each in gaps(encoder, "mutated") if each["kind"] == "site"] == [
        ("shop.Order.status", "no test fails if this write is dropped"),
        ("shop.Item.quantity", "no test reaches this write"),
        ("shop.Order.note", "only ever written with the default here"),
    ]


def test_with_only_tests_every_gap_is_shown_and_a_default_is_no_value(project):
    project.with_pb2().write("test_a.py", "from shop_pb2 import Item\ndef test_a():\n    assert not Item(sku='').sku\n")
    project.run(*PYTEST)
    assert {each["name"]: each["problem"] for each in gaps(project, "--message", "Item")} == {
        "shop.Item.quantity": "never written or read",
        "shop.Item.sku": "never held a value, only the default",
    }


def test_a_field_that_has_a_value_nowhere_comes_before_one_that_has_it_on_another_line(project):
    project.with_pb2('syntax = "proto3"; message Spot { int32 x = 1; int32 y = 2; }')
    project.write(
        "app.py", "from shop_pb2 import Spot\ndef at(x, y): return Spot(x=x, y=y)\ndef on(x): return Spot(x=x)"
    )
    project.write("test_app.py", "import app\ndef test_both():\n    assert app.at(0, 0) != app.on(1)\n")
    project.run(*PYTEST)
    assert [each["name"] for each in gaps(project) if each["kind"] == "site"] == ["Spot.y", "Spot.x"]


def site_gaps(project, app, call):
    project.with_pb2('syntax = "proto3"; message Spot { int32 x = 1; int32 y = 2; int32 z = 3; int32 t = 4; }')
    project.write("app.py", f"from shop_pb2 import Spot\n{app}")
    project.write("app_unittest.py", f"import app\ndef test_it():\n    assert app.{call} and not app.Spot().t\n")
    project.run(*PYTEST, "app_unittest.py")
    return [(one["problem"], [each["line"] for each in one["sites"]]) for one in gaps(project) if one["kind"] == "site"]


def test_a_functions_lines_that_never_saw_a_value_of_one_field_are_one_gap(project):
    app = "def size(m):\n    total = m.x\n    total += m.y\n    return total + m.y"
    assert site_gaps(project, app, "size(app.Spot(x=1))") == [("only ever read with the default here", [4, 5])]


@pytest.mark.parametrize(("y", "reads"), [(0, []), (2, [("only ever read with the default here", [5])])])
def test_a_read_of_the_default_is_folded_into_the_write_unless_the_field_has_a_value_elsewhere(project, y, reads):
    app = "def at(x, y):\n    made = Spot(x=x, y=y)\n    return made.x\ndef height(spot): return spot.y + 1"
    gaps = site_gaps(project, app, f"at(1, {y}) and app.height(app.Spot())")
    assert [each for each in gaps if "read" in each[0]] == reads
    assert len(gaps) == 1


def test_a_read_that_only_guards_an_unreached_read_of_its_field_is_folded_into_that(project):
    app = "def size(m: Spot):\n    if m.y:\n        return m.y\n    return m.x"
    assert site_gaps(project, app, "size(app.Spot(x=1))") == [("no test reaches this read with a real message", [4])]


def test_a_list_whose_new_items_raise_before_they_are_added_was_not_read(project):
    project.with_pb2('syntax = "proto3"; message Spot { repeated int32 ids = 1; }')
    project.write("app.py", "def fill(spot, text):\n    spot.ids.extend(int(each) for each in sorted(text))\n")
    tests = """
import app, pytest, shop_pb2
def test_it():
    with pytest.raises(TypeError):
        app.fill(shop_pb2.Spot(), None)
    app.fill(shop_pb2.Spot(), "12")
"""
    project.write("test_app.py", tests)
    project.run(*PYTEST)
    assert [each["problem"] for each in gaps(project, "--all") if each["kind"] == "site"] == []


FILLING = {
    "well_known": ("m.data.update({})", "data"),
    "map": ("m.tags.update({})", "tags"),
    "helper": ("fill(None, m.first)", "first"),
    "keyword": ("fill(into=m.first, text=None)", "first"),
    "helper_further_in": ("fill_next(None, m.first)", "first"),
    "helper_of_a_list": ("add_all([], m.ids)", "ids"),
    "helper_of_messages": ("add_items([], m.items)", "items"),
    "through_a_name": ("items = m.items\n    for each in texts:\n        items.add().sku = each", None),
}


@pytest.mark.parametrize("form", FILLING)
def test_a_part_that_is_fetched_to_be_filled_with_nothing_is_a_write_without_a_value(project, form):
    fields = "google.protobuf.Struct data = 1; map<string, string> tags = 2; Item first = 3; repeated Item items = 4;"
    fields += " repeated int32 ids = 5;"
    schema = f"message Item {{ string sku = 1; Item next = 2; }} message Order {{ {fields} }}"
    project.with_pb2(f'syntax = "proto3"; import "google/protobuf/struct.proto"; {schema}')
    statement, field = FILLING[form]
    helpers = "def fill(text, into):\n    if text: into.sku = text\ndef fill_next(text, into):\n    if text: into.next.sku = text"
    helpers += "\ndef add_all(ids, into):\n    for each in ids: into.append(each)"
    helpers += "\ndef add_items(texts, into):\n    for each in texts: into.add().SetInParent()"
    project.write(
        "app.py", f"import shop_pb2\n{helpers}\ndef encode(texts):\n    m = shop_pb2.Order()\n    {statement}"
    )
    project.write("test_app.py", "import app\ndef test_it(): app.encode([]), app.encode(['a'])")
    project.run(*PYTEST)
    found = [(each["name"], each["problem"]) for each in gaps(project) if each["kind"] == "site"]
    empty = [(f"Order.{field}", "only ever written with the default here")] if field else []
    in_helper = [("Item.sku", "no test reaches this write")] if statement.startswith("fill") else []
    assert sorted(found) == sorted(empty + in_helper)
    assert not [each for each in gaps(project) if "read" in each["problem"]]


def test_lines_come_in_the_order_in_which_a_test_for_them_is_worth_most(project):
    numbers = " ".join(f"int32 {name} = {number};" for number, name in enumerate("abcdef", 1))
    project.with_pb2(f'syntax = "proto3"; message Spot {{ {numbers} string text = 7; string other = 8; }}')
    app = """
from shop_pb2 import Spot
def other_of(spot): return spot.other
def uncalled(a): return Spot(a=a, b=a, c=a, d=a, e=a, f=a)
def sizes(spot: Spot): return spot.d, spot.e, spot.f
def encode(a, b, c, text):
    spot = Spot(a=a, text=text, b=b)
    if c:
        spot.c, spot.d, spot.e = c
    return spot
"""
    project.write("app.py", app)
    project.write("test_app.py", "import app\ndef test_it(): app.other_of(app.encode(1, 0, None, ''))")
    project.run(*PYTEST)
    assert [(each["function"], each["name"]) for each in gaps(project) if each["kind"] == "site"] == [
        ("encode", "Spot"),
        ("uncalled", "Spot"),
        ("other_of", "Spot.other"),
        ("encode", "Spot.b"),  # the function is listed already
        ("encode", "Spot.text"),
        ("sizes", "Spot"),
    ]


def sites_in_order(project, schema, app, check):
    project.with_pb2(f'syntax = "proto3"; {schema}')
    project.write("app.py", app)
    project.write("test_app.py", f"import app\ndef test_it(): assert {check}")
    project.run(*PYTEST)
    return [each["name"] for each in gaps(project) if each["kind"] == "site"]


def test_uncalled_copies_of_text_and_the_second_of_two_unreached_sites_come_late(project):
    texts = "message Label { string a = 1; string b = 2; string c = 3; }"
    schema = f"{texts} message Spot {{ int32 x = 1; int32 y = 2; }}"
    app = "import shop_pb2 as pb\ndef label(a): return pb.Label(a=a, b=a, c=a)\ndef spot(x): return pb.Spot(x=x, y=x)"
    assert sites_in_order(project, schema, app, "not app.pb.Spot().x") == ["Spot.x", "Label", "Spot.y"]


@pytest.mark.parametrize("body", ["m.at.label = text", "return pb.Spot(at=pb.At(label=text))", "return m.at.label"])
def test_an_unreached_line_is_one_gap_for_a_field_and_the_sub_message_that_holds_it(project, body):
    schema = "message At { string label = 1; } message Spot { At at = 1; int32 x = 2; }"
    app = f"import shop_pb2 as pb\ndef use(m: pb.Spot, text): {body}"
    assert sites_in_order(project, schema, app, "not app.pb.Spot().x") == ["At.label"]
    assert {each["name"] for each in gaps(project, "--all") if each["kind"] == "site"} == {"At.label", "Spot.at"}


@pytest.mark.parametrize(("path", "shown"), [("at.label", ["At.label"]), ("at.spot.at", ["At.spot", "Spot.at"])])
def test_a_read_of_only_defaults_is_one_gap_for_a_field_and_its_holder_unless_they_hold_each_other(
    project, path, shown
):
    schema = "message At { string label = 1; Spot spot = 2; } message Spot { At at = 1; }"
    app = f"import shop_pb2 as pb\ndef use(m: pb.Spot): return m.{path}"
    assert sorted(sites_in_order(project, schema, app, "app.use(app.pb.Spot()) is not None")) == shown


@pytest.mark.parametrize(("read", "shown"), [("m.x", []), ("m.x + m.y", ["Spot.z"])])
def test_the_fields_that_a_getter_of_one_does_not_read_are_folded(project, read, shown):
    app = f"import shop_pb2 as pb\ndef make(n): return pb.Spot(x=n, y=n, z=n)\ndef get(m: pb.Spot): return {read}"
    sites_in_order(project, "message Spot { int32 x = 1; int32 y = 2; int32 z = 3; }", app, "app.get(app.make(1))")
    assert [each["name"] for each in gaps(project) if each["kind"] == "field"] == shown
    assert "Spot.z" in [each["name"] for each in gaps(project, "--all")]


def test_each_function_has_a_field_without_a_value_listed_before_any_has_a_second(project):
    schema = "message Spot { int32 x = 1; int32 y = 2; } message Size { int32 w = 1; int32 h = 2; }"
    app = "import shop_pb2 as pb\ndef spot(n): return pb.Spot(x=n, y=n)\ndef size(n): return pb.Size(w=n, h=n)"
    assert sites_in_order(project, schema, app, "app.spot(0) != app.size(0)") == [
        "Spot.x",
        "Size.h",
        "Spot.y",
        "Size.w",
    ]


def test_a_field_that_is_listed_already_and_a_script_come_after_other_lines(project):
    schema = "message Spot { int32 x = 1; int32 y = 2; string label = 3; }"
    project.write("shop/__init__.py", "")
    project.write("shop/scripts/dump.py", "import shop_pb2\ndef dump(n): return shop_pb2.Spot(y=n)")
    app = "from shop_pb2 import Spot\ndef a(n): return Spot(x=n)\ndef b(n): return Spot(x=n)\ndef c(n): return Spot(label=n)"
    assert sites_in_order(project, schema, app, "not app.Spot().x") == ["Spot.x", "Spot.label", "Spot.x", "Spot.y"]


def test_twin_methods_are_one_gap_and_the_gate_judges_each(project):
    client = "class {}:\n    def get(self, n): return Spot(x=n)\n"
    app = "from shop_pb2 import Spot\n" + client.format("Client") + client.format("AsyncClient")
    assert sites_in_order(project, "message Spot { int32 x = 1; }", app, "not app.Spot().x") == ["Spot.x"]
    (gap,) = (each for each in gaps(project) if each["kind"] == "site")
    assert "as in 1 other method" in gap["problem"] and [each["line"] for each in gap["sites"]] == [3, 5]
    project.cli("check", "--update-baseline", "b.txt")
    project.write("app.py", app + client.format("HttpClient"))
    project.run(*PYTEST)
    (failure,) = failures(project, "--baseline", "b.txt")
    assert "HttpClient.get" in failure and "app.py:7" in failure


@pytest.mark.parametrize(("named", "is_shown"), [(2, False), (9, True)])
def test_a_long_enum_is_folded_unless_the_code_has_a_table_of_it(project, named, is_shown):
    values = " ".join(f"KEY_{each} = {each};" for each in range(12))
    table = ", ".join(f"pb.KEY_{each}" for each in range(named))
    app = f"import shop_pb2 as pb\nKEYS = {table}\ndef press(at): return pb.Press(key=KEYS[at])"
    sites_in_order(project, f"enum Key {{ {values} }} message Press {{ Key key = 1; }}", app, "app.press(1)")
    assert any(each["kind"] == "enum_value" for each in gaps(project)) is is_shown


@pytest.mark.parametrize(
    ("line", "is_shown"),
    [
        ("def check(m: Spot): assert not m.x", False),
        ("def check(m: Spot): return Err(Refusal(f'{m.x} is odd', code=3))", False),
        ("def __repr__(m: Spot): return f'<{m.x}>'", False),
        ("def convert(m: Spot): return ApiError(f'failed', code=m.x)", True),
        ("def convert(m: Spot): return Err(Refusal(m.x))", True),
    ],
)
def test_a_read_that_only_informs_is_folded(project, line, is_shown):
    app = f"from shop_pb2 import Spot\n{line}"
    assert bool(sites_in_order(project, "message Spot { int32 x = 1; }", app, "not app.Spot().x")) is is_shown


def test_of_fields_without_a_value_a_flag_comes_first_then_text_and_lists_and_then_a_description(project):
    fields = "string description = 1; string code = 2; repeated int32 ids = 3; bool open = 4;"
    app = "from shop_pb2 import Spot\n"
    app += "def at(text, ids, open): return Spot(description=text, code=text, ids=ids, open=open)"
    names = sites_in_order(project, f"message Spot {{ {fields} }}", app, "not app.at('', [], False).open")
    assert [each.removeprefix("Spot.") for each in names] == ["open", "code", "ids", "description"]


def test_lines_in_a_row_that_no_test_reaches_are_one_gap(project):
    app = (
        "def size(m: Spot):\n    if m.x > 1:\n        a = m.y\n        b = m.z\n        return a + b + m.t\n"
        "    if m.x > 2:\n        return m.t\n    return 1"
    )
    expected = [
        ("no test reaches these 3 sites with a real message", [4, 5, 6]),
        ("no test reaches this read with a real message", [8]),
    ]
    assert site_gaps(project, app, "size(app.Spot(x=1))") == expected


def test_an_unseen_arm_is_shown_at_the_function_that_handles_the_most_arms(project):
    project.with_pb2('syntax = "proto3"; message Pay { oneof how { int32 card = 1; int32 cash = 2; int32 gift = 3; } }')
    project.write("app.py", "def by_card(m): return m.card\ndef total(m): return m.card + m.cash")
    test = "import app, shop_pb2\ndef test_all():\n    assert app.by_card(shop_pb2.Pay(card=1)) == app.total(shop_pb2.Pay(cash=1))"
    project.write("test_app.py", test)
    project.run(*PYTEST)
    assert [(each["name"], each["function"]) for each in gaps(project) if each["kind"] == "oneof_arm"] == [
        ("Pay.gift", "total")
    ]


def test_an_enum_that_no_field_uses_is_not_missed(project):
    project.with_pb2(SHOP + "enum Version { V0 = 0; V1 = 1; }").run_script("import shop_pb2; shop_pb2.Order(status=1)")
    report = project.report()
    assert report["totals"]["enum_value"] == {"missed": 3, "covered": 1}
    assert [each["seen"] for each in report["enum_values"] if each["enum"] == "shop.Version"] == [None, None]
    assert "shop.Version" not in project.cli("gaps", "--all").stdout
