"""Whatever a converter does to a field of whatever shape, the audit gives a verdict, and blames no other field."""

import itertools
import random

from protocov.analytics.store.reader import read_run

HEAD = """syntax = "proto3";
import "google/protobuf/any.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
enum Size { SIZE_UNSPECIFIED = 0; SMALL = 1; LARGE = 2; HUGE = 3; }
message Part { string code = 1; int32 amount = 2; }
"""
WELL_KNOWN = [f"google.protobuf.{each}" for each in ("Any", "Duration", "Timestamp", "Value", "Int64Value")]
TYPES = ["string", "bytes", "sint64", "uint32", "double", "float", "bool", "Size", "Part", *WELL_KNOWN]
# The declaration, and how the reader takes its items out of the message and the writer gives them back.
SHAPES = [
    ("{} it = 2;", "[m.it] if has(m) else []", "items[0] if items else None"),
    ("optional {} it = 2;", "[m.it] if has(m) else []", "items[0] if items else None"),
    ("oneof one {{ {} it = 2; bool rival = 3; }}", "[m.it] if has(m) else []", "items[0] if items else None"),
    ("repeated {} it = 2;", "list(m.it)", "items"),
    ("map<string, {}> it = 2;", "[m.it[key] for key in sorted(m.it)]", "dict(zip(r.keys, items))"),
]
FAULTS = [
    "[]",
    "{0}[:1]",
    "{0}[::-1]",
    "{0} + {0}",
    "[each for each in {0} if each]",
    "[each for each in {0} if each in ('bold', b'bold', 1)]",
    "[type(each)() for each in {0}]",
    "[each for each in {0} if len(str(each)) % 2]",
    "[each for each in {0} if 1 / (len(str(each)) % 3)]",
]
CONVERTERS = """
import dataclasses, shop_pb2
def has(m): return any(field.name == "it" for field, _ in m.ListFields())
@dataclasses.dataclass
class Box:
    name: str
    it: list
    keys: list
def write(r: Box) -> shop_pb2.{message}:
    items = {written}
    return shop_pb2.{message}(name=r.name, it={given})
def read(m: shop_pb2.{message}) -> Box:
    items = {taken}
    return Box(m.name, {read}, sorted(m.it) if {is_map} else [])
"""


def test_a_fault_in_one_field_is_judged_and_blamed_on_no_other(project):
    everything = list(itertools.product(TYPES, SHAPES, FAULTS, (True, False)))
    cases = random.Random(0).sample(everything, 80)
    schema = HEAD
    for at, (kind, (declaration, taken, given), fault, is_the_writers) in enumerate(cases):
        schema += f"message Box{at} {{ string name = 1; {declaration.format(kind)} }}\n"
        written, read = (fault.format("r.it"), "items") if is_the_writers else ("r.it", fault.format("items"))
        parts = {"written": written, "read": read, "taken": taken, "given": given, "is_map": "map" in declaration}
        project.write(f"box{at}.py", CONVERTERS.format(message=f"Box{at}", **parts))
    project.with_pb2(schema).cli("audit", "-o", "a.protocov", status=1)
    verdicts = {each.message: each for each in read_run(project.path / "a.protocov").verdicts}
    for at, (kind, _, fault, is_the_writers) in enumerate(cases):
        verdict = verdicts[f"Box{at}"]
        assert verdict.status != "skipped", (cases[at], verdict.reason)
        lost = {each.field.partition(".")[0] for each in verdict.losses}
        assert lost <= {"it", "keys"}, cases[at]
        # A reader that looks at a sub-message and keeps nothing of it gets only a note.
        if fault == "[]" and (is_the_writers or kind != "Part"):
            assert "it" in lost, cases[at]
