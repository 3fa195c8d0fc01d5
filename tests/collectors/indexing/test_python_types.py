"""However Python spells a type, the sites read from the source are those that the runtime reports."""

import pytest

from stored_runs import marked_sites, sites_ran
from support import PYTHON

SCHEMA = """syntax = "proto3"; package shop;
message Spot { string street = 1; string zip = 2; }
message Card { string number = 1; }
message User {
  string name = 1; Spot home = 2; repeated Spot visits = 3; map<string, Spot> named = 4;
  oneof pays { Card card = 5; Spot counter = 6; }
}
service Guide { rpc Visit(Spot) returns (User); }
"""
# Each line ends with its sites. The script gives an argument by its name, and calls no function that begins with _.
APP = '''
import asyncio, collections, contextlib, dataclasses, itertools, typing as t
from protos import shop_pb2 as pb
T = t.TypeVar("T")
Bound = t.TypeVar("Bound", bound=pb.Spot)
Spots = list[pb.Spot]
Maybe = pb.Spot | None
Quoted: t.TypeAlias = "pb.Spot"
DEFAULT = pb.Spot()
KNOWN: dict[str, pb.Spot] = {"a": DEFAULT}

def alias_of_a_list(spots: Spots): return spots[0].zip  # read Spot.zip
def alias_of_a_union(spot: Maybe): return spot.zip  # read Spot.zip
def quoted_alias(spot: Quoted): return spot.zip  # read Spot.zip
def bound_variable(spot: Bound): return spot.zip  # read Spot.zip
def global_messages(): return DEFAULT.zip, KNOWN["a"].street  # read Spot.zip, read Spot.street
def given_a_class(cls: type[pb.Spot]): return cls(zip="z")  # write Spot.zip
def given_a_factory(cls: t.Callable[[], pb.Spot]): return cls().zip  # read Spot.zip
def of_its_own_class(spot: pb.Spot): return type(spot)(zip="z"), spot.__class__(street="s")  # write Spot.zip, write Spot.street

def _parse(cls: type[T], data) -> T: return cls.FromString(data)
def _retry(call: t.Callable[..., T], *arguments) -> T: return call(*arguments)
def _merged(message, data):
    message.MergeFromString(data)
    return message
def generic_class(): return _parse(pb.Spot, b"").zip  # read Spot.zip
def generic_call(stub): return _retry(stub.Visit, DEFAULT).name  # read User.name
def returned_argument(): return _merged(pb.Spot(), b"").zip  # read Spot.zip

def with_call(stub):
    user, call = stub.Visit.with_call(DEFAULT)
    return user.name  # read User.name
def future(stub): return stub.Visit.future(DEFAULT).result().name  # read User.name
async def awaited(stub):
    user, _ = await asyncio.gather(asyncio.wait_for(asyncio.to_thread(stub.Visit, DEFAULT), 9), asyncio.sleep(0))
    return user.name  # read User.name

def sorted_by(spots: Spots): return sorted(spots, key=lambda each: each.zip)  # read Spot.zip
def largest(spots: Spots): return max(filter(None, spots), key=str).zip  # read Spot.zip
def chained(spots: Spots): return [each.zip for each in itertools.chain(spots + spots, [*spots])]  # read Spot.zip
def unpacked(spots: Spots):
    first, *_ = spots
    return first.zip  # read Spot.zip
def queued(spots: Spots): return collections.deque(spots).popleft().zip  # read Spot.zip
def copied_map(user: pb.User): return dict(user.named)["a"].zip  # read User.named, read Spot.zip
@contextlib.contextmanager
def _opened():
    yield from [pb.Spot()]
def managed():
    with _opened() as spot:
        spot.zip = "z"  # write Spot.zip

def guarded(spot):
    if not isinstance(spot, pb.Spot):
        raise TypeError
    return spot.zip  # read Spot.zip
def asserted(spot):
    assert isinstance(spot, pb.Spot)
    return spot.zip  # read Spot.zip
def conditional(spot): return spot.zip if type(spot) is pb.Spot else spot.code  # read Spot.zip
def conjoined(spot): return isinstance(spot, pb.Spot) and spot.zip  # read Spot.zip
def ruled_out(spot: str | bytes | pb.Spot):
    if isinstance(spot, str):
        return spot.zip
    if isinstance(spot, bytes):
        spot = pb.Spot.FromString(spot)
    return spot.street  # read Spot.street
def still_a_list(spots: Spots):
    assert isinstance(spots, list)
    return spots[0].zip  # read Spot.zip
def matched(user):
    match user:
        case pb.User(home=home) as same:  # read User.home
            return home.zip, same.name  # read Spot.zip, read User.name

class Codec:
    message_class = pb.Spot
    def decode(self): return self.message_class.FromString(b"").zip  # read Spot.zip
class Wrapper(t.Generic[T]):
    def __init__(self, message: T): self.message = message
    def get(self) -> T: return self.message
class Stop(Wrapper[pb.Spot]):
    def label(self): return self.message.zip, self.get().street  # read Spot.zip, read Spot.street
class Untyped:
    def __init__(self, message):
        self.message = message
    def label(self): return self.message.zip  # read Spot.zip
class Early:
    def __init__(self):
        self.message = pb.Spot()
        self.fill()
    def fill(self): self.message.zip = "z"  # write Spot.zip
@dataclasses.dataclass
class Late:
    def __post_init__(self): self.message = pb.Spot()
    def label(self): return self.message.zip  # read Spot.zip
def late(stub): return Late().label(), stub.Visit(request=DEFAULT).name  # read User.name
def classes(spot: pb.Spot): return Codec().decode(), Stop(spot).label(), Untyped(spot).label(), Early()

def _innermost(_, spot): return spot.zip  # read Spot.zip
def _inner(spots): return [_innermost(1, spot=each) for each in spots]
def from_callers(user: pb.User): return _inner(user.visits)  # read User.visits
def sphinx(spot):
    """:param shop_pb2.Spot spot: The place."""
    return spot.zip  # read Spot.zip
def google(spot):
    """Returns the code.

    Args:
        spot (pb.Spot): The place.
    """
    return spot.zip  # read Spot.zip
'''
CALLS = """
import asyncio, inspect, types, app
from protos import shop_pb2 as pb
spot = pb.Spot(street="s", zip="z")
user = pb.User(name="n", home=spot, visits=[spot], named={"a": spot}, card={"number": "1"})
def visit(request): return user
visit.with_call, visit.future = lambda _: (user, None), lambda _: types.SimpleNamespace(result=lambda: user)
given = dict(spot=spot, spots=[spot], user=user, cls=pb.Spot, stub=types.SimpleNamespace(Visit=visit))
for name, function in inspect.getmembers(app, inspect.isfunction):
    if not name.startswith("_"):
        result = function(*map(given.get, inspect.signature(function).parameters))
        inspect.iscoroutine(result) and asyncio.run(result)
"""


def read(project, app):
    project.with_pb2(SCHEMA).write("app.py", app)
    project.run_script("import shop_pb2")
    return sites_ran(project)


@pytest.mark.parametrize("ran", [False, True], ids=["read", "traced"])
def test_the_same_sites_are_found_whether_or_not_they_run(project, ran):
    project.with_pb2(SCHEMA).write("app.py", APP)
    project.write(
        "protos/__init__.py", "try:\n    from older import shop_pb2\nexcept ImportError:\n    import shop_pb2"
    )
    project.write("test_calls.py", CALLS if ran else "import shop_pb2")
    project.run(PYTHON, "test_calls.py")
    assert sites_ran(project) == dict.fromkeys(marked_sites(APP), ran)


def test_the_name_of_an_arm_tells_the_type_of_its_value(project):
    app = """
import shop_pb2 as pb
def describe(user: pb.User):
    name = user.WhichOneof("pays")
    value = getattr(user, name)
    if name == "card":
        return value.number  # read Card.number
    match name:
        case "counter":
            return value.zip, getattr(user, name).street  # read Spot.zip, read Spot.street
    return value.zip
"""
    assert read(project, app).keys() == marked_sites(app)


def test_the_syntax_of_newer_pythons_has_types_too(project):
    if project.shell(PYTHON, "-c", "import sys; print(sys.version_info >= (3, 12))").stdout.strip() == "False":
        pytest.skip("the measured Python has no type parameters")
    app = """
import shop_pb2 as pb
type Spots = list[pb.Spot]
def first[T](items: list[T]) -> T: return items[0]
def label(spots: Spots): return first(spots).zip  # read Spot.zip
"""
    assert read(project, app).keys() == marked_sites(app)


UNSURE = {
    "two_messages": "def label(it): return it.zip\ndef use(): label(pb.Spot()), label(pb.User())",
    "a_record_too": "class Place: zip = ''\ndef label(it): return it.zip\ndef use(): label(pb.Spot()), label(Place())",
    "used_as_another": "def label(it): return it.zip or it.code\ndef use(): label(pb.Spot())",
    "decorated": "@with_session\ndef label(session, it=None): return session.zip\ndef use(): label(pb.Spot())",
    "after_a_star": "def label(a, b, c=0): return b.zip\ndef use(more): label(*more, pb.Spot())",
    "wrong_docstring": "def label(it):\n    ':param pb.Spot it: The place.'\n    return it.zip, it.code",
    "any_is_no_variable": "def same(it: t.Any) -> t.Any: return load(it)\ndef use(): return same(pb.Spot()).zip",
    "method_like_a_builtin": "def use(link): return link.wait_for(pb.Spot()).zip",
    "named_for_an_rpc": "def use(client): return client.Visit(zip='z').name, client.Visit('z').name",
    "unknown_wrapper": "def use(stub, call): return call(stub.Visit, 1).name",
    "guard_that_goes_on": "def use(it):\n    if not isinstance(it, pb.Spot): print(it)\n    return it.zip",
    "after_a_condition": "def use(it): return isinstance(it, pb.Spot) and 1, it.zip",
    "one_of_two": "def use(it):\n    if isinstance(it, pb.Spot) or it: return it.zip",
    "union_not_ruled_out": "def use(it: pb.Spot | str | bytes):\n    if isinstance(it, str): return\n    return it.zip",
}


@pytest.mark.parametrize("name", UNSURE)
def test_nothing_is_claimed_of_a_type_that_is_unsure(project, name):
    assert read(project, f"import typing as t\nimport shop_pb2 as pb\n{UNSURE[name]}") == {}


def test_rpcs_of_one_name_are_told_apart_by_their_service_or_their_request(project):
    app = """
import shop_pb2 as pb, shop_pb2_grpc as rpc
class Spots(rpc.GuideServicer):
    def Visit(self, request, context): return request.zip  # read Spot.zip
class Cards(rpc.BankServicer):
    def Visit(self, request, context): return request.number  # read Card.number
def by_stub(stub: rpc.BankStub, request): return stub.Visit(request).street  # read Spot.street
def by_request(stub): return stub.Visit(pb.Spot()).name  # read User.name
def by_neither(stub, request): return stub.Visit(request).name
"""
    project.with_pb2(SCHEMA + "service Bank { rpc Visit(Card) returns (Spot); }").write("app.py", app)
    project.run_script("import shop_pb2")
    assert sites_ran(project) == dict.fromkeys(marked_sites(app), False)


@pytest.mark.parametrize("export", ["from shop_pb2 import Spot as Place", "import shop_pb2\nPlace = shop_pb2.Spot"])
def test_a_message_has_sites_under_the_name_that_another_module_gives_it(project, export):
    app = "from names import Place\ndef make(): return Place(zip='z')  # write Spot.zip"
    project.write("names.py", export)
    assert read(project, app) == dict.fromkeys(marked_sites(app), False)


@pytest.mark.parametrize("start", ["from names import *", "import importlib\npb = importlib.import_module('shop_pb2')"])
def test_a_module_of_messages_is_found_however_it_is_imported(project, start):
    app = f"{start}\ndef make(): return pb.Spot(zip='z')  # write Spot.zip"
    project.write("names.py", "import shop_pb2 as pb")
    assert read(project, app) == dict.fromkeys(marked_sites(app), False)


@pytest.mark.parametrize(
    ("header", "is_generated"),
    [
        ("# Code generated by a tool. DO NOT EDIT.", True),
        ("# This file was automatically generated.", True),
        ("# DO NOT EDIT!", True),
        ("# Do not edit: it is generated from shop.proto", True),
        ("# Do not edit without asking the payments team.", False),
        ("# Wraps the classes generated by protoc.", False),
        ('"""Helpers. Do not edit the generated code."""', False),
    ],
)
def test_only_a_header_that_says_so_of_its_own_file_makes_it_generated(project, header, is_generated):
    assert bool(read(project, f"{header}\nimport shop_pb2\ndef make(): shop_pb2.Spot(zip='z')")) is not is_generated
