"""One project with converters in many styles: what is found, what counts as a loss, and what is said about it."""

import sys

import pytest

from protocov.analytics.store.reader import read_run
from support import PYTEST, Project

SCHEMA = """
syntax = "proto3";
package zoo;
import "google/protobuf/timestamp.proto";
enum Diet { DIET_UNSPECIFIED = 0; DIET_PLANTS = 1; DIET_MEAT = 2; DIET_FISH = 3; }
message Pet { string name = 1; int32 age = 2; string colour = 3; }
message Pen { string label = 1; repeated Pet pets = 2; }
message Ticket { string id = 1; string price = 2; string day = 3; string zone = 4; string buyer = 5; }
message Visit { string guest = 1; google.protobuf.Timestamp sent = 2; string trace = 3; string etag = 4; optional int32 party = 5; }
message Meal { Diet diet = 1; float weight = 2; repeated string tags = 3; string old_cook = 4; string cook = 5; }
message Event { oneof what { string birth = 1; string sale = 2; } }
message Reading { enum Kind { NUMBER = 0; TEXT = 1; } Kind kind = 1; int32 number = 2; string text = 3; }
message Call { repeated string arguments = 1; }
message Door { string code = 1; string alias = 2; }
message Lamp { bool on = 1; string kind = 2; int32 watts = 3; }
message Stock { int32 hay = 1; map<string, int32> others = 2; }
message Sign { string old_text = 1; string text = 2; }
message Search { repeated Sign signs = 1; repeated double plain = 2; map<string, double> named = 3; }
message Shift { optional string rota = 1; double pause = 2; int64 start_nanos = 3; int64 end_ms = 4; int32 paid = 5; }
message Order { string name = 1; string code = 2; oneof pay { string card = 3; int32 voucher = 4; } repeated string notes = 5; map<string, string> labels = 8; string isbn = 6; int32 year = 7; }
message Fault { string kind = 1; string text = 2; }
message Home { oneof kind { Pen barn = 1; Pen field = 2; Pen pond = 3; } string sign = 4; }
message Gate { string code = 1; Pet guard = 2; }
"""
PET = """
from __future__ import annotations
import dataclasses, typing
import zoo_pb2

@dataclasses.dataclass
class Pet:
    name: str = ""
    age: int = 0
    colour: str = ""
"""
READER = "\ndef read(m: zoo_pb2.Pet) -> Pet:\n    return Pet(m.name, m.age, m.colour)\n"
# Each of these loses `colour`.
STYLES = {
    "functions": READER + "def write(pet: Pet) -> zoo_pb2.Pet:\n    return zoo_pb2.Pet(name=pet.name, age=pet.age)",
    "filling": READER
    + "def fill(out: zoo_pb2.Pet, pet: Pet, *, unit: str) -> None:\n    out.name, out.age = pet.name, pet.age",
    "filling_unannotated": READER.replace("read", "pet_from_proto")
    + "def fill_pet_proto(pet, out):\n    out.name, out.age = pet.name, pet.age",
    "methods": """
    def to_proto(self) -> zoo_pb2.Pet:
        return zoo_pb2.Pet(name=self.name, age=self.age, colour=self.colour)

    @classmethod
    def from_proto(cls, m: zoo_pb2.Pet) -> typing.Self:
        return cls(m.name, m.age)
    """,
    "unannotated": """
    def to_pb(self):
        return zoo_pb2.Pet(name=self.name, age=self.age)

    def from_pb(self, pb):
        self.name, self.age, self.colour = pb.name, pb.age, pb.colour
    """,
    "own_word": """
    def to_idl(self):
        return zoo_pb2.Pet(name=self.name, age=self.age)

    @classmethod
    def from_idl(cls, given):
        return cls(given.name, given.age, given.colour)

    def to_dict(self):
        return {"name": zoo_pb2.Pet(name=self.name).name}

    @classmethod
    def from_dict(cls, given):
        return cls(given.name)
    """,
    "codec": """
if typing.TYPE_CHECKING:
    from zoo_pb2 import Pet as Wire

class Codec:
    def encode(self, pet: Pet) -> Wire:
        return zoo_pb2.Pet(name=pet.name, age=pet.age)

    @staticmethod
    def decode(m: Wire) -> Pet:
        return Pet(m.name, m.age, m.colour)
    """,
    "mapper": """
class Mapper:
    def to_message(self, pet):
        return zoo_pb2.Pet(name=pet.name, age=pet.age)

    def from_message(self, message):
        return Pet(message.name, message.age, message.colour)
    """,
    "wrapped": """
def to_proto(pet: Pet) -> zoo_pb2.Pet:
    return _to_proto(pet)

def from_proto(m: zoo_pb2.Pet) -> Pet:
    return _from_proto(m)

def _to_proto(pet: Pet) -> zoo_pb2.Pet:
    return zoo_pb2.Pet(name=pet.name, age=pet.age)

def _from_proto(m: zoo_pb2.Pet) -> Pet:
    return Pet(m.name, m.age, m.colour)
    """,
    "typed_dict": """
class Row(typing.TypedDict, total=False):
    name: str
    age: int
    colour: str

def to_row(m: zoo_pb2.Pet) -> Row:
    return {"name": m.name, "age": m.age}

def from_row(row: Row) -> zoo_pb2.Pet:
    return zoo_pb2.Pet(**row)
    """,
    "builders": """
from gen.zoo_builders import Pet as Built

def fill(builder: Built.Builder, pet: Pet) -> None:
    builder.set_name(pet.name).set_age(pet.age)

def parse(m: Built) -> Pet:
    return Pet(m.get_name(), m.get_age(), m.get_colour())
    """,
    "plus": """
import proto
__protobuf__ = proto.module(package="plus", manifest={"Plus"})

class Plus(proto.Message):
    name = proto.Field(proto.STRING, number=1)
    colour = proto.Field(proto.STRING, number=2)

def pet_to_proto(pet: Pet) -> Plus:
    return filled(pet)

def filled(pet):
    return Plus(name=pet.name)

def pet_from_proto(m: Plus) -> Pet:
    return Pet(m.name, 0, m.colour)
    """,
}
CASES = """
import dataclasses, datetime, decimal, enum, pathlib, re, uuid
import zoo_pb2
from zoo import functions

def pen_to_proto(pen: dict) -> zoo_pb2.Pen:
    return zoo_pb2.Pen(label=pen["label"], pets=[functions.write(each) for each in pen["pets"]])

def pen_from_proto(m: zoo_pb2.Pen) -> dict:
    return {"label": m.label, "pets": [functions.read(each) for each in m.pets]}

ZONES = ("north", "south")

class Ticket:
    def __init__(self, id, price, day, zone, holder=""):
        self.id, self.price, self.day, self.zone, self.holder = id, price, day, zone, holder

def ticket_from_proto(m):
    if m.zone not in ZONES:
        raise ValueError("no such zone")
    return Ticket(uuid.UUID(m.id), decimal.Decimal(m.price), datetime.date.fromisoformat(m.day), m.zone)

def ticket_to_proto(t):
    return zoo_pb2.Ticket(id=str(t.id), price=str(t.price), day=t.day.isoformat(), zone=t.zone, buyer=t.holder)

@dataclasses.dataclass
class Visit:
    guest: str
    party: int
    sent: datetime.datetime | None = None
    key: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4)
    cache: str = ""

def visit_to_proto(visit: Visit) -> zoo_pb2.Visit:
    m = zoo_pb2.Visit(guest=visit.guest, party=visit.party, trace=uuid.uuid4().hex)
    m.sent.GetCurrentTime()
    return m

def visit_from_proto(m: zoo_pb2.Visit) -> Visit:
    return Visit(m.guest, m.party, m.sent.ToDatetime())

class Diet(enum.Enum):
    OTHER, PLANTS, MEAT = range(3)

@dataclasses.dataclass
class Meal:
    diet: Diet
    weight: float
    tags: frozenset[str]
    cook: str

def meal_to_proto(meal: Meal) -> zoo_pb2.Meal:
    return zoo_pb2.Meal(diet=meal.diet.value, weight=meal.weight, tags=sorted(meal.tags), cook=meal.cook)

def meal_from_proto(m: zoo_pb2.Meal) -> Meal:
    return Meal(Diet(m.diet % 3), m.weight, frozenset(m.tags), m.cook or m.old_cook)

@dataclasses.dataclass
class Birth:
    child: str

def birth_to_proto(birth: Birth) -> zoo_pb2.Event:
    return zoo_pb2.Event(birth=birth.child)

def birth_from_proto(m: zoo_pb2.Event) -> Birth:
    return Birth(m.birth)

def gate_to_proto(code: str) -> zoo_pb2.Gate | None:
    return zoo_pb2.Gate(code=code) if code else None

@dataclasses.dataclass
class Reading:
    is_text: bool
    value: str | int

def reading_to_proto(reading: Reading) -> zoo_pb2.Reading:
    if reading.is_text:
        return zoo_pb2.Reading(kind="TEXT", text=str(reading.value))
    return zoo_pb2.Reading(kind="NUMBER", number=len(reading.value) if type(reading.value) is str else reading.value)

def reading_from_proto(m: zoo_pb2.Reading) -> Reading:
    return Reading(True, m.text) if m.kind == m.TEXT else Reading(False, m.number)

@dataclasses.dataclass
class Door:
    code: str | None
    alias: str = ""

def door_to_proto(door: Door) -> zoo_pb2.Door:
    return zoo_pb2.Door(code=door.code.strip("\\0"))

def door_from_proto(m: zoo_pb2.Door) -> Door:
    return Door(None, m.alias) if m.alias else Door(m.code)

@dataclasses.dataclass
class Lamp:
    is_on: bool
    kind: str
    value: object

def lamp_to_proto(lamp: Lamp) -> zoo_pb2.Lamp:
    return zoo_pb2.Lamp(on=True, kind=lamp.kind, watts=lamp.value if lamp.kind == "electric" else None)

def lamp_from_proto(m: zoo_pb2.Lamp) -> Lamp:
    return Lamp(m.on, m.kind, m.watts if m.kind == "electric" else None)

@dataclasses.dataclass
class Stock:
    counts: dict[str, int]

def stock_to_proto(stock: Stock) -> zoo_pb2.Stock:
    return zoo_pb2.Stock(hay=stock.counts.get("hay"), others={k: v for k, v in stock.counts.items() if k != "hay"})

def stock_from_proto(m: zoo_pb2.Stock) -> Stock:
    return Stock({"hay": m.hay, **m.others})

def sign_to_proto(text: str) -> zoo_pb2.Sign:
    return zoo_pb2.Sign(text=text)

def sign_from_proto(m: zoo_pb2.Sign) -> str:
    if not (m.text or m.old_text):
        raise ValueError("an empty sign")
    return m.text or m.old_text

def call_to_proto(arguments: list) -> zoo_pb2.Call:
    return zoo_pb2.Call(arguments=arguments[:-1] if arguments[-1:] == [""] else arguments)

def call_from_proto(m: zoo_pb2.Call) -> list:
    return list(m.arguments)

@dataclasses.dataclass
class Word:
    text: str

@dataclasses.dataclass
class Search:
    signs: list[Word] | Word
    vector: list[float] | dict[str, float]

def search_to_proto(s: Search) -> zoo_pb2.Search:
    signs = [{"text": each.text} for each in ([s.signs] if isinstance(s.signs, Word) else s.signs)]
    return zoo_pb2.Search(signs=signs, **{"named" if isinstance(s.vector, dict) else "plain": s.vector})

def search_from_proto(m: zoo_pb2.Search) -> Search:
    return Search([Word(each.text) for each in m.signs], dict(m.named) or list(m.plain))

@dataclasses.dataclass
class Shift:
    rota: pathlib.PurePosixPath
    pause: datetime.timedelta
    start: datetime.timedelta
    end: datetime.timedelta
    paid: bool

MICROSECOND = datetime.timedelta(microseconds=1)

def shift_to_proto(s: Shift) -> zoo_pb2.Shift:
    times = {"start_nanos": s.start // MICROSECOND * 1000, "end_ms": int(s.end.total_seconds()) * 1000}
    return zoo_pb2.Shift(rota=str(s.rota), pause=s.pause.total_seconds(), paid=int(s.paid), **times)

def shift_from_proto(m: zoo_pb2.Shift) -> Shift:
    times = m.start_nanos // 1000 * MICROSECOND, m.end_ms * 1000 * MICROSECOND
    return Shift(pathlib.PurePosixPath(m.rota), datetime.timedelta(seconds=m.pause), *times, bool(m.paid))

CODE = re.compile("[A-Z]{3}-[0-9]{4}")

@dataclasses.dataclass
class Voucher:
    number: int

@dataclasses.dataclass
class Order:
    name: str
    code: str
    payment: Word | Voucher | None
    notes: list[str]
    isbn: str
    year: int
    labels: dict[str, str]

def order_to_proto(order: Order) -> zoo_pb2.Order:
    card, voucher = getattr(order.payment, "text", None), getattr(order.payment, "number", None)
    return zoo_pb2.Order(name=order.name, code=order.code, card=card, voucher=voucher, notes=order.notes, isbn=order.isbn, year=order.year, labels={**order.labels, "via": "shop"})

def order_from_proto(m: zoo_pb2.Order) -> Order:
    if not m.name.startswith("orders/"):
        raise ValueError("not the name of an order")
    if not CODE.fullmatch(m.code):
        raise ValueError("not a code")
    if len(m.isbn) != 13:
        raise ValueError("not a book")
    if not 1450 < m.year < 2100:
        raise ValueError("not in print")
    return Order(m.name, m.code, Word(m.card) if m.HasField("card") else None, sorted(m.notes), m.isbn, m.year, dict(m.labels))

class Refusal(Exception):
    def __init__(self, details: zoo_pb2.Fault):
        self.details = details

def describe(error: Refusal) -> zoo_pb2.Fault:
    return zoo_pb2.Fault(kind="Refusal", text="refused")

def parse_label(m: zoo_pb2.Home) -> Word:
    kind = m.WhichOneof("kind")
    return Word(getattr(m, kind).label if kind else "")

def write_label(out: zoo_pb2.Home, label: Word) -> None:
    if kind := out.WhichOneof("kind"):
        getattr(out, kind).label = label.text

def gate_from_proto(m: zoo_pb2.Gate) -> str:
    if m.HasField("guard"):
        raise NotImplementedError
    return m.code
"""


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("zoo"))
    project.write("zoo.proto", SCHEMA)
    project.protoc("--python_out=.", "zoo.proto")
    project.cli("generate", "zoo.proto", "--out", "gen")
    project.write("zoo/__init__.py", "")
    project.write("zoo/cases.py", CASES)
    for name, text in STYLES.items():
        project.write(f"zoo/{name}.py", PET + text)
    project.output = project.cli("audit", "-o", "zoo.protocov", "--write-tests", "test_trips.py", status=1).stdout
    project.verdicts = read_run(project.path / "zoo.protocov").verdicts
    return project


def only(project, writer):
    (verdict,) = [each for each in project.verdicts if each.to_proto.startswith(writer)]
    return verdict


def found(verdict):
    return {each.field: (each.severity, each.kind) for each in verdict.findings}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_is_one_pair_whose_loss_a_script_shows(zoo, style):
    verdict = only(zoo, f"zoo.{style}:")
    (loss,) = verdict.losses
    assert (verdict.status, loss.field, loss.kind, loss.path) == ("failed", "colour", "dropped", f"zoo/{style}.py")
    assert "protocov" not in loss.script
    sent, back = zoo.shell(sys.executable, "-c", loss.script).stdout.split("back:")
    assert "colour" in sent
    assert "colour" not in back


def test_the_line_is_that_of_the_function_which_forgets(zoo):
    def line(style):
        (loss,) = only(zoo, f"zoo.{style}:").losses
        return (zoo.path / loss.path).read_text().splitlines()[loss.line - 1].strip()

    assert line("functions").startswith("def write(")
    assert line("methods").startswith("def from_proto(")
    assert line("plus").startswith("def filled(")
    assert line("wrapped").startswith("def _to_proto(")
    assert only(zoo, "zoo.wrapped:").to_proto == "zoo.wrapped:to_proto"


def test_a_loss_that_two_pairs_share_is_said_once(zoo):
    (loss,) = only(zoo, "zoo.cases:pen").losses
    assert (loss.field, loss.declared, loss.path) == ("pets.colour", "zoo.Pet.colour", "zoo/functions.py")
    assert dict(only(zoo, "zoo.cases:pen").outcomes)["zoo.Pen.pets"] == "lost"
    assert zoo.output.count("zoo/functions.py:") == zoo.output.count("zoo.Pet.colour: dropped") == 1
    assert all(f" zoo/{style}.py:" in zoo.output for style in STYLES)
    assert "zoo.functions:write and read, and 1 other pair" in zoo.output


def test_a_valid_message_is_found_without_tests_or_annotations(zoo):
    assert found(only(zoo, "zoo.cases:ticket")) == {"buyer": ("loss", "dropped")}


def test_what_the_record_has_no_room_for_is_a_note(zoo):
    verdicts = [only(zoo, f"zoo.cases:{name}") for name in ("visit", "meal", "birth", "call")]
    assert [each.status for each in verdicts] == ["passed"] * 4
    assert [{field: kind for field, (_, kind) in found(each).items()} for each in verdicts] == [
        {"etag": "dropped", "party": "unset_to_zero", "cache": "not_carried"},
        {"diet": "dropped", "weight": "precision_lost", "tags": "reordered", "old_cook": "dropped"},
        {"birth": "unset_to_zero", "sale": "dropped"},
        {"arguments": "truncated"},
    ]
    assert "etag" not in zoo.output


def test_another_spelling_that_the_annotation_allows_is_a_note(zoo):
    assert found(only(zoo, "zoo.cases:search")) == {"signs": ("note", "changed"), "signs.old_text": ("note", "dropped")}


def test_a_time_has_no_room_below_a_microsecond_nor_a_flag_for_a_number(zoo):
    assert [each.field for each in only(zoo, "zoo.cases:shift").losses] == ["end_ms"]


def test_faults_of_a_reader_are_found_behind_its_prefix_pattern_and_limits(zoo):
    losses = only(zoo, "zoo.cases:order").losses
    assert {each.field: each.kind for each in losses} == {"voucher": "dropped", "notes": "reordered"}
    reader = CASES.lstrip().splitlines().index("def order_from_proto(m: zoo_pb2.Order) -> Order:") + 1
    assert all(each.line >= reader for each in losses)


def test_functions_that_only_share_their_types_lose_nothing(zoo):
    assert "each other's reverse" in only(zoo, "zoo.cases:describe").reason


def test_a_writer_that_only_adds_to_a_prepared_message_loses_nothing(zoo):
    assert "each other's reverse" in only(zoo, "zoo.cases:write_label").reason


def test_a_payload_that_survives_under_its_own_tag_is_not_lost(zoo):
    assert found(only(zoo, "zoo.cases:reading")) == {}


def test_a_flag_that_is_always_set_is_a_loss_and_a_tag_may_be_text(zoo):
    assert found(only(zoo, "zoo.cases:lamp")) == {"on": ("loss", "appeared")}
    output = zoo.shell(*PYTEST, "test_trips.py::test_lamp_survives", status=1).stdout
    assert "1 field does not survive" in output


def test_a_field_that_is_always_refused_is_undecided(zoo):
    outcomes = dict(only(zoo, "zoo.cases:gate").outcomes)
    assert (outcomes["zoo.Gate.code"], outcomes["zoo.Gate.guard"]) == ("survived", "undecided")
    assert (found(only(zoo, "zoo.cases:door")), dict(only(zoo, "zoo.cases:door").outcomes)["zoo.Door.alias"]) == (
        {},
        "undecided",
    )
    assert "undecided, which no valid input reached: zoo.Door.alias, zoo.Gate.guard" in zoo.output


def test_the_written_tests_fail_on_the_losses_and_on_nothing_else(zoo):
    output = zoo.shell(*PYTEST, "--tb=no", "-rA", "test_trips.py", status=1).stdout
    passed = {line.split("::")[1] for line in output.splitlines() if line.startswith("PASSED")}
    assert passed == {
        f"test_{name}_survives"
        for name in ("visit", "meal", "event", "gate", "reading", "call", "door", "stock", "sign", "search")
    }
    assert output.count("FAILED") == len(STYLES) + 5
    assert "has something else in it" in zoo.error("audit", "--write-tests", "zoo.proto")


def test_a_baseline_accepts_these_losses_and_fails_on_a_new_one(project):
    project.write("zoo.proto", SCHEMA)
    project.protoc("--python_out=.", "zoo.proto")
    project.write("pets.py", PET + STYLES["functions"])
    project.cli("audit", status=1)
    assert "Covered" not in project.cli("report").stdout
    project.cli("check", "--update-baseline", "known.txt")
    project.cli("check", "--baseline", "known.txt")
    project.write("pets.py", PET + STYLES["functions"].replace(", age=pet.age", ""))
    project.cli("audit", status=1)
    assert "age" in project.cli("check", "--baseline", "known.txt", status=1).stdout
