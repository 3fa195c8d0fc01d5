"""A line is said to misuse a field exactly if the protobuf runtime refuses it, or cannot tell what it asks."""

import json
import sys

import pytest

from protocov.analytics.model.verdicts import Difference, Verdict
from stored_runs import as_if_audited, failures, gaps
from support import Project

SCHEMA = """syntax = "proto3"; package shop;
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Address { string zip = 1; repeated string lines = 2; }
message Order {
  enum Speed { slow = 0; fast = 1; }
  string id = 1; optional int32 cents = 2; Address address = 3; repeated string tags = 4;
  repeated Address stops = 5; map<string, int32> counts = 6; Speed speed = 7;
  google.protobuf.Timestamp placed = 8; google.protobuf.Duration wait = 9; google.protobuf.Struct extra = 10;
  google.protobuf.ListValue row = 11; google.protobuf.Int32Value tip = 12; google.protobuf.Any detail = 13;
  oneof payment { string card = 14; Address pickup = 15; }
  map<string, Address> depots = 16;
}
"""
PREAMBLE = """
import contextlib, datetime
import shop_pb2 as pb
from google.protobuf import any_pb2, struct_pb2, timestamp_pb2, wrappers_pb2
NOW = datetime.datetime(2020, 1, 2)
def convert(value): return value
def placed(message: pb.Order) -> pb.Order: return message
"""
# The likeliest value for each name, of which the last three are no fields.
VALUES = {
    "id": "'a'",
    "cents": "1",
    "address": "pb.Address()",
    "tags": "['a']",
    "stops": "[]",
    "counts": "{'a': 1}",
    "speed": "1",
    "placed": "NOW",
    "wait": "NOW - NOW",
    "extra": "{'a': 1}",
    "row": "[1]",
    "tip": "wrappers_pb2.Int32Value()",
    "detail": "any_pb2.Any()",
    "card": "'a'",
    "pickup": "pb.Address()",
    "payment": "1",
    "note": "1",
    "adress": "1",
}
STATEMENTS = {
    "assign": "order.{0} = {1}",
    "copy": "order.{0} = pb.Order().{0}",
    "erase": "order.{0} = None",
    "keyword": "pb.Order({0}={1})",
    "read": "order.{0}",
    "has": "order.HasField('{0}')",
    "clear": "order.ClearField('{0}')",
    "which": "order.WhichOneof('{0}')",
}
# It prints what each function makes of an empty order.
RUNTIME = """
import app, json, sys
def outcome(name, order):
    try:
        return getattr(app, name)(order)
    except (AttributeError, TypeError, ValueError):
        return "raises"
print(json.dumps({name: outcome(name, app.pb.Order()) for name in sys.argv[1:]}))
"""
WRONG = {
    "converted": ("return convert(order.address) if order.address else None", "address", "true even when"),
    "kept": ("if order.address:\n    print(address=convert(order.address))", "address", "true even when"),
    "refused": ("if not order.address:\n    raise ValueError()", "address", "true even when"),
    "fallback": ("return order.address or None", "address", "true even when"),
    "dispatched": ("if order.id and order.pickup:\n    return 'pickup'", "pickup", "true even when"),
    "filtered": ("return [each.id for each in [order] if each.pickup]", "pickup", "true even when"),
    "dated": ("return order.placed.ToDatetime() if order.placed else ''", "placed", "true even when"),
    "wrapped": ("if order.tip:\n    return order.tip.value", "tip", "true even when"),
    "optional": ("if order.cents is not None:\n    return order.cents", "cents", "never None"),
    "asked": ("return order.address is not None", "address", "never None"),
    "required": ("if order.id is None:\n    raise ValueError()", "id", "never None"),
    "stamped": ("return pb.Order(placed=timestamp_pb2.Timestamp().FromDatetime(NOW))", "placed", "stays unset"),
    "updated": ("return pb.Order(extra=struct_pb2.Struct().update({'a': 1}))", "extra", "stays unset"),
    "compared": ("return order.WhichOneof('payment') == 'cards'", "cards", "no such arm"),
    "listed": ("arm = order.WhichOneof('payment')\nreturn arm in ('card', 'id')", "id", "no such arm"),
    "matched": ("match order.WhichOneof('payment'):\n    case 'card' | 'cash': pass", "cash", "no such arm"),
    "swallowed": (
        "try:\n    order.id = 'a'\n    order.tags = []\nexcept Exception:\n    pass",
        "tags",
        "cannot be assigned",
    ),
    "misspelled": ("return order.adress", "adress", "(the schema has address)"),
    "held": ("address = order.address\nif address is None:\n    raise ValueError()", "address", "never None"),
    "added_to": ("order.tags += ['a']", "tags", "cannot be assigned"),
    "unwrapped_never": ("return order.tip == 5", "tip", "never equals"),
    "spread": (
        "keywords = {'id': 'a'}\nkeywords['order_by'] = 'id'\npb.Order(**keywords)",
        "order_by",
        "no such field",
    ),
    "appended": ("if order.address:\n    order.stops.append(order.address)", "address", "true even when"),
    "beside_a_probe": ("if hasattr(NOW, 'year'):\n    order.tags = []", "tags", "cannot be assigned"),
    "endless": ("while order.pickup:\n    order = convert(order)", "pickup", "true even when"),
    "sometimes_none": ("order.cents = 1 if order.id else None", "cents", "assigned None"),
}
SOUND = {
    "reaching": "return order.address.zip if order.address else ''",
    "chained": "return 1 if order.address and order.address.zip else None",
    "looping": "if order.address:\n    for line in order.address.lines: print(line)",
    "skipping": "if not order.address:\n    return []\nreturn list(order.address.lines)",
    "redundant": "return convert(order.address) if order.HasField('address') and order.address else None",
    "by_arm": "if order.WhichOneof('payment') == 'pickup':\n    return order.pickup or None",
    "with_a_length": "return dict(order.extra) if order.extra else None",
    "lists": "return list(order.stops) if order.stops else None",
    "text": "return order.id or None",
    "defaulted": "return order.address or pb.Address()",
    "unwrapped": "return order.tip.value if order.tip is not None else 0",
    "for_the_type_checker": "assert order.address is not None",
    "probed": "return order.id, hasattr(order, 'note') and order.note",
    "expected": "try:\n    return order.id, order.note\nexcept AttributeError:\n    pass",
    "suppressed": "with contextlib.suppress(ValueError):\n    order.HasField('id')",
    "enum_value": "return order.id, order.fast",
    "own_oneof": "return order.id, order.WhichOneof('_cents')",
    "wrongly_annotated": "return order.zip, order.lines",
    "mostly_another": "return order.id, order.zip, order.lines",
    "factory": "return pb.Order(placed=Times.FromDatetime(NOW))",
    "held_or_not": "address = None\nif order.id:\n    address = order.address\nreturn convert(address) if address else None",
    "remembered": "global last\nwhile order.id:\n    if last is None:\n        last = order.cents",
    "rebound_in_a_loop": "it = pb.Order()\nfor turn in range(2):\n    print(it.zip if turn else it.id)\n"
    "    it = pb.Address()",
    "rebound_inside": "it = pb.Order()\ndef swap():\n    nonlocal it\n    it = pb.Address()\nswap()\nreturn it.zip",
    "two_spellings": "return order.WhichOneof('payment') in {'pick_up', 'pickup'}",
    "visited": "if order.address:\n    convert(order.address)",
    "some_names": "pb.Order(**{name: 'a' for name in ('id', 'other') if convert(name)})",
    "older_name": "if hasattr(order, 'id'):\n    order.id = 'a'\nelse:\n    order.number = 'a'",
    "older_type": "if isinstance(order.pickup, int):\n    order.pickup = 1\nelse:\n    order.pickup.zip = 'z'",
    "stood_in": "return order.address if order.address else pb.Address()",
    "caught": "try:\n    return order.HasField('id')\nexcept Exception:\n    return order.id != ''",
    "refusal_tested": "with pytest.raises(ValueError):\n    pb.Order(gift=1)",
    "by_descriptor": "if 'bonus' in pb.Order.DESCRIPTOR.fields_by_name:\n    pb.Order(bonus=1)",
    "own_arm": "return order.WhichOneof('_cents') == 'cents'",
    "ruled_out": "if isinstance(order, pb.Order):\n    return order.id\nreturn order.reason",
    "like_a_field": "order.address = 'a'\norder.reason = 'r'",
    "loosely_annotated": "placed(order.address).zip = placed(order.address).lines[0] + placed(order).id",
    "reflective": "for name in ('id', 'tags'):\n    if name == 'id': setattr(order, name, 'a')",
}


def app_of(bodies):
    indented = {name: body.replace("\n", "\n    ") for name, body in bodies.items()}
    return PREAMBLE + "".join(f"def {name}(order: pb.Order):\n    {body}\n" for name, body in indented.items())


def recorded(project, bodies, *options):
    project.write("app.py", app_of(bodies))
    project.run_script("import app", options=options)
    return project


def misuses(project, *arguments):
    return [each for each in gaps(project, "--limit", "0", *arguments) if each["kind"] == "misuse"]


def outcomes(project, names):
    return json.loads(project.shell(sys.executable, "-c", RUNTIME, *names).stdout)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("misuses")).with_pb2(SCHEMA)
    recorded(project, {name: body for name, (body, _, _) in WRONG.items()} | SOUND)
    return misuses(project)


def test_a_line_is_said_to_raise_exactly_if_the_runtime_refuses_it(project):
    bodies = {
        f"{verb}_{name}": f"order.id\n{statement.format(name, value)}"
        for verb, statement in STATEMENTS.items()
        for name, value in VALUES.items()
    }
    items = {"tags": "'a'", "stops": "pb.Address()", "counts": "1", "depots": "pb.Address()", "extra": "1"}
    for name, value in items.items():
        key = "'a'" if name in ("counts", "depots", "extra") else 0
        bodies[f"item_{name}"] = f"order = pb.Order(tags=['a'], stops=[{{}}])\norder.{name}[{key}] = {value}"
    recorded(project.with_pb2(SCHEMA), bodies)
    refused = {name for name, outcome in outcomes(project, bodies).items() if outcome == "raises"}
    assert {each["function"] for each in misuses(project)} == refused and len(bodies) > len(refused) > 50


def test_a_field_is_said_to_be_always_true_exactly_if_the_runtime_takes_an_unset_one_for_true(project):
    bodies = {name: f"return 'set' if order.{name} else None" for name in list(VALUES)[:-3]}
    recorded(project.with_pb2(SCHEMA), bodies)
    blind = {name for name, outcome in outcomes(project, bodies).items() if outcome == "set"}
    assert {each["function"] for each in misuses(project)} == blind and "address" in blind


@pytest.mark.parametrize("function", WRONG)
def test_a_misuse_is_named_in_its_function(found, function):
    _, name, problem = WRONG[function]
    (gap,) = [each for each in found if each["function"] == function]
    assert gap["name"] == f"shop.Order.{name}" and problem in gap["problem"]


def test_harmless_and_doubtful_lines_are_left_alone_and_sure_harm_is_first(found):
    assert {each["function"] for each in found} == set(WRONG)
    is_blind = [each["problem"].startswith(("true", "never")) for each in found]
    assert is_blind == sorted(is_blind)
    order = [each["function"] for each in found]
    assert max(map(order.index, ("dated", "dispatched", "asked"))) < order.index("converted")


def test_nothing_is_claimed_of_a_type_that_the_tracer_has_refuted(project):
    project.with_pb2(SCHEMA).write("app.py", app_of({"fill": "if order.zip:\n    order.id, order.tags, order.lines"}))
    for call, expected in (("", 1), ("app.fill(app.pb.Address())", 0)):
        project.run_script(f"import app; {call}")
        assert len(misuses(project)) == expected


def test_the_misuses_of_one_function_are_one_gap_with_each_line(project):
    recorded(project.with_pb2(SCHEMA), {"fill": "order.tags = []\norder.address.lines = []"})
    (gap,) = misuses(project)
    lines = (project.path / "app.py").read_text().splitlines()
    assert gap["items"] == ["shop.Order.tags", "shop.Address.lines"]
    assert [lines[each["line"] - 1].strip() for each in gap["sites"]] == ["order.tags = []", "order.address.lines = []"]


def test_a_baseline_accepts_a_misuse_wherever_it_moves_and_fails_on_a_new_one_that_tests_reach(project):
    def record(bodies):
        project.write("app.py", app_of(bodies))
        calls = "; ".join(f"app.{name}(app.pb.Order(address={{'zip': 'z'}}, pickup={{'zip': 'z'}}))" for name in bodies)
        project.run_script(f"import app; {calls}")

    project.with_pb2(SCHEMA)
    record({"old": "order.pickup.zip\nreturn order.address or None"})
    project.cli("check", "--update-baseline", "baseline.txt")
    record({"renamed": "order.pickup.zip\nreturn order.address or None"})
    assert failures(project, "--baseline", "baseline.txt", status=0) == []
    record({"renamed": "order.pickup.zip\norder.pickup or None\nreturn order.address or None"})
    (failure,) = failures(project, "--baseline", "baseline.txt")
    assert failure.startswith("shop.Order.pickup is misused") and "Ask HasField" in failure and "app.py:9" in failure


@pytest.mark.parametrize("exclusion", ["function = 'wrong'", "file = 'app.py'", "field = 'shop.Order.note'"])
def test_an_exclusion_takes_out_a_misuse_even_of_a_name_that_is_no_field(project, exclusion):
    recorded(project.with_pb2(SCHEMA), {"wrong": "pb.Order(note='n')"})
    assert "pb.Order(note='n')" in project.cli("gaps").stdout
    project.write("protocov.toml", f"[[exclude]]\n{exclusion}\nreason = 'for the next schema'\n")
    assert misuses(project) == [] and "matches nothing" not in project.cli("gaps").stderr


def test_a_misuse_that_a_loss_proves_is_folded(project):
    recorded(
        project.with_pb2(SCHEMA),
        {"proven": "return order.address or None", "raising": "order.address = 1"},
        "-o",
        "run",
    )
    loss = Difference("address", "changed", "None", "{}", declared="shop.Order.address")
    as_if_audited(project.path / "run", Verdict("shop.Order", "Order", "failed", findings=(loss,)))
    assert [each["function"] for each in misuses(project, "run")] == ["raising"]


def test_combined_runs_keep_each_misuse_once(project):
    for name in ("one", "two"):
        recorded(project.with_pb2(SCHEMA), {"wrong": "order.tags = []"}, "-o", name)
    project.cli("combine", "one", "two", "-o", "both")
    assert misuses(project, "both") == misuses(project, "one") != []
