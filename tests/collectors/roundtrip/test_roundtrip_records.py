"""The engine from the record's side: every style of class, attributes that nothing carries, and mutable records."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import typing
import uuid

import attrs
import pydantic
import pytest

from protocov.collectors.roundtrip import RoundTrip, RoundTripError


def kinds(*arguments, **options):
    try:
        RoundTrip(*arguments, **options).verify()
    except RoundTripError as error:
        return {each.field: each.kind for each in error.findings}
    return {}


@dataclasses.dataclass
class AsDataclass:
    sku: str
    quantity: int
    colour: str = ""


@attrs.frozen
class AsAttrs:
    sku: str
    quantity: int
    colour: str | None = None


class AsPydantic(pydantic.BaseModel):
    sku: str
    quantity: int
    colour: list[str] = []


@pydantic.dataclasses.dataclass(kw_only=True, slots=True)
class AsPydanticDataclass:
    sku: str
    quantity: int
    colour: str = pydantic.Field(default="", max_length=9)


class AsNamedTuple(typing.NamedTuple):
    sku: str
    quantity: int
    colour: datetime.date | None = None


class AsConstructor:
    def __init__(self, sku: str, quantity: int, colour: bool = False):
        self.sku, self.quantity, self.colour = sku, quantity, colour


class AsFactory:
    @classmethod
    def new_instance(cls, sku: str, quantity: int, colour: int = 0) -> AsFactory:
        made = cls()
        made.sku, made.quantity, made.colour = sku, quantity, colour
        return made


class AsSetters:
    def __init__(self, **values):
        self._colour = None
        vars(self).update(values)

    def getSku(self) -> str:
        return self.sku

    def setSku(self, value: str) -> None:
        self.sku = value

    def get_quantity(self) -> int:
        return self.quantity

    def set_quantity(self, value: int) -> None:
        self.quantity = value

    @property
    def colour(self) -> str | None:
        return self._colour

    @colour.setter
    def colour(self, value: str | None) -> None:
        self._colour = value


@pytest.mark.parametrize(
    "record",
    [
        *(AsDataclass, AsAttrs, AsPydantic, AsPydanticDataclass, AsNamedTuple),
        *(AsConstructor, AsFactory, AsFactory.new_instance, AsSetters),
    ],
)
def test_an_attribute_that_no_field_carries(shop_pb2, record):
    make = getattr(record, "new_instance", record)
    trip = (
        shop_pb2.Item,
        lambda r: shop_pb2.Item(sku=r.sku, quantity=r.quantity),
        lambda m: make(sku=m.sku, quantity=m.quantity),
    )
    assert kinds(*trip, record=record) == {"colour": "not_carried"}
    assert kinds(*trip, record=record, ignore={"colour": "only on the client"}) == {}


class State(enum.Enum):
    UNKNOWN = 0
    OPEN = 1
    PAID = 2
    SHIPPED = 3


@dataclasses.dataclass(frozen=True)
class Place:
    street: str
    postcode: str


@dataclasses.dataclass
class Purchase:
    """Named and typed unlike its message, as real records are."""

    key: uuid.UUID
    total: decimal.Decimal
    state: State
    steps: list[str]
    note: str | None = None
    discount: int | None = None
    place: Place | None = None
    lines: list[tuple[str, int]] = dataclasses.field(default_factory=list)
    tags: tuple[str, ...] = ()
    fees: dict[str, int] = dataclasses.field(default_factory=dict)
    depots: dict[str, Place] = dataclasses.field(default_factory=dict)
    card: str | None = None
    invoice: Place | None = None
    receipt: bytes = b""
    gift: bool = False
    created: datetime.datetime | None = None
    weight: float = 0.0


def purchase_trip(pb2, spoil_in=None, spoil_out=None):
    def place(address):
        return Place(address.street, address.zip)

    def address(place):
        return place and pb2.Address(street=place.street, zip=place.postcode)

    def from_proto(m):
        record = Purchase(
            uuid.UUID(m.id),
            decimal.Decimal(m.cents) / 100,
            State(m.status),
            list(map(pb2.Status.Name, m.history)),
            m.note or None,
            m.discount if m.HasField("discount") else None,
            place(m.address) if m.HasField("address") else None,
            [(each.sku, each.quantity) for each in m.items],
            tuple(m.tags),
            dict(m.fees),
            {key: place(each) for key, each in m.depots.items()},
            m.card if m.HasField("card") else None,
            place(m.invoice) if m.HasField("invoice") else None,
            m.receipt,
            m.gift,
            m.created.ToDatetime(datetime.UTC) if m.HasField("created") else None,
            m.weight,
        )
        return spoil_in(record) if spoil_in else record

    def to_proto(r):
        r = spoil_out(r) if spoil_out else r
        return pb2.Order(
            id=str(r.key),
            cents=int(r.total * 100),
            status=r.state.value,
            history=r.steps,
            note=r.note,
            discount=r.discount,
            address=address(r.place),
            items=[pb2.Item(sku=sku, quantity=count) for sku, count in r.lines],
            tags=r.tags,
            fees=r.fees,
            depots={key: address(each) for key, each in r.depots.items()},
            card=r.card,
            invoice=address(r.invoice),
            receipt=r.receipt,
            gift=r.gift,
            created=r.created,
            weight=r.weight,
        )

    return pb2.Order, to_proto, from_proto


KEYS = [uuid.UUID(int=1), uuid.UUID(int=2)]


@pytest.mark.parametrize(
    "values", [{uuid.UUID: KEYS}, {"key": KEYS}, {"id": list(map(str, KEYS))}], ids=["type", "attribute", "field"]
)
def test_a_correct_converter_gives_no_finding(shop_pb2, values):
    assert kinds(*purchase_trip(shop_pb2), record=Purchase, values=values) == {}


@pytest.mark.parametrize("direction", ["spoil_in", "spoil_out"])
def test_one_fault_is_one_finding_under_the_fields_name(shop_pb2, direction):
    trip = purchase_trip(
        shop_pb2, **{direction: lambda r: dataclasses.replace(r, place=r.place and Place(r.place.street, ""))}
    )
    assert kinds(*trip, record=Purchase, values={uuid.UUID: KEYS}) == {"address.zip": "dropped"}
    assert kinds(*trip, record=Purchase, values={uuid.UUID: KEYS}, ignore={"address.zip": "not kept"}) == {}


class Size(enum.Enum):
    NONE = "STATUS_UNSPECIFIED"
    OPEN = "OPEN"
    PAID = "PAID"
    SHIPPED = "SHIPPED"
    RETURNED = "RETURNED"


@dataclasses.dataclass
class Tracked:
    status: Size


def test_an_enum_member_that_the_schema_lacks(shop_pb2):
    others = dict.fromkeys(
        (each.name for each in shop_pb2.Order.DESCRIPTOR.fields if each.name != "status"), "not tracked"
    )
    trip = (
        shop_pb2.Order,
        lambda r: shop_pb2.Order(status=r.status.value),
        lambda m: Tracked(Size(shop_pb2.Status.Name(m.status))),
    )
    assert kinds(*trip, ignore=others) == {}
    assert kinds(*trip, ignore=others, record=Tracked) == {"status": "raised"}


class Backed:
    """A record in Hadoop's style, with one of its classic bugs switched on."""

    bug = stock = None

    def __init__(self, proto=None):
        self._proto, self._builder, self._tags = proto or self.stock(), None, None

    def _edit(self):
        if self._builder is None:
            self._builder = self.stock()
            if self.bug != "erases":
                self._builder.CopyFrom(self._proto)
        return self._builder

    def _current(self):
        return self._proto if self._builder is None else self._builder

    def get_discount(self) -> int | None:
        return self._current().discount if self._current().HasField("discount") else None

    def set_discount(self, value: int | None) -> None:
        if value is not None:
            self._edit().discount = value
        elif self.bug != "persists":
            self._edit().ClearField("discount")

    def get_tags(self) -> list[str]:
        if self._tags is None:
            self._tags = list(self._current().tags)
        return self._tags

    def set_tags(self, value: list[str]) -> None:
        self._tags = list(value)

    def get_proto(self):
        if self.bug == "stale" and hasattr(self, "_sent"):
            return self._sent
        self._sent = self.stock()
        self._sent.CopyFrom(self._current())
        if self._tags is not None:
            if self.bug != "doubles":
                del self._sent.tags[:]
            self._sent.tags.extend(self._tags)
        return self._sent


@pytest.mark.parametrize(
    ("bug", "expected"),
    [
        (None, {}),
        ("doubles", {"tags": "duplicated"}),
        ("stale", {"discount": "stale", "tags": "stale"}),
        ("persists", {"discount": "not_cleared"}),
        ("erases", {"tags": "erased"}),
    ],
)
def test_mutable_records(shop_pb2, bug, expected):
    record = type("Record", (Backed,), {"bug": bug, "stock": shop_pb2.Order, "__module__": __name__})
    others = dict.fromkeys(
        {each.name for each in shop_pb2.Order.DESCRIPTOR.fields} - {"tags", "discount"}, "no accessor"
    )
    assert kinds(shop_pb2.Order, record.get_proto, record, record=record, ignore=others) == expected


@dataclasses.dataclass
class Stamped:
    sku: str
    quantity: int
    token: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4)


def test_a_default_that_varies_by_itself_is_not_blamed_on_a_field(shop_pb2):
    trip = (
        shop_pb2.Item,
        lambda r: shop_pb2.Item(sku=r.sku, quantity=r.quantity),
        lambda m: Stamped(m.sku, m.quantity),
    )
    assert kinds(*trip, record=Stamped) == {"token": "not_carried"}


@dataclasses.dataclass
class Payment:
    kind: typing.Literal["card"] | None
    value: str | None


def test_a_tag_and_its_value_are_not_varied_into_a_false_alarm(shop_pb2):
    others = dict.fromkeys({each.name for each in shop_pb2.Order.DESCRIPTOR.fields} - {"card"}, "not a payment")

    def to_proto(payment):
        order = shop_pb2.Order()
        if payment.kind:
            order.card = payment.value
        return order

    def from_proto(order):
        return Payment("card", order.card) if order.HasField("card") else Payment(None, None)

    assert kinds(shop_pb2.Order, to_proto, from_proto, record=Payment, ignore=others) == {}


class Unbound:
    def __getattr__(self, name):
        raise RuntimeError("working outside of a request")


class WithState:
    request = Unbound()

    def __init__(self, sku: str, quantity: int):
        self.sku, self.quantity, self.is_dirty = sku, quantity, False


def test_an_attribute_that_only_the_constructor_assigns_need_not_have_a_field(shop_pb2):
    def write(item):
        return shop_pb2.Item(sku=item.sku, quantity=item.quantity)

    assert kinds(shop_pb2.Item, write, lambda item: WithState(item.sku, item.quantity), record=WithState) == {}
