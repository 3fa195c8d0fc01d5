"""The bundled example, against the facts about Hadoop that it re-creates."""

import json
import re
import sys

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from protocov.codegen.schema import load_schema
from support import FIXTURES, ROOT, table

FACTS = FIXTURES / "yarn"
PYTHON_TYPES = {"T extends Token": "TokenT", "Configuration": "dict[str, str]"}


def test_the_schema_has_every_field_and_enum_value():
    files = load_schema([str(ROOT / "protos" / "schema")]).named_files()
    messages = [message for file in files for message in file.all_messages()]
    fields = {
        (
            message.full_name,
            field.name,
            str(field.number),
            FieldDescriptorProto.Label.Name(proto.label)[6:].lower(),
            field.type_name or field.kind,
            proto.default_value,
            "yes" if proto.HasField("default_value") else "no",
        )
        for message in messages
        for field, proto in zip(message.fields, message.proto.field, strict=True)
    }
    values = {
        (enum.full_name, file.name, value.name, str(value.number))
        for file in files
        for enum in file.all_enums()
        for value in enum.values
    }
    assert len(messages) == 186
    assert fields == {tuple(row.values())[:7] for row in table(FACTS / "fields.tsv")}
    assert values == {tuple(row.values()) for row in table(FACTS / "enums.tsv")}


def test_every_record_passes_and_only_the_planted_bug_fails(demo):
    trips = demo.report()["roundtrip"]
    passed = {(each["record"], each["message"]) for each in trips if each["status"] == "passed"}
    assert passed >= {(row["record"], row["message"]) for row in table(FACTS / "records.tsv")}
    assert [(each["record"], finding["field"]) for each in trips for finding in each["findings"]] == [
        ("ResourceRequest", "priority")
    ]
    assert "priority  dropped" in demo.output


SIGNATURES = """
import inspect, json
from yarn import factories
own = {name: each for name, each in vars(factories).items() if inspect.isfunction(each) and each.__module__ == "yarn.factories"}
def facts(function):  # its own name differs from an alias's
    signature = inspect.signature(function)
    return function.__name__, len(signature.parameters), signature.return_annotation.removesuffix(" | None")
print(json.dumps({name: facts(each) for name, each in own.items()}))
"""


def test_every_factory_takes_its_overloads_arguments_returns_its_record_and_is_tested(demo):
    ours = {
        name.replace("_", ""): each
        for name, each in json.loads(demo.shell(sys.executable, "-c", SIGNATURES).stdout).items()
    }
    methods = (each for each in demo.report()["methods"] if each["file"] == "yarn/factories.py")
    tested = {each["name"] for each in methods if any("test_factories" in test for test in each["tests"])}
    wrong = []
    for row in table(FACTS / "factories.tsv"):
        name, parameters, returns = ours[row["name"].lower()]
        theirs = [each for each in row["parameters"].split("; ") if each and not each.startswith("recordFactory")]
        if (
            parameters < len(theirs)
            or returns != PYTHON_TYPES.get(row["returns"], row["returns"])
            or name not in tested
        ):
            wrong.append((row["name"], parameters, returns))
    assert wrong == []


def test_the_message_without_a_record_is_the_first_unused_one(demo):
    gaps = json.loads(demo.cli("gaps", "--format", "json").stdout)["gaps"]
    assert [each["name"] for each in gaps if each["kind"] == "message"] == ["hadoop.yarn.FederationSubClusterProto"]
    assert demo.report("--class", "FederationSubClusterProto.Builder")["totals"]["method"] == {
        "missed": 36,
        "covered": 0,
    }


def test_the_examples_gate_objects_to_the_planted_bug_alone(demo):
    failures = re.findall("FAIL (.*? data)", demo.cli("check", "--allow-failed-tests", status=1).stdout)
    assert failures == ["round trip of hadoop.yarn.ResourceRequestProto.priority loses data"]


def test_the_demo_leaves_other_folders_alone(project):
    assert "not an earlier demo" in project.error("demo", ".")
