"""A printed schema compiles to the schema that it was printed from."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from protocov.codegen.model import File
from protocov.codegen.proto_printer import proto_source
from protocov.collectors.recording.schema_facts import describe
from protocov.collectors.sources import STOCK
from support import SHOP

PROTO2 = r"""syntax = "proto2";

package a.b;

enum Mode {
  option allow_alias = true;
  ON = 1;
  UP = 1 [deprecated = true];
}

// Holds
// things.
message Box {
  message Lid {
    required bytes seal = 1 [default = "\000\""];
  }

  optional string name = 1 [default = "é\n", deprecated = true];
  oneof top {
    Box.Lid lid = 2;
    Mode mode = 3 [default = ON];
  }
  map<int32, Box> inner = 4;
  reserved 5;
  extensions 100 to max;
}

service Store {
  rpc Put(stream Box) returns (Box.Lid);
}
"""
EDITIONS = """edition = "2023";

message Box {
  int32 a = 1 [features.field_presence = IMPLICIT];
  int32 b = 2 [features.field_presence = LEGACY_REQUIRED];
  int32 c = 3;
}
"""


def compiled(project, text):
    project.write("a.proto", text)
    project.protoc("--include_source_info", "-oa.bin", "a.proto")
    return File(FileDescriptorSet.FromString((project.path / "a.bin").read_bytes()).file[0])


@pytest.mark.parametrize("text", [PROTO2, EDITIONS, SHOP], ids=["proto2", "editions", "proto3"])
def test_a_plainly_written_file_is_printed_as_it_was_written(project, text):
    assert proto_source(compiled(project, text)) == text


def test_a_run_holds_the_projects_text_only_if_it_is_this_schema(project):
    file = compiled(project, SHOP)
    own = project.write("own.proto", b"\xef\xbb\xbf// Ours\r\n" + SHOP.replace("\n", "\r\n").encode())
    schema = describe(file, STOCK, "", own, project.path)
    assert (schema.path, schema.text.text()) == ("own.proto", f"// Ours\n{SHOP}")
    schema = describe(file, STOCK, "", project.write("other.proto", PROTO2), project.path)
    assert (schema.path, schema.text.text()) == ("", SHOP)
    assert not any(item.place.line for item in schema.items())
