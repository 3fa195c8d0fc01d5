"""The engine finds each kind of planted fault and names exactly its field, on stock and generated classes."""

import dataclasses
import datetime
import unicodedata
import uuid

import pytest
from random_schemas import random_schema

from protocov.analytics.store.reader import read_run
from protocov.collectors.roundtrip import RoundTrip, RoundTripError, SetupError
from support import PYTEST


def findings(*arguments, **options):
    try:
        RoundTrip(*arguments, **options).verify()
    except RoundTripError as error:
        return {each.field: each for each in error.findings}
    return {}


def same(message):
    return message


def through(fault, cls):
    """A converter whose record is the message itself, spoiled by one line."""

    def to_proto(record):
        message = cls.FromString(record)
        exec(fault, {"m": message, "unicodedata": unicodedata, "uuid": uuid})
        return message

    return to_proto


FAULTS = [
    ("m.ClearField('note')", {"note": "dropped"}),
    ("m.HasField('address') and m.address.ClearField('zip')", {"address.zip": "dropped"}),
    ("for i in m.items: i.ClearField('quantity')", {"items.quantity": "dropped"}),
    ("for a in m.depots.values(): a.ClearField('street')", {"depots.street": "dropped"}),
    ("m.ClearField('address')", {"address": "dropped"}),
    ("m.id, m.note = m.note, m.id", {"id": "swapped", "note": "swapped"}),
    ("m.discount = m.discount", {"discount": "unset_to_zero"}),
    ("m.discount or m.ClearField('discount')", {"discount": "zero_to_unset"}),
    ("m.address.SetInParent()", {"address": "unset_to_zero"}),
    ("m.cents = min(int(float(m.cents)), 2**63 - 1)", {"cents": "precision_lost"}),
    ("m.cents = min(abs(m.cents), 2**63 - 1)", {"cents": "sign_lost"}),
    ("m.weight = round(m.weight, 9)", {"weight": "precision_lost"}),
    ("m.status = 2 if m.status == 3 else m.status", {"status": "changed"}),
    ("m.history[:] = [1 if each == 3 else each for each in m.history]", {"history": "changed"}),
    ("m.HasField('invoice') and m.ClearField('invoice')", {"invoice": "dropped"}),
    ("del m.items[1:]", {"items": "truncated"}),
    ("for k in sorted(m.fees)[1:]: del m.fees[k]", {"fees": "truncated"}),
    ("m.tags.sort()", {"tags": "reordered"}),
    ("m.items.reverse()", {"items": "reordered"}),
    ("m.tags[:] = dict.fromkeys(m.tags)", {"tags": "deduplicated"}),
    ("m.note = m.note.encode('ascii', 'replace').decode()", {"note": "changed"}),
    ("m.note = unicodedata.normalize('NFC', m.note)", {"note": "changed"}),
    ("m.note = m.note.strip()", {"note": "changed"}),
    ("m.note = m.note[:255]", {"note": "changed"}),
    ("m.receipt = m.receipt.decode(errors='replace').encode()", {"receipt": "changed"}),
    ("m.HasField('created') and m.created.ClearField('nanos')", {"created": "changed"}),
    ("m.gift and m.ClearField('note')", {"note": "dropped"}),
    ("m.id or m.ClearField('note')", {"note": "dropped"}),
    ("m.status == 2 and m.ClearField('note')", {"note": "dropped"}),
    ("m.HasField('invoice') and m.ClearField('tags')", {"tags": "dropped"}),
    ("m.gift and not m.id and m.ClearField('note')", {"note": "dropped"}),
    ("m.gift and m.HasField('address') and m.address.ClearField('zip')", {"address.zip": "dropped"}),
    ("{0: 0, 1: 1, 2: 2}[m.status]", {"status": "raised"}),
    ("m.note.encode('ascii'); m.ClearField('gift')", {"note": "raised", "gift": "dropped"}),
    ("m.cents = int(float(m.cents))", {"cents": "raised"}),
    ("m.WhichOneof('payment').upper(); m.ClearField('gift')", {"payment": "raised", "gift": "dropped"}),
]


@pytest.mark.parametrize(("fault", "expected"), FAULTS, ids=[fault for fault, _ in FAULTS])
def test_planted_fault(shop_pb2, fault, expected):
    found = findings(shop_pb2.Order, through(fault, shop_pb2.Order), shop_pb2.Order.SerializeToString)
    assert {field: each.kind for field, each in found.items()} == expected


def test_generated_classes_work_alike(shop):
    found = findings(shop.Order, lambda order: order.to_builder().clear_note().build(), same)
    assert [(each.field, each.kind, each.received) for each in found.values()] == [("note", "dropped", "unset")]


def test_a_failure_is_shrunk_and_reads_as_a_table(shop_pb2):
    fault = "m.cents = min(abs(m.cents), 2**63 - 1); m.gift and m.ClearField('note')"
    with pytest.raises(AssertionError) as caught:
        RoundTrip(shop_pb2.Order, through(fault, shop_pb2.Order), shop_pb2.Order.SerializeToString).verify()
    assert [each.example for each in caught.value.findings] == [
        "Order {cents: -1}",
        "Order {note: 'note-6', gift: True}",
    ]
    assert "cents  sign_lost  -1        1" in str(caught.value)


def test_a_converter_that_always_raises_names_the_field_and_value(shop_pb2):
    def from_proto(item):
        return item.quantity, uuid.UUID(item.sku)

    def to_proto(record):
        return shop_pb2.Item(quantity=record[0], sku=str(record[1]))

    (finding,) = findings(shop_pb2.Item, to_proto, from_proto).values()
    assert (finding.field, finding.kind, finding.sent) == ("sku", "raised", "'sku-1'")
    assert findings(shop_pb2.Item, to_proto, from_proto, ignore={"sku": "hides everything"})
    assert not findings(shop_pb2.Item, to_proto, from_proto, values={"sku": [str(uuid.UUID(int=1))]})


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        ("m.note = 'server'", {"ignore": {"note": "set by the server"}}),
        ("m.ClearField('address')", {"ignore": {"address": "dropped"}}),
        ("m.ClearField('payment')", {"ignore": {"payment": "a whole oneof"}}),
        (
            "for a in (m.address, m.invoice, *m.depots.values()): a.zip and a.ClearField('zip')",
            {"ignore": {"shop.Address.zip": "everywhere"}},
        ),
        ("m.discount = m.discount", {"ignore": {"discount:unset_to_zero": "one kind"}}),
        ("m.tags.sort(); m.items.reverse()", {"ignore": {"*:reordered": "one kind everywhere"}}),
        ("m.items.sort(key=lambda item: item.sku)", {"unordered": {"items": "sorted"}}),
        ("m.tags[:] = sorted(set(m.tags))", {"unordered": {"tags": "a set"}, "unique": {"tags": "a set"}}),
        (
            "m.note = m.note.lower(); m.tags[:] = map(str.lower, m.tags)",
            {"values": {"note": ["a", "b"], "tags": ["c", "d"]}},
        ),
        ("m.note = m.note.lower()", {"values": {str: ["a", "b"]}}),
        ("{1: 1, 2: 2}[m.status]", {"values": {"status": ["OPEN", 2]}}),
        (
            "m.HasField('created') and m.created.ClearField('nanos')",
            {"values": {"created": [datetime.datetime(2020, 1, 1)]}},
        ),
        (
            "m.WhichOneof('payment').upper(); m.address.SetInParent()",
            {"required": {"payment": "validated", "address": "validated"}},
        ),
    ],
)
def test_an_option_excuses_its_fault_and_no_other(shop_pb2, fault, options):
    order = shop_pb2.Order
    assert findings(order, through(fault, order), order.SerializeToString)
    assert not findings(order, through(fault, order), order.SerializeToString, **options)
    assert list(
        findings(order, through(f"m.ClearField('cents')\n{fault}", order), order.SerializeToString, **options)
    ) == ["cents"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ignore": {"address.zpi": "typo"}}, "Did you mean 'address.zip'"),
        ({"ignore": {"note": " "}}, "needs a reason"),
        ({"ignore": ["note"]}, "takes a reason"),
        ({"ignore": {"note:mangled": "x"}}, "not a kind of finding"),
        ({"values": {"nope": ["x"]}}, "names no field"),
        ({"values": {"note": "abc"}}, "must be a list"),
        ({"values": {"cents": ["x"]}}, "none of these can be stored"),
        ({"record": dict}, "cannot be built"),
    ],
)
def test_a_wrong_option_is_an_error(shop_pb2, options, expected):
    with pytest.raises(SetupError, match=expected):
        RoundTrip(shop_pb2.Order, same, same, **options).verify()


def test_a_writer_that_returns_no_message_is_a_wrong_argument_if_always_and_a_finding_if_sometimes(shop_pb2):
    with pytest.raises(SetupError, match=r"must return a shop\.Order, not NoneType"):
        RoundTrip(shop_pb2.Order, lambda order: None, same).verify()
    with pytest.raises(RoundTripError) as caught:
        RoundTrip(shop_pb2.Order, lambda order: None if order.cents < 0 else order, same).verify()
    assert [(each.field, each.kind, each.sent) for each in caught.value.findings] == [("cents", "raised", "-1")]


def test_the_search_is_deterministic_and_reaches_every_arm_and_value(shop_pb2):
    first, second = [], []
    for sent in (first, second):
        assert not findings(shop_pb2.Order, same, lambda order, sent=sent: sent.append(order) or order)
    assert first == second
    assert {each.WhichOneof("payment") for each in first} == {None, "card", "invoice"}
    assert {each.status for each in first} == {0, 1, 2, 3}
    assert all(each.created.nanos % 1000 == 0 for each in first)


@pytest.mark.parametrize("seed", range(4))
def test_random_recursive_schemas_end_without_a_false_alarm_and_catch_a_drop(project, seed):
    message = project.load(project.write("a.proto", random_schema(seed)))("a_builders").M0
    assert not findings(message, same, same)
    name = message.get_descriptor().fields[seed].name
    assert list(findings(message, lambda record: record.to_builder().clear_field(name).build(), same)) == [name]


def test_grandchildren_that_are_not_converted(project):
    node = project.load(project.write("a.proto", 'syntax = "proto3"; message Node { repeated Node kids = 1; }'))(
        "a_builders"
    ).Node
    found = findings(node, lambda count: node.new_builder().add_all_kids([node()] * count).build(), node.get_kids_count)
    assert [dataclasses.astuple(each)[:2] for each in found.values()] == [("kids.kids", "dropped")]


def test_verdicts_are_recorded_and_the_engine_touches_no_field_itself(project):
    project.with_pb2().with_builders().write(
        "test_trip.py",
        """
        import shop_pb2
        from gen.shop_builders import Address
        from protocov.collectors.roundtrip import RoundTrip

        def test_item():
            RoundTrip(shop_pb2.Item, lambda sku: shop_pb2.Item(sku=sku), lambda item: item.sku).verify()

        def test_address():
            to_proto = lambda zip: Address.new_builder().set_zip(zip).build()
            RoundTrip(Address, to_proto, Address.get_zip, ignore={"street": "not kept"}).verify()
        """,
    )
    project.run(*PYTEST, status=1)
    address, item = project.report()["roundtrip"]
    assert (address["status"], address["ignored"]) == ("passed", [{"field": "street", "reason": "not kept"}])
    assert (item["status"], item["findings"][0]["field"], item["test"]) == (
        "failed",
        "quantity",
        "test_trip.py::test_item",
    )
    assert (
        project.fields("written")
        == project.fields("read")
        == project.fields("serialized")
        == {"Item.sku", "Address.zip"}
    )
    assert "quantity loses data: dropped" in project.cli("check", "--allow-failed-tests", status=1).stdout
    assert "not kept" in project.cli("report").stdout


def test_a_field_dropped_at_every_level_of_a_tree_is_one_finding(project):
    schema = 'syntax = "proto3"; message Node { string name = 1; repeated Node kids = 2; Node twin = 3; }'
    node = project.load(project.write("a.proto", schema))("a_builders").Node

    def nameless(tree):
        builder = node.new_builder().add_all_kids(map(nameless, tree.get_kids_list()))
        return (builder.set_twin(nameless(tree.get_twin())) if tree.has_twin() else builder).build()

    assert list(findings(node, nameless, same)) == ["name"]
    assert not findings(node, nameless, same, ignore={"name": "at every level"})


def test_a_recorded_verdict_names_the_line_and_what_became_of_each_field(project):
    project.with_pb2().write(
        "convert.py",
        """
        import shop_pb2

        def to_proto(order):
            if order.HasField("invoice"):
                raise NotImplementedError
            for item in order.items:
                trim(item)
            return order

        def trim(item):
            item.sku = item.sku
            item.quantity = 0

        def from_proto(order):
            return shop_pb2.Order.FromString(order.SerializeToString())
        """,
    )
    script = """
        from convert import *
        from protocov.collectors.roundtrip import RoundTrip
        RoundTrip(shop_pb2.Order, to_proto, from_proto, examples=[shop_pb2.Order()]).verify()
        """
    project.run_script(script, status=1, options=("-o", "trip.protocov"))
    (verdict,) = read_run(project.path / "trip.protocov").verdicts
    assert (verdict.to_proto, verdict.from_proto) == ("convert:to_proto", "convert:from_proto")
    assert [(each.field, each.path, each.line) for each in verdict.findings] == [("items.quantity", "convert.py", 12)]
    outcomes = dict(verdict.outcomes)
    assert [outcomes[f"shop.{name}"] for name in ("Item.sku", "Item.quantity", "Order.items", "Order.invoice")] == [
        "survived",
        "lost",
        "lost",
        "undecided",
    ]
