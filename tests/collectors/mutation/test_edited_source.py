"""`mutate` against independent truth: each site's source is really edited, and the whole suite is run on it."""

import ast
import json
import sys

import pytest

from support import PROTOCOV, PYTEST, Project

STOCK = """
import functools
from shop_pb2 import Address, Item, Order, Refund

LOST = Refund(
    reason="lost",
    voucher="none",
)

@functools.cache
def depot():
    return Address(
        street="Depot Road",
        zip="0150",
    )

def to_proto(record):
    order = Order(
        id=record["id"],
        note=record["note"],
        address={
            "street": "Main Street",
            "zip": "1",
        },
        items=[
            {"sku": "first"},
            {"sku": "second"},
        ],
    )
    order.cents = 100
    order.discount = 0
    order.gift = False
    order.tags.append("checked")
    order.history.extend([1, 2])
    order.items.add(
        quantity=3,
    )
    order.fees["post"] = 5
    order.depots["north"].CopyFrom(depot())
    order.invoice.zip = "2"
    order.created.FromSeconds(60)
    return order

def from_proto(order):
    return {
        "id": order.id,
        "note": order.note,
        "has_discount": order.HasField("discount"),
        "has_address": order.HasField("address"),
        "payment": order.WhichOneof("payment"),
        "zip": order.address.zip,
        "skus": [item.sku for item in order.items],
        "tags": list(order.tags),
        "fees": dict(order.fees),
        "depots": len(order.depots),
    }

def stamp():
    return Address(
        street="Stamp Street",
        zip="7",
    )

def sample():
    return Item(
        sku="sample",
        quantity=7,
    )
"""
STOCK_TESTS = """
import pytest
import app

RECORD = {"id": "a", "note": "fragile"}

@pytest.fixture(scope="module")
def sample():
    return app.sample()

def test_that_sets_the_fixture_up(sample):
    pass

def test_encoding():
    order = app.to_proto(RECORD)
    assert (order.id, order.address.zip, order.items[1].sku, order.tags) == ("a", "1", "second", ["checked"])
    assert (order.items[-1].quantity, order.created.seconds) == (3, 60)

def test_decoding():
    record = app.from_proto(app.to_proto(RECORD))
    assert (record["id"], record["has_discount"], record["payment"], record["fees"]) == ("a", True, "invoice", {"post": 5})
    assert len(record["skus"]) == 3

def test_that_finds_the_cache_filled():
    assert app.depot().zip == "0150"

def test_that_finds_the_fixture_set_up(sample):
    assert sample.sku == "sample"

STAMP = app.stamp()

@pytest.mark.parametrize("street", [STAMP.street])
def test_that_is_made_from_a_result(street):
    assert (app.stamp() == STAMP, STAMP.zip) == (True, "7")

def test_that_reaches_no_site():
    assert app.LOST.reason == "lost"
"""
PLUS = """
import proto
__protobuf__ = proto.module(package="plus", manifest={"Box", "Label"})
class Label(proto.Message):
    text = proto.Field(proto.STRING, number=1)
    colour = proto.Field(proto.STRING, number=2)
class Box(proto.Message):
    type_ = proto.Field(proto.STRING, number=1)
    label = proto.Field(proto.MESSAGE, number=2, message=Label)
    spare = proto.Field(proto.MESSAGE, number=3, message=Label)
    labels = proto.RepeatedField(proto.MESSAGE, number=4, message=Label)
    sizes = proto.RepeatedField(proto.INT32, number=5)
    sides = proto.MapField(proto.STRING, proto.MESSAGE, number=6, message=Label)

def build():
    box = Box({
        "type_": "crate",
        "label": {
            "text": "up",
            "colour": "red",
        },
    })
    box.spare = {
        "text": "down",
        "colour": "blue",
    }
    box.labels.append({
        "text": "side",
        "colour": "grey",
    })
    box.sizes.extend([1])
    box.sides["top"] = Label()
    return box

def describe(box):
    return [
        box.type_,
        box.label.text,
        box.spare.colour,
        len(box.labels),
        list(box.sizes),
    ]
"""
PLUS_TESTS = """
import app
def test_box():
    box = app.build()
    assert (box.spare.text, box.labels[0].colour, "top" in box.sides) == ("down", "grey", True)
    assert app.describe(box)[:2] == ["crate", "up"]
"""
BUILDERS = """
from gen.shop_builders import Address, Order

def build():
    builder = Order.new_builder()
    builder.set_id("a")
    builder.set_note("fragile")
    builder.set_cents(0)
    builder.add_tags("checked")
    builder.add_all_history([1])
    builder.put_fees("post", 5)
    builder.set_address(Address())
    builder.merge_invoice(Address())
    builder.set_field("weight", 1.5)
    return builder.build()

def describe(order):
    return [
        order.get_id(),
        order.get_tags_count(),
        order.has_address(),
        order.get_note(),
        order.get_fees_map(),
    ]
"""
BUILDERS_TESTS = """
import app
def test_order():
    order = app.build()
    assert app.describe(order)[:3] == ["a", 1, True]
    assert (order.get_weight(), order.contains_fees("post")) == (1.5, True)
"""
# Runs the suite on each version of app.py, in a fork, which spares most of pytest's start.
SUITE_ON_EACH = """
import json, os, sys, proto, pytest
sys.dont_write_bytecode = True
pytest.main(["--help"])  # loads its plugins
fails = []
for source in json.load(open("edited.json")):
    with open("app.py", "w") as file:
        file.write(source)
    if not os.fork():
        os._exit(pytest.main(["-qx", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]))
    fails.append(os.wait()[1] != 0)
json.dump(fails, open("fails.json", "w"))
"""
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Edit(ast.NodeTransformer):
    """Deletes the keyword, key or statement that writes the field, or reads it from an empty message."""

    def __init__(self, site):
        self.line, self.field, self.writes = site["line"], site["field"], site["operation"] == "write"

    def visit_keyword(self, node):
        return None if self.writes and (node.lineno, node.arg) == (self.line, self.field) else self.generic_visit(node)

    def visit_Dict(self, node):
        for at, key in enumerate(node.keys):
            if self.writes and (key.lineno, key.value) == (self.line, self.field):
                del node.keys[at], node.values[at]
        return self.generic_visit(node)

    def visit_Assign(self, node):
        return ast.Pass() if self.writes and any(map(self.names_field, ast.walk(node))) else self.generic_visit(node)

    visit_Expr = visit_Assign

    def visit_Attribute(self, node):
        asks = node.attr in ("HasField", "WhichOneof") and node.lineno == self.line
        if not self.writes and (asks or self.names_field(node)):
            node.value = ast.parse(f"type({ast.unparse(node.value)})()", mode="eval").body
            return node
        return self.generic_visit(node)

    def names_field(self, node):
        if getattr(node, "lineno", 0) != self.line:
            return False
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "set_field":
            return node.args[0].value == self.field
        return isinstance(node, ast.Attribute) and self.field in (node.attr, *node.attr.split("_"))


@pytest.mark.parametrize(
    ("prepare", "source", "tests", "least"),
    [
        (Project.with_pb2, STOCK, STOCK_TESTS, 35),
        (lambda project: project, PLUS, PLUS_TESTS, 18),
        (Project.with_builders, BUILDERS, BUILDERS_TESTS, 14),
    ],
    ids=["stock", "proto-plus", "builders"],
)
def test_verdicts_are_those_of_really_editing_the_source(project, prepare, source, tests, least):
    source = prepare(project).write("app.py", source).read_text()
    project.write("test_app.py", tests)
    result = project.shell(*PROTOCOV, "mutate", "--", *PYTEST, env=NO_PLUGINS)
    assert "warning:" not in result.stderr
    assert (project.path / "app.py").read_text() == source
    sites = project.report()["sites"]
    edited = [ast.unparse(Edit(site).visit(ast.parse(source))) for site in sites]
    assert len(sites) >= least and ast.unparse(ast.parse(source)) not in edited

    project.write("edited.json", json.dumps(edited))
    project.shell(sys.executable, "-c", SUITE_ON_EACH, env=NO_PLUGINS)
    fails = json.loads((project.path / "fails.json").read_text())
    names = [(site["line"], site["operation"], site["field"]) for site in sites]
    assert dict(zip(names, (site["asserted"] for site in sites), strict=True)) == dict(zip(names, fails, strict=True))
    assert set(fails) == {True, False}
