"""Seeded projects with a schema, converters, a service and tests, and the edits that people make to them."""

import copy
import random
import subprocess
from dataclasses import dataclass, field

SHAPES = {
    "text": ("string {name} = {number};", "'x'"),
    "count": ("int32 {name} = {number};", "7"),
    "list": ("repeated string {name} = {number};", "['x']"),
    "map": ("map<string, Colour> {name} = {number};", "{'k': 1}"),
    "colour": ("Colour {name} = {number};", "1"),
}
READS = {"list": "list({})", "map": "dict({})"}


@dataclass
class Member:
    name: str
    shape: str
    is_handled: bool = True  # by the converters, and so by their tests
    is_asserted: bool = True
    is_written: bool = True


@dataclass
class Plan:
    messages: dict[str, list[Member]]  # the first holds the others
    colours: list[str] = field(default_factory=lambda: ["COLOUR_UNSPECIFIED", "RED"])
    arms: list[str] = field(default_factory=lambda: ["card"])
    rpcs: list[str] = field(default_factory=lambda: ["Place"])
    has_second_file: bool = False
    # These change how it is written, and nothing that it does.
    module: str = "convert"
    encoder: str = "encode"
    test_prefix: str = "test"
    is_wrapped: bool = False
    is_reversed: bool = False

    def members(self):
        return [member for members in self.messages.values() for member in members]


def plan_of(seed):
    """Some fields start out unasserted or unhandled, so that the baseline has something to accept."""
    chance = random.Random(seed)

    def member(name, is_sound):
        is_handled = is_sound or chance.random() < 0.7
        return Member(name, chance.choice(list(SHAPES)), is_handled, is_sound or chance.random() < 0.5)

    names = ["Order", "Part"]
    plan = Plan(
        {each: [member(f"{each.lower()}_{at}", at < 2) for at in range(chance.randint(3, 4))] for each in names}
    )
    plan.messages["Part"].append(Member("part_colours", "map"))
    plan.colours += ["GREEN"] * chance.randint(0, 1)
    plan.arms += ["cash"] * chance.randint(0, 1)
    plan.rpcs += ["Find"] * chance.randint(0, 1)
    return plan


def _sound(plan, chance):
    return chance.choice([each for each in plan.members() if each.is_handled and each.is_asserted])


def _new_field(plan, chance):
    chance.choice(list(plan.messages.values())).append(Member("fresh", chance.choice(list(SHAPES)), is_handled=False))
    return "fresh"


def _dropped_write(plan, chance):
    """With its assertion, or a failing test would do the gate's job."""
    member = _sound(plan, chance)
    member.is_written = member.is_asserted = False
    return member.name


def _deleted_assertion(plan, chance):
    member = _sound(plan, chance)
    member.is_asserted = False
    return member.name


def _appending(attribute, name):
    return lambda plan, _: getattr(plan, attribute).append(name) or name


def _setting(attribute, value, named=""):
    return lambda plan, _: setattr(plan, attribute, value) or named


# Each returns the name that the gate must give.
HARMFUL = {
    "new field": _new_field,
    "new value": _appending("colours", "MAUVE"),
    "new arm": _appending("arms", "voucher"),
    "new rpc": _appending("rpcs", "Cancel"),
    "new file": _setting("has_second_file", True, "Refund"),
    "dropped write": _dropped_write,
    "deleted assertion": _deleted_assertion,
}
HARMLESS = {
    "moved to another module": _setting("module", "codec"),
    "function renamed": _setting("encoder", "pack"),
    "reformatted": _setting("is_wrapped", True),
    "tests renamed": _setting("test_prefix", "test_that"),
    "all reordered": _setting("is_reversed", True),
}


def edited(plan, edit, seed):
    changed = copy.deepcopy(plan)
    return changed, edit(changed, random.Random(seed))


def write_project(project, plan):
    for old in project.path.glob("*.py"):
        old.unlink()
    project.write("shop.proto", _schema(plan))
    project.protoc("--python_out=.", "--grpc_python_out=.", "shop.proto")
    project.write(f"{plan.module}.py", _converters(plan))
    project.write("test_shop.py", _tests(plan))
    if plan.has_second_file:
        project.write("refund.proto", 'syntax = "proto3"; package shop; message Refund { int64 cents = 1; }')
        project.protoc("--python_out=.", "refund.proto")
        project.write("refunds.py", "import refund_pb2\ndef pay(cents): return refund_pb2.Refund(cents=cents)\n")


def commit_all(project):
    git = "git -c user.name=a -c user.email=a@example.com"
    script = f"git init -qb main; git add .; {git} commit -qm a; git checkout -qb change"
    subprocess.run(["sh", "-ec", script], cwd=project.path, check=True)


def _in_order(plan, parts):
    return parts[::-1] if plan.is_reversed else parts


def _schema(plan):
    values = " ".join(f"{name} = {number};" for number, name in enumerate(plan.colours))
    arms = " ".join(f"string {name} = {number};" for number, name in enumerate(plan.arms, 50))
    rpcs = " ".join(f"rpc {name}(Order) returns (Part);" for name in plan.rpcs)
    parts = [f"enum Colour {{ {values} }}", f"service Shop {{ {rpcs} }}"]
    for name, members in plan.messages.items():
        lines = [SHAPES[each.shape][0].format(name=each.name, number=at) for at, each in enumerate(members, 1)]
        lines += [f"oneof payment {{ {arms} }}", "map<string, Part> parts = 40;"] * (name == "Order")
        parts.append("\n".join([f"message {name} {{", *_in_order(plan, lines), "}"]))
    return "\n".join(['syntax = "proto3"; package shop;', *_in_order(plan, parts)])


def _converters(plan):
    gap, parts = "\n        " if plan.is_wrapped else " ", []
    for name, members in plan.messages.items():
        handled = [each for each in members if each.is_handled]
        writes = [f"{each.name}=record['{each.name}']," for each in handled if each.is_written]
        reads = [f"'{each.name}': {READS.get(each.shape, '{}').format('message.' + each.name)}," for each in handled]
        if name == "Order":
            writes += ["card='c',", f"parts={{'p': {plan.encoder}_part(record)}},"]
            reads += ["'card': message.card,", "**decode_part(message.parts['p']),"]
        for function, argument, value in (
            (plan.encoder, "record", f"shop_pb2.{name}({gap}{gap.join(_in_order(plan, writes))})"),
            ("decode", "message", f"{{{gap}{gap.join(_in_order(plan, reads))}}}"),
        ):
            parts.append(f"def {function}_{name.lower()}({argument}):\n    return {value}\n")
    parts.append(
        "class Shop(shop_pb2_grpc.ShopServicer):\n    def Place(self, order, context):\n        return shop_pb2.Part()\n"
    )
    return "\n".join(["import shop_pb2, shop_pb2_grpc\n", *_in_order(plan, parts)])


def _tests(plan):
    handled = [each for each in plan.members() if each.is_handled]
    record = ", ".join(f"'{each.name}': {SHAPES[each.shape][1]}" for each in handled)
    checks = [f"    assert back['{each.name}'] == RECORD['{each.name}']\n" for each in handled if each.is_asserted]
    trip = f"    back = app.decode_order(app.{plan.encoder}_order(RECORD))\n    assert back['card'] == 'c'\n"
    tests = [
        f"def {plan.test_prefix}_round_trip():\n{trip}{''.join(_in_order(plan, checks))}",
        f"def {plan.test_prefix}_place():\n    assert app.Shop().Place(shop_pb2.Order(), None) is not None\n",
    ]
    return "\n".join([f"import shop_pb2, {plan.module} as app\nRECORD = {{{record}}}\n", *_in_order(plan, tests)])
