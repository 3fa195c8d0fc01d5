"""betterproto2, on what its own compiler writes. It stands for any runtime that is added through `Runtime`."""

import json

import pytest
from environments import Environment

from protocov.analytics.store.reader import read_run
from support import PROTOCOV, PYTEST, PYTHON, SHOP, Project

CONVERT = """
    from dataclasses import dataclass

    import betterproto2
    from gen.shop import Address, Item, Order, Status

    def to_proto(id, skus, zip):
        order = Order(
            id=id,
            note="unchecked",
            discount=None,
            address=Address("High Street"),
        )
        order.address.zip = zip
        order.status = Status.PAID
        for sku in skus:
            order.items.append(Item(sku=sku))
        order.fees["tax"] = 1
        tags = order.tags
        tags.append("new")
        order.history.extend([])
        order.card = "visa"
        return order

    def from_proto(order: Order):
        arm, _ = betterproto2.which_one_of(order, "payment")
        skus = [item.sku for item in order.items]
        unused = order.is_set("gift")
        return order.id, skus, order.address.zip, arm

    def never_called(order: Order):
        order.weight = 1.5
"""
SUITE = """
    import copy, dataclasses
    import convert
    from gen.shop import Order, Status

    def test_there_and_back():
        order = Order.parse(bytes(convert.to_proto("1", ["a"], "0150")))
        assert convert.from_proto(order) == ("1", ["a"], "0150", "card")
        assert order.status == Status.PAID

    def test_what_is_no_use():
        order = Order.from_dict({"cents": 5})
        assert order == copy.deepcopy(order) == dataclasses.replace(order) and repr(order) and type(order.to_dict()) is dict
"""
AWKWARD = """
    syntax = "proto3";
    package deep.v1;
    import "google/protobuf/any.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/wrappers.proto";
    import "shop.proto";
    message Outer {
      enum Kind { KIND_UNSPECIFIED = 0; KIND_BIG = 1; }
      message Inner { enum Kind { KIND_UNSPECIFIED = 0; KIND_SMALL = -1; } Kind kind = 1; Outer outer = 2; }
      Kind kind = 1; Inner inner = 2; string userId = 3; string from = 4; shop.Order order = 5;
      google.protobuf.Duration wait = 6; google.protobuf.Int64Value count = 7; google.protobuf.Struct extra = 8;
      google.protobuf.Any packed = 9; map<int64, Kind> kinds = 10; float ratio = 11; repeated sfixed64 big = 12;
    }
"""


def generated(project, option="", **schemas):
    (project.path / "gen").mkdir()
    files = [project.write(f"{name}.proto", text).name for name, text in {"shop": SHOP, **schemas}.items()]
    project.protoc(
        "--python_betterproto2_out=gen", *filter(None, [option and f"--python_betterproto2_opt={option}"]), *files
    )
    return project


def gaps_of(project):
    return json.loads(project.cli("gaps", "--all", "--format", "json").stdout)["gaps"]


@pytest.fixture(scope="module", params=["", "pydantic_dataclasses"])
def mutated(request, tmp_path_factory):
    project = generated(Project(tmp_path_factory.mktemp("betterproto2")), request.param)
    project.write("convert.py", CONVERT)
    project.write("test_convert.py", SUITE)
    assert "warning" not in project.run(*PYTEST, options=["--mutate"]).stderr
    return project


def test_fields(mutated):
    assert mutated.fields("written") == {
        *("Order.id", "Order.note", "Order.address", "Order.status", "Order.items", "Order.fees", "Order.tags"),
        *("Order.history", "Order.card", "Address.street", "Address.zip", "Item.sku"),
    }
    assert mutated.fields("read") == {
        *("Order.id", "Order.items", "Order.address", "Order.card", "Order.gift", "Order.status"),
        *("Address.zip", "Item.sku"),
    }
    on_the_wire = mutated.fields("written") - {"Order.history"} | {"Order.cents"}
    assert mutated.fields("serialized") == mutated.fields("parsed") == mutated.fields("populated") == on_the_wire
    assert mutated.seen() == {"PAID"}


def test_sites_and_their_verdicts(mutated):
    sites = mutated.report()["sites"]
    assert {(each["line"], each["operation"], each["field"]): (each["ran"], each["asserted"]) for each in sites} == {
        (8, "write", "id"): (True, True),
        (9, "write", "note"): (True, False),
        (11, "write", "address"): (True, True),
        (11, "write", "street"): (True, False),
        (13, "write", "address"): (True, True),
        (13, "write", "zip"): (True, True),
        (14, "write", "status"): (True, True),
        (16, "write", "items"): (True, True),
        (16, "write", "sku"): (True, True),
        (17, "write", "fees"): (True, False),
        (18, "write", "tags"): (True, False),
        (20, "write", "history"): (True, False),
        (21, "write", "card"): (True, True),
        (25, "read", "card"): (True, True),
        (26, "read", "items"): (True, True),
        (26, "read", "sku"): (True, True),
        (27, "read", "gift"): (True, False),
        (28, "read", "id"): (True, True),
        (28, "read", "address"): (True, True),
        (28, "read", "zip"): (True, True),
        (31, "write", "weight"): (False, False),
    }


def test_the_schema_is_the_compilers_and_needs_no_protobuf(project, tmp_path):
    generated(project, deep=AWKWARD)
    python = Environment(tmp_path / "env", "betterproto2", "dateutil", "typing_extensions").python
    project.run(python, "-c", "import gen.deep.v1")
    ours = project.report()
    project.protoc("--python_out=.", "shop.proto", "deep.proto")
    project.run(PYTHON, "-c", "import deep_pb2")
    theirs = project.report()

    def fields(report):
        return {(each["message"], each["number"], each["oneof"]) for each in report["fields"]}

    assert fields(ours) == fields(theirs)
    assert {each["value"] for each in ours["enum_values"]} == {each["value"] for each in theirs["enum_values"]}
    project.run(python, "-c", "import gen.deep.v1", options=["--schema", "deep.proto"])
    project.write("deep.proto", AWKWARD.replace("float ratio", "string added = 20; float ratio"))
    stale = project.run(python, "-c", "import gen.deep.v1", options=["--schema", "deep.proto"], status=2)
    assert "they lack deep.v1.Outer.added" in stale.stderr


def test_the_suggested_calls_close_their_gaps(project):
    generated(project, deep=AWKWARD).run(PYTHON, "-c", "import gen.deep.v1")
    gaps = gaps_of(project)
    project.run_script("\n".join(each["call"] or "" for each in gaps))
    untouched = {f"{each['message']}.{each['field']}" for each in project.report()["fields"] if not each["written"]}
    assert untouched == {"deep.v1.Outer.extra", "deep.v1.Outer.packed"}


def test_a_module_that_was_never_imported_is_listed(project):
    generated(project, deep=AWKWARD).run(PYTHON, "-c", "import gen.shop")
    unloaded = {
        each.qualified
        for each in read_run(*project.path.glob(".protocov/*.protocov")).unloaded
        if each.path.endswith(".py")
    }
    assert {"deep.v1.Outer.Inner", "deep.v1.Outer.user_id", "deep.v1.Outer.wait"} <= unloaded


def test_a_class_that_was_written_by_hand_counts_unless_it_is_local_and_then_is_named(project):
    result = project.run_script(
        """
        import dataclasses, betterproto2

        @dataclasses.dataclass
        class Note(betterproto2.Message):
            text: str = betterproto2.field(1, betterproto2.TYPE_STRING)

        class Longer(Note):
            pass

        def make():
            @dataclasses.dataclass
            class Local(betterproto2.Message):
                size: int = betterproto2.field(1, betterproto2.TYPE_INT32)
            return Local(size=1)

        print(Longer("a").text, make().size)
        """
    )
    assert result.stdout.startswith("a 1") and "Could not record the fields of make.<locals>.Local" in result.stderr
    assert project.fields("written") == project.fields("read") == {"Note.text"}


def test_a_round_trip_that_changes_nothing_passes_and_counts(project):
    generated(project, deep=AWKWARD).run_script(
        """
        from gen.deep.v1 import Outer
        from protocov.collectors.roundtrip import RoundTrip
        RoundTrip(Outer, to_proto=Outer.parse, from_proto=bytes).verify()
        """
    )
    assert {"Outer.user_id", "Inner.kind", "Order.depots"} <= project.fields("serialized")


def test_the_audit_finds_a_loss_and_its_script_shows_it(project):
    generated(project).write(
        "convert.py",
        """
        from dataclasses import dataclass
        from gen import shop

        @dataclass
        class Item:
            sku: str
            quantity: int

        def item_to_proto(item: Item) -> shop.Item:
            return shop.Item(sku=item.sku)

        def item_from_proto(message: shop.Item) -> Item:
            return Item(message.sku, message.quantity)
        """,
    )
    project.write(
        "test_item.py",
        "import convert\ndef test_item():\n    convert.item_from_proto(convert.item_to_proto(convert.Item('a', 2)))",
    )
    for command in ([], ["--", *PYTEST]):
        project.shell(*PROTOCOV, "audit", *command, status=1)
        (loss,) = (each for each in gaps_of(project) if each["kind"] == "lost")
        assert "quantity" in loss["name"] + str(loss["items"])
        project.write("shows.txt", loss["call"])
        assert project.shell(PYTHON, "shows.txt").stdout.endswith(")\nback:\nItem()\n")
