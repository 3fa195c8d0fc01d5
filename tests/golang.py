"""Go modules for tests, with code from the real generators."""

import re
import shutil
import subprocess
import sys
from functools import cache

from support import FIXTURES, Project, require

SCHEMA = """
    syntax = "proto3";
    package shop.v1;
    message Order {
      string id = 1;
      repeated Item items = 2;
      map<string, string> labels = 3;
      string gift_note = 4;
      Buyer buyer = 5;
      oneof payment {
        string card = 6;
        int32 voucher = 7;
      }
      message Item {
        string sku = 1;
        int32 quantity = 2;
      }
    }
    message Buyer {
      string name = 1;
      string email = 2;
      string phone = 3;
      string city = 4;
      // Deprecated: by this comment alone.
      string fax = 5;
    }
"""
GENERATORS = {
    "open": ["--go_out={}:pb"],
    "hybrid": ["--go_out={},default_api_level=API_HYBRID:pb"],
    "opaque": ["--go_out={},default_api_level=API_OPAQUE:pb"],
    "vtprotobuf": ["--go_out={}:pb", "--go-vtproto_out={},features=marshal+unmarshal+size+clone+equal:pb"],
    "grpc": ["--go_out={}:pb", "--go-grpc_out={}:pb"],
    "gogo": ["--gogofaster_out={},plugins=grpc,import_path=pb:pb"],
}


def go(folder, *arguments):
    require(shutil.which("go"), "Go")
    done = subprocess.run(["go", *arguments], cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@cache
def plugin(name):
    """Go builds each tool of the fixture's go.mod once, and keeps it in its cache."""
    go(FIXTURES / "go", "mod", "download")
    return go(FIXTURES / "go", "tool", "-n", f"protoc-gen-{name}").strip()


class Module(Project):
    """The module example.com/app, whose generated package is pb."""

    def __init__(self, path, generator="open", schema=SCHEMA):
        super().__init__(path)
        for name in ("go.mod", "go.sum"):
            shutil.copy(FIXTURES / "go" / name, path)
        self.generate(generator, schema)

    def generate(self, generator, schema):
        self.write("pb/shop.proto", schema)
        options = [
            each.format("paths=source_relative,Mshop.proto=example.com/app/pb") for each in GENERATORS[generator]
        ]
        names = [re.match("--(.*)_out", each)[1] for each in options]
        options += [f"--plugin=protoc-gen-{name}={plugin(name)}" for name in names]
        if generator == "gogo":
            options.append("-I" + self.go("list", "-m", "-f", "{{.Dir}}", "github.com/gogo/protobuf").strip())
        self.shell(sys.executable, "-m", "grpc_tools.protoc", "-Ipb", *options, "shop.proto")

    def go(self, *arguments):
        return go(self.path, *arguments)

    def cover(self, *options, profile="cover.out"):
        return self.go("test", "-vet=off", f"-coverprofile={profile}", *options or ["./..."])

    def sites(self, *arguments):
        """Returns whether each site ran, by its file, line, operation and field."""
        return {
            (each["file"], each["line"], each["operation"], each["field"].rpartition(".")[2]): each["ran"]
            for each in self.report(*arguments)["sites"]
        }

    def marked(self, name):
        """Returns the sites that the file's comments expect: `// write id=yes, read sku`."""
        lines = enumerate((self.path / name).read_text().splitlines(), 1)
        marks = (
            (number, re.findall(r"(write|read) (\w+)(?:=(\w+))?", line.partition("//")[2])) for number, line in lines
        )
        return {
            (name, number, operation, field): {"yes": True, "no": False}.get(ran)
            for number, found in marks
            for operation, field, ran in found
        }
