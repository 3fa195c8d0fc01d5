"""What is said of fields, and the calls that are suggested, against real runs of protoc's Java under JaCoCo."""

import json
import subprocess
from functools import cache

import pytest

from jvm import JAVA, Jvm, program
from protocov.analytics.measure.rollups import classes_by_message
from protocov.analytics.model.run import RunInfo
from protocov.analytics.suggest.java_calls import JavaCalls
from protocov.codegen.schema import load_schema
from protocov.collectors.importers.jacoco.importer import import_run
from protocov.collectors.importers.request import ImportRequest
from support import Project

FULL = ("speed", "small")
FILLED = {
    "kinds3.Order": """
        id: "a" cents: 1 blob: "b" color: RED item { sku: "s" } rate: 1 tint: RED memo: "m" tags: "t" weights: 1
        colors: RED items { sku: "s" } counts { key: "k" value: 1 } by_number { key: 1 value { sku: "s" } }
        by_flag { key: true value: RED } cents_bytes: 1
    """,
    "kinds2.Box": """
        number: 1 note: "n" seal: "s" size: LARGE lid { id: "i" } label { text: "t" } parts { id: "i" } sizes: LARGE
        scans: "s" spares { key: "k" value { id: "i" } } fits { key: "k" value: LARGE } Stamp { day: 1 }
    """,
}
ARMS = {
    "kinds3.Order": ('card: "c"', "gift {}", "token: RED", "cash: true"),
    "kinds2.Box": ('insert { id: "i" }', "foam: LARGE", 'paper: "p"'),
}
# What a program can do to a filled message `m`, or its twin `n`, without touching a field.
WHOLE = {
    "parse": "",
    "serialize": "m.toByteArray();",
    "compare": "m.equals(n);",
    "hash": "m.hashCode();",
    "print": "m.toString();",
    "copy": "m.toBuilder().build();",
    "merge": "m.toBuilder().mergeFrom(n).mergeFrom(n.toByteArray()).clone().isInitialized();",
    "clear": "m.toBuilder().clear();",
}
WHOLE_IF_FULL = {
    "printBuilder": "m.toBuilder().toString();",
    "parseText": "TextFormat.merge(m.toString(), m.newBuilderForType());",
    "mergeDynamic": "m.toBuilder().mergeFrom(DynamicMessage.parseFrom(m.getDescriptorForType(), n.toByteString()));",
}
OWN = {
    "plain": 'Order o = Order.newBuilder().setId("a").setCents(1).addTags("t").putCounts("k", 1).build(); o.getId();',
    "presence": "Kinds2.Box b = Kinds2.Box.newBuilder().setNumber(1).build(); b.hasNote(); b.getSize();",
    "beside": """
        Order o = Order.newBuilder().setRate(1).setId("a").buildPartial(); o.equals(o); o.getCents();
        Order.newBuilder().setMemo("m").buildPartial().toBuilder().addTags("t");
    """,
    "erase": "Order.newBuilder().clearCounts().removeByNumber(1).clearId().clearBlob().clearItem().clearPay().build();",
    "empty": "Empty.newBuilder().build().toByteArray(); Item.parser().parseFrom(new byte[0]);",
    "nothing": "",
}
REFLECT = """
    Order.Builder b = Order.newBuilder();
    Descriptors.FieldDescriptor field = Order.getDescriptor().findFieldByName("by_number");
    b.mergeFrom(Order.newBuilder().setId("a").buildPartial());
    b.addRepeatedField(field, b.newBuilderForField(field).build()).buildPartial().getRepeatedField(field, 0);
"""


def on_every_message(statements):
    blocks = []
    for message, cls in (("kinds3.Order", "Order"), ("kinds2.Box", "Kinds2.Box")):
        for arm in ARMS[message]:
            parsed = f"{cls}.parseFrom(new byte[] {{{encoded(message, arm)}}})"
            blocks.append(f"{{ {cls} m = {parsed}, n = {parsed}; {statements} }}")
    return "\n".join(blocks)


@cache
def encoded(message, arm):
    command = ["protoc", f"-I{JAVA}", f"--encode={message}", f"{message.partition('.')[0]}.proto"]
    data = subprocess.run(command, input=(FILLED[message] + arm).encode(), capture_output=True, check=True).stdout
    return ", ".join(f"(byte) {each}" for each in data)


def whole_operations(way):
    return WHOLE | WHOLE_IF_FULL if way in FULL else WHOLE


@pytest.fixture(scope="module")
def jvm(tmp_path_factory):
    jvm = Jvm(Project(tmp_path_factory.mktemp("jvm")))
    programs = {}
    for way in Jvm.WAYS:
        methods = {name: on_every_message(each) for name, each in whole_operations(way).items()} | OWN
        if way in FULL:
            methods["reflect"] = REFLECT
        imports = "".join(
            f"import com.google.protobuf.{each};" for each in ("Descriptors", "DynamicMessage", "TextFormat")
        )
        programs[f"{way}.Use"] = program(f"{way}.Use", methods, imports)
    jvm.measure(programs)
    return jvm


@cache
def schema_in(folder):
    return load_schema([str(folder)])


def imported(jvm, way, name, with_schema=True):
    schema = schema_in(jvm.project.path / way) if with_schema else None
    report = jvm.project.path / "reports" / f"{way}.{name}.xml"
    return import_run(ImportRequest(RunInfo([]), jvm.project.path, [report], schema=schema))


def facts(run, origin="application"):
    return {
        f"{field.name} {fact}" for field in run.fields() for fact in ("written", "read") if field.origin(fact) == origin
    }


every_way = pytest.mark.parametrize("way", Jvm.WAYS)
with_and_without_schema = pytest.mark.parametrize("with_schema", [True, False], ids=["schema", "guessed"])


@every_way
@with_and_without_schema
def test_nothing_that_protobuf_does_inside_is_called_the_applications(jvm, way, with_schema):
    certain = {name: facts(imported(jvm, way, f"Use.{name}", with_schema)) for name in whole_operations(way)}
    assert not any(certain.values()), certain
    assert "id read" in facts(imported(jvm, way, "Use.print", with_schema), "inferred")


@every_way
@with_and_without_schema
def test_an_accessor_that_nothing_else_could_have_called_is_the_applications(jvm, way, with_schema):
    run = imported(jvm, way, "Use.plain", with_schema)
    assert facts(run) == {"id written", "cents written", "tags written", "counts written", "id read"}


@every_way
def test_checking_required_fields_casts_no_doubt_on_the_others(jvm, way):
    assert facts(imported(jvm, way, "Use.presence")) == {"number written", "note read", "size read"}


@pytest.mark.parametrize("way", ["speed", "lite"])
def test_a_copy_casts_no_doubt_on_setters_that_it_cannot_have_called(jvm, way):
    assert facts(imported(jvm, way, "Use.beside")) >= {"id written", "rate written", "memo written", "tags written"}


@every_way
@with_and_without_schema
def test_clearing_and_removing_neither_write_nor_read(jvm, way, with_schema):
    run = imported(jvm, way, "Use.erase", with_schema)
    assert not facts(run)
    assert not any(field.fact("written") for field in run.fields())


@every_way
def test_a_message_is_used_without_any_of_its_accessors(jvm, way):
    assert {each.name for each in imported(jvm, way, "Use.empty").messages() if each.used} == {
        "kinds3.Empty",
        "kinds3.Item",
    }
    assert not any(each.used for each in imported(jvm, way, "Use.nothing").messages())


@pytest.mark.parametrize("way", FULL)
@with_and_without_schema
def test_reflection_writes_one_map_and_may_have_read_any(jvm, way, with_schema):
    run = imported(jvm, way, "Use.reflect", with_schema)
    maps = {each.name: each for each in run.fields() if each.label == "map" and each.owner.endswith("Order")}
    assert {name: (each.origin("written"), each.fact("read"), each.tested) for name, each in maps.items()} == {
        "counts": ("", None, False),
        "by_number": ("inferred", None, True),
        "by_flag": ("", None, False),
    }
    assert any("cannot tell whether" in note and "Order.counts" in note for note in run.info.notes)


@pytest.fixture(scope="module")
def suggested(jvm):
    """Compiles and runs the calls for every unused message, and those for every single method."""
    programs, methods = {}, {}
    for way in Jvm.WAYS:
        bodies = {}
        for name, options in (("declared", ["--schema", way]), ("guessed", [])):
            jvm.project.cli("import", f"reports/{way}.Use.nothing.xml", *options)
            gaps = json.loads(jvm.project.cli("gaps", "--all", "--format", "json").stdout)["gaps"]
            bodies[f"{name}Messages"] = "\n".join(gap["call"] for gap in gaps if gap["kind"] == "message")
            calls = methods[way, name] = calls_by_method(imported(jvm, way, "Use.nothing", bool(options)))
            lines = [line for each in calls.values() for line in each]
            if not options:  # which fields are required is not known
                lines = [
                    f"try {{ {line} }} catch (com.google.protobuf.UninitializedMessageException e) {{}}"
                    for line in lines
                ]
            bodies[f"{name}Methods"] = "\n".join(lines)
        programs[f"{way}.Suggested"] = program(f"{way}.Suggested", bodies)
    jvm.measure(programs)
    return methods


def calls_by_method(run):
    calls, classes = {}, classes_by_message(run)
    for message in run.messages():
        owners = classes[message.source, message.name]
        dialect = JavaCalls(message, owners)
        calls |= {identity(method): dialect.call(method) for owner in owners for method in owner.methods}
    return calls


def identity(method):
    return method.owner.binary_name, method.name, method.signature


@every_way
@pytest.mark.parametrize("names", ["declared", "guessed"])
def test_the_call_for_an_unused_message_closes_all_its_fields(jvm, suggested, way, names):
    run = imported(jvm, way, f"Suggested.{names}Messages", names == "declared")
    assert {(each.origin("written"), each.origin("read")) for each in run.fields()} == {("application", "application")}
    assert all(message.used for message in run.messages())


@every_way
def test_every_accessor_has_a_call_and_every_call_runs_its_method(jvm, suggested, way):
    calls = suggested[way, "declared"]
    methods = [each for each in imported(jvm, way, "Suggested.declaredMethods").methods() if each.owner.message]
    assert [each.display for each in methods if each.field and not calls[identity(each)]] == []
    assert [identity(each) for each in methods if calls[identity(each)] and not each.ran] == []
    assert suggested[way, "guessed"].keys() == calls.keys()
