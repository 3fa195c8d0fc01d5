"""Sites that are read from the source are those that the protobuf runtime reports when the lines run."""

import json
import random
import re
import sys

import pytest

from stored_runs import failures, gaps, marked_sites, sites_ran
from support import PYTEST, QUICK, Project

# Each line ends with its sites. Every function takes one order, so that a script can call any of them.
APP = """
from __future__ import annotations
import dataclasses, typing
import shop_pb2 as pb
from shop_pb2 import Item as Line
from helpers import new_order
if typing.TYPE_CHECKING:
    from shop_pb2 import Order

def keywords(_):
    return pb.Order(
        id="a",  # write Order.id
        address={  # write Order.address
            "zip": "z",  # write Address.zip
        },
    )

def annotated(order: Order):
    order.note = order.id  # write Order.note, read Order.id

def optional(order: "typing.Optional[pb.Order]"):
    return order.HasField("address")  # read Order.address

def nested(order: Order | None):
    order.address.street = "s"  # write Order.address, write Address.street

def loop(order: Order):
    for item in order.items:  # read Order.items
        print(item.sku)  # read Item.sku

def comprehension(order: Order):
    return [each.quantity for each in order.items]  # read Order.items, read Item.quantity

def added(order: Order):
    item = order.items.add()  # write Order.items
    item.sku = "s"  # write Item.sku

def aliased(order: Order):
    order.items.append(Line(quantity=1))  # write Order.items, write Item.quantity

def returned(_):
    new_order().note = "n"  # write Order.note

def parsed(_):
    return pb.Order.FromString(b"").id  # read Order.id

def narrowed(anything):
    if isinstance(anything, pb.Order):
        return anything.note  # read Order.note

def spread(order: Order):
    keywords = {
        "id": "a",  # write Order.id
        "address": {"zip": "z"},  # write Order.address, write Address.zip
    }
    if order:
        keywords["note"] = "n"  # write Order.note
    return pb.Order(**keywords)

def filtered(_):
    keywords = {
        "id": "a",  # write Order.id
        "note": "n",  # write Order.note
    }
    return pb.Order(**{key: value for key, value in keywords.items() if value is not None})

def filtered_by_a_helper(_):
    def present(keywords): return {key: value for key, value in keywords.items() if value}
    keywords = dict(id="a")  # write Order.id
    return pb.Order(**present(keywords))

def updated(_):
    keywords = dict(id="a")  # write Order.id
    keywords.update(note="n")  # write Order.note
    keywords |= {"items": []}
    keywords.pop("items")
    return pb.Order(**keywords)

NAMES = ("id", "note")
def by_name(order: Order):
    for name in NAMES:
        print(getattr(order, name))  # read Order.id, read Order.note
    return pb.Item(**{name: "s" for name in ["sku"]})  # write Item.sku

def zipped(order: Order):
    for number, item in zip([1], order.items):  # read Order.items
        print(item.sku)  # read Item.sku

def pair(order) -> tuple[int, Order]:
    return 1, order

def unpacked(order):
    number, same = pair(order)
    return same.id, pair(order)[1].note  # read Order.id, read Order.note

@dataclasses.dataclass
class Cart:
    order: Order
    def note(self):
        return self.order.note  # read Order.note

def member(order):
    return Cart(order).note()
"""
FUNCTIONS = re.findall(r"^def (\w+)", APP, re.MULTILINE)
CALLS = """
import sys, app, shop_pb2
for name in sys.argv[1:]:
    getattr(app, name)(shop_pb2.Order(id="a", note="n", items=[{"sku": "s", "quantity": 1}]))
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("sites")).with_pb2()
    home.write("helpers.py", "import shop_pb2\ndef new_order():\n    return shop_pb2.Order()")
    home.write("app.py", APP)
    home.write("test_calls.py", CALLS)
    return home


def call(shop, names, *options):
    shop.run(sys.executable, "test_calls.py", *names, options=options)


@pytest.mark.parametrize(("called", "ran"), [([], False), (FUNCTIONS, True)], ids=["read", "traced"])
def test_the_same_sites_are_found_whether_or_not_they_run(shop, called, ran):
    call(shop, called)
    assert sites_ran(shop) == dict.fromkeys(marked_sites(APP), ran)
    assert shop.report()["totals"]["site"]["covered" if ran else "missed"] == len(marked_sites(APP))


@pytest.mark.parametrize("seed", range(2))
def test_a_site_ran_exactly_if_coverage_py_saw_its_function_run(shop, seed):
    called = random.Random(seed).sample(FUNCTIONS, len(FUNCTIONS) // 2)
    call(shop, called)
    shop.shell(sys.executable, "-m", "coverage", "run", "--include=app.py", "test_calls.py", *called)
    measured = json.loads(shop.shell(sys.executable, "-m", "coverage", "json", "-o", "-").stdout)
    functions = measured["files"]["app.py"]["functions"]
    ran = {(each["function"], each["ran"]) for each in shop.report()["sites"]}
    assert ran == {(name, not functions[name]["missing_lines"]) for name, _ in ran}


def test_shards_together_reach_what_the_whole_does(shop):
    for name, called in (("odd", FUNCTIONS[1:-1:2]), ("even", FUNCTIONS[:-1:2]), ("whole", FUNCTIONS[:-1])):
        call(shop, called, "-o", name)
    shop.cli("combine", "odd", "even", "-o", "both")
    assert sites_ran(shop, "both") == sites_ran(shop, "whole")
    assert shop.report("both")["converters"] == shop.report("whole")["converters"]


def test_a_key_that_no_test_adds_is_unreached_on_its_own_line_and_a_name_that_a_loop_skips_is_not(project):
    app = """
import shop_pb2 as pb
def request(note):
    keywords = {"id": "a"}  # write Order.id
    if note:
        keywords["note"] = note  # write Order.note
    return pb.Order(**keywords)
def filled(**given):
    order = pb.Order()
    for name in ("id", "note"):
        if name in given:
            setattr(order, name, given[name])  # write Order.id
"""
    project.with_pb2().write("app.py", app)
    project.run_script("import app; app.request(''); app.filled(id='a')")
    assert sites_ran(project) == {each: each[1] == "write Order.id" for each in marked_sites(app)}


def test_the_messages_of_a_stream_have_sites(project):
    app = """
import shop_pb2
async def watch(stub, request):
    async for event in stub.Watch(request):
        print(event.name)  # read Event.name
class Feed(FeedServicer):
    def Watch(self, requests, context):
        return [each.topic for each in requests]  # read Ask.topic
"""
    messages = "message Ask { string topic = 1; } message Event { string name = 1; }"
    project.with_pb2(f'syntax = "proto3"; {messages} service Feed {{ rpc Watch(stream Ask) returns (stream Event); }}')
    project.write("app.py", app)
    project.run_script("import shop_pb2")
    assert sites_ran(project) == dict.fromkeys(marked_sites(app), False)


def test_nothing_is_claimed_of_a_type_that_is_unsure(project):
    project.with_pb2().write(
        "app.py",
        """
        import shop_pb2
        class Order: note = ""
        def namesake(order: Order): return order.note
        def untyped(order): return order.note
        def either(order: shop_pb2.Order | Order): return order.note
        def rebound(order: shop_pb2.Order):
            order = load(order)
            return order.note
        def branches(flag):
            order = shop_pb2.Order() if flag else Order()
            order.note = "n"
        def shadowed(order: shop_pb2.Order, others):
            return [order.note for order in others], lambda order: order.note
        def shared(add):
            keywords = {"note": "n"}
            add(keywords)
            return shop_pb2.Order(**keywords)
        def trimmed(name):
            keywords = {"note": "n"}
            del keywords[name]
            return shop_pb2.Order(**keywords)
        NAMES = ["id"]
        NAMES += more()
        OTHERS = ("id",)
        OTHERS = (*OTHERS, "note")
        def relisted(order: shop_pb2.Order): return [getattr(order, name) for name in OTHERS]
        def listed(order: shop_pb2.Order): return [getattr(order, name) for name in NAMES]
        def text():
            "shop_pb2.Order(note='n')"
        """,
    )
    project.write("examples/show.py", "import shop_pb2\nshop_pb2.Order(id='a')")
    project.write("tests/test_idle.py", "import shop_pb2\ndef unused(): shop_pb2.Order(id='a')")
    project.run_script("import shop_pb2")
    assert project.report()["sites"] == []


def test_the_tracer_tells_the_type_of_a_variable_for_the_lines_that_did_not_run(project):
    app = """
def label(order):
    if order.id:  # read Order.id
        return order.note  # read Order.note
"""
    project.with_pb2().write("app.py", app)
    project.run_script("import app, shop_pb2; app.label(shop_pb2.Order())")
    assert sites_ran(project) == {(2, "read Order.id"): True, (3, "read Order.note"): False}


def test_reading_the_project_runs_none_of_it(project):
    project.with_pb2().write("reset.py", "import shop_pb2\nopen('ran', 'w')\nshop_pb2.Order(id='a')")
    project.run_script("import shop_pb2")
    assert sites_ran(project, file="reset.py") == {(3, "write Order.id"): False}
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: (text.replace("# plain", "# coding: latin-1") + "# caf\xe9").encode("latin-1"),
    ],
    ids=["windows", "latin-1"],
)
def test_a_file_gives_the_same_sites_however_it_was_saved(project, saved):
    project.with_pb2().write(
        "app.py", saved("# plain\nimport shop_pb2\ndef make():\n\treturn shop_pb2.Order(id='a')\n")
    )
    project.run_script("import shop_pb2")
    assert sites_ran(project) == {(4, "write Order.id"): False}


def test_a_file_that_cannot_be_parsed_keeps_the_gate_from_passing(project):
    project.with_pb2().run_script("import shop_pb2; shop_pb2.Order(id='a')")
    project.cli("check", "--update-baseline", "b.txt")
    project.write("app.py", "import shop_pb2\ndef make(: shop_pb2.Order(id='a')")
    assert "app.py could not be parsed" in project.run(sys.executable, "script.py").stderr
    assert "could not read app.py" in project.error("check", "--baseline", "b.txt")


def test_proto_plus_classes_have_sites_too(project):
    project.write(
        "models.py",
        """
        import proto
        __protobuf__ = proto.module(package="shop")
        class Item(proto.Message):
            sku = proto.Field(proto.STRING, number=1)
            type_ = proto.Field(proto.STRING, number=2)
        """,
    )
    project.write("app.py", "import models\ndef make(item: models.Item):\n    return models.Item(type=item.sku)")
    project.run_script("import models")
    assert sites_ran(project) == {(3, "read Item.sku"): False, (3, "write Item.type_"): False}


def test_a_new_line_that_no_test_reaches_fails_the_gate_until_one_does(project):
    app = "import shop_pb2\ndef make(flag=False):\n    order = shop_pb2.Order(id='1', note='n')\n%s    return order\n"
    test = "import app\ndef test_make():\n    assert app.make().note%s\n"
    project.with_pb2().write("app.py", app % "")
    project.write("test_app.py", test % "")
    project.run(*PYTEST, options=["--mutate"], env=QUICK)
    project.cli("check", "--update-baseline", "b.txt")
    project.write("app.py", app % "    if flag:\n        order.note = 'flagged'\n")
    project.run(*PYTEST, options=["--mutate"], env=QUICK)
    (failure,) = failures(project, "--baseline", "b.txt")
    assert "write of shop.Order.note in make is unreached" in failure and "app.py:5" in failure
    assert [each["asserted"] for each in project.report()["sites"] if not each["ran"]] == [False]
    assert [each["sites"][0]["line"] for each in gaps(project) if "reaches" in each["problem"]] == [5]
    project.write("test_app.py", test % " and app.make(True).note == 'flagged'")
    project.run(*PYTEST, options=["--mutate"], env=QUICK)
    project.cli("check", "--baseline", "b.txt")


BUILDER_APP = """
from gen.shop_builders import Address, Order
def chained(_):
    return (
        Order.new_builder()
        .set_id("a")  # write Order.id
        .add_all_tags(["t"])  # write Order.tags
        .set_address(Address.Builder().set_zip("z"))  # write Order.address, write Address.zip
        .build()
    )
def filled(order):
    builder: Order.Builder = order.to_builder()
    builder.clear_id().put_fees("k", 1)  # write Order.fees
def decoded(order: Order):
    skus = [item.get_sku() for item in order.get_items_list()]  # read Order.items, read Item.sku
    return skus, order.get_address().get_street()  # read Order.address, read Address.street
def asked(order: Order):
    return order.has_discount(), order.get_tags_count()  # read Order.discount, read Order.tags
"""
BUILDER_CALLS = """
import sys, app
from gen.shop_builders import Item, Order
for name in sys.argv[1:]:
    getattr(app, name)(Order.new_builder().add_items(Item.new_builder().set_sku("s")).set_id("b").build())
"""


@pytest.mark.parametrize("options", [(), ("--source", "app.py"), ("--mutate",)], ids=str)
@pytest.mark.parametrize("called", [("chained", "asked"), ("filled", "decoded")], ids=str)
def test_calls_of_builders_are_sites(project, called, options):
    project.with_builders().write("app.py", BUILDER_APP)
    project.write("test_calls.py", BUILDER_CALLS)
    call(project, called, *options)
    assert sites_ran(project).keys() == marked_sites(BUILDER_APP)
    assert all(each["ran"] == (each["function"] in called) for each in project.report()["sites"])
