"""Classes from the installed protoc and javac: against javap, in each style of converter, and damaged."""

import os
import random
import re
import shutil
import zipfile
from contextlib import suppress

import pytest

from jvm import RUNTIME, javac, require_java
from protocov.collectors.indexing.jvm import class_path
from protocov.collectors.indexing.jvm.class_file import DAMAGE, ClassFile, Unreadable
from protocov.collectors.indexing.jvm.functions import functions_of
from stored_runs import gaps
from support import Project

pytestmark = pytest.mark.xdist_group("classes")
SCHEMA = """syntax = "proto2"; package shop; option java_outer_classname = "Protos";
message Order { optional string id = 1; optional string owner = 2; optional int64 cents = 3; optional string giftNote = 4;
  optional string legacy = 5 [deprecated = true]; }
message Summary { optional string id = 1; optional string owner = 2; optional int64 cents = 3; optional string giftNote = 4; }
message Odd { optional string class = 1; repeated int32 item = 2; optional int32 item_count = 3; optional Order from = 4; }
"""
THREE = "Order.newBuilder().setId({0}).setOwner({1}).setCents({2})"
OF_BEAN, OF_ORDER = (
    THREE.format("it.getId()", "it.getOwner()", "it.getCents()"),
    "it.getId(), it.getOwner(), it.getCents()",
)
APP = f"""
package app;
import shop.Protos.*;
class Bean {{
  private String id, owner, giftNote; private long cents;
  Bean() {{}}
  Bean(String id, String owner, long cents, String giftNote) {{ this.id = id; this.owner = owner; this.cents = cents; this.giftNote = giftNote; }}
  String getId() {{ return id; }} String getOwner() {{ return owner; }} long getCents() {{ return cents; }} String getGiftNote() {{ return giftNote; }}
  void setId(String it) {{ id = it; }} void setOwner(String it) {{ owner = it; }} void setCents(long it) {{ cents = it; }}
}}
interface Value {{ String id(); String owner(); long cents(); String giftNote(); }}
class Forgets {{
  Order encoder(Bean it) {{ return {OF_BEAN}.build(); }}
  Order ofInterface(Value it) {{ return {THREE.format("it.id()", "it.owner()", "it.cents()")}.build(); }}
  Order request(String id, String owner, long cents, String giftNote) {{ return {THREE.format("id", "owner", "cents")}.build(); }}
  Order mapper(Summary it) {{ return {OF_BEAN}.build(); }}
  Order copy(Order it) {{ return {OF_BEAN}.build(); }}
  Order onlyClears(Bean it) {{ return {OF_BEAN}.clearGiftNote().build(); }}
  Bean constructed(Order it) {{ return new Bean({OF_ORDER}, null); }}
  Bean set(OrderOrBuilder it) {{ Bean b = new Bean(); b.setId(it.getId()); b.setOwner(it.getOwner()); b.setCents(it.getCents()); return b; }}
  Order overloaded(Bean it) {{ return {OF_BEAN}.build(); }}
  Order overloaded(Bean it, String note) {{ return {OF_BEAN}.setGiftNote(note).build(); }}
}}
class Sound {{
  Order helped(Bean it) {{ return note({OF_BEAN}, it).build(); }}
  Order.Builder note(Order.Builder order, Bean it) {{ return order.setGiftNote(it.getGiftNote()); }}
  Order.Builder begun(Value it) {{ return {THREE.format("it.id()", "it.owner()", "it.cents()")}; }}
  Order finished(Value it) {{ return begun(it).setGiftNote(it.giftNote()).build(); }}
  Order merged(Bean it, Order rest) {{ return {OF_BEAN}.mergeFrom(rest).build(); }}
  Bean given(Order it, String giftNote) {{ return new Bean({OF_ORDER}, giftNote); }}
  Object odd(Odd it) {{ return Odd.newBuilder().setClass_(it.getClass_()).addItem2(it.getItemCount3()).mergeFrom(it).mergeFrom(Order.getDefaultInstance()); }}
}}
class Wrapper {{
  private final Order.Builder builder = Order.newBuilder();
  String getId() {{ return builder.getId(); }} void setId(String it) {{ builder.setId(it); }}
  String getOwner() {{ return builder.getOwner(); }} void setOwner(String it) {{ builder.setOwner(it); }}
  long getCents() {{ return builder.getCents(); }} void setCents(long it) {{ builder.setCents(it); }}
  String getGiftNote() {{ return builder.getGiftNote(); }}
  void setGiftNote(String it) {{ builder.setOwner(it); }}
}}
class WrapperTest {{ Object make() {{ return Order.newBuilder().setLegacy("a"); }} }}
"""


def built(folder, generator="", flags=("-g",)):
    require_java()
    home = Project(folder)
    home.write("shop.proto", SCHEMA)
    home.write("src/app/App.java", APP)
    home.shell("protoc", f"--java_out={generator}src", "shop.proto")
    javac(home, "classes", *(home.path / "src").rglob("*.java"), flags=flags)
    return home


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = built(tmp_path_factory.mktemp("classes"))
    home.cli("audit", "--classes", "classes", "-o", "run")
    return home


@pytest.fixture
def copy(shop, tmp_path):
    return Project(shutil.copytree(shop.path, tmp_path / "copy"))


def jar(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path.read_bytes()


def classes_in(project):
    top = project.path / "classes"
    return {each.relative_to(top).as_posix(): each.read_bytes() for each in top.rglob("*.class")}


def test_the_sites_are_the_calls_that_javap_lists(shop):
    expected = set()
    for name in ("Forgets", "Sound", "Wrapper"):
        listing = shop.shell("javap", "-p", "-c", "-l", f"classes/app/{name}.class").stdout
        for method in listing.split("\n\n"):
            starts = {int(at): int(line) for line, at in re.findall(r"line (\d+): (\d+)", method)}
            calls = re.findall(
                r"(\d+): invoke.*shop/Protos\$(Order|Summary)\S*\.(get|set|clear)(?!Default)(\w+):", method
            )
            for at, message, verb, field in calls:
                line = starts[max(each for each in starts if each <= int(at))]
                expected.add((line, f"shop.{message}", field.lower(), "read" if verb == "get" else "write"))
    found = (each for each in shop.report("run")["sites"] if each["message"] != "shop.Odd")
    assert {(e["line"], e["message"], e["field"].lower(), e["operation"]) for e in found} == expected
    assert len(expected) > 50


def test_names_that_protoc_changes_are_the_declared_ones(shop):
    found = {
        (each["field"], each["operation"]) for each in shop.report("run")["sites"] if each["message"] == "shop.Odd"
    }
    assert found == {
        ("class", "write"),
        ("class", "read"),
        ("item", "write"),
        ("item_count", "read"),
        ("from", "write"),
    }


def test_each_style_of_converter_is_judged_and_no_sound_one_is_blamed(shop):
    found = gaps(shop, "run")
    forgetful = (
        "encoder",
        "ofInterface",
        "request",
        "mapper",
        "copy",
        "onlyClears",
        "constructed",
        "set",
        "overloaded(Bean)",
    )
    assert sorted(each["function"] for each in found) == sorted([*(f"Forgets.{each}" for each in forgetful), "Wrapper"])
    assert {each["counterpart"] for each in found} == {"giftNote"}
    (wrapper,) = [each for each in found if each["function"] == "Wrapper"]
    assert "setGiftNote" in APP.splitlines()[wrapper["sites"][1]["line"]]


def test_a_shaded_runtime_and_nested_jars_change_nothing(shop, copy):
    shaded = {
        name: data.replace(b"com/google/protobuf", b"org/shaded/protobuf") for name, data in classes_in(shop).items()
    }
    generated = {name: shaded.pop(name) for name in list(shaded) if name.startswith("shop/")}
    library = jar(copy.path / "lib.jar", generated)
    members = {f"BOOT-INF/classes/{name}": data for name, data in shaded.items()}
    jar(
        copy.path / "app.jar",
        {**members, "BOOT-INF/lib/schema.jar": library, "BOOT-INF/lib/runtime.jar": RUNTIME.read_bytes()},
    )
    assert "warning" not in copy.cli("audit", "--classes", "app.jar").stderr
    assert copy.report()["sites"] == shop.report("run")["sites"]


def test_the_lite_runtime_and_classes_that_were_not_given_take_a_schema(shop, tmp_path):
    lite = built(tmp_path, "lite:")
    assert "Name the schema with --schema" in lite.error("audit", "--classes", "classes")
    lite.cli("audit", "--classes", "classes", "--schema", "shop.proto")
    assert lite.report()["sites"] == shop.report("run")["sites"]
    assert "holds no class that protoc generated" in lite.error("audit", "--classes", "classes/app")
    lite.cli("audit", "--classes", "classes/app", "--schema", "shop.proto")
    assert "Forgets.encoder" in [each["function"] for each in gaps(lite)]


def test_a_converter_is_placed_at_its_name_even_below_its_return_type(copy):
    wrapped = f"""package app;
import shop.Protos.*;
class Wrapped {{
  static shop.Protos.Order
      encode(
          Bean it) {{
    return {OF_BEAN}.build();
  }}
}}"""
    copy.write("src/app/Wrapped.java", wrapped)
    javac(copy, "classes", *(copy.path / "src").rglob("*.java"))
    assert "src/app/Wrapped.java:5  encode(" in copy.cli("audit", "--classes", "classes").stdout


def test_classes_without_debug_information_still_name_the_converter(tmp_path):
    bare = built(tmp_path, flags=("-g:none",))
    assert "In Forgets.encoder:" in bare.cli("audit", "--classes", "classes").stdout


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda data: data[:20], "is truncated or damaged"),
        (lambda data: data[:-3], "is truncated or damaged"),
        (lambda data: b"<html>", "is not a class file"),
        (lambda data: data[:7] + b"\x63" + data[8:], "is for Java 55"),
    ],
    ids=["head", "tail", "foreign", "newer"],
)
def test_a_class_that_cannot_be_read_is_named_and_passes_no_gate(copy, spoil, problem):
    copy.cli("check", "run", "--update-baseline", "b.txt")
    copy.write("classes/app/Sound.class", spoil(classes_in(copy)["app/Sound.class"]))
    assert f"Sound.class {problem}" in copy.cli("audit", "--classes", "classes").stderr
    assert copy.report()["run"]["partial"]
    assert "could not read classes/app/Sound.class" in copy.error("check", "--baseline", "b.txt")


def test_a_jar_that_is_damaged_or_past_a_limit_is_refused(copy, monkeypatch):
    whole = jar(copy.path / "app.jar", classes_in(copy))
    copy.write("half.jar", whole[: len(whole) // 2])
    assert "half.jar is not a jar, or is damaged" in copy.error("audit", "--classes", "half.jar")
    assert "no such folder or jar" in copy.error("audit", "--classes", "missing")
    for _ in range(class_path.MAX_NESTING):
        whole = jar(copy.path / "deep.jar", {"inner.jar": whole})
    assert "nests deeper than the limit" in copy.error("audit", "--classes", "deep.jar")
    monkeypatch.setattr(class_path, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more than the limit" in copy.error("audit", "--classes", "app.jar")


def mutated(data, chance):
    changed = bytearray(data)
    for _ in range(chance.choice([1, 1, 3, 20])):
        changed[chance.randrange(len(changed))] = chance.choice([0, 255, chance.randrange(256)])
    return bytes(changed)


def test_the_reader_fails_only_as_it_says_on_damaged_classes(shop):
    chance, read = random.Random(0), 0
    samples = [data for name, data in sorted(classes_in(shop).items()) if name.startswith("app/")]
    for _ in range(2000):
        with suppress(Unreadable, *DAMAGE):
            read += len(functions_of(ClassFile(mutated(chance.choice(samples), chance)), None)) > 0
    assert 100 < read < 2000


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "25"))))
def test_damaged_classes_never_end_in_a_traceback(shop, project, seed):
    chance = random.Random(seed)
    members = {
        name: mutated(data, chance) if chance.random() < 0.3 else data
        for name, data in sorted(classes_in(shop).items())
    }
    jar(project.path / "app.jar", members)
    assert project.cli("audit", "--classes", "app.jar", status=None).exit_code in (0, 2)
