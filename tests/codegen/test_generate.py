"""`protocov generate` and the plugin: their inputs, their outputs and their refusals."""

import ast
import sys
from pathlib import Path

import pytest
from random_schemas import random_schema

from protocov.codegen.proto_text import declaration_lines
from protocov.codegen.schema import load_schema
from support import FIXTURES, SHOP

GOLDEN = Path(__file__).with_name("golden")
SHADOWS = """
    syntax = "proto3";
    message Item { int32 top = 1; }
    message Builder { Item item = 1; }
    message str { message list {} repeated list values = 1; }
    message value { value self = 1; map<string, Item> key = 2; }
    message Outer {
      message Item { .Item outer = 1; }
      enum build { _X_ = 0; mro = 1; real = 2; }
      Item inner = 1; .Item outer = 2; build kind = 3; str text = 4; int32 __hidden = 5; string field = 6;
      oneof unknown_fields { int32 a = 7; } oneof oneof { Outer from = 8; }
    }
"""


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_golden_files_are_fresh(project):
    """If this fails, run `make golden` and review the diff."""
    project.cli("generate", GOLDEN / "order.proto", "--out", "gen")
    assert (
        files(project.path / "gen")["order_builders.py"].decode() == (GOLDEN / "gen" / "order_builders.py").read_text()
    )


def test_awkward_schemas_pass_strict_mypy_and_import_only_protobuf(project):
    project.write("shadows/shadows.proto", SHADOWS)
    project.write("random/random.proto", random_schema(1))
    folders = [*sorted((FIXTURES / "schemas").iterdir()), project.path / "shadows", project.path / "random"]
    for folder in folders:
        project.cli("generate", folder, "--out", f"gen_{folder.name}")
    project.shell(
        sys.executable, "-m", "mypy", "--strict", *(f"gen_{folder.name}" for folder in folders), env={"PYTHONPATH": ""}
    )
    for path in project.path.glob("gen_*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                top = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
                assert top == "google" or top in sys.stdlib_module_names


@pytest.mark.parametrize("schema", ["names", "kinds", "layout", "shadows", 0, 1, 2])
def test_every_field_round_trips_through_accessors_of_its_own(project, schema):
    is_fixture = schema in ("names", "kinds", "layout")
    path = (
        FIXTURES / "schemas" / schema
        if is_fixture
        else project.write("a.proto", SHADOWS if schema == "shadows" else random_schema(schema))
    )
    project.cli("roundtrip", path)
    report = project.report()
    declared = {(each["message"], each["field"]) for each in report["fields"]}
    assert all(each["written"] and each["read"] and each["serialized"] and each["parsed"] for each in report["fields"])
    assert {(each["message"], each["field"]) for each in report["methods"] if each["field"]} == declared
    assert {(each["record"], each["status"]) for each in report["roundtrip"]} == {(None, "passed")}


@pytest.mark.newest_protobuf
def test_round_trip_of_the_google_apis(project):
    from google.api import http_pb2

    google = Path(http_pb2.__file__).parents[1]
    project.cli("roundtrip", google, "-I", google.parent)
    totals = project.report()["totals"]
    assert totals["field"]["missed"] == 0 < 400 < totals["field"]["covered"]


def test_all_forms_of_schema_and_the_plugin_give_the_same_module(project):
    project.with_pb2().protoc("--descriptor_set_out=shop.binpb", "shop.proto")
    project.write("folder/shop.proto", b"\xef\xbb\xbf" + SHOP.replace("\n", "\r\n").encode())
    project.write("package/inner/shop_pb2.py", (project.path / "shop_pb2.py").read_bytes())
    (project.path / "plugin").mkdir()
    project.protoc("--protocov_out=plugin", "shop.proto")
    expected = (project.path / "plugin" / "shop_builders.py").read_text()
    for at, form in enumerate(["shop.proto", "folder", "shop.binpb", "shop_pb2", "package.inner"]):
        project.shell("protocov", "generate", form, "--out", f"gen{at}")
        assert (project.path / f"gen{at}" / "shop_builders.py").read_text() == expected, form


@pytest.mark.newest_protobuf
def test_an_import_that_no_root_holds_comes_from_an_installed_module(project):
    project.write(
        "api.proto",
        """
        syntax = "proto3";
        import "google/api/annotations.proto";
        import "google/type/money.proto";
        message Bill { google.type.Money total = 1; }
        service Billing { rpc Get(Bill) returns (Bill) { option (google.api.http) = { get: "/v1/bill" }; } }
        """,
    )
    project.cli("roundtrip", "api.proto")
    assert project.fields("written") == {"Bill.total"}


def test_roots_may_be_absolute_above_or_overlapping(project):
    layout = FIXTURES / "schemas" / "layout"
    schema = load_schema(
        [str(layout / "v1.2"), str(layout / "2d" / "point.proto")], [layout / "2d" / "..", layout.parent]
    )
    assert schema.named == {"v1.2/trip.plan.proto", "2d/point.proto"}


def test_a_broken_schema_gets_the_compilers_place_and_writes_nothing(project):
    project.write("api/good.proto", 'syntax = "proto3"; message Good {}')
    project.write("api/bad.proto", 'syntax = "proto3";\nmessage Bad {\n  Missing x = 1;\n}')
    error = project.error("generate", "api", "--out", "gen")
    assert "api/bad.proto:3:3" in error and "Missing" in error
    assert not (project.path / "gen").exists()


@pytest.mark.parametrize(
    ("content", "argument", "expected"),
    [
        ("", "nowhere.proto", "no such file, folder or importable module"),
        ("", "json", "neither a _pb2 module"),
        ("// nothing", "input.proto", "declares no message"),
        ("plain words", "input.txt", "neither a .proto file nor"),
        ('syntax = "proto3"; import "gone.proto";', "input.proto", "-I"),
        ('syntax = "proto3"; message M { int32 HasField = 1; }', "input.proto", "Rename it"),
        ('syntax = "proto3";' + "message M {" * 5000 + "}" * 5000, "input.proto", "nest"),
    ],
    ids=["missing", "module", "empty", "text", "import", "shadow", "deep"],
)
def test_bad_schemas_say_what_to_do(project, content, argument, expected):
    if content:
        project.write(argument, content)
    assert expected in project.error("generate", argument, "--out", "gen")


def test_files_of_others_are_never_overwritten(project):
    project.write("shop.proto", SHOP)
    project.write("gen/__init__.py", "VERSION = 1\n")
    project.write("gen/shop_builders.py", "mine = True\n")
    before = files(project.path / "gen")
    assert "gen/shop_builders.py exists" in project.error("generate", "shop.proto", "--out", "gen")
    assert files(project.path / "gen") == before
    (project.path / "gen" / "shop_builders.py").unlink()
    project.with_builders().with_builders()
    assert files(project.path / "gen")["__init__.py"] == b"VERSION = 1\n"


def test_declaration_lines_agree_with_the_compiler():
    for folder in (FIXTURES / "schemas").iterdir():
        schema = load_schema([str(folder)])
        for file in schema.named_files():
            lines = declaration_lines(schema.paths[file.name])
            spans = {tuple(each.path): each.span[0] + 1 for each in file.proto.source_code_info.location}
            for at, message in enumerate(file.messages):
                assert lines[message.full_name] == spans[4, at]
                for index, field in enumerate(message.fields):
                    assert lines[f"{message.full_name}.{field.name}"] == spans[4, at, 2, index]
