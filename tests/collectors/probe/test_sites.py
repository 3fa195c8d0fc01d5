"""Which lines are sites, and whether they held a value. Each line's comment says what it is a site of."""

import re

import pytest

from protocov.analytics.store.reader import read_run
from support import PYTEST, Project

# "w" and "r" are write and read. A "?" marks a site that never held a value.
STOCK = """
import statistics
from shop_pb2 import Address, Item, Order

EMPTY = Order(note="")  # w:note?

def build():
    return Order(
        id="a",  # w:id
        note="",  # w:note?
        discount=0,  # w:discount
        weight=-0.5,  # w:weight
        card=None,
        receipt=EMPTY and None,  # w:receipt?
        address=(  # w:address
            {
                "zip": "1",  # w:zip
                **{"street": ""},  # w:street?
            }
        ),
        items=[  # w:items
            {"sku": "x"},  # w:sku
            dict(
                sku="",  # w:sku?
            ),
            Item(quantity=1),  # w:quantity
        ],
        depots={  # w:depots
            name: Address(zip=name)  # w:zip
            for name in "ab"
        },
        tags=[],  # w:tags?
    )

def spread(options):
    return Order(  # w:cents
        gift=True,  # w:gift
        **options,
    )

def edit(order):
    order.address.zip = "2"  # w:address w:zip
    order.cents += 1  # r:cents? w:cents
    order.tags.extend([])  # w:tags?
    tags = order.tags
    tags.append("t")  # w:tags
    (order
        .items
        .add(  # w:items
            quantity=2,  # w:quantity
        ))
    item = order.items.add()  # w:items
    item.sku = "s"  # w:sku
    order.fees["a"] = 0  # w:fees
    order.fees.update({})  # w:fees?
    order.depots["new"].street = "s"  # w:depots w:street
    order.invoice.CopyFrom(Address())  # w:invoice
    order.created.FromSeconds(1)  # w:created
    fill(order.address, "s")  # w:address
    order.ClearField("note")

def fill(address, street):
    if street:
        address.street = street  # w:street

def maybe_fill(order, street):
    fill(order.invoice, street)  # w:invoice

class Reader:
    def read(self, order):
        yield order.id, order.receipt  # r:id r:receipt?
        yield order.HasField("card")  # r:card?
        yield order.WhichOneof("payment")  # r:invoice
        yield [item.sku for item in order.items]  # r:items r:sku
        yield statistics.mode(order.tags)  # r:tags
        yield order.address  # r:address
        yield len(order.history), hasattr(order, "gift")  # r:history?
"""
STOCK_TESTS = """
import app
from shop_pb2 import Order

def test_write():
    app.edit(app.build()), app.spread({"cents": 1}), app.maybe_fill(Order(), ""), app.maybe_fill(Order(), "s")

def test_read():
    order = app.build()
    app.edit(order)
    *_, address, _ = app.Reader().read(order)
    address.zip = order.note
"""
PLUS_SCHEMA = """
import proto
from google.protobuf import struct_pb2, timestamp_pb2
from plus.labels import Label
__protobuf__ = proto.module(package="plus", manifest={"Box"})
class Box(proto.Message):
    class Size(proto.Enum):
        UNKNOWN, SMALL, LARGE = 0, 1, 2
    type_ = proto.Field(proto.STRING, number=1)
    label = proto.Field(proto.MESSAGE, number=2, message=Label)
    labels = proto.RepeatedField(proto.MESSAGE, number=3, message=Label)
    size = proto.Field(proto.ENUM, number=4, enum=Size)
    by_side = proto.MapField(proto.STRING, proto.MESSAGE, number=5, message="Box")
    extra = proto.Field(proto.MESSAGE, number=6, message=struct_pb2.Struct)
    packed = proto.Field(proto.MESSAGE, number=7, message=timestamp_pb2.Timestamp)
    codes = proto.RepeatedField(proto.INT32, number=8)
    spare = proto.Field(proto.STRING, number=9)
    parsed_only = proto.Field(proto.STRING, number=10)
"""
PLUS_LABELS = """
import proto
class Label(proto.Message):
    text = proto.Field(proto.STRING, number=1)
    colour = proto.Field(proto.STRING, number=2)
"""
PLUS = """
import datetime
from plus.boxes import Box

def build():
    return Box(
        {
            "type": "crate",  # w:type_
            "label": {  # w:label
                "text": "",  # w:text?
            },
        },
        size=Box.Size.SMALL,  # w:size
        by_side={  # w:by_side
            side: {"type_": side}  # w:type_
            for side in ("left", "right")
        },
    )

def edit(box):
    box.type = "tin"  # w:type_
    box.label.text = "t"  # w:label w:text
    box.labels = [  # w:labels
        {"colour": "red"},  # w:colour
    ]
    box.labels.append({"text": "a"})  # w:labels w:text
    box.codes.extend([1])  # w:codes
    box.by_side["top"] = Box()  # w:by_side
    box.extra = {"a": 1}  # w:extra
    box.extra["b"] = 2  # w:extra
    box.packed = datetime.datetime(2020, 1, 1)  # w:packed
    Box.pb(box).codes.append(2)  # w:codes
    box.spare = None
    del box.spare

def read(box):
    assert box and Box.to_dict(box) and Box.wrap(Box.pb(box)) == box and repr(box) and Box(box)
    yield box.type_, box.packed  # r:type_ r:packed
    yield "label" in box  # r:label
    yield box.labels[0].colour  # r:labels r:colour
    yield box.by_side["top"].size  # r:by_side r:size?
    yield box.extra["a"]  # r:extra
"""
PLUS_TESTS = """
import app
from unittest import mock
from plus.boxes import Box

def test_all():
    box = app.build()
    app.edit(box)
    list(app.read(box))
    mock.Mock(spec=box), [getattr(box, name) for name in dir(box)]
    Box.from_json('{"parsed_only": "a"}')
"""


def measured(folder, runtime, files):
    project = Project(folder)
    for name, text in files.items():
        project.write(name, text)
    if "plus/boxes.py" not in files:
        project.with_pb2()
    result = project.run(*PYTEST, options=["-o", "run"], env={"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": runtime})
    assert "warning:" not in result.stderr
    return read_run(project.path / "run")


@pytest.fixture(scope="module", params=["upb", "python"])
def stock(request, tmp_path_factory):
    return measured(tmp_path_factory.mktemp("stock"), request.param, {"app.py": STOCK, "test_app.py": STOCK_TESTS})


@pytest.fixture(scope="module", params=["upb", "python"])
def plus(request, tmp_path_factory):
    files = {"plus/boxes.py": PLUS_SCHEMA, "plus/labels.py": PLUS_LABELS, "app.py": PLUS, "test_app.py": PLUS_TESTS}
    return measured(tmp_path_factory.mktemp("plus"), request.param, files)


def assert_sites_are_as_commented(run):
    assert list(run.site_files) == ["app.py"]
    lines = enumerate(run.site_files["app.py"].lines(), 1)
    expected = [(number, mark) for number, line in lines for mark in re.findall(r"\b[rw]:\w+\??", line)]
    found = [
        (site.line, f"{site.operation[0]}:{site.name}{'' if site.fact('populated') else '?'}") for site in run.sites()
    ]
    assert sorted(found) == sorted(expected)


def names(run, fact):
    return {field.name for field in run.fields() if field.fact(fact)}


def test_sites_of_stock_classes(stock):
    assert_sites_are_as_commented(stock)


def test_a_site_has_its_function_and_its_tests(stock):
    both = {"test_app.py::test_write", "test_app.py::test_read"}
    assert [(site.function, site.tests()) for site in stock.sites() if site.name in ("id", "note")] == [
        ("build", both),
        ("Reader.read", {"test_app.py::test_read"}),
        ("<module>", set()),
        ("build", both),
    ]
    assert {site.fact("asserted") for site in stock.sites()} == {None}


def test_a_field_that_only_held_its_default_is_written_but_not_populated(stock):
    assert names(stock, "written") - names(stock, "populated") == {"note"}


@pytest.mark.parametrize("runtime", ["upb", "python"])
def test_a_negative_zero_is_a_value_if_it_goes_on_the_wire(project, runtime):
    """Older versions of the pure-Python runtime drop it."""
    script = "import shop_pb2; print(shop_pb2.Order(weight=-0.0).ByteSize())"
    size = project.with_pb2().run_script(script, env={"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": runtime}).stdout
    assert project.fields("populated") == ({"Order.weight"} if int(size) else set())


def test_sites_of_proto_plus_classes(plus):
    assert_sites_are_as_commented(plus)


def test_proto_plus_reads_and_writes_nothing_of_its_own_accord(plus):
    assert {field.name for field in plus.fields()} - names(plus, "written") == {"spare", "parsed_only"}
    assert names(plus, "read") == {"type_", "packed", "label", "labels", "colour", "by_side", "size", "extra"}
    assert (names(plus, "parsed"), "codes" in names(plus, "serialized")) == ({"parsed_only"}, True)
    assert {value.name for value in plus.enum_values() if value.tested} == {"UNKNOWN", "SMALL"}


def test_proto_plus_schemas_name_their_modules(plus):
    assert {(each.source.name, each.dialect, each.module, each.module_path) for each in plus.schemas} == {
        ("pb2", "proto-plus", "plus.boxes", "plus/boxes.py"),
        ("pb2", "proto-plus", "plus.labels", "plus/labels.py"),
    }
    assert all(field.example for field in plus.fields())
