"""Pairs of converters, each a module's text, with the losses that an audit must find. `# here` marks the line at fault."""

import textwrap

SCHEMA = """
syntax = "proto3";
package inn;
import "google/protobuf/any.proto";
import "google/protobuf/descriptor.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum Bed { BED_UNSPECIFIED = 0; BED_SINGLE = 1; BED_DOUBLE = 2; BED_BUNK = 3; }
message Rate { string name = 1; optional int32 floor = 2; optional double tax = 3; optional bool smoking = 4; optional string motto = 5; }
message Wrapped { string name = 1; google.protobuf.Int64Value floor = 2; google.protobuf.Duration wait = 3; }
message Memo { string title = 1; string memo_body = 2; }
message Plain { string name = 1; int32 floor = 2; }
message Stay { string guest = 1; bool urgent = 2; string wish = 3; Bed bed = 4; int32 nights = 5; }
message Bill { bool has_discount = 1; int32 discount = 2; string payer = 3; }
message Suite { string name = 1; Bed bed = 2; }
message Wing { string name = 1; repeated Bed beds = 2; }
message Book { string title = 1; repeated string lines = 2; map<string, int32> counts = 3; repeated Plain rooms = 4; }
message Address { string street = 1; string city = 2; string zip = 3; }
message Guest { string name = 1; Address home = 2; Address work = 3; }
message Party { string name = 1; repeated Guest guests = 2; }
message Payment { string payer = 1; oneof how { string card = 2; int32 cash = 3; } }
message Shelf { Book book = 1; bool locked = 2; }
message Page { string name = 1; optional string next_token = 2; optional string left = 3; optional string right = 4; google.protobuf.Duration jitter = 5; }
message Door { string name = 1; string old_code = 2; string code = 3; }
message Visit { google.protobuf.Timestamp start = 1; int32 bag_count = 2; string guest = 3; Bed bed = 4; }
message Menu { repeated string dishes = 1; repeated int32 prices = 2; }
message Hatch { string id = 1; string lock_id = 2; }
message Floor { map<string, Plain> rooms = 1; }
message Bearing { double north = 1; double east = 2; }
message Gauge { uint32 value_type = 1; bool is_null = 2; oneof value { string text = 3; int32 number = 4; } }
message Blob { string name = 1; bytes data = 2; }
message Move { Bed old = 1; Bed new = 2; bool paid = 3; bool late = 4; repeated string bags = 5; double price = 6; Address home = 7; Address work = 8; }
message Money { int64 units = 1; int32 nanos = 2; }
message Tree { string id = 1; string owner = 2; string since = 3; repeated Tree kids = 4; }
message Grid { int32 rows = 1; int32 cols = 2; repeated double cells = 3; }
message Tile { repeated int32 shape = 1; oneof cells { Flags flags = 2; Texts texts = 3; } }
message Flags { repeated bool values = 1; }
message Texts { repeated string values = 1; }
message Key { string name = 1; string code = 2 [(behavior) = 3]; string secret = 3 [(behavior) = 4]; string made = 4 [(behavior) = 3]; optional string old = 5 [deprecated = true]; }
extend google.protobuf.FieldOptions { repeated int32 behavior = 1052; }
message Label { optional string text = 1; }
message Mark { optional string text = 1; }
message Sign { optional string text = 1; Label label = 2; Mark mark = 3; }
message Trip { string name = 1; Bearing start = 2; }
message Note { string author = 1; string when = 2; }
message Plan { string name = 1; repeated Timer steps = 2; }
message Target { oneof which { Texts names = 1; int32 number = 2; } }
message Basket { string name = 1; repeated string part_ids = 2; repeated string labels = 3; }
message Timer { string name = 1; google.protobuf.Duration wait = 2; google.protobuf.Duration interval = 3; }
message Stamp { string name = 1; int64 at_ns = 2; }
message Term { oneof kind { double number = 1; Sum sum = 2; } }
message Sum { string operator = 1; repeated double numbers = 2; }
message Parcel { string name = 1; google.protobuf.Any content = 2; }
message Span { repeated float points = 1; float start = 2; }
message Photo { optional int32 width = 1; optional int32 likes = 2; }
message Till { string code = 1; double power = 2; int64 balance = 3; int32 steps = 4; repeated int64 dims = 5; }
message Ledger { string name = 1; int32 schema_version = 2; map<string, string> styles = 3; string head = 4; repeated Note notes = 5; }
message Axes { Bearing first = 1; Bearing second = 2; }
message Cell { oneof value { string text = 1; int32 count = 2; double share = 3; bool flag = 4; bytes data = 5; Money money = 6; } }
message Step { string name = 1; Timer usage = 2; }
message Route { repeated string stops = 1; map<string, int32> waits = 2; map<string, int32> fares = 3; }
message Wave { string name = 1; repeated int32 samples = 2; }
"""
HEAD = """
import asyncio, dataclasses, datetime, enum, itertools, json, math, typing, uuid
from dataclasses import dataclass
import inn_pb2 as pb
"""
RATE = """
@dataclass
class Rate:
    name: str
    floor: int | None
    tax: float | None
    smoking: bool | None
    motto: str | None
def read(m: pb.Rate) -> Rate:
    given = lambda name: getattr(m, name) if m.HasField(name) else None
    return Rate(m.name, given("floor"), given("tax"), given("smoking"), given("motto"))
"""
STAY = """
class Bed(enum.Enum):
    SINGLE, DOUBLE, BUNK = 1, 2, 3
@dataclass
class Stay:
    guest: str
    urgent: bool
    wish: str
    bed: Bed
    nights: int
"""
STAY_READER = """
def read(m: pb.Stay) -> Stay:
    return Stay(m.guest, m.urgent, m.wish, Bed(m.bed), m.nights)
"""
STAY_WRITER = """
def write(r: Stay) -> pb.Stay:
    return pb.Stay(guest=r.guest, urgent=r.urgent, wish=r.wish, bed=r.bed.value, nights=r.nights)
"""
SUITE = """
class Bed(enum.Enum):
    SINGLE, DOUBLE, BUNK = "single", "double", "bunk"
@dataclass
class Suite:
    name: str
    bed: Bed
NUMBERS = {Bed.SINGLE: 1, Bed.DOUBLE: 2, Bed.BUNK: 3}
BEDS = {number: bed for bed, number in NUMBERS.items()}
"""
SUITE_READER = """
def read(m: pb.Suite) -> Suite:
    return Suite(m.name, BEDS[m.bed])
"""
SUITE_WRITER = """
def write(r: Suite) -> pb.Suite:
    return pb.Suite(name=r.name, bed=NUMBERS[r.bed])
"""
BOOK = """
@dataclass
class Room:
    name: str
    floor: int
@dataclass
class Book:
    title: str
    lines: list[str]
    counts: dict[str, int]
    rooms: list[Room]
def read(m: pb.Book) -> Book:
    return Book(m.title, list(m.lines), dict(m.counts), [Room(each.name, each.floor) for each in m.rooms])
def write(r: Book) -> pb.Book:
    r = dataclasses.replace(r)
    {}
    return pb.Book(title=r.title, lines=r.lines, counts=r.counts, rooms=[vars(each) for each in r.rooms])
"""
ADDRESS = """
@dataclass
class Address:
    street: str
    city: str
    zip: str
"""
GUEST = (
    ADDRESS
    + """@dataclass
class Guest:
    name: str
    home: Address
    work: Address
def address_to_proto(a: Address) -> pb.Address:
    return pb.Address(street=a.street, city=a.city, zip=a.zip)
def address_from_proto(m: pb.Address) -> Address:
    return Address(m.street, m.city, m.zip)
"""
)
GUEST_READER = """
def read(m: pb.Guest) -> Guest:
    return Guest(m.name, address_from_proto(m.home), address_from_proto(m.work))
"""
GUEST_WRITER = """
def write(g: Guest) -> pb.Guest:
    return pb.Guest(name=g.name, home=address_to_proto(g.home), work=address_to_proto(g.work))
"""
PLAIN = """
@dataclass
class Room:
    name: str
    floor: int
"""
HATCH = """
@dataclass
class Lock:
    id: str
@dataclass
class Hatch:
    id: str
    lock: Lock | None = None
"""
LEDGER = """
@dataclass
class Book:
    title: str
    lines: list[str]
    rooms: list
def write(r: Book) -> pb.Book:
    return pb.Book(title=r.title, lines=r.lines, rooms=[each for each in r.rooms if str(each.floor) == r.title])  # here
def read(m: pb.Book) -> Book:
    return Book(m.title, list(m.lines), list(m.rooms))
"""


def note(hint, writing, reading, mark=""):
    return f"""
@dataclass
class Note:
    author: str
    when: {hint}
def write(r: Note) -> pb.Note:
    return pb.Note(author=r.author, when={writing})
def read(m: pb.Note) -> Note:
    return Note(m.author, {reading})  # here
"""


FLOOR = """
@dataclass
class Room:
    name: str
    floor: int
@dataclass
class Floor:
    rooms: dict[str, Room]
def write(r: Floor) -> pb.Floor:
    return pb.Floor(rooms={{key: pb.Plain(name=each.name, floor=each.floor) for key, each in r.rooms.items()}})
def read(m: pb.Floor) -> Floor:
    return Floor({{{} for key, each in m.rooms.items()}})  # here
"""
BEARING = """
@dataclass
class Bearing:
    north: float
    east: float
def write(r: Bearing) -> pb.Bearing:
    return pb.Bearing(north=r.north, east=r.east)
def read(m: pb.Bearing) -> Bearing:  # here
    return Bearing({})
"""


MOVE = {
    "old": "m.old",
    "new": "m.new",
    "paid": "m.paid",
    "late": "m.late",
    "bags": "list(m.bags)",
    "price": "m.price",
    "home": "address(m.home) if m.HasField('home') else None",
    "work": "address(m.work) if m.HasField('work') else None",
}


def move(**slips):
    lines = (f"        {name}={slips.get(name, right)},{'  # here' * (name in slips)}" for name, right in MOVE.items())
    return (
        ADDRESS
        + """@dataclass
class Move:
    old: int
    new: int
    paid: bool
    late: bool
    bags: list[str]
    price: float
    home: Address | None
    work: Address | None
def address(m): return Address(m.street, m.city, m.zip)
def write(r: Move) -> pb.Move: return pb.Move(**dataclasses.asdict(r))
def read(m: pb.Move) -> Move:
    return Move(
{}
    )
""".format("\n".join(lines))
    )


MONEY = """
from decimal import Decimal
@dataclass
class Money:
    amount: Decimal
def write(r: Money) -> pb.Money:
    return pb.Money(units=int(r.amount), nanos=int(r.amount % 1 * 10**9))
def read(m: pb.Money) -> Money:
    return Money(m.units + Decimal({}) / 10**9)  # here
"""

KEY = """
@dataclass
class Key:
    name: str
    code: str
    secret: str
    made: str
    old: str | None
def write(r: Key) -> pb.Key: return pb.Key(name=r.name, secret=r.secret)
def read(m: pb.Key) -> Key: return Key(m.name, m.code, "", m.made, m.old if m.HasField("old") else None)
"""
UNDECLARED = """
class Room{}:
    {}
def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name{}){}
def read(m: pb.Plain) -> Room: r = Room(); r.name = m.name; {}return r{}
"""
FILLED = "r.floor = m.floor; "
VECTOR = """
@dataclass
class Grid:
    rows: int
    cells: tuple | None
def write(r: Grid) -> pb.Grid: return pb.Grid(rows=r.rows, cells=r.cells)
def read(m: pb.Grid) -> Grid: return Grid(m.rows, {})  # here
"""
TIDY = """
@dataclass
class Book:
    title: str
    lines: list[str]
    def __post_init__(self):
        {}
def write(r: Book) -> pb.Book: return pb.Book(title=r.title, lines=r.lines)
def read(m: pb.Book) -> Book: return Book({})  # here
"""


TIMER = """
@dataclass
class Timer:
    wait: datetime.timedelta
    interval: datetime.timedelta
def write(r: Timer) -> pb.Timer: return pb.Timer(wait=r.wait, interval=r.interval)
def span(m, name): return getattr(m, name).ToTimedelta()
def read(m: pb.Timer) -> Timer: return Timer({})  # here
"""
SECONDS = """
@dataclass
class Timer:
    name: str
    wait: float
def write(r: Timer) -> pb.Timer: return pb.Timer(name=r.name, wait=datetime.timedelta(seconds=r.wait))
def read(m: pb.Timer) -> Timer: return Timer(m.name, {})  # here
"""
LISTED = """
@dataclass
class Suite:
    name: str
    bed: typing.Literal[{}]
def write(r: Suite) -> pb.Suite: return pb.Suite(name=r.name, bed="BED_" + r.bed.upper())
def read(m: pb.Suite) -> Suite:
    return Suite(m.name, "double" if m.bed == pb.BED_DOUBLE else "single")  # here
"""
GETTERS = """
class Stay:
    def __init__(self, guest, wish, nights):
        self._guest, self._wish, self._nights = guest, wish, nights
    guest = property(lambda self: self._guest)
    wish = property(lambda self: self._wish)
    @property
    def nights(self): return self._nights
def write(r: Stay) -> pb.Stay:
    m = pb.Stay(guest=r.guest, nights=r.nights)
    m.wish = r.wish + "!"  # here
    return m
def read(m: pb.Stay) -> Stay: return Stay(m.guest, m.wish, m.nights)
"""


ROOMS = BOOK.replace(
    "[Room(each.name, each.floor) for each in m.rooms]", "{}([Room(each.name, each.floor) for each in m.rooms])"
)
BY_FLOOR = "def by_floor(rooms):  # here\n    rooms = sorted(rooms, key=lambda each: each.floor)\n    return rooms\n"
LAZY = """
class Book:
    def __init__(self, title: str = "", lines: list[str] = (), lock=None):
        self.title, self._lines, self.lock = title, list(lines), lock or object()
    @property
    def lines(self): return (each for each in self._lines)
def write(r: Book) -> pb.Book: return pb.Book(title=r.title, lines={})  # here
def read(m: pb.Book) -> Book: return Book(m.title, m.lines)
"""


PARCEL = """
from google.protobuf import any_pb2
@dataclass
class Parcel:
    name: str
    content: any_pb2.Any
def write(r: Parcel) -> pb.Parcel:
    m = pb.Parcel(name=r.name)
    m.content.Pack({})  # here
    return m
def read(m: pb.Parcel) -> Parcel: return Parcel(m.name, m.content)
"""


TILL = """
@dataclass
class Till:
    code: str
    power: float
    balance: int
    steps: int
    dims: list[int]
def write(r: Till) -> pb.Till: return pb.Till(**vars(r))
def read(m: pb.Till) -> Till:
    return dataclasses.replace(Till(m.code, m.power, m.balance, m.steps, list(m.dims)), {})  # here
"""


BEDS = """
@dataclass
class Wing:
    name: str
    beds: list[int]
def write(r: Wing) -> pb.Wing: return pb.Wing(name=r.name, beds=r.beds)
def read(m: pb.Wing) -> Wing: return Wing(m.name, [each for each in m.beds if {}])  # here
"""
VISITS = """
@dataclass
class Visit:
    guest: str
    bag_count: int
def write(r: Visit) -> pb.Visit: return pb.Visit(**vars(r))
def read(m: pb.Visit) -> Visit: return Visit(m.guest, {})
"""


def case(losses, *parts):
    return losses, "".join(map(textwrap.dedent, parts))


ZEROS = dict.fromkeys(("floor", "tax", "smoking", "motto"), "zero_to_unset")
CASES = {
    "zero_written_as_unset": case(
        ZEROS,
        RATE,
        """
        def write(r: Rate) -> pb.Rate:
            return pb.Rate(name=r.name, floor=r.floor or None, tax=r.tax or None, smoking=r.smoking or None, motto=r.motto or None)  # here
        """,
    ),
    "none_written_as_zero": case(
        {"floor": "unset_to_zero"},
        RATE,
        """
        def write(r: Rate) -> pb.Rate:
            m = pb.Rate(name=r.name, tax=r.tax, smoking=r.smoking, motto=r.motto)
            m.floor = r.floor or 0  # here
            return m
        """,
    ),
    "zeros_that_say_what_none_says": case(
        {},
        """
        @dataclass
        class Page:
            name: str
            next_token: str | None
            jitter: datetime.timedelta | None
        def write(r: Page) -> pb.Page:
            return pb.Page(name=r.name, next_token=r.next_token or None, jitter=r.jitter or None)
        def read(m: pb.Page) -> Page:
            return Page(m.name, m.next_token or None, m.jitter.ToTimedelta() if m.HasField("jitter") else None)
        """,
    ),
    "empty_text_is_none_throughout": case(
        {},
        """
        @dataclass
        class Page:
            name: str
            left: str | None
            right: str | None
        def write(r: Page) -> pb.Page: return pb.Page(name=r.name, left=r.left, right=r.right)
        def read(m: pb.Page) -> Page: return Page(m.name, m.left or None, m.right or None)
        """,
    ),
    "moved_to_its_successor": case(
        {},
        """
        def door_to_proto(r: dict) -> pb.Door: return pb.Door(name=r["name"], code=r["code"] or r["old_code"])
        def door_from_proto(m: pb.Door) -> dict: return {"name": m.name, "old_code": m.old_code, "code": m.code}
        """,
    ),
    "written_to_the_wrong_field": case(
        {"old_code": "swapped", "code": "dropped"},
        """
        @dataclass
        class Door:
            name: str
            old_code: str
            code: str
        def write(r: Door) -> pb.Door: return pb.Door(name=r.name, code=r.old_code)  # here
        def read(m: pb.Door) -> Door: return Door(m.name, m.old_code, m.code)
        """,
    ),
    "only_unreal_values_differ": case(
        {},
        """
        @dataclass
        class Visit:
            start: datetime.datetime
            bag_count: int
        def write(r: Visit) -> pb.Visit:
            m = pb.Visit(bag_count=max(r.bag_count, 0))
            m.start.FromDatetime(r.start)
            return m
        def read(m: pb.Visit) -> Visit:
            return Visit(datetime.datetime.fromtimestamp(m.start.seconds + m.start.nanos / 1e9, datetime.UTC), m.bag_count)
        """,
    ),
    "keeps_its_message": case(
        {},
        """
        @dataclass
        class Visit:
            guest: str
            original: typing.Any = None
        def write(r: Visit) -> pb.Visit: return pb.Visit(guest=r.guest)
        def read(m: pb.Visit) -> Visit: return Visit(m.guest, m)
        """,
    ),
    "parallel_lists": case(
        {},
        """
        @dataclass
        class Menu:
            entries: list[tuple[str, int]]
        def write(r: Menu) -> pb.Menu:
            return pb.Menu(dishes=[dish for dish, _ in r.entries], prices=[price for _, price in r.entries])
        def read(m: pb.Menu) -> Menu: return Menu(list(zip(m.dishes, m.prices)))
        """,
    ),
    "rooms_that_are_all_filtered_out": case({"rooms": "dropped"}, LEDGER),
    "rooms_filtered_by_a_converter_with_rules": case(
        {}, LEDGER.replace("    return Book(", "    int(m.title), [int(each) for each in m.lines]\n    return Book(")
    ),
    "a_reference_by_id": case(
        {},
        HATCH,
        """
        def write(r: Hatch) -> pb.Hatch: return pb.Hatch(id=r.id, lock_id=r.lock.id if r.lock else "")
        def read(m: pb.Hatch, known: dict | None = None) -> Hatch:
            return Hatch(m.id, (known or {}).get(m.lock_id))
        """,
    ),
    "zero_and_none_kept": case({}, RATE, "def write(r: Rate) -> pb.Rate: return pb.Rate(**vars(r))"),
    "zero_read_as_none": case(
        {"floor": "zero_to_unset"},
        """
        @dataclass
        class Rate:
            name: str
            floor: typing.Optional[int] = None
        def write(r: Rate) -> pb.Rate:
            return pb.Rate(name=r.name, floor=r.floor)
        def read(m: pb.Rate) -> Rate:
            return Rate(m.name, m.floor or None)  # here
        """,
    ),
    "zero_replaced_by_a_default": case(
        {"floor": "changed"},
        """
        @dataclass
        class Rate:
            name: str
            floor: int = 3
        def write(r: Rate) -> pb.Rate:
            return pb.Rate(name=r.name, floor=r.floor)
        def read(m: pb.Rate) -> Rate:
            return Rate(m.name, m.floor or 3)  # here
        """,
    ),
    "zero_in_wrappers": case(
        {"floor": "zero_to_unset", "wait": "zero_to_unset"},
        """
        @dataclass
        class Wrapped:
            name: str
            floor: int | None
            wait: datetime.timedelta | None
        def write(r: Wrapped) -> pb.Wrapped:
            m = pb.Wrapped(name=r.name)
            if r.floor: m.floor.value = r.floor  # here
            if r.wait: m.wait.FromTimedelta(r.wait)  # here
            return m
        def read(m: pb.Wrapped) -> Wrapped:
            return Wrapped(m.name, m.floor.value if m.HasField("floor") else None, m.wait.ToTimedelta() if m.HasField("wait") else None)
        """,
    ),
    "zero_without_annotations": case(
        {"floor": "unset_to_zero"},
        """
        class Rate:
            def __init__(self, name, floor=None):
                self.name, self.floor = name, floor
            def to_proto(self):
                return pb.Rate(name=self.name, floor=self.floor)
            @classmethod
            def from_proto(cls, m):
                return cls(m.name, m.floor)  # here
        """,
    ),
    "zero_in_a_typed_dict": case(
        {"floor": "zero_to_unset"},
        """
        class Rate(typing.TypedDict):
            name: str
            floor: int | None
        def write(r: Rate) -> pb.Rate:
            return pb.Rate(name=r["name"], floor=r["floor"] or None)  # here
        def read(m: pb.Rate) -> Rate:
            return {"name": m.name, "floor": m.floor if m.HasField("floor") else None}
        """,
    ),
    "zero_in_a_dict_before_other_keys": case(
        {"floor": "zero_to_unset"},
        """
        def write(r: dict) -> pb.Rate:
            return pb.Rate(name=r["name"], floor=r["floor"] or None)  # here
        def read(m: pb.Rate) -> dict:
            return {"floor": m.floor if m.HasField("floor") else None, "name": m.name, "source": "wire"}
        """,
    ),
    "model_config_of_a_class_that_is_not_pydantics": case(
        {"floor": "dropped"},
        """
        class Options:
            model_config = property(lambda self: "plain")
        @dataclass
        class Room:
            name: str
            floor: int
            options: Options | None = None
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name)  # here
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "version_of_the_writer_and_a_map_of_known_keys": case(
        {},
        """
        @dataclass
        class Ledger:
            name: str
            schema_version: int
            styles: dict[str, str]
        def write(r: Ledger) -> pb.Ledger: return pb.Ledger(name=r.name, schema_version=1, styles=r.styles)
        def read(m: pb.Ledger) -> Ledger:
            return Ledger(m.name, m.schema_version, {key: one for key, one in m.styles.items() if one in ("bold", "thin")})
        """,
    ),
    "reference_to_a_part_that_the_record_lacks": case(
        {},
        """
        @dataclass
        class Note:
            when: str
            place: str | None = None
            def __post_init__(self): self.id = str(uuid.uuid4())
        @dataclass
        class Ledger:
            notes: list[Note]
            head: Note | None = None
        def write(r: Ledger) -> pb.Ledger:
            return pb.Ledger(notes=[pb.Note(author=e.id, when=e.when) for e in r.notes], head=r.head and r.head.id)
        def read(m: pb.Ledger) -> Ledger:
            notes = {each.author: Note(each.when) for each in m.notes}
            for key, note in notes.items():
                note.id = key
            return Ledger(list(notes.values()), notes[m.head] if m.head else None)
        """,
    ),
    "behind_a_parser_and_a_validator_that_lists_its_faults": case(
        {"zip": "dropped"},
        """
        import ipaddress, pydantic
        class Address(pydantic.BaseModel):
            street: ipaddress.IPv4Network
            city: typing.Literal["Oslo", "Bergen"]
            zip: str
        def write(r: Address) -> pb.Address: return pb.Address(street=str(r.street[0]), city=r.city)  # here
        def read(m: pb.Address) -> Address: return Address(street=ipaddress.ip_network(m.street), city=m.city, zip=m.zip)
        """,
    ),
    "axis_that_depends_on_the_other": case(
        {},
        """
        @dataclass
        class Axis:
            north: float
            east: float
        @dataclass
        class Axes:
            first: Axis
            second: Axis
        def write(r: Axes) -> pb.Axes: return pb.Axes(first=vars(r.first), second=vars(r.second))
        def read(m: pb.Axes) -> Axes:
            if not m.first.north:
                raise ValueError("no direction")
            return Axes(Axis(m.first.north, m.first.east), Axis(m.second.north - m.first.north, m.second.east))
        """,
    ),
    "end_that_is_kept_as_a_distance": case(
        {},
        """
        @dataclass
        class Bearing:
            north: float
            further: float
        def write(r: Bearing) -> pb.Bearing: return pb.Bearing(north=r.north, east=r.further - 1)
        def read(m: pb.Bearing) -> Bearing: return Bearing(m.north, m.east + 1)
        """,
    ),
    "ring_of_too_few_points": case(
        {},
        """
        @dataclass
        class Ring:
            points: list[float]
        def write(r: Ring) -> pb.Span: return pb.Span(points=r.points)
        def read(m: pb.Span) -> Ring: return Ring(m.points[:-1] if m.points[0] == m.points[-1] else m.points[:])
        """,
    ),
    "writer_of_one_arm_among_many": case(
        {},
        """
        @dataclass
        class Cell:
            value: typing.Any
        def to_proto(r: Cell) -> pb.Cell: return pb.Cell(text=str(r.value))
        def from_proto(m: pb.Cell) -> Cell: return Cell(getattr(m, m.WhichOneof("value")))
        """,
    ),
    "field_that_only_an_errors_text_names": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def write(r: Room) -> pb.Plain:  # here
            if r.name is None:
                raise ValueError("a room on any floor needs a name")
            return pb.Plain(name=r.name)  # the floor comes later
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "two_attributes_that_one_field_fills": case(
        {},
        """
        @dataclass
        class Usage:
            seconds: float
        @dataclass
        class Step:
            seconds: float | None = None
            usage: Usage | None = None
        def write(r: Step) -> pb.Step:
            seconds = r.usage.seconds if r.usage else r.seconds
            return pb.Step(usage=None if seconds is None else {"wait": datetime.timedelta(seconds=seconds)})
        def read(m: pb.Step) -> Step:
            usage = Usage(m.usage.wait.ToTimedelta().total_seconds()) if m.HasField("usage") else None
            return Step(usage and usage.seconds, usage)
        """,
    ),
    "zero_where_the_field_has_no_presence": case(
        {},
        PLAIN.replace("floor: int", "floor: int | None"),
        """
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor)
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor or None)
        """,
    ),
    "zero_where_the_record_has_no_none": case(
        {},
        PLAIN,
        """
        def write(r: Room) -> pb.Rate: return pb.Rate(name=r.name, floor=r.floor or None)
        def read(m: pb.Rate) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "none_for_a_sub_message_that_is_tested_wrongly": case(
        {"work": "unset_to_zero"},
        GUEST.replace("Address\ndef address_to", "Address | None\ndef address_to").replace(
            "home: Address", "home: Address | None"
        ),
        GUEST_WRITER.replace("=address_to_proto(g.home)", "=g.home and address_to_proto(g.home)").replace(
            "=address_to_proto(g.work)", "=g.work and address_to_proto(g.work)"
        ),
        """
        def read(m: pb.Guest) -> Guest:
            work = address_from_proto(m.work) if m.work else None  # here
            return Guest(m.name, address_from_proto(m.home), work)
        """,
    ),
    "flag_in_the_writer": case(
        {"wish": "dropped"},
        STAY + STAY_READER,
        """
        def write(r: Stay) -> pb.Stay:
            m = pb.Stay(guest=r.guest, urgent=r.urgent, bed=r.bed.value, nights=r.nights)
            if not r.urgent: m.wish = r.wish  # here
            return m
        """,
    ),
    "flag_that_is_off": case(
        {"wish": "dropped"},
        STAY + STAY_READER,
        STAY_WRITER.replace("wish=r.wish", "wish=r.wish if r.urgent else ''").rstrip() + "  # here",
    ),
    "flag_in_the_reader": case(
        {"nights": "dropped"},
        STAY + STAY_WRITER,
        STAY_READER.replace("m.nights", "0 if m.urgent else m.nights").rstrip() + "  # here",
    ),
    "flag_that_returns_early": case(
        {"wish": "dropped", "nights": "dropped"},
        STAY + STAY_READER,
        """
        def write(r: Stay) -> pb.Stay:
            m = pb.Stay(guest=r.guest, urgent=r.urgent, bed=r.bed.value)
            if r.urgent: return m
            m.wish, m.nights = r.wish, r.nights  # here
            return m
        """,
    ),
    "flag_that_is_an_enum": case(
        {"wish": "dropped"},
        STAY + STAY_READER,
        STAY_WRITER.replace("wish=r.wish", "wish='' if r.bed is Bed.BUNK else r.wish").rstrip() + "  # here",
    ),
    "flag_that_guards_its_value": case(
        {},
        """
        @dataclass
        class Bill:
            has_discount: bool
            discount: int
            payer: str
        def write(r: Bill) -> pb.Bill:
            return pb.Bill(has_discount=r.has_discount, discount=r.discount if r.has_discount else 0, payer=r.payer)
        def read(m: pb.Bill) -> Bill: return Bill(m.has_discount, m.discount, m.payer)
        """,
    ),
    "cut_by_a_slice": case({"lines": "truncated"}, BOOK.format("r.lines = r.lines[:10]  # here")),
    "cut_from_the_start": case({"lines": "truncated"}, BOOK.format("r.lines = r.lines[-100:]  # here")),
    "cut_at_a_constant": case({"rooms": "truncated"}, "MOST = 50", BOOK.format("r.rooms = r.rooms[:MOST]  # here")),
    "cut_at_a_setting": case(
        {"rooms": "truncated"}, "LIMITS = {'rooms': 50}", BOOK.format("r.rooms = r.rooms[: LIMITS['rooms']]  # here")
    ),
    "cut_map": case(
        {"counts": "truncated"}, BOOK.format("r.counts = dict(itertools.islice(r.counts.items(), 32))  # here")
    ),
    "cut_by_a_count": case(
        {"lines": "truncated"}, BOOK.format("r.lines = [each for at, each in enumerate(r.lines) if at < 20]  # here")
    ),
    "cut_text": case({"title": "changed"}, BOOK.format("r.title = r.title[:4096]  # here")),
    "refused_past_a_limit": case({}, BOOK.format("if len(r.lines) > 10: raise ValueError('too many lines')")),
    "member_missing_from_the_writers_table": case(
        {"bed": "raised"},
        SUITE + SUITE_READER,
        """
        def write(r: Suite) -> pb.Suite:
            return pb.Suite(name=r.name, bed={Bed.SINGLE: 1, Bed.DOUBLE: 2}[r.bed])  # here
        """,
    ),
    "member_missing_from_the_readers_table": case(
        {"bed": "raised"}, SUITE + SUITE_WRITER, "del BEDS[3]", SUITE_READER.rstrip() + "  # here"
    ),
    "member_missing_from_a_chain": case(
        {"bed": "raised"},
        SUITE + SUITE_READER,
        """
        def write(r: Suite) -> pb.Suite:
            if r.bed is Bed.SINGLE: return pb.Suite(name=r.name, bed=pb.BED_SINGLE)
            if r.bed is Bed.DOUBLE: return pb.Suite(name=r.name, bed=pb.BED_DOUBLE)
            raise ValueError(f"unsupported bed {r.bed}")  # here
        """,
    ),
    "member_refused_by_name": case(
        {},
        SUITE + SUITE_READER,
        """
        def write(r: Suite) -> pb.Suite:
            if r.bed is Bed.BUNK: raise ValueError("a suite has no bunks")
            return pb.Suite(name=r.name, bed=NUMBERS[r.bed])
        """,
    ),
    "member_of_a_list": case(
        {"beds": "raised"},
        SUITE,
        """
        @dataclass
        class Wing:
            name: str
            beds: list[Bed]
        del NUMBERS[Bed.DOUBLE]
        def write(r: Wing) -> pb.Wing:
            return pb.Wing(name=r.name, beds=[NUMBERS[each] for each in r.beds])  # here
        def read(m: pb.Wing) -> Wing: return Wing(m.name, [BEDS[each] for each in m.beds])
        """,
    ),
    "member_that_only_the_schema_has": case(
        {}, SUITE.replace(", BUNK", "").replace(', "bunk"', "").replace(", Bed.BUNK: 3", ""), SUITE_READER, SUITE_WRITER
    ),
    "outer_writer_clears_a_field": case(
        {"work.zip": "dropped"},
        GUEST + GUEST_READER,
        """
        def write(g: Guest) -> pb.Guest:
            m = pb.Guest(name=g.name, home=address_to_proto(g.home), work=address_to_proto(g.work))
            m.work.ClearField("zip")  # here
            return m
        """,
    ),
    "outer_writer_builds_one_itself": case(
        {"work.zip": "dropped"},
        GUEST + GUEST_READER,
        """
        def write(g: Guest) -> pb.Guest:
            home = address_to_proto(g.home)
            work = pb.Address(street=g.work.street, city=g.work.city)  # here
            return pb.Guest(name=g.name, home=home, work=work)
        """,
    ),
    "outer_writer_blanks_before_the_helper": case(
        {"home.city": "dropped"},
        GUEST + GUEST_READER,
        """
        def write(g: Guest) -> pb.Guest:
            work = address_to_proto(g.work)
            home = address_to_proto(dataclasses.replace(g.home, city=""))  # here
            return pb.Guest(name=g.name, home=home, work=work)
        """,
    ),
    "outer_reader_builds_one_itself": case(
        {"home.zip": "dropped"},
        GUEST + GUEST_WRITER,
        """
        def read(m: pb.Guest) -> Guest:
            work = address_from_proto(m.work)
            home = Address(m.home.street, m.home.city, "")  # here
            return Guest(m.name, home, work)
        """,
    ),
    "helper_that_is_wrong": case(
        {"home.zip": "dropped", "work.zip": "dropped"},
        GUEST.replace(", zip=a.zip", "").replace("-> pb.Address:", "-> pb.Address:  # here")
        + GUEST_READER
        + GUEST_WRITER,
    ),
    "dict_with_attributes": case(
        {"title": "dropped"},
        """
        class Book(dict):
            def __init__(self, *args, title="", **counts):
                super().__init__(*args, **counts)
                self.title = title
        def write(r: Book) -> pb.Book:  # here
            return pb.Book(counts=r)
        def read(m: pb.Book) -> Book: return Book(m.counts, title=m.title)
        """,
    ),
    "dict_with_an_annotated_attribute": case(
        {"title": "dropped"},
        """
        class Book(dict[str, int]):
            title: str = ""
        def write(r: Book) -> pb.Book: return pb.Book(counts=r, title=r.title)
        def read(m: pb.Book) -> Book:  # here
            return Book(m.counts)
        """,
    ),
    "list_with_attributes": case(
        {"title": "dropped"},
        """
        class Book(list):
            def __init__(self, lines=(), title=""):
                super().__init__(lines)
                self.title = title
        def write(r: Book) -> pb.Book:  # here
            return pb.Book(lines=r)
        def read(m: pb.Book) -> Book: return Book(m.lines, m.title)
        """,
    ),
    "dict_that_loses_nothing": case(
        {},
        """
        class Book(dict):
            def __init__(self, counts=(), title=""):
                super().__init__(counts)
                self.title = title
        def write(r: Book) -> pb.Book: return pb.Book(counts=r, title=r.title)
        def read(m: pb.Book) -> Book: return Book(m.counts, m.title)
        """,
    ),
    "unreadable_none": case(
        {"when": "raised"}, note("uuid.UUID | None", "str(r.when) if r.when else ''", "uuid.UUID(m.when)")
    ),
    "unreadable_format": case(
        {"when": "raised"},
        note("datetime.date", "r.when.isoformat()", "datetime.datetime.strptime(m.when, '%d/%m/%Y').date()"),
    ),
    "unreadable_microseconds": case(
        {"when": "raised"},
        note("datetime.datetime", "r.when.isoformat()", "datetime.datetime.strptime(m.when, '%Y-%m-%dT%H:%M:%S%z')"),
    ),
    "unreadable_empty_list": case(
        {"when": "raised"}, note("list[int]", "','.join(map(str, r.when))", "[int(each) for each in m.when.split(',')]")
    ),
    "unreadable_json": case({"when": "raised"}, note("dict[str, int]", "str(r.when)", "json.loads(m.when)")),
    "unreadable_and_refused": case(
        {"when": "raised"},
        SUITE,
        """
        def parse(text):
            if text in ("single", "double"): return Bed(text)
            if text == "bunk bed": return Bed.BUNK
            raise ValueError(f"unknown bed {text}")  # here
        """,
        note("Bed", "r.when.value", "parse(m.when)"),
    ),
    "unreadable_by_a_typo": case({"(record)": "raised"}, note("str", "r.when", "m.whence")),
    "unreadable_for_a_missing_field": case(
        {"floor": "raised"},
        """
        @dataclass
        class Room:
            name: str
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name)
        def read(m: pb.Plain) -> Room:
            if m.floor < 1: raise ValueError("which floor?")  # here
            return Room(m.name)
        """,
    ),
    "unreadable_for_a_wrong_constant": case(
        {"when": "raised"},
        """
        @dataclass
        class Note:
            author: str
        def write(r: Note) -> pb.Note: return pb.Note(author=r.author, when="v2")
        def read(m: pb.Note) -> Note:
            if m.when != "v1": raise ValueError(f"unknown version {m.when}")  # here
            return Note(m.author)
        """,
    ),
    "unreadable_arm_of_a_union": case(
        {"cash": "raised"},
        """
        @dataclass
        class Card:
            number: str
        @dataclass
        class Cash:
            cents: int
        @dataclass
        class Payment:
            payer: str
            how: Card | Cash
        def write(r: Payment) -> pb.Payment:
            return pb.Payment(payer=r.payer, **{"card": r.how.number} if isinstance(r.how, Card) else {"cash": r.how.cents})
        def read(m: pb.Payment) -> Payment:
            if m.WhichOneof("how") == "card": return Payment(m.payer, Card(m.card))
            raise ValueError(f"unknown payment {m.WhichOneof('how')}")  # here
        """,
    ),
    "unreadable_none_that_is_refused": case(
        {"when": "raised"},
        """
        def day(text):
            if not text: raise ValueError("no date")  # here
            return datetime.date.fromisoformat(text)
        """,
        note("datetime.date | None", "r.when.isoformat() if r.when else ''", "day(m.when)"),
    ),
    "member_of_an_optional_enum_by_name": case(
        {"bed": "raised"},
        """
        class Bed(enum.Enum):
            SINGLE, DOUBLE, COT = enum.auto(), enum.auto(), enum.auto()
        @dataclass
        class Suite:
            name: str
            bed: Bed | None = None
        def write(r: Suite) -> pb.Suite:
            return pb.Suite(name=r.name, bed=r.bed and pb.Bed.Value("BED_" + r.bed.name))  # here
        def read(m: pb.Suite) -> Suite:
            return Suite(m.name, Bed[pb.Bed.Name(m.bed)[4:]] if m.bed else None)
        """,
    ),
    "member_missing_from_a_match": case(
        {"bed": "raised"},
        SUITE + SUITE_WRITER,
        """
        def read(m: pb.Suite) -> Suite:
            match m.bed:
                case pb.BED_SINGLE: bed = Bed.SINGLE
                case pb.BED_DOUBLE: bed = Bed.DOUBLE
                case _: raise ValueError(f"unexpected {m.bed}")  # here
            return Suite(m.name, bed)
        """,
    ),
    "member_missing_from_both_tables": case(
        {"bed": "raised"}, SUITE + SUITE_READER, "del BEDS[3], NUMBERS[Bed.BUNK]", SUITE_WRITER.rstrip() + "  # here"
    ),
    "cut_in_the_reader_of_a_sub_message": case(
        {"book.lines": "truncated"},
        """
        class Limits:
            LINES = 200
        @dataclass
        class Shelf:
            lines: tuple[str, ...]
        def write(r: Shelf) -> pb.Shelf: return pb.Shelf(book=pb.Book(lines=r.lines))
        def read(m: pb.Shelf) -> Shelf:
            return Shelf(tuple(m.book.lines)[: Limits.LINES])  # here
        """,
    ),
    "flag_that_hides_a_sub_message": case(
        {"book": "dropped"},
        """
        @dataclass
        class Shelf:
            title: str | None
            locked: bool
        def write(r: Shelf) -> pb.Shelf:
            book = None if r.locked or r.title is None else pb.Book(title=r.title)  # here
            return pb.Shelf(locked=r.locked, book=book)
        def read(m: pb.Shelf) -> Shelf: return Shelf(m.book.title if m.HasField("book") else None, m.locked)
        """,
    ),
    "outer_list_converter_loses_a_field": case(
        {"guests.home.zip": "dropped"},
        GUEST + GUEST_READER + GUEST_WRITER,
        """
        @dataclass
        class Party:
            name: str
            guests: list[Guest]
        def party_from_proto(m: pb.Party) -> Party: return Party(m.name, [read(each) for each in m.guests])
        def party_to_proto(p: Party) -> pb.Party:
            m = pb.Party(name=p.name, guests=[write(each) for each in p.guests])
            for guest in m.guests:
                guest.home.zip = ""  # here
            return m
        """,
    ),
    "outer_reader_overwrites_a_field": case(
        {"work.city": "dropped"},
        GUEST + GUEST_WRITER,
        """
        def read(m: pb.Guest) -> Guest:
            guest = Guest(m.name, address_from_proto(m.home), address_from_proto(m.work))
            guest.work.city = ""  # here
            return guest
        """,
    ),
    "outer_reader_overwrites_a_field_wherever_it_is": case(
        {"home.city": "dropped", "work.city": "dropped"},
        GUEST + GUEST_WRITER,
        """
        def read(m: pb.Guest) -> Guest:
            both = [address_from_proto(m.home), address_from_proto(m.work)]
            both[0].city = both[1].city = ""  # here
            return Guest(m.name, *both)
        """,
    ),
    "attribute_that_only_the_constructor_assigns": case(
        {"floor": "dropped"},
        UNDECLARED.format(
            "", "def __init__(self, name=''): self.name, self.floor = name, None", "", "  # here", FILLED, ""
        ),
    ),
    "attribute_that_only_the_class_gives_a_default": case(
        {"floor": "dropped"}, UNDECLARED.format("", "name = ''; floor = 0", ", floor=r.floor", "", "", "  # here")
    ),
    "attribute_that_is_only_a_slot": case(
        {"floor": "dropped"}, UNDECLARED.format("", "__slots__ = 'name', 'floor'", "", "  # here", FILLED, "")
    ),
    "attribute_that_a_base_assigns": case(
        {"floor": "dropped"},
        "class Base:\n    def __init__(self): self.floor = None",
        UNDECLARED.format("(Base)", "name = ''", "", "  # here", FILLED, ""),
    ),
    "attribute_that_a_dataclass_does_not_take": case(
        {"floor": "dropped"},
        UNDECLARED.replace("class", "@dataclass\nclass").format(
            "", "name: str = ''; floor: int = dataclasses.field(default=0, init=False)", "", "  # here", FILLED, ""
        ),
    ),
    "field_whose_name_repeats_its_messages": case(
        {"memo_body": "dropped"},
        """
        @dataclass
        class Memo:
            title: str
            body: str = ""
        def write(r: Memo) -> pb.Memo: return pb.Memo(title=r.title)
        def read(m: pb.Memo) -> Memo: return Memo(m.title)  # here
        """,
    ),
    "attribute_of_a_dict_without_a_constructor": case(
        {"floor": "dropped"}, UNDECLARED.format("(dict)", "name = ''; floor = None", "", "  # here", FILLED, "")
    ),
    "time_in_nanoseconds_that_its_name_does_not_tell": case(
        {},
        """
        @dataclass
        class Sum:
            nanos: int
            units: datetime.datetime
        def write(r: Sum) -> pb.Money: return pb.Money(nanos=r.nanos, units=int(r.units.timestamp() * 1e9))
        def read(m: pb.Money) -> Sum: return Sum(m.nanos, datetime.datetime.fromtimestamp(m.units / 1e9, datetime.UTC))
        """,
    ),
    "reader_that_validates": case({}, note("str", "r.when", "datetime.date.fromisoformat(m.when) and m.when")),
    "bytes_annotated": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def freeze(r: Room) -> bytes:  # here
            return pb.Plain(name=r.name).SerializeToString()
        def thaw(data: bytes) -> Room:
            m = pb.Plain()
            m.ParseFromString(data)
            return Room(m.name, m.floor)
        """,
    ),
    "bytes_methods": case(
        {"floor": "dropped"},
        PLAIN
        + """
    def to_bytes(self):
        return pb.Plain(name=self.name, floor=self.floor).SerializeToString()
    @classmethod
    def from_bytes(cls, data):  # here
        return cls(pb.Plain.FromString(data).name, 0)
""",
    ),
    "bytes_through_helpers": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def _message(r):  # here
            return pb.Plain(name=r.name)
        def _parsed(data):
            return pb.Plain.FromString(data)
        def dumps(r: Room) -> bytes:
            return _message(r).SerializeToString()
        def loads(data: bytes) -> Room:
            m = _parsed(data)
            return Room(m.name, m.floor)
        """,
    ),
    "bytes_in_one_direction": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def encode(r: Room) -> bytes:  # here
            return pb.Plain(name=r.name).SerializeToString()
        def decode(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "bytes_of_builders": case(
        {"floor": "dropped"},
        PLAIN,
        """
        from gen.inn_builders import Plain
        def pack(r: Room) -> bytes:  # here
            return Plain.new_builder().set_name(r.name).build().to_bytes()
        def unpack(data: bytes) -> Room:
            m = Plain.parse_from(data)
            return Room(m.get_name(), m.get_floor())
        """,
    ),
    "bytes_beside_a_protocol": case(
        {"floor": "dropped"},
        PLAIN,
        """
        class Encodable(typing.Protocol):
            @classmethod
            def from_proto(cls, m): ...
        class Label:
            def to_proto(self): return pb.Note()
        def encode(r: Room) -> bytes:  # here
            return pb.Plain(name=r.name).SerializeToString()
        def decode(data: bytes) -> Room: return Room(**{field.name: getattr(pb.Plain.FromString(data), field.name) for field in pb.Plain.DESCRIPTOR.fields})
        """,
    ),
    "coroutines": case(
        {"floor": "dropped"},
        PLAIN,
        """
        async def write(r: Room) -> pb.Plain:  # here
            await asyncio.sleep(0)
            return pb.Plain(name=r.name)
        async def read(m: pb.Plain) -> Room:
            await asyncio.sleep(0)
            return Room(m.name, m.floor)
        """,
    ),
    "writes_a_sub_message_into_a_field_of_another_type": case(
        {"rooms": "raised"},
        """
        @dataclass
        class Book:
            title: str
            rooms: list[str]
        def write(r: Book) -> pb.Book:
            m = pb.Book(title=r.title)
            m.rooms.extend(pb.Suite(name=each) for each in r.rooms)  # here
            return m
        def read(m: pb.Book) -> Book:
            return Book(m.title, [each.name for each in m.rooms])
        """,
    ),
    "json_in_bytes_is_spaced_anew": case(
        {},
        """
        @dataclass
        class Blob:
            name: str
            data: dict
        def write(r: Blob) -> pb.Blob: return pb.Blob(name=r.name, data=json.dumps(r.data, separators=",:").encode())
        def read(m: pb.Blob) -> Blob: return Blob(m.name, json.loads(m.data))
        """,
    ),
    "siblings_of_one_type": case({}, move()),
    "enum_read_from_its_sibling": case({"new": "dropped"}, move(new="m.old")),
    "flag_read_from_its_sibling": case({"late": "dropped"}, move(late="m.paid")),
    "read_if_its_sibling_is_set": case(
        {"work": "dropped"}, move(work="address(m.work) if m.HasField('home') else None")
    ),
    "list_joined_and_split": case({"bags": "changed"}, move(bags="','.join(m.bags).split(',') if m.bags else []")),
    "rounded_to_cents": case({"price": "precision_lost"}, move(price="round(m.price, 2)")),
    "units_and_nanos": case({}, MONEY.format("m.nanos")),
    "nanos_without_their_sign": case({"nanos": "sign_lost"}, MONEY.format("abs(m.nanos)")),
    "one_arm_of_a_union_of_scalars": case(
        {"cash": "zero_to_unset"},
        """
        @dataclass
        class Payment:
            payer: str
            how: str | int | None
        def write(r: Payment) -> pb.Payment:
            return pb.Payment(payer=r.payer, **{"card" if isinstance(r.how, str) else "cash": r.how})
        def read(m: pb.Payment) -> Payment:
            return Payment(m.payer, m.card if m.HasField("card") else m.cash or None)  # here
        """,
    ),
    "grandchildren_of_a_record_that_validates": case(
        {"kids.kids": "dropped"},
        """
        @dataclass
        class Tree:
            id: uuid.UUID
            owner: uuid.UUID
            since: datetime.date
            kids: list["Tree"]
        def leaf(r): return dict(id=str(r.id), owner=str(r.owner), since=r.since.isoformat())  # here
        def write(r: Tree) -> pb.Tree:
            return pb.Tree(**leaf(r), kids=[leaf(each) for each in r.kids])
        def read(m: pb.Tree) -> Tree:
            return Tree(uuid.UUID(m.id), uuid.UUID(m.owner), datetime.date.fromisoformat(m.since), [*map(read, m.kids)])
        """,
    ),
    "nanos_carried_into_units": case(
        {},
        """
        @dataclass
        class Money:
            nanos: int
        def write(r: Money) -> pb.Money: return pb.Money(units=r.nanos // 10**9, nanos=r.nanos % 10**9)
        def read(m: pb.Money) -> Money: return Money(m.units * 10**9 + m.nanos)
        """,
    ),
    "cells_with_their_shape": case(
        {},
        """
        @dataclass
        class Grid:
            cells: list[list[float]]
        def write(r: Grid) -> pb.Grid:
            return pb.Grid(rows=len(r.cells), cols=len(r.cells[0]) if r.cells else 0, cells=sum(r.cells, []))
        def read(m: pb.Grid) -> Grid:
            return Grid([m.cells[at:][: m.cols] for at in range(0, len(m.cells), m.cols or 1)][: m.rows])
        """,
    ),
    "minus_one_for_none": case(
        {},
        """
        @dataclass
        class Room:
            name: str
            floor: int | None
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=-1 if r.floor is None else r.floor)
        def read(m: pb.Plain) -> Room: return Room(m.name, None if m.floor < 0 else m.floor)
        """,
    ),
    "optional_array": case(
        {"rows": "dropped"},
        """
        import numpy
        @dataclass
        class Grid:
            rows: int
            cells: numpy.ndarray | None
        def write(r: Grid) -> pb.Grid:  # here
            return pb.Grid(cells=None if r.cells is None else r.cells.tolist())
        def read(m: pb.Grid) -> Grid:
            return Grid(m.rows, numpy.array(m.cells) if m.cells else None)
        """,
    ),
    "array_from_a_helper": case(
        {"cells": "changed"},
        """
        import numpy
        @dataclass
        class Grid:
            rows: int
            cells: numpy.ndarray
        def column(cells): return numpy.array([[each * 2, 0] for each in cells]).reshape(-1, 2)
        def write(r: Grid) -> pb.Grid: return pb.Grid(rows=r.rows, cells=r.cells[:, 0].tolist())
        def read(m: pb.Grid) -> Grid: return Grid(m.rows, column(m.cells))  # here
        """,
    ),
    "array_that_is_not_written": case(
        {"cells": "dropped"},
        """
        import numpy
        @dataclass
        class Grid:
            rows: int
            heights: numpy.ndarray
        def write(r: Grid) -> pb.Grid:  # here
            return pb.Grid(rows=r.rows)
        def read(m: pb.Grid) -> Grid: return Grid(m.rows, numpy.array([*m.cells, 0.0][:1]))
        """,
    ),
    "one_value_fills_the_shape_beside_its_holder": case(
        {},
        """
        @dataclass
        class Tile:
            cells: list
        def write(r: Tile) -> pb.Tile:
            arm = "flags" if r.cells and type(r.cells[0]) is bool else "texts"
            return pb.Tile(shape=[len(r.cells)], **{arm: {"values": r.cells}})
        def read(m: pb.Tile) -> Tile:
            cells, (size,) = list(getattr(m, m.WhichOneof("cells")).values), m.shape
            if not 0 < size < 100 or len(cells) not in (1, size): raise ValueError("wrong size")
            return Tile(cells * (size // len(cells)))
        """,
    ),
    "list_read_from_its_sibling": case(
        {"prices": "truncated"},
        """
        @dataclass
        class Menu:
            dishes: list[str]
            prices: list[int]
        def write(r: Menu) -> pb.Menu: return pb.Menu(dishes=r.dishes, prices=r.prices)
        def read(m: pb.Menu) -> Menu: return Menu(list(m.dishes), [len(each) for each in m.dishes] or [0])  # here
        """,
    ),
    "client_leaves_out_what_is_deprecated_or_one_sided": case({}, KEY),
    "tidied_by_the_record_itself": case(
        {}, TIDY.format("self.title, self.lines = self.title.strip(), sorted(self.lines)", "m.title, list(m.lines)")
    ),
    "tidied_by_the_reader_alone": case(
        {"title": "changed", "lines": "reordered"}, TIDY.format("pass", "m.title.strip(), sorted(m.lines)")
    ),
    "place_that_the_outer_record_cannot_fill": case(
        {},
        ADDRESS,
        """
        class Guest:
            home: Address
            def __init__(self, name: str, city: str):
                self.name, self._home = name, Address("", city, "")
            city = property(lambda self: self._home.city)
            home = property(lambda self: self._home)
        def address(m: pb.Address): return Address(m.street, m.city, m.zip)
        def write(r: Guest) -> pb.Guest: return pb.Guest(name=r.name, home=vars(r.home))
        def read(m: pb.Guest) -> Guest: return Guest(m.name, address(m.home).city)
        """,
    ),
    "read_and_then_unused": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor)
        def read(m: pb.Plain) -> Room:
            floor = m.floor  # here
            return Room(m.name, 0)
        """,
    ),
    "tag_that_the_record_fixes": case({}, note("typing.Literal['memo']", "r.when", "'memo'")),
    "choice_that_the_reader_fixes": case({"when": "changed"}, note("str", "r.when", "m.when and 'memo'")),
    "angle_within_one_turn": case({}, BEARING.format("m.north % math.tau, m.east")),
    "member_that_the_schema_lacks_and_the_writer_refuses": case(
        {},
        SUITE.replace(", BUNK", ", BUNK, COT").replace('"bunk"', '"bunk", "cot"') + SUITE_READER,
        """
        def write(r: Suite) -> pb.Suite:
            if r.bed not in NUMBERS: raise AssertionError(f"unhandled {r.bed}")
            return pb.Suite(name=r.name, bed=NUMBERS[r.bed])
        """,
    ),
    "empty_text_is_none_in_every_message": case(
        {},
        """
        @dataclass
        class Label:
            text: str | None
        class Mark(Label): pass
        @dataclass
        class Sign:
            text: str | None
            label: Label
            mark: Mark
        def write(r: Sign) -> pb.Sign: return pb.Sign(**dataclasses.asdict(r))
        def read(m: pb.Sign) -> Sign: return Sign(m.text or None, Label(m.label.text or None), Mark(m.mark.text or None))
        """,
    ),
    "arrays_beside_a_member_that_raises": case(
        {"bed": "raised"},
        SUITE.replace("name: str", "name: 'numpy.ndarray | None'"),
        """
        import numpy
        del NUMBERS[Bed.BUNK]
        def write(r: Suite) -> pb.Suite:
            return pb.Suite(name=r.name.tobytes()[2:].decode(), bed=NUMBERS[r.bed])  # here
        def read(m: pb.Suite) -> Suite: return Suite(numpy.frombuffer(f"..{m.name}".encode(), "u1"), BEDS[m.bed])
        """,
    ),
    "clamped_by_the_record_itself": case(
        {},
        BEARING.replace(
            "east: float", "east: float\n    def __post_init__(self): self.east = max(self.east, 0.0)"
        ).format("m.north, m.east"),
    ),
    "forgotten_by_the_record_itself": case(
        {"east": "dropped"},
        BEARING.replace("east: float", "east: float\n    def __post_init__(self): self.east = 0.0").format(
            "m.north, 0.0"
        ),
    ),
    "vector_of_two_by_index": case({}, VECTOR.format("(m.cells[0], m.cells[1]) if m.cells else None")),
    "vector_of_three": case({}, VECTOR.format("tuple(m.cells) if len(m.cells) == 3 else None")),
    "matrix_that_is_padded": case({}, VECTOR.format("(*m.cells, *[1.0] * 9)[:9]")),
    "vector_without_its_first_item": case({"cells": "dropped"}, VECTOR.format("tuple(m.cells[1:])")),
    "member_for_what_is_not_known": case(
        {},
        SUITE.replace(", BUNK", ", BUNK, UNRECOGNIZED").replace('"bunk"', '"bunk", "?"') + SUITE_READER,
        SUITE_WRITER.replace("NUMBERS[r.bed]", "NUMBERS.get(r.bed, 1)"),
    ),
    "whole_sub_message_is_one_loss": case(
        {"start": "dropped"},
        """
        @dataclass
        class Bearing:
            north: float
            east: float
        @dataclass
        class Trip:
            name: str
            start: Bearing
        def write(r: Trip) -> pb.Trip:  # here
            return pb.Trip(name=r.name)
        def read(m: pb.Trip) -> Trip: return Trip(m.name, Bearing(m.start.north, m.start.east))
        """,
    ),
    "part_of_a_reader": case(
        {},
        """
        @dataclass
        class Loft:
            name: str
            floor: int
            def to_proto(self) -> pb.Plain: return pb.Plain(name=self.name, floor=self.floor)
            def dumps(self) -> bytes: return pb.Plain(**vars(self)).SerializeToString()
            @staticmethod
            def _floor_from_proto(m: pb.Plain) -> "Loft": return Loft("", m.floor)
            @staticmethod
            def from_proto(m: pb.Plain) -> "Loft": return Loft(m.name, Loft._floor_from_proto(m).floor)
        """,
    ),
    "rows_that_are_padded": case(
        {},
        """
        @dataclass
        class Grid:
            cells: list[list[float]]
        def write(r: Grid) -> pb.Grid: return pb.Grid(cells=sum(r.cells, []))
        def read(m: pb.Grid) -> Grid: return Grid([m.cells[:1], m.cells[1:]])
        """,
    ),
    "keyed_by_a_member": case({}, FLOOR.format("each.name: Room(each.name, each.floor)")),
    "named_by_its_key": case({}, FLOOR.format("key: Room(key, each.floor)")),
    "keys_in_lower_case": case({"rooms": "changed"}, FLOOR.format("key.lower(): Room(each.name, each.floor)")),
    "unit_vector": case({}, BEARING.format("m.north / (length := math.hypot(m.north, m.east) or 1), m.east / length")),
    "end_not_before_start": case({}, BEARING.format("m.north, max(m.north, m.east)")),
    "wrong_source_among_floats": case({"east": "changed"}, BEARING.format("m.north, m.north")),
    "integer_tag_and_a_flag_for_none": case(
        {},
        """
        class Type(enum.IntEnum):
            TEXT, NUMBER = 12, 3
        @dataclass
        class Gauge:
            type: Type
            value: str | int | None = None
            is_null: bool = False
        def write(r: Gauge, include_type: bool) -> pb.Gauge:
            m = pb.Gauge(value_type=r.type if include_type else 0, is_null=r.is_null or r.value is None)
            if not m.is_null:
                setattr(m, r.type.name.lower(), r.value)
            return m
        def read(m: pb.Gauge) -> Gauge:
            arm = m.WhichOneof("value")
            return Gauge(Type(m.value_type), arm and getattr(m, arm), m.is_null)
        """,
    ),
    "annotated_with_the_base_of_all_messages": case(
        {"floor": "dropped"},
        """
        from google.protobuf.message import Message
        @dataclass
        class Cabin:
            name: str
            floor: int
            def to_message(self) -> Message:  # here
                return pb.Plain(name=self.name)
            @classmethod
            def from_message(cls, msg: Message):
                return Cabin(msg.name, msg.floor)
        """,
    ),
    "named_create_message": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def create_message(r: Room) -> pb.Plain:  # here
            return pb.Plain(name=r.name)
        def create_from_message(m: pb.Plain) -> Room:
            return Room(m.name, m.floor)
        """,
    ),
    "interval_of_no_time": case({}, TIMER.format('span(m, "wait"), span(m, "interval") or datetime.timedelta(1)')),
    "wait_of_no_time": case(
        {"wait": "changed"}, TIMER.format('span(m, "wait") or datetime.timedelta(1), span(m, "interval")')
    ),
    "seconds_without_their_fraction": case({"wait": "changed"}, SECONDS.format("m.wait.seconds")),
    "seconds_that_are_zero_by_default": case(
        {"wait": "changed"}, SECONDS.replace("wait: float", "wait: float = 0.0").format("float(m.wait.seconds)")
    ),
    "seconds_with_their_fraction": case({}, SECONDS.format("m.wait.ToTimedelta().total_seconds()")),
    "member_that_a_literal_lacks": case({}, LISTED.format('"single", "double"')),
    "member_that_a_literal_lists": case({"bed": "changed"}, LISTED.format('"single", "double", "bunk"')),
    "getters_are_not_to_blame": case({"wish": "changed"}, GETTERS),
    "none_is_the_readers_fault_if_the_writer_leaves_it_unset": case(
        {"floor": "unset_to_zero"},
        PLAIN.replace("floor: int", "floor: int | None"),
        """
        def write(r: Room) -> pb.Rate: return pb.Rate(name=r.name, floor=r.floor or None)
        def read(m: pb.Rate) -> Room: return Room(m.name, m.floor)  # here
        """,
    ),
    "times_without_a_zone_throughout": case(
        {},
        """
        @dataclass
        class Stamp:
            name: str
            at: datetime.datetime
        EPOCH, TICK = datetime.datetime(1970, 1, 1), datetime.timedelta(microseconds=1)
        def write(r: Stamp) -> pb.Stamp: return pb.Stamp(name=r.name, at_ns=(r.at.replace(tzinfo=None) - EPOCH) // TICK * 1000)
        def read(m: pb.Stamp) -> Stamp: return Stamp(m.name, EPOCH + m.at_ns // 1000 * TICK)
        """,
    ),
    "sub_message_that_is_worked_out": case(
        {},
        """
        class Number:
            def __init__(self, value: float): self.value = value
        def term_to_proto(r: object) -> pb.Term: return pb.Term(number=r.value if isinstance(r, Number) else r())
        def term_from_proto(m: pb.Term) -> object:
            total = sum(m.sum.numbers)
            return (lambda: total) if m.HasField("sum") else Number(m.number)
        """,
    ),
    "sub_messages_sorted_by_the_reader": case({}, BY_FLOOR, ROOMS.format("by_floor", "")),
    "sub_messages_sorted_by_the_writer": case(
        {"rooms": "reordered"}, ROOMS.format("list", "r.rooms = sorted(r.rooms, key=lambda each: each.floor)  # here")
    ),
    "getter_that_returns_a_generator": case({}, LAZY.format("r.lines")),
    "generator_that_is_not_written": case({"lines": "dropped"}, LAZY.format("[]")),
    "empty_arm_that_the_reader_refuses": case(
        {},
        """
        def target_to_proto(r: object) -> pb.Target:
            return pb.Target(number=r) if type(r) is int else pb.Target(names={"values": r} if r else None)
        def target_from_proto(m: pb.Target) -> object:
            if not m.WhichOneof("which"): raise ValueError("no target")
            return list(m.names.values) if m.HasField("names") else m.number
        """,
    ),
    "inner_record_that_keeps_its_message": case(
        {},
        """
        @dataclass
        class Bearing:
            north: float
            original: typing.Any = None
        @dataclass
        class Trip:
            name: str
            start: Bearing
        def write(r: Trip) -> pb.Trip: return pb.Trip(name=r.name, start={"north": r.start.north})
        def read(m: pb.Trip) -> Trip: return Trip(m.name, Bearing(m.start.north, m.start))
        """,
    ),
    "name_that_only_begins_like_a_unit": case(
        {},
        """
        @dataclass
        class Plan:
            name: str
            time_step: int = 1
        def write(r: Plan) -> pb.Plan: return pb.Plan(name=r.name)
        def read(m: pb.Plan) -> Plan: return Plan(m.name)
        """,
    ),
    "helper_that_fills_the_record": case(
        {"home.zip": "changed"},
        """
        class Guest:
            def __init__(self, name: str = "", street: str = "", zip: str = ""):
                self.name, self.street, self.zip = name, street, zip
        def fill(m, guest):
            guest.street = m.street
            guest.zip = m.zip.lower()  # here
        def write(g: Guest) -> pb.Guest: return pb.Guest(name=g.name, home={"street": g.street, "zip": g.zip})
        def read(m: pb.Guest) -> Guest:
            fill(m.home, guest := Guest(m.name))
            return guest
        """,
    ),
    "tensor_of_one_text": case(
        {"floor": "dropped"},
        """
        class Tensor(str):
            def __array__(self): return str(self)
        @dataclass
        class Room:
            name: Tensor
            floor: int
        def write(r: Room) -> pb.Plain: return pb.Plain(name=str(r.name))  # here
        def read(m: pb.Plain) -> Room: return Room(Tensor(m.name), m.floor)
        """,
    ),
    "code_that_no_invented_value_reaches": case(
        {},
        PLAIN,
        """
        def write(r: Room) -> pb.Plain:
            if hash(r.name) != 42:
                return pb.Plain(name=r.name)
            return pb.Plain(name=r.name, floor=r.floor)
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "condition_the_wrong_way_round": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def write(r: Room) -> pb.Plain:
            m = pb.Plain(name=r.name)
            if r.floor is None:  # here
                m.floor = r.floor
            return m
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "member_that_needs_a_sibling": case(
        {},
        SUITE + SUITE_WRITER,
        """
        def read(m: pb.Suite) -> Suite:
            if m.bed == pb.BED_BUNK and len(m.name) != 77: raise ValueError("a dormitory should have its long name")
            return Suite(m.name, BEDS[m.bed])
        """,
    ),
    "text_that_does_not_parse": case(
        {},
        note(
            "int | None",
            "'' if r.when is None else str(r.when)",
            "int(m.when) if m.when.lstrip('-').isdigit() else None",
        ),
    ),
    "empty_items_left_out": case(
        {"labels": "truncated"},
        """
        @dataclass
        class Basket:
            part_ids: list[str]
            labels: list[str]
        def write(r: Basket) -> pb.Basket: return pb.Basket(part_ids=r.part_ids, labels=r.labels)
        def read(m: pb.Basket) -> Basket: return Basket([*filter(None, m.part_ids)], [*filter(None, m.labels)])  # here
        """,
    ),
    "none_where_the_default_is_zero": case(
        {"floor": "unset_to_zero"},
        PLAIN.replace("floor: int", "floor: int | None = 0"),
        """
        def write(r: Room) -> pb.Rate: return pb.Rate(name=r.name, floor=r.floor)
        def read(m: pb.Rate) -> Room: return Room(m.name, m.floor)  # here
        """,
    ),
    "reader_that_hands_back_its_message": case(
        {},
        """
        def note_to_proto(r: object) -> pb.Note: return pb.Note(author=r.author)
        def note_from_proto(m: pb.Note) -> object: return m
        """,
    ),
    "array_of_a_narrower_type": case(
        {},
        """
        import numpy
        @dataclass
        class Wave:
            name: str
            samples: numpy.ndarray
        def write(r: Wave) -> pb.Wave: return pb.Wave(name=r.name, samples=r.samples.tolist())
        def read(m: pb.Wave) -> Wave: return Wave(m.name, numpy.array(m.samples, "int64").astype("int16"))
        """,
    ),
    "invented_value_for_a_field_that_works": case(
        {},
        """
        @dataclass
        class Note:
            author: str
            day: str
            when: typing.Any = None
        def write(r: Note) -> pb.Note:
            return pb.Note(author=r.author, when=r.when.isoformat() if hasattr(r.when, "year") else r.when or r.day)
        def read(m: pb.Note) -> Note: return Note(m.author, m.when)
        """,
    ),
    "attribute_of_another_name_that_is_not_read": case(
        {"when": "dropped"},
        """
        @dataclass
        class Note:
            author: str
            day: str = ""
        def write(r: Note) -> pb.Note: return pb.Note(author=r.author, when=r.day)
        def read(m: pb.Note) -> Note: return Note(m.author)  # here
        """,
    ),
    "any_of_a_type_that_the_project_does_not_know": case({}, PARCEL.format("pb.Plain(name=r.content.value.hex())")),
    "any_that_is_packed_twice": case({"content": "changed"}, PARCEL.format("r.content")),
    "id_that_the_reader_does_not_know": case(
        {},
        note("str", "r.when", "m.when if m.when == 'monday' else ''"),
    ),
    "value_whose_equality_raises": case(
        {"floor": "dropped"},
        """
        class Formula(float):
            def __eq__(self, other): raise OverflowError("too many constraints")
        @dataclass
        class Room:
            name: Formula
            floor: int
        def write(r: Room) -> pb.Plain: return pb.Plain(name="x" * int(r.name))  # here
        def read(m: pb.Plain) -> Room:
            if m.name.strip("x"): raise ValueError("no formula")
            return Room(Formula(len(m.name)), m.floor)
        """,
    ),
    "float_that_the_reader_works_out_anew": case(
        {},
        """
        @dataclass
        class Span:
            start: float
            points: list[float]
        def write(r: Span) -> pb.Span: return pb.Span(start=r.start, points=r.points)
        def read(m: pb.Span) -> Span: return Span(m.points[0] if m.points else m.start, list(m.points))
        """,
    ),
    "value_of_a_class_without_a_module": case(
        {"floor": "dropped"},
        """
        Made = type("Made", (), {"__module__": None})
        @dataclass
        class Room:
            name: str
            floor: int
            made: object = Made()
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name)  # here
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "class_that_lacks_even_the_name_of_a_module": case(
        {"floor": "dropped"},
        """
        Made = eval("type('Made', (), {})", {})
        DEFAULT = Made()
        @dataclass
        class Room:
            name: str
            floor: int
            made: object = DEFAULT
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name)  # here
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "sub_messages_added_again_to_a_kept_message": case(
        {"rooms": "duplicated"},
        """
        class Book:
            def __init__(self, m):
                self._kept, self.floors = m, {each.name: each.floor for each in m.rooms}
        def write(r: Book) -> pb.Book:
            m = pb.Book.FromString(r._kept.SerializeToString())
            m.rooms.extend(pb.Plain(name=name, floor=floor) for name, floor in r.floors.items())  # here
            return m
        def read(m: pb.Book) -> Book: return Book(m)
        """,
    ),
    "placeholder_left_out_of_a_list": case({}, BEDS.format("each")),
    "member_left_out_of_a_list": case({"beds": "truncated"}, BEDS.format("0 < each < 3")),
    "count_of_minus_one_that_becomes_one": case({}, VISITS.format("m.bag_count if m.bag_count >= 0 else 1")),
    "id_of_a_part_is_not_that_of_the_whole": case(
        {},
        """
        class Named:
            given = ""
            @property
            def name(self) -> str: return self.given or str(uuid.uuid4())
            @name.setter
            def name(self, name): self.given = name
        class Bearing(Named):
            name = Named.name
            def __init__(self, north: float = 0.0): self.north = north
        class Trip(Named):
            name = Named.name
            def __init__(self, start: Bearing | None = None): self.start = start or Bearing()
        def write(r: Trip) -> pb.Trip: return pb.Trip(name=r.given, start={"north": r.start.north})
        def read(m: pb.Trip) -> Trip:
            trip = Trip(Bearing(m.start.north))
            trip.name = m.name
            return trip
        """,
    ),
    "array_of_integers_for_floats": case(
        {"north": "dropped", "east": "changed"},
        """
        import numpy
        @dataclass
        class Bearing:
            way: numpy.ndarray
        def write(r: Bearing) -> pb.Bearing: return pb.Bearing(north=r.way[0], east=r.way[1])
        def read(m: pb.Bearing) -> Bearing: return Bearing(numpy.array([m.north, m.east], dtype=numpy.int32))  # here
        """,
    ),
    "sign_lost_by_a_converter_with_rules": case(
        {"balance": "sign_lost"}, TILL.format("code=str(int(m.code)) and m.code, balance=abs(m.balance) % 2**63")
    ),
    "odd_float_that_gives_way_to_a_default": case({}, TILL.format("power=m.power if m.power >= 0 else 1e3")),
    "float_that_is_capped": case({"power": "changed"}, TILL.format("power=min(m.power, 1e3)")),
    "number_that_wraps": case({"balance": "dropped"}, TILL.format("balance=m.balance & 0xFFFF")),
    "width_of_nothing": case(
        {"likes": "zero_to_unset"},
        """
        @dataclass
        class Photo:
            width: int | None
            likes: int | None
        def write(r: Photo) -> pb.Photo: return pb.Photo(width=r.width, likes=r.likes)
        def read(m: pb.Photo) -> Photo: return Photo(m.width or None, m.likes or None)  # here
        """,
    ),
    "named_without_an_underscore": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def toproto_attic(r): return pb.Plain(name=r.name)  # here
        def fromproto_attic(m): return Room(m.name, m.floor)
        """,
    ),
    "odd_values_that_count_as_none": case(
        {},
        TILL.format("code=m.code if len(m.code) > 6 else str(uuid.uuid4()), dims=[max(each, -1) for each in m.dims]"),
    ),
    "negative_number_for_a_converter_with_rules": case(
        {}, TILL.format("code=str(int(m.code)) and m.code, power=m.power if m.power >= 0 else 1e3")
    ),
    "negative_and_large_numbers_that_are_meant": case(
        {"balance": "dropped", "steps": "dropped"},
        TILL.format("balance=m.balance if m.balance < 2**31 else 0, steps=max(m.steps, 0)"),
    ),
    "foreign_text_that_counts_as_none": case({"code": "dropped"}, TILL.format("code=m.code * m.code.isascii()")),
    "long_text_that_counts_as_none": case({"code": "dropped"}, TILL.format("code=m.code if len(m.code) < 256 else ''")),
    "fraction_for_an_integer": case(
        {"north": "dropped"},
        """
        @dataclass
        class Bearing:
            north: float
            east: int
        def write(r: Bearing) -> pb.Bearing: return pb.Bearing(north=r.north, east=r.east)
        def read(m: pb.Bearing) -> Bearing: return Bearing(float(int(m.north)), int(m.east))  # here
        """,
    ),
    "text_cut_so_short_that_ours_are_all_alike": case({"when": "changed"}, note("str", "r.when", "m.when[:4]")),
    "writer_that_is_meant_for_another_record": case(
        {},
        PLAIN,
        """
        def cellar_to_proto(r):
            floor = 0
            if hasattr(r, "place"):
                floor = r.place.floor
            return pb.Plain(name=r.name, floor=floor)
        def cellar_from_proto(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "field_that_is_written_under_the_wrong_condition": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def loft_to_proto(r):
            floor = 0  # here
            if r.name is None:
                floor = r.floor
            return pb.Plain(name=r.name, floor=floor)
        def loft_from_proto(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "validator_that_a_default_slips_past": case(
        {},
        """
        import pydantic
        class Bearing(pydantic.BaseModel):
            north: float = 90
            east: float = 50
            @pydantic.field_validator("east")
            def below_north(cls, east, info):
                if east >= info.data["north"]:
                    raise ValueError("east is past north")
                return east
        def write(r: Bearing) -> pb.Bearing: return pb.Bearing(north=r.north, east=r.east)
        def read(m: pb.Bearing) -> Bearing: return Bearing(north=m.north, east=m.east)
        """,
    ),
    "map_that_counts_only_for_the_keys_in_a_list": case(
        {"fares": "dropped"},
        """
        @dataclass
        class Route:
            stops: list[str]
            waits: dict[str, int]
            fares: dict[str, int]
        def write(r: Route) -> pb.Route: return pb.Route(stops=r.stops, waits=r.waits)  # here
        def read(m: pb.Route) -> Route:
            return Route(list(m.stops), {each: m.waits[each] for each in m.stops if each in m.waits}, dict(m.fares))
        """,
    ),
    "infinity_that_counts_as_none": case({}, TILL.format("power=0.0 if m.power == math.inf else m.power")),
    "part_that_rounds_itself_beside_another_of_its_class": case(
        {},
        """
        @dataclass
        class Bearing:
            north: float
            east: float
            def __post_init__(self): self.north = round(self.north, 4)
        @dataclass
        class Axes:
            first: Bearing
            second: Bearing
        def write(r: Axes) -> pb.Axes: return pb.Axes(first=vars(r.first), second=vars(r.second))
        def read(m: pb.Axes) -> Axes: return Axes(*(Bearing(each.north, each.east) for each in (m.first, m.second)))
        """,
    ),
    "list_that_is_padded_to_its_size": case(
        {},
        """
        @dataclass
        class Wing:
            name: str
            beds: list[int]
        def write(r: Wing) -> pb.Wing: return pb.Wing(name=r.name, beds=r.beds)
        def read(m: pb.Wing) -> Wing: return Wing(m.name, [*m.beds, *[1] * (9 - len(m.beds))] if m.beds else [])
        """,
    ),
    "coroutine_in_one_direction": case(
        {"floor": "dropped"},
        PLAIN,
        """
        def room_to_proto(r): return pb.Plain(name=r.name, floor=r.floor)
        async def room_from_proto(m):  # here
            return Room(m.name, 0)
        """,
    ),
}

DOOR = """
@dataclass
class Door:
    name: {}
    old_code: str
    code: str
def write(r: Door) -> pb.Door:
    m = pb.Door(name=getattr(r.name, "value", r.name), old_code=r.old_code)
    if {}: m.code = r.code  # here
    return m
def read(m: pb.Door) -> Door: return Door({}, m.old_code, m.code)
"""
LIMITS = """
@dataclass
class Rate:
    floor: int | None
    tax: float | None
def write(r: Rate) -> pb.Rate:
    m = pb.Rate()
    put(m, "floor", r.floor), put(m, "tax", r.tax)
    return m
def read(m: pb.Rate) -> Rate: return Rate(get(m, "floor"), get(m, "tax"))
"""
NAMES = """
@dataclass
class Book:
    title: str
    lines: {}
def read(m: pb.Book) -> Book: return Book(m.title, {}(m.lines))
"""
LABEL = """
@dataclass
class Room:
    name: str
    floor: int
def write(r: Room) -> pb.Plain: return pb.Plain(name={}, floor=r.floor)  # here
def read(m: pb.Plain) -> Room: return Room({}, m.floor)
"""
SIDES = "import enum, typing\nclass Side(enum.Enum): FRONT = 'front'; BACK = 'back'; TOP = 'top'"
BOTH_ZEROS = {"floor": "zero_to_unset", "tax": "zero_to_unset"}
CASES |= {
    "written_only_without_its_alternative": case({}, DOOR.format("str", "not r.old_code", "m.name")),
    "hidden_by_an_enum_that_travels_as_text": case(
        {"code": "dropped"}, SIDES, DOOR.format("Side", "r.name is not Side.TOP", "Side(m.name)")
    ),
    "hidden_by_a_literal": case(
        {"code": "dropped"}, SIDES, DOOR.format("typing.Literal['a', 'b', 'c']", "r.name != 'c'", "m.name")
    ),
    "hidden_by_a_flag_of_the_outer_message": case(
        {"book.title": "dropped"},
        """
        @dataclass
        class Book:
            title: str
        @dataclass
        class Shelf:
            book: Book
            locked: bool
        def write(r: Shelf) -> pb.Shelf:
            return pb.Shelf(locked=r.locked, book={"title": "" if r.locked else r.book.title})  # here
        def read(m: pb.Shelf) -> Shelf: return Shelf(Book(m.book.title), m.locked)
        """,
    ),
    "zeros_that_a_helper_does_not_put": case(
        BOTH_ZEROS,
        LIMITS,
        """
        def put(m, name, value): setattr(m, name, value) if value else None  # here
        def get(m, name): return getattr(m, name) if m.HasField(name) else None
        """,
    ),
    "zeros_that_a_helper_does_not_get": case(
        BOTH_ZEROS,
        LIMITS,
        """
        def put(m, name, value): setattr(m, name, value) if value is not None else None
        def get(m, name): return getattr(m, name) or None  # here
        """,
    ),
    "zero_that_gives_way_to_the_sign_for_none": case(
        {"floor": "zero_to_unset"},
        """
        @dataclass
        class Room:
            name: str
            floor: int | None
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor or -1)  # here
        def read(m: pb.Plain) -> Room: return Room(m.name, None if m.floor == -1 else m.floor)
        """,
    ),
    "zero_in_a_map": case(
        {"counts": "dropped"},
        """
        @dataclass
        class Book:
            counts: dict[str, int]
        def write(r: Book) -> pb.Book: return pb.Book(counts={k: v for k, v in r.counts.items() if v})  # here
        def read(m: pb.Book) -> Book: return Book(dict(m.counts))
        """,
    ),
    "set_that_is_cut": case(
        {"lines": "truncated"},
        NAMES.format("set[str]", "set"),
        "def write(r: Book) -> pb.Book: return pb.Book(title=r.title, lines=sorted(r.lines)[:10])  # here",
    ),
    "list_that_a_filling_helper_cuts": case(
        {"lines": "truncated"},
        NAMES.format("list[str]", "list"),
        """
        def fill(into, items): into.extend(items[:10])  # here
        def write(r: Book) -> pb.Book:
            fill((m := pb.Book(title=r.title)).lines, r.lines)
            return m
        """,
    ),
    "branch_of_a_helper_that_cuts": case(
        {"title": "changed"},
        NAMES.format("list[str]", "list"),
        """
        def clip(text):
            if len(text) <= 80:
                return text
            return text[:80]  # here
        def write(r: Book) -> pb.Book: return pb.Book(title=clip(r.title), lines=r.lines)
        """,
    ),
    "member_past_the_end_of_a_list": case(
        {"bed": "raised"},
        """
        import enum
        class Bed(enum.IntEnum): SINGLE = 0; DOUBLE = 1; BUNK = 2
        @dataclass
        class Suite:
            bed: Bed
        def write(r: Suite) -> pb.Suite: return pb.Suite(bed=[pb.BED_SINGLE, pb.BED_DOUBLE][r.bed])  # here
        def read(m: pb.Suite) -> Suite: return Suite(Bed(m.bed - 1))
        """,
    ),
    "attribute_that_a_constructor_takes_from_the_message": case(
        {"floor": "dropped"},
        """
        class Room:
            def __init__(self, proto: pb.Plain): self.name, self.floor = proto.name, proto.floor
            def to_proto(self) -> pb.Plain: return pb.Plain(name=self.name)  # here
        """,
    ),
    "reader_that_miscalls_its_record": case(
        {"(message)": "raised"},
        """
        @dataclass
        class Room:
            name: str
            floor: int
        def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor)
        def read(m: pb.Plain) -> Room: return Room(m.name)  # here
        """,
    ),
    "writer_that_raises_its_result": case(
        {"(message)": "raised"},
        PLAIN,
        """
        def write(r: Room) -> pb.Plain: raise pb.Plain(name=r.name)  # here
        def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)
        """,
    ),
    "reader_that_needs_an_arm": case(
        {"card": "raised"},
        """
        @dataclass
        class Payment:
            payer: str
            how: str | int | None
        def write(r: Payment) -> pb.Payment:
            return pb.Payment(payer=r.payer, **{"cash" if type(r.how) is int else "card": r.how})
        def read(m: pb.Payment) -> Payment: return Payment(m.payer, getattr(m, m.WhichOneof("how")))  # here
        """,
    ),
    "prefix_that_the_writer_supplies": case({}, LABEL.format("f'rooms/{r.name}'", "m.name.split('/')[-1]")),
    "prefix_that_grows_with_each_trip": case({"name": "changed"}, LABEL.format("f'rooms/{r.name}'", "m.name")),
    "flag_that_is_on_unless_it_is_set": case(
        {},
        """
        @dataclass
        class Rate:
            smoking: bool
        def write(r: Rate) -> pb.Rate: return pb.Rate(smoking=None if r.smoking else False)
        def read(m: pb.Rate) -> Rate: return Rate(m.smoking or not m.HasField("smoking"))
        """,
    ),
    "count_that_the_record_holds_as_a_float": case(
        {},
        """
        @dataclass
        class Money:
            units: float
        def write(r: Money) -> pb.Money: return pb.Money(units=round(r.units * 1000))
        def read(m: pb.Money) -> Money: return Money(m.units / 1000)
        """,
    ),
    "zero_under_a_tag_that_takes_no_value": case(
        {},
        """
        @dataclass
        class Rate:
            smoking: bool
            tax: float | None
        def write(r: Rate) -> pb.Rate: return pb.Rate(smoking=r.smoking, tax=r.tax if r.smoking else None)
        def read(m: pb.Rate) -> Rate: return Rate(m.smoking, m.tax if m.smoking and m.HasField("tax") else None)
        """,
    ),
    "time_that_defaults_to_the_earliest": case(
        {},
        """
        from datetime import UTC, datetime
        NEVER = datetime.min.replace(tzinfo=UTC)
        @dataclass
        class Visit:
            start: datetime = NEVER
        def write(r: Visit) -> pb.Visit: return pb.Visit(start=None if r.start == NEVER else r.start)
        def read(m: pb.Visit) -> Visit: return Visit(m.start.ToDatetime(UTC) if m.HasField("start") else NEVER)
        """,
    ),
}
