"""With `examples`, an exception is a rejection, and a value is lost only if it survives nowhere."""

import dataclasses
import datetime
import time
import unicodedata
import uuid

import pytest
from random_schemas import random_schema

from protocov.collectors.roundtrip import RoundTrip, RoundTripError, SetupError
from support import Project

KEY = str(uuid.UUID(int=7))


def kinds(*arguments, **options):
    try:
        RoundTrip(*arguments, **options).verify()
    except RoundTripError as error:
        return {each.field: each.kind for each in error.findings}
    return {}


def validating(cls, fault="pass"):
    """Refuses most of what could be invented, at two depths, and then spoils the message by one line."""

    def to_proto(record):
        m = cls.FromString(record)
        uuid.UUID(m.id)
        if m.cents < 0 or (m.HasField("address") and not m.address.zip.isdigit()):
            raise ValueError("invalid")
        exec(fault, {"m": m, "unicodedata": unicodedata, "uuid": uuid, "time": time})
        return m

    return cls, to_proto, cls.SerializeToString


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("pass", {}),
        ("m.id = str(uuid.UUID(m.id))", {}),
        ("m.created.GetCurrentTime()", {}),
        ("m.discount = int(time.time())", {}),
        ("m.note = uuid.uuid4().hex", {}),
        ("m.note = 'server'", {"note": "changed"}),
        ("m.ClearField('note')", {"note": "dropped"}),
        ("m.note = m.note.strip()", {"note": "changed"}),
        ("m.note = m.note.upper()", {"note": "changed"}),
        ("m.note = unicodedata.normalize('NFKC', m.note)", {"note": "changed"}),
        ("m.note = m.note[:255]", {"note": "changed"}),
        ("m.note = m.note.rstrip('\\n')", {"note": "changed"}),
        ("m.note = m.note.replace(';', ',') if len(m.note) < 99 else 1 / 0", {"note": "changed"}),
        ("m.ClearField('address')", {"address": "dropped"}),
        ("m.HasField('address') and m.address.ClearField('street')", {"address.street": "dropped"}),
        ("m.HasField('address') and m.address.ClearField('zip')", {"address.zip": "dropped"}),
        ("for i in m.items: i.ClearField('quantity')", {"items.quantity": "dropped"}),
        ("for i in m.items: i.quantity = m.items[0].quantity", {"items.quantity": "changed"}),
        ("for a in m.depots.values(): a.ClearField('street')", {"depots.street": "dropped"}),
        ("m.discount or m.ClearField('discount')", {"discount": "zero_to_unset"}),
        ("m.cents = int(float(m.cents))", {"cents": "precision_lost"}),
        ("m.status = 2 if m.status == 3 else m.status", {"status": "changed"}),
        ("m.HasField('invoice') and m.ClearField('invoice')", {"invoice": "dropped"}),
        ("del m.items[1:]", {"items": "truncated"}),
        ("m.items.sort(key=lambda i: i.sku)", {"items": "reordered"}),
        ("for k in sorted(m.depots)[1:]: del m.depots[k]", {"depots": "truncated"}),
        ("m.tags[:] = dict.fromkeys(m.tags)", {"tags": "deduplicated"}),
        ("m.status or m.tags.extend(m.tags[:])", {"tags": "duplicated"}),
    ],
)
def test_a_fault_is_found_behind_validation(shop_pb2, fault, expected):
    assert kinds(*validating(shop_pb2.Order, fault), examples=[shop_pb2.Order(id=KEY)]) == expected


def test_an_example_that_is_refused_is_a_finding(shop_pb2):
    assert kinds(*validating(shop_pb2.Order), examples=[shop_pb2.Order(id="x")]) == {"(example)": "raised"}


def test_wrong_examples_are_an_error(shop_pb2):
    for examples, message in [([], "is empty"), (shop_pb2.Order(), "takes a list"), ([shop_pb2.Item()], "shop.Item")]:
        with pytest.raises(SetupError, match=message):
            RoundTrip(*validating(shop_pb2.Order), examples=examples)


@pytest.mark.parametrize("seed", range(3))
def test_random_schemas_give_no_false_alarm_and_catch_a_drop(project, seed):
    message = project.load(project.write("a.proto", random_schema(seed)))("a_builders").M0
    name, same = message.get_descriptor().fields[seed].name, lambda each: each
    drop = lambda record: record.to_builder().clear_field(name).build()  # noqa: E731
    assert kinds(message, same, same, examples=[message()]) == {}
    assert list(kinds(message, drop, same, examples=[message()])) == [name]


@pytest.fixture(scope="module")
def pb2(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("cells"))
    home.write(
        "cells.proto",
        """
        syntax = "proto2";
        package cells;
        import "google/protobuf/timestamp.proto";
        message Cell { enum Kind { NUMBER = 1; TEXT = 2; } optional Kind kind = 1; optional int32 number = 2; optional string text = 3; }
        message Row { optional string name = 1; optional string model = 2; optional bool hidden = 3; optional bool new = 4; }
        message Event { optional google.protobuf.Timestamp at = 1; }
        """,
    )
    home.protoc("--python_out=.", "cells.proto")
    return home.imported("cells_pb2")


@pytest.mark.parametrize("forgets", [False, True])
def test_a_payload_is_judged_under_its_own_tag_which_no_example_has(pb2, forgets):
    def to_proto(value):
        if isinstance(value, int):
            return pb2.Cell(kind="NUMBER", number=value)
        return pb2.Cell(kind="TEXT", text=None if forgets else value)

    def from_proto(cell):
        return cell.number if cell.kind == cell.NUMBER else cell.text

    found = kinds(pb2.Cell, to_proto, from_proto, examples=[4], ignore={"*:unset_to_zero": "proto2"})
    assert found == ({"text": "dropped"} if forgets else {})


@dataclasses.dataclass
class Event:
    at: datetime.datetime = dataclasses.field(default_factory=lambda: datetime.datetime.now(datetime.UTC))


def test_a_clock_excuses_a_missing_time_but_not_a_forgotten_one(pb2):
    def to_proto(event):
        message = pb2.Event()
        message.at.FromDatetime(event.at)
        return message

    def careful(message):
        return Event(message.at.ToDatetime(datetime.UTC)) if message.HasField("at") else Event()

    examples = [Event(datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))]
    assert kinds(pb2.Event, to_proto, careful, examples=examples) == {}
    assert kinds(pb2.Event, to_proto, lambda message: Event(), examples=examples) == {"at": "changed"}


def test_differences_that_cross_by_chance_are_no_swap(pb2):
    def to_proto(row):
        return pb2.Row(name=row.name, model=row.model or None, new=True)

    found = kinds(pb2.Row, to_proto, lambda row: row, ignore={"*:unset_to_zero": "proto2", "*:zero_to_unset": "proto2"})
    assert found == {"hidden": "dropped", "new": "changed"}


@pytest.mark.parametrize("required", ["card", "invoice", "shop.Order.invoice"])
def test_a_required_arm_rules_out_the_others(shop_pb2, required):
    sent = []
    assert not kinds(shop_pb2.Order, lambda m: m, lambda m: sent.append(m) or m, required={required: "the only kind"})
    assert {each.WhichOneof("payment") for each in sent} == {required.rpartition(".")[2]}
