"""Each careless conversion of a well-known type, or of a type that records hold, is caught. Its careful twin passes."""

import dataclasses
import datetime as dt
import decimal
import json
import typing
import uuid

import proto
import pytest
from google.protobuf import duration_pb2, json_format, struct_pb2, timestamp_pb2, wrappers_pb2

from protocov.collectors.roundtrip import RoundTrip, RoundTripError
from support import Project

TYPES = {
    "Time": "google.protobuf.Timestamp",
    "Span": "google.protobuf.Duration",
    "Object": "google.protobuf.Struct",
    "Anything": "google.protobuf.Value",
    "Packed": "google.protobuf.Any",
    "Mask": "google.protobuf.FieldMask",
    "Text": "optional string",
    "Single": "optional float",
    "Double": "optional double",
    "Long": "optional int64",
    "Raw": "optional bytes",
    "Tags": "repeated string",
}
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


@pytest.fixture(scope="module")
def pb2(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("awkward"))
    imports = (
        f'import "google/protobuf/{each}.proto";' for each in ("timestamp", "duration", "struct", "any", "field_mask")
    )
    messages = (f"message {name} {{ {kind} x = 1; }}" for name, kind in TYPES.items())
    home.write("awkward.proto", "\n".join(['syntax = "proto3"; package awkward;', *imports, *messages]))
    home.protoc("--python_out=.", "awkward.proto")
    return home.imported("awkward_pb2")


def lost(cls, hint, read, write, **options):
    """The fields lost by a converter for a record of one attribute. `write` gets the message and the value."""
    record = dataclasses.make_dataclass("Record", [("x", hint | None)], namespace={"__module__": __name__})

    def to_proto(given):
        message = cls()
        if given.x is not None:
            write(message, given.x)
        return message

    def from_proto(message):
        return record(read(message.x) if message.ListFields() else None)

    if "example" in options:
        options = {"examples": [cls(x=options["example"])]}
    try:
        RoundTrip(cls, to_proto, from_proto, record=record, **options).verify()
    except RoundTripError as error:
        return [each.field for each in error.findings]
    return []


def aware(stamp):
    return stamp.ToDatetime(dt.UTC)


def put_time(message, value):
    message.x.FromDatetime(value)


def put_span(message, value):
    message.x.FromTimedelta(value)


def put_json(message, value):
    json_format.ParseDict(value, message.x)
    message.x.SetInParent()


def put_as(convert):
    return lambda message, value: setattr(message, "x", convert(value))


def without_empties(value):
    return {key: each for key, each in value.items() if each not in ([], {})}


def put_any(message, value):
    message.x.type_url, message.x.value = value


def put_paths(message, paths):
    message.x.SetInParent()
    message.x.paths.extend(paths)


def trace_id(raw):
    return uuid.UUID(bytes=raw).int


def timeout(seconds):
    if seconds < 0:
        raise ValueError
    return seconds * SECOND


SECOND = dt.timedelta(seconds=1)
JSON = dict[str, typing.Any]
as_dict = json_format.MessageToDict
ISO, MONEY = "2024-05-06T07:08:09+00:00", "12.5"
# The message, the record's type, options, a careful reader and writer, and a careless reader or writer.
CASES = {
    "an offset thrown away": ("Time", dt.datetime, {}, aware, put_time, None, lambda m, v: put_time(m, v.replace(tzinfo=None))),
    "a time through a float": ("Time", dt.datetime, {}, aware, put_time, lambda t: EPOCH + dt.timedelta(seconds=t.seconds + t.nanos / 1e9), None),
    "nanoseconds rounded": ("Time", int, {}, lambda t: t.ToNanoseconds(), lambda m, v: m.x.FromNanoseconds(v), None, lambda m, v: m.x.FromMicroseconds(v // 1000)),
    "a span through a float": ("Span", dt.timedelta, {}, lambda d: d.ToTimedelta(), put_span, lambda d: dt.timedelta(seconds=d.ToTimedelta().total_seconds()), None),
    "empty containers": ("Object", JSON, {}, as_dict, put_json, None, lambda m, v: put_json(m, without_empties(v))),
    "keys in lower case": ("Object", JSON, {}, as_dict, put_json, lambda s: {k.lower(): v for k, v in as_dict(s).items()}, None),
    "an empty list as a value": ("Anything", object, {}, as_dict, put_json, lambda v: None if as_dict(v) == [] else as_dict(v), None),
    "packed bytes as text": ("Packed", tuple[str, bytes], {}, lambda a: (a.type_url, a.value), put_any, lambda a: (a.type_url, a.value.decode(errors="ignore").encode()), None),
    "paths cut at the second dot": ("Mask", list, {}, lambda m: list(m.paths), put_paths, lambda m: [".".join(p.split(".")[:2]) for p in m.paths], None),
    "a double in 15 digits": ("Double", float, {}, float, put_as(float), None, put_as(lambda v: float(f"{v:.15g}"))),
    "a float in 6 digits": ("Single", float, {}, float, put_as(float), None, put_as(lambda v: float(f"{v:.7f}"[:9]))),
    "text without microseconds": ("Text", dt.datetime, {"example": ISO}, dt.datetime.fromisoformat, put_as(dt.datetime.isoformat), None, put_as(lambda v: v.isoformat(timespec="seconds"))),
    "a decimal through a float": ("Text", decimal.Decimal, {"example": MONEY}, decimal.Decimal, put_as(str), None, put_as(lambda v: str(float(v)))),
    "an id without its zeros": ("Text", uuid.UUID, {"example": str(uuid.UUID(int=2**127))}, uuid.UUID, put_as(str), lambda t: uuid.UUID(t.strip("0").replace("-", "").ljust(32, "0")), None),
    "tiny numbers as zero": ("Double", float, {}, float, put_as(float), None, put_as(lambda v: 0 if abs(v) < 1e-30 else v)),
    "a trace id without its zeros": ("Raw", int, {"example": b"0123456789abcdef"}, trace_id, put_as(lambda v: v.to_bytes(16)), None, put_as(lambda v: v.to_bytes(16).lstrip(b"\0").ljust(16, b"\0"))),
    "a span without its days": ("Long", dt.timedelta, {"example": 90}, timeout, put_as(lambda v: v // SECOND), None, put_as(lambda v: v.seconds)),
    "a list joined by commas": ("Text", list[str], {"example": '["a"]'}, json.loads, put_as(json.dumps), None, put_as(lambda v: json.dumps(",".join(v).split(",")))),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_careless_conversion_fails_and_the_careful_one_passes(pb2, case):
    name, hint, options, read, write, careless_read, careless_write = CASES[case]
    cls = getattr(pb2, name)
    assert lost(cls, hint, read, write, **options) == []
    assert lost(cls, hint, careless_read or read, careless_write or write, **options) == ["x"]


def test_naive_datetimes_are_not_sent_an_offset(pb2):
    assert lost(pb2.Time, dt.datetime, lambda stamp: stamp.ToDatetime(), put_time) == []


def test_an_ignored_difference_of_presence_hides_no_other_loss(pb2):
    def write(message, value):
        if value != EPOCH:
            put_time(message, value.replace(tzinfo=None))

    assert lost(pb2.Time, dt.datetime, aware, write, ignore={"*:zero_to_unset": "the epoch means never"}) == ["x"]


def test_a_record_may_keep_protobufs_own_list(pb2):
    assert lost(pb2.Tags, list[str], lambda tags: tags, lambda message, tags: message.x.extend(tags)) == []


__protobuf__ = proto.module(package="awkward_plus", manifest={"Line", "Cart", "Lease"})


class Line(proto.Message):
    sku = proto.Field(proto.STRING, number=1)


class Cart(proto.Message):
    lines = proto.RepeatedField(proto.MESSAGE, number=1, message=Line)
    notes = proto.RepeatedField(proto.STRING, number=2)
    owner = proto.Field(proto.STRING, number=3)


class Lease(proto.Message):
    start = proto.Field(proto.MESSAGE, number=1, message=timestamp_pb2.Timestamp)
    term = proto.Field(proto.MESSAGE, number=2, message=duration_pb2.Duration)
    extras = proto.Field(proto.MESSAGE, number=3, message=struct_pb2.Struct)
    rent = proto.Field(proto.MESSAGE, number=4, message=wrappers_pb2.DoubleValue)
    visits = proto.RepeatedField(proto.MESSAGE, number=5, message=timestamp_pb2.Timestamp)
    remark = proto.Field(proto.MESSAGE, number=6, message=struct_pb2.Value)


@dataclasses.dataclass
class Basket:
    lines: list[Line]
    notes: list[str]
    owner: str


@pytest.mark.parametrize("examples", [None, [Cart(owner="ann")]])
def test_proto_plus_classes(examples):
    def verify(to_proto):
        from_proto = lambda cart: Basket(cart.lines, cart.notes, cart.owner)  # noqa: E731
        values = {Line: [Line(sku="a"), Line(sku="b")]}
        RoundTrip(Cart, to_proto, from_proto, record=Basket, values=values, examples=examples).verify()

    verify(lambda basket: Cart(lines=list(basket.lines), notes=list(basket.notes), owner=basket.owner))
    with pytest.raises(RoundTripError) as caught:
        verify(lambda basket: Cart(lines=list(basket.lines), notes=list(basket.notes)))
    assert [(each.field, each.kind) for each in caught.value.findings] == [("owner", "dropped")]


@dataclasses.dataclass
class Tenancy:
    start: dt.datetime | None = None
    term: dt.timedelta | None = None
    extras: typing.Mapping[str, typing.Any] | None = None
    rent: float | None = None
    visits: list[dt.datetime] = dataclasses.field(default_factory=list)
    remark: typing.Any = None


@pytest.mark.parametrize("examples", [None, [Lease(rent=5.0)]])
def test_a_converter_is_not_blamed_for_what_proto_plus_damages(examples):
    def from_proto(lease):
        return Tenancy(**{name: getattr(lease, name) for name in Lease.meta.fields if name in lease})

    def to_proto(tenancy):
        return Lease({name: value for name, value in vars(tenancy).items() if value is not None})

    def in_whole_seconds(tenancy):
        return to_proto(dataclasses.replace(tenancy, start=tenancy.start and tenancy.start.replace(microsecond=0)))

    RoundTrip(Lease, to_proto, from_proto, record=Tenancy, examples=examples).verify()
    with pytest.raises(RoundTripError) as caught:
        RoundTrip(Lease, in_whole_seconds, from_proto, record=Tenancy, examples=examples).verify()
    assert [each.field for each in caught.value.findings] == ["start"]
