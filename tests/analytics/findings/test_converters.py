"""Each function is judged by itself, against what stands on its other side."""

import pytest

from stored_runs import failures, gaps
from support import PYTEST, QUICK, Project

SCHEMA = """syntax = "proto3"; package shop;
message Order {
  string id = 1; string owner = 2; int64 cents = 3; string gift_note = 4;
  string legacy = 5 [deprecated = true];
  // Output only. Set when the order is stored.
  string etag = 6;
  oneof payment { string card = 7; string voucher = 8; }
}
message Summary { string id = 1; string owner = 2; int64 cents = 3; string gift_note = 4; }
"""
PREAMBLE = """
from dataclasses import dataclass
import shop_pb2 as pb

@dataclass
class Order:
    id: str
    owner: str
    cents: int
    giftNote: str = ""
    legacy: str = ""
    etag: str = ""

def whole(order: pb.Order):
    copy = pb.Order(id=order.id, owner=order.owner, cents=order.cents, gift_note=order.gift_note)
    copy.card, copy.voucher = order.card, order.voucher
"""
THREE = "id={0}.id, owner={0}.owner, cents={0}.cents"
# Each forgets the gift note, and says which member should have led to it.
FORGETFUL = {
    "encoder": (f"(order: Order): return pb.Order({THREE.format('order')}, card='c')", "giftNote"),
    "untyped_encoder": (f"(order): return pb.Order({THREE.format('order')}, card='c')", "giftNote"),
    "decoder": (f"(order: pb.Summary): return Order({THREE.format('order')})", "giftNote"),
    "positional_decoder": ("(order: pb.Summary): return Order(order.id, order.owner, order.cents)", "giftNote"),
    "copy": (f"(order: pb.Summary): return pb.Summary({THREE.format('order')})", "gift_note"),
    "mapper": (f"(order: pb.Order): return pb.Summary({THREE.format('order')})", "gift_note"),
    "request": ("(id, owner, cents, gift_note=None): return pb.Summary(id=id, owner=owner, cents=cents)", "gift_note"),
    "checked": (
        "(id, owner, gift_note):\n    assert gift_note\n    return pb.Summary(id=id, owner=owner)",
        "gift_note",
    ),
    "filler": (
        "(order: Order, into: pb.Summary): into.id = order.id; into.owner = order.owner; into.cents = order.cents",
        "giftNote",
    ),
}
SOUND = f"""
def with_helper(order: Order):
    summary = pb.Summary({THREE.format("order")})
    add_note(summary, order)
    return summary
def add_note(summary: pb.Summary, order: Order): summary.gift_note = order.giftNote

def start(order: Order): return pb.Summary({THREE.format("order")})
def finish(order: Order):
    summary = start(order)
    summary.gift_note = order.giftNote

class Base:
    def fill(self) -> pb.Summary: ...
    def encode(self, note):
        summary = self.fill()
        summary.gift_note = note
class Derived(Base, Order):
    def fill(self): return pb.Summary({THREE.format("self")})

def merged(order: Order, rest: pb.Summary):
    summary = pb.Summary({THREE.format("order")})
    summary.MergeFrom(rest)

def spread(order: Order, **more): return pb.Summary({THREE.format("order")}, **more)
def conditional(order: Order):
    summary = pb.Summary({THREE.format("order")})
    if order.giftNote:
        summary.gift_note = order.giftNote
def note_of(order): return {{"gift_note": order.giftNote}}
def spread_result(order: Order): return pb.Summary({THREE.format("order")}, **note_of(order))

def one_of_two(order: Order, is_short):
    return pb.Summary({THREE.format("order")}) if is_short else pb.Order(id=order.id)
def complete(order: Order): one_of_two(order, True).gift_note = order.giftNote

def key_of(order: Order): return pb.Summary(id=order.id)
"""


def record(project, app):
    project.with_pb2(SCHEMA).write("app.py", PREAMBLE + app)
    project.write("test_app.py", "import app\ndef test_whole(): app.whole(app.pb.Order(id='a'))")
    project.run(*PYTEST, env=QUICK)
    return project


def forgotten(project, *arguments):
    found = (each for each in gaps(project, *arguments) if each["kind"] == "field" and each["function"])
    return [(each["function"], each["name"].rpartition(".")[2], each["counterpart"]) for each in found]


@pytest.mark.parametrize("name", FORGETFUL)
def test_a_forgotten_field_ranks_first_although_other_code_handles_it(project, name):
    source, member = FORGETFUL[name]
    record(project, f"def {name}{source}\n")
    first = gaps(project)[0]
    assert (first["function"], first["counterpart"]) == (name, member)
    assert first["name"].endswith(".gift_note")
    assert first["sites"][0] == {"file": "app.py", "line": len(PREAMBLE.splitlines())}
    assert [each for each in forgotten(project) if each[2]] == [(name, "gift_note", member)]


@pytest.mark.parametrize(("more", "ranks_first"), [("", False), (", greeting=None", False), (", gift_note=''", True)])
def test_a_field_that_no_code_handles_ranks_first_only_if_an_argument_has_its_name(project, more, ranks_first):
    project.write("test_more.py", "import app\ndef test_request(): app.request('a', 'b', 0)")
    record(project, f"def request(id, owner, cents{more}): return pb.Summary(id=id, owner=owner, cents=cents)\n")
    names = [each["name"] for each in gaps(project)]
    assert (names.index("shop.Summary.gift_note") == 0) is ranks_first


def test_a_field_that_no_code_handles_is_listed_late_if_the_record_has_only_other_members(project):
    project.write("test_more.py", "import app\ndef test_brief(): app.brief(app.Sale('a', 'b', 1, 'c'))")
    app = "@dataclass\nclass Sale:\n    id: str; owner: str; cents: int; till: str\n"
    record(project, f"{app}def brief(it: Sale): return pb.Summary({THREE.format('it')})\n")
    assert [each["name"] for each in gaps(project)].index("shop.Summary.gift_note") > 0


def test_a_field_that_a_reader_passes_over_is_listed_late_if_nothing_has_its_name(project):
    project.write("test_more.py", "import app\ndef test_row(): app.row(app.pb.Summary())")
    record(project, "def row(it: pb.Summary): return [it.id, it.owner, it.cents]\n")
    names = [each["name"] for each in gaps(project)]
    assert names.index("shop.Summary.gift_note") > names.index("shop.Summary.cents")


@pytest.mark.parametrize(("given", "member"), [("None", None), ("''", "giftNote")])
def test_a_member_that_is_given_none_is_left_out_on_purpose(project, given, member):
    record(project, f"def decode(order: pb.Summary): return Order({THREE.format('order')}, giftNote={given})\n")
    assert [each for each in forgotten(project) if each[0] == "decode"] == [("decode", "gift_note", member)]


@pytest.mark.parametrize(("left_out", "first"), [(3, 3), (4, 1)])
def test_one_omission_ranks_first_for_a_function_that_leaves_out_many_members(project, left_out, first):
    names = "abcdefghijk"
    fields = " ".join(f"int32 {name} = {number};" for number, name in enumerate(names, 1))
    project.with_pb2(f'syntax = "proto3"; message Tag {{ {fields} }}')
    copied = ", ".join(f"{name}=tag.{name}" for name in names[left_out:])
    project.write("app.py", f"from shop_pb2 import Tag\ndef copy(tag: Tag): return Tag({copied})")
    project.write("test_app.py", "import app\ndef test_it(): app.copy(app.Tag())")
    project.run(*PYTEST, env=QUICK)
    kinds = [each["kind"] for each in gaps(project) if each["kind"] == "site" or each["counterpart"]]
    assert (kinds.index("site"), kinds.count("field")) == (first, left_out)


RECORDS = {
    "TypedDict": ("(TypedDict):\n    id: str; owner: str; cents: int; gift_note: str", "it['{}']"),
    "slots": (":\n    __slots__ = ('id', 'owner', 'cents', 'gift_note')", "it.{}"),
    "columns": (":\n    id = str(); owner = str(); cents = int(); gift_note = str()", "it.{}"),
    "properties": (
        ":" + "".join(f"\n    @property\n    def {name}(self): ..." for name in ("id", "owner", "cents", "gift_note")),
        "it.{}",
    ),
}


def test_a_counterpart_may_be_any_sort_of_record(project):
    app = "from typing import TypedDict\n"
    for name, (body, member) in RECORDS.items():
        keywords = ", ".join(f"{each}={member.format(each)}" for each in ("id", "owner", "cents"))
        app += f"class Of{name}{body}\ndef from_{name}(it: Of{name}): return pb.Summary({keywords})\n"
    found = [each for each in forgotten(record(project, app)) if each[2]]
    assert found == [(f"from_{name}", "gift_note", "gift_note") for name in RECORDS]


def test_what_helpers_and_callers_fill_in_is_not_forgotten(project):
    assert [each for each in forgotten(record(project, SOUND), "--all") if each[1] == "gift_note"] == []


@pytest.mark.parametrize(
    ("inner", "is_forgotten"),
    [
        ("(spot, into): into.at.line = spot", False),
        ("(spot, into: pb.Spot): into.at.line = spot", False),
        ("(spot, into): print(spot, into.at)", True),
    ],
)
@pytest.mark.parametrize(
    "outer", ["fill_spot(node.spot, into.spot)", "spot = into.spot; fill_spot(node.spot, spot.at)"]
)
def test_an_untyped_helper_may_hand_a_sub_message_to_another_that_fills_it(project, outer, inner, is_forgotten):
    project.with_pb2(
        'syntax = "proto3"; message At { int32 line = 1; } message Spot { At at = 1; }'
        "message Rule { string id = 1; string owner = 2; int32 cents = 3; Spot spot = 4; }"
    )
    app = f"""
import shop_pb2 as pb
class Rule:
    id: str; owner: str; cents: int; spot: int
def fill_spot{inner}
def fill_base(node, into): {outer}
def write(rule: Rule):
    message = pb.Rule({THREE.format("rule")})
    fill_base(rule, message)
"""
    project.write("app.py", app)
    project.write("test_app.py", "import app\ndef test_it(): app.pb.Rule(id='a')")
    project.run(*PYTEST, env=QUICK)
    assert (("write", "spot", "spot") in forgotten(project, "--all")) is is_forgotten


def test_a_helper_that_is_given_a_oneof_reads_its_arms_and_no_other_field(project):
    app = """
@dataclass
class Paid:
    id: str
    owner: str
    cents: int
    gift_note: str
    etag: str
    payment: str
    card: str = ""
def arm(message, oneof): return getattr(message, message.WhichOneof(oneof))
def paid(order: pb.Order):
    return Paid(order.id, order.owner, order.cents, etag=order.etag, payment=arm(order, "payment"))
"""
    assert [each[1] for each in forgotten(record(project, app), "--all") if each[0] == "paid"] == ["gift_note"]


@pytest.mark.parametrize("annotation", ["", ": Message", ": message.Message", ": typing.Any"])
def test_a_parameter_that_is_annotated_as_any_message_has_the_type_that_the_tests_gave_it(project, annotation):
    app = f"""
import typing
from google.protobuf import message
from google.protobuf.message import Message
def note_of(it): return it.gift_note
def read(it{annotation}): return Order(it.id, it.owner, it.cents, note_of(it))
"""
    project.write("test_more.py", "import app\ndef test_read(): app.read(app.pb.Summary())")
    assert [each for each in forgotten(record(project, app), "--all") if each[0] == "read"] == []


def test_an_argument_that_is_documented_as_ignored_is_not_forgotten(project):
    entries = {
        "sphinx": ":param str gift_note: Deprecated, has no effect.",
        "google": "gift_note (str): Unused.",
        "numpy": "gift_note : str, optional\n        Ignored; kept for old callers.",
        "meant": "gift_note: Printed on the card, and ignored if empty.\n    legacy: Deprecated.",
    }
    body = "return pb.Summary(id=id, owner=owner, cents=cents)"
    head = "(id, owner, cents, gift_note=None):"
    app = "".join(
        f'def {name}{head}\n    """Sums up.\n\n    {text}\n    """\n    {body}\n' for name, text in entries.items()
    )
    assert [each for each in forgotten(record(project, app)) if each[2]] == [("meant", "gift_note", "gift_note")]


@pytest.mark.parametrize(("otherwise", "members"), [("return it", []), ("return None", ["voucher"])])
def test_a_copy_of_one_arm_may_pass_the_others_on_whole(project, otherwise, members):
    copy = f"pb.Order({THREE.format('it')}, gift_note=it.gift_note, card=it.card[-4:])"
    record(project, f"def masked(it: pb.Order):\n    if it.HasField('card'): return {copy}\n    {otherwise}")
    assert [member for function, _, member in forgotten(project) if function == "masked"] == members


def test_a_known_reader_without_a_counterpart_fails_the_gate_for_a_lost_line_but_not_for_a_new_field(project):
    saving = "def save(db, it: pb.Summary): db.execute(SQL, (it.id, it.owner, it.cents{}))"
    record(project, saving.format(", it.gift_note"))
    project.cli("check", "--update-baseline", "known.txt")
    record(project, saving.format(""))
    (failure,) = failures(project, "--baseline", "known.txt")
    assert failure.startswith("the read of shop.Summary.gift_note in save is missing")
    record(project, saving.format(", it.gift_note"))
    project.with_pb2(SCHEMA.replace("gift_note = 4; }", "gift_note = 4; bool new = 5; }")).run_script("import shop_pb2")
    assert not [each for each in failures(project, "--baseline", "known.txt") if " in save " in each]


@pytest.mark.parametrize(("constant", "status"), [("''", 1), ("note_of(order)", 0)])
def test_a_constant_in_a_members_place_is_folded_and_fails_the_gate_only_if_it_is_a_change(project, constant, status):
    writer = "def note_of(it): return it.giftNote\ndef write(order: Order): return pb.Summary({}, gift_note={})"
    record(project, writer.format(THREE.format("order"), "order.giftNote"))
    project.cli("check", "--update-baseline", "known.txt")
    record(project, writer.format(THREE.format("order"), constant))
    found = failures(project, "--baseline", "known.txt", status=status)
    assert len(found) == status and all("given only a constant here, though app.Order has giftNote" in e for e in found)
    assert not [each for each in forgotten(project) if each[0] == "write"]
    project.cli("check", "--update-baseline", "known.txt")
    project.cli("check", "--baseline", "known.txt")


@pytest.mark.parametrize(("record_is", "members"), [("into", []), ("Order('', '', 0)", ["id"])])
def test_a_record_that_is_there_already_needs_no_id(project, record_is, members):
    filling = "row.owner, row.cents, row.giftNote = it.owner, it.cents, it.gift_note"
    record(project, f"def apply(into: Order, it: pb.Summary):\n    row = {record_is}\n    {filling}")
    assert [member for function, _, member in forgotten(project) if function == "apply"] == members


def test_a_function_that_changes_some_fields_in_place_is_no_copy(project):
    record(project, "def tidy(it: pb.Summary): it.id = it.id.strip(); it.owner = it.owner.strip(); it.cents += 1")
    assert not any(member for _, _, member in forgotten(project, "--all"))


def test_converters_of_builders_are_judged_by_the_same_rule(project):
    records = PREAMBLE.partition("def whole")[0].replace(
        "import shop_pb2 as pb", "from gen.shop_builders import Summary"
    )
    converters = """
def encode(order: Order):
    return Summary.new_builder().set_id(order.id).set_owner(order.owner).set_cents(order.cents).build()
def decode(summary: Summary):
    return Order(summary.get_id(), summary.get_owner(), summary.get_cents())
def add_note(builder, note): builder.set_gift_note(note)
def with_helper(order: Order):
    add_note(Summary.new_builder().set_id(order.id).set_owner(order.owner).set_cents(order.cents), order.giftNote)
def changed(summary: Summary, order: Order):
    return summary.to_builder().set_id(order.id).set_owner(order.owner).set_cents(order.cents)
"""
    project.with_builders(SCHEMA).write("app.py", records + converters)
    project.run_script("import app; app.decode(app.encode(order := app.Order('a', 'b', 1))); app.with_helper(order)")
    assert forgotten(project) == [("encode", "gift_note", "giftNote"), ("decode", "gift_note", "giftNote")]


def test_a_member_that_the_constructor_works_out_is_not_forgotten(project):
    card = "class Card:\n    def __init__(self, id, owner, cents):\n        self.gift_note = f'From {owner}'\n"
    record(project, card + "def decode(it: pb.Summary): return Card(it.id, it.owner, it.cents)")
    assert not any(member for _, _, member in forgotten(project, "--all"))


def test_the_report_lists_each_converter(project):
    record(project, f"def encoder{FORGETFUL['encoder'][0]}\n")
    assert [each for each in project.report()["converters"] if each["function"] == "encoder"] == [
        {
            "source": "pb2",
            "file": "app.py",
            "line": len(PREAMBLE.splitlines()),
            "function": "encoder",
            "message": "shop.Order",
            "operation": "write",
            "counterpart": "app.Order",
            "handles": ["id", "owner", "cents", "card"],
            "leaves_out": ["gift_note"],
        }
    ]


def test_a_field_that_many_classes_leave_out_alike_is_listed_once(project):
    record(project, "".join(f"class Kind{at}(Order):\n    def encode{FORGETFUL['encoder'][0]}\n" for at in range(5)))
    (shown,) = [each for each in gaps(project) if each["counterpart"]]
    assert "4 methods of this name in other classes leave it out too" in shown["problem"]
    assert len([each for each in forgotten(project, "--all") if each[2]]) == 5


def test_a_newly_forgotten_field_fails_the_gate_until_it_is_excluded_for_that_function(project):
    encoder = "def encoder(order: Order): return pb.Summary(" + THREE.format("order") + "%s)\n"
    record(project, encoder % ", gift_note=order.giftNote").cli("check", "--update-baseline", "b.txt")
    record(project, encoder % "")
    (failure,) = failures(project, "--baseline", "b.txt")
    assert "write of shop.Summary.gift_note in encoder is missing" in failure
    project.write("protocov.toml", '[[exclude]]\nfunction = "encoder"\nfield = "*.gift_note"\nreason = "private"')
    project.cli("check", "--baseline", "b.txt")


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("noisy"))
    home.with_pb2(
        """syntax = "proto3"; package shop;
        enum Op { OP_UNSPECIFIED = 0; ADD = 1; SUB = 2; }
        message Sum { Op op = 1; repeated int32 terms = 2; }
        message Tag { string a = 1; string b = 2; string c = 3; }
        service Calculator { rpc Run(Sum) returns (Sum); }"""
    )
    home.write("client.py", "# Generated by a tool. Do not edit.\nimport shop_pb2\ndef ask(op): shop_pb2.Sum(op=op)")
    home.write("other.py", '"""Auto-generated client."""\nimport shop_pb2\ndef ask(op): shop_pb2.Sum(op=op)')
    home.write(
        "app.py",
        """
        import shop_pb2
        def empty(): return shop_pb2.Sum(terms=[])
        def extended(): shop_pb2.Sum(op="OP_UNSPECIFIED").terms.extend([])
        def adding(*terms): return shop_pb2.Sum(op=shop_pb2.ADD, terms=terms)
        def handle_post(request): return sum(request.terms) if request.op == shop_pb2.ADD else None
        def as_list(message): return [getattr(message, name) for name in "abc"]
        """,
    )
    home.write(
        "test_app.py",
        """
        import app, client, other, shop_pb2
        def test_all():
            client.ask(0), other.ask(0), app.extended()
            assert app.handle_post(app.adding(1, 2)) == 3 and not app.empty().terms
            assert app.as_list(shop_pb2.Tag(a="a", b="b", c="c")) and app.as_list(shop_pb2.Tag())
        """,
    )
    return home


def test_noise_is_folded_away(noisy):
    noisy.run(*PYTEST, env=QUICK)
    assert [(each["kind"], each["items"]) for each in gaps(noisy)] == [("enum_value", ["SUB"])]
    folded = {(each["kind"], each["function"]) for each in gaps(noisy, "--all") if each["folded"]}
    assert {("site", "empty"), ("site", "ask"), ("rpc", None)} <= folded


def test_a_reflective_line_is_one_finding(noisy):
    noisy.run(*PYTEST, options=["--mutate"], env=QUICK)
    assert [each["items"] for each in gaps(noisy) if each["function"] == "as_list"] == [
        ["shop.Tag.a", "shop.Tag.b", "shop.Tag.c"]
    ]


@pytest.mark.parametrize(("unset", "shown"), [(3, 3), (4, 0)])
def test_fields_that_a_reflective_writer_was_never_given_are_folded_if_they_are_many(project, unset, shown):
    fields = "".join(f"int32 f{number} = {number + 1}; " for number in range(2 + unset))
    project.with_pb2(f'syntax = "proto3"; message Row {{ {fields}}}')
    project.write("app.py", "def fill(row, values):\n    for name in values: setattr(row, name, values[name])")
    project.write("test_app.py", "import app, shop_pb2\ndef test_it(): app.fill(shop_pb2.Row(), {'f0': 1, 'f1': 2})")
    project.run(*PYTEST, env=QUICK)
    assert (len(forgotten(project)), len(forgotten(project, "--all"))) == (shown, unset)


def test_a_read_for_an_error_or_a_log_gives_way_to_one_that_carries_data(project):
    project.with_pb2('syntax = "proto3"; message Tag { string a = 1; string b = 2; string c = 3; string d = 4; }')
    project.write(
        "app.py",
        """
        import logging, shop_pb2
        def label(tag: shop_pb2.Tag, is_valid=True, is_long=False):
            logging.info("labelling %s", tag.a)
            if not is_valid:
                raise ValueError(f"bad tag {tag.b}")
            if is_long:
                return tag.c
            return tag.d
        """,
    )
    project.write("test_app.py", "import app, shop_pb2\ndef test_label(): assert not app.label(shop_pb2.Tag())")
    project.run(*PYTEST, env=QUICK)
    assert [each["name"] for each in gaps(project) if each["kind"] == "site"] == ["Tag.c", "Tag.d"]
    assert {"Tag.a", "Tag.b"} <= {each["name"] for each in gaps(project, "--all") if each["kind"] == "site"}


@pytest.mark.parametrize(
    ("ending", "shown"),
    [
        ('raise ValueError(f"{tag.a} {tag.b} {tag.c}")', 3),
        ('raise ValueError(f"{tag.a}")', 3),
        ('return ValueError(f"{tag.a}")', 3),
        ('text = f"{tag.a}"\n        raise ValueError(text)', 3),
        ('text = f"{tag.a}"\n        raise ValueError("tagged")', 4),
        ("return ValueError(tag.a)", 4),
        ('return Label(f"{tag.a}")', 4),
    ],
)
def test_an_unreached_text_of_an_error_gives_way_to_its_condition_and_still_fails_the_gate(project, ending, shown):
    project.with_pb2('syntax = "proto3"; message Tag { string a = 1; string b = 2; string c = 3; }')
    project.write("app.py", "import shop_pb2\ndef check(tag: shop_pb2.Tag):\n    if tag.a:\n        pass\n")
    project.write("test_app.py", "import app, shop_pb2\ndef test_check(): assert not app.check(shop_pb2.Tag())")
    project.run(*PYTEST, env=QUICK)
    project.cli("check", "--update-baseline", "baseline.txt")
    project.write("app.py", (project.path / "app.py").read_text().replace("pass", ending))
    project.run(*PYTEST, env=QUICK)
    assert [each["sites"][0]["line"] for each in gaps(project) if each["kind"] == "site"] == [shown]
    assert "unreached" in project.cli("check", "--baseline", "baseline.txt", status=1).stdout


def test_a_last_guard_against_an_unknown_code_is_no_gap_if_the_known_ones_are_tested(project):
    project.with_pb2('syntax = "proto3"; message Reply { int32 code = 1; }')
    project.write(
        "app.py",
        """
        import shop_pb2
        def is_busy(reply: shop_pb2.Reply):
            if reply.code == 1:
                return True
            if reply.code != 0:
                raise ValueError(f"unknown code {reply.code}")
        """,
    )
    calls = "assert app.is_busy(shop_pb2.Reply(code=1)) and not app.is_busy(shop_pb2.Reply())"
    project.write("test_app.py", f"import app, shop_pb2\ndef test_codes(): {calls}")
    project.run(*PYTEST, env=QUICK)
    assert [each for each in gaps(project) if each["kind"] == "site"] == []
    assert {each["sites"][0]["line"] for each in gaps(project, "--all") if each["kind"] == "site"} == {5, 6}


@pytest.mark.parametrize(("others", "is_named"), [("", True), ("a b c d e f g", False)])
def test_two_members_of_a_far_larger_record_only_refer_to_it(project, others, is_named):
    project.with_pb2('syntax = "proto3"; message Ref { string id = 1; string space = 2; string name = 3; }')
    members = "".join(f"    {each}: str\n" for each in f"id space name {others}".split())
    writer = "def refer(table: Table): return shop_pb2.Ref(id=table.id, space=table.space)"
    project.write("app.py", f"import dataclasses, shop_pb2\n@dataclasses.dataclass\nclass Table:\n{members}{writer}")
    project.write("test_app.py", "import app\ndef test_nothing(): assert app.refer")
    project.run(*PYTEST, env=QUICK)
    assert any(each.get("counterpart") == "name" for each in gaps(project, "--all")) == is_named


@pytest.mark.parametrize(("use", "is_forgotten"), [("spot.at = 1", False), ("print(spot.at)", True)])
def test_an_untyped_helper_may_fill_a_sub_message_through_a_variable(project, use, is_forgotten):
    schema = """message Spot { int32 at = 1; }
    message Rule { string id = 1; string owner = 2; int32 cents = 3; Spot spot = 4; }"""
    app = f"""
def fill_base(into): spot = into.spot; {use}
def write(id, owner, cents, spot): fill_base(pb.Rule(id=id, owner=owner, cents=cents))
"""
    shown_after(project, schema, app, "pb.Rule(id='a')")
    assert (("write", "spot", "spot") in forgotten(project, "--all")) is is_forgotten


def shown_after(project, schema, app, test):
    project.with_pb2(f'syntax = "proto3"; {schema}').write("app.py", f"import shop_pb2 as pb\n{app}")
    project.write("test_app.py", f"from app import *\ndef test_it(): {test}")
    project.run(*PYTEST, env=QUICK)
    return [(each["kind"], each["name"], each["function"]) for each in gaps(project)]


@pytest.mark.parametrize(("value", "shown"), [("0.0", 0), ("time", 2)])
def test_a_spelled_default_is_folded_on_a_line_that_several_types_pass(project, value, shown):
    schema = "message Key { double time = 1; } message Beat { double time = 1; }"
    app = f"def reset(events, time):\n    for at in (0, 1):\n        events[at].time = {value}"
    found = shown_after(project, schema, app, "reset([pb.Key(), pb.Beat()], 0)")
    assert len(found) == shown


def test_the_empty_read_of_a_field_that_the_writer_forgets_is_no_second_gap(project):
    app = """
def write(id, owner, note): return pb.Tag(id=id, owner=owner)
def read(tag: pb.Tag): return tag.id, tag.owner, tag.note
"""
    schema = "message Tag { string id = 1; string owner = 2; string note = 3; }"
    assert shown_after(project, schema, app, "read(write('a', 'b', 'c'))") == [("field", "Tag.note", "write")]


def test_an_unreached_line_stands_for_its_arm_and_for_its_message(project):
    schema = """message Cancel { string id = 1; } message Spare { string id = 1; }
    message Request { oneof action { string get = 1; Cancel cancel = 2; } }"""
    app = """
def get(name): return pb.Request(get=name)
def cancel(id): return pb.Request(cancel=pb.Cancel(id=id))
"""
    found = shown_after(project, schema, app, "get('a')")
    assert found == [("site", "Cancel.id", "cancel"), ("message", "Spare", None)]
    assert {("oneof_arm", "Request.cancel"), ("message", "Cancel")} <= {
        (each["kind"], each["name"]) for each in gaps(project, "--all")
    }


@pytest.mark.parametrize(("fields", "shown"), [("tag=tag", 0), ("tag=tag, load=2", 1)])
def test_a_setter_of_one_field_is_not_expected_to_write_what_the_code_receives(project, fields, shown):
    schema = "message Agent { string tag = 1; int32 load = 2; string state = 3; }"
    app = f"def tagged(tag): return pb.Agent({fields})\ndef read(agent: pb.Agent): agent.tag, agent.load, agent.state"
    found = shown_after(project, schema, app, "tagged('a'); read(pb.Agent(tag='a', load=1, state='up'))")
    assert found == [("field", "Agent.state", "tagged")][:shown]


def test_a_read_that_only_a_mock_reaches_is_told_to_need_a_real_message(project):
    test = "import unittest.mock; pb.Tag(); read(unittest.mock.Mock())"
    shown_after(project, "message Tag { string id = 1; }", "def read(tag: pb.Tag): return tag.id", test)
    assert [each["problem"] for each in gaps(project)] == ["no test reaches this read with a real message"]


def test_an_unreached_line_stands_for_a_message_that_has_no_fields(project):
    schema = "message Ping {} message Request { oneof action { string get = 1; Ping ping = 2; } }"
    app = "def get(name): return pb.Request(get=name)\ndef ping(): return pb.Request(ping=pb.Ping())"
    assert shown_after(project, schema, app, "get('a')") == [("site", "Request.ping", "ping")]


@pytest.mark.parametrize(
    ("field", "fill"),
    [
        ("repeated int32 ids = 1;", "into.append(each)"),
        ("repeated Part ids = 1;", "into.add().id = each"),
        ("map<int32, int32> ids = 1;", "into[each] = each"),
        ("map<int32, Part> ids = 1;", "into[each].id = each"),
    ],
)
@pytest.mark.parametrize(("lists", "shown"), [("[], [1]", []), ("[], []", [("site", "Box.ids", "write")])])
def test_a_list_that_a_helper_fills_in_some_test_has_held_a_value(project, field, fill, lists, shown):
    schema = f"message Part {{ int32 id = 1; }} message Box {{ {field} }}"
    app = f"def fill(ids, into):\n    for each in ids: {fill}\n\ndef write(ids): fill(ids, pb.Box().ids)"
    found = shown_after(project, schema, app, f"pb.Part(); list(map(write, [{lists}]))")
    assert [each for each in found if each[2] == "write"] == shown


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("for each in box.parts:\n        yield each.id", ["Part.id"]),
        ("return [each.id\n        for each in box.parts]", ["Part.id"]),
        ("yield len(box.parts)\n    if part:\n        yield part.id", ["Box.parts", "Part.id"]),
    ],
)
def test_an_unreached_loop_stands_for_its_empty_list(project, body, names):
    schema = "message Part { int32 id = 1; } message Box { repeated Part parts = 1; }"
    app = f"def read(box: pb.Box, part: pb.Part = None):\n    {body}"
    assert sorted(name for _, name, _ in shown_after(project, schema, app, "list(read(pb.Box()))")) == names


def test_unreached_reads_rank_last_if_one_test_of_the_writer_would_reach_them(project):
    schema = "message Part { int32 a = 1; int32 b = 2; int32 c = 3; } message Size { int32 n = 1; }"
    app = """
def write(a, b, c): return pb.Part(a=a, b=b, c=c)
def read(part: pb.Part): return part.a, part.b, part.c
def count(size): return pb.Size(n=size)
"""
    found = shown_after(project, schema, app, "count(0)")
    assert [function for _, _, function in found if function] == ["write", "count", "read"]


@pytest.mark.parametrize(("given", "shown"), [("{'n': 3}", []), ("{}", ["only ever written with the default here"])])
def test_an_empty_read_is_no_gap_of_its_own_on_a_line_that_writes_the_field(project, given, shown):
    app = "import shop_pb2 as pb\ndef update(size: pb.Size, given): size.n = given.get('n', size.n)"
    project.with_pb2('syntax = "proto3"; message Size { int32 n = 1; }').write("app.py", app)
    project.run_script(f"import app; app.update(app.pb.Size(), {given}); app.pb.Size(n=1)")
    assert [each["problem"] for each in gaps(project)] == shown


def test_each_function_has_one_empty_line_ranked_before_any_has_a_second(project):
    app = "import shop_pb2 as pb\ndef part(a, b): return pb.Part(a=a, b=b)\ndef tag(text): return pb.Tag(text=text)"
    schema = 'syntax = "proto3"; message Part { int32 a = 1; int32 b = 2; } message Tag { int32 text = 1; }'
    project.with_pb2(schema).write("app.py", app)
    project.run_script("import app; app.part(0, 0); app.tag(0)")
    assert [each["name"] for each in gaps(project)] == ["Part.a", "Tag.text", "Part.b"]


@pytest.mark.parametrize(("count", "place"), [(3, 3), (4, 1)])
def test_one_line_stands_for_many_that_leave_a_field_of_one_name_empty(project, count, place):
    names = [*(f"Step{number}" for number in range(count)), "Tag"]
    fields = dict.fromkeys(names, "limit") | {"Tag": "size"}
    project.with_pb2('syntax = "proto3";' + "".join(f"message {e} {{ int32 {fields[e]} = 1; }}" for e in names))
    project.write("app.py", "import shop_pb2\n" + "".join(f"def {e}(n): shop_pb2.{e}({fields[e]}=n)\n" for e in names))
    project.run_script("import app\n" + "".join(f"app.{each}(0)\n" for each in names))
    assert [each["name"] for each in gaps(project)].index("Tag.size") == place


@pytest.mark.parametrize(("count", "shown"), [(5, ["d", "e"]), (6, [])])
def test_a_function_that_writes_under_most_fields_is_only_asked_for_its_counterparts(project, count, shown):
    names = "abcdef"[:count]
    fields = " ".join(f"int32 {name} = {number};" for number, name in enumerate(names, 1))
    app = "from shop_pb2 import Tag\ndef some(a, b, c): return Tag(a=a, b=b, c=c)\ndef every(**given): Tag(**given)"
    project.with_pb2(f'syntax = "proto3"; message Tag {{ {fields} }}').write("app.py", app)
    project.run_script(f"import app; app.some(1, 1, 1); app.every(**dict.fromkeys({names!r}, 1))")
    assert [name for _, name, _ in forgotten(project)] == shown


@pytest.mark.parametrize(("ending", "member"), [("part", "data"), ("list", None)])
def test_a_member_has_a_fields_name_without_that_of_its_message(project, ending, member):
    arms = f"string text_part = 1; string url_part = 2; string data_{ending} = 3;"
    project.with_pb2(f'syntax = "proto3"; message Part {{ oneof content {{ {arms} }} string type = 4; }}')
    app = """
from dataclasses import dataclass
import shop_pb2 as pb
@dataclass
class Part:
    text: str; url: str; data: str; type: str
def write(it: Part): return pb.Part(text_part=it.text, url_part=it.url, type=it.type)
"""
    project.write("app.py", app)
    project.run_script("import app")
    assert [each[2] for each in forgotten(project)] == [member] * bool(member)


@pytest.mark.parametrize(("faked", "shown"), [(3, 5), (4, 2)])
def test_many_rpcs_that_only_a_fake_stub_takes_are_one_gap_and_each_is_still_judged(project, faked, shown):
    names = [f"Call{number}" for number in range(5)]
    messages = "".join(f"message {each}Request {{ int32 n = 1; }}" for each in names)
    methods = "".join(f"rpc {each}({each}Request) returns ({each}Request);" for each in names)
    project.with_pb2(f'syntax = "proto3"; {messages} service Queue {{ {methods} }}')
    calls = "".join(f"def {each}(stub: 'QueueStub'): stub.{each}(pb.{each}Request(n=1))\n" for each in names)
    project.write("app.py", f"import shop_pb2 as pb\n{calls}")
    project.run_script("import app, unittest.mock as m\n" + "".join(f"app.{e}(m.Mock())\n" for e in names[:faked]))
    assert sum(each["kind"] == "rpc" for each in gaps(project)) == shown
    project.cli("check", "--update-baseline", "baseline.txt")
    assert (project.path / "baseline.txt").read_text().count("\nrpc ") == len(names)


@pytest.mark.parametrize(("copied", "forgotten_arms"), [("a", 0), ("abc", 3), ("abcde", 1)])
def test_a_copy_of_a_few_of_many_arms_is_written_for_those(project, copied, forgotten_arms):
    arms = " ".join(f"string {name} = {number};" for number, name in enumerate("abcdef", 4))
    schema = f"message Reply {{ string id = 1; string error = 2; string host = 3; oneof body {{ {arms} }} }}"
    keywords = ", ".join(f"{name}=it.{name}" for name in ("id", "error", "host", *copied))
    found = shown_after(project, schema, f"def copy(it: pb.Reply): return pb.Reply({keywords})", "copy(pb.Reply())")
    assert sum(kind == "field" for kind, _, _ in found) == forgotten_arms


def test_an_update_that_gives_the_name_is_not_expected_to_write_output_only_fields(project):
    fields = """
      // Identifier. Of the lease.
      string name = 1;
      int32 hours = 2; string owner = 3;
      // Output only.
      string state = 4;
    """
    app = "def update(name, hours, owner): return pb.Lease(name=name, hours=hours, owner=owner)"
    assert shown_after(project, f"message Lease {{ {fields} }}", app, "update('a', 1, 'b')") == []


@pytest.mark.parametrize(("unread", "shown"), [(4, 4), (5, 0)])
def test_code_that_reads_under_a_third_of_a_message_never_meant_the_rest(project, unread, shown):
    fields = "".join(f"int32 f{number} = {number + 1}; " for number in range(2 + unread))
    app = "def size(m): return m.f0 + m.f1"
    assert len(shown_after(project, f"message Row {{ {fields} }}", app, "size(pb.Row(f0=1, f1=2))")) == shown


def test_a_message_without_fields_is_not_said_to_be_unused(project):
    schema = "message Mode { enum Enum { ON = 0; } } message Ping {} message Row { int32 n = 1; } message Idle { int32 n = 1; }"
    found = shown_after(project, schema, "def row(n): return pb.Row(n=n)\ndef ping(): return pb.Ping()", "row(1)")
    assert found == [("message", "Idle", None)]


@pytest.mark.parametrize(
    ("body", "is_wrong"),
    [("self.m.x = n", True), ("self.m.y = n", False), ("self.m.x = self.m.y = n", False), ("self.m.label = n", False)],
)
def test_a_setter_that_writes_only_a_sibling_of_its_type_has_forgotten_its_field(project, body, is_wrong):
    app = f"class Point:\n    m: pb.Spot\n    def set_y(self, n): {body}"
    shown_after(project, "message Spot { int32 x = 1; int32 y = 2; string label = 3; }", app, "pb.Spot()")
    first = gaps(project)[0]
    assert (first["problem"] == "not written by its setter, which writes x") is is_wrong
    assert not is_wrong or (first["name"], first["sites"][0]["line"]) == ("Spot.y", 4)
    project.write("protocov.toml", '[[exclude]]\nfunction = "set_y"\nfield = "Spot.y"\nreason = "x stands in"')
    assert not any("setter" in each["problem"] for each in gaps(project))


def test_the_getters_of_one_class_are_listed_once_before_other_lines(project):
    getters = "".join(f"    def get_{name}(self): return self.m.{name}\n" for name in "xy")
    app = f"class Point:\n    m = pb.Spot()\n{getters}def label(m: pb.Spot): return m.label"
    schema = "message Spot { int32 x = 1; int32 y = 2; string label = 3; }"
    found = shown_after(project, schema, app, "Point().get_x(), Point().get_y()")
    assert [name for _, name, _ in found] == ["Spot.x", "Spot.label", "Spot.y"]


def test_a_helper_that_a_test_hands_an_empty_list_has_not_only_seen_that(project):
    app = "def copied(items): return items[: len(items)]\ndef ids(m): return copied(m.ids)"
    calls = "copied(pb.Box().ids), ids(pb.Box(ids=[1]))"
    assert shown_after(project, "message Box { repeated int32 ids = 1; }", app, calls) == []


def test_the_arms_that_a_line_names_by_a_variable_are_not_each_a_gap(project):
    schema = "message Cell { oneof it { int32 n = 1; string text = 2; bool flag = 3; } }"
    app = "def cell(arm, it): return pb.Cell(**{arm: it})\ndef value(m): return getattr(m, m.WhichOneof('it'))"
    assert shown_after(project, schema, app, "value(cell('n', 1)), value(cell('text', 'a'))") == []


@pytest.mark.parametrize(("imports", "is_shown"), [("http", False), ("grpc", True)])
def test_a_service_that_is_only_named_in_a_path_is_not_served_over_grpc(project, imports, is_shown):
    schema = "package shop; message Ask { int32 n = 1; } service Guide { rpc Visit(Ask) returns (Ask); }"
    app = f"import {imports}\nPATH = '/shop.Guide/Visit'\ndef ask(n): return pb.Ask(n=n)"
    assert (("rpc", "shop.Guide.Visit", None) in shown_after(project, schema, app, "ask(1)")) is is_shown


@pytest.mark.parametrize(
    ("helper", "is_forgotten"),
    [
        ("print(into.line)", True),
        ("setattr(into, name_of(spot), spot)", False),
        ("def fill(): into.line = spot\n    fill()", False),
        ("fill_all([into], spot)", False),
    ],
)
def test_a_sub_message_is_forgotten_only_if_its_helper_surely_leaves_it_alone(project, helper, is_forgotten):
    schema = (
        "message At { int32 line = 1; } message Rule { string id = 1; string owner = 2; int32 cents = 3; At spot = 4; }"
    )
    app = f"def place(spot, into):\n    {helper}\ndef write(id, owner, cents):\n"
    app += "    rule = pb.Rule(id=id, owner=owner, cents=cents)\n    place(1, rule.spot)"
    assert (("field", "Rule.spot", "write") in shown_after(project, schema, app, "pb.Rule(id='a')")) is is_forgotten


@pytest.mark.parametrize(
    "source",
    [
        "def renamed(it: pb.Summary, owner): return pb.Summary(id=it.id, owner=owner, cents=it.cents, gift_note=it.gift_note)",
        "def tidy(it: pb.Summary): it.owner = it.owner.strip(); it.cents = abs(it.cents); it.id = it.id.lower()",
        "def patch(it: pb.Summary, new: pb.Summary): it.owner = new.owner; it.cents = new.cents; it.gift_note = new.gift_note",
    ],
)
def test_a_function_that_changes_a_message_forgets_nothing_by_that(project, source):
    assert forgotten(record(project, source)) == []


@pytest.mark.parametrize(("more", "is_forgotten"), [("id=it.id, cents=it.cents, ", False), ("", True)])
def test_an_arm_is_left_to_a_function_that_is_alike_in_all_else(project, more, is_forgotten):
    project.with_pb2(
        'syntax = "proto3"; message Pay { string id = 1; int32 cents = 2; oneof by { string card = 3; string iban = 4; } }'
    )
    app = f"""
import shop_pb2
class Pay: id: str; cents: int; card: str; iban: str
def by_card(it: Pay): return shop_pb2.Pay(id=it.id, cents=it.cents, card=it.card)
def by_iban(it: Pay): return shop_pb2.Pay({more}iban=it.iban)"""
    project.write("app.py", app)
    project.run_script("import shop_pb2")
    assert forgotten(project) == [("by_card", "iban", "iban")] * is_forgotten


@pytest.mark.parametrize(("name", "is_shown"), [("error_text", False), ("text", True)])
def test_a_reply_is_not_expected_to_have_an_error_too(project, name, is_shown):
    project.with_pb2(
        f'syntax = "proto3"; message Reply {{ int32 a = 1; int32 b = 2; int32 c = 3; string {name} = 4; }}'
    )
    project.write("app.py", "import shop_pb2\ndef done(n): return shop_pb2.Reply(a=n, b=n, c=n)")
    project.run_script("import shop_pb2")
    assert forgotten(project) == [("done", name, None)] * is_shown


def test_a_mapper_is_said_to_forget_the_write_whether_or_not_it_ran(project):
    project.write("test_more.py", "import app\ndef test_widen(): app.widen(app.pb.Summary())")
    record(project, f"def widen(it: pb.Summary): return pb.Order({THREE.format('it')})\n")
    assert [each["name"] for each in gaps(project) if each["counterpart"]] == ["shop.Order.gift_note"]


def test_a_field_with_a_pasted_source_is_not_said_to_be_unwritten(project):
    record(project, f"def encode(it: Order): return pb.Summary({THREE.format('it')}, gift_note=it.owner)\n")
    assert gaps(project)[0]["problem"] == "given another field's value here, though app.Order has giftNote"


@pytest.mark.parametrize(
    "patch", ["mock.patch('app.pb')", "mock.patch.object(app.pb, 'Summary')", "mock.patch('app.key')"]
)
def test_a_write_that_ran_with_a_patched_class_is_not_simply_said_to_be_unreached(project, patch):
    project.write("test_more.py", f"import app\nfrom unittest import mock\n@{patch}\ndef test_key(_): app.key('a')")
    record(project, "def key(id): return pb.Summary(id=id)")
    [problem] = [each["problem"] for each in gaps(project) if each["function"] == "key"]
    assert problem == "no test reaches this write" + " with a real message" * ("key" not in patch)


def test_an_unreached_block_ranks_before_uncalled_logic_and_that_before_plain_copies(project):
    fields = " ".join(f"string f{number} = {number};" for number in range(1, 21))
    project.with_pb2(f'syntax = "proto3"; message Wide {{ {fields} }}')
    app = """
import shop_pb2
def plain(it: shop_pb2.Wide): return it.f1, it.f2, it.f3
def logic(it: shop_pb2.Wide): return it.f4 if it.f5 else it.f6
def called(it: shop_pb2.Wide):
    if not it.f7:
        return it.f8, it.f9, it.f10"""
    project.write("app.py", app)
    project.write("test_app.py", "import app\ndef test_it(): app.called(app.shop_pb2.Wide(f7='a'))")
    project.run(*PYTEST, env=QUICK)
    assert [each["function"] for each in gaps(project) if each["kind"] == "site"] == ["called", "logic", "plain"]


def test_an_arm_that_a_reader_asks_for_by_name_is_read(project):
    source = f"def decode(it: pb.Order): return Paid({THREE.format('it')}, card=it.card, is_free=it.WhichOneof('payment') == 'voucher')"
    record(
        project,
        "@dataclass\nclass Paid: id: str; owner: str; cents: int; card: str; is_free: bool; voucher: str\n" + source,
    )
    assert [each for each in forgotten(project) if each[2]] == []


def test_a_builder_that_logs_its_request_is_no_reader_of_it(project):
    project.write("test_more.py", "import app\ndef test_ask(): app.ask('a')")
    body = "it = pb.Summary(id=e, owner=e, cents=1, gift_note=e)\n    print(it.id, it.owner)"
    assert forgotten(record(project, f"def ask(e):\n    {body}")) == []


def test_two_services_with_modules_of_one_name_each_have_their_own_record(project):
    project.with_pb2(SCHEMA)
    for name, more in (("one", "; gift_note: str"), ("two", "")):
        project.write(f"{name}/src/app/__init__.py", "")
        project.write(f"{name}/src/app/models.py", f"class Sale: id: str; owner: str; cents: int{more}")
        source = f"def {name}(it: Sale): return shop_pb2.Summary({THREE.format('it')})"
        project.write(f"{name}/src/app/convert.py", f"import shop_pb2\nfrom .models import Sale\n{source}")
    project.run_script("import shop_pb2")
    assert [each for each in forgotten(project) if each[2]] == [("one", "gift_note", "gift_note")]


@pytest.mark.parametrize(("count", "shown"), [(3, 3), (4, 0)])
def test_many_enums_that_only_a_reflective_line_takes_are_folded(project, count, shown):
    enums = " ".join(f"enum E{at} {{ A{at} = 0; B{at} = 1; C{at} = 2; }}" for at in range(count))
    fields = " ".join(f"E{at} e{at} = {at + 1};" for at in range(count))
    project.with_pb2(f'syntax = "proto3"; {enums} message Tag {{ {fields} }}')
    project.write("app.py", "def put(it, name): setattr(it, name, 1)")
    project.write(
        "test_app.py",
        f"import app, shop_pb2\ndef test_it(): [app.put(shop_pb2.Tag(), f'e{{at}}') for at in range({count})]",
    )
    project.run(*PYTEST, env=QUICK)
    assert sum(each["kind"] == "enum_value" for each in gaps(project)) == shown


def test_a_converter_that_a_baseline_knows_stays_one_however_many_lines_it_loses(project):
    project.write("test_more.py", "import app\ndef test_it(): app.encode(app.Order('a', 'b', 1, 'c', etag='e'))")
    encoder = "def encode(it: Order): return pb.Order(id=it.id, card='c'{})\n"
    rest = ", owner=it.owner, cents=it.cents, gift_note=it.giftNote"
    record(project, encoder.format(", etag=it.etag" + rest))
    project.cli("combine", "-o", "old", *project.path.glob(".protocov/*.protocov"))
    project.cli("check", "--update-baseline", "baseline.txt")
    record(project, encoder.format(", etag=it.etag"))
    assert [each for each in forgotten(project) if each[0] == "encode"] == []
    for baseline in ("baseline.txt", "old"):
        named = {
            each.split()[3] for each in failures(project, "--baseline", baseline) if "in encode is missing" in each
        }
        assert named == {"shop.Order.owner", "shop.Order.cents", "shop.Order.gift_note"}
    assert "not written here" in project.cli("diff", "old").stdout
    project.cli("check", "--update-baseline", "baseline.txt")
    project.cli("check", "--baseline", "baseline.txt")


def test_a_decoder_that_logs_the_whole_message_has_not_carried_its_fields(project):
    logged = "print(json_format.MessageToDict(order), order.SerializeToString())"
    record(project, f"def decode(order: pb.Summary):\n    {logged}\n    return Order({THREE.format('order')})\n")
    assert ("decode", "gift_note", "giftNote") in forgotten(project)
