"""Suggested calls run, and close their gaps."""

import pytest

from stored_runs import gaps
from support import FIXTURES, PARCEL, SHOP


@pytest.mark.parametrize("kind", ["builders", "pb2"])
def test_running_the_suggested_calls_closes_every_gap(project, kind):
    project.write("shop.proto", SHOP)
    for name in ("names/names.proto", "kinds/legacy.proto", "kinds/modern.proto"):
        project.write(name.partition("/")[2], (FIXTURES / "schemas" / name).read_bytes())
    schemas = sorted(path.name for path in project.path.glob("*.proto"))
    project.cli("generate", *schemas, "--out", "gen") if kind == "builders" else project.protoc(
        "--python_out=.", *schemas
    )
    script, history = "", []
    # Closing an unused message uncovers its fields, and running a method uncovers its branches.
    for _ in range(4):
        project.run_script(script, options=["--schema", "."])
        history.append(gaps(project))
        script += "\n".join(each["call"] for each in history[-1]) + "\n"
    assert history[0] and history[-1] == []


def test_java_gaps_sketch_java_calls(project):
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL)
    found = {each["name"]: each for each in gaps(project)}
    assert found["parcel.shipping.Refund"]["kind"] == "message"
    assert "Address.newBuilder().setPostalCode(" in found["parcel.core.Address.postal_code"]["call"]
    assert "| parcel.shipping.Refund | never used" in project.cli("gaps", "--format", "markdown").stdout


PROTO_PLUS = """
    import proto
    from google.protobuf import struct_pb2, timestamp_pb2
    __protobuf__ = proto.module(package="plus", manifest={"Kind", "Part", "Item"})

    class Kind(proto.Enum):
        KIND_UNSPECIFIED = 0
        BIG = 1

    class Part(proto.Message):
        type_ = proto.Field(proto.STRING, number=1)

    class Item(proto.Message):
        kind = proto.Field(proto.ENUM, number=1, enum=Kind)
        main = proto.Field(proto.MESSAGE, number=2, message=Part)
        parts = proto.RepeatedField(proto.MESSAGE, number=3, message=Part)
        by_name = proto.MapField(proto.STRING, proto.MESSAGE, number=4, message=Part)
        made = proto.Field(proto.MESSAGE, number=5, message=timestamp_pb2.Timestamp)
        extra = proto.Field(proto.MESSAGE, number=6, message=struct_pb2.Struct)
        text = proto.Field(proto.STRING, number=7, oneof="body")
        blob = proto.Field(proto.BYTES, number=8, oneof="body")
        value = proto.Field(proto.MESSAGE, number=9, message=struct_pb2.Value)
        values = proto.RepeatedField(proto.MESSAGE, number=10, message=struct_pb2.Value)
        rows = proto.RepeatedField(proto.MESSAGE, number=11, message=struct_pb2.Struct)
"""


@pytest.mark.parametrize("kind", ["with_builders", "with_pb2", "proto_plus"])
def test_an_unused_messages_call_closes_all_its_fields(project, kind):
    script = {"with_builders": "", "with_pb2": "import shop_pb2\n", "proto_plus": "import plus\n"}[kind]
    project.write("plus.py", PROTO_PLUS) if kind == "proto_plus" else getattr(project, kind)()
    project.run_script(script)
    project.run_script(script + "\n".join(each["call"] for each in gaps(project) if each["kind"] == "message"))
    assert {each["kind"] for each in gaps(project, "--all")} <= {"method", "branch"}
    assert project.report()["totals"]["field_written"]["missed"] == 0
