"""Losses that only some values show, converters of rarer forms, and the line that each loss is blamed on."""

import json
import sys

import pytest

from loss_cases import ADDRESS, BOOK, CASES, HATCH, HEAD, PLAIN, RATE, SCHEMA, SECONDS, note
from protocov.analytics.store.reader import read_run
from stored_runs import gaps
from support import PYTEST, Project


@pytest.fixture(scope="module")
def inn(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("inn"))
    project.with_pb2(SCHEMA, "inn.proto")
    project.cli("generate", "inn.proto", "--out", "gen")
    for name, (_, text) in CASES.items():
        project.write(f"{name}.py", HEAD + text)
    project.cli("audit", "-o", "inn.protocov", "--write-tests", "test_trips.py", status=1)
    project.verdicts = read_run(project.path / "inn.protocov").verdicts
    project.results = project.shell(*PYTEST, "--tb=line", "-v", "-v", "test_trips.py", status=1).stdout
    return project


@pytest.mark.parametrize("name", CASES)
def test_the_losses_are_found_at_their_line_and_a_script_and_a_test_show_them(inn, name):
    tried = sorted((each for each in inn.verdicts if each.status != "skipped"), key=lambda each: (each.path, each.line))
    verdict = [each for each in tried if each.to_proto.startswith(f"{name}:")][-1]
    assert {each.field: each.kind for each in verdict.losses} == CASES[name][0]
    for loss in verdict.losses:
        assert loss.path == f"{name}.py"
        assert (inn.path / loss.path).read_text().splitlines()[loss.line - 1].endswith("# here")
        shown = inn.shell(sys.executable, "-c", loss.script, status=int(loss.kind == "raised"))
        if loss.kind == "raised":
            assert loss.received.partition(":")[0] in shown.stderr
        else:
            sent, back = shown.stdout.removeprefix("sent:").split("back:")
            assert sent.strip() != back.strip()
    results = [line for line in inn.results.splitlines() if line.startswith("test_trips.py::")]
    assert ("FAILED" if verdict.losses else "PASSED") in results[tried.index(verdict)]


@pytest.mark.parametrize(
    ("name", "field", "reason"),
    [
        ("tidied_by_the_record_itself", "title", "the record has no place for the data"),
        ("moved_to_its_successor", "old_code", "the value comes back in another form"),
        ("vector_of_three", "cells", "the value that was sent may not be valid"),
        ("client_leaves_out_what_is_deprecated_or_one_sided", "made", "the schema marks the field as deprecated"),
        ("name_that_only_begins_like_a_unit", "time_step", "the message has no place for the attribute"),
    ],
)
def test_a_note_says_why_it_is_no_loss_and_so_does_its_written_test(inn, name, field, reason):
    (verdict,) = [each for each in inn.verdicts if each.to_proto.startswith(f"{name}:")]
    (found,) = [each for each in verdict.findings if each.field == field]
    assert found.extension.startswith(reason)
    assert f'{field}:{found.kind}": "{found.extension}"' in (inn.path / "test_trips.py").read_text()


CLIPPED = """
def clip(text):
    return text[:1000]
def cap(items):
    limit = 25
    return items[:limit]
"""


def test_each_helper_is_one_gap_whose_items_are_its_fields_and_a_baseline_accepts_each_field(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write("limits.py", CLIPPED)
    changes = "r.title, r.lines, r.rooms = clip(r.title), cap(r.lines), cap(r.rooms)"
    project.write("books.py", f"{HEAD}from limits import *{BOOK.format(changes)}")
    project.write("notes.py", f"{HEAD}from limits import *{note('str', 'r.when', 'clip(m.when)')}")
    output = project.cli("audit", status=1).stdout
    assert "2 fields, all in limits:clip: changed\n   limits.py:2\n   inn.Book.title, inn.Note.when\n" in output
    gaps = [
        each for each in json.loads(project.cli("gaps", "--format", "json").stdout)["gaps"] if each["kind"] == "lost"
    ]
    assert sorted((each["sites"][0]["line"], each["items"]) for each in gaps) == [
        (2, ["inn.Book.title", "inn.Note.when"]),
        (3, ["inn.Book.lines", "inn.Book.rooms"]),
    ]
    project.cli("check", "--update-baseline", "known.txt")
    project.cli("check", "--baseline", "known.txt")
    project.write(
        "notes.py",
        f"{HEAD}from limits import *{note('str', 'r.when', 'clip(m.when)')}".replace("m.author", "clip(m.author)"),
    )
    project.cli("audit", status=1)
    assert "inn.Note.author" in project.cli("check", "--baseline", "known.txt", status=1).stdout


def test_two_fields_that_one_line_damages_in_its_own_ways_are_two_gaps(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write("notes.py", HEAD + note("str", "r.when.lower()", "m.when").replace("r.author", "r.author.strip()"))
    project.cli("audit", status=1)
    assert [each["kind"] for each in json.loads(project.cli("gaps", "--format", "json").stdout)["gaps"]].count(
        "lost"
    ) == 2


@pytest.mark.parametrize(("count", "lines"), [(3, [1, 1, 1]), (4, [4])])
def test_a_field_that_many_lines_lose_alike_is_one_gap(project, count, lines):
    project.with_pb2(SCHEMA, "inn.proto")
    for number in range(count):
        write = "def write(r: Room) -> pb.Plain: return pb.Plain(name=r.name)\n"
        read = "def read(m: pb.Plain) -> Room: return Room(m.name, m.floor)\n"
        project.write(f"rooms{number}.py", HEAD + PLAIN + write + read)
    project.cli("audit", status=1)
    assert [len(each["sites"]) for each in gaps(project) if each["kind"] == "lost"] == lines


def test_a_proto2_reader_that_asks_for_no_presence_has_a_convention_and_one_that_forgets_once_has_a_bug(project):
    project.with_pb2('syntax = "proto2"; message Spot { optional int32 x = 1; optional int32 y = 2; }', "spot.proto")
    for name, y in {"never": "m.y", "once": 'm.y if m.HasField("y") else None'}.items():
        project.write(
            f"{name}.py",
            f"""
            import dataclasses, spot_pb2
            @dataclasses.dataclass
            class Spot:
                x: int | None
                y: int | None
            def write(r: Spot) -> spot_pb2.Spot: return spot_pb2.Spot(x=r.x, y=r.y)
            def read(m: spot_pb2.Spot) -> Spot: return Spot(m.x, {y})
            """,
        )
    project.cli("audit", "-o", "spot.protocov", status=1)
    losses = {
        each.path: [loss.field for loss in each.losses] for each in read_run(project.path / "spot.protocov").verdicts
    }
    assert losses == {"never.py": [], "once.py": ["x"]}


def test_converters_that_import_their_messages_late_are_paired_and_a_file_loader_is_not(project):
    project.write("hotel/__init__.py", "")
    project.with_pb2(SCHEMA, "hotel/inn.proto")
    project.write(
        "hotel/rooms.py",
        """
        import hotel.inn_pb2
        def schema(): return hotel.inn_pb2
        class Room:
            def __init__(self, name, floor): self.name, self.floor = name, floor
            def to_proto(self): return schema().Plain(name=self.name)
            @classmethod
            def from_proto(cls, proto): return cls(proto.name, proto.floor)
            @classmethod
            def load(cls, filename): return cls(open(filename).read(), 0)
        """,
    )
    project.cli("audit", "-o", "run", status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert (verdict.from_proto, [each.field for each in verdict.losses]) == ("hotel.rooms:Room.from_proto", ["floor"])


def test_a_reader_that_is_only_guessed_to_take_the_writers_message_is_skipped_if_it_takes_another(project):
    project.with_pb2(SCHEMA, "inn.proto")
    for name, hint in {"guessed": "", "declared": ": pb.Address"}.items():
        methods = f"""
    def to_proto(self) -> pb.Address: return pb.Address(**vars(self))
    @classmethod
    def from_proto(cls, m{hint}): return cls(m.home.street, m.home.city, m.home.zip)
"""
        project.write(f"{name}.py", HEAD + ADDRESS + methods)
    project.cli("audit", "-o", "run", status=1)
    verdicts = {each.path: each for each in read_run(project.path / "run").verdicts}
    assert {path: each.status for path, each in verdicts.items()} == {"guessed.py": "skipped", "declared.py": "failed"}
    assert "AttributeError: home" in verdicts["guessed.py"].reason


def test_a_misspelt_arm_is_a_loss_whatever_an_argument_chooses(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write(
        "pay.py",
        """
        import dataclasses
        import inn_pb2 as pb
        @dataclasses.dataclass
        class Payment:
            payer: str
            card: str | None = None
            cash: int | None = None
        def to_proto(r: Payment, kind: str = "sale") -> pb.Payment:
            m = pb.Payment(payer=r.payer, card=r.card)
            if r.cash is not None:
                m.csah = r.cash
            return m
        def from_proto(m: pb.Payment) -> Payment:
            return Payment(m.payer, **({arm: getattr(m, arm)} if (arm := m.WhichOneof("how")) else {}))
        """,
    )
    project.cli("audit", "-o", "run", status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert [(each.field, each.kind) for each in verdict.losses] == [("cash", "raised")]


def test_an_arm_that_an_argument_did_not_choose_is_no_loss_but_a_forgotten_arm_is(project):
    project.with_pb2(SCHEMA.replace("int32 cash = 3;", "int32 cash = 3; string voucher = 4;"), "inn.proto")
    project.write(
        "pay.py",
        """
        import dataclasses, enum
        import inn_pb2 as pb
        class Means(enum.Enum):
            CARD, CASH = 1, 2
        @dataclasses.dataclass
        class Payment:
            payer: str
            value: object
        def to_proto(r: Payment, means: Means) -> pb.Payment:
            arm = {Means.CARD: "card", Means.CASH: "cash"}[means]
            value = {arm: str(r.value) if arm == "card" else r.value} if r.value is not None else {}
            return pb.Payment(payer=r.payer, **value)
        def from_proto(m: pb.Payment) -> Payment:
            return Payment(m.payer, getattr(m, arm) if (arm := m.WhichOneof("how")) else None)
        """,
    )
    project.write(
        "test_pay.py",
        """
        from pay import Means, Payment, from_proto, to_proto
        def test_card(): assert from_proto(to_proto(Payment("Ann", "4111"), Means.CARD)).value == "4111"
        """,
    )
    project.cli("audit", "-o", "run", "--", *PYTEST, status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert [each.field for each in verdict.losses] == ["voucher"]


def test_a_tests_nanoseconds_are_no_loss_in_a_datetime_but_its_microseconds_are(project):
    project.with_pb2(SCHEMA, "inn.proto")
    for name, ending in {"exact": "", "coarse": ".replace(microsecond=0)"}.items():
        project.write(
            f"{name}.py",
            f"""
            import dataclasses, datetime
            import inn_pb2 as pb
            @dataclasses.dataclass
            class Visit:
                start: datetime.datetime
            def to_proto(r: Visit) -> pb.Visit: return pb.Visit(start=r.start)
            def from_proto(m: pb.Visit) -> Visit: return Visit(m.start.ToDatetime(datetime.UTC){ending})
            """,
        )
    project.write(
        "test_visits.py",
        """
        import coarse, exact, inn_pb2
        def test_both():
            for each in (coarse, exact):
                assert each.from_proto(inn_pb2.Visit(start={"seconds": 1_700_000_000, "nanos": 215_637_616})).start
        """,
    )
    project.cli("audit", "-o", "run", "--", *PYTEST, status=1)
    losses = {each.path: [loss.field for loss in each.losses] for each in read_run(project.path / "run").verdicts}
    assert losses == {"coarse.py": ["start"], "exact.py": []}


def test_a_reader_that_a_test_sees_raise_does_not_make_a_record_of_its_own_object(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write(
        "codec.py",
        """
        import inn_pb2 as pb
        class Codec:
            def serialize_room(self, room, out): out.name, out.floor = room
            def deserialize_room(self, m):
                if not m.name: raise ValueError("which room?")
                return m.name, m.floor
        """,
    )
    project.write(
        "test_codec.py",
        """
        import codec, inn_pb2, pytest
        def test_both():
            codec.Codec().serialize_room(("attic", 3), inn_pb2.Plain())
            with pytest.raises(ValueError): codec.Codec().deserialize_room(inn_pb2.Plain(floor=2))
        """,
    )
    assert "<-> Codec" not in project.cli("audit", "--list", "--", *PYTEST, status=None).stdout


def test_the_kinds_that_are_mostly_bugs_come_first_in_the_audit_and_in_the_gaps(project):
    project.with_pb2(SCHEMA, "inn.proto")
    writer = "def write(r: Rate) -> pb.Rate: return pb.Rate(name=r.name.lower(), floor=r.floor or 0, tax=r.tax, smoking=r.smoking)"
    project.write("rates.py", HEAD + RATE + writer)
    listed = [line.split()[1] for line in project.cli("audit", status=1).stdout.splitlines() if line[1:3] == ". "]
    assert listed == ["inn.Rate.motto:", "inn.Rate.name:", "inn.Rate.floor:"]
    assert [f"{each['name']}:" for each in gaps(project) if each["kind"] == "lost"] == listed
    assert "with floor=None" in project.cli("gaps").stdout


def test_converters_that_name_the_package_which_exports_them_are_paired(project):
    project.with_pb2(SCHEMA, "inn.proto")
    methods = """
    def to_proto(self) -> pb.Plain: return pb.Plain(name=self.name)
    @staticmethod
    def from_proto(m: pb.Plain) -> "Room": return Room(m.name, m.floor)
"""
    project.write("hotel/_rooms.py", HEAD + PLAIN + methods)
    project.write("hotel/_notes.py", HEAD + note("str", "''", "m.when"))
    exports = "from ._rooms import Room\nfrom ._notes import Note, read, write\n"
    project.write("hotel/__init__.py", f"{exports}for each in (Room, Note, read, write): each.__module__ = __name__")
    project.cli("audit", "-o", "run", status=1)
    assert [[loss.field for loss in each.losses] for each in read_run(project.path / "run").verdicts] == [
        ["when"],
        ["floor"],
    ]


def test_a_tests_record_is_no_loss_for_a_guessed_reader_that_asks_for_another_messages_oneof(project):
    project.with_pb2(SCHEMA, "inn.proto")
    methods = """
    def to_proto(self) -> pb.Address: return pb.Address(**vars(self))
    @classmethod
    def from_proto(cls, m): return cls(m.WhichOneof("how"), m.city, m.zip)
"""
    project.write("homes.py", HEAD + ADDRESS + methods)
    project.write("test_homes.py", "from homes import *\ndef test_it(): assert Address('a', 'b', 'c').to_proto().zip")
    assert 'has no "how" field' in project.cli("audit", "--", *PYTEST, status=2).output


def test_an_id_that_a_tests_table_lacks_is_no_loss_but_a_forgotten_field_is(project):
    project.with_pb2(SCHEMA, "inn.proto")
    converters = """
class Trapdoor(Hatch): pass
def to_proto(r: Hatch) -> pb.Hatch: return pb.Hatch(lock_id=r.lock.id if r.lock else "")
def from_proto(m: pb.Hatch, locks: dict) -> Hatch | Trapdoor: return Hatch(m.id, locks[m.lock_id])
"""
    project.write("hatches.py", HEAD + HATCH + converters)
    test = "def test_it(): assert from_proto(to_proto(Hatch('h', Lock('l'))), {'l': Lock('l')}).lock"
    project.write("test_hatches.py", f"from hatches import *\n{test}")
    project.cli("audit", "-o", "run", "--", *PYTEST, status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert (verdict.record, [(each.field, each.kind) for each in verdict.losses]) == ("Hatch", [("id", "dropped")])


def test_one_serializer_writes_and_reads_though_the_tests_set_up_two(project):
    project.with_pb2(SCHEMA, "inn.proto")
    packer = """
class Packer:
    def __init__(self, offset): self.offset = offset
    def serialize(self, r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor + self.offset)
    def deserialize(self, m: pb.Plain) -> Room: return Room(m.name, m.floor - self.offset)
"""
    project.write("packers.py", HEAD + PLAIN + packer)
    test = "assert Packer(1).serialize(Room('a', 2)).floor == Packer(20).deserialize(pb.Plain(floor=23)).floor"
    project.write("test_packers.py", f"from packers import *\ndef test_it(): {test}")
    assert "No loss in 1 pair" in project.cli("audit", "--", *PYTEST).stdout


def test_a_module_that_a_writer_is_given_is_not_taken_for_its_record(project):
    project.with_pb2(SCHEMA, "inn.proto")
    converters = """
def room_to_proto(room: Room, proto_module): return pb.Plain(name=room.name, floor=room.floor)
def room_from_proto(m) -> Room: return Room(m.name, m.floor)
def room_from_pb(m): return Room(m.name, m.floor)
"""
    project.write("rooms.py", HEAD + PLAIN + converters)
    test = "def test_it(): assert room_from_proto(room_to_proto(Room('attic', 3), pb)).floor == 3"
    project.write("test_rooms.py", f"from rooms import *\n{test}")
    project.cli("audit", "-o", "run", "--", *PYTEST)
    assert {each.status for each in read_run(project.path / "run").verdicts} == {"passed"}


def test_a_function_that_loads_a_file_is_no_reader(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
def room_to_proto(r: Room) -> pb.Plain: return pb.Plain(name=r.name, floor=r.floor)
def room_from_proto(m: pb.Plain) -> Room: return Room(m.name, m.floor)
def load_proto_room(path) -> Room: return room_from_proto(pb.Plain.FromString(open(path, "rb").read()))
def load_room_proto(file_path): return load_proto_room(file_path)
"""
    project.write("rooms.py", HEAD + PLAIN + functions)
    assert "load" not in project.cli("audit", "--list").stdout


def test_an_argument_that_was_too_large_to_copy_in_one_test_is_not_taken_for_none(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
class Hotel:
    def __init__(self, size): self.plan = "x" * size
def to_proto(r: Room) -> pb.Plain: return pb.Plain(name=r.name)
def from_proto(m: pb.Plain, hotel: Hotel) -> Room: return hotel.plan and Room(m.name, m.floor)
"""
    project.write("rooms.py", HEAD + PLAIN + functions)
    project.write(
        "test_rooms.py",
        """
        from rooms import Hotel, from_proto, pb
        def test_small(): assert from_proto(pb.Plain(name="attic"), Hotel(1))
        def test_large(): assert from_proto(pb.Plain(floor=2), Hotel(100_000))
        """,
    )
    project.cli("audit", "-o", "run", "--", *PYTEST, status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert [(each.field, each.kind) for each in verdict.losses] == [("floor", "dropped")]


def test_a_field_that_the_writer_takes_from_a_second_record_is_no_loss_but_a_forgotten_one_is(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
@dataclass
class Stay:
    guest: str
    wish: str
    nights: int
@dataclass
class Guest:
    name: str
def to_proto(r: Stay, guest: Guest) -> pb.Stay: return pb.Stay(guest=guest.name, nights=r.nights)
def from_proto(m: pb.Stay) -> Stay: return Stay(m.guest, m.wish, m.nights)
"""
    project.write("stays.py", HEAD + functions)
    test = "def test_it(): assert from_proto(to_proto(Stay('Ann', '', 2), Guest('Ann'))).nights == 2"
    project.write("test_stays.py", f"from stays import Guest, Stay, from_proto, to_proto\n{test}")
    project.cli("audit", "-o", "run", "--", *PYTEST, status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert [(each.field, each.kind) for each in verdict.losses] == [("wish", "dropped")]


@pytest.mark.parametrize(
    ("floor", "status"),
    [
        *((each, 1) for each in ("m.storey", "msg.floor", "m.HasField('floor')", "pb.Bed(m.floor)")),
        *((each, 1) for each in ("pb.Flor", "pb.Plain.FLOOR", "pb.Bed.BED_KING", "pb.Menu().prices.add()")),
        *((each, 2) for each in ("1 / 0", "None.floor", "floor", "getattr(pb.Bed, m.name)", "uuid.floor")),
    ],
)
def test_converters_that_take_no_message_have_a_loss_if_no_input_could_excuse_their_error(project, floor, status):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = f"""
def to_proto(r: Room) -> pb.Plain: return pb.Plain(name=r.name, storey=r.floor)
def from_proto(m: pb.Plain) -> Room:
    if m.name == str(uuid.uuid4()): floor = 0
    return Room(m.name, {floor})
"""
    project.write("rooms.py", HEAD + PLAIN + functions)
    shown = project.cli("audit", "-o", "run", "--write-tests", "test_trips.py", status=status).stdout
    assert ("no valid message was found" in shown) is (status == 2)
    for _, loss in read_run(project.path / "run").losses():
        assert (loss.kind, loss.line) == ("raised", len((HEAD + PLAIN + functions).strip().splitlines()))
        assert loss.received.partition(":")[0] in project.shell(sys.executable, "-c", loss.script, status=1).stderr
        assert "1 failed" in project.shell(*PYTEST, "test_trips.py", status=1).stdout


def test_a_private_reader_that_adds_to_a_record_that_it_is_given_is_not_paired(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
@dataclass
class Guest:
    name: str = ""
    street: str = ""
def _copy_home_to_proto(r, m): m.home.street = r.street
def _apply_home_from_proto(m, r):
    r.street = m.home.street
    return r
def to_party(guests):
    made = pb.Party(guests=[{"name": each.name} for each in guests])
    for each in zip(guests, made.guests): _copy_home_to_proto(*each)
    return made
def from_party(m): return [_apply_home_from_proto(each, Guest(each.name)) for each in m.guests]
"""
    project.write("guests.py", HEAD + functions)
    test = "def test_it(): assert from_party(to_party([Guest('Ann', 'Mill Lane')]))[0].street"
    project.write("test_guests.py", f"from guests import Guest, from_party, to_party\n{test}")
    listed = project.cli("audit", "--list", "--", *PYTEST).stdout
    assert "to_party" in listed and "home" not in listed


def test_a_writer_that_wraps_its_message_is_skipped_with_the_two_types(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
def book_to_proto(r): return pb.Shelf(book=pb.Book(title=r))
def book_from_proto(m: pb.Book): return m.title
"""
    project.write("books.py", HEAD + functions)
    assert "book_from_proto: to_proto must return a inn.Book, not Shelf.\n" in project.cli("audit", status=2).stdout


def test_a_helper_that_empties_a_model_of_extra_fields_is_one_cause(project):
    schema = 'import "google/protobuf/struct.proto"; message Job { google.protobuf.Struct a = 1; google.protobuf.Struct b = 2; }'
    project.with_pb2(f'syntax = "proto3"; {schema}', "job.proto")
    project.write(
        "jobs.py",
        """
        import job_pb2, pydantic
        from google.protobuf import json_format, struct_pb2
        class Extras(pydantic.BaseModel, extra="allow"): pass
        class Job(pydantic.BaseModel):
            a: Extras
            b: Extras
        def packed(extras):
            return json_format.ParseDict(extras.model_dump(exclude_none=True), struct_pb2.Struct())
        def write(r: Job) -> job_pb2.Job: return job_pb2.Job(a=packed(r.a), b=packed(r.b))
        def read(m: job_pb2.Job) -> Job: return Job(a=json_format.MessageToDict(m.a), b=json_format.MessageToDict(m.b))
        """,
    )
    assert "1. 2 fields, all in jobs:packed: changed\n   jobs.py:8\n" in project.cli("audit", status=1).stdout


def test_one_error_is_one_loss_though_a_tests_record_raises_it_too(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write("notes.py", HEAD + note("str", "r.when", "m.when").replace("m.author", "m.Author"))
    project.write("test_notes.py", "from notes import *\ndef test_it(): assert write(Note('Ann', 'now')).when")
    project.cli("audit", "--package", "notes", "-o", "run", "--", *PYTEST, status=1)
    (verdict,) = read_run(project.path / "run").verdicts
    assert [each.kind for each in verdict.losses] == ["raised"]


def test_one_error_at_one_line_is_one_cause_for_all_its_fields(project):
    project.with_pb2(SCHEMA, "inn.proto")
    project.write(
        "tiles.py",
        """
        import inn_pb2 as pb
        class Flags(list): pass
        class Texts(list): pass
        def write(r: Flags | Texts) -> pb.Tile:
            m = pb.Tile()
            for each in r: getattr(m, type(r).__name__.lower()).values.append(each)
            return m
        def read(m: pb.Tile) -> Flags | Texts:
            cls = {"flags": Flags, "texts": Texts}[m.WhichOneof("cells")]
            return cls(getattr(m, m.WhichOneof("cells")).values)
        """,
    )
    assert " fields, all in tiles.py:9: raised\n" in project.cli("audit", status=1).stdout
    (lost,) = [each for each in gaps(project) if each["kind"] == "lost"]
    assert lost["name"] == "tiles.py:9"
    assert {"inn.Tile.flags", "inn.Tile.texts"} <= set(lost["items"])


def test_one_error_is_one_gap_for_its_own_pair_and_for_a_pair_that_calls_it(project):
    project.with_pb2(SCHEMA, "inn.proto")
    outer = """
@dataclass
class Ledger:
    notes: list[Note]
def ledger_to_proto(r: Ledger) -> pb.Ledger: return pb.Ledger(notes=[write(each) for each in r.notes])
def ledger_from_proto(m: pb.Ledger) -> Ledger: return Ledger([read(each) for each in m.notes])
"""
    project.write("notes.py", HEAD + note("int | None", 'str(r.when or "")', "int(m.when)") + outer)
    project.cli("audit", status=1)
    assert [each["sites"][0]["file"] for each in gaps(project) if "ValueError" in each["problem"]] == ["notes.py"]


@pytest.mark.parametrize(("limit", "losses"), [("most", []), ("min(most, 3)", ["lines"])])
def test_a_list_is_not_lost_past_the_limit_that_its_caller_asks_for(project, limit, losses):
    project.with_pb2(SCHEMA, "inn.proto")
    text = BOOK.format(f"r.lines = r.lines[:{limit}]").replace("def write(r: Book)", "def write(r: Book, most: int)")
    project.write("books.py", HEAD + text)
    project.write(
        "test_books.py", "from books import *\ndef test_it(): assert write(read(pb.Book(title='a')), 5).title"
    )
    project.cli("audit", "-o", "run", "--", *PYTEST, status=len(losses))
    (verdict,) = read_run(project.path / "run").verdicts
    assert [each.field for each in verdict.losses] == losses


def test_a_pair_that_needs_a_newer_protobuf_is_skipped_and_the_others_are_tried(project):
    project.with_pb2(SCHEMA, "inn.proto")
    old = "from google.protobuf import message_factory\ndel message_factory.GetMessageClass\n"
    project.write("timers.py", HEAD + old + SECONDS.format("m.wait.seconds"))
    project.write("notes.py", HEAD + note("str", "r.when", "m.when"))
    output = project.cli("audit").stdout
    assert "it could not be searched (it needs protobuf 4.25 or later)" in output
    assert "No loss in 1 pair of converters, and 1 skipped." in output


def test_text_that_is_read_from_its_sibling_is_lost_though_the_tests_give_both_the_same(project):
    project.with_pb2(SCHEMA, "inn.proto")
    functions = """
def write(r: Address) -> pb.Address: return pb.Address(**vars(r))
def read(m: pb.Address) -> Address: return Address(m.street, m.street, m.zip)
"""
    project.write("places.py", HEAD + ADDRESS + functions)
    given = "pb.Address(street='Oslo', city='Oslo'), pb.Address(street='Bergen', city='Bergen', zip='5003')"
    project.write("test_places.py", f"from places import *\ndef test_it(): assert all(map(read, [{given}]))")
    assert "1. inn.Address.city: changed\n" in project.cli("audit", "--", *PYTEST, status=1).stdout


def audited(project, fields, functions):
    """Returns the kind of each loss of one pair of converters for a message `Spot`, and its verdict."""
    head = 'syntax = "proto3"; import "google/protobuf/wrappers.proto"; enum Mood { CALM = 0; TIRED = 1; CROSS = 2; }'
    project.with_pb2(f"{head} message Spot {{ {fields} }}")
    project.write("spots.py", f"from dataclasses import dataclass\nimport shop_pb2 as pb\n{functions}")
    project.write("test_spots.py", "import spots\ndef test_it(): spots.check()")
    tests = ["--", *PYTEST] if "def check" in functions else []
    project.cli("audit", "--package", "spots", "-o", "run", *tests, status=None)
    (verdict,) = read_run(project.path / "run").verdicts
    return {each.field: each.kind for each in verdict.losses}, verdict


@pytest.mark.parametrize("given", ["", "def check(): read(write(Spot('hill', '')), 'the caller')"])
@pytest.mark.parametrize(("parameter", "lost"), [("owner", []), ("region", ["owner"])])
def test_a_field_that_the_caller_passes_beside_the_message_is_not_lost(project, given, parameter, lost):
    functions = f"""
@dataclass
class Spot:
    name: str
    owner: str
def write(r: Spot) -> pb.Spot: return pb.Spot(name=r.name, owner=r.owner)
def read(m: pb.Spot, {parameter}: str) -> Spot: return Spot(m.name, {parameter})
{given}
"""
    assert list(audited(project, "string name = 1; string owner = 2;", functions)[0]) == lost


def test_a_field_that_the_writer_takes_from_an_optional_argument_is_not_lost(project):
    functions = """
@dataclass
class Spot:
    name: str
    floor: int
def write(r: Spot, floor: int = 0) -> pb.Spot: return pb.Spot(name=r.name.lower(), floor=floor)
def read(m: pb.Spot) -> Spot: return Spot(m.name, m.floor)
"""
    assert audited(project, "string name = 1; int32 floor = 2;", functions)[0] == {"name": "changed"}


ARMS = "message On { optional int32 watts = 1; } message Off { optional int32 hours = 1; } oneof how { On on = 1; Off off = 2; }"
DISPATCHED = """
import functools
@dataclass
class On:
    watts: int | None
@dataclass
class Off:
    hours: int | None
@functools.singledispatch
def spot_to_proto(r) -> pb.Spot: raise TypeError
@spot_to_proto.register
def _(r: On) -> pb.Spot: return pb.Spot(on={{"watts": r.watts}})
@spot_to_proto.register
def _(r: Off) -> pb.Spot:
    m = pb.Spot({start})
    if r.hours is not None: m.off.hours = r.hours
    return m
def spot_from_proto(m: pb.Spot) -> On | Off:
    if not m.WhichOneof("how"): raise ValueError("neither on nor off")
    if m.HasField("on"): return On(m.on.watts if m.on.HasField("watts") else None)
    return Off(m.off.hours if m.off.HasField("hours") else None)
"""


@pytest.mark.parametrize(("start", "lost"), [("off={}", []), ("", ["off"])])
def test_the_overloads_of_a_writer_are_one_pair_which_must_set_the_arm_of_an_empty_record(project, start, lost):
    losses, _ = audited(project, ARMS, DISPATCHED.format(start=start))
    assert [each for each in losses if each == "off"] == lost
    assert set(losses.values()) <= {"raised"}


@pytest.mark.parametrize(("mood", "losses"), [("10 * bool(m.mood)", {}), ("m.mood", {"mood": "changed"})])
def test_a_record_with_its_own_numbers_for_an_enum_has_no_place_for_each_value(project, mood, losses):
    functions = f"""
@dataclass
class Spot:
    mood: int
def write(r: Spot) -> pb.Spot: return pb.Spot(mood=pb.CROSS if r.mood else pb.CALM)
def read(m: pb.Spot) -> Spot: return Spot({mood})
"""
    assert audited(project, "Mood mood = 1;", functions)[0] == losses


def test_a_list_that_all_records_share_is_a_loss_that_ends_the_search(project):
    functions = """
class Spot:
    def __init__(self, tags: list[str] = []): self.tags = tags
def write(r: Spot) -> pb.Spot: return pb.Spot(tags=r.tags)
def read(m: pb.Spot) -> Spot:
    spot = Spot()
    spot.tags.extend(m.tags)
    return spot
"""
    losses, verdict = audited(project, "repeated string tags = 1;", functions)
    assert losses == {"tags": "duplicated"}
    assert "a list that grows from call to call" in verdict.reason


@pytest.mark.parametrize(
    ("left_out", "items"), [("def", [[], [], []]), ("defg", [[f"Spot.{each}" for each in "defg"]])]
)
def test_many_fields_that_one_function_leaves_out_are_one_loss(project, left_out, items):
    written = ", ".join(f"{each}=r.{each}" for each in "abcdefg" if each not in left_out)
    functions = f"""
@dataclass
class Spot:
    {"; ".join(f"{each}: int" for each in "abcdefg")}
def write(r: Spot) -> pb.Spot: return pb.Spot({written})
def read(m: pb.Spot) -> Spot: return Spot({", ".join(f"m.{each}" for each in "abcdefg")})
"""
    losses, _ = audited(project, " ".join(f"int32 {e} = {at};" for at, e in enumerate("abcdefg", 1)), functions)
    assert losses == dict.fromkeys(left_out, "dropped")
    assert [each["items"] for each in gaps(project, "run") if each["kind"] == "lost"] == items


def test_a_helper_that_makes_zero_of_none_is_blamed_though_the_message_shows_no_zero(project):
    functions = """
import datetime as dt
@dataclass
class Spot:
    opens: dt.datetime | None
def seconds(time): return int(time.timestamp()) if time else 0
def write(r: Spot) -> pb.Spot: return pb.Spot(opens={"value": seconds(r.opens)})
def read(m: pb.Spot) -> Spot: return Spot(dt.datetime.fromtimestamp(m.opens.value, dt.UTC) if m.HasField("opens") else None)
"""
    _, verdict = audited(project, "google.protobuf.Int64Value opens = 1;", functions)
    assert [(each.kind, each.helper) for each in verdict.losses] == [("unset_to_zero", "spots:seconds")]


@pytest.mark.parametrize(("check", "lost"), [("raise ValueError('no size')", []), ("1 / 0", ["plot"])])
def test_a_reader_may_refuse_on_purpose_what_an_unset_sub_message_became(project, check, lost):
    functions = f"""
def spot_to_proto(r: tuple) -> pb.Spot: return pb.Spot(plot={{"size": r[0] or -1}})
def spot_from_proto(m: pb.Spot) -> tuple:
    if m.plot.size < 0 and m.HasField("plot"): {check}
    return (m.plot.size,)
"""
    losses, _ = audited(project, "message Plot { int32 size = 1; } Plot plot = 1;", functions)
    assert [each for each in losses if each == "plot"] == lost


@pytest.mark.parametrize(
    ("count", "losses", "head"), [(3, 3, "1. Spot0.name: "), (4, 1, "1. 4 fields, as in spots0.py:")]
)
def test_empty_text_that_many_converters_take_for_none_is_one_habit(project, count, losses, head):
    messages = " ".join(f"message Spot{each} {{ optional string name = 1; }}" for each in range(count))
    project.with_pb2(f'syntax = "proto3"; {messages}')
    for each in range(count):
        record = "import dataclasses, shop_pb2\n@dataclasses.dataclass\nclass Spot:\n    name: str | None\n"
        write = f"def write(r: Spot) -> shop_pb2.Spot{each}: return shop_pb2.Spot{each}(name=r.name)\n"
        read = f"def read(m: shop_pb2.Spot{each}) -> Spot: return Spot(m.name or None)\n"
        project.write(f"spots{each}.py", record + write + read)
    shown = project.cli("audit", status=1).stdout
    assert head in shown and f"spots{count - 1}.py:" in shown
    lost = [each for each in gaps(project) if each["kind"] == "lost"]
    assert (len(lost), sum(len(each["sites"]) for each in lost)) == (losses, count)


def test_two_overloads_of_one_function_may_be_a_pair(project):
    functions = """
import functools
@dataclass
class Spot:
    name: str
@functools.singledispatch
def convert(anything): raise TypeError
@convert.register
def _(r: Spot) -> pb.Spot: return pb.Spot(name=r.name.lower())
@convert.register
def _(m: pb.Spot) -> Spot: return Spot(m.name)
"""
    assert audited(project, "string name = 1;", functions)[0] == {"name": "changed"}


def test_each_of_many_notes_at_one_line_is_listed(project):
    functions = """
@dataclass
class Spot:
    a: int
def write(r: Spot) -> pb.Spot: return pb.Spot(a=r.a)
def read(m: pb.Spot) -> Spot: return Spot(m.a)
"""
    audited(project, " ".join(f"int32 {each} = {at};" for at, each in enumerate("abcde", 1)), functions)
    shown = project.cli("audit", "--all").stdout
    assert [each for each in "abcde" if f"Spot.{each}: dropped" in shown] == [*"bcde"]


@pytest.mark.parametrize(
    ("write", "read", "is_listed", "lost"),
    [
        ("render", "summarize", False, ["size"]),
        ("render", "summarize", True, ["size", "start"]),
        ("spot_to_proto", "spot_from_proto", False, ["size", "start"]),
    ],
)
def test_a_view_of_a_message_loses_only_what_it_has_a_name_for_unless_it_is_meant_as_a_pair(
    project, write, read, is_listed, lost
):
    pair = f'{{ to_proto = "spots:{write}", from_proto = "spots:{read}" }}'
    project.write("protocov.toml", f"[audit]\npairs = [{pair * is_listed}]\n")
    functions = f"""
@dataclass
class Spot:
    code: int
    size: int
    beats: list
def {write}(r: Spot) -> pb.Spot: return pb.Spot(code=r.code, start=r.beats[0] * 2)
def {read}(m: pb.Spot) -> Spot: return Spot(m.code, m.size, [m.start])
"""
    names = "code", "size", "start", *"abcd"
    losses, verdict = audited(project, " ".join(f"int32 {e} = {at};" for at, e in enumerate(names, 1)), functions)
    assert sorted(losses) == lost
    reasons = {each.field: each.extension for each in verdict.findings}
    assert ("each other's reverse" in reasons["start"]) == ("start" not in lost)


CHECKED_SPOT = """
@dataclass
class Spot:
    code: int
    {attribute}: str
def write(r: Spot) -> pb.Spot: return pb.Spot(code=r.code, host=r.{attribute})
def read(m: pb.Spot) -> Spot:
    if {checks} and not 0 < m.code < 5:
        raise ValueError("no such code")
    return Spot(m.code, m.host.lower())
{test}(): read(write(Spot(3, "a")))
"""


@pytest.mark.parametrize(
    ("attribute", "checks", "test", "lost"),
    [
        ("url", True, "def check", {}),
        ("host", True, "def check", {"host": "changed"}),
        ("url", False, "def check", {"host": "changed"}),
        ("url", True, "def unused", {"host": "changed"}),
    ],
)
def test_a_tested_converter_with_many_rules_may_tidy_text_that_has_no_attribute_of_its_own(
    project, attribute, checks, test, lost
):
    functions = CHECKED_SPOT.format(attribute=attribute, checks=checks, test=test)
    assert audited(project, "int32 code = 1; string host = 2;", functions)[0] == lost


@pytest.mark.parametrize(("is_checked", "lost"), [(True, {}), (False, {"digit": "changed"})])
def test_a_converter_with_many_rules_may_replace_a_number_that_is_out_of_its_range(project, is_checked, lost):
    functions = f"""
@dataclass
class Spot:
    code: int
    digit: int
def write(r: Spot) -> pb.Spot: return pb.Spot(code=r.code, digit=r.digit)
def read(m: pb.Spot) -> Spot:
    if {is_checked} and not (0 < m.code < 5 and m.digit >= 0):
        raise ValueError("out of range")
    return Spot(m.code, m.digit if m.digit < 4 else 2)
"""
    assert audited(project, "int32 code = 1; int32 digit = 2;", functions)[0] == lost


@pytest.mark.parametrize(("kept", "lost"), [("m.rate / 2", {}), ("0.0", {"rate": "raised"})])
def test_a_reader_that_raises_after_only_an_odd_value_was_rounded_has_no_loss(project, kept, lost):
    functions = f"""
@dataclass
class Spot:
    half: float
def spot_to_proto(r: Spot) -> pb.Spot: return pb.Spot(rate=r.half * 2)
def spot_from_proto(m: pb.Spot) -> Spot: return Spot({kept} if m.rate / m.rate else 0.0)
"""
    assert audited(project, "double rate = 1;", functions)[0] == lost


@pytest.mark.parametrize(("member", "lost"), [("", []), ("root: Key | None = None", ["root.id"])])
def test_a_part_that_the_writer_derives_is_lost_only_if_the_record_has_a_place_for_it(project, member, lost):
    functions = f"""
@dataclass
class Key:
    id: int
@dataclass
class Spot:
    key: Key
    {member}
def spot_to_proto(r: Spot) -> pb.Spot: return pb.Spot(key={{"id": r.key.id}}, root={{"id": r.key.id or 1}})
def spot_from_proto(m: pb.Spot) -> Spot: return Spot(Key(m.key.id))
"""
    losses, _ = audited(project, "message Key { int32 id = 1; } Key key = 1; Key root = 2;", functions)
    assert [each for each in losses if each.endswith(".id")] == lost


def test_a_reader_that_parses_only_a_part_is_not_blamed_for_refusing_bytes(project):
    functions = """
@dataclass
class Spot:
    name: str
def spot_to_proto(r: Spot) -> pb.Spot: return pb.Spot(name=r.name)
def spot_from_stored(stored) -> Spot:
    own = pb.Spot()
    own.CopyFrom(stored)
    return Spot(pb.Spot.FromString(own.extra).name or own.name)
"""
    losses, verdict = audited(project, "string name = 1; bytes extra = 2;", functions)
    assert (losses, verdict.status) == ({}, "skipped")


@pytest.mark.parametrize(("members", "lost"), [('"spot"', {}), ('"spot", "area"', {"kind": "changed"})])
@pytest.mark.parametrize("module", ["typing", "typing_extensions"])
def test_a_typed_dicts_constant_has_no_place_for_other_text(project, module, members, lost):
    functions = f"""
import {module} as typing
class Spot(typing.TypedDict):
    name: str
    kind: typing.Literal[{members}]
def spot_to_proto(r: Spot) -> pb.Spot: return pb.Spot(**r)
def spot_from_proto(m: pb.Spot) -> Spot: return {{"name": m.name, "kind": "spot"}}
"""
    assert audited(project, "string name = 1; string kind = 2;", functions)[0] == lost


@pytest.mark.parametrize(("inner", "status"), [("_parse", "passed"), ("_made", "skipped")])
def test_a_writer_that_fills_a_part_is_not_blamed_for_being_given_the_envelope(project, inner, status):
    project.with_pb2('syntax = "proto3"; message Ping { int32 port = 1; } message Envelope { Ping ping = 1; }')
    annotation = ": pb.Ping" * (inner == "_parse")
    functions = f"""
import shop_pb2 as pb
class Ping:
    def __init__(self, port: int): self.port = port
    @classmethod
    def parse(cls, msg: pb.Envelope) -> "Ping": return cls(msg.ping.port)
    @classmethod
    def {inner}(cls, msg{annotation}) -> "Ping": return cls(msg.port)
    def _serialize(self, msg): msg.port = self.port
"""
    project.write("pings.py", functions)
    project.cli("audit", "-o", "run", status=None)
    assert [each.status for each in read_run(project.path / "run").verdicts] == [status]


def test_a_dict_with_an_entry_that_always_differs_does_not_thereby_hold_every_field(project):
    functions = """
import uuid
def spot_to_proto(r: dict) -> pb.Spot: return pb.Spot(name=r["name"])
def spot_from_proto(m: pb.Spot) -> dict: return {"name": m.name, "note": m.note, "trace": uuid.uuid4().hex}
"""
    assert audited(project, "string name = 1; string note = 2; string spare = 3;", functions)[0] == {"note": "dropped"}


@pytest.mark.parametrize(
    ("member", "written", "read", "lost"),
    [
        ("uuid.UUID | None = None", 'a=str(r.it or "")', "uuid.UUID(m.a)", {"a": "raised"}),
        ("decimal.Decimal | None = None", "a=str(r.it)", "decimal.Decimal(m.a)", {"a": "raised"}),
        ("dict | None = None", 'a=json.dumps(r.it) if r.it else ""', "json.loads(m.a)", {"a": "raised"}),
        ("str = '|'", "a=r.it.split('|')[0], b=r.it.split('|')[1]", 'f"{m.a}|{m.b}"', {"a": "changed", "b": "changed"}),
    ],
)
def test_neither_unlike_names_nor_a_joined_text_excuse_a_loss(project, member, written, read, lost):
    functions = f"""
import decimal, json, uuid
@dataclass
class Spot:
    n: int = 0
    it: {member}
def freeze(r: Spot) -> pb.Spot: return pb.Spot(n=r.n, {written})
def thaw(m: pb.Spot) -> Spot: return Spot(m.n, {read})
"""
    assert audited(project, "string a = 1; string b = 2; int32 n = 3;", functions)[0] == lost


@pytest.mark.parametrize(("sign", "lost"), [("m.angle < 0", {}), ("False", {"angle": "sign_lost"})])
def test_a_sign_that_moves_to_another_field_is_not_lost_unless_the_reader_ignores_it(project, sign, lost):
    functions = f"""
@dataclass
class Spot:
    angle: float
    way: int
def write(r: Spot) -> pb.Spot: return pb.Spot(angle=r.angle, way=r.way or 1)
def read(m: pb.Spot) -> Spot: return Spot(abs(m.angle), (-1 if {sign} else 1) * (m.way or 1))
"""
    assert audited(project, "double angle = 1; sint64 way = 2;", functions)[0] == lost


@pytest.mark.parametrize(("hint", "lost"), [("set[int]", {}), ("list[int]", {"ids": "deduplicated"})])
def test_a_set_has_no_place_for_order_though_its_getter_makes_a_list(project, hint, lost):
    functions = f"""
class Spot:
    def __init__(self, ids: {hint}): self._ids = ids
    ids = property(lambda self: sorted(self._ids))
def write(r: Spot) -> pb.Spot: return pb.Spot(ids=r.ids)
def read(m: pb.Spot) -> Spot: return Spot({hint}(set(m.ids)))
"""
    assert audited(project, "repeated int32 ids = 1;", functions)[0] == lost


@pytest.mark.parametrize("names", [("message_to_proto", "proto_to_message"), ("proto_from_msg", "msg_from_proto")])
def test_a_record_may_itself_be_called_a_message(project, names):
    functions = """
@dataclass
class Chat:
    text: str
    sender: str = ""
def {}(chat): return pb.Spot(text=chat.text, sender=chat.sender)
def {}(proto): return Chat(proto.text)
"""
    assert audited(project, "string text = 1; string sender = 2;", functions.format(*names))[0] == {"sender": "dropped"}


SHAPES = 'syntax = "proto3"; message Shape { oneof kind { string disc = 1; string box = 2; } }'
SHAPE_READER = """
import functools, shop_pb2 as pb
from dataclasses import dataclass
class Shape: pass
@dataclass
class Disc(Shape):
    name: str
@dataclass
class Box(Shape):
    name: str
def shape_from_proto(m: pb.Shape) -> Shape: return Box(m.box) if m.HasField("box") else Disc(m.disc)
"""


@pytest.mark.parametrize("tests", [[], ["--", *PYTEST]])
@pytest.mark.parametrize(("box", "lost"), [("r.name", []), ("r.name.lower()", ["box"])])
def test_overloads_with_their_own_names_and_modules_are_called_through_their_dispatcher(project, tests, box, lost):
    project.with_pb2(SHAPES).write("art/__init__.py", "import art.core, art.kinds")
    dispatcher = "@functools.singledispatch\ndef shape_to_proto(r: Shape) -> pb.Shape: raise TypeError"
    project.write("art/core.py", SHAPE_READER + dispatcher)
    overloads = f"""
from art.core import *
@shape_to_proto.register
def _disc_to_proto(r: Disc) -> pb.Shape: return pb.Shape(disc=r.name)
@shape_to_proto.register
def _box_to_proto(r: Box) -> pb.Shape: return pb.Shape(box={box})
"""
    project.write("art/kinds.py", overloads)
    check = "for each in Disc('a'), Box('b'): assert shape_from_proto(shape_to_proto(each)) == each"
    project.write("test_art.py", f"from art.core import *\ndef test_it():\n    {check}")
    project.cli("audit", "--package", "art", "-o", "run", *tests, status=len(lost))
    (verdict,) = read_run(project.path / "run").verdicts
    assert (verdict.to_proto, [each.field for each in verdict.losses]) == ("art.core:shape_to_proto", lost)
    assert {each.path for each in verdict.losses} <= {"art/kinds.py"}


@pytest.mark.parametrize(("disc", "lost"), [("r.name", []), ("r.name.lower()", ["disc"])])
def test_a_writer_of_one_subclass_is_not_handed_its_siblings(project, disc, lost):
    writer = f"def disc_to_proto(r: Disc) -> pb.Shape: return pb.Shape(disc={disc})"
    project.with_pb2(SHAPES).write("art.py", SHAPE_READER + writer)
    project.cli("audit", "--package", "art", "-o", "run", "--write-tests", "test_trips.py", status=len(lost))
    (verdict,) = read_run(project.path / "run").verdicts
    assert [each.field for each in verdict.losses] == lost
    project.shell(*PYTEST, "test_trips.py", status=len(lost))


@pytest.mark.parametrize(("written", "lost"), [("r.rules", []), ("r.rules | dict.fromkeys(r.rules)", ["rules"])])
def test_an_attribute_that_the_reader_derives_need_not_come_back_by_itself(project, written, lost):
    functions = f"""
import json
from typing import Any
@dataclass
class Spot:
    rules: dict[str, Any]
    strict: dict[str, Any]
def write(r: Spot) -> pb.Spot: return pb.Spot(rules=json.dumps({written}))
def read(m: pb.Spot) -> Spot:
    rules = json.loads(m.rules)
    return Spot(rules, {{"open": False, "rules": rules}})
def check(): read(write(read(pb.Spot(rules='{{"size": 3, "deep": {{"on": true}}}}'))))
"""
    assert [*audited(project, "string rules = 1;", functions)[0]] == lost


def test_a_script_builds_an_argument_whose_parts_cannot_be_compared(project):
    functions = """
@dataclass
class Spot:
    name: str
class Trail:
    def __init__(self): self.steps = []
class Context:
    def __init__(self): self._trail = Trail()
def write(r: Spot, context: Context) -> pb.Spot: return pb.Spot(name=r.name.lower())
def read(m: pb.Spot, context: Context) -> Spot: return Spot(m.name)
def check(): read(write(Spot("a"), Context()), Context())
"""
    (loss,) = audited(project, "string name = 1;", functions)[1].losses
    assert "read(sent, Context())" in loss.script


def test_two_classes_that_take_one_field_do_not_excuse_each_others_loss(project):
    functions = """
from datetime import UTC, datetime
@dataclass
class Start:
    at: datetime
@dataclass
class Stop:
    at: datetime
@dataclass
class Spot:
    start: Start
    stop: Stop
def write(r: Spot) -> pb.Spot:
    return pb.Spot(start={"at": r.start.at.isoformat()}, stop={"at": r.stop.at.replace(tzinfo=None).isoformat()})
def read(m: pb.Spot) -> Spot:
    return Spot(Start(datetime.fromisoformat(m.start.at)), Stop(datetime.fromisoformat(m.stop.at).replace(tzinfo=UTC)))
"""
    fields = "message Moment { string at = 1; } Moment start = 1; Moment stop = 2;"
    assert audited(project, fields, functions)[0] == {"stop.at": "changed"}


@pytest.mark.parametrize(
    ("field", "member", "written", "read", "lost"),
    [
        (
            "string",
            "Decimal | None = None",
            "str(r.it) if r.it else ''",
            "Decimal(m.it) if m.it else None",
            "zero_to_unset",
        ),
        ("string", "Decimal | None = None", "'' if r.it is None else str(r.it)", "Decimal(m.it) if m.it else None", ""),
        ("string", "float = 0.0", "str(r.it)", "int(m.it)", "raised"),
        ("string", "float = 0.0", "str(r.it)", "float(m.it)", ""),
        ("int64", "timedelta = timedelta()", "r.it.seconds", "timedelta(seconds=m.it)", "changed"),
        ("int64", "timedelta = timedelta()", "int(r.it.total_seconds())", "timedelta(seconds=m.it)", ""),
    ],
)
def test_a_value_that_is_excused_hides_no_loss_of_another(project, field, member, written, read, lost):
    project.with_pb2(f'syntax = "proto3"; message Fee {{ {field} it = 1; }}')
    project.write(
        "fees.py",
        f"""
        import dataclasses, shop_pb2 as pb
        from datetime import timedelta
        from decimal import Decimal
        @dataclasses.dataclass
        class Fee:
            it: {member}
        def to_proto(r: Fee) -> pb.Fee: return pb.Fee(it={written})
        def from_proto(m: pb.Fee) -> Fee: return Fee({read})
        """,
    )
    project.cli("audit", "-o", "run", status=int(bool(lost)))
    assert [each.kind for _, each in read_run(project.path / "run").losses()] == [lost] * bool(lost)


@pytest.mark.parametrize(("default", "lost"), [(5, ["zero_to_unset"]), (0, [])])
def test_a_zero_differs_from_unset_unless_the_schema_names_it_as_the_default(project, default, lost):
    project.with_pb2(f'syntax = "proto2"; message Fee {{ optional int32 it = 1 [default = {default}]; }}')
    project.write(
        "fees.py",
        """
        import dataclasses, shop_pb2 as pb
        @dataclasses.dataclass
        class Fee:
            it: int | None = None
        def to_proto(r: Fee) -> pb.Fee: return pb.Fee(it=r.it or None)
        def from_proto(m: pb.Fee) -> Fee: return Fee(m.it if m.HasField("it") else None)
        """,
    )
    project.cli("audit", "-o", "run", status=len(lost))
    assert [each.kind for _, each in read_run(project.path / "run").losses()] == lost


def test_a_reader_that_stumbles_over_our_copy_of_its_parent_loses_nothing(project):
    project.with_pb2('syntax = "proto3"; message Fee { string name = 1; }')
    project.write(
        "fees.py",
        """
        import dataclasses, shop_pb2 as pb
        class Session:
            def __init__(self, now): self.now = now
        @dataclasses.dataclass
        class Fee:
            name: str
            seen: float = 0.0
        def to_proto(r: Fee) -> pb.Fee: return pb.Fee(name=r.name)
        def from_proto(m: pb.Fee, session: Session) -> Fee: return Fee(m.name, session.now())
        """,
    )
    project.write(
        "test_fees.py", "from fees import *\ndef test_it(): from_proto(to_proto(Fee('a')), Session(lambda: 1.0))"
    )
    project.cli("audit", "-o", "run", "--", *PYTEST, status=2)
    assert [each.status for each in read_run(project.path / "run").verdicts] == ["skipped"]


def test_an_any_of_a_type_that_the_reader_does_not_unpack_is_no_loss(project):
    project.with_pb2(
        'syntax = "proto3"; import "google/protobuf/any.proto";'
        "message Tax { int32 rate = 1; } message Fee { google.protobuf.Any it = 1; }"
    )
    project.write(
        "fees.py",
        """
        import dataclasses, shop_pb2 as pb
        @dataclasses.dataclass
        class Fee:
            it: int | None = None
        def to_proto(r: Fee) -> pb.Fee:
            m = pb.Fee()
            if r.it is not None: m.it.Pack(pb.Tax(rate=r.it))
            return m
        def from_proto(m: pb.Fee) -> Fee: return Fee(tax.rate if m.it.Unpack(tax := pb.Tax()) else None)
        """,
    )
    assert "No loss in 1 pair" in project.cli("audit").stdout


@pytest.mark.parametrize(
    ("helper", "call", "label"),
    [
        ("@functools.cache\ndef cut(it): return it[:60]", "cut({})", ""),
        ("def cut(it, most=10): yield from it[:most]", "cut({})", "repeated"),
        ("def cut(it): return it[:60]", "ThreadPoolExecutor().submit(cut, {}).result()", ""),
    ],
)
def test_a_limit_is_one_loss_at_a_helper_that_is_cached_lazy_or_in_a_thread(project, helper, call, label):
    functions = f"""
import functools
from concurrent.futures import ThreadPoolExecutor
@dataclass
class Spot:
    a: object
    b: object
def write(r: Spot) -> pb.Spot: return pb.Spot(a={call.format("r.a")}, b={call.format("r.b")})
def read(m: pb.Spot) -> Spot: return Spot(m.a[:], m.b[:])
{helper}"""
    _, verdict = audited(project, f"{label} string a = 1; {label} string b = 2;", functions)
    last_line = len((project.path / "spots.py").read_text().splitlines())
    assert [(each.helper, each.line) for each in verdict.losses] == [("spots:cut", last_line)] * 2


@pytest.mark.parametrize(("member", "losses"), [("NONE", {"pack": "raised"}), ("UNKNOWN", {})])
def test_a_member_named_none_is_a_real_one_if_the_schema_has_another_zero(project, member, losses):
    functions = f"""
import enum
Pack = enum.Enum("Pack", "{member} GZIP ZSTD")
@dataclass
class Spot:
    pack: Pack
def write(r: Spot) -> pb.Spot: return pb.Spot(pack={{Pack.GZIP: 2, Pack.ZSTD: 3}}[r.pack])
def read(m: pb.Spot) -> Spot: return Spot(Pack(m.pack))
"""
    fields = f"enum Pack {{ UNSET = 0; {member} = 1; GZIP = 2; ZSTD = 3; }} Pack pack = 1;"
    assert audited(project, fields, functions)[0] == losses


def test_a_writer_is_given_the_schemas_module_that_it_names_and_a_field_may_end_in_enum(project):
    functions = """
@dataclass
class Spot:
    name: str
    mood: int = 0
def spot_to_proto(r: Spot, shop_pb2): return shop_pb2.Spot(name=r.name)
def spot_from_proto(m: pb.Spot) -> Spot: return Spot(m.name)
"""
    assert audited(project, "string name = 1; Mood moodEnum = 2;", functions)[0] == {"moodEnum": "dropped"}
