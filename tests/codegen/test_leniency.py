"""Schemas that protoc accepts, and the advice for those that cannot be compiled here."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from protocov.codegen.compiler import _buf
from protocov.codegen.schema import load_schema

PROTO2 = b'syntax = "proto2";\n'
ACCEPTED = {
    "comments": b"// caf\xe9 \"\nmessage A { /* \xfc ' */ optional int32 a = 1; // \xe9\n }",
    "default": b'message A { optional bytes a = 1 [default = "caf\xe9 // \\" \xc3\xa9"]; }',
    "option": b'option go_package = "caf\xe9"; message A { optional int32 a = 1; }',
    "reserved": b'message A { reserved "b, c", \'1x\', "d"; optional int32 a = 1; }',
    "json": b"message A { message B { optional int32 foo_bar = 1; optional int32 fooBar = 2; } optional B a = 1; }",
}


def by_protoc(project):
    project.protoc("--descriptor_set_out=protoc.binpb", "a.proto")
    return FileDescriptorSet.FromString((project.path / "protoc.binpb").read_bytes()).file[0]


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_what_protoc_accepts_gives_the_same_fields_and_builders_that_load(project, text):
    path = project.write("a.proto", PROTO2 + text)
    (ours,) = load_schema([str(path)]).named_files()
    assert list(ours.proto.message_type[0].field) == list(by_protoc(project).message_type[0].field)
    assert not project.load("a.proto")("a_builders").A().has_a()


def test_lines_may_end_in_a_carriage_return_alone(project):
    path = project.write("a.proto", b'syntax = "proto3";\r// A comment.\rmessage A {}\r')
    assert load_schema([str(path)]).files["a.proto"].type_names == {"A"}


def test_fields_with_one_json_name_are_two_fields(project):
    project.write("a.proto", PROTO2 + ACCEPTED["json"])
    project.cli("roundtrip", "a.proto")
    assert project.fields("written") == {"A.a", "B.foo_bar", "B.fooBar"}


def test_what_only_protoc_compiles_can_be_passed_as_it_advises(project):
    project.write("a.proto", PROTO2 + b'message A { optional int32 a = 1 [json_name = "b"]; optional int32 b = 2; }')
    assert "--descriptor_set_out" in project.error("generate", "a.proto", "--out", "gen")
    by_protoc(project)
    assert project.load("protoc.binpb")("a_builders").A.new_builder().set_b(2).get_b() == 2


IMPORTING = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "money/v1/money.proto";
    message A { money.Money price = 1; google.protobuf.Any extra = 2; }
"""


def test_a_missing_import_is_named_without_the_errors_that_follow_from_it(project):
    project.write("api/a.proto", IMPORTING)
    _, problem, advice = project.error("generate", "api", "--out", "gen").splitlines()
    assert problem.endswith("a.proto:3:1: cannot import money/v1/money.proto")
    assert "-I" in advice


def test_a_dependency_of_buf_comes_from_bufs_own_build_and_is_not_counted(project):
    project.write("api/a.proto", IMPORTING)
    project.write("buf.yaml", "version: v2\nmodules:\n  - path: api\ndeps:\n  - example.invalid/acme/money\n")
    assert "`buf build -o schema.binpb`" in project.error("generate", "api", "--out", "gen")

    # A second module of the workspace stands in for the download.
    project.write("vendor/money/v1/money.proto", 'syntax = "proto3"; package money; message Money { int64 cents = 1; }')
    project.write("buf.yaml", "version: v2\nmodules:\n  - path: api\n  - path: vendor\n")
    project.shell(_buf(), "build", "api", "-o", "schema.binpb", env={"BUF_CACHE_DIR": str(project.path / "cache")})
    project.cli("roundtrip", "schema.binpb")
    assert {each["message"] for each in project.report()["fields"]} == {"A"}
